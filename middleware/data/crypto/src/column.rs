//! Encrypted values of one type, as a drive stores them.

use std::io::{self, Read};
use std::slice::ChunksExact;

use torusdrive_protocol::{KeySet, KeyTag};
use zerocopy::{FromBytes, IntoBytes};

use crate::domain::Extent;
use crate::secret_key::columns::BLOCK_SHIFT;
use crate::{Ciphertext, ColumnInfo, Domain, Error, Metadata, Noise, Plain, Type};

/// One or more encrypted values of one type. A single value is a column of one row. Columns are equal if their keys,
/// types and samples are.
#[derive(Clone, Debug)]
pub struct Column {
    info: ColumnInfo,
    bytes: Vec<u8>,
}

impl Column {
    /// The most bytes of a column in memory. Files and drives hold longer ones, which stream.
    pub const MAX_BYTES: u64 = 4 << 30;

    /// From each row's samples in turn, with nothing between them. They decide the number of rows.
    pub fn new(info: ColumnInfo, bytes: Vec<u8>) -> Result<Self, Error> {
        let row_bytes = ColumnInfo::new(info.key_set, info.key_tag, info.ty, 0)?.row_bytes() as usize;
        if bytes.is_empty() || !bytes.len().is_multiple_of(row_bytes) {
            return Err(Error::PartRow { bytes: bytes.len(), row_bytes });
        }
        Ok(Self { info: ColumnInfo { rows: (bytes.len() / row_bytes) as u64, ..info }, bytes })
    }

    /// The same, with [unrecorded](crate::Metadata::unrecorded) metadata. The tag may be an evaluation key's.
    pub fn from_bytes(key_set: KeySet, key_tag: KeyTag, ty: Type, bytes: Vec<u8>) -> Result<Self, Error> {
        Self::new(ColumnInfo::new(key_set, key_tag, ty, 0)?, bytes)
    }

    /// One value that is **not encrypted**: its samples have masks of zeros, so they suit any key, and the drive can read it.
    pub fn plain(key_set: KeySet, ty: Type, domain: &Domain, value: Plain) -> Result<Self, Error> {
        let mut info = ColumnInfo::new(key_set, KeyTag(0), ty, 1)?;
        info.metadata = Metadata::new(domain.clone().for_type(ty)?, Noise::Fresh);
        info.metadata.domain.check(ty, value)?;
        info.metadata.extent = Extent::of(&[value]);
        let mut bytes = vec![0; info.row_bytes() as usize];
        for (block, sample) in ty.blocks_of(value).zip(bytes.chunks_mut(key_set.sample_bytes() as usize)) {
            let body = match ty {
                Type::Real(encoding) => encoding.wrap(value.real()).as_bytes().to_vec(),
                _ => (u64::from(block) << BLOCK_SHIFT).as_bytes().to_vec(),
            };
            let start = sample.len() - body.len();
            sample[start..].copy_from_slice(&body);
        }
        Self::new(info, bytes)
    }

    /// Reads the column that `info` describes into memory.
    pub fn read(info: ColumnInfo, samples: impl Read) -> Result<Self, Error> {
        let mut bytes = Self::room_for(&info)?;
        if samples.take(info.bytes()).read_to_end(&mut bytes)? as u64 != info.bytes() {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        Self::new(info, bytes)
    }

    /// An empty buffer with room for a column's samples, or an error if there is no such memory.
    pub(crate) fn room_for(info: &ColumnInfo) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        match info.bytes() {
            size if size > Self::MAX_BYTES => Err(Error::TooLarge(size)),
            size => bytes.try_reserve_exact(size as usize).map(|()| bytes).map_err(|_| Error::NoMemory(size)),
        }
    }

    /// All that is public about it.
    pub fn info(&self) -> &ColumnInfo {
        &self.info
    }

    /// Each row's samples in turn.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same, without copying them.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The type of its values.
    pub fn ty(&self) -> Type {
        self.info.ty
    }

    /// How many values it has.
    pub fn rows(&self) -> usize {
        self.info.rows as usize
    }

    /// The parameters. It also suits those that [share their samples](KeySet::shares_samples).
    pub fn key_set(&self) -> KeySet {
        self.info.key_set
    }

    /// The key that decrypts it, or 0 if that is not known.
    pub fn key_tag(&self) -> KeyTag {
        self.info.key_tag
    }

    /// Each row's samples.
    pub(crate) fn row_bytes(&self) -> ChunksExact<'_, u8> {
        self.bytes.chunks_exact(self.info.row_bytes() as usize)
    }

    /// Each row as a ciphertext, if they are real numbers.
    pub fn ciphertexts(&self) -> Result<Vec<Ciphertext>, Error> {
        self.row_bytes().map(|row| Ciphertext::new(self.info.clone(), words_of(row))).collect()
    }
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        let parts = |one: &Self| (one.key_set(), one.key_tag(), one.ty());
        parts(self) == parts(other) && self.bytes == other.bytes
    }
}

impl From<&Ciphertext> for Column {
    fn from(one: &Ciphertext) -> Self {
        Self { info: one.info().clone(), bytes: one.words().as_bytes().to_vec() }
    }
}

/// A copy, since a column's bytes need not be aligned.
pub(crate) fn words_of<T: FromBytes + IntoBytes + Clone>(bytes: &[u8]) -> Vec<T> {
    let mut words = vec![T::new_zeroed(); bytes.len() / size_of::<T>()];
    words.as_mut_bytes().copy_from_slice(bytes);
    words
}
