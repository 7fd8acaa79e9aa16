//! The directives that say what a program takes and gives.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use torusdrive_crypto::{Domain, ErrorBound, Type};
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
        input.domain = read_domain(line, input.ty)?;
        input.noise = read_size(line, "noise", input.ty)?;
        input.is_single = self.folds.is_some() && line.keyword("once");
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
        let mut output = Output::new(name, ty.unwrap_or(self.usual));
        output.domain = read_domain(line, output.ty)?;
        if let Some(deviation) = read_size(line, "noise", output.ty)? {
            let bound = read_size(line, "bound", output.ty)?.unwrap_or(ErrorBound::DEVIATIONS * deviation);
            let window = read_size(line, "window", output.ty)?.unwrap_or(0.0);
            output.error = Some(ErrorBound { deviation, bound, window });
        }
        self.outputs.push(output);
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

/// What follows `in`, or without that word the whole type.
fn read_domain(line: &mut Cursor, ty: Type) -> Result<Domain, Error> {
    if !line.keyword("in") {
        return Ok(Domain::Typed(ty));
    }
    let start = *line;
    let integers = |line: &mut Cursor| {
        let all = ty.integers().unwrap_or(i128::MIN..=i128::MAX);
        range(line, |line| line.integer(all.clone())).map(|(least, most)| Domain::Integers(least..=most))
    };
    let domain = if line.keyword("bits") {
        Domain::Bits
    } else if line.keyword("int") {
        (line.expect("(")?, integers(line)?, line.expect(")")?).1
    } else if ty.integers().is_some() {
        integers(line)?
    } else {
        range(line, |line| line.real()).map(|(least, most)| Domain::Reals(least..=most))?
    };
    domain.for_type(ty).map_err(|reason| start.error(reason))
}

/// The number after this word, if the word is next.
fn read_size(line: &mut Cursor, word: &str, ty: Type) -> Result<Option<f64>, Error> {
    let start = *line;
    match line.keyword(word).then(|| line.real()).transpose()? {
        Some(_) if ty.integers().is_some() => start.fail(format!("{ty} is exact, so it has no {word}")),
        Some(size) if size < 0.0 => start.fail(format!("a {word} cannot be negative")),
        size => Ok(size),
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
