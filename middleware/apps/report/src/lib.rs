//! The platform paper's evaluation, on any torusdrive. `docs/reference/report.md` is the manual.
//!
//! [`Run::measure`] takes the samples, and a [`RunFolder`] keeps them by name, beside runs of the benchmarks.
//! A [`Document`] is made from one run, from two, from designs or sweeps of the RTL, or from the workloads of the ring papers
//! or of other accelerators. It renders as text, JSON, HTML, CSV and SVG.
//!
//! # Example
//!
//! ```
//! use torusdrive::{KeyFolder, Options, Parameters, Session};
//! use torusdrive_report::{Document, Run, RunFolder, SavedRun, Settings};
//!
//! let (folder, options) = (tempfile::tempdir()?, Options::default());
//! let (secret, evaluation) = KeyFolder::new(folder.path()).generate(Parameters::SMALL, false, |_, _| ())?;
//! let mut session = Session::open(&options)?;
//! let keys = session.load_keys(&evaluation, |_, _| ())?;
//!
//! let settings = Settings::of(&session, &options, keys.key_set, false);
//! let run = Run::measure("mine", settings, &mut session, (keys, &secret), 1, |_, _| ())?;
//! let page = folder.path().join("mine.html");
//! Document::of_run(&run).save_page(&page)?;
//! assert!(std::fs::read_to_string(page)?.contains("A bootstrap takes"));
//!
//! let runs = RunFolder::new(folder.path().join("runs"));
//! assert!(runs.save(&SavedRun::Evaluation(run), None, false)?.ends_with("mine.json"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod area;
mod benchmarks;
mod compare;
mod designs;
mod document;
mod error;
mod evaluation;
mod folder;
mod header;
mod measure;
mod output;
mod peers;
mod ratio;
mod render;
mod rings;
mod run;
mod saved;
mod scope;
mod settings;
mod sweeps;

pub use area::Area;
pub use benchmarks::{BenchRun, Benchmark, BenchmarkSamples};
pub use designs::Design;
pub use document::Document;
pub use error::Error;
pub use folder::RunFolder;
pub use output::{check_output, save_text};
pub use ratio::Ratio;
pub use rings::RingPaper;
pub use run::Run;
pub use saved::SavedRun;
pub use scope::Scope;
pub use settings::Settings;
pub use sweeps::{Sweep, SweepPoint};
