//! tfhe-rs's own code, with its bootstraps on a drive. `counts.rs` runs whole programs.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use tfhe::prelude::*;
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, CpuFheUint8Array, FheUint8, shortint};
use torusdrive::criterion::measurement::Measurement;
use torusdrive::crypto::reference::Reference64;
use torusdrive::{DeviceTime, EvaluationKey, OnDrive, Parameters};
use torusdrive_tests::Emulator;

fn keys() -> (ClientKey, CompressedServerKey) {
    let client =
        ClientKey::generate(ConfigBuilder::with_custom_parameters(Parameters::TFHE_RS_SMALL.tfhe().unwrap()));
    let server = CompressedServerKey::new(&client);
    (client, server)
}

fn shortint_keys(client: &ClientKey, on_drive: &OnDrive) -> (shortint::ClientKey, shortint::ServerKey) {
    (
        client.clone().into_raw_parts().0.into_raw_parts(),
        on_drive.server_key().into_raw_parts().0.into_raw_parts(),
    )
}

#[test]
fn several_results_of_a_rotation_equal_the_oracles_words_on_any_drive() {
    let (client, server) = keys();
    let oracle = Reference64::new(&EvaluationKey::import(&server).unwrap()).unwrap();
    for (options, bootstraps) in
        [(&[][..], 1), (&["--metadata"], 1), (&["--board", "card", "--fidelity", "native"], 3)]
    {
        let emulator = Emulator::start(options);
        let on_drive = OnDrive::open(&server, &emulator.options()).unwrap();
        let (client, key) = shortint_keys(&client, &on_drive);
        let (block, table) =
            (client.encrypt(2), key.generate_many_lookup_table(&[&|x| x, &|x| x ^ 3, &|x| x * x % 3]));
        let results = key.apply_many_lookup_table(&block, &table);
        assert_eq!(results.iter().map(|result| client.decrypt(result)).collect::<Vec<_>>(), [2, 1, 1]);
        for (index, result) in results.iter().enumerate() {
            let expected =
                oracle.extract(block.ct.as_ref(), table.acc.as_ref(), index * table.sample_extraction_stride);
            assert!(result.ct.as_ref() == expected.unwrap(), "{options:?}");
        }
        assert_eq!(on_drive.bootstraps().unwrap(), bootstraps);
    }
}

#[test]
fn more_tables_than_stay_loaded_are_all_right_and_nothing_is_left_behind() {
    let ((client, server), emulator) = (keys(), Emulator::start(&[]));
    let on_drive = OnDrive::open(&server, &emulator.options()).unwrap();
    let (client, key) = shortint_keys(&client, &on_drive);
    ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        (0..1500u64).into_par_iter().for_each(|seed| {
            let entry = |x: u64| (seed % 700 * 0x9E37_79B9) >> (4 * (x % 4)) & 15;
            let result = key.apply_lookup_table(&client.encrypt(seed % 4), &key.generate_lookup_table(entry));
            assert_eq!(client.decrypt_message_and_carry(&result), entry(seed % 4));
        });
    });
    drop((key, on_drive));
    let drive = emulator.drive();
    assert_eq!(drive.counters().unwrap().registers, 0);
    let store = torusdrive::Session::open_store(drive, torusdrive::store::Format::Never).unwrap();
    assert!(store.list().unwrap().is_empty());
}

#[test]
fn arrays_work_and_criterion_measures_their_device_time() {
    let ((client, server), emulator) = (keys(), Emulator::start(&[]));
    let on_drive = OnDrive::open(&server, &emulator.options()).unwrap();
    let measurement = DeviceTime::of_commands(on_drive.drive());
    let [a, b] = [[1u8, 200, 3], [4, 100, 6]]
        .map(|values| CpuFheUint8Array::try_encrypt(&values[..], &client).unwrap());
    let start = measurement.start();
    let sum = tfhe::with_server_key_as_context(on_drive.server_key(), || &a + &b);
    assert_eq!(FheDecrypt::<Vec<u8>>::decrypt(&sum, &client), [5, 44, 9]);
    let seconds = measurement.to_f64(&measurement.end(start)) / 1e9;
    assert!(seconds > 0.0 && (seconds / on_drive.device_seconds().unwrap() - 1.0).abs() < 1e-9);
}

#[test]
fn a_lost_drive_makes_every_later_operation_panic_with_the_cause() {
    let ((client, server), mut emulator) = (keys(), Emulator::start(&[]));
    let on_drive = OnDrive::open(&server, &emulator.options()).unwrap();
    tfhe::set_server_key(on_drive.server_key());
    let x = FheUint8::encrypt(9u8, &client);
    assert_eq!(FheDecrypt::<u8>::decrypt(&(&x * &x), &client), 81);
    emulator.kill();
    for _ in 0..2 {
        let cause = catch_unwind(AssertUnwindSafe(|| &x * &x)).map(drop).unwrap_err();
        let message = cause.downcast_ref::<String>().unwrap();
        assert!(message.starts_with("the torusdrive failed: ") && message.contains("emulator"), "{message}");
    }
    assert!(on_drive.bootstraps().is_err());
}
