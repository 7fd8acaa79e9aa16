//! A drive with its store open, and the keys on it.

mod columns;
mod keys;
mod pending;
mod registers;
mod tables;
mod upload;

use torusdrive_crypto::EvaluationKey;
use torusdrive_program::Scheme;
use torusdrive_protocol::{KeyId, KeySet, KeyTag, Register, RegisterType, ReleaseScope};
use torusdrive_store::{self as store, Format, Repair, Store};
use torusdrive_transport::Drive;

pub(crate) use self::columns::{Replacement, is_name};
pub(crate) use self::keys::KeyCopy;
pub(crate) use self::pending::Pending;
pub(crate) use self::registers::{load_from_host, load_stored};
use crate::error::show_as_column;
use crate::requirements::check_scheme;
use crate::{Error, Options, connect};

/// How the names of a kept program's blobs start.
pub(crate) const KEPT: &str = "program-";

/// A drive with its store open.
///
/// # Example
///
/// A key stays stored on the drive until it is removed. [`Session::job`] runs programs with it.
///
/// ```
/// use torusdrive::{Options, Parameters, Session};
/// # let folder = tempfile::tempdir()?;
/// # let (secret, evaluation) = torusdrive::KeyFolder::new(folder.path()).generate(Parameters::SMALL, false, |_, _| ())?;
///
/// let session = Session::open(&Options::default())?;
/// let keys = session.load_keys(&evaluation, |_done, _total| ())?;
/// assert!(!session.store().list()?.is_empty());
///
/// session.remove_keys(keys)?;
/// assert!(session.store().list()?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Session {
    store: Store,
}

/// An evaluation key that is in a drive's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadedKeys {
    /// The key set's name on the drive.
    pub key_id: KeyId,
    /// The secret key that it belongs to, or 0 if that is not known.
    pub key_tag: KeyTag,
    /// The evaluation key's own [tag](EvaluationKey::key_tag), which differs if it does not name its secret key.
    pub fingerprint: KeyTag,
    /// The parameters.
    pub key_set: KeySet,
}

/// How long an evaluation key stays stored on a drive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum KeyLifetime {
    /// Until it is removed.
    #[default]
    Stored,
    /// Until the store is next opened: its blobs are [`Session::SCRATCH`], and the key cache gets none of its registers.
    Scratch,
}

impl Session {
    /// The name for blobs that need not outlive their session: the next one deletes them. Its control character
    /// sets it apart from users' names.
    pub const SCRATCH: &'static str = "\u{1}scratch";

    /// Connects to a drive and opens its store.
    pub fn open(options: &Options) -> Result<Self, Error> {
        Self::on(connect(options)?, options.format)
    }

    /// Opens the store of a drive that is already connected, and removes what a killed job left in it.
    pub fn on(drive: Drive, format: Format) -> Result<Self, Error> {
        let session = Self { store: Self::open_store(drive, format)? };
        session.remove_scratch().map(|()| session)
    }

    pub(crate) fn remove_scratch(&self) -> Result<(), Error> {
        self.store.find_all(Self::SCRATCH)?.iter().try_for_each(|blob| Ok(self.store.delete(blob.id)?))
    }

    /// Opens just the store. Each repair and each dropped blob is a warning of the `log` crate, as in any session.
    ///
    /// # Example
    ///
    /// This replaces a blob, so that a crash leaves either the old one or the new one.
    ///
    /// ```
    /// use torusdrive::store::{Format, NewBlob, Transfer};
    /// use torusdrive::{Options, Session, connect};
    ///
    /// let store = Session::open_store(connect(&Options::default())?, Format::IfBlank)?;
    /// let (old, _) = store.put(NewBlob::plain("a", 3), &b"old"[..], Transfer::ordinary())?;
    /// let (new, _) = store.put(NewBlob::plain("a", 3).pending(), &b"new"[..], Transfer::ordinary())?;
    /// store.commit(&[new], &[old])?;
    /// assert_eq!(store.find("a")?.map(|blob| blob.id), Some(new));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn open_store(drive: Drive, format: Format) -> Result<Store, store::Error> {
        let mut options = store::Options::from(format);
        options.on_repair = log_repair;
        Store::open(drive, options)
    }

    /// The blobs.
    ///
    /// # Example
    ///
    /// ```
    /// use torusdrive::store::{NewBlob, Transfer};
    /// use torusdrive::{Options, Session};
    ///
    /// let session = Session::open(&Options::default())?;
    /// let store = session.store();
    /// let id = store.create(NewBlob::plain("greeting", 5))?;
    /// store.write(id, b"hello", Transfer::ordinary())?;
    ///
    /// // Most calls also have a non-blocking form, whose task you can wait for or `.await`.
    /// let task = store.nonblocking().read(id, Transfer::ordinary());
    /// let (bytes, _cycles) = task.wait()?;
    /// assert_eq!(bytes, b"hello");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The drive.
    pub fn drive(&self) -> &Drive {
        self.store.drive()
    }

    /// Fails unless the board takes this key set. Call it before making keys, which is slow.
    pub fn check_key_set(&self, key_set: KeySet) -> Result<(), Error> {
        check_scheme(self.drive().capabilities(), &Scheme::Tfhe(key_set))
    }

    /// Gets a key into the drive's registers by the shortest way: it may be there already, or stored on the drive.
    /// Otherwise it comes from its file or from the [`KeyCache`](crate::crypto::KeyCache), and stays stored. `progress`
    /// gets the bytes done and the total. A key that the board has no room for is refused before any of it moves.
    pub fn load_keys(
        &self,
        key: &EvaluationKey,
        progress: impl FnMut(u64, u64) + Send,
    ) -> Result<LoadedKeys, Error> {
        self.load_keys_for(key, KeyLifetime::Stored, progress)
    }

    /// As [`Session::load_keys`], with a choice of how long the key stays on the drive.
    pub fn load_keys_for(
        &self,
        key: &EvaluationKey,
        lifetime: KeyLifetime,
        progress: impl FnMut(u64, u64) + Send,
    ) -> Result<LoadedKeys, Error> {
        self.upload_keys(key, lifetime, progress)
    }

    /// Frees a key's registers. Its blobs stay, so loading it again does not cross to the host.
    pub fn release_keys(&self, keys: LoadedKeys) -> Result<(), Error> {
        self.release(ReleaseScope::KeySet(keys.key_id))
    }

    /// Frees a key's registers and deletes its blobs, with those of the programs that are kept for it.
    pub fn remove_keys(&self, keys: LoadedKeys) -> Result<(), Error> {
        self.release_keys(keys)?;
        for blob in self.store.list()? {
            let Some(Register { name, key_tag, .. }) = blob.register else { continue };
            let is_key = name.kind == RegisterType::Key && key_tag == keys.key_tag;
            if name.key_id == keys.key_id && (is_key || blob.name.starts_with(KEPT)) {
                self.store.delete(blob.id)?;
            }
        }
        Ok(())
    }
}

/// Calls columns by their own names, and passes over scratch blobs, which nobody misses.
fn log_repair(mut repair: Repair) {
    if repair.blob.as_ref().is_none_or(|blob| blob.name != Session::SCRATCH) {
        repair.blob.iter_mut().for_each(show_as_column);
        log::warn!("{repair}");
    }
}
