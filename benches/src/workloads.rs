//! What is measured.

use anyhow::{Result, ensure};
use criterion::measurement::Measurement;
use criterion::{BatchSize, Bencher};
use torusdrive::crypto::reference::Reference;
use torusdrive::protocol::KeySet;
use torusdrive::{
    Ciphertext, Encoding, EvaluationKey, Program, ProgramBuilder, SecretKey, Session, TestVector,
};

const X: f64 = 3.0;
const Y: f64 = -2.0;

/// A program, and what it gives for X and Y.
pub struct Workload {
    pub name: &'static str,
    program: Program,
    expected: f64,
}

pub struct Bench {
    pub session: Session,
    pub secret: SecretKey,
    pub evaluation: EvaluationKey,
}

impl Bench {
    /// Each instruction of the platform paper's Table 11, followed by a `return`, and then a `return` alone.
    pub fn instructions(&self) -> Result<Vec<Workload>> {
        let names = [
            ("bootstrap", X / 2.0),
            ("homadd", X + Y),
            ("homsub", X - Y),
            ("homintmult", X * 3.0),
            ("return", X),
        ];
        let build = |(name, expected)| {
            let mut builder = ProgramBuilder::new(self.secret.key_set());
            let (x, y) = (builder.input("x", Encoding::PAPER), builder.input("y", Encoding::PAPER));
            let table = builder.table(halving(self.secret.key_set())?);
            match name {
                "bootstrap" => builder.bootstrap(table, x),
                "homadd" => builder.homadd(x, y),
                "homsub" => builder.homsub(x, y),
                "homintmult" => builder.homintmult(x, 3),
                _ => &mut builder,
            };
            Ok(Workload { name, program: builder.finish(x)?, expected })
        };
        names.into_iter().map(build).collect()
    }

    /// The program of its Table 13.
    pub fn multiply(&self) -> Result<Workload> {
        let program = Program::multiply(self.secret.key_set(), Encoding::PAPER)?;
        Ok(Workload { name: "multiply", program, expected: X * Y })
    }

    /// One Compute-on-Read for each iteration. A wrong answer ends the benchmark.
    pub fn run<M: Measurement>(&mut self, bencher: &mut Bencher<'_, M>, workload: &Workload) -> Result<()> {
        let keys = self.session.load_keys(&self.evaluation, |_, _| ())?;
        let inputs = [self.secret.encrypt(X, Encoding::PAPER)?, self.secret.encrypt(Y, Encoding::PAPER)?];
        let mut job = self.session.job(keys, &workload.program)?;
        job.store_inputs(&inputs)?;
        let mut last = None;
        bencher.iter(|| last = Some(job.compute_on_read().expect("the program runs")));
        check(&self.secret, last, workload.expected)
    }

    /// Gets the keys into their registers: from the host's file, or from the drive's own SSD.
    pub fn load_keys<M: Measurement>(
        &self,
        bencher: &mut Bencher<'_, M>,
        key: &EvaluationKey,
        from_host: bool,
    ) -> Result<()> {
        let load = || self.session.load_keys(key, |_, _| ());
        let keys = load()?;
        let unload =
            || if from_host { self.session.remove_keys(keys) } else { self.session.release_keys(keys) };
        bencher.iter_batched(
            || unload().expect("keys unload"),
            |()| load().expect("keys load"),
            BatchSize::PerIteration,
        );
        Ok(())
    }

    /// The same bootstrap by tfhe-rs, on one thread.
    pub fn peer(&self, bencher: &mut Bencher<'_>, reference: &Reference) -> Result<()> {
        let (input, table) = (self.secret.encrypt(X, Encoding::PAPER)?, halving(self.secret.key_set())?);
        let mut last = None;
        bencher.iter(|| last = Some(reference.bootstrap(&input, &table).expect("tfhe-rs bootstraps")));
        check(&self.secret, last, X / 2.0)
    }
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
