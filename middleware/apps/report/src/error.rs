//! Every way in which a report can fail.

use std::io;
use std::path::{Path, PathBuf};

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error("{0}")]
    Rings(String),
    #[error("the board {board} cannot run the work of the table {table}: {cause}")]
    Peers { board: String, table: &'static str, cause: String },
    #[error(transparent)]
    Drive(#[from] torusdrive::Error),
    #[error(transparent)]
    Guard(#[from] torusdrive_files::Error),
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}: this is not a valid run: {reason}", path.display())]
    Invalid { path: PathBuf, reason: String },
    #[error("{}: this run has format version {version}, not 1 or 2; use a later release", path.display())]
    Version { path: PathBuf, version: u64 },
    #[error("{name:?} cannot name a run: {reason}")]
    Name { name: String, reason: &'static str },
    #[error("there is no run \"{name}\" in {}; --list shows the runs there", folder.display())]
    NoRun { name: String, folder: PathBuf },
    #[error("the name \"{name}\" already holds {what}; choose another name, or replace that run")]
    Taken { name: String, what: String },
    #[error("the runs \"{a}\" and \"{b}\" have no benchmark in common: {reason}")]
    NothingInCommon { a: String, b: String, reason: String },
    #[error(
        "none of TORUSDRIVE_RUNS, XDG_DATA_HOME and HOME is set; set one of them, or name a folder for the \
         runs"
    )]
    NoFolder,
    #[error("a run has 1 to {most} samples, not {found}")]
    SampleCount { found: usize, most: usize },
    #[error(
        "{workload} decrypted to {found:.3}, not {expected}: the drive computes wrongly, so no run was made"
    )]
    WrongResult { workload: &'static str, found: f64, expected: f64 },
    #[error("the drive's figures make no sense: {0}")]
    Nonsense(String),
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Io { path: path.to_owned(), cause }
    }
}
