//! From a query's clauses to the columns of its answer, and to the values of their fields.

use std::collections::HashSet;

use torusdrive_compiler::Value;
use torusdrive_compressed::{ColumnType, Field, Layout, TableColumn};

use crate::compiled::ORDER;
use crate::expression::Expression;
use crate::lowering::{Fold, Group, Lowering, Scope};
use crate::scalar::{Data, Flag, Number, Scalar, both};
use crate::{Error, Item, Query, invalid, unsupported};

/// A query whose `*`, aliases and column numbers have been replaced.
pub(crate) struct Resolved {
    items: Vec<(String, Expression)>,
    filter: Option<Expression>,
    groups: Vec<Expression>,
    having: Option<Expression>,
    takes_first: bool,
}

pub(crate) struct Answer<'c> {
    pub columns: Vec<TableColumn>,
    pub is_filtered: bool,
    /// The rows that the last circuit gives. If it is None, the rows' circuit gives one for each of the table's.
    pub rows: Option<u64>,
    /// The fields of each of those rows in turn.
    pub values: Vec<Value<'c>>,
}

impl Resolved {
    pub fn new(query: &Query, layout: &Layout) -> Result<Self, Error> {
        let (mut items, mut aliases, mut names) = (Vec::new(), Vec::new(), HashSet::new());
        for item in &query.items {
            let column = |column: &TableColumn| {
                (column.name.clone(), Expression::Column(column.name.to_ascii_lowercase()))
            };
            match item {
                Item::All => items.extend(layout.columns.iter().map(column)),
                Item::One(Expression::Column(name), _, false) => items.push(column(layout.find(name)?.0)),
                Item::One(expression, name, is_alias) => {
                    items.push((name.clone(), expression.clone()));
                    aliases.extend(is_alias.then(|| (name.to_ascii_lowercase(), expression)));
                }
            }
        }
        if items.len() > Layout::MAX_COLUMNS {
            return invalid(format!("the answer would have over {} columns", Layout::MAX_COLUMNS));
        }
        for (name, _) in &mut items {
            let others = (1..).map(|number| format!("{name}:{number}"));
            *name = [name.clone()]
                .into_iter()
                .chain(others)
                .find(|name| names.insert(name.to_ascii_lowercase()))
                .unwrap_or_default();
        }
        let resolve = |expression: &Expression| without_aliases(expression, layout, &aliases);
        let key = |key: &Expression| match key {
            Expression::Number { value, is_real: false } => {
                let item = value
                    .scaled(0)
                    .and_then(|number| items.get(usize::try_from(number).ok()?.checked_sub(1)?));
                item.map_or_else(
                    || invalid(format!("the answer has no column number {value}")),
                    |(_, item)| Ok(item.clone()),
                )
            }
            _ => Ok(resolve(key)),
        };
        let groups = query.groups.iter().map(key).collect::<Result<Vec<_>, _>>()?;
        // In ORDER BY, an alias hides a column.
        let order_key = |one: &Expression| match aliases
            .iter()
            .find(|(name, _)| *one == Expression::Column(name.clone()))
        {
            Some((_, aliased)) => Ok((*aliased).clone()),
            None => key(one),
        };
        if !groups.starts_with(&query.order.iter().map(order_key).collect::<Result<Vec<_>, _>>()?) {
            return unsupported(ORDER);
        }
        if query.takes_first && !groups.is_empty() {
            return unsupported("LIMIT together with GROUP BY");
        }
        let (filter, having) = (query.filter.as_ref().map(resolve), query.having.as_ref().map(resolve));
        Ok(Self { items, filter, groups, having, takes_first: query.takes_first })
    }

    pub fn lower<'c>(&self, lowering: &mut Lowering<'_, 'c>) -> Result<Answer<'c>, Error> {
        let filter = self.filter.as_ref().map(|filter| lowering.condition(filter, Scope::Row)).transpose()?;
        if !self.groups.is_empty() || self.items.iter().any(|(_, item)| item.has_aggregate()) {
            return self.by_groups(lowering, filter);
        }
        if self.having.is_some() {
            return invalid("HAVING needs GROUP BY or an aggregate; for a condition on rows, write WHERE");
        }
        let (columns, values) = columns_of(self.row(lowering, Scope::Row)?)?;
        let values: Vec<_> = filter.into_iter().chain(values).collect();
        let mut answer = Answer { columns, is_filtered: filter.is_some(), rows: None, values };
        if self.takes_first {
            let matches = filter.unwrap_or(lowering.rows.circuit.constant(1));
            let fold = Fold::First(matches, lowering.totals.len());
            let found = lowering
                .total("found".to_owned(), Fold::Greatest, Number::of(matches, &Field::FLAG, 0))?
                .whole
                .value;
            let (flag, rest) = answer.values.split_at_mut(answer.is_filtered.into());
            flag.fill(found);
            for (index, (value, field)) in
                rest.iter_mut().zip(answer.columns.iter().flat_map(TableColumn::fields)).enumerate()
            {
                *value = lowering
                    .total(format!("first {index}"), fold, Number::of(*value, &field, 0))?
                    .whole
                    .value;
            }
            answer.rows = Some(1);
        }
        Ok(answer)
    }

    fn row<'c>(
        &self,
        lowering: &mut Lowering<'_, 'c>,
        scope: Scope<'_, 'c>,
    ) -> Result<Vec<(&str, Scalar<'c>)>, Error> {
        self.items
            .iter()
            .map(|(name, item)| Ok((name.as_str(), lowering.lower(item, scope, None)?)))
            .collect()
    }

    fn by_groups<'c>(&self, lowering: &mut Lowering<'_, 'c>, filter: Flag<'c>) -> Result<Answer<'c>, Error> {
        let (groups, mut values, mut columns) = (self.all_groups(lowering, filter)?, Vec::new(), Vec::new());
        let is_filtered = !self.groups.is_empty() || self.having.is_some();
        for group in &groups {
            // The last circuit needs an input, so the rows are counted in any case.
            let count = lowering.rows_in(group)?;
            let having = self
                .having
                .as_ref()
                .map(|having| lowering.condition(having, Scope::Group(group)))
                .transpose()?;
            values.extend(both((!self.groups.is_empty()).then(|| count.value.gt(0)), having));
            let fields;
            (columns, fields) = columns_of(self.row(lowering, Scope::Group(group))?)?;
            values.extend(fields);
        }
        Ok(Answer { columns, is_filtered, rows: Some(groups.len() as u64), values })
    }

    /// One for each combination of the keys' values, in rising order. Every group's keys have the same types.
    fn all_groups<'c>(
        &self,
        lowering: &mut Lowering<'_, 'c>,
        filter: Flag<'c>,
    ) -> Result<Vec<Group<'c>>, Error> {
        let mut groups = vec![Group { number: 0, has_row: filter, keys: Vec::new() }];
        for (number, key) in (1..).zip(&self.groups) {
            let scalar = lowering.lower(key, Scope::Row, None)?;
            let (ty, fields) = scalar.fields()?;
            let range = ty.fields().swap_remove(0).range;
            let count =
                range.end().abs_diff(*range.start()).saturating_add(1).saturating_mul(groups.len() as u128);
            if count > Query::MAX_GROUPS as u128
                || matches!(ty, ColumnType::Text(_))
                || scalar.present.is_some()
            {
                return unsupported(format!(
                    "GROUP BY over more than {} groups, over a text or over NULL, and key {number} is {ty}{}; declare a \
                     narrower range or an enum for its column",
                    Query::MAX_GROUPS,
                    if scalar.present.is_some() { " or NULL" } else { "" }
                ));
            }
            let circuit = lowering.last.circuit;
            let constant = |value: i128| match scalar.data {
                Data::Number(number) => Number { value: circuit.constant(value), ..number }.into(),
                _ => Scalar::of(circuit, &ty, vec![circuit.constant(value)]),
            };
            let split =
                groups.iter().flat_map(|group| range.clone().map(move |value| (group, value))).enumerate();
            groups = Vec::from_iter(split.map(|(number, (group, value))| Group {
                number,
                has_row: both(group.has_row, Some(fields[0].eq(value))),
                keys: group.keys.iter().cloned().chain([(key.clone(), constant(value))]).collect(),
            }));
        }
        Ok(groups)
    }
}

/// The columns of a row, and the values of their fields.
fn columns_of<'c>(row: Vec<(&str, Scalar<'c>)>) -> Result<(Vec<TableColumn>, Vec<Value<'c>>), Error> {
    let (mut columns, mut values) = (Vec::new(), Vec::new());
    for (name, scalar) in row {
        let (ty, fields, divisor) = match &scalar.data {
            Data::Ratio(above, below) => (above.ty(), vec![above.value, below.value], Some(below.ty())),
            _ => scalar.fields().map(|(ty, fields)| (ty, fields, None))?,
        };
        let mut column = TableColumn::new(name, ty);
        (column.divisor, column.is_nullable) = (divisor, scalar.present.is_some());
        columns.push(column);
        values.extend(fields.into_iter().chain(scalar.present));
    }
    Ok((columns, values))
}

/// A column hides an alias of the same name.
fn without_aliases(
    expression: &Expression,
    layout: &Layout,
    aliases: &[(String, &Expression)],
) -> Expression {
    let within = |part: &Expression| without_aliases(part, layout, aliases);
    match expression {
        Expression::Column(name) if layout.find(name).is_err() => {
            aliases.iter().find(|(alias, _)| alias == name).map_or(expression, |(_, aliased)| aliased).clone()
        }
        Expression::Apply(operator, operands) => {
            Expression::Apply(*operator, operands.iter().map(within).collect())
        }
        Expression::Aggregate(kind, operand) => Expression::Aggregate(*kind, within(operand).into()),
        other => other.clone(),
    }
}
