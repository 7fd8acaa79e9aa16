//! tfhe-rs's ciphertexts, as the words of their blocks.

use std::io::{Read, Write};

use tfhe::core_crypto::prelude::LweCiphertext;
use tfhe::integer::ciphertext::{DataKind, Expandable};
use tfhe::named::Named;
use tfhe::prelude::Tagged;
use tfhe::safe_serialization::{safe_deserialize, safe_serialize};
use tfhe::shortint::Ciphertext;
use tfhe::shortint::ciphertext::{Degree, NoiseLevel};
use tfhe::{
    CompressedFheBool, CompressedFheInt8, CompressedFheUint8, FheBool, FheInt, FheInt8, FheIntId, FheUint,
    FheUint8, FheUintId, ReRandomizationMetadata, Tag,
};

use crate::set::Differences;
use crate::{Error, Set, deserialized, number_of, seeded, tag_of, written};

/// Which of tfhe-rs's types a value has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// `FheBool`.
    Bool,
    /// `shortint::Ciphertext`.
    Shortint,
    /// `FheUint` of this many bits.
    Uint(usize),
    /// `FheInt` of this many bits.
    Int(usize),
}

/// One clean value of a supported set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// Its type.
    pub shape: Shape,
    /// Its parameters.
    pub set: Set,
    /// That of its [`Client`](crate::Client), or 0.
    pub tag: u64,
    /// Each block's mask and body, lowest block first.
    pub words: Vec<u64>,
}

/// A tfhe-rs ciphertext: `shortint::Ciphertext`, `FheBool`, or an `FheUint` or `FheInt` of 4, 8, 16, 32, 64 or 128 bits.
pub trait TfheValue: Clone {
    #[doc(hidden)]
    fn shape() -> Shape;
    #[doc(hidden)]
    fn into_blocks(self) -> (Vec<Ciphertext>, Tag);
    #[doc(hidden)]
    fn from_blocks(blocks: Vec<Ciphertext>, tag: Tag) -> Self;
}

impl TfheValue for Ciphertext {
    fn shape() -> Shape {
        Shape::Shortint
    }

    fn into_blocks(self) -> (Vec<Ciphertext>, Tag) {
        (vec![self], Tag::default())
    }

    fn from_blocks(mut blocks: Vec<Ciphertext>, _: Tag) -> Self {
        blocks.pop().expect("a shortint has one block")
    }
}

impl TfheValue for FheBool {
    fn shape() -> Shape {
        Shape::Bool
    }

    fn into_blocks(self) -> (Vec<Ciphertext>, Tag) {
        let tag = self.tag().clone();
        (vec![self.into_raw_parts()], tag)
    }

    fn from_blocks(blocks: Vec<Ciphertext>, tag: Tag) -> Self {
        let mut value = Self::from_expanded_blocks(blocks, DataKind::Boolean).expect("a bool has one block");
        *value.tag_mut() = tag;
        value
    }
}

macro_rules! integers {
    ($name:ident, $id:ident, $shape:ident) => {
        impl<Id: $id> TfheValue for $name<Id> {
            fn shape() -> Shape {
                Shape::$shape(Self::num_bits())
            }

            fn into_blocks(self) -> (Vec<Ciphertext>, Tag) {
                let (radix, _, tag, _) = self.into_raw_parts();
                (tfhe::integer::IntegerRadixCiphertext::into_blocks(radix), tag)
            }

            fn from_blocks(blocks: Vec<Ciphertext>, tag: Tag) -> Self {
                Self::from_raw_parts(blocks.into(), Id::default(), tag, ReRandomizationMetadata::default())
            }
        }
    };
}
integers!(FheUint, FheUintId, Uint);
integers!(FheInt, FheIntId, Int);

impl Shape {
    /// The most that a clean block holds.
    fn degree(self) -> u64 {
        if self == Self::Bool { 1 } else { 3 }
    }

    /// The blocks in a value.
    pub fn blocks(self) -> usize {
        match self {
            Self::Uint(bits) | Self::Int(bits) => bits / 2,
            _ => 1,
        }
    }

    /// Of an entry in one of tfhe-rs's lists.
    pub(crate) fn of_kind(kind: DataKind) -> Result<Self, Error> {
        match kind {
            DataKind::Boolean => Ok(Self::Bool),
            DataKind::Unsigned(blocks) if blocks.get() == 1 => Ok(Self::Shortint),
            DataKind::Unsigned(blocks) => Self::Uint(blocks.get().saturating_mul(2)).supported(),
            DataKind::Signed(blocks) => Self::Int(blocks.get().saturating_mul(2)).supported(),
            DataKind::String { .. } => Err(Error::Form("an FheAsciiString; give a text's bytes in integers")),
        }
    }

    pub(crate) fn kind(self) -> DataKind {
        let blocks = self.blocks().try_into().expect("a value has a block");
        match self {
            Self::Bool => DataKind::Boolean,
            Self::Int(_) => DataKind::Signed(blocks),
            _ => DataKind::Unsigned(blocks),
        }
    }

    fn supported(self) -> Result<Self, Error> {
        match self {
            Self::Uint(bits) | Self::Int(bits) if !bits.is_power_of_two() || !(4..=128).contains(&bits) => {
                let name = if self == Self::Uint(bits) { "FheUint" } else { "FheInt" };
                Err(Error::Width(format!("{name}{bits}")))
            }
            _ => Ok(self),
        }
    }
}

impl Value {
    /// Checks a user's ciphertext.
    pub fn new<T: TfheValue>(value: T) -> Result<Self, Error> {
        let (blocks, tag) = value.into_blocks();
        Self::checked(T::shape(), &blocks, &tag)
    }

    /// As `T`, marked as clean. `T` must have its shape.
    pub fn to_tfhe<T: TfheValue>(&self) -> T {
        T::from_blocks(self.blocks(), tag_of(self.tag))
    }

    /// Reads a safe-serialized ciphertext of at most `limit` bytes, whose header has this type `name`.
    /// It is `None` if the name is not that of a [`TfheValue`], or of its seeded form.
    pub fn read(name: &str, from: &mut dyn Read, limit: u64) -> Option<Result<Self, Error>> {
        // An integer's width is not stored, but for the number of its blocks, so one type reads them all.
        let read = match name {
            Ciphertext::NAME => deserialized(|| safe_deserialize(from, limit).map(Ciphertext::into_blocks)),
            FheBool::NAME => deserialized(|| safe_deserialize(from, limit).map(FheBool::into_blocks)),
            FheUint8::NAME => deserialized(|| safe_deserialize(from, limit).map(FheUint8::into_blocks)),
            FheInt8::NAME => deserialized(|| safe_deserialize(from, limit).map(FheInt8::into_blocks)),
            CompressedFheBool::NAME => seeded::read_bool(from, limit),
            CompressedFheUint8::NAME => seeded::read_integer::<CompressedFheUint8>(from, limit),
            CompressedFheInt8::NAME => seeded::read_integer::<CompressedFheInt8>(from, limit),
            _ => return None,
        };
        Some(read.and_then(|(blocks, tag)| {
            let shape = match name {
                Ciphertext::NAME => Shape::Shortint,
                FheBool::NAME | CompressedFheBool::NAME => Shape::Bool,
                FheUint8::NAME | CompressedFheUint8::NAME => Shape::Uint(2 * blocks.len()),
                _ => Shape::Int(2 * blocks.len()),
            };
            Self::checked(shape, &blocks, &tag)
        }))
    }

    /// Writes it by safe serialization.
    pub fn write(&self, to: &mut dyn Write) -> Result<(), Error> {
        written(match self.shape {
            Shape::Bool => safe_serialize(&self.to_tfhe::<FheBool>(), to, u64::MAX),
            Shape::Shortint => safe_serialize(&self.to_tfhe::<Ciphertext>(), to, u64::MAX),
            Shape::Uint(_) => safe_serialize(&self.to_tfhe::<FheUint8>(), to, u64::MAX),
            Shape::Int(_) => safe_serialize(&self.to_tfhe::<FheInt8>(), to, u64::MAX),
        })
    }

    fn checked(shape: Shape, blocks: &[Ciphertext], tag: &Tag) -> Result<Self, Error> {
        let set = blocks.first().map_or(Set::Default, |block| {
            Set::of_ciphertext(block.ct.as_ref().len() == Set::Small.block_words(), block.atomic_pattern)
        });
        let (wanted, most) = (set.parameters(), shape.degree());
        for (index, block) in blocks.iter().enumerate() {
            Differences::default()
                .compare("message modulus", block.message_modulus.0, wanted.message_modulus.0)
                .compare("carry modulus", block.carry_modulus.0, wanted.carry_modulus.0)
                .compare("mask length", block.ct.as_ref().len().saturating_sub(1), set.block_words() - 1)
                .compare("ciphertext modulus", block.ct.ciphertext_modulus(), wanted.ciphertext_modulus)
                .compare("atomic pattern", block.atomic_pattern, set.kind())
                .finish()?;
            let (degree, noise) = (block.degree.get(), block.noise_level().get());
            if degree > most || noise > NoiseLevel::NOMINAL.get() {
                return Err(Error::Unclean { block: index, degree, noise, most });
            }
        }
        if shape.supported()?.blocks() != blocks.len() {
            return Err(Error::Damaged(format!("{} blocks hold {} bits", blocks.len(), 2 * shape.blocks())));
        }
        let words = blocks.iter().map(|block| block.ct.as_ref()).collect::<Vec<_>>().concat();
        Ok(Self { shape, set, tag: number_of(tag), words })
    }

    fn blocks(&self) -> Vec<Ciphertext> {
        let parameters = self.set.parameters();
        let block = |words: &[u64]| {
            Ciphertext::new(
                LweCiphertext::from_container(words.to_vec(), parameters.ciphertext_modulus),
                Degree::new(self.shape.degree()),
                NoiseLevel::NOMINAL,
                parameters.message_modulus,
                parameters.carry_modulus,
                self.set.kind(),
            )
        };
        self.words.chunks(self.set.block_words()).map(block).collect()
    }
}
