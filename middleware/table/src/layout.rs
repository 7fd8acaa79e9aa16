//! Finds a table's header and its first row, for one separator.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::cells::Cell;
use crate::records::{Record, Records, Separator};
use crate::row::Row;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub separator: Separator,
    pub names: Vec<String>,
    /// From the line above the header, which has the names if the header is really their units.
    pub upper_names: Vec<String>,
    pub header: Header,
    /// How many cells a row may have, apart from empty ones at its end.
    pub cells: RangeInclusive<usize>,
    /// The last column, if it is text that has blanks and no quotes.
    pub words_from: Option<usize>,
    /// The first row's offset and line.
    pub start: (usize, usize),
    pub first_column_is_text: bool,
    /// The records of the sample that have numbers and this layout, and those that have numbers and another.
    pub fitting: usize,
    pub misfits: usize,
    /// Those with this layout whose cells suggest another separator. They do not count as fitting.
    pub unsound: usize,
    /// A row has a comma in a word, which no decimal comma explains.
    pub has_commas_in_text: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Header {
    /// With the line above the rows, if there is one.
    Absent(Option<usize>),
    /// This line has numbers too, so it could be a row.
    Doubtful(usize),
    /// On this line, or in a comment above it.
    At(usize),
}

impl Layout {
    /// The rows.
    pub fn records<'a>(&self, text: &'a str) -> Records<'a> {
        let (offset, line) = self.start;
        Records { text, offset, line, separator: self.separator, hash_is_text: self.first_column_is_text }
    }

    /// The layout that this separator gives, unless it gives no table of numbers.
    pub fn judge(separator: Separator, mut rows: Vec<Row>) -> Option<Self> {
        let words_from = (separator == Separator::Blanks).then(|| cut_trailing_words(&mut rows)).flatten();
        let is_body = |row: &&Row| row.has_number() && (row.kinds.len() > 1 || separator == Separator::None);
        let mut widths = BTreeMap::new();
        rows.iter().filter(is_body).for_each(|row| *widths.entry(row.kinds.len()).or_insert(0) += 1);
        let (width, _) = widths.into_iter().max_by_key(|&(width, count)| (count, Reverse(width)))?;
        let body: Vec<_> = rows.iter().filter(is_body).filter(|row| row.kinds.len() == width).collect();
        let filled = body.iter().map(|row| row.record.filled()).max()?;
        let fits = |row: &Row| row.kinds.len() >= filled && row.record.filled() <= width;

        let count = |at: usize, is: fn(Cell) -> bool| body.iter().filter(|row| is(row.kinds[at])).count();
        let numeric: Vec<_> = (0..width)
            .map(|at| count(at, Cell::is_number) >= count(at, |kind| kind == Cell::Text).max(1))
            .collect();
        let is_clean = |row: &Row| row.kinds.iter().zip(&numeric).all(|(kind, n)| !n || *kind != Cell::Text);
        let is_row = |row: &Row| row.has_number() && is_clean(row) && !row.is_years();
        let first_row = rows.iter().position(|row| fits(row) && is_row(row));
        let above =
            &rows[..first_row.or_else(|| rows.iter().position(|row| fits(row) && row.has_number()))?];

        // Of several, the one that names the most columns, and then the one nearest the rows.
        let lacks_values = |row: &Row| is_clean(row) && row.has_missing_mark();
        let could_be_header = |row: &Row| fits(row) && row.could_name_columns() && !lacks_values(row);
        let headers = (0..above.len()).filter(|&at| could_be_header(&above[at]));
        let header = headers
            .clone()
            .max_by_key(|&at| (!is_clean(&above[at]), !above[at].is_units(), above[at].distinct_cells()));
        let upper = headers.into_iter().find(|&at| Some(at + 1) == header).map(|at| &above[at].record.cells);
        // A line that could be a damaged row is never passed over as a title.
        let suspect = above.iter().position(|row| {
            row.has_number() && !row.kinds.contains(&Cell::Text) || fits(row) && !could_be_header(row)
        });
        let (header, names, start) = match (header, suspect) {
            (Some(at), _) => {
                let continues = |row: &&Row| row.is_units() || !is_clean(row) && row.is_wordy();
                let units = above[at + 1..].iter().take_while(continues).count();
                (Header::At(above[at].record.line), Some(above[at].record.clone()), at + 1 + units)
            }
            (None, Some(at)) if fits(&above[at]) && (!is_clean(&above[at]) || above[at].is_years()) => {
                (Header::Doubtful(above[at].record.line), Some(above[at].record.clone()), at + 1)
            }
            (None, suspect) => {
                let start = suspect.unwrap_or(above.len());
                let first = &rows[start].record;
                let comment = first.comment.and_then(|text| Records::new(text, separator).next()?.ok());
                match comment.map(Row::new).filter(|row| fits(row) && row.could_name_columns()) {
                    Some(row) if width > 1 => (Header::At(first.line - 1), Some(row.record), start),
                    _ => (Header::Absent(above[..start].last().map(|row| row.record.line)), None, start),
                }
            }
        };
        let name = |at: usize| match names.as_ref().and_then(|record| record.cells.get(at)) {
            Some(name) if !name.is_empty() => name.split(char::is_control).collect::<Vec<_>>().join(" "),
            _ => format!("column{}", at + 1),
        };
        let is_sound = |row: &&&Row| match separator {
            Separator::Char('\t' | ',') => matches!(header, Header::At(_)) || !row.has_list(),
            Separator::Blanks => !row.has_cut_list(),
            _ => true,
        };
        let fitting = body.iter().filter(is_sound).count();
        Some(Self {
            separator,
            names: (0..names.as_ref().map_or(0, Record::filled).max(filled)).map(name).collect(),
            upper_names: upper.into_iter().flatten().map(|name| name.to_string()).collect(),
            header,
            cells: filled..=width,
            words_from,
            start: (rows[start].record.offset, rows[start].record.line),
            first_column_is_text: !numeric[0],
            fitting,
            unsound: body.len() - fitting,
            has_commas_in_text: body.iter().any(|row| row.has_comma_in_word()),
            misfits: rows[start..].iter().filter(|row| row.has_number() && !fits(row)).count(),
        })
    }
}

/// Where rows differ in length only after the same count of numbers, as with `18.0 8 ford torino`, leaves each its first
/// word, and gives that word's place.
fn cut_trailing_words(rows: &mut [Row]) -> Option<usize> {
    let first_word = |row: &Row| row.kinds.iter().position(|kind| *kind == Cell::Text);
    let mut body: Vec<_> =
        rows.iter_mut().filter(|row| row.has_number() && first_word(row) != Some(0)).collect();
    let at = first_word(body.first()?)?;
    let is_ragged = body.iter().any(|row| row.kinds.len() != body[0].kinds.len());
    (is_ragged && body.iter().all(|row| first_word(row) == Some(at))).then_some(())?;
    for row in &mut body {
        row.kinds.truncate(at + 1);
        row.record.cells.truncate(at + 1);
    }
    Some(at)
}
