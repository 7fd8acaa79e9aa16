//! The tree that holds QEMU, virtiofsd and the guest's Linux.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use rustix::process::{Signal, set_parent_process_death_signal};

use crate::{Error, failed};

const QEMU: &str = "qemu-system-x86_64";

pub struct Runtime(PathBuf);

impl Runtime {
    /// `TORUSDRIVE_RUNTIME`, or `lib/torusdrive/runtime` beside the program's folder.
    pub fn find() -> Result<Self, Error> {
        let program = this_program()?;
        let named = env::var_os("TORUSDRIVE_RUNTIME").filter(|path| !path.is_empty()).map(PathBuf::from);
        let tree = named.unwrap_or_else(|| program.with_file_name("../lib/torusdrive/runtime"));
        match tree.canonicalize() {
            Ok(tree) if tree.join("vmlinuz").is_file() => Ok(Self(tree)),
            _ => Err(Error::NoRuntime(tree)),
        }
    }

    pub fn path(&self, inside: &str) -> PathBuf {
        self.0.join(inside)
    }

    /// The QEMU on `PATH` if it has vfio-user, and otherwise the tree's.
    pub fn qemu(&self) -> Command {
        let probe = Command::new(QEMU).args(["-device", "help"]).stdin(Stdio::null()).output();
        if probe.is_ok_and(|output| String::from_utf8_lossy(&output.stdout).contains("\"vfio-user-pci\"")) {
            return mortal(Command::new(QEMU));
        }
        let mut command = self.program(&format!("usr/bin/{QEMU}"));
        command.env("QEMU_MODULE_DIR", self.path("usr/lib/x86_64-linux-gnu/qemu"));
        command.arg("-L").arg(self.path("usr/share/qemu")).arg("-L").arg(self.path("usr/share/seabios"));
        command
    }

    /// Runs one of the tree's programs on the tree's own C library, which may be newer than the host's.
    pub fn program(&self, inside: &str) -> Command {
        let libraries = self.path("usr/lib/x86_64-linux-gnu");
        let mut command = Command::new(libraries.join("ld-linux-x86-64.so.2"));
        command.args(["--inhibit-cache", "--library-path"]).arg(libraries).arg(self.path(inside));
        mortal(command)
    }
}

pub fn this_program() -> Result<PathBuf, Error> {
    env::current_exe().map_err(failed("find this program"))
}

/// Makes the process end with the thread that starts it, even if that one is killed.
fn mortal(mut command: Command) -> Command {
    // SAFETY: the closure makes one system call, and allocates nothing.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::TERM))?)) };
    command
}
