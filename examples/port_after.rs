//! `port_before.rs`, with the drive that `TORUSDRIVE_DEVICE` names, or a private emulator, as its server.

use tfhe::prelude::*;
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, FheUint8};
use torusdrive::compiler::Value;
use torusdrive::{Circuit, Column, EvaluationKey, Options, Parameters, Session, Type};

/// Ten or more items are an eighth cheaper.
#[allow(
    clippy::op_ref,
    clippy::needless_borrows_for_generic_args,
    reason = "the body stays as tfhe-rs needs it"
)]
fn amount_due<'c>(price: &Value<'c>, quantity: &Value<'c>) -> Value<'c> {
    let total = price * quantity;
    let discounted = &total - (&total >> 3u8);
    quantity.ge(10u8).select(&discounted, &total)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The client.
    let client_key = ClientKey::generate(ConfigBuilder::default());
    let server_key = CompressedServerKey::new(&client_key);
    let price = FheUint8::encrypt(17u8, &client_key);
    let quantity = FheUint8::encrypt(12u8, &client_key);

    // The server.
    let circuit = Circuit::new();
    let [x, y] = ["price", "quantity"].map(|name| circuit.input(name, Type::Uint(8)));
    circuit.output("due", amount_due(&x, &y));
    let compiled = circuit.compile(Parameters::TFHE_RS)?;

    let mut session = Session::open(&Options::from_env()?)?;
    let keys = session.load_keys(&EvaluationKey::import(&server_key)?, |_, _| ())?;

    let inputs = [Column::from_tfhe(&[price])?, Column::from_tfhe(&[quantity])?];
    let outcome = session.job(keys, compiled.program())?.run_columns(&inputs)?;
    let due: FheUint8 = outcome.results[0].to_tfhe()?.remove(0);
    println!("{} bootstraps in {:.3} s of device time", outcome.counters.bootstraps, outcome.device_seconds);

    // The client again.
    let due: u8 = due.decrypt(&client_key);
    println!("due: {due}");
    Ok(())
}
