//! Programs for a torusdrive, with their builders and their files.
//!
//! A [`Program`] is for TFHE or for a [`ring`]. Its [`Plan`] describes a run in the same terms for both.

mod builder;
mod check;
mod extractions;
mod file;
mod flow;
mod gate;
mod interface;
mod layers;
mod metadata;
mod multiply;
mod packs;
mod pieces;
mod plan;
pub mod ring;
mod scheme;
mod single_rows;
mod stretch;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

pub use builder::{ProgramBuilder, Sample, Table};
pub use gate::{Gate, GateTable};
pub use interface::{Input, Output};
pub use packs::Packing;
pub use plan::Plan;
pub use scheme::Scheme;
use torusdrive_protocol::{DataId, Instruction, KeySet};

use crate::ring::{Shape, Tower};

/// Instructions with their tables, inputs and outputs. It holds nothing secret, and suits any key of its scheme.
///
/// A *plain* program computes one row. It finds its inputs in registers, has no `fetch`, `while` or `end`, and gives
/// its outputs' samples in order, by `emit` and a final `return` or `stop`. Any other program fetches from columns.
/// For TFHE that is a *fold*, which fetches input `i` from column `i`, and gives one row of outputs for all the rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Program {
    scheme: Scheme,
    instructions: Vec<Instruction>,
    columns: usize,
    /// Only a TFHE program has the next five.
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    tables: Vec<Vec<u8>>,
    formulas: Vec<String>,
    folds: Option<RangeInclusive<u64>>,
    /// Only a ring program has the last two. The shapes are those that each instruction writes or emits.
    ring_inputs: BTreeMap<DataId, usize>,
    shapes: Vec<Option<Shape>>,
}

/// What a TFHE [`Program`] is made of, before it is checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Parts {
    /// The parameters that it is for.
    pub key_set: KeySet,
    /// The values that it takes.
    pub inputs: Vec<Input>,
    /// The values that it gives.
    pub outputs: Vec<Output>,
    /// Test vectors and look-up tables. Table `i` goes in the register with data id `i`.
    pub tables: Vec<Vec<u8>>,
    /// The instructions.
    pub instructions: Vec<Instruction>,
    /// For a fold, the numbers of rows that it is right for.
    pub folds: Option<RangeInclusive<u64>>,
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
    #[error("{0}")]
    Ring(String),
    #[error("input {name} {reason}")]
    Unsuitable { name: String, reason: String },
}

impl Program {
    /// The most inputs, the most outputs, and the most tables.
    pub const MAX_OPERANDS: usize = 1 << 16;
    /// The most instructions.
    pub const MAX_INSTRUCTIONS: usize = 1 << 22;
    /// The most bytes in all tables together.
    pub const MAX_TABLE_BYTES: u64 = 1 << 30;

    /// Checks all that a drive would, that types suit the key set, that names are distinct, and that the result has
    /// the outputs' samples. It does not check encodings, values or noise.
    pub fn from_parts(mut parts: Parts) -> Result<Self, Error> {
        // Its fields are public, so it may be one that no file can hold.
        if KeySet::decode(&parts.key_set.encode()).ok() != Some(parts.key_set) {
            return Err(Error::Invalid(format!("is for {}, which is no key set", parts.key_set)));
        }
        interface::settle(&mut parts)?;
        check::check(&parts)?;
        let Parts { key_set, inputs, outputs, tables, instructions, folds } = parts;
        let formulas = vec![String::new(); tables.len()];
        let columns = if folds.is_some() { inputs.len() } else { 0 };
        let bare = Self::bare(Scheme::Tfhe(key_set), instructions, columns);
        Ok(Self { inputs, outputs, tables, formulas, folds, ..bare })
    }

    /// A ring program, checked as a drive would check it. `inputs` has the residues in each register that must be
    /// loaded. The instructions end with their only `stop`, and do not name the tower.
    pub fn for_ring(
        tower: Tower,
        inputs: BTreeMap<DataId, usize>,
        instructions: Vec<Instruction>,
    ) -> Result<Self, Error> {
        interface::check_count("inputs", inputs.len(), 0, Self::MAX_OPERANDS)?;
        interface::check_count("instructions", instructions.len(), 0, Self::MAX_INSTRUCTIONS)?;
        let shapes = ring::shapes_of(&tower, &inputs, &instructions)?;
        let columns =
            instructions.iter().filter_map(Instruction::fetches).max().map_or(0, |last| last as usize + 1);
        Ok(Self { ring_inputs: inputs, shapes, ..Self::bare(Scheme::Ring(tower), instructions, columns) })
    }

    fn bare(scheme: Scheme, instructions: Vec<Instruction>, columns: usize) -> Self {
        let (inputs, outputs, tables, formulas, folds, ring_inputs, shapes) = Default::default();
        Self { scheme, instructions, columns, inputs, outputs, tables, formulas, folds, ring_inputs, shapes }
    }

    /// Gives each table the text that defined it in assembly, or an empty one.
    pub fn with_formulas(self, formulas: Vec<String>) -> Result<Self, Error> {
        interface::check_count("formulas", formulas.len(), self.tables().len(), self.tables().len())?;
        for (table, formula) in self.tables().iter().zip(&formulas) {
            Self::check_table(self.key_set()?, table, formula)?;
        }
        Ok(Self { formulas, ..self })
    }

    /// Fails unless some instruction could use this table, and a file can hold its formula.
    pub fn check_table(key_set: KeySet, table: &[u8], formula: &str) -> Result<(), Error> {
        if formula.len() > u16::MAX.into() || formula.contains(char::is_control) {
            return Err(Error::Invalid(format!(
                "has a formula with a control character or over {} bytes",
                u16::MAX
            )));
        }
        check::check_table_bytes(key_set, table.len() as u64).map_err(Error::Invalid)
    }

    /// For each table, the text that defined it in assembly, or an empty one. It is only for people.
    pub fn formulas(&self) -> &[String] {
        &self.formulas
    }

    /// What it computes on.
    pub fn scheme(&self) -> &Scheme {
        &self.scheme
    }

    /// The parameters that it is for. It fails for a ring program.
    pub fn key_set(&self) -> Result<KeySet, Error> {
        match self.scheme {
            Scheme::Tfhe(key_set) => Ok(key_set),
            Scheme::Ring(_) => Err(Error::Invalid("is a ring program, and this takes one for TFHE".into())),
        }
    }

    /// The tower that it is for. It fails for a TFHE program.
    pub fn tower(&self) -> Result<&Tower, Error> {
        match &self.scheme {
            Scheme::Ring(tower) => Ok(tower),
            Scheme::Tfhe(_) => Err(Error::Invalid("is for TFHE, and this takes a ring program".into())),
        }
    }

    /// The values that a TFHE program takes, in order. It has at least one.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The values that a TFHE program gives, in order. It has at least one.
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The registers that a ring program takes, with the residues in each.
    pub fn ring_inputs(&self) -> &BTreeMap<DataId, usize> {
        &self.ring_inputs
    }

    /// The bytes of the test vectors and look-up tables, by data id.
    pub fn tables(&self) -> &[Vec<u8>] {
        &self.tables
    }

    /// The instructions, without those that name a ring program's tower.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// For a fold, the numbers of rows that it is right for.
    pub fn folds(&self) -> Option<RangeInclusive<u64>> {
        self.folds.clone()
    }

    /// How many columns it fetches from, which is 0 for a plain program.
    pub fn columns(&self) -> usize {
        self.columns
    }
}
