//! Bootstraps and keys by tfhe-rs on this machine's CPU: the oracle for a drive's bits, and the peer for its speed.

mod fhew;
mod unit;
mod wide;

use std::hint::black_box;

use tfhe::core_crypto::prelude::*;
use torusdrive_protocol::BlindRotation;

pub use self::wide::Reference64;
use crate::parameters::{MODULUS, Sizes, gaussian, need_32_bits};
use crate::secret_key::randomness;
use crate::{Ciphertext, Error, EvaluationKey, SecretKey, TestVector};

/// How tfhe-rs multiplies polynomials.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// In integers, as a drive does. It is Karatsuba's method, which takes minutes at the paper's size.
    Exact,
    /// Its usual floating-point FFT.
    Fft,
}

enum BootstrapKey {
    Exact(LweBootstrapKeyOwned<u32>),
    Fft(FourierLweBootstrapKeyOwned),
}

/// A 32-bit evaluation key held in memory by tfhe-rs.
pub struct Reference {
    key: EvaluationKey,
    bootstrap: BootstrapKey,
    switch: LweKeyswitchKeyOwned<u32>,
}

impl Reference {
    /// Reads the whole key into memory.
    pub fn new(key: &EvaluationKey, method: Method) -> Result<Self, Error> {
        need_32_bits(key.key_set(), "this reference")?;
        if method == Method::Fft && key.key_set().ggsws_in_a_step() > 1 {
            return Err(Error::NoPeer { what: "FFT bootstrap", key_set: key.key_set() });
        }
        let (standard, switch) = key.load()?;
        let bootstrap = match method {
            Method::Exact => BootstrapKey::Exact(standard),
            Method::Fft => BootstrapKey::Fft(fourier(&standard, key.key_set().into())),
        };
        Ok(Self { key: key.clone(), bootstrap, switch })
    }

    /// Blind rotation, sample extraction and key switch, on one thread.
    pub fn bootstrap(&self, input: &Ciphertext, table: &TestVector) -> Result<Ciphertext, Error> {
        let (key_set, key_tag) = (self.key.key_set(), self.key.key_tag());
        input.check_key(key_set, key_tag)?;
        if table.key_set() != key_set {
            return Err(Error::KeySetMismatch { expected: key_set, found: table.key_set() });
        }
        let sizes = Sizes::from(key_set);
        let sample = LweCiphertext::from_container(input.words(), MODULUS);
        let modulus = CiphertextModulusLog(key_set.switched_modulus().ilog2() as usize);
        let switched = lwe_ciphertext_modulus_switch(sample, modulus);
        let mut accumulator =
            GlweCiphertext::from_container(table.words().to_vec(), sizes.polynomial, MODULUS);
        match &self.bootstrap {
            BootstrapKey::Exact(key) => match key_set.blind_rotation {
                BlindRotation::Cmux => blind_rotate_karatsuba_assign(&switched, &mut accumulator, key),
                BlindRotation::Fhew => fhew::blind_rotate(&switched, &mut accumulator, key),
                _ => unit::blind_rotate(&switched, &mut accumulator, key, key_set.ggsws_in_a_step()),
            },
            BootstrapKey::Fft(key) => blind_rotate_assign(&switched, &mut accumulator, key),
        }
        let mut extracted = LweCiphertext::new(0, sizes.extracted.to_lwe_size(), MODULUS);
        extract_lwe_sample_from_glwe_ciphertext(&accumulator, &mut extracted, MonomialDegree(0));
        let mut output = LweCiphertext::new(0, sizes.lwe.to_lwe_size(), MODULUS);
        keyswitch_lwe_ciphertext(&self.switch, &extracted, &mut output);
        Ciphertext::from_words(key_set, key_tag, table.output(), output.into_container())
    }
}

fn fourier(standard: &LweBootstrapKeyOwned<u32>, s: Sizes) -> FourierLweBootstrapKeyOwned {
    let mut fourier = FourierLweBootstrapKey::new(s.lwe, s.glwe, s.polynomial, s.base_log, s.levels);
    par_convert_standard_lwe_bootstrap_key_to_fourier(standard, &mut fourier);
    fourier
}

/// Does a share of the work of tfhe-rs's own key generation, for timing, and drops the result: the bootstrapping key
/// and the key-switching key for the first 1/`shares` of their input keys' bits, rounded down. Every bit costs the
/// same. tfhe-rs makes the first key on the current rayon pool, and the second on one thread.
pub fn generate_share_of_keys(secret: &SecretKey, shares: usize) -> Result<(), Error> {
    need_32_bits(secret.key_set(), "timing key generation")?;
    if secret.key_set().ggsws_in_a_step() > 1 {
        return Err(Error::NoPeer { what: "key generation", key_set: secret.key_set() });
    }
    let sizes = Sizes::from(secret.key_set());
    let (lwe, glwe, mut generator) = (secret.lwe(), secret.glwe(), randomness());
    // In chunks, so that the system's time to supply fresh memory does not count against tfhe-rs.
    for bits in lwe.as_ref()[..sizes.lwe.0 / shares].chunks(16) {
        black_box(par_allocate_and_generate_new_lwe_bootstrap_key(
            &LweSecretKey::from_container(bits),
            &glwe,
            sizes.base_log,
            sizes.levels,
            gaussian(secret.glwe_noise),
            MODULUS,
            &mut generator,
        ));
    }
    for bits in glwe.as_ref()[..sizes.extracted.0 / shares].chunks(512) {
        black_box(allocate_and_generate_new_lwe_keyswitch_key(
            &LweSecretKey::from_container(bits),
            &lwe,
            sizes.ks_base_log,
            sizes.ks_levels,
            gaussian(secret.lwe_noise),
            MODULUS,
            &mut generator,
        ));
    }
    Ok(())
}
