//! The registers that a program takes, and their copies that are kept on a drive.

use torusdrive_crypto as crypto;
use torusdrive_program::Program;
use torusdrive_protocol::{DataId, Feature, Instruction, KeyId, KeyTag, Register, RegisterType};
use torusdrive_store::{BlobId, NewBlob, Store, serial_of};
use torusdrive_transport::Drive;

use crate::requirements::{Requirements, check_code, check_feature};
use crate::session::KEPT;
use crate::{Error, LoadedKeys};

/// The program registers: for a run on registers, for a scan, for picking one output from a scan's result, and for code
/// that serves only one run.
pub(super) const PROGRAM: DataId = DataId(0);
const SCAN: DataId = DataId(1);
pub(super) const SPLIT: DataId = DataId(2);
pub(super) const PASSING: DataId = DataId(3);

pub(super) fn code_register(scans: bool) -> DataId {
    if scans { SCAN } else { PROGRAM }
}

/// The key set that has a job's registers, and the key behind its data.
#[derive(Clone, Copy)]
pub(crate) struct Owner {
    pub key_id: KeyId,
    /// As in [`LoadedKeys`].
    pub key_tag: KeyTag,
    pub fingerprint: KeyTag,
}

impl Owner {
    /// It fails unless the keys suit the program.
    pub fn of(keys: LoadedKeys, program: &Program) -> Result<Self, Error> {
        let LoadedKeys { key_id, key_tag, fingerprint, key_set: expected } = keys;
        match program.key_set()? {
            found if found == expected => Ok(Self { key_id, key_tag, fingerprint }),
            found => Err(crypto::Error::KeySetMismatch { expected, found }.into()),
        }
    }
}

/// A table, or the instructions.
pub(super) struct Part {
    pub register: Register,
    pub bytes: Vec<u8>,
}

impl Part {
    fn new(owner: Owner, kind: RegisterType, data_id: DataId, bytes: Vec<u8>) -> Self {
        let mut register = Register::new(kind, owner.key_id, data_id, bytes.len() as u64);
        register.serial = serial_of(&bytes);
        Self { register, bytes }
    }

    pub fn table(owner: Owner, data_id: DataId, bytes: Vec<u8>) -> Self {
        Self::new(owner, RegisterType::TestVector, data_id, bytes)
    }

    pub fn code(owner: Owner, data_id: DataId, code: &[Instruction]) -> Self {
        Self::new(owner, RegisterType::Program, data_id, Instruction::encode_all(code))
    }

    /// A program's instructions, for a scan or for its registers, if the drive can run them.
    pub fn program(drive: &Drive, owner: Owner, program: &Program, scans: bool) -> Result<Self, Error> {
        if scans {
            check_feature(drive.capabilities(), Feature::Scan)?;
        }
        let code = program.fit(program.code(scans), drive.capabilities());
        check_code(drive.capabilities(), &code).map(|()| Self::code(owner, code_register(scans), &code))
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

/// The tables and the usual instructions of a program, if this drive can run them. Instructions that must be cut into
/// pieces are loaded for each run.
pub(super) fn fixed_parts(drive: &Drive, owner: Owner, program: &Program) -> Result<Vec<Part>, Error> {
    let code =
        Part::program(drive, owner, program, !program.runs_on_registers()).map(Some).or_else(|refusal| {
            let needs = program
                .plan_scan(program.folds().map_or(1, |rows| *rows.start()).max(1))
                .ok()
                .and_then(|plan| Requirements::new(drive, program, plan).ok());
            needs.filter(|needs| needs.pieces.len() > 1).map(|_| None).ok_or(refusal)
        })?;
    let tables = (0..).zip(program.tables());
    let tables = tables.map(|(id, table)| Part::table(owner, DataId(id), table.clone()));
    Ok(tables.chain(code).collect())
}
