//! `vm`.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::{bail, ensure};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use torusdrive::{Address, Emulator, KeyFolder};
use torusdrive_vm::{Disk, DiskFormat, Driver, Error, Host, Machine};

use crate::device::Device;
use crate::keys;
use crate::report::note;

#[derive(clap::Args)]
pub struct Vm {
    /// The command to run in the guest, after `--` [default: a shell]
    #[arg(last = true)]
    command: Vec<OsString>,
    /// The NVMe driver that gets the drive; `torusdrive-driver` changes it in the guest [default: linux]
    #[arg(long, value_parser = ["linux", "spdk"])]
    driver: Option<String>,
    /// The guest's RAM in MiB
    #[arg(long, value_name = "MIB", default_value_t = 1024, value_parser = clap::value_parser!(u32).range(256..))]
    memory: u32,
    /// The guest's processors [default: the host's, up to 8]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=255))]
    cpus: Option<u32>,
    /// QEMU's accelerator [default: kvm where it works]
    #[arg(long, value_parser = ["kvm", "tcg"])]
    accel: Option<String>,
    /// Give the guest a network card, behind QEMU's NAT. It reaches this machine's loopback at 10.0.2.2
    #[arg(long)]
    network: bool,
    /// One more argument for QEMU; repeat it for each
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    qemu: Vec<OsString>,
    #[command(flatten)]
    own: OwnGuest,
    #[command(flatten)]
    device: Device,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Your own guest")]
struct OwnGuest {
    /// Boot this raw or qcow2 image, with its serial console on the terminal
    #[arg(long, value_name = "FILE")]
    disk: Option<PathBuf>,
    /// The disk's format [default: qcow2 if its name ends in .qcow2, or else raw]
    #[arg(long, requires = "disk", value_name = "FORMAT", value_parser = ["raw", "qcow2"])]
    disk_format: Option<String>,
    /// Drop the guest's changes to the disk at the end
    #[arg(long, requires = "disk")]
    snapshot: bool,
    /// Firmware in place of the BIOS, such as /usr/share/ovmf/OVMF.fd for UEFI
    #[arg(long, requires = "disk", value_name = "FILE")]
    firmware: Option<PathBuf>,
    /// Keep this program's folder and the current folder from the guest
    #[arg(long, requires = "disk")]
    no_share: bool,
}

const HOW_TO_MOUNT: &str = "in the guest, as root, this gives you torusdrive and the current folder:
    mkdir -p /mnt/program /mnt/folder
    mount -t virtiofs program /mnt/program && export PATH=/mnt/program:$PATH
    mount -t virtiofs folder /mnt/folder && cd /mnt/folder
    export TORUSDRIVE_DEVICE=/dev/nvme0n1";

impl Vm {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let options = self.device.options()?;
        options.check()?;
        let disk = self.disk(options.emulator.image.as_deref())?;
        // Until the guest has booted there are temporary files, so a signal has to take the orderly way out.
        let (booted, signal) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
        for number in [SIGINT, SIGTERM, SIGHUP] {
            flag::register_conditional_default(number, Arc::clone(&booted))?;
            flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        let (socket, emulator) = match options.address {
            Address::Emulator => {
                let emulator = Emulator::start(&options.emulator)?;
                (emulator.socket().to_owned(), Some(emulator))
            }
            Address::VfioUser(socket) => (socket, None),
            other => bail!("a VM attaches emu or vfio-user:PATH, not {other}"),
        };
        let mut machine = Machine::new(socket, KeyFolder::cache_root()?);
        machine.command = self.command;
        machine.driver = if self.driver.as_deref() == Some("spdk") { Driver::Spdk } else { Driver::Linux };
        machine.memory_mib = self.memory;
        machine.cpus = self.cpus;
        machine.accelerator = self.accel;
        machine.network = self.network;
        machine.qemu_arguments = self.qemu;
        let services = Services { emulator: Mutex::new(emulator), booted, signal };
        let status = match &disk {
            Some(disk) => {
                introduce(disk);
                torusdrive_vm::run_disk(&machine, disk, &services).map(|()| 0)
            }
            None => torusdrive_vm::run(&machine, &services),
        };
        Ok(ExitCode::from(match services.signal.load(Ordering::Relaxed) {
            0 => status?,
            number => 128 + number as u8,
        }))
    }

    /// The user's own image, checked before an emulator makes or changes the drive's `image`.
    fn disk(&self, image: Option<&Path>) -> anyhow::Result<Option<Disk>> {
        let Some(path) = &self.own.disk else { return Ok(None) };
        ensure!(self.command.is_empty(), "--disk cannot run a command in your guest; type it at the console");
        ensure!(
            self.driver.is_none(),
            "--driver prepares only the built-in guest; with --disk, bind the drive in yours"
        );
        self.device.check_spares(path, "the guest's disk")?;
        self.own.firmware.iter().try_for_each(|path| self.device.check_spares(path, "the firmware"))?;
        let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        ensure!(
            image.and_then(identity).is_none_or(|image| Some(image) != identity(path)),
            "--disk and --image are the same file; the first is the guest's system, and the second the drive"
        );
        let mut disk = Disk::new(path.clone());
        disk.format = self
            .own
            .disk_format
            .as_ref()
            .map(|name| if name == "raw" { DiskFormat::Raw } else { DiskFormat::Qcow2 });
        disk.snapshot = self.own.snapshot;
        disk.firmware = self.own.firmware.clone();
        disk.share = !self.own.no_share;
        match disk.check() {
            // QEMU's arguments may name a kernel or an installer.
            Err(error @ Error::Unbootable { .. }) if !self.qemu.is_empty() => note(error),
            other => other?,
        }
        Ok(Some(disk))
    }
}

fn introduce(disk: &Disk) {
    let path = disk.path.display();
    note(if disk.snapshot {
        format!("the guest's changes to {path} will be dropped at the end")
    } else {
        format!("the guest writes to {path}; --snapshot would leave it as it is")
    });
    if disk.share {
        note(HOW_TO_MOUNT);
    }
    if io::stdin().is_terminal() {
        note(
            "this is the guest's serial port, silent unless Linux has console=ttyS0. Ctrl-A x cuts its power",
        );
    }
}

struct Services {
    emulator: Mutex<Option<Emulator>>,
    booted: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

impl Services {
    fn with_emulator<T>(&self, action: impl FnOnce(&mut Emulator) -> T) -> Option<T> {
        self.emulator.lock().ok()?.as_mut().map(action)
    }
}

impl Host for Services {
    fn booted(&self) {
        self.with_emulator(|emulator| emulator.unlink_socket());
        self.booted.store(true, Ordering::Relaxed);
    }

    fn reason_to_stop(&self) -> Option<String> {
        if self.signal.load(Ordering::Relaxed) != 0 {
            return Some("interrupted".to_owned());
        }
        Some(format!(
            "the emulator ended ({}), so the VM was stopped",
            self.with_emulator(Emulator::exit_status)??
        ))
    }

    fn make_keys(&self, parameters: &str) -> Result<(), String> {
        let make = || keys::cached(parameters.parse()?);
        make().map(drop).map_err(|error| format!("{error:#}"))
    }
}
