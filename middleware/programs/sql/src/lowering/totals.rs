//! Aggregates. Each part of the table is folded to totals, and the last circuit folds those again.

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
    /// The value of the first row that has a flag. The second flag, in the last circuit, is whether a part has such a row.
    First(Value<'c>, Value<'c>),
}

/// An output of the rows' circuit.
pub(crate) struct Total<'c> {
    /// What it is a total of, so that it is computed once.
    key: String,
    pub output: Value<'c>,
    /// Of the whole table, in the last circuit.
    whole: Number<'c>,
    /// Of one part, in that circuit.
    pub part: Value<'c>,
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
        let (parts, part_rows) = self.parts;
        let over = |value: Value<'c>, rows: u64, is_last: bool| {
            let ends = [number.least, number.most];
            match fold {
                Fold::Sum => number.with(
                    value.sum(),
                    ends.into_iter().flat_map(|end| [Some(end), end.checked_mul(rows.into())]),
                ),
                Fold::Least => Ok(Number { value: value.least(), ..number }),
                Fold::Greatest => Ok(Number { value: value.greatest(), ..number }),
                Fold::First(row, part) => {
                    let value = value.first_where(if is_last { part } else { row });
                    Ok(Number { value, least: number.least.min(0), most: number.most.max(0), ..number })
                }
            }
        };
        let partial = over(number.value, part_rows, false)?;
        let part = self.last.input(Source::Total(self.totals.len()), &partial.field());
        let mut whole =
            if parts == 1 { Number { value: part, ..partial } } else { over(part, self.layout.rows, true)? };
        whole.value = whole.value.within(whole.least, whole.most);
        self.totals.push(Total { key, output: partial.value.cast(partial.field().ty), whole, part });
        Ok(&self.totals[self.totals.len() - 1])
    }
}

impl<'c> Total<'c> {
    /// Of the whole table, in the last circuit.
    pub fn whole(&self) -> Value<'c> {
        self.whole.value
    }
}
