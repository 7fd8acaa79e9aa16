//! Cuts text into records of cells. The `csv` crate cannot split at runs of spaces, and lets a stray quote swallow
//! the rest of a file in silence.

use std::borrow::Cow;

use crate::{Fault, Table};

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
    /// Where it starts in the text.
    pub offset: usize,
    pub cells: Vec<Cow<'a, str>>,
    /// The comment before it, without its `#`.
    pub comment: Option<&'a str>,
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
    /// The first column is text such as `#12`, so only `# ` starts a comment.
    pub hash_is_text: bool,
}

fn is_padding(c: char) -> bool {
    c != '\n' && (c.is_whitespace() || matches!(c, '\0' | '\u{feff}' | '\u{200b}'))
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: Separator) -> Self {
        Self { text, offset: 0, line: 1, separator, hash_is_text: false }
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

    /// A comment, a code fence or a rule.
    fn is_remark(&self, line: &str) -> bool {
        let is_value = ERROR_VALUES.iter().any(|value| line.starts_with(value))
            || self.hash_is_text && line.chars().nth(1).is_some_and(char::is_alphanumeric);
        let is_rule = (line.starts_with("---") || line.starts_with("==="))
            && line.chars().all(|c| matches!(c, '-' | '=') || is_padding(c));
        line.starts_with('#') && !is_value || line.starts_with("```") || is_rule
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
            if whole.is_empty() || self.is_remark(whole) {
                comment = whole.strip_prefix('#').or(comment);
                ahead.skip_char('\n');
                *self = ahead;
                continue;
            }
            match self.cells().map(|cells| Record { line, offset, cells, comment }) {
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
