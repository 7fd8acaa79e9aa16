//! Our boards, beside the published times of the HPU, of tfhe-rs on a CPU and on GPUs, and of the platform paper.

mod measure;
mod quoted;

use torusdrive::protocol::{Capabilities, Fidelity, Torus};
use torusdrive::{Parameters, Session};

use self::measure::{Cost, ZeroKey};
use self::quoted::{FIGURES, Quoted};
use crate::document::{Bar, Cell, Column, Figure, Origin, Plot, Table, Unit, grouped, significant};
use crate::{Document, Error};

const NOTES: [&str; 3] = [
    "The peers' times are quoted, and their authors measured them on hardware. An emulated board's times are simulated, \
     and nothing of ours has run on an FPGA. Where a clock is assumed, no vendor's tool has timed the design, so compare \
     the cycles too.",
    "Each time of ours is the device time of whole computing commands, without loading the keys or crossing to the host \
     with a scan's columns. Device time does not depend on the data, so the keys and the inputs are all zeros.",
    "A latency is the time from the start of one operation to its end. A throughput is given as the time for each \
     operation when many run together. A ratio above 1 means slower.",
];

/// What a table times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Work {
    Bootstrap,
    Add,
    Compare,
    Multiply,
    PaperBootstrap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Latency,
    Throughput,
}

impl Kind {
    fn label(self) -> &'static str {
        ["latency", "throughput"][self as usize]
    }
}

impl Work {
    /// The work that suits these parameters.
    fn all_for(parameters: Parameters) -> &'static [Self] {
        match parameters.key_set().torus {
            Torus::Bits32 => &[Self::PaperBootstrap],
            _ => &[Self::Bootstrap, Self::Add, Self::Compare, Self::Multiply],
        }
    }

    /// The id and the title of its table.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Bootstrap => ("bootstrap", "A tfhe-rs bootstrap with its key switch"),
            Self::Add => ("add", "Adding two u64s"),
            Self::Compare => ("compare", "Comparing two u64s"),
            Self::Multiply => ("multiply", "Multiplying two u64s"),
            Self::PaperBootstrap => ("paper-bootstrap", "The platform paper's bootstrap"),
        }
    }

    /// The rows that our boards run.
    fn rows(self) -> u64 {
        match self {
            Self::Bootstrap => 1024,
            Self::PaperBootstrap => 32,
            _ => 1,
        }
    }

    /// The kind of our figures.
    fn kind(self) -> Kind {
        if self.rows() == 1 { Kind::Latency } else { Kind::Throughput }
    }

    /// The parameters of ours that match the peers'.
    fn parameters(self) -> Parameters {
        if self == Self::PaperBootstrap { Parameters::PAPER } else { Parameters::TFHE_RS }
    }

    fn method(self) -> String {
        let rows = grouped(self.rows() as f64);
        match self {
            Self::Bootstrap => format!(
                "Ours is the time of a scan of {rows} rows, divided by the rows. The CPU's and the H100's figures are \
                 latencies of one bootstrap, which say nothing of how many those machines do in a second. Latencies \
                 therefore have no ratio here."
            ),
            Self::PaperBootstrap => format!(
                "Ours is the time of a scan of only {rows} rows, divided by the rows. The paper's board runs one \
                 bootstrap at a time, so its latency is also its time for each bootstrap of many."
            ),
            _ => "Ours is one row of a program that is compiled for the board.".to_owned(),
        }
    }
}

/// A row of a table: a peer's figure, or one of our boards'.
struct Entry {
    name: String,
    kind: Kind,
    seconds: f64,
    clock_hz: Option<f64>,
    origin: Origin,
    clock_is_assumed: bool,
    /// Only ours have this.
    cost: Option<Cost>,
}

impl Entry {
    fn quoted(figure: &Quoted) -> Self {
        Self {
            name: figure.name.to_owned(),
            kind: figure.kind,
            seconds: figure.seconds,
            clock_hz: figure.source.clock_hz,
            origin: Origin::Quoted,
            clock_is_assumed: false,
            cost: None,
        }
    }

    fn ours(board: &Capabilities, work: Work, cost: Cost) -> Self {
        let origin = match board.fidelity {
            Fidelity::Hardware => Origin::Measured,
            Fidelity::Soc => Origin::MeasuredOnRtl,
            _ if board.paper_board => Origin::Fitted,
            _ => Origin::Modelled,
        };
        Self {
            name: format!("Our board {}", board.board),
            kind: work.kind(),
            seconds: cost.cycles as f64 / work.rows() as f64 / board.clock_hz as f64,
            clock_hz: Some(board.clock_hz as f64),
            origin,
            clock_is_assumed: board.clock_is_assumed(),
            cost: Some(cost),
        }
    }

    fn cycles(&self) -> Option<f64> {
        self.clock_hz.map(|clock_hz| (self.seconds * clock_hz).round())
    }

    fn origin_in_words(&self) -> String {
        match self.origin {
            Origin::Quoted => "quoted, measured on hardware".to_owned(),
            origin if self.clock_is_assumed => format!("{}, at an assumed clock", origin.label()),
            origin => origin.label().to_owned(),
        }
    }

    fn bar(&self) -> Bar {
        let label = format!("{}: {} ({})", self.name, Unit::Seconds.rounded(self.seconds), self.kind.label());
        Bar { label, value: self.seconds, interval: None, origin: self.origin }
    }
}

/// One table, while the boards add their figures to it.
struct Group {
    work: Work,
    parameters: Parameters,
    ours: Vec<Entry>,
    /// Why a board has no figure.
    absences: Vec<String>,
}

impl Document {
    /// Times bootstraps and arithmetic on each drive, and sets the times beside published ones. It needs no keys.
    ///
    /// The published times are for [`Parameters::TFHE_RS`] and [`Parameters::PAPER`]. Other `sets` get no ratios.
    pub fn of_peers<E: From<Error>>(
        sets: &[Parameters],
        sessions: impl Iterator<Item = Result<Session, E>>,
    ) -> Result<Self, E> {
        let mut keys: Vec<_> = sets.iter().map(|&set| (ZeroKey::new(set), Group::all_for(set))).collect();
        for session in sessions {
            let mut session = session?;
            for (key, groups) in &mut keys {
                add_board(&mut session, key, groups)?;
            }
        }
        let mut tables: Vec<_> = keys.into_iter().flat_map(|(_, groups)| groups).map(Group::table).collect();
        tables.push(quoted::sources());
        let title = "torusdrive report: our boards and their peers".to_owned();
        Ok(Self::new("peers", title, NOTES.map(str::to_owned).into(), tables))
    }
}

/// Adds the board's figure to each group of one parameter set, or else a note.
fn add_board(session: &mut Session, key: &mut ZeroKey, groups: &mut [Group]) -> Result<(), Error> {
    let (board, parameters) = (session.drive().capabilities().clone(), key.parameters);
    if !board.takes(&parameters.key_set()) {
        let note = format!(
            "The board {} has no figure, because it does not take the parameters {parameters}.",
            board.board
        );
        groups.iter_mut().for_each(|group| group.absences.push(note.clone()));
        return Ok(());
    }
    let keys = key.load(session)?;
    let measured = groups.iter_mut().try_for_each(|group| {
        let cost = Cost::measure(session, keys, parameters, group.work)?;
        group.ours.push(Entry::ours(&board, group.work, cost));
        Ok(())
    });
    let removed = session.remove_keys(keys);
    measured.and(removed.map_err(Error::from))
}

impl Group {
    fn all_for(parameters: Parameters) -> Vec<Self> {
        let group = |&work| Self { work, parameters, ours: Vec::new(), absences: Vec::new() };
        Work::all_for(parameters).iter().map(group).collect()
    }

    fn table(self) -> Table {
        let Self { work, parameters, mut ours, absences } = self;
        let (id, title) = work.names();
        let is_paper = work == Work::PaperBootstrap;
        let columns = [
            Column::new("machine", "Machine"),
            Column::new("kind", "Kind"),
            Column::new("seconds", "Time"),
            Column::new("cycles", "Cycles"),
            Column::new("clock_hz", "Clock"),
            Column::new("ratio", if is_paper { "Ratio to the paper" } else { "Ratio to the HPU" }),
            Column::new("origin", "Origin"),
            Column::data("rows"),
            Column::data("compute_cycles"),
            Column::data("bootstraps"),
            Column::data("transforms"),
        ];
        let mut table = Table::new(id, title, &columns).note(work.method());
        let is_comparable = parameters == work.parameters() || ours.is_empty();
        if !is_comparable {
            ours.iter_mut().for_each(|entry| entry.name += &format!(", with the parameters {parameters}"));
            table.notes.push(format!(
                "Ours have no ratio, because they are for the parameters {parameters} and not {}.",
                work.parameters()
            ));
        }
        if ours.iter().any(|entry| entry.origin == Origin::Fitted) {
            let caveat = if is_paper {
                "their agreement does not validate the model"
            } else {
                "its time here is extrapolated"
            };
            table.notes.push(format!("We tuned our board paper to the platform paper's times, so {caveat}."));
        }
        table.notes.extend(absences);

        let peers = FIGURES.iter().filter(|figure| figure.work == work).map(Entry::quoted);
        let entries: Vec<_> = peers.chain(ours).collect();
        let reference = &entries[0];
        for entry in &entries {
            let has_ratio =
                (is_paper || entry.kind == reference.kind) && (is_comparable || entry.cost.is_none());
            let mut row = vec![
                Cell::text(&entry.name),
                Cell::text(entry.kind.label()),
                Unit::Seconds.cell(entry.seconds),
                entry.cycles().map(|cycles| Cell::Number(cycles, grouped(cycles))).into(),
                entry.clock_hz.map(|hz| Cell::Number(hz, format!("{} MHz", significant(hz / 1e6, 4)))).into(),
                has_ratio.then(|| Cell::ratio(entry.seconds, reference.seconds)).into(),
                Cell::text(entry.origin_in_words()),
            ];
            let counts = entry.cost.map(|cost| [work.rows(), cost.cycles, cost.bootstraps, cost.transforms]);
            row.extend((0..4).map(|index| counts.map(|counts| Cell::count(counts[index] as usize)).into()));
            table.rows.push(row);
        }

        let mut heading = vec![title.to_owned(), "Quoted times were measured on hardware.".to_owned()];
        if entries.iter().any(|entry| entry.clock_is_assumed) {
            heading.push("Ours are simulated, at an assumed clock.".to_owned());
        }
        if !is_comparable {
            heading.push(format!("Ours are for other parameters: {parameters}."));
        }
        let figure = Figure::Times(entries.iter().map(Entry::bar).collect());
        Table { plot: Some(Plot { heading, axis: "time for each operation (logarithmic)", figure }), ..table }
    }
}
