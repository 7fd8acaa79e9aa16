//! What can go wrong in a store.

use std::io;
use std::path::PathBuf;

use torusdrive_protocol::{FormatError, Lba, Status};

use crate::{BlobId, BlobInfo, MAX_NAME_BYTES, MAX_NOTE_BYTES};

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error(transparent)]
    Drive(#[from] torusdrive_transport::Error),

    #[error("the drive is blank: it holds no store yet")]
    Blank,
    #[error(
        "the drive holds data that is not a store, at block {block}; check that this is the right drive. \
         You can format it by force, which erases that data"
    )]
    Foreign { block: Lba },
    #[error("the store is damaged: {reason}. You can format the drive by force, which erases all its data")]
    Damaged { reason: String },
    /// `status` is Bad Descriptor if the damage is in a descriptor, and otherwise Bad Checksum.
    #[error(
        "{blob} is damaged on the drive: {}",
        if *status == Status::BAD_DESCRIPTOR { "it has a bad descriptor, so the engine cannot use it; read it and store it again" } else { "its contents do not match their checksum; store it again from another copy" }
    )]
    DamagedBlob { blob: Box<BlobInfo>, status: Status },
    #[error("the store comes from a later release of torusdrive ({reason}); upgrade to open it")]
    LaterVersion { reason: String },
    #[error("the drive has {bytes} bytes, and a store needs at least {least}")]
    DriveTooSmall { bytes: u64, least: u64 },
    #[error("the drive's store is open already; a store has one writer at a time")]
    AlreadyOpen,
    #[error(
        "this store keeps its descriptors in per-block metadata, but the namespace has none, so its blobs \
         can be read but not computed on. Start the emulator with --metadata. On another drive, run `nvme \
         format --lbaf=1`, which erases the namespace, and then restore your copy of the store"
    )]
    NoMetadata,
    #[error(
        "the board's memory is too small: {needed} bytes are needed, and it has room for {room} of its {total}; {}",
        if needed > total { "use smaller parameters or a larger board, since releasing registers cannot \
                             free that much" } else { "release other registers first (`torusdrive release`, or Session::release)" }
    )]
    NoRoomOnBoard { needed: u64, room: u64, total: u64 },

    #[error(
        "the store is full: {needed} bytes are needed, and {free} are free; delete some blobs, or use a new, larger drive"
    )]
    Full { needed: u64, free: u64 },
    #[error("the store holds its limit of {limit} blobs; delete some")]
    TooManyBlobs { limit: u64 },
    #[error("a blob's name has at most {MAX_NAME_BYTES} bytes, not {bytes}")]
    NameTooLong { bytes: usize },
    #[error("a blob's note has at most {MAX_NOTE_BYTES} bytes, not {bytes}")]
    NoteTooLong { bytes: usize },
    #[error("blob {0} is not pending, so it cannot be committed")]
    NotPending(BlobId),
    #[error("a commit cannot both keep and delete blob {0}")]
    KeptAndDeleted(BlobId),
    #[error("the blob's register is not valid: {0}")]
    BadRegister(FormatError),
    #[error("there is no blob {0}")]
    NoSuchBlob(BlobId),
    #[error("blob {0} has no contents: no write to it has succeeded")]
    Unwritten(BlobId),
    #[error("blob {0} belongs to no register: it is plain data, which the engine cannot load or compute on")]
    NoRegister(BlobId),
    #[error(
        "{size} bytes cannot pass through blob {id}: it must be unwritten, have a register, and be at least as large"
    )]
    NoPassage { id: BlobId, size: u64 },
    #[error("blob {0} has a size of 0, so it cannot take a result")]
    EmptyOutput(BlobId),
    #[error(
        "the sample has {size} bytes, but Compute-on-Read and Compute-on-Write must move it in one command, \
         which carries at most {limit} bytes here; use Execute"
    )]
    SampleTooLarge { size: u64, limit: usize },
    #[error(
        "the blobs have {extents} extents, and Execute takes at most {limit}; load the large inputs into \
         registers first"
    )]
    TooManyExtents { extents: usize, limit: u32 },
    #[error(
        "the columns and the result have {extents} extents, and a scan takes at most {limit}; scan fewer \
         rows at a time"
    )]
    ScanTooLong { extents: usize, limit: u32 },

    #[error("the source is too short: it has {found} bytes, and the blob has {size}")]
    SourceShort { size: u64, found: u64 },
    #[error("the source is too long: it has more than the blob's {size} bytes")]
    SourceLong { size: u64 },
    #[error("cannot read the source: {0}")]
    Source(io::Error),
    #[error("cannot write to the destination: {0}")]
    Destination(io::Error),
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },

    #[error(
        "a callback, source or destination made a blocking call on the store that was running it, which \
         would deadlock; make that call afterwards"
    )]
    Reentered,
    #[error("the store failed: {reason}")]
    Internal { reason: String },
}

impl Error {
    /// The NVMe status, if the drive refused a command, or would have for lack of memory or for damage.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Drive(error) => error.status(),
            Self::DamagedBlob { status, .. } => Some(*status),
            Self::NoRoomOnBoard { .. } => Some(Status::OUT_OF_MEMORY),
            _ => None,
        }
    }

    pub(crate) fn damaged(reason: impl ToString) -> Self {
        Self::Damaged { reason: reason.to_string() }
    }

    pub(crate) fn later(reason: impl ToString) -> Self {
        Self::LaterVersion { reason: reason.to_string() }
    }

    /// For a structure that was read from the drive.
    pub(crate) fn stored(error: FormatError) -> Self {
        match error {
            FormatError::Version { what, found: found @ 2.. } => {
                Self::later(format!("its {what} has version {found}"))
            }
            // These are reported only when the checksum is right.
            FormatError::Reserved { .. } | FormatError::Field { field: "layout", .. } => Self::later(error),
            _ => Self::damaged(error),
        }
    }

    pub(crate) fn blobstore(error: torusdrive_blobstore::Error<torusdrive_transport::Error>) -> Self {
        match error {
            torusdrive_blobstore::Error::Device(error) => Self::Drive(error),
            torusdrive_blobstore::Error::Damaged(reason) => Self::Damaged { reason },
            torusdrive_blobstore::Error::LaterVersion(found) => {
                Self::later(format!("its Blobstore has version {found}"))
            }
            other => Self::Internal { reason: other.to_string() },
        }
    }
}
