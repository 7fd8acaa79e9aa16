//! The host's side of the built-in guest: starts it, and carries the command's input, output and status.

use std::io::{self, IsTerminal, Write};
use std::net::Shutdown;
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::path::{self, Path};
use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use crate::frame::{self, Kind};
use crate::processes::{BOOT_TIMEOUT, Processes, Share};
use crate::runtime::{Runtime, this_program};
use crate::{Error, Host, Machine, Port, failed, initrd, qemu};

pub const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// Boots the machine, runs its command on this process's standard streams, and returns the exit status.
///
/// The calling program must run [`crate::agent::run`] when its only argument is [`crate::agent::ARGUMENT`].
pub fn run(machine: &Machine, host: &dyn Host) -> Result<u8, Error> {
    let terminal = machine.command.is_empty() && io::stdin().is_terminal();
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
        let status = converse(&mut processes, ports, host, terminal);
        drop(running);
        let reason = watcher.join().ok().flatten();
        status.map_err(|error| reason.map_or(error, Error::Ended))
    })
}

fn start(processes: &mut Processes, machine: &Machine, terminal: bool) -> Result<[UnixStream; 3], Error> {
    let runtime = Runtime::find()?;
    let current = Share::current_folder()?;
    let key_cache = path::absolute(&machine.key_cache)
        .and_then(|cache| fs::DirBuilder::new().recursive(true).mode(0o700).create(&cache).map(|()| cache))
        .map_err(failed(format!("make {}", machine.key_cache.display())))?;

    // With no command and no terminal, a shell reads standard input.
    let command = if machine.command.is_empty() && !terminal { &["sh".into()] } else { &machine.command[..] };
    let size = rustix::termios::tcgetwinsize(io::stdin()).ok().filter(|size| size.ws_row > 0);
    let archive = initrd::build(&initrd::Contents {
        busybox: &fs::read(runtime.path("usr/bin/busybox")).map_err(failed("read the guest's busybox"))?,
        program: Path::new(this_program()?.file_name().unwrap_or_default()),
        folder: &current.path,
        command,
        driver: machine.driver,
        window: size.map_or((24, 80), |size| (size.ws_row, size.ws_col)),
    });
    fs::write(processes.folder().join(qemu::INITRD), archive).map_err(failed("write the initrd"))?;

    let shares = [
        Share { tag: "system", path: runtime.path(""), writable: false },
        Share::program()?,
        Share { tag: "cache", path: key_cache, writable: true },
        current,
    ];
    let mut qemu = qemu::Arguments::new(&runtime, machine, processes.folder(), &shares);
    qemu.built_in_guest(terminal);
    let mut qemu = qemu.finish();
    if !terminal {
        qemu.stdin(Stdio::null()).stdout(processes.log()?);
    }
    processes.start(&runtime, &shares, qemu, Port::ALL.map(Port::name))
}

fn converse(
    processes: &mut Processes,
    ports: [UnixStream; 3],
    host: &dyn Host,
    terminal: bool,
) -> Result<u8, Error> {
    let [input, output, keys] = ports;
    let ready = output.set_read_timeout(Some(BOOT_TIMEOUT)).and_then(|()| frame::receive(&output));
    let answered = ready
        .and_then(|_| output.set_read_timeout(None))
        .and_then(|()| frame::send(&output, Kind::Ready, &[]));
    answered.map_err(|_| processes.stopped("did not boot"))?;
    processes.remove_files();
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
