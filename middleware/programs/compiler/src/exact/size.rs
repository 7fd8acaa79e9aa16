//! What a stage will cost.

use crate::netlist::{Op, Plan, Stage};

/// Most instructions have two operands.
const INSTRUCTION_BYTES: usize = 24;

/// The bootstraps in a run, without circuit bootstraps.
pub(super) fn bootstraps(plan: &Plan, rows: u64) -> u64 {
    let count = |stage: &Stage| {
        stage.live().iter().filter(|(_, op)| matches!(op, Op::Bootstrap(..) | Op::Extract(.., 0))).count()
            as u64
    };
    let loops = plan.loops.iter().zip(plan.passes(rows)).map(|((_, body), passes)| passes * count(body));
    loops.sum::<u64>() + count(&plan.last)
}

/// An upper estimate of a loop's bytes, for rows of this many samples.
pub(super) fn bytes(body: &Stage, fetches: usize) -> usize {
    let instructions = body.live().into_iter().map(|(_, op)| match op {
        Op::Linear(terms, _) => {
            1 + terms.iter().map(|term| if term.1.abs() == 1 { 1 } else { 3 }).sum::<usize>()
        }
        Op::Lookup(_, selectors) => 2 * (1 + selectors.len()),
        // As a board without `extract` runs it.
        Op::Extract(..) => 3,
        _ => 2,
    });
    INSTRUCTION_BYTES * (instructions.sum::<usize>() + fetches + 2 * body.results.len())
}
