//! Lets a column of one row stand for itself in every row of a scan.

use std::collections::{HashMap, HashSet};

use torusdrive_protocol::{DataId, Instruction};

use crate::stretch;

/// TFHE code that fetches each `single` column once, before its loops. It is None unless every stretch takes the same
/// number of whole rows from such a column as from one of the others.
pub(crate) fn fetch_once(
    code: &[Instruction],
    row_samples: &[u64],
    single: &[bool],
) -> Option<Vec<Instruction>> {
    use Instruction::{Fetch, Move, While};
    let (mut free, mut result, mut homes) =
        (free_registers(code), Vec::new(), HashMap::<u32, Vec<DataId>>::new());
    for (column, &samples) in (0..).zip(row_samples).filter(|&(column, _)| single[column as usize]) {
        homes.insert(column, free.by_ref().take(samples as usize).collect());
        result.extend(homes[&column].iter().map(|&home| Fetch(home, column)));
    }
    let other = single.iter().position(|single| !single)?;
    let rows_in = |column: u32, samples: u64| {
        let each = row_samples[column as usize];
        samples.is_multiple_of(each).then_some(samples / each)
    };
    for stretch in stretch::stretches(code) {
        let rows = |column: u32| rows_in(column, stretch.fetches.get(&column).copied().unwrap_or(0));
        if homes.keys().any(|&column| rows(column).is_none() || rows(column) != rows(other as u32)) {
            return None;
        }
        let mut next: HashMap<_, _> =
            homes.iter().map(|(&column, homes)| (column, homes.iter().cycle())).collect();
        for &instruction in &code[stretch.span.clone()] {
            result.push(match instruction {
                Fetch(to, column) if homes.contains_key(&column) => Move(to, *next.get_mut(&column)?.next()?),
                While(column, least) if homes.contains_key(&column) => While(
                    other as u32,
                    (rows_in(column, least.into())? * row_samples[other]).try_into().ok()?,
                ),
                same => same,
            });
        }
    }
    Some(result)
}

/// The sample registers that some code neither reads nor writes.
pub(crate) fn free_registers(code: &[Instruction]) -> impl Iterator<Item = DataId> + use<> {
    let used: HashSet<_> = code.iter().flat_map(|one| one.reads().chain(one.writes())).collect();
    (1..).map(DataId).filter(move |register| !used.contains(register))
}
