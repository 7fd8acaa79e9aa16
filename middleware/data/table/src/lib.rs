//! Tables of numbers, as people and spreadsheets save them. `docs/reference/tables.md` gives the rules.
//!
//! ```
//! use torusdrive_table::{Options, Table, Unused};
//!
//! let file = "dose;gain\n1,5;7\n2;NA\n4;19\n";
//! let chosen = Table::from_bytes("trial.csv", file.into(), &Options::default())?.select(&["dose", "gain"])?;
//! assert_eq!(chosen.columns[0][0].to_f64(), 1.5);
//! assert_eq!(chosen.usage.unused[&Unused::Missing].named(), "line 3");
//! # Ok::<(), torusdrive_table::Error>(())
//! ```

mod cells;
mod decimal;
mod declared;
mod layout;
mod lines;
mod marks;
mod names;
mod options;
mod records;
mod row;
mod select;
mod separator;
mod text;
mod totals;
mod usage;
mod write;

use std::path::Path;

pub use decimal::Decimal;
pub use lines::Lines;
pub use options::{DecimalMark, Encoding, Options};
pub use select::Selection;
pub use text::{decode_text, read_text};
pub use usage::{Unused, Usage};
pub use write::write_csv;

use crate::layout::Layout;

/// A table whose separator and header are known. Its cells are read when columns are [selected](Table::select).
#[derive(Clone, Debug)]
pub struct Table {
    source: String,
    /// Skipped lines are empty here.
    text: String,
    options: Options,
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
    pub fn read(path: impl AsRef<Path>, options: &Options) -> Result<Self, Error> {
        Self::from_bytes(&path.as_ref().display().to_string(), text::read_bytes(path.as_ref())?, options)
    }

    /// Reads a file's contents. Errors call it `source`.
    pub fn from_bytes(source: &str, bytes: Vec<u8>, options: &Options) -> Result<Self, Error> {
        Self::with_layout(source, bytes, options, |text| Layout::find(text, options))
    }

    /// Reads these columns of a file, as [`Table::select`] does. Those at the places `texts` are read as
    /// text, which is never missing. Where the user says that there is no header, the names may also be new names for
    /// all of the file's columns, in order.
    pub fn read_named(
        path: impl AsRef<Path>,
        options: &Options,
        names: &[&str],
        texts: &[usize],
    ) -> Result<Selection, Error> {
        let declared =
            |text: &str| if texts.is_empty() { None } else { Layout::declared(text, options, names) };
        let (source, bytes) = (path.as_ref().display().to_string(), text::read_bytes(path.as_ref())?);
        let mut table = Self::with_layout(&source, bytes, options, |text| {
            let lacks_names = |fault: Fault| match fault {
                Fault(None, _) if !texts.is_empty() && !text.trim().is_empty() => Fault(
                    None,
                    format!(
                        "no line has all the names {:.200}; correct them, or give --no-header",
                        names.join(", ")
                    ),
                ),
                other => other,
            };
            declared(text).map_or_else(|| Layout::find(text, options).map_err(lacks_names), Ok)
        })?;
        if options.header == Some(false)
            && table.layout.heads[0].names.len() == names.len()
            && table.layout.find_columns(names).is_err()
        {
            table.layout.heads[0].names = names.iter().map(|&name| name.to_owned()).collect();
        }
        table.select_with_texts(names, texts)
    }

    fn with_layout(
        source: &str,
        bytes: Vec<u8>,
        options: &Options,
        find: impl Fn(&str) -> Result<Layout, Fault>,
    ) -> Result<Self, Error> {
        let remedy = "mend it, name the encoding as in --encoding windows-1252, or save it as CSV in UTF-8";
        let read = || {
            let text = without_skipped(text::decode(bytes, options.encoding, remedy)?, options)?;
            let layout = find(&text)?;
            Ok(Self { source: source.to_owned(), text, options: options.clone(), layout })
        };
        read().map_err(|fault: Fault| fault.in_file(source))
    }

    /// The columns' names, from each line that could be the header. A column that the file does not name is `column1`,
    /// `column2` and so on.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.layout.heads.iter().flat_map(|head| &head.names).map(String::as_str)
    }
}

/// Empties the skipped lines, so that the others keep their numbers.
fn without_skipped(text: String, options: &Options) -> Result<String, Fault> {
    let Some(last) = options.skip.ranges().last() else { return Ok(text) };
    let count = text.lines().count();
    if *last.end() > count {
        return Err(Fault(
            None,
            format!("--skip-lines has line {}, but the last line is {count}", last.end()),
        ));
    }
    let lines = text.lines().zip(1..);
    Ok(lines.flat_map(|(text, line)| [if options.skip.contains(line) { "" } else { text }, "\n"]).collect())
}
