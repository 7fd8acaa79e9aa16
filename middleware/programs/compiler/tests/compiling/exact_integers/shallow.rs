//! The circuits for a board that batches.

use torusdrive_protocol::{Capabilities, Opcode, Prices};

use super::folds::over;
use super::*;

/// Options for a board that runs so many bootstraps at once, and everything else in no time. The offsets are those of
/// `docs/reference/protocol.md`.
fn batching(batch: u32, options: Options) -> Options {
    let (mut page, mut prices) = ([0; 4096], [0; 1024]);
    page[..9].copy_from_slice(b"TORUSCAP\x01");
    // The clock, the instructions and the limits.
    page[16..84].fill(0xFF);
    let mut board = Capabilities::decode(&page).unwrap();
    board.batch = batch;
    let (bootstrap, blind_rotate) = (Opcode::Bootstrap as usize, Opcode::BlindRotate as usize);
    for offset in [32, 48, 64 + 8 * bootstrap, 480 + 8 * (blind_rotate - 32)] {
        prices[offset] = 1;
    }
    options.for_board(&board, Prices::decode(&prices).unwrap())
}

fn wide() -> Options {
    batching(1 << 20, PARAMETERS.into())
}

#[test]
fn random_expressions_agree_with_rusts_integers() {
    for seed in seeds(300) {
        let circuit = Circuit::new();
        let generator = Generator::new(&circuit, seed, if seed % 10 == 0 { 64 } else { 16 }, 6, 6);
        check_outputs(&circuit, &generator.inputs, &generator.made[6..], wide(), seed);
    }
}

#[test]
fn u64_arithmetic_has_few_layers_and_carries_from_end_to_end() {
    let mut random = Rng::with_seed(3);
    let runs = (0..64)
        .flat_map(|bit| [(u64::MAX >> bit, 1), (u64::MAX << bit, 1 << bit), (1 << bit, (1 << bit) - 1)]);
    let others = (0..64).map(|_| (random.u64(..), random.u64(..))).chain([(u64::MAX, u64::MAX), (0, 0)]);
    let pairs: Vec<_> = runs.chain(others).collect();
    let (xs, ys) = pairs.iter().map(|&(x, y)| (i128::from(x), i128::from(y))).unzip();
    let columns = [xs, ys];
    type Clear = fn(u64, u64) -> u64;
    let cases: [(_, Clear, _); 6] = [
        ("x + y", u64::wrapping_add, 8),
        ("x - y", u64::wrapping_sub, 8),
        ("overflows(x + y)", |x, y| x.overflowing_add(y).1.into(), 8),
        ("x < y", |x, y| (x < y).into(), 8),
        ("x == y", |x, y| (x == y).into(), 8),
        ("x * y", u64::wrapping_mul, 24),
    ];
    for (formula, clear, most) in cases {
        let compiled =
            circuit(&[Type::Uint(64).into(), Type::Uint(64).into()], &[formula]).compile(wide()).unwrap();
        assert!(compiled.layers(1) <= most, "{formula} has {} layers", compiled.layers(1));
        let expected: Vec<_> = pairs.iter().map(|&(x, y)| i128::from(clear(x, y))).collect();
        assert_eq!(run(&compiled, &columns), [expected], "{formula}");
    }
}

#[test]
fn a_serial_board_and_a_long_scan_get_the_fewest_bootstraps() {
    let circuit = circuit(&[Type::Uint(64).into(), Type::Uint(64).into()], &["x + y"]);
    let bootstraps = |options| circuit.compile(options).unwrap().bootstraps(1);
    let fewest = bootstraps(PARAMETERS.into());
    assert!(bootstraps(batching(16, PARAMETERS.into())) > fewest);
    assert_eq!(bootstraps(batching(1, PARAMETERS.into())), fewest);
    assert_eq!(bootstraps(batching(16, over(1..=1000))), fewest);
}

#[test]
fn sums_over_rows_are_exact() {
    let circuit = circuit(&[Type::Uint(32).into(), Type::Int(16).into()], &["sum(x)", "sum(y * y)"]);
    let compiled = circuit.compile(batching(1 << 20, over(1..=100))).unwrap();
    let mut random = Rng::with_seed(4);
    for rows in [1, 33, 100] {
        let [xs, ys] = [(0, u32::MAX.into()), (-32_768, 32_767)]
            .map(|(least, most)| (0..rows).map(|_| sample(&mut random, least, most)).collect::<Vec<_>>());
        let expected = [xs.iter().sum::<i128>(), ys.iter().map(|&y| wrap(y * y, Some(Type::Int(16)))).sum()];
        assert_eq!(run(&compiled, &[xs, ys]).concat(), expected);
    }
}
