//! The platform paper's evaluation, on any torusdrive. `docs/report.md` is the manual.
//!
//! [`Run::measure`] takes the samples, and a [`RunFolder`] keeps them by name. A [`Document`] is made from one run or
//! from two, and renders as text, JSON, HTML, CSV and SVG.

mod compare;
mod document;
mod error;
mod evaluation;
mod folder;
mod measure;
mod output;
mod ratio;
mod render;
mod run;
mod settings;

pub use document::Document;
pub use error::Error;
pub use folder::RunFolder;
pub use output::check_output;
pub use ratio::Ratio;
pub use run::Run;
pub use settings::Settings;
