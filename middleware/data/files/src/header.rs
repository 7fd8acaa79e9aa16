//! The first 104 bytes of a file.

use torusdrive_protocol::{KeySet, KeyTag};
use xxhash_rust::xxh64::xxh64;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{CHECKSUM_BYTES, FRAME_BYTES, Kind, Problem, stock_header};

/// Its line ending shows a transfer that treated the file as text.
const MAGIC: [u8; 8] = *b"\x89TORUS\r\n";
/// How the ring programs of release 0.1.0 begin, before their line ending. They are not in the container.
pub const OLD_RING_MAGIC: &[u8] = b"\x89TRING";
/// The newest version. It changed ciphertexts and tables, and added ring programs. All else is still written in version 1.
const VERSION: u16 = 2;
pub(crate) const MAX_PAYLOAD_BYTES: u64 = 1 << 40;

pub(crate) const BYTES: usize = size_of::<Raw>();

const KINDS: [Kind; 6] = [
    Kind::SecretKey,
    Kind::EvaluationKey,
    Kind::Ciphertext,
    Kind::Program,
    Kind::Table,
    Kind::CompressedTable,
];

/// The kind that the start of a file names, whatever has become of its line ending and of the rest.
pub(crate) fn claimed_kind(bytes: &[u8]) -> Option<Kind> {
    if bytes.starts_with(OLD_RING_MAGIC) {
        return Some(Kind::Program);
    }
    let rest = bytes.strip_prefix(MAGIC.trim_ascii_end())?.trim_ascii_start();
    KINDS.into_iter().find(|&kind| rest.get(2) == Some(&(kind as u8)))
}

/// What a file says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// What it holds.
    pub kind: Kind,
    /// The parameters that it is for. Only a ring program has none.
    pub key_set: Option<KeySet>,
    /// The secret key that it belongs to, or 0.
    pub key_tag: KeyTag,
    /// Bytes of payload, without checksums.
    pub payload_bytes: u64,
}

/// A header as a file has it.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub header: Header,
    pub version: u16,
    pub checksum: u64,
}

#[derive(FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Raw {
    magic: [u8; 8],
    version: u16,
    kind: u16,
    reserved: u32,
    key_tag: u64,
    payload_bytes: u64,
    key_set: [u8; KeySet::BYTES],
    checksum: u64,
}

impl Header {
    /// The bytes, and their checksum.
    pub(crate) fn encode(&self) -> ([u8; BYTES], u64) {
        let mut raw = Raw {
            magic: MAGIC,
            version: self.version(),
            kind: self.kind as u16,
            reserved: 0,
            key_tag: self.key_tag.0,
            payload_bytes: self.payload_bytes,
            key_set: self.key_set.map_or([0; KeySet::BYTES], |key_set| key_set.encode()),
            checksum: 0,
        };
        let checksum = xxh64(&raw.as_bytes()[..BYTES - 8], 0);
        raw.checksum = checksum;
        (zerocopy::transmute!(raw), checksum)
    }

    /// Reads the start of a file. `expected` only words the error for a file of no kind at all.
    pub(crate) fn decode(bytes: &[u8], expected: Kind) -> Result<Found, Problem> {
        if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
            return Err(match stock_header::name_in(bytes) {
                Some(name) => Problem::Stock { expected, name: name.to_owned() },
                None if bytes.starts_with(OLD_RING_MAGIC) => {
                    Problem::WrongKind { expected, found: Kind::Program }
                }
                None => Problem::Foreign(expected),
            });
        }
        let Ok((raw, _)) = Raw::read_from_prefix(bytes) else {
            return Err(Problem::Truncated { expected: BYTES as u64, found: bytes.len() as u64 });
        };
        if !(1..=VERSION).contains(&raw.version) {
            return Err(Problem::Version(raw.version));
        }
        if raw.checksum != xxh64(&bytes[..BYTES - 8], 0) {
            return Err(Problem::Corrupt { offset: 0 });
        }
        let kind = KINDS.into_iter().find(|&kind| kind as u16 == raw.kind && raw.reserved == 0).ok_or_else(
            || Problem::Invalid(format!("its kind, {}, may be from a later release", raw.kind)),
        )?;
        if raw.payload_bytes > MAX_PAYLOAD_BYTES {
            return Err(Problem::Invalid(format!("it claims {} bytes, over 1 TiB", raw.payload_bytes)));
        }
        let key_set = match (kind, raw.version) {
            (Kind::Program, 2) if raw.key_set == [0; KeySet::BYTES] => None,
            _ => Some(KeySet::decode(&raw.key_set).map_err(|error| Problem::Invalid(error.to_string()))?),
        };
        let header = Self { kind, key_set, key_tag: KeyTag(raw.key_tag), payload_bytes: raw.payload_bytes };
        if raw.version > header.version() {
            return Err(Problem::Version(raw.version));
        }
        Ok(Found { header, version: raw.version, checksum: raw.checksum })
    }

    /// The version in which such a file is written.
    fn version(&self) -> u16 {
        if matches!(self.kind, Kind::Ciphertext | Kind::Table) || self.key_set.is_none() {
            VERSION
        } else {
            1
        }
    }

    pub(crate) fn file_bytes(&self) -> u64 {
        BYTES as u64 + self.payload_bytes + self.payload_bytes.div_ceil(FRAME_BYTES) * CHECKSUM_BYTES
    }
}
