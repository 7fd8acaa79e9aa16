//! Whose a compressed table is, and what its owner's secret key can do with packs.

use torusdrive_protocol::{KeySet, KeyTag};
use torusdrive_tfhe_io::{Client, Set};
use xxhash_rust::xxh64::xxh64;
use zerocopy::IntoBytes;

use crate::column::words_of;
use crate::parameters::stock_set;
use crate::{Error, Parameters, SecretKey, tag};

/// All that is public about the keys of a compressed table. It is enough to find them on a drive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableOwner {
    set: Set,
    fingerprint: KeyTag,
    zeros: Vec<u8>,
}

impl TableOwner {
    /// From the parts that its methods give.
    pub fn new(key_set: KeySet, fingerprint: KeyTag, zeros: Vec<u8>) -> Result<Self, Error> {
        let set = stock_set(key_set).ok_or(Error::Needs64Bits { what: "a table", key_set })?;
        let owner = Self { set, fingerprint, zeros };
        let fits = owner.zeros.len() as u64 == owner.compression().packed_bytes(1);
        fits.then_some(owner).ok_or(Error::BadMetadata("key"))
    }

    /// The parameters.
    pub fn parameters(&self) -> Parameters {
        Parameters::of_stock(self.set)
    }

    /// The same as one of tfhe-rs's sets.
    pub fn set(&self) -> Set {
        self.set
    }

    /// The key set of the compression keys.
    pub fn compression(&self) -> KeySet {
        let (own, packing) = (self.parameters().key_set(), self.set.compression());
        KeySet::torus64(
            (packing.packing_ks_glwe_dimension.0 * packing.packing_ks_polynomial_size.0) as u32,
            own.glwe_dimension,
            own.log_polynomial_size,
            (packing.br_base_log.0 as u8, packing.br_level.0 as u8),
            (packing.packing_ks_base_log.0 as u8, packing.packing_ks_level.0 as u8),
        )
    }

    /// The evaluation key's [tag](crate::EvaluationKey::key_tag).
    pub fn fingerprint(&self) -> KeyTag {
        self.fingerprint
    }

    /// The secret key's tag, or 0 if the evaluation key does not name it.
    pub fn key_tag(&self) -> KeyTag {
        tag::of_secret(self.parameters().key_set(), self.fingerprint)
    }

    /// A pack of zeros, which shows whether a secret key is the owner's.
    pub fn zeros(&self) -> &[u8] {
        &self.zeros
    }

    /// A number that tells these compression keys from others.
    pub fn serial(&self) -> u64 {
        xxh64(&self.zeros, 0)
    }

    /// Fails if data or a public key with these parameters and this tag is known to be another's.
    pub fn check_key(&self, key_set: KeySet, key_tag: KeyTag) -> Result<(), Error> {
        let expected = self.parameters().key_set();
        if !expected.shares_samples(&key_set) {
            return Err(Error::KeySetMismatch { expected, found: key_set });
        }
        tag::check(self.key_tag(), tag::of_secret(key_set, key_tag)).map_err(|_| Error::OtherOwner)
    }
}

impl SecretKey {
    /// Fails unless this is the owner's key.
    pub fn check_owner(&self, owner: &TableOwner) -> Result<(), Error> {
        let (expected, found) = (owner.parameters().key_set(), self.key_set());
        if !expected.shares_secret(&found) {
            return Err(Error::KeySetMismatch { expected, found });
        }
        let is_zero = self.decrypt_packs(&owner.zeros)?.iter().all(|&block| block == 0);
        is_zero.then_some(()).ok_or(Error::OtherOwner)
    }

    /// Encrypts blocks, each from 0 to 3, straight into packs.
    pub fn encrypt_packs(&self, blocks: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.table_client()?.encrypt_packs(blocks)?.as_bytes().to_vec())
    }

    /// The value at every place of some whole packs. A block is below 4.
    pub fn decrypt_packs(&self, packs: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.table_client()?.decrypt_packs(&words_of(packs))?)
    }

    pub(crate) fn table_client(&self) -> Result<&Client, Error> {
        self.client().ok_or(Error::Needs64Bits { what: "a table", key_set: self.key_set() })
    }
}
