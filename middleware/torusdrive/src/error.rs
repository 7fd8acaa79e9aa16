//! Every way in which a call can fail.

use std::path::PathBuf;

use torusdrive_crypto::Type;
use torusdrive_protocol::{Capabilities, Status};
use torusdrive_store::BlobInfo;

use crate::stored_table::table_of;
use crate::{StoredColumn, crypto, program, spdk, sql, store, tables, transport};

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
    Store(store::Error),
    #[error(transparent)]
    Crypto(#[from] crypto::Error),
    #[error(transparent)]
    Program(#[from] program::Error),
    #[error(transparent)]
    Table(#[from] tables::Error),
    #[error(transparent)]
    Query(#[from] sql::Error),
    #[error(
        "\"{0}\" is not a device that this release can reach; give emu, vfio-user:PATH, /dev/nvmeXnY, tcp:HOST:PORT, spdk:pcie:ADDRESS or spdk:tcp:HOST:PORT, or several with commas between them"
    )]
    Address(String),
    #[error("this takes one drive, but the device names several: {0}; choose one of them")]
    SeveralDrives(String),
    #[error("no drive is left in the pool: {}", .0.join("; "))]
    NoDrives(Vec<String>),
    #[error(
        "--{option} sets up a new emulator, but the device is {address}; leave it out here, and give it to \
         torusdrive-emu when you start that drive"
    )]
    NotEmulated { option: &'static str, address: String },
    #[error("--{option} {} would overwrite {what}; choose another name", path.display())]
    WouldOverwrite { option: &'static str, path: PathBuf, what: String },
    #[error("torusdrive-emu is not beside this program or on PATH; install it, or set TORUSDRIVE_EMU")]
    NoEmulator,
    #[error("the emulator did not start: {0}")]
    Emulator(String),
    #[error("the board \"{board}\" does not list {what}; `torusdrive info` shows what it supports")]
    Unsupported { board: String, what: String },
    #[error(
        "the program needs {needed} {what}, and the board \"{board}\" has room for {limit}; use a smaller parameter set, a smaller program or a larger board"
    )]
    BeyondBoard { board: String, what: &'static str, needed: u64, limit: u64 },
    #[error(
        "the program has {needed} bytes of instructions, and the board \"{board}\" has room for {limit}. It cannot be cut \
         into pieces of that size, since too many values or too much of a fold's work belong together; use a smaller program or a larger board"
    )]
    CannotCut { board: String, needed: u64, limit: u64 },
    #[error(
        "one scan on this board can take {most} rows of this program, not {rows}, because its memory and \
         its extent lists are limited; split the table"
    )]
    TooManyRows { rows: u64, most: u64 },
    #[error("the program takes {expected} inputs, not {found}")]
    InputCount { expected: usize, found: usize },
    #[error("input {name}: {cause}")]
    InputKey { name: String, cause: crypto::Error },
    #[error("input {name} is encoded with range {found}, but the program expects range {expected}")]
    InputEncoding { name: String, expected: f64, found: f64 },
    #[error("no inputs are stored for Compute-on-Read; call Job::store_inputs first")]
    NoInputs,
    #[error("input {name} has the type {found}, but the program expects {expected}")]
    InputType { name: String, expected: Type, found: Type },
    #[error(
        "input {first} has {expected} rows, but input {name} has {found}; all need the same number. One row can serve for all only with exact integers, and in a program with sum or mean only if it was compiled with --single {name}"
    )]
    UnequalRows { first: String, expected: u64, name: String, found: u64 },
    #[error("input {name} has {found} rows, but the program takes one value of it for all rows")]
    NotSingle { name: String, found: u64 },
    #[error("a drive can estimate a ring program only after loading it; call Session::estimate instead")]
    NeedsSession,
    #[error("a program runs on at least one row, and none was given")]
    NoRows,
    #[error(
        "the program folds {} rows, not {found}; compile it again for {found} rows",
        if least == most { format!("exactly {most}") } else { format!("{least} to {most}") }
    )]
    FoldRows { least: u64, most: u64, found: u64 },
    #[error(
        "only a program from real numbers to one real number, with no sum over rows, runs on single \
         samples; run this one over columns"
    )]
    NeedsColumns,
    #[error("the program has {expected} outputs, so its results need that many names, not {found}")]
    OutputCount { expected: usize, found: usize },
    #[error("{0:?} cannot name a stored column: give 1 to {most} bytes, with no control character", most = StoredColumn::MAX_NAME_BYTES)]
    ColumnName(String),
    #[error("two columns would be stored as {0:?}; give each its own name")]
    SameColumnTwice(String),
    #[error("the drive has no stored column {0:?}; `torusdrive column ls` lists them")]
    NoColumn(String),
    #[error("{0:?} cannot name a table: give 1 to {most} bytes, with no control character", most = StoredColumn::MAX_NAME_BYTES)]
    TableName(String),
    #[error("the drive has no table {0:?}; `torusdrive table ls` lists them")]
    NoTable(String),
    #[error(
        "several of the pool's drives have a table {0:?}, and they may differ; leave all but one of those out"
    )]
    SeveralTables(String),
    #[error("the table {name:?} cannot be read: {reason}")]
    DamagedTable { name: String, reason: String },
    #[error("the table {0:?} has changed since the query was prepared; prepare the query again")]
    TableChanged(String),
    #[error(
        "the drive no longer has the keys of this table; give --keys the owner's folder of keys, or the tables.key that it was stored with"
    )]
    NoTableKeys,
    #[error("this evaluation key has no compression keys; get one from `KeyFolder::for_tables`")]
    NoCompression,
    #[error("the parameter :{name}: {reason}")]
    Parameter { name: String, reason: String },
}

impl From<store::Error> for Error {
    fn from(mut error: store::Error) -> Self {
        if let store::Error::DamagedBlob { blob, .. } = &mut error {
            show_as_column(blob);
        }
        Self::Store(error)
    }
}

/// If the blob holds a column or a part of a table, gives it the name that the user knows, for a message.
pub(crate) fn show_as_column(blob: &mut BlobInfo) {
    // An unfinished blob is named too.
    let mut whole = blob.clone();
    whole.written = true;
    if let Some(column) = StoredColumn::of(&whole) {
        blob.name = format!("(column) {}", column.name);
    } else if let Some(table) = table_of(&blob.name) {
        blob.name = format!("(table) {table}");
    }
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

    /// For data that does not suit a ring program.
    pub(crate) fn ring(reason: impl Into<String>) -> Self {
        program::Error::Ring(reason.into()).into()
    }

    pub(crate) fn unsupported(board: &Capabilities, what: String) -> Self {
        Self::Unsupported { board: board.board.clone(), what }
    }
}
