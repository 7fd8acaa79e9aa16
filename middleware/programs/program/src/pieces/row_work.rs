//! Separates the work in a fold's loop that needs only its own row from the work that needs earlier rows.

use std::collections::BTreeSet;

use torusdrive_protocol::{DataId, Instruction};

use crate::single_rows::free_registers;

/// What the instructions so far have put in each of the two programs.
#[derive(Default)]
struct Halves {
    map: Vec<Instruction>,
    fold: Vec<Instruction>,
    /// The registers whose values depend on earlier rows, and so are only in the fold.
    carried: BTreeSet<DataId>,
    /// Other registers, whose values the fold has fetched.
    sent: BTreeSet<DataId>,
    /// Whether the accumulator depends on earlier rows, and a bit for each selector that does.
    carried_accumulator: bool,
    carried_selectors: u32,
}

/// Gives a map, the samples that it emits for each row, and a fold that takes those as its only column. It is None unless
/// the code has one loop, no stack, and a state that starts as constants.
pub(super) fn separate(code: &[Instruction]) -> Option<(Vec<Instruction>, u64, Vec<Instruction>)> {
    use Instruction::{Const, End, Fetch, Move, Stop, While};
    let first = code.iter().position(|one| matches!(one, While(..)))?;
    let last = code.iter().position(|one| *one == End)?;
    let (head, body, tail) = (&code[..first], &code[first + 1..last], &code[last + 1..]);
    let has_stack = code.iter().any(|one| one.opcode().definition().stack != 0);
    let is_straight = |one: &Instruction| *one != End && one.fetches().is_none();
    if has_stack || code[..last].iter().any(Instruction::emits) || !tail.iter().all(is_straight) {
        return None;
    }
    let written: BTreeSet<_> = body.iter().flat_map(Instruction::writes).collect();
    let state = &needed_by(body)? & &written;
    let mut start: Vec<_> =
        head.iter().copied().filter(|one| one.writes().any(|to| state.contains(&to))).collect();
    start.iter().all(|one| matches!(one, Const(..))).then_some(())?;
    // A drive does not count on a loop to write what is read after it.
    let kept = needed_by(tail)?;
    start.extend(kept.difference(&state).map(|&register| Const(register, 0)));

    // A map is cut only after its last fetch, so its fetches come first.
    let (mut halves, mut fetches) = (Halves { carried: state.clone(), ..Halves::default() }, Vec::new());
    let mut free = free_registers(code);
    for &instruction in body {
        halves.add(match instruction {
            Fetch(to, column) => {
                let early = free.next()?;
                fetches.push(Fetch(early, column));
                Move(to, early)
            }
            other => other,
        })?;
    }
    state.union(&kept).for_each(|&register| halves.send(register));
    let samples = halves.map.iter().filter(|one| one.emits()).count() as u32;
    let map = [&code[..=first], &fetches, &halves.map, &[End, Stop]].concat();
    (samples > 0).then(|| {
        (map, samples.into(), [&start[..], &[While(0, samples)], &halves.fold, &[End], tail].concat())
    })
}

impl Halves {
    /// It is None for a look-up that needs selectors from both halves.
    fn add(&mut self, instruction: Instruction) -> Option<()> {
        let mut is_carried = instruction.reads().any(|register| self.carried.contains(&register));
        match instruction {
            Instruction::BlindRotate(..) => self.carried_accumulator = is_carried,
            Instruction::Extract(..) => is_carried = self.carried_accumulator,
            Instruction::CircuitBootstrap { first, count, .. } => {
                let made = ((1 << count) - 1) << first;
                self.carried_selectors = self.carried_selectors & !made | if is_carried { made } else { 0 };
            }
            Instruction::Lookup { bits, .. } => {
                let (used, carried) = ((1 << bits) - 1, self.carried_selectors);
                is_carried = [0, used].contains(&(carried & used)).then_some(carried & used != 0)?;
            }
            _ => {}
        }
        if is_carried {
            instruction.reads().for_each(|register| self.send(register));
        }
        if is_carried { &mut self.fold } else { &mut self.map }.push(instruction);
        for register in instruction.writes() {
            self.sent.remove(&register);
            _ = if is_carried { self.carried.insert(register) } else { self.carried.remove(&register) };
        }
        Some(())
    }

    /// Gives the fold a register's value, unless it has that.
    fn send(&mut self, register: DataId) {
        if !self.carried.contains(&register) && self.sent.insert(register) {
            self.map.push(Instruction::Emit(register));
            self.fold.push(Instruction::Fetch(register, 0));
        }
    }
}

/// The registers that some code reads before it writes them. It is None if the code also needs earlier selectors.
fn needed_by(code: &[Instruction]) -> Option<BTreeSet<DataId>> {
    let mut needed = None;
    super::walk_back(code, |place, live| _ = (place == 0).then(|| needed = Some(live.clone())));
    needed
}
