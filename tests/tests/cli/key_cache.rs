//! The cache of prepared keys, which must change nothing but wall time.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde_json::Value;
use torusdrive_tests::{User, assert_result, program};

const REALS: &str = "demo --params small";
const INTEGERS: &str = "eval x*y+1 x:u8=20 y:u8=3 --params tfhe-rs-small";

/// Runs `torusdrive` with a variable set, and gives its JSON.
fn with(user: &User, variable: &str, line: &str) -> Value {
    let torusdrive = program("torusdrive");
    let words: Vec<_> = [variable, torusdrive.to_str().unwrap()]
        .into_iter()
        .chain(line.split(' '))
        .chain(["--json"])
        .collect();
    serde_json::from_slice(&user.spawn(Path::new("env"), &words).wait_with_output().unwrap().stdout).unwrap()
}

/// The files of all cached keys, with their inodes, which change when they are made anew.
fn files(user: &User) -> Vec<(PathBuf, u64)> {
    let list = |path: PathBuf| fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let paths = list(user.path(".cache/torusdrive/prepared-keys")).flat_map(list);
    let mut files: Vec<_> = paths.map(|path| (path.clone(), path.metadata().unwrap().ino())).collect();
    files.sort();
    files
}

fn names(user: &User) -> Vec<String> {
    files(user).iter().map(|(path, _)| path.file_name().unwrap().to_str().unwrap().to_owned()).collect()
}

/// Every command, status and cycle of a run, from its trace. Only the host's command ids are left out.
fn traced(user: &User, variable: &str, line: &str) -> Vec<Value> {
    assert_eq!(with(user, variable, &format!("{line} --trace trace.json"))["error"], Value::Null);
    let mut events: Vec<Value> = serde_json::from_slice(&fs::read(user.path("trace.json")).unwrap()).unwrap();
    events.iter_mut().for_each(|event| event["args"]["nvme_id"] = Value::Null);
    events
}

#[test]
fn device_time_is_the_same_with_no_cache_an_empty_one_and_a_full_one() {
    for line in [REALS, INTEGERS, &format!("{REALS} --metadata")] {
        let user = User::default();
        let uncached = traced(&user, "TORUSDRIVE_CACHE_MIB=0", line);
        assert!(files(&user).is_empty());
        assert!(traced(&user, "A=", line) == uncached, "{line}");
        let made = files(&user);
        assert_eq!(names(&user)[..3], ["1", "2", "spectra"]);
        assert!(traced(&user, "A=", line) == uncached, "{line}");
        assert_eq!(files(&user), made);
    }
}

#[test]
fn a_damaged_file_is_made_anew() {
    let user = User::default();
    user.json(INTEGERS);
    assert_eq!(names(&user), ["1", "2", "spectra", "summary"]);
    for (path, _) in files(&user) {
        let whole = fs::read(&path).unwrap();
        let middle = whole.len() / 2;
        let damages: [&dyn Fn(File); 3] = [
            &|file| file.write_all_at(&[!whole[middle]], middle as u64).unwrap(),
            &|file| file.set_len(middle as u64).unwrap(),
            &|file| file.set_len(0).unwrap(),
        ];
        for damage in damages {
            damage(File::options().write(true).open(&path).unwrap());
            assert_eq!(user.json(INTEGERS)["result"], 61, "{}", path.display());
            assert!(fs::read(&path).unwrap() == whole, "{} is still damaged", path.display());
        }
    }
}

#[test]
fn new_keys_in_the_same_files_and_other_kernels_get_copies_of_their_own() {
    let user = User::default();
    for _ in 0..2 {
        user.json("keygen --params small -o keys --force");
        for simd in ["", " --simd portable", ""] {
            assert_result(&user.json(&format!("demo --keys keys{simd}")), -6.0);
        }
    }
    assert_eq!(user.json("cache")["keys"], 2);
}

#[test]
fn an_image_has_the_whole_key_after_the_cache_is_cleared() {
    let (user, line) = (User::default(), format!("{REALS} --image drive.img --fidelity native"));
    user.json(&line);
    let cleared = user.json("cache --clear");
    assert!(cleared["freed_bytes"].as_u64().unwrap() > 10 << 20 && cleared["bytes"] == 0, "{cleared}");
    assert!(files(&user).is_empty());
    let blobs = user.json("blob ls --image drive.img");
    assert_result(&with(&user, "TORUSDRIVE_CACHE_MIB=0", &line), -6.0);
    assert_eq!(user.json("blob ls --image drive.img"), blobs);
    assert_result(&user.json(&line), -6.0);
    assert_eq!(names(&user), ["1", "spectra"]);
}

#[test]
fn the_keys_used_longest_ago_leave_at_the_limit_and_other_files_stay() {
    let user = User::default();
    ["a", "b", "c"].iter().for_each(|name| _ = user.json(&format!("keygen --params small -o {name}")));
    user.json("demo --keys a");
    let (first, one) = (files(&user), user.json("cache")["bytes"].as_u64().unwrap());
    let notes = user.path(".cache/torusdrive/prepared-keys/notes");
    fs::write(&notes, "mine").unwrap();
    let limit = format!("TORUSDRIVE_CACHE_MIB={}", (5 * one / 2) >> 20);
    ["b", "a", "c"]
        .iter()
        .for_each(|name| assert_result(&with(&user, &limit, &format!("demo --keys {name}")), -6.0));
    with(&user, "TORUSDRIVE_CACHE_MIB=1", "keygen --params tfhe-rs-small -o d");
    assert_eq!(user.json("cache")["keys"], 2);
    assert!(first.iter().all(|file| files(&user).contains(file)));
    user.json("cache --clear");
    assert!(notes.exists());
    let refused = with(&user, "TORUSDRIVE_CACHE_MIB=8G", "demo --keys a");
    assert!(refused["error"].as_str().unwrap().contains("TORUSDRIVE_CACHE_MIB"), "{refused}");
}

#[test]
fn a_cache_that_cannot_be_made_is_done_without() {
    let user = User::default();
    fs::write(user.path("file"), "").unwrap();
    assert_eq!(
        with(&user, &format!("XDG_CACHE_HOME={}", user.path("file").display()), INTEGERS)["result"],
        61
    );
}

#[test]
fn commands_that_start_together_share_one_copy() {
    let user = User::default();
    user.json("keygen --params small -o keys");
    std::thread::scope(|scope| {
        (0..4).for_each(|_| _ = scope.spawn(|| assert_result(&user.json("demo --keys keys"), -6.0)))
    });
    assert_eq!(names(&user), ["1", "2", "spectra"]);
}

#[test]
fn the_host_prepares_a_guests_keys() {
    let user = User::default();
    user.text(&format!("vm -- torusdrive {REALS}"));
    let made = files(&user);
    assert_eq!(names(&user), ["1", "2", "spectra"]);
    assert_result(&user.json(REALS), -6.0);
    assert_eq!(files(&user), made);
}
