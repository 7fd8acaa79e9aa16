//! Stopwatches, for both sides.

use std::thread;
use std::time::Instant;

use anyhow::Result;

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
