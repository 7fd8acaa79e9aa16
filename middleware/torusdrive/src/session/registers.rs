//! Loading registers, from stored blobs or from the host, and freeing them.

use std::collections::{HashMap, HashSet};

use torusdrive_protocol::{Cycles, Feature, ProgramName, Register, RegisterType, ReleaseScope, Status};
use torusdrive_store::{self as store, BlobId, BlobInfo, NewBlob, Store, Transfer};

use crate::requirements::in_blocks;
use crate::{Error, Session};

impl Session {
    /// The stored keys, test vectors and programs, oldest first. Of several for one register, it gives the newest.
    pub fn stored_registers(&self) -> Result<Vec<BlobInfo>, Error> {
        let (mut blobs, mut seen) = (self.store.list()?, HashSet::new());
        blobs.reverse();
        blobs.retain(|blob| {
            blob.written && blob.register.is_some_and(|r| !is_sample(&r) && seen.insert(r.name))
        });
        blobs.reverse();
        Ok(blobs)
    }

    /// Loads blobs into their registers, from the drive's SSD, and returns the device time. If the board has no room
    /// for those that cannot be paged out, it loads none.
    pub fn load(&self, blobs: &[BlobId]) -> Result<Cycles, Error> {
        let register_of = |&id| match self.store.stat(id)? {
            BlobInfo { register: None, .. } => Err(store::Error::NoRegister(id)),
            BlobInfo { written: false, .. } => Err(store::Error::Unwritten(id)),
            BlobInfo { register: Some(register), .. } => Ok(register),
        };
        let registers = blobs.iter().map(register_of).collect::<Result<Vec<_>, _>>()?;
        self.check_room(&registers)?;
        blobs.iter().zip(registers).map(|(&blob, register)| replace(&self.store, register, blob)).sum()
    }

    /// Frees one register, those of a key set, or all. Blobs stay.
    pub fn release(&self, scope: ReleaseScope) -> Result<(), Error> {
        self.drive().release(scope)?;
        Ok(())
    }

    /// Refuses registers that will not fit together. The drive would say so only when it gets to the one too many.
    pub(super) fn check_room(&self, wanted: &[Register]) -> Result<(), Error> {
        let (drive, board) = (self.drive(), self.drive().capabilities());
        let pages = board.has(Feature::Paging);
        let resident = wanted.iter().filter(|register| !(pages && is_sample(register)));
        let wanted: HashMap<_, _> = resident.map(|register| (register.name, footprint(register))).collect();
        let (needed, total) =
            (wanted.values().fold(0, |sum: u64, &bytes| sum.saturating_add(bytes)), board.memory_bytes);
        if needed <= total.saturating_sub(drive.counters()?.memory_used) {
            return Ok(());
        }

        let mut replaced = 0;
        for &name in wanted.keys() {
            match drive.query(name)? {
                Some(loaded) => replaced += footprint(&loaded),
                // A part left by an interrupted upload holds the room of the whole.
                None => self.release(ReleaseScope::Register(name))?,
            }
        }
        let mut others = drive.counters()?.memory_used.saturating_sub(replaced);
        if pages {
            // The counter includes samples, which make way. So count only the registers that are known not to.
            others = 0;
            for register in self.stored_registers()?.iter().filter_map(|blob| blob.register) {
                if !wanted.contains_key(&register.name) {
                    others += drive.query(register.name)?.as_ref().map_or(0, footprint);
                }
            }
        }
        let room = total.saturating_sub(others);
        if needed <= room { Ok(()) } else { Err(store::Error::NoRoomOnBoard { needed, room, total }.into()) }
    }
}

/// Gets a register loaded, if it is not, from one of its stored copies, for a caller who has the contents too. So it
/// deletes a damaged copy. If it returns false, the register is empty.
pub(crate) fn load_stored(
    store: &Store,
    register: Register,
    copies: impl IntoIterator<Item = BlobId>,
) -> Result<bool, Error> {
    Ok(is_loaded(store, register)? || load_from_copies(store, register, copies)?)
}

/// The same for a caller who lacks the contents, so it deletes nothing. If all copies fail, it gives the last error.
pub(super) fn load_only_copies(store: &Store, register: Register) -> Result<bool, Error> {
    let mut loaded = Ok(is_loaded(store, register)?);
    for blob in copies_of(store, register)? {
        if !matches!(loaded, Ok(true)) {
            loaded = replace(store, register, blob).map(|_| true);
        }
    }
    loaded
}

/// The blobs that hold a register.
pub(super) fn copies_of(store: &Store, register: Register) -> Result<Vec<BlobId>, Error> {
    let stored = store.list()?.into_iter().filter(|blob| blob.written && blob.register == Some(register));
    Ok(stored.map(|blob| blob.id).collect())
}

pub(super) fn is_loaded(store: &Store, register: Register) -> Result<bool, Error> {
    Ok(store.drive().query(register.name)? == Some(register))
}

/// As [`load_stored`], for a register that is not loaded.
pub(super) fn load_from_copies(
    store: &Store,
    register: Register,
    copies: impl IntoIterator<Item = BlobId>,
) -> Result<bool, Error> {
    const DAMAGE: [Status; 4] =
        [Status::BAD_CHECKSUM, Status::BAD_DESCRIPTOR, Status::BAD_EXTENT, Status::UNRECOVERED_READ_ERROR];
    for blob in copies {
        match replace(store, register, blob) {
            Err(error) if error.status().is_some_and(|status| DAMAGE.contains(&status)) => {
                log::warn!(
                    "{} is damaged on the drive, so the host's copy takes its place",
                    store.stat(blob)?
                );
                store.delete(blob)?
            }
            other => return other.map(|_| true),
        }
    }
    store.drive().release(ReleaseScope::Register(register.name))?;
    Ok(false)
}

/// Loads a register from the host, and leaves no blob of it on the drive. It returns the device time.
pub(crate) fn load_from_host(store: &Store, mut register: Register, bytes: &[u8]) -> Result<Cycles, Error> {
    // The serial keeps a part that a failed call left from being joined to these bytes.
    register.serial = store::serial_of(bytes);
    let how = Transfer::intercepted(ProgramName { key_id: register.name.key_id, ..ProgramName::default() });
    let (blob, cycles) = store.put(NewBlob::for_register(Session::SCRATCH, register), bytes, how)?;
    Ok(store.delete(blob).map(|()| cycles)?)
}

/// Loads a blob into an emptied register: a part left by an interrupted upload must not be joined to it.
fn replace(store: &Store, register: Register, blob: BlobId) -> Result<Cycles, Error> {
    let release = || store.drive().release(ReleaseScope::Register(register.name));
    release()?;
    Ok(store.load(blob).inspect_err(|_| drop(release()))?)
}

fn is_sample(register: &Register) -> bool {
    matches!(register.name.kind, RegisterType::ComputeOnRead | RegisterType::ComputeOnWrite)
}

fn footprint(register: &Register) -> u64 {
    in_blocks(register.size)
}
