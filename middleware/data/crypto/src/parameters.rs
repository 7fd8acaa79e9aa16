//! The named parameter sets.

use std::fmt;
use std::str::FromStr;

use tfhe::core_crypto::prelude::*;
use tfhe::shortint::parameters::CompressionParameters;
use torusdrive_protocol::{BlindRotation, FHEW_MODULUS, KeySet, Torus};
use torusdrive_tfhe_io::Set;

use crate::Error;

/// A key set with its noise levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    name: &'static str,
    key_set: KeySet,
    secure: bool,
    pub(crate) lwe_noise: f64,
    pub(crate) glwe_noise: f64,
}

impl Parameters {
    /// The platform paper's set. Its one noise level, 2^-19, would drown a blind rotation, so the ring has
    /// 2^-30; its binary key-switch digits would drown the result, so they are in base 8.
    pub const PAPER: Self = Self {
        name: "paper",
        key_set: KeySet::torus32(800, 1, 14, (6, 5), (3, 7)),
        secure: true,
        lwe_noise: 1.0 / (1 << 19) as f64,
        glwe_noise: 1.0 / (1 << 30) as f64,
    };

    /// A set that runs in moments, for tests. **It is not secure.**
    pub const SMALL: Self = Self {
        name: "small",
        key_set: KeySet::torus32(64, 1, 11, (6, 3), (3, 5)),
        secure: false,
        lwe_noise: 1.0 / (1 << 20) as f64,
        glwe_noise: 1.0 / (1 << 28) as f64,
    };

    /// tfhe-rs's default set, for exact integers. Its noise is uniform within 2^45 and 2^17 of the 2^64.
    pub const TFHE_RS: Self = Self {
        name: "tfhe-rs",
        key_set: KeySet::torus64(918, 1, 11, (23, 1), (4, 4)),
        secure: true,
        lwe_noise: uniform_deviation(45),
        glwe_noise: uniform_deviation(17),
    };

    /// The same on a few dimensions, for tests. **It is not secure.**
    pub const TFHE_RS_SMALL: Self = Self {
        name: "tfhe-rs-small",
        key_set: KeySet::torus64(16, 1, 9, (23, 1), (4, 4)),
        secure: false,
        ..Self::TFHE_RS
    };

    /// tfhe-rs's set with Gaussian noise.
    pub const TFHE_RS_GAUSSIAN: Self = Self {
        name: "tfhe-rs-gaussian",
        key_set: KeySet::torus64(866, 1, 11, (23, 1), (3, 5)),
        secure: true,
        lwe_noise: 2.046_151_696_979_124e-6,
        glwe_noise: 2.845_267_479_601_915e-15,
    };

    /// tfhe-rs's set whose key switch has 32-bit words. A drive widens them, and then computes as with the default.
    pub const TFHE_RS_KS32: Self =
        Self { name: "tfhe-rs-ks32", key_set: Self::TFHE_RS.key_set.with_ks32(), ..Self::TFHE_RS };

    /// The UNIT paper's set, with key unrolling, for the `unit` board. It has an estimated 94 bits of security. That paper
    /// names no noise or key switch, so those are the first TFHE library's. **It is only for research.**
    pub const UNIT: Self = Self {
        name: "unit",
        key_set: Self::UNIT_M1.key_set.with_blind_rotation(BlindRotation::UnitUnrolled),
        ..Self::UNIT_M1
    };

    /// The same without unrolling.
    pub const UNIT_M1: Self = Self {
        name: "unit-m1",
        key_set: KeySet::torus32(500, 1, 10, (8, 2), (2, 8)).with_blind_rotation(BlindRotation::Unit),
        secure: false,
        lwe_noise: 2.44e-5,
        glwe_noise: 7.18e-9,
    };

    /// FHEW's STD128, for gates on the `fhew` board. Its key-switching key has n = 512 with 25 bits above the noise,
    /// which falls short of that name. **It is only for research.**
    pub const FHEW: Self = Self {
        name: "fhew",
        key_set: KeySet::torus32(512, 1, 10, (7, 4), (5, 5)).with_blind_rotation(BlindRotation::Fhew),
        secure: false,
        lwe_noise: 3.19 / FHEW_MODULUS as f64,
        glwe_noise: 3.19 / FHEW_MODULUS as f64,
    };

    /// The same with n = 8, for tests. **It is not secure.**
    pub const FHEW_SMALL: Self = Self {
        name: "fhew-small",
        key_set: KeySet::torus32(8, 1, 10, (7, 4), (5, 5)).with_blind_rotation(BlindRotation::Fhew),
        ..Self::FHEW
    };

    /// Every named set.
    pub const ALL: &[Self] = &[
        Self::PAPER,
        Self::SMALL,
        Self::TFHE_RS,
        Self::TFHE_RS_SMALL,
        Self::TFHE_RS_GAUSSIAN,
        Self::TFHE_RS_KS32,
        Self::UNIT,
        Self::UNIT_M1,
        Self::FHEW,
        Self::FHEW_SMALL,
    ];

    /// The names of the sets that pass a test, with commas between them.
    pub fn names(test: impl Fn(&KeySet) -> bool) -> String {
        Self::ALL.iter().filter(|set| test(&set.key_set)).map(|set| set.name).collect::<Vec<_>>().join(", ")
    }

    /// For a 64-bit set, the one that also has circuit bootstrapping, for functions of up to 16 bits. It has the same
    /// name, secret key and ciphertexts, and another evaluation key, whose blind rotation is less noisy.
    pub fn with_lookups(self) -> Option<Self> {
        let mut key_set = self.key_set.with_circuit_bootstrap((7, 2), (15, 2));
        (key_set.base_log, key_set.levels) = (15, 2);
        (key_set.torus == Torus::Bits64).then_some(Self { key_set, ..self })
    }

    /// The deviation of the noise under the LWE key, as a part of the torus.
    pub fn lwe_noise(&self) -> f64 {
        self.lwe_noise
    }

    /// The deviation of the noise under the ring key, as a part of the torus.
    pub fn glwe_noise(&self) -> f64 {
        self.glwe_noise
    }

    /// The named set with these dimensions and gadgets.
    pub fn of(key_set: &KeySet) -> Option<Self> {
        let all = Self::ALL.iter().flat_map(|&set| [Some(set), set.with_lookups()]);
        all.flatten().find(|parameters| parameters.key_set == *key_set)
    }

    /// The dimensions and gadgets.
    pub fn key_set(&self) -> KeySet {
        self.key_set
    }

    /// False for a set that is only for tests or research.
    pub fn is_secure(&self) -> bool {
        self.secure
    }

    /// The set without circuit bootstrapping that has the same secret key.
    pub fn without_lookups(self) -> Self {
        Self::sharing(&self.key_set).unwrap_or(self)
    }

    /// For a 64-bit set other than KS32, its parameters in tfhe-rs, to give to `ConfigBuilder::with_custom_parameters`.
    pub fn tfhe(&self) -> Option<tfhe::shortint::ClassicPBSParameters> {
        stock_set(self.key_set).filter(|&set| set != Set::Ks32).map(Set::parameters)
    }

    /// For a 64-bit set, tfhe-rs's parameters for compression, to give to `ConfigBuilder::enable_compression`.
    pub fn tfhe_compression(&self) -> Option<CompressionParameters> {
        stock_set(self.key_set).map(|set| CompressionParameters::Classic(set.compression()))
    }

    /// The named set without circuit bootstrapping whose secret key suits this key set.
    pub(crate) fn sharing(key_set: &KeySet) -> Option<Self> {
        Self::ALL.iter().find(|parameters| parameters.key_set.shares_secret(key_set)).copied()
    }

    /// One of the sets that tfhe-rs has.
    pub fn of_stock(set: Set) -> Self {
        match set {
            Set::Default => Self::TFHE_RS,
            Set::Small => Self::TFHE_RS_SMALL,
            Set::Gaussian => Self::TFHE_RS_GAUSSIAN,
            Set::Ks32 => Self::TFHE_RS_KS32,
        }
    }

    /// The same noise levels on other dimensions.
    #[cfg(test)]
    pub(crate) fn resized(self, key_set: KeySet) -> Self {
        Self { key_set, secure: false, ..self }
    }
}

/// The set of tfhe-rs's whose ciphertexts suit this key set.
pub(crate) fn stock_set(key_set: KeySet) -> Option<Set> {
    Set::ALL.into_iter().find(|&set| Parameters::of_stock(set).key_set.shares_secret(&key_set))
}

/// Fails unless the key set is on the 32-bit torus.
pub(crate) fn need_32_bits(key_set: KeySet, what: &'static str) -> Result<(), Error> {
    if key_set.torus == Torus::Bits32 { Ok(()) } else { Err(Error::Needs32Bits { what, key_set }) }
}

const fn uniform_deviation(bound_log: u32) -> f64 {
    const SQRT_3: f64 = 1.732_050_807_568_877_2;
    1.0 / (1u64 << (64 - bound_log)) as f64 / SQRT_3
}

/// Reads a name. `+lookups` after it gives [`Parameters::with_lookups`].
impl FromStr for Parameters {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let named = |name| Self::ALL.iter().find(|set| set.name.eq_ignore_ascii_case(name)).copied();
        let found =
            name.strip_suffix("+lookups").map_or_else(|| named(name), |name| named(name)?.with_lookups());
        found.ok_or_else(|| Error::UnknownParameters(name.to_owned()))
    }
}

impl fmt::Display for Parameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// A key set in tfhe-rs's types.
#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub lwe: LweDimension,
    /// In the bootstrapping key.
    pub ggsws: LweDimension,
    pub glwe: GlweSize,
    pub polynomial: PolynomialSize,
    pub base_log: DecompositionBaseLog,
    pub levels: DecompositionLevelCount,
    pub ks_base_log: DecompositionBaseLog,
    pub ks_levels: DecompositionLevelCount,
    /// Of a sample extracted from a ring sample.
    pub extracted: LweDimension,
}

impl From<KeySet> for Sizes {
    fn from(set: KeySet) -> Self {
        let k = usize::from(set.glwe_dimension);
        Self {
            lwe: LweDimension(set.lwe_dimension as usize),
            ggsws: LweDimension(set.steps() as usize * set.ggsws_in_a_step()),
            glwe: GlweSize(k + 1),
            polynomial: PolynomialSize(set.polynomial_size()),
            base_log: DecompositionBaseLog(set.base_log.into()),
            levels: DecompositionLevelCount(set.levels.into()),
            ks_base_log: DecompositionBaseLog(set.ks_base_log.into()),
            ks_levels: DecompositionLevelCount(set.ks_levels.into()),
            extracted: LweDimension(k * set.polynomial_size()),
        }
    }
}

pub(crate) const MODULUS: CiphertextModulus<u32> = CiphertextModulus::new_native();

pub(crate) fn gaussian(deviation: f64) -> Gaussian<f64> {
    Gaussian::from_dispersion_parameter(StandardDev(deviation), 0.0)
}
