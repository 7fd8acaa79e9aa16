//! The options that shape a guest, and what a guest needs from this process.

use std::ffi::OsString;
use std::sync::Mutex;

use anyhow::bail;
use torusdrive::crypto::KeyCache;
use torusdrive::protocol::DataId;
use torusdrive::{Address, Emulator, KeyFolder, Options, Parameters};
use torusdrive_vm::{Driver, Host, Machine};

use crate::keys;

#[derive(clap::Args)]
#[command(next_help_heading = "Guest")]
pub struct Guest {
    /// The NVMe driver that the guest binds the drive to. In the guest, `torusdrive-driver` switches it [default:
    /// linux]
    #[arg(long, value_parser = ["linux", "spdk"])]
    pub driver: Option<String>,
    /// Give the guest an IOMMU that translates the drive's DMA, as most real hosts have
    #[arg(long)]
    iommu: bool,
    /// The guest's RAM in MiB [default: 1024]
    #[arg(long, value_name = "MIB", value_parser = clap::value_parser!(u32).range(256..))]
    memory: Option<u32>,
    /// The number of processors in the guest [default: as many as the host has, up to 8]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=255))]
    cpus: Option<u32>,
    /// QEMU's accelerator [default: kvm where it works]
    #[arg(long, value_parser = ["kvm", "tcg"])]
    accel: Option<String>,
    /// Pass one more argument to QEMU (repeatable)
    #[arg(long, value_name = "ARGUMENT", allow_hyphen_values = true)]
    pub qemu: Vec<OsString>,
}

impl Guest {
    /// Starts the drive's emulator, unless the user has started one, and describes a machine that attaches it.
    pub fn prepare(&self, options: &Options) -> anyhow::Result<(Machine, Services)> {
        let (socket, emulator) = match &options.address {
            Address::Emulator => {
                let emulator = Emulator::start(&options.emulator)?;
                (emulator.socket().to_owned(), Some(emulator))
            }
            Address::VfioUser(socket) => (socket.clone(), None),
            other => {
                bail!("a VM attaches emu or vfio-user:PATH, not {other}; choose one of those with --device")
            }
        };
        let mut machine = Machine::new(socket, KeyFolder::cache_root()?);
        machine.prepared_keys =
            KeyCache::of_user()?.map(|cache| (cache.path().into(), KeyCache::IN_GUEST.into()));
        machine.driver = if self.driver.as_deref() == Some("spdk") { Driver::Spdk } else { Driver::Linux };
        machine.iommu = self.iommu;
        machine.memory_mib = self.memory.unwrap_or(machine.memory_mib);
        machine.cpus = self.cpus;
        machine.accelerator = self.accel.clone();
        machine.qemu_arguments = self.qemu.clone();
        Ok((machine, Services(Mutex::new(emulator))))
    }
}

/// It holds the guest's private emulator, if there is one.
pub struct Services(Mutex<Option<Emulator>>);

impl Services {
    fn with_emulator<T>(&self, action: impl FnOnce(&mut Emulator) -> T) -> Option<T> {
        self.0.lock().ok()?.as_mut().map(action)
    }
}

impl Host for Services {
    fn booted(&self) {
        self.with_emulator(|emulator| emulator.unlink_socket());
    }

    fn reason_to_stop(&self) -> Option<String> {
        let status = self.with_emulator(Emulator::exit_status)??;
        Some(format!("the emulator ended ({status}), so the VM was stopped"))
    }

    fn make_keys(&self, request: &str) -> Result<(), String> {
        let serve = || match request.split(' ').collect::<Vec<_>>()[..] {
            [parameters, name, data_id] => {
                cache_own_key(parameters.parse()?, name.parse()?, DataId(data_id.parse()?))
            }
            _ => keys::own(request.parse()?).map(drop),
        };
        serve().map_err(|error| format!("{error:#}"))
    }
}

/// Prepares a register of the user's own key, if that is the key that the guest has.
fn cache_own_key(parameters: Parameters, name: u128, data_id: DataId) -> anyhow::Result<()> {
    let key = KeyFolder::cached(parameters)?.evaluation_for(parameters.key_set())?;
    let is_register = [DataId::BKNTT, DataId::KSK, DataId::PRVKSKNTT].contains(&data_id);
    match KeyCache::of_user()?.and_then(|cache| cache.place_of(&key)) {
        Some(cached) if is_register && cached.name(data_id).key == name => Ok(cached.make(data_id)?),
        _ => bail!("that is not one of the user's own keys"),
    }
}
