//! All that decides the bits of a bootstrap.

use std::fmt;

use zerocopy::transmute;

use crate::error::require;
use crate::{FormatError, NTT_MODULUS, raw};

pub(crate) const SCHEME_TFHE: u8 = 1;

/// The dimensions and gadgets of a TFHE key set on the 32-bit torus.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct KeySet {
    /// n: mask words in a sample.
    pub lwe_dimension: u32,
    /// k: mask polynomials in a ring sample.
    pub glwe_dimension: u8,
    /// log2 N.
    pub log_polynomial_size: u8,
    /// log2 Bg: bits in a digit of the blind rotation's gadget.
    pub base_log: u8,
    /// l: digits of the blind rotation's gadget.
    pub levels: u8,
    /// Bits in a digit of the key switch's gadget.
    pub ks_base_log: u8,
    /// t: digits of the key switch's gadget.
    pub ks_levels: u8,
}

impl KeySet {
    /// Bytes on the wire.
    pub const BYTES: usize = 64;

    /// A key set of dimensions n, k and log2 N, with gadgets given as (bits in a digit, digits).
    pub const fn torus32(n: u32, k: u8, log_n: u8, rotation: (u8, u8), key_switch: (u8, u8)) -> Self {
        Self {
            lwe_dimension: n,
            glwe_dimension: k,
            log_polynomial_size: log_n,
            base_log: rotation.0,
            levels: rotation.1,
            ks_base_log: key_switch.0,
            ks_levels: key_switch.1,
        }
    }

    /// N: coefficients in a polynomial.
    pub fn polynomial_size(&self) -> usize {
        1 << self.log_polynomial_size
    }

    /// Bytes in a TLWE sample.
    pub fn sample_bytes(&self) -> u64 {
        (u64::from(self.lwe_dimension) + 1) * 4
    }

    /// Bytes in a test vector.
    pub fn test_vector_bytes(&self) -> u64 {
        self.ring_words() * 4
    }

    /// Bytes in the transformed bootstrapping key.
    pub fn bkntt_bytes(&self) -> u64 {
        let rows = u64::from(self.levels) * (u64::from(self.glwe_dimension) + 1);
        u64::from(self.lwe_dimension) * rows * self.ring_words() * 8
    }

    /// Bytes in the key-switching key.
    pub fn ksk_bytes(&self) -> u64 {
        let mask_words = u64::from(self.glwe_dimension) << self.log_polynomial_size;
        mask_words * u64::from(self.ks_levels) * self.sample_bytes()
    }

    fn ring_words(&self) -> u64 {
        (u64::from(self.glwe_dimension) + 1) << self.log_polynomial_size
    }

    /// The wire form.
    pub fn encode(&self) -> [u8; Self::BYTES] {
        transmute!(self.to_raw())
    }

    /// Reads the wire form. Its limits (n to 65,536, k to 8, N to 2^17) keep every size within 64 bits.
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        const WHAT: &str = "key set";
        let raw: raw::KeySet = raw::read(WHAT, bytes)?;
        let set = Self::torus32(
            raw.lwe_dimension,
            raw.glwe_dimension,
            raw.log_polynomial_size,
            (raw.base_log, raw.levels),
            (raw.ks_base_log, raw.ks_levels),
        );
        for ((name, found), (_, wanted)) in raw.fields().into_iter().zip(set.to_raw().fields()) {
            require(found == wanted, WHAT, name, found)?;
        }
        require((1..=65_536).contains(&set.lwe_dimension), WHAT, "LWE dimension", set.lwe_dimension)?;
        require((1..=8).contains(&set.glwe_dimension), WHAT, "GLWE dimension", set.glwe_dimension)?;
        require((1..=17).contains(&set.log_polynomial_size), WHAT, "log2 N", set.log_polynomial_size)?;
        for (bits, digits) in [(set.base_log, set.levels), (set.ks_base_log, set.ks_levels)] {
            let width = u64::from(bits) * u64::from(digits);
            require((1..32).contains(&width), WHAT, "gadget width", width)?;
        }
        if raw.reserved != [0; 40] {
            return Err(FormatError::Reserved { what: WHAT });
        }
        Ok(set)
    }

    pub(crate) fn to_raw(self) -> raw::KeySet {
        raw::KeySet {
            scheme: SCHEME_TFHE,
            torus_bits: 32,
            blind_rotation: 0,
            modulus_switch: 0,
            key_switch_order: 0,
            unrolling: 1,
            glwe_dimension: self.glwe_dimension,
            log_polynomial_size: self.log_polynomial_size,
            lwe_dimension: self.lwe_dimension,
            base_log: self.base_log,
            levels: self.levels,
            ks_base_log: self.ks_base_log,
            ks_levels: self.ks_levels,
            ntt_modulus: NTT_MODULUS,
            reserved: [0; 40],
        }
    }
}

impl raw::KeySet {
    pub(crate) fn fields(&self) -> [(&'static str, u64); 14] {
        [
            ("scheme", self.scheme.into()),
            ("torus width", self.torus_bits.into()),
            ("blind rotation", self.blind_rotation.into()),
            ("modulus switch", self.modulus_switch.into()),
            ("key-switch order", self.key_switch_order.into()),
            ("unrolling", self.unrolling.into()),
            ("GLWE dimension", self.glwe_dimension.into()),
            ("log2 N", self.log_polynomial_size.into()),
            ("LWE dimension", self.lwe_dimension.into()),
            ("gadget base", self.base_log.into()),
            ("gadget levels", self.levels.into()),
            ("key-switch base", self.ks_base_log.into()),
            ("key-switch levels", self.ks_levels.into()),
            ("NTT modulus", self.ntt_modulus),
        ]
    }
}

impl fmt::Display for KeySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lwe_dimension: n, glwe_dimension: k, base_log, levels, ks_base_log, ks_levels, .. } = self;
        let size = self.polynomial_size();
        write!(f, "n={n} N={size} k={k} Bg=2^{base_log} l={levels} t={ks_levels} in base 2^{ks_base_log}")
    }
}
