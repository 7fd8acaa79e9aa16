//! Timing that holds up on a machine whose speed drifts.

use std::thread;
use std::time::Instant;

use anyhow::Result;

/// Our figure, and the one that it is divided by, from about the same moment.
#[derive(Clone, Copy)]
pub struct Round {
    pub ours: f64,
    pub peer: f64,
}

/// Measures the peer, then ours and the peer in turn. Each of ours is set against the mean of its two neighbours,
/// which cancels a steady drift.
pub fn interleave(
    rounds: usize,
    mut ours: impl FnMut() -> Result<f64>,
    mut peer: impl FnMut() -> Result<f64>,
) -> Result<Vec<Round>> {
    let mut before = peer()?;
    (0..rounds)
        .map(|_| {
            let (ours, after) = (ours()?, peer()?);
            Ok(Round { ours, peer: std::mem::replace(&mut before, after).midpoint(after) })
        })
        .collect()
}

/// What `work` gives, and its wall time in seconds.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (work(), start.elapsed().as_secs_f64())
}

/// Has each thread call `work` with its own number, `each` times. Returns the results by thread, and the wall time
/// in seconds over the number of calls.
pub fn timed_on_threads<T: Send>(
    threads: usize,
    each: usize,
    work: impl Fn(usize) -> Result<T> + Sync,
) -> Result<(Vec<Vec<T>>, f64)> {
    let calls = |number| (0..each).map(|_| work(number)).collect::<Result<Vec<T>>>();
    let (results, seconds) = timed(|| {
        thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|number| scope.spawn(move || calls(number))).collect();
            let joined = others.into_iter().map(|other| other.join().expect("no thread panics"));
            [calls(0)].into_iter().chain(joined).collect::<Result<_>>()
        })
    });
    Ok((results?, seconds / (threads * each) as f64))
}

/// Of at least one value.
pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
