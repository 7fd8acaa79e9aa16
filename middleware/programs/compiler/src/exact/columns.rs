//! Adds up a form, one column of base 4 after another.

use std::collections::VecDeque;

use super::Aim;
use super::blocks::{Block, Builder, MAX_NOISE, span_of};
use super::form::Form;
use super::pieces::MAX_PIECE;
use super::span::{Int, Span, digit};

/// A column's pieces by their width. The oldest go first, which keeps the sum shallow.
#[derive(Clone, Default)]
struct Column([VecDeque<Block>; MAX_PIECE as usize + 1]);

impl Column {
    fn put(&mut self, piece: Block) {
        self.0[piece.span.width() as usize].push_back(piece);
    }

    /// As many pieces as a bootstrap can take, widest first, to go with `first`.
    fn group(&self, builder: &Builder, first: Option<Block>) -> Vec<(Block, i128)> {
        let mut group: Vec<_> = first.map(|block| (block, 1)).into_iter().collect();
        for queue in self.0.iter().rev() {
            for &piece in queue {
                group.push((piece, 1));
                if !builder.fits(&group) {
                    group.pop();
                    break;
                }
            }
        }
        group
    }

    fn take_group(&mut self, builder: &Builder, first: Option<Block>) -> Vec<(Block, i128)> {
        let group = self.group(builder, first);
        for (piece, _) in &group[usize::from(first.is_some())..] {
            self.0[piece.span.width() as usize].pop_front();
        }
        group
    }
}

impl Builder<'_> {
    /// A form's lowest digits.
    pub fn add_up(&mut self, form: &Form, count: usize) -> Vec<Block> {
        if let (1, Some((&block, values))) = (form.terms.len(), form.terms.first_key_value()) {
            let total = |value| values[(value - block.span.least) as usize].wrapping_add(form.constant);
            return (0..count).map(|place| self.apply(block, |value| digit(total(value), place))).collect();
        }
        if self.library.aim == Aim::FewLayers {
            return self.add_up_in_few_layers(form, count);
        }
        let mut columns = vec![Column::default(); count];
        for (&block, values) in &form.terms {
            self.pieces(block, values, count, MAX_PIECE)
                .into_iter()
                .for_each(|(place, piece)| columns[place].put(piece));
        }
        let (mut constant, mut digits) = (form.constant, Vec::new());
        for place in 0..count {
            let (lower, upper) = columns.split_at_mut(place + 1);
            digits.push(self.settle(&mut lower[place], upper.first_mut(), &mut constant));
        }
        digits
    }

    /// Leaves one digit of a column, and gives its carries to the next. `constant` is still to be added to the column,
    /// and becomes what is to be added to the next.
    fn settle(&mut self, column: &mut Column, mut next: Option<&mut Column>, constant: &mut Int) -> Block {
        let mut first = None;
        loop {
            let group = column.take_group(self, first.take());
            let last = column.0.iter().all(VecDeque::is_empty);
            // A sum that starts at 0 has the narrowest carry, so the constant waits for the last.
            let least = span_of(&group).least;
            *constant = constant.wrapping_add(least.into());
            let sum = self.linear(&group, if last { digit(*constant, 0) } else { 0 } - least);
            let carry = next.as_mut().map(|next| {
                let carry = self.piece(sum, |value| value >> 2);
                next.put(carry);
                carry
            });
            if last {
                *constant >>= 2;
                return self.apply(sum, |value| value & 3);
            }
            // Subtracting the carry leaves the digit without a bootstrap, if the next group can bear the noise.
            let clean = self.piece(sum, |value| value & 3);
            let filled = |builder: &Self, first| span_of(&column.group(builder, Some(first))).width();
            first = carry
                .map(|carry| self.linear(&[(sum, 1), (carry, -4)], 0).narrow(Span::DIGIT))
                .filter(|&noisy| self.noise(&[(noisy, 1)]) <= MAX_NOISE)
                .filter(|&noisy| filled(self, noisy) >= filled(self, clean));
            if first.is_none() {
                column.put(clean);
            }
        }
    }
}
