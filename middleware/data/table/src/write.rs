//! Writes CSV that a spreadsheet shows as it is.

use std::fmt::Display;
use std::io::{self, Write};

use crate::cells::Cell;

/// Writes a header and rows. Text that a spreadsheet would run as a formula gets a `'` before it, and so does a name
/// that would be read back as a number or a comment. It is the one writer of CSV, so that every file is as safe.
pub fn write_csv(
    writer: impl Write,
    names: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Display>>,
) -> io::Result<()> {
    let guarded = |text: &str, is_name: bool| match Cell::of(text).is_number() {
        true => format!("{}{text}", if is_name { "'" } else { "" }),
        false => inert(text),
    };
    // The crate's own conversion would hide the kind, by which callers know a closed pipe.
    let plain = |error: csv::Error| match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    };
    let mut writer = csv::Writer::from_writer(writer);
    writer.write_record(names.iter().map(|name| guarded(name.as_ref(), true))).map_err(plain)?;
    for row in rows {
        writer.write_record(row.into_iter().map(|cell| guarded(&cell.to_string(), false))).map_err(plain)?;
    }
    writer.flush()
}

/// A spreadsheet that takes `;` or a tab for the separator starts a cell after each, even within our quotes.
fn cells_in(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive([';', '\t', '\r', '\n']).enumerate()
}

/// A cell's own `'`s do not count, so that the guard can be told from them.
fn needs_guard(place: usize, cell: &str) -> bool {
    let start = cell.trim_start_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\''));
    start.starts_with(['=', '+', '-', '@'])
        || place == 0 && cell.trim_start_matches('\'').starts_with(['#', '\t', '\r'])
}

fn inert(text: &str) -> String {
    cells_in(text).flat_map(|(place, cell)| [if needs_guard(place, cell) { "'" } else { "" }, cell]).collect()
}

/// The text for which [`write_csv`] writes this cell.
pub(crate) fn unguarded(text: &str) -> String {
    cells_in(text)
        .map(|(place, cell)| cell.strip_prefix('\'').filter(|rest| needs_guard(place, rest)).unwrap_or(cell))
        .collect()
}
