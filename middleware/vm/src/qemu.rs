//! QEMU's command line.

use std::fs::{self, OpenOptions};
use std::path::Path;
use std::process::Command;
use std::thread;

use serde_json::json;

use crate::runtime::Runtime;
use crate::{Machine, Port};

pub const INITRD: &str = "initrd";
pub const CONSOLE_LOG: &str = "console.log";

/// `folder` holds the initrd and a socket for each share and port, under its name.
pub fn command(
    runtime: &Runtime,
    machine: &Machine,
    folder: &Path,
    shares: &[&str],
    terminal: bool,
) -> Command {
    let mut qemu = runtime.qemu();
    let mut option = |name: &str, value: &str| _ = qemu.args([name, value]);
    // A comma ends a value, unless it is doubled.
    let path = |name: &str| folder.join(name).to_string_lossy().replace(',', ",,");

    let accelerator =
        machine.accelerator.as_deref().unwrap_or_else(|| if kvm_works() { "kvm" } else { "tcg" });
    let cpus =
        machine.cpus.unwrap_or_else(|| thread::available_parallelism().map_or(1, |n| n.get().min(8) as u32));
    option("-machine", "q35,memory-backend=ram");
    option("-accel", accelerator);
    // Under TCG, scalar code outruns the AVX2 that programs would pick, and `rep movsb` copies a byte at a time.
    option("-cpu", if accelerator == "tcg" { "max,-avx2,-erms,-fsrm" } else { "max" });
    option("-smp", &cpus.to_string());
    option("-m", &machine.memory_mib.to_string());
    // The drive and virtiofsd both reach into the guest's RAM.
    option("-object", &format!("memory-backend-memfd,id=ram,share=on,size={}M", machine.memory_mib));
    option("-nic", "none");
    option("-display", "none");
    // nvme-cli maps the controller's registers, which Linux otherwise keeps for its driver.
    option("-append", "console=ttyS0 quiet panic=-1 nvme_core.multipath=N iomem=relaxed");
    option("-chardev", &format!("file,id=console,path={}", path(CONSOLE_LOG)));
    option("-serial", "chardev:console");

    let socket = json!({"type": "unix", "path": machine.drive.to_string_lossy()});
    option(
        "-device",
        &json!({"driver": "vfio-user-pci", "socket": socket, "x-msg-timeout": 60_000}).to_string(),
    );
    for name in shares {
        option("-chardev", &format!("socket,id={name},path={}", path(name)));
        option("-device", &format!("vhost-user-fs-pci,chardev={name},tag={name}"));
    }
    option("-device", "virtio-serial-pci");
    for (number, name) in (1..).zip(Port::ALL.map(Port::name)) {
        option("-chardev", &format!("socket,id={name},path={}", path(name)));
        option("-device", &format!("virtserialport,nr={number},chardev={name},name={name}"));
    }
    if terminal {
        option("-chardev", "stdio,id=terminal,signal=off");
        option("-device", "virtconsole,nr=0,chardev=terminal");
    }
    qemu.args(["-nodefaults", "-no-user-config", "-no-reboot"]);
    qemu.arg("-kernel").arg(runtime.path("vmlinuz")).arg("-initrd").arg(folder.join(INITRD));
    qemu.args(&machine.qemu_arguments);
    qemu
}

/// `/dev/kvm` can exist where the CPU has no virtualization, and a guest then hangs in early boot.
fn kvm_works() -> bool {
    let flags = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    flags.split_whitespace().any(|flag| flag == "vmx" || flag == "svm")
        && OpenOptions::new().read(true).write(true).open("/dev/kvm").is_ok()
}
