//! The words of a `CompressedServerKey`.

use std::io::Read;

use tfhe::conformance::ParameterSetConformant;
use tfhe::core_crypto::commons::math::random::CompressionSeed;
use tfhe::core_crypto::prelude::{LweDimension, SeededLweKeyswitchKeyOwned, UnsignedInteger};
use tfhe::prelude::Tagged;
use tfhe::safe_serialization::safe_deserialize;
use tfhe::shortint::PBSOrder;
use tfhe::shortint::atomic_pattern::compressed::CompressedAtomicPatternServerKey;
use tfhe::shortint::parameters::PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128;
use tfhe::shortint::server_key::{CompressedModulusSwitchConfiguration, ShortintCompressedBootstrappingKey};
use tfhe::{CompressedServerKey, ServerKey, integer, shortint};

use crate::set::{Differences, MULTI_BIT, Switch};
use crate::{Error, Set, deserialized, number_of};

/// A server key with its masks drawn from their seeds.
pub struct Expanded {
    /// Its parameters.
    pub set: Set,
    /// That of its [`Client`](crate::Client).
    pub tag: u64,
    /// The coefficients of the bootstrapping key, in tfhe-rs's order.
    pub bootstrap: Vec<u64>,
    /// The key-switching key, likewise.
    pub keyswitch: Vec<u64>,
}

/// tfhe-rs's server key, at any of its three levels. Only a compressed one can be expanded.
pub trait ServerKeySource {
    /// Checks its parameters and sizes, and gives its words.
    fn expanded(&self) -> Result<Expanded, Error>;
}

impl ServerKeySource for CompressedServerKey {
    fn expanded(&self) -> Result<Expanded, Error> {
        Expanded::from_high_level(self.clone())
    }
}

impl ServerKeySource for integer::CompressedServerKey {
    fn expanded(&self) -> Result<Expanded, Error> {
        self.clone().into_raw_parts().expanded()
    }
}

impl ServerKeySource for shortint::CompressedServerKey {
    fn expanded(&self) -> Result<Expanded, Error> {
        let moduli = [self.message_modulus.0, self.carry_modulus.0];
        let sizes = || Error::Damaged("the key's sizes do not suit its parameters".into());
        let (set, bootstrap, keyswitch) = match &self.compressed_ap_server_key {
            CompressedAtomicPatternServerKey::Standard(key) => {
                let (bsk, ksk) = (key.bootstrapping_key(), key.key_switching_key());
                let set = supported(moduli, key.pbs_order(), bsk, ksk)?;
                key.is_conformant(&set.parameters().into()).then_some(()).ok_or_else(sizes)?;
                let (bootstrap, ksk) = (words_of(bsk)?, checked_seed(ksk, &ksk.compression_seed())?);
                (set, bootstrap, ksk.as_view().par_decompress_into_lwe_keyswitch_key().into_container())
            }
            CompressedAtomicPatternServerKey::KeySwitch32(key) => {
                let (bsk, ksk) = (key.bootstrapping_key(), key.key_switching_key());
                if supported(moduli, PBSOrder::KeyswitchBootstrap, bsk, ksk)? != Set::Default {
                    return Err(Error::Unsupported(
                        "a KS32 set other than the one for 2 bits and 2 carries".into(),
                    ));
                }
                key.is_conformant(&PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128)
                    .then_some(())
                    .ok_or_else(sizes)?;
                let (bootstrap, ksk) = (words_of(bsk)?, checked_seed(ksk, &ksk.compression_seed())?);
                let narrow = ksk.as_view().par_decompress_into_lwe_keyswitch_key().into_container();
                (Set::Ks32, bootstrap, narrow.into_iter().map(|word| u64::from(word) << 32).collect())
            }
        };
        Ok(Expanded { set, tag: 0, bootstrap, keyswitch })
    }
}

/// The set of a key's parts. It reads only stored fields, since tfhe-rs divides by them for the rest.
fn supported<Word: UnsignedInteger>(
    [message_modulus, carry_modulus]: [u64; 2],
    order: PBSOrder,
    bsk: &ShortintCompressedBootstrappingKey<Word>,
    ksk: &SeededLweKeyswitchKeyOwned<Word>,
) -> Result<Set, Error> {
    let ShortintCompressedBootstrappingKey::Classic { bsk, modulus_switch_noise_reduction_key: switch } = bsk
    else {
        return Err(Error::Unsupported(MULTI_BIT.into()));
    };
    let switch = match switch {
        CompressedModulusSwitchConfiguration::Standard => Switch::Standard,
        CompressedModulusSwitchConfiguration::DriftTechniqueNoiseReduction(_) => Switch::DriftTechnique,
        CompressedModulusSwitchConfiguration::CenteredMeanNoiseReduction => Switch::CenteredMean,
    };
    let lwe = LweDimension(ksk.output_lwe_size().0.saturating_sub(1));
    let set = Set::nearest(lwe, bsk.polynomial_size());
    let wanted = set.parameters();
    Differences::default()
        .compare("message modulus", message_modulus, wanted.message_modulus.0)
        .compare("carry modulus", carry_modulus, wanted.carry_modulus.0)
        .compare("LWE dimension", lwe.0, wanted.lwe_dimension.0)
        .compare("GLWE dimension", bsk.glwe_size().0.saturating_sub(1), wanted.glwe_dimension.0)
        .compare("polynomial size", bsk.polynomial_size().0, wanted.polynomial_size.0)
        .compare("PBS base log", bsk.decomposition_base_log().0, wanted.pbs_base_log.0)
        .compare("PBS levels", bsk.decomposition_level_count().0, wanted.pbs_level.0)
        .compare("key-switch base log", ksk.decomposition_base_log().0, wanted.ks_base_log.0)
        .compare("key-switch levels", ksk.decomposition_level_count().0, wanted.ks_level.0)
        .compare("ciphertext modulus", bsk.ciphertext_modulus(), wanted.ciphertext_modulus)
        .compare("order", order, PBSOrder::KeyswitchBootstrap)
        .compare("modulus switch", switch, Switch::CenteredMean)
        .finish()
        .map(|()| set)
}

/// The coefficients of a bootstrapping key whose sizes have been checked.
pub(crate) fn words_of<Word: UnsignedInteger>(
    key: &ShortintCompressedBootstrappingKey<Word>,
) -> Result<Vec<u64>, Error> {
    let ShortintCompressedBootstrappingKey::Classic { bsk, .. } = key else {
        return Err(Error::Unsupported(MULTI_BIT.into()));
    };
    Ok(checked_seed(bsk, &bsk.compression_seed())?
        .as_view()
        .par_decompress_into_lwe_bootstrap_key()
        .into_container())
}

macro_rules! fourier {
    ($($key:ty),*) => {$(
        impl ServerKeySource for $key {
            fn expanded(&self) -> Result<Expanded, Error> {
                Err(Error::Fourier)
            }
        }
    )*};
}
fourier!(ServerKey, integer::ServerKey, shortint::ServerKey);

impl Expanded {
    /// Reads a safe-serialized `CompressedServerKey` of at most `limit` bytes.
    pub fn read(from: &mut dyn Read, limit: u64) -> Result<Self, Error> {
        Self::from_high_level(deserialized(|| safe_deserialize(from, limit))?)
    }

    pub(crate) fn from_high_level(key: CompressedServerKey) -> Result<Self, Error> {
        let tag = number_of(key.tag());
        Ok(Self { tag, ..key.into_raw_parts().0.into_raw_parts().expanded()? })
    }
}

/// Gives back what has this seed, if its masks can be drawn. tfhe-rs panics if the seed's stream ends first.
pub(crate) fn checked_seed<T>(seeded: T, seed: &CompressionSeed) -> Result<T, Error> {
    let first = seed.inner.first_index;
    // Adding nothing changes only an index whose byte lies outside its block.
    let has_room = first.increased(0) == first && !first.overflowing_increased(1 << 40).1;
    has_room
        .then_some(seeded)
        .ok_or_else(|| Error::Damaged("a seed starts at an impossible place in its stream".into()))
}
