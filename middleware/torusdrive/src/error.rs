//! Every way in which a call can fail.

use std::path::PathBuf;

use torusdrive_protocol::Status;

use crate::{crypto, program, spdk, store, transport};

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error(transparent)]
    Drive(#[from] transport::Error),
    #[error(transparent)]
    Spdk(#[from] spdk::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Crypto(#[from] crypto::Error),
    #[error(transparent)]
    Program(#[from] program::Error),
    #[error(
        "\"{0}\" is not a device that this release can reach; give emu, vfio-user:PATH, /dev/nvmeXnY or spdk:pcie:ADDRESS"
    )]
    Address(String),
    #[error(
        "--{option} sets up a new emulator, but the device is {address}; give it where that drive is started"
    )]
    NotEmulated { option: &'static str, address: String },
    #[error("--{option} {} would overwrite {what}; choose another name", path.display())]
    WouldOverwrite { option: &'static str, path: PathBuf, what: String },
    #[error("torusdrive-emu is not beside this program or on PATH; install it, or set TORUSDRIVE_EMU")]
    NoEmulator,
    #[error("the emulator did not start: {0}")]
    Emulator(String),
    #[error("the board \"{board}\" does not list {what}")]
    Unsupported { board: String, what: String },
    #[error("the program takes {expected} inputs, not {found}")]
    InputCount { expected: usize, found: usize },
    #[error("input {name}: {cause}")]
    InputKey { name: String, cause: crypto::Error },
    #[error("input {name} is encoded with range {found}, but the program expects range {expected}")]
    InputEncoding { name: String, expected: f64, found: f64 },
    #[error("no inputs are stored for Compute-on-Read")]
    NoInputs,
}

impl Error {
    /// The NVMe status, if the drive refused a command.
    pub fn status(&self) -> Option<Status> {
        match self {
            Self::Drive(error) => error.status(),
            Self::Store(error) => error.status(),
            _ => None,
        }
    }
}
