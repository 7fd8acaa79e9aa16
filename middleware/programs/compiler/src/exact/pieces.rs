//! Cuts a form's terms into pieces that a column of a sum can take.

use super::blocks::{Block, Builder, unit_slope};
use super::span::{Bounds, Int, Span, digit};

/// The widest piece, which leaves room for a digit beside it.
pub(super) const MAX_PIECE: i128 = 12;
/// The noisiest piece. Any two are within a bootstrap's limit, even if their noise is the same.
const QUIET: i64 = 6;
/// Costs are in units of width, of which the columns get rid of about this many for each bootstrap.
const BOOTSTRAP: i128 = 6;

/// A function of the term's block for each of some columns.
type Cut = Vec<(usize, Vec<i128>)>;

impl Builder<'_> {
    /// Pieces with their columns, whose sum is the term modulo 4^`columns`: multiples of the block, or functions of it.
    /// None is wider than `widest`.
    pub fn pieces(
        &mut self,
        block: Block,
        values: &[Int],
        columns: usize,
        widest: i128,
    ) -> Vec<(usize, Block)> {
        let noise = self.noise(&[(block, 1)]);
        let (cost, cut) = cheapest_cut(values, columns, widest, noise <= QUIET);
        if let Some(factors) = factors(values, columns) {
            let largest = factors.iter().map(|factor| factor.abs()).max().unwrap_or(0);
            let noisy = noise * (largest * largest) as i64 > QUIET;
            let width = block.span.width();
            let total = factors.iter().map(|factor| factor.abs() * width).sum::<i128>();
            if largest * width <= widest && total + BOOTSTRAP * i128::from(noisy) <= cost {
                let base = if noisy { self.clean(block) } else { block };
                let used = factors.into_iter().enumerate().filter(|&(_, factor)| factor != 0);
                return used
                    .map(|(column, factor)| {
                        (column, self.linear(&[(base, factor)], -factor * block.span.least))
                    })
                    .collect();
            }
        }
        let at = |values: &[i128], value: i128| values[(value - block.span.least) as usize];
        cut.into_iter()
            .map(|(column, values)| (column, self.piece(block, |value| at(&values, value))))
            .collect()
    }

    /// A function of a block that is quiet enough to be a piece.
    pub fn piece(&mut self, block: Block, f: impl Fn(i128) -> i128) -> Block {
        if self.noise(&[(block, 1)]) <= QUIET { self.apply(block, f) } else { self.bootstrap(block, f) }
    }
}

/// For a term that is a multiple of its block: the factor's digits, from -2 to 2.
fn factors(values: &[Int], columns: usize) -> Option<Vec<i128>> {
    let mut rest = values[1];
    let on_line = |(step, value): (i128, &Int)| {
        residue(value.wrapping_sub(rest.wrapping_mul(step.into())), columns) == 0
    };
    (0..).zip(values).all(on_line).then_some(())?;
    let next = |_| {
        // Of 2 and -2, take the one that leaves the smaller digit next.
        let factor = digit(rest, 0) - if rest & 3 == 3 || rest & 11 == 10 { 4 } else { 0 };
        rest = rest.wrapping_sub(factor.into()) >> 2;
        factor
    };
    Some((0..columns).map(next).collect())
}

/// Takes off digits, from the lowest, until it is cheapest to leave the rest in one piece.
fn cheapest_cut(values: &[Int], columns: usize, widest: i128, quiet: bool) -> (i128, Cut) {
    let width = |values: &Vec<i128>| Span::hull(values.iter().copied()).width();
    let spread = |values: &Vec<Int>| Bounds::hull(values.iter().copied()).width();
    let cost = |values: &Vec<i128>| match width(values) {
        0 => 0,
        width if quiet && unit_slope(values).is_some() => width,
        width => width + BOOTSTRAP,
    };
    let (mut rest, mut spent, mut cut) = (values.to_vec(), 0, Cut::new());
    let mut endings = Vec::new();
    for column in 0..columns {
        let reduced = rest.iter().map(|&value| residue(value, columns - column)).collect();
        rest = if spread(&reduced) < spread(&rest) { reduced } else { rest };
        if spread(&rest) <= widest {
            let small = rest.iter().map(|value| value.as_i128()).collect();
            endings.push((spent + cost(&small), cut.len(), Some((column, small))));
        }
        if spread(&rest) == 0 {
            break;
        }
        let turned =
            |by: i128| rest.iter().map(|&value| ((digit(value, 0) + by) & 3) - by).collect::<Vec<_>>();
        let digits = (0..4).map(turned).min_by_key(cost).unwrap_or_default();
        rest.iter_mut()
            .zip(&digits)
            .for_each(|(value, &digit)| *value = value.wrapping_sub(digit.into()) >> 2);
        spent += cost(&digits);
        cut.push((column, digits));
    }
    let (cost, length, last) = endings
        .into_iter()
        .fold((spent, cut.len(), None), |best, ending| if ending.0 < best.0 { ending } else { best });
    cut.truncate(length);
    cut.extend(last);
    cut.retain(|(_, values)| width(values) > 0);
    (cost, cut)
}

/// The number nearest 0 that is the same modulo 4^`columns`.
fn residue(value: Int, columns: usize) -> Int {
    let spare = 256 - 2 * columns;
    (value << spare) >> spare
}
