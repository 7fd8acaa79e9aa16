//! Key tags on the 64-bit torus, where a key may come from tfhe-rs without one.
//!
//! A tag usually names a secret key. An evaluation key whose secret key has no name still needs a tag, as its own
//! name on a drive. Such a tag has its top bit set, and ciphertexts never take it, since they suit every other
//! evaluation key of the same secret too.

use tfhe::core_crypto::prelude::new_seeder;
use torusdrive_protocol::{KeySet, KeyTag, Torus};

use crate::Error;

const UNKNOWN: KeyTag = KeyTag(0);
const OWN: u64 = 1 << 63;

pub fn random() -> u64 {
    new_seeder().seed().0 as u64
}

pub fn fresh_for_secret() -> KeyTag {
    KeyTag((random() & !OWN).max(1))
}

/// The secret key's tag if it has one, and otherwise one made from `name`.
pub fn for_evaluation(secret: KeyTag, name: impl FnOnce() -> u64) -> KeyTag {
    if secret == UNKNOWN { KeyTag(name() | OWN) } else { secret }
}

/// What any tag says of the secret key.
pub fn of_secret(key_set: KeySet, tag: KeyTag) -> KeyTag {
    if key_set.torus == Torus::Bits64 && tag.0 & OWN != 0 { UNKNOWN } else { tag }
}

/// Fails if they name two secret keys.
pub fn check(expected: KeyTag, found: KeyTag) -> Result<(), Error> {
    if expected == found || [expected, found].contains(&UNKNOWN) {
        return Ok(());
    }
    Err(Error::KeyMismatch { expected, found })
}

/// The one secret key that these tags name, if any does.
pub fn common(tags: impl IntoIterator<Item = KeyTag>) -> Result<KeyTag, Error> {
    tags.into_iter().try_fold(UNKNOWN, |known, tag| check(known, tag).map(|()| KeyTag(known.0 | tag.0)))
}
