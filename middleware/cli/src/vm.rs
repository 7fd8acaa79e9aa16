//! `vm`.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use anyhow::bail;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;
use torusdrive::{Address, Emulator, KeyFolder};
use torusdrive_vm::{Driver, Host, Machine};

use crate::device::Device;
use crate::keys;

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
    /// One more argument for QEMU; repeat it for each
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    qemu: Vec<OsString>,
    #[command(flatten)]
    device: Device,
}

impl Vm {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let options = self.device.options()?;
        options.check()?;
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
        machine.qemu_arguments = self.qemu;
        let services = Services { emulator: Mutex::new(emulator), booted, signal };
        let status = torusdrive_vm::run(&machine, &services);
        Ok(ExitCode::from(match services.signal.load(Ordering::Relaxed) {
            0 => status?,
            number => 128 + number as u8,
        }))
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
