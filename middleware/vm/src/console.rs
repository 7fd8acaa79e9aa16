//! A user's own guest. It has no agent, so all that the host sees of it is its serial console.

use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::os::unix::net::UnixStream;
use std::thread;

use crate::machine::WATCH_INTERVAL;
use crate::processes::{BOOT_TIMEOUT, Processes};
use crate::runtime::Runtime;
use crate::shares::Share;
use crate::{Disk, Error, Host, Machine, qemu};

/// Boots `disk` with its serial console on this process's standard streams, and returns when it powers off.
///
/// The machine's `command` and `driver` are for the built-in guest, and are not used. An image that
/// cannot boot waits in its firmware for ever, so call [`Disk::check`] first.
pub fn run_disk(machine: &Machine, disk: &Disk, host: &dyn Host) -> Result<(), Error> {
    let runtime = Runtime::find()?;
    let mut processes = Processes::new()?;
    let mut shares = Vec::new();
    if disk.share {
        shares.extend([Share::program()?, Share::current_folder()?]);
        shares.extend(machine.runs_share()?);
    }
    let mut qemu = qemu::Arguments::new(&runtime, machine, processes.folder(), &shares);
    qemu.own_guest(disk, io::stdin().is_terminal())?;
    let qemu = qemu.finish();
    let [monitor] = processes.start(&runtime, &shares, &machine.key_folders(), qemu, [qemu::MONITOR])?;
    await_machine(&monitor).map_err(|_| processes.stopped("did not start"))?;
    processes.remove_files();
    host.booted();

    loop {
        if let Some(reason) = host.reason_to_stop() {
            return Err(Error::Ended(reason));
        }
        match processes.exit_status() {
            None => thread::sleep(WATCH_INTERVAL),
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(Error::Ended(format!("{} ({status})", processes.stopped("failed")))),
        }
    }
}

/// QEMU answers its first monitor command only when it has made every device, and so has connected to the drive.
fn await_machine(mut monitor: &UnixStream) -> io::Result<()> {
    monitor.set_read_timeout(Some(BOOT_TIMEOUT))?;
    monitor.write_all(br#"{"execute": "qmp_capabilities"}"#)?;
    for line in BufReader::new(monitor).lines() {
        if serde_json::from_str::<serde_json::Value>(&line?)?.get("return").is_some() {
            return Ok(());
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}
