//! The platform paper's ways to run a program: on single samples, in registers.

use torusdrive_crypto::Ciphertext;
use torusdrive_protocol::{DataId, Register, RegisterType};
use torusdrive_store::{BlobId, NewBlob, Transfer};
use zerocopy::IntoBytes;

use super::parts::PROGRAM;
use crate::requirements::check_code;
use crate::{Error, Job, Outcome, Session, TableOutcome, check_inputs};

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

impl Job<'_> {
    /// Stores the inputs, and runs the program on them. It must be a plain one, from reals to one real.
    pub fn run(&mut self, inputs: &[Ciphertext], trigger: Trigger) -> Result<Outcome, Error> {
        let samples = self.admit(inputs)?;
        let TableOutcome { results, device_seconds, wall_time, counters } =
            self.run_samples(&samples, trigger)?;
        Ok(Outcome { result: self.ciphertext(&results)?, device_seconds, wall_time, counters })
    }

    /// Stores inputs for [`Job::compute_on_read`], and runs nothing.
    pub fn store_inputs(&mut self, inputs: &[Ciphertext]) -> Result<(), Error> {
        let samples = self.admit(inputs)?;
        self.store_samples(&samples).map(drop)
    }

    /// Runs the program on the stored inputs, with one NVMe Read and nothing else.
    pub fn compute_on_read(&self) -> Result<Ciphertext, Error> {
        self.ciphertext(&self.store.read(self.trigger.ok_or(Error::NoInputs)?, self.intercepted())?.0)
    }

    pub(super) fn run_samples(
        &mut self,
        samples: &[&[u8]],
        trigger: Trigger,
    ) -> Result<TableOutcome<u8>, Error> {
        let (store, mut cost) = (self.store, TableOutcome::<u8>::default());
        let bytes = match trigger {
            Trigger::Read => {
                let blob = self.store_samples(samples)?;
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
                cost.measure(store.drive(), || Ok(((), store.execute(self.name(PROGRAM), &stored, blob)?)))?;
                store.read(blob, Transfer::ordinary())?.0
            }
        };
        Ok(cost.with_results(bytes))
    }

    fn store_samples(&mut self, samples: &[&[u8]]) -> Result<BlobId, Error> {
        let (data_id, last) = self.put_all_but_last(samples, true)?;
        let blob = self.put(data_id, last, Transfer::ordinary())?;
        self.trigger = Some(blob);
        Ok(blob)
    }

    /// Replaces the previous run's samples. Returns the last input's register and bytes.
    fn put_all_but_last<'i>(
        &mut self,
        samples: &[&'i [u8]],
        load: bool,
    ) -> Result<(DataId, &'i [u8]), Error> {
        self.discard_samples()?;
        let registers: Vec<_> = self.program.inputs().iter().map(|input| input.register).collect();
        let mut samples = registers.into_iter().zip(samples.iter().copied());
        let last = samples.next_back().expect("a program has an input");
        for (data_id, bytes) in samples {
            self.put(data_id, bytes, if load { self.intercepted() } else { Transfer::ordinary() })?;
        }
        Ok(last)
    }

    /// Checks the inputs, which take the place of any others, and gives each one's bytes.
    fn admit<'i>(&mut self, inputs: &'i [Ciphertext]) -> Result<Vec<&'i [u8]>, Error> {
        if !self.program.runs_on_registers() {
            return Err(Error::NeedsColumns);
        }
        check_code(self.store.drive().capabilities(), self.program.instructions())?;
        let infos: Vec<_> = inputs.iter().map(Ciphertext::info).collect();
        let result = check_inputs(&self.program, self.owner.fingerprint, &infos)?.remove(0);
        self.discard_samples()?;
        self.result = Some(result);
        Ok(inputs.iter().map(|input| input.words().as_bytes()).collect())
    }

    fn ciphertext(&self, bytes: &[u8]) -> Result<Ciphertext, Error> {
        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Ok(Ciphertext::new(self.result.clone().ok_or(Error::NoInputs)?, words)?)
    }

    fn sample_register(&self, kind: RegisterType, data_id: DataId) -> Register {
        let mut register =
            Register::new(kind, self.owner.key_id, data_id, self.program.scheme().sample_bytes());
        register.key_tag = self.owner.key_tag;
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
