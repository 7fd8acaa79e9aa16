//! Intervals of integers.

use std::fmt;
use std::ops::RangeInclusive;

use torusdrive_crypto::{Plain, Type};

/// A whole number while it is compiled. It has room for the product of any two of the widest type.
pub(super) type Int = ethnum::I256;

/// The values that something can have. Arithmetic saturates, far beyond any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Interval<T> {
    pub least: T,
    pub most: T,
}

/// Those of a block.
pub(super) type Span = Interval<i128>;
/// Those of a number.
pub(super) type Bounds = Interval<Int>;

impl<T: Copy + Ord> Interval<T> {
    pub const fn new(least: T, most: T) -> Self {
        Self { least, most }
    }

    pub fn point(value: T) -> Self {
        Self::new(value, value)
    }

    /// The narrowest that holds these values, of which there is at least one.
    pub fn hull(values: impl IntoIterator<Item = T>) -> Self {
        values.into_iter().map(Self::point).reduce(Self::union).expect("there is a value")
    }

    pub fn constant(self) -> Option<T> {
        (self.least == self.most).then_some(self.least)
    }

    pub fn holds(self, other: Self) -> bool {
        self.least <= other.least && other.most <= self.most
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.most.max(other.most))
    }

    /// What they share. Only a broken promise leaves nothing, and then it is one end of `self`.
    pub fn meet(self, other: Self) -> Self {
        Self::new(self.clamp_value(other.least), self.clamp_value(other.most))
    }

    pub fn clamp_value(self, value: T) -> T {
        value.clamp(self.least, self.most)
    }

    /// For a function that is monotonic in each argument.
    pub fn corners(self, other: Self, f: impl Fn(T, T) -> T) -> Self {
        Self::hull([self.least, self.most].into_iter().flat_map(|a| [f(a, other.least), f(a, other.most)]))
    }
}

macro_rules! arithmetic {
    ($($end:ty)*) => {$(
        impl Interval<$end> {
            pub fn width(self) -> $end {
                self.most.saturating_sub(self.least)
            }

            pub fn is_signed(self) -> bool {
                self.least < 0
            }

            pub fn plus(self, other: Self) -> Self {
                self.corners(other, <$end>::saturating_add)
            }

            pub fn times(self, other: Self) -> Self {
                self.corners(other, <$end>::saturating_mul)
            }

            pub fn abs(self) -> Self {
                Self::hull([self.least, self.most, self.clamp_value(0.into())].map(<$end>::saturating_abs))
            }
        }
    )*};
}
arithmetic!(i128 Int);

impl Span {
    /// What a clean block holds.
    pub const DIGIT: Self = Self::new(0, 3);

    pub fn values(self) -> RangeInclusive<i128> {
        self.least..=self.most
    }

    pub fn wide(self) -> Bounds {
        Bounds::new(self.least.into(), self.most.into())
    }
}

impl Bounds {
    pub const ZERO: Self = Self::new(Int::ZERO, Int::ZERO);
    /// Nothing in here has saturated, and constants may use all of it.
    pub const ROOMY: Self = Self::new(Int::from_words(-(1 << 120), 0), Int::from_words(1 << 120, 0));

    /// The type must be one of the integers.
    pub fn of(ty: Type) -> Self {
        let ends = ty.bounds().and_then(|(least, most)| whole(least).zip(whole(most)));
        let (least, most) = ends.expect("only integer types get past the inputs and the casts");
        Self::new(least, most)
    }

    /// All that so many bits hold without a sign.
    pub fn of_bits(bits: usize) -> Self {
        Self::new(Int::ZERO, (Int::ONE << bits) - 1)
    }

    pub fn power(self, exponent: u32) -> Self {
        let base = if exponent.is_multiple_of(2) { self.abs() } else { self };
        Self::hull([base.least, base.most].map(|end| end.saturating_pow(exponent)))
    }

    /// The blocks that its values need: in two's complement, if any is negative.
    pub fn blocks(self) -> usize {
        let magnitude = self.most.max(!self.least);
        (bit_length(magnitude) + usize::from(self.is_signed())).div_ceil(2).max(1)
    }

    /// The narrowest type of at least 8 bits that holds it.
    pub fn holding_type(self) -> Option<Type> {
        let of_width = if self.is_signed() { Type::Int } else { Type::Uint };
        Type::WIDTHS[1..].iter().map(|&bits| of_width(bits)).find(|&ty| Self::of(ty).holds(self))
    }

    /// Its ends. Some type must hold them.
    pub fn ends(self) -> (Plain, Plain) {
        let plain = |end: Int| if end < 0 { Plain::from(end.as_i128()) } else { Plain::from(end.as_u128()) };
        (plain(self.least), plain(self.most))
    }

    /// What to add to bring all its values into a type, if they all wrap by the same amount.
    pub fn offset_into(self, ty: Type) -> Option<Int> {
        let offset = Self::ROOMY.holds(self).then(|| wrap(self.least, ty) - self.least)?;
        (self.most + offset <= Self::of(ty).most).then_some(offset)
    }

    /// Its values after wrapping into a type.
    pub fn wrapped(self, ty: Type) -> Self {
        self.offset_into(ty).map_or(Self::of(ty), |offset| self.plus(Self::point(offset)))
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.constant() {
            _ if !Self::ROOMY.holds(*self) => f.write_str("beyond 2^248"),
            Some(value) => write!(f, "{value}"),
            None => write!(f, "from {} to {}", self.least, self.most),
        }
    }
}

/// A value, if it is a whole number.
pub(super) fn whole(value: Plain) -> Option<Int> {
    value.integer().map(Int::from).or(value.bits().map(Int::from))
}

/// As Rust's `as` would.
pub(super) fn wrap(value: Int, ty: Type) -> Int {
    let all = Bounds::of(ty);
    (value.wrapping_sub(all.least) & all.width()) + all.least
}

/// Of a number that is not negative.
pub(super) fn bit_length(value: Int) -> usize {
    (Int::BITS - value.leading_zeros()) as usize
}

/// A number's digit in base 4 and two's complement.
pub(super) fn digit(value: Int, place: usize) -> i128 {
    (value >> (2 * place)).as_i128() & 3
}

/// What a small number is worth in a place.
pub(super) fn placed(value: i128, place: usize) -> Int {
    Int::from(value) << (2 * place)
}
