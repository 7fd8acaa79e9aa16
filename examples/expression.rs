//! Compiles max(x·y, 0) + tanh(x), and runs it on three rows, on the drive that `TORUSDRIVE_DEVICE` names or on a
//! private emulator.

use torusdrive::{Circuit, Domain, KeyFolder, Options, Parameters, Plain, Session};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let circuit = Circuit::new();
    let x = circuit.input("x", Domain::Reals(-4.0..=4.0));
    let y = circuit.input("y", Domain::Reals(-4.0..=4.0));
    circuit.output("z", (x * y).max(0) + x.map(f64::tanh));
    let compiled = circuit.compile(Parameters::SMALL)?; // Quick and insecure. PAPER is the full size.
    let (program, parameters) = (compiled.program(), compiled.parameters());

    // The program says which type each input is encrypted as.
    let (secret, evaluation) = KeyFolder::cached(parameters)?.open_or_generate(parameters, |_, _| ())?;
    let (xs, ys) = ([3.0, -1.5, -4.0], [2.0, 4.0, -3.0]);
    let columns = [
        secret.encrypt_column(program.inputs()[0].ty, &xs.map(Plain::Real))?,
        secret.encrypt_column(program.inputs()[1].ty, &ys.map(Plain::Real))?,
    ];

    let mut session = Session::open(&Options::from_env()?)?;
    let keys = session.load_keys(&evaluation, |_, _| ())?;
    let outcome = session.job(keys, program)?.run_columns(&columns)?;

    let bound = compiled.accuracy()[0].bound;
    for (row, z) in secret.decrypt_column(&outcome.results[0])?.into_iter().enumerate() {
        println!("x = {}, y = {}: z = {:.2} ± {bound:.2}", xs[row], ys[row], z.real());
    }
    println!("{} bootstraps in {:.4} s of device time", outcome.counters.bootstraps, outcome.device_seconds);
    Ok(())
}
