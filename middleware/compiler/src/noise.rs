//! The noise that each step adds. Variances are in squared turns of the torus, for binary keys and uniform masks.

use torusdrive_crypto::Parameters;
use torusdrive_protocol::{KeySet, Torus};

#[derive(Clone, Copy)]
pub(crate) struct Noise(pub Parameters);

/// A gadget: the bits in a digit, and the digits.
#[derive(Clone, Copy)]
pub(crate) struct Gadget(pub u8, pub u8);

impl Gadget {
    /// The sum of the mean squares of a word's balanced digits.
    pub fn digit_squares(self) -> f64 {
        f64::from(self.1) * (4f64.powi(self.0.into()) + 2.0) / 12.0
    }

    /// The variance of what the digits leave of a word.
    pub fn rounding(self) -> f64 {
        0.25f64.powi(i32::from(self.0) * i32::from(self.1)) / 12.0
    }
}

impl Noise {
    /// Of a newly encrypted sample.
    pub fn fresh(self) -> f64 {
        if self.set().torus == Torus::Bits32 { self.0.lwe_noise() } else { self.0.glwe_noise() }.powi(2)
    }

    /// Of a blind rotation's result. Only the CMuxes of the key's ones round the accumulator.
    pub fn blind_rotation(self) -> f64 {
        let set = self.set();
        let gadget = Gadget(set.base_log, set.levels);
        let words = self.ring_key_bits() + set.polynomial_size() as f64;
        let from_key = words * gadget.digit_squares() * self.0.glwe_noise().powi(2);
        f64::from(set.lwe_dimension)
            * (from_key + gadget.rounding() * (1.0 + self.ring_key_bits() / 2.0) / 2.0)
    }

    /// What the key switch adds.
    pub fn key_switch(self) -> f64 {
        let gadget = Gadget(self.set().ks_base_log, self.set().ks_levels);
        self.ring_key_bits() * (gadget.digit_squares() * self.0.lwe_noise().powi(2) + gadget.rounding() / 2.0)
    }

    /// What rounding each word to one of 2N steps adds. Centring halves the mask's part.
    pub fn modulus_switch(self) -> f64 {
        let set = self.set();
        let share = if set.torus == Torus::Bits32 { 0.5 } else { 0.25 };
        (1.0 + share * f64::from(set.lwe_dimension)) / 12.0 / (2.0 * set.polynomial_size() as f64).powi(2)
    }

    /// k·N.
    pub fn ring_key_bits(self) -> f64 {
        f64::from(self.set().glwe_dimension) * self.set().polynomial_size() as f64
    }

    fn set(self) -> KeySet {
        self.0.key_set()
    }
}

/// log2 of a bound on the chance that a normal variable is this many deviations from its mean, on either side.
pub(crate) fn log2_tail(deviations: f64) -> f64 {
    let mills = (2.0 / std::f64::consts::PI).sqrt() / deviations;
    (mills.log2() - deviations.powi(2) / 2.0 * std::f64::consts::LOG2_E).min(0.0)
}
