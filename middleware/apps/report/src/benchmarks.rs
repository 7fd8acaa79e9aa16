//! A run of the criterion benchmarks.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::document::{Bar, Cell, Column, Opening, Origin, Plot, Table, Unit, counted, significant};
use crate::header::Header;
use crate::ratio::geometric_mean;
use crate::settings::{ASSUMED_CLOCK, check_text};
use crate::{Document, Error, Run, Settings};

const MAX_BENCHMARKS: usize = 1000;
/// From a picosecond to thirty years, so that every ratio is a finite number.
const SECONDS: std::ops::RangeInclusive<f64> = 1e-12..=1e9;

/// One benchmark's results.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Benchmark {
    /// Its name, which is the same on every drive and host.
    pub id: String,
    /// What criterion measured.
    pub samples: BenchmarkSamples,
}

/// The seconds that one iteration took, in each of criterion's samples.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct BenchmarkSamples {
    /// Wall time.
    pub wall: Vec<f64>,
    /// Device time of whole commands.
    pub device: Vec<f64>,
    /// Device time in instructions alone, if the benchmark runs a program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub instructions: Vec<f64>,
    /// The wall time of the same work by tfhe-rs on one thread, if it was measured.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tfhe_rs: Vec<f64>,
}

/// The criterion benchmarks, as they ran on one drive.
#[derive(Clone, Debug)]
pub struct BenchRun {
    pub(crate) header: Header,
    pub(crate) benchmarks: Vec<Benchmark>,
}

/// What a file holds besides its header.
#[derive(Deserialize)]
pub(crate) struct Contents {
    pub benchmarks: Vec<Benchmark>,
}

impl BenchRun {
    /// A run that has just ended.
    pub fn new(name: &str, settings: Settings, benchmarks: Vec<Benchmark>) -> Result<Self, Error> {
        Self::checked(Header::now(name, settings), Contents { benchmarks }).map_err(Error::Nonsense)
    }

    /// The one way to make a run, whether from a drive or from a file.
    pub(crate) fn checked(header: Header, Contents { benchmarks }: Contents) -> Result<Self, String> {
        header.check()?;
        if !(1..=MAX_BENCHMARKS).contains(&benchmarks.len()) {
            return Err(format!("it has {} benchmarks, not 1 to {MAX_BENCHMARKS}", benchmarks.len()));
        }
        let mut seen = HashSet::new();
        for Benchmark { id, samples } in &benchmarks {
            check_text("a benchmark's id", id)?;
            if !seen.insert(id) {
                return Err(format!("it has the benchmark {id} twice"));
            }
            let BenchmarkSamples { wall, device, instructions, tfhe_rs } = samples;
            for (name, values, least) in [
                ("wall", wall, 1),
                ("device", device, 1),
                ("instructions", instructions, 0),
                ("tfhe_rs", tfhe_rs, 0),
            ] {
                let (count, most) = (values.len(), Run::MAX_SAMPLES);
                if !(least..=most).contains(&count) {
                    return Err(format!("samples.{name} of {id} has {count} samples, not {least} to {most}"));
                }
                if let Some(value) = values.iter().find(|&value| !SECONDS.contains(value)) {
                    return Err(format!("samples.{name} of {id} has a time of {value:?} s"));
                }
            }
        }
        Ok(Self { header, benchmarks })
    }

    pub(crate) fn ids(&self) -> Vec<String> {
        self.benchmarks.iter().map(|benchmark| benchmark.id.clone()).collect()
    }

    pub(crate) fn get(&self, id: &str) -> Option<&BenchmarkSamples> {
        self.benchmarks.iter().find(|benchmark| benchmark.id == id).map(|benchmark| &benchmark.samples)
    }

    pub(crate) fn device_origin(&self) -> Origin {
        self.header.settings.counted_origin().unwrap_or(Origin::Mixed)
    }

    /// The list `benchmarks` of its file.
    pub(crate) fn to_json(&self) -> Value {
        let entry = |Benchmark { id, samples }: &Benchmark| {
            let (device, wall) = (geometric_mean(&samples.device), geometric_mean(&samples.wall));
            json!({"id": id, "device_seconds": device, "wall_seconds": wall, "samples": samples})
        };
        self.benchmarks.iter().map(entry).collect()
    }

    pub(crate) fn document(&self) -> Document {
        let columns = [
            Column::new("id", "Benchmark"),
            Column::new("device_seconds", "Device time"),
            Column::new("instruction_seconds", "In instructions"),
            Column::new("wall_seconds", "Wall time"),
        ];
        let mut table = Table::new("benchmarks", "One iteration", &columns);
        for Benchmark { id, samples } in &self.benchmarks {
            let time = |values: &Vec<f64>| {
                Cell::from((!values.is_empty()).then(|| Unit::Seconds.cell(geometric_mean(values))))
            };
            let times = [&samples.device, &samples.instructions, &samples.wall].map(time);
            table.rows.push([Cell::text(id)].into_iter().chain(times).collect());
            if !samples.tfhe_rs.is_empty() {
                let ratio = significant(geometric_mean(&samples.wall) / geometric_mean(&samples.tfhe_rs), 2);
                let theirs = time(&samples.tfhe_rs);
                table.notes.push(format!(
                    "The wall time of {id} is {ratio} times that of a portable build of tfhe-rs on one thread, which took {}.",
                    theirs.shown()
                ));
            }
        }
        table.plot = Some(self.plot());
        let opening = Some(self.opening(table.id));
        let (name, settings) = (&self.header.name, &self.header.settings);
        let modelled =
            "This is an emulator, so device time is modelled and fitted. Nothing here has run on an FPGA.";
        let mut notes = vec![settings.counted_note().unwrap_or(modelled).to_owned()];
        if settings.clock_is_assumed() {
            notes.push(format!("The board's {ASSUMED_CLOCK}."));
        }
        notes.push(
            "Wall time is measured. Each time is the geometric mean of criterion's samples.".to_owned(),
        );
        let tables = vec![self.header.table(), table];
        Document { opening, ..Document::new(name, format!("torusdrive benchmarks: {name}"), notes, tables) }
    }

    /// The headline is the first benchmark, which is the bootstrap unless a filter left that out.
    fn opening(&self, table: &'static str) -> Opening {
        let (Benchmark { id, samples }, settings) = (&self.benchmarks[0], &self.header.settings);
        let [device, wall] =
            [&samples.device, &samples.wall].map(|seconds| Unit::Seconds.rounded(geometric_mean(seconds)));
        let details = vec![
            format!("The host waited {wall} of wall time for each iteration."),
            settings.subject(),
            format!("It has {}.", counted(self.benchmarks.len(), "benchmark")),
        ];
        let headline = format!("The benchmark \"{id}\" takes {device} of {}.", settings.device_time());
        Opening { headline, details, table }
    }

    fn plot(&self) -> Plot {
        let bar = |Benchmark { id, samples }: &Benchmark| {
            let seconds = geometric_mean(&samples.device);
            let label = format!("{id}: {}", Unit::Seconds.rounded(seconds));
            Bar { label, value: seconds * 1e3, interval: None, origin: self.device_origin() }
        };
        let bars = self.benchmarks.iter().map(bar).collect();
        Plot::of_device_time("Device time of one iteration", &self.header.settings, bars)
    }
}
