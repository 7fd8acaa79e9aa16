//! Program files, as `docs/reference/formats.md` specifies them.

use std::path::Path;

use torusdrive_crypto::{Domain, Encoding, TestVector, Type};
use torusdrive_files::{self as files, Header, Kind, Problem, Reader, Writer};
use torusdrive_protocol::{DataId, Instruction, KeySet, KeyTag};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::check::{check_all_table_bytes, check_table_bytes};
use crate::interface::check_count;
use crate::{Error, Input, Output, Parts, Program, Scheme, builder, ring};

const LAYOUT: u32 = 3;
/// A fold's inputs have no registers, so this in that place marks an input of one row.
const SINGLE: DataId = DataId(1);

impl Program {
    /// Writes a program file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (key_set, payload) = match self.scheme {
            Scheme::Tfhe(key_set) => (Some(key_set), self.payload(key_set)),
            Scheme::Ring(_) => (None, ring::file::payload(self)),
        };
        let header =
            Header { kind: Kind::Program, key_set, key_tag: KeyTag(0), payload_bytes: payload.len() as u64 };
        let mut file = Writer::create(path.as_ref(), header)?;
        file.put(&payload)?;
        Ok(file.finish()?)
    }

    /// Reads a program file, and checks it as [`Program::from_parts`] or [`Program::for_ring`] does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let program = match ring::file::is_old(path) {
            true => ring::file::read_old(path),
            false => read_container(&mut Reader::open(path, Kind::Program)?),
        };
        program.map_err(|error| match error {
            Error::File(_) => error,
            _ => files::Error::new(path, Problem::Invalid(error.to_string())).into(),
        })
    }

    fn payload(&self, key_set: KeySet) -> Vec<u8> {
        let Self { inputs, outputs, tables, instructions, folds, .. } = self;
        let counts = [inputs.len(), outputs.len(), tables.len()].map(|count| count as u32);
        let mut payload = [[0, LAYOUT].as_bytes(), counts.as_bytes(), &[u8::from(folds.is_some())]].concat();
        if let Some(rows) = folds {
            payload.extend([*rows.start(), *rows.end()].as_bytes());
        }
        let named = |name: &str, ty: &Type| [&[name.len() as u8][..], name.as_bytes(), &ty.encode()].concat();
        for Input { name, ty, register, domain, noise, is_single } in inputs {
            let register = if *is_single { SINGLE } else { *register };
            payload.extend(
                [&named(name, ty), register.0.as_bytes(), &domain.encode(), &optional_bytes(noise)].concat(),
            );
        }
        for Output { name, ty, domain, error } in outputs {
            payload.extend([&named(name, ty)[..], &domain.encode(), &optional_bytes(error)].concat());
        }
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

fn read_container(file: &mut Reader) -> Result<Program, Error> {
    let Some(key_set) = file.header().key_set else { return ring::file::parse(&rest(file)?) };
    // The first layout starts with its count of inputs, which is never 0.
    match file.number::<[u32; 2]>()? {
        [0, layout @ 2..=LAYOUT] => read(file, key_set, layout),
        [0, layout] => Err(file.invalid(format!("its layout, {layout}, may be from a later release")).into()),
        [inputs, tables] => read_first_layout(file, key_set, inputs, tables),
    }
}

fn read(file: &mut Reader, key_set: KeySet, layout: u32) -> Result<Program, Error> {
    let [input_count, output_count, table_count]: [u32; 3] = file.number()?;
    check_counts(&[("inputs", input_count), ("outputs", output_count), ("tables", table_count)])?;
    let folds = if flag(file)? { Some(file.number()?..=file.number()?) } else { None };

    let mut inputs = Vec::new();
    for _ in 0..input_count {
        let mut input = Input::new(name(file)?, Type::decode(file.number()?)?, DataId(file.number()?));
        input.is_single = folds.is_some() && layout > 2 && input.register == SINGLE;
        if folds.is_some() && input.register != DataId(0) && !input.is_single {
            return Err(file.invalid("an input of a fold has a register").into());
        }
        if layout > 2 {
            (input.domain, input.noise) = (Domain::decode(file.number()?, input.ty)?, optional(file)?);
        } else if flag(file)? {
            input.domain = match input.ty {
                Type::Real(_) => Domain::Reals(file.number()?..=file.number()?),
                _ => Domain::Integers(file.number()?..=file.number()?),
            };
        }
        inputs.push(input);
    }
    let mut outputs = Vec::new();
    for _ in 0..output_count {
        let mut output = Output::new(name(file)?, Type::decode(file.number()?)?);
        if layout > 2 {
            (output.domain, output.error) = (Domain::decode(file.number()?, output.ty)?, optional(file)?);
        }
        outputs.push(output);
    }
    let (mut tables, mut formulas, mut table_bytes) = (Vec::new(), Vec::new(), 0);
    for _ in 0..table_count {
        let length = file.number::<u16>()?;
        formulas.push(text(file, length.into())?);
        let bytes = u64::from(file.number::<u32>()?) * key_set.word_bytes();
        check_table_bytes(key_set, bytes).map_err(Error::Invalid)?;
        table_bytes += bytes;
        check_all_table_bytes(table_bytes)?;
        tables.push(runs(file, key_set, bytes as usize)?);
    }
    let instructions = instructions(file)?;
    let program = Program::from_parts(Parts { key_set, inputs, outputs, tables, instructions, folds })?;
    Ok(Program { formulas, ..program })
}

fn read_first_layout(
    file: &mut Reader,
    key_set: KeySet,
    input_count: u32,
    table_count: u32,
) -> Result<Program, Error> {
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

fn optional<T: FromBytes + IntoBytes>(file: &mut Reader) -> Result<Option<T>, Error> {
    Ok(flag(file)?.then(|| file.number()).transpose()?)
}

fn optional_bytes<T: IntoBytes + Immutable>(value: &Option<T>) -> Vec<u8> {
    value.as_ref().map_or(vec![0], |value| [&[1], value.as_bytes()].concat())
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
fn runs(file: &mut Reader, key_set: KeySet, bytes: usize) -> Result<Vec<u8>, Error> {
    let mut word = vec![0; key_set.word_bytes() as usize];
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
    Ok(Instruction::decode_all(&rest(file)?).map_err(|error| file.invalid(error))?)
}

/// The rest of the payload, which is mostly instructions.
fn rest(file: &mut Reader) -> Result<Vec<u8>, Error> {
    let at_least = file.remaining() as usize / Instruction::MAX_BYTES;
    check_count("instructions", at_least, 0, Program::MAX_INSTRUCTIONS)?;
    let mut bytes = vec![0; file.remaining() as usize];
    Ok(file.fill(&mut bytes).map(|()| bytes)?)
}
