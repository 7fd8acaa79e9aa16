//! Whether a secret key and an evaluation key belong together.

use torusdrive_protocol::KeySet;
use torusdrive_tfhe_io::Client;

use crate::secret_key::phase;
use crate::{Error, EvaluationKey, SecretKey, tag};

/// The bits of the ring key that the test covers.
const TESTED_BITS: usize = 128;

impl SecretKey {
    /// Fails unless `evaluation` belongs to this key. A 64-bit key may have no tag, so it is put to the test.
    pub fn check_pair(&self, evaluation: &EvaluationKey) -> Result<(), Error> {
        let key_set = evaluation.key_set();
        if !self.key_set().shares_secret(&key_set) {
            return Err(Error::KeySetMismatch { expected: self.key_set(), found: key_set });
        }
        let theirs = tag::of_secret(key_set, evaluation.key_tag());
        let paired = match self.client() {
            Some(client) => tag::check(self.key_tag(), theirs).is_ok() && opens(client, evaluation)?,
            None => self.key_tag() == theirs,
        };
        let opens_tables = || evaluation.table_owner().is_none_or(|owner| self.check_owner(&owner).is_ok());
        if paired && opens_tables() { Ok(()) } else { Err(Error::NotAPair) }
    }
}

/// Whether the start of the key-switching key decrypts to this client's ring key, which tests both of its keys.
fn opens(client: &Client, evaluation: &EvaluationKey) -> Result<bool, Error> {
    /// The noise is about 2^45.
    const TOLERANCE: u64 = 1 << 51;
    let set = evaluation.key_set();
    Ok(evaluation.tested_samples()?.chunks(set.lwe_dimension as usize + 1).zip(client.ring_bits()).all(
        |(sample, bit)| {
            let error = phase(client.lwe_bits(), sample).wrapping_sub(bit << (64 - set.ks_base_log));
            error.cast_signed().unsigned_abs() < TOLERANCE
        },
    ))
}

/// The words of the samples that the test decrypts.
pub(crate) fn tested_words(set: KeySet) -> usize {
    TESTED_BITS * (set.lwe_dimension as usize + 1)
}

/// Those samples, from the start of a key-switching key. Each is its bit's last level, which is the most significant.
pub(crate) fn tested_samples(set: KeySet, ksk: &[u64]) -> Vec<u64> {
    let (samples, levels) = (ksk.chunks(set.lwe_dimension as usize + 1), usize::from(set.ks_levels));
    samples.skip(levels - 1).step_by(levels).take(TESTED_BITS).flatten().copied().collect()
}
