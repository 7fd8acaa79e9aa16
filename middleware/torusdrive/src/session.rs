//! A drive with its store open, and the keys on it.

mod registers;

use std::io::Read;

use torusdrive_crypto::EvaluationKey;
use torusdrive_program::Program;
use torusdrive_protocol::{DataId, KeyId, KeySet, KeyTag, ProgramName, Register, RegisterType, ReleaseScope};
use torusdrive_store::{BlobId, Format, NewBlob, Store, Transfer};
use torusdrive_transport::Drive;

pub(crate) use self::registers::load_stored;
use crate::job::{KEPT, fixed_parts};
use crate::{Error, Job, Options, connect};

/// A drive with its store open.
pub struct Session {
    store: Store,
}

/// An evaluation key that is in a drive's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadedKeys {
    /// The key set's name on the drive.
    pub key_id: KeyId,
    /// The secret key that it belongs to.
    pub key_tag: KeyTag,
    /// The parameters.
    pub key_set: KeySet,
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
        let store = Store::open(drive, format)?;
        for blob in store.find_all(Self::SCRATCH)? {
            store.delete(blob.id)?;
        }
        Ok(Self { store })
    }

    /// The blobs.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The drive.
    pub fn drive(&self) -> &Drive {
        self.store.drive()
    }

    /// Gets a key into the drive's registers by the shortest way: it may be there already, or stored on the drive.
    /// Otherwise it is streamed from its file and stays stored. `progress` gets the bytes done and the total.
    /// A key that the board has no room for is refused before any of it moves.
    pub fn load_keys(
        &self,
        key: &EvaluationKey,
        progress: impl FnMut(u64, u64) + Send,
    ) -> Result<LoadedKeys, Error> {
        self.load_keys_as(
            key,
            ["bkntt", "ksk"].map(|part| format!("{part}-{:016x}", key.key_tag().0)),
            progress,
        )
    }

    /// As [`Session::load_keys`], for a key that is not worth keeping: its blobs are [`Session::SCRATCH`].
    pub fn load_scratch_keys(&self, key: &EvaluationKey) -> Result<LoadedKeys, Error> {
        self.load_keys_as(key, [Self::SCRATCH; 2].map(str::to_owned), |_, _| ())
    }

    fn load_keys_as(
        &self,
        key: &EvaluationKey,
        [bkntt_name, ksk_name]: [String; 2],
        mut progress: impl FnMut(u64, u64) + Send,
    ) -> Result<LoadedKeys, Error> {
        let (key_set, key_tag) = (key.key_set(), key.key_tag());
        let capabilities = self.drive().capabilities();
        if !capabilities.takes(&key_set) {
            return Err(Error::Unsupported {
                board: capabilities.board.clone(),
                what: format!("the key set {key_set}"),
            });
        }
        // Tags are random, so two keys almost never share an id. If they do, the drive reports a key mismatch.
        let keys = LoadedKeys { key_id: KeyId(key_tag.0 as u32), key_tag, key_set };
        let (first, total) = (key_set.bkntt_bytes(), key_set.bkntt_bytes() + key_set.ksk_bytes());
        let [bkntt, ksk] = [(DataId::BKNTT, first), (DataId::KSK, total - first)].map(|(data_id, size)| {
            let mut register = Register::new(RegisterType::Key, keys.key_id, data_id, size);
            (register.key_tag, register.key_set) = (key_tag, Some(key_set));
            register
        });
        self.check_room(&[bkntt, ksk])?;
        let stored = self.load_key(bkntt_name, bkntt, key.bkntt(), |done| progress(done, total))?;
        let second = self.load_key(ksk_name, ksk, key.ksk(), |done| progress(first + done, total));
        if let (Err(_), Some(blob)) = (&second, stored) {
            // Half of a key is no use, and may be what has filled the drive.
            let _ = (self.release_keys(keys), self.store.delete(blob));
        }
        second.map(|_| keys)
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
            if is_key || (name.key_id == keys.key_id && blob.name.starts_with(KEPT)) {
                self.store.delete(blob.id)?;
            }
        }
        Ok(())
    }

    /// Stores a program with its test vectors for good, unless they are stored already. Later jobs for the same
    /// key and program then load them from the drive's SSD, also after a restart.
    pub fn keep_program(&self, keys: LoadedKeys, program: &Program) -> Result<(), Error> {
        for part in fixed_parts(self.drive(), keys, program)? {
            if part.kept_copies(&self.store)?.is_empty() {
                self.store.put(part.kept_blob(), &part.bytes[..], Transfer::ordinary())?;
            }
        }
        Ok(())
    }

    /// Loads a program with its test vectors, and stores them for the job's life unless they are
    /// [kept](Session::keep_program). Jobs would share registers, so there is one at a time.
    pub fn job<'a>(&'a mut self, keys: LoadedKeys, program: &'a Program) -> Result<Job<'a>, Error> {
        Job::new(&self.store, keys, program)
    }

    /// Returns the blob, if it had to store one.
    fn load_key(
        &self,
        name: String,
        register: Register,
        contents: impl Read,
        mut progress: impl FnMut(u64) + Send,
    ) -> Result<Option<BlobId>, Error> {
        let copies =
            self.store.list()?.into_iter().filter(|blob| blob.written && blob.register == Some(register));
        if load_stored(&self.store, register, copies.map(|blob| blob.id))? {
            return Ok(None);
        }
        let how = Transfer::intercepted(ProgramName::default()).with_progress(|now| progress(now.done));
        let stored = self.store.put(NewBlob::for_register(name, register), contents, how);
        Ok(Some(stored.inspect_err(|_| drop(self.release(ReleaseScope::Register(register.name))))?.0))
    }
}
