//! A drive's answers against tfhe-rs and cleartext. `make test-paper` runs these at the paper's size, and
//! `tests/full/stock.sh` the one on 64 bits at tfhe-rs's.

use std::collections::HashSet;

use torusdrive::crypto::reference::{Method, Reference, Reference64};
use torusdrive::program::{Input, Output, Parts};
use torusdrive::protocol::{DataId, Instruction};
use torusdrive::{
    Ciphertext, Column, Encoding, EvaluationKey, KeyFolder, Parameters, Program, ProgramBuilder, TestVector,
    Trigger, Type,
};
use torusdrive_tests::{Emulator, keys_under_test, parameters_on_64_bits};
use zerocopy::IntoBytes;

/// The levels that this CPU has. The emulator must refuse no other.
fn simd_levels() -> Vec<&'static str> {
    let avx512 = is_x86_feature_detected!("avx512dq") && is_x86_feature_detected!("avx512vl");
    let avx2 = is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma");
    [("avx512", avx512), ("avx2", avx2), ("portable", true)]
        .into_iter()
        .filter(|l| l.1)
        .map(|l| l.0)
        .collect()
}

/// A program of one bootstrap on each row, and what tfhe-rs makes of its input.
pub struct Bootstraps {
    pub evaluation: EvaluationKey,
    pub program: Program,
    pub input: Column,
    pub expected: Vec<u8>,
}

pub fn on_32_bits(rows: usize) -> Bootstraps {
    let (secret, evaluation) = keys_under_test();
    let key_set = secret.key_set();
    // Every word is random, the mask's too, so that no fault can hide in a smooth table.
    let mut random = fastrand::Rng::with_seed(1);
    let words = (0..key_set.test_vector_bytes() / 4).map(|_| random.u32(..)).collect();
    let table = TestVector::from_words(key_set, Encoding::PAPER, Encoding::PAPER, words).unwrap();
    let inputs: Vec<_> =
        (0..rows).map(|row| secret.encrypt((row % 15) as f64 - 7.0, Encoding::PAPER).unwrap()).collect();
    let oracle = Reference::new(&evaluation, Method::Exact).unwrap();
    let bytes = |sample: &Ciphertext| Column::from(sample).bytes().to_vec();
    let expected = inputs.iter().flat_map(|input| bytes(&oracle.bootstrap(input, &table).unwrap())).collect();
    let samples = inputs.iter().flat_map(bytes).collect();
    let input =
        Column::from_bytes(key_set, evaluation.key_tag(), Type::Real(Encoding::PAPER), samples).unwrap();

    let mut builder = ProgramBuilder::new(key_set);
    let (x, table) = (builder.input("x", Encoding::PAPER), builder.table(table));
    builder.bootstrap(table, x);
    Bootstraps { evaluation, program: builder.finish(x).unwrap(), input, expected }
}

/// The last row is a trivial sample, whose CMuxes all rotate by 0.
pub fn on_64_bits(parameters: Parameters, random_rows: usize) -> Bootstraps {
    let scratch = tempfile::tempdir().unwrap();
    let (_, evaluation) = KeyFolder::new(scratch.path()).open_or_generate(parameters, |_, _| ()).unwrap();
    let (key_set, mut random) = (evaluation.key_set(), fastrand::Rng::with_seed(1));
    let mut words = |bytes: u64| (0..bytes / 8).map(|_| random.u64(..)).collect::<Vec<_>>();
    let (table, size) = (words(key_set.test_vector_bytes()), key_set.sample_bytes());
    let mut samples: Vec<_> = (0..random_rows).map(|_| words(size)).collect();
    samples.push([vec![0; size as usize / 8 - 1], words(8)].concat());
    let oracle = Reference64::new(&evaluation).unwrap();
    let expected: Vec<_> =
        samples.iter().flat_map(|sample| oracle.bootstrap(sample, &table).unwrap()).collect();

    let (x, ty) = (DataId(0), Type::Shortint);
    let program = Program::from_parts(Parts {
        key_set,
        inputs: vec![Input::new("x", ty, x)],
        outputs: vec![Output::new("y", ty)],
        tables: vec![table.as_bytes().to_vec()],
        instructions: vec![Instruction::Bootstrap(DataId(0), x), Instruction::Return(x)],
        folds: None,
    });
    let input = Column::from_bytes(key_set, evaluation.key_tag(), ty, samples.concat().as_bytes().to_vec());
    Bootstraps {
        evaluation,
        program: program.unwrap(),
        input: input.unwrap(),
        expected: expected.as_bytes().to_vec(),
    }
}

#[test]
fn a_bootstrap_equals_tfhe_rs_in_every_word_at_every_fidelity_and_simd_level() {
    assert_same_everywhere(on_32_bits(1));
}

#[test]
fn a_64_bit_bootstrap_equals_its_oracle_in_every_word_at_every_fidelity_and_simd_level() {
    let parameters = parameters_on_64_bits();
    // The look-up key's gadget has two levels. The small set is enough to cover that.
    let variant = parameters.with_lookups().filter(|_| !parameters.is_secure());
    for parameters in [parameters].into_iter().chain(variant) {
        assert_same_everywhere(on_64_bits(parameters, 2));
    }
}

#[test]
fn a_board_without_blindrotate_gives_the_same_words_from_more_bootstraps() {
    use Instruction::{BlindRotate, Emit, Extract, Stop};
    let Bootstraps { evaluation, program, input, .. } = on_64_bits(Parameters::TFHE_RS_SMALL, 2);
    let (key_set, x, tables) = (evaluation.key_set(), DataId(0), program.tables().to_vec());
    let coefficients = [0, 77, key_set.polynomial_size() - 1];
    let each = coefficients.map(|at| [Extract(x, at as u32), Emit(x)]).concat();
    let instructions = [&[BlindRotate(DataId(0), x)], &each[..], &[Stop]].concat();
    let outputs = ["a", "b", "c"].map(|name| Output::new(name, Type::Shortint)).into();
    let words =
        |bytes: &[u8]| bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect::<Vec<_>>();
    let (oracle, table) = (Reference64::new(&evaluation).unwrap(), words(&tables[0]));
    let parts =
        Parts { key_set, inputs: program.inputs().to_vec(), outputs, tables, instructions, folds: None };
    let (program, input) = (Program::from_parts(parts).unwrap(), [input]);
    for (board, bootstraps) in [("paper", 3), ("card", 9)] {
        let emulator = Emulator::start(&["--board", board, "--fidelity", "native"]);
        let mut session = emulator.session();
        let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
        let outcome = session.job(keys, &program).unwrap().run_columns(&input).unwrap();
        assert_eq!(outcome.counters.bootstraps, bootstraps);
        for (result, coefficient) in outcome.results.iter().zip(coefficients) {
            let samples = input[0].bytes().chunks(key_set.sample_bytes() as usize);
            let expected =
                samples.flat_map(|sample| oracle.extract(&words(sample), &table, coefficient).unwrap());
            assert!(words(result.bytes()).into_iter().eq(expected), "{board}, coefficient {coefficient}");
        }
    }
}

/// Each run must give the expected bytes, and all one device time.
fn assert_same_everywhere(Bootstraps { evaluation, program, input, expected }: Bootstraps) {
    let (key_set, rows, input) = (evaluation.key_set(), input.rows() as u64, [input]);
    let per_cmux = (u64::from(key_set.levels) + 1) * (u64::from(key_set.glwe_dimension) + 1);
    let all = rows * per_cmux * u64::from(key_set.lwe_dimension);
    let mut device_cycles = HashSet::new();
    for simd in simd_levels() {
        for fidelity in ["native", "lockstep", "rtl"] {
            let emulator = Emulator::start(&["--fidelity", fidelity, "--simd", simd]);
            let mut session = emulator.session();
            assert_eq!(session.drive().capabilities().kernels, simd);
            let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
            let outcome = session.job(keys, &program).unwrap().run_columns(&input).unwrap();
            assert!(outcome.results[0].bytes() == expected, "{fidelity} on {simd} differs from tfhe-rs");

            let counters = outcome.counters;
            let on_rtl = match fidelity {
                "native" => 0..=0,
                "lockstep" => per_cmux..=all / 2,
                _ => all..=all,
            };
            assert!(counters.transforms == all && on_rtl.contains(&counters.rtl_transforms), "{counters:?}");
            device_cycles.insert(counters.compute_cycles);
            let peak = emulator.memory_kib("VmHWM") * 1024;
            assert!(peak < 6_000_000_000, "the emulator took {peak} bytes");
            println!(
                "{fidelity} on {simd}: equal; {:.2?} wall time, {} MB at most",
                outcome.wall_time,
                peak / 1_000_000
            );
        }
    }
    assert_eq!(device_cycles.len(), 1, "device time differs: {device_cycles:?}");
}

#[test]
fn twenty_seeded_products_meet_the_papers_tolerance_by_every_trigger() {
    let (secret, evaluation) = keys_under_test();
    let emulator = Emulator::start(&[]);
    let mut session = emulator.session();
    let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
    let program = Program::multiply(secret.key_set(), Encoding::PAPER).unwrap();
    let mut job = session.job(keys, &program).unwrap();

    let mut random = fastrand::Rng::with_seed(2);
    let mut value = move || 20.0 * random.f64() - 10.0;
    let seeded =
        std::iter::repeat_with(|| (value(), value())).filter(|(x, y)| (x * y).abs() <= 10.0).take(20);
    let corners = [(10.0, 1.0), (-10.0, 1.0), (1.0, -10.0), (-1.0, -10.0), (0.0, 0.0)];
    let mut worst = 0.0f64;
    for (x, y) in seeded.chain(corners) {
        let inputs = [x, y].map(|value| secret.encrypt(value, Encoding::PAPER).unwrap());
        let [read, write, execute] = [Trigger::Read, Trigger::Write, Trigger::Execute]
            .map(|trigger| job.run(&inputs, trigger).unwrap());
        assert!(
            read.result == write.result && read.result == execute.result,
            "the triggers differ at {x}, {y}"
        );
        assert_eq!(read.counters.bootstraps, 2);
        let error = (secret.decrypt(&read.result).unwrap() - x * y).abs();
        assert!(error / 10.0 <= 0.3, "{x} · {y} is off by {error}");
        worst = worst.max(error);
    }
    println!("the largest error is {worst:.3}, where the paper allows 3");
}

#[test]
fn the_worst_product_of_the_widest_range_meets_the_tolerance() {
    let (secret, evaluation) = keys_under_test();
    let widest = |range: u8| Program::multiply(secret.key_set(), Encoding::new(range.into()).ok()?).ok();
    let program = (0..=u8::MAX).rev().find_map(widest).unwrap();
    let torusdrive::Type::Real(encoding) = program.outputs()[0].ty else { panic!("the result is not real") };
    let range = encoding.range();
    let emulator = Emulator::start(&[]);
    let mut session = emulator.session();
    let keys = session.load_keys(&evaluation, |_, _| ()).unwrap();
    let mut job = session.job(keys, &program).unwrap();
    let mut squares = 0.0;
    for _ in 0..40 {
        let inputs = [range, 1.0].map(|value| secret.encrypt(value, encoding).unwrap());
        let product = secret.decrypt(&job.run(&inputs, Trigger::Read).unwrap().result).unwrap();
        squares += (product / range - 1.0).powi(2);
    }
    let deviation = (squares / 40.0).sqrt();
    println!("{range} · 1 has σ = {deviation:.3} of the range");
    assert!(deviation < 0.3 / 4.0);
}
