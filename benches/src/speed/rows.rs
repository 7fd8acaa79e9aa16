//! How each row of the speed table is measured.

use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use torusdrive::crypto::reference::generate_share_of_keys;
use torusdrive::{EvaluationKey, Parameters, SecretKey};

use super::THREADS;
use super::floor::Floor;
use super::peer::Peer;
use super::rig::{INPUTS, Rig};
use super::rounds::{Round, interleave, median, timed};
use super::table::{Row, Target, Unit};

/// Ours is all of key generation, with writing the file and reading it back as BKNTT. Returns the last keys too.
pub fn key_generation(parameters: Parameters, folder: &Path) -> Result<(Row, (SecretKey, EvaluationKey))> {
    const ROUNDS: usize = 3;
    // The peer's turns add up to one whole key, and each is about as long as one of ours.
    const SHARES: usize = ROUNDS + 1;
    eprintln!("Timing key generation");
    let folder = tempfile::tempdir_in(folder)?;
    let mut keys = None;
    let ours = || {
        keys = None;
        let path = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
        let (made, seconds) = timed(|| -> Result<_> {
            let secret = SecretKey::generate(parameters);
            let evaluation = EvaluationKey::generate(&secret, &path, |_, _| ())?;
            io::copy(&mut evaluation.bkntt(), &mut io::sink())?;
            Ok((secret, evaluation))
        });
        keys = Some(made?);
        Ok(seconds)
    };
    let secret = SecretKey::generate(parameters);
    let peer = || {
        let (done, seconds) = timed(|| generate_share_of_keys(&secret, SHARES));
        Ok(done.map(|()| seconds * SHARES as f64)?)
    };
    let rounds = interleave(ROUNDS, ours, peer)?;
    let row = Row::new("keygen", "Key generation and BKNTT", "tfhe-rs's key generation", rounds);
    Ok((row.target(Target::AtMost(0.5)), keys.context("no round ran")?))
}

pub fn latency(rig: &Rig, peer: &Peer) -> Result<[Row; 2]> {
    let (work, (rounds, floor)) = ("Bootstrap, 2 threads", latency_rounds(rig, peer, THREADS)?);
    Ok([
        Row::new("latency", work, "tfhe-rs, 1 thread", rounds).target(Target::AtMost(0.5)),
        Row::new("latency-floor", work, "memory floor, 2 threads", floor),
    ])
}

pub fn one_thread(rig: &Rig, peer: &Peer) -> Result<[Row; 2]> {
    let (work, (rounds, floor)) = ("Bootstrap, 1 thread", latency_rounds(rig, peer, 1)?);
    Ok([
        Row::new("one-thread", work, "tfhe-rs, 1 thread", rounds).target(Target::AtMost(0.85)),
        Row::new("one-thread-floor", work, "memory floor, 1 thread", floor),
    ])
}

/// The same bootstraps against the peer, and against the floor.
fn latency_rounds(rig: &Rig, peer: &Peer, threads: usize) -> Result<(Vec<Round>, Vec<Round>)> {
    let floor = Floor::new(rig.key_set())?;
    warm_up(rig)?;
    let mut against_floor = Vec::new();
    let ours = || {
        let ours = rig.seconds(1, 3)?;
        against_floor.push(Round { ours, peer: floor.seconds(threads)? });
        Ok(ours)
    };
    Ok((interleave(15, ours, || peer.seconds(1, 1))?, against_floor))
}

/// A round's time includes filling and draining the queue.
pub fn throughput(rig: &Rig, peer: &Peer) -> Result<Row> {
    warm_up(rig)?;
    let before = rig.drive().counters()?;
    let rounds =
        interleave(9, || Ok(1.0 / rig.seconds(INPUTS.len(), 5)?), || Ok(1.0 / peer.seconds(THREADS, 3)?))?;
    let counters = rig.drive().counters()?.since(&before);
    let note = format!(
        "{} of {} bootstraps joined another's pass over the key",
        counters.shared_bootstraps, counters.bootstraps
    );
    let row = Row::new("throughput", "Throughput, 2 threads, 4 queued", "tfhe-rs, 2 threads", rounds);
    Ok(row.unit(Unit::PerSecond).target(Target::AtLeast(1.3)).note(note))
}

/// The time by which bootstraps with a check exceed their neighbours, over the time of all.
pub fn lockstep(rig: &Rig) -> Result<Row> {
    const ROUNDS: usize = 3;
    const BOOTSTRAPS: usize = 100;
    /// Unchecked bootstraps whose median is a checked one's baseline: few, so that drift does not count.
    const NEIGHBOURS: usize = 8;
    warm_up(rig)?;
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
    Ok(row.target(Target::Under(0.05)).note(note))
}

pub fn rtl(rig: &Rig, peer: &Peer) -> Result<Row> {
    // The peer's turns are long too, since a short one would show a moment's speed against ours over half a minute.
    let rounds = interleave(2, || rig.seconds(1, 1), || peer.seconds(1, 10))?;
    Ok(Row::new("rtl", "Bootstrap, every NTT on the RTL", "tfhe-rs, 1 thread", rounds)
        .target(Target::AtMost(120.0)))
}

/// A key's first bootstrap has costs that no later one has.
fn warm_up(rig: &Rig) -> Result<()> {
    rig.seconds(1, 2).map(drop)
}
