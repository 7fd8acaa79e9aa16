//! Runs benchmarks under criterion, and reads their samples back from its files.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use criterion::measurement::Measurement;
use criterion::{Bencher, Criterion, PlottingBackend, SamplingMode};
use serde::Deserialize;

/// A filter picked none of these benchmarks.
#[derive(Debug, thiserror::Error)]
#[error("the filter matches no benchmark; they are: {}", ids.join(", "))]
pub struct NoMatch {
    pub ids: Vec<String>,
}

/// Where criterion's options come from.
pub enum Options {
    /// This process's arguments, which may name a baseline to compare with.
    Arguments { baseline: Option<String> },
    /// Only the time to spend on each measurement.
    Time(Duration),
}

/// What criterion's `sample.json` holds: the iterations and the nanoseconds of each sample.
#[derive(Clone, Deserialize)]
pub struct Samples {
    iters: Vec<f64>,
    times: Vec<f64>,
}

impl Samples {
    /// The seconds of one iteration in each sample, by a clock of this rate. Whole ticks are exact, so equal device
    /// times stay equal.
    pub fn seconds(&self, clock_hz: u64) -> Vec<f64> {
        let (rate, samples) = (clock_hz as f64, self.iters.iter().zip(&self.times));
        samples
            .map(|(iterations, nanoseconds)| (nanoseconds * rate / 1e9).round() / iterations / rate)
            .collect()
    }
}

pub struct Harness {
    folder: PathBuf,
    options: Options,
    /// criterion's id of each benchmark so far. Its filter decides which of them run.
    offered: Vec<String>,
    has_run: bool,
    /// In seconds, for those that were measured.
    medians: Vec<(String, f64)>,
}

impl Harness {
    /// criterion keeps its baselines and its report in `folder`.
    pub fn new(folder: &Path, options: Options) -> Result<Self> {
        if let Options::Arguments { baseline: Some(name) } = &options {
            let inside =
                |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten().map(|one| one.path());
            ensure!(
                inside(folder.to_owned()).flat_map(inside).any(|benchmark| benchmark.join(name).is_dir()),
                "there is no baseline \"{name}\" in {}; --save-baseline makes one, and CRITERION_HOME names the folder",
                folder.display()
            );
        }
        Ok(Self {
            folder: folder.to_owned(),
            options,
            offered: Vec::new(),
            has_run: false,
            medians: Vec::new(),
        })
    }

    /// Returns the samples, unless criterion's options skip the benchmark, or only test it.
    pub fn measure<M: Measurement>(
        &mut self,
        group: &str,
        name: &str,
        measurement: M,
        mut routine: impl FnMut(&mut Bencher<'_, M>) -> Result<()>,
    ) -> Result<Option<Samples>> {
        let id = format!("{group}/{name}");
        let (mut criterion, mut has_run) = (self.criterion(measurement), false);
        let file = self.folder.join(&id).join("new/sample.json");
        // An earlier run's samples must not pass for this one's.
        let written = || file.metadata().and_then(|file| file.modified()).ok();
        let before = written();
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            criterion.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function(
                name,
                |bencher| {
                    has_run = true;
                    or_stop(routine(bencher));
                },
            );
        }));
        self.offered.push(id.clone());
        self.has_run |= has_run;
        let cause = |payload: Box<dyn std::any::Any + Send>| {
            payload
                .downcast()
                .map_or_else(|_| anyhow!("criterion stopped, for the reason above"), |error| *error)
        };
        outcome.map_err(cause).with_context(|| format!("the benchmark {id} failed"))?;
        if !has_run || written() == before {
            return Ok(None);
        }
        if let Options::Arguments { baseline: Some(name) } = &self.options
            && !self.folder.join(&id).join(name).exists()
        {
            eprintln!("The baseline \"{name}\" lacks {id}, so that benchmark was not compared.");
        }
        let samples: Samples =
            serde_json::from_slice(&fs::read(&file)?).with_context(|| file.display().to_string())?;
        let mut seconds = samples.seconds(1_000_000_000);
        seconds.sort_by(f64::total_cmp);
        self.medians.push((id, f64::midpoint(seconds[(seconds.len() - 1) / 2], seconds[seconds.len() / 2])));
        Ok(Some(samples))
    }

    /// Fails if no benchmark has run.
    pub fn require_match(&self) -> Result<(), NoMatch> {
        if self.has_run { Ok(()) } else { Err(NoMatch { ids: self.offered.clone() }) }
    }

    /// Writes the index of criterion's HTML report, and returns it if anything was measured.
    pub fn finish(&self) -> Option<PathBuf> {
        self.criterion(criterion::measurement::WallTime).final_summary();
        Some(self.folder.join("report/index.html")).filter(|index| !self.medians.is_empty() && index.exists())
    }

    pub fn median(&self, group: &str, name: &str) -> Option<f64> {
        self.medians.iter().find(|(id, _)| *id == format!("{group}/{name}")).map(|(_, median)| *median)
    }

    pub fn print_medians(&self) {
        let width = self.medians.iter().map(|(id, _)| id.len()).max().unwrap_or(0);
        for (id, seconds) in &self.medians {
            println!("{id:<width$} {:>12.3} ms", seconds * 1e3);
        }
    }

    fn criterion<M: Measurement>(&self, measurement: M) -> Criterion<M> {
        // Few samples and resamples, since an iteration may take a minute and a guest may be emulated.
        let criterion = Criterion::default().with_measurement(measurement).output_directory(&self.folder);
        let criterion =
            criterion.plotting_backend(PlottingBackend::Plotters).sample_size(10).nresamples(2000);
        let lasting = |time: Duration| criterion.warm_up_time(time / 6).measurement_time(time);
        match &self.options {
            Options::Time(time) => lasting(*time),
            Options::Arguments { baseline } => {
                let criterion = lasting(Duration::from_secs(3)).configure_from_args();
                // criterion would panic at a benchmark that the baseline lacks, as a guest's lacks those of tfhe-rs.
                match baseline {
                    Some(name) => criterion.retain_baseline(name.clone(), false),
                    None => criterion,
                }
            }
        }
    }
}

/// criterion's routines cannot return an error, so this unwinds to [`Harness::measure`], with no message of a panic.
pub fn or_stop<T>(outcome: Result<T, impl Into<anyhow::Error>>) -> T {
    outcome.unwrap_or_else(|error| resume_unwind(Box::<anyhow::Error>::new(error.into())))
}
