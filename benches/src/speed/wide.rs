//! The rows on the 64-bit torus: bootstraps, and whole operations on integers.

use anyhow::{Result, ensure};
use torusdrive::crypto::reference::Reference64;
use torusdrive::{Circuit, Column, Compiled, Plain, Type};
use torusdrive_peer::OPERANDS;
use zerocopy::IntoBytes;

use super::rig::private_emulator;
use super::rounds::{Round, interleave};
use super::table::{Row, Target};
use super::{Bench, THREADS};

#[derive(Clone, Copy)]
pub enum Operation {
    Add,
    Compare,
    Multiply,
}

pub fn alone(bench: &Bench) -> Result<Vec<Row>> {
    Ok(vec![Row::new("64-bit", "64-bit bootstrap, 1 thread", "tfhe-rs, 1 thread", bootstraps(bench, 1, 10)?)])
}

pub fn in_a_batch(bench: &Bench) -> Result<Vec<Row>> {
    let row = Row::new(
        "64-bit-batch",
        "The same in a scan of 32 rows",
        "tfhe-rs, 1 thread",
        bootstraps(bench, 32, 1)?,
    );
    Ok(vec![row.target(Target::AtMost(0.8))])
}

/// Times scans of one bootstrap for each row. Every result must equal the exact oracle's in every word.
fn bootstraps(bench: &Bench, rows: usize, scans: usize) -> Result<Vec<Round>> {
    let (secret, evaluation) = crate::own_keys(bench.wide)?;
    let circuit = Circuit::new();
    circuit.output("y", circuit.input("x", Type::Shortint).lookup([2, 0, 3, 1]).cast(Type::Shortint));
    let compiled = circuit.compile(bench.wide)?;
    ensure!(compiled.bootstraps(1) == 1, "a table of a shortint took more than one bootstrap");
    let values: Vec<_> = (0..4).cycle().take(rows).map(Plain::Integer).collect();
    let input = [secret.encrypt_column(Type::Shortint, &values)?];

    let (oracle, table) = (Reference64::new(&evaluation)?, words(&compiled.program().tables()[0]));
    let samples = input[0].bytes().chunks(secret.key_set().sample_bytes() as usize);
    let expected = samples
        .map(|sample| oracle.bootstrap(&words(sample), &table))
        .collect::<Result<Vec<_>, _>>()?
        .concat();
    let check = |result: &Column| Ok(result.bytes() == expected.as_bytes());
    let peer = || Ok(bench.peer.seconds("bootstrap", bench.wide, 1, rows * scans)? * rows as f64);
    let rounds = against(bench, (&compiled, &input), (1, 15, scans), check, peer)?;
    Ok(rounds
        .iter()
        .map(|round| Round { ours: round.ours / rows as f64, peer: round.peer / rows as f64 })
        .collect())
}

pub fn operation(bench: &Bench, operation: Operation) -> Result<Vec<Row>> {
    let circuit = Circuit::new();
    let ([x, y], [a, b]) = (["x", "y"].map(|name| circuit.input(name, Type::Uint(64))), OPERANDS);
    let (name, work, value, expected, rounds) = match operation {
        Operation::Add => ("u64-add", "add", x + y, a.wrapping_add(b), 9),
        Operation::Compare => ("u64-compare", "compare", x.lt(y), (a < b).into(), 9),
        Operation::Multiply => ("u64-multiply", "multiply", x * y, a.wrapping_mul(b), 3),
    };
    circuit.output("z", value);
    let (compiled, (secret, _)) = (circuit.compile(bench.wide)?, crate::own_keys(bench.wide)?);
    let encrypt = |operand: u64| secret.encrypt_column(Type::Uint(64), &[operand.into()]);
    let check = |result: &Column| Ok(secret.decrypt_column(result)? == [Plain::from(expected)]);
    let peer = || bench.peer.seconds(work, bench.wide, THREADS, 1);
    let rounds = against(bench, (&compiled, &[encrypt(a)?, encrypt(b)?]), (THREADS, rounds, 1), check, peer)?;
    let row = Row::new(name, "A whole operation, 2 threads", "tfhe-rs's own, 2 threads", rounds);
    let row =
        row.note(format!("ours has {} bootstraps in {} layers", compiled.bootstraps(1), compiled.layers(1)));
    Ok(vec![if matches!(operation, Operation::Multiply) { row.target(Target::AtMost(0.65)) } else { row }])
}

/// Our turn is the mean time of `scans` whole NVMe commands, each of whose results must pass the check.
fn against(
    bench: &Bench,
    (compiled, inputs): (&Compiled, &[Column]),
    (threads, rounds, scans): (usize, usize, usize),
    check: impl Fn(&Column) -> Result<bool>,
    peer: impl FnMut() -> Result<f64>,
) -> Result<Vec<Round>> {
    let mut session = private_emulator(threads, None)?;
    let keys = session.load_keys(&crate::own_keys(bench.wide)?.1, |_, _| ())?;
    let mut job = session.job(keys, compiled.program())?;
    let mut turn = || {
        let mut seconds = 0.0;
        for _ in 0..scans {
            let outcome = job.run_columns(inputs)?;
            ensure!(check(&outcome.results[0])?, "the drive's result is wrong");
            seconds += outcome.wall_time.as_secs_f64();
        }
        Ok(seconds / scans as f64)
    };
    // A key's first bootstrap has costs that no later one has.
    turn()?;
    interleave(rounds, turn, peer)
}

fn words(bytes: &[u8]) -> Vec<u64> {
    bytes.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word)).collect()
}
