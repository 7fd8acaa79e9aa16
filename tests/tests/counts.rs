//! Our bootstraps beside tfhe-rs's. Its counter serves the whole process, so these tests have a process of their own, and take turns.

use std::sync::Mutex;

use rayon::ThreadPoolBuilder;
use tfhe::prelude::*;
use tfhe::{CompressedServerKey, FheInt32, FheUint8, FheUint32, FheUint64};
use torusdrive::{Circuit, OnDrive, Parameters, SecretKey, Type};
use torusdrive_peer::{PROGRAMS, set_everywhere};
use torusdrive_tests::{Emulator, parameters_on_64_bits};

const PARAMETERS: Parameters = Parameters::TFHE_RS_SMALL;
static TURN: Mutex<()> = Mutex::new(());

fn ours(ty: Type, formulas: &str) -> u64 {
    let circuit = Circuit::new();
    circuit.input("x", ty);
    circuit.input("y", ty);
    circuit.input("by", Type::Uint(2 * ty.samples() as u8));
    formulas.split(';').for_each(|formula| circuit.output(formula, circuit.parse(formula).unwrap()));
    circuit.compile(PARAMETERS).unwrap().bootstraps(1)
}

fn theirs<T>(operation: impl FnOnce() -> T) -> u64 {
    tfhe::reset_pbs_count();
    operation();
    tfhe::get_pbs_count()
}

#[test]
fn no_operation_takes_more_bootstraps_than_tfhe_rss() {
    let _turn = TURN.lock();
    // With one thread, tfhe-rs chooses the circuits that have the fewest bootstraps.
    ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(compare_operations);
}

fn compare_operations() {
    let secret = SecretKey::generate(PARAMETERS);
    let client = secret.client_key().unwrap();
    tfhe::set_server_key(CompressedServerKey::new(client).decompress());
    let mut worse = Vec::new();
    let mut compare = |ty, formula, theirs| {
        let ours = ours(ty, formula);
        println!("{ty}  {formula}: ours {ours}, tfhe-rs's {theirs}");
        worse.extend((ours > theirs).then(|| format!("{formula} on {ty}: {ours} against {theirs}")));
    };
    macro_rules! compare_all {
        ($($ty:expr, $fhe:ty, $native:ty, $amount:ty;)*) => {$({
            let ([x, y], by) = ([100, 7].map(|value: $native| <$fhe>::encrypt(value, client)), <$amount>::encrypt(3u8, client));
            for (formula, count) in [
                ("x + y", theirs(|| &x + &y)),
                ("x - y", theirs(|| &x - &y)),
                ("-x", theirs(|| -&x)),
                ("x + 5", theirs(|| &x + 5 as $native)),
                ("x * y", theirs(|| &x * &y)),
                ("x * 100", theirs(|| &x * 100 as $native)),
                ("x / y", theirs(|| &x / &y)),
                ("x / 10", theirs(|| &x / 10 as $native)),
                ("x < y", theirs(|| x.lt(&y))),
                ("x < 100", theirs(|| x.lt(100 as $native))),
                ("x == y", theirs(|| x.eq(&y))),
                ("x == 100", theirs(|| x.eq(100 as $native))),
                ("max(x, y)", theirs(|| x.max(&y))),
                ("x & y", theirs(|| &x & &y)),
                ("x >> 3", theirs(|| &x >> 3u8)),
                ("x << 3", theirs(|| &x << 3u8)),
                ("x << by", theirs(|| &x << &by)),
                ("x >> by", theirs(|| &x >> &by)),
                ("rotate_left(x, 1)", theirs(|| (&x).rotate_left(1u8))),
                ("rotate_left(x, by)", theirs(|| (&x).rotate_left(&by))),
                ("count_ones(x)", theirs(|| x.count_ones())),
                ("leading_zeros(x)", theirs(|| x.leading_zeros())),
                ("trailing_zeros(x)", theirs(|| x.trailing_zeros())),
                ("x + y;overflows(x + y)", theirs(|| (&x).overflowing_add(&y))),
                ("x - y;overflows(x - y)", theirs(|| (&x).overflowing_sub(&y))),
                ("x * y;overflows(x * y)", theirs(|| (&x).overflowing_mul(&y))),
                ("select(by == 0, x, y)", theirs(|| by.eq(0u8).select(&x, &y))),
            ] {
                compare($ty, formula, count);
            }
        })*};
    }
    compare_all! {
        Type::Uint(8), FheUint8, u8, FheUint8;
        Type::Uint(32), FheUint32, u32, FheUint32;
        Type::Int(32), FheInt32, i32, FheUint32;
        Type::Uint(64), FheUint64, u64, FheUint64;
    }
    assert!(worse.is_empty(), "{worse:#?}");
}

#[test]
fn unchanged_programs_are_right_on_the_drive_with_no_more_blind_rotations() {
    let _turn = TURN.lock();
    let secret = SecretKey::generate(parameters_on_64_bits());
    let (client, emulator) = (secret.client_key().unwrap(), Emulator::start(&[]));
    let key = CompressedServerKey::new(client);
    let (on_drive, on_cpu) = (OnDrive::open(&key, &emulator.options()).unwrap(), key.decompress());
    // tfhe-rs takes other circuits when it has many threads.
    for threads in if parameters_on_64_bits().is_secure() { &[2][..] } else { &[2, 32] } {
        ThreadPoolBuilder::new().num_threads(*threads).build().unwrap().install(|| {
            for (name, run) in PROGRAMS {
                set_everywhere(&on_cpu);
                let own = theirs(|| run(client).unwrap());
                set_everywhere(&on_drive.server_key());
                let before = on_drive.counters().unwrap();
                // tfhe-rs also counts its look-ups on trivial blocks, which need no blind rotation.
                let trivial = theirs(|| run(client).unwrap());
                let counters = on_drive.counters().unwrap().since(&before);
                let batch = counters.mean_batch().unwrap();
                println!(
                    "{name}, {threads} threads: {} in batches of {batch:.1}, tfhe-rs's {own}",
                    counters.bootstraps
                );
                assert!(counters.bootstraps + trivial == own && trivial < own / 10, "{name}: {trivial}");
            }
        });
    }
}
