//! Writes CSV that a spreadsheet shows as it is.

use std::fmt::Display;
use std::io::{self, Write};

use crate::cells::Cell;

/// Writes a header and rows. Text that a spreadsheet would run as a formula gets a `'` before it, and so does a name
/// that would be read back as a number or a comment.
pub fn write_csv(
    writer: impl Write,
    names: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Display>>,
) -> io::Result<()> {
    let guarded = |text: &str, is_name: bool| {
        let is_formula =
            text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
        let needs_mark =
            if Cell::of(text).is_number() { is_name } else { is_formula || text.starts_with('#') };
        format!("{}{text}", if needs_mark { "'" } else { "" })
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
