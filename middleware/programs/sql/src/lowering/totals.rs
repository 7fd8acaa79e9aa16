//! Aggregates. Each part of the table is folded to totals, and the parts' totals are folded again.

use torusdrive_compiler::Value;
use torusdrive_compressed::Field;

use super::{Group, Lowering, Scope};
use crate::expression::{Aggregate, Expression};
use crate::scalar::{Data, Flag, Number, Scalar, both};
use crate::{Error, Source, unsupported};

/// How the rows' values become one.
#[derive(Clone, Copy)]
pub(crate) enum Fold<'c> {
    Sum,
    Least,
    Greatest,
    /// The value of the first row that has this flag. The total with this index is whether there is such a row.
    First(Value<'c>, usize),
}

/// An output of the rows' circuit.
pub(crate) struct Total<'c> {
    /// What it is a total of, so that it is computed once.
    key: String,
    pub fold: Fold<'c>,
    /// The total of one part, and its field.
    pub part: (Value<'c>, Field),
    /// The total of the whole table, in the last circuit.
    pub whole: Number<'c>,
}

impl<'c> Fold<'c> {
    pub fn apply(self, value: Value<'c>) -> Value<'c> {
        match self {
            Self::Sum => value.sum(),
            Self::Least => value.least(),
            Self::Greatest => value.greatest(),
            Self::First(flag, _) => value.first_where(flag),
        }
    }
}

impl<'c> Lowering<'_, 'c> {
    pub fn aggregate(
        &mut self,
        kind: Aggregate,
        operand: &Expression,
        group: &Group<'c>,
    ) -> Result<Scalar<'c>, Error> {
        let value = self.lower(operand, Scope::Row, None)?;
        let (ty, fields) = value.fields()?;
        let counts = both(group.has_row, value.present);
        let key = format!("{} {operand:?}", group.number);
        let count = |this: &mut Self| match value.present {
            Some(_) => this.count(format!("count {key}"), counts),
            None => this.rows_in(group),
        };
        let data = match kind {
            Aggregate::Count => return Ok(count(self)?.into()),
            Aggregate::Sum | Aggregate::Average => {
                let number = value.number()?;
                let zero = Number {
                    is_real: number.is_real,
                    ..Number::constant(self.rows.circuit, 0, number.places)
                };
                let addend = counts.map_or(Ok(number), |counts| number.or_else(counts, zero))?;
                let sum = self.total(format!("sum {key}"), Fold::Sum, addend)?.whole;
                if kind == Aggregate::Average {
                    return Ok(Scalar { data: Data::Ratio(sum, count(self)?), present: None });
                }
                Data::Number(sum)
            }
            Aggregate::Min | Aggregate::Max => {
                let ([field], [own]) = (&ty.fields()[..], &fields[..]) else {
                    return unsupported("MIN or MAX of a text that may have over 8 bytes");
                };
                let (fold, idle) = if kind == Aggregate::Min {
                    (Fold::Least, field.range.end())
                } else {
                    (Fold::Greatest, field.range.start())
                };
                let candidate = counts.map_or(*own, |counts| counts.select(own, *idle));
                let extreme =
                    self.total(format!("{kind:?} {key}"), fold, Number::of(candidate, field, 0))?.whole.value;
                match value.data {
                    Data::Number(number) => Data::Number(Number { value: extreme, ..number }),
                    _ => Scalar::of(self.last.circuit, &ty, vec![extreme]).data,
                }
            }
        };
        let present = counts.map(|_| count(self).map(|count| count.value.gt(0))).transpose()?;
        Ok(Scalar { data, present })
    }

    pub fn rows_in(&mut self, group: &Group<'c>) -> Result<Number<'c>, Error> {
        self.count(format!("rows {}", group.number), group.has_row)
    }

    fn count(&mut self, key: String, counts: Flag<'c>) -> Result<Number<'c>, Error> {
        let flag = Number::of(counts.unwrap_or(self.rows.circuit.constant(1)), &Field::FLAG, 0);
        Ok(self.total(key, Fold::Sum, flag)?.whole)
    }

    /// Folds a row's number over the whole table, unless a total already has this key.
    pub fn total(&mut self, key: String, fold: Fold<'c>, number: Number<'c>) -> Result<&Total<'c>, Error> {
        if let Some(index) = self.totals.iter().position(|total| total.key == key) {
            return Ok(&self.totals[index]);
        }
        let (value, ends) = (fold.apply(number.value), [number.least, number.most]);
        let over = |rows: u64| match fold {
            Fold::Sum => {
                number.with(value, ends.into_iter().flat_map(|end| [Some(end), end.checked_mul(rows.into())]))
            }
            Fold::First(..) => {
                Ok(Number { value, least: number.least.min(0), most: number.most.max(0), ..number })
            }
            _ => Ok(Number { value, ..number }),
        };
        let (field, mut whole) = (over(self.part_rows)?.field(), over(self.layout.rows)?);
        whole.value = self.last.input(Source::Total(self.totals.len()), &whole.field());
        self.totals.push(Total { key, fold, part: (value.cast(field.ty), field), whole });
        Ok(&self.totals[self.totals.len() - 1])
    }
}
