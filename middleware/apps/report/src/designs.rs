//! An exploration's designs, with their Pareto front.

use crate::document::{Cell, Column, Dot, Figure, Opening, Plot, Table, Unit, counted};
use crate::settings::printable;
use crate::{Area, Document};

/// A board with some settings, running a program.
#[derive(Clone, Debug, Default)]
pub struct Design {
    names: [String; 3],
    /// Its board file.
    pub file: Option<String>,
    /// Of its core.
    pub area: Option<Area>,
    /// Whether that comes from a vendor's tools, and not from Yosys.
    pub vendor_area: bool,
    /// The program's device time, if the design fits and runs it.
    pub seconds: Option<f64>,
    /// The clock rate that the time is for.
    pub clock_hz: Option<u64>,
    /// Whether that comes from a vendor's tools, and not from the longest path.
    pub vendor_clock: bool,
    /// The core's longest path in yardsticks, if Yosys estimated it.
    pub path: Option<f64>,
    /// The program's energy, if the design's power is known.
    pub joules: Option<f64>,
    /// Why it has no time.
    pub reason: Option<String>,
}

impl Design {
    /// The longest path, in yardsticks, with which a core is taken to reach its board's clock rate.
    pub const LONGEST_PATH: f64 = 1.25;

    /// The rate that the longest path allows, on a board whose file has `board_hz`. A lower one is rounded to 100 kHz.
    pub fn allowed_clock(&self, board_hz: u64) -> u64 {
        match self.path {
            Some(path) if path > Self::LONGEST_PATH && !self.vendor_clock => {
                board_hz.min((board_hz as f64 * Self::LONGEST_PATH / path / 1e5).round() as u64 * 100_000)
            }
            _ => board_hz,
        }
    }

    /// One of which nothing is known yet.
    pub fn new(board: &str, settings: &str, parameters: &str) -> Self {
        Self { names: [board, settings, parameters].map(printable), ..Self::default() }
    }

    /// The share of the fullest resource, and the time.
    fn place(&self) -> Option<(f64, f64)> {
        Some((self.area?.fullest().1, self.seconds?))
    }

    /// Whether no other is as small and as fast, and better in one of the two.
    fn is_on_front(&self, all: &[Self]) -> bool {
        let beats = |a: (f64, f64), b: (f64, f64)| a.0 <= b.0 && a.1 <= b.1 && a != b;
        self.place().is_some_and(|own| !all.iter().filter_map(Self::place).any(|other| beats(other, own)))
    }

    fn row(&self, number: usize, on_front: bool) -> Vec<Cell> {
        let fullest = self.area.map(|area| area.fullest());
        let status = if on_front {
            "front"
        } else if self.seconds.is_some() {
            "behind"
        } else {
            "no fit"
        };
        let mut row = vec![Cell::count(number)];
        row.extend(self.names.iter().map(Cell::text));
        row.extend([
            Cell::text(status),
            self.seconds.map(|seconds| Unit::Seconds.cell(seconds)).into(),
            self.clock_hz.map(|hz| Cell::Number(hz as f64, format!("{:.1} MHz", hz as f64 / 1e6))).into(),
            fullest.map(|(_, percent)| Cell::share(percent, 100.0)).into(),
            fullest.map(|(name, _)| Cell::text(name)).into(),
        ]);
        row.extend((0..Area::COLUMNS.len()).map(|i| self.area.map(|area| area.cells()[i].clone()).into()));
        row.extend([
            self.area.map(|_| Cell::text(if self.vendor_area { "vendor" } else { "yosys" })).into(),
            self.clock_hz.map(|_| Cell::text(if self.vendor_clock { "vendor" } else { "assumed" })).into(),
            self.path.map(|path| Cell::Number(path, format!("{path:.2}"))).into(),
            self.joules.map(|joules| Unit::Joules.cell(joules)).into(),
            self.file.as_ref().map(Cell::text).into(),
            self.reason.as_deref().map(|reason| Cell::text(one_line(reason))).into(),
        ]);
        row
    }
}

fn one_line(text: &str) -> String {
    printable(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

impl Document {
    /// A table of designs, and a plot of those that fit. `subject` says what they run.
    pub fn of_designs(subject: &str, designs: &[Design]) -> Self {
        let mut columns = vec![
            Column::new("design", "#"),
            Column::new("board", "Board"),
            Column::new("settings", "Settings"),
            Column::new("params", "Parameters"),
            Column::new("status", "Status"),
            Column::new("device_seconds", "Device time"),
            Column::new("clock_hz", "Clock"),
            Column::new("area_percent", "Area"),
            Column::new("fullest", "Of the"),
        ];
        columns.extend(Area::COLUMNS.map(|column| Column::data(column.key)));
        columns.extend(["area_from", "clock", "path_yardsticks", "energy_joules"].map(Column::data));
        columns.extend([Column::new("file", "Board file"), Column::data("reason")]);
        let (mut table, mut dots) = (Table::new("designs", "Designs", &columns), Vec::new());
        for (number, design) in (1..).zip(designs) {
            let on_front = design.is_on_front(designs);
            table.rows.push(design.row(number, on_front));
            table.notes.extend(design.reason.iter().map(|reason| format!("{number}: {}", one_line(reason))));
            dots.extend(design.place().map(|(x, seconds)| Dot {
                label: number.to_string(),
                x,
                y: seconds * 1e3,
                on_front,
            }));
        }
        let subject = printable(subject);
        table.plot = Some(Plot {
            heading: vec!["Device time against area, both estimated".to_owned(), subject.clone()],
            axis: "% of the fullest resource of an XCVU47P",
            figure: Figure::Front { dots, upright: "device time, ms" },
        });
        let clock = format!(
            "Unless a vendor's tools gave it, a clock rate is assumed. It is the board's if Yosys's estimate of the \
             core's longest path is at most {} times that of the soft core VexRiscv, and lower in proportion if the \
             path is longer.",
            Design::LONGEST_PATH
        );
        let notes = [
            "Nothing here has run on an FPGA. Device time is modelled, with each core's cycles measured on its RTL.",
            &clock,
            "Area is that of a whole card, or else of the core with the platform paper's NVMe bridge, as a share of the \
             fullest resource of an XCVU47P. Unless a vendor's tools gave it, it is Yosys's estimate with no place and route. \
             The units that stay modelled are not counted, which favours a core that does only transforms.",
        ];
        let (title, opening) = (format!("torusdrive explore: {subject}"), Some(opening(designs, table.id)));
        Self { opening, ..Self::new("explore", title, notes.map(str::to_owned).into(), vec![table]) }
    }
}

fn opening(designs: &[Design], table: &'static str) -> Opening {
    let front = (1..).zip(designs).filter(|(_, design)| design.is_on_front(designs));
    let front: Vec<_> = front.filter_map(|(number, design)| Some((number, design.place()?))).collect();
    let headline = match front.iter().min_by(|(_, a), (_, b)| a.1.total_cmp(&b.1)) {
        Some((number, (percent, seconds))) => format!(
            "Design {number} is the fastest: it takes {} of modelled device time, and {percent:.1}% of the FPGA.",
            Unit::Seconds.rounded(*seconds)
        ),
        None => "No design fits the FPGA and runs the program.".to_owned(),
    };
    let details = vec![format!(
        "The Pareto front has {} of the {} tried.",
        counted(front.len(), "design"),
        designs.len()
    )];
    Opening { headline, details, table }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn area(dsps: u32) -> Area {
        Area::of_json(&json!({"luts": 0, "registers": 0, "dsps": dsps, "brams": 0, "urams": 0})).unwrap()
    }

    #[test]
    fn the_front_has_the_designs_that_nothing_beats_and_users_text_stays_text() {
        let points = [
            (2000, Some(9.0)),
            (3000, Some(9.0)),
            (3000, Some(4.0)),
            (3000, Some(4.0)),
            (4000, Some(5.0)),
            (5000, Some(1.0)),
            (1500, None),
        ];
        let designs = points.map(|(dsps, seconds)| Design {
            area: Some(area(dsps)),
            seconds,
            ..Design::new("=<b>", "", "paper")
        });
        let document = Document::of_designs("<script>\u{1}", &designs);
        let json = document.to_json();
        let found: Vec<_> =
            json["tables"]["designs"]["rows"].as_array().unwrap().iter().map(|row| &row["status"]).collect();
        assert_eq!(found, ["front", "behind", "front", "front", "behind", "front", "no fit"]);

        let folder = std::env::temp_dir().join(format!("torusdrive-designs-{}", std::process::id()));
        let files: Vec<_> = document
            .export(&folder)
            .unwrap()
            .iter()
            .map(|file| std::fs::read_to_string(file).unwrap())
            .collect();
        std::fs::remove_dir_all(folder).unwrap();
        assert!(files[0].contains(",'=<b>,") && files[1].contains("&lt;script&gt;?"), "{files:?}");
    }

    #[test]
    fn a_long_path_lowers_the_clock_unless_a_vendor_timed_the_design() {
        let clock = |path, vendor_clock| {
            Design { path, vendor_clock, ..Design::default() }.allowed_clock(200_000_000)
        };
        assert_eq!(
            [0.5, 1.25, 2.5, 3.75].map(|path| clock(Some(path), false) / 100_000),
            [2000, 2000, 1000, 667]
        );
        assert_eq!(clock(Some(2.5), true), 200_000_000);
    }

    #[test]
    fn the_bridge_counts_towards_the_limit() {
        // Half of 9,024 DSPs, less the bridge's 9.
        assert_eq!(area(4503).misfit(50.0), None);
        assert_eq!(area(4504).misfit(50.0).unwrap(), "it needs 50.0% of the DSPs, over the limit of 50%");
    }
}
