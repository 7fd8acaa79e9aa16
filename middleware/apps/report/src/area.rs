//! An FPGA's resources, and how much of the platform paper's chip a core takes.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::document::{Cell, Column, grouped};

/// The XCVU47P: the paper's Table 9.
const CHIP: [f64; 5] = [1_303_680.0, 2_607_360.0, 9024.0, 2016.0, 960.0];
/// Its NVMe bridge: Table 10.
const BRIDGE: [f64; 5] = [134_504.0, 115_600.0, 9.0, 233.0, 0.0];
const NAMES: [&str; 5] = ["LUTs", "registers", "DSPs", "BRAMs", "URAMs"];

/// What a core uses of an UltraScale+ FPGA.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    luts: f64,
    registers: f64,
    dsps: f64,
    brams: f64,
    urams: f64,
    /// Whether it is of a whole card, which needs no bridge beside it.
    #[serde(skip)]
    pub is_card: bool,
}

impl Area {
    pub(crate) const COLUMNS: [Column; 5] = [
        Column::new("luts", "LUTs"),
        Column::new("registers", "Registers"),
        Column::new("dsps", "DSPs"),
        Column::new("brams", "BRAMs"),
        Column::new("urams", "URAMs"),
    ];

    /// From an object as `torusdrive core synth --json` prints it.
    pub fn of_json(json: &Value) -> Option<Self> {
        Self::deserialize(json)
            .ok()
            .filter(|area| area.counts().iter().all(|count| (0.0..1e15).contains(count)))
    }

    /// Its share for each of so many equal parts.
    pub fn each_of(self, parts: u32) -> Self {
        let [luts, registers, dsps, brams, urams] = self.counts().map(|count| count / f64::from(parts));
        Self { luts, registers, dsps, brams, urams, ..self }
    }

    /// Says what it needs too much of, if with the bridge it takes over this much of any resource.
    pub fn misfit(&self, limit_percent: f64) -> Option<String> {
        let over = self.shares().filter(|&(_, percent)| percent > limit_percent);
        let over: Vec<_> = over.map(|(name, percent)| format!("{percent:.1}% of the {name}")).collect();
        (!over.is_empty())
            .then(|| format!("it needs {}, over the limit of {limit_percent}%", over.join(" and ")))
    }

    /// The resource of the XCVU47P of which it alone takes the most, and that share as a fraction.
    pub fn largest_share(&self) -> (&'static str, f64) {
        let shares = (0..NAMES.len()).map(|i| (NAMES[i], self.counts()[i] / CHIP[i]));
        shares.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are five")
    }

    /// The resource of which it takes the most, with the bridge, and that share in percent.
    pub(crate) fn fullest(&self) -> (&'static str, f64) {
        self.shares().max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are five")
    }

    pub(crate) fn cells(&self) -> [Cell; 5] {
        self.counts().map(|count| Cell::Number(count, grouped(count.ceil())))
    }

    fn counts(&self) -> [f64; 5] {
        [self.luts, self.registers, self.dsps, self.brams, self.urams]
    }

    fn shares(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let bridge = if self.is_card { [0.0; 5] } else { BRIDGE };
        (0..NAMES.len()).map(move |i| (NAMES[i], 100.0 * (self.counts()[i] + bridge[i]) / CHIP[i]))
    }
}
