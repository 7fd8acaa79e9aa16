//! Two runs, set side by side.

use crate::document::{Bar, Cell, Column, Figure, Origin, Plot, Table, Unit, significant};
use crate::evaluation::{fitted_origin, lateness};
use crate::ratio::geometric_mean;
use crate::run::Workload;
use crate::{Document, Ratio, Run};

const METHOD: &str = "A and B are geometric means. The 95% confidence interval of B/A is by Welch's t on the \
    samples' logarithms. It covers the scatter within each run, but not drift between runs or the model's error. \
    Where no sample differs, as in an emulator's device time, the ratio is exact; one sample gives no interval.";

const COLUMNS: [Column; 11] = [
    Column::new("figure", "Figure"),
    Column::data("unit"),
    Column::new("a", "A"),
    Column::new("b", "B"),
    Column::new("ratio", "B/A"),
    Column::data("low"),
    Column::data("high"),
    Column::new("interval", "95% interval"),
    Column::new("verdict", "B is"),
    Column::data("origin_a"),
    Column::data("origin_b"),
];

/// A run's samples of one figure.
struct Series {
    figure: &'static str,
    values: Vec<f64>,
    origin: Origin,
}

impl Document {
    /// The ratio of each of `b`'s figures to `a`'s, and the settings that differ.
    pub fn of_comparison(a: &Run, b: &Run) -> Self {
        let differences = a.settings().differences(b.settings());
        let names: Vec<_> = differences.iter().map(|(name, ..)| *name).collect();
        let mut notes = vec![match names.is_empty() {
            true => "The settings are the same.".to_owned(),
            false => format!("The settings differ: {}. A ratio may come from any of them.", names.join(", ")),
        }];
        for (letter, run) in [("A", a), ("B", b)] {
            let nature = match run.settings().is_hardware() {
                true => "is from a real board",
                false => "is from an emulator: nothing in it has run on an FPGA",
            };
            let (name, recorded, samples) = (run.name(), &run.0.recorded, run.sample_count());
            notes.push(format!("{letter} is {name} ({recorded}, samples: {samples}). It {nature}."));
            if run.is_extrapolated() {
                notes.push(format!(
                    "{letter}'s device time goes beyond the paper's board: it is extrapolated."
                ));
            }
            notes.extend(lateness(run));
        }
        notes.push(METHOD.to_owned());

        let columns = [Column::new("setting", "Setting"), Column::new("a", "A"), Column::new("b", "B")];
        let mut settings = Table::new("differences", "Settings that differ", &columns);
        let rows =
            differences.into_iter().map(|(name, a, b)| vec![Cell::text(name), Cell::Text(a), Cell::Text(b)]);
        settings.rows.extend(rows);
        let energy = ratios(("energy", "Energy"), Unit::Joules, [a, b], energy)
            .note("Modelled energy is valid for the paper's board only, so another emulated board has none.");
        let tables = vec![
            settings,
            ratios(("device-time", "Device time"), Unit::Seconds, [a, b], device_times),
            ratios(("wall-time", "Wall time"), Unit::Seconds, [a, b], wall_times),
            Table { plot: None, ..energy },
        ];
        let title = format!("torusdrive comparison: {} and {}", a.name(), b.name());
        Self { name: format!("{}-vs-{}", a.name(), b.name()), title, notes, tables }
    }
}

fn device_times(run: &Run) -> Vec<Series> {
    let fitted = fitted_origin(run.settings());
    let instructions = Workload::INSTRUCTIONS.map(|workload| Series {
        figure: workload.label(),
        values: run.instruction_seconds(workload),
        origin: fitted,
    });
    let multiply = [
        Series { figure: "Multiply, computing", values: run.computing_seconds(), origin: fitted },
        Series { figure: "Multiply, total", values: run.command_seconds(Workload::Multiply), origin: fitted },
    ];
    instructions.into_iter().chain(multiply).collect()
}

fn wall_times(run: &Run) -> Vec<Series> {
    let origin = Origin::Measured;
    Workload::ALL
        .map(|workload| Series { figure: workload.label(), values: run.wall_seconds(workload), origin })
        .into()
}

fn energy(run: &Run) -> Vec<Series> {
    let (figure, origin) = (Workload::Bootstrap.label(), fitted_origin(run.settings()));
    run.bootstrap_joules().map(|values| Series { figure, values, origin }).into_iter().collect()
}

fn ratios(
    (id, title): (&'static str, &'static str),
    unit: Unit,
    runs: [&Run; 2],
    series: fn(&Run) -> Vec<Series>,
) -> Table {
    let mut table = Table::new(id, title, &COLUMNS);
    let (mut bars, [all_a, all_b]) = (Vec::new(), runs.map(series));
    for (a, b) in all_a.iter().zip(&all_b) {
        let ratio = Ratio::of(&a.values, &b.values);
        let interval = ratio.and_then(|ratio| ratio.interval);
        let number = |value: f64| Cell::Number(value, significant(value, 4));
        let (shown_interval, verdict) = judge(ratio);
        table.rows.push(vec![
            Cell::text(a.figure),
            Cell::text(unit.symbol()),
            unit.cell(geometric_mean(&a.values)),
            unit.cell(geometric_mean(&b.values)),
            ratio.map(|ratio| number(ratio.estimate)).into(),
            interval.map(|(low, _)| number(low)).into(),
            interval.map(|(_, high)| number(high)).into(),
            Cell::Text(shown_interval),
            Cell::text(verdict),
            Cell::text(a.origin.label()),
            Cell::text(b.origin.label()),
        ]);
        bars.extend(ratio.map(|Ratio { estimate: value, interval }| {
            let origin = if a.origin == b.origin { a.origin } else { Origin::Modelled };
            Bar { label: format!("{}: {}", a.figure, significant(value, 4)), value, interval, origin }
        }));
    }
    if !table.rows.is_empty() {
        table.notes.push(format!("A is {}; B is {}.", origins(&all_a), origins(&all_b)));
    }
    let heading = vec![
        format!("{title} of B over that of A"),
        format!("A: {}", runs[0].name()),
        format!("B: {}", runs[1].name()),
    ];
    table.plot = Some(Plot {
        heading,
        axis: "B/A, with its 95% interval",
        figure: Figure::Bars { bars, mark: Some(1.0) },
    });
    table
}

/// The interval in words, and what it shows.
fn judge(ratio: Option<Ratio>) -> (String, &'static str) {
    let Some(ratio) = ratio else { return ("none: a sample is 0".to_owned(), "not known") };
    let Some((low, high)) = ratio.interval else { return ("none: one sample".to_owned(), "not known") };
    let verdict = match () {
        () if low > 1.0 => "higher",
        () if high < 1.0 => "lower",
        () if low == high => "the same",
        () => "within the noise",
    };
    let ends = format!("{} to {}", significant(low, 4), significant(high, 4));
    (if low == high { "exact".to_owned() } else { ends }, verdict)
}

/// The first figure's origin, and the figures that have another.
fn origins(all: &[Series]) -> String {
    let others = all.iter().filter(|series| series.origin != all[0].origin);
    let others = others.map(|series| format!(" ({}: {})", series.figure, series.origin.label()));
    all[0].origin.label().to_owned() + &others.collect::<String>()
}
