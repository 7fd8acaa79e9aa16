//! Gathers the bootstraps of all threads into batches.

use std::cell::Cell;
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rayon::Yield;

use super::runner::{Rotation, Runner};

/// A batch starts once no bootstrap has come for this long.
const PAUSE: Duration = Duration::from_micros(150);
/// The most calls that wait on one thread's stack.
const MAX_NESTING: usize = 32;

thread_local! {
    static NESTING: Cell<usize> = const { Cell::new(0) };
}

/// The samples, or why the drive failed.
type Answer = Result<Vec<u64>, String>;
type Request = (Rotation, Sender<Answer>);

pub struct Gatherer {
    /// Both are None only while it is dropped.
    requests: Option<Sender<Request>>,
    thread: Option<JoinHandle<()>>,
    sample_words: usize,
    most_coefficients: usize,
}

impl Gatherer {
    pub fn start(runner: Runner) -> Self {
        let (sample_words, most_coefficients) = (runner.sample_words(), runner.most_coefficients());
        let (requests, queue) = mpsc::channel();
        let thread = Some(thread::spawn(move || serve(runner, &queue)));
        Self { requests: Some(requests), thread, sample_words, most_coefficients }
    }

    /// Rotates a test vector by a sample, and gives the samples at these coefficients, one after another.
    pub fn extract(&self, sample: &[u64], table: &[u64], coefficients: &[usize]) -> Vec<u64> {
        assert_eq!(
            sample.len(),
            self.sample_words,
            "a ciphertext has other parameters than the key on the drive"
        );
        let ask = |coefficients: &[usize]| {
            let (reply, answer) = mpsc::channel();
            let rotation =
                Rotation { sample: sample.into(), table: table.into(), coefficients: coefficients.into() };
            // If the thread has ended, the answer's channel shows it.
            let _ = self.requests.as_ref().map(|requests| requests.send((rotation, reply)));
            answer
        };
        let answers: Vec<_> = coefficients.chunks(self.most_coefficients).map(ask).collect();
        let samples = answers
            .iter()
            .map(|answer| wait(answer).unwrap_or_else(|cause| panic!("the torusdrive failed: {cause}")));
        samples.collect::<Vec<_>>().concat()
    }
}

impl Drop for Gatherer {
    fn drop(&mut self) {
        self.requests = None;
        self.thread.take().map(JoinHandle::join);
    }
}

/// A thread of rayon's first takes the pool's other jobs, as it does in a `join`. Their bootstraps then meet this one, so
/// a batch is not limited to the number of threads.
fn wait(answer: &Receiver<Answer>) -> Answer {
    loop {
        match answer.try_recv() {
            Ok(answer) => return answer,
            Err(TryRecvError::Empty) if NESTING.get() < MAX_NESTING => {
                NESTING.set(NESTING.get() + 1);
                let found = rayon::yield_now();
                NESTING.set(NESTING.get() - 1);
                if found != Some(Yield::Executed) {
                    break;
                }
            }
            Err(_) => break,
        }
    }
    answer.recv().unwrap_or_else(|_| Err("its thread has ended".into()))
}

fn serve(mut runner: Runner, queue: &Receiver<Request>) {
    let (mut left_over, mut failure) = (None, None);
    while let Some(first) = left_over.take().or_else(|| queue.recv().ok()) {
        let (mut results, mut batch) = (first.0.coefficients.len(), vec![first]);
        while let Ok(next) = queue.recv_timeout(PAUSE) {
            results += next.0.coefficients.len();
            if results > runner.most_results() {
                left_over = Some(next);
                break;
            }
            batch.push(next);
        }
        let (rotations, replies): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        // After a failure, nobody knows what the drive's registers hold.
        let answers =
            failure.clone().map_or_else(|| runner.run(&rotations).map_err(|error| error.to_string()), Err);
        failure = answers.as_ref().err().cloned();
        let mut answers = answers.map(Vec::into_iter);
        for reply in replies {
            let answer =
                answers.as_mut().map(|all| all.next().unwrap_or_default()).map_err(|cause| cause.clone());
            // Its caller may have panicked meanwhile.
            let _ = reply.send(answer);
        }
    }
}
