//! What a run requires of a board, and whether the board has it.

use std::collections::HashMap;

use torusdrive_crypto::Parameters;
use torusdrive_program::ring::Tower;
use torusdrive_program::{Packing, Plan, Program, Scheme};
use torusdrive_protocol::{
    BLOCK_BYTES, Capabilities, Feature, Fidelity, Instruction, KeySet, PORTABLE_EXTENT_BYTES,
};
use torusdrive_transport::Drive;

use crate::Error;

/// A longer result comes by a scan even where a command could carry it, so that transports agree on device time.
const MOST_READ_BYTES: u64 = 1 << 20;
/// A command cannot be without data, so a program that emits nothing gets room for one word.
const LEAST_RESULT_BYTES: u64 = 8;

/// Fails unless the board lists these instructions and has room for them.
pub(crate) fn check_code(board: &Capabilities, code: &[Instruction]) -> Result<(), Error> {
    if let Some(instruction) = code.iter().find(|one| !board.runs(one.opcode() as u16)) {
        return Err(Error::unsupported(board, format!("the instruction `{instruction}`")));
    }
    within(board, "bytes of instructions", code_bytes(code), board.max_program_bytes.into())
}

fn is_too_long(board: &Capabilities, code: &[Instruction]) -> bool {
    code_bytes(code) > board.max_program_bytes.into()
}

fn code_bytes(code: &[Instruction]) -> u64 {
    code.iter().map(|instruction| instruction.bytes() as u64).sum()
}

/// Fails unless the board takes this key set or tower.
pub(crate) fn check_scheme(board: &Capabilities, scheme: &Scheme) -> Result<(), Error> {
    let refusal = match scheme {
        Scheme::Tfhe(key_set) => refuse_key_set(board, key_set),
        Scheme::Ring(tower) => refuse_tower(board, tower),
    };
    refusal.map_or(Ok(()), |what| Err(Error::unsupported(board, what)))
}

fn refuse_key_set(board: &Capabilities, key_set: &KeySet) -> Option<String> {
    if board.takes(key_set) {
        return None;
    }
    let set = Parameters::of(key_set);
    if set.is_some_and(|set| board.takes(&set.without_lookups().key_set())) {
        return Some("look-ups, which a function of more than 8 bits needs; the board paper does".into());
    }
    let name = set.map_or(String::new(), |set| format!(" ({set})"));
    let others = Parameters::names(|set| board.takes(set));
    let hint = if others.is_empty() { others } else { format!("; it takes the parameters {others}") };
    Some(format!("the key set {key_set}{name}{hint}"))
}

fn refuse_tower(board: &Capabilities, tower: &Tower) -> Option<String> {
    let Some(limits) = board.rings else { return Some("ring instructions; hepu and poseidon do".into()) };
    let (moduli, size) = (tower.moduli().len(), tower.size());
    let bits = tower.moduli().iter().map(|modulus| modulus.value.ilog2() + 1).max().unwrap_or(0);
    let fits = moduli <= limits.moduli.into()
        && bits <= limits.modulus_bits.into()
        && (limits.least_log_size..=limits.most_log_size).contains(&tower.log_size());
    (!fits).then(|| {
        format!("a tower of {moduli} moduli of up to {bits} bits, with N = {size}; it takes {limits}")
    })
}

pub(crate) fn check_feature(board: &Capabilities, feature: Feature) -> Result<(), Error> {
    let hint = match (feature, board.fidelity) {
        (Feature::Prices, Fidelity::Soc | Fidelity::Hardware) => "; for an estimate, name only a --board",
        _ => "",
    };
    if board.has(feature) { Ok(()) } else { Err(Error::unsupported(board, format!("{feature}{hint}"))) }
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

pub(crate) fn room_for_result(plan: &Plan, rows: u64) -> u64 {
    plan.result_bytes(rows).max(LEAST_RESULT_BYTES)
}

/// The NVMe command that runs a plan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Command {
    /// Reading the last input returns the result.
    ComputeOnRead,
    /// The inputs are in registers already, and the result goes straight to the host.
    ExecuteRead,
    /// Any columns stream from the SSD, and the result goes there.
    Scan,
}

/// A plan that is known to suit a board but for the number of rows. The board is taken to be otherwise idle.
pub(crate) struct Requirements<'a> {
    drive: &'a Drive,
    pub plan: Plan,
    /// The runs that carry it out, one after another: the plan itself, unless its code is too long for the board.
    pub pieces: Vec<Plan>,
    pub command: Command,
    /// The program's instructions and tables.
    pub program_bytes: u64,
    /// Memory that no number of rows changes, and that cannot be paged out.
    resident: u64,
    /// Memory for the samples that the program works on.
    working: u64,
}

impl<'a> Requirements<'a> {
    pub fn new(drive: &'a Drive, program: &Program, plan: Plan) -> Result<Self, Error> {
        let (board, scheme) = (drive.capabilities(), program.scheme());
        let mut plan = plan.on(board, program);
        if is_too_long(board, &plan.code) && !plan.scans && program.key_set().is_ok() {
            plan = program.plan_scan(plan.rows)?.on(board, program);
        }
        let allowed = program.folds().unwrap_or(1..=u64::MAX);
        if plan.rows == 0 {
            return Err(Error::NoRows);
        }
        if !allowed.contains(&plan.rows) {
            return Err(Error::FoldRows { least: *allowed.start(), most: *allowed.end(), found: plan.rows });
        }
        check_scheme(board, scheme)?;
        let command = match plan.scans {
            false if plan.column_bytes(1).next().is_some() => Command::ComputeOnRead,
            false if plan.result_bytes(1) <= MOST_READ_BYTES.min(drive.max_transfer() as u64) => {
                Command::ExecuteRead
            }
            _ => check_feature(board, Feature::Scan).map(|()| Command::Scan)?,
        };
        let cut = is_too_long(board, &plan.code).then(|| plan.cut(board.max_program_bytes as usize));
        if matches!(cut, Some(None)) && program.key_set().is_ok() {
            let (needed, limit) = (code_bytes(&plan.code), board.max_program_bytes.into());
            return Err(Error::CannotCut { board: board.board.clone(), needed, limit });
        }
        let pieces = cut.flatten().unwrap_or_else(|| vec![plan.clone()]);
        pieces.iter().try_for_each(|piece| check_code(board, &piece.code))?;
        let deepest = deepest_stack(&plan.code);
        within(board, "samples on the stack", deepest, board.stack_depth.into())?;

        let tables = program.tables().iter().map(|table| table.len() as u64);
        let parts: Vec<_> = tables.chain([code_bytes(&plan.code)]).collect();
        let registers: Vec<_> =
            scheme.keys().into_iter().map(|(_, bytes)| bytes).chain(parts.clone()).collect();
        within(board, "registers", registers.len() as u64, board.max_registers.into())?;
        let selectors = selectors(&plan.code) * scheme.selector_bytes();
        let compression = plan.packing().map_or(0, |Packing { key_set: set, .. }| {
            set.bkntt_bytes()
                + set.packksk_bytes()
                + set.test_vector_bytes()
                + set.pack_samples() * set.sample_bytes()
        });
        let rotates = plan.code.iter().any(|one| matches!(one, Instruction::BlindRotate(..)));
        let accumulator = program.key_set().ok().filter(|_| rotates).map_or(0, |set| set.test_vector_bytes());
        Ok(Self {
            drive,
            command,
            program_bytes: total(parts),
            resident: total(
                registers.into_iter().chain([selectors, accumulator, compression]).map(in_blocks),
            ),
            working: register_bytes(program, &plan) + deepest * in_blocks(scheme.sample_bytes()),
            plan,
            pieces,
        })
    }

    /// The room that a command gives the result.
    pub fn result_bytes(&self, rows: u64) -> u64 {
        room_for_result(&self.plan, rows)
    }

    /// Whether some of the samples that the program writes must go to the swap area.
    pub fn pages(&self, rows: u64) -> bool {
        self.pinned(rows).saturating_add(self.working) > self.drive.capabilities().memory_bytes
    }

    /// Fails unless one command takes all the rows.
    pub fn check_at_once(&self) -> Result<(), Error> {
        match self.check(self.plan.rows) {
            Ok(()) => Ok(()),
            Err(_) => Err(Error::TooManyRows { rows: self.plan.rows, most: self.most_rows()? }),
        }
    }

    /// The rows in each command, where the host may split them.
    pub fn batch_rows(&self) -> Result<u64, Error> {
        match self.check_at_once() {
            // Half leaves room for working samples, and for blobs in more pieces than they need be.
            Err(Error::TooManyRows { most, .. }) if self.plan.splits && most >= self.plan.row_step() => {
                Ok(most.div_ceil(2).next_multiple_of(self.plan.row_step()))
            }
            other => other.map(|()| self.plan.rows),
        }
    }

    /// For a number of rows that does not fit.
    fn most_rows(&self) -> Result<u64, Error> {
        self.check(1)?;
        let (mut fits, mut fails) = (1, self.plan.rows);
        while fails - fits > 1 {
            let middle = fits + (fails - fits) / 2;
            *(if self.check(middle).is_ok() { &mut fits } else { &mut fails }) = middle;
        }
        Ok(fits)
    }

    fn check(&self, rows: u64) -> Result<(), Error> {
        let board = self.drive.capabilities();
        for piece in self.pieces.iter().filter(|_| self.command == Command::Scan) {
            let listed = total(piece.column_bytes(rows).chain([room_for_result(piece, rows)]).map(extents));
            within(board, "extents in a scan", listed, self.drive.max_scan_extents().into())?;
        }
        let swap = if board.has(Feature::Paging) { board.swap_bytes } else { 0 };
        let needed = self.pinned(rows).saturating_add(self.working.saturating_sub(swap));
        within(board, "bytes of memory with its keys", needed, board.memory_bytes)
    }

    /// A scan holds its result, and an extent of each column.
    fn pinned(&self, rows: u64) -> u64 {
        let held = |piece: &Plan| {
            let buffers = piece.column_bytes(rows).map(|bytes| bytes.min(PORTABLE_EXTENT_BYTES as u64));
            total(buffers.chain([room_for_result(piece, rows)]).map(in_blocks))
        };
        let scans = self.pieces.iter().filter(|_| self.command == Command::Scan);
        self.resident.saturating_add(scans.map(held).max().unwrap_or(0))
    }
}

fn within(board: &Capabilities, what: &'static str, needed: u64, limit: u64) -> Result<(), Error> {
    if needed <= limit {
        Ok(())
    } else {
        Err(Error::BeyondBoard { board: board.board.clone(), what, needed, limit })
    }
}

/// A register always has the largest size that it takes.
fn register_bytes(program: &Program, plan: &Plan) -> u64 {
    let sample_bytes = program.scheme().sample_bytes();
    let loaded =
        program.ring_inputs().iter().map(|(&register, &residues)| (register, residues as u64 * sample_bytes));
    let mut largest = HashMap::new();
    for (register, bytes) in loaded.chain(plan.written()) {
        let most = largest.entry(register).or_insert(0);
        *most = bytes.max(*most);
    }
    total(largest.into_values().map(in_blocks))
}

fn deepest_stack(code: &[Instruction]) -> u64 {
    let depths = code.iter().scan(0, |depth, instruction| {
        *depth += instruction.opcode().definition().stack;
        Some(*depth as u64)
    });
    depths.max().unwrap_or(0)
}

fn selectors(code: &[Instruction]) -> u64 {
    let ends = code.iter().filter_map(|instruction| match *instruction {
        Instruction::CircuitBootstrap { first, count, .. } => Some(u64::from(first + count)),
        _ => None,
    });
    ends.max().unwrap_or(0)
}
