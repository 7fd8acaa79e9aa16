//! The layout of a table whose columns the caller names, and some of which hold text. Any line could then be a row, so
//! only the names show where the table starts.

use std::collections::HashSet;

use crate::Options;
use crate::layout::{Head, Header, Layout};
use crate::names::folded;
use crate::records::{HashRows, Record, Records, Separator};
use crate::separator::{SAMPLE, separators_of};

impl Layout {
    /// It is None if no line has all the names, unless the user has said that there is no header.
    pub fn declared(text: &str, options: &Options, names: &[&str]) -> Option<Self> {
        let (separators, skipped) = separators_of(text);
        let has_header = options.header != Some(false);
        let wanted: HashSet<_> = names.iter().map(|name| folded(name)).collect();
        let suits = |record: &Record| match has_header {
            true => wanted.is_subset(&record.cells.iter().map(|cell| folded(cell)).collect()),
            false => record.cells.len() > 1 || names.len() == 1,
        };
        let find = |&separator: &Separator| {
            let records = Records::new(text, separator, &options.keep);
            // Without a header, even the first row may start with #.
            let any = HashRows {
                from_line: 1,
                least_cells: names.len(),
                most_cells: usize::MAX,
                needs_number: false,
            };
            let records = Records { hash_rows: (!has_header).then_some(any), ..records }
                .skip(skipped)
                .map_while(Result::ok);
            records.take(if has_header { SAMPLE.0 } else { 1 }).find(suits).map(|record| (separator, record))
        };
        // A title may have a name among its words, so blanks separate only where no character does.
        let found = separators.iter().filter_map(find).min_by_key(|(separator, record)| {
            (*separator == Separator::Blanks, record.line, record.cells.len() == 1)
        });
        let (separator, first) = found?;
        let (least, most) = (if has_header { first.filled() } else { first.cells.len() }, first.cells.len());
        let name = |(at, cell): (usize, &str)| match cell {
            _ if cell.is_empty() || !has_header => format!("column{}", at + 1),
            _ => cell.split(char::is_control).collect::<Vec<_>>().join(" "),
        };
        let start = if has_header { (first.end, first.last_line + 1) } else { (first.offset, first.line) };
        let head = Head {
            header: if has_header { Header::Present } else { Header::Absent },
            lines: first.line..=first.last_line,
            names: first.cells[..least].iter().map(|cell| &**cell).enumerate().map(name).collect(),
            has_row_names: false,
            start,
        };
        Some(Self {
            separator: if most == 1 { Separator::None } else { separator },
            heads: vec![head],
            cells: least..=most,
            words_from: None,
            hash_rows: Some(HashRows {
                from_line: start.1,
                least_cells: least,
                most_cells: most,
                needs_number: false,
            }),
            fitting: 0,
            misfits: 0,
            unsound: 0,
            has_commas_in_text: false,
        })
    }
}
