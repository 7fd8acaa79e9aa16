//! Finds a table's header and its first row, for one separator.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::Lines;
use crate::cells::Cell;
use crate::records::{HashRows, Record, Records, Separator};
use crate::row::Row;

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub separator: Separator,
    /// The ways in which the table could start, from the top down. There is at least one.
    pub heads: Vec<Head>,
    /// How many cells a row may have, apart from empty ones at its end.
    pub cells: RangeInclusive<usize>,
    /// The last column, if it is text that has blanks and no quotes.
    pub words_from: Option<usize>,
    pub hash_rows: Option<HashRows>,
    /// The records of the sample that have numbers and this layout, and those that have numbers and another.
    pub fitting: usize,
    pub misfits: usize,
    /// Those with this layout whose cells suggest another separator. They do not count as fitting.
    pub unsound: usize,
    /// A row has a comma in a word, which no decimal comma explains.
    pub has_commas_in_text: bool,
}

/// A table's header, and where the rows start below it.
#[derive(Clone, Debug)]
pub(crate) struct Head {
    pub header: Header,
    /// The header's lines, or else the first row's.
    pub lines: RangeInclusive<usize>,
    pub names: Vec<String>,
    /// Each row starts with a name of its own, above which the header has no cell. R writes tables so.
    pub has_row_names: bool,
    /// The first row's offset and line.
    pub start: (usize, usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Header {
    Absent,
    /// The line could also be a row.
    Doubtful,
    /// The line lacks one name, and nothing shows which.
    Short,
    Present,
}

impl Head {
    pub fn line(&self) -> usize {
        *self.lines.start()
    }
}

impl Layout {
    /// The rows.
    pub fn records<'a>(&self, text: &'a str, head: &Head, keep: &'a Lines) -> Records<'a> {
        let (offset, line) = head.start;
        Records { text, offset, line, separator: self.separator, hash_rows: self.hash_rows, keep }
    }

    /// The layout that this separator gives, unless it gives no table of numbers. The user may have said whether the
    /// table has a header.
    pub fn judge(separator: Separator, mut rows: Vec<Row>, has_header: Option<bool>) -> Option<Self> {
        let words_from = (separator == Separator::Blanks).then(|| cut_trailing_words(&mut rows)).flatten();
        let is_body = |row: &&Row| row.has_number() && (row.kinds.len() > 1 || separator == Separator::None);
        let mut widths = BTreeMap::new();
        rows.iter().filter(is_body).for_each(|row| *widths.entry(row.kinds.len()).or_insert(0) += 1);
        let (width, _) = widths.into_iter().max_by_key(|&(width, count)| (count, Reverse(width)))?;
        let body: Vec<_> = rows.iter().filter(is_body).filter(|row| row.kinds.len() == width).collect();
        let filled = body.iter().map(|row| row.record.filled()).max()?;
        let count = |at: usize, is: fn(Cell) -> bool| body.iter().filter(|row| is(row.kinds[at])).count();
        let numeric: Vec<_> = (0..width)
            .map(|at| count(at, Cell::is_number) >= count(at, |kind| kind == Cell::Text).max(1))
            .collect();
        let sample = Sample { rows: &rows, separator, filled, numeric: &numeric };
        let heads = sample.heads(has_header)?;
        let (top, start) = (&heads[0], heads.last()?.start.1);
        let is_sound = |row: &&&Row| match separator {
            Separator::Char('\t' | ',') => top.header == Header::Present || !row.has_list(),
            Separator::Blanks => !row.has_cut_list(),
            _ => true,
        };
        let fitting = body.iter().filter(is_sound).count();
        Some(Self {
            separator,
            cells: filled..=width,
            words_from,
            hash_rows: (!numeric[0]).then(|| HashRows {
                from_line: if top.header == Header::Present { top.lines.end() + 1 } else { 1 },
                least_cells: filled,
                most_cells: width,
                needs_number: true,
            }),
            fitting,
            unsound: body.len() - fitting,
            has_commas_in_text: body.iter().any(|row| row.has_comma_in_word()),
            misfits: rows
                .iter()
                .filter(|row| row.record.line >= start && row.has_number() && !sample.fits(row))
                .count(),
            heads,
        })
    }
}

/// The first records of a table whose columns are known.
struct Sample<'a> {
    rows: &'a [Row<'a>],
    separator: Separator,
    /// The columns up to the last one that is not empty.
    filled: usize,
    /// Whether each column holds numbers.
    numeric: &'a [bool],
}

impl Sample<'_> {
    fn fits(&self, row: &Row) -> bool {
        row.kinds.len() >= self.filled && row.record.filled() <= self.numeric.len()
    }

    /// Whether the row has text in a column of numbers, or else in one of the others.
    fn has_text(&self, row: &Row, in_numbers: bool) -> bool {
        row.kinds
            .iter()
            .zip(self.numeric)
            .any(|(kind, &numeric)| numeric == in_numbers && *kind == Cell::Text)
    }

    fn could_be_header(&self, row: &Row) -> bool {
        self.fits(row) && row.could_name_columns() && self.has_text(row, true)
    }

    /// It fills more cells than a title does.
    fn is_full(&self, row: &Row) -> bool {
        self.fits(row) && row.filled_cells() >= self.filled.min(2) && !row.is_caption()
    }

    /// The rows start at `start`, which may be just past the sample.
    fn head(&self, header: Header, record: &Record, start: usize) -> Head {
        let cells =
            if matches!(header, Header::Present | Header::Doubtful) { &record.cells[..] } else { &[] };
        let name = |at: usize| match cells.get(at).filter(|name| !name.is_empty()) {
            Some(name) => name.split(char::is_control).collect::<Vec<_>>().join(" "),
            None => format!("column{}", at + 1),
        };
        let start = match self.rows.get(start) {
            Some(row) => (row.record.offset, row.record.line),
            None => (record.end, record.last_line + 1),
        };
        let count = if cells.is_empty() { self.filled } else { record.filled().max(self.filled) };
        let names = (0..count).map(name).collect();
        Head { header, lines: record.line..=record.last_line, names, has_row_names: false, start }
    }

    fn heads(&self, has_header: Option<bool>) -> Option<Vec<Head>> {
        let rows = self.rows;
        let has_numbers = |row: &Row| self.fits(row) && row.has_number();
        let is_row = |row: &Row| has_numbers(row) && !self.has_text(row, true) && !row.is_numbering();
        let above = &rows[..rows.iter().position(is_row).or_else(|| rows.iter().position(has_numbers))?];
        if has_header == Some(false) {
            let start =
                above.iter().position(|row| self.is_full(row) || self.is_suspect(row)).unwrap_or(above.len());
            return Some(vec![self.head(Header::Absent, &rows[start].record, start)]);
        }
        let mut heads = self.lines_of_names(above);
        if heads.is_empty() {
            heads.push(self.without_a_line_of_names(above, has_header.is_some()));
        }
        if has_header.is_some() {
            heads.truncate(1);
            if heads[0].header == Header::Doubtful {
                heads[0].header = Header::Present;
            }
        }
        Some(heads)
    }

    /// A line that could be a damaged row is never passed over as a title.
    fn is_suspect(&self, row: &Row) -> bool {
        row.has_number() && !row.kinds.contains(&Cell::Text) || self.fits(row) && !self.could_be_header(row)
    }

    /// A title, a header, units and a row such as `Ada,absent` can all look alike, so each such line is a candidate.
    fn lines_of_names(&self, above: &[Row]) -> Vec<Head> {
        let candidates = (0..above.len()).filter(|&at| self.could_be_header(&above[at]));
        let mut lines: Vec<_> =
            candidates.clone().filter(|&at| self.is_full(&above[at]) && !above[at].is_units()).collect();
        if lines.is_empty() {
            lines.extend(candidates.max_by_key(|&at| (!above[at].is_units(), above[at].filled_cells())));
        }
        // A line such as `Ada,absent,5` or `dose,1,2` above them could be where the table starts.
        let with_numbers = lines.first().and_then(|&first| {
            (0..first).find(|&at| {
                above[at].has_number() && self.is_full(&above[at]) && above[at].filled_cells() >= self.filled
            })
        });
        let head = |at: usize| {
            // Words such as `kg,m` are units only on the next line, and only without a label such as a row has.
            // One word alone, such as `absent`, is as likely a value.
            let is_units = |&(below, row): &(usize, &Row)| {
                row.is_units()
                    || below == 0
                        && self.filled > 1
                        && row.is_wordy()
                        && self.has_text(row, true)
                        && !self.has_text(row, false)
            };
            let units = above[at + 1..].iter().enumerate().take_while(is_units).count();
            let header = if Some(at) == with_numbers { Header::Doubtful } else { Header::Present };
            self.head(header, &above[at].record, at + 1 + units)
        };
        with_numbers.into_iter().chain(lines).map(head).collect()
    }

    fn without_a_line_of_names(&self, above: &[Row], has_header: bool) -> Head {
        let start = above.iter().position(|row| self.is_suspect(row)).unwrap_or(above.len());
        let (row, width) = (&self.rows[start], self.numeric.len());
        let first = &row.record;
        if start < above.len() && self.fits(row) && (self.has_text(row, true) || row.is_numbering()) {
            return self.head(Header::Doubtful, first, start + 1);
        }
        let none = Lines::default();
        let comment = first.comment.filter(|_| width > 1).and_then(|(text, line)| {
            let record = Records::new(text, self.separator, &none).next()?.ok()?;
            Some(Row::new(Record { line, last_line: line, ..record }))
        });
        if let Some(comment) = comment.filter(|row| self.fits(row) && row.could_name_columns()) {
            return self.head(Header::Present, &comment.record, start);
        }
        let is_short =
            |row: &&Row| row.kinds.len() + 1 == width && width == self.filled && row.could_name_columns();
        if let Some(Row { record: names, .. }) = above[..start].last().filter(is_short) {
            // R puts quotes around the names of columns and of rows, and none around numbers.
            if names.text.starts_with('"')
                && first.text.starts_with('"')
                && first.text.matches('"').count() < 2 * width
            {
                let mut head = self.head(Header::Present, names, start);
                head.names.pop();
                return Head { has_row_names: true, ..head };
            } else if width > 2 {
                return self.head(Header::Short, names, start);
            }
        }
        match has_header && self.fits(row) {
            true => self.head(Header::Present, first, start + 1),
            false => self.head(Header::Absent, first, start),
        }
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
