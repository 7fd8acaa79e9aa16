//! Either of the keys that can encrypt for a table.

use torusdrive_crypto::{self as crypto, Column, Plain, PublicKey, SecretKey, TableOwner};

use crate::{Error, Field};

/// The key that encrypts new rows, or a query's parameters.
pub enum Encryptor {
    /// The owner's. It writes packs itself, so a drive has almost nothing to compute.
    Secret(SecretKey),
    /// Anyone's.
    Public(PublicKey),
}

impl Encryptor {
    /// Fails if it is known to be another owner's.
    pub fn check_owner(&self, owner: &TableOwner) -> Result<(), Error> {
        Ok(match self {
            Self::Secret(key) => key.check_owner(owner),
            // The owner's own public key has the tag of her other keys.
            Self::Public(key) if key.key_tag() != owner.key_tag() && owner.key_tag().0 != 0 => {
                Err(crypto::Error::OtherOwner)
            }
            Self::Public(key) => owner.check_key(key.key_set(), key.key_tag()),
        }?)
    }

    /// Encrypts one value as ordinary samples.
    pub fn encrypt(&self, field: &Field, value: i128) -> Result<Column, Error> {
        let values = [Plain::Integer(value)];
        Ok(match self {
            Self::Secret(key) => key.encrypt_within(field.ty, &field.domain(), &values),
            Self::Public(key) => key.encrypt_within(field.ty, &field.domain(), &values),
        }?)
    }
}
