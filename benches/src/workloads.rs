//! What is measured.

use anyhow::{Result, ensure};
use criterion::measurement::Measurement;
use criterion::{BatchSize, Bencher};
use torusdrive::crypto::reference::Reference;
use torusdrive::protocol::KeySet;
use torusdrive::{
    Ciphertext, Encoding, EvaluationKey, Program, ProgramBuilder, SecretKey, Session, TestVector,
};

use crate::harness::or_stop;

const X: f64 = 3.0;
const Y: f64 = -2.0;

/// A program, and what it gives for X and Y.
pub struct Workload {
    pub name: &'static str,
    program: Program,
    expected: f64,
}

impl Workload {
    /// Each instruction of the platform paper's Table 11 followed by a `return`, a `return` alone, and the program of
    /// its Table 13.
    pub fn all(key_set: KeySet) -> Result<Vec<Self>> {
        let multiply =
            Self { name: "multiply", program: Program::multiply(key_set, Encoding::PAPER)?, expected: X * Y };
        let names = [
            ("bootstrap", X / 2.0),
            ("homadd", X + Y),
            ("homsub", X - Y),
            ("homintmult", X * 3.0),
            ("return", X),
        ];
        let build = |(name, expected)| {
            let mut builder = ProgramBuilder::new(key_set);
            let (x, y) = (builder.input("x", Encoding::PAPER), builder.input("y", Encoding::PAPER));
            let table = builder.table(halving(key_set)?);
            match name {
                "bootstrap" => builder.bootstrap(table, x),
                "homadd" => builder.homadd(x, y),
                "homsub" => builder.homsub(x, y),
                "homintmult" => builder.homintmult(x, 3),
                _ => &mut builder,
            };
            Ok(Self { name, program: builder.finish(x)?, expected })
        };
        names.into_iter().map(build).chain([Ok(multiply)]).collect()
    }

    /// One Compute-on-Read for each iteration. A wrong answer ends the benchmark.
    pub fn run<M: Measurement>(
        &self,
        bencher: &mut Bencher<'_, M>,
        session: &mut Session,
        (secret, evaluation): &(SecretKey, EvaluationKey),
    ) -> Result<()> {
        let keys = session.load_keys(evaluation, |_, _| ())?;
        let inputs = [secret.encrypt(X, Encoding::PAPER)?, secret.encrypt(Y, Encoding::PAPER)?];
        let mut job = session.job(keys, &self.program)?;
        job.store_inputs(&inputs)?;
        let mut last = None;
        bencher.iter(|| last = Some(or_stop(job.compute_on_read())));
        check(secret, last, self.expected)
    }
}

/// Gets a key into its registers: from the host's file, or from the drive's own SSD.
pub fn load_keys<M: Measurement>(
    bencher: &mut Bencher<'_, M>,
    session: &Session,
    key: &EvaluationKey,
    from_host: bool,
) -> Result<()> {
    let key = &key.uncached();
    let load = || session.load_keys(key, |_, _| ());
    let keys = load()?;
    let unload = || if from_host { session.remove_keys(keys) } else { session.release_keys(keys) };
    bencher.iter_batched(|| or_stop(unload()), |()| or_stop(load()), BatchSize::PerIteration);
    Ok(())
}

/// The bootstrap of the workload of that name, by tfhe-rs on one thread.
pub fn peer_bootstrap(bencher: &mut Bencher<'_>, secret: &SecretKey, reference: &Reference) -> Result<()> {
    let (input, table) = (secret.encrypt(X, Encoding::PAPER)?, halving(secret.key_set())?);
    let mut last = None;
    bencher.iter(|| last = Some(or_stop(reference.bootstrap(&input, &table))));
    check(secret, last, X / 2.0)
}

/// The function that the bootstraps compute.
pub fn halving(key_set: KeySet) -> Result<TestVector> {
    Ok(TestVector::new(key_set, Encoding::PAPER, Encoding::PAPER, |z| z / 2.0)?)
}

/// Fails unless there is a result, and it decrypts to `expected` within the noise.
pub fn check(secret: &SecretKey, result: Option<Ciphertext>, expected: f64) -> Result<()> {
    let value = result.map(|result| secret.decrypt(&result)).transpose()?;
    ensure!(
        value.is_some_and(|value| (value - expected).abs() < 1.0),
        "the result is {value:?}, not {expected}"
    );
    Ok(())
}
