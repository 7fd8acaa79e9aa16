//! What work would cost on a board.

use zerocopy::{FromZeros, IntoBytes};

use crate::error::require;
use crate::{Cycles, FormatError, Instruction, Opcode, raw};

const WHAT: &str = "price list";
/// The fields before the instructions' prices, which both commands' answers have.
const SHARED_BYTES: usize = std::mem::offset_of!(raw::Prices, instructions);

/// A board's answer to Prices, for one key set, or to Ring Prices, for one program. It leaves out paging.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prices {
    /// Taking a command that uses the store, with the read of the superblock.
    pub command: Cycles,
    /// Starting a program.
    pub run: Cycles,
    /// Checking one instruction of a program, before each run.
    pub check: Cycles,
    /// Checking an extent's descriptor, and entering it in its register or its column.
    pub extent: Cycles,
    /// Making and freeing the working copy of a sample that the program writes.
    pub copy: Cycles,
    /// On a board whose bootstraps run beside its firmware, what one more full batch adds to a stream of them. The price
    /// of a bootstrap is then the time of a lone one.
    pub batch: Option<Cycles>,
    /// Reading an extent's descriptor in layout 0.
    pub descriptor: Cycles,
    /// Between the SSD and main memory.
    pub ssd: Link,
    /// Between the host and main memory.
    pub host: Link,
    /// Whether the platform paper has no figure for this board and key set.
    pub extrapolated: bool,
    list: List,
}

/// The cycles of instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
enum List {
    /// For any program of a key set.
    ByOpcode { instructions: Vec<u64>, circuit_bootstrap: Vec<u64>, lookup: Vec<u64> },
    /// For each instruction of one program, in order.
    ByPlace(Vec<u64>),
}

/// The cost of a way that data takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// What every transfer takes.
    pub latency: Cycles,
    /// The rate, which is not 0.
    pub bytes_per_second: u64,
}

impl Link {
    /// The time of some transfers that move `bytes` in all, on a clock of `clock_hz`.
    pub fn seconds(&self, transfers: u64, bytes: u64, clock_hz: u64) -> f64 {
        transfers as f64 * self.latency.seconds(clock_hz) + bytes as f64 / self.bytes_per_second as f64
    }
}

impl Prices {
    /// Bytes in the answer to Prices.
    pub const BYTES: usize = size_of::<raw::Prices>();

    /// Bytes in the answer to Ring Prices, for a program of so many instructions.
    pub fn ring_bytes(instructions: usize) -> usize {
        SHARED_BYTES + size_of::<u64>() * (3 + instructions)
    }

    /// Reads the answer to Prices.
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        let raw: raw::Prices = raw::read(WHAT, bytes)?;
        let list = List::ByOpcode {
            instructions: [raw.instructions, raw.later_instructions].concat(),
            circuit_bootstrap: raw.circuit_bootstrap.into(),
            lookup: raw.lookup.into(),
        };
        Self::new(&raw, list)
    }

    /// Reads the answer to Ring Prices.
    pub fn decode_ring(bytes: &[u8]) -> Result<Self, FormatError> {
        let head: [u8; SHARED_BYTES + 3 * size_of::<u64>()] = raw::read(WHAT, bytes)?;
        let mut raw = raw::Prices::new_zeroed();
        raw.as_mut_bytes()[..SHARED_BYTES].copy_from_slice(&head[..SHARED_BYTES]);
        let mut cycles = bytes[SHARED_BYTES..].as_chunks().0.iter().copied().map(u64::from_le_bytes);
        [raw.check_cycles, raw.extent_cycles, raw.copy_cycles] =
            std::array::from_fn(|_| cycles.next().unwrap_or_default());
        Self::new(&raw, List::ByPlace(cycles.collect()))
    }

    fn new(raw: &raw::Prices, list: List) -> Result<Self, FormatError> {
        let link = |field, latency, bytes_per_second: u64| {
            require(bytes_per_second > 0, WHAT, field, bytes_per_second)
                .map(|()| Link { latency: Cycles(latency), bytes_per_second })
        };
        Ok(Self {
            command: Cycles(raw.command_cycles),
            run: Cycles(raw.run_cycles),
            check: Cycles(raw.check_cycles),
            extent: Cycles(raw.extent_cycles),
            copy: Cycles(raw.copy_cycles),
            batch: (raw.batch_cycles != 0).then_some(Cycles(raw.batch_cycles)),
            descriptor: Cycles(raw.descriptor_cycles),
            ssd: link("SSD rate", raw.ssd_cycles, raw.ssd_bytes_per_second)?,
            host: link("host rate", raw.host_cycles, raw.host_bytes_per_second)?,
            extrapolated: raw.extrapolated != 0,
            list,
        })
    }

    /// Takes the prices of `unpack` and `pack` from the answer for the compression keys' key set.
    pub fn with_compression(mut self, other: &Self) -> Self {
        if let (List::ByOpcode { instructions, .. }, List::ByOpcode { instructions: others, .. }) =
            (&mut self.list, &other.list)
        {
            for opcode in [Opcode::Unpack, Opcode::Pack] {
                instructions[opcode as usize] = others[opcode as usize];
            }
        }
        self
    }

    /// The time of the instruction at this place in its program, from 0, without a scan's reads of the SSD. It is 0
    /// for one that does not run.
    pub fn of(&self, place: usize, instruction: &Instruction) -> Cycles {
        let by_count = |count: u8| usize::from(count).checked_sub(1);
        let (prices, index) = match (&self.list, *instruction) {
            (List::ByPlace(prices), _) => (prices, Some(place)),
            (List::ByOpcode { circuit_bootstrap, .. }, Instruction::CircuitBootstrap { count, .. }) => {
                (circuit_bootstrap, by_count(count))
            }
            (List::ByOpcode { lookup, .. }, Instruction::Lookup { bits, .. }) => (lookup, by_count(bits)),
            (List::ByOpcode { instructions, .. }, _) => (instructions, Some(instruction.opcode() as usize)),
        };
        Cycles(index.and_then(|index| prices.get(index)).copied().unwrap_or(0))
    }
}
