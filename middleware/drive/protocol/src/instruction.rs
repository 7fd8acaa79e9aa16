//! Instructions with their operands, their wire form and their text. The build script makes the enum.

use std::fmt;

use zerocopy::IntoBytes;

use crate::{DataId, FormatError, Opcode, Operand, Role, raw};

include!(concat!(env!("OUT_DIR"), "/instruction.rs"));

const HEADER_BYTES: usize = size_of::<raw::InstructionHeader>();

impl Instruction {
    /// The selectors that a run has, and so the most bits in a look-up.
    pub const MAX_SELECTORS: u8 = 16;
    /// The most selectors that one circuit bootstrap makes.
    pub const MAX_SELECTORS_AT_ONCE: u8 = 4;
    /// The most moduli in a tower.
    pub const MAX_MODULI: usize = 32;
    /// Bytes in the longest instruction.
    pub const MAX_BYTES: usize = 40;

    /// The instruction with these operands, or what is wrong with them.
    pub fn new(opcode: Opcode, words: &[u64]) -> Result<Self, String> {
        let operands = opcode.definition().operands;
        if words.len() != operands.len() {
            return Err(format!("has {} operands, not {}", words.len(), operands.len()));
        }
        check_ranges(operands.iter().zip(words.iter().copied()))?;
        let instruction = Self::from_words(opcode, words);
        instruction.check().map(|()| instruction)
    }

    /// Says what is wrong with its operands, if one is outside its range.
    pub fn check(&self) -> Result<(), String> {
        check_ranges(self.operands())?;
        match *self {
            Self::CircuitBootstrap { first, count, .. } if first + count > Self::MAX_SELECTORS => {
                Err(format!("goes beyond the last selector, which is {}", Self::MAX_SELECTORS - 1))
            }
            _ => Ok(()),
        }
    }

    /// Which instruction it is.
    pub fn opcode(&self) -> Opcode {
        self.to_words().0
    }

    /// Each operand, with its 64 bits.
    pub fn operands(&self) -> impl Iterator<Item = (&'static Operand, u64)> + use<> {
        let (opcode, words) = self.to_words();
        opcode.definition().operands.iter().zip(words)
    }

    /// Its first operand that has this role.
    pub fn operand(&self, role: Role) -> Option<u64> {
        self.operands().find(|(operand, _)| operand.role == role).map(|(_, word)| word)
    }

    /// The samples that it reads, in the order of its operands.
    pub fn reads(&self) -> impl Iterator<Item = DataId> + use<> {
        self.registers(Role::Source)
    }

    /// The samples that it writes.
    pub fn writes(&self) -> impl Iterator<Item = DataId> + use<> {
        self.registers(Role::Target)
    }

    /// The column from which it takes samples, if it does.
    pub fn fetches(&self) -> Option<u32> {
        self.writes().next().and(self.operand(Role::Column)).map(u32::from_word)
    }

    /// Whether it appends a sample to the result.
    pub fn emits(&self) -> bool {
        matches!(self, Self::Return(_) | Self::Emit(_) | Self::Pack(_) | Self::REmit(_))
    }

    /// The bytes of its wire form.
    pub fn bytes(&self) -> usize {
        length_of(self.opcode())
    }

    /// The contents of a program register.
    pub fn encode_all(program: &[Self]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(program.iter().map(Self::bytes).sum());
        for instruction in program {
            let ((opcode, words), length) = (instruction.to_words(), instruction.bytes());
            let header = raw::InstructionHeader { opcode: opcode as u16, length: length as u16, reserved: 0 };
            bytes.extend(header.as_bytes());
            bytes.extend(&words.as_bytes()[..length - HEADER_BYTES]);
        }
        bytes
    }

    /// Reads the contents of a program register. It checks each instruction, but not their order.
    pub fn decode_all(mut bytes: &[u8]) -> Result<Vec<Self>, FormatError> {
        let mut program = Vec::new();
        while !bytes.is_empty() {
            let number = program.len() + 1;
            let instruction =
                Self::decode(bytes).map_err(|reason| FormatError::Instruction { number, reason })?;
            program.push(instruction);
            bytes = &bytes[instruction.bytes()..];
        }
        Ok(program)
    }

    fn decode(bytes: &[u8]) -> Result<Self, String> {
        const CUT_SHORT: &str = "is cut short";
        let header: raw::InstructionHeader = raw::read("", bytes).map_err(|_| CUT_SHORT)?;
        let opcode = Opcode::ALL.get(usize::from(header.opcode));
        let opcode = *opcode.ok_or_else(|| format!("has the unknown opcode {}", header.opcode))?;
        let length = length_of(opcode);
        if usize::from(header.length) != length {
            return Err(format!("has length {}, not {length}", header.length));
        }
        if header.reserved != 0 {
            return Err("uses reserved bytes".to_owned());
        }
        let words = bytes.get(HEADER_BYTES..length).ok_or(CUT_SHORT)?.as_chunks().0;
        Self::new(opcode, &Vec::from_iter(words.iter().copied().map(u64::from_le_bytes)))
    }

    /// The registers that have this role, or that are both read and written.
    fn registers(&self, role: Role) -> impl Iterator<Item = DataId> + use<> {
        let wanted = self.operands().filter(move |(operand, _)| [role, Role::Update].contains(&operand.role));
        wanted.map(|(_, word)| DataId::from_word(word))
    }
}

fn length_of(opcode: Opcode) -> usize {
    HEADER_BYTES + size_of::<u64>() * opcode.definition().operands.len()
}

fn check_ranges(mut operands: impl Iterator<Item = (&'static Operand, u64)>) -> Result<(), String> {
    match operands.find(|(operand, word)| !operand.range.contains(word)) {
        Some((Operand { name, range, .. }, word)) => {
            Err(format!("has {word} as its operand `{name}`, not {} to {}", range.start(), range.end()))
        }
        None => Ok(()),
    }
}

/// As the assembler reads it.
impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.opcode())?;
        for (index, (operand, word)) in self.operands().enumerate() {
            f.write_str(if index == 0 { " " } else { ", " })?;
            match operand.role {
                Role::Source | Role::Target | Role::Update => write!(f, "r{word}"),
                Role::TestVector | Role::Table => write!(f, "tv{word}"),
                Role::Column => write!(f, "c{word}"),
                Role::Word => write!(f, "{word:#x}"),
                Role::Signed => write!(f, "{}", word.cast_signed()),
                Role::Number => write!(f, "{word}"),
                Role::Basis => f.write_str(&basis_text(word)),
            }?;
        }
        Ok(())
    }
}

/// Such as `q0..q2 + q5`.
fn basis_text(basis: u64) -> String {
    let moduli: Vec<_> = (0..u64::BITS).filter(|bit| basis >> bit & 1 != 0).collect();
    let runs = moduli.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("q{first}..q{last}"),
        _ => format!("q{}", run[0]),
    });
    runs.collect::<Vec<_>>().join(" + ")
}

/// The type of an operand, which has 64 bits on the wire.
trait Word {
    /// The word must be in the operand's range.
    fn from_word(word: u64) -> Self;
    fn to_word(self) -> u64;
}

macro_rules! integer_words {
    ($($integer:ty)*) => {$(
        impl Word for $integer {
            fn from_word(word: u64) -> Self {
                word as Self
            }

            fn to_word(self) -> u64 {
                self as u64
            }
        }
    )*};
}
integer_words!(u8 u32 u64 i64);

impl Word for DataId {
    fn from_word(word: u64) -> Self {
        Self(u32::from_word(word))
    }

    fn to_word(self) -> u64 {
        self.0.into()
    }
}
