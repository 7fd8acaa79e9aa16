//! Exact integers and decimals, with the range that each can have.

use torusdrive_compiler::{Circuit, Value};
use torusdrive_compressed::{ColumnType, Field};
use torusdrive_crypto::Type;

use super::{Data, Scalar};
use crate::{Error, invalid, unsupported};

#[derive(Clone, Copy)]
pub(crate) struct Number<'c> {
    /// The number times 10^`places`. The next two bound it.
    pub value: Value<'c>,
    pub least: i128,
    pub most: i128,
    pub places: u32,
    /// SQL divides such a number without dropping the fraction.
    pub is_real: bool,
    pub is_bool: bool,
}

fn too_large<T>() -> Result<T, Error> {
    invalid(
        "a value in the query could have over 38 digits; give its columns or parameters narrower types or ranges",
    )
}

impl<'c> Number<'c> {
    pub fn of(value: Value<'c>, field: &Field, places: u32) -> Self {
        let (least, most) = field.range.clone().into_inner();
        Self { value, least, most, places, is_real: places > 0, is_bool: field.ty == Type::Bool }
    }

    pub fn constant(circuit: &'c Circuit, scaled: i128, places: u32) -> Self {
        Self::of(circuit.constant(scaled), &Field::holding(scaled..=scaled), places)
    }

    pub fn field(&self) -> Field {
        if self.is_bool { Field::FLAG } else { Field::holding(self.least..=self.most) }
    }

    pub fn ty(&self) -> ColumnType {
        ColumnType::Number { field: self.field(), places: self.places }
    }

    /// With another value, which lies among these ends. An end that is None has overflowed.
    pub fn with(self, value: Value<'c>, ends: impl IntoIterator<Item = Option<i128>>) -> Result<Self, Error> {
        let Some(ends) =
            ends.into_iter().collect::<Option<Vec<_>>>().filter(|_| self.places <= ColumnType::MAX_DIGITS)
        else {
            return too_large();
        };
        let (least, most) =
            (ends.iter().copied().min().unwrap_or(0), ends.iter().copied().max().unwrap_or(0));
        Ok(Self { value, least, most, is_bool: false, ..self })
    }

    /// Both with as many places as either has.
    pub fn unify(self, other: Self) -> Result<[Self; 2], Error> {
        let (places, is_real) = (self.places.max(other.places), self.is_real || other.is_real);
        let scale = |number: Self| match 10i128.checked_pow(places - number.places) {
            Some(1) => Ok(Self { is_real, ..number }),
            Some(factor) => Self { places, is_real, ..number }.scaled(factor),
            None => too_large(),
        };
        Ok([scale(self)?, scale(other)?])
    }

    pub fn add(self, other: Self) -> Result<Self, Error> {
        let [a, b] = self.unify(other)?;
        a.with(a.value + b.value, a.corners(b, i128::checked_add))
    }

    pub fn subtract(self, other: Self) -> Result<Self, Error> {
        let [a, b] = self.unify(other)?;
        a.with(a.value - b.value, a.corners(b, i128::checked_sub))
    }

    pub fn multiply(self, other: Self) -> Result<Self, Error> {
        let product =
            Self { places: self.places + other.places, is_real: self.is_real || other.is_real, ..self };
        product.with(self.value * other.value, self.corners(other, i128::checked_mul))
    }

    pub fn abs(self) -> Result<Self, Error> {
        self.with(
            self.value.abs(),
            [self.least, self.most, 0.clamp(self.least, self.most)].map(i128::checked_abs),
        )
    }

    /// The quotient or the remainder. Integers' quotients round towards 0, and a divisor of 0 gives `NULL`.
    pub fn divide(self, other: Self, gives_remainder: bool) -> Result<Scalar<'c>, Error> {
        if self.is_real || other.is_real {
            let ratio = Scalar { data: Data::Ratio(self, other), present: None };
            return if gives_remainder { unsupported("% on decimals") } else { Ok(ratio) };
        }
        let size = other.abs()?;
        let size = size.with(size.value.max(1), [size.least, size.most].map(|end| Some(end.max(1))))?;
        let result = if gives_remainder {
            let ends = [self.least.clamp(1 - size.most, 0), self.most.clamp(0, size.most - 1)];
            self.with(self.value % size.value, ends.map(Some))?
        } else {
            let quotient = self.with(self.value / size.value, self.corners(size, i128::checked_div))?;
            if other.least < 0 {
                quotient.scaled(-1)?.or_else(other.value.lt(0), quotient)?
            } else {
                quotient
            }
        };
        let present = (other.least..=other.most).contains(&0).then(|| other.value.ne(0));
        Ok(Scalar { data: Data::Number(result), present })
    }

    /// As [`Scalar::or_else`], for numbers that are unified.
    pub fn or_else(self, flag: Value<'c>, other: Self) -> Result<Self, Error> {
        let chosen = self.with(
            flag.select(self.value, other.value),
            [self.least, self.most, other.least, other.most].map(Some),
        )?;
        Ok(Self { is_bool: self.is_bool && other.is_bool, ..chosen })
    }

    fn scaled(self, factor: i128) -> Result<Self, Error> {
        self.with(self.value * factor, [self.least, self.most].map(|end| end.checked_mul(factor)))
    }

    fn corners(self, other: Self, f: fn(i128, i128) -> Option<i128>) -> [Option<i128>; 4] {
        [
            f(self.least, other.least),
            f(self.least, other.most),
            f(self.most, other.least),
            f(self.most, other.most),
        ]
    }
}
