//! SQL's values in a circuit, with its rules for `NULL`.

mod number;
mod text;

use torusdrive_compiler::{Circuit, Value};
use torusdrive_compressed::{ColumnType, Field};
use torusdrive_crypto::Type;

pub(crate) use self::number::Number;
pub(crate) use self::text::Text;
use crate::expression::Comparison;
use crate::{Error, invalid, unsupported};

/// A value that is 0 or 1, or None for one that is always 1.
pub(crate) type Flag<'c> = Option<Value<'c>>;

#[derive(Clone)]
pub(crate) struct Scalar<'c> {
    pub data: Data<'c>,
    /// Whether it is not `NULL`. The data of a `NULL` are within their ranges too.
    pub present: Flag<'c>,
}

#[derive(Clone)]
pub(crate) enum Data<'c> {
    Number(Number<'c>),
    Text(Text<'c>),
    /// A quotient with a fraction, which is left for decryption. It is `NULL` if the divisor is 0.
    Ratio(Number<'c>, Number<'c>),
    /// The literal `NULL`, which suits any other kind.
    Untyped(&'c Circuit),
}

pub(crate) fn both<'c>(a: Flag<'c>, b: Flag<'c>) -> Flag<'c> {
    [a, b].into_iter().flatten().reduce(|a, b| a & b)
}

impl<'c> From<Number<'c>> for Scalar<'c> {
    fn from(number: Number<'c>) -> Self {
        Self { data: Data::Number(number), present: None }
    }
}

impl<'c> Scalar<'c> {
    /// From the values of a type's fields.
    pub fn of(circuit: &'c Circuit, ty: &ColumnType, fields: Vec<Value<'c>>) -> Self {
        let data = match ty {
            ColumnType::Number { field, places } => Data::Number(Number::of(fields[0], field, *places)),
            ColumnType::Text(bytes) => Data::Text(Text::Bytes(circuit, *bytes, fields)),
            ColumnType::Enum(labels) => Data::Text(Text::Label(circuit, labels.clone(), fields[0])),
        };
        Self { data, present: None }
    }

    pub fn null(circuit: &'c Circuit) -> Self {
        Self { data: Data::Untyped(circuit), present: Some(circuit.constant(0)) }
    }

    pub fn flag(value: Value<'c>, present: Flag<'c>) -> Self {
        Self { data: Data::Number(Number::of(value, &Field::FLAG, 0)), present }
    }

    /// The narrowest type that holds it, and the values of that type's fields.
    pub fn fields(&self) -> Result<(ColumnType, Vec<Value<'c>>), Error> {
        match &self.data {
            Data::Text(text) => Ok(text.fields()),
            _ => self.number().map(|number| (number.ty(), vec![number.value])),
        }
    }

    /// The type of a parameter beside it, unless it is a constant. That type has all the values of its fields.
    pub fn hint(&self) -> Option<ColumnType> {
        match self.fields().ok()?.0 {
            ColumnType::Number { field, .. } if field.range.start() == field.range.end() => None,
            ColumnType::Enum(labels) if labels.len() == 1 => None,
            ColumnType::Number { field: Field { ty, .. }, places } => {
                Some(ColumnType::Number { field: Field { ty, range: ty.integers()? }, places })
            }
            text => Some(text),
        }
    }

    pub fn number(&self) -> Result<Number<'c>, Error> {
        match &self.data {
            Data::Number(number) => Ok(*number),
            Data::Untyped(circuit) => Ok(Number::constant(circuit, 0, 0)),
            Data::Text(_) => invalid("a text stands where a number is needed"),
            Data::Ratio(..) => unsupported(
                "AVG, or a division of decimals, inside another expression, because its result is not exact; multiply \
                 instead, as in SUM(x) > 5 * COUNT(x)",
            ),
        }
    }

    /// Whether it is not `NULL` and not 0.
    pub fn is_true(&self) -> Result<Value<'c>, Error> {
        let truth = self.number()?.value.cast(Type::Bool);
        Ok(self.present.map_or(truth, |present| present & truth))
    }

    pub fn not(&self) -> Result<Self, Error> {
        Ok(Self::flag(self.number()?.value.eq(0), self.present))
    }

    pub fn or(&self, other: &Self) -> Result<Self, Error> {
        let truth = self.is_true()? | other.is_true()?;
        Ok(Self::flag(truth, both(self.present, other.present).map(|known| known | truth)))
    }

    pub fn and(&self, other: &Self) -> Result<Self, Error> {
        self.not()?.or(&other.not()?)?.not()
    }

    pub fn compare(&self, comparison: Comparison, other: &Self) -> Result<Self, Error> {
        use Comparison::*;
        let (a, b) = self.unify(other)?;
        let (mut a, mut b) = (a.fields()?.1, b.fields()?.1);
        if matches!(comparison, Greater | LessOrEqual) {
            std::mem::swap(&mut a, &mut b);
        }
        // The first field is the most significant.
        let mut pairs = a.into_iter().zip(b).rev();
        let (a, b) = pairs.next().expect("a value has a field");
        let truth = match comparison {
            Equal | NotEqual => pairs.fold(a.eq(b), |rest, (a, b)| rest & a.eq(b)),
            _ => pairs.fold(a.lt(b), |rest, (a, b)| a.lt(b + rest)),
        };
        let truth = if matches!(comparison, Equal | Less | Greater) { truth } else { truth.eq(0) };
        Ok(Self::flag(truth, both(self.present, other.present)))
    }

    /// This where a flag is 1, and the other elsewhere.
    pub fn or_else(&self, flag: Value<'c>, other: &Self) -> Result<Self, Error> {
        let (yes, no) = self.unify(other)?;
        let data = match (yes.data, no.data) {
            (Data::Number(yes), Data::Number(no)) => Data::Number(yes.or_else(flag, no)?),
            (Data::Text(yes), Data::Text(no)) => Data::Text(yes.or_else(flag, &no)),
            (untyped, _) => untyped,
        };
        let present = match (self.present, other.present) {
            (None, None) => None,
            (Some(yes), None) => Some(flag.select(yes, 1)),
            (None, Some(no)) => Some(flag | no),
            (Some(yes), Some(no)) => Some(flag.select(yes, no)),
        };
        Ok(Self { data, present })
    }

    /// Both, with fields that mean the same.
    fn unify(&self, other: &Self) -> Result<(Self, Self), Error> {
        let (a, b) = match (&self.data, &other.data) {
            (Data::Text(a), Data::Text(b)) => a.unify(b).map(|[a, b]| (Data::Text(a), Data::Text(b)))?,
            (Data::Untyped(_), data @ (Data::Text(_) | Data::Untyped(_)))
            | (data @ Data::Text(_), Data::Untyped(_)) => (data.clone(), data.clone()),
            (Data::Text(_), Data::Number(_)) | (Data::Number(_), Data::Text(_)) => {
                return invalid(
                    "a text and a number cannot be compared, nor be the values of one expression",
                );
            }
            _ => self.number()?.unify(other.number()?).map(|[a, b]| (Data::Number(a), Data::Number(b)))?,
        };
        Ok((Self { data: a, present: self.present }, Self { data: b, present: other.present }))
    }
}
