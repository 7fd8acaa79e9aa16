//! NVMe commands, without their data pointers.

use std::iter;

use zerocopy::{IntoBytes, transmute};

use crate::{DataId, Descriptor, KeyId, KeySet, Lba, Prices, RegisterName, raw};

pub(crate) const INTERCEPT_FLAG: u32 = 1 << 8;
pub(crate) const CHECK_FLAG: u32 = 1 << 9;

/// A vendor log page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogPage {
    /// See [`crate::Capabilities`].
    Capabilities = 0xD0,
    /// See [`crate::Counters`].
    Counters = 0xD1,
    /// See [`crate::Fault`].
    Fault = 0xD2,
    /// See [`crate::StoredResult`].
    StoredResult = 0xD3,
}

/// The program that a command runs, and the key set that it runs in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProgramName {
    /// The key set.
    pub key_id: KeyId,
    /// The program register.
    pub data_id: DataId,
}

/// How Execute takes its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// It loads them into their registers.
    Once = 0,
    /// They are columns, from which the program fetches.
    Scan = 1,
}

/// Which registers Release frees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReleaseScope {
    /// This one.
    Register(RegisterName),
    /// All of one key set.
    KeySet(KeyId),
    /// All of this host's.
    All,
}

/// A run of consecutive blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// The first block.
    pub lba: Lba,
    /// The number of blocks.
    pub blocks: u32,
}

impl Extent {
    /// Bytes in an entry of an extent list.
    pub const BYTES: usize = size_of::<raw::Extent>();

    /// The data of Load and Execute. `checksums` is empty, or for a [checked](Command::checked) command has one for
    /// each input: that of the input's whole register.
    pub fn encode_list<'a>(extents: impl IntoIterator<Item = &'a Self>, checksums: &[u32]) -> Vec<u8> {
        let entry = |(extent, &checksum): (&Self, _)| raw::Extent {
            lba: extent.lba.0,
            blocks: extent.blocks,
            checksum,
        };
        let entries = extents.into_iter().zip(checksums.iter().chain(iter::repeat(&0))).map(entry);
        entries.collect::<Vec<_>>().as_bytes().to_vec()
    }
}

/// The fields of a submission queue entry that a transport does not fill in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields have NVMe's names")]
pub struct Command {
    pub opcode: u8,
    pub nsid: u32,
    pub cdw2: u32,
    pub cdw3: u32,
    pub cdw10: u32,
    pub cdw11: u32,
    pub cdw12: u32,
    pub cdw13: u32,
    pub cdw14: u32,
    pub cdw15: u32,
}

impl Command {
    fn io(opcode: u8) -> Self {
        Self { opcode, nsid: 1, ..Self::default() }
    }

    fn on_blocks(opcode: u8, Extent { lba, blocks }: Extent) -> Self {
        assert!((1..=1 << 16).contains(&blocks), "a command covers 1 to 65,536 blocks, not {blocks}");
        Self { cdw10: lba.0 as u32, cdw11: (lba.0 >> 32) as u32, cdw12: blocks - 1, ..Self::io(opcode) }
    }

    pub(crate) fn vendor(opcode: u8, bytes: usize) -> Self {
        Self { cdw10: (bytes / 4) as u32, ..Self::io(opcode) }
    }

    fn naming(self, program: ProgramName) -> Self {
        Self { cdw2: program.data_id.0, cdw3: program.key_id.0, ..self }
    }

    fn on_register(self, name: RegisterName) -> Self {
        Self { cdw3: name.key_id.0, cdw12: name.kind as u32, cdw13: name.data_id.0, ..self }
    }

    /// Whether this I/O command is an intercepted or a vendor one. Those wait for programs, which may take any time.
    pub fn reaches_engine(&self) -> bool {
        self.opcode >= 0x80 || self.cdw13 & INTERCEPT_FLAG != 0
    }

    /// Admin: Identify Controller, 4096 bytes.
    pub fn identify_controller() -> Self {
        Self { opcode: 0x06, cdw10: 1, ..Self::default() }
    }

    /// Admin: Identify Controller for the NVM command set, 4096 bytes. A drive from before NVMe 2.0 may refuse it.
    pub fn identify_command_set() -> Self {
        Self { cdw10: 6, ..Self::identify_controller() }
    }

    /// Admin: Identify Namespace, 4096 bytes.
    pub fn identify_namespace() -> Self {
        Self::io(0x06)
    }

    /// Admin: Get Log Page, for the first `bytes` bytes (4 to 4096).
    pub fn get_log_page(page: LogPage, bytes: usize) -> Self {
        let cdw10 = page as u32 | (bytes as u32 / 4 - 1) << 16;
        Self { opcode: 0x02, nsid: u32::MAX, cdw10, ..Self::default() }
    }

    /// Admin: Format NVM, which erases the namespace and gives it the LBA format with this index (0 to 15).
    /// Metadata, if the format has any, goes in a separate buffer.
    pub fn format_nvm(lba_format: u8) -> Self {
        assert!(lba_format < 16, "a namespace has 16 LBA formats at most, so none has index {lba_format}");
        Self { cdw10: lba_format.into(), ..Self::io(0x80) }
    }

    /// Admin: Set Features, which takes or gives up the claim on a shared drive's store.
    pub fn claim(wanted: bool) -> Self {
        Self { opcode: 0x09, cdw10: 0xC0, cdw11: wanted.into(), ..Self::default() }
    }

    /// Flush.
    pub fn flush() -> Self {
        Self::io(0x00)
    }

    /// An ordinary Write. Panics unless the extent has 1 to 65,536 blocks.
    pub fn write(extent: Extent) -> Self {
        Self::on_blocks(0x01, extent)
    }

    /// An ordinary Read. Panics unless the extent has 1 to 65,536 blocks.
    pub fn read(extent: Extent) -> Self {
        Self::on_blocks(0x02, extent)
    }

    /// Write Zeroes, with DEAC if `deallocate`. Panics unless the extent has 1 to 65,536 blocks.
    pub fn write_zeroes(extent: Extent, deallocate: bool) -> Self {
        let command = Self::on_blocks(0x08, extent);
        Self { cdw12: command.cdw12 | u32::from(deallocate) << 25, ..command }
    }

    /// This Read or Write with the intercept flag. `program` matters only if the extent runs one.
    pub fn intercepted(self, program: ProgramName) -> Self {
        Self { cdw13: self.cdw13 | INTERCEPT_FLAG, ..self.naming(program) }
    }

    /// This Load, Execute or intercepted Read with the check flag, if `wanted`. A Read has its checksum in `cdw14`.
    pub fn checked(self, wanted: bool) -> Self {
        Self { cdw13: self.cdw13 | if wanted { CHECK_FLAG } else { 0 }, ..self }
    }

    /// Release.
    pub fn release(scope: ReleaseScope) -> Self {
        let command = Self::io(0x80);
        match scope {
            ReleaseScope::Register(name) => command.on_register(name),
            ReleaseScope::KeySet(key_id) => Self { cdw3: key_id.0, cdw14: 1, ..command },
            ReleaseScope::All => Self { cdw14: 2, ..command },
        }
    }

    /// Load, with a list of `extents` entries.
    pub fn load(extents: usize) -> Self {
        Self::vendor(0x81, extents * size_of::<raw::Extent>())
    }

    /// Execute, with a list of `inputs` entries and then `outputs` entries.
    pub fn execute(mode: Mode, program: ProgramName, inputs: usize, outputs: usize) -> Self {
        let command = Self::vendor(0x85, (inputs + outputs) * size_of::<raw::Extent>());
        Self { cdw12: inputs as u32, cdw14: mode as u32, ..command.naming(program) }
    }

    /// Execute Read, with room for `bytes` bytes of result (a multiple of 4).
    pub fn execute_read(program: ProgramName, bytes: usize) -> Self {
        Self::vendor(0x86, bytes).naming(program)
    }

    /// Query.
    pub fn query(name: RegisterName) -> Self {
        Self::vendor(0x8A, Descriptor::BYTES).on_register(name)
    }

    /// Prices.
    pub fn prices(key_set: &KeySet) -> Self {
        let [cdw12, cdw13, cdw14, cdw15, _, _, cdw11, ..]: [u32; 16] = transmute!(key_set.encode());
        Self { cdw11, cdw12, cdw13, cdw14, cdw15, ..Self::vendor(0x8E, Prices::BYTES) }
    }

    /// Ring Prices, for a loaded ring program of so many instructions.
    pub fn ring_prices(program: ProgramName, instructions: usize) -> Self {
        Self::vendor(0x92, Prices::ring_bytes(instructions)).naming(program)
    }
}
