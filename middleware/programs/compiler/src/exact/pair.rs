//! Two blocks in one, so that a bootstrap can take a function of both.

use super::blocks::{Block, Builder, MAX_NOISE};

/// A block that tells the values of two others.
pub(super) struct Pair {
    pub block: Block,
    /// Those two values, for each of the block's.
    cases: Vec<(i128, i128)>,
}

impl Pair {
    /// A function of the two, as a function of the one.
    pub fn function<T>(&self, f: impl Fn(i128, i128) -> T) -> impl Fn(i128) -> T {
        move |value| {
            let (a, b) = self.cases[(value - self.block.span.least) as usize];
            f(a, b)
        }
    }
}

impl Builder<'_> {
    /// The two must have at most 16 cases together. Either order gives the same block.
    pub fn pair(&mut self, a: Block, b: Block) -> Pair {
        if a.is_same(b) {
            let block = a.narrow(b.span);
            return Pair { block, cases: block.span.values().map(|value| (value, value)).collect() };
        }
        let size = |block: Block| block.span.width() + 1;
        let mut both = [a, b];
        let quietest = loop {
            let orders = [(0, 1), (1, 0)].map(|(low, high)| {
                let terms = [(both[low], 1), (both[high], size([a, b][low]))];
                (self.noise(&terms), terms, low)
            });
            let best = orders[0].min(orders[1]);
            if best.0 <= MAX_NOISE {
                break best;
            }
            // This ends: with both clean, the factors are 1 and at most 4.
            let noisier = usize::from(self.noise(&[(both[1], 1)]) > self.noise(&[(both[0], 1)]));
            assert!(self.noise(&[(both[noisier], 1)]) > 1, "two blocks have too many cases");
            both[noisier] = self.clean(both[noisier]);
        };
        let (_, terms, low) = quietest;
        let (low_span, step) = ([a, b][low].span, terms[1].1);
        let block = self.linear(&terms, -low_span.least);
        let case = |value: i128| {
            let (under, over) = (low_span.least + value.rem_euclid(step), value.div_euclid(step));
            if low == 0 { (under, over) } else { (over, under) }
        };
        Pair { block, cases: block.span.values().map(case).collect() }
    }

    /// A function of two blocks.
    pub fn apply_to_both(&mut self, a: Block, b: Block, f: impl Fn(i128, i128) -> i128) -> Block {
        let pair = self.pair(a, b);
        self.apply(pair.block, pair.function(f))
    }
}
