//! The protocol's commands, typed.

use std::sync::Arc;

use torusdrive_protocol::{
    BLOCK_BYTES, Capabilities, Command, Counters, Cycles, Descriptor, Extent, Fault, FormatError, Lba,
    LogPage, PORTABLE_EXTENT_BYTES, ProgramName, Register, RegisterName, ReleaseScope, Status,
};

use crate::{Data, Error, Queue, Transport};

/// What Identify says of a drive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// The model number.
    pub model: String,
    /// The serial number.
    pub serial: String,
    /// The firmware revision.
    pub firmware: String,
    /// Blocks in the namespace.
    pub blocks: u64,
}

/// A handle to a drive that has shown itself to be a torusdrive. Clones share the connection.
///
/// Buffers of Reads and Writes are whole blocks. Commands that reach the engine return their device time.
#[derive(Clone)]
pub struct Drive(Arc<Shared>);

struct Shared {
    transport: Box<dyn Transport>,
    identity: Identity,
    capabilities: Capabilities,
    max_transfer: usize,
}

impl Drive {
    /// Reads the drive's identity and capabilities, and refuses any other kind of drive. Writes nothing.
    pub fn new(transport: impl Transport + 'static) -> Result<Self, Error> {
        let controller = fetch(&transport, "Identify", &Command::identify_controller(), 4096)?;
        let text =
            |at: usize, bytes: usize| controller[at..][..bytes].trim_ascii().escape_ascii().to_string();
        let model = text(24, 40);
        let capabilities = match log_page(&transport, LogPage::Capabilities, Capabilities::BYTES) {
            Ok(page) => match Capabilities::decode(&page) {
                Err(FormatError::Magic { .. }) => return Err(Error::NotOurs { model }),
                other => other.map_err(Error::Reply)?,
            },
            Err(Error::Refused { .. }) => return Err(Error::NotOurs { model }),
            Err(error) => return Err(error),
        };

        let namespace = fetch(&transport, "Identify", &Command::identify_namespace(), 4096)?;
        let format = &namespace[128 + 4 * usize::from(namespace[26] & 0xF)..][..3];
        if format != [0, 0, BLOCK_BYTES.ilog2() as u8] {
            return Err(Error::unusable("its namespace does not have 4096-byte blocks without metadata"));
        }
        let blocks = u64::from_le_bytes(*namespace.first_chunk().expect("a whole page"));
        let drive_limit = match controller[77] {
            mdts @ 1..=16 => 4096 << mdts,
            _ => BLOCK_BYTES << 16,
        };
        let max_transfer = transport.max_transfer().min(drive_limit) / BLOCK_BYTES * BLOCK_BYTES;
        if max_transfer < PORTABLE_EXTENT_BYTES {
            return Err(Error::unusable(format!("a command carries only {max_transfer} bytes, not 256 KiB")));
        }
        let identity = Identity { model, serial: text(4, 20), firmware: text(64, 8), blocks };
        Ok(Self(Arc::new(Shared { transport: Box::new(transport), identity, capabilities, max_transfer })))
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
        &*self.0.transport
    }

    /// Reads the counters. It does not wait for a running program.
    pub fn counters(&self) -> Result<Counters, Error> {
        Counters::decode(&log_page(self.transport(), LogPage::Counters, Counters::BYTES)?)
            .map_err(Error::Reply)
    }

    /// The namespace's utilization: the blocks that have been written and not deallocated, or more.
    pub fn blocks_in_use(&self) -> Result<u64, Error> {
        let namespace = fetch(self.transport(), "Identify", &Command::identify_namespace(), 4096)?;
        Ok(u64::from_le_bytes(*namespace[16..].first_chunk().expect("a whole page")))
    }

    /// Ordinary Reads, as many as `buffer` needs.
    pub fn read(&self, lba: Lba, buffer: &mut [u8]) -> Result<(), Error> {
        for (index, part) in buffer.chunks_mut(self.0.max_transfer).enumerate() {
            let extent = self.extent(self.part_start(lba, index), part.len())?;
            self.ordinary("Read", &Command::read(extent), Data::FromDrive(part))?;
        }
        Ok(())
    }

    /// Ordinary Writes, as many as `data` needs.
    pub fn write(&self, lba: Lba, data: &[u8]) -> Result<(), Error> {
        self.extent(lba, BLOCK_BYTES + data.len() % BLOCK_BYTES)?;
        for (index, part) in data.chunks(self.0.max_transfer).enumerate() {
            let extent = self.extent(self.part_start(lba, index), part.len())?;
            self.ordinary("Write", &Command::write(extent), Data::ToDrive(part))?;
        }
        Ok(())
    }

    /// Makes any number of blocks read as zero, and lets the drive deallocate them.
    pub fn write_zeroes(&self, lba: Lba, blocks: u64) -> Result<(), Error> {
        const MOST: u64 = 1 << 16;
        (0..blocks).step_by(MOST as usize).try_for_each(|done| {
            let extent =
                Extent { lba: Lba(lba.0.saturating_add(done)), blocks: (blocks - done).min(MOST) as u32 };
            self.ordinary("Write Zeroes", &Command::write_zeroes(extent), Data::None)
        })
    }

    /// Makes all completed writes durable.
    pub fn flush(&self) -> Result<(), Error> {
        self.ordinary("Flush", &Command::flush(), Data::None)
    }

    /// One intercepted Read of the extent at `lba`: it loads the extent, and may Compute-on-Read.
    pub fn read_intercepted(
        &self,
        lba: Lba,
        buffer: &mut [u8],
        program: ProgramName,
    ) -> Result<Cycles, Error> {
        let command = Command::read(self.extent(lba, buffer.len())?).intercepted(program);
        self.engine("an intercepted Read", &command, Data::FromDrive(buffer))
    }

    /// One intercepted Write of the extent at `lba`: it loads the extent, and may Compute-on-Write.
    pub fn write_intercepted(&self, lba: Lba, data: &[u8], program: ProgramName) -> Result<Cycles, Error> {
        let command = Command::write(self.extent(lba, data.len())?).intercepted(program);
        self.engine("an intercepted Write", &command, Data::ToDrive(data))
    }

    /// Loads stored extents into their registers, in as many commands as the list needs.
    pub fn load(&self, extents: &[Extent]) -> Result<Cycles, Error> {
        let most = (self.capabilities().max_list_extents as usize).min(self.0.max_transfer / 16);
        extents
            .chunks(most)
            .map(|list| {
                self.engine("Load", &Command::load(list.len()), Data::ToDrive(&Extent::encode_list(list)))
            })
            .sum()
    }

    /// Loads `inputs`, runs a program and stores its result in `outputs`.
    pub fn execute(
        &self,
        program: ProgramName,
        inputs: &[Extent],
        outputs: &[Extent],
    ) -> Result<Cycles, Error> {
        let list = Extent::encode_list(inputs.iter().chain(outputs));
        self.engine("Execute", &Command::execute(program, inputs.len(), outputs.len()), Data::ToDrive(&list))
    }

    /// Runs a program on the registers as they are, and fills `result`, whose length is a multiple of 4.
    pub fn execute_read(&self, program: ProgramName, result: &mut [u8]) -> Result<Cycles, Error> {
        if !result.len().is_multiple_of(4) {
            return Err(Error::Length { bytes: result.len(), limit: "a multiple of 4".to_owned() });
        }
        self.engine("Execute Read", &Command::execute_read(program, result.len()), Data::FromDrive(result))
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

    fn part_start(&self, lba: Lba, index: usize) -> Lba {
        Lba(lba.0.saturating_add((index * self.0.max_transfer / BLOCK_BYTES) as u64))
    }

    fn extent(&self, lba: Lba, bytes: usize) -> Result<Extent, Error> {
        if !(1..=self.0.max_transfer).contains(&bytes) || !bytes.is_multiple_of(BLOCK_BYTES) {
            let limit = format!("whole blocks of {BLOCK_BYTES}, up to {} bytes", self.0.max_transfer);
            return Err(Error::Length { bytes, limit });
        }
        Ok(Extent { lba, blocks: (bytes / BLOCK_BYTES) as u32 })
    }

    fn ordinary(&self, name: &'static str, command: &Command, data: Data<'_>) -> Result<(), Error> {
        match self.transport().submit(Queue::Io, command, data)?.status {
            Status::SUCCESS => Ok(()),
            status => Err(Error::Refused { command: name, status, detail: String::new() }),
        }
    }

    fn engine(&self, name: &'static str, command: &Command, data: Data<'_>) -> Result<Cycles, Error> {
        let completion = self.transport().submit(Queue::Io, command, data)?;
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
    match transport.submit(Queue::Admin, command, Data::FromDrive(&mut page))?.status {
        Status::SUCCESS => Ok(page),
        status => Err(Error::Refused { command: name, status, detail: String::new() }),
    }
}
