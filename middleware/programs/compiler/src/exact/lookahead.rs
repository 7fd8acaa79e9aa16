//! Adds up a form in a logarithmic number of layers: by a Wallace tree, and then by looking ahead for carries.

use std::mem;

use super::blocks::{Block, Builder, MAX_NOISE, MAX_WIDTH, span_of};
use super::form::Form;
use super::span::{digit, placed};

/// Any two pieces fit one bootstrap, so each round shortens a column.
const WIDEST_PIECE: i128 = MAX_WIDTH / 2;
/// With a carry of 1 coming in, a column that sums to this still has a carry of 1 going out.
const MOST_IN_COLUMN: i128 = 6;
/// The states that one bootstrap joins.
const RADIX: usize = 3;

/// Pieces that start at 0, and perhaps a constant.
type Column = Vec<(Block, i128)>;

impl Builder<'_> {
    /// As `add_up`.
    pub fn add_up_in_few_layers(&mut self, form: &Form, count: usize) -> Vec<Block> {
        let (mut columns, mut constant) = (vec![Column::new(); count], form.constant);
        for (&block, values) in &form.terms {
            for (place, piece) in self.pieces(block, values, count, WIDEST_PIECE) {
                constant = constant.wrapping_add(placed(piece.span.least, place));
                columns[place].push((self.linear(&[(piece, 1)], -piece.span.least), 1));
            }
        }
        for (place, column) in columns.iter_mut().enumerate() {
            column.push((Block::constant(digit(constant, place)), 1));
        }
        while self.compress(&mut columns) {}

        let sums: Vec<_> = columns.iter().map(|column| self.linear(column, 0)).collect();
        // 0 kills a carry, 1 passes it on and 2 makes one. So the states add up as the bits of two numbers do.
        let state = |sum: &Block| self.bootstrap(*sum, |sum| i128::from(sum >= 3) + i128::from(sum >= 4));
        let states: Vec<_> = sums[..count - 1].iter().map(state).collect();
        let carries = self.carries(&states);
        let digit = |(sum, carry)| {
            let total = self.sum(&[(sum, 1), (carry, 1)], 0);
            self.apply(total, |total| total & 3)
        };
        sums.into_iter().zip(carries).map(digit).collect()
    }

    /// One layer, which turns groups of pieces into a digit and a carry in each column that is too high. It says whether
    /// any was.
    fn compress(&mut self, columns: &mut [Column]) -> bool {
        let (mut carries, mut any, top) = (Column::new(), false, columns.len() - 1);
        for (place, column) in columns.iter_mut().enumerate() {
            let incoming = mem::take(&mut carries);
            let all = [&column[..], &incoming].concat();
            // Nothing takes the top column's carry.
            let room = if place == top { MAX_WIDTH - 1 } else { MOST_IN_COLUMN };
            if span_of(&all).most > room || self.noise(&all) >= MAX_NOISE {
                any = true;
                let groups = self.groups(mem::take(column));
                let is_alone = groups.len() == 1;
                for (index, group) in groups.into_iter().enumerate() {
                    let sum = self.linear(&group, 0);
                    // A group that is far from full waits for the next round, if there is one anyway.
                    let waits = if is_alone {
                        sum.span.most <= 3 && self.noise(&group) <= 1
                    } else {
                        index > 0 && sum.span.most < 8
                    };
                    if waits {
                        column.extend(group);
                    } else {
                        column.push((self.bootstrap(sum, |sum| sum & 3), 1));
                        carries.push((self.bootstrap(sum, |sum| sum >> 2), 1));
                    }
                }
            }
            column.extend(incoming);
        }
        any
    }

    /// Cuts a column into sums that a bootstrap can take. Each takes the largest pieces that it has room for.
    fn groups(&self, mut column: Column) -> Vec<Column> {
        column.retain(|(piece, _)| piece.span.most > 0);
        column.sort_by_key(|(piece, _)| piece.span.most);
        let mut groups = Vec::new();
        while !column.is_empty() {
            let mut group = Column::new();
            loop {
                let room = MAX_WIDTH - span_of(&group).most;
                let Some(next) = column.partition_point(|(piece, _)| piece.span.most <= room).checked_sub(1)
                else {
                    break;
                };
                if !self.fits(&[&group[..], &[column[next]]].concat()) {
                    break;
                }
                group.push(column.remove(next));
            }
            groups.push(group);
        }
        groups
    }

    /// The carry into each place, and out of the last. The places' groups get theirs in the same way.
    fn carries(&mut self, states: &[Block]) -> Vec<Block> {
        if states.is_empty() {
            return vec![Block::constant(0)];
        }
        let joined: Vec<_> = states.chunks_exact(RADIX).map(|group| self.join(group)).collect();
        let into_groups = self.carries(&joined);
        let carry = |place: usize| {
            let (mut terms, below) = (vec![(into_groups[place / RADIX], 1)], place % RADIX);
            terms.extend(weighted(&states[place - below..place]));
            let sum = self.linear(&terms, 0);
            if below == 0 { sum } else { self.bootstrap(sum, |sum| sum >> below) }
        };
        (0..=states.len()).map(carry).collect()
    }

    /// The state of some neighbouring places together.
    fn join(&mut self, states: &[Block]) -> Block {
        // Places that have the same sample, as sign extension leaves them, add up their noise.
        if !self.fits(&weighted(states)) {
            let lower = self.join(&states[..RADIX - 1]);
            return self.join(&[lower, states[RADIX - 1]]);
        }
        let (sum, all_pass) = (self.linear(&weighted(states), 0), (1 << states.len()) - 1);
        self.bootstrap(sum, |sum| (sum - all_pass).signum() + 1)
    }
}

fn weighted(states: &[Block]) -> Column {
    states.iter().enumerate().map(|(place, &state)| (state, 1 << place)).collect()
}
