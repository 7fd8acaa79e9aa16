//! A table of this run's medians, from criterion's own files.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

/// The benchmarks that criterion has been offered. Its filter decides which of them run.
pub struct Summary {
    pub folder: PathBuf,
    start: SystemTime,
    names: Vec<String>,
}

impl Summary {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, start: SystemTime::now(), names: Vec::new() }
    }

    pub fn expect(&mut self, group: &str, name: &str) {
        self.names.push(format!("{group}/{name}"));
    }

    /// In milliseconds, if the benchmark ran in this process.
    pub fn median(&self, name: &str) -> Option<f64> {
        let path = self.folder.join(name).join("new/estimates.json");
        fs::metadata(&path).and_then(|file| file.modified()).ok().filter(|&time| time >= self.start)?;
        let estimates: serde_json::Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        Some(estimates["median"]["point_estimate"].as_f64()? / 1e6)
    }

    /// Returns whether anything ran.
    pub fn print(&self) -> bool {
        let rows: Vec<_> = self.names.iter().filter_map(|name| Some((name, self.median(name)?))).collect();
        let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for (name, milliseconds) in &rows {
            println!("{name:<width$} {milliseconds:>12.3} ms");
        }
        !rows.is_empty()
    }
}
