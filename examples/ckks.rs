//! Slot by slot, x·y plus the next slot of x, with CKKS. SEAL makes the keys, encrypts and decrypts.

use torusdrive::{Address, Options, Session};
use torusdrive_seal::{Circuit, Context, Evaluator, Library, Scheme};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context::new(Scheme::Ckks, 8192, &[60, 40, 40, 60])?;
    let fresh = context.fresh(2f64.powi(40));
    let mut circuit = Circuit::new(&context);
    let (x, y) = (circuit.input(fresh)?, circuit.input(fresh)?);
    let product = circuit.multiply(x, y)?;
    let product = circuit.relinearize(product)?;
    // A sum needs equal scales, so x is multiplied by a plain 1.
    let (next, one) = (circuit.rotate(x, 1)?, circuit.input(fresh.plain(fresh.scale))?);
    let next = circuit.multiply(next, one)?;
    let sum = circuit.add(product, next)?;
    let sum = circuit.rescale(sum)?;
    circuit.output(sum)?;

    let mut options = Options::from_env()?;
    options.emulator.board = (options.address == Address::Emulator).then(|| "hepu".into());
    let (mut session, mut seal) = (Session::open(&options)?, Library::start(&context)?);
    let mut evaluator = Evaluator::new(&mut session, &circuit, &seal.keys(circuit.switches())?)?;
    for (input, values) in [&[1.0, 2.0, 3.0, 4.0][..], &[0.5, -1.0], &[1.0]].into_iter().enumerate() {
        evaluator.set(input, &seal.make(circuit.inputs()[input], values)?)?;
    }
    let outcome = evaluator.run(&[])?;
    println!("{:.3?}, in {} s of device time", seal.decrypt(&outcome.results[0], 4)?, outcome.device_seconds);
    Ok(())
}
