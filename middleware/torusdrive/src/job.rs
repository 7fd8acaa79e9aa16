//! Runs one program on a drive, as often as wanted.

mod parts;
mod scan;
mod single;
mod sources;

use torusdrive_crypto::ColumnInfo;
use torusdrive_program::Program;
use torusdrive_protocol::{ProgramName, Register, RegisterName, ReleaseScope};
use torusdrive_store::{BlobId, NewBlob, Store, Transfer};

pub(crate) use self::parts::{KEPT, fixed_parts};
use self::parts::{PROGRAM, Part};
pub use self::scan::TableOutcome;
pub use self::single::{Outcome, Trigger};
pub use self::sources::{Source, check_inputs};
use crate::demand::is_single_sample;
use crate::session::load_stored;
use crate::{Error, LoadedKeys, Session};

/// A program that is loaded on a drive. Dropping it frees its blobs and registers, but not the keys or a
/// [kept](Session::keep_program) program.
pub struct Job<'a> {
    store: &'a Store,
    keys: LoadedKeys,
    program: &'a Program,
    /// The program and its tables unless they are kept, and then the samples of the latest run, each with the
    /// register that it may have been loaded into.
    blobs: Vec<(BlobId, Option<RegisterName>)>,
    /// How many of them come before the samples.
    fixed_blobs: usize,
    /// The stored sample whose intercepted Read runs the program, and what is public about the result.
    trigger: Option<(BlobId, ColumnInfo)>,
    /// Whether the instructions for a scan are loaded.
    can_scan: bool,
}

impl<'a> Job<'a> {
    pub(crate) fn new(store: &'a Store, keys: LoadedKeys, program: &'a Program) -> Result<Self, Error> {
        let can_scan = !is_single_sample(program);
        let mut job =
            Self { store, keys, program, blobs: Vec::new(), fixed_blobs: 0, trigger: None, can_scan };
        fixed_parts(store.drive(), keys, program)?.iter().try_for_each(|part| job.load_part(part))?;
        Ok(job)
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

    /// A program of single samples gets these only when it needs them, since its board may have no scans.
    fn load_scan(&mut self) -> Result<(), Error> {
        if !self.can_scan {
            self.load_part(&Part::scan(self.store.drive(), self.keys, self.program)?)?;
            self.can_scan = true;
        }
        Ok(())
    }

    fn name(&self) -> ProgramName {
        ProgramName { key_id: self.keys.key_id, data_id: PROGRAM }
    }

    fn intercepted(&self) -> Transfer<'static> {
        Transfer::intercepted(self.name())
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
