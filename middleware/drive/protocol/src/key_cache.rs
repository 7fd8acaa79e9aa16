//! The commands that take a key from the cache of an emulator's machine.

use zerocopy::{IntoBytes, transmute};

use crate::{Command, DataId, Descriptor, FormatError, Lba, raw};

/// One register of a key in the cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CachedName {
    /// The key's folder.
    pub key: u128,
    /// Which of its registers.
    pub data_id: DataId,
}

/// The answer to Find Cached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cached {
    /// The drive does not see the key's folder, so it may have another cache than the host.
    NoFolder,
    /// The register's file is missing or damaged.
    Missing,
    /// It is intact, with this checksum.
    Found(u32),
}

/// An entry of Write Cached's list.
#[derive(Clone, Copy, Debug)]
pub struct CachedExtent {
    /// Where the extent is stored.
    pub lba: Lba,
    /// Where its descriptor is, unless that is in its metadata.
    pub descriptor_lba: Option<Lba>,
    /// That descriptor.
    pub descriptor: [u8; Descriptor::BYTES],
}

impl Cached {
    /// Bytes in the answer.
    pub const BYTES: usize = size_of::<raw::CachedRegister>();

    /// Reads the answer.
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        Ok(match raw::read("answer to Find Cached", bytes)? {
            raw::CachedRegister { found: 1.., checksum, .. } => Self::Found(checksum),
            raw::CachedRegister { has_folder: 0, .. } => Self::NoFolder,
            _ => Self::Missing,
        })
    }
}

impl CachedExtent {
    /// The data of Write Cached.
    pub fn encode_list(extents: &[Self]) -> Vec<u8> {
        let entry = |&Self { lba, descriptor_lba, descriptor }: &Self| raw::CachedExtent {
            lba: lba.0,
            descriptor_lba: descriptor_lba.map_or(0, |lba| lba.0),
            descriptor,
        };
        extents.iter().map(entry).collect::<Vec<_>>().as_bytes().to_vec()
    }
}

impl Command {
    /// Find Cached.
    pub fn find_cached(name: CachedName) -> Self {
        Self::vendor(0x96, Cached::BYTES).on_cached(name)
    }

    /// Write Cached, with a list of `extents` entries.
    pub fn write_cached(name: CachedName, extents: usize) -> Self {
        Self::vendor(0x95, extents * size_of::<raw::CachedExtent>()).on_cached(name)
    }

    fn on_cached(self, name: CachedName) -> Self {
        let [cdw12, cdw13, cdw14, cdw15]: [u32; 4] = transmute!(name.key);
        Self { cdw11: name.data_id.0, cdw12, cdw13, cdw14, cdw15, ..self }
    }
}
