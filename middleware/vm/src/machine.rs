//! The host's side: starts the processes, and carries the command's input, output and status.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{self, Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::frame::{self, Kind};
use crate::runtime::Runtime;
use crate::{Error, Host, Machine, Port, failed, initrd, qemu};

/// A boot takes seconds even without KVM.
const BOOT_TIMEOUT: Duration = Duration::from_secs(300);
const POWER_OFF_TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(5);

/// Boots the machine, runs its command on this process's standard streams, and returns the exit status.
///
/// The calling program must run [`crate::agent::run`] when its only argument is [`crate::agent::ARGUMENT`].
pub fn run(machine: &Machine, host: &dyn Host) -> Result<u8, Error> {
    let terminal = machine.command.is_empty() && io::stdin().is_terminal();
    let mut processes = Processes::new()?;
    let [input, output, keys] = processes.start(machine, terminal)?;

    let ready = output.set_read_timeout(Some(BOOT_TIMEOUT)).and_then(|()| frame::receive(&output));
    let answered = ready
        .and_then(|_| output.set_read_timeout(None))
        .and_then(|()| frame::send(&output, Kind::Ready, &[]));
    answered.map_err(|_| processes.stopped("did not boot"))?;
    // Every file there is open by now, so even a kill leaves nothing behind.
    let _ = fs::remove_dir_all(processes.folder.path());
    host.booted();

    if !terminal {
        // It may wait on standard input for ever, so nothing waits for it.
        thread::spawn(move || {
            frame::pump(io::stdin(), |data| frame::send(&input, Kind::Stdin, data))?;
            frame::send(&input, Kind::Stdin, &[])?;
            io::copy(&mut &input, &mut io::sink())
        });
    }
    let status = thread::scope(|scope| {
        scope.spawn(|| serve_keys(&keys, host));
        let status = relay(&output);
        let _ = keys.shutdown(Shutdown::Both);
        status
    });
    let status = status.map_err(|_| processes.stopped("stopped before its command ended"))??;
    processes.wait_for_power_off();
    Ok(status)
}

/// The outer error is the guest's, and the inner one the host's.
fn relay(port: &UnixStream) -> io::Result<Result<u8, Error>> {
    const BROKEN_PIPE_STATUS: u8 = 128 + 13;
    loop {
        let written = match frame::receive(port)? {
            (Kind::Stdout, data) => io::stdout().write_all(&data).and_then(|()| io::stdout().flush()),
            (Kind::Stderr, data) => io::stderr().write_all(&data),
            (Kind::Exit, data) if data.len() == 1 => {
                return frame::send(port, Kind::Exit, &[]).map(|()| Ok(data[0]));
            }
            _ => return Err(io::ErrorKind::InvalidData.into()),
        };
        if let Err(error) = written {
            // An early answer tells the agent to end the command.
            frame::send(port, Kind::Exit, &[])?;
            while frame::receive(port)?.0 != Kind::Exit {}
            let closed = error.kind() == io::ErrorKind::BrokenPipe;
            return Ok(if closed {
                Ok(BROKEN_PIPE_STATUS)
            } else {
                Err(failed("write the guest's output")(error))
            });
        }
    }
}

fn serve_keys(port: &UnixStream, host: &dyn Host) -> io::Result<()> {
    loop {
        let name = frame::receive(port)?.1;
        let problem = host.make_keys(&String::from_utf8_lossy(&name)).err().unwrap_or_default();
        frame::send(port, Kind::Keys, problem.as_bytes())?;
    }
}

/// QEMU and its virtiofsd processes, which end when this is dropped.
struct Processes {
    folder: TempDir,
    /// QEMU is the last.
    children: Vec<Child>,
    /// What the processes print, and the guest's console.
    logs: [File; 2],
}

const HOST_LOG: &str = "host.log";

impl Processes {
    fn new() -> Result<Self, Error> {
        let make = || {
            // A socket's path has at most 107 bytes.
            let parent =
                Some(env::temp_dir()).filter(|path| path.to_str().is_some_and(|text| text.len() < 70));
            let folder = tempfile::Builder::new()
                .prefix("torusdrive-vm-")
                .permissions(fs::Permissions::from_mode(0o700))
                .tempdir_in(parent.unwrap_or_else(|| "/tmp".into()))?;
            let log = |name| File::create_new(folder.path().join(name));
            Ok(Self { logs: [log(HOST_LOG)?, log(qemu::CONSOLE_LOG)?], children: Vec::new(), folder })
        };
        make().map_err(failed("make a temporary folder"))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn start(&mut self, machine: &Machine, terminal: bool) -> Result<[UnixStream; 3], Error> {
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
        let archive =
            initrd::build(&initrd::Contents { busybox: &busybox, program: name, folder: &current, command });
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

    fn wait_for_power_off(&mut self) {
        let start = Instant::now();
        while self.newest_runs() && start.elapsed() < POWER_OFF_TIMEOUT {
            thread::sleep(POLL);
        }
    }

    fn newest_runs(&mut self) -> bool {
        self.children.last_mut().is_some_and(|child| matches!(child.try_wait(), Ok(None)))
    }

    fn stopped(&self, what: &'static str) -> Error {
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
