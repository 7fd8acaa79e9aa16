//! Stock tfhe-rs: its keys and ciphertexts as plain words, and their safe serialization.
//!
//! tfhe-rs's serde code is slow to compile. It is instantiated only here, behind functions that are not generic, and
//! this crate uses no other of ours, so it is seldom rebuilt.

mod client;
mod compact;
mod compression;
mod packs;
mod seeded;
mod server;
mod set;
mod values;

use std::panic::{self, AssertUnwindSafe};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tfhe::Tag;

pub use client::{Client, ClientKeySource};
pub use compact::{CompactList, Public};
pub use compression::CompressionKeys;
pub use packs::PackedList;
pub use server::{Expanded, ServerKeySource};
pub use set::Set;
pub use values::{Shape, TfheValue, Value};

/// Why one of tfhe-rs's objects cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error(
        "unsupported tfhe-rs parameters: {0}. The drive takes those of `ConfigBuilder::default()`, \
         PARAM_MESSAGE_2_CARRY_2_KS_PBS, and its Gaussian and KS32 variants, since tfhe-rs 1.4"
    )]
    Unsupported(String),
    #[error(
        "a ServerKey holds its bootstrapping key in the Fourier domain, where the drive's exact words are lost; \
         give `CompressedServerKey::new(&client_key)` instead"
    )]
    Fourier,
    #[error(
        "the ciphertext is not clean: block {block} has degree {degree} and noise level {noise}, where {most} and 1 \
         are the most. Clean it in tfhe-rs: `message_extract` for a shortint, or `full_propagate_parallelized` for \
         the blocks of an integer"
    )]
    Unclean { block: usize, degree: u64, noise: u64, most: u64 },
    #[error("the drive has no {0}; its integers have 4, 8, 16, 32, 64 or 128 bits, so cast it first")]
    Width(String),
    #[error(
        "this server key has no compression keys; make it with `enable_compression`, or make one from the client key \
         with `torusdrive keygen --tables`"
    )]
    NoCompression,
    #[error("the drive does not take {0}")]
    Form(&'static str),
    #[error("tfhe-rs's data is damaged: {0}")]
    Damaged(String),
    #[error("tfhe-rs could not write it: {0}")]
    Write(String),
}

/// tfhe-rs copies a key's tag to its server key and ciphertexts. Ours is this, then a number that names the key.
const TAG_PREFIX: &[u8] = b"torusdrive";

/// Without a number, the empty tag.
fn tag_of(number: u64) -> Tag {
    let mut tag = Tag::default();
    if number != 0 {
        tag.set_data(&[TAG_PREFIX, &number.to_le_bytes()].concat());
    }
    tag
}

/// 0 for a user's own tag, which need not differ between keys.
fn number_of(tag: &Tag) -> u64 {
    tag.data().strip_prefix(TAG_PREFIX).and_then(|rest| rest.try_into().ok()).map_or(0, u64::from_le_bytes)
}

/// tfhe-rs asserts on some impossible sizes while it upgrades an old format, before anything can be checked.
fn deserialized<T>(read: impl FnOnce() -> Result<T, String>) -> Result<T, Error> {
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    result.unwrap_or_else(|_| Err("its sizes are impossible".to_owned())).map_err(Error::Damaged)
}

fn written(result: Result<(), impl ToString>) -> Result<(), Error> {
    result.map_err(|error| Error::Write(error.to_string()))
}

/// Another type with the same fields. Some of tfhe-rs's types give no other access to theirs.
fn mirrored<T: DeserializeOwned>(value: &impl Serialize) -> Result<T, Error> {
    let copy = bincode::serialize(value).and_then(|bytes| bincode::deserialize(&bytes));
    copy.map_err(|error| Error::Damaged(error.to_string()))
}
