//! Cuts a scan whose code is too long for a board into several. Each gives the next the samples that it still needs.

mod row_work;

use std::collections::BTreeSet;

use torusdrive_protocol::{DataId, Instruction};

use crate::single_rows::free_registers;

/// One of the scans.
pub(crate) struct Piece {
    pub code: Vec<Instruction>,
    /// The samples in a row of the one column that it takes. The first piece takes the scan's own columns.
    pub taken: Option<u64>,
    /// Whether it comes after a fold's loops, so that its column has only one row.
    pub runs_once: bool,
}

/// For a TFHE fold. If its loop is too long and takes one row in each pass, the work that needs only that row runs
/// first, as a map.
pub(crate) fn cut_fold(code: &[Instruction], limit: usize, is_row_by_row: bool) -> Option<Vec<Piece>> {
    let code = &match code {
        // A loop that gives results as it goes would lose its state at a cut.
        [.., Instruction::End, Instruction::Stop] => return None,
        [code @ .., Instruction::Return(last)] => {
            [code, &[Instruction::Emit(*last), Instruction::Stop]].concat()
        }
        _ => code.to_vec(),
    };
    cut(code, limit).or_else(|| {
        let (map, samples, fold) = row_work::separate(code).filter(|_| is_row_by_row)?;
        let mut rest = cut(&fold, limit)?;
        rest[0].taken = Some(samples);
        Some(cut(&map, limit)?.into_iter().chain(rest).collect())
    })
}

/// Cuts TFHE code within its only loop if it ends in that, and otherwise after its last loop. It is None if it finds no
/// cuts that bring every piece within `limit` bytes.
pub(crate) fn cut(code: &[Instruction], limit: usize) -> Option<Vec<Piece>> {
    use Instruction::{Emit, End, Fetch, Stop, While};
    let (code, ending): (_, &[_]) = match code {
        [code @ .., End, Stop] => (code, &[End, Stop]),
        [code @ .., Stop] => (code, &[Stop]),
        _ => return None,
    };
    let in_loop = ending.contains(&End);
    // Results that earlier loops give cannot be moved to the end.
    let last_loop = code.iter().rposition(|one| *one == End).unwrap_or(0);
    if code[..last_loop].iter().any(Instruction::emits) || (in_loop && last_loop > 0) {
        return None;
    }
    let code = emitting_last(code);
    let (fetch, emit) = (Fetch(DataId(0), 0).bytes(), Emit(DataId(0)).bytes());
    let first_emit = code.iter().position(Instruction::emits)?;
    let cuttable = code.iter().rposition(|one| matches!(one, Fetch(..) | While(..) | End))? + 1..=first_emit;
    let mut counts = vec![None; code.len() + 1];
    walk_back(&code, |place, live| {
        counts[place] = Some(live.len()).filter(|&count| count > 0 && cuttable.contains(&place))
    });
    counts[code.len()] = Some(0);

    // Each piece goes as far as it can.
    let mut cuts = vec![0];
    while let Some(&start) = cuts.last().filter(|&&start| start < code.len()) {
        let mut bytes =
            End.bytes() + Stop.bytes() + counts[start].map_or(0, |live| While(0, 1).bytes() + live * fetch);
        let ends = (start + 1..).zip(&code[start..]).map_while(|(end, instruction)| {
            bytes += instruction.bytes();
            (bytes <= limit).then(|| counts[end].filter(|live| bytes + live * emit <= limit).map(|_| end))
        });
        cuts.push(ends.flatten().last()?);
    }

    let mut carried = vec![Vec::new(); cuts.len()];
    walk_back(&code, |place, live| {
        if let Ok(index @ 1..) = cuts.binary_search(&place) {
            carried[index] = live.iter().copied().collect();
        }
    });
    let piece = |(ends, carried): (&[usize], &[Vec<DataId>])| {
        let taken = (ends[0] > 0).then_some(carried[0].len() as u64);
        let start = taken.filter(|_| in_loop).map(|samples| While(0, samples as u32)).into_iter();
        let (fetches, emits) =
            (carried[0].iter().map(|&to| Fetch(to, 0)), carried[1].iter().copied().map(Emit));
        let own = start.chain(fetches).chain(code[ends[0]..ends[1]].iter().copied()).chain(emits);
        Piece {
            code: own.chain(ending.iter().copied()).collect(),
            taken,
            runs_once: taken.is_some() && !in_loop,
        }
    };
    Some(cuts.windows(2).zip(carried.windows(2)).map(piece).collect())
}

/// The same code with all its results emitted at its end, since only the last piece can give them.
fn emitting_last(code: &[Instruction]) -> Vec<Instruction> {
    let (mut free, mut results) = (free_registers(code), Vec::new());
    let (body, last) = code.split_at(code.iter().rposition(|one| !one.emits()).map_or(0, |place| place + 1));
    let keep = |&instruction| match instruction {
        Instruction::Emit(sample) | Instruction::Pack(sample) => {
            let kept = free.next().expect("code leaves some registers free");
            let packs = matches!(instruction, Instruction::Pack(_));
            results.push(if packs { Instruction::Pack(kept) } else { Instruction::Emit(kept) });
            Instruction::Move(kept, sample)
        }
        other => other,
    };
    let body: Vec<_> = body.iter().map(keep).collect();
    [&body, &results, last].concat()
}

/// Visits each place before which only registers hold anything that is still needed, with those registers.
fn walk_back(code: &[Instruction], mut visit: impl FnMut(usize, &BTreeSet<DataId>)) {
    let (mut live, mut stack, mut selectors, mut accumulator) = (BTreeSet::new(), 0, 0u32, false);
    for (place, instruction) in code.iter().enumerate().rev() {
        instruction.writes().for_each(|register| _ = live.remove(&register));
        live.extend(instruction.reads());
        stack -= instruction.opcode().definition().stack;
        match *instruction {
            Instruction::Extract(..) => accumulator = true,
            Instruction::BlindRotate(..) => accumulator = false,
            Instruction::Lookup { bits, .. } => selectors |= (1 << bits) - 1,
            Instruction::CircuitBootstrap { first, count, .. } => selectors &= !(((1 << count) - 1) << first),
            _ => {}
        }
        if stack == 0 && selectors == 0 && !accumulator {
            visit(place, &live);
        }
    }
}
