//! Tables and plots, apart from how they are rendered.

use serde_json::{Map, Value};

use crate::Settings;

/// A report: of one run, of a comparison, or of a folder's contents.
#[derive(Clone, Debug)]
pub struct Document {
    /// How the names of its exported files start.
    pub(crate) name: String,
    pub(crate) title: String,
    pub(crate) opening: Option<Opening>,
    /// The caveats and the method. Each is stated here once, and no table's notes repeat it.
    pub(crate) notes: Vec<String>,
    pub(crate) tables: Vec<Table>,
    /// Further keys of its JSON.
    pub(crate) summary: Map<String, Value>,
}

impl Document {
    pub(crate) fn new(name: &str, title: String, notes: Vec<String>, tables: Vec<Table>) -> Self {
        Self { name: name.to_owned(), title, opening: None, notes, tables, summary: Map::new() }
    }
}

/// What a page shows first: its result in words, and a plot.
#[derive(Clone, Debug)]
pub(crate) struct Opening {
    /// The main result, in one sentence.
    pub headline: String,
    /// The other results.
    pub details: Vec<String>,
    /// The id of the table whose plot follows.
    pub table: &'static str,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub id: &'static str,
    pub title: &'static str,
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
    pub notes: Vec<String>,
    pub plot: Option<Plot>,
}

impl Table {
    pub fn new(id: &'static str, title: &'static str, columns: &[Column]) -> Self {
        Self { id, title, columns: columns.to_vec(), rows: Vec::new(), notes: Vec::new(), plot: None }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// The columns that people see: each one's index and heading, and whether it holds numbers.
    pub fn shown_columns(&self) -> Vec<(usize, &'static str, bool)> {
        let numeric = |index: usize| self.rows.iter().all(|row| !matches!(row[index], Cell::Text(_)));
        let columns = self.columns.iter().enumerate();
        columns.filter_map(|(index, column)| Some((index, column.heading?, numeric(index)))).collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Column {
    /// Its name in JSON and CSV.
    pub key: &'static str,
    pub heading: Option<&'static str>,
}

impl Column {
    pub const fn new(key: &'static str, heading: &'static str) -> Self {
        Self { key, heading: Some(heading) }
    }

    /// One that only JSON and CSV have.
    pub const fn data(key: &'static str) -> Self {
        Self { key, heading: None }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Cell {
    Empty,
    Text(String),
    /// The value, and how people see it.
    Number(f64, String),
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn count(count: usize) -> Self {
        Self::Number(count as f64, count.to_string())
    }

    /// `part` as a percentage of `whole`.
    pub fn share(part: f64, whole: f64) -> Self {
        let percent = 100.0 * part / whole;
        if percent.is_finite() { Self::Number(percent, format!("{percent:.1}%")) } else { Self::Empty }
    }

    /// How many times `theirs` goes into `ours`.
    pub fn ratio(ours: f64, theirs: f64) -> Self {
        Self::Number(ours / theirs, format!("{}×", significant(ours / theirs, 3)))
    }

    pub fn shown(&self) -> &str {
        match self {
            Self::Empty => "–",
            Self::Text(text) | Self::Number(_, text) => text,
        }
    }
}

impl From<Option<Self>> for Cell {
    fn from(cell: Option<Self>) -> Self {
        cell.unwrap_or(Self::Empty)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Bytes,
    Seconds,
    Watts,
    Joules,
    PerDollar,
}

impl Unit {
    pub fn symbol(self) -> &'static str {
        ["B", "s", "W", "J", "per USD"][self as usize]
    }

    /// Shows up to five digits.
    pub fn cell(self, value: f64) -> Cell {
        Cell::Number(value, self.show(value, 5))
    }

    /// Three digits, which are enough in a sentence.
    pub fn rounded(self, value: f64) -> String {
        self.show(value, 3)
    }

    /// Picks a prefix that suits the value.
    fn show(self, value: f64, digits: u8) -> String {
        let prefixes: &[_] = match self {
            Self::Bytes => &[(1e9, "G"), (1e6, "M"), (1e3, "k"), (1.0, "")],
            Self::Seconds | Self::Joules => &[(1.0, ""), (1e-3, "m"), (1e-6, "µ")],
            Self::Watts => &[(1.0, "")],
            Self::PerDollar => return grouped(value),
        };
        let suits = prefixes.iter().find(|(scale, _)| value.abs() >= *scale);
        let (scale, prefix) = suits.unwrap_or(&prefixes[prefixes.len() - 1]);
        format!("{} {prefix}{}", significant(value / scale, digits), self.symbol())
    }
}

/// Rounds to so many digits, and drops the zeros at the end.
pub(crate) fn significant(value: f64, digits: u8) -> String {
    let decimals = (f64::from(digits) - 1.0 - value.abs().log10().floor()).clamp(0.0, 9.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// Such as "1 sample" or "2 samples".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn grouped(value: f64) -> String {
    let mut text = format!("{value:.0}");
    for end in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(end, ',');
    }
    text
}

#[derive(Clone, Debug)]
pub(crate) struct Plot {
    /// Lines of text above it, so that an exported plot explains itself.
    pub heading: Vec<String>,
    /// The horizontal one.
    pub axis: &'static str,
    pub figure: Figure,
}

impl Plot {
    /// Bars of one run's device time, in milliseconds.
    pub fn of_device_time(title: &str, settings: &Settings, bars: Vec<Bar>) -> Self {
        let heading =
            vec![title.to_owned(), format!("board {}, {} parameters", settings.board, settings.params)];
        Self { heading, axis: "device time (ms)", figure: Figure::Bars { bars, mark: None } }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Figure {
    /// Horizontal bars, and perhaps a value to mark with a line.
    Bars { bars: Vec<Bar>, mark: Option<f64> },
    /// A dot for each bar, on a logarithmic axis of seconds.
    Times(Vec<Bar>),
    /// Points with their Pareto front. The upright axis is logarithmic.
    Front { dots: Vec<Dot>, upright: &'static str },
}

#[derive(Clone, Debug)]
pub(crate) struct Dot {
    pub label: String,
    pub x: f64,
    pub y: f64,
    pub on_front: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Bar {
    pub label: String,
    pub value: f64,
    pub interval: Option<(f64, f64)>,
    pub origin: Origin,
}

/// How a figure came about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Measured,
    MeasuredOnRtl,
    Modelled,
    Fitted,
    /// A unit's time, which has modelled and fitted parts.
    Mixed,
    Quoted,
}

impl Origin {
    pub fn label(self) -> &'static str {
        ["measured", "measured on RTL", "modelled", "fitted", "modelled and fitted", "quoted"][self as usize]
    }
}
