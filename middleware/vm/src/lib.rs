//! Boots Linux in QEMU with a vfio-user NVMe drive attached, and runs a command or a shell in it.
//!
//! The guest's `/usr`, the calling program, the current folder, the key cache and the saved runs are shared by
//! virtiofs. The calling program runs again in the guest as the [`agent`], which talks to the host over virtio serial ports.
//! [`run_disk`] boots a user's own image instead.

pub mod agent;
mod console;
mod disk;
mod frame;
mod initrd;
mod machine;
mod processes;
mod protect;
mod qemu;
mod qemu_options;
mod runtime;
mod shares;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

pub use console::run_disk;
pub use disk::{Disk, DiskFormat};
pub use machine::run;

use crate::shares::Share;

/// What to boot.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Machine {
    /// The drive's vfio-user socket.
    pub drive: PathBuf,
    /// The host's folder of keys. The built-in guest reads it, and no guest can change it through any share.
    pub key_cache: PathBuf,
    /// The host's cache of prepared keys, if the built-in guest is to read it, and where the guest mounts it.
    pub prepared_keys: Option<(PathBuf, PathBuf)>,
    /// The host's folder of saved runs, if the guest is to share it.
    pub runs: Option<PathBuf>,
    /// The program to run and its arguments. With none, a shell.
    pub command: Vec<OsString>,
    /// Whether the command gets this process's standard input. If not, its input is empty.
    pub reads_stdin: bool,
    /// The driver that has the drive when the command starts.
    pub driver: Driver,
    /// The guest's RAM in MiB.
    pub memory_mib: u32,
    /// The guest's processors. `None` gives it as many as the host has, up to 8.
    pub cpus: Option<u32>,
    /// QEMU's accelerator. `None` picks `kvm` where it works, and `tcg` elsewhere.
    pub accelerator: Option<String>,
    /// Whether the guest has a network card, behind QEMU's NAT.
    pub network: bool,
    /// Whether an IOMMU translates the addresses of the drive's DMA.
    pub iommu: bool,
    /// More arguments for QEMU.
    pub qemu_arguments: Vec<OsString>,
}

impl Machine {
    /// A machine with 1 GiB of RAM that runs a shell.
    pub fn new(drive: PathBuf, key_cache: PathBuf) -> Self {
        Self {
            drive,
            key_cache,
            prepared_keys: None,
            runs: None,
            command: Vec::new(),
            reads_stdin: true,
            driver: Driver::default(),
            memory_mib: 1024,
            cpus: None,
            accelerator: None,
            network: false,
            iommu: false,
            qemu_arguments: Vec::new(),
        }
    }

    /// The folders that no guest may change. One that this user cannot make has no keys, and a guest cannot make it either.
    fn key_folders(&self) -> Vec<PathBuf> {
        let folders = [&self.key_cache].into_iter().chain(self.prepared_keys.iter().map(|(path, _)| path));
        folders.filter_map(|path| Some(Share::keys(path).ok()?.path)).collect()
    }

    fn runs_share(&self) -> Result<Option<Share>, Error> {
        self.runs.as_ref().map(|path| Share::made("runs", path, 0o777)).transpose()
    }
}

/// An NVMe driver in the guest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Driver {
    /// Linux's own, which makes the drive a block device.
    #[default]
    Linux,
    /// SPDK's. The guest reserves hugepages, and binds the drive to `uio_pci_generic`, or with an IOMMU to `vfio-pci`.
    Spdk,
}

impl Driver {
    fn name(self) -> &'static str {
        ["linux", "spdk"][self as usize]
    }
}

/// What the guest asks of the program that booted it.
pub trait Host: Sync {
    /// The guest has started, so QEMU has connected to the drive.
    fn booted(&self);

    /// Why the machine must stop, if it must. It is asked several times a second.
    fn reason_to_stop(&self) -> Option<String>;

    /// Makes or prepares the keys that a guest's line asks for. A guest without KVM would take many times as long.
    fn make_keys(&self, request: &str) -> Result<(), String>;
}

/// Why a machine did not run its command.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error("cannot {action}: {cause}")]
    Io { action: String, cause: io::Error },
    #[error("the guest's files are not at {}; run `make`, reinstall, or set TORUSDRIVE_RUNTIME", .0.display())]
    NoRuntime(PathBuf),
    #[error("the VM {what}\n{log}")]
    Stopped { what: &'static str, log: String },
    #[error("{0}")]
    Ended(String),
    #[error("cannot use the disk {}: {reason}", path.display())]
    Disk { path: PathBuf, reason: String },
    #[error("the disk {} is not bootable: {reason}", path.display())]
    Unbootable { path: PathBuf, reason: &'static str },
}

fn failed(action: impl Into<String>) -> impl FnOnce(io::Error) -> Error {
    |cause| Error::Io { action: action.into(), cause }
}

/// The virtio serial ports, each of which carries frames.
#[derive(Clone, Copy)]
enum Port {
    /// Standard input, to the guest.
    Input,
    /// Output and the exit status, to the host.
    Output,
    /// A line that starts with a parameter set's name asks for keys. The answer is a line with what went wrong, or an empty one.
    Keys,
}

impl Port {
    const ALL: [Self; 3] = [Self::Input, Self::Output, Self::Keys];

    fn name(self) -> &'static str {
        ["input", "output", "keys"][self as usize]
    }
}
