//! NVMe status codes.

use std::fmt;

/// The status of a completion: its status code type times 256, plus its status code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Status(pub u16);

macro_rules! statuses {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        impl Status {
            $(#[doc = concat!("The drive reports: ", $text, ".")]
            pub const $name: Self = Self($code);)*

            pub(crate) const ALL: &[(Self, &str, &str)] = &[$((Self::$name, stringify!($name), $text),)*];
        }
    };
}

statuses! {
    SUCCESS = 0x000, "success";
    INVALID_OPCODE = 0x001, "invalid opcode";
    INVALID_FIELD = 0x002, "invalid field in command";
    INTERNAL_ERROR = 0x006, "internal error";
    ABORT_REQUESTED = 0x007, "command aborted";
    LBA_OUT_OF_RANGE = 0x080, "block out of range";
    CAPACITY_EXCEEDED = 0x081, "the drive's medium is full";
    RESERVATION_CONFLICT = 0x083, "another host has the store open";
    WRITE_FAULT = 0x280, "write fault";
    UNRECOVERED_READ_ERROR = 0x281, "unrecovered read error";
    BAD_DESCRIPTOR = 0x701, "bad descriptor";
    UNSUPPORTED_VERSION = 0x702, "unsupported format version";
    BAD_SUPERBLOCK = 0x703, "bad superblock";
    BAD_EXTENT = 0x704, "bad extent";
    UNSUPPORTED_KEY_SET = 0x705, "unsupported key set";
    SIZE_MISMATCH = 0x706, "size mismatch";
    KEY_MISMATCH = 0x707, "key mismatch";
    MISSING_REGISTER = 0x708, "missing register";
    INCOMPLETE_REGISTER = 0x709, "incomplete register";
    UNKNOWN_INSTRUCTION = 0x70A, "unknown instruction";
    BAD_PROGRAM = 0x70B, "bad program";
    STACK_OVERFLOW = 0x70C, "stack overflow";
    STACK_UNDERFLOW = 0x70D, "stack underflow";
    OUT_OF_MEMORY = 0x70E, "out of device memory";
    RESULT_TOO_LARGE = 0x70F, "result too large";
    LOCKSTEP_MISMATCH = 0x710, "lockstep mismatch between the RTL and the native kernels";
    BAD_RESIDUE = 0x711, "a word that is not below its modulus";
}

impl Status {
    /// From a completion's status field without its phase bit. The retry hints are dropped.
    pub fn from_field(field: u16) -> Self {
        Self(field & 0x7FF)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::ALL.iter().find(|(status, ..)| status == self) {
            Some((.., text)) => write!(f, "{text} (NVMe status {:#05x})", self.0),
            None => write!(f, "NVMe status {:#05x}", self.0),
        }
    }
}
