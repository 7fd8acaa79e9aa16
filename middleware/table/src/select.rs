//! Reads the numbers of chosen columns.

use crate::cells::{Cell, shown};
use crate::layout::Header;
use crate::records::{Record, Separator};
use crate::{Decimal, Error, Fault, Table};

/// How a spreadsheet's last row may be labelled when it is not data.
const SUMMARIES: &[&str] =
    &["total", "totals", "grandtotal", "sum", "average", "avg", "mean", "summe", "gesamt"];

/// Columns of numbers, all of one length.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// Their names in the table.
    pub names: Vec<String>,
    /// Their values, in the file's order.
    pub columns: Vec<Vec<Decimal>>,
    /// The rows that were left out because a value in these columns is missing.
    pub dropped: usize,
    /// The line of each row that was kept.
    pub lines: Vec<usize>,
}

/// What a column's numbers show of its decimal mark.
#[derive(Clone, Copy, Default)]
struct Marks {
    /// One can only be read with a decimal point.
    point: bool,
    /// One can only be read with a decimal comma.
    comma: bool,
    /// One is like `1,234`.
    unsure_comma: bool,
}

/// A name without its case, spaces and punctuation.
fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Table {
    /// Reads columns, each given by its name in any case or by its number from 1. A row in which one of them is missing
    /// is dropped, and any other text in them is an error. At least one row is left.
    pub fn select(&self, columns: &[&str]) -> Result<Selection, Error> {
        let found = columns.iter().map(|name| self.find(name.trim())).collect::<Result<Vec<_>, _>>();
        found.and_then(|found| self.read_columns(found)).map_err(|fault| fault.in_file(&self.source))
    }

    /// Reads every column but the `ignored` ones, as [`Table::select`] does. It also gives the place among them of
    /// `one`, or else of the last.
    pub fn select_all(&self, one: Option<&str>, ignored: &[&str]) -> Result<(Selection, usize), Error> {
        let read = || {
            let ignored =
                ignored.iter().map(|name| Ok(self.find(name.trim())?.0)).collect::<Result<Vec<_>, _>>()?;
            let kept = (0..self.names().len()).filter(|index| !ignored.contains(index));
            let (own, name) = match one {
                Some(one) => self.find(one.trim())?,
                None => (kept.clone().next_back().unwrap_or(0), None),
            };
            let place = kept.clone().position(|index| index == own);
            let place =
                place.ok_or_else(|| Fault(None, format!("column {} is both wanted and ignored", own + 1)))?;
            Ok((
                self.read_columns(kept.map(|index| (index, name.filter(|_| index == own))).collect())?,
                place,
            ))
        };
        read().map_err(|fault: Fault| fault.in_file(&self.source))
    }

    fn read_columns(&self, found: Vec<(usize, Option<&String>)>) -> Result<Selection, Fault> {
        if let (Header::Doubtful(line), false) =
            (self.layout.header, found.iter().any(|(_, name)| name.is_some()))
        {
            let reason = "this line has both text and numbers, so it could be the header or a row; choose columns by \
                          name if it is the header, or else mend it or put a header above it";
            return Fault::at(line, reason);
        }
        let mut marks = vec![Marks::default(); *self.layout.cells.end()];
        self.each_row(|record| {
            for (cell, marks) in
                record.cells.iter().zip(&mut marks).filter(|(cell, _)| cell.contains(['.', ',']))
            {
                if let Cell::Number { point, comma } = Cell::of(cell) {
                    marks.point |= point.is_some() && comma.is_none();
                    marks.comma |= comma.is_some() && point.is_none();
                    marks.unsure_comma |= cell.contains(',') && point.is_some() && comma.is_some();
                }
            }
            Ok(())
        })?;
        let marks: Vec<_> = found.iter().map(|&(column, _)| self.marks_for(column, &marks)).collect();

        let names: Vec<_> =
            found.iter().map(|&(column, name)| name.unwrap_or(&self.names()[column]).clone()).collect();
        let (mut columns, mut dropped, mut lines) = (vec![Vec::new(); found.len()], 0, Vec::new());
        self.each_row(|record| {
            let values = found.iter().zip(&marks).zip(&names).map(|((&(column, _), &marks), name)| {
                let cell = record.cells.get(column).map_or("", |cell| cell);
                let fault = |reason| format!("column {} has {}, which {reason}", shown(name), shown(cell));
                value(cell, marks).or_else(|reason| Fault::at(record.line, fault(reason)))
            });
            let values = values.collect::<Result<Vec<_>, _>>()?;
            if values.contains(&None) {
                dropped += 1;
                return Ok(());
            }
            lines.push(record.line);
            if lines.len() * found.len() > Self::MAX_VALUES {
                return Fault::at(
                    record.line,
                    format!("there are over {} values; split the file", Self::MAX_VALUES),
                );
            }
            columns.iter_mut().zip(values).for_each(|(column, value)| column.extend(value));
            Ok(())
        })?;
        if lines.is_empty() {
            return Err(Fault(
                None,
                format!("all {dropped} rows have a missing value in {}", names.join(" or ")),
            ));
        }
        Ok(Selection { names, columns, dropped, lines })
    }

    /// A column's index, and the name that found it.
    fn find(&self, wanted: &str) -> Result<(usize, Option<&String>), Fault> {
        let names = self.names();
        // A number comes first, or a damaged first row that holds it would pass as the header.
        if let Some(number) = wanted.parse::<usize>().ok().filter(|number| (1..=names.len()).contains(number))
        {
            return Ok((number - 1, None));
        }
        let upper = &self.layout.upper_names[..self.layout.upper_names.len().min(names.len())];
        let forms = [str::to_owned, str::to_lowercase, folded];
        for (names, form) in [names, upper].into_iter().flat_map(|names| forms.map(|form| (names, form))) {
            let key = form(wanted);
            let mut matching = (0..names.len()).filter(|&at| !key.is_empty() && form(&names[at]) == key);
            match (matching.next(), matching.next()) {
                (Some(first), Some(second)) => {
                    let (first, second, name) = (first + 1, second + 1, shown(wanted));
                    return Err(Fault(
                        None,
                        format!("columns {first} and {second} are both {name}; give a number"),
                    ));
                }
                (Some(only), None) => return Ok((only, Some(&names[only]))),
                _ => {}
            }
        }
        let (name, count) = (shown(wanted), names.len());
        let known = match self.layout.header {
            Header::Absent(None) => "the table has no header".to_owned(),
            Header::Absent(Some(line)) => {
                format!("line {line} is no header, since it does not have {count} names")
            }
            Header::At(line) | Header::Doubtful(line) => {
                let some: Vec<_> = names.iter().take(30).map(|name| shown(name)).collect();
                format!(
                    "line {line} names {}{}",
                    some.join(", "),
                    if count > some.len() { " and more" } else { "" }
                )
            }
        };
        Err(Fault(
            None,
            format!("there is no column {name}: {known}; a number from 1 to {count} also chooses one"),
        ))
    }

    /// How to read `1,234` and `1.234` in a column: as its other numbers show, or else as the other columns' do.
    fn marks_for(&self, column: usize, all: &[Marks]) -> Marks {
        let own = all[column];
        let (point, comma) = (all.iter().any(|marks| marks.point), all.iter().any(|marks| marks.comma));
        // Semicolons come with decimal commas. Elsewhere a point is a decimal point until something says otherwise,
        // and another column's `1,5` is enough for doubt but not for a thousandfold change.
        let (point, comma) = match self.layout.separator {
            _ if own.point || own.comma => (own.point, own.comma),
            Separator::Char(';') => (point, comma),
            _ if own.unsure_comma => (point, comma),
            Separator::Char(',') if point => (true, false),
            _ => (true, comma),
        };
        Marks { point, comma, ..own }
    }

    fn each_row(&self, mut visit: impl FnMut(&Record) -> Result<(), Fault>) -> Result<(), Fault> {
        let (least, most) = (*self.layout.cells.start(), *self.layout.cells.end());
        let (mut footnote, mut last) = (None, None);
        for record in self.layout.records(&self.text) {
            let mut record = record?;
            if let (Some(at), 2..) = (self.layout.words_from, record.cells.len()) {
                if record.cells.iter().position(|cell| Cell::of(cell) == Cell::Text) != Some(at) {
                    return Fault::at(record.line, format!("the other rows have {at} numbers and then text"));
                }
                record.cells.truncate(at + 1);
            }
            let misfit = |line, cells| {
                let advice = "mend it, put text that has a separator in quotes, or start the line with #";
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
                    visit(&record)?;
                    last = Some(record);
                }
            }
        }
        let Some(last) = last else { return Ok(()) };
        match last.cells.iter().find(|cell| Cell::of(cell) == Cell::Text) {
            Some(label) if SUMMARIES.contains(&&*folded(label)) && !self.is_common(label) => {
                let reason =
                    format!("the last row, {}, looks like a summary; remove it, or rename it", shown(label));
                Fault::at(last.line, reason)
            }
            _ => Ok(()),
        }
    }

    /// A label that many rows have, as "average" may be, is data.
    fn is_common(&self, label: &str) -> bool {
        let records = self.layout.records(&self.text).flatten();
        records.filter(|record| record.cells.iter().any(|cell| cell == label)).nth(1).is_some()
            && !folded(label).contains("total")
    }
}

fn value(cell: &str, marks: Marks) -> Result<Option<Decimal>, String> {
    match Cell::of(cell) {
        Cell::Missing => Ok(None),
        Cell::Text => Err("is not a number; mend it, empty the cell, or start the line with #".to_owned()),
        Cell::Number { point: None, comma: None } => Err("has over 38 digits".to_owned()),
        Cell::Number { point: Some(point), comma: Some(comma) } if point != comma => match marks {
            Marks { point: true, comma: false, .. } => Ok(Some(point)),
            Marks { point: false, comma: true, .. } => Ok(Some(comma)),
            _ => Err(format!(
                "could be {point} or {comma}; remove the marks between thousands, or add a 0 to the decimals"
            )),
        },
        Cell::Number { point, comma } => Ok(point.or(comma)),
    }
}
