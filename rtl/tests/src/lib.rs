//! Runs the RTL's C++ benches, and checks every word that they return against tfhe-ntt.
//!
//! The benches come from `meson compile rtl-benches`, in `$TORUSDRIVE_BUILD_DIR` (default `build/meson`).

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use fastrand::Rng;
use tfhe_ntt::prime64::Plan;

/// The modulus, 2^64 - 2^32 + 1.
pub const P: u64 = 0xffff_ffff_0000_0001;

/// Which way a pair is transformed.
#[derive(Clone, Copy, Debug)]
pub enum Direction {
    /// Natural order to bit-reversed order.
    Forward = 0,
    /// Back again, without the factor 1/N.
    Inverse = 1,
}

/// Two polynomials, and what to do with them.
pub struct Pair {
    direction: Direction,
    log_n: u32,
    words: Vec<u64>,
}

impl Pair {
    /// Word `i` is `word(i)`. The second polynomial starts at word N.
    pub fn from_fn(direction: Direction, log_n: u32, word: impl FnMut(usize) -> u64) -> Self {
        Self { direction, log_n, words: (0..2 << log_n).map(word).collect() }
    }

    /// Uniform words below p.
    pub fn random(direction: Direction, log_n: u32, rng: &mut Rng) -> Self {
        Self::from_fn(direction, log_n, |_| rng.u64(..P))
    }

    fn expected(&self) -> Vec<u64> {
        let n = 1 << self.log_n;
        let plan = Plan::try_new(n, P).expect("p has a root of unity for this size");
        let mut words = self.words.clone();
        for polynomial in words.chunks_mut(n) {
            match self.direction {
                Direction::Forward => plan.fwd(polynomial),
                Direction::Inverse => plan.inv(polynomial),
            }
        }
        words
    }
}

/// How a bench that drives the pins treats the core.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    /// Decides the stalls and the power-up state. With an odd seed, a stalling receiver waits for TVALID.
    pub seed: u16,
    /// The share of cycles in which the sender has nothing.
    pub input_stall_percent: u8,
    /// The share of cycles in which the receiver is not ready.
    pub output_stall_percent: u8,
    /// The job runs for this many cycles, and then starts again after a reset.
    pub reset_after: u64,
}

/// Checks `pairs` on the driver that the engine uses. Returns the cycle of each pair's last beat.
pub fn check_driver(pairs: &[Pair]) -> Vec<u64> {
    check("driver", &[], pairs)
}

/// Checks `pairs` and the AXI-Stream rules on one of the builds that `rtl/meson.build` lists: `core`, `tiny`
/// or `narrow`. Returns the cycle of each pair's last beat.
pub fn check_pins(build: &str, traffic: Traffic, pairs: &[Pair]) -> Vec<u64> {
    let arguments = [
        traffic.seed.to_string(),
        traffic.input_stall_percent.to_string(),
        traffic.output_stall_percent.to_string(),
        traffic.reset_after.to_string(),
    ];
    check(build, &arguments, pairs)
}

fn check(bench: &str, arguments: &[String], pairs: &[Pair]) -> Vec<u64> {
    let output = run(bench, arguments, pairs);
    let mut rest = output.as_slice();
    let mut cycles = Vec::new();
    for (index, pair) in pairs.iter().enumerate() {
        let record = rest.split_off(..=pair.words.len()).expect("the bench returns every pair");
        cycles.push(record[0]);
        for (i, (got, expected)) in record[1..].iter().zip(pair.expected()).enumerate() {
            let Pair { direction, log_n, .. } = pair;
            assert_eq!(
                *got, expected,
                "{bench} {arguments:?}: pair {index} ({direction:?}, 2^{log_n}), word {i}"
            );
        }
    }
    assert!(rest.is_empty(), "the bench returned {} words too many", rest.len());
    cycles
}

/// `bench/job.h` gives the format. A bench reads all its input before it writes, so one thread is enough.
fn run(bench: &str, arguments: &[String], pairs: &[Pair]) -> Vec<u64> {
    let input: Vec<u8> = pairs
        .iter()
        .flat_map(|pair| {
            [pair.direction as u64, pair.log_n.into()].into_iter().chain(pair.words.iter().copied())
        })
        .flat_map(u64::to_ne_bytes)
        .collect();

    let build = build_folder();
    let path = build.join(format!("rtl/tests/ntt-{bench}-bench"));
    let mut child = Command::new(&path)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap_or_else(|error| {
            panic!(
                "cannot run {}: {error}. Run `meson compile -C {} rtl-benches`, or set TORUSDRIVE_BUILD_DIR",
                path.display(),
                build.display()
            )
        });
    let written = child.stdin.take().expect("the input is piped").write_all(&input);
    let output = child.wait_with_output().expect("the bench can be waited for");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{bench} {arguments:?}: {}: {complaint}", output.status);
    written.expect("the bench reads its input");
    output.stdout.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect()
}

/// A relative folder counts from the top of the project, since cargo runs tests in the crate's folder.
fn build_folder() -> PathBuf {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in rtl/tests");
    top.join(std::env::var_os("TORUSDRIVE_BUILD_DIR").unwrap_or_else(|| "build/meson".into()))
}
