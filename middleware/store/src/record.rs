//! A blob's metadata as its xattr holds it.

use torusdrive_protocol::Descriptor;
use zerocopy::little_endian::{U16, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

use crate::{BlobId, BlobInfo, Error};

const VERSION: u16 = 1;

const UNWRITTEN: u8 = 0;
const WRITTEN: u8 = 1;
const DRAFT: u8 = 2;

/// The name follows it.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
struct Raw {
    version: U16,
    state: u8,
    has_register: u8,
    id: U64,
    generation: U64,
    size: U64,
    register: [u8; Descriptor::BYTES],
}

const _: () = assert!(size_of::<Raw>() == 156);

#[derive(Clone, Debug)]
pub(crate) struct Record {
    pub info: BlobInfo,
    /// Counts the copies that have held this blob. Of two with one id, the later is the blob.
    pub generation: u64,
    /// A copy that is being filled, which no user can see.
    pub draft: bool,
}

impl Record {
    pub fn encode(&self) -> Vec<u8> {
        let BlobInfo { id, name, size, register, written } = &self.info;
        let describe = |register| Descriptor { register, offset: 0, extent_size: 0 }.encode();
        let raw = Raw {
            version: VERSION.into(),
            state: match (self.draft, written) {
                (true, _) => DRAFT,
                (false, true) => WRITTEN,
                (false, false) => UNWRITTEN,
            },
            has_register: register.is_some().into(),
            id: id.0.into(),
            generation: self.generation.into(),
            size: (*size).into(),
            register: register.map_or([0; Descriptor::BYTES], describe),
        };
        [raw.as_bytes(), name.as_bytes()].concat()
    }

    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        if let Ok((version, _)) = U16::read_from_prefix(bytes)
            && version > VERSION
        {
            return Err(Error::later(format!("a blob's record has version {version}")));
        }
        let malformed = || Error::damaged("a blob's record is malformed");
        let (raw, name) = Raw::read_from_prefix(bytes).map_err(|_| malformed())?;
        let descriptor = (raw.has_register != 0).then(|| Descriptor::decode(&raw.register));
        let info = BlobInfo {
            id: BlobId(raw.id.get()),
            name: String::from_utf8(name.to_vec()).map_err(|_| malformed())?,
            size: raw.size.get(),
            register: descriptor.transpose().map_err(Error::stored)?.map(|descriptor| descriptor.register),
            written: raw.state == WRITTEN,
        };
        let record = Self { info, generation: raw.generation.get(), draft: raw.state == DRAFT };
        let sizes_agree = record.info.register.is_none_or(|register| register.size == record.info.size);
        let can_count_on = record.info.id.0.max(record.generation) < 1 << 63;
        if sizes_agree && can_count_on && record.encode() == bytes { Ok(record) } else { Err(malformed()) }
    }
}
