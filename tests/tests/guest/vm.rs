//! Linux in QEMU, with the drive behind its own NVMe driver.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command};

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
        torusdrive keygen --params tfhe-rs-small >&2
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
fn with_an_iommu_commands_carry_128_kib_and_a_column_that_the_release_stored_is_scanned() {
    // In column.img, the column x has the numbers 1, 13, … 229, in extents of 256 KiB.
    let user = User::of_the_release();
    user.json("compile x+3 --type u8 --params tfhe-rs-small -o plus");
    let script = r#"set -e
        test "$(cat /sys/block/nvme0n1/queue/max_hw_sectors_kb /torusdrive/function/iommu_group/type | xargs)" = '128 DMA'
        torusdrive run plus stored:x -o sums --keys keys >&2
        torusdrive column get x -o x --device /dev/ng0n1 >&2
        torusdrive info --device /dev/nvme0 2>&1 | grep -q 'not an NVMe namespace'
        nvme format --force --lbaf=1 /dev/nvme0n1 >&2
        torusdrive demo 3 -2 --params small --json
        torusdrive selftest --json
        TORUSDRIVE_DEVICE=$(torusdrive-driver spdk) torusdrive demo 3 -2 --params small --json"#;
    let ran = user
        .run_with(&["vm", "--iommu", "--image", "column.img", "--size", "1G", "--", "sh", "-c", script], &[]);
    assert!(ran.status == 0 && !ran.stderr.contains("warning"), "{}", ran.stderr);
    let [linux, selftest, spdk] = &objects(&ran.stdout)[..] else { panic!("{ran:?}") };
    assert_result(linux, -6.0);
    assert_result(spdk, -6.0);
    assert_eq!(selftest["passed"], true);
    for (file, first) in [("x", 1), ("sums", 4)] {
        let text =
            String::from_utf8(user.run_with(&["decrypt", file, "--keys", "keys"], &[]).stdout).unwrap();
        let values: Vec<u32> = text.lines().skip(1).map(|line| line.parse().unwrap()).collect();
        assert_eq!(values, (first..).step_by(12).take(20).collect::<Vec<_>>());
    }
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

/// Boots a guest from the home folder, by a shell line that ends in `"$@"`. The guest uses the keys, which are in
/// `keys` there, and tries to harm them. Gives what it printed.
fn spare_keys(user: &User, launch: &str, keys: &str) -> String {
    let script = r#"
        torusdrive encrypt 4 -o /tmp/x.ct --params small && torusdrive decrypt /tmp/x.ct >/dev/null || exit 1
        mount -o remount,rw /torusdrive/cache
        for folder in /torusdrive/cache "$PWD/$0"; do
            key=$folder/small/secret.key
            cp $key /tmp/before || exit 2
            { echo more >>$key; chmod 666 $key; ln $key link && echo more >>link; rm -f $key; mkdir $folder/new; } 2>/dev/null
            cmp $key /tmp/before || exit 3
        done
        for folder in "$0" "${0%/*}" "${0%%/*}"; do mv "$folder" moved 2>/dev/null && exit 4; done
        torusdrive keygen --params small --force 2>/dev/null && exit 5
        touch .cache/torusdrive/prepared-keys/new 2>/dev/null && exit 6
        cp /tmp/x.ct . 2>/dev/null && echo copied
        sha256sum </tmp/before"#;
    let torusdrive = program("torusdrive");
    let words = ["-c", launch, "sh", torusdrive.to_str().unwrap(), "vm", "--", "sh", "-c", script, keys];
    let output = user.spawn(Path::new("sh"), &words).wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let secret = user.path(keys).join("small/secret.key");
    let digest = Command::new("sha256sum").stdin(File::open(&secret).unwrap()).output().unwrap().stdout;
    assert!(output.stdout.ends_with(&digest), "{output:?}");
    assert_eq!(secret.metadata().unwrap().mode() & 0o777, 0o600);
    assert_eq!(fs::read_dir(user.path(keys)).unwrap().count(), 1);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// Whether this system lets a user have namespaces. Containers often do not.
fn has_namespaces() -> bool {
    Command::new("unshare").args(["-Urm", "true"]).status().unwrap().success()
}

#[test]
fn the_guest_reads_the_keys_and_cannot_change_them_even_inside_the_current_folder() {
    let said = spare_keys(&User::default(), r#"exec "$@""#, ".local/share/torusdrive/keys");
    assert_eq!(said.contains("copied"), has_namespaces(), "{said}");
}

#[test]
fn a_named_key_folder_is_protected_without_privileges_and_without_namespaces() {
    let launch = |wrapper| format!(r#"TORUSDRIVE_KEY_CACHE=my/keys exec {wrapper} "$@""#);
    let mut denied = "";
    if has_namespaces() {
        let said =
            spare_keys(&User::default(), &launch("unshare --map-user=1000 --map-group=1000"), "my/keys");
        assert!(said.contains("copied"), "{said}");
        denied = r#"unshare -Ur sh -c 'echo 0 | tee /proc/sys/user/max_mnt_namespaces >&2 && exec "$@"' sh"#;
    }
    let said = spare_keys(&User::default(), &launch(denied), "my/keys");
    assert!(!said.contains("copied") && said.contains("the guest can only read"), "{said}");
}

#[test]
fn a_vm_that_cannot_start_shows_qemus_reason() {
    User::default().fails("vm --qemu=-no-such-option -- true", "no-such-option");
}

fn wait_for_line(child: &mut Child, text: &str) {
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(text)), "it ended without {text:?}");
}

#[test]
fn on_a_terminal_it_gives_a_shell() {
    let user = User::default();
    std::os::unix::fs::symlink(program("torusdrive"), user.path("torusdrive")).unwrap();
    let mut terminal =
        user.spawn(Path::new("script"), &["-qec", "stty rows 31 cols 97; ./torusdrive vm", "/dev/null"]);
    wait_for_line(&mut terminal, "The drive is /dev/nvme0n1");
    terminal.stdin.as_mut().unwrap().write_all(b"stty size </dev/tty >size; exit 3\n").unwrap();
    let _keyboard = terminal.stdin.take();
    assert_eq!(terminal.wait_with_output().unwrap().status.code(), Some(3));
    assert_eq!(fs::read_to_string(user.path("size")).unwrap(), "31 97\n");
}

#[test]
fn the_vm_stops_and_says_so_when_its_emulator_dies() {
    let user = User::default();
    let mut vm = user.spawn(&program("torusdrive"), &["vm", "--", "sh", "-c", "echo up; sleep 9999"]);
    wait_for_line(&mut vm, "up");
    let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", vm.id())).unwrap();
    let is_emulator =
        |pid: &&str| fs::read_to_string(format!("/proc/{pid}/comm")).unwrap() == "torusdrive-emu\n";
    let emulator = children.split_whitespace().find(is_emulator).unwrap();
    assert!(Command::new("sh").args(["-c", "kill -9 $0", emulator]).status().unwrap().success());
    let output = vm.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("the emulator ended"),
        "{output:?}"
    );
}

#[test]
fn the_guest_is_prepared_for_spdk_and_changes_drivers_unless_the_drive_is_in_use() {
    let script = r#"set -e
        function=/sys/bus/pci/devices/${TORUSDRIVE_DEVICE#spdk:pcie:}
        state() { echo "$(basename "$(readlink "$function/driver")") $(cat /proc/sys/vm/nr_hugepages)"; }
        test "$(torusdrive-driver)" = "$TORUSDRIVE_DEVICE"
        test "$(cat /proc/sys/vm/nr_hugepages)" -ge 100
        grep -q '/dev/hugepages hugetlbfs' /proc/mounts
        torusdrive-driver linux </dev/uio0 || basename "$(readlink "$function/driver")"
        torusdrive-driver linux && state
        mkfs.ext4 -q /dev/nvme0n1 && mount /dev/nvme0n1 /mnt
        torusdrive-driver spdk || state
        umount /mnt
        HUGEMEM=lots torusdrive-driver spdk || HUGEMEM=5000 torusdrive-driver spdk || state
        test "$(HUGEMEM=64 torusdrive-driver spdk)" = "$TORUSDRIVE_DEVICE" && state"#;
    let ran =
        User::default().run_with(&["vm", "--driver", "spdk", "--size", "16M", "--", "sh", "-c", script], &[]);
    let expected = "uio_pci_generic\n/dev/nvme0n1\nnvme 0\nnvme 0\nnvme 0\nuio_pci_generic 32\n";
    assert_eq!((ran.status, &*String::from_utf8_lossy(&ran.stdout)), (0, expected), "{}", ran.stderr);
    for cause in ["has /dev/uio0 open", "is mounted", "not a number", "no room for 5000 MiB"] {
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}
