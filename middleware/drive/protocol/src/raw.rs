//! The structures as they lie on the wire, unchecked.

use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::{FormatError, VERSION};

pub const SUPERBLOCK_MAGIC: [u8; 8] = *b"TORUSDRV";
pub const DESCRIPTOR_MAGIC: [u8; 4] = *b"TDSC";
pub const CAPABILITIES_MAGIC: [u8; 8] = *b"TORUSCAP";

/// Declares a wire structure, and lists its fields for the test against the C++ header.
macro_rules! wire {
    ($name:ident { $($field:ident: $type:ty),* $(,)? }) => {
        #[derive(Clone, Copy, zerocopy::FromBytes, zerocopy::IntoBytes, zerocopy::Immutable)]
        #[repr(C)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        #[cfg(test)]
        impl $name {
            pub const FIELDS: &[(&str, usize)] = &[$((stringify!($field), std::mem::offset_of!(Self, $field)),)*];
        }
    };
}

wire!(Superblock {
    magic: [u8; 8],
    version: u16,
    layout: u8,
    reserved0: u8,
    cluster_bytes: u32,
    data_start: u64,
    descriptor_start: u64,
    swap_start: u64,
    reserved1: [u8; 20],
    checksum: u32,
});

wire!(KeySet {
    scheme: u8,
    torus_bits: u8,
    blind_rotation: u8,
    modulus_switch: u8,
    key_switch_order: u8,
    unrolling: u8,
    glwe_dimension: u8,
    log_polynomial_size: u8,
    lwe_dimension: u32,
    base_log: u8,
    levels: u8,
    ks_base_log: u8,
    ks_levels: u8,
    ntt_modulus: u64,
    circuit_base_log: u8,
    circuit_levels: u8,
    private_base_log: u8,
    private_levels: u8,
    reserved: [u8; 36],
});

wire!(Descriptor {
    magic: [u8; 4],
    version: u16,
    r#type: u8,
    reserved0: u8,
    key_id: u32,
    data_id: u32,
    total_size: u64,
    offset: u64,
    extent_size: u32,
    reserved1: u32,
    serial: u64,
    key_tag: u64,
    key_set: [u8; 64],
    reserved2: u32,
    checksum: u32,
});

wire!(Extent { lba: u64, blocks: u32, checksum: u32 });

wire!(CachedRegister { has_folder: u8, found: u8, reserved: u16, checksum: u32 });

wire!(CachedExtent { lba: u64, descriptor_lba: u64, descriptor: [u8; 128] });

wire!(InstructionHeader { opcode: u16, length: u16, reserved: u32 });

pub const FLAG_PACED: u32 = 1;
pub const FLAG_PAPER_BOARD: u32 = 2;
pub const FLAG_TRACED: u32 = 4;
pub const FLAG_VENDOR_CLOCK: u32 = 8;
pub const FLAG_VENDOR_POWER: u32 = 16;
pub const FLAG_SOC: u32 = 32;
pub const FLAG_VOLATILE: u32 = 64;

wire!(Capabilities {
    magic: [u8; 8],
    version: u16,
    fidelity: u8,
    family_count: u8,
    features: u32,
    clock_hz: u64,
    memory_bytes: u64,
    instructions: [u8; 32],
    max_extent_bytes: u32,
    max_list_extents: u32,
    max_program_bytes: u32,
    stack_depth: u32,
    max_registers: u32,
    flags: u32,
    swap_bytes: u64,
    board: [u8; 32],
    kernels: [u8; 16],
    board_digest: u32,
    threads: u32,
    butterflies: u32,
    busy_milliwatts: u32,
    idle_milliwatts: u32,
    max_scan_extents: u32,
    ring_moduli: u8,
    ring_modulus_bits: u8,
    ring_least_log_size: u8,
    ring_most_log_size: u8,
    batch: u32,
    reserved: [u8; 1872],
    families: [[KeySet; 2]; 16],
});

wire!(Counters {
    clock_hz: u64,
    cycles: u64,
    compute_cycles: u64,
    instruction_cycles: u64,
    ntt_cycles: u64,
    commands: u64,
    programs: u64,
    instructions: u64,
    bootstraps: u64,
    cmuxes: u64,
    transforms: u64,
    rtl_transforms: u64,
    lockstep_checks: u64,
    page_ins: u64,
    page_outs: u64,
    energy_microjoules: u64,
    memory_used: u64,
    registers: u64,
    swap_used: u64,
    paging_cycles: u64,
    fitted_cycles: u64,
    extrapolated_cycles: u64,
    inverse_ntt_cycles: u64,
    multiply_cycles: u64,
    decompose_cycles: u64,
    accumulator_cycles: u64,
    key_switch_cycles: u64,
    sample_cycles: u64,
    transfer_cycles: u64,
    firmware_cycles: u64,
    late_commands: u64,
    late_microseconds: u64,
    shared_bootstraps: u64,
    fallback_cmuxes: u64,
    cmux_cycles: u64,
    rtl_cycles: u64,
    serial_cmuxes: u64,
    reserved: [u8; 216],
});

wire!(Prices {
    command_cycles: u64,
    run_cycles: u64,
    descriptor_cycles: u64,
    ssd_cycles: u64,
    ssd_bytes_per_second: u64,
    host_cycles: u64,
    host_bytes_per_second: u64,
    extrapolated: u64,
    instructions: [u64; 32],
    circuit_bootstrap: [u64; 4],
    lookup: [u64; 16],
    later_instructions: [u64; 32],
    check_cycles: u64,
    extent_cycles: u64,
    copy_cycles: u64,
    batch_cycles: u64,
    reserved: [u8; 256],
});

wire!(Fault { count: u64, status: u16, reserved: [u8; 6], message: [u8; 496] });

wire!(StoredResult { checksum: u32, reserved: [u8; 508] });

/// Reads a structure from the start of `bytes`.
pub fn read<T: FromBytes>(what: &'static str, bytes: &[u8]) -> Result<T, FormatError> {
    let truncated = FormatError::Truncated { what, needed: size_of::<T>(), found: bytes.len() };
    T::read_from_prefix(bytes).map(|(value, _)| value).map_err(|_| truncated)
}

/// Reads a structure that starts with `magic` and a version.
pub fn read_versioned<T: FromBytes>(
    what: &'static str,
    magic: &[u8],
    bytes: &[u8],
) -> Result<T, FormatError> {
    let value = read(what, bytes)?;
    let rest = bytes.strip_prefix(magic).ok_or(FormatError::Magic { what })?;
    match read::<u16>(what, rest)? {
        VERSION => Ok(value),
        found => Err(FormatError::Version { what, found }),
    }
}

/// The CRC-32 of all of a structure but its last four bytes.
pub fn checksum(value: &(impl IntoBytes + Immutable)) -> u32 {
    let bytes = value.as_bytes();
    crc32fast::hash(&bytes[..bytes.len() - 4])
}

/// Zero-padded text from a device, made safe to print.
pub fn text(field: &[u8]) -> String {
    let printable = |&byte: &u8| if (b' '..=b'~').contains(&byte) { char::from(byte) } else { '?' };
    field.iter().take_while(|&&byte| byte != 0).map(printable).collect()
}
