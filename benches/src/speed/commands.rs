//! Whole commands, each over the wall time that it reports for its computing alone.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use torusdrive::{Emulator, EmulatorOptions};
use torusdrive_peer::timed;

use super::Bench;
use super::rounds::Round;
use super::table::{Row, Target};

const AGAINST: &str = "its own wall_seconds";

pub fn demo(bench: &Bench) -> Result<Vec<Row>> {
    let parameters = format!("--params={}", bench.parameters);
    let rounds = repeat(7, || round(&["demo", "--json", &parameters]))?;
    Ok(vec![Row::new("demo", "A repeated demo", AGAINST, rounds).target(Target::AtMost(6.0))])
}

pub fn demo_in_the_guest(bench: &Bench) -> Result<Vec<Row>> {
    let parameters = format!("--params={}", bench.parameters);
    let arguments = ["vm", "--", "torusdrive", "demo", "--json", &parameters];
    let rounds = repeat(5, || {
        let (boot, whole) = (torusdrive(&["vm", "--", "true"])?.1, round(&arguments)?);
        Ok(Round { ours: whole.ours - boot, ..whole })
    })?;
    Ok(vec![
        Row::new("demo-guest", "The same in the guest, less the boot", AGAINST, rounds)
            .target(Target::AtMost(15.0)),
    ])
}

pub fn eval(bench: &Bench) -> Result<Vec<Row>> {
    let emulator = Emulator::start(&EmulatorOptions::default())?;
    let device = format!("--device=vfio-user:{}", emulator.socket().display());
    let parameters = format!("--params={}", bench.wide);
    let arguments = ["eval", "x*y+1", "x:u8=13", "y:u8=11", "--json", &parameters, &device];
    let rounds = repeat(15, || round(&arguments))?;
    Ok(vec![
        Row::new("eval", "x*y+1 on u8, with a standing emulator", AGAINST, rounds)
            .target(Target::AtMost(1.3)),
    ])
}

/// The first run makes the keys and fills the cache, so it does not count.
fn repeat(rounds: usize, round: impl Fn() -> Result<Round>) -> Result<Vec<Round>> {
    round()?;
    (0..rounds).map(|_| round()).collect()
}

/// Each command checks its own answer.
fn round(arguments: &[&str]) -> Result<Round> {
    let (output, ours) = torusdrive(arguments)?;
    let json: Value = serde_json::from_slice(&output)?;
    Ok(Round { ours, peer: json["wall_seconds"].as_f64().context("the command gave no wall_seconds")? })
}

/// Runs the `torusdrive` that is beside this program. Returns its output, and the seconds from its start to its exit.
fn torusdrive(arguments: &[&str]) -> Result<(Vec<u8>, f64)> {
    let program = std::env::current_exe()?.with_file_name("torusdrive");
    let (output, seconds) = timed(|| Command::new(&program).args(arguments).stdin(Stdio::null()).output());
    let output = output.with_context(|| format!("starting {}", program.display()))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "torusdrive {} failed: {said}", arguments.join(" "));
    Ok((output.stdout, seconds))
}
