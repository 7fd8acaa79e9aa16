//! Seeded ciphertexts, which `CompressedFheUint::encrypt` and its like make. They store a seed in place of each mask.

use std::io::Read;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tfhe::named::Named;
use tfhe::prelude::Tagged;
use tfhe::safe_serialization::safe_deserialize;
use tfhe::shortint::{Ciphertext, CompressedCiphertext};
use tfhe::{CompressedFheBool, Tag, Unversionize};

use crate::server::checked_seed;
use crate::{Error, Set, deserialized, mirrored};

/// More than any of tfhe-rs's integers has.
const MAX_BLOCKS: usize = 1024;

/// How each of these types starts.
#[derive(Deserialize)]
enum Start<T> {
    Seeded(T),
    ModulusSwitched,
}

pub fn read_bool(from: &mut dyn Read, limit: u64) -> Result<(Vec<Ciphertext>, Tag), Error> {
    let value: CompressedFheBool = deserialized(|| safe_deserialize(from, limit))?;
    Ok((vec![expand(&seeded(mirrored(&value)?)?)?], value.tag().clone()))
}

pub fn read_integer<T>(from: &mut dyn Read, limit: u64) -> Result<(Vec<Ciphertext>, Tag), Error>
where
    T: DeserializeOwned + Serialize + Unversionize + Named + Tagged,
{
    let value: T = deserialized(|| safe_deserialize(from, limit))?;
    let blocks: Vec<CompressedCiphertext> = seeded(mirrored(&value)?)?;
    if blocks.len() > MAX_BLOCKS {
        return Err(Error::Width(format!("integer of {} blocks", blocks.len())));
    }
    Ok((blocks.iter().map(expand).collect::<Result<_, _>>()?, value.tag().clone()))
}

fn seeded<T>(start: Start<T>) -> Result<T, Error> {
    match start {
        Start::Seeded(blocks) => Ok(blocks),
        Start::ModulusSwitched => {
            Err(Error::Form("the result of `compress()`; decompress it in tfhe-rs first"))
        }
    }
}

fn expand(block: &CompressedCiphertext) -> Result<Ciphertext, Error> {
    let (words, modulus) = (block.ct.lwe_size().0, block.ct.ciphertext_modulus());
    if Set::ALL.iter().all(|set| set.block_words() != words) || !modulus.is_native_modulus() {
        return Err(Error::Unsupported(format!("a seeded ciphertext of {words} words modulo {modulus}")));
    }
    Ok(checked_seed(block, &block.ct.compression_seed())?.decompress())
}
