//! Runs a scan on compressed columns, and compresses its result.

use std::collections::HashSet;

use torusdrive_protocol::{DataId, Instruction, KeySet};

use crate::single_rows::free_registers;
use crate::stretch::stretches;

/// A block in a pack has no room for carries, so its value is this many times that of an ordinary block.
const SCALE: u64 = 4;
/// The word for 1 in an ordinary block.
const UNIT: u64 = 1 << 59;

/// Which of a scan's data are in packs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packing {
    /// The key set of the compression keys.
    pub key_set: KeySet,
    /// For each column, whether it is packed.
    pub columns: Vec<bool>,
    /// Whether the result is packed.
    pub result: bool,
}

impl Packing {
    /// The register of [`Packing::table`]. No program has so many tables.
    pub const TABLE: DataId = DataId(u32::MAX);

    /// The test vector that turns a block from a pack into an ordinary one.
    pub fn table(&self) -> Vec<u8> {
        let size = self.key_set.polynomial_size() as u64;
        // Each value's box is centred on it. The lower half of the first lies at the end, where -0 is 0.
        let word = |index: u64| (index * SCALE + size / 2) / size % SCALE * UNIT;
        let masks = vec![0; 8 * size as usize * usize::from(self.key_set.glwe_dimension)];
        masks.into_iter().chain((0..size).flat_map(|index| word(index).to_le_bytes())).collect()
    }

    /// Changes the code of a scan on ordinary samples. `samples` has the length of each column.
    pub fn apply(&self, code: &[Instruction], samples: impl IntoIterator<Item = u64>) -> Vec<Instruction> {
        use Instruction::{Emit, Fetch, HomIntMult, Move, Pack, Packed, Return, Stop, Unpack};
        let declared = (0..).zip(&self.columns).zip(samples).filter(|((_, packed), _)| **packed);
        let mut changed: Vec<_> = declared.map(|((column, _), count)| Packed(column, count)).collect();
        let spare = free_registers(code).next().expect("code leaves some registers free");
        for (&instruction, is_read) in code.iter().zip(results_read(code)) {
            match instruction {
                Fetch(sample, column) if is_read && self.columns[column as usize] => {
                    changed.extend([instruction, Unpack(Self::TABLE, sample)]);
                }
                Emit(sample) | Return(sample) if self.result => {
                    changed.extend([Move(spare, sample), HomIntMult(spare, SCALE as i64), Pack(spare)]);
                    changed.extend((instruction == Return(sample)).then_some(Stop));
                }
                other => changed.push(other),
            }
        }
        changed
    }
}

/// For each instruction, whether anything may read what it writes. A sample that is fetched only to get past it need
/// not be unpacked.
fn results_read(code: &[Instruction]) -> Vec<bool> {
    let stretches = stretches(code);
    let mut is_read = vec![false; code.len()];
    // The first round finds the registers that any stretch takes from another, or from its own last pass.
    let mut shared = HashSet::new();
    for _ in 0..2 {
        let after = shared.clone();
        for stretch in &stretches {
            let mut live = after.clone();
            for place in stretch.span.clone().rev() {
                is_read[place] = code[place].writes().any(|register| live.remove(&register));
                live.extend(code[place].reads());
            }
            shared.extend(live);
        }
    }
    is_read
}
