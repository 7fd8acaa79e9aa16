//! Cuts text into records of cells. The `csv` crate cannot split at runs of spaces, and lets a stray quote swallow
//! the rest of a file in silence.

use std::borrow::Cow;

use crate::cells::Cell;
use crate::{Fault, Lines, Table};

/// Spreadsheets' error values, which look like comments when they start a line.
pub(crate) const ERROR_VALUES: &[&str] =
    &["#N/A", "#DIV/0", "#VALUE", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#ERROR!"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Separator {
    Char(char),
    /// Any run of spaces and tabs.
    Blanks,
    /// The table has one column.
    None,
}

#[derive(Clone, Debug)]
pub(crate) struct Record<'a> {
    pub line: usize,
    pub last_line: usize,
    /// Its first line, without the blanks around it.
    pub text: &'a str,
    /// Where it starts in the text.
    pub offset: usize,
    /// Where the line after it starts.
    pub end: usize,
    pub cells: Vec<Cow<'a, str>>,
    /// The comment before it, without its `#`, and the comment's line.
    pub comment: Option<(&'a str, usize)>,
}

impl Record<'_> {
    /// Its cells up to the last one that is not empty.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The records that hold anything. It ends after a fault.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Records<'a> {
    pub text: &'a str,
    pub offset: usize,
    pub line: usize,
    pub separator: Separator,
    pub hash_rows: Option<HashRows>,
    /// These lines are never comments.
    pub keep: &'a Lines,
}

/// Where the first column is text, a line such as `# of bolts,2,99` is a row if it has a row's cells and a number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HashRows {
    pub from_line: usize,
    pub least_cells: usize,
    pub most_cells: usize,
    /// It is false where any column may be text.
    pub needs_number: bool,
}

/// Whether a line looks like a comment, a code fence or a rule.
pub(crate) fn is_remark(line: &str) -> bool {
    let is_value = ERROR_VALUES.iter().any(|value| line.starts_with(value));
    let is_rule = (line.starts_with("---") || line.starts_with("==="))
        && line.chars().all(|c| matches!(c, '-' | '=') || is_padding(c));
    line.starts_with('#') && !is_value || line.starts_with("```") || is_rule
}

pub(crate) fn is_padding(c: char) -> bool {
    c != '\n' && (c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: Separator, keep: &'a Lines) -> Self {
        Self { text, offset: 0, line: 1, separator, hash_rows: None, keep }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn take_until(&mut self, stop: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(stop).unwrap_or(rest.len())];
        self.offset += taken.len();
        taken
    }

    fn skip_char(&mut self, c: char) -> bool {
        let found = self.rest().starts_with(c);
        self.offset += usize::from(found) * c.len_utf8();
        self.line += usize::from(found && c == '\n');
        found
    }

    fn skip_padding(&mut self) {
        let separator = self.separator;
        self.take_until(|c| !is_padding(c) || separator == Separator::Char(c));
    }

    /// Whether the next line, which looks like a remark, is a row.
    fn is_row(&self, line: &'a str) -> bool {
        let has_a_rows_shape = |rows: HashRows| {
            let Ok(cells) = Self::new(line, self.separator, self.keep).cells() else { return false };
            cells.len() >= rows.least_cells
                && cells.iter().skip(rows.most_cells).all(|cell| cell.is_empty())
                && (!rows.needs_number || cells.iter().any(|cell| Cell::of(cell).is_number()))
        };
        self.keep.contains(self.line)
            || self.hash_rows.filter(|rows| self.line >= rows.from_line).is_some_and(has_a_rows_shape)
    }

    fn cell(&mut self) -> Result<Cow<'a, str>, Fault> {
        let separator = self.separator;
        let ends = |c| {
            c == '\n' || separator == Separator::Char(c) || separator == Separator::Blanks && is_padding(c)
        };
        if !self.skip_char('"') {
            return Ok(self.take_until(ends).trim_end_matches(is_padding).into());
        }
        let mut cell = String::new();
        loop {
            cell += self.take_until(|c| c == '"');
            if !self.skip_char('"') {
                return Fault::at(self.line, "a quote is never closed; close it or remove it");
            }
            if !self.skip_char('"') {
                break;
            }
            cell.push('"');
        }
        let (after, breaks) =
            (self.take_until(ends).trim_end_matches(is_padding), cell.matches('\n').count());
        if breaks > 0 && !after.is_empty() {
            return Fault::at(self.line, "a quote is not closed on its line; close it or remove it");
        }
        self.line += breaks;
        Ok((cell + after).trim().to_owned().into())
    }

    fn cells(&mut self) -> Result<Vec<Cow<'a, str>>, Fault> {
        let mut cells = Vec::new();
        self.skip_padding();
        while cells.len() < Table::MAX_COLUMNS {
            cells.push(self.cell()?);
            self.skip_padding();
            if self.rest().is_empty() || self.skip_char('\n') {
                return Ok(cells);
            }
            if let Separator::Char(c) = self.separator {
                self.skip_char(c);
                self.skip_padding();
            }
        }
        Fault::at(self.line, format!("this row has over {} cells", Table::MAX_COLUMNS))
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut comment = None;
        while !self.rest().is_empty() {
            let (line, offset, mut ahead) = (self.line, self.offset, *self);
            let whole = ahead.take_until(|c| c == '\n').trim_matches(is_padding);
            if whole.is_empty() || is_remark(whole) && !self.is_row(whole) {
                comment = whole.strip_prefix('#').map(|text| (text, line)).or(comment);
                ahead.skip_char('\n');
                *self = ahead;
                continue;
            }
            let cells = self.cells();
            let last_line =
                self.line - usize::from(self.text[..self.offset].ends_with('\n') && self.line > line);
            match cells.map(|cells| Record {
                line,
                last_line,
                text: whole,
                offset,
                end: self.offset,
                cells,
                comment,
            }) {
                Ok(record) if record.filled() == 0 => {}
                Ok(record) => return Some(Ok(record)),
                Err(fault) => {
                    self.offset = self.text.len();
                    return Some(Err(fault));
                }
            }
        }
        None
    }
}
