//! Tables in tfhe-rs's compressed form. `docs/reference/queries.md` describes them. Nothing here talks to a drive.
//!
//! A [`ColumnType`] stores each of its values in one or more integers, its [`Field`]s. A [`Layout`] is all that is public
//! about a table, and a [`CompressedTable`] adds the packs of its fields' blocks.

mod column_type;
mod encryptor;
mod layout;
mod new_rows;
mod table;

pub use column_type::{Cell, ColumnType, Field};
pub use encryptor::Encryptor;
pub use layout::{Layout, TableColumn};
pub use new_rows::{Blocks, Check, NewRows, RowFiles};
pub use table::CompressedTable;
pub use torusdrive_table::Decimal;

/// A table, or something for one, is not what the call needs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error(transparent)]
    Crypto(#[from] torusdrive_crypto::Error),
    #[error(transparent)]
    File(#[from] torusdrive_files::Error),
    #[error("{0}")]
    Invalid(String),
    /// `row` counts from 0.
    #[error("row {}, column {column:?}: {reason}", row + 1)]
    InRow { row: usize, column: String, reason: String },
}

impl From<torusdrive_crypto::tfhe_io::Error> for Error {
    fn from(error: torusdrive_crypto::tfhe_io::Error) -> Self {
        Self::Crypto(error.into())
    }
}

fn require(holds: bool, reason: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Invalid(reason())) }
}
