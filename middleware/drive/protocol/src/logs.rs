//! The vendor log pages.

use std::fmt;

use crate::error::require;
use crate::{FormatError, KeySet, Status, raw};

/// What computes a drive's transforms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fidelity {
    /// A real board.
    Hardware = 0,
    /// An emulator that runs every transform on the RTL.
    Rtl = 1,
    /// An emulator that runs native kernels and replays a sample on the RTL.
    Lockstep = 2,
    /// An emulator that runs native kernels alone.
    Native = 3,
    /// An emulator that runs every block on the Verilated card, and the firmware on the card's soft cores. A drive
    /// reports it as [`Self::Rtl`] with a flag.
    Soc = 4,
}

impl Fidelity {
    /// The values of the capabilities page's fidelity byte.
    pub(crate) const BY_BYTE: [Self; 4] = [Self::Hardware, Self::Rtl, Self::Lockstep, Self::Native];

    /// Whether every transform is simulated cycle by cycle, which takes far more wall time than any other way.
    pub fn is_all_rtl(self) -> bool {
        matches!(self, Self::Rtl | Self::Soc)
    }
}

impl fmt::Display for Fidelity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["hardware", "rtl", "lockstep", "native", "soc"][*self as usize])
    }
}

/// Something that a drive may or may not do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Intercepted Read and Write.
    Intercept = 1,
    /// Load.
    Load = 2,
    /// Execute and Execute Read.
    Execute = 4,
    /// Release and Query.
    Release = 8,
    /// Descriptors in per-block metadata: [`crate::Layout::Metadata`].
    Metadata = 16,
    /// Samples that do not fit the board's memory go to a swap area.
    Paging = 32,
    /// Execute's mode 1, which streams stored columns through a program.
    Scan = 64,
    /// The Prices command.
    Prices = 128,
    /// The claim, by which one of several hosts gets the store to itself.
    Claim = 256,
    /// The check flag, and the log page with the checksum of a stored result.
    Checksums = 512,
    /// The Ring Prices command.
    RingPrices = 1024,
    /// Find Cached and Write Cached, which take keys from the cache of an emulator's machine.
    KeyCache = 2048,
}

impl Feature {
    /// Every feature that this release knows.
    pub const ALL: &[Self] = &[
        Self::Intercept,
        Self::Load,
        Self::Execute,
        Self::Release,
        Self::Metadata,
        Self::Paging,
        Self::Scan,
        Self::Prices,
        Self::Claim,
        Self::Checksums,
        Self::RingPrices,
        Self::KeyCache,
    ];
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [
            "intercept",
            "load",
            "execute",
            "release",
            "metadata",
            "paging",
            "scans",
            "prices",
            "claim",
            "checksums",
            "ring-prices",
            "key-cache",
        ];
        f.pad(names[(*self as u32).ilog2() as usize])
    }
}

/// The towers that a board takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RingLimits {
    /// The most moduli.
    pub moduli: u8,
    /// The most bits in one.
    pub modulus_bits: u8,
    /// The least log2 N.
    pub least_log_size: u8,
    /// The most.
    pub most_log_size: u8,
}

impl fmt::Display for RingLimits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [least, most] = [self.least_log_size, self.most_log_size].map(|log| 2f64.powi(log.into()));
        write!(
            f,
            "up to {} moduli of up to {} bits, with N from {least} to {most}",
            self.moduli, self.modulus_bits
        )
    }
}

/// What a board can do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Capabilities {
    /// The board's name.
    pub board: String,
    /// An emulator's SIMD level.
    pub kernels: String,
    /// What computes the transforms.
    pub fidelity: Fidelity,
    /// The rate of all cycle counts.
    pub clock_hz: u64,
    /// Room for registers.
    pub memory_bytes: u64,
    /// Room for paged-out samples.
    pub swap_bytes: u64,
    /// The largest extent.
    pub max_extent_bytes: u32,
    /// The most entries in an extent list.
    pub max_list_extents: u32,
    /// The most entries in a scan's extent list.
    pub max_scan_extents: u32,
    /// The largest program.
    pub max_program_bytes: u32,
    /// The most samples on the stack.
    pub stack_depth: u32,
    /// The most registers of one host.
    pub max_registers: u32,
    /// Whether an emulator holds each completion until its device time has passed.
    pub paced: bool,
    /// Whether an emulator's board is the platform paper's.
    pub paper_board: bool,
    /// Whether an emulator's clock rate comes from the user's vendor tools.
    pub vendor_clock: bool,
    /// Whether its power does.
    pub vendor_power: bool,
    /// Whether an emulator writes a trace or a waveform, which slows it.
    pub traced: bool,
    /// Whether the namespace's contents are lost at power-off.
    pub volatile: bool,
    /// A checksum of an emulator's board file, without its name, comments and layout. 0 on hardware.
    pub board_digest: u32,
    /// The threads of an emulator's kernels.
    pub threads: u32,
    /// In the NTT core, or 0 if not known.
    pub butterflies: u32,
    /// How many bootstraps the board runs in the time of one. It is at least 1.
    pub batch: u32,
    /// The power during a command, or 0 if not known.
    pub busy_milliwatts: u32,
    /// The power between commands, likewise.
    pub idle_milliwatts: u32,
    /// The towers that it takes, if it runs ring programs.
    pub rings: Option<RingLimits>,
    features: u32,
    instructions: [u8; 32],
    families: Vec<[[(&'static str, u64); 18]; 2]>,
}

impl Capabilities {
    /// Bytes in the log page.
    pub const BYTES: usize = size_of::<raw::Capabilities>();

    /// Reads the log page. [`FormatError::Magic`] means that the drive is not a torusdrive.
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        const WHAT: &str = "capabilities page";
        let raw: raw::Capabilities = raw::read_versioned(WHAT, &raw::CAPABILITIES_MAGIC, bytes)?;
        let families = usize::from(raw.family_count);
        require(usize::from(raw.fidelity) < Fidelity::BY_BYTE.len(), WHAT, "fidelity", raw.fidelity)?;
        require(families <= raw.families.len(), WHAT, "family count", raw.family_count)?;
        require(raw.clock_hz > 0, WHAT, "clock rate", raw.clock_hz)?;
        require(raw.max_list_extents > 0, WHAT, "extent list limit", raw.max_list_extents)?;
        Ok(Self {
            board: raw::text(&raw.board),
            kernels: raw::text(&raw.kernels),
            fidelity: match Fidelity::BY_BYTE[usize::from(raw.fidelity)] {
                Fidelity::Rtl if raw.flags & raw::FLAG_SOC != 0 => Fidelity::Soc,
                fidelity => fidelity,
            },
            clock_hz: raw.clock_hz,
            memory_bytes: raw.memory_bytes,
            swap_bytes: raw.swap_bytes,
            max_extent_bytes: raw.max_extent_bytes,
            max_list_extents: raw.max_list_extents,
            max_scan_extents: raw.max_scan_extents,
            max_program_bytes: raw.max_program_bytes,
            stack_depth: raw.stack_depth,
            max_registers: raw.max_registers,
            paced: raw.flags & raw::FLAG_PACED != 0,
            paper_board: raw.flags & raw::FLAG_PAPER_BOARD != 0,
            vendor_clock: raw.flags & raw::FLAG_VENDOR_CLOCK != 0,
            vendor_power: raw.flags & raw::FLAG_VENDOR_POWER != 0,
            traced: raw.flags & raw::FLAG_TRACED != 0,
            volatile: raw.flags & raw::FLAG_VOLATILE != 0,
            board_digest: raw.board_digest,
            threads: raw.threads,
            butterflies: raw.butterflies,
            batch: raw.batch.max(1),
            busy_milliwatts: raw.busy_milliwatts,
            idle_milliwatts: raw.idle_milliwatts,
            rings: (raw.ring_moduli != 0).then_some(RingLimits {
                moduli: raw.ring_moduli,
                modulus_bits: raw.ring_modulus_bits,
                least_log_size: raw.ring_least_log_size,
                most_log_size: raw.ring_most_log_size,
            }),
            features: raw.features,
            instructions: raw.instructions,
            families: raw.families[..families].iter().map(|ends| ends.map(|end| end.fields())).collect(),
        })
    }

    /// Whether no vendor's tool or real board vouches for the clock rate. The platform paper does not: it timed its
    /// authors' circuit, and not this project's RTL.
    pub fn clock_is_assumed(&self) -> bool {
        !(self.vendor_clock || self.fidelity == Fidelity::Hardware)
    }

    /// Whether the power is this board's own, and not that of the board that its file started from.
    pub fn power_is_valid(&self) -> bool {
        self.paper_board || self.vendor_power || self.fidelity == Fidelity::Hardware
    }

    /// Whether the board has this feature.
    pub fn has(&self, feature: Feature) -> bool {
        self.features & feature as u32 != 0
    }

    /// Whether the board runs the instruction with this opcode.
    pub fn runs(&self, opcode: u16) -> bool {
        self.instructions.get(usize::from(opcode / 8)).is_some_and(|bits| bits >> (opcode % 8) & 1 != 0)
    }

    /// Whether the board lists this key set.
    pub fn takes(&self, key_set: &KeySet) -> bool {
        let fields = key_set.to_raw().fields();
        self.families
            .iter()
            .any(|[least, most]| (0..fields.len()).all(|i| (least[i].1..=most[i].1).contains(&fields[i].1)))
    }
}

macro_rules! counters {
    (grow { $($(#[$grow_doc:meta])* $grow:ident,)* } now { $($(#[$now_doc:meta])* $now:ident,)* }) => {
        /// What a drive has done for this host.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Counters {
            $($(#[$grow_doc])* pub $grow: u64,)*
            $($(#[$now_doc])* pub $now: u64,)*
        }

        impl Counters {
            /// Reads the log page.
            pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
                let raw: raw::Counters = raw::read("counters page", bytes)?;
                Ok(Self { $($grow: raw.$grow,)* $($now: raw.$now,)* })
            }

            /// What was added since `earlier`. The clock rate and the present state are kept as they are.
            pub fn since(&self, earlier: &Self) -> Self {
                Self { $($grow: self.$grow.saturating_sub(earlier.$grow),)* ..*self }
            }

            /// What this and an `earlier` stretch of work added together, with this one's state.
            pub fn after(&self, earlier: &Self) -> Self {
                Self { $($grow: self.$grow.saturating_add(earlier.$grow),)* ..*self }
            }

            /// Every counter with its name in `docs/reference/protocol.md`.
            pub fn named(&self) -> Vec<(&'static str, u64)> {
                vec![$((stringify!($grow), self.$grow),)* $((stringify!($now), self.$now),)*]
            }
        }
    };
}

counters! {
    grow {
        /// Device time of all I/O commands.
        cycles,
        /// The part of `cycles` in commands that ran a program.
        compute_cycles,
        /// The part of `compute_cycles` in instructions.
        instruction_cycles,
        /// The part of `instruction_cycles` in which the NTT core worked.
        ntt_cycles,
        /// I/O commands.
        commands,
        /// Programs run.
        programs,
        /// Instructions run.
        instructions,
        /// Bootstraps.
        bootstraps,
        /// CMuxes. It grows while a bootstrap runs.
        cmuxes,
        /// Polynomials that the board transformed.
        transforms,
        /// Polynomials that an emulator ran through the RTL.
        rtl_transforms,
        /// CMuxes that an emulator replayed on the RTL.
        lockstep_checks,
        /// Samples read from the swap area.
        page_ins,
        /// Samples written to the swap area.
        page_outs,
        /// Energy over `cycles`.
        energy_microjoules,
        /// The part of `cycles` in page-ins and page-outs.
        paging_cycles,
        /// The part of `cycles` that comes from constants fitted to the paper.
        fitted_cycles,
        /// The part of `compute_cycles` that the paper has no figure for: with another board or key set, or with paging.
        extrapolated_cycles,
        /// The part of `ntt_cycles` in inverse transforms.
        inverse_ntt_cycles,
        /// The part of `cycles` in MULMOD64 and ADDMOD64.
        multiply_cycles,
        /// The part of `cycles` in DECOMP.
        decompose_cycles,
        /// The part of `cycles` in RING_ROT, ADD32_ACC, SUB32_ACC and SAMPLE_EXT.
        accumulator_cycles,
        /// The part of `cycles` in KEY_SWITCH.
        key_switch_cycles,
        /// The part of `cycles` in ADD32_VR, SUB32_VR, INT_MULT32 and VECTOR_ROT.
        sample_cycles,
        /// The part of `cycles` in waiting for the data movers.
        transfer_cycles,
        /// The part of `cycles` in the two processors' firmware.
        firmware_cycles,
        /// Commands that a paced emulator completed late, because its host could not keep up.
        late_commands,
        /// The wall time by which they were late.
        late_microseconds,
        /// Bootstraps that an emulator computed in another's pass over the key.
        shared_bootstraps,
        /// CMuxes that an emulator redid in integers, because a floating-point guard fired.
        fallback_cmuxes,
        /// The part of `cycles` in a core that does whole CMuxes.
        cmux_cycles,
        /// The part of `cycles`, beyond `ntt_cycles`, that an emulator measured on RTL.
        rtl_cycles,
        /// CMuxes in the longest share of each job of an emulator's threads.
        serial_cmuxes,
    }
    now {
        /// The rate of the cycle counts.
        clock_hz,
        /// Bytes of memory in registers.
        memory_used,
        /// Registers, whole or in part.
        registers,
        /// Bytes of the swap area in use.
        swap_used,
    }
}

impl Counters {
    /// Bytes in the log page.
    pub const BYTES: usize = size_of::<raw::Counters>();

    /// The mean number of bootstraps that an emulator computed together, if there were any.
    pub fn mean_batch(&self) -> Option<f64> {
        let batches = self.bootstraps.checked_sub(self.shared_bootstraps).filter(|&batches| batches > 0)?;
        Some(self.bootstraps as f64 / batches as f64)
    }
}

/// The explanation of this host's latest failed command.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// Faults so far.
    pub count: u64,
    /// The command's status.
    pub status: Status,
    /// A sentence, which may be empty.
    pub message: String,
}

impl Fault {
    /// Bytes in the log page.
    pub const BYTES: usize = size_of::<raw::Fault>();

    /// Reads the log page.
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        let raw: raw::Fault = raw::read("fault page", bytes)?;
        Ok(Self { count: raw.count, status: Status(raw.status), message: raw::text(&raw.message) })
    }
}

/// What this host's latest Execute or Compute-on-Write has stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredResult {
    /// The CRC-32 of all the blocks of its outputs, in order.
    pub checksum: u32,
}

impl StoredResult {
    /// Bytes in the log page.
    pub const BYTES: usize = size_of::<raw::StoredResult>();

    /// Reads the log page.
    pub fn decode(bytes: &[u8]) -> Result<Self, FormatError> {
        raw::read("page of the stored result", bytes)
            .map(|raw: raw::StoredResult| Self { checksum: raw.checksum })
    }
}
