//! The host's side: carries the command's input, output and status.

use std::io::{self, IsTerminal, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::frame::{self, Kind};
use crate::processes::{BOOT_TIMEOUT, Processes};
use crate::{Error, Host, Machine, Port, failed};

const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// Boots the machine, runs its command on this process's standard streams, and returns the exit status.
///
/// The calling program must run [`crate::agent::run`] when its only argument is [`crate::agent::ARGUMENT`].
pub fn run(machine: &Machine, host: &dyn Host) -> Result<u8, Error> {
    let terminal = machine.command.is_empty() && io::stdin().is_terminal();
    let mut processes = Processes::new()?;
    let ports = processes.start(machine, terminal)?;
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
