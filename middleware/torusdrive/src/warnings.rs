//! Shows what the library logs, for programs that have no logger of their own.

use std::io::{self, Write};

use log::{LevelFilter, Log, Metadata, Record};

/// Prints the library's warnings on standard error from now on, such as the blobs that a recovery drops. It does nothing
/// if the program has set a logger for the `log` crate, which then gets them.
pub fn print_warnings() {
    if log::set_logger(&Warnings).is_ok() {
        log::set_max_level(LevelFilter::Warn);
    }
}

struct Warnings;

impl Log for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("torusdrive")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let _ = writeln!(io::stderr(), "torusdrive: {}", record.args());
        }
    }

    fn flush(&self) {}
}
