//! A query's programs, and what each of them takes.

use torusdrive_compiler::{self as compiler, Circuit, Compiled, Value};
use torusdrive_compressed::{ColumnType, Layout};
use torusdrive_protocol::{Capabilities, Instruction, Prices};

use crate::answer::Resolved;
use crate::lowering::{Lowering, Stage};
use crate::{Error, Query, invalid, unsupported};

pub(crate) const ORDER: &str = "ORDER BY, except in rising order of the keys of GROUP BY";

/// How a query will be run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Types for parameters. Any other takes the type of what stands beside it.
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
    /// One of the outputs of all the scans together, with a row for each part.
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
    /// It gives the answer, from the totals of the parts. If it is no fold, it is for the first part only.
    pub last: Option<Step>,
    /// That of the answer.
    pub answer: Layout,
}

impl Query {
    /// Compiles it for a table.
    pub fn compile(&self, layout: &Layout, options: &Options) -> Result<CompiledQuery, Error> {
        let parts =
            (options.parts.len().max(1) as u64, options.parts.iter().copied().max().unwrap_or(layout.rows));
        let (rows, last) = (Circuit::new(), Circuit::new());
        let mut lowering = Lowering {
            layout,
            parts,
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
        let is_plain = found.columns.iter().all(|column| column.divisor.is_none() && !column.is_nullable);
        let answer = match (options.as_table, found.rows) {
            (false, rows) => Layout::of_answer(
                layout.owner.clone(),
                rows.unwrap_or(layout.rows),
                found.columns,
                found.is_filtered,
            )?,
            (true, None) if is_plain && !found.is_filtered => {
                Layout::new(layout.owner.clone(), layout.rows, found.columns)?
            }
            _ => {
                return unsupported(
                    "WHERE, LIMIT, an aggregate, a fraction or NULL if its answer is stored, since that must have a value for every row",
                );
            }
        };
        let outputs: Vec<_> = found
            .values
            .iter()
            .zip(answer.fields().iter().cycle())
            .map(|(value, field)| value.cast(field.ty))
            .collect();
        let builder = Builder { layout, options };
        let (scans, last) = match found.rows {
            None => {
                let lists = outputs.chunks(if options.as_table { 1 } else { outputs.len() });
                (lists.map(|list| builder.step(&rows, list, parts.1, 1)).collect::<Result<_, _>>()?, None)
            }
            Some(_) => {
                let totals: Vec<_> = totals.iter().map(|total| total.output).collect();
                (
                    builder.folds(&rows, &totals, parts.1)?,
                    Some(builder.step(&last, &outputs, parts.0, parts.0)?),
                )
            }
        };
        Ok(CompiledQuery { parameters, scans, last, answer })
    }
}

struct Builder<'a> {
    layout: &'a Layout,
    options: &'a Options,
}

impl Builder<'_> {
    /// Folds for these totals, as few as fit the board.
    fn folds(&self, stage: &Stage, totals: &[Value], most_rows: u64) -> Result<Vec<Step>, Error> {
        let limit =
            self.options.board.as_ref().map_or(usize::MAX, |(board, _)| board.max_program_bytes as usize);
        // An `unpack` may follow each `fetch`, and is as long.
        let bytes = |one: &Instruction| one.bytes() * (1 + usize::from(one.fetches().is_some()));
        let fits = |step: &Step| {
            step.compiled.program().instructions().iter().map(bytes).sum::<usize>() + 24 * step.sources.len()
                <= limit
        };
        match self.step(stage, totals, most_rows, 1) {
            Ok(step) if totals.len() == 1 || fits(&step) => Ok(vec![step]),
            Err(error) if totals.len() == 1 => Err(error),
            _ => {
                let (first, second) = totals.split_at(totals.len() / 2);
                let mut steps = self.folds(stage, first, most_rows)?;
                steps.extend(self.folds(stage, second, most_rows)?);
                Ok(steps)
            }
        }
    }

    fn step(&self, stage: &Stage, outputs: &[Value], most_rows: u64, least_rows: u64) -> Result<Step, Error> {
        let mut options =
            compiler::Options::from(self.layout.owner.parameters()).for_rows(least_rows..=most_rows);
        if let Some((board, Some(prices))) = &self.options.board {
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
