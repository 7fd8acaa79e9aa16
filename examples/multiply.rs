//! Multiplies two encrypted numbers on the drive that `TORUSDRIVE_DEVICE` names, or on a private emulator.

use torusdrive::{Encoding, KeyFolder, Options, Parameters, Program, Session, Trigger};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let parameters = Parameters::SMALL; // Quick and insecure. PAPER is the full size.
    let (secret, evaluation) = KeyFolder::cached(parameters)?.open_or_generate(parameters, |_, _| ())?;
    let inputs = [secret.encrypt(3.0, Encoding::PAPER)?, secret.encrypt(-2.0, Encoding::PAPER)?];

    let mut session = Session::open(&Options::from_env()?)?;
    let keys = session.load_keys(&evaluation, |_, _| ())?;
    // The platform paper's program. The product must lie in the encoding's range, -10 to 10.
    let program = Program::multiply(parameters.key_set(), Encoding::PAPER)?;
    let outcome = session.job(keys, &program)?.run(&inputs, Trigger::Read)?;

    println!(
        "3 · -2 ≈ {:.1}, in {} s of device time",
        secret.decrypt(&outcome.result)?,
        outcome.device_seconds
    );
    Ok(())
}
