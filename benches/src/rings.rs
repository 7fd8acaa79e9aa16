//! BFV and CKKS on the drive, beside SEAL on one thread.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use criterion::measurement::WallTime;
use torusdrive::{Address, Options, Session};
use torusdrive_seal::{Circuit, Context, Evaluator, Library, Scheme};
use torusdrive_workloads::{Runner, Workload, matrix};

use crate::Group;
use crate::device_time::DeviceTime;
use crate::summary::Summary;

/// Poseidon-NDP's parameters, and then some of SEAL's own, whose primes are longer.
const SETS: [(&str, Scheme, usize, &[u32]); 6] = [
    ("bfv-8192-160", Scheme::Bfv(matrix::PLAIN_MODULUS), 8192, &[40; 4]),
    ("ckks-4096-100", Scheme::Ckks, 4096, &[40, 20, 40]),
    ("ckks-8192-218", Scheme::Ckks, 8192, &[31, 26, 26, 26, 26, 26, 26, 31]),
    ("ckks-8192-200", Scheme::Ckks, 8192, &[60, 40, 40, 60]),
    ("bfv-16384-438", Scheme::Bfv(786_433), 16384, &[48, 48, 48, 49, 49, 49, 49, 49, 49]),
    ("ckks-32768-440", Scheme::Ckks, 32768, &[55; 8]),
];
/// In each run of a workload.
const ROWS: usize = 4;

pub fn run(folder: PathBuf) -> Result<()> {
    let mut options = Options::from_env()?;
    if options.address == Address::Emulator {
        (options.emulator.board, options.emulator.threads) = (Some("poseidon".into()), Some(1));
    }
    let (mut session, mut summary) = (Session::open(&options)?, Summary::new(folder));
    let board = session.drive().capabilities().clone();
    let groups = [format!("wall-rings-{}", board.fidelity), "seal".to_owned()];
    for (name, scheme, size, lengths) in SETS {
        multiply(&mut session, &Context::new(scheme, size, lengths)?, name, &groups, &mut summary)?;
    }
    let drive = session.drive().clone();
    let mut runner = Runner { session: &mut session, progress: &mut |_, _, _| () };
    for workload in Workload::ALL {
        let (task, name) = (workload.sample(ROWS)?, format!("{}-{ROWS}-rows", workload.name()));
        let mut loaded = runner.load(&task)?;
        let mut compute = || loaded.compute().expect("the drive computes");
        Group::new(groups[0].clone(), WallTime, &mut summary).add(&name, |bencher| {
            bencher.iter_custom(|times| (0..times).map(|_| compute().wall_time).sum());
            Ok(())
        });
        Group::new("device-rings".to_owned(), DeviceTime::of_commands(&drive), &mut summary).add(
            &name,
            |bencher| {
                bencher.iter_custom(|times| (0..times).map(|_| compute().counters.compute_cycles).sum());
                Ok(())
            },
        );
    }
    summary.print();
    for (name, ..) in SETS {
        if let [Some(ours), Some(theirs)] =
            groups.each_ref().map(|group| summary.median(&format!("{group}/multiply-{name}")))
        {
            println!(
                "{name}: multiply and relinearize takes {:.2}× the wall time of SEAL on one thread.",
                ours / theirs
            );
        }
    }
    Ok(())
}

/// The drive's time is that of the whole call, with the result's way to the host.
fn multiply(
    session: &mut Session,
    context: &Context,
    name: &str,
    [ours, theirs]: &[String; 2],
    summary: &mut Summary,
) -> Result<()> {
    let form = context.fresh(if context.scheme() == Scheme::Ckks { 2f64.powi(20) } else { 1.0 });
    let mut circuit = Circuit::new(context);
    let (a, b) = (circuit.input(form)?, circuit.input(form)?);
    let product = circuit.multiply(a, b).and_then(|product| circuit.relinearize(product))?;
    circuit.output(product)?;

    let (mut library, name) = (Library::start(context)?, format!("multiply-{name}"));
    let inputs = [library.make(form, &[1.0, 2.0])?, library.make(form, &[3.0, 4.0])?];
    let mut evaluator = Evaluator::new(session, &circuit, &library.keys(circuit.switches())?)?;
    inputs.iter().enumerate().try_for_each(|(number, input)| evaluator.set(number, input))?;
    // The first run calibrates the core.
    evaluator.run(&[])?;
    Group::new(ours.clone(), WallTime, summary).add(&name, |bencher| {
        bencher.iter(|| evaluator.run(&[]).expect("the drive computes"));
        Ok(())
    });
    Group::new(theirs.clone(), WallTime, summary).add(&name, |bencher| {
        bencher.iter_custom(|times| -> Duration {
            library.evaluate(&circuit, &inputs, &[], times).expect("SEAL computes").1
        });
        Ok(())
    });
    Ok(())
}
