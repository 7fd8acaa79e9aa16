//! What can go wrong with keys and values.

use std::io;
use std::path::{Path, PathBuf};

use torusdrive_protocol::{KeySet, KeyTag};

use crate::{Parameters, Plain, Type};

/// A key, a value or a file is not what the call needs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error(transparent)]
    File(#[from] torusdrive_files::Error),
    #[error(transparent)]
    Stream(#[from] io::Error),
    #[error("there is no parameter set \"{0}\"; the sets are {all}", all = Parameters::names(|_| true))]
    UnknownParameters(String),
    #[error("{0} cannot be an encoding's range; give a positive number from 1e-100 to 1e100")]
    BadRange(f64),
    #[error("{value} is outside the encoding's range, -{range} to {range}")]
    OutOfRange { value: f64, range: f64 },
    #[error(
        "the function gives {output} at {input}, which is outside the encoding's range, -{range} to {range}"
    )]
    FunctionOutOfRange { input: f64, output: f64, range: f64 },
    #[error("key mismatch: this was made with key {:016x}, not with key {:016x}; name its key with --keys", found.0, expected.0)]
    KeyMismatch { expected: KeyTag, found: KeyTag },
    #[error("parameter mismatch: this is for {}, not for {}", described(*found), described(*expected))]
    KeySetMismatch { expected: KeySet, found: KeySet },
    #[error("no evaluation key can be made for {0}: its polynomials have fewer than 32 coefficients")]
    RingTooSmall(KeySet),
    #[error("{found} words were given, but these parameters need {expected}")]
    Length { expected: usize, found: usize },
    #[error("{} already holds keys, and replacing them would make the data that they encrypted unreadable", .0.display())]
    KeysExist(PathBuf),
    #[error("there is no key at {}; check the path, or get the key from the owner of the data", .0.display())]
    NoKey(PathBuf),
    #[error("the VM's host could not make keys: {0}")]
    Host(String),
    #[error("there is no folder for your keys; set HOME or TORUSDRIVE_KEY_CACHE")]
    NoCache,
    #[error("there is no type \"{0}\"; the types are bool, shortint, u4 to u128, i4 to i128 and real(RANGE)")]
    UnknownType(String),
    #[error("there are no {ty} values for {key_set}; paper has real numbers, and tfhe-rs has integers")]
    WrongTorus { ty: Type, key_set: KeySet },
    #[error(
        "{bytes} bytes are not a whole number of rows: a row has {row_bytes} bytes, and a column needs at \
         least one"
    )]
    PartRow { bytes: usize, row_bytes: usize },
    #[error(transparent)]
    Stock(#[from] torusdrive_tfhe_io::Error),
    #[error("{value} is outside {ty}{}", ends_of(*ty))]
    OutsideType { value: Plain, ty: Type },
    #[error("{value} is outside the domain {domain}")]
    OutsideDomain { value: Plain, domain: String },
    #[error(
        "{0} is not a bit, which is 1 or -1. The range 1.6 is for bits; to encrypt other values with it, \
         declare a domain such as -1.6..1.6"
    )]
    NotABit(Plain),
    #[error("{domain} is not a range of {ty} values")]
    DomainOutsideType { domain: String, ty: Type },
    #[error("the {0} that is recorded for the values is impossible, so the data is damaged")]
    BadMetadata(&'static str),
    /// `row` counts from 1.
    #[error("row {row}: {cause}")]
    InRow { row: usize, cause: Box<Error> },
    #[error(
        "the ciphertext does not decrypt: it was made with another key, or it is damaged, or the program \
         that computed it left carries in its blocks"
    )]
    Garbled,
    #[error("a column needs at least one value")]
    NoRows,
    #[error("{} and {} are both keys of one kind; name the file to use, or move the other out of the folder", .0.display(), .1.display())]
    TwoKeys(PathBuf, PathBuf),
    #[error(
        "an import takes a CompressedServerKey, a ClientKey or one of each, from tfhe-rs's safe_serialize{0}"
    )]
    BadImport(String),
    #[error(
        "key mismatch: the two key files are not a pair, because the evaluation key was made from another \
         secret key"
    )]
    NotAPair,
    #[error("the values are of type {found}, not {expected}")]
    WrongType { expected: String, found: Type },
    #[error("{what} needs a 32-bit parameter set, such as paper or small, not {key_set}")]
    Needs32Bits { what: &'static str, key_set: KeySet },
    #[error("{what} needs a 64-bit parameter set, tfhe-rs or tfhe-rs-small, not {key_set}")]
    Needs64Bits { what: &'static str, key_set: KeySet },
    #[error(
        "{0} bytes of ciphertext are over the limit of 4 GiB for a column in memory; store it on the drive with `torusdrive column put`"
    )]
    TooLarge(u64),
    #[error(
        "there is not enough memory for {0} bytes of ciphertext; store them on the drive with `torusdrive \
         column put`"
    )]
    NoMemory(u64),
    #[error("these columns cannot be one table: {0}")]
    BadTable(String),
    #[error("there is no look-up key at {}; the secret key's owner makes it with `torusdrive keygen --lookups`", .0.display())]
    NoLookupKey(PathBuf),
    #[error(
        "there is no key for tables at {}; the secret key's owner makes it with `torusdrive keygen --tables`, or in tfhe-rs with enable_compression",
        .0.display()
    )]
    NoTableKey(PathBuf),
    #[error("key mismatch: the table was made for another key; name its key with --keys")]
    OtherOwner,
    #[error(
        "TORUSDRIVE_CACHE_MIB is \"{0}\", but must be a whole number, such as 8192, or 0 for no key cache"
    )]
    BadCacheLimit(String),
    #[error("tfhe-rs has no {what} for {key_set}")]
    NoPeer { what: &'static str, key_set: KeySet },
}

impl Error {
    /// Says which row of `rows` it is about, from index 0, unless there is only one.
    pub(crate) fn in_row(self, index: usize, rows: usize) -> Self {
        if rows == 1 { self } else { Self::InRow { row: index + 1, cause: self.into() } }
    }

    /// An error of tfhe-rs's data in the file at `path`.
    pub(crate) fn in_file(path: &Path, cause: torusdrive_tfhe_io::Error) -> Self {
        torusdrive_files::Error::new(path, io::Error::other(cause)).into()
    }
}

/// A named set as `--params` would name it, and any other by its dimensions.
fn described(key_set: KeySet) -> String {
    let lookups = if key_set.has_circuit_bootstrap() { " with look-ups" } else { "" };
    Parameters::of(&key_set).map_or_else(|| key_set.to_string(), |named| format!("{named}{lookups}"))
}

fn ends_of(ty: Type) -> String {
    ty.bounds()
        .map(|(least, most)| format!(", which holds the whole numbers from {least} to {most}"))
        .unwrap_or_default()
}
