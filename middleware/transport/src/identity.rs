//! Reading the pages of Identify.

use torusdrive_protocol::{BLOCK_BYTES, METADATA_BYTES};

use crate::Error;

/// What Identify says of a drive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// The model number.
    pub model: String,
    /// The serial number.
    pub serial: String,
    /// The firmware revision.
    pub firmware: String,
    /// Blocks in the namespace.
    pub blocks: u64,
    /// Whether the namespace is formatted with 128 bytes of metadata for each block.
    pub has_metadata: bool,
}

impl Identity {
    /// Takes both whole pages, and refuses an LBA format that the protocol does not have.
    pub(crate) fn decode(controller: &[u8], namespace: &[u8]) -> Result<Self, Error> {
        const EXTENDED_BLOCKS: u8 = 0x10;
        let (flbas, protection) = (namespace[26], namespace[29] & 7);
        let format = &namespace[128 + 4 * usize::from(flbas & 0xF)..];
        let metadata_bytes = usize::from(u16::from_le_bytes([format[0], format[1]]));
        let has_metadata =
            metadata_bytes == METADATA_BYTES && flbas & EXTENDED_BLOCKS == 0 && protection == 0;
        if u32::from(format[2]) != BLOCK_BYTES.ilog2() || !(metadata_bytes == 0 || has_metadata) {
            return Err(Error::unusable(
                "its namespace needs 4096-byte blocks, with no metadata or with 128 bytes of it in a separate \
                 buffer and no protection information; `nvme format` picks the format",
            ));
        }
        Ok(Self {
            model: model(controller),
            serial: text(&controller[4..24]),
            firmware: text(&controller[64..72]),
            blocks: u64::from_le_bytes(*namespace.first_chunk().expect("a whole page")),
            has_metadata,
        })
    }
}

pub(crate) fn model(controller: &[u8]) -> String {
    text(&controller[24..64])
}

fn text(field: &[u8]) -> String {
    field.trim_ascii().escape_ascii().to_string()
}
