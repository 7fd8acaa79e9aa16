//! The host's side of the built-in guest: starts it, and carries the command's input, output and status.

use std::ffi::{OsStr, OsString};
use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{env, fs, thread};

use crate::frame::{self, Kind};
use crate::processes::{BOOT_TIMEOUT, Processes};
use crate::runtime::{Runtime, this_program};
use crate::shares::{Access, Share};
use crate::{Error, Host, Machine, Port, failed, initrd, qemu};

pub const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// Boots the machine, runs its command, and returns the exit status. The command's standard output goes to `stdout`,
/// and its other streams are this process's.
///
/// The calling program must run [`crate::agent::run`] when its only argument is [`crate::agent::ARGUMENT`].
pub fn run(machine: &Machine, host: &dyn Host, stdout: &mut dyn Write) -> Result<u8, Error> {
    let terminal = machine.command.is_empty() && io::stdin().is_terminal();
    // On a terminal, QEMU reads standard input itself.
    let stdin: Option<Box<dyn Read + Send>> = match machine.reads_stdin {
        _ if terminal => None,
        true => Some(Box::new(io::stdin())),
        false => Some(Box::new(io::empty())),
    };
    let mut processes = Processes::new()?;
    let ports = start(&mut processes, machine, terminal)?;
    let watched = ports[Port::Output as usize].try_clone().map_err(failed("watch the VM"))?;
    thread::scope(|scope| {
        let (running, ended) = mpsc::channel::<()>();
        let watcher = scope.spawn(move || {
            while ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout)
                && host.reason_to_stop().is_none()
            {}
            host.reason_to_stop().inspect(|_| drop(watched.shutdown(Shutdown::Both)))
        });
        let status = converse(&mut processes, ports, host, stdin, stdout);
        drop(running);
        let reason = watcher.join().ok().flatten();
        status.map_err(|error| reason.map_or(error, Error::Ended))
    })
}

fn start(processes: &mut Processes, machine: &Machine, terminal: bool) -> Result<[UnixStream; 3], Error> {
    let runtime = Runtime::find()?;
    let current = Share::current_folder()?;
    let folder = current.mount_point();
    let mut environment = settings();
    let mut results = vec![current];
    let criterion = env::var_os("CRITERION_HOME").filter(|path| !path.is_empty());
    let criterion = criterion.map(|path| Share::made("criterion", path.as_ref(), 0o777)).transpose()?;
    for (name, share) in [("TORUSDRIVE_RUNS", machine.runs_share()?), ("CRITERION_HOME", criterion)] {
        environment.extend(share.iter().map(|share| assignment(name.as_ref(), &share.mount_point())));
        results.extend(share);
    }
    results.sort_by_key(Share::mount_point);
    let mut mounts: Vec<_> =
        results.iter().flat_map(|share| [share.tag.into(), share.mount_point()]).collect();
    // A guest can do without it, as when the user's home folder is read-only.
    if let Some((path, mount_point)) = &machine.prepared_keys
        && let Ok(share) = Share::made("prepared", path, 0o700)
    {
        mounts.extend([share.tag.into(), mount_point.into()]);
        results.push(Share { access: Access::Read, ..share });
    }

    // With no command and no terminal, a shell reads standard input.
    let command = if machine.command.is_empty() && !terminal { &["sh".into()] } else { &machine.command[..] };
    let size = rustix::termios::tcgetwinsize(io::stdin()).ok().filter(|size| size.ws_row > 0);
    let archive = initrd::build(&initrd::Contents {
        busybox: &fs::read(runtime.path("usr/bin/busybox")).map_err(failed("read the guest's busybox"))?,
        program: Path::new(this_program()?.file_name().unwrap_or_default()),
        mounts: &mounts,
        folder: &folder,
        command,
        environment: &environment,
        driver: machine.driver,
        window: size.map_or((24, 80), |size| (size.ws_row, size.ws_col)),
    });
    fs::write(processes.folder().join(qemu::INITRD), archive).map_err(failed("write the initrd"))?;

    let keys = Share::keys(&machine.key_cache)?;
    let mut shares =
        vec![Share { tag: "system", path: runtime.path(""), access: Access::Fixed }, Share::program()?, keys];
    shares.extend(results);
    let mut qemu = qemu::Arguments::new(&runtime, machine, processes.folder(), &shares);
    qemu.built_in_guest(terminal);
    let mut qemu = qemu.finish();
    if !terminal {
        qemu.stdin(Stdio::null()).stdout(processes.log()?);
    }
    processes.start(&runtime, &shares, &machine.key_folders(), qemu, Port::ALL.map(Port::name))
}

/// This process's `TORUSDRIVE_` variables, less those that the host has acted on, or that name its own programs.
fn settings() -> Vec<OsString> {
    const HOSTS_OWN: [&str; 8] =
        ["DEVICE", "FIDELITY", "CARD", "KEY_CACHE", "RUNS", "EMU", "RUNTIME", "PYTHON"];
    let reaches_guest = |name: &OsStr| {
        let setting = name.to_str().and_then(|name| name.strip_prefix("TORUSDRIVE_"));
        setting.is_some_and(|setting| !HOSTS_OWN.contains(&setting))
    };
    env::vars_os()
        .filter(|(name, _)| reaches_guest(name))
        .map(|(name, value)| assignment(&name, &value))
        .collect()
}

fn assignment(name: &OsStr, value: &OsStr) -> OsString {
    [name, "=".as_ref(), value].into_iter().collect()
}

fn converse(
    processes: &mut Processes,
    ports: [UnixStream; 3],
    host: &dyn Host,
    stdin: Option<Box<dyn Read + Send>>,
    stdout: &mut dyn Write,
) -> Result<u8, Error> {
    let [input, output, keys] = ports;
    let ready = output.set_read_timeout(Some(BOOT_TIMEOUT)).and_then(|()| frame::receive(&output));
    let answered = ready
        .and_then(|_| output.set_read_timeout(None))
        .and_then(|()| frame::send(&output, Kind::Ready, &[]));
    answered.map_err(|_| processes.stopped("did not boot"))?;
    processes.remove_files();
    host.booted();

    if let Some(stdin) = stdin {
        // It may wait on standard input for ever, so nothing waits for it.
        thread::spawn(move || {
            frame::pump(stdin, |data| frame::send(&input, Kind::Stdin, data))?;
            frame::send(&input, Kind::Stdin, &[])?;
            io::copy(&mut &input, &mut io::sink())
        });
    }
    let status = thread::scope(|scope| {
        scope.spawn(|| serve_keys(&keys, host));
        let status = relay(&output, stdout);
        let _ = keys.shutdown(Shutdown::Both);
        status
    });
    let status = status.map_err(|_| processes.stopped("stopped before its command ended"))??;
    processes.wait_for_power_off();
    Ok(status)
}

/// The outer error is the guest's, and the inner one the host's.
fn relay(port: &UnixStream, stdout: &mut dyn Write) -> io::Result<Result<u8, Error>> {
    const BROKEN_PIPE_STATUS: u8 = 128 + 13;
    loop {
        let written = match frame::receive(port)? {
            (Kind::Stdout, data) => stdout.write_all(&data).and_then(|()| stdout.flush()),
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

fn serve_keys(mut port: &UnixStream, host: &dyn Host) -> io::Result<()> {
    const MAX_LINE_BYTES: u64 = 256;
    let (mut requests, mut name) = (BufReader::new(port), Vec::new());
    while requests.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut name)? > 0 {
        let problem = host.make_keys(String::from_utf8_lossy(&name).trim()).err().unwrap_or_default();
        writeln!(port, "{}", problem.replace('\n', " "))?;
        name.clear();
    }
    Ok(())
}
