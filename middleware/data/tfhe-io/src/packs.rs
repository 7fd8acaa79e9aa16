//! Packs, and tfhe-rs's `CompressedCiphertextList`, which is a series of them.
//!
//! A pack is a ring sample with a block in each coefficient, whose words are cut to a few bits. Here every pack has the
//! size of a full one, as on a drive.

use std::io::{Read, Write};

use serde::{Deserialize, Serialize};
use tfhe::core_crypto::prelude::compressed_modulus_switched_glwe_ciphertext::CompressedModulusSwitchedGlweCiphertext;
use tfhe::core_crypto::prelude::*;
use tfhe::integer::ciphertext::DataKind;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::shortint::atomic_pattern::AtomicPatternKind;
use tfhe::{CompressedCiphertextList, ReRandomizationMetadata};

use crate::set::Differences;
use crate::{Client, Error, Set, Shape, deserialized, mirrored, number_of, tag_of, written};

/// In a pack, a block's two bits start at this bit. It has one of padding, and no room for carries.
const BLOCK_SHIFT: u32 = 61;
const MASKS: usize = 4;
const MODULUS: CiphertextModulus<u64> = CiphertextModulus::new_native();

impl Set {
    /// The blocks in a full pack.
    pub const fn pack_blocks(self) -> usize {
        self.compression().lwe_per_glwe.0
    }

    /// The 64-bit words that a pack of so many blocks fills.
    const fn filled_words(self, blocks: usize) -> usize {
        ((MASKS * self.pack_blocks() + blocks) * self.compression().storage_log_modulus.0).div_ceil(64)
    }

    const fn pack_words(self) -> usize {
        self.filled_words(self.pack_blocks())
    }
}

/// The pack of a ring sample's first blocks.
pub(crate) fn packed(ring: &GlweCiphertextView<u64>, set: Set, blocks: usize) -> Vec<u64> {
    let bits = set.compression().storage_log_modulus;
    let pack = CompressedModulusSwitchedGlweCiphertext::compress(ring, bits, LweCiphertextCount(blocks));
    let mut words = pack.packed_integers().packed_coeffs().to_vec();
    words.resize(set.pack_words(), 0);
    words
}

impl Client {
    /// Encrypts blocks, each from 0 to 3, straight into packs.
    pub fn encrypt_packs(&self, blocks: &[u8]) -> Result<Vec<u64>, Error> {
        let (key, set, mut seeder) = (self.compression_key()?.post_packing_ks_key, self.set(), new_seeder());
        let mut generator =
            EncryptionRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed(), seeder.as_mut());
        let pack = |blocks: &[u8]| {
            let mut ring = GlweCiphertext::new(0, GlweSize(MASKS + 1), key.polynomial_size(), MODULUS);
            for (word, &block) in ring.get_mut_body().as_mut().iter_mut().zip(blocks) {
                *word = u64::from(block) << BLOCK_SHIFT;
            }
            let noise = set.compression().packing_ks_key_noise_distribution;
            encrypt_glwe_ciphertext_assign(&key, &mut ring, noise, &mut generator);
            packed(&ring.as_view(), set, blocks.len())
        };
        Ok(blocks.chunks(set.pack_blocks()).flat_map(pack).collect())
    }

    /// The value at every place of some packs, from 0 to 7. A block is below 4, and other places have no meaning.
    pub fn decrypt_packs(&self, packs: &[u64]) -> Result<Vec<u8>, Error> {
        let (key, set) = (self.compression_key()?.post_packing_ks_key, self.set());
        let bits = set.compression().storage_log_modulus.0;
        let blocks = |pack: &[u64]| {
            let word = |index: usize| {
                let (at, shift) = (index * bits / 64, index * bits % 64);
                let both = u128::from(pack[at]) | u128::from(pack.get(at + 1).copied().unwrap_or(0)) << 64;
                ((both >> shift) as u64) << (64 - bits)
            };
            let words: Vec<_> = (0..(MASKS + 1) * set.pack_blocks()).map(word).collect();
            let mut phases = PlaintextList::new(0, PlaintextCount(set.pack_blocks()));
            decrypt_glwe_ciphertext(
                &key,
                &GlweCiphertext::from_container(words, key.polynomial_size(), MODULUS),
                &mut phases,
            );
            phases
                .into_container()
                .into_iter()
                .map(|phase| (phase.wrapping_add(1 << (BLOCK_SHIFT - 1)) >> BLOCK_SHIFT) as u8)
        };
        Ok(packs.chunks_exact(set.pack_words()).flat_map(blocks).collect())
    }
}

/// A `CompressedCiphertextList` of a supported set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PackedList {
    /// Its parameters.
    pub set: Set,
    /// That of its [`Client`], or 0.
    pub tag: u64,
    /// The type of each value.
    pub shapes: Vec<Shape>,
    /// The packs of their blocks.
    pub packs: Vec<u64>,
}

/// The fields of tfhe-rs's list at the integer level.
#[derive(Serialize, Deserialize)]
struct Fields {
    packs: Vec<PackFields>,
    common: Option<CommonFields>,
    kinds: Vec<DataKind>,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct PackFields {
    words: Vec<u64>,
    bits: usize,
    coefficients: usize,
    masks: usize,
    size: usize,
    blocks: usize,
    modulus: CiphertextModulus<u64>,
}

#[derive(Serialize, Deserialize)]
struct CommonFields {
    modulus: CiphertextModulus<u64>,
    message_modulus: u64,
    carry_modulus: u64,
    pattern: AtomicPatternKind,
    pack_blocks: usize,
}

impl PackedList {
    /// Checks a user's list.
    pub fn new(list: CompressedCiphertextList) -> Result<Self, Error> {
        let (list, tag, _) = list.into_raw_parts();
        let Fields { packs: found, common, kinds } = mirrored(&list)?;
        let (Some(common), Some(first)) = (common, found.first()) else {
            return Err(Error::Form("an empty list"));
        };
        let set = Set::of_ciphertext(common.pack_blocks == Set::Small.pack_blocks(), common.pattern);
        Differences::default()
            .compare("message modulus", common.message_modulus, set.parameters().message_modulus.0)
            .compare("carry modulus", common.carry_modulus, set.parameters().carry_modulus.0)
            .compare("ciphertext modulus", common.modulus, MODULUS)
            .compare("atomic pattern", common.pattern, set.kind())
            .compare("ciphertexts in a GLWE", common.pack_blocks, set.pack_blocks())
            .compare("packing GLWE dimension", first.masks, MASKS)
            .compare("packing polynomial size", first.size, set.pack_blocks())
            .compare("storage bits", first.bits, set.compression().storage_log_modulus.0)
            .finish()?;
        let shapes = kinds.into_iter().map(Shape::of_kind).collect::<Result<_, _>>()?;
        let padded = |pack: &PackFields| {
            let mut words = pack.words.clone();
            words.resize(set.pack_words(), 0);
            words
        };
        let list = Self { set, tag: number_of(&tag), shapes, packs: found.iter().flat_map(padded).collect() };
        match list.blocks().div_ceil(set.pack_blocks()) == found.len() && list.pack_fields() == found {
            true => Ok(list),
            false => Err(Error::Damaged("the list's sizes do not suit its values".into())),
        }
    }

    /// Reads a safe-serialized list of at most `limit` bytes.
    pub fn read(from: &mut dyn Read, limit: u64) -> Result<Self, Error> {
        Self::new(deserialized(|| safe_deserialize(from, limit))?)
    }

    /// As unmodified tfhe-rs takes it.
    pub fn to_tfhe(&self) -> Result<CompressedCiphertextList, Error> {
        let (set, parameters) = (self.set, self.set.parameters());
        let common = CommonFields {
            modulus: MODULUS,
            message_modulus: parameters.message_modulus.0,
            carry_modulus: parameters.carry_modulus.0,
            pattern: set.kind(),
            pack_blocks: set.pack_blocks(),
        };
        let kinds = self.shapes.iter().map(|shape| shape.kind()).collect();
        let list = mirrored(&Fields { packs: self.pack_fields(), common: Some(common), kinds })?;
        let metadata = vec![ReRandomizationMetadata::default(); self.shapes.len()];
        Ok(CompressedCiphertextList::from_raw_parts(list, tag_of(self.tag), metadata))
    }

    /// Writes it by safe serialization.
    pub fn write(&self, to: &mut dyn Write) -> Result<(), Error> {
        written(safe_serialize(&self.to_tfhe()?, to, u64::MAX))
    }

    fn blocks(&self) -> usize {
        self.shapes.iter().map(|shape| shape.blocks()).sum()
    }

    fn pack_fields(&self) -> Vec<PackFields> {
        let (set, size, all) = (self.set, self.set.pack_blocks(), self.blocks());
        let fields = |(first, pack): (usize, &[u64])| {
            let blocks = size.min(all - first);
            PackFields {
                words: pack[..set.filled_words(blocks)].to_vec(),
                bits: set.compression().storage_log_modulus.0,
                coefficients: MASKS * size + blocks,
                masks: MASKS,
                size,
                blocks,
                modulus: MODULUS,
            }
        };
        (0..all).step_by(size).zip(self.packs.chunks_exact(set.pack_words())).map(fields).collect()
    }
}
