//! The rows on the 32-bit torus.

use std::io;

use anyhow::{Result, ensure};
use torusdrive::{EvaluationKey, SecretKey};
use torusdrive_peer::timed;

use super::floor::Floor;
use super::rig::INPUTS;
use super::rounds::{Round, interleave, median};
use super::table::{Row, Target, Unit};
use super::{Bench, THREADS};

/// Ours is all of key generation, with writing the file and reading it back as BKNTT.
pub fn key_generation(bench: &Bench) -> Result<Vec<Row>> {
    const ROUNDS: usize = 3;
    // The peer's turns add up to one whole key, and each is about as long as one of ours.
    const SHARES: usize = ROUNDS + 1;
    let folder = tempfile::tempdir_in(bench.folder)?;
    let ours = || {
        let path = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
        let (made, seconds) = timed(|| -> Result<_> {
            let evaluation =
                EvaluationKey::generate(&SecretKey::generate(bench.parameters), &path, |_, _| ())?;
            Ok(io::copy(&mut evaluation.bkntt(), &mut io::sink())?)
        });
        made.map(|_| seconds)
    };
    let rounds = interleave(ROUNDS, ours, || bench.peer.seconds("keygen", bench.parameters, 1, SHARES))?;
    let row = Row::new("keygen", "Key generation and BKNTT", "tfhe-rs's key generation", rounds);
    Ok(vec![row.target(Target::AtMost(0.5))])
}

pub fn latency(bench: &Bench) -> Result<Vec<Row>> {
    let (work, (rounds, floor)) = ("Bootstrap, 2 threads", latency_rounds(bench, THREADS)?);
    Ok(vec![
        Row::new("latency", work, "tfhe-rs, 1 thread", rounds).target(Target::AtMost(0.3)),
        Row::new("latency-floor", work, "memory floor, 2 threads", floor),
    ])
}

pub fn one_thread(bench: &Bench) -> Result<Vec<Row>> {
    let (work, (rounds, floor)) = ("Bootstrap, 1 thread", latency_rounds(bench, 1)?);
    Ok(vec![
        Row::new("one-thread", work, "tfhe-rs, 1 thread", rounds).target(Target::AtMost(0.5)),
        Row::new("one-thread-floor", work, "memory floor, 1 thread", floor),
    ])
}

/// The same bootstraps against the peer, and against the floor.
fn latency_rounds(bench: &Bench, threads: usize) -> Result<(Vec<Round>, Vec<Round>)> {
    let (rig, floor) = (bench.rig(threads, None)?.warmed_up()?, Floor::new(bench.parameters.key_set())?);
    let mut against_floor = Vec::new();
    let ours = || {
        let ours = rig.seconds(1, 3)?;
        against_floor.push(Round { ours, peer: floor.seconds(threads)? });
        Ok(ours)
    };
    Ok((interleave(15, ours, || peer(bench, 1, 1))?, against_floor))
}

/// A round's time includes filling and draining the queue.
pub fn throughput(bench: &Bench) -> Result<Vec<Row>> {
    let rig = bench.rig(THREADS, None)?.warmed_up()?;
    let before = rig.drive().counters()?;
    let rounds =
        interleave(9, || Ok(1.0 / rig.seconds(INPUTS.len(), 5)?), || Ok(1.0 / peer(bench, THREADS, 3)?))?;
    let counters = rig.drive().counters()?.since(&before);
    let note = format!(
        "{} of {} bootstraps joined another's pass over the key",
        counters.shared_bootstraps, counters.bootstraps
    );
    let row = Row::new("throughput", "Throughput, 2 threads, 4 queued", "tfhe-rs, 2 threads", rounds);
    Ok(vec![row.unit(Unit::PerSecond).target(Target::AtLeast(1.3)).note(note)])
}

/// The time by which bootstraps with a check exceed their neighbours, over the time of all.
pub fn lockstep(bench: &Bench) -> Result<Vec<Row>> {
    const ROUNDS: usize = 3;
    const BOOTSTRAPS: usize = 100;
    /// Unchecked bootstraps whose median is a checked one's baseline: few, so that drift does not count.
    const NEIGHBOURS: usize = 8;
    let rig = bench.rig(THREADS, None)?.warmed_up()?;
    let (mut rounds, mut checks) = (Vec::new(), 0);
    for _ in 0..ROUNDS {
        let (mut checked, mut plain) = (Vec::new(), Vec::new());
        for index in 0..BOOTSTRAPS {
            let before = rig.drive().counters()?;
            let seconds = rig.seconds(1, 1)?;
            let grown = rig.drive().counters()?.since(&before).lockstep_checks;
            if grown > 0 { &mut checked } else { &mut plain }.push((index, seconds));
            checks += grown;
        }
        ensure!(!plain.is_empty(), "every bootstrap had a lockstep check, so there is no baseline");
        let mut excess = 0.0;
        for &(index, seconds) in &checked {
            plain.sort_by_key(|&(other, _)| index.abs_diff(other));
            excess += seconds - median(plain.iter().take(NEIGHBOURS).map(|&(_, seconds)| seconds));
        }
        rounds.push(Round {
            ours: excess,
            peer: checked.iter().chain(&plain).map(|(_, seconds)| seconds).sum(),
        });
    }
    ensure!(checks > 0, "lockstep checked no CMux, so its cost is not known");
    let note = format!("{checks} CMuxes were checked in {} bootstraps", ROUNDS * BOOTSTRAPS);
    let row = Row::new("lockstep", "The lockstep sample", "100 bootstraps with it", rounds);
    Ok(vec![row.target(Target::Under(0.05)).note(note)])
}

pub fn rtl(bench: &Bench) -> Result<Vec<Row>> {
    let rig = bench.rig(THREADS, Some("rtl"))?;
    // The peer's turns are long too, since a short one would show a moment's speed against ours over many seconds.
    let rounds = interleave(3, || rig.seconds(1, 1), || peer(bench, 1, 10))?;
    let row = Row::new("rtl", "Bootstrap, every NTT on the RTL", "tfhe-rs, 1 thread", rounds);
    Ok(vec![row.target(Target::AtMost(70.0))])
}

/// tfhe-rs's time for each bootstrap, when these threads run `each` of them apiece.
fn peer(bench: &Bench, threads: usize, each: usize) -> Result<f64> {
    bench.peer.seconds("bootstrap", bench.parameters, threads, each)
}
