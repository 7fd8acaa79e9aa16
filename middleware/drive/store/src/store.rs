//! A store and its blocking calls.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Mutex;

use torusdrive_protocol::{CachedName, Cycles, Extent, Layout, ProgramName, Register};
use torusdrive_transport::Drive;

use crate::area::Area;
use crate::entries::Entry;
use crate::line::Line;
use crate::lock::lock;
use crate::transfer::write_cached;
use crate::{BlobId, BlobInfo, Error, NewBlob, Nonblocking, Options, Space, Transfer, namespace};

/// The blobs on one drive.
///
/// Calls take effect one at a time, in the order in which they were made, from any thread and in either form.
/// Data that does not match its checksum gives [`Error::DamagedBlob`], on the host and inside the drive.
/// A change is durable when its call succeeds. A write that fails leaves the blob whole.
/// Calls that reach the engine return the device time of those commands alone.
///
/// Dropping the store waits for its tasks, and then closes it.
pub struct Store {
    line: Line,
}

impl Store {
    /// Opens the drive's store, recovering it after a crash, damage or a copy. `options` may be just a [`Format`](crate::Format).
    pub fn open(drive: Drive, options: impl Into<Options>) -> Result<Self, Error> {
        let claim = Claim::new(&drive)?;
        Ok(Self { line: Line::new(namespace::open(&drive, options.into())?, claim)? })
    }

    /// Like dropping the store, but reports a failure. No blob is lost by one.
    pub fn close(self) -> Result<(), Error> {
        self.line.close()
    }

    /// The drive, for commands that concern no blob. They do not wait for the store's tasks.
    pub fn drive(&self) -> &Drive {
        &self.line.area().drive
    }

    /// Where the store keeps its descriptors. Formatting picks the metadata, if the namespace has any.
    pub fn layout(&self) -> Layout {
        self.line.area().superblock.layout
    }

    /// The same calls in their non-blocking form.
    pub fn nonblocking(&self) -> Nonblocking<'_> {
        Nonblocking { line: &self.line }
    }

    /// How full the store is.
    pub fn space(&self) -> Result<Space, Error> {
        self.line.run(|catalog| Ok(catalog.space()))
    }

    /// All blobs that are not pending, oldest first.
    pub fn list(&self) -> Result<Vec<BlobInfo>, Error> {
        self.line.run(|catalog| Ok(catalog.blobs().cloned().collect()))
    }

    /// One blob's metadata.
    pub fn stat(&self, id: BlobId) -> Result<BlobInfo, Error> {
        self.line.run(|catalog| Ok(catalog.get(id)?.info().clone()))
    }

    /// The newest blob with this name.
    pub fn find(&self, name: &str) -> Result<Option<BlobInfo>, Error> {
        self.line.run(|catalog| Ok(catalog.entries.named(name).next_back().cloned()))
    }

    /// All blobs with this name, oldest first.
    pub fn find_all(&self, name: &str) -> Result<Vec<BlobInfo>, Error> {
        self.line.run(|catalog| Ok(catalog.entries.named(name).cloned().collect()))
    }

    /// Where a blob is in the namespace, until it is next written.
    pub fn extents(&self, id: BlobId) -> Result<Vec<Extent>, Error> {
        self.line.run(|catalog| Ok(catalog.get(id)?.extents.clone()))
    }

    /// Makes a blob and reserves its space. It has no contents until it is written.
    pub fn create(&self, blob: NewBlob) -> Result<BlobId, Error> {
        self.line.run(|catalog| catalog.create(blob))
    }

    /// Deletes a blob and its descriptors. A register that was loaded from it stays loaded.
    pub fn delete(&self, id: BlobId) -> Result<(), Error> {
        self.line.run(|catalog| catalog.delete(id))
    }

    /// Makes the [pending](NewBlob::pending) blobs `new` lasting, and deletes the blobs `old`. After a failure or a
    /// crash, either all of that has happened or none of it.
    pub fn commit(&self, new: &[BlobId], old: &[BlobId]) -> Result<(), Error> {
        self.line.run(|catalog| catalog.commit(new, old))
    }

    /// Creates and writes a blob in one step, so that a failure or a crash leaves no unwritten blob.
    pub fn put(&self, blob: NewBlob, source: impl Read, how: Transfer) -> Result<(BlobId, Cycles), Error> {
        self.line.run(|catalog| catalog.put(blob, source, how))
    }

    /// As an intercepted [`Store::put`] of a key's register, which the drive has just found in its key cache with this
    /// checksum. `progress` gets the bytes done.
    pub fn put_cached(
        &self,
        blob: NewBlob,
        (name, checksum): (CachedName, u32),
        progress: impl FnMut(u64),
    ) -> Result<(BlobId, Cycles), Error> {
        let write = |area: &Area, entry: &Entry| Ok((write_cached(area, entry, name, progress)?, checksum));
        self.line.run(|catalog| catalog.create_filled(blob, write))
    }

    /// Replaces a blob's contents from memory. Every source must have exactly the blob's size.
    ///
    /// To write a blob a second time takes room for a second copy while the call lasts.
    pub fn write(&self, id: BlobId, data: &[u8], how: Transfer) -> Result<Cycles, Error> {
        self.line.run(|catalog| catalog.write(id, data, how))
    }

    /// Replaces a blob's contents from a file.
    pub fn write_file(&self, id: BlobId, path: impl AsRef<Path>, how: Transfer) -> Result<Cycles, Error> {
        self.line.run(|catalog| catalog.write_file(id, path.as_ref(), how))
    }

    /// Replaces a blob's contents from a stream, holding 256 KiB of it at a time.
    pub fn write_from(&self, id: BlobId, source: impl Read, how: Transfer) -> Result<Cycles, Error> {
        self.line.run(|catalog| catalog.write_from(id, source, how))
    }

    /// Reads a blob into memory.
    pub fn read(&self, id: BlobId, how: Transfer) -> Result<(Vec<u8>, Cycles), Error> {
        self.line.run(|catalog| catalog.read(id, how))
    }

    /// Reads a blob into a file, which is made or replaced only on success.
    pub fn read_file(&self, id: BlobId, path: impl AsRef<Path>, how: Transfer) -> Result<Cycles, Error> {
        self.line.run(|catalog| catalog.read_file(id, path.as_ref(), how))
    }

    /// Reads a blob into a stream, holding 256 KiB of it at a time. Damage shows only before the last part, so
    /// do not use what the stream got until the call has succeeded.
    pub fn read_to(&self, id: BlobId, destination: impl Write, how: Transfer) -> Result<Cycles, Error> {
        self.line.run(|catalog| catalog.read_to(id, destination, how))
    }

    /// Loads a blob into its register, without moving it through the host.
    pub fn load(&self, id: BlobId) -> Result<Cycles, Error> {
        self.line.run(|catalog| catalog.load_register(id))
    }

    /// Loads any register from the host, through the room of a blob that is unwritten, has a register, and is at least
    /// as large. The blob stays unwritten, so this takes few commands and no flush.
    pub fn load_through(&self, id: BlobId, register: Register, data: &[u8]) -> Result<Cycles, Error> {
        self.line.run(|catalog| catalog.load_through(id, register, data))
    }

    /// Loads `inputs`, runs a program, and replaces the contents of `output` with the result, padded with zeros.
    pub fn execute(&self, program: ProgramName, inputs: &[BlobId], output: BlobId) -> Result<Cycles, Error> {
        self.line.run(|catalog| catalog.execute(program, inputs, output))
    }

    /// Runs a program that fetches from `columns`, which are blobs of Compute-on-Read registers, and makes a blob of
    /// the result, padded with zeros. A failure or a crash leaves no such blob.
    pub fn scan(
        &self,
        program: ProgramName,
        columns: &[BlobId],
        output: NewBlob,
    ) -> Result<(BlobId, Cycles), Error> {
        self.line.run(|catalog| catalog.scan(program, columns, output))
    }
}

/// The connections that have an open store. Transports and claims keep other processes out, but not a clone of a drive.
static CLAIMED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// Holds its drive, so that no other can get the same address.
struct Claim(Drive);

impl Claim {
    fn new(drive: &Drive) -> Result<Self, Error> {
        if !lock(&CLAIMED).insert(Self::key(drive)) {
            return Err(Error::AlreadyOpen);
        }
        let claim = Self(drive.clone());
        Ok(drive.claim(true).map(|()| claim)?)
    }

    /// Clones of a drive share one identity.
    fn key(drive: &Drive) -> usize {
        std::ptr::from_ref(drive.identity()).addr()
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A connection that has failed has no claim.
        let _ = self.0.claim(false);
        lock(&CLAIMED).remove(&Self::key(&self.0));
    }
}
