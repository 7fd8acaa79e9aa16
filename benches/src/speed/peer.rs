//! tfhe-rs's FFT bootstrap and key switch, on the same keys and inputs as the drive.

use anyhow::Result;
use torusdrive::crypto::reference::{Method, Reference};
use torusdrive::{Ciphertext, EvaluationKey, SecretKey, TestVector};

use super::rig::{check_halves, encrypt_inputs};
use super::rounds::timed_on_threads;
use crate::workloads::halving;

pub struct Peer<'a> {
    secret: &'a SecretKey,
    reference: Reference,
    table: TestVector,
    inputs: Vec<Ciphertext>,
}

impl<'a> Peer<'a> {
    /// Loads the key, and warms up with one bootstrap.
    pub fn new(secret: &'a SecretKey, evaluation: &EvaluationKey) -> Result<Self> {
        eprintln!("Loading the keys into tfhe-rs");
        let reference = Reference::new(evaluation, Method::Fft)?;
        let peer =
            Self { secret, reference, table: halving(secret.key_set())?, inputs: encrypt_inputs(secret)? };
        peer.seconds(1, 1)?;
        Ok(peer)
    }

    /// The wall time for each bootstrap, when these threads run `each` of them apiece.
    pub fn seconds(&self, threads: usize, each: usize) -> Result<f64> {
        let bootstrap = |thread: usize| Ok(self.reference.bootstrap(&self.inputs[thread], &self.table)?);
        let (results, seconds) = timed_on_threads(threads, each, bootstrap)?;
        check_halves(self.secret, results).map(|()| seconds)
    }
}
