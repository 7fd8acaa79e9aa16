//! Linux in QEMU, with the drive behind its own NVMe driver.

use std::fs::{self, File};

use serde_json::Value;
use torusdrive_tests::{User, assert_result, program};

fn objects(output: &[u8]) -> Vec<Value> {
    serde_json::Deserializer::from_slice(output).into_iter().map(Result::unwrap).collect()
}

#[test]
fn the_guest_multiplies_passes_selftest_and_has_its_tools() {
    let user = User::default();
    let script = r#"set -e
        test "$TORUSDRIVE_DEVICE" = /dev/nvme0n1
        torusdrive demo 3 -2 --params small --json
        torusdrive selftest --json
        nvme id-ctrl /dev/nvme0 -o json
        torusdrive encrypt 4 -o x.ct --params small >&2
        fio --name=t --filename=/dev/nvme0n1 --offset=8G --size=8M --direct=1 --rw=randwrite --bs=64k \
            --ioengine=libaio --iodepth=8 --verify=crc32c >&2
        ! dmesg | grep -i 'nvme.*\(error\|timeout\|fail\)'"#;
    let ran = user.run_with(&["vm", "--", "sh", "-c", script], &[]);
    assert_eq!(ran.status, 0, "{}{}", ran.stderr, String::from_utf8_lossy(&ran.stdout));
    let [demo, selftest, controller] = &objects(&ran.stdout)[..] else { panic!("{ran:?}") };
    assert_result(demo, -6.0);
    assert_eq!(selftest["passed"], true);
    assert_eq!(controller["ver"], 0x1_04_00);
    // The guest wrote to the host's folder, with the host's cached key.
    assert_result(&user.json("decrypt x.ct"), 4.0);
}

#[test]
fn a_command_gets_its_words_and_streams_unchanged_and_gives_its_status() {
    let mut random = fastrand::Rng::with_seed(4);
    let input: Vec<u8> = (0..1_000_000).map(|_| random.u8(..)).collect();
    let word = "a 'b' \"c\" $(d) `e`;\n*";
    let script = r#"sleep 9999 & cat; printf %s "$1" >&2; exit 42"#;
    let ran = User::default().run_with(&["vm", "--", "sh", "-c", script, "sh", word], &input);
    assert_eq!((ran.status, ran.stderr.as_str()), (42, word));
    assert!(ran.stdout == input);
}

#[test]
fn qemus_own_nvme_drive_is_refused_and_not_written() {
    let user = User::default();
    File::create(user.path("plain.img")).unwrap().set_len(64 << 20).unwrap();
    let script = r#"
        until other=$(grep -ls QEMU /sys/block/nvme*/device/model); do sleep 0.1; done
        other=$(echo "$other" | cut -d/ -f4)
        for command in info selftest 'demo --params small --force' 'blob put /etc/passwd --force'; do
            torusdrive $command --device /dev/$other && exit 1
        done
        nvme smart-log /dev/$other -o json"#;
    let drive = ["--qemu=-drive", "--qemu=file=plain.img,format=raw,if=none,id=plain"];
    let device = ["--qemu=-device", "--qemu=nvme,drive=plain,serial=1"];
    let ran = user.run_with(&[&["vm"][..], &drive, &device, &["--", "sh", "-c", script]].concat(), &[]);
    assert_eq!((ran.status, ran.stderr.matches("is not a torusdrive").count()), (0, 4), "{ran:?}");
    assert_eq!(objects(&ran.stdout)[0]["host_write_commands"], 0);
    assert!(fs::read(user.path("plain.img")).unwrap().iter().all(|&byte| byte == 0));
}

#[test]
fn the_benchmarks_run_in_the_guest_and_leave_their_report_on_the_host() {
    let user = User::default();
    fs::copy(program("torusdrive-bench"), user.path("bench")).unwrap();
    // The second run is compared with the first, whose device time it equals.
    let script = "export TORUSDRIVE_PARAMS=small CRITERION_HOME=out
        ./bench --bench --measurement-time 1 homadd && ./bench --bench --measurement-time 1 device.*homadd";
    let ran = user.run_with(&["vm", "--", "sh", "-c", script], &[]);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    for group in ["wall-guest-small-lockstep", "device-instructions-small"] {
        assert!(user.path(&format!("out/{group}/homadd/report/index.html")).is_file(), "{group}");
    }
}

#[test]
fn a_vm_that_cannot_start_shows_qemus_reason() {
    User::default().fails("vm --qemu=-no-such-option -- true", "no-such-option");
}
