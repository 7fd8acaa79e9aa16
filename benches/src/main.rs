//! The benchmarks. `TORUSDRIVE_DEVICE` picks the drive, `TORUSDRIVE_PARAMS` the parameters, and `CRITERION_HOME`
//! the folder for the report. The arguments are criterion's, or `--speed [FILTER]` for the speed table.
//! `TORUSDRIVE_SUITE=rings` picks those of BFV and CKKS.

mod device_time;
mod rings;
mod speed;
mod summary;
mod workloads;

use std::cell::LazyCell;
use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use criterion::measurement::{Measurement, WallTime};
use criterion::{Bencher, Criterion, SamplingMode};
use torusdrive::crypto::reference::{Method, Reference};
use torusdrive::protocol::Layout;
use torusdrive::{Address, EvaluationKey, KeyFolder, Options, Parameters, SecretKey, Session};
use torusdrive_vm::agent;

use crate::device_time::DeviceTime;
use crate::summary::Summary;
use crate::workloads::{Bench, Workload};

/// Benchmarks that share a measurement.
struct Group<'a, M: Measurement> {
    name: String,
    criterion: Criterion<M>,
    summary: &'a mut Summary,
}

impl<'a, M: Measurement> Group<'a, M> {
    fn new(name: String, measurement: M, summary: &'a mut Summary) -> Self {
        // Few samples and resamples, since an iteration may take a minute and a guest may be emulated.
        let criterion = Criterion::default()
            .with_measurement(measurement)
            .output_directory(&summary.folder)
            .sample_size(10)
            .nresamples(2000)
            .warm_up_time(Duration::from_millis(500))
            .measurement_time(Duration::from_secs(3))
            .configure_from_args();
        Self { name, criterion, summary }
    }

    fn add(&mut self, name: &str, mut routine: impl FnMut(&mut Bencher<'_, M>) -> Result<()>) {
        self.summary.expect(&self.name, name);
        let mut group = self.criterion.benchmark_group(&self.name);
        group.sampling_mode(SamplingMode::Flat);
        group.bench_function(name, |bencher| {
            routine(bencher).unwrap_or_else(|error| panic!("{name}: {error:#}"))
        });
    }

    fn add_programs<'w>(&mut self, bench: &mut Bench, workloads: impl IntoIterator<Item = &'w Workload>) {
        for workload in workloads {
            self.add(workload.name, |bencher| bench.run(bencher, workload));
        }
    }

    fn add_key_loading(&mut self, bench: &Bench, keys: &[(Parameters, EvaluationKey)]) {
        for (name, key) in keys {
            self.add(&format!("{name}-keys-from-ssd"), |bencher| bench.load_keys(bencher, key, false));
            self.add(&format!("{name}-keys-from-host"), |bencher| bench.load_keys(bencher, key, true));
        }
    }
}

fn cached_keys(parameters: Parameters) -> Result<(SecretKey, EvaluationKey)> {
    agent::request_keys(&parameters.to_string())?;
    Ok(KeyFolder::cached(parameters)?.open_or_generate(parameters, |_, _| ())?)
}

/// The end of a group's name: the transport, the layout and pacing, where they are not the usual ones of this place.
fn route(address: &Address, layout: Layout, paced: bool) -> String {
    let transport = match (address, agent::in_guest()) {
        (Address::Emulator, false) | (Address::Linux(_), true) => "",
        (Address::Linux(_), false) => "-linux",
        (Address::VfioUser(_), _) => "-vfio-user",
        (Address::SpdkPcie(_), _) => "-spdk",
        (Address::Tcp(_), _) => "-tcp",
        (Address::SpdkTcp(_), _) => "-spdk-tcp",
        _ => "-other",
    };
    let layout = if layout == Layout::Metadata { "-metadata" } else { "" };
    format!("{transport}{layout}{}", if paced { "-paced" } else { "" })
}

fn main() -> Result<()> {
    let parameters: Parameters = env::var("TORUSDRIVE_PARAMS").as_deref().unwrap_or("paper").parse()?;
    let folder = PathBuf::from(env::var_os("CRITERION_HOME").unwrap_or_else(|| "target/criterion".into()));
    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--speed"] => speed::run(parameters, "", &folder),
        ["--speed", filter] => speed::run(parameters, filter, &folder),
        ["--speed", ..] => bail!("--speed takes at most one filter"),
        _ if env::var("TORUSDRIVE_SUITE").as_deref() == Ok("rings") => rings::run(folder),
        _ => run_criterion(parameters, folder),
    }
}

fn run_criterion(parameters: Parameters, folder: PathBuf) -> Result<()> {
    let options = Options::from_env()?;
    let session = Session::open(&options)?;
    let (drive, board) = (session.drive().clone(), session.drive().capabilities().clone());
    let route = route(&options.address, session.store().layout(), board.paced);
    eprintln!("{parameters} parameters on the board \"{}\", fidelity {}", board.board, board.fidelity);
    let (secret, evaluation) = cached_keys(parameters)?;
    // Loading full-size keys often enough for criterion takes many minutes, so small ones are offered too.
    let mut keys =
        vec![(Parameters::SMALL, cached_keys(Parameters::SMALL)?.1), (parameters, evaluation.clone())];
    keys.dedup_by_key(|(name, _)| *name);
    let mut bench = Bench { session, secret, evaluation };
    let (instructions, multiply) = (bench.instructions()?, [bench.multiply()?]);

    // Each setting has its own groups, so that criterion compares a run only with its like.
    let mut summary = Summary::new(folder);
    let place = if agent::in_guest() { "guest" } else { "host" };
    let (wall, peer) =
        (format!("wall-{place}-{parameters}-{}{route}", board.fidelity), format!("tfhe-rs-{parameters}"));

    // In a guest without KVM the peer would be several times slower, and flatter the drive.
    if !agent::in_guest() {
        let reference =
            LazyCell::new(|| Reference::new(&bench.evaluation, Method::Fft).expect("the key loads"));
        Group::new(peer.clone(), WallTime, &mut summary)
            .add("bootstrap", |bencher| bench.peer(bencher, &reference));
    }
    let mut group = Group::new(wall.clone(), WallTime, &mut summary);
    group.add_programs(&mut bench, &instructions);
    group.add_programs(&mut bench, &multiply);
    group.add_key_loading(&bench, &keys);

    let mut group = Group::new(
        format!("device-instructions-{parameters}{route}"),
        DeviceTime::of_instructions(&drive),
        &mut summary,
    );
    group.add_programs(&mut bench, &instructions);
    group.add_programs(&mut bench, &multiply);
    let commands = format!("device-commands-{parameters}{route}");
    let mut group = Group::new(commands.clone(), DeviceTime::of_commands(&drive), &mut summary);
    group.add_programs(&mut bench, instructions.iter().filter(|workload| workload.name == "bootstrap"));
    group.add_programs(&mut bench, &multiply);
    group.add_key_loading(&bench, &keys);
    group.criterion.final_summary();

    if summary.print() {
        let [ours, theirs, device] =
            [wall, peer, commands].map(|group| summary.median(&format!("{group}/bootstrap")));
        if let Some((ours, theirs)) = ours.zip(theirs) {
            println!(
                "A bootstrap over NVMe takes {:.2}× the wall time of tfhe-rs on one thread.",
                ours / theirs
            );
        }
        if let Some((ours, device)) = ours.zip(device) {
            println!("A bootstrap's wall time is {:.3}× its command's device time.", ours / device);
        }
        println!("These are medians. The report is {}", summary.folder.join("report/index.html").display());
    }
    Ok(())
}
