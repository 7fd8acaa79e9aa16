//! The registers that a program takes, and their copies that are kept on a drive.

use torusdrive_crypto as crypto;
use torusdrive_program::Program;
use torusdrive_protocol::{DataId, Instruction, Register, RegisterType};
use torusdrive_store::{BlobId, NewBlob, Store, serial_of};
use torusdrive_transport::Drive;

use crate::{Error, LoadedKeys};

pub(super) const PROGRAM: DataId = DataId(0);
/// How the names of a kept program's blobs start.
pub(crate) const KEPT: &str = "program-";

/// A test vector, or the instructions.
pub(crate) struct Part {
    pub register: Register,
    pub bytes: Vec<u8>,
}

impl Part {
    fn kept_name(&self) -> String {
        let Register { name, serial, .. } = self.register;
        format!("{KEPT}{:08x}-{serial:016x}-{}", name.key_id.0, name.data_id)
    }

    pub fn kept_blob(&self) -> NewBlob {
        NewBlob::for_register(self.kept_name(), self.register)
    }

    pub fn kept_copies(&self, store: &Store) -> Result<Vec<BlobId>, Error> {
        let named = store.find_all(&self.kept_name())?.into_iter();
        Ok(named
            .filter(|blob| blob.written && blob.register == Some(self.register))
            .map(|blob| blob.id)
            .collect())
    }
}

/// The parts of a program that this drive can run with these keys.
pub(crate) fn fixed_parts(drive: &Drive, keys: LoadedKeys, program: &Program) -> Result<Vec<Part>, Error> {
    if program.key_set() != keys.key_set {
        return Err(crypto::Error::KeySetMismatch { expected: keys.key_set, found: program.key_set() }.into());
    }
    let capabilities = drive.capabilities();
    if let Some(instruction) = program.instructions().iter().find(|i| !capabilities.runs(i.opcode())) {
        let what = format!("the instruction `{instruction}`");
        return Err(Error::Unsupported { board: capabilities.board.clone(), what });
    }
    let part = |kind, data_id, bytes: Vec<u8>| {
        let mut register = Register::new(kind, keys.key_id, data_id, bytes.len() as u64);
        register.serial = serial_of(&bytes);
        Part { register, bytes }
    };
    let tables = (0..).zip(program.tables());
    let tables = tables.map(|(id, table)| part(RegisterType::TestVector, DataId(id), table.clone()));
    Ok(tables
        .chain([part(RegisterType::Program, PROGRAM, Instruction::encode_all(program.instructions()))])
        .collect())
}
