//! The tables of the HEPU and Poseidon-NDP papers, beside a drive's device time.

mod hepu;
mod operators;
mod poseidon;

use std::ops::{Add, Mul, Sub};

use torusdrive::Session;
use torusdrive::protocol::Counters;

use crate::document::Cell;
use crate::{Document, Error};

/// A paper whose accelerator runs ring programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RingPaper {
    /// Its Tables 4 and 5.
    Hepu,
    /// Its Tables IV to VI.
    Poseidon,
}

impl Document {
    /// Runs each paper's workloads on its drive. Device time does not depend on the data, so that is all zeros.
    pub fn of_rings<E: From<Error>>(
        papers: impl Iterator<Item = Result<(RingPaper, Session), E>>,
    ) -> Result<Self, E> {
        let mut notes = vec![
            "Ours are device times, which are modelled: the core's cycles are measured on its RTL, and the rest comes from \
             assumed and fitted constants. The papers' are quoted. Nothing of ours has run on an FPGA."
                .to_owned(),
        ];
        let mut tables = Vec::new();
        for opened in papers {
            let (paper, mut session) = opened?;
            let board = session.drive().capabilities();
            let (name, assumed) = (
                ["HEPU", "Poseidon-NDP"][paper as usize],
                if board.clock_is_assumed() { "an assumed " } else { "" },
            );
            notes.push(format!(
                "{name}'s tables are for the board \"{}\", at {assumed}{} MHz.",
                board.board,
                board.clock_hz as f64 / 1e6
            ));
            let made = match paper {
                RingPaper::Hepu => hepu::tables(&mut session),
                RingPaper::Poseidon => poseidon::tables(&mut session),
            };
            tables.extend(made.map_err(|cause| Error::Rings(cause.to_string()))?);
        }
        Ok(Self::new("rings", "torusdrive report: the ring papers".to_owned(), notes, tables))
    }
}

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// Device time in seconds, and the polynomials that were transformed in it.
#[derive(Clone, Copy, Debug, Default)]
struct Cost {
    whole: f64,
    /// The part that is measured on the RTL.
    core: f64,
    firmware: f64,
    transfers: f64,
    transforms: f64,
}

impl Cost {
    fn of(counters: &Counters) -> Self {
        let seconds = |cycles: u64| cycles as f64 / counters.clock_hz as f64;
        Self {
            whole: seconds(counters.cycles),
            core: seconds(counters.ntt_cycles) + seconds(counters.rtl_cycles),
            firmware: seconds(counters.firmware_cycles),
            transfers: seconds(counters.transfer_cycles),
            transforms: counters.transforms as f64,
        }
    }

    fn each(self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            whole: join(self.whole, other.whole),
            core: join(self.core, other.core),
            firmware: join(self.firmware, other.firmware),
            transfers: join(self.transfers, other.transfers),
            transforms: join(self.transforms, other.transforms),
        }
    }

    /// Where the time goes, as a clause.
    fn shares(self) -> String {
        let [core, firmware, transfers] =
            [self.core, self.firmware, self.transfers].map(|part| 100.0 * part / self.whole);
        format!(
            "the core takes {core:.0}% of ours, the firmware {firmware:.0}% and transfers {transfers:.0}%"
        )
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.each(other, f64::add)
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.each(other, f64::sub)
    }
}

impl Mul<f64> for Cost {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.each(self, |value, _| value * factor)
    }
}

/// A note for a row whose figure is over 25% from the paper's.
fn gap(row: &str, ours: f64, theirs: f64, why: impl FnOnce() -> String) -> Option<String> {
    ((ours / theirs - 1.0).abs() > 0.25)
        .then(|| format!("{row} is {} the paper's: {}.", Cell::ratio(ours, theirs).shown(), why()))
}
