//! Which registers an evaluation key has on a drive, and getting them loaded.

use torusdrive_crypto::{ColumnInfo, EvaluationKey, SecretKey, TableOwner, Type};
use torusdrive_program::Scheme;
use torusdrive_protocol::{DataId, Instruction, KeyId, KeySet, KeyTag, Register, RegisterType};
use torusdrive_store::{NewBlob, Transfer};

use super::registers::{copies_of, load_only_copies};
use super::upload::Upload;
use crate::requirements::check_code;
use crate::{Error, KeyLifetime, LoadedKeys, Session};

/// The contents of a table's key registers, on their way from one drive to another.
pub(crate) struct KeyCopy(Vec<(Register, Vec<u8>)>);

impl LoadedKeys {
    fn new(key_set: KeySet, fingerprint: KeyTag) -> Self {
        // An imported key has a tag of its own, which says nothing of its secret key. So its registers get the tag that
        // its results do, and suit columns that another evaluation key of the same secret has made.
        let key_tag =
            ColumnInfo::new(key_set, fingerprint, Type::Bool, 0).map_or(fingerprint, |info| info.key_tag);
        // Tags are random, so two keys almost never share an id. If they do, the drive reports a key mismatch.
        // One secret key may have an evaluation key with circuit bootstrapping, and one without.
        let key_id = KeyId(fingerprint.0 as u32 ^ u32::from(key_set.has_circuit_bootstrap()));
        Self { key_id, key_tag, fingerprint, key_set }
    }

    fn of_table(owner: &TableOwner) -> Self {
        Self::new(owner.parameters().key_set(), owner.fingerprint())
    }

    /// With an owner, they include the compression keys.
    fn registers(&self, owner: Option<&TableOwner>) -> Vec<Register> {
        let register = |(data_id, size), key_set: KeySet, serial| {
            let mut register = Register::new(RegisterType::Key, self.key_id, data_id, size);
            (register.key_tag, register.key_set, register.serial) =
                (self.key_tag, Some(key_set.on_drive()), serial);
            register
        };
        let own = Scheme::Tfhe(self.key_set).keys().into_iter();
        let compression = owner.into_iter().flat_map(|owner| {
            let set = owner.compression();
            [(DataId::UNPACKNTT, set.bkntt_bytes()), (DataId::PACKKSK, set.packksk_bytes())]
                .map(|key| register(key, set, owner.serial()))
        });
        own.map(|key| register(key, self.key_set, self.fingerprint.0 ^ self.key_tag.0))
            .chain(compression)
            .collect()
    }

    fn blob_name(&self, register: &Register, lifetime: KeyLifetime) -> String {
        let part =
            ["bkntt", "ksk", "prvkskntt", "unpackntt", "packksk"][register.name.data_id.0 as usize - 1];
        let variant = if self.key_set.has_circuit_bootstrap() { "-lookups" } else { "" };
        match lifetime {
            KeyLifetime::Stored => format!("{part}-{:016x}{variant}", self.fingerprint.0),
            KeyLifetime::Scratch => Session::SCRATCH.to_owned(),
        }
    }
}

impl Session {
    pub(super) fn upload_keys(
        &self,
        key: &EvaluationKey,
        lifetime: KeyLifetime,
        progress: impl FnMut(u64, u64) + Send,
    ) -> Result<LoadedKeys, Error> {
        self.upload_as(
            LoadedKeys::new(key.key_set(), key.key_tag()),
            key.table_owner(),
            key,
            lifetime,
            progress,
        )
    }

    /// Stores a table's keys again. Any key for tables that `secret` has made will do, not only the table's first.
    pub fn restore_table_keys(
        &self,
        owner: &TableOwner,
        key: &EvaluationKey,
        secret: &SecretKey,
    ) -> Result<LoadedKeys, Error> {
        [owner, &key.table_owner().ok_or(Error::NoCompression)?]
            .into_iter()
            .try_for_each(|one| secret.check_owner(one))?;
        self.upload_as(LoadedKeys::of_table(owner), Some(owner.clone()), key, KeyLifetime::Stored, |_, _| ())
    }

    fn upload_as(
        &self,
        keys: LoadedKeys,
        owner: Option<TableOwner>,
        key: &EvaluationKey,
        lifetime: KeyLifetime,
        mut progress: impl FnMut(u64, u64) + Send,
    ) -> Result<LoadedKeys, Error> {
        let registers = self.checked_registers(keys, owner.as_ref())?;
        let upload = Upload::new(&self.store, key, lifetime)?;
        let (total, mut before, mut stored) = (registers.iter().map(|r| r.size).sum(), 0, Vec::new());
        for register in registers {
            match upload
                .load(keys.blob_name(&register, lifetime), register, |done| progress(before + done, total))
            {
                Ok(blob) => stored.extend(blob),
                Err(error) => {
                    // A part of a key is no use, and may be what has filled the drive.
                    stored
                        .into_iter()
                        .for_each(|blob| drop((self.release_keys(keys), self.store.delete(blob))));
                    return Err(error);
                }
            }
            before += register.size;
        }
        Ok(keys)
    }

    /// Gets a table's keys into the drive's registers, from the drive's own copies. The host needs none.
    pub fn load_table_keys(&self, owner: &TableOwner) -> Result<LoadedKeys, Error> {
        let keys = LoadedKeys::of_table(owner);
        for register in self.checked_registers(keys, Some(owner))? {
            if !load_only_copies(&self.store, register)? {
                return Err(Error::NoTableKeys);
            }
        }
        Ok(keys)
    }

    /// Whether the drive has stored all of a table's keys.
    pub(crate) fn has_table_keys(&self, owner: &TableOwner) -> Result<bool, Error> {
        let registers = LoadedKeys::of_table(owner).registers(Some(owner));
        registers
            .into_iter()
            .try_fold(true, |all, register| Ok(all && !copies_of(&self.store, register)?.is_empty()))
    }

    pub(crate) fn read_table_keys(&self, owner: &TableOwner) -> Result<KeyCopy, Error> {
        let read = |register| {
            let blob = copies_of(&self.store, register)?.pop().ok_or(Error::NoTableKeys)?;
            Ok((register, self.store.read(blob, Transfer::ordinary())?.0))
        };
        LoadedKeys::of_table(owner)
            .registers(Some(owner))
            .into_iter()
            .map(read)
            .collect::<Result<_, _>>()
            .map(KeyCopy)
    }

    /// Stores those that it lacks.
    pub(crate) fn store_table_keys(
        &self,
        owner: &TableOwner,
        copy: &KeyCopy,
        lifetime: KeyLifetime,
    ) -> Result<(), Error> {
        let keys = LoadedKeys::of_table(owner);
        for (register, bytes) in &copy.0 {
            if copies_of(&self.store, *register)?.is_empty() {
                self.store.put(
                    NewBlob::for_register(keys.blob_name(register, lifetime), *register),
                    &bytes[..],
                    Transfer::ordinary(),
                )?;
            }
        }
        Ok(())
    }

    /// The key's registers, if the board can use them and has room for them.
    fn checked_registers(
        &self,
        keys: LoadedKeys,
        owner: Option<&TableOwner>,
    ) -> Result<Vec<Register>, Error> {
        self.check_key_set(keys.key_set)?;
        owner.into_iter().try_for_each(|owner| self.check_tables(owner))?;
        let registers = keys.registers(owner);
        self.check_room(&registers).map(|()| registers)
    }

    fn check_tables(&self, owner: &TableOwner) -> Result<(), Error> {
        use Instruction::{Pack, Packed, Unpack};
        let board = self.drive().capabilities();
        check_code(board, &[Packed(0, 1), Unpack(DataId(0), DataId(0)), Pack(DataId(0))]).map_err(|_| {
            Error::unsupported(
                board,
                "the instructions for compressed tables; the board paper does".to_owned(),
            )
        })?;
        self.check_key_set(owner.compression())
    }
}
