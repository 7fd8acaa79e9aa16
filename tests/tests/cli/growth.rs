//! Commands stream encrypted tables, so their memory follows the clear values and not the ciphertexts.

use std::fs;
use std::path::Path;
use std::time::Instant;

use serde_json::{Value, json};
use torusdrive_tests::{Emulator, User, program};

/// Runs `torusdrive` with its heap and stacks limited to so many MiB.
fn run_within(user: &User, mebibytes: u64, line: &str) {
    let script = format!("ulimit -d {} && RAYON_NUM_THREADS=2 exec \"$0\" {line}", mebibytes << 10);
    let child = user.spawn(Path::new("sh"), &["-c", &script, program("torusdrive").to_str().unwrap()]);
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn a_table_larger_than_the_memory_is_encrypted_stored_fetched_and_decrypted() {
    let user = User::default();
    // Each value takes 128 KiB, so the table has 256 MiB.
    let rows: String = (0..1024u64).map(|row| format!("{},{row}\n", u64::MAX - row)).collect();
    fs::write(user.path("in.csv"), format!("a,b\n{rows}")).unwrap();
    user.json("keygen --params tfhe-rs-small");
    let emulator = Emulator::start(&["--size", "1G"]);
    for line in [
        "encrypt in.csv --type u64 --params tfhe-rs-small -o in.table".to_owned(),
        format!("column put in.table --device {}", emulator.address()),
        format!("column get a b -o out.table --device {}", emulator.address()),
        "decrypt out.table -o out.csv".to_owned(),
    ] {
        run_within(&user, 120, &line);
    }
    assert!(fs::metadata(user.path("out.table")).unwrap().len() > 256 << 20);
    assert!(fs::read(user.path("out.csv")).unwrap() == fs::read(user.path("in.csv")).unwrap());
}

/// Times are only printed.
#[test]
fn ten_times_the_rows_take_ten_times_the_work_of_a_query_and_no_more_memory_than_that() {
    let cost = |rows: u64| {
        let (user, emulator) = (User::default(), Emulator::start(&["--fidelity", "native"]));
        let csv: String = (0..rows).map(|row| format!("{},{}\n", row % 16, row % 251)).collect();
        fs::write(user.path("t.csv"), format!("age,pay\n{csv}")).unwrap();
        let device = format!("--device {}", emulator.address());
        run_within(
            &user,
            120,
            &format!("table put t.csv --columns age:u4,pay:u8 --params tfhe-rs-small {device}"),
        );
        let (start, sql) = (Instant::now(), "'SELECT COUNT(*) AS n, SUM(pay) AS s FROM t WHERE age > :k'");
        run_within(&user, 120, &format!("query {sql} k=9 {device} --json > answer"));
        let (seconds, json) = (start.elapsed().as_secs_f64(), fs::read(user.path("answer")).unwrap());
        let json: Value = serde_json::from_slice(&json).unwrap();
        let kept = || (0..rows).filter(|row| row % 16 > 9);
        assert_eq!(
            json["result"],
            json!({"n": [kept().count()], "s": [kept().map(|row| row % 251).sum::<u64>()]})
        );
        let [bootstraps, device] = ["bootstraps", "device_seconds"].map(|name| json[name].as_f64().unwrap());
        let peak = emulator.memory_kib("VmHWM") as f64;
        println!(
            "{rows} rows: {bootstraps} bootstraps, {device:.1} s modelled, {seconds:.2} s measured, {peak} KiB in the emulator"
        );
        [bootstraps, device, peak]
    };
    let [few, many] = [1000, 10_000].map(cost);
    assert!(
        many[0] <= 10.5 * few[0] && many[1] <= 10.5 * few[1] && many[2] <= 3.0 * few[2],
        "{few:?} to {many:?}"
    );
}
