//! One encrypted number.

use std::path::Path;

use torusdrive_files::{Header, Kind, Reader, Writer};
use torusdrive_protocol::{KeySet, KeyTag};
use zerocopy::IntoBytes;

use crate::parameters::need_32_bits;
use crate::{Encoding, Error};

/// A TLWE sample, with the key and the encoding that give it a meaning.
#[derive(Clone, Debug, PartialEq)]
pub struct Ciphertext {
    key_set: KeySet,
    key_tag: KeyTag,
    encoding: Encoding,
    words: Vec<u32>,
}

impl Ciphertext {
    /// From a sample's words: the mask, then the body.
    pub fn from_words(
        key_set: KeySet,
        key_tag: KeyTag,
        encoding: Encoding,
        words: Vec<u32>,
    ) -> Result<Self, Error> {
        need_32_bits(key_set, "a real number")?;
        match key_set.lwe_dimension as usize + 1 {
            expected if expected == words.len() => Ok(Self { key_set, key_tag, encoding, words }),
            expected => Err(Error::Length { expected, found: words.len() }),
        }
    }

    /// The mask, then the body.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The parameters.
    pub fn key_set(&self) -> KeySet {
        self.key_set
    }

    /// The key that decrypts it.
    pub fn key_tag(&self) -> KeyTag {
        self.key_tag
    }

    /// How its number is encoded.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Fails unless it belongs to this key.
    pub fn check_key(&self, key_set: KeySet, key_tag: KeyTag) -> Result<(), Error> {
        if self.key_set != key_set {
            return Err(Error::KeySetMismatch { expected: key_set, found: self.key_set });
        }
        if self.key_tag != key_tag {
            return Err(Error::KeyMismatch { expected: key_tag, found: self.key_tag });
        }
        Ok(())
    }

    /// Writes a ciphertext file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let Self { key_set, key_tag, .. } = *self;
        let header =
            Header { kind: Kind::Ciphertext, key_set, key_tag, payload_bytes: 8 + key_set.sample_bytes() };
        let mut file = Writer::create(path.as_ref(), header)?;
        file.put(self.encoding.range().as_bytes())?;
        file.put(self.words.as_bytes())?;
        Ok(file.finish()?)
    }

    /// Reads a ciphertext file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = Reader::open(path.as_ref(), Kind::Ciphertext)?;
        let Header { key_set, key_tag, .. } = *file.header();
        need_32_bits(key_set, "a real number").map_err(|error| file.invalid(error))?;
        let encoding = Encoding::new(file.number()?).map_err(|error| file.invalid(error))?;
        file.expect_remaining(key_set.sample_bytes())?;
        let mut words = vec![0u32; key_set.lwe_dimension as usize + 1];
        file.fill(words.as_mut_bytes())?;
        Ok(Self { key_set, key_tag, encoding, words })
    }
}
