//! Integers with a role.

use std::{fmt, iter, ops};

macro_rules! role {
    ($(#[$doc:meta])* $name:ident($inner:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $inner);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

role! {
    /// The number of a logical block.
    Lba(u64)
}
role! {
    /// Device time, in cycles of the board's clock.
    Cycles(u64)
}
role! {
    /// Names a key set on a drive, and with it a space of registers.
    KeyId(u32)
}
role! {
    /// Names a register among those of its type and key set.
    DataId(u32)
}
role! {
    /// A random, public name for a secret key, so that data of different keys are never mixed. 0 is no key.
    KeyTag(u64)
}

impl DataId {
    /// The key register that holds the transformed bootstrapping key.
    pub const BKNTT: Self = Self(1);
    /// The key register that holds the key-switching key.
    pub const KSK: Self = Self(2);
    /// The key register that holds the transformed private key-switching key.
    pub const PRVKSKNTT: Self = Self(3);
    /// The key register that holds the transformed key for `unpack`.
    pub const UNPACKNTT: Self = Self(4);
    /// The key register that holds the key for `pack`.
    pub const PACKKSK: Self = Self(5);
}

impl Cycles {
    /// The time that these cycles take on a clock of `clock_hz`.
    pub fn seconds(self, clock_hz: u64) -> f64 {
        self.0 as f64 / clock_hz as f64
    }
}

// The counts come from a device, so a wild one must not panic.
impl ops::Add for Cycles {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl ops::AddAssign for Cycles {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl iter::Sum for Cycles {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self(0), ops::Add::add)
    }
}
