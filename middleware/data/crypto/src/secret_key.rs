//! The key that encrypts and decrypts. It never reaches a drive.

pub(crate) mod columns;

use std::fmt;
use std::io::BufReader;
use std::path::Path;

use tfhe::ClientKey;
use tfhe::core_crypto::commons::math::random::RandomGenerator;
use tfhe::core_crypto::prelude::*;
use tfhe::named::Named;
use torusdrive_files::{Header, Kind, Reader, Writer, open_stock, stock_name, write_stock};
use torusdrive_protocol::{KeySet, KeyTag, Torus};
use torusdrive_tfhe_io::{Client, ClientKeySource};
use zerocopy::IntoBytes;
use zeroize::Zeroizing;

pub(crate) use self::columns::phase;
use crate::parameters::{MODULUS, Sizes, stock_set};
use crate::{Ciphertext, Encoding, Error, Parameters, Type, tag};

/// A `ClientKey` has 32 KB, and under 1 MB with all of tfhe-rs's optional parts.
const MAX_CLIENT_KEY_BYTES: u64 = 16 << 20;

/// An LWE key and a ring key, binary or for FHEW ternary. On the 32-bit torus their memory is wiped when this is dropped.
/// On the 64-bit one they are a `tfhe::ClientKey`, which tfhe-rs does not wipe.
pub struct SecretKey {
    key_set: KeySet,
    key_tag: KeyTag,
    pub(crate) lwe_noise: f64,
    pub(crate) glwe_noise: f64,
    material: Material,
}

enum Material {
    /// The LWE key's n words, then the ring key's k·N. tfhe-rs only borrows them.
    Bits32(Zeroizing<Vec<u32>>),
    Bits64(Box<Client>),
}

impl SecretKey {
    /// Makes a key from the system's randomness. A set with look-ups has the same key as the set without.
    pub fn generate(parameters: Parameters) -> Self {
        let Parameters { lwe_noise, glwe_noise, .. } = parameters;
        let key_set = parameters.key_set();
        if let Some(set) = stock_set(key_set) {
            return Self::of_client(Client::generate(set, tag::fresh_for_secret().0));
        }
        let mut seeder = new_seeder();
        let mut bits = Zeroizing::new(vec![0; word_count(key_set)]);
        if key_set.is_fhew() {
            let mut generator = RandomGenerator::<DefaultRandomGenerator>::new(seeder.seed());
            bits.fill_with(|| generator.random_uniform_ternary());
        } else {
            let mut generator = SecretRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed());
            generate_binary_lwe_secret_key(&mut LweSecretKey::from_container(&mut bits[..]), &mut generator);
        }
        let key_tag = KeyTag((seeder.seed().0 as u64).max(1));
        Self { key_set, key_tag, lwe_noise, glwe_noise, material: Material::Bits32(bits) }
    }

    /// Copies a user's `ClientKey`, high-level or shortint. The error names any parameters that a drive lacks.
    pub fn import(key: &impl ClientKeySource) -> Result<Self, Error> {
        Ok(Self::of_client(Client::new(key.to_high_level())?))
    }

    /// For a 64-bit set, the key as unmodified tfhe-rs takes it.
    pub fn client_key(&self) -> Option<&ClientKey> {
        self.client().map(Client::key)
    }

    /// The parameters.
    pub fn key_set(&self) -> KeySet {
        self.key_set
    }

    /// The key's public fingerprint, which its ciphertexts carry.
    pub fn key_tag(&self) -> KeyTag {
        self.key_tag
    }

    /// Encrypts a number, which must lie in the encoding's range. With [`Encoding::BIT`] it must be 1 or -1.
    pub fn encrypt(&self, value: f64, encoding: Encoding) -> Result<Ciphertext, Error> {
        Ok(self.encrypt_column(Type::Real(encoding), &[value.into()])?.ciphertexts()?.remove(0))
    }

    /// Decrypts a number, with its noise.
    pub fn decrypt(&self, ciphertext: &Ciphertext) -> Result<f64, Error> {
        ciphertext.check_key(self.key_set, self.key_tag)?;
        let sample = LweCiphertext::from_container(ciphertext.words(), MODULUS);
        Ok(ciphertext.encoding().decode(decrypt_lwe_ciphertext(&self.lwe(), &sample).0))
    }

    /// Writes a file that only its owner can read. For a 64-bit set it is a safe-serialized `ClientKey`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        if let Some(client) = self.client() {
            return Ok(write_stock(path.as_ref(), Kind::SecretKey, |file| client.write(file))?);
        }
        let Self { key_set, key_tag, .. } = *self;
        let payload_bytes = 16 + self.bits().as_bytes().len() as u64;
        let mut file = Writer::create(
            path.as_ref(),
            Header { kind: Kind::SecretKey, key_set: Some(key_set), key_tag, payload_bytes },
        )?;
        file.put([self.lwe_noise, self.glwe_noise].as_bytes())?;
        file.put(self.bits().as_bytes())?;
        Ok(file.finish()?)
    }

    /// Reads a secret key file, or a safe-serialized `ClientKey`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(path.as_ref())
    }

    fn read(path: &Path) -> Result<Self, Error> {
        if stock_name(path).as_deref() == Some(ClientKey::NAME) {
            let (file, bytes) = open_stock(path, MAX_CLIENT_KEY_BYTES)?;
            let client = Client::read(&mut BufReader::new(file), bytes);
            return client.map(Self::of_client).map_err(|cause| Error::in_file(path, cause));
        }
        let mut file = Reader::open(path, Kind::SecretKey)?;
        let (key_set, key_tag) = (file.key_set()?, file.header().key_tag);
        if key_set.torus != Torus::Bits32 {
            return Err(file.invalid("a 64-bit secret key is kept as tfhe-rs's ClientKey").into());
        }
        let noise @ [lwe_noise, glwe_noise]: [f64; 2] = file.number()?;
        file.expect_remaining(4 * word_count(key_set) as u64)?;
        let mut bits = Zeroizing::new(vec![0u32; word_count(key_set)]);
        file.fill(bits.as_mut_bytes())?;
        if !noise.iter().all(|&deviation| deviation > 0.0 && deviation < 1.0)
            || bits.iter().any(|&bit| bit > 1 && !(key_set.is_fhew() && bit == u32::MAX))
        {
            return Err(file.invalid("its noise levels or its key bits are impossible").into());
        }
        Ok(Self { key_set, key_tag, lwe_noise, glwe_noise, material: Material::Bits32(bits) })
    }

    fn of_client(client: Client) -> Self {
        let parameters @ Parameters { lwe_noise, glwe_noise, .. } = Parameters::of_stock(client.set());
        let key_set = parameters.key_set();
        let key_tag = match tag::of_secret(key_set, KeyTag(client.tag())) {
            KeyTag(0) => tag::fingerprint(client.ring_bits()),
            own => own,
        };
        Self { key_set, key_tag, lwe_noise, glwe_noise, material: Material::Bits64(client.into()) }
    }

    pub(crate) fn client(&self) -> Option<&Client> {
        match &self.material {
            Material::Bits32(_) => None,
            Material::Bits64(client) => Some(client),
        }
    }

    fn bits(&self) -> &[u32] {
        match &self.material {
            Material::Bits32(bits) => bits,
            Material::Bits64(_) => unreachable!("callers check the torus"),
        }
    }

    pub(crate) fn lwe(&self) -> LweSecretKey<&[u32]> {
        LweSecretKey::from_container(&self.bits()[..self.key_set.lwe_dimension as usize])
    }

    pub(crate) fn glwe(&self) -> GlweSecretKey<&[u32]> {
        let Sizes { lwe, polynomial, .. } = self.key_set.into();
        GlweSecretKey::from_container(&self.bits()[lwe.0..], polynomial)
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
