//! From an address to a drive.

use std::env;

use torusdrive_protocol::Command;
use torusdrive_store::Format;
use torusdrive_transport::{
    self as transport, Completion, Data, Drive, LinuxPassthrough, Queue, Transport, VfioUser,
};

use crate::spdk::SpdkNvme;
use crate::{Address, Emulator, EmulatorOptions, Error};

/// Which drive to use, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Where it is.
    pub address: Address,
    /// How to start it, if it is a private emulator. For any other address these must be unset.
    pub emulator: EmulatorOptions,
    /// When a session formats it.
    pub format: Format,
}

impl Options {
    /// Takes the address from `TORUSDRIVE_DEVICE`, and a private emulator's fidelity from `TORUSDRIVE_FIDELITY`.
    pub fn from_env() -> Result<Self, Error> {
        let variable =
            |name| env::var_os(name).filter(|v| !v.is_empty()).map(|v| v.to_string_lossy().into_owned());
        let address = variable("TORUSDRIVE_DEVICE").map_or(Ok(Address::Emulator), |text| text.parse())?;
        let fidelity = variable("TORUSDRIVE_FIDELITY");
        Ok(Self {
            address,
            emulator: EmulatorOptions { fidelity, ..Default::default() },
            format: Format::default(),
        })
    }

    /// Fails if an emulator's option is set although no emulator will be started, or if its trace or waves
    /// would overwrite a file that it needs.
    pub fn check(&self) -> Result<(), Error> {
        match self.emulator.given().first() {
            Some((option, _)) if self.address != Address::Emulator => {
                Err(Error::NotEmulated { option, address: self.address.to_string() })
            }
            _ => self.emulator.check(),
        }
    }
}

/// Reaches a drive and checks that it is a torusdrive. It writes nothing.
pub fn connect(options: &Options) -> Result<Drive, Error> {
    options.check()?;
    Ok(match &options.address {
        Address::Emulator => {
            let emulator = Emulator::start(&options.emulator)?;
            let transport = VfioUser::connect(emulator.socket())?;
            emulator.unlink_socket();
            Drive::new(Private { transport, _emulator: emulator })
        }
        Address::VfioUser(path) => Drive::new(VfioUser::connect(path)?),
        Address::Linux(path) => Drive::new(LinuxPassthrough::open(path)?),
        Address::SpdkPcie(address) => Drive::new(SpdkNvme::connect(*address)?),
    }?)
}

/// A connection that owns its emulator. The fields drop in this order, so the drive is shut down first.
struct Private {
    transport: VfioUser,
    _emulator: Emulator,
}

impl Transport for Private {
    fn submit(
        &self,
        queue: Queue,
        command: &Command,
        data: Data<'_>,
    ) -> Result<Completion, transport::Error> {
        self.transport.submit(queue, command, data)
    }

    fn submit_with_metadata(
        &self,
        command: &Command,
        data: Data<'_>,
        metadata: Data<'_>,
    ) -> Result<Completion, transport::Error> {
        self.transport.submit_with_metadata(command, data, metadata)
    }

    fn max_transfer(&self) -> usize {
        self.transport.max_transfer()
    }
}
