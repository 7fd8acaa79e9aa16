//! Runs one program on a drive, as often as wanted.

mod columns;
mod outcome;
mod parts;
mod run;
mod single;
mod sources;

use std::borrow::Cow;

use torusdrive_crypto::ColumnInfo;
use torusdrive_program::Program;
use torusdrive_protocol::{DataId, ProgramName, Register, RegisterName, ReleaseScope};
use torusdrive_store::{BlobId, NewBlob, Store, Transfer};

pub(crate) use self::columns::{columns_of, split_rows};
pub use self::outcome::{Outcome, TableOutcome};
pub(crate) use self::parts::Owner;
use self::parts::{PROGRAM, Part, fixed_parts};
pub(crate) use self::run::Place;
pub use self::single::Trigger;
pub(crate) use self::sources::rows_of;
pub use self::sources::{Source, check_inputs};
use crate::requirements::Requirements;
use crate::session::load_stored;
use crate::{Error, LoadedKeys, Session};

/// A program that is loaded on a drive. Dropping it frees its blobs and registers, but not the keys or a
/// [kept](Session::keep_program) program.
///
/// # Example
///
/// This runs a compiled program on each row of a column. [The front page](crate) runs one on single numbers.
///
/// ```
/// use torusdrive::{Circuit, Options, Parameters, Plain, Session, Type};
/// # let folder = tempfile::tempdir()?;
/// # let (secret, evaluation) = torusdrive::KeyFolder::new(folder.path()).generate(Parameters::TFHE_RS_SMALL, false, |_, _| ())?;
///
/// let circuit = Circuit::new();
/// circuit.output("adult", circuit.input("age", Type::Uint(8)).ge(18u8));
/// let compiled = circuit.compile(Parameters::TFHE_RS_SMALL)?;
///
/// let mut session = Session::open(&Options::default())?;
/// let keys = session.load_keys(&evaluation, |_, _| ())?;
/// let mut job = session.job(keys, compiled.program())?;
///
/// let ages = secret.encrypt_column(Type::Uint(8), &[17, 45].map(Plain::Integer))?;
/// let outcome = job.run_columns(&[ages])?;
/// assert_eq!(secret.decrypt_column(&outcome.results[0])?, [false, true].map(Plain::from));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Job<'a> {
    store: &'a Store,
    owner: Owner,
    program: Cow<'a, Program>,
    /// The program and its tables unless they are kept, and then the samples of the latest run, each with the
    /// register that it may have been loaded into.
    blobs: Vec<(BlobId, Option<RegisterName>)>,
    /// How many of them come before the samples.
    fixed_blobs: usize,
    /// The stored sample whose intercepted Read runs the program.
    trigger: Option<BlobId>,
    /// What is public about the result of that Read.
    result: Option<ColumnInfo>,
    /// Whether the instructions for a scan are loaded.
    can_scan: bool,
}

impl Session {
    /// Loads a TFHE program with its tables, and stores them for the job's life unless they are
    /// [kept](Session::keep_program). Jobs would share registers, so there is one at a time.
    pub fn job<'a>(&'a mut self, keys: LoadedKeys, program: &'a Program) -> Result<Job<'a>, Error> {
        Job::new(self.store(), Owner::of(keys, program)?, Cow::Borrowed(program))
    }

    /// Stores a program with its tables for good, unless they are stored already. Later jobs for the same
    /// key and program then load them from the drive's SSD, also after a restart.
    pub fn keep_program(&self, keys: LoadedKeys, program: &Program) -> Result<(), Error> {
        for part in fixed_parts(self.drive(), Owner::of(keys, program)?, program)? {
            if part.kept_copies(self.store())?.is_empty() {
                self.store().put(part.kept_blob(), &part.bytes[..], Transfer::ordinary())?;
            }
        }
        Ok(())
    }

    /// Fails if the board could not run a program over this many rows. It needs no keys, so it can save their upload.
    pub fn check_program(&self, program: &Program, rows: u64) -> Result<(), Error> {
        Requirements::new(self.drive(), program, program.plan(rows)?)?.batch_rows().map(drop)
    }

    /// As [`Session::check_program`], for a run that takes or makes stored columns, whose rows must all fit one scan.
    pub fn check_scan(&self, program: &Program, rows: u64) -> Result<(), Error> {
        Requirements::new(self.drive(), program, program.plan_scan(rows)?)?.check_at_once()
    }
}

impl<'a> Job<'a> {
    pub(crate) fn new(store: &'a Store, owner: Owner, program: Cow<'a, Program>) -> Result<Self, Error> {
        let (parts, can_scan) = (fixed_parts(store.drive(), owner, &program)?, !program.runs_on_registers());
        let mut job = Self {
            store,
            owner,
            program,
            blobs: Vec::new(),
            fixed_blobs: 0,
            trigger: None,
            result: None,
            can_scan,
        };
        parts.iter().try_for_each(|part| job.load_part(part))?;
        Ok(job)
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    /// The job must hold no samples.
    fn load_part(&mut self, part: &Part) -> Result<(), Error> {
        let copies = part.kept_copies(self.store)?;
        if copies.is_empty() {
            self.put_register(part.register, &part.bytes, self.intercepted())?;
        } else if !load_stored(self.store, part.register, copies)? {
            // The kept copies were damaged and are gone, so this one takes their place.
            self.store.put(part.kept_blob(), &part.bytes[..], self.intercepted())?;
        }
        self.fixed_blobs = self.blobs.len();
        Ok(())
    }

    /// A program that runs on registers gets these only when it needs them, since its board may have no scans.
    fn load_scan(&mut self) -> Result<(), Error> {
        if !self.can_scan {
            self.load_part(&Part::program(self.store.drive(), self.owner, &self.program, true)?)?;
            self.can_scan = true;
        }
        Ok(())
    }

    fn name(&self, data_id: DataId) -> ProgramName {
        ProgramName { key_id: self.owner.key_id, data_id }
    }

    fn intercepted(&self) -> Transfer<'static> {
        Transfer::intercepted(self.name(PROGRAM))
    }

    fn put_register(&mut self, register: Register, bytes: &[u8], how: Transfer) -> Result<BlobId, Error> {
        // A killed job may have left a part of this register, which must not be joined to these bytes.
        self.store.drive().release(ReleaseScope::Register(register.name))?;
        let (blob, _) = self.store.put(NewBlob::for_register(Session::SCRATCH, register), bytes, how)?;
        self.blobs.push((blob, Some(register.name)));
        Ok(blob)
    }

    fn discard_samples(&mut self) -> Result<(), Error> {
        self.trigger = None;
        self.discard_from(self.fixed_blobs)
    }

    fn discard_from(&mut self, first: usize) -> Result<(), Error> {
        for (blob, register) in self.blobs.split_off(first) {
            if let Some(name) = register {
                self.store.drive().release(ReleaseScope::Register(name))?;
            }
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
