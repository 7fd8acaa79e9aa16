//! `vm`.

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::bail;
use torusdrive::{Address, Emulator, KeyFolder};
use torusdrive_vm::{Host, Machine};

use crate::device::Device;
use crate::keys;

#[derive(clap::Args)]
pub struct Vm {
    /// The command to run in the guest, after `--` [default: a shell]
    #[arg(last = true)]
    command: Vec<OsString>,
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
        let options = self.device.options();
        options.check()?;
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
        machine.memory_mib = self.memory;
        machine.cpus = self.cpus;
        machine.accelerator = self.accel;
        machine.qemu_arguments = self.qemu;
        Ok(torusdrive_vm::run(&machine, &Services(emulator))?.into())
    }
}

struct Services(Option<Emulator>);

impl Host for Services {
    fn booted(&self) {
        self.0.iter().for_each(Emulator::unlink_socket);
    }

    fn make_keys(&self, parameters: &str) -> Result<(), String> {
        let make = || keys::cached(parameters.parse()?);
        make().map(drop).map_err(|error| format!("{error:#}"))
    }
}
