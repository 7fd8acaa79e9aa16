//! The public keys that a drive computes with. They are too large to hold, so they stay in their file.

use std::io::Read;
use std::path::Path;

use tfhe::core_crypto::prelude::*;
use torusdrive_files::{Header, Kind, Reader, Writer};
use torusdrive_protocol::{KeySet, KeyTag};
use zerocopy::IntoBytes;

use crate::bkntt::Bkntt;
use crate::parameters::{MODULUS, Sizes};
use crate::{Error, SecretKey, generation};

/// The smallest ring that the NTT is used on.
const MIN_LOG_POLYNOMIAL_SIZE: u8 = 5;

/// An open file with a bootstrapping key, as coefficients, and a key-switching key.
#[derive(Clone)]
pub struct EvaluationKey {
    file: Reader,
}

impl EvaluationKey {
    /// Makes the keys for `secret` and streams them to `path`. `progress` gets the bytes done and the total.
    pub fn generate(
        secret: &SecretKey,
        path: impl AsRef<Path>,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Self, Error> {
        let (key_set, key_tag) = (secret.key_set(), secret.key_tag());
        if key_set.log_polynomial_size < MIN_LOG_POLYNOMIAL_SIZE {
            return Err(Error::RingTooSmall(key_set));
        }
        let total = coefficient_bytes(key_set) + key_set.ksk_bytes();
        let header = Header { kind: Kind::EvaluationKey, key_set, key_tag, payload_bytes: total };
        let mut file = Writer::create(path.as_ref(), header)?;
        let mut done = 0;
        generation::generate(secret, new_seeder().as_mut(), |words| {
            done += words.as_bytes().len() as u64;
            Ok(file.put(words.as_bytes()).map(|()| progress(done, total))?)
        })?;
        file.finish()?;
        Self::open(path)
    }

    /// Opens a file and checks its length. The contents are checked as they are read.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = Reader::open(path.as_ref(), Kind::EvaluationKey)?;
        let key_set = file.header().key_set;
        if key_set.log_polynomial_size < MIN_LOG_POLYNOMIAL_SIZE {
            return Err(file.invalid("its polynomials have fewer than 32 coefficients").into());
        }
        file.expect_remaining(coefficient_bytes(key_set) + key_set.ksk_bytes())?;
        Ok(Self { file })
    }

    /// The parameters.
    pub fn key_set(&self) -> KeySet {
        self.file.header().key_set
    }

    /// The secret key that these keys belong to.
    pub fn key_tag(&self) -> KeyTag {
        self.file.header().key_tag
    }

    /// The contents of the BKNTT register, transformed as they are read.
    pub fn bkntt(&self) -> impl Read + Send + use<> {
        Bkntt::new(self.file.clone(), self.key_set())
    }

    /// The contents of the KSK register.
    pub fn ksk(&self) -> impl Read + Send + use<> {
        let mut file = self.file.clone();
        file.skip(coefficient_bytes(self.key_set()));
        file
    }

    /// Both keys in memory, as tfhe-rs holds them.
    pub(crate) fn load(&self) -> Result<(LweBootstrapKeyOwned<u32>, LweKeyswitchKeyOwned<u32>), Error> {
        let s = Sizes::from(self.key_set());
        let mut bootstrap =
            LweBootstrapKey::new(0u32, s.glwe, s.polynomial, s.base_log, s.levels, s.lwe, MODULUS);
        let mut switch = LweKeyswitchKey::new(0u32, s.ks_base_log, s.ks_levels, s.extracted, s.lwe, MODULUS);
        let mut file = self.file.clone();
        file.fill(bootstrap.as_mut().as_mut_bytes())?;
        file.fill(switch.as_mut().as_mut_bytes())?;
        Ok((bootstrap, switch))
    }
}

/// Bytes in the bootstrapping key, whose words are half as wide as BKNTT's.
fn coefficient_bytes(key_set: KeySet) -> u64 {
    key_set.bkntt_bytes() / 2
}
