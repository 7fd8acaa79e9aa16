//! The checks that a drive makes before a TFHE program's first instruction, as `docs/reference/protocol.md` lists them.

use std::collections::HashSet;

use torusdrive_protocol::{DataId, Instruction, KeySet, ProgramKind, Role, Torus};

use crate::flow::{Flow, require};
use crate::interface::check_count;
use crate::{Error, Parts, Program, stretch};

/// How many of the least row counts a fold is tried on, besides the greatest. A drive checks the count that it gets.
const ROW_COUNTS_TRIED: usize = 64;

/// The places that hold state between instructions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Sample(DataId),
    Selector(u8),
}

/// Fails unless some instruction could use a table of this size.
pub(crate) fn check_table_bytes(key_set: KeySet, bytes: u64) -> Result<(), String> {
    let for_lookup = key_set.torus == Torus::Bits64
        && (1..=Instruction::MAX_SELECTORS).any(|bits| key_set.lookup_table_bytes(bits) == bytes);
    match for_lookup || bytes == key_set.test_vector_bytes() {
        true => Ok(()),
        false => Err(format!("has a table of {bytes} bytes, which no instruction can use with {key_set}")),
    }
}

pub(crate) fn check_all_table_bytes(bytes: u64) -> Result<(), Error> {
    check_count("bytes of tables", bytes as usize, 0, Program::MAX_TABLE_BYTES as usize)
}

pub(crate) fn check(parts: &Parts) -> Result<(), Error> {
    check_count("tables", parts.tables.len(), 0, Program::MAX_OPERANDS)?;
    check_count("instructions", parts.instructions.len(), 0, Program::MAX_INSTRUCTIONS)?;
    check_all_table_bytes(parts.tables.iter().map(|table| table.len() as u64).sum())?;

    let mut flow = Flow::new(ProgramKind::Tfhe);
    let mut run = Run { parts, written: HashSet::new(), in_loop: None, rotated: false };
    for input in parts.inputs.iter().filter(|_| parts.folds.is_none()) {
        if input.registers().count() < input.ty.samples() {
            return Err(Error::Invalid(format!("has an input that ends beyond r{}", u32::MAX)));
        }
        if let Some(shared) = input.registers().find(|&n| !run.written.insert(Place::Sample(n))) {
            return Err(Error::Invalid(format!("has two inputs in r{shared}")));
        }
    }
    for (number, &instruction) in (1..).zip(&parts.instructions) {
        let stepped = flow.step(instruction).and_then(|()| run.step(instruction));
        stepped.map_err(|reason| Error::Instruction { number, instruction, reason })?;
    }
    flow.finish()?;
    for table in &parts.tables {
        check_table_bytes(parts.key_set, table.len() as u64).map_err(Error::Invalid)?;
    }
    let wanted: usize = parts.outputs.iter().map(|output| output.ty.samples()).sum();
    let given = parts.instructions.iter().filter(|instruction| instruction.emits()).count();
    if given != wanted {
        return Err(Error::Invalid(format!("gives {given} samples, but its outputs have {wanted}")));
    }
    check_rows(parts)
}

/// Fails for a fold that would fetch past a column's end. Its loops must have been checked.
fn check_rows(parts: &Parts) -> Result<(), Error> {
    let Some(folds) = parts.folds.clone() else { return Ok(()) };
    let (least, most) = (*folds.start(), *folds.end());
    if folds.is_empty() {
        return Err(Error::Invalid(format!("folds {least} to {most} rows, which is no number at all")));
    }
    let (code, stretches) = (&parts.instructions, stretch::stretches(&parts.instructions));
    let row_samples: Vec<_> = parts.inputs.iter().map(|input| input.ty.samples() as u64).collect();
    for rows in folds.take(ROW_COUNTS_TRIED).chain([most]) {
        if let Some(place) = stretch::overrun(code, &stretches, &row_samples, rows) {
            let reason = format!("goes past the end of its column when the number of rows is {rows}");
            return Err(Error::Instruction { number: place + 1, instruction: code[place], reason });
        }
    }
    Ok(())
}

/// A run in which nothing has a value, and each loop runs once.
struct Run<'a> {
    parts: &'a Parts,
    written: HashSet<Place>,
    /// In a loop, the places that it is the first to write. It may run no times, so they count as unwritten after it.
    in_loop: Option<Vec<Place>>,
    /// Whether a `blindrotate` has come since the start, or since the last `while` or `end`.
    rotated: bool,
}

impl Run<'_> {
    /// The instruction's operands must be in their ranges.
    fn step(&mut self, instruction: Instruction) -> Result<(), String> {
        if let Some(missing) = instruction.reads().find(|&n| !self.written.contains(&Place::Sample(n))) {
            return Err(format!("reads a missing register, r{missing}"));
        }
        require(
            !instruction.emits() || self.in_loop.is_none(),
            "is in a loop, but a fold gives its result after its loops",
        )?;
        let key_set = self.parts.key_set;
        self.rotated &= !matches!(instruction, Instruction::While(..) | Instruction::End);
        match instruction {
            Instruction::BlindRotate(..) => {
                require(key_set.torus == Torus::Bits64, "needs a key set on the 64-bit torus")?;
                self.rotated = true;
            }
            Instruction::Extract(_, coefficient) => {
                require(self.rotated, "has no blindrotate since the start or the last while or end")?;
                require(
                    (coefficient as usize) < key_set.polynomial_size(),
                    "names a coefficient that is not below N",
                )?;
            }
            Instruction::Packed(..) | Instruction::Unpack(..) | Instruction::Pack(_) => {
                return Err("is only for compressed tables, whose scans get it from the host".to_owned());
            }
            Instruction::While(..) => self.in_loop = Some(Vec::new()),
            Instruction::End => {
                for place in self.in_loop.take().into_iter().flatten() {
                    self.written.remove(&place);
                }
            }
            Instruction::CircuitBootstrap { first, count, .. } => {
                self.require_selectors()?;
                (first..first + count).for_each(|index| self.write(Place::Selector(index)));
            }
            Instruction::Lookup { table, bits, .. } => {
                self.require_selectors()?;
                self.table(table.0.into(), key_set.lookup_table_bytes(bits))?;
                if let Some(index) = (0..bits).find(|&i| !self.written.contains(&Place::Selector(i))) {
                    return Err(format!("reads selector {index}, which no circuitbootstrap has made"));
                }
            }
            _ => {}
        }
        for (operand, value) in instruction.operands() {
            match operand.role {
                Role::TestVector => self.table(value, key_set.test_vector_bytes())?,
                Role::Column => self.column(value)?,
                _ => {}
            }
        }
        instruction.writes().for_each(|n| self.write(Place::Sample(n)));
        Ok(())
    }

    fn write(&mut self, place: Place) {
        if let (true, Some(first_written)) = (self.written.insert(place), &mut self.in_loop) {
            first_written.push(place);
        }
    }

    fn table(&self, id: u64, bytes: u64) -> Result<(), String> {
        match self.parts.tables.get(id as usize).map(|table| table.len() as u64) {
            None => Err(format!("reads a missing register, tv{id}")),
            Some(found) if found != bytes => Err(format!("needs a table of {bytes} bytes, not {found}")),
            Some(_) => Ok(()),
        }
    }

    fn column(&self, column: u64) -> Result<(), String> {
        require(self.parts.folds.is_some(), "is only for a program that folds rows")?;
        let input =
            self.parts.inputs.get(column as usize).ok_or("names a column that is not one of the inputs")?;
        require(!input.is_single || self.in_loop.is_none(), "is in a loop, but its column has only one row")
    }

    fn require_selectors(&self) -> Result<(), String> {
        require(self.parts.key_set.has_circuit_bootstrap(), "needs a key set with circuit bootstrapping")
    }
}
