//! The values that an encrypted number can have.

use std::ops::RangeInclusive;

use torusdrive_protocol::Torus;

use crate::{Encoding, Error, Plain, Type};

/// The values that an encrypted number can have. A domain is public: programs and ciphertexts both carry theirs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Domain {
    /// Real numbers, for the 32-bit torus.
    Reals(RangeInclusive<f64>),
    /// Whole numbers. Results are as wide as they need to be, so nothing wraps.
    Integers(RangeInclusive<i128>),
    /// Any value of a type. Arithmetic on one of tfhe-rs's types stays in that type, and wraps.
    Typed(Type),
    /// 1 and -1, which gates take as true and false.
    Bits,
}

/// As much of a set of values as decides which domains hold it.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    least: Plain,
    most: Plain,
    all_whole: bool,
    all_bits: bool,
}

impl Extent {
    /// None if there are no values.
    pub fn of(values: &[Plain]) -> Option<Self> {
        let lesser = |a: Plain, b: Plain| if a.is_at_most(b) { a } else { b };
        let greater = |a: Plain, b: Plain| if b.is_at_most(a) { a } else { b };
        Some(Self {
            least: values.iter().copied().reduce(lesser)?,
            most: values.iter().copied().reduce(greater)?,
            all_whole: values.iter().all(|value| value.bits().is_some()),
            all_bits: values.iter().all(|value| value.real().abs() == 1.0),
        })
    }

    pub fn only_value(self) -> Option<Plain> {
        (self.least == self.most).then_some(self.least)
    }
}

impl Domain {
    /// The bytes of its form in files.
    pub const BYTES: usize = 33;

    /// The domain of values that were encrypted with none: the whole type, or for [`Encoding::BIT`] the two bits.
    pub fn usual(ty: Type) -> Self {
        if ty == Type::Real(Encoding::BIT) { Self::Bits } else { Self::Typed(ty) }
    }

    /// The same values as a range, if this is one of tfhe-rs's types but `u128`. Arithmetic on a range widens, and never
    /// wraps.
    pub fn widened(&self) -> Self {
        match self {
            Self::Typed(Type::Uint(128)) => self.clone(),
            Self::Typed(ty) => ty.integers().map_or(Self::Typed(*ty), Self::Integers),
            other => other.clone(),
        }
    }

    /// Its least and its greatest value, unless it has none or they are not finite.
    pub fn bounds(&self) -> Option<(Plain, Plain)> {
        let integers = |range: &RangeInclusive<i128>| {
            (!range.is_empty()).then(|| (Plain::Integer(*range.start()), Plain::Integer(*range.end())))
        };
        match self {
            Self::Reals(range) => (!range.is_empty() && (range.end() - range.start()).is_finite())
                .then(|| (Plain::Real(*range.start()), Plain::Real(*range.end()))),
            Self::Integers(range) => integers(range),
            Self::Typed(Type::Real(encoding)) => Self::Reals(-encoding.range()..=encoding.range()).bounds(),
            Self::Typed(ty) => ty.bounds(),
            Self::Bits => integers(&(-1..=1)),
        }
    }

    /// Whether all of its values are whole numbers.
    pub fn is_whole(&self) -> bool {
        !matches!(self, Self::Reals(_) | Self::Typed(Type::Real(_)))
    }

    /// Whether this is one of its values.
    pub fn holds(&self, value: Plain) -> bool {
        self.covers(Extent::of(&[value]))
    }

    /// Fails unless `value` can be encrypted as type `ty` with this domain.
    pub fn check(&self, ty: Type, value: Plain) -> Result<(), Error> {
        match ty.check(value) {
            _ if *self == Self::Bits && !self.holds(value) => Err(Error::NotABit(value)),
            Ok(()) if !self.holds(value) => {
                Err(Error::OutsideDomain { value, domain: self.show(ty.torus()) })
            }
            checked => checked,
        }
    }

    /// Whether it has every value of `other`.
    pub fn includes(&self, other: &Self) -> bool {
        let (all_whole, all_bits) = (other.is_whole(), *other == Self::Bits);
        self.covers(other.bounds().map(|(least, most)| Extent { least, most, all_whole, all_bits }))
    }

    pub(crate) fn covers(&self, extent: Option<Extent>) -> bool {
        self.bounds().zip(extent).is_some_and(|((least, most), extent)| {
            (least.is_at_most(extent.least) && extent.most.is_at_most(most))
                && (extent.all_whole || !self.is_whole())
                && (extent.all_bits || *self != Self::Bits)
        })
    }

    /// The same values, in the one form that files keep for values of type `ty`. An integer type must hold them all.
    /// A real's domain may pass its encoding's range, since a program's result may use more of the torus.
    pub fn for_type(self, ty: Type) -> Result<Self, Error> {
        let all = Self::Typed(ty);
        let is_real = matches!(ty, Type::Real(_));
        match self.bounds() {
            Some(_) if self.includes(&all) && all.includes(&self) => Ok(all),
            Some(_) if is_real && self == Self::Bits => Ok(self),
            Some((Plain::Real(least), Plain::Real(most))) if is_real => Ok(Self::Reals(least..=most)),
            Some((Plain::Integer(least), Plain::Integer(most)))
                if is_real || (all.includes(&self) && self != Self::Bits) =>
            {
                Ok(Self::Integers(least..=most))
            }
            _ => Err(Error::DomainOutsideType { domain: self.show(ty.torus()), ty }),
        }
    }

    /// As the command line and assembly write it on this torus.
    pub fn show(&self, torus: Torus) -> String {
        match self {
            Self::Reals(range) => format!("{}..{}", range.start(), range.end()),
            Self::Integers(range) if torus == Torus::Bits32 => {
                format!("int({}..{})", range.start(), range.end())
            }
            Self::Integers(range) => format!("{}..{}", range.start(), range.end()),
            Self::Typed(ty) => ty.to_string(),
            Self::Bits => "bits".to_owned(),
        }
    }

    /// Its form in files, which stands beside its type: a tag, and the two ends.
    pub fn encode(&self) -> [u8; Self::BYTES] {
        let (tag, ends) = match self {
            Self::Typed(_) => (0, [0; 2]),
            Self::Reals(range) => (1, [range.start(), range.end()].map(|end| end.to_bits().into())),
            Self::Integers(range) => (2, [*range.start(), *range.end()]),
            Self::Bits => (3, [0; 2]),
        };
        let mut bytes = [tag; Self::BYTES];
        bytes[1..].copy_from_slice(ends.map(i128::to_le_bytes).as_flattened());
        bytes
    }

    /// Reads its form in files, for values of type `ty`.
    pub fn decode(bytes: [u8; Self::BYTES], ty: Type) -> Result<Self, Error> {
        let [tag, ends @ ..] = bytes;
        let [least, most]: [i128; 2] = zerocopy::transmute!(ends);
        let domain = match tag {
            1 => Self::Reals(f64::from_bits(least as u64)..=f64::from_bits(most as u64)),
            2 => Self::Integers(least..=most),
            3 => Self::Bits,
            _ => Self::Typed(ty),
        };
        domain.for_type(ty).ok().filter(|domain| domain.encode() == bytes).ok_or(Error::BadMetadata("domain"))
    }
}

impl From<Type> for Domain {
    fn from(ty: Type) -> Self {
        Self::Typed(ty)
    }
}
