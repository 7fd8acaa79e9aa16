//! The protocol's commands, typed.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::Duration;

use torusdrive_protocol::{
    BLOCK_BYTES, Cached, CachedExtent, CachedName, Capabilities, Command, Counters, Cycles, Descriptor,
    Extent, Fault, Feature, FormatError, KeySet, LogPage, MAX_CLUSTER_BYTES, Mode, Prices, ProgramName,
    Register, RegisterName, ReleaseScope, Status, StoredResult,
};
use zerocopy::FromBytes;

use crate::identity::{ControllerPage, NamespacePage};
use crate::traffic::Counted;
use crate::{Completion, Data, Error, Identity, Queue, Traffic, Transport, identity};

/// A handle to a drive that has shown itself to be a torusdrive. Clones share the connection.
///
/// Buffers of Reads and Writes are whole blocks. Commands that reach the engine return their device time.
#[derive(Clone)]
pub struct Drive(Arc<Shared>);

struct Shared {
    transport: Counted,
    identity: Identity,
    capabilities: Capabilities,
    max_transfer: usize,
    /// Cleared if the drive turns out to refuse Write Zeroes.
    takes_write_zeroes: AtomicBool,
}

impl Drive {
    /// Reads the drive's identity and capabilities, and refuses any other kind of drive. Writes nothing.
    pub fn new(transport: impl Transport + 'static) -> Result<Self, Error> {
        let controller: ControllerPage = identify(&transport, Command::identify_controller())?;
        let not_ours = || Error::NotOurs { model: controller.model() };
        let capabilities = match log_page(&transport, LogPage::Capabilities, Capabilities::BYTES) {
            Ok(page) => match Capabilities::decode(&page) {
                Err(FormatError::Magic { .. }) => return Err(not_ours()),
                other => other.map_err(Error::Reply)?,
            },
            Err(Error::Refused { .. }) => return Err(not_ours()),
            Err(error) => return Err(error),
        };

        let namespace = identify(&transport, Command::identify_namespace())?;
        let command_set = match identify(&transport, Command::identify_command_set()) {
            Err(Error::Refused { .. }) => None,
            other => Some(other?),
        };
        let identity = Identity::decode(&controller, command_set.as_ref(), &namespace)?;
        let max_transfer = transport.max_transfer().min(identity.max_transfer) / BLOCK_BYTES * BLOCK_BYTES;
        // A sample of up to a cluster must move in the one command that computes on it.
        if max_transfer < MAX_CLUSTER_BYTES as usize {
            let reason =
                format!("a command carries only {max_transfer} bytes, and must carry {MAX_CLUSTER_BYTES}");
            return Err(Error::unusable(reason));
        }
        let (transport, takes_write_zeroes) = (Counted::new(transport), identity.has_write_zeroes.into());
        Ok(Self(Arc::new(Shared { transport, identity, capabilities, max_transfer, takes_write_zeroes })))
    }

    /// The drive's names and size.
    pub fn identity(&self) -> &Identity {
        &self.0.identity
    }

    /// What the board can do.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// The transport, for commands that have no method here.
    pub fn transport(&self) -> &dyn Transport {
        &self.0.transport
    }

    /// The I/O commands of this handle and its clones.
    pub fn traffic(&self) -> Traffic {
        self.0.transport.traffic()
    }

    /// Makes this connection the only one that may write, until it ends or `wanted` is false. A drive on PCIe that
    /// does not list the claim is sent nothing: on other makes of SSD, the claim's feature id has other meanings.
    pub fn claim(&self, wanted: bool) -> Result<(), Error> {
        match self.capabilities().has(Feature::Claim) {
            false if wanted && self.identity().is_on_fabric => {
                return Err(Error::unusable(
                    "it is on a fabric and does not list the claim, so two hosts could damage its store; upgrade \
                     its torusdrive-emu or its firmware",
                ));
            }
            false => return Ok(()),
            true => {}
        }
        // The commands of a host that has just gone take a moment to end.
        for _ in 0..20 {
            match self.transport().submit(Queue::Admin, &Command::claim(wanted), Data::None)?.status {
                Status::SUCCESS => return Ok(()),
                Status::RESERVATION_CONFLICT => thread::sleep(Duration::from_millis(100)),
                status => return Err(Error::Refused { command: "a claim", status, detail: String::new() }),
            }
        }
        Err(Error::Busy { device: format!("the drive {}", self.identity().serial) })
    }

    /// Reads the counters. It does not wait for a running program.
    pub fn counters(&self) -> Result<Counters, Error> {
        Counters::decode(&log_page(self.transport(), LogPage::Counters, Counters::BYTES)?)
            .map_err(Error::Reply)
    }

    /// Whether Identify proves that every block reads as zero. If it does not, the namespace may still be blank.
    pub fn is_known_blank(&self) -> Result<bool, Error> {
        Ok(identify::<NamespacePage>(self.transport(), Command::identify_namespace())?.proves_blank())
    }

    /// Loads stored extents into their registers, in as many commands as the list needs. A register is loaded only if
    /// it has the checksum that is given with its extents. `checksums` has one for each extent, or is empty for no
    /// check. A check needs [`Feature::Checksums`].
    pub fn load(&self, extents: &[Extent], checksums: &[u32]) -> Result<Cycles, Error> {
        let most = (self.capabilities().max_list_extents as usize).min(self.0.max_transfer / Extent::BYTES);
        let mut checksums = checksums.chunks(most);
        let load = |list: &[Extent]| {
            self.on_list("Load", Command::load(list.len()), list, checksums.next().unwrap_or_default())
        };
        extents.chunks(most).map(load).sum()
    }

    /// Runs a program on stored `inputs`, and stores its result in `outputs`. A scan's `inputs` have each column's
    /// extents whole and in order. `checksums` is as in [`Drive::load`].
    pub fn execute(
        &self,
        mode: Mode,
        program: ProgramName,
        inputs: &[Extent],
        checksums: &[u32],
        outputs: &[Extent],
    ) -> Result<Cycles, Error> {
        let name = if mode == Mode::Scan { "a scan" } else { "Execute" };
        let command = Command::execute(mode, program, inputs.len(), outputs.len());
        self.on_list(name, command, inputs.iter().chain(outputs), checksums)
    }

    /// Describes what the latest Execute or Compute-on-Write has stored. It needs [`Feature::Checksums`].
    pub fn stored_result(&self) -> Result<StoredResult, Error> {
        StoredResult::decode(&log_page(self.transport(), LogPage::StoredResult, StoredResult::BYTES)?)
            .map_err(Error::Reply)
    }

    /// The most extents in a scan: the board's limit, or fewer if one command cannot carry so long a list.
    pub fn max_scan_extents(&self) -> u32 {
        self.capabilities().max_scan_extents.min((self.0.max_transfer / Extent::BYTES) as u32)
    }

    /// What work would cost with this key set. It needs no keys.
    pub fn prices(&self, key_set: &KeySet) -> Result<Prices, Error> {
        let mut bytes = [0; Prices::BYTES];
        self.engine("Prices", &Command::prices(key_set), Data::FromDrive(&mut bytes))?;
        Prices::decode(&bytes).map_err(Error::Reply)
    }

    /// What each of the instructions of a loaded ring program would cost. It needs [`Feature::RingPrices`].
    pub fn ring_prices(&self, program: ProgramName, instructions: usize) -> Result<Prices, Error> {
        let mut bytes = vec![0; Prices::ring_bytes(instructions)];
        if bytes.len() > self.0.max_transfer {
            let limit = format!("at most {} for the prices of a program", self.0.max_transfer);
            return Err(Error::Length { bytes: bytes.len(), limit });
        }
        self.engine(
            "Ring Prices",
            &Command::ring_prices(program, instructions),
            Data::FromDrive(&mut bytes),
        )?;
        Prices::decode_ring(&bytes).map_err(Error::Reply)
    }

    /// Runs a program on the registers as they are, and fills `result`, whose length is a multiple of 4.
    pub fn execute_read(&self, program: ProgramName, result: &mut [u8]) -> Result<Cycles, Error> {
        if !result.len().is_multiple_of(4) {
            return Err(Error::Length { bytes: result.len(), limit: "a multiple of 4".to_owned() });
        }
        self.engine("Execute Read", &Command::execute_read(program, result.len()), Data::FromDrive(result))
    }

    /// Checks a register in the key cache, for [`Drive::write_cached`]. Both need [`Feature::KeyCache`].
    pub fn find_cached(&self, name: CachedName) -> Result<Cached, Error> {
        let mut bytes = [0; Cached::BYTES];
        self.engine("Find Cached", &Command::find_cached(name), Data::FromDrive(&mut bytes))?;
        Cached::decode(&bytes).map_err(Error::Reply)
    }

    /// Stores and loads extents of the register that was last found, as the host's own Writes would.
    pub fn write_cached(&self, name: CachedName, extents: &[CachedExtent]) -> Result<Cycles, Error> {
        let list = CachedExtent::encode_list(extents);
        self.engine("Write Cached", &Command::write_cached(name, extents.len()), Data::ToDrive(&list))
    }

    /// Frees registers.
    pub fn release(&self, scope: ReleaseScope) -> Result<Cycles, Error> {
        self.engine("Release", &Command::release(scope), Data::None)
    }

    /// Describes a register, if all of it is loaded.
    pub fn query(&self, name: RegisterName) -> Result<Option<Register>, Error> {
        let mut bytes = [0; Descriptor::BYTES];
        match self.engine("Query", &Command::query(name), Data::FromDrive(&mut bytes)) {
            Ok(_) => Ok(Some(Descriptor::decode(&bytes).map_err(Error::Reply)?.register)),
            Err(Error::Refused {
                status: Status::MISSING_REGISTER | Status::INCOMPLETE_REGISTER, ..
            }) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The most data in one command, for both the drive and its transport.
    pub fn max_transfer(&self) -> usize {
        self.0.max_transfer
    }

    pub(crate) fn takes_write_zeroes(&self) -> &AtomicBool {
        &self.0.takes_write_zeroes
    }

    fn on_list<'a>(
        &self,
        name: &'static str,
        command: Command,
        extents: impl IntoIterator<Item = &'a Extent>,
        checksums: &[u32],
    ) -> Result<Cycles, Error> {
        let list = Extent::encode_list(extents, checksums);
        self.engine(name, &command.checked(!checksums.is_empty()), Data::ToDrive(&list))
    }

    fn engine(&self, name: &'static str, command: &Command, data: Data<'_>) -> Result<Cycles, Error> {
        self.engine_outcome(name, self.transport().submit(Queue::Io, command, data)?)
    }

    pub(crate) fn engine_outcome(&self, name: &'static str, completion: Completion) -> Result<Cycles, Error> {
        if completion.status == Status::SUCCESS {
            return Ok(Cycles(completion.result));
        }
        // The page explains an older fault if this command never reached the engine.
        let detail = log_page(self.transport(), LogPage::Fault, Fault::BYTES)
            .ok()
            .and_then(|page| Fault::decode(&page).ok())
            .filter(|fault| fault.status == completion.status)
            .map_or_else(String::new, |fault| fault.message);
        Err(Error::Refused { command: name, status: completion.status, detail })
    }
}

fn log_page(transport: &dyn Transport, page: LogPage, bytes: usize) -> Result<Vec<u8>, Error> {
    fetch(transport, "Get Log Page", &Command::get_log_page(page, bytes), bytes)
}

fn fetch(
    transport: &dyn Transport,
    name: &'static str,
    command: &Command,
    bytes: usize,
) -> Result<Vec<u8>, Error> {
    let mut page = vec![0; bytes];
    transport.submit(Queue::Admin, command, Data::FromDrive(&mut page))?.require(name)?;
    Ok(page)
}

fn identify<Page: FromBytes>(transport: &dyn Transport, command: Command) -> Result<Page, Error> {
    let bytes = fetch(transport, "Identify", &command, identity::PAGE_BYTES)?;
    Ok(Page::read_from_prefix(&bytes).expect("each structure fits its page").0)
}
