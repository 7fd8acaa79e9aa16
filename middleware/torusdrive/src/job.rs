//! Runs one program on a drive, as often as wanted.

mod parts;

use std::time::{Duration, Instant};

use torusdrive_crypto::{Ciphertext, Encoding, Type};
use torusdrive_program::Program;
use torusdrive_protocol::{Counters, Cycles, DataId, ProgramName, Register, RegisterType, ReleaseScope};
use torusdrive_store::{BlobId, NewBlob, Store, Transfer};
use zerocopy::IntoBytes;

use self::parts::PROGRAM;
pub(crate) use self::parts::{KEPT, fixed_parts};
use crate::session::load_stored;
use crate::{Error, LoadedKeys, Session};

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

/// A program that is loaded on a drive. Dropping it frees its blobs and registers, but not the keys or a
/// [kept](Session::keep_program) program.
pub struct Job<'a> {
    store: &'a Store,
    keys: LoadedKeys,
    program: &'a Program,
    /// The program and its test vectors unless they are kept, and then the samples of the latest run.
    blobs: Vec<(BlobId, Register)>,
    /// How many of them come before the samples.
    fixed_blobs: usize,
    /// The stored sample whose intercepted Read runs the program.
    trigger: Option<BlobId>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(store: &'a Store, keys: LoadedKeys, program: &'a Program) -> Result<Self, Error> {
        let mut job = Self { store, keys, program, blobs: Vec::new(), fixed_blobs: 0, trigger: None };
        for part in fixed_parts(store.drive(), keys, program)? {
            let copies = part.kept_copies(store)?;
            if copies.is_empty() {
                job.put_register(part.register, &part.bytes, job.intercepted())?;
            } else if !load_stored(store, part.register, copies)? {
                // The kept copies were damaged and are gone, so this one takes their place.
                store.put(part.kept_blob(), &part.bytes[..], job.intercepted())?;
            }
        }
        job.fixed_blobs = job.blobs.len();
        Ok(job)
    }

    /// Stores the inputs, and runs the program on them.
    pub fn run(&mut self, inputs: &[Ciphertext], trigger: Trigger) -> Result<Outcome, Error> {
        let (store, size) = (self.store, self.keys.key_set.sample_bytes());
        match trigger {
            Trigger::Read => {
                self.store_inputs(inputs)?;
                let blob = self.trigger.ok_or(Error::NoInputs)?;
                self.measure(None, || Ok(store.read(blob, self.intercepted())?))
            }
            Trigger::Write => {
                let (data_id, last) = self.put_all_but_last(inputs, true)?;
                let blob = self.create(self.register(RegisterType::ComputeOnWrite, data_id, size))?;
                self.measure(Some(blob), || Ok((Vec::new(), store.write(blob, last, self.intercepted())?)))
            }
            Trigger::Execute => {
                let (data_id, last) = self.put_all_but_last(inputs, false)?;
                self.put(RegisterType::ComputeOnRead, data_id, last, Transfer::ordinary())?;
                let stored: Vec<_> = self.blobs[self.fixed_blobs..].iter().map(|(blob, _)| *blob).collect();
                let blob = self.create(self.register(RegisterType::ComputeOnRead, data_id, size))?;
                self.measure(Some(blob), || Ok((Vec::new(), store.execute(self.name(), &stored, blob)?)))
            }
        }
    }

    /// Stores inputs for [`Job::compute_on_read`], and runs nothing.
    pub fn store_inputs(&mut self, inputs: &[Ciphertext]) -> Result<(), Error> {
        let (data_id, last) = self.put_all_but_last(inputs, true)?;
        self.trigger = Some(self.put(RegisterType::ComputeOnRead, data_id, last, Transfer::ordinary())?);
        Ok(())
    }

    /// Runs the program on the stored inputs, with one NVMe Read and nothing else.
    pub fn compute_on_read(&self) -> Result<Ciphertext, Error> {
        self.sample(&self.store.read(self.trigger.ok_or(Error::NoInputs)?, self.intercepted())?.0)
    }

    /// Times `command`, whose result is in the blob `stored`, or else is what it returns.
    fn measure(
        &self,
        stored: Option<BlobId>,
        command: impl FnOnce() -> Result<(Vec<u8>, Cycles), Error>,
    ) -> Result<Outcome, Error> {
        let before = self.store.drive().counters()?;
        let start = Instant::now();
        let (mut bytes, cycles) = command()?;
        let wall_time = start.elapsed();
        let counters = self.store.drive().counters()?.since(&before);
        if let Some(blob) = stored {
            bytes = self.store.read(blob, Transfer::ordinary())?.0;
        }
        let device_seconds = cycles.seconds(self.store.drive().capabilities().clock_hz);
        Ok(Outcome { result: self.sample(&bytes)?, device_seconds, wall_time, counters })
    }

    fn sample(&self, bytes: &[u8]) -> Result<Ciphertext, Error> {
        let words = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
        Ok(Ciphertext::from_words(
            self.keys.key_set,
            self.keys.key_tag,
            self.encoding(self.program.outputs()[0].ty)?,
            words,
        )?)
    }

    /// Checks the inputs, and replaces the previous run's samples. Returns the last input's register and bytes.
    fn put_all_but_last<'i>(
        &mut self,
        inputs: &'i [Ciphertext],
        load: bool,
    ) -> Result<(DataId, &'i [u8]), Error> {
        self.check(inputs)?;
        self.trigger = None;
        self.discard_from(self.fixed_blobs)?;
        let program = self.program;
        let mut samples =
            program.inputs().iter().zip(inputs).map(|(to, input)| (to.register, input.words().as_bytes()));
        let last = samples.next_back().expect("a program has an input");
        for (data_id, bytes) in samples {
            let how = if load { self.intercepted() } else { Transfer::ordinary() };
            self.put(RegisterType::ComputeOnRead, data_id, bytes, how)?;
        }
        Ok(last)
    }

    fn check(&self, inputs: &[Ciphertext]) -> Result<(), Error> {
        if inputs.len() != self.program.inputs().len() {
            return Err(Error::InputCount { expected: self.program.inputs().len(), found: inputs.len() });
        }
        for (wanted, input) in self.program.inputs().iter().zip(inputs) {
            let name = wanted.name.clone();
            if let Err(cause) = input.check_key(self.keys.key_set, self.keys.key_tag) {
                return Err(Error::InputKey { name, cause });
            }
            let (expected, found) = (self.encoding(wanted.ty)?.range(), input.encoding().range());
            if found != expected {
                return Err(Error::InputEncoding { name, expected, found });
            }
        }
        Ok(())
    }

    fn encoding(&self, ty: Type) -> Result<Encoding, Error> {
        match ty {
            Type::Real(encoding) => Ok(encoding),
            _ => Err(torusdrive_crypto::Error::WrongTorus { ty, key_set: self.keys.key_set }.into()),
        }
    }

    fn name(&self) -> ProgramName {
        ProgramName { key_id: self.keys.key_id, data_id: PROGRAM }
    }

    fn intercepted(&self) -> Transfer<'static> {
        Transfer::intercepted(self.name())
    }

    fn register(&self, kind: RegisterType, data_id: DataId, size: u64) -> Register {
        let mut register = Register::new(kind, self.keys.key_id, data_id, size);
        register.key_tag = self.keys.key_tag;
        register
    }

    fn create(&mut self, register: Register) -> Result<BlobId, Error> {
        let blob = self.store.create(NewBlob::for_register(Session::SCRATCH, register))?;
        self.blobs.push((blob, register));
        Ok(blob)
    }

    fn put(
        &mut self,
        kind: RegisterType,
        data_id: DataId,
        bytes: &[u8],
        how: Transfer,
    ) -> Result<BlobId, Error> {
        self.put_register(self.register(kind, data_id, bytes.len() as u64), bytes, how)
    }

    fn put_register(&mut self, register: Register, bytes: &[u8], how: Transfer) -> Result<BlobId, Error> {
        // A killed job may have left a part of this register, which must not be joined to these bytes.
        self.store.drive().release(ReleaseScope::Register(register.name))?;
        let (blob, _) = self.store.put(NewBlob::for_register(Session::SCRATCH, register), bytes, how)?;
        self.blobs.push((blob, register));
        Ok(blob)
    }

    fn discard_from(&mut self, first: usize) -> Result<(), Error> {
        for (blob, register) in self.blobs.split_off(first) {
            self.store.drive().release(ReleaseScope::Register(register.name))?;
            self.store.delete(blob)?;
        }
        Ok(())
    }
}

impl Drop for Job<'_> {
    fn drop(&mut self) {
        // The next session removes whatever this cannot.
        let _ = self.discard_from(0);
    }
}
