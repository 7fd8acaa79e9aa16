//! The byte formats and commands of a torusdrive, as `docs/reference/protocol.md` specifies them. No I/O.

mod command;
mod descriptor;
mod error;
mod instruction;
mod key_cache;
mod key_set;
mod logs;
mod opcode;
mod prices;
mod raw;
mod status;
mod superblock;
mod units;
#[cfg(test)]
mod wire_test;

pub use command::{Command, Extent, LogPage, Mode, ProgramName, ReleaseScope};
pub use descriptor::{Descriptor, Register, RegisterName, RegisterType};
pub use error::FormatError;
pub use instruction::Instruction;
pub use key_cache::{Cached, CachedExtent, CachedName};
pub use key_set::{BlindRotation, KeySet, Torus};
pub use logs::{Capabilities, Counters, Fault, Feature, Fidelity, RingLimits, StoredResult};
pub use opcode::{Definition, Opcode, Operand, ProgramKind, RingOp, Role};
pub use prices::{Link, Prices};
pub use status::Status;
pub use superblock::{Layout, Superblock};
pub use units::{Cycles, DataId, KeyId, KeyTag, Lba};

/// The version of the protocol, and of its descriptors and superblock.
pub const VERSION: u16 = 1;
/// Bytes in a logical block.
pub const BLOCK_BYTES: usize = 4096;
/// Bytes of metadata with each block, where the namespace is formatted with metadata.
pub const METADATA_BYTES: usize = 128;
/// The largest Blobstore cluster.
pub const MAX_CLUSTER_BYTES: u32 = 32 << 10;
/// The largest extent that every drive takes. A host may need several commands to move one.
pub const PORTABLE_EXTENT_BYTES: usize = 256 << 10;
/// The prime of the number-theoretic transform, 2^64 - 2^32 + 1.
pub const NTT_MODULUS: u64 = 0xFFFF_FFFF_0000_0001;
/// The prime Q of FHEW's ring, 2^27 - 2^11 + 1.
pub const FHEW_MODULUS: u32 = 134_215_681;

#[cfg(target_endian = "big")]
compile_error!("wire structures are used in place, which needs a little-endian host");
