//! What a program over columns asks of a board, and whether the board has it.

use std::collections::HashSet;
use std::fmt::Display;

use torusdrive_crypto::{Parameters, Type};
use torusdrive_program::Program;
use torusdrive_protocol::{BLOCK_BYTES, Capabilities, Feature, Instruction, KeySet, PORTABLE_EXTENT_BYTES};
use torusdrive_transport::Drive;

use crate::Error;
use crate::session::key_sizes;

/// Whether a program is of the platform paper's kind: from single samples to one, and so runs without a scan.
pub(crate) fn is_single_sample(program: &Program) -> bool {
    program.folds().is_none() && matches!(program.outputs(), [one] if matches!(one.ty, Type::Real(_)))
}

/// Fails unless the board lists these instructions and has room for them.
pub(crate) fn check_code(board: &Capabilities, code: &[Instruction]) -> Result<(), Error> {
    check_instructions(board, code, |one| one.opcode(), Instruction::encode_all(code).len())
}

/// The same for either instruction set, where the program takes so many bytes.
pub(crate) fn check_instructions<I: Display>(
    board: &Capabilities,
    code: &[I],
    opcode: impl Fn(&I) -> u16,
    bytes: usize,
) -> Result<(), Error> {
    if let Some(instruction) = code.iter().find(|one| !board.runs(opcode(one))) {
        return Err(Error::unsupported(board, format!("the instruction `{instruction}`")));
    }
    within(board, "bytes of instructions", bytes as u64, board.max_program_bytes.into())
}

pub(crate) fn check_key_set(board: &Capabilities, key_set: &KeySet) -> Result<(), Error> {
    if board.takes(key_set) {
        return Ok(());
    }
    let name = Parameters::of(key_set).map_or(String::new(), |set| format!(" ({set})"));
    let others = Parameters::names(|set| board.takes(set));
    let hint = if others.is_empty() { others } else { format!("; it takes the parameters {others}") };
    Err(Error::unsupported(board, format!("the key set {key_set}{name}{hint}")))
}

pub(crate) fn check_feature(board: &Capabilities, feature: Feature) -> Result<(), Error> {
    if board.has(feature) { Ok(()) } else { Err(Error::unsupported(board, feature.to_string())) }
}

/// The bytes in these many rows of a column.
pub(crate) fn column_bytes(key_set: &KeySet, ty: Type, rows: u64) -> u64 {
    rows.saturating_mul(ty.samples() as u64 * key_set.sample_bytes())
}

/// The extents of a blob on a drive whose free space is in one piece.
pub(crate) fn extents(bytes: u64) -> u64 {
    bytes.div_ceil(PORTABLE_EXTENT_BYTES as u64)
}

/// Memory and transfers come in whole blocks.
pub(crate) fn in_blocks(bytes: u64) -> u64 {
    bytes.div_ceil(BLOCK_BYTES as u64).saturating_mul(BLOCK_BYTES as u64)
}

pub(crate) fn total(terms: impl IntoIterator<Item = u64>) -> u64 {
    terms.into_iter().fold(0, u64::saturating_add)
}

/// A program that is known to suit a board but for the number of rows. The board is taken to be otherwise idle.
pub(crate) struct Demand<'a> {
    drive: &'a Drive,
    program: &'a Program,
    pub rows: u64,
    /// False if one Compute-on-Read does it.
    pub scans: bool,
    /// The program's instructions and tables.
    pub program_bytes: u64,
    /// Memory that no number of rows changes, and that cannot be paged out.
    resident: u64,
    /// Memory for the samples that the program writes.
    working: u64,
}

impl<'a> Demand<'a> {
    /// `may_skip_scan` says that the host has the inputs, and wants the result.
    pub fn new(
        drive: &'a Drive,
        program: &'a Program,
        rows: u64,
        may_skip_scan: bool,
    ) -> Result<Self, Error> {
        let (board, key_set) = (drive.capabilities(), program.key_set());
        let allowed = program.folds().unwrap_or(1..=u64::MAX);
        if rows == 0 {
            return Err(Error::NoRows);
        }
        if !allowed.contains(&rows) {
            return Err(Error::FoldRows { least: *allowed.start(), most: *allowed.end(), found: rows });
        }
        check_key_set(board, &key_set)?;
        let scans = !(may_skip_scan && rows == 1 && is_single_sample(program));
        if scans {
            check_feature(board, Feature::Scan)?;
        }
        let code = if scans { program.scan_instructions() } else { program.instructions().to_vec() };
        check_code(board, &code)?;
        let Scratch { written, deepest, selectors } = Scratch::of(&code);
        within(board, "samples on the stack", deepest, board.stack_depth.into())?;

        let tables = program.tables().iter().map(|table| table.len() as u64);
        let parts: Vec<_> = tables.chain([Instruction::encode_all(&code).len() as u64]).collect();
        let registers: Vec<_> = key_sizes(&key_set).map(|(_, bytes)| bytes).chain(parts.clone()).collect();
        within(board, "registers", registers.len() as u64, board.max_registers.into())?;
        let selector_bytes = u64::from(key_set.circuit_levels)
            * (u64::from(key_set.glwe_dimension) + 1)
            * key_set.test_vector_bytes();
        Ok(Self {
            drive,
            program,
            rows,
            scans,
            program_bytes: total(parts),
            resident: total(registers.into_iter().chain([selectors * selector_bytes]).map(in_blocks)),
            working: (written.len() as u64 + deepest) * in_blocks(key_set.sample_bytes()),
        })
    }

    /// The bytes in each input's column.
    pub fn input_bytes(&self, rows: u64) -> impl Iterator<Item = u64> {
        self.program.inputs().iter().map(move |input| column_bytes(&self.program.key_set(), input.ty, rows))
    }

    pub fn result_bytes(&self, rows: u64) -> u64 {
        let rows = if self.program.folds().is_some() { 1 } else { rows };
        total(self.program.outputs().iter().map(|one| column_bytes(&self.program.key_set(), one.ty, rows)))
    }

    /// Whether some of the samples that the program writes must go to the swap area.
    pub fn pages(&self, rows: u64) -> bool {
        self.pinned(rows).saturating_add(self.working) > self.drive.capabilities().memory_bytes
    }

    /// Fails unless one command takes all the rows.
    pub fn check_at_once(&self) -> Result<(), Error> {
        match self.check(self.rows) {
            Ok(()) => Ok(()),
            Err(_) => Err(Error::TooManyRows { rows: self.rows, most: self.most_rows()? }),
        }
    }

    /// The rows in each command, where the host may split them.
    pub fn batch_rows(&self) -> Result<u64, Error> {
        match self.check_at_once() {
            // Half leaves room for working samples, and for blobs in more pieces than they need be.
            Err(Error::TooManyRows { most, .. }) if self.program.folds().is_none() => Ok(most.div_ceil(2)),
            other => other.map(|()| self.rows),
        }
    }

    /// For a number of rows that does not fit.
    fn most_rows(&self) -> Result<u64, Error> {
        self.check(1)?;
        let (mut fits, mut fails) = (1, self.rows);
        while fails - fits > 1 {
            let middle = fits + (fails - fits) / 2;
            *(if self.check(middle).is_ok() { &mut fits } else { &mut fails }) = middle;
        }
        Ok(fits)
    }

    fn check(&self, rows: u64) -> Result<(), Error> {
        let board = self.drive.capabilities();
        if self.scans {
            let listed = total(self.input_bytes(rows).chain([self.result_bytes(rows)]).map(extents));
            within(board, "extents in a scan", listed, self.drive.max_scan_extents().into())?;
        }
        let swap = if board.has(Feature::Paging) { board.swap_bytes } else { 0 };
        let needed = self.pinned(rows).saturating_add(self.working.saturating_sub(swap));
        within(board, "bytes of memory with its keys", needed, board.memory_bytes)
    }

    /// A scan holds its result, and an extent of each column.
    fn pinned(&self, rows: u64) -> u64 {
        let buffers = self.input_bytes(rows).map(|bytes| bytes.min(PORTABLE_EXTENT_BYTES as u64));
        let scan = total(buffers.chain([self.result_bytes(rows)]).map(in_blocks));
        self.resident.saturating_add(if self.scans { scan } else { 0 })
    }
}

pub(crate) fn within(board: &Capabilities, what: &'static str, needed: u64, limit: u64) -> Result<(), Error> {
    if needed <= limit {
        Ok(())
    } else {
        Err(Error::BeyondBoard { board: board.board.clone(), what, needed, limit })
    }
}

/// What a run keeps besides its registers.
#[derive(Default)]
struct Scratch {
    written: HashSet<u32>,
    deepest: u64,
    selectors: u64,
}

impl Scratch {
    fn of(code: &[Instruction]) -> Self {
        use Instruction::*;
        let (mut scratch, mut depth) = (Self::default(), 0u64);
        for instruction in code {
            match *instruction {
                Push(_) => depth += 1,
                Pop(n) => {
                    depth = depth.saturating_sub(1);
                    scratch.written.insert(n.0);
                }
                Move(n, _)
                | Bootstrap(_, n)
                | HomAdd(n, _)
                | HomSub(n, _)
                | HomIntMult(n, _)
                | Const(n, _)
                | HomAddConst(n, _)
                | Fetch(n, _)
                | Lookup { sample: n, .. } => _ = scratch.written.insert(n.0),
                CircuitBootstrap { first, count, .. } => {
                    scratch.selectors = scratch.selectors.max(u64::from(first) + u64::from(count));
                }
                _ => {}
            }
            scratch.deepest = scratch.deepest.max(depth);
        }
        scratch
    }
}
