//! The public key, with which anyone can encrypt, and the compact lists that it makes.

use std::io::{Read, Write};

use tfhe::conformance::ParameterSetConformant;
use tfhe::core_crypto::algorithms::polynomial_algorithms::polynomial_wrapping_monic_monomial_mul_assign;
use tfhe::core_crypto::prelude::*;
use tfhe::prelude::Tagged;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::shortint::parameters::{CompactCiphertextListExpansionKind, CompactPublicKeyEncryptionParameters};
use tfhe::{CompactCiphertextList, CompactPublicKey, integer, shortint};

use crate::client::bare;
use crate::set::Differences;
use crate::{Client, Error, Set, Shape, deserialized, mirrored, number_of, tag_of, written};

const DEDICATED: &str = "a public key with dedicated parameters, or its lists; make the key without `use_dedicated_compact_public_key_parameters`";

/// A `CompactPublicKey` of a supported set.
pub struct Public {
    key: shortint::CompactPublicKey,
    /// Its parameters.
    pub set: Set,
    /// That of its [`Client`], or 0.
    pub tag: u64,
}

impl Client {
    /// Makes a `CompactPublicKey` with this tag, and writes it by safe serialization.
    pub fn write_public_key(&self, tag: u64, to: &mut dyn Write) -> Result<(), Error> {
        written(safe_serialize(
            &CompactPublicKey::new(&bare(self.integer().clone(), tag_of(tag))),
            to,
            u64::MAX,
        ))
    }
}

impl Public {
    /// Checks a user's key.
    pub fn new(key: CompactPublicKey) -> Result<Self, Error> {
        let (key, tag) = key.into_raw_parts();
        let key = key.into_raw_parts();
        if key.parameters.expansion_kind == CompactCiphertextListExpansionKind::RequiresCasting {
            return Err(Error::Form(DEDICATED));
        }
        let suits = |set: &Set| {
            CompactPublicKeyEncryptionParameters::try_from(set.pattern())
                .is_ok_and(|wanted| key.is_conformant(&wanted))
        };
        let set = deserialized(|| Ok(Set::ALL.into_iter().find(suits)))?;
        let set =
            set.ok_or_else(|| Error::Unsupported("the public key has other sizes or other noise".into()))?;
        Ok(Self { key, set, tag: number_of(&tag) })
    }

    /// Reads a safe-serialized key of at most `limit` bytes.
    pub fn read(from: &mut dyn Read, limit: u64) -> Result<Self, Error> {
        Self::new(deserialized(|| safe_deserialize(from, limit))?)
    }

    /// Encrypts values of these types. There is at least one block, and each is from 0 to 3.
    pub fn encrypt(&self, shapes: Vec<Shape>, blocks: &[u8]) -> CompactList {
        let list = self.key.encrypt_iter(blocks.iter().map(|&block| block.into())).ct_list;
        CompactList {
            set: self.set,
            tag: self.tag,
            shapes,
            blocks: blocks.len(),
            words: list.into_container(),
        }
    }
}

/// A `CompactCiphertextList` of a supported set.
pub struct CompactList {
    /// Its parameters.
    pub set: Set,
    /// That of its [`Client`], or 0.
    pub tag: u64,
    /// The type of each value.
    pub shapes: Vec<Shape>,
    blocks: usize,
    /// A mask for every N blocks, and then each block's body.
    words: Vec<u64>,
}

impl CompactList {
    /// Checks a user's list.
    pub fn new(whole: &CompactCiphertextList) -> Result<Self, Error> {
        let (list, kinds) = mirrored::<integer::ciphertext::CompactCiphertextList>(whole)?.into_raw_parts();
        let CompactCiphertextListExpansionKind::NoCasting(kind) = list.expansion_kind else {
            return Err(Error::Form(DEDICATED));
        };
        let (size, blocks) = (list.ct_list.lwe_size().0, list.ct_list.lwe_ciphertext_count().0);
        let set = Set::of_ciphertext(size == Set::Small.block_words(), kind);
        let wanted = set.parameters();
        Differences::default()
            .compare("message modulus", list.message_modulus.0, wanted.message_modulus.0)
            .compare("carry modulus", list.carry_modulus.0, wanted.carry_modulus.0)
            .compare("mask length", size.saturating_sub(1), set.block_words() - 1)
            .compare("ciphertext modulus", list.ct_list.ciphertext_modulus(), wanted.ciphertext_modulus)
            .compare("atomic pattern", kind, set.kind())
            .finish()?;
        if list.is_packed() {
            return Err(Error::Form("a list from `build_packed`; make it with `build`"));
        }
        let shapes: Vec<_> = kinds.into_iter().map(Shape::of_kind).collect::<Result<_, _>>()?;
        let words = list.ct_list.into_container();
        if shapes.iter().map(|shape| shape.blocks()).sum::<usize>() != blocks
            || words.len() != blocks.next_multiple_of(size - 1) + blocks
        {
            return Err(Error::Damaged("the list's sizes do not suit its values".into()));
        }
        Ok(Self { set, tag: number_of(whole.tag()), shapes, blocks, words })
    }

    /// Reads a safe-serialized list of at most `limit` bytes.
    pub fn read(from: &mut dyn Read, limit: u64) -> Result<Self, Error> {
        Self::new(&deserialized(|| safe_deserialize(from, limit))?)
    }

    /// The mask and the body of one block.
    pub fn block(&self, index: usize) -> Vec<u64> {
        let size = self.set.block_words() - 1;
        let mut mask = Polynomial::from_container(self.words[index / size * size..][..size].to_vec());
        polynomial_wrapping_monic_monomial_mul_assign(&mut mask, MonomialDegree(index % size));
        let mut words = mask.into_container();
        words.push(self.words[self.words.len() - self.blocks + index]);
        words
    }
}
