//! tfhe-rs's compressed lists, compact lists and seeded integers, into a drive's tables and back.

use std::fs;

use serde_json::{Value, json};
use tfhe::prelude::*;
use tfhe::{
    CompactCiphertextList, CompactPublicKey, CompressedCiphertextList, CompressedCiphertextListBuilder,
    CompressedFheUint64, FheBool, FheInt16, FheUint8, FheUint64, FheUint128, set_server_key,
};
use torusdrive::Parameters;
use torusdrive_tests::parameters_on_64_bits;

use super::owner::Owner;

const DRIVE: &str = "--image d.img --keys server.bin";

fn query(owner: &Owner, sql: &str) -> CompressedCiphertextList {
    let arguments =
        ["query", sql, "--format", "tfhe-rs", "-o", "answer.bin"].into_iter().chain(DRIVE.split(' '));
    let ran = owner.server.run_with(&Vec::from_iter(arguments), &[]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    owner.fetch("answer.bin")
}

fn values(owner: &Owner, list: &CompressedCiphertextList) -> Vec<u64> {
    (0..list.len()).map(|index| list.get::<FheUint64>(index).unwrap().unwrap().decrypt(&owner.key)).collect()
}

/// The server never has the `ClientKey`, so the drive does all the packing that tfhe-rs has not done.
fn lists_go_both_ways(parameters: Parameters) {
    let owner = Owner::with_compression(parameters);
    set_server_key(owner.server_key.decompress());
    let (clear, key) = ([u64::MAX, 0, 0x0123_4567_89ab_cdef, 77, 1 << 63], &owner.key);
    let mut packed = CompressedCiphertextListBuilder::new();
    packed.extend(clear[..2].iter().map(|&value| FheUint64::encrypt(value, key)));
    owner.send("v.bin", &packed.build().unwrap());
    owner.send("seeded.bin", &CompressedFheUint64::encrypt(clear[2], key));
    owner.send(
        "compact.bin",
        &CompactCiphertextList::builder(&CompactPublicKey::new(key))
            .extend(clear[3..].iter().copied())
            .build(),
    );

    owner.server.json(&format!("table put v.bin --name t {DRIVE}"));
    owner.server.json(&format!("table append t seeded.bin {DRIVE}"));
    assert_eq!(owner.server.json(&format!("table append t compact.bin {DRIVE}"))["rows"], 5);
    owner.server.json(&format!("table get t --format tfhe-rs -o back.bin {DRIVE}"));
    assert_eq!(values(&owner, &owner.fetch("back.bin")), clear);

    let answer = query(&owner, "SELECT SUM(v), COUNT(*), MIN(v) = 0 FROM t");
    let sum: FheUint128 = answer.get(0).unwrap().unwrap();
    assert_eq!(FheDecrypt::<u128>::decrypt(&sum, key), clear.map(u128::from).iter().sum::<u128>());
    // What the drive packed is fit for more of tfhe-rs's own arithmetic.
    let count: FheUint8 = answer.get(1).unwrap().unwrap();
    assert_eq!(FheDecrypt::<u8>::decrypt(&(&count * &count), key), 25);
    assert!(answer.get::<FheBool>(2).unwrap().unwrap().decrypt(key));
}

#[test]
fn the_drive_reads_what_tfhe_rs_packed_and_tfhe_rs_what_the_drive_packed() {
    lists_go_both_ways(parameters_on_64_bits());
}

#[test]
fn lists_go_both_ways_with_gaussian_noise() {
    lists_go_both_ways(Parameters::TFHE_RS_GAUSSIAN);
}

#[test]
fn lists_go_both_ways_with_ks32() {
    lists_go_both_ways(Parameters::TFHE_RS_KS32);
}

#[test]
fn the_drive_packs_to_the_same_bits_as_tfhe_rs() {
    let owner = Owner::with_compression(parameters_on_64_bits());
    set_server_key(owner.server_key.decompress());
    let value = FheUint64::encrypt(0xdead_beef_0bad_f00d_u64, &owner.key);
    owner.send("v.bin", &value);
    owner.send("theirs.bin", &CompressedCiphertextListBuilder::new().push(value).build().unwrap());
    owner.server.json(&format!("table put v.bin --name t {DRIVE}"));
    owner.server.json(&format!("table get t --format tfhe-rs -o ours.bin {DRIVE}"));
    let [ours, theirs] = ["ours.bin", "theirs.bin"].map(|name| fs::read(owner.server.path(name)).unwrap());
    assert!(ours == theirs);
}

#[test]
fn a_compact_list_may_hold_whole_rows_and_other_lists_are_refused_by_name() {
    let owner = Owner::with_compression(Parameters::TFHE_RS_SMALL);
    let (server, public) = (&owner.server, CompactPublicKey::new(&owner.key));
    let mut rows = CompactCiphertextList::builder(&public);
    rows.push(-300i16).push(true).push(12i16).push(false);
    owner.send("rows.bin", &rows.build());
    owner.send("packed.bin", &rows.build_packed());
    owner.send("client.bin", &owner.key);
    let put = |file: &str, columns: &str| format!("table put {file} --name t --columns {columns} {DRIVE}");
    server.fails(&put("rows.bin", "x:i16"), "only one type");
    server.fails(&put("rows.bin", "x:i16,y:u8"), "has bool, but the column \"y\"");
    server.fails(&put("packed.bin", "x:i16,y:bool"), "build_packed");
    server.json(&put("rows.bin", "x:i16,y:bool"));
    server.fails("table append t rows.bin --image d.img", "name its key with --keys");
    let found: Value = server.json("table get t --image d.img --keys client.bin");
    assert_eq!(found["result"], json!({"x": [-300, 12], "y": [1, 0]}));
    set_server_key(owner.server_key.decompress());
    let answer: FheInt16 = query(&owner, "SELECT MIN(x) FROM t").get(0).unwrap().unwrap();
    assert_eq!(FheDecrypt::<i16>::decrypt(&answer, &owner.key), -300);

    let without = Owner::new(Parameters::TFHE_RS_SMALL);
    without.send("v.bin", &FheUint8::encrypt(1u8, &without.key));
    without.server.fails(&format!("table put v.bin {DRIVE}"), "enable_compression");
}
