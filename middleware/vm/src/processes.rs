//! Starts and ends the processes of a machine.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use torusdrive_transport::socket_folder;

use crate::runtime::Runtime;
use crate::{Error, Machine, Port, failed, initrd, qemu};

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
            let folder = socket_folder("torusdrive-vm-")?;
            let log = |name| File::create_new(folder.path().join(name));
            Ok(Self { logs: [log(HOST_LOG)?, log(qemu::CONSOLE_LOG)?], children: Vec::new(), folder })
        };
        make().map_err(failed("make a temporary folder"))
    }

    /// Once the guest runs, every file here is open, so removing them means that even a kill leaves nothing behind.
    pub fn remove_files(&self) {
        let _ = fs::remove_dir_all(self.folder.path());
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn start(&mut self, machine: &Machine, terminal: bool) -> Result<[UnixStream; 3], Error> {
        let program = env::current_exe().map_err(failed("find this program"))?;
        let current = env::current_dir().map_err(failed("find the current folder"))?;
        let runtime = Runtime::find(&program)?;
        let key_cache = path::absolute(&machine.key_cache)
            .and_then(|cache| {
                fs::DirBuilder::new().recursive(true).mode(0o700).create(&cache).map(|()| cache)
            })
            .map_err(failed(format!("make {}", machine.key_cache.display())))?;

        // With no command and no terminal, a shell reads standard input.
        let command =
            if machine.command.is_empty() && !terminal { &["sh".into()] } else { &machine.command[..] };
        let busybox =
            fs::read(runtime.path("usr/bin/busybox")).map_err(failed("read the guest's busybox"))?;
        let (program_folder, name) =
            (program.with_file_name(""), Path::new(program.file_name().unwrap_or_default()));
        let size = rustix::termios::tcgetwinsize(io::stdin()).ok().filter(|size| size.ws_row > 0);
        let window = size.map_or((24, 80), |size| (size.ws_row, size.ws_col));
        let archive = initrd::build(&initrd::Contents {
            busybox: &busybox,
            program: name,
            folder: &current,
            command,
            driver: machine.driver,
            window,
        });
        fs::write(self.path(qemu::INITRD), archive).map_err(failed("write the initrd"))?;

        let shares = [
            ("system", runtime.path(""), false),
            ("program", program_folder, false),
            ("cache", key_cache, true),
            ("folder", current, true),
        ];
        for (name, shared, writable) in &shares {
            self.share(&runtime, name, shared, *writable)?;
        }
        let listen = |port: Port| {
            let listener = UnixListener::bind(self.path(port.name()))?;
            listener.set_nonblocking(true).map(|()| listener)
        };
        let listeners: Vec<_> =
            Port::ALL.into_iter().map(listen).collect::<Result<_, _>>().map_err(failed("make a socket"))?;

        let mut qemu =
            qemu::command(&runtime, machine, self.folder.path(), &shares.map(|share| share.0), terminal);
        if !terminal {
            qemu.stdin(Stdio::null()).stdout(self.log()?);
        }
        self.children.push(qemu.stderr(self.log()?).spawn().map_err(failed("start QEMU"))?);
        let mut accept = |port: Port| self.wait_until(|_| Some(listeners[port as usize].accept().ok()?.0));
        Ok([accept(Port::Input)?, accept(Port::Output)?, accept(Port::Keys)?])
    }

    fn share(&mut self, runtime: &Runtime, name: &str, shared: &Path, writable: bool) -> Result<(), Error> {
        let mut server = runtime.program("usr/libexec/virtiofsd");
        server.arg("--shared-dir").arg(shared).arg("--socket-path").arg(self.path(name));
        server.args(["--sandbox", "none", "--log-level", "error", "--inode-file-handles=never"]);
        // Uncached, large reads are ten times as fast, and both sides see each other's changes at once.
        server.args(if writable {
            ["--cache", "never", "--allow-mmap"]
        } else {
            ["--cache", "always", "--readonly"]
        });
        server.stdin(Stdio::null()).stdout(self.log()?).stderr(self.log()?);
        self.children.push(server.spawn().map_err(failed("start virtiofsd"))?);
        self.wait_until(|processes| processes.path(name).exists().then_some(()))
    }

    fn log(&self) -> Result<File, Error> {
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
