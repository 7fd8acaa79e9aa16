//! The registers that a program takes, and their copies that are kept on a drive.

use torusdrive_crypto as crypto;
use torusdrive_program::Program;
use torusdrive_protocol::{DataId, Feature, Instruction, Register, RegisterType};
use torusdrive_store::{BlobId, NewBlob, Store, serial_of};
use torusdrive_transport::Drive;

use crate::demand::{check_code, check_feature, is_single_sample};
use crate::{Error, LoadedKeys};

/// The program registers: for single samples, for a scan, and for picking one output from a scan's result.
pub(super) const PROGRAM: DataId = DataId(0);
pub(super) const SCAN: DataId = DataId(1);
pub(super) const SPLIT: DataId = DataId(2);
/// How the names of a kept program's blobs start.
pub(crate) const KEPT: &str = "program-";

/// A table, or the instructions.
pub(crate) struct Part {
    pub register: Register,
    pub bytes: Vec<u8>,
}

impl Part {
    fn new(keys: LoadedKeys, kind: RegisterType, data_id: DataId, bytes: Vec<u8>) -> Self {
        let mut register = Register::new(kind, keys.key_id, data_id, bytes.len() as u64);
        register.serial = serial_of(&bytes);
        Self { register, bytes }
    }

    pub fn code(keys: LoadedKeys, data_id: DataId, code: &[Instruction]) -> Self {
        Self::new(keys, RegisterType::Program, data_id, Instruction::encode_all(code))
    }

    /// A program's instructions for a scan, if the drive can run them.
    pub fn scan(drive: &Drive, keys: LoadedKeys, program: &Program) -> Result<Self, Error> {
        let code = program.scan_instructions();
        check_feature(drive.capabilities(), Feature::Scan)?;
        check_code(drive.capabilities(), &code).map(|()| Self::code(keys, SCAN, &code))
    }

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
    let code = match is_single_sample(program) {
        true => check_code(drive.capabilities(), program.instructions())
            .map(|()| Part::code(keys, PROGRAM, program.instructions()))?,
        false => Part::scan(drive, keys, program)?,
    };
    let tables = (0..).zip(program.tables());
    let tables =
        tables.map(|(id, table)| Part::new(keys, RegisterType::TestVector, DataId(id), table.clone()));
    Ok(tables.chain([code]).collect())
}
