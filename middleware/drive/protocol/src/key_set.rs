//! All that decides the bits of a bootstrap.

use std::fmt;

use zerocopy::transmute;

use crate::error::require;
use crate::{FHEW_MODULUS, FormatError, NTT_MODULUS, raw};

pub(crate) const SCHEME_TFHE: u8 = 1;
pub(crate) const SCHEME_FHEW: u8 = 2;
pub(crate) const ROTATION_UNIT: u8 = 2;
pub(crate) const ROTATION_FHEW: u8 = 3;
pub(crate) const SWITCH_TO_FHEW: u8 = 2;

/// The width of a word, which also decides the order of a bootstrap's steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Torus {
    /// The platform paper's: blind rotation, then the key switch.
    Bits32 = 32,
    /// tfhe-rs's: the key switch, then a centred modulus switch and blind rotation.
    Bits64 = 64,
}

/// What a step of the blind rotation does. All but the first need the 32-bit torus and k = 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlindRotation {
    /// TFHE's CMux.
    Cmux,
    /// UNIT's, which multiplies by X^a - 1 after the external product.
    Unit,
    /// UNIT's with key unrolling: two mask words and three GGSWs in a step. n is even.
    UnitUnrolled,
    /// FHEW's accumulation modulo [`FHEW_MODULUS`], with ternary keys, N = 1024 and four digits of 7 bits.
    Fhew,
}

impl BlindRotation {
    /// q: FHEW rounds a sample to this many steps of the torus.
    pub const FHEW_SAMPLE_MODULUS: usize = 512;
    /// B_r: the base in which such a word has two digits, each of which picks a step's GGSW.
    pub const FHEW_DIGIT_BASE: usize = 23;
}

/// The dimensions and gadgets of a key set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct KeySet {
    /// The width of its words.
    pub torus: Torus,
    /// What a step of its blind rotation does.
    pub blind_rotation: BlindRotation,
    /// n: mask words in the sample that a blind rotation reads.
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
    /// Bits in a digit of a selector's gadget. This and the next three are 0 without circuit bootstrapping.
    pub circuit_base_log: u8,
    /// Digits of a selector's gadget.
    pub circuit_levels: u8,
    /// Bits in a digit of the private key switch's gadget.
    pub private_base_log: u8,
    /// Digits of the private key switch's gadget.
    pub private_levels: u8,
    /// Whether its samples carry the mark of tfhe-rs's 32-bit key switch. Only files record this, since a drive
    /// [computes alike](KeySet::on_drive) with and without it.
    pub is_ks32: bool,
}

impl KeySet {
    /// Bytes on the wire.
    pub const BYTES: usize = 64;

    /// A key set of dimensions n, k and log2 N, with gadgets given as (bits in a digit, digits).
    pub const fn torus32(n: u32, k: u8, log_n: u8, rotation: (u8, u8), key_switch: (u8, u8)) -> Self {
        Self {
            torus: Torus::Bits32,
            blind_rotation: BlindRotation::Cmux,
            lwe_dimension: n,
            glwe_dimension: k,
            log_polynomial_size: log_n,
            base_log: rotation.0,
            levels: rotation.1,
            ks_base_log: key_switch.0,
            ks_levels: key_switch.1,
            circuit_base_log: 0,
            circuit_levels: 0,
            private_base_log: 0,
            private_levels: 0,
            is_ks32: false,
        }
    }

    /// As [`KeySet::torus32`], on the 64-bit torus.
    pub const fn torus64(n: u32, k: u8, log_n: u8, rotation: (u8, u8), key_switch: (u8, u8)) -> Self {
        Self { torus: Torus::Bits64, ..Self::torus32(n, k, log_n, rotation, key_switch) }
    }

    /// Gives a 32-bit key set another blind rotation.
    pub const fn with_blind_rotation(self, blind_rotation: BlindRotation) -> Self {
        Self { blind_rotation, ..self }
    }

    /// Adds circuit bootstrapping to a 64-bit key set, with the gadgets of selectors and of the private key switch.
    pub const fn with_circuit_bootstrap(self, circuit: (u8, u8), private: (u8, u8)) -> Self {
        Self {
            circuit_base_log: circuit.0,
            circuit_levels: circuit.1,
            private_base_log: private.0,
            private_levels: private.1,
            ..self
        }
    }

    /// Whether it has a PrvKSKNTT, and so can run `circuitbootstrap` and `lookup`.
    pub fn has_circuit_bootstrap(&self) -> bool {
        self.circuit_levels != 0
    }

    /// Marks a 64-bit key set as one of tfhe-rs's KS32 sets.
    pub const fn with_ks32(self) -> Self {
        Self { is_ks32: true, ..self }
    }

    /// As a drive is told of it.
    pub const fn on_drive(self) -> Self {
        Self { is_ks32: false, ..self }
    }

    /// Whether samples of one have the form of the other's. On the 64-bit torus, that depends only on the ring.
    pub fn shares_samples(&self, other: &Self) -> bool {
        let ring = |set: &Self| (set.torus, set.glwe_dimension, set.log_polynomial_size, set.is_ks32);
        self == other || (self.torus == Torus::Bits64 && ring(self) == ring(other))
    }

    /// Whether one secret key suits both.
    pub fn shares_secret(&self, other: &Self) -> bool {
        self.shares_samples(other) && self.lwe_dimension == other.lwe_dimension
    }

    /// Bytes in a word of the torus.
    pub fn word_bytes(&self) -> u64 {
        self.torus as u64 / 8
    }

    /// N: coefficients in a polynomial.
    pub fn polynomial_size(&self) -> usize {
        1 << self.log_polynomial_size
    }

    /// Bytes in a TLWE sample.
    pub fn sample_bytes(&self) -> u64 {
        let mask_words = match self.torus {
            Torus::Bits32 => self.lwe_dimension.into(),
            Torus::Bits64 => self.extracted_mask_words(),
        };
        (mask_words + 1) * self.word_bytes()
    }

    /// Bytes in a test vector.
    pub fn test_vector_bytes(&self) -> u64 {
        self.ring_words() * self.word_bytes()
    }

    /// On the 64-bit torus, what to add to a sample's body so that a bootstrap extracts this coefficient, and not the
    /// first. It adds exactly that much to the last rotation.
    pub fn turn_to(&self, coefficient: u32) -> u64 {
        u64::from(coefficient) << (63 - self.log_polynomial_size)
    }

    /// Bytes in the table of a `lookup` with this many bits.
    pub fn lookup_table_bytes(&self, bits: u8) -> u64 {
        8 << bits.max(self.log_polynomial_size)
    }

    /// The steps of a blind rotation.
    pub fn steps(&self) -> u64 {
        let n = u64::from(self.lwe_dimension);
        match self.blind_rotation {
            BlindRotation::Cmux | BlindRotation::Unit => n,
            BlindRotation::UnitUnrolled => n / 2,
            BlindRotation::Fhew => 2 * n,
        }
    }

    /// The GGSWs that the bootstrapping key has for each step.
    pub fn ggsws_in_a_step(&self) -> usize {
        match self.blind_rotation {
            BlindRotation::Cmux | BlindRotation::Unit => 1,
            BlindRotation::UnitUnrolled => 3,
            BlindRotation::Fhew => BlindRotation::FHEW_DIGIT_BASE,
        }
    }

    /// The steps of the torus to which the modulus switch rounds.
    pub fn switched_modulus(&self) -> usize {
        if self.is_fhew() { BlindRotation::FHEW_SAMPLE_MODULUS } else { 2 * self.polynomial_size() }
    }

    /// Words in the bootstrapping key.
    pub fn bkntt_words(&self) -> u64 {
        let rows = u64::from(self.levels) * (u64::from(self.glwe_dimension) + 1);
        self.steps() * self.ggsws_in_a_step() as u64 * rows * self.ring_words()
    }

    /// Bytes in the transformed bootstrapping key.
    pub fn bkntt_bytes(&self) -> u64 {
        self.bkntt_words() * if self.is_fhew() { 4 } else { 8 }
    }

    /// Whether its scheme is FHEW, and not TFHE.
    pub fn is_fhew(&self) -> bool {
        self.blind_rotation == BlindRotation::Fhew
    }

    /// Bytes in the key-switching key.
    pub fn ksk_bytes(&self) -> u64 {
        let row_bytes = (u64::from(self.lwe_dimension) + 1) * self.word_bytes();
        self.extracted_mask_words() * u64::from(self.ks_levels) * row_bytes
    }

    /// Bytes in the transformed private key-switching key, or 0 if it has none.
    pub fn prvkskntt_bytes(&self) -> u64 {
        let rows = (self.extracted_mask_words() + 1) * u64::from(self.private_levels);
        (u64::from(self.glwe_dimension) + 1) * rows * self.ring_words() * 8
    }

    /// The samples in a full pack. This and the next two are for the key set of compression keys, whose n is the mask
    /// words of a pack.
    pub fn pack_samples(&self) -> u64 {
        u64::from(self.lwe_dimension) / 4
    }

    /// Bytes in the packs of so many samples.
    pub fn packed_bytes(&self, samples: u64) -> u64 {
        let bits = 5 * self.pack_samples() * (u64::from(self.log_polynomial_size) + 1);
        samples.div_ceil(self.pack_samples()).saturating_mul(bits.div_ceil(64) * 8)
    }

    /// Bytes in the key for `pack`.
    pub fn packksk_bytes(&self) -> u64 {
        self.extracted_mask_words() * u64::from(self.ks_levels) * 5 * self.pack_samples() * 8
    }

    fn extracted_mask_words(&self) -> u64 {
        u64::from(self.glwe_dimension) << self.log_polynomial_size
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
        let mut set = Self::torus32(
            raw.lwe_dimension,
            raw.glwe_dimension,
            raw.log_polynomial_size,
            (raw.base_log, raw.levels),
            (raw.ks_base_log, raw.ks_levels),
        );
        let circuit_gadgets =
            [(raw.circuit_base_log, raw.circuit_levels), (raw.private_base_log, raw.private_levels)];
        if raw.torus_bits == Torus::Bits64 as u8 {
            set.torus = Torus::Bits64;
            set = set.with_circuit_bootstrap(circuit_gadgets[0], circuit_gadgets[1]);
            set.is_ks32 = raw.reserved[0] == 1;
        } else {
            set.blind_rotation = match (raw.blind_rotation, raw.unrolling) {
                (ROTATION_UNIT, 2) => BlindRotation::UnitUnrolled,
                (ROTATION_UNIT, _) => BlindRotation::Unit,
                (ROTATION_FHEW, _) => BlindRotation::Fhew,
                _ => BlindRotation::Cmux,
            };
        }
        for ((name, found), (_, wanted)) in raw.fields().into_iter().zip(set.to_raw().fields()) {
            require(found == wanted, WHAT, name, found)?;
        }
        require((1..=65_536).contains(&set.lwe_dimension), WHAT, "LWE dimension", set.lwe_dimension)?;
        require((1..=8).contains(&set.glwe_dimension), WHAT, "GLWE dimension", set.glwe_dimension)?;
        require((1..=17).contains(&set.log_polynomial_size), WHAT, "log2 N", set.log_polynomial_size)?;
        let circuit_gadgets = circuit_gadgets.into_iter().filter(|_| circuit_gadgets != [(0, 0); 2]);
        for (bits, digits) in
            [(set.base_log, set.levels), (set.ks_base_log, set.ks_levels)].into_iter().chain(circuit_gadgets)
        {
            let width = u64::from(bits) * u64::from(digits);
            require((1..set.torus as u64).contains(&width), WHAT, "gadget width", width)?;
            require(bits < 32, WHAT, "digit width", bits)?;
        }
        require(set.suits_its_rotation(), WHAT, "blind rotation for these dimensions", raw.blind_rotation)?;
        if raw.reserved != set.to_raw().reserved {
            return Err(FormatError::Reserved { what: WHAT });
        }
        Ok(set)
    }

    fn suits_its_rotation(&self) -> bool {
        match self.blind_rotation {
            BlindRotation::Cmux => true,
            _ if self.glwe_dimension != 1 => false,
            BlindRotation::Unit => true,
            BlindRotation::UnitUnrolled => self.lwe_dimension.is_multiple_of(2),
            BlindRotation::Fhew => (self.log_polynomial_size, self.base_log, self.levels) == (10, 7, 4),
        }
    }

    pub(crate) fn to_raw(self) -> raw::KeySet {
        let variant = u8::from(self.torus == Torus::Bits64);
        let tfhe = |rotation| (SCHEME_TFHE, rotation, variant, NTT_MODULUS);
        let (scheme, blind_rotation, modulus_switch, ntt_modulus) = match self.blind_rotation {
            BlindRotation::Cmux => tfhe(variant),
            BlindRotation::Unit | BlindRotation::UnitUnrolled => tfhe(ROTATION_UNIT),
            BlindRotation::Fhew => (SCHEME_FHEW, ROTATION_FHEW, SWITCH_TO_FHEW, FHEW_MODULUS.into()),
        };
        raw::KeySet {
            scheme,
            torus_bits: self.torus as u8,
            blind_rotation,
            modulus_switch,
            key_switch_order: variant,
            unrolling: 1 + u8::from(self.blind_rotation == BlindRotation::UnitUnrolled),
            glwe_dimension: self.glwe_dimension,
            log_polynomial_size: self.log_polynomial_size,
            lwe_dimension: self.lwe_dimension,
            base_log: self.base_log,
            levels: self.levels,
            ks_base_log: self.ks_base_log,
            ks_levels: self.ks_levels,
            ntt_modulus,
            circuit_base_log: self.circuit_base_log,
            circuit_levels: self.circuit_levels,
            private_base_log: self.private_base_log,
            private_levels: self.private_levels,
            reserved: std::array::from_fn(|byte| u8::from(byte == 0 && self.is_ks32)),
        }
    }
}

impl raw::KeySet {
    pub(crate) fn fields(&self) -> [(&'static str, u64); 18] {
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
            ("selector base", self.circuit_base_log.into()),
            ("selector levels", self.circuit_levels.into()),
            ("private key-switch base", self.private_base_log.into()),
            ("private key-switch levels", self.private_levels.into()),
        ]
    }
}

impl fmt::Display for KeySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lwe_dimension: n, glwe_dimension: k, base_log, levels, ks_base_log, ks_levels, .. } = self;
        let size = self.polynomial_size();
        write!(f, "n={n} N={size} k={k} Bg=2^{base_log} l={levels} t={ks_levels} in base 2^{ks_base_log}")?;
        f.write_str(if self.is_ks32 { " (KS32)" } else { "" })?;
        match (self.torus, self.has_circuit_bootstrap()) {
            (Torus::Bits32, _) => f.write_str(match self.blind_rotation {
                BlindRotation::Cmux => "",
                BlindRotation::Unit => " with UNIT's blind rotation",
                BlindRotation::UnitUnrolled => " with UNIT's unrolled blind rotation",
                BlindRotation::Fhew => " with FHEW's blind rotation",
            }),
            (_, false) => f.write_str(" on the 64-bit torus"),
            (_, true) => f.write_str(" on the 64-bit torus, with circuit bootstrapping"),
        }
    }
}
