//! The `torusdrive` command, as users run it.

use std::fs;
use std::os::unix::fs::{FileExt, PermissionsExt};

use torusdrive::{Encoding, Parameters, Program};
use torusdrive_tests::{Emulator, User, assert_result};

fn user_with_ciphertexts() -> User {
    let user = User::default();
    user.json("keygen --params small -o keys");
    user.json("encrypt 3 -o x.ct --keys keys");
    user.json("encrypt -2 -o y.ct --keys keys/secret.key");
    user
}

#[test]
fn demo_reports_the_product_and_both_times() {
    let user = User::default();
    for via in ["read", "write", "execute"] {
        let json = user.json(&format!("demo 3 -2 --params small --via {via}"));
        assert_result(&json, -6.0);
        assert_eq!(json["bootstraps"], 2);
        for name in ["rtl_transforms", "device_seconds", "wall_seconds"] {
            assert!(json[name].as_f64().unwrap() > 0.0, "{json}");
        }
    }
    let ran = user.run_with(&["demo", "--params", "small"], &[]);
    assert!(
        ran.stderr.contains("not secure") && String::from_utf8_lossy(&ran.stdout).contains("device time"),
        "{ran:?}"
    );
}

#[test]
fn selftest_passes_each_feature_and_leaves_the_drive_as_it_was() {
    selftest(&[], 0);
}

#[test]
fn selftest_passes_with_descriptors_in_metadata() {
    selftest(&["--metadata"], 1);
}

fn selftest(options: &[&str], layout: u64) {
    let (user, emulator) = (User::default(), Emulator::start(options));
    let json = user.json(&format!("selftest --device {}", emulator.address()));
    let checks = json["checks"].as_array().unwrap();
    assert!(checks.len() >= 25 && checks.iter().all(|check| check["passed"] == true), "{json}");
    let of_metadata = checks.iter().any(|check| check["name"] == "per-block metadata is stored");
    assert!(json["layout"] == layout && of_metadata == (layout == 1), "{json}");
    let info = user.json(&format!("info --device {}", emulator.address()));
    assert!(info["store"]["blobs"] == 0 && info["counters"]["registers"] == 0, "{info}");
    assert!(info["layout"] == layout && info["metadata"] == (layout == 1), "{info}");
    assert!(info["swap_bytes"].is_u64() && info["counters"]["paging_cycles"] == 0, "{info}");
}

#[test]
fn stored_keys_and_programs_are_loaded_and_released() {
    let user = user_with_ciphertexts();
    user.json("run table5 x.ct y.ct -o z.ct --keys keys --image d.img --size 256M --keep-program");
    user.json("blob put x.ct --image d.img");
    let emulator = Emulator::start(&["--image", user.path("d.img").to_str().unwrap()]);
    let on_drive = |line: &str| format!("{line} --device {}", emulator.address());
    let release = |which: &str| {
        let json = user.json(&on_drive(&format!("release {which}")));
        ["released", "registers"].map(|count| json[count].as_u64().unwrap())
    };

    let loaded = user.json(&on_drive("load"))["loaded"].clone();
    let types: Vec<_> = loaded.as_array().unwrap().iter().map(|blob| &blob["register"]["type"]).collect();
    assert_eq!(types, ["KEY", "KEY", "TV", "PRG"]);
    let (bkntt, key_id) =
        (loaded[0]["name"].as_str().unwrap(), loaded[0]["register"]["key_id"].as_u64().unwrap());
    assert_eq!(release(bkntt), [1, 3]);
    assert_eq!(release(&format!("--key-id {key_id} --type test-vector --data-id 0")), [1, 2]);
    assert_eq!(release(&format!("--key-id {}", key_id ^ 1)), [0, 2]);
    assert_eq!(release(&format!("--key-id {key_id}")), [2, 0]);
    user.json(&on_drive(&format!("load {bkntt} {}", loaded[3]["id"])));

    user.fails(&on_drive("load x.ct"), "belongs to no register");
    user.fails(&on_drive("release x.ct"), "belongs to no register");
    user.fails(&on_drive("load nothing"), "no blob");
    user.fails(&on_drive("release"), "required");
    user.fails(&on_drive("release --all --type key --data-id 1"), "cannot be used with");
    user.fails(&on_drive(&format!("release --key-id {key_id} --data-id 1")), "--type");
    assert_eq!(release("--all"), [2, 0]);
}

#[test]
fn the_drives_machine_needs_no_secret_key() {
    let (owner, server) = (user_with_ciphertexts(), User::default());
    assert_eq!(fs::metadata(owner.path("keys/secret.key")).unwrap().permissions().mode() & 0o777, 0o600);
    Program::multiply(Parameters::SMALL.key_set(), Encoding::PAPER)
        .unwrap()
        .save(owner.path("product"))
        .unwrap();
    fs::copy(owner.path("keys/evaluation.key"), server.path("evaluation.key")).unwrap();
    for name in ["x.ct", "y.ct", "product"] {
        fs::copy(owner.path(name), server.path(name)).unwrap();
    }
    for program in ["product", "table5"] {
        server.json(&format!("run {program} x.ct y.ct -o z.ct --keys evaluation.key"));
        fs::rename(server.path("z.ct"), owner.path("z.ct")).unwrap();
        assert_result(&owner.json("decrypt z.ct --keys keys"), -6.0);
    }
    server.json("cache --clear");
    [".cache/torusdrive/prepared-keys", ".cache/torusdrive", ".cache"]
        .iter()
        .for_each(|path| fs::remove_dir(server.path(path)).unwrap());
    assert_eq!(fs::read_dir(server.path("")).unwrap().count(), 4, "the server made files of its own");
    server.fails("decrypt x.ct", "there is no key");
}

#[test]
fn bad_keys_and_files_are_named() {
    let user = user_with_ciphertexts();
    user.json("keygen --params small -o other");
    user.fails("run multiply x.ct y.ct -o z.ct --keys other", "x.ct: key mismatch");
    user.fails("decrypt x.ct --keys other", "key mismatch");
    user.fails("decrypt x.ct --keys keys --params paper", "parameter mismatch");
    user.json("keygen --params tfhe-rs-small -o exact");
    user.fails("decrypt x.ct --keys exact", "this is for small, not for tfhe-rs-small");
    user.fails("run multiply x.ct -o z.ct --keys keys", "takes 2 inputs");
    user.fails("run multiply x.ct y.ct -o z.ct --keys keys/secret.key", "holds a secret key");
    user.fails("run x.ct x.ct y.ct -o z.ct --keys keys", "holds a ciphertext");
    user.json("encrypt 1 -o wide.ct --keys keys --range 20");
    user.fails("run table5 x.ct wide.ct -o z.ct --keys keys", "encoded with range 20");

    let mut key = fs::read(user.path("keys/evaluation.key")).unwrap();
    fs::write(user.path("short.key"), &key[..key.len() - 1]).unwrap();
    user.fails("run multiply x.ct y.ct -o z.ct --keys short.key", "truncated");
    key[5_000_000] ^= 1;
    fs::write(user.path("bad.key"), &key).unwrap();
    user.fails("run multiply x.ct y.ct -o z.ct --keys bad.key", "corrupt");
    assert!(!user.path("z.ct").exists());
}

#[test]
fn keys_and_images_are_never_overwritten_and_a_secret_key_is_never_stored() {
    let user = user_with_ciphertexts();
    user.fails("keygen --params small -o keys", "--force");
    user.fails("encrypt 1 -o keys/secret.key --keys keys", "would be lost");
    user.fails("blob put keys/secret.key", "never reach a drive");
    user.fails("blob get 1 -o keys/secret.key", "would be lost");
    user.fails("blob get 1 -o keys/evaluation.key", "would be lost");
    user.fails("run multiply x.ct y.ct -o d.img --image d.img --keys keys", "a drive's image");
    user.fails("blob get 1 -o d.img --image d.img", "a drive's image");
    let key = fs::read(user.path("keys/secret.key")).unwrap();
    for damaged in [[&key[..], b"\n"].concat(), [&key[..6], &key[7..]].concat()] {
        fs::write(user.path("damaged"), damaged).unwrap();
        user.fails("blob put damaged", "never reach a drive");
    }
    assert_result(&user.json("decrypt x.ct --keys keys"), 3.0);
}

#[test]
fn values_outside_the_range_are_refused() {
    let user = User::default();
    user.fails("encrypt 10.5 -o x.ct --params small", "outside the encoding's range");
    user.fails("encrypt nan -o x.ct --params small", "outside the encoding's range");
    user.fails("demo 7 6 --params small", "42 is outside the encoding's range");
    user.fails("demo 90 1 --params small --range 100", "lost in noise");
    assert_result(&user.json("demo -.5 -4e0 --params small"), 2.0);
    let wide = user.json("demo 3 6 --params small --range 20");
    assert!((wide["result"].as_f64().unwrap() - 18.0).abs() < 2.0, "{wide}");
}

#[test]
fn blobs_outlive_the_emulator_and_a_full_drive_loses_none() {
    let user = User::default();
    let mut random = fastrand::Rng::with_seed(3);
    let data: Vec<u8> = (0..1_000_003).map(|_| random.u8(..)).collect();
    fs::write(user.path("data"), &data).unwrap();
    fs::write(user.path("large"), vec![1; 9 << 20]).unwrap();

    user.fails("blob ls --image d.img", "no image");
    let id = user.json("blob put data --image d.img --size 16M")["id"].clone();
    user.fails("blob put data --image d.img", "--replace");
    user.fails("blob put large --image d.img", "full");
    for name in ["data".to_owned(), id.to_string()] {
        user.json(&format!("blob get {name} -o copy --overwrite --image d.img"));
        assert!(fs::read(user.path("copy")).unwrap() == data);
    }
    assert_eq!(user.json("blob ls --image d.img")["blobs"].as_array().unwrap().len(), 1);
    user.json("blob rm data --image d.img");
    user.fails("blob get data -o copy --overwrite --image d.img", "no blob");
}

#[test]
fn a_file_of_other_data_is_formatted_only_by_force() {
    let user = User::default();
    let data = vec![7; 16 << 20];
    fs::write(user.path("disk"), &data).unwrap();
    fs::write(user.path("note"), "hello").unwrap();
    user.fails("blob put note --image disk", "--force");
    user.fails("demo --params small --image note", "note");
    let sparse = fs::File::create(user.path("sparse")).unwrap();
    sparse.set_len(64 << 20).and_then(|()| sparse.write_all_at(b"mine", 300 * 4096)).unwrap();
    user.fails("blob put note --image sparse", "block 300");
    assert!(fs::read(user.path("disk")).unwrap() == data && fs::read(user.path("note")).unwrap() == b"hello");
    assert_eq!(user.json("blob put note --image disk --force")["bytes"], 5);
}

#[test]
fn a_drive_that_cannot_be_used_says_why() {
    let user = User::default();
    let emulator = Emulator::start(&["--image", user.path("d.img").to_str().unwrap()]);
    user.fails("info --image d.img", "in use");
    let session = emulator.session();
    user.fails(&format!("info --device {}", emulator.address()), "in use");
    drop(session);
    assert_eq!(user.json(&format!("info --device {}", emulator.address()))["board"], "paper");

    user.fails(&format!("info --device {} --fidelity rtl", emulator.address()), "--fidelity");
    user.fails(&format!("info --device vfio-user:{}", user.path(&"s".repeat(120)).display()), "too long");
    user.fails("info --device vfio-user:nothing", "No such file");
    user.fails("info --device somewhere", "not a device");
    user.fails("info --board missing.toml", "missing.toml");
}
