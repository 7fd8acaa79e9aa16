//! BFV and CKKS on the drive, beside SEAL on one thread.

use anyhow::Result;
use criterion::measurement::WallTime;
use torusdrive::{Address, DeviceTime, Options, Session};
use torusdrive_seal::{Circuit, Context, Evaluator, Library, Scheme};
use torusdrive_workloads::{Runner, Workload, matrix};

use crate::harness::{Harness, or_stop};

const WALL: &str = "wall-rings";
const PEER: &str = "seal";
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

pub fn run(harness: &mut Harness) -> Result<()> {
    let mut options = Options::from_env()?;
    if options.address == Address::Emulator {
        (options.emulator.board, options.emulator.threads) = (Some("poseidon".into()), Some(1));
    }
    let mut session = Session::open(&options)?;
    for (name, scheme, size, lengths) in SETS {
        multiply(&mut session, &Context::new(scheme, size, lengths)?, name, harness)?;
    }
    let drive = session.drive().clone();
    let mut runner = Runner { session: &mut session, progress: &mut |_, _, _| () };
    for workload in Workload::ALL {
        let (task, name) = (workload.sample(ROWS)?, format!("{}-{ROWS}-rows", workload.name()));
        let mut loaded = runner.load(&task)?;
        harness.measure(WALL, &name, WallTime, |bencher| {
            bencher.iter_custom(|times| (0..times).map(|_| or_stop(loaded.compute()).wall_time).sum());
            Ok(())
        })?;
        harness.measure("device-rings", &name, DeviceTime::of_commands(&drive), |bencher| {
            bencher.iter_custom(|times| {
                (0..times).map(|_| or_stop(loaded.compute()).counters.compute_cycles).sum()
            });
            Ok(())
        })?;
    }
    harness.print_medians();
    for (name, ..) in SETS {
        if let [Some(ours), Some(theirs)] =
            [WALL, PEER].map(|group| harness.median(group, &format!("multiply-{name}")))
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
fn multiply(session: &mut Session, context: &Context, name: &str, harness: &mut Harness) -> Result<()> {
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
    harness.measure(WALL, &name, WallTime, |bencher| {
        bencher.iter(|| or_stop(evaluator.run(&[])));
        Ok(())
    })?;
    harness.measure(PEER, &name, WallTime, |bencher| {
        bencher.iter_custom(|times| or_stop(library.evaluate(&circuit, &inputs, &[], times)).1);
        Ok(())
    })?;
    Ok(())
}
