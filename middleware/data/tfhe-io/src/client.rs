//! A `ClientKey` whose parameters and sizes have been checked.

use std::io::{Read, Write};

use tfhe::prelude::Tagged;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::shortint::client_key::atomic_pattern::AtomicPatternClientKey;
use tfhe::shortint::parameters::{ClassicPBSParameters, ModulusSwitchType, PBSParameters};
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, Tag, integer, shortint};

use crate::set::{Differences, MULTI_BIT, Switch};
use crate::{Error, Expanded, Set, deserialized, number_of, tag_of, written};

/// A secret key of a supported set.
pub struct Client {
    key: ClientKey,
    set: Set,
    lwe_bits: Vec<u64>,
    /// Whether its parts other than the computing key, which nothing here checks, were made here.
    generated: bool,
}

/// tfhe-rs's `ClientKey`, at any of its three levels.
pub trait ClientKeySource {
    /// A copy of it at the high level.
    fn to_high_level(&self) -> ClientKey;
}

impl ClientKeySource for ClientKey {
    fn to_high_level(&self) -> ClientKey {
        self.clone()
    }
}

impl ClientKeySource for integer::ClientKey {
    fn to_high_level(&self) -> ClientKey {
        bare(self.clone(), Tag::default())
    }
}

impl ClientKeySource for shortint::ClientKey {
    fn to_high_level(&self) -> ClientKey {
        bare(self.clone().into(), Tag::default())
    }
}

impl Client {
    /// Makes a key as tfhe-rs's default configuration does, with `tag` to name it.
    pub fn generate(set: Set, tag: u64) -> Self {
        let mut key = ClientKey::generate(ConfigBuilder::with_custom_parameters(set.pattern()));
        *key.tag_mut() = tag_of(tag);
        Self { generated: true, ..Self::new(key).expect("its parameters are supported") }
    }

    /// Checks a user's key.
    pub fn new(key: ClientKey) -> Result<Self, Error> {
        let (ring, lwe_bits, set) = match pattern_of(&key).clone() {
            AtomicPatternClientKey::Standard(key) => {
                let (ring, lwe, parameters, _) = key.into_raw_parts();
                let PBSParameters::PBS(found) = parameters else {
                    return Err(Error::Unsupported(MULTI_BIT.into()));
                };
                (ring, lwe.into_container(), supported(&found)?)
            }
            AtomicPatternClientKey::KeySwitch32(key) => {
                let (ring, lwe, parameters) = key.into_raw_parts();
                if Set::Ks32.pattern() != parameters.into() {
                    return Err(Error::Unsupported(
                        "a KS32 set other than the one for 2 bits and 2 carries".into(),
                    ));
                }
                (ring, lwe.into_container().into_iter().map(u64::from).collect(), Set::Ks32)
            }
        };
        let sized = ring.polynomial_size() == set.parameters().polynomial_size
            && ring.as_ref().len() + 1 == set.block_words()
            && lwe_bits.len() == set.parameters().lwe_dimension.0;
        if !sized || ring.as_ref().iter().chain(&lwe_bits).any(|&bit| bit > 1) {
            return Err(Error::Damaged("the key's bits do not suit its parameters".into()));
        }
        Ok(Self { key, set, lwe_bits, generated: false })
    }

    /// Reads a safe-serialized key of at most `limit` bytes.
    pub fn read(from: &mut dyn Read, limit: u64) -> Result<Self, Error> {
        Self::new(deserialized(|| safe_deserialize(from, limit))?)
    }

    /// Writes it by safe serialization.
    pub fn write(&self, to: &mut dyn Write) -> Result<(), Error> {
        written(safe_serialize(&self.key, to, u64::MAX))
    }

    /// Makes a `CompressedServerKey`, writes it by safe serialization, and returns its words.
    pub fn write_server_key(&self, to: &mut dyn Write) -> Result<Expanded, Error> {
        let server = match self.generated {
            true => CompressedServerKey::new(&self.key),
            false => CompressedServerKey::new(&bare(self.integer().clone(), self.key.tag().clone())),
        };
        written(safe_serialize(&server, to, u64::MAX))?;
        Expanded::from_high_level(server)
    }

    /// The key itself.
    pub fn key(&self) -> &ClientKey {
        &self.key
    }

    /// Its parameters.
    pub fn set(&self) -> Set {
        self.set
    }

    /// The number that [`Client::generate`] named it with, or 0.
    pub fn tag(&self) -> u64 {
        number_of(self.key.tag())
    }

    /// The bits of the key that a key switch leads to.
    pub fn lwe_bits(&self) -> &[u64] {
        &self.lwe_bits
    }

    /// The bits of the ring key, which ciphertexts are under.
    pub fn ring_bits(&self) -> &[u64] {
        match pattern_of(&self.key) {
            AtomicPatternClientKey::Standard(key) => key.large_lwe_secret_key().into_container(),
            AtomicPatternClientKey::KeySwitch32(key) => key.large_lwe_secret_key().into_container(),
        }
    }

    /// The words of a fresh block that holds `digit`, from 0 to 3.
    pub fn encrypt_block(&self, digit: u64) -> Vec<u64> {
        self.integer().encrypt_one_block(digit).ct.into_container()
    }

    pub(crate) fn integer(&self) -> &integer::ClientKey {
        self.key.as_ref()
    }
}

pub(crate) fn bare(key: integer::ClientKey, tag: Tag) -> ClientKey {
    ClientKey::from_raw_parts(key, None, None, None, None, None, None, None, tag)
}

fn pattern_of(key: &ClientKey) -> &AtomicPatternClientKey {
    let integer: &integer::ClientKey = key.as_ref();
    let shortint: &shortint::ClientKey = integer.as_ref();
    &shortint.atomic_pattern
}

fn supported(found: &ClassicPBSParameters) -> Result<Set, Error> {
    let set = Set::nearest(found.lwe_dimension, found.polynomial_size);
    let wanted = set.parameters();
    let switch = match found.modulus_switch_noise_reduction_params {
        ModulusSwitchType::Standard => Switch::Standard,
        ModulusSwitchType::DriftTechniqueNoiseReduction(_) => Switch::DriftTechnique,
        ModulusSwitchType::CenteredMeanNoiseReduction => Switch::CenteredMean,
    };
    Differences::default()
        .compare("message modulus", found.message_modulus.0, wanted.message_modulus.0)
        .compare("carry modulus", found.carry_modulus.0, wanted.carry_modulus.0)
        .compare("LWE dimension", found.lwe_dimension.0, wanted.lwe_dimension.0)
        .compare("GLWE dimension", found.glwe_dimension.0, wanted.glwe_dimension.0)
        .compare("polynomial size", found.polynomial_size.0, wanted.polynomial_size.0)
        .compare("PBS base log", found.pbs_base_log.0, wanted.pbs_base_log.0)
        .compare("PBS levels", found.pbs_level.0, wanted.pbs_level.0)
        .compare("key-switch base log", found.ks_base_log.0, wanted.ks_base_log.0)
        .compare("key-switch levels", found.ks_level.0, wanted.ks_level.0)
        .compare("LWE noise", found.lwe_noise_distribution, wanted.lwe_noise_distribution)
        .compare("GLWE noise", found.glwe_noise_distribution, wanted.glwe_noise_distribution)
        .compare("ciphertext modulus", found.ciphertext_modulus, wanted.ciphertext_modulus)
        .compare("encryption key", found.encryption_key_choice, wanted.encryption_key_choice)
        .compare("modulus switch", switch, Switch::CenteredMean)
        .finish()
        .map(|()| set)
}
