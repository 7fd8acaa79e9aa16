//! Uses a column of one row for every row of a scan.

use std::collections::HashSet;

use torusdrive_protocol::{DataId, Instruction};

/// A plain TFHE program's scan, changed to fetch each `single` column once, before its loop. `other` is a column that has
/// all the rows, with its samples in a row.
pub(crate) fn fetch_once(code: &[Instruction], single: &[bool], other: (u32, u32)) -> Vec<Instruction> {
    use Instruction::{Fetch, Move, While};
    let (mut free, mut before) = (free_registers(code), Vec::new());
    let changed = code.iter().map(|&instruction| match instruction {
        Fetch(to, column) if single[column as usize] => {
            let home = free.next().expect("code leaves some registers free");
            before.push(Fetch(home, column));
            Move(to, home)
        }
        While(..) => While(other.0, other.1),
        same => same,
    });
    let changed = changed.collect();
    [before, changed].concat()
}

/// The sample registers that some code neither reads nor writes.
pub(crate) fn free_registers(code: &[Instruction]) -> impl Iterator<Item = DataId> + use<> {
    let used: HashSet<_> = code.iter().flat_map(|one| one.reads().chain(one.writes())).collect();
    (1..).map(DataId).filter(move |register| !used.contains(register))
}
