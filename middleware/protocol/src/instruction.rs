//! The instructions of the platform paper's Table 4, and their wire form.

use std::fmt;

use zerocopy::IntoBytes;

use crate::{DataId, FormatError, raw};

/// One instruction. Registers are data ids in the key set that the command names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Instruction {
    /// Ends the program, with this sample as its result.
    Return(DataId),
    /// Copies the second sample to the first.
    Move(DataId, DataId),
    /// Pushes a sample on the stack.
    Push(DataId),
    /// Pops the stack into a sample.
    Pop(DataId),
    /// Bootstraps the sample (second) with the test vector (first).
    Bootstrap(DataId, DataId),
    /// Adds the second sample to the first.
    HomAdd(DataId, DataId),
    /// Subtracts the second sample from the first.
    HomSub(DataId, DataId),
    /// Multiplies a sample by an integer.
    HomIntMult(DataId, i64),
}

impl Instruction {
    /// The instructions' names, by opcode.
    pub const NAMES: &[&str] =
        &["return", "move", "push", "pop", "bootstrap", "homadd", "homsub", "homintmult"];

    /// The instruction's number.
    pub fn opcode(&self) -> u16 {
        self.parts().0
    }

    fn parts(&self) -> (u16, DataId, Option<u64>) {
        match *self {
            Self::Return(n) => (0, n, None),
            Self::Move(to, from) => (1, to, Some(from.0.into())),
            Self::Push(n) => (2, n, None),
            Self::Pop(n) => (3, n, None),
            Self::Bootstrap(tv, n) => (4, tv, Some(n.0.into())),
            Self::HomAdd(to, other) => (5, to, Some(other.0.into())),
            Self::HomSub(to, other) => (6, to, Some(other.0.into())),
            Self::HomIntMult(n, factor) => (7, n, Some(factor.cast_unsigned())),
        }
    }

    /// The contents of a program register.
    pub fn encode_all(program: &[Self]) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(program.len() * 24);
        for instruction in program {
            let (opcode, first, second) = instruction.parts();
            let length = if second.is_some() { 24 } else { 16 };
            bytes.extend(raw::InstructionHeader { opcode, length, reserved: 0 }.as_bytes());
            bytes.extend(u64::from(first.0).to_le_bytes());
            bytes.extend(second.into_iter().flat_map(u64::to_le_bytes));
        }
        bytes
    }

    /// Reads the contents of a program register. It checks each instruction, but not their order.
    pub fn decode_all(mut bytes: &[u8]) -> Result<Vec<Self>, FormatError> {
        let mut program = Vec::new();
        while !bytes.is_empty() {
            let number = program.len() + 1;
            let (instruction, length) =
                Self::decode(bytes).map_err(|reason| FormatError::Instruction { number, reason })?;
            program.push(instruction);
            bytes = &bytes[length..];
        }
        Ok(program)
    }

    fn decode(bytes: &[u8]) -> Result<(Self, usize), String> {
        let cut_short = |_| "is cut short".to_owned();
        let header: raw::InstructionHeader = raw::read("", bytes).map_err(cut_short)?;
        let operand = |index: usize| raw::read::<u64>("", &bytes[8 * index..]).map_err(cut_short);
        let register = |index| {
            let value = operand(index)?;
            u32::try_from(value)
                .map(DataId)
                .map_err(|_| format!("names register {value}, which is over 32 bits"))
        };
        let instruction = match header.opcode {
            0 => Self::Return(register(1)?),
            1 => Self::Move(register(1)?, register(2)?),
            2 => Self::Push(register(1)?),
            3 => Self::Pop(register(1)?),
            4 => Self::Bootstrap(register(1)?, register(2)?),
            5 => Self::HomAdd(register(1)?, register(2)?),
            6 => Self::HomSub(register(1)?, register(2)?),
            7 => Self::HomIntMult(register(1)?, operand(2)?.cast_signed()),
            opcode => return Err(format!("has the unknown opcode {opcode}")),
        };
        let length = if instruction.parts().2.is_some() { 24 } else { 16 };
        if usize::from(header.length) != length {
            return Err(format!("has length {}, not {length}", header.length));
        }
        if header.reserved != 0 {
            return Err("uses reserved bytes".to_owned());
        }
        Ok((instruction, length))
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Self::NAMES[usize::from(self.opcode())];
        match *self {
            Self::Return(n) | Self::Push(n) | Self::Pop(n) => write!(f, "{name} r{n}"),
            Self::Move(a, b) | Self::HomAdd(a, b) | Self::HomSub(a, b) => write!(f, "{name} r{a}, r{b}"),
            Self::Bootstrap(tv, n) => write!(f, "{name} tv{tv}, r{n}"),
            Self::HomIntMult(n, factor) => write!(f, "{name} r{n}, {factor}"),
        }
    }
}
