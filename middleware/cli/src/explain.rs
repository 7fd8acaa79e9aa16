//! What a result cost, what its device time is made of, and how far to trust it.

use serde_json::{Map, Value, json};
use torusdrive::protocol::{Capabilities, Counters, Cycles, Fidelity, KeySet};
use torusdrive::{Share, TableOutcome};

use crate::drives::Spread;
use crate::keys::name_of;
use crate::report::{Report, table};
use crate::rounding::within;

pub struct Explanation<'a> {
    board: &'a Capabilities,
    counters: &'a Counters,
    device_seconds: f64,
    wall_seconds: f64,
    /// A ring program has none.
    key_set: Option<KeySet>,
    /// Only a pool has one.
    spread: Option<&'a Spread>,
}

impl<'a> Explanation<'a> {
    pub fn new<T>(
        board: &'a Capabilities,
        outcome: &'a TableOutcome<T>,
        key_set: Option<KeySet>,
        spread: Option<&'a Spread>,
    ) -> Self {
        let (device_seconds, wall_seconds) = (outcome.device_seconds, outcome.wall_time.as_secs_f64());
        Self { board, counters: &outcome.counters, device_seconds, wall_seconds, key_set, spread }
    }

    /// A command's own rows and JSON, and then the cost. With `explain`, the rows include the split and the energy.
    pub fn report(&self, mut rows: Vec<(&str, String)>, mut json: Value, explain: bool) -> Report {
        let Counters { bootstraps, instructions, transforms, .. } = *self.counters;
        match self.key_set.map(name_of) {
            Some(params) => {
                rows.push(("bootstraps", format!("{bootstraps}, with {params} parameters")));
                json["params"] = json!(params);
            }
            None => {
                rows.push(("instructions", instructions.to_string()));
                json["instructions"] = json!(instructions);
                json["transforms"] = json!(transforms);
            }
        }
        rows.extend(self.times());
        rows.extend(self.spread.into_iter().flat_map(Spread::rows));
        rows.extend(self.caveats());
        if explain {
            rows.extend(self.details());
        }
        self.add_to(&mut json);
        let mut report = Report::new(table(&rows), json);
        self.spread.into_iter().for_each(|spread| spread.add_to(&mut report));
        report
    }

    /// The rows that every result has.
    fn times(&self) -> [(&'static str, String); 3] {
        let (Counters { transforms, rtl_transforms, .. }, board) = (self.counters, self.board);
        let source = match board.fidelity {
            Fidelity::Hardware => "counted by",
            Fidelity::Soc => "counted in a simulation of",
            _ => "modelled for",
        };
        [
            ("transforms", format!("{transforms}, and {rtl_transforms} ran on the RTL ({})", board.fidelity)),
            (
                "device time",
                format!("{:.3} ms, {source} the board \"{}\"", self.device_seconds * 1e3, board.board),
            ),
            ("wall time", format!("{:.3} ms, measured", self.wall_seconds * 1e3)),
        ]
    }

    fn caveats(&self) -> Vec<(&'static str, String)> {
        let counters = self.counters;
        let mut rows = Vec::new();
        if counters.extrapolated_cycles > 0 {
            let text = "this goes beyond the paper's board, which has no figure for this board, key set, program or paging";
            rows.push(("extrapolated", text.to_owned()));
        }
        if self.board.clock_is_assumed() {
            let megahertz = self.board.clock_hz as f64 / 1e6;
            rows.push(("clock", format!("{megahertz} MHz, assumed: no vendor's tool has timed this board")));
        }
        if counters.late_commands > 0 {
            let late = counters.late_microseconds as f64 / 1e3;
            rows.push((
                "late",
                format!("the host could not keep the board's pace, by {late:.3} ms of wall time"),
            ));
        }
        rows
    }

    fn details(&self) -> Vec<(&'static str, String)> {
        let counters = self.counters;
        let mut rows = Vec::new();
        let total = self.seconds(Cycles(counters.cycles));
        // A pool's counters are those of all its drives.
        let computing =
            self.spread.map_or(self.device_seconds, |_| self.seconds(Cycles(counters.compute_cycles)));
        if total > computing * (1.0 + 1e-12) {
            let text = "with the ordinary I/O that stores the result; this is what is split below";
            rows.push(("all commands", format!("{:.3} ms, {text}", total * 1e3)));
        }
        match Share::by_origin(counters, self.board.fidelity) {
            Some(shares) => rows.extend(self.rows("by origin", &shares)),
            None => rows.push(("by origin", "all of it was counted by the board".to_owned())),
        }
        let mut units = Share::by_unit(counters).to_vec();
        units.retain(|share| share.cycles.0 > 0);
        rows.extend(self.rows("by unit", &units));
        let joules = self.joules();
        let shown = within(joules, joules / 100.0);
        let energy = match (self.board.fidelity, self.board.paper_board) {
            _ if joules == 0.0 => "not known".to_owned(),
            (Fidelity::Hardware, _) => format!("{shown} J, counted by the board"),
            _ if self.board.vendor_power => {
                format!("{shown} J, modelled from the vendor's figure for the power")
            }
            (_, true) => format!("{shown} J, modelled, and valid only for the paper's board"),
            (_, false) => format!("{shown} J, but valid only for the paper's board, which this is not"),
        };
        rows.push(("energy", energy));
        rows
    }

    /// Adds all of it to a command's object.
    fn add_to(&self, json: &mut Value) {
        let (counters, board) = (self.counters, self.board);
        let object = |shares: &[Share]| -> Map<_, _> {
            shares.iter().map(|share| (share.key.to_owned(), json!(self.seconds(share.cycles)))).collect()
        };
        json["bootstraps"] = json!(counters.bootstraps);
        json["mean_batch"] = json!(counters.mean_batch());
        json["rtl_transforms"] = json!(counters.rtl_transforms);
        json["device_seconds"] = json!(self.device_seconds);
        json["wall_seconds"] = json!(self.wall_seconds);
        json["board"] = json!(board.board);
        json["fidelity"] = json!(board.fidelity.to_string());
        json["split"] = json!({
            "seconds": self.seconds(Cycles(counters.cycles)),
            "by_origin": Share::by_origin(counters, board.fidelity).map(|shares| object(&shares)),
            "by_unit": object(&Share::by_unit(counters)),
        });
        json["extrapolated"] = json!(counters.extrapolated_cycles > 0);
        json["energy_joules"] = json!(self.joules());
        json["energy_valid"] = json!(self.joules() > 0.0 && board.power_is_valid());
        json["clock_assumed"] = json!(board.clock_is_assumed());
        json["paced"] = json!(board.paced);
        json["late_commands"] = json!(counters.late_commands);
        json["late_seconds"] = json!(counters.late_microseconds as f64 / 1e6);
    }

    fn rows(&self, heading: &'static str, shares: &[Share]) -> Vec<(&'static str, String)> {
        let total = self.counters.cycles.max(1) as f64;
        let row = |(index, share): (usize, &Share)| {
            let (time, percent) = (self.seconds(share.cycles) * 1e3, 100.0 * share.cycles.0 as f64 / total);
            (
                if index == 0 { heading } else { "" },
                format!("{:17} {time:10.3} ms {percent:5.1}%", share.label),
            )
        };
        shares.iter().enumerate().map(row).collect()
    }

    fn seconds(&self, cycles: Cycles) -> f64 {
        cycles.seconds(self.board.clock_hz)
    }

    fn joules(&self) -> f64 {
        self.counters.energy_microjoules as f64 / 1e6
    }
}
