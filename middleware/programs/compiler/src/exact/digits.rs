//! Numbers whose carries are propagated.

use torusdrive_crypto::Type;

use super::blocks::{Block, Builder};
use super::form::Form;
use super::number::Number;
use super::span::{Span, bit_length, digit};

/// A number in base 4, lowest digit first, with no more blocks than its span needs. If that has negative numbers, it
/// is in two's complement.
#[derive(Clone)]
pub(super) struct Digits {
    pub blocks: Vec<Block>,
    pub span: Span,
}

impl Digits {
    /// From at least the digits that the span needs. The span and the blocks narrow each other.
    pub fn new(blocks: Vec<Block>, span: Span) -> Self {
        let first = Self::cut(blocks, span);
        let ends = (0..first.blocks.len()).map(|place| {
            Span::hull(
                first.blocks[place].span.values().map(|digit| first.worth(place, digit) << (2 * place)),
            )
        });
        let span = span.meet(ends.fold(Span::point(0), Span::plus));
        Self::cut(first.blocks, span)
    }

    pub fn constant(value: i128) -> Self {
        let span = Span::point(value);
        Self { blocks: (0..span.blocks()).map(|place| Block::constant(digit(value, place))).collect(), span }
    }

    /// Of a block that is 0 to 3.
    pub fn of(block: Block) -> Self {
        Self { blocks: vec![block], span: block.span }
    }

    /// What a digit counts as in its place: the top one of a signed number is from -2 to 1.
    pub fn worth(&self, place: usize, digit: i128) -> i128 {
        if self.span.is_signed() && place + 1 == self.blocks.len() { signed(digit) } else { digit }
    }

    pub fn form(&self) -> Form {
        let mut form = Form::default();
        for (place, &block) in self.blocks.iter().enumerate() {
            form.add_function(block, |digit| self.worth(place, digit) << (2 * place));
        }
        form
    }

    fn cut(mut blocks: Vec<Block>, span: Span) -> Self {
        blocks.truncate(span.blocks());
        for (place, block) in blocks.iter_mut().enumerate().rev() {
            let (least, most) = (digit(span.least, place), digit(span.most, place));
            if (span.least >> (2 * place)) >> 2 == (span.most >> (2 * place)) >> 2 {
                *block = block.narrow(Span::new(least, most));
            }
        }
        Self { blocks, span }
    }
}

/// The worth of the top digit in two's complement.
pub(super) fn signed(digit: i128) -> i128 {
    (digit ^ 2) - 2
}

impl Builder<'_> {
    /// The lowest digits of a number, or more than it has.
    pub fn extend(&mut self, number: &Digits, count: usize) -> Vec<Block> {
        let mut blocks = number.blocks.clone();
        if count > blocks.len() {
            let negative = self.is_negative(number);
            blocks.resize(count, self.apply(negative, |negative| 3 * negative));
        }
        blocks.truncate(count);
        blocks
    }

    pub fn is_negative(&mut self, number: &Digits) -> Block {
        let top = number.blocks.len() - 1;
        self.apply(number.blocks[top], |digit| i128::from(number.worth(top, digit) < 0))
    }

    pub fn bitwise(&mut self, a: &Digits, b: &Digits, f: fn(i128, i128) -> i128) -> Digits {
        let both = a.span.union(b.span);
        let most = (1 << bit_length(both.most.max(!both.least))) - 1;
        let blocks = self.aligned(a, b).into_iter().map(|(a, b)| self.apply_to_both(a, b, f));
        Digits::new(blocks.collect(), Span::new(if both.is_signed() { !most } else { 0 }, most))
    }

    /// The bits that are 1, in a number that is not negative.
    pub fn count_ones(&mut self, number: &Digits) -> Number {
        let mut form = Form::default();
        for two in number.blocks.chunks(2) {
            let pair = self.pair(two[0], two.get(1).copied().unwrap_or(Block::constant(0)));
            form.add_function(pair.block, pair.function(|a, b| (a.count_ones() + b.count_ones()).into()));
        }
        let span = form.span();
        Number::exactly(form, span)
    }

    /// A number's bits in a type, read as a number that is not negative.
    pub fn unsigned(&mut self, number: &Digits, ty: Type) -> Digits {
        Digits::new(self.extend(number, ty.samples()), Span::new(0, Span::of(ty).width()))
    }

    /// Any function of two numbers, if at most two of all their blocks vary. Each digit takes one bootstrap.
    pub fn directly(&mut self, a: &Digits, b: &Digits, f: impl Fn(i128, i128) -> i128) -> Option<Digits> {
        let mut varying: Vec<_> =
            a.blocks.iter().chain(&b.blocks).copied().filter(|one| one.varies()).collect();
        varying.sort();
        varying.dedup();
        (varying.len() <= 2).then_some(())?;
        varying.resize(2, Block::constant(0));
        let value = |number: &Digits, first, second| {
            let worths = number.blocks.iter().enumerate().map(|(place, block)| {
                let known = if *block == varying[0] { first } else { second };
                number.worth(place, block.span.constant().unwrap_or(known)) << (2 * place)
            });
            number.span.clamp_value(worths.sum())
        };
        let pair = self.pair(varying[0], varying[1]);
        let result = pair.function(|first, second| f(value(a, first, second), value(b, first, second)));
        let span = Span::hull(pair.block.tabulate(&result));
        let blocks =
            (0..span.blocks()).map(|place| self.apply(pair.block, |case| digit(result(case), place)));
        Some(Digits::new(blocks.collect(), span))
    }
}
