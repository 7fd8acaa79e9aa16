//! The speed table's rows, as text and as JSON.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use torusdrive::Parameters;

use super::rounds::{Round, median};

/// What a filter sees before a row's name.
pub const GROUP: &str = "speed";

/// A bound on the median ratio.
#[derive(Clone, Copy)]
pub enum Target {
    AtMost(f64),
    AtLeast(f64),
    Under(f64),
}

impl Target {
    fn is_met(self, ratio: f64) -> bool {
        match self {
            Self::AtMost(limit) => ratio <= limit,
            Self::AtLeast(limit) => ratio >= limit,
            Self::Under(limit) => ratio < limit,
        }
    }

    fn parts(self) -> (&'static str, f64) {
        match self {
            Self::AtMost(limit) => ("at most", limit),
            Self::AtLeast(limit) => ("at least", limit),
            Self::Under(limit) => ("under", limit),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    PerSecond,
}

impl Unit {
    fn name(self) -> &'static str {
        match self {
            Self::Seconds => "seconds",
            Self::PerSecond => "bootstraps per second",
        }
    }

    fn show(self, value: f64) -> String {
        match self {
            Self::Seconds if value < 1.0 => format!("{:.1} ms", value * 1e3),
            Self::Seconds => format!("{value:.2} s"),
            Self::PerSecond => format!("{value:.2}/s"),
        }
    }
}

pub struct Row {
    name: String,
    work: &'static str,
    against: &'static str,
    rounds: Vec<Round>,
    unit: Unit,
    target: Option<Target>,
    note: Option<String>,
}

impl Row {
    pub fn new(
        name: impl Into<String>,
        work: &'static str,
        against: &'static str,
        rounds: Vec<Round>,
    ) -> Self {
        Self { name: name.into(), work, against, rounds, unit: Unit::Seconds, target: None, note: None }
    }

    pub fn unit(self, unit: Unit) -> Self {
        Self { unit, ..self }
    }

    pub fn target(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    pub fn note(self, note: String) -> Self {
        Self { note: Some(note), ..self }
    }

    /// Ours and the peer's.
    fn medians(&self) -> (f64, f64) {
        (
            median(self.rounds.iter().map(|round| round.ours)),
            median(self.rounds.iter().map(|round| round.peer)),
        )
    }

    /// The least, the median and the greatest.
    fn ratios(&self) -> (f64, f64, f64) {
        let ratios = || self.rounds.iter().map(|round| round.ours / round.peer);
        (ratios().fold(f64::MAX, f64::min), median(ratios()), ratios().fold(f64::MIN, f64::max))
    }

    fn cells(&self) -> [String; 9] {
        let ((ours, peer), (least, ratio, greatest)) = (self.medians(), self.ratios());
        let digits = if ratio < 10.0 { 3 } else { 1 };
        let verdict = self.target.map(|target| if target.is_met(ratio) { "yes" } else { "NO" });
        [
            self.name.clone(),
            self.work.to_owned(),
            self.unit.show(ours),
            self.against.to_owned(),
            self.unit.show(peer),
            format!("{ratio:.digits$}"),
            format!("{least:.digits$} to {greatest:.digits$}"),
            self.target
                .map(Target::parts)
                .map(|(bound, limit)| format!("{bound} {limit}"))
                .unwrap_or_default(),
            verdict.unwrap_or_default().to_owned(),
        ]
    }

    fn json(&self) -> Value {
        let ((ours, peer), (least, ratio, greatest)) = (self.medians(), self.ratios());
        let rounds = self.rounds.iter().map(|round| json!({ "ours": round.ours, "peer": round.peer }));
        json!({
            "name": self.name,
            "work": self.work,
            "against": self.against,
            "unit": self.unit.name(),
            "ours": ours,
            "peer": peer,
            "ratio": ratio,
            "ratio_range": [least, greatest],
            "target": self.target.map(Target::parts).map(|(bound, limit)| json!({ "bound": bound, "ratio": limit })),
            "met": self.target.map(|target| target.is_met(ratio)),
            "note": self.note,
            "rounds": rounds.collect::<Vec<_>>(),
        })
    }
}

pub struct Table {
    parameters: Parameters,
    path: PathBuf,
    fair_peer: bool,
    rows: Vec<Row>,
}

impl Table {
    pub fn new(parameters: Parameters, folder: &Path, whole: bool, fair_peer: bool) -> Self {
        Self {
            parameters,
            path: folder.join(format!("{GROUP}-{parameters}{}.json", if whole { "" } else { "-filtered" })),
            fair_peer,
            rows: Vec::new(),
        }
    }

    /// Also rewrites the JSON, so that a run that is cut short leaves what it had measured.
    pub fn add(&mut self, rows: impl IntoIterator<Item = Row>) -> Result<()> {
        for row in rows {
            eprintln!("{GROUP}/{}: ratio {:.3}", row.name, row.ratios().1);
            self.rows.push(row);
        }
        let rows: Vec<_> = self.rows.iter().map(Row::json).collect();
        let json = json!({ "parameters": self.parameters.to_string(), "time": "wall", "fair_peer": self.fair_peer, "rows": rows });
        fs::write(&self.path, format!("{json:#}\n"))
            .with_context(|| format!("writing {}", self.path.display()))
    }

    pub fn print(&self) {
        let heads = ["Row", "Work", "Ours", "Against", "Theirs", "Ratio", "Range", "Target", "Met"];
        let lines: Vec<_> =
            [heads.map(str::to_owned)].into_iter().chain(self.rows.iter().map(Row::cells)).collect();
        let width = |column: usize| lines.iter().map(|line| line[column].len()).max().unwrap_or(0);
        println!("\nWall time with {} parameters: medians of interleaved rounds\n", self.parameters);
        for line in &lines {
            let cells = line.iter().enumerate().map(|(column, cell)| format!("{cell:<0$}  ", width(column)));
            println!("{}", cells.collect::<String>().trim_end());
        }
        println!();
        for (name, note) in self.rows.iter().filter_map(|row| Some((&row.name, row.note.as_ref()?))) {
            println!("{name}: {note}.");
        }
        if !self.fair_peer {
            println!(
                "tfhe-rs is a portable build here, which flatters these ratios. `make bench-speed` builds it for this CPU."
            );
        }
        if self.parameters != Parameters::PAPER {
            println!("The targets are meant for paper parameters.");
        }
        println!("The table and its rounds are in {}", self.path.display());
    }
}
