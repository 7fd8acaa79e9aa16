//! Program files, as `docs/formats.md` specifies them.

use std::path::Path;

use torusdrive_crypto::{Encoding, Plain, TestVector, Type};
use torusdrive_files::{Header, Kind, Reader, Writer};
use torusdrive_protocol::{DataId, Instruction, KeyTag};
use zerocopy::IntoBytes;

use crate::check::{check_all_table_bytes, check_table_bytes};
use crate::interface::check_count;
use crate::{Error, Input, Output, Parts, Program, builder};

const LAYOUT: u32 = 2;

impl Program {
    /// Writes a program file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let payload = self.payload();
        let (key_set, payload_bytes) = (self.key_set(), payload.len() as u64);
        let header = Header { kind: Kind::Program, key_set, key_tag: KeyTag(0), payload_bytes };
        let mut file = Writer::create(path.as_ref(), header)?;
        file.put(&payload)?;
        Ok(file.finish()?)
    }

    /// Reads a program file, and checks it as [`Program::from_parts`] does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = Reader::open(path.as_ref(), Kind::Program)?;
        // The first layout starts with its count of inputs, which is never 0.
        let program = match file.number::<[u32; 2]>()? {
            [0, LAYOUT] => read(&mut file),
            [0, layout] => {
                Err(file.invalid(format!("its layout, {layout}, may be from a later release")).into())
            }
            [inputs, tables] => read_first_layout(&mut file, inputs, tables),
        };
        program.map_err(|error| match error {
            Error::File(_) => error,
            _ => file.invalid(error).into(),
        })
    }

    fn payload(&self) -> Vec<u8> {
        let Parts { key_set, inputs, outputs, tables, instructions, folds } = &self.parts;
        let counts = [inputs.len(), outputs.len(), tables.len()].map(|count| count as u32);
        let mut payload = [[0, LAYOUT].as_bytes(), counts.as_bytes(), &[u8::from(folds.is_some())]].concat();
        if let Some(rows) = folds {
            payload.extend([*rows.start(), *rows.end()].as_bytes());
        }
        let named = |name: &str, ty: &Type| [&[name.len() as u8][..], name.as_bytes(), &ty.encode()].concat();
        for Input { name, ty, register, bounds } in inputs {
            payload.extend(named(name, ty));
            payload.extend(register.0.as_bytes());
            payload.push(bounds.is_some().into());
            for bound in bounds.iter().flat_map(|&(least, most)| [least, most]) {
                match bound {
                    Plain::Real(value) => payload.extend(value.as_bytes()),
                    Plain::Integer(value) => payload.extend(value.as_bytes()),
                }
            }
        }
        payload.extend(outputs.iter().flat_map(|Output { name, ty }| named(name, ty)));
        let width = key_set.word_bytes() as usize;
        for (table, formula) in tables.iter().zip(&self.formulas) {
            payload.extend((formula.len() as u16).as_bytes());
            payload.extend(formula.as_bytes());
            payload.extend(((table.len() / width) as u32).as_bytes());
            let words: Vec<_> = table.chunks(width).collect();
            for run in words.chunk_by(PartialEq::eq) {
                payload.extend((run.len() as u32).as_bytes());
                payload.extend(run[0]);
            }
        }
        payload.extend(Instruction::encode_all(instructions));
        payload
    }
}

fn read(file: &mut Reader) -> Result<Program, Error> {
    let [input_count, output_count, table_count]: [u32; 3] = file.number()?;
    check_counts(&[("inputs", input_count), ("outputs", output_count), ("tables", table_count)])?;
    let folds = if flag(file)? { Some(file.number()?..=file.number()?) } else { None };

    let mut inputs = Vec::new();
    for _ in 0..input_count {
        let mut input = Input::new(name(file)?, Type::decode(file.number()?)?, DataId(file.number()?));
        if folds.is_some() && input.register != DataId(0) {
            return Err(file.invalid("an input of a fold has a register").into());
        }
        input.bounds = match (flag(file)?, input.ty) {
            (false, _) => None,
            (true, Type::Real(_)) => Some((Plain::Real(file.number()?), Plain::Real(file.number()?))),
            (true, _) => Some((Plain::Integer(file.number()?), Plain::Integer(file.number()?))),
        };
        inputs.push(input);
    }
    let mut outputs = Vec::new();
    for _ in 0..output_count {
        outputs.push(Output::new(name(file)?, Type::decode(file.number()?)?));
    }
    let (mut tables, mut formulas, mut table_bytes) = (Vec::new(), Vec::new(), 0);
    for _ in 0..table_count {
        let length = file.number::<u16>()?;
        formulas.push(text(file, length.into())?);
        let bytes = u64::from(file.number::<u32>()?) * file.header().key_set.word_bytes();
        check_table_bytes(file.header().key_set, bytes).map_err(Error::Invalid)?;
        table_bytes += bytes;
        check_all_table_bytes(table_bytes)?;
        tables.push(runs(file, bytes as usize)?);
    }
    let (key_set, instructions) = (file.header().key_set, instructions(file)?);
    let program = Program::from_parts(Parts { key_set, inputs, outputs, tables, instructions, folds })?;
    Ok(Program { formulas, ..program })
}

fn read_first_layout(file: &mut Reader, input_count: u32, table_count: u32) -> Result<Program, Error> {
    let key_set = file.header().key_set;
    check_counts(&[("inputs", input_count), ("tables", table_count)])?;
    let mut inputs = Vec::new();
    for _ in 0..input_count {
        let (register, encoding) = (DataId(file.number()?), Encoding::new(file.number()?)?);
        inputs.push((name(file)?, register, encoding));
    }
    let mut tables = Vec::new();
    for _ in 0..table_count {
        let (input, output) = (Encoding::new(file.number()?)?, Encoding::new(file.number()?)?);
        let mut words = vec![0u32; key_set.test_vector_bytes() as usize / 4];
        file.fill(words.as_mut_bytes())?;
        tables.push(TestVector::from_words(key_set, input, output, words)?);
    }
    builder::checked(key_set, inputs, &tables, instructions(file)?)
}

fn check_counts(counts: &[(&str, u32)]) -> Result<(), Error> {
    counts.iter().try_for_each(|&(what, count)| check_count(what, count as usize, 0, Program::MAX_OPERANDS))
}

fn flag(file: &mut Reader) -> Result<bool, Error> {
    match file.number::<u8>()? {
        flag @ 0..=1 => Ok(flag == 1),
        other => Err(file.invalid(format!("it has {other} where 0 or 1 belongs")).into()),
    }
}

fn name(file: &mut Reader) -> Result<String, Error> {
    let length = file.number::<u8>()?;
    text(file, length.into())
}

fn text(file: &mut Reader, length: usize) -> Result<String, Error> {
    let mut bytes = vec![0; length];
    file.fill(&mut bytes)?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains(char::is_control));
    Ok(text.ok_or_else(|| file.invalid("a name or a formula is not printable UTF-8"))?)
}

/// Runs must be as long as they can be, so that a program has only one file.
fn runs(file: &mut Reader, bytes: usize) -> Result<Vec<u8>, Error> {
    let mut word = vec![0; file.header().key_set.word_bytes() as usize];
    let mut table = Vec::with_capacity(bytes);
    while table.len() < bytes {
        let count = file.number::<u32>()? as usize;
        file.fill(&mut word)?;
        if count == 0 || count * word.len() > bytes - table.len() || table.ends_with(&word) {
            return Err(file.invalid("a table has a run of the wrong length").into());
        }
        table.extend(word.repeat(count));
    }
    Ok(table)
}

fn instructions(file: &mut Reader) -> Result<Vec<Instruction>, Error> {
    let at_least = file.remaining() as usize / Instruction::MAX_BYTES;
    check_count("instructions", at_least, 0, Program::MAX_INSTRUCTIONS)?;
    let mut code = vec![0; file.remaining() as usize];
    file.fill(&mut code)?;
    Ok(Instruction::decode_all(&code).map_err(|error| file.invalid(error))?)
}
