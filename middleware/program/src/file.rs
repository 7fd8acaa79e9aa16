//! Program files, as `docs/formats.md` specifies them.

use std::path::Path;

use torusdrive_crypto::{Encoding, TestVector};
use torusdrive_files::{Header, Kind, Reader, Writer};
use torusdrive_protocol::{DataId, Instruction, KeyTag};
use zerocopy::IntoBytes;

use crate::{Error, Input, Program};

/// Bytes in the longest instruction.
const INSTRUCTION_BYTES: u64 = 24;

impl Program {
    /// Writes a program file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut payload = [self.inputs.len() as u32, self.test_vectors.len() as u32].as_bytes().to_vec();
        for Input { name, register, encoding } in &self.inputs {
            payload.extend(register.0.as_bytes());
            payload.extend(encoding.range().as_bytes());
            payload.push(name.len() as u8);
            payload.extend(name.as_bytes());
        }
        for table in &self.test_vectors {
            payload.extend([table.input().range(), table.output().range()].as_bytes());
            payload.extend(table.words().as_bytes());
        }
        payload.extend(Instruction::encode_all(&self.instructions));

        let payload_bytes = payload.len() as u64;
        let header = Header { kind: Kind::Program, key_set: self.key_set, key_tag: KeyTag(0), payload_bytes };
        let mut file = Writer::create(path.as_ref(), header)?;
        file.put(&payload)?;
        Ok(file.finish()?)
    }

    /// Reads a program file, and checks it as the builder does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = Reader::open(path.as_ref(), Kind::Program)?;
        read(&mut file).map_err(|error| match error {
            Error::File(_) => error,
            _ => file.invalid(error).into(),
        })
    }
}

fn read(file: &mut Reader) -> Result<Program, Error> {
    let key_set = file.header().key_set;
    let [input_count, table_count]: [u32; 2] = file.number()?;
    Program::check_counts(input_count as usize, table_count as usize, 0)?;

    let mut inputs = Vec::new();
    for _ in 0..input_count {
        let (register, encoding) = (DataId(file.number()?), Encoding::new(file.number()?)?);
        let mut name = vec![0; file.number::<u8>()?.into()];
        file.fill(&mut name)?;
        let name = String::from_utf8(name).map_err(|_| file.invalid("an input's name is not UTF-8"))?;
        inputs.push(Input { name, register, encoding });
    }
    let mut tables = Vec::new();
    for _ in 0..table_count {
        let (input, output) = (Encoding::new(file.number()?)?, Encoding::new(file.number()?)?);
        let mut words = vec![0u32; key_set.test_vector_bytes() as usize / 4];
        file.fill(words.as_mut_bytes())?;
        tables.push(TestVector::from_words(key_set, input, output, words)?);
    }

    Program::check_counts(1, 0, (file.remaining() / INSTRUCTION_BYTES) as usize)?;
    let mut code = vec![0; file.remaining() as usize];
    file.fill(&mut code)?;
    let instructions = Instruction::decode_all(&code).map_err(|error| file.invalid(error))?;
    Program::checked(key_set, inputs, tables, instructions)
}
