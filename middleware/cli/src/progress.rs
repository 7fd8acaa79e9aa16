//! Progress of long work, on standard error.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::report::note;

/// Returns a callback for work done and its total. On a terminal it draws a bar, and elsewhere it prints a line
/// every few seconds. Short work shows nothing.
pub fn show(label: &'static str) -> impl FnMut(u64, u64) + Send + 'static {
    let terminal = io::stderr().is_terminal();
    let mut due = Instant::now() + Duration::from_millis(if terminal { 300 } else { 2000 });
    let mut bar = None;
    move |done, total| {
        if Instant::now() < due {
            return;
        }
        if !terminal {
            note(format!("{label}: {:.0}%", 100.0 * done as f64 / total.max(1) as f64));
            due = Instant::now() + Duration::from_secs(5);
            return;
        }
        let bar = bar.get_or_insert_with(|| {
            let style =
                ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}").expect("a valid template");
            ProgressBar::new(total)
                .with_style(style)
                .with_message(label)
                .with_finish(ProgressFinish::AndClear)
        });
        bar.set_position(done);
    }
}
