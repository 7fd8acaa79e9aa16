//! Runs one batch of blind rotations as one program on registers.

use std::collections::HashMap;

use torusdrive_protocol::{DataId, Instruction, Opcode, ProgramName, Register, RegisterType};
use torusdrive_store::{self as store, BlobId, NewBlob};
use zerocopy::IntoBytes;

use crate::requirements::check_code;
use crate::{Error, EvaluationKey, KeyLifetime, LoadedKeys, Session};

const PROGRAM: DataId = DataId(0);
/// Holds each extracted sample on its way to the result. Inputs have the data ids after it.
const EXTRACTED: DataId = DataId(0);
/// Eight for each thread of a large machine.
const MOST_RESULTS: usize = 256;
/// The most that one result adds to a program.
const BYTES_FOR_A_RESULT: usize = 64;

pub struct Rotation {
    pub sample: Vec<u64>,
    pub table: Vec<u64>,
    pub coefficients: Vec<usize>,
}

pub struct Runner {
    session: Session,
    keys: LoadedKeys,
    /// Every register passes through this blob's room.
    passage: BlobId,
    /// The test vectors that are loaded.
    tables: HashMap<Vec<u64>, DataId>,
}

impl Runner {
    pub fn new(session: Session, key: &EvaluationKey) -> Result<Self, Error> {
        use Instruction::{Bootstrap, Emit, HomAddConst, Stop};
        let needed = [HomAddConst(EXTRACTED, 0), Bootstrap(DataId(0), EXTRACTED), Emit(EXTRACTED), Stop];
        check_code(session.drive().capabilities(), &needed)?;
        // Many programs make new keys each time, which would fill a drive that kept them.
        let keys = session.load_keys_for(key, KeyLifetime::Scratch, |_, _| ())?;
        let bytes = keys.key_set.test_vector_bytes().max(((MOST_RESULTS + 1) * BYTES_FOR_A_RESULT) as u64);
        let largest = Register::new(RegisterType::Program, keys.key_id, PROGRAM, bytes);
        let passage = session.store().create(NewBlob::for_register(Session::SCRATCH, largest))?;
        Ok(Self { session, keys, passage, tables: HashMap::new() })
    }

    pub fn sample_words(&self) -> usize {
        self.keys.key_set.sample_bytes() as usize / size_of::<u64>()
    }

    /// In one batch. They must fit one command, and the registers must hold their samples and twice as many tables.
    pub fn most_results(&self) -> usize {
        let (drive, board) = (self.session.drive(), self.session.drive().capabilities());
        let limits = [
            drive.max_transfer() / self.keys.key_set.sample_bytes() as usize,
            board.max_registers as usize / 4,
            (board.max_program_bytes as usize / BYTES_FOR_A_RESULT).saturating_sub(1),
        ];
        limits.into_iter().fold(MOST_RESULTS, usize::min).max(1)
    }

    /// In one rotation.
    pub fn most_coefficients(&self) -> usize {
        let runs = |opcode| self.session.drive().capabilities().runs(opcode as u16);
        if runs(Opcode::BlindRotate) && runs(Opcode::Extract) { self.most_results() } else { 1 }
    }

    /// Gives each rotation's samples, one after another.
    pub fn run(&mut self, rotations: &[Rotation]) -> Result<Vec<Vec<u64>>, Error> {
        use Instruction::{BlindRotate, Bootstrap, Emit, Extract, HomAddConst, Stop};
        if self.tables.len() > self.most_results() {
            self.tables.clear();
        }
        let mut code = Vec::new();
        for (rotation, sample) in rotations.iter().zip((1..).map(DataId)) {
            let table = self.table(&rotation.table)?;
            self.load(RegisterType::ComputeOnRead, sample, rotation.sample.as_bytes())?;
            if let [coefficient] = rotation.coefficients[..] {
                let turn = self.keys.key_set.turn_to(coefficient as u32);
                code.extend((turn != 0).then_some(HomAddConst(sample, turn)));
                code.extend([Bootstrap(table, sample), Emit(sample)]);
            } else {
                code.push(BlindRotate(table, sample));
                code.extend(
                    rotation
                        .coefficients
                        .iter()
                        .flat_map(|&at| [Extract(EXTRACTED, at as u32), Emit(EXTRACTED)]),
                );
            }
        }
        code.push(Stop);
        self.load(RegisterType::Program, PROGRAM, &Instruction::encode_all(&code))?;

        let words = |rotation: &Rotation| rotation.coefficients.len() * self.sample_words();
        let mut result = vec![0u64; rotations.iter().map(words).sum()];
        let program = ProgramName { key_id: self.keys.key_id, data_id: PROGRAM };
        self.session.drive().execute_read(program, result.as_mut_bytes()).map_err(store::Error::from)?;
        let mut result = result.into_iter();
        Ok(rotations.iter().map(|rotation| result.by_ref().take(words(rotation)).collect()).collect())
    }

    fn table(&mut self, words: &[u64]) -> Result<DataId, Error> {
        if let Some(&loaded) = self.tables.get(words) {
            return Ok(loaded);
        }
        let data_id = DataId(self.tables.len() as u32);
        self.load(RegisterType::TestVector, data_id, words.as_bytes())?;
        self.tables.insert(words.into(), data_id);
        Ok(data_id)
    }

    fn load(&self, kind: RegisterType, data_id: DataId, bytes: &[u8]) -> Result<(), Error> {
        let register = Register::new(kind, self.keys.key_id, data_id, bytes.len() as u64);
        Ok(self.session.store().load_through(self.passage, register, bytes).map(drop)?)
    }
}

impl Drop for Runner {
    /// The next session removes whatever this cannot.
    fn drop(&mut self) {
        let _ = self.session.release_keys(self.keys);
        let _ = self.session.remove_scratch();
    }
}
