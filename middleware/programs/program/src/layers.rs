//! The layers of some code: its bootstraps, by how many others each must wait for.

use std::collections::HashMap;

use torusdrive_protocol::{DataId, Instruction};

/// The bootstraps in each layer of code without loops, or of one pass of a loop.
pub(crate) fn widths(code: &[Instruction]) -> Vec<u64> {
    let (mut widths, mut depths, mut stack) = (Vec::new(), HashMap::<DataId, usize>::new(), Vec::new());
    let (mut accumulator, mut selectors) = (0, [0; Instruction::MAX_SELECTORS as usize]);
    for instruction in code {
        let mut depth =
            instruction.reads().filter_map(|register| depths.get(&register).copied()).max().unwrap_or(0);
        if instruction.opcode().definition().bootstraps {
            widths.resize(widths.len().max(depth + 1), 0);
            widths[depth] += 1;
            depth += 1;
        }
        match *instruction {
            Instruction::Push(_) => stack.push(depth),
            Instruction::Pop(_) => depth = stack.pop().unwrap_or(0),
            Instruction::BlindRotate(..) => accumulator = depth,
            Instruction::Extract(..) => depth = accumulator,
            Instruction::CircuitBootstrap { first, count, .. } => {
                selectors[first.into()..(first + count).into()].fill(depth)
            }
            Instruction::Lookup { bits, .. } => {
                depth = selectors[..bits.into()].iter().copied().max().unwrap_or(0)
            }
            _ => {}
        }
        depths.extend(instruction.writes().map(|register| (register, depth)));
    }
    widths
}
