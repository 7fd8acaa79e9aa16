//! The arguments of `torusdrive-bench`. criterion reads them too, and reads most of them alone.

use std::env;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use criterion::Criterion;
use torusdrive::transport::EndOnSignal;
use torusdrive::{Parameters, Session};

use crate::harness::{Harness, NoMatch, Options};
use crate::{Suite, default_parameters, own_keys, rings, speed};

const USAGE: &str = "\
Runs torusdrive's benchmarks with criterion's own options. `torusdrive bench` runs them and saves the results.

Usage: torusdrive-bench --bench [OPTIONS] [FILTER]   Measure the benchmarks that match a regular expression
       torusdrive-bench --test [FILTER]              Run each once, and measure nothing
       torusdrive-bench --list                       List them
       torusdrive-bench --speed [FILTER]             Measure the speed table, on private emulators

Environment:
  TORUSDRIVE_DEVICE   The drive [default: emu, a private emulator]
  TORUSDRIVE_PARAMS   paper or small [default: paper]
  TORUSDRIVE_SUITE    rings picks the benchmarks of BFV and CKKS
  TORUSDRIVE_PEER     The build of tfhe-rs for the speed table [default: the portable one in this program]
  CRITERION_HOME      The folder for baselines and the HTML report [default: target/criterion]
";
const BAD_USAGE: u8 = 2;
/// `make bench` gives one filter to several suites, and goes on after this status.
const NO_MATCH: u8 = 3;

/// Runs `torusdrive-bench` with this process's arguments.
pub fn main() -> ExitCode {
    let arguments: Vec<String> = env::args_os().skip(1).map(|word| word.to_string_lossy().into()).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let is_speed = matches!(arguments[..], ["--speed" | "--peer"] | ["--speed", _]);
    let has = |flags: &[&str]| arguments.iter().any(|word| flags.contains(word));
    if has(&["-h", "--help"]) {
        println!("{USAGE}\ncriterion's options follow.\n");
    } else if !has(&["--bench", "--test", "--list"]) && !is_speed {
        eprint!("{USAGE}");
        return ExitCode::from(BAD_USAGE);
    }
    torusdrive::print_warnings();
    run(&arguments).map_or_else(
        |error| {
            eprintln!("torusdrive-bench: {error:#}");
            ExitCode::from(if error.is::<NoMatch>() { NO_MATCH } else { 1 })
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: &[&str]) -> Result<()> {
    if arguments == ["--peer"] {
        return torusdrive_peer::serve();
    }
    let _signals = EndOnSignal::install()?;
    let folder = PathBuf::from(env::var_os("CRITERION_HOME").unwrap_or_else(|| "target/criterion".into()));
    if let ["--speed", filter @ ..] = arguments {
        return speed::run(default_parameters()?, filter.first().unwrap_or(&""), &folder);
    }
    // This prints criterion's help or refuses its arguments, and exits, before any drive is opened.
    drop(Criterion::default().configure_from_args());

    let baseline = value_of(arguments, "--baseline").or_else(|| value_of(arguments, "-b"));
    let mut harness = Harness::new(&folder, Options::Arguments { baseline })?;
    match env::var("TORUSDRIVE_SUITE").as_deref() {
        Ok("rings") => rings::run(&mut harness)?,
        Ok(other) if !other.is_empty() => {
            anyhow::bail!("TORUSDRIVE_SUITE is \"{other}\"; it takes only rings")
        }
        _ if arguments.contains(&"--list") => {
            Suite::new(default_parameters()?, Some(""))?.list(&mut harness)?
        }
        _ => run_suite(default_parameters()?, &mut harness)?,
    }
    if !arguments.contains(&"--list") && value_of(arguments, "--load-baseline").is_none() {
        harness.require_match()?;
    }
    if let Some(index) = harness.finish() {
        println!("These are medians. The report is {}", index.display());
    }
    Ok(())
}

fn run_suite(parameters: Parameters, harness: &mut Harness) -> Result<()> {
    // All of them, since criterion applies its own filter.
    let suite = Suite::new(parameters, Some(""))?;
    let mut session = Session::open(&torusdrive::Options::from_env()?)?;
    let board = session.drive().capabilities();
    eprintln!("{parameters} parameters on the board \"{}\", fidelity {}", board.board, board.fidelity);
    suite.run(&mut session, None, &own_keys, harness)?;

    harness.print_medians();
    let [ours, device, _, theirs] = suite.groups().map(|group| harness.median(&group, "bootstrap"));
    if let Some((ours, theirs)) = ours.zip(theirs) {
        println!(
            "A bootstrap over NVMe takes {:.2}× the wall time of a portable build of tfhe-rs on one thread.",
            ours / theirs
        );
    }
    if let Some((ours, device)) = ours.zip(device) {
        println!("A bootstrap's wall time is {:.3}× its command's device time.", ours / device);
    }
    Ok(())
}

/// The value of an option, given as `OPTION VALUE` or `OPTION=VALUE`.
fn value_of(arguments: &[&str], option: &str) -> Option<String> {
    let apart = arguments.windows(2).find_map(|pair| (pair[0] == option).then_some(pair[1]));
    apart
        .or_else(|| arguments.iter().find_map(|word| word.strip_prefix(option)?.strip_prefix('=')))
        .map(Into::into)
}
