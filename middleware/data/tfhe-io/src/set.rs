//! The parameters that a drive takes, and how others differ from them.

use tfhe::shortint::PBSOrder;
use tfhe::shortint::atomic_pattern::{AtomicPatternKind, AtomicPatternParameters};
use tfhe::shortint::parameters::{
    CiphertextModulus, ClassicPBSParameters, DynamicDistribution, EncryptionKeyChoice, LweDimension,
    PARAM_MESSAGE_2_CARRY_2_KS_PBS, PARAM_MESSAGE_2_CARRY_2_KS_PBS_GAUSSIAN_2M128,
    PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128, PolynomialSize,
};

use crate::Error;

/// A supported parameter set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    /// tfhe-rs's default.
    Default,
    /// The same with n = 16 and N = 512, for tests. **It is not secure.**
    Small,
    /// tfhe-rs's set with Gaussian noise.
    Gaussian,
    /// The default with a key switch on 32-bit words.
    Ks32,
}

impl Set {
    /// Every set.
    pub const ALL: [Self; 4] = [Self::Default, Self::Small, Self::Gaussian, Self::Ks32];

    /// In tfhe-rs's terms. A drive widens the words of KS32, which gives the default.
    pub const fn parameters(self) -> ClassicPBSParameters {
        match self {
            Self::Default | Self::Ks32 => PARAM_MESSAGE_2_CARRY_2_KS_PBS,
            Self::Gaussian => PARAM_MESSAGE_2_CARRY_2_KS_PBS_GAUSSIAN_2M128,
            Self::Small => ClassicPBSParameters {
                lwe_dimension: LweDimension(16),
                polynomial_size: PolynomialSize(512),
                ..PARAM_MESSAGE_2_CARRY_2_KS_PBS
            },
        }
    }

    /// The words of a ciphertext's block: the mask, then the body.
    pub(crate) const fn block_words(self) -> usize {
        self.parameters().glwe_dimension.0 * self.parameters().polynomial_size.0 + 1
    }

    /// As tfhe-rs makes keys for it.
    pub fn pattern(self) -> AtomicPatternParameters {
        match self {
            Self::Ks32 => PARAM_MESSAGE_2_CARRY_2_KS32_PBS_TUNIFORM_2M128.into(),
            _ => self.parameters().into(),
        }
    }

    /// The mark on its ciphertexts.
    pub(crate) fn kind(self) -> AtomicPatternKind {
        if self == Self::Ks32 { AtomicPatternKind::KeySwitch32 } else { self.parameters().atomic_pattern() }
    }

    /// The set to compare a key of these dimensions with, unless it is for KS32.
    pub(crate) fn nearest(lwe: LweDimension, polynomial: PolynomialSize) -> Self {
        let fits = |set: &Self| {
            (set.parameters().lwe_dimension, set.parameters().polynomial_size) == (lwe, polynomial)
        };
        Self::ALL.into_iter().find(fits).unwrap_or(Self::Default)
    }

    /// The set to compare a ciphertext with. One with Gaussian noise looks like the default's.
    pub(crate) fn of_ciphertext(is_small: bool, kind: AtomicPatternKind) -> Self {
        match kind {
            AtomicPatternKind::KeySwitch32 => Self::Ks32,
            _ if is_small => Self::Small,
            _ => Self::Default,
        }
    }
}

/// Everything that is not as the drive needs it.
#[derive(Default)]
pub(crate) struct Differences(Vec<String>);

impl Differences {
    pub fn compare<T: Parameter>(&mut self, what: &str, found: T, wanted: T) -> &mut Self {
        if found != wanted {
            self.0.push(format!("{what} {} (not {})", found.show(), wanted.show()));
        }
        self
    }

    pub fn finish(&self) -> Result<(), Error> {
        if self.0.is_empty() { Ok(()) } else { Err(Error::Unsupported(self.0.join(", "))) }
    }
}

pub(crate) const MULTI_BIT: &str = "multi-bit bootstrapping";

/// The ways to switch the modulus, by their names in errors.
#[derive(PartialEq)]
pub(crate) enum Switch {
    Standard,
    DriftTechnique,
    CenteredMean,
}

/// A parameter's value, as an error shows it. tfhe-rs's `Debug` forms show its internals, such as `PhantomData`.
pub(crate) trait Parameter: PartialEq {
    fn show(&self) -> String;
}

impl Parameter for u64 {
    fn show(&self) -> String {
        self.to_string()
    }
}

impl Parameter for usize {
    fn show(&self) -> String {
        self.to_string()
    }
}

impl Parameter for DynamicDistribution<u64> {
    fn show(&self) -> String {
        match self {
            Self::Gaussian(noise) => format!("Gaussian with standard deviation {:.3e}", noise.std),
            Self::TUniform(noise) => format!("TUniform with bound 2^{}", noise.bound_log2()),
        }
    }
}

impl Parameter for CiphertextModulus {
    fn show(&self) -> String {
        match if self.is_native_modulus() { 1 << 64 } else { self.get_custom_modulus() } {
            modulus if modulus.is_power_of_two() => format!("2^{}", modulus.ilog2()),
            modulus => modulus.to_string(),
        }
    }
}

impl Parameter for EncryptionKeyChoice {
    fn show(&self) -> String {
        match self {
            Self::Big => "Big",
            Self::Small => "Small",
        }
        .to_owned()
    }
}

impl Parameter for PBSOrder {
    fn show(&self) -> String {
        match self {
            Self::KeyswitchBootstrap => "key switch, then bootstrap",
            Self::BootstrapKeyswitch => "bootstrap, then key switch",
        }
        .to_owned()
    }
}

impl Parameter for AtomicPatternKind {
    fn show(&self) -> String {
        match self {
            Self::Standard(order) => order.show(),
            Self::KeySwitch32 => "KS32".to_owned(),
        }
    }
}

impl Parameter for Switch {
    fn show(&self) -> String {
        match self {
            Self::Standard => "Standard",
            Self::DriftTechnique => "DriftTechnique",
            Self::CenteredMean => "CenteredMean",
        }
        .to_owned()
    }
}
