//! Test vectors and look-up tables.

use std::collections::HashMap;

use torusdrive_protocol::KeySet;

use super::Aim;
use crate::netlist::{TableId, Tables};

/// log2 of the word that stands for 1 in a block.
pub(super) const UNIT_LOG: u32 = 59;
/// The same in a look-up's result, which is too noisy to have room for carries.
pub(super) const LOOKUP_UNIT_LOG: u32 = 61;

/// What all of a program's stages share.
pub(super) struct Library {
    pub key_set: KeySet,
    pub aim: Aim,
    pub tables: Tables,
    /// Spares building a test vector again.
    known: HashMap<Vec<u64>, TableId>,
}

impl Library {
    pub fn new(key_set: KeySet, aim: Aim) -> Self {
        Self { key_set, aim, tables: Tables::default(), known: HashMap::new() }
    }

    /// Takes each multiple of an argument's unit, from 0, to a block's value.
    pub fn function(&mut self, unit_log: u32, values: &[i128]) -> TableId {
        let mut words: Vec<_> = values.iter().map(|&value| word(value)).collect();
        words.resize(1 << (63 - unit_log), 0);
        self.test_vector(words)
    }

    /// Takes a clean block to both levels of the selectors of its two bits. Those are read a quarter of the test
    /// vector apart, and the block's values span only a quarter.
    pub fn selectors(&mut self) -> TableId {
        let base_log = u32::from(self.key_set.circuit_base_log);
        assert_eq!(self.key_set.circuit_levels, 2, "only four functions fit in a test vector");
        let entry = |index: u32| {
            let (bit, level, value) = (index / 8, index / 4 % 2, index % 4);
            u64::from(value >> bit & 1) << (64 - (2 - level) * base_log)
        };
        self.test_vector((0..16).map(entry).collect())
    }

    /// A table for `lookup`, of values from 0 to 3.
    pub fn lookup(&mut self, values: &[i128]) -> TableId {
        let mut bytes: Vec<_> =
            values.iter().flat_map(|&value| ((value as u64) << LOOKUP_UNIT_LOG).to_le_bytes()).collect();
        bytes.resize(bytes.len().max(8 * self.key_set.polynomial_size()), 0);
        self.tables.add(bytes)
    }

    /// Each word fills a box that is centred on its argument. The centred modulus switch rounds down, so a box runs
    /// from half a box below, inclusive, to half a box above. The first one's lower half wraps round, negated.
    fn test_vector(&mut self, words: Vec<u64>) -> TableId {
        *self.known.entry(words).or_insert_with_key(|words| {
            let size = self.key_set.polynomial_size();
            let each = size / words.len();
            let at = |index| words.get((index + each / 2) / each).copied().unwrap_or(words[0].wrapping_neg());
            let mut bytes = vec![0; 8 * size * usize::from(self.key_set.glwe_dimension)];
            bytes.extend((0..size).flat_map(|index| at(index).to_le_bytes()));
            self.tables.add(bytes)
        })
    }
}

/// A block's value on the torus.
pub(super) fn word(value: i128) -> u64 {
    (value as u64) << UNIT_LOG
}
