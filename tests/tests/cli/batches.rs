//! Batches of bootstraps, in the emulator and on a board that batches.

use std::fs;

use serde_json::json;
use torusdrive_tests::User;

const SMALL: &str = "--params tfhe-rs-small";

#[test]
fn a_scan_of_sums_fills_its_batches_across_rows() {
    let column = |step: u32| (0..1000).map(move |row| row * step % 256);
    let list = |step| column(step).map(|value| value.to_string()).collect::<Vec<_>>().join(",");
    let answer =
        User::default().json(&format!("eval x+y x:u8={} y:u8={} {SMALL} --threads 1", list(7), list(11)));
    assert_eq!(answer["result"], json!(column(18).collect::<Vec<_>>()));
    assert!(answer["mean_batch"].as_f64().unwrap() >= 7.5, "{}", answer["mean_batch"]);
}

#[test]
fn a_board_that_batches_gets_shallow_circuits_which_are_quicker_there() {
    let user = User::default();
    // Beside so small a bootstrap, the paper's firmware would take most of the time.
    let board = "version = 5\nbase = 'paper'\nname = 'wide'\nmodule_processor.batch = 64\n\
                 central_processor = { step_cycles = 1, run_cycles = 0 }";
    fs::write(user.path("wide.toml"), board).unwrap();
    let (x, y) = (0x9E37_79B9_7F4A_7C15_u64, 0x61C8_8646_80B5_83EB_u64);
    for (formula, expected, most) in
        [("x+y", x.wrapping_add(y), 8), ("x>y", 1, 8), ("x*y", x.wrapping_mul(y), 24)]
    {
        let compile = format!("compile {formula} x:u64 y:u64 {SMALL}");
        let (serial, planned) = (user.json(&compile), user.json(&format!("{compile} --board wide.toml")));
        let ran = user.json(&format!("eval {formula} x:u64={x} y:u64={y} {SMALL} --board wide.toml"));
        assert!(ran["result"] == expected || ran["result"] == true, "{formula}: {ran}");
        assert!(
            ran["layers"].as_u64().unwrap() <= most && ran["layers"] == planned["layers"],
            "{formula}: {ran}"
        );
        assert!(
            serial["layers"].as_u64().unwrap() >= 32
                && serial["bootstraps"].as_u64() <= ran["bootstraps"].as_u64()
        );
        let [serial, planned, ran] =
            [serial, planned, ran].map(|json| json["device_seconds"].as_f64().unwrap());
        assert!(
            ran < serial / 4.0 && (planned / ran - 1.0).abs() < 0.25,
            "{formula}: {serial}, {planned}, {ran}"
        );
    }
}
