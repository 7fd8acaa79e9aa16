//! The key with which anyone can encrypt for its owner.

use std::io::BufReader;
use std::path::Path;

use torusdrive_files::{Kind, open_stock, write_stock};
use torusdrive_protocol::{KeySet, KeyTag};
use torusdrive_tfhe_io::{CompactList, Public};
use zerocopy::IntoBytes;

use crate::{Column, ColumnInfo, Domain, Error, Metadata, Noise, Parameters, Plain, SecretKey, Type};

/// Such a key has 32 KB.
const MAX_BYTES: u64 = 1 << 20;

/// tfhe-rs's `CompactPublicKey`. It encrypts exact integers, and can decrypt nothing.
pub struct PublicKey(Public);

impl PublicKey {
    /// Makes the key for a 64-bit secret key, and writes it as tfhe-rs does.
    pub fn generate(secret: &SecretKey, path: impl AsRef<Path>) -> Result<Self, Error> {
        let client = secret.table_client()?;
        write_stock(path.as_ref(), Kind::EvaluationKey, |file| {
            client.write_public_key(secret.key_tag().0, file)
        })?;
        Self::open(path)
    }

    /// Reads a safe-serialized `CompactPublicKey`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (file, bytes) = open_stock(path.as_ref(), MAX_BYTES)?;
        Public::read(&mut BufReader::new(file), bytes)
            .map(Self)
            .map_err(|cause| Error::in_file(path.as_ref(), cause))
    }

    /// The parameters.
    pub fn key_set(&self) -> KeySet {
        Parameters::of_stock(self.0.set).key_set()
    }

    /// Its secret key's tag, or 0 if it does not name that key.
    pub fn key_tag(&self) -> KeyTag {
        KeyTag(self.0.tag)
    }

    /// Encrypts one or more values of an integer type, in 8 bytes for each block.
    pub fn encrypt_list(&self, ty: Type, values: &[Plain]) -> Result<CompactList, Error> {
        let shape = ty.shape().ok_or(Error::WrongTorus { ty, key_set: self.key_set() })?;
        values.iter().try_for_each(|&value| ty.check(value))?;
        let blocks: Vec<_> = values.iter().flat_map(|&value| ty.blocks_of(value)).collect();
        if blocks.is_empty() {
            Err(Error::NoRows)
        } else {
            Ok(self.0.encrypt(vec![shape; values.len()], &blocks))
        }
    }

    /// As [`SecretKey::encrypt_within`].
    pub fn encrypt_within(&self, ty: Type, domain: &Domain, values: &[Plain]) -> Result<Column, Error> {
        let mut info = ColumnInfo::new(self.key_set(), self.key_tag(), ty, values.len() as u64)?;
        info.metadata = Metadata::new(domain.clone().for_type(ty)?, Noise::Fresh);
        values.iter().try_for_each(|&value| domain.check(ty, value))?;
        let (list, mut bytes) = (self.encrypt_list(ty, values)?, Column::room_for(&info)?);
        (0..values.len() * ty.samples()).for_each(|index| bytes.extend(list.block(index).as_bytes()));
        Column::new(info, bytes)
    }
}
