//! Tables of numbers, as people and spreadsheets save them. `docs/tables.md` gives the rules.

mod cells;
mod decimal;
mod layout;
mod records;
mod row;
mod select;
mod separator;
mod text;
mod write;

use std::path::Path;

pub use decimal::Decimal;
pub use select::Selection;
pub use text::{decode_text, read_text};
pub use write::write_csv;

use crate::layout::Layout;

/// A table whose separator and header are known. Its cells are read when columns are [selected](Table::select).
#[derive(Clone, Debug)]
pub struct Table {
    source: String,
    text: String,
    layout: Layout,
}

/// A file that cannot be read as asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {reason}", line.map_or(String::new(), |line| format!(", line {line}")))]
#[non_exhaustive]
pub struct Error {
    /// The file's name.
    pub file: String,
    /// The line at fault, from 1, if it is one line.
    pub line: Option<usize>,
    /// What is wrong, and what to do.
    pub reason: String,
}

/// An [`Error`] without its file.
#[derive(Debug)]
struct Fault(Option<usize>, String);

impl Fault {
    fn at<T>(line: usize, reason: impl Into<String>) -> Result<T, Self> {
        Err(Self(Some(line), reason.into()))
    }

    fn in_file(self, file: &str) -> Error {
        Error { file: file.to_owned(), line: self.0, reason: self.1 }
    }
}

impl Table {
    /// The most bytes in a file.
    pub const MAX_BYTES: u64 = 256 << 20;
    /// The most cells in a row.
    pub const MAX_COLUMNS: usize = 16_384;
    /// The most numbers in a selection.
    pub const MAX_VALUES: usize = 1 << 26;

    /// Reads a file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&path.as_ref().display().to_string(), read_text(path.as_ref())?)
    }

    /// Reads a file's contents. Errors call it `source`.
    pub fn from_bytes(source: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        Self::parse(source, decode_text(source, bytes)?)
    }

    fn parse(source: &str, text: String) -> Result<Self, Error> {
        let layout = Layout::find(&text).map_err(|fault| fault.in_file(source))?;
        Ok(Self { source: source.to_owned(), text, layout })
    }

    /// The columns' names. One that the file does not name is `column1`, `column2` and so on.
    pub fn names(&self) -> &[String] {
        &self.layout.names
    }
}
