//! Numbers exactly as they were written.

use std::fmt;

use crate::cells::Cell;

/// Beyond the least `f64`.
const MAX_PLACES: u32 = 400;

/// A decimal number of up to 38 digits. Equal numbers compare equal, however they were written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    mantissa: i128,
    places: u32,
}

impl Decimal {
    /// `mantissa` / 10^`places`.
    pub fn new(mut mantissa: i128, mut places: u32) -> Self {
        while places > 0 && mantissa % 10 == 0 {
            (mantissa, places) = (mantissa / 10, if mantissa == 0 { 0 } else { places - 1 });
        }
        Self { mantissa, places }
    }

    /// Reads a number whose decimal mark is a point, as in `-1.25` or `3e6`. It takes no separators of thousands.
    pub fn parse(text: &str) -> Option<Self> {
        match Cell::of(text.trim()) {
            Cell::Number { point, .. } if !text.contains(',') => point,
            _ => None,
        }
    }

    /// `digits` · 10^`exponent`, if that fits.
    pub(crate) fn from_digits(negative: bool, digits: &str, exponent: i64) -> Option<Self> {
        let significant = digits.trim_end_matches('0');
        if significant.is_empty() {
            return Some(Self::new(0, 0));
        }
        let exponent = exponent.checked_add((digits.len() - significant.len()) as i64)?;
        let mantissa = significant.parse::<i128>().ok()? * if negative { -1 } else { 1 };
        let shift = u32::try_from(exponent.unsigned_abs()).ok().filter(|&shift| shift <= MAX_PLACES)?;
        match exponent {
            ..0 => Some(Self::new(mantissa, shift)),
            _ => Self::new(mantissa, 0).scaled(shift).map(|whole| Self::new(whole, 0)),
        }
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        format!("{}e-{}", self.mantissa, self.places).parse().expect("this is a number's form")
    }

    /// The digits after its point, without trailing zeros.
    pub fn places(self) -> u32 {
        self.places
    }

    /// Its value times 10^`places`, if that is a whole number and fits.
    pub fn scaled(self, places: u32) -> Option<i128> {
        match self.mantissa {
            0 => Some(0),
            mantissa => mantissa.checked_mul(10i128.checked_pow(places.checked_sub(self.places)?)?),
        }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut digits, places) = (self.mantissa.unsigned_abs().to_string(), self.places as usize);
        if places > 0 {
            digits.insert_str(0, &"0".repeat((places + 1).saturating_sub(digits.len())));
            digits.insert(digits.len() - places, '.');
        }
        f.pad_integral(self.mantissa >= 0, "", &digits)
    }
}
