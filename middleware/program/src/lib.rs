//! Programs for a torusdrive: a typed builder, the platform paper's multiplication, and program files.

mod builder;
mod file;
mod multiply;

pub use builder::{ProgramBuilder, Sample, Table};
use torusdrive_crypto::{Encoding, TestVector};
use torusdrive_protocol::{DataId, Instruction, KeySet};

/// Instructions with their test vectors, inputs and encodings. It holds nothing secret, and suits any key of its
/// key set.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    key_set: KeySet,
    inputs: Vec<Input>,
    /// Test vector `i` goes in the register with data id `i`.
    test_vectors: Vec<TestVector>,
    instructions: Vec<Instruction>,
    result: Encoding,
}

/// A sample that a program expects.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Input {
    /// Its name, for people.
    pub name: String,
    /// Where it goes.
    pub register: DataId,
    /// How its number must be encoded.
    pub encoding: Encoding,
}

/// A program that cannot be built, read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error(transparent)]
    File(#[from] torusdrive_files::Error),
    #[error(transparent)]
    Crypto(#[from] torusdrive_crypto::Error),
    #[error("instruction {number} of the program, `{instruction}`, {reason}")]
    Instruction { number: usize, instruction: Instruction, reason: String },
    #[error("the program {0}")]
    Invalid(String),
}

impl Program {
    /// The most inputs, and the most test vectors.
    pub const MAX_OPERANDS: usize = 1 << 16;
    /// The most instructions.
    pub const MAX_INSTRUCTIONS: usize = 1 << 22;

    /// The parameters that it is for.
    pub fn key_set(&self) -> KeySet {
        self.key_set
    }

    /// The samples that it expects, in order. There is at least one.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The test vectors, by data id.
    pub fn test_vectors(&self) -> &[TestVector] {
        &self.test_vectors
    }

    /// The instructions.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// How the result is encoded.
    pub fn result_encoding(&self) -> Encoding {
        self.result
    }
}
