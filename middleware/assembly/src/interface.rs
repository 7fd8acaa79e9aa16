//! The directives that say what a program takes and gives.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use torusdrive_crypto::{Plain, Type};
use torusdrive_program::{Input, Output, Program};
use torusdrive_protocol::{DataId, Torus};

use crate::Error;
use crate::cursor::{Cursor, numbered};
use crate::registers::Registers;
use crate::scale::read_type;

/// The start of `.input` and `.output`.
pub(crate) struct Head<'a> {
    start: Cursor<'a>,
    name: String,
    /// The name, unless it is in quotes. Only then can operands use it.
    symbol: Option<&'a str>,
    pub ty: Option<Type>,
}

impl<'a> Head<'a> {
    pub fn read(line: &mut Cursor<'a>, torus: Torus) -> Result<Self, Error> {
        let start = *line;
        let symbol = if line.rest().starts_with('"') { None } else { Some(line.name("a name")?) };
        let name = symbol.map_or_else(|| line.quoted(), |name| Ok(name.to_owned()))?;
        Program::check_name(&name).map_err(|reason| start.error(format!("this {reason}")))?;
        let ty = line.take(":").then(|| read_type(line, torus)).transpose()?;
        Ok(Self { start, name, symbol, ty })
    }
}

pub(crate) struct Interface<'a> {
    /// The type of a value that is declared without one.
    pub usual: Type,
    pub folds: Option<RangeInclusive<u64>>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    /// An output that takes the usual type.
    pub untyped: Option<Cursor<'a>>,
    /// Each input's number, by the name that operands use.
    columns: HashMap<&'a str, u32>,
    input_names: HashSet<String>,
    output_names: HashSet<String>,
    /// The registers that hold something so far.
    pub filled: HashSet<DataId>,
}

impl<'a> Interface<'a> {
    pub fn new(usual: Type, folds: Option<RangeInclusive<u64>>) -> Self {
        let (inputs, outputs, columns, input_names, output_names, filled) = Default::default();
        Self { usual, folds, inputs, outputs, untyped: None, columns, input_names, output_names, filled }
    }

    pub fn input(&mut self, line: &mut Cursor<'a>, registers: &mut Registers<'a>) -> Result<(), Error> {
        let Head { start, name, symbol, ty } = Head::read(line, self.usual.torus())?;
        admit(start, self.input_names.insert(name.clone()), self.inputs.len(), "inputs")?;
        self.columns.extend(symbol.map(|symbol| (symbol, self.inputs.len() as u32)));
        let mut input = Input::new(name, ty.unwrap_or(self.usual), DataId(0));
        if line.keyword("in") {
            let (at, all) = (*line, input.ty.integers());
            let bounds = range(line, |line| match all.clone() {
                Some(all) => line.integer(all).map(Plain::Integer),
                None => line.real().map(Plain::Real),
            })?;
            input.bounds = Some(bounds);
            input.typed_bounds().map_err(|reason| at.error(reason))?;
        }
        if self.folds.is_none() {
            input.register = registers.declare(start, symbol, input.ty.samples(), line)?;
            if let Some(shared) = input.registers().find(|&register| !self.filled.insert(register)) {
                return start.fail(format!("this shares r{shared} with another input"));
            }
        }
        self.inputs.push(input);
        Ok(())
    }

    pub fn output(&mut self, line: &mut Cursor<'a>) -> Result<(), Error> {
        let Head { start, name, ty, .. } = Head::read(line, self.usual.torus())?;
        admit(start, self.output_names.insert(name.clone()), self.outputs.len(), "outputs")?;
        self.untyped = self.untyped.or(ty.is_none().then_some(start));
        self.outputs.push(Output::new(name, ty.unwrap_or(self.usual)));
        Ok(())
    }

    /// Reads an operand: an input's name, or its number from 0.
    pub fn column(&self, line: &mut Cursor) -> Result<u32, Error> {
        let start = *line;
        if self.folds.is_none() {
            return start.fail("only a fold has columns; say how many rows it is for, as in `.fold 1..1000`");
        }
        let Some(name) = line.word() else { return Ok(line.integer(0..=u32::MAX.into())? as u32) };
        match (numbered(name, "c"), self.columns.get(name).copied()) {
            (Some(number), Some(named)) if number != named => {
                start.fail(format!("this could be column {number} or {named}; give the number alone"))
            }
            (number, named) => number.or(named).map_or_else(|| start.unexpected("an input's name"), Ok),
        }
    }
}

fn admit(start: Cursor, is_new: bool, count: usize, what: &str) -> Result<(), Error> {
    match (is_new, count) {
        (false, _) => start.fail(format!("two {what} have this name")),
        (_, Program::MAX_OPERANDS..) => start.fail(format!("there are over {count} {what}")),
        _ => Ok(()),
    }
}

fn range<T>(line: &mut Cursor, end: impl Fn(&mut Cursor) -> Result<T, Error>) -> Result<(T, T), Error> {
    let least = end(line)?;
    line.expect("..")?;
    Ok((least, end(line)?))
}

/// What follows `.fold`.
pub(crate) fn read_rows(line: &mut Cursor) -> Result<RangeInclusive<u64>, Error> {
    let start = *line;
    match range(line, |line| Ok(line.integer(0..=u64::MAX.into())? as u64))? {
        (least, most) if least <= most => line.finish().map(|()| least..=most),
        _ => start.fail("the least number of rows comes first"),
    }
}
