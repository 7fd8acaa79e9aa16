//! Encrypts and decrypts whole columns, of any type.

use std::io::{Read, Write};

use rayon::prelude::*;
use tfhe::core_crypto::prelude::*;
use zerocopy::IntoBytes;

use super::randomness;
use crate::column::words_of;
use crate::domain::Extent;
use crate::parameters::{MODULUS, gaussian};
use crate::{Column, ColumnInfo, Domain, Error, ErrorBound, Metadata, Noise, Plain, SecretKey, Type};

/// A block's value starts at this bit. Its two bits are followed by two of carry and one of padding.
pub(crate) const BLOCK_SHIFT: u32 = 59;
/// A column streams in pieces of about this size, whose rows are encrypted in parallel.
const PIECE_BYTES: u64 = 16 << 20;

impl SecretKey {
    /// Encrypts one or more values, each of which must be of type `ty`. Their public domain is the
    /// [usual](Domain::usual) one.
    pub fn encrypt_column(&self, ty: Type, values: &[Plain]) -> Result<Column, Error> {
        self.encrypt_within(ty, &Domain::usual(ty), values)
    }

    /// The same, with a public domain that must hold the values. A program for that domain then takes the column also
    /// after it has been saved or stored.
    pub fn encrypt_within(&self, ty: Type, domain: &Domain, values: &[Plain]) -> Result<Column, Error> {
        let mut info = self.describe(ty, domain, values.len() as u64)?;
        let mut bytes = Column::room_for(&info)?;
        self.encrypt_to(&info, values, &mut bytes)?;
        info.metadata.extent = Extent::of(values);
        Column::new(info, bytes)
    }

    /// What will be public about a column of so many rows that this key encrypts.
    pub fn describe(&self, ty: Type, domain: &Domain, rows: u64) -> Result<ColumnInfo, Error> {
        let info = ColumnInfo::new(self.key_set, self.key_tag, ty, rows)?;
        Ok(ColumnInfo { metadata: Metadata::new(domain.clone().for_type(ty)?, Noise::Fresh), ..info })
    }

    /// Encrypts the values of a column that was [described](SecretKey::describe), and streams its samples.
    pub fn encrypt_to(
        &self,
        info: &ColumnInfo,
        values: &[Plain],
        mut samples: impl Write,
    ) -> Result<(), Error> {
        info.check_key(self.key_set, self.key_tag)?;
        if values.is_empty() {
            return Err(Error::NoRows);
        }
        for (index, &value) in values.iter().enumerate() {
            info.metadata.domain.check(info.ty, value).map_err(|error| error.in_row(index, values.len()))?;
        }
        let (mut piece, row_bytes) = (Vec::new(), info.row_bytes() as usize);
        for values in values.chunks(PIECE_BYTES.div_ceil(info.row_bytes()) as usize) {
            piece.resize(values.len() * row_bytes, 0);
            piece
                .par_chunks_mut(row_bytes)
                .zip(values)
                .for_each(|(row, &value)| self.fill(row, info.ty, value));
            samples.write_all(&piece)?;
        }
        Ok(())
    }

    /// Decrypts each row. Real numbers come with their noise. An integer whose blocks are not clean is an error,
    /// as all but one block in 8 are under a wrong key.
    pub fn decrypt_column(&self, column: &Column) -> Result<Vec<Plain>, Error> {
        self.decrypt_from(column.info(), column.bytes())
    }

    /// The same, for a column whose samples stream.
    pub fn decrypt_from(&self, info: &ColumnInfo, mut samples: impl Read) -> Result<Vec<Plain>, Error> {
        info.check_key(self.key_set, self.key_tag)?;
        let (mut row, rows) = (vec![0; info.row_bytes() as usize], info.rows as usize);
        let next = |index| {
            samples.read_exact(&mut row)?;
            let phases = self.whole_phases(&row);
            match info.ty {
                Type::Real(encoding) => Ok(Plain::Real(encoding.decode((phases[0] >> 32) as u32))),
                ty => ty
                    .value_of(&Vec::from_iter(phases.into_iter().map(block_of)))
                    .ok_or_else(|| Error::Garbled.in_row(index, rows)),
            }
        };
        (0..rows).map(next).collect()
    }

    /// How far a column's decrypted values can be from the true ones, if that is known. For integers it is 0.
    pub fn error_bound(&self, info: &ColumnInfo) -> Option<ErrorBound> {
        match (info.ty, info.metadata.noise) {
            (Type::Real(encoding), Noise::Fresh) => {
                let deviation = self.lwe_noise * encoding.period();
                Some(ErrorBound { deviation, bound: ErrorBound::DEVIATIONS * deviation, window: 0.0 })
            }
            (Type::Real(_), Noise::Bounded(error)) => Some(error),
            (Type::Real(_), _) => None,
            _ => Some(ErrorBound::default()),
        }
    }

    /// Each sample's phase, its message with its noise, as a part of the torus in `-0.5..0.5`.
    pub fn phases(&self, column: &Column) -> Result<Vec<f64>, Error> {
        // Only as many bits as a double holds, so that none rounds up to 0.5.
        let part = |phase: u64| (phase.cast_signed() >> 10) as f64 / (1u64 << 54) as f64;
        column.info().check_key(self.key_set, self.key_tag)?;
        Ok(self.whole_phases(column.bytes()).into_iter().map(part).collect())
    }

    /// The value must have been checked.
    fn fill(&self, row: &mut [u8], ty: Type, value: Plain) {
        match (ty, self.client()) {
            (Type::Real(encoding), ..) => {
                let (point, noise) = (Plaintext(encoding.wrap(value.real())), gaussian(self.lwe_noise));
                let sample = allocate_and_encrypt_new_lwe_ciphertext(
                    &self.lwe(),
                    point,
                    noise,
                    MODULUS,
                    &mut randomness(),
                );
                row.copy_from_slice(sample.as_ref().as_bytes());
            }
            (_, Some(client)) => {
                for (block, sample) in
                    ty.blocks_of(value).zip(row.chunks_mut(self.key_set.sample_bytes() as usize))
                {
                    sample.copy_from_slice(client.encrypt_block(block.into()).as_bytes());
                }
            }
            _ => unreachable!("the type and the value were checked"),
        }
    }

    /// On the 64-bit torus, whichever the samples' is.
    fn whole_phases(&self, samples: &[u8]) -> Vec<u64> {
        let one = |sample: &[u8]| match self.client() {
            Some(client) => phase(client.ring_bits(), &words_of(sample)),
            None => {
                let sample = LweCiphertext::from_container(words_of::<u32>(sample), MODULUS);
                u64::from(decrypt_lwe_ciphertext(&self.lwe(), &sample).0) << 32
            }
        };
        samples.chunks(self.key_set.sample_bytes() as usize).map(one).collect()
    }
}

pub(crate) fn phase(bits: &[u64], sample: &[u64]) -> u64 {
    let sample = LweCiphertext::from_container(sample, CiphertextModulus::new_native());
    decrypt_lwe_ciphertext(&LweSecretKey::from_container(bits), &sample).0
}

fn block_of(phase: u64) -> u8 {
    (phase.wrapping_add(1 << (BLOCK_SHIFT - 1)) >> BLOCK_SHIFT) as u8
}
