//! Reads the numbers of chosen columns.

use crate::cells::{Cell, shown};
use crate::layout::{Head, Header};
use crate::marks::{Marks, Notation};
use crate::records::{ERROR_VALUES, Record, Separator, is_padding, is_remark};
use crate::totals::{self, Label};
use crate::write::unguarded;
use crate::{Decimal, Error, Fault, Lines, Table, Unused, Usage};

/// Columns of numbers, all of one length.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// Their names in the table.
    pub names: Vec<String>,
    /// Their values, in the file's order.
    pub columns: Vec<Vec<Decimal>>,
    /// For each column that was read as text, its cells. Its `columns` are then zeros. For any other, it is empty.
    pub texts: Vec<Vec<String>>,
    /// The rows that were left out because a value in these columns is missing.
    pub dropped: usize,
    /// The line of each row that was kept.
    pub lines: Vec<usize>,
    /// What became of the file's other lines.
    pub usage: Usage,
}

impl Selection {
    /// Keeps the first `rows` rows, and records the others as spare.
    pub fn truncate(&mut self, rows: usize) {
        self.columns.iter_mut().for_each(|column| column.truncate(rows));
        self.texts.iter_mut().for_each(|column| column.truncate(rows));
        self.usage.spare(self.lines.drain(rows.min(self.lines.len())..));
    }
}

impl Table {
    /// Reads columns, each given by its name in any case or by its number from 1. A row in which one of them is missing
    /// is dropped, and any other text in them is an error. At least one row is left.
    pub fn select(&self, columns: &[&str]) -> Result<Selection, Error> {
        self.select_with_texts(columns, &[])
    }

    /// The same, but the columns at these places among them are read as text, which is never missing.
    pub(crate) fn select_with_texts(&self, columns: &[&str], texts: &[usize]) -> Result<Selection, Error> {
        let found = self.layout.find_columns(columns);
        found
            .and_then(|(head, found)| self.read_columns(head, &found, texts))
            .map_err(|fault| fault.in_file(&self.source))
    }

    /// Reads every column but the `ignored` ones, as [`Table::select`] does. It also gives the place among them of
    /// `one`, or else of the last.
    pub fn select_all(&self, one: Option<&str>, ignored: &[&str]) -> Result<(Selection, usize), Error> {
        let read = || {
            let (head, mut ignored) = self.layout.find_columns(&[ignored, one.as_slice()].concat())?;
            let own = one.and_then(|_| ignored.pop());
            let kept: Vec<_> = (0..head.names.len()).filter(|index| !ignored.contains(index)).collect();
            let own = own.or(kept.last().copied()).unwrap_or(0);
            let place = kept.iter().position(|&index| index == own);
            let place =
                place.ok_or_else(|| Fault(None, format!("column {} is both wanted and ignored", own + 1)))?;
            Ok((self.read_columns(head, &kept, &[])?, place))
        };
        read().map_err(|fault: Fault| fault.in_file(&self.source))
    }

    fn read_columns(&self, head: &Head, found: &[usize], as_text: &[usize]) -> Result<Selection, Fault> {
        let notations = self.notations(head, found)?;
        let names: Vec<_> = found.iter().map(|&column| head.names[column].clone()).collect();
        let mut ledger = Ledger::new(self, head);
        // Incomplete rows stay for now, since a total includes the values that they do have.
        let (mut columns, mut labels) = (vec![Vec::new(); found.len()], Vec::new());
        let (mut lines, mut complete, mut texts) = (Vec::new(), Vec::new(), vec![Vec::new(); found.len()]);
        let is_text: Vec<_> = (0..found.len()).map(|at| as_text.contains(&at)).collect();
        self.each_row(head, |record| {
            if (lines.len() + 1) * found.len() > Self::MAX_VALUES {
                return Fault::at(
                    record.line,
                    format!("there are over {} values; split the file", Self::MAX_VALUES),
                );
            }
            let mut is_complete = true;
            for (at, &column) in found.iter().enumerate() {
                let cell = record.cells.get(column).map_or("", |cell| cell);
                if is_text[at] {
                    texts[at].push(unguarded(cell));
                    columns[at].push(Decimal::new(0, 0));
                    continue;
                }
                let value = notations[at].value(cell, record.line).or_else(|reason| {
                    Fault::at(
                        record.line,
                        format!("column {} has {}, which {reason}", shown(&names[at]), shown(cell)),
                    )
                })?;
                is_complete &= value.is_some();
                columns[at].push(value.unwrap_or(Decimal::new(0, 0)));
            }
            ledger.row(record, is_complete)?;
            labels.push(label(record, found.len() - as_text.len()));
            lines.push(record.line);
            complete.push(is_complete);
            Ok(())
        })?;
        let (usage, dropped) = ledger.close();
        let mut doubtful =
            [Unused::Units, Unused::Footnote].iter().filter_map(|reason| usage.unused.get(reason));
        if let Some(lines) = doubtful.next().filter(|_| !as_text.is_empty()) {
            let reason = format!(
                "this line could be a remark, or a row of text; mend it, or give --skip-lines {lines}"
            );
            return Fault::at(*lines.ranges()[0].start(), reason);
        }

        let totals =
            totals::find(&columns, &labels).into_iter().filter(|&row| complete[row]).map(|row| lines[row]);
        let totals: Lines =
            totals.filter(|&line| !self.options.keep.contains(line)).map(|line| line..=line).collect();
        if let Some(first) = totals.ranges().first() {
            let reason = format!(
                "this row looks like a total or a summary of other rows; give --skip-lines {totals} if so, or \
                 --keep-lines {totals} if it is data"
            );
            return Fault::at(*first.start(), reason);
        }
        columns.iter_mut().for_each(|column| retain(column, &complete));
        texts.iter_mut().for_each(|column| retain(column, &complete));
        retain(&mut lines, &complete);
        if lines.is_empty() {
            let reason = match dropped {
                0 => "there is no row below the header".to_owned(),
                _ => format!("all {dropped} rows have a missing value in {}", names.join(" or ")),
            };
            return Err(Fault(None, reason));
        }
        Ok(Selection { names, columns, texts, dropped, lines, usage })
    }

    fn notations(&self, head: &Head, found: &[usize]) -> Result<Vec<Notation>, Fault> {
        if let Some(mark) = self.options.decimal_mark {
            return Ok(vec![Notation::Stated(mark); found.len()]);
        }
        let mut marks = vec![Marks::default(); *self.layout.cells.end()];
        self.each_row(head, |record| {
            record.cells.iter().zip(&mut marks).for_each(|(cell, marks)| marks.observe(cell));
            Ok(())
        })?;
        Ok(found.iter().map(|&column| marks[column].notation(&marks, self.layout.separator)).collect())
    }

    fn each_row(
        &self,
        head: &Head,
        mut visit: impl FnMut(&Record) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let (least, most) = (*self.layout.cells.start(), *self.layout.cells.end());
        let mut footnote = None;
        for record in self.layout.records(&self.text, head, &self.options.keep) {
            let mut record = record?;
            if let (Some(at), 2..) = (self.layout.words_from, record.cells.len()) {
                if record.cells.iter().position(|cell| Cell::of(cell) == Cell::Text) != Some(at) {
                    let line = record.line;
                    let reason = format!(
                        "the other rows have {at} numbers and then text; mend it, or give --skip-lines {line}"
                    );
                    return Fault::at(line, reason);
                }
                record.cells.truncate(at + 1);
            }
            let misfit = |line, cells| {
                let advice =
                    format!("mend it, put text that has a separator in quotes, or give --skip-lines {line}");
                Fault::at(line, format!("this row has {cells} cells where the others have {most}; {advice}"))
            };
            match (&record.cells[..], footnote) {
                // Text alone on a line is a footnote, if no row follows.
                ([text], _) if least > 1 && Cell::of(text) == Cell::Text => {
                    footnote = footnote.or(Some(record.line))
                }
                (_, Some(line)) => return misfit(line, 1),
                (cells, _) if cells.len() < least || record.filled() > most => {
                    return misfit(record.line, cells.len());
                }
                _ => {
                    // Row names are no column, so they go behind the columns.
                    record.cells.rotate_left(head.has_row_names.into());
                    visit(&record)?
                }
            }
        }
        Ok(())
    }
}

fn retain<T>(values: &mut Vec<T>, wanted: &[bool]) {
    let mut wanted = wanted.iter();
    values.retain(|_| wanted.next() == Some(&true));
}

/// A row's first text, which may mark it as a total. The row has none if all its cells are among the `numbers` chosen ones.
fn label(record: &Record, numbers: usize) -> Label {
    if record.cells.len() <= numbers {
        return Label::None;
    }
    let mut texts = record.cells.iter().filter(|cell| cell.contains(char::is_alphabetic));
    texts.find(|cell| Cell::of(cell) == Cell::Text).map_or(Label::None, |text| Label::of(text))
}

/// Follows the rows down the file, and says what each line outside them is.
struct Ledger<'a> {
    table: &'a Table,
    head: &'a Head,
    /// The lines from `next` on.
    rest: std::str::Lines<'a>,
    next: usize,
    usage: Usage,
    dropped: usize,
}

impl<'a> Ledger<'a> {
    fn new(table: &'a Table, head: &'a Head) -> Self {
        let header = (head.header != Header::Absent).then(|| head.lines.clone()).into_iter().collect();
        let usage = Usage { header, ..Usage::default() };
        Self { table, head, rest: table.text.lines(), next: 1, usage, dropped: 0 }
    }

    fn row(&mut self, record: &Record, is_complete: bool) -> Result<(), Fault> {
        let (line, last) = (record.line, record.last_line);
        self.pass(Some(line));
        let is_first = self.usage.first_row == 0;
        if is_first {
            self.usage.first_row = line;
        }
        if record.text.starts_with('#') && !ERROR_VALUES.iter().any(|value| record.text.starts_with(value)) {
            let is_prose = match self.table.layout.separator {
                Separator::Char(c) => record.text.contains(&format!("{c} ")),
                _ => true,
            };
            let is_on_top = is_first && self.head.header == Header::Absent;
            if record.text.starts_with("# ")
                && (is_prose || is_on_top)
                && !self.table.options.keep.contains(line)
            {
                let reason = format!(
                    "this line could be a comment or a row; give --skip-lines {line} or --keep-lines {line}"
                );
                return Fault::at(line, reason);
            }
            self.usage.hash_rows.push(line..=line);
        }
        if !is_complete {
            self.dropped += 1;
            self.usage.leave_out(Unused::Missing, line..=last);
        } else if last > line {
            self.usage.long_rows.insert(line, last);
        }
        self.rest.nth(last - line);
        self.next = last + 1;
        Ok(())
    }

    /// Accounts for the lines up to the next row, or else to the file's end.
    fn pass(&mut self, row: Option<usize>) {
        let (layout, is_above) = (&self.table.layout, self.usage.first_row == 0);
        while Some(self.next) != row {
            let Some(text) = self.rest.next() else { break };
            let line = self.next;
            self.next += 1;
            let is_blank =
                text.chars().all(|c| is_padding(c) || c == '"' || layout.separator == Separator::Char(c));
            let is_below_header = self.head.header != Header::Absent && line > *self.head.lines.end();
            let reason = match () {
                _ if self.usage.header.contains(line) => continue,
                _ if self.table.options.skip.contains(line) => Unused::Skipped,
                // With one column, this is how an empty cell looks.
                _ if is_blank
                    && *layout.cells.end() == 1
                    && row.is_some()
                    && (!is_above || is_below_header) =>
                {
                    self.dropped += 1;
                    Unused::Missing
                }
                _ if is_blank => Unused::Blank,
                _ if is_remark(text.trim_matches(is_padding)) => Unused::Comment,
                _ if !is_above => Unused::Footnote,
                _ if is_below_header => Unused::Units,
                _ => Unused::Title,
            };
            self.usage.leave_out(reason, line..=line);
        }
    }

    /// With the number of rows that lack a value.
    fn close(mut self) -> (Usage, usize) {
        self.pass(None);
        (self.usage, self.dropped)
    }
}
