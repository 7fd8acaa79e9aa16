//! Encrypted values of one type, as a drive stores them.

use torusdrive_protocol::{KeySet, KeyTag};
use zerocopy::IntoBytes;

use crate::{Ciphertext, Error, Type};

/// One or more encrypted values of one type. A single value is a column of one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    key_set: KeySet,
    key_tag: KeyTag,
    ty: Type,
    bytes: Vec<u8>,
}

impl Column {
    /// From each row's samples in turn, with nothing between them.
    pub fn from_bytes(key_set: KeySet, key_tag: KeyTag, ty: Type, bytes: Vec<u8>) -> Result<Self, Error> {
        if ty.torus() != key_set.torus || Type::decode(ty.encode()).is_err() {
            return Err(Error::WrongTorus { ty, key_set });
        }
        let row_bytes = ty.samples() * key_set.sample_bytes() as usize;
        if bytes.is_empty() || !bytes.len().is_multiple_of(row_bytes) {
            return Err(Error::PartRow { bytes: bytes.len(), row_bytes });
        }
        Ok(Self { key_set, key_tag, ty, bytes })
    }

    /// Each row's samples in turn.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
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
        if self.key_tag != key_tag && ![self.key_tag, key_tag].contains(&KeyTag(0)) {
            return Err(Error::KeyMismatch { expected: key_tag, found: self.key_tag });
        }
        Ok(())
    }
}

impl From<&Ciphertext> for Column {
    fn from(one: &Ciphertext) -> Self {
        let (ty, bytes) = (Type::Real(one.encoding()), one.words().as_bytes().to_vec());
        Self { key_set: one.key_set(), key_tag: one.key_tag(), ty, bytes }
    }
}
