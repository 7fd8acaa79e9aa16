//! `port_before.rs` with one line changed, so that its bootstraps run on the drive.

use tfhe::prelude::*;
use tfhe::{ClientKey, CompressedServerKey, ConfigBuilder, FheUint8, set_server_key};

/// Ten or more items are an eighth cheaper.
fn amount_due(price: &FheUint8, quantity: &FheUint8) -> FheUint8 {
    let total = price * quantity;
    let discounted = &total - (&total >> 3u8);
    quantity.ge(10u8).select(&discounted, &total)
}

fn main() {
    // The client.
    let client_key = ClientKey::generate(ConfigBuilder::default());
    let server_key = CompressedServerKey::new(&client_key);
    let price = FheUint8::encrypt(17u8, &client_key);
    let quantity = FheUint8::encrypt(12u8, &client_key);

    // The server.
    set_server_key(torusdrive::on_drive(&server_key).expect("a drive"));
    let due = amount_due(&price, &quantity);

    // The client again.
    let due: u8 = due.decrypt(&client_key);
    println!("due: {due}");
}
