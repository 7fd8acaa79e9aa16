//! The Verilated card in both its modes, against tfhe-rs, cleartext and its own model.
//! `tests/full/card.sh` repeats these at full size, and under stalls.

mod firmware;
mod stream;

use std::{env, fs};

use torusdrive::protocol::{Counters, Instruction};
use torusdrive::{Circuit, Column, EvaluationKey, KeyFolder, Parameters, Plain, Program, Type};
use torusdrive_tests::{Emulator, architect, assert_result, parameters_on_64_bits};

use crate::exact::{self, Bootstraps};

const DRIVE: &str = "--board card --fidelity soc";
const OFFLOAD: &str = "--card sim";
const MODEL: &str = "--board card --fidelity native";

/// The emulator's options for each card to test: those of `TORUSDRIVE_TEST_CARD`, or else both modes.
fn cards() -> Vec<String> {
    env::var("TORUSDRIVE_TEST_CARD")
        .map_or_else(|_| vec![DRIVE.into(), OFFLOAD.into()], |options| vec![options])
}

fn start(options: &str) -> Emulator {
    Emulator::start(&options.split(' ').collect::<Vec<_>>())
}

fn run(options: &str, keys: &EvaluationKey, program: &Program, inputs: &[Column]) -> (Column, Counters) {
    let emulator = start(options);
    let mut session = emulator.session();
    let keys = session.load_keys(keys, |_, _| ()).unwrap();
    let mut outcome = session.job(keys, program).unwrap().run_columns(inputs).unwrap();
    assert_eq!(outcome.counters.fitted_cycles, 0, "{options}");
    (outcome.results.remove(0), outcome.counters)
}

fn assert_near(what: &str, model: u64, card: u64, percent: f64) {
    let error = 100.0 * (model as f64 / card as f64 - 1.0);
    println!("{what}: {card} cycles on the card, and {model} in its model ({error:+.2}%)");
    assert!(error.abs() <= percent, "{what}: the model is off by more than {percent}%");
}

fn assert_exact_and_modelled(Bootstraps { evaluation, program, input, expected }: Bootstraps) {
    let (set, input) = (Parameters::of(&evaluation.key_set()).unwrap(), [input]);
    let (_, model) = run(MODEL, &evaluation, &program, &input);
    for options in cards() {
        let (result, card) = run(&options, &evaluation, &program, &input);
        assert!(result.bytes() == expected, "{options} differs from tfhe-rs");
        assert_eq!((card.bootstraps, card.cmuxes), (model.bootstraps, model.cmuxes), "{options}");
        println!("{options}: {set} equals tfhe-rs, in {} cycles", card.compute_cycles);
        if options == DRIVE {
            // With a small set, much of a command's time is the firmware's.
            let percent = if set.is_secure() { 2.0 } else { 10.0 };
            assert_near(
                &format!("{set}, the whole command"),
                model.compute_cycles,
                card.compute_cycles,
                percent,
            );
        }
    }
}

#[test]
fn a_bootstrap_on_32_bits_equals_tfhe_rs_in_every_word() {
    assert_exact_and_modelled(exact::on_32_bits(1));
}

#[test]
fn a_bootstrap_on_64_bits_equals_tfhe_rs_in_every_word() {
    assert_exact_and_modelled(exact::on_64_bits(parameters_on_64_bits(), 1));
}

#[test]
fn a_scan_gives_the_cleartexts_result_in_the_models_bytes() {
    let (folder, parameters, ty) = (tempfile::tempdir().unwrap(), Parameters::TFHE_RS_SMALL, Type::Uint(4));
    let (secret, evaluation) = KeyFolder::new(folder.path()).generate(parameters, false, |_, _| ()).unwrap();
    let circuit = Circuit::new();
    circuit.output("sum", circuit.input("x", ty) + circuit.input("y", ty));
    let compiled = circuit.compile(parameters).unwrap();
    let (x, y) = ([3u8, 15, 0, 9], [4, 1, 0, 12]);
    let inputs = [x, y].map(|values| secret.encrypt_column(ty, &values.map(Plain::from)).unwrap());
    let sums: Vec<_> = x.iter().zip(y).map(|(x, y)| Plain::from((x + y) % 16)).collect();
    assert!(compiled.program().instructions().iter().any(|one| matches!(one, Instruction::Bootstrap(..))));

    let (expected, model) = run(MODEL, &evaluation, compiled.program(), &inputs);
    for options in cards() {
        let (result, card) = run(&options, &evaluation, compiled.program(), &inputs);
        assert_eq!(secret.decrypt_column(&result).unwrap(), sums, "{options}");
        assert!(result.bytes() == expected.bytes(), "{options} differs from the model");
        if options == DRIVE {
            assert_near("a scan of sums", model.compute_cycles, card.compute_cycles, 10.0);
        }
    }
}

#[test]
fn what_the_card_cannot_do_is_refused_with_a_remedy() {
    let user = architect();
    fs::write(
        user.path("slow.toml"),
        "version = 5\nbase = 'card'\nname = 'slow'\nhost.bytes_per_second = 1_000_000",
    )
    .unwrap();
    user.fails("info --board slow.toml --card sim", "use the board's model");
    user.fails("info --board paper --fidelity soc", "is not a card");
    user.fails("info --card vfio:nonsense", "cannot use the card vfio:nonsense");
    user.fails("blob put slow.toml --fidelity soc", "give --card sim --image FILE");
    user.fails("compile x*y --params small --card sim -o out", "name only a --board");

    let emulator = start(DRIVE);
    let stored = user.run_with(&["blob", "put", "slow.toml", "--device", &emulator.address()], &[]);
    assert!(stored.status == 0 && stored.stderr.contains("volatile"), "{stored:?}");
}

fn selftest_and_demo(options: &str) {
    let user = architect();
    let json = user.json(&format!("selftest {options}"));
    assert!(json["passed"] == true && json["checks"].as_array().unwrap().len() > 30, "{json}");
    assert_eq!(
        json["not_listed"],
        serde_json::json!(["Prices", "blindrotate and extract", "circuitbootstrap and lookup"])
    );
    let json = user.json(&format!("demo 3 -2 --params small --explain {options}"));
    assert_result(&json, -6.0);
    assert!(json["fidelity"] == "soc" && json["clock_assumed"] == true, "{json}");
    assert_eq!(json["split"]["by_origin"]["modelled"], 0.0, "{json}");
}

#[test]
fn selftest_and_the_demo_pass_in_drive_mode() {
    selftest_and_demo(DRIVE);
}

#[test]
fn selftest_and_the_demo_pass_in_offload_mode() {
    selftest_and_demo(OFFLOAD);
}
