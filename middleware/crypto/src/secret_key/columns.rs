//! Encrypts and decrypts whole columns, of any type.

use rayon::prelude::*;
use tfhe::core_crypto::prelude::*;
use torusdrive_stock::Client;
use zerocopy::IntoBytes;

use crate::column::words_of;
use crate::parameters::MODULUS;
use crate::{Column, Error, EvaluationKey, Plain, SecretKey, Type, tag};

/// A block's value starts at this bit. Its two bits are followed by two of carry and one of padding.
const BLOCK_SHIFT: u32 = 59;

impl SecretKey {
    /// Encrypts one or more values, each of which must be of type `ty`.
    pub fn encrypt_column(&self, ty: Type, values: &[Plain]) -> Result<Column, Error> {
        self.check_type(ty)?;
        if values.is_empty() {
            return Err(Error::NoRows);
        }
        let row_bytes = ty.samples() * self.key_set.sample_bytes() as usize;
        let total = (row_bytes as u64).saturating_mul(values.len() as u64);
        if total > Column::MAX_BYTES {
            return Err(Error::TooLarge(total));
        }
        for (index, &value) in values.iter().enumerate() {
            ty.check(value).map_err(|error| error.in_row(index, values.len()))?;
        }
        let mut bytes = vec![0; total as usize];
        bytes
            .par_chunks_mut(row_bytes)
            .zip(values)
            .try_for_each(|(row, &value)| self.fill(row, ty, value))?;
        Column::from_bytes(self.key_set, self.key_tag, ty, bytes)
    }

    /// Decrypts each row. Real numbers come with their noise. An integer whose blocks are not clean is an error,
    /// as all but one block in 8 are under a wrong key.
    pub fn decrypt_column(&self, column: &Column) -> Result<Vec<Plain>, Error> {
        let (ty, phases) = (column.ty(), self.whole_phases(column)?);
        let value = |(index, phases): (usize, &[u64])| match ty {
            Type::Real(encoding) => Ok(Plain::Real(encoding.decode((phases[0] >> 32) as u32))),
            _ => integer(ty, phases)
                .map(Plain::Integer)
                .ok_or_else(|| Error::Garbled.in_row(index, column.rows())),
        };
        phases.chunks(ty.samples()).enumerate().map(value).collect()
    }

    /// Each sample's phase, its message with its noise, as a part of the torus in `-0.5..0.5`.
    pub fn phases(&self, column: &Column) -> Result<Vec<f64>, Error> {
        // Only as many bits as a double holds, so that none rounds up to 0.5.
        let part = |phase: u64| (phase.cast_signed() >> 10) as f64 / (1u64 << 54) as f64;
        Ok(self.whole_phases(column)?.into_iter().map(part).collect())
    }

    /// Fails unless `evaluation` belongs to this key. A 64-bit key may have no tag, so it is put to the test.
    pub fn check_pair(&self, evaluation: &EvaluationKey) -> Result<(), Error> {
        let key_set = evaluation.key_set();
        if !self.key_set.shares_samples(&key_set) {
            return Err(Error::KeySetMismatch { expected: self.key_set, found: key_set });
        }
        let theirs = tag::of_secret(key_set, evaluation.key_tag());
        let paired = match self.client() {
            Some(client) => tag::check(self.key_tag, theirs).is_ok() && opens(client, evaluation)?,
            None => self.key_tag == theirs,
        };
        if paired { Ok(()) } else { Err(Error::NotAPair) }
    }

    pub(super) fn check_type(&self, ty: Type) -> Result<(), Error> {
        if ty.torus() == self.key_set.torus {
            Ok(())
        } else {
            Err(Error::WrongTorus { ty, key_set: self.key_set })
        }
    }

    fn fill(&self, row: &mut [u8], ty: Type, value: Plain) -> Result<(), Error> {
        match (ty, self.client(), value.integer()) {
            (Type::Real(encoding), ..) => {
                row.copy_from_slice(self.encrypt(value.real(), encoding)?.words().as_bytes())
            }
            (_, Some(client), Some(value)) => {
                for (index, block) in row.chunks_mut(self.key_set.sample_bytes() as usize).enumerate() {
                    block.copy_from_slice(client.encrypt_block((value >> (2 * index)) as u64 & 3).as_bytes());
                }
            }
            _ => unreachable!("the type and the value were checked"),
        }
        Ok(())
    }

    /// On the 64-bit torus, whichever the column's is.
    fn whole_phases(&self, column: &Column) -> Result<Vec<u64>, Error> {
        column.check_key(self.key_set, self.key_tag)?;
        let one = |sample: &[u8]| match self.client() {
            Some(client) => phase(client.ring_bits(), &words_of(sample)),
            None => {
                let sample = LweCiphertext::from_container(words_of::<u32>(sample), MODULUS);
                u64::from(decrypt_lwe_ciphertext(&self.lwe(), &sample).0) << 32
            }
        };
        Ok(column.bytes().chunks(self.key_set.sample_bytes() as usize).map(one).collect())
    }
}

fn phase(bits: &[u64], sample: &[u64]) -> u64 {
    let sample = LweCiphertext::from_container(sample, CiphertextModulus::new_native());
    decrypt_lwe_ciphertext(&LweSecretKey::from_container(bits), &sample).0
}

/// The value of these blocks, if they are clean.
fn integer(ty: Type, phases: &[u64]) -> Option<i128> {
    let all = ty.integers()?;
    let unsigned = phases.iter().rev().try_fold(0, |value, phase| {
        let digit = phase.wrapping_add(1 << (BLOCK_SHIFT - 1)) >> BLOCK_SHIFT;
        (digit < 4).then_some(value << 2 | i128::from(digit))
    })?;
    let negative = matches!(ty, Type::Int(_)) && unsigned > *all.end();
    Some(if negative { unsigned + 2 * all.start() } else { unsigned }).filter(|value| all.contains(value))
}

/// Whether the start of the key-switching key decrypts to this client's ring key, which tests both of its keys.
fn opens(client: &Client, evaluation: &EvaluationKey) -> Result<bool, Error> {
    const BITS: usize = 128;
    /// The noise is within 2^45.
    const TOLERANCE: u64 = 1 << 47;
    let set = evaluation.key_set();
    let (levels, words) = (usize::from(set.ks_levels), set.lwe_dimension as usize + 1);
    let start = evaluation.start_of_ksk(BITS * levels * words)?;
    Ok(start.chunks(levels * words).zip(client.ring_bits()).all(|(samples, bit)| {
        // The last level is the most significant.
        let error = phase(client.lwe_bits(), &samples[(levels - 1) * words..])
            .wrapping_sub(bit << (64 - set.ks_base_log));
        error.cast_signed().unsigned_abs() < TOLERANCE
    }))
}
