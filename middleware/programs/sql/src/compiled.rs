//! A query's programs, and what each of them takes.

use std::ops::{Range, RangeInclusive};

use torusdrive_compiler::{self as compiler, Circuit, Compiled, Value};
use torusdrive_compressed::{ColumnType, Layout, TableColumn};
use torusdrive_protocol::{Capabilities, Instruction, Prices};

use crate::answer::{Answer, Resolved};
use crate::lowering::{Fold, Lowering, Stage, Total};
use crate::{Error, Query, invalid, unsupported};

pub(crate) const ORDER: &str =
    "ORDER BY, unless it lists the keys of GROUP BY in the same order, each ascending";

/// How a query will be run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Types for parameters. Any other takes the type of what it is compared or combined with.
    pub types: Vec<(String, ColumnType)>,
    /// The rows in each part that is scanned by itself. If it is empty, the table is one part.
    pub parts: Vec<u64>,
    /// Whether the answer is to be a table, so that each of its fields needs a scan of its own.
    pub as_table: bool,
    /// The board, and its prices if it gives any. They decide how the work is cut up and which circuits are quickest.
    pub board: Option<(Capabilities, Option<Prices>)>,
}

/// What an input of a program is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// One of the table's [fields](Layout::fields).
    Field(usize),
    /// One of the query's parameters, and one of its type's fields.
    Parameter(usize, usize),
    /// One of the totals. A join takes it from the scans, with a row for each part. The last step takes its one row.
    Total(usize),
}

/// A program, with what each of its inputs is.
#[non_exhaustive]
pub struct Step {
    /// The program.
    pub compiled: Compiled,
    /// Its inputs.
    pub sources: Vec<Source>,
}

/// All that a drive gets of a query, apart from its encrypted parameters.
#[non_exhaustive]
pub struct CompiledQuery {
    /// The name and the type of each parameter.
    pub parameters: Vec<(String, ColumnType)>,
    /// Each of these runs on every part of the table. If there is no `last`, each gives one of the answer's lists.
    pub scans: Vec<Step>,
    /// If there are several parts, these fold the parts' totals to those of the whole table.
    pub joins: Vec<Step>,
    /// It gives the answer from those totals.
    pub last: Option<Step>,
    /// That of the answer.
    pub answer: Layout,
}

impl Query {
    /// Compiles it for a table.
    pub fn compile(&self, layout: &Layout, options: &Options) -> Result<CompiledQuery, Error> {
        let part_rows = options.parts.iter().copied().max().unwrap_or(layout.rows);
        let (rows, last) = (Circuit::new(), Circuit::new());
        let mut lowering = Lowering {
            layout,
            part_rows,
            rows: Stage::new(&rows),
            last: Stage::new(&last),
            declared: &options.types,
            parameters: Vec::new(),
            totals: Vec::new(),
            steps: 0,
        };
        let found = Resolved::new(self, layout)?.lower(&mut lowering)?;
        let Lowering { mut rows, last, parameters, totals, .. } = lowering;
        // A scan counts its rows by a column, even if it uses none.
        if !rows.inputs.iter().any(|(source, _)| matches!(source, Source::Field(_))) {
            let narrowest =
                layout.fields().into_iter().enumerate().min_by_key(|(_, field)| field.ty.samples());
            narrowest.into_iter().for_each(|(index, field)| _ = rows.input(Source::Field(index), &field));
        }
        let answer = answer_of(&found, layout, options.as_table)?;
        let fields = answer.fields();
        let outputs: Vec<_> = found
            .values
            .iter()
            .zip(fields.iter().cycle())
            .map(|(value, field)| value.cast(field.ty))
            .collect();
        let builder = Builder { layout, options };
        if found.rows.is_none() {
            let lists = outputs.chunks(if options.as_table { 1 } else { outputs.len() });
            let scans =
                lists.map(|list| builder.step(&rows, list, 1..=part_rows)).collect::<Result<_, _>>()?;
            return Ok(CompiledQuery { parameters, scans, joins: Vec::new(), last: None, answer });
        }
        let scan = |some: Range<usize>| {
            builder.step(&rows, &Vec::from_iter(totals[some].iter().map(|total| total.part.0)), 1..=part_rows)
        };
        let scans = builder.folds(0..totals.len(), &scan)?;
        let joins = match options.parts.len() {
            0 | 1 => Vec::new(),
            _ => builder.folds(0..totals.len(), &|some| builder.join(&totals, some))?,
        };
        Ok(CompiledQuery {
            parameters,
            scans,
            joins,
            last: Some(builder.step(&last, &outputs, 1..=1)?),
            answer,
        })
    }
}

fn answer_of(found: &Answer, table: &Layout, as_table: bool) -> Result<Layout, Error> {
    let (owner, columns) = (table.owner.clone(), found.columns.clone());
    if !as_table {
        return Ok(Layout::of_answer(owner, found.rows.unwrap_or(table.rows), columns, found.is_filtered)?);
    }
    if found.rows.is_some() || found.is_filtered {
        return unsupported(
            "WHERE, LIMIT or an aggregate if its answer is stored, since a table has a value for every row",
        );
    }
    match columns.iter().find(|column| column.divisor.is_some() || column.is_nullable) {
        Some(TableColumn { name, is_nullable: true, .. }) => {
            invalid(format!("the column {name:?} can be NULL, so a table cannot hold it; use COALESCE"))
        }
        Some(TableColumn { name, .. }) => {
            invalid(format!("the column {name:?} is a quotient of decimals, so a table cannot hold it"))
        }
        None => Ok(Layout::new(owner, table.rows, columns)?),
    }
}

struct Builder<'a> {
    layout: &'a Layout,
    options: &'a Options,
}

impl Builder<'_> {
    /// Folds for the totals with these indices, as few as fit the board.
    fn folds(
        &self,
        all: Range<usize>,
        make: &dyn Fn(Range<usize>) -> Result<Step, Error>,
    ) -> Result<Vec<Step>, Error> {
        let limit =
            self.options.board.as_ref().map_or(usize::MAX, |(board, _)| board.max_program_bytes as usize);
        // An `unpack` may follow each `fetch`, and is as long.
        let bytes = |one: &Instruction| one.bytes() * (1 + usize::from(one.fetches().is_some()));
        let fits = |step: &Step| {
            step.compiled.program().instructions().iter().map(bytes).sum::<usize>() + 24 * step.sources.len()
                <= limit
        };
        match make(all.clone()) {
            Ok(step) if all.len() == 1 || fits(&step) => Ok(vec![step]),
            Err(error) if all.len() == 1 => Err(error),
            _ => {
                let middle = all.start.midpoint(all.end);
                let mut steps = self.folds(all.start..middle, make)?;
                steps.extend(self.folds(middle..all.end, make)?);
                Ok(steps)
            }
        }
    }

    /// Folds the parts' values of some of the totals.
    fn join(&self, totals: &[Total], some: Range<usize>) -> Result<Step, Error> {
        let (circuit, parts) = (Circuit::new(), self.options.parts.len() as u64);
        let mut stage = Stage::new(&circuit);
        let mut input = |index: usize| stage.input(Source::Total(index), &totals[index].part.1);
        let joined = |index: usize| {
            let fold = match totals[index].fold {
                Fold::Sum => Fold::Sum,
                Fold::Least => Fold::Least,
                Fold::Greatest => Fold::Greatest,
                Fold::First(_, found) => Fold::First(input(found), found),
            };
            fold.apply(input(index)).cast(totals[index].whole.field().ty)
        };
        let outputs: Vec<_> = some.map(joined).collect();
        self.step(&stage, &outputs, parts..=parts)
    }

    fn step(&self, stage: &Stage, outputs: &[Value], rows: RangeInclusive<u64>) -> Result<Step, Error> {
        let mut options = compiler::Options::from(self.layout.owner.parameters()).for_rows(rows);
        if let Some((board, prices)) = &self.options.board {
            options = options.for_board(board, prices.clone());
        }
        let named: Vec<_> =
            outputs.iter().enumerate().map(|(index, &value)| (format!("output{index}"), value)).collect();
        match stage.circuit.compile_outputs(&named, options) {
            Ok(compiled) => {
                Ok(Step { compiled, sources: stage.inputs.iter().map(|&(source, _)| source).collect() })
            }
            Err(compiler::Error::Overflow { reason, .. } | compiler::Error::Invalid { reason, .. }) => {
                invalid(format!("the query is too large for a drive: {reason}"))
            }
            Err(other) => invalid(format!("the query is too large for a drive: {other}")),
        }
    }
}
