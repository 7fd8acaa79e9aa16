//! The types of encrypted values, and their values in the clear.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use torusdrive_protocol::Torus;

use crate::{Encoding, Error};

/// What an encrypted value is. All but `Real` are tfhe-rs's, on the 64-bit torus: each of their samples is a *block*
/// with two bits of the value, lowest first, times 2^59. The three bits above them are 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Type {
    /// An approximate number on the 32-bit torus.
    Real(Encoding),
    /// `FheBool`.
    Bool,
    /// `shortint::Ciphertext`, which holds 0 to 3.
    Shortint,
    /// `FheUint` of this many bits, one of [`Type::WIDTHS`].
    Uint(u8),
    /// `FheInt` of this many bits, in two's complement.
    Int(u8),
}

/// A value in the clear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Plain {
    /// Of [`Type::Real`].
    Real(f64),
    /// Of any other type.
    Integer(i128),
    /// A `u128` from 2^127 on. [`Plain::from`] gives the right variant for any `u128`.
    Huge(u128),
}

impl Type {
    /// The widths of integer types.
    pub const WIDTHS: [u8; 6] = [4, 8, 16, 32, 64, 128];

    /// The samples in one value.
    pub fn samples(&self) -> usize {
        match *self {
            Self::Uint(bits) | Self::Int(bits) => usize::from(bits).div_ceil(2),
            _ => 1,
        }
    }

    /// The torus that it lives on.
    pub fn torus(&self) -> Torus {
        if matches!(self, Self::Real(_)) { Torus::Bits32 } else { Torus::Bits64 }
    }

    /// Its least and its greatest value, unless it is `Real`, or of a width that is not one of [`Type::WIDTHS`].
    pub fn bounds(&self) -> Option<(Plain, Plain)> {
        let (least, most) = match *self {
            Self::Bool => (0, 1),
            Self::Shortint => (0, 3),
            Self::Uint(bits) if Self::WIDTHS.contains(&bits) => (0, u128::MAX >> (128 - bits)),
            Self::Int(bits) if Self::WIDTHS.contains(&bits) => {
                (i128::MIN >> (128 - bits), u128::MAX >> (129 - bits))
            }
            _ => return None,
        };
        Some((least.into(), most.into()))
    }

    /// The same as a range, which leaves out the upper half of `u128`.
    pub fn integers(&self) -> Option<RangeInclusive<i128>> {
        self.bounds().and_then(|(least, most)| Some(least.integer()?..=most.integer().unwrap_or(i128::MAX)))
    }

    /// Fails unless `value` is one of its values.
    pub fn check(&self, value: Plain) -> Result<(), Error> {
        if let Self::Real(encoding) = self {
            return encoding.encode(value.real()).map(drop);
        }
        let (least, most) = self.bounds().ok_or_else(|| Error::UnknownType(self.to_string()))?;
        match value.bits().is_some() && least.is_at_most(value) && value.is_at_most(most) {
            true => Ok(()),
            false => Err(Error::OutsideType { value, ty: *self }),
        }
    }

    /// The blocks of one of its values, lowest first.
    pub fn blocks_of(&self, value: Plain) -> impl Iterator<Item = u8> + use<> {
        let bits = value.bits().unwrap_or_default();
        (0..self.samples()).map(move |place| (bits >> (2 * place)) as u8 & 3)
    }

    /// The reverse of [`Type::blocks_of`]. It is None if these are not the blocks of one of its values.
    pub fn value_of(&self, blocks: &[u8]) -> Option<Plain> {
        let bits = blocks
            .iter()
            .rev()
            .try_fold(0, |upper, &block| (block < 4).then_some(upper << 2 | u128::from(block)))?;
        let value = match *self {
            Self::Int(width) => Plain::from((bits << (128 - width)).cast_signed() >> (128 - width)),
            _ => bits.into(),
        };
        self.check(value).is_ok().then_some(value)
    }

    /// The narrowest of `u8` to `u128`, or with a negative `least` of `i8` to `i128`, that holds these integers.
    pub fn holding(least: i128, most: i128) -> Option<Self> {
        let of_width = if least < 0 { Self::Int } else { Self::Uint };
        let holds = |ty: &Self| ty.integers().is_some_and(|all| all.contains(&least) && all.contains(&most));
        Self::WIDTHS[1..].iter().map(|&bits| of_width(bits)).find(holds)
    }

    /// Its form in files: a tag, and the encoding's range or the width.
    pub fn encode(&self) -> [u8; 9] {
        let (tag, detail) = match *self {
            Self::Real(encoding) => (0, encoding.range().to_bits()),
            Self::Bool => (1, 0),
            Self::Shortint => (2, 0),
            Self::Uint(bits) => (3, bits.into()),
            Self::Int(bits) => (4, bits.into()),
        };
        let mut bytes = [tag; 9];
        bytes[1..].copy_from_slice(&detail.to_le_bytes());
        bytes
    }

    /// Reads its form in files.
    pub fn decode(bytes: [u8; 9]) -> Result<Self, Error> {
        let [tag, detail @ ..] = bytes;
        if tag == 0 {
            return Ok(Self::Real(Encoding::new(f64::from_le_bytes(detail))?));
        }
        Self::exact()
            .find(|ty| ty.encode() == bytes)
            .ok_or_else(|| Error::UnknownType(format!("{bytes:02x?}")))
    }

    pub(crate) fn exact() -> impl Iterator<Item = Self> {
        let integers = Self::WIDTHS.into_iter().flat_map(|bits| [Self::Uint(bits), Self::Int(bits)]);
        [Self::Bool, Self::Shortint].into_iter().chain(integers)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(encoding) => write!(f, "real({})", encoding.range()),
            Self::Bool => f.write_str("bool"),
            Self::Shortint => f.write_str("shortint"),
            Self::Uint(bits) => write!(f, "u{bits}"),
            Self::Int(bits) => write!(f, "i{bits}"),
        }
    }
}

/// Reads what `Display` writes, in any case, and tfhe-rs's names such as `FheUint8`.
impl FromStr for Type {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_ascii_lowercase();
        let name =
            lower.replacen("fheuint", "u", 1).replacen("fheint", "i", 1).replacen("fhebool", "bool", 1);
        let range = name.strip_prefix("real(").and_then(|rest| rest.strip_suffix(')')?.trim().parse().ok());
        match range {
            Some(range) => Ok(Self::Real(Encoding::new(range)?)),
            None => Self::exact()
                .find(|ty| ty.to_string() == name)
                .ok_or_else(|| Error::UnknownType(text.to_owned())),
        }
    }
}

impl Plain {
    /// The nearest `f64`.
    pub fn real(self) -> f64 {
        match self {
            Self::Real(value) => value,
            Self::Integer(value) => value as f64,
            Self::Huge(value) => value as f64,
        }
    }

    /// Its value, if that is a whole number that fits, and certainly the one that was meant.
    pub fn integer(self) -> Option<i128> {
        match self {
            Self::Integer(value) => Some(value),
            Self::Real(value) => {
                (value.fract() == 0.0 && value.abs() < 2f64.powi(52)).then_some(value as i128)
            }
            Self::Huge(value) => value.try_into().ok(),
        }
    }

    /// Its two's complement, if it is such a whole number of any size.
    pub fn bits(self) -> Option<u128> {
        if let Self::Huge(value) = self { Some(value) } else { self.integer().map(i128::cast_unsigned) }
    }

    /// Compares whole numbers exactly, and others as `f64`.
    pub fn is_at_most(self, other: Self) -> bool {
        let whole = |value: Self| Some((value.real() >= 0.0, value.bits()?));
        whole(self).zip(whole(other)).map_or(self.real() <= other.real(), |(a, b)| a <= b)
    }
}

impl fmt::Display for Plain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Huge(value) => value.fmt(f),
        }
    }
}

macro_rules! plain_from {
    ($variant:ident: $($source:ty)*) => {$(
        impl From<$source> for Plain {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
plain_from!(Real: f64);
plain_from!(Integer: bool u8 u16 u32 u64 i8 i16 i32 i64 i128);

impl From<u128> for Plain {
    fn from(value: u128) -> Self {
        value.try_into().map_or(Self::Huge(value), Self::Integer)
    }
}
