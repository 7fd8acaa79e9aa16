//! `ring`: the commands for the ring instructions.

mod hepu;
mod programs;
mod seal;
mod workloads;

use serde_json::{Value, json};
use torusdrive::TableOutcome;
use torusdrive::protocol::Capabilities;
use torusdrive::ring::Tower;

pub use self::programs::{HepuTower, assemble, summary};
use crate::report::{Report, table};

#[derive(clap::Subcommand)]
pub enum Ring {
    /// Run a ring program, its assembly text or a .hepu file on polynomials
    Run(programs::Run),
    /// Carry out a message in HEPU's text protocol
    Hepu(hepu::Message),
    /// Compare two strings under LTV, as the HEPU paper does. LTV is not secure
    Compare(hepu::Compare),
    /// Add, multiply, relinearize, rescale or rotate SEAL's BFV or CKKS ciphertexts
    Seal(seal::Seal),
    /// Multiply two encrypted matrices with BFV
    Matrix(workloads::Matrix),
    /// Train and test logistic regression on an encrypted table with CKKS
    Logistic(workloads::Logistic),
    /// Classify encrypted MNIST digits with CKKS
    Mnist(workloads::Mnist),
}

impl Ring {
    pub fn run(self) -> anyhow::Result<Report> {
        match self {
            Self::Run(command) => command.run(),
            Self::Hepu(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Seal(command) => command.run(),
            Self::Matrix(command) => command.run(),
            Self::Logistic(command) => command.run(),
            Self::Mnist(command) => command.run(),
        }
    }
}

/// The board for a command that belongs to neither paper: the one whose simulator is quicker, if it will do.
fn board_for(tower: &Tower) -> &'static str {
    if tower.size() > 16384 { "poseidon" } else { "hepu" }
}

/// Adds the cost of the commands that computed to an answer's lines and its JSON.
fn with_cost<T>(
    board: &Capabilities,
    outcome: &TableOutcome<T>,
    lines: &[(&str, String)],
    mut json: Value,
) -> Report {
    let (counters, wall_seconds) = (&outcome.counters, outcome.wall_time.as_secs_f64());
    let clock = if board.clock_is_assumed() { ", whose clock rate is assumed" } else { "" };
    let cost = [
        ("device time", format!("{:.6} s on the board \"{}\"{clock}", outcome.device_seconds, board.board)),
        ("wall time", format!("{wall_seconds:.3} s, at the fidelity {}", board.fidelity)),
        ("work", format!("{} instructions, {} transforms", counters.instructions, counters.transforms)),
    ];
    let more = json!({
        "board": board.board, "fidelity": board.fidelity.to_string(), "clock_assumed": board.clock_is_assumed(),
        "device_seconds": outcome.device_seconds, "wall_seconds": wall_seconds, "bootstraps": counters.bootstraps,
        "instructions": counters.instructions, "transforms": counters.transforms, "rtl_transforms": counters.rtl_transforms,
    });
    more.as_object().into_iter().flatten().for_each(|(key, value)| json[key] = value.clone());
    Report::new(table(&[lines, &cost].concat()), json)
}

/// For a command whose answer is data: the cost goes to standard error, so that the data can be piped.
fn with_cost_aside<T>(board: &Capabilities, outcome: &TableOutcome<T>, text: String, json: Value) -> Report {
    let report = with_cost(board, outcome, &[], json);
    report.text.lines().for_each(crate::report::note);
    Report { text, ..report }
}
