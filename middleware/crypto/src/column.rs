//! Encrypted values of one type, as a drive stores them.

use std::slice::ChunksExact;

use torusdrive_protocol::{KeySet, KeyTag};
use zerocopy::{FromBytes, IntoBytes};

use crate::{Ciphertext, Error, Type, tag};

/// One or more encrypted values of one type. A single value is a column of one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    key_set: KeySet,
    key_tag: KeyTag,
    ty: Type,
    bytes: Vec<u8>,
}

impl Column {
    /// The most bytes that are encrypted into one column.
    pub const MAX_BYTES: u64 = 4 << 30;

    /// From each row's samples in turn, with nothing between them. The tag may be an evaluation key's.
    pub fn from_bytes(key_set: KeySet, key_tag: KeyTag, ty: Type, bytes: Vec<u8>) -> Result<Self, Error> {
        if ty.torus() != key_set.torus || Type::decode(ty.encode()).is_err() {
            return Err(Error::WrongTorus { ty, key_set });
        }
        let row_bytes = ty.samples() * key_set.sample_bytes() as usize;
        if bytes.is_empty() || !bytes.len().is_multiple_of(row_bytes) {
            return Err(Error::PartRow { bytes: bytes.len(), row_bytes });
        }
        Ok(Self { key_set, key_tag: tag::of_secret(key_set, key_tag), ty, bytes })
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
        self.ty
    }

    /// How many values it has.
    pub fn rows(&self) -> usize {
        self.bytes.len() / (self.ty.samples() * self.key_set.sample_bytes() as usize)
    }

    /// The parameters. It also suits those that [share their samples](KeySet::shares_samples).
    pub fn key_set(&self) -> KeySet {
        self.key_set
    }

    /// The key that decrypts it, or 0 if that is not known.
    pub fn key_tag(&self) -> KeyTag {
        self.key_tag
    }

    /// Fails if it is known not to belong to this key.
    pub fn check_key(&self, key_set: KeySet, key_tag: KeyTag) -> Result<(), Error> {
        if !self.key_set.shares_samples(&key_set) {
            return Err(Error::KeySetMismatch { expected: key_set, found: self.key_set });
        }
        tag::check(tag::of_secret(key_set, key_tag), self.key_tag)
    }

    /// Each row's samples.
    pub(crate) fn row_bytes(&self) -> ChunksExact<'_, u8> {
        self.bytes.chunks_exact(self.bytes.len() / self.rows())
    }

    /// Each row as a ciphertext, if they are real numbers.
    pub fn ciphertexts(&self) -> Result<Vec<Ciphertext>, Error> {
        let Type::Real(encoding) = self.ty else {
            return Err(Error::WrongType { expected: "real".to_owned(), found: self.ty });
        };
        let one = |row| Ciphertext::from_words(self.key_set, self.key_tag, encoding, words_of(row));
        self.row_bytes().map(one).collect()
    }
}

impl From<&Ciphertext> for Column {
    fn from(one: &Ciphertext) -> Self {
        let (ty, bytes) = (Type::Real(one.encoding()), one.words().as_bytes().to_vec());
        Self { key_set: one.key_set(), key_tag: one.key_tag(), ty, bytes }
    }
}

/// A copy, since a column's bytes need not be aligned.
pub(crate) fn words_of<T: FromBytes + IntoBytes + Clone>(bytes: &[u8]) -> Vec<T> {
    let mut words = vec![T::new_zeroed(); bytes.len() / size_of::<T>()];
    words.as_mut_bytes().copy_from_slice(bytes);
    words
}
