//! Sums whose bootstraps and carries are put off.

use std::collections::BTreeMap;
use std::mem;

use super::blocks::Block;
use super::span::{Bounds, Int};

/// A constant plus a function of each of some blocks, modulo 2^256. A digit in its place is such a function, and so is
/// the product of the two digits in a pair. Functions of one block merge, which halves the products in a square.
#[derive(Clone, Default)]
pub(super) struct Form {
    /// A value for each of the block's. The first is 0, and not all are.
    pub terms: BTreeMap<Block, Vec<Int>>,
    pub constant: Int,
}

impl Form {
    pub fn add_function(&mut self, block: Block, f: impl Fn(i128) -> Int) {
        let first = f(block.span.least);
        self.add_constant(first);
        self.add_term(block, block.tabulate(|value| f(value).wrapping_sub(first)));
    }

    pub fn add_constant(&mut self, constant: Int) {
        self.constant = self.constant.wrapping_add(constant);
    }

    pub fn add(&mut self, mut other: Self) {
        if other.terms.len() > self.terms.len() {
            mem::swap(self, &mut other);
        }
        self.add_constant(other.constant);
        other.terms.into_iter().for_each(|(block, values)| self.add_term(block, values));
    }

    pub fn times(mut self, factor: Int) -> Self {
        self.constant = self.constant.wrapping_mul(factor);
        self.terms.values_mut().flatten().for_each(|value| *value = value.wrapping_mul(factor));
        self.terms.retain(|_, values| values.iter().any(|&value| value != 0));
        self
    }

    /// As if its terms were independent.
    pub fn span(&self) -> Bounds {
        let spans = self.terms.values().map(|values| Bounds::hull(values.iter().copied()));
        spans.fold(Bounds::point(self.constant), Bounds::plus)
    }

    /// Takes out the terms whose lowest bit is the upper one of a digit, and gives half their sum.
    pub fn take_doubled(&mut self) -> Self {
        let lowest_bit =
            |values: &[Int]| values.iter().fold(Int::ZERO, |all, value| all | value).trailing_zeros();
        let mut terms: BTreeMap<_, _> =
            self.terms.extract_if(.., |_, values| lowest_bit(values) % 2 == 1).collect();
        terms.values_mut().flatten().for_each(|value| *value >>= 1);
        Self { terms, constant: Int::ZERO }
    }

    fn add_term(&mut self, block: Block, values: Vec<Int>) {
        let sums = self.terms.entry(block).or_insert_with(|| vec![Int::ZERO; values.len()]);
        sums.iter_mut().zip(values).for_each(|(sum, more)| *sum = sum.wrapping_add(more));
        if sums.iter().all(|&sum| sum == 0) {
            self.terms.remove(&block);
        }
    }
}
