//! Any function of up to 16 bits, from its table.

use super::blocks::{Block, Builder};
use super::digits::Digits;
use super::span::{Bounds, Int, Span, digit};
use super::tables::LOOKUP_UNIT_LOG;
use crate::netlist::{Op, Selectors};

/// The most values that a function's argument can have.
pub(super) const MAX_ARGUMENTS: i128 = 1 << 16;
/// The most blocks in an argument that bootstraps alone take, unless the key has look-ups anyway.
const MAX_BLOCKS_WITHOUT_LOOKUPS: usize = 4;
/// A look-up table has this many entries for each operation's worth of work.
const ENTRIES_AS_WORK: usize = 64;

/// A block of the argument, and its place's worth.
type Placed = (Block, i128);

impl Builder<'_> {
    /// `values` has one for each number in the argument's span. None if that takes look-ups, and the key has none.
    pub fn function(&mut self, argument: &Digits, values: &[i128]) -> Option<Digits> {
        // The lowest digits tell the numbers of a span apart, wherever it lies, so nothing has to be subtracted.
        let places = Bounds::new(Int::ZERO, argument.span.width()).blocks();
        let placed = (0..places).map(|place| (argument.blocks[place], 1 << (2 * place)));
        let (mut varying, known): (Vec<Placed>, _) = placed.partition(|(block, _)| block.varies());
        let offset = known.iter().map(|(block, worth)| block.span.least * worth).sum::<i128>()
            - argument.span.least.as_i128();
        let entry = |sum: i128| {
            let index = (sum + offset).rem_euclid(1 << (2 * places));
            values[(index as usize).min(values.len() - 1)]
        };
        self.extra_work += values.len() / ENTRIES_AS_WORK;
        let span = Span::hull(values.iter().copied()).wide();
        let blocks = match (varying.len(), self.library.key_set.has_circuit_bootstrap()) {
            (3.., true) => self.by_lookups(&varying, span.blocks(), entry),
            (..=MAX_BLOCKS_WITHOUT_LOOKUPS, _) => {
                varying.resize(varying.len().max(2), (Block::constant(0), 0));
                let nibbles = (0..span.blocks().div_ceil(2)).flat_map(|index| {
                    let mask = if 2 * index + 1 < span.blocks() { 15 } else { 3 };
                    let nibble = |value: i128| (value >> (4 * index)) & mask;
                    let span = Span::hull(values.iter().copied().map(nibble));
                    let both = self.by_bootstraps(&varying, span, |sum| nibble(entry(sum)));
                    [0, 1].map(|place| self.apply(both, |value| digit(value.into(), place)))
                });
                nibbles.collect()
            }
            _ => return None,
        };
        Some(Digits::new(blocks, span))
    }

    /// A function with at most 16 values, in `span`. It starts as that of the top two blocks, with the others at their
    /// least. Each lower block then adds the change that it makes: one function of it and the next block for each case
    /// of the blocks above those. All but one of these see the lower block masked to its least, and give 0.
    fn by_bootstraps(&mut self, blocks: &[Placed], span: Span, f: impl Fn(i128) -> i128) -> Block {
        let mut total = Block::constant(0);
        for index in (0..blocks.len() - 1).rev() {
            let ((low, low_worth), (next, next_worth)) = (blocks[index], blocks[index + 1]);
            let least = low.span.least;
            let below: i128 = blocks[..index].iter().map(|(block, worth)| block.span.least * worth).sum();
            let mut cases = vec![(below, low)];
            for &(upper, worth) in &blocks[index + 2..] {
                let each =
                    cases.into_iter().flat_map(|case| upper.span.values().map(move |value| (case, value)));
                cases = (each.map(|((sum, low), value)| {
                    let mask = |low, upper| if upper == value { low } else { least };
                    (sum + value * worth, self.apply_to_both(low, upper, mask))
                }))
                .collect();
            }
            for (sum, masked) in cases {
                let at = |low, next| f(sum + low * low_worth + next * next_worth);
                let before = |next| if index + 2 == blocks.len() { 0 } else { at(least, next) };
                let pair = self.pair(masked, next);
                let change =
                    self.bootstrap(pair.block, pair.function(|low, next| at(low, next) - before(next)));
                total = self.sum(&[(total, 1), (change, 1)], 0).narrow(span);
            }
        }
        total
    }

    /// A circuit bootstrap for each block of the argument, and a look-up and a bootstrap for each of the result.
    fn by_lookups(&mut self, blocks: &[Placed], count: usize, f: impl Fn(i128) -> i128) -> Vec<Block> {
        let table = self.library.selectors();
        let selectors: Vec<_> = blocks
            .iter()
            .map(|&(block, _)| Selectors { table, sample: self.wire(block), count: 2 })
            .collect();
        let sum = |index: i128| {
            blocks.iter().enumerate().map(|(place, (_, worth))| digit(index.into(), place) * worth).sum()
        };
        let entries: Vec<_> = (0..1 << (2 * blocks.len())).map(|index| f(sum(index))).collect();
        self.extra_work += count * entries.len() / ENTRIES_AS_WORK;
        let cleaner = self.library.function(LOOKUP_UNIT_LOG, &[0, 1, 2, 3]);
        let block = |place| {
            let digits: Vec<_> = entries.iter().map(|&entry| digit(entry.into(), place)).collect();
            let noisy = self.netlist.add(Op::Lookup(self.library.lookup(&digits), selectors.clone()));
            Block::new(self.netlist.add(Op::Bootstrap(cleaner, noisy)), Span::hull(digits))
        };
        (0..count).map(block).collect()
    }
}
