//! Measures a program of your own, in wall time and in device time.
//!
//! `cargo bench` runs it on a private emulator, and `TORUSDRIVE_DEVICE` picks another drive. The same binary runs in
//! the VM: `CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER='torusdrive vm --' cargo bench`.

use std::env;
use std::error::Error;

use torusdrive::criterion::measurement::{Measurement, WallTime};
use torusdrive::criterion::{Criterion, SamplingMode};
use torusdrive::{
    DeviceTime, Encoding, Job, KeyFolder, Options, Parameters, ProgramBuilder, Session, TestVector,
};

fn main() -> Result<(), Box<dyn Error>> {
    // The parameters `small` are quick and not secure. TORUSDRIVE_PARAMS=paper picks the full size.
    let parameters: Parameters = env::var("TORUSDRIVE_PARAMS").as_deref().unwrap_or("small").parse()?;
    let (secret, evaluation) = KeyFolder::cached(parameters)?.open_or_generate(parameters, |_, _| ())?;

    // Put your own program here. This one computes max(x, 0) with one bootstrap.
    let (key_set, encoding) = (parameters.key_set(), Encoding::PAPER);
    let mut builder = ProgramBuilder::new(key_set);
    let x = builder.input("x", encoding);
    let relu = builder.table(TestVector::new(key_set, encoding, encoding, |z| z.max(0.0))?);
    builder.bootstrap(relu, x);
    let program = builder.finish(x)?;

    let mut session = Session::open(&Options::from_env()?)?;
    let device_time = DeviceTime::of_commands(session.drive());
    let keys = session.load_keys(&evaluation, |_, _| ())?;
    let mut job = session.job(keys, &program)?;
    job.store_inputs(&[secret.encrypt(3.0, encoding)?])?;
    let result = secret.decrypt(&job.compute_on_read()?)?;
    assert!((result - 3.0).abs() < 0.5, "the program gives {result}, so its speed means nothing");

    // These names say nothing of the drive, so a baseline from the VM also serves on a board.
    measure(&format!("wall-{parameters}"), WallTime, &job);
    measure(&format!("device-{parameters}"), device_time, &job);
    Ok(())
}

fn measure(group: &str, measurement: impl Measurement, job: &Job<'_>) {
    // A bootstrap is slow and steady, so a few samples are enough.
    let mut criterion = Criterion::default()
        .with_measurement(measurement)
        .sample_size(10)
        .nresamples(2000)
        .configure_from_args();
    criterion.benchmark_group(group).sampling_mode(SamplingMode::Flat).bench_function("relu", |bencher| {
        bencher.iter(|| job.compute_on_read().expect("the drive runs the program"));
    });
    criterion.final_summary();
}
