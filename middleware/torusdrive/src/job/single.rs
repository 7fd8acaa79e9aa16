//! The platform paper's ways to run a program: on single samples, in registers.

use std::time::Duration;

use torusdrive_crypto::{Ciphertext, ColumnInfo};
use torusdrive_protocol::{Counters, DataId, Register, RegisterType};
use torusdrive_store::{BlobId, NewBlob, Transfer};
use zerocopy::IntoBytes;

use crate::demand::is_single_sample;
use crate::{Error, Job, Session, TableOutcome, check_inputs};

/// The command that runs a program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trigger {
    /// Compute-on-Read: reading the last input returns the result.
    #[default]
    Read,
    /// Compute-on-Write: writing the last input stores the result.
    Write,
    /// Execute: the drive takes the inputs from its SSD, and stores the result.
    Execute,
}

/// A program's result, and what the command that computed it took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The result.
    pub result: Ciphertext,
    /// Device time: what the hardware takes from fetching the command to completing it.
    pub device_seconds: f64,
    /// Wall time: what this host waited.
    pub wall_time: Duration,
    /// What the drive counted meanwhile.
    pub counters: Counters,
}

impl Job<'_> {
    /// Stores the inputs, and runs the program on them. It must be a plain one, from reals to one real.
    pub fn run(&mut self, inputs: &[Ciphertext], trigger: Trigger) -> Result<Outcome, Error> {
        let (samples, result) = self.check(inputs)?;
        self.run_samples(&samples, &result, trigger)
    }

    /// Stores inputs for [`Job::compute_on_read`], and runs nothing.
    pub fn store_inputs(&mut self, inputs: &[Ciphertext]) -> Result<(), Error> {
        let (samples, result) = self.check(inputs)?;
        self.store_samples(&samples, &result).map(drop)
    }

    /// Runs the program on the stored inputs, with one NVMe Read and nothing else.
    pub fn compute_on_read(&self) -> Result<Ciphertext, Error> {
        let (blob, result) = self.trigger.as_ref().ok_or(Error::NoInputs)?;
        ciphertext(result, &self.store.read(*blob, self.intercepted())?.0)
    }

    pub(super) fn run_samples(
        &mut self,
        samples: &[&[u8]],
        result: &ColumnInfo,
        trigger: Trigger,
    ) -> Result<Outcome, Error> {
        let (store, mut cost) = (self.store, TableOutcome::<()>::default());
        let bytes = match trigger {
            Trigger::Read => {
                let blob = self.store_samples(samples, result)?;
                cost.measure(store.drive(), || store.read(blob, self.intercepted()))?
            }
            Trigger::Write => {
                let (data_id, last) = self.put_all_but_last(samples, true)?;
                let blob = self.create(RegisterType::ComputeOnWrite, data_id)?;
                cost.measure(store.drive(), || Ok(((), store.write(blob, last, self.intercepted())?)))?;
                store.read(blob, Transfer::ordinary())?.0
            }
            Trigger::Execute => {
                let (data_id, last) = self.put_all_but_last(samples, false)?;
                self.put(data_id, last, Transfer::ordinary())?;
                let stored: Vec<_> = self.blobs[self.fixed_blobs..].iter().map(|(blob, _)| *blob).collect();
                let blob = self.create(RegisterType::ComputeOnRead, data_id)?;
                cost.measure(store.drive(), || Ok(((), store.execute(self.name(), &stored, blob)?)))?;
                store.read(blob, Transfer::ordinary())?.0
            }
        };
        let TableOutcome { device_seconds, wall_time, counters, .. } = cost;
        Ok(Outcome { result: ciphertext(result, &bytes)?, device_seconds, wall_time, counters })
    }

    fn store_samples(&mut self, samples: &[&[u8]], result: &ColumnInfo) -> Result<BlobId, Error> {
        let (data_id, last) = self.put_all_but_last(samples, true)?;
        let blob = self.put(data_id, last, Transfer::ordinary())?;
        self.trigger = Some((blob, result.clone()));
        Ok(blob)
    }

    /// Replaces the previous run's samples. Returns the last input's register and bytes.
    fn put_all_but_last<'i>(
        &mut self,
        samples: &[&'i [u8]],
        load: bool,
    ) -> Result<(DataId, &'i [u8]), Error> {
        self.discard_samples()?;
        let mut samples = self.program.inputs().iter().zip(samples).map(|(to, &bytes)| (to.register, bytes));
        let last = samples.next_back().expect("a program has an input");
        for (data_id, bytes) in samples {
            self.put(data_id, bytes, if load { self.intercepted() } else { Transfer::ordinary() })?;
        }
        Ok(last)
    }

    /// Gives each input's bytes, and what is public about the result.
    fn check<'i>(&self, inputs: &'i [Ciphertext]) -> Result<(Vec<&'i [u8]>, ColumnInfo), Error> {
        if !is_single_sample(self.program) {
            return Err(Error::NeedsColumns);
        }
        let infos: Vec<_> = inputs.iter().map(Ciphertext::info).collect();
        let result = check_inputs(self.program, self.keys.fingerprint, &infos)?.remove(0);
        Ok((inputs.iter().map(|input| input.words().as_bytes()).collect(), result))
    }

    fn sample_register(&self, kind: RegisterType, data_id: DataId) -> Register {
        let mut register = Register::new(kind, self.keys.key_id, data_id, self.keys.key_set.sample_bytes());
        register.key_tag = self.keys.key_tag;
        register
    }

    fn create(&mut self, kind: RegisterType, data_id: DataId) -> Result<BlobId, Error> {
        let register = self.sample_register(kind, data_id);
        let blob = self.store.create(NewBlob::for_register(Session::SCRATCH, register))?;
        self.blobs.push((blob, Some(register.name)));
        Ok(blob)
    }

    fn put(&mut self, data_id: DataId, bytes: &[u8], how: Transfer) -> Result<BlobId, Error> {
        self.put_register(self.sample_register(RegisterType::ComputeOnRead, data_id), bytes, how)
    }
}

fn ciphertext(info: &ColumnInfo, bytes: &[u8]) -> Result<Ciphertext, Error> {
    Ok(Ciphertext::new(info.clone(), bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())?)
}
