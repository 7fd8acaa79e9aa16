//! The oracle on the 64-bit torus.

use tfhe::core_crypto::prelude::*;
use torusdrive_protocol::{KeySet, NTT_MODULUS, Torus};

use crate::parameters::Sizes;
use crate::{Error, EvaluationKey};

const MODULUS: CiphertextModulus<u64> = CiphertextModulus::new_native();

/// A 64-bit evaluation key held in memory by tfhe-rs.
pub struct Reference64 {
    key_set: KeySet,
    bootstrap: NttLweBootstrapKeyOwned<u64>,
    switch: LweKeyswitchKeyOwned<u64>,
}

impl Reference64 {
    /// Reads the bootstrapping key and the key-switching key into memory.
    pub fn new(key: &EvaluationKey) -> Result<Self, Error> {
        let (key_set, s) = (key.key_set(), Sizes::from(key.key_set()));
        if key_set.torus != Torus::Bits64 {
            return Err(Error::Needs64Bits { what: "this reference", key_set });
        }
        let (standard, switch) = key.load()?;
        let prime = CiphertextModulus::new(NTT_MODULUS.into());
        let mut bootstrap =
            NttLweBootstrapKey::new(0, s.lwe, s.glwe, s.polynomial, s.base_log, s.levels, prime);
        convert_standard_lwe_bootstrap_key_to_ntt64(&standard, &mut bootstrap, NttLweBootstrapKeyOption::Raw);
        Ok(Self { key_set, bootstrap, switch })
    }

    /// Key switch, centred modulus switch, blind rotation and sample extraction, on one thread. The words are those
    /// of the drive's registers.
    ///
    /// tfhe-rs's `programmable_bootstrap_ntt64_bnf_lwe_ciphertext` will not do: its modulus switch is not centred.
    pub fn bootstrap(&self, sample: &[u64], test_vector: &[u64]) -> Result<Vec<u64>, Error> {
        self.extract(sample, test_vector, 0)
    }

    /// The same, with the sample extracted at any coefficient below N.
    pub fn extract(
        &self,
        sample: &[u64],
        test_vector: &[u64],
        coefficient: usize,
    ) -> Result<Vec<u64>, Error> {
        for (words, bytes) in
            [(sample, self.key_set.sample_bytes()), (test_vector, self.key_set.test_vector_bytes())]
        {
            if words.len() != bytes as usize / 8 {
                return Err(Error::Length { expected: bytes as usize / 8, found: words.len() });
            }
        }
        let sizes = Sizes::from(self.key_set);
        let mut short = LweCiphertext::new(0, sizes.lwe.to_lwe_size(), MODULUS);
        keyswitch_lwe_ciphertext(&self.switch, &LweCiphertext::from_container(sample, MODULUS), &mut short);
        let log_modulus = sizes.polynomial.to_blind_rotation_input_modulus_log();
        let switched = lwe_ciphertext_centered_binary_modulus_switch::<_, usize, _>(short, log_modulus);
        let mut accumulator = GlweCiphertext::from_container(test_vector.to_vec(), sizes.polynomial, MODULUS);
        blind_rotate_ntt64_bnf_assign(&switched, &mut accumulator, &self.bootstrap);
        let mut output = LweCiphertext::new(0, sizes.extracted.to_lwe_size(), MODULUS);
        extract_lwe_sample_from_glwe_ciphertext(&accumulator, &mut output, MonomialDegree(coefficient));
        Ok(output.into_container())
    }
}
