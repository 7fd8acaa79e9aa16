//! From expressions to two circuits: one for the table's rows, and one that makes the answer from the totals.

mod totals;

use torusdrive_compiler::{Circuit, Value};
use torusdrive_compressed::{ColumnType, Field, Layout};

pub(crate) use self::totals::{Fold, Total};
use crate::expression::{Comparison, Expression, Operator};
use crate::scalar::{Data, Flag, Number, Scalar, Text, both};
use crate::{Error, Source, invalid};

/// A circuit, with what each of its inputs is.
pub(crate) struct Stage<'c> {
    pub circuit: &'c Circuit,
    pub inputs: Vec<(Source, Value<'c>)>,
}

/// Where an expression is evaluated.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'s, 'c> {
    Row,
    /// After the last row.
    Group(&'s Group<'c>),
}

/// The rows that some aggregates are over.
pub(crate) struct Group<'c> {
    /// It tells the group from the query's others.
    pub number: usize,
    /// Whether a row belongs to it.
    pub has_row: Flag<'c>,
    /// The expressions of `GROUP BY`, with their values.
    pub keys: Vec<(Expression, Scalar<'c>)>,
}

pub(crate) struct Lowering<'a, 'c> {
    pub layout: &'a Layout,
    /// The most rows in a part that is scanned by itself.
    pub part_rows: u64,
    pub rows: Stage<'c>,
    pub last: Stage<'c>,
    /// The types that the user gave.
    pub declared: &'a [(String, ColumnType)],
    /// Those that are used so far.
    pub parameters: Vec<(String, ColumnType)>,
    pub totals: Vec<Total<'c>>,
    /// The expressions that have been lowered, with each use of an alias and in each group.
    pub steps: usize,
}

impl<'c> Stage<'c> {
    pub fn new(circuit: &'c Circuit) -> Self {
        Self { circuit, inputs: Vec::new() }
    }

    /// It declares the input on its first use.
    pub fn input(&mut self, source: Source, field: &Field) -> Value<'c> {
        if let Some(&(_, value)) = self.inputs.iter().find(|(known, _)| *known == source) {
            return value;
        }
        let name = format!("input{}", self.inputs.len());
        let value = match source {
            Source::Parameter(..) => self.circuit.single_input(&name, field.domain(), field.ty),
            _ => self.circuit.input_as(&name, field.domain(), field.ty),
        };
        self.inputs.push((source, value));
        value
    }
}

impl<'c> Lowering<'_, 'c> {
    /// `hint` is the type for a parameter that has nothing else to take one from.
    pub fn lower(
        &mut self,
        expression: &Expression,
        scope: Scope<'_, 'c>,
        hint: Option<&ColumnType>,
    ) -> Result<Scalar<'c>, Error> {
        let circuit = self.stage(scope).circuit;
        self.steps += 1;
        if self.steps > Circuit::MAX_NODES {
            return invalid(format!(
                "the query has over {} operations in all its groups",
                Circuit::MAX_NODES
            ));
        }
        if let Scope::Group(group) = scope
            && let Some((_, value)) = group.keys.iter().find(|(key, _)| key == expression)
        {
            return Ok(value.clone());
        }
        match (expression, scope) {
            (Expression::Column(name), _) => {
                let (column, first) = self.layout.find(name)?;
                if let Scope::Group(_) = scope {
                    return invalid(format!(
                        "the column {:?} must be in GROUP BY, or inside an aggregate such as MAX",
                        column.name
                    ));
                }
                let fields = (first..)
                    .zip(column.fields())
                    .map(|(index, field)| self.rows.input(Source::Field(index), &field));
                Ok(Scalar::of(circuit, &column.ty, fields.collect()))
            }
            (Expression::Parameter(name), _) => self.parameter(name, scope, hint),
            (&Expression::Number { value, is_real }, _) => {
                let constant =
                    Number::constant(circuit, value.scaled(value.places()).unwrap_or(0), value.places());
                Ok(Number { is_real, ..constant.with(constant.value, [Some(constant.least)])? }.into())
            }
            (Expression::Text(text), _) => Ok(Scalar {
                data: Data::Text(Text::Label(circuit, vec![text.clone()], circuit.constant(0))),
                present: None,
            }),
            (Expression::Null, _) => Ok(Scalar::null(circuit)),
            (Expression::Apply(operator, operands), _) => self.apply(*operator, operands, scope, hint),
            (Expression::Aggregate(kind, operand), Scope::Group(group)) => {
                self.aggregate(*kind, operand, group)
            }
            (Expression::Aggregate(..), Scope::Row) => {
                invalid("an aggregate cannot be in WHERE, in GROUP BY or in another aggregate")
            }
        }
    }

    /// Whether a condition is true.
    pub fn condition(&mut self, condition: &Expression, scope: Scope<'_, 'c>) -> Result<Value<'c>, Error> {
        self.truth(condition, scope)?.is_true()
    }

    fn truth(&mut self, condition: &Expression, scope: Scope<'_, 'c>) -> Result<Scalar<'c>, Error> {
        let is_bare = matches!(condition, Expression::Parameter(_));
        self.lower(condition, scope, is_bare.then_some(&ColumnType::Number { field: Field::FLAG, places: 0 }))
    }

    fn stage(&mut self, scope: Scope<'_, 'c>) -> &mut Stage<'c> {
        if let Scope::Row = scope { &mut self.rows } else { &mut self.last }
    }

    fn type_of(&self, parameter: &str) -> Option<&ColumnType> {
        self.parameters.iter().chain(self.declared).find(|(name, _)| name == parameter).map(|(_, ty)| ty)
    }

    fn parameter(
        &mut self,
        name: &str,
        scope: Scope<'_, 'c>,
        hint: Option<&ColumnType>,
    ) -> Result<Scalar<'c>, Error> {
        let Some(ty) = self.type_of(name).or(hint).cloned() else {
            return invalid(format!(
                ":{name} is not compared or combined with a column, so it has no type; give one with its value, as in {name}:u32=5"
            ));
        };
        let index = self.parameters.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.parameters.push((name.to_owned(), ty.clone()));
            self.parameters.len() - 1
        });
        let stage = self.stage(scope);
        let fields = ty
            .fields()
            .into_iter()
            .enumerate()
            .map(|(at, field)| stage.input(Source::Parameter(index, at), &field))
            .collect();
        Ok(Scalar::of(stage.circuit, &ty, fields))
    }

    /// Operands that belong together. Parameters among them take their type from the others.
    fn siblings(
        &mut self,
        all: &[&Expression],
        scope: Scope<'_, 'c>,
        hint: Option<&ColumnType>,
    ) -> Result<Vec<Scalar<'c>>, Error> {
        let (mut values, mut found) = (Vec::new(), None);
        for &one in all {
            let is_open = one
                .any(&|part| matches!(part, Expression::Parameter(name) if self.type_of(name).is_none()))
                && !one.any(&|part| matches!(part, Expression::Column(_) | Expression::Aggregate(..)));
            let value = (!is_open).then(|| self.lower(one, scope, hint)).transpose()?;
            found = found.or_else(|| self.hint_of(one, value.as_ref()?, scope));
            values.push(value);
        }
        let hint = found.as_ref().or(hint);
        all.iter()
            .zip(values)
            .map(|(one, value)| value.map_or_else(|| self.lower(one, scope, hint), Ok))
            .collect()
    }

    /// A group's key is a constant there, but a parameter beside it must suit every group.
    fn hint_of(
        &mut self,
        expression: &Expression,
        value: &Scalar<'c>,
        scope: Scope<'_, 'c>,
    ) -> Option<ColumnType> {
        let is_column =
            expression.any(&|part| matches!(part, Expression::Column(_))) && !expression.has_aggregate();
        match scope {
            Scope::Group(_) if is_column => self.lower(expression, Scope::Row, None).ok()?.hint(),
            _ => value.hint(),
        }
    }

    fn apply(
        &mut self,
        operator: Operator,
        operands: &[Expression],
        scope: Scope<'_, 'c>,
        hint: Option<&ColumnType>,
    ) -> Result<Scalar<'c>, Error> {
        use Operator::*;
        let values = match operator {
            Case | Switch => return self.case(operator == Switch, operands, scope, hint),
            Not | And | Or => operands.iter().map(|operand| self.truth(operand, scope)).collect(),
            Compare(_) | Between | In | IsNull => self.siblings(&Vec::from_iter(operands), scope, None),
            _ => self.siblings(&Vec::from_iter(operands), scope, hint),
        }?;
        let (first, rest) = values.split_first().expect("an operator has an operand");
        let present = values.iter().fold(None, |present, value| both(present, value.present));
        let numbers = || Ok::<_, Error>((first.number()?, rest[0].number()?));
        let result = match operator {
            Add => numbers().and_then(|(a, b)| a.add(b))?.into(),
            Subtract => numbers().and_then(|(a, b)| a.subtract(b))?.into(),
            Multiply => numbers().and_then(|(a, b)| a.multiply(b))?.into(),
            Divide | Remainder => {
                let (a, b) = numbers()?;
                self.check_division(operands, a.is_real || b.is_real)?;
                a.divide(b, operator == Remainder)?
            }
            Abs => first.number()?.abs()?.into(),
            Least | Greatest => {
                let comparison = if operator == Least { Comparison::Less } else { Comparison::Greater };
                rest.iter().try_fold(first.clone(), |best, next| {
                    next.or_else(next.compare(comparison, &best)?.is_true()?, &best)
                })?
            }
            Compare(comparison) => return first.compare(comparison, &rest[0]),
            Between => {
                return first
                    .compare(Comparison::GreaterOrEqual, &rest[0])?
                    .and(&first.compare(Comparison::LessOrEqual, &rest[1])?);
            }
            In => {
                let none = Scalar::flag(self.stage(scope).circuit.constant(0), None);
                return rest
                    .iter()
                    .try_fold(none, |any, one| any.or(&first.compare(Comparison::Equal, one)?));
            }
            IsNull => {
                // A quotient's flag does not show a divisor of 0, so this refuses one.
                first.fields()?;
                let present = first.present.unwrap_or(self.stage(scope).circuit.constant(1));
                return Ok(Scalar::flag(present.eq(0), None));
            }
            Not => return first.not(),
            And => return first.and(&rest[0]),
            Or => return first.or(&rest[0]),
            Coalesce => return rest.iter().try_fold(first.clone(), |so_far, next| coalesce(so_far, next)),
            Case | Switch => unreachable!("these have returned"),
        };
        Ok(Scalar { present: both(present, result.present), ..result })
    }

    /// A parameter that took a decimal type elsewhere must not turn a division of integers into one of decimals.
    fn check_division(&self, operands: &[Expression], is_real: bool) -> Result<(), Error> {
        let has_places = |ty: &ColumnType| matches!(ty, ColumnType::Number { places: 1.., .. });
        let is_stated = |part: &Expression| match part {
            Expression::Number { is_real, .. } => *is_real,
            Expression::Column(name) => {
                self.layout.find(name).is_ok_and(|(column, _)| has_places(&column.ty))
            }
            Expression::Parameter(name) => {
                self.declared.iter().any(|(known, ty)| known == name && has_places(ty))
            }
            _ => false,
        };
        if is_real && !operands.iter().any(|operand| operand.any(&is_stated)) {
            return invalid(
                "a parameter is used with a decimal and also in a division of integers; give it a type, as in k:u8=2",
            );
        }
        Ok(())
    }

    fn case(
        &mut self,
        has_subject: bool,
        operands: &[Expression],
        scope: Scope<'_, 'c>,
        hint: Option<&ColumnType>,
    ) -> Result<Scalar<'c>, Error> {
        let (subject, rest) = operands.split_at(has_subject.into());
        let (branches, otherwise) = rest.as_chunks::<2>();
        let (tests, results) =
            (branches.iter().map(|[test, _]| test), branches.iter().map(|[_, result]| result));
        let flags: Vec<_> = if has_subject {
            let values = self.siblings(&Vec::from_iter(subject.iter().chain(tests)), scope, None)?;
            values[1..]
                .iter()
                .map(|one| values[0].compare(Comparison::Equal, one)?.is_true())
                .collect::<Result<_, _>>()
        } else {
            tests.map(|test| self.condition(test, scope)).collect()
        }?;
        let mut values = self.siblings(&Vec::from_iter(results.chain(otherwise)), scope, hint)?;
        let otherwise = values.pop().expect("there is an ELSE");
        values.iter().zip(flags).rev().try_fold(otherwise, |no, (yes, flag)| yes.or_else(flag, &no))
    }
}

fn coalesce<'c>(first: Scalar<'c>, second: &Scalar<'c>) -> Result<Scalar<'c>, Error> {
    let Some(present) = first.present else { return first.fields().map(|_| first) };
    Scalar { present: None, ..first }.or_else(present, second)
}
