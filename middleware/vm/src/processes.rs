//! Starts and ends the processes of a machine.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use torusdrive_transport::temporary_folder;

use crate::runtime::Runtime;
use crate::shares::{Access, Share};
use crate::{Error, failed, protect, qemu};

/// A boot takes seconds even without KVM.
pub const BOOT_TIMEOUT: Duration = Duration::from_secs(300);
const POWER_OFF_TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(5);

/// QEMU and its virtiofsd processes, which end when this is dropped.
pub struct Processes {
    folder: TempDir,
    /// QEMU is the last.
    children: Vec<Child>,
    /// What the processes print, and the guest's console.
    logs: [File; 2],
}

const HOST_LOG: &str = "host.log";

impl Processes {
    pub fn new() -> Result<Self, Error> {
        let make = || {
            let folder = temporary_folder("torusdrive-vm-")?;
            let log = |name| File::create_new(folder.path().join(name));
            Ok(Self { logs: [log(HOST_LOG)?, log(qemu::CONSOLE_LOG)?], children: Vec::new(), folder })
        };
        make().map_err(failed("make a temporary folder"))
    }

    /// Once the guest runs, every file here is open, so removing them means that even a kill leaves nothing behind.
    pub fn remove_files(&self) {
        let _ = fs::remove_dir_all(self.folder.path());
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// Serves the shares, starts QEMU, and returns its connections to the named sockets. No share lets the guest
    /// change the folder `keys`, whose path is canonical.
    pub fn start<const N: usize>(
        &mut self,
        runtime: &Runtime,
        shares: &[Share],
        keys: &[PathBuf],
        mut qemu: Command,
        sockets: [&str; N],
    ) -> Result<[UnixStream; N], Error> {
        for share in shares {
            self.share(runtime, share, keys)?;
        }
        let listen = |name| {
            let listener = UnixListener::bind(self.path(name))?;
            listener.set_nonblocking(true).map(|()| listener)
        };
        let listeners: Vec<_> =
            sockets.into_iter().map(listen).collect::<Result<_, _>>().map_err(failed("make a socket"))?;

        self.children.push(qemu.stderr(self.log()?).spawn().map_err(failed("start QEMU"))?);
        let accept = |listener: &UnixListener| self.wait_until(|_| Some(listener.accept().ok()?.0));
        let streams: Vec<_> = listeners.iter().map(accept).collect::<Result<_, _>>()?;
        Ok(streams.try_into().expect("there is one for each socket"))
    }

    fn share(&mut self, runtime: &Runtime, share: &Share, keys: &[PathBuf]) -> Result<(), Error> {
        let read_only = |why: String| {
            let _ = writeln!(
                io::stderr(),
                "torusdrive: the guest can only read {}, since {why}",
                share.path.display()
            );
            self.server(runtime, share, Access::Read)
        };
        let mut server = self.server(runtime, share, share.access)?;
        let inside: Vec<_> = keys.iter().filter(|folder| folder.starts_with(&share.path)).collect();
        let started = match share.access {
            Access::Write if keys.iter().any(|folder| share.path.starts_with(folder)) => read_only("your keys are there".to_owned())?.spawn(),
            Access::Write if !inside.is_empty() => match protect::spawn(server, &share.path, &inside) {
                Err(cause) => read_only(format!(
                    "it holds your keys, and this system allows no mount namespace to protect just those ({cause}); \
                     start in another folder to write there"
                ))?
                .spawn(),
                started => started,
            },
            _ => server.spawn(),
        };
        self.children.push(started.map_err(failed("start virtiofsd"))?);
        self.wait_until(|processes| processes.path(share.tag).exists().then_some(()))
    }

    fn server(&self, runtime: &Runtime, share: &Share, access: Access) -> Result<Command, Error> {
        let mut server = runtime.program("usr/libexec/virtiofsd");
        server.arg("--shared-dir").arg(&share.path).arg("--socket-path").arg(self.path(share.tag));
        server.args(["--sandbox", "none", "--log-level", "error", "--inode-file-handles=never"]);
        // Uncached, large reads are ten times as fast, and both sides see each other's changes at once.
        server.args(match access {
            Access::Fixed => &["--cache", "always", "--readonly"][..],
            Access::Read => &["--cache", "never", "--allow-mmap", "--readonly"],
            Access::Write => &["--cache", "never", "--allow-mmap"],
        });
        server.stdin(Stdio::null()).stdout(self.log()?).stderr(self.log()?);
        Ok(server)
    }

    pub fn log(&self) -> Result<File, Error> {
        File::options().append(true).open(self.path(HOST_LOG)).map_err(failed("open a log"))
    }

    /// Waits for the newest process to do something, unless it ends first.
    fn wait_until<T>(&mut self, done: impl Fn(&Self) -> Option<T>) -> Result<T, Error> {
        let start = Instant::now();
        loop {
            if let Some(value) = done(self) {
                return Ok(value);
            }
            if !self.newest_runs() || start.elapsed() > BOOT_TIMEOUT {
                return Err(self.stopped("did not start"));
            }
            thread::sleep(POLL);
        }
    }

    pub fn wait_for_power_off(&mut self) {
        let start = Instant::now();
        while self.newest_runs() && start.elapsed() < POWER_OFF_TIMEOUT {
            thread::sleep(POLL);
        }
    }

    /// How QEMU ended, if it has.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.children.last_mut()?.try_wait().ok()?
    }

    fn newest_runs(&mut self) -> bool {
        self.children.last_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }

    pub fn stopped(&self, what: &'static str) -> Error {
        let tail = |mut file: &File| {
            let mut bytes = Vec::new();
            let _ = file.read_to_end(&mut bytes);
            let text = String::from_utf8_lossy(&bytes);
            let lines: Vec<_> = text.lines().collect();
            lines[lines.len().saturating_sub(30)..].join("\n")
        };
        Error::Stopped { what, log: self.logs.each_ref().map(tail).join("\n").trim().to_owned() }
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        // SIGTERM lets QEMU put the terminal back as it was.
        while let Some(child) = self.children.last_mut() {
            if matches!(child.try_wait(), Ok(None)) {
                let _ = kill_process(Pid::from_child(child), Signal::TERM);
                self.wait_for_power_off();
            }
            let mut child = self.children.pop().expect("it was the last");
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
