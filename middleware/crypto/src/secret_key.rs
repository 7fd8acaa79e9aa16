//! The key that encrypts and decrypts. It never reaches a drive.

use std::fmt;
use std::path::Path;

use tfhe::core_crypto::prelude::*;
use torusdrive_files::{Header, Kind, Reader, Writer};
use torusdrive_protocol::{KeySet, KeyTag};
use zerocopy::IntoBytes;
use zeroize::Zeroizing;

use crate::parameters::{MODULUS, Sizes, gaussian};
use crate::{Ciphertext, Encoding, Error, Parameters};

/// A binary LWE key and a binary ring key. Their memory is wiped when this is dropped.
pub struct SecretKey {
    key_set: KeySet,
    key_tag: KeyTag,
    pub(crate) lwe_noise: f64,
    pub(crate) glwe_noise: f64,
    /// The LWE key's n words, then the ring key's k·N. tfhe-rs only borrows them.
    bits: Zeroizing<Vec<u32>>,
}

impl SecretKey {
    /// Makes a key from the system's randomness.
    pub fn generate(parameters: Parameters) -> Self {
        let Parameters { lwe_noise, glwe_noise, .. } = parameters;
        let key_set = parameters.key_set();
        let mut seeder = new_seeder();
        let mut generator = SecretRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed());
        let mut bits = Zeroizing::new(vec![0; word_count(key_set)]);
        generate_binary_lwe_secret_key(&mut LweSecretKey::from_container(&mut bits[..]), &mut generator);
        Self { key_set, key_tag: KeyTag((seeder.seed().0 as u64).max(1)), lwe_noise, glwe_noise, bits }
    }

    /// The parameters.
    pub fn key_set(&self) -> KeySet {
        self.key_set
    }

    /// The key's public name.
    pub fn key_tag(&self) -> KeyTag {
        self.key_tag
    }

    /// Encrypts a number, which must lie in the encoding's range.
    pub fn encrypt(&self, value: f64, encoding: Encoding) -> Result<Ciphertext, Error> {
        let plaintext = Plaintext(encoding.encode(value)?);
        let noise = gaussian(self.lwe_noise);
        let sample = allocate_and_encrypt_new_lwe_ciphertext(
            &self.lwe(),
            plaintext,
            noise,
            MODULUS,
            &mut randomness(),
        );
        Ciphertext::from_words(self.key_set, self.key_tag, encoding, sample.into_container())
    }

    /// Decrypts a number, with its noise.
    pub fn decrypt(&self, ciphertext: &Ciphertext) -> Result<f64, Error> {
        ciphertext.check_key(self.key_set, self.key_tag)?;
        let sample = LweCiphertext::from_container(ciphertext.words(), MODULUS);
        Ok(ciphertext.encoding().decode(decrypt_lwe_ciphertext(&self.lwe(), &sample).0))
    }

    /// Writes a file that only its owner can read.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let Self { key_set, key_tag, .. } = *self;
        let payload_bytes = 16 + self.bits.as_bytes().len() as u64;
        let mut file =
            Writer::create(path.as_ref(), Header { kind: Kind::SecretKey, key_set, key_tag, payload_bytes })?;
        file.put([self.lwe_noise, self.glwe_noise].as_bytes())?;
        file.put(self.bits.as_bytes())?;
        Ok(file.finish()?)
    }

    /// Reads a secret key file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = Reader::open(path.as_ref(), Kind::SecretKey)?;
        let Header { key_set, key_tag, .. } = *file.header();
        let noise @ [lwe_noise, glwe_noise]: [f64; 2] = file.number()?;
        file.expect_remaining(4 * word_count(key_set) as u64)?;
        let mut bits = Zeroizing::new(vec![0u32; word_count(key_set)]);
        file.fill(bits.as_mut_bytes())?;
        if !noise.iter().all(|&deviation| deviation > 0.0 && deviation < 1.0)
            || bits.iter().any(|&bit| bit > 1)
        {
            return Err(file.invalid("its noise levels or its key bits are impossible").into());
        }
        Ok(Self { key_set, key_tag, lwe_noise, glwe_noise, bits })
    }

    pub(crate) fn lwe(&self) -> LweSecretKey<&[u32]> {
        LweSecretKey::from_container(&self.bits[..self.key_set.lwe_dimension as usize])
    }

    pub(crate) fn glwe(&self) -> GlweSecretKey<&[u32]> {
        let Sizes { lwe, polynomial, .. } = self.key_set.into();
        GlweSecretKey::from_container(&self.bits[lwe.0..], polynomial)
    }
}

impl fmt::Debug for SecretKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecretKey").field("key_tag", &self.key_tag).finish_non_exhaustive()
    }
}

fn word_count(key_set: KeySet) -> usize {
    let Sizes { lwe, extracted, .. } = key_set.into();
    lwe.0 + extracted.0
}

/// Fresh masks and noise.
pub(crate) fn randomness() -> EncryptionRandomGenerator<DefaultRandomGenerator> {
    let mut seeder = new_seeder();
    EncryptionRandomGenerator::new(seeder.seed(), seeder.as_mut())
}
