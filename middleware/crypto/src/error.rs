//! What can go wrong with keys and values.

use std::path::PathBuf;

use torusdrive_protocol::{KeySet, KeyTag};

use crate::Type;

/// A key, a value or a file is not what the call needs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error(transparent)]
    File(#[from] torusdrive_files::Error),
    #[error("there is no parameter set \"{0}\"; the sets are paper, small, tfhe-rs and tfhe-rs-small")]
    UnknownParameters(String),
    #[error("{0} cannot be an encoding's range; give a positive number from 1e-100 to 1e100")]
    BadRange(f64),
    #[error("{value} is outside the encoding's range, -{range} to {range}")]
    OutOfRange { value: f64, range: f64 },
    #[error(
        "the function gives {output} at {input}, which is outside the encoding's range, -{range} to {range}"
    )]
    FunctionOutOfRange { input: f64, output: f64, range: f64 },
    #[error("key mismatch: this was made with key {:016x}, not with key {:016x}", found.0, expected.0)]
    KeyMismatch { expected: KeyTag, found: KeyTag },
    #[error("parameter mismatch: this is for {found}, not for {expected}")]
    KeySetMismatch { expected: KeySet, found: KeySet },
    #[error("no evaluation key can be made for {0}: its polynomials have fewer than 32 coefficients")]
    RingTooSmall(KeySet),
    #[error("{found} words were given where the key set needs {expected}")]
    Length { expected: usize, found: usize },
    #[error("{} already holds keys; what they encrypted is lost if they are replaced", .0.display())]
    KeysExist(PathBuf),
    #[error("there is no key at {}; make keys with `torusdrive keygen`, or say where they are", .0.display())]
    NoKey(PathBuf),
    #[error("there is no folder for cached keys; set HOME or TORUSDRIVE_KEY_CACHE")]
    NoCache,
    #[error("there is no type \"{0}\"; the types are bool, shortint, u4 to u64, i4 to i64 and real(RANGE)")]
    UnknownType(String),
    #[error("there are no {ty} values for {key_set}; paper has real numbers, and tfhe-rs has integers")]
    WrongTorus { ty: Type, key_set: KeySet },
    #[error("{bytes} bytes are not one or more rows of {row_bytes}")]
    PartRow { bytes: usize, row_bytes: usize },
}
