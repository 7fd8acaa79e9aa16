//! Numbers whose carries are propagated.

use torusdrive_crypto::Type;

use super::blocks::{Block, Builder};
use super::form::Form;
use super::number::Number;
use super::span::{Bounds, Int, Span, bit_length, digit, placed};

/// A number in base 4, lowest digit first, with no more blocks than its span needs. If that has negative numbers, it
/// is in two's complement.
#[derive(Clone)]
pub(super) struct Digits {
    pub blocks: Vec<Block>,
    pub span: Bounds,
}

impl Digits {
    /// From at least the digits that the span needs. The span and the blocks narrow each other.
    pub fn new(blocks: Vec<Block>, span: Bounds) -> Self {
        let first = Self::cut(blocks, span);
        let ends = (0..first.blocks.len()).map(|place| {
            Bounds::hull(
                first.blocks[place].span.values().map(|digit| placed(first.worth(place, digit), place)),
            )
        });
        let span = span.meet(ends.fold(Bounds::ZERO, Bounds::plus));
        Self::cut(first.blocks, span)
    }

    pub fn constant(value: Int) -> Self {
        let span = Bounds::point(value);
        Self { blocks: (0..span.blocks()).map(|place| Block::constant(digit(value, place))).collect(), span }
    }

    /// Of a block that is 0 to 3.
    pub fn of(block: Block) -> Self {
        Self { blocks: vec![block], span: block.span.wide() }
    }

    /// What a digit counts as in its place: the top one of a signed number is from -2 to 1.
    pub fn worth(&self, place: usize, digit: i128) -> i128 {
        if self.span.is_signed() && place + 1 == self.blocks.len() { signed(digit) } else { digit }
    }

    pub fn form(&self) -> Form {
        let mut form = Form::default();
        for (place, &block) in self.blocks.iter().enumerate() {
            form.add_function(block, |digit| placed(self.worth(place, digit), place));
        }
        form
    }

    fn cut(mut blocks: Vec<Block>, span: Bounds) -> Self {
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
        let most = Bounds::of_bits(bit_length(both.most.max(!both.least))).most;
        let blocks = self.aligned(a, b).into_iter().map(|(a, b)| self.apply_to_both(a, b, f));
        Digits::new(blocks.collect(), Bounds::new(if both.is_signed() { !most } else { Int::ZERO }, most))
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

    /// The zeros at one end of a number's bits in a type. A digit's zeros count only if the one before it had two that did.
    pub fn count_zeros(&mut self, number: &Digits, ty: Type, leading: bool) -> Number {
        let (mut blocks, mut form, mut before) =
            (self.extend(number, ty.samples()), Form::default(), Block::constant(2));
        if leading {
            blocks.reverse();
        }
        let zeros = if leading { [2, 1, 0, 0] } else { [2, 0, 1, 0] };
        for block in blocks {
            before = self.apply_to_both(
                before,
                block,
                |before, digit| if before == 2 { zeros[digit as usize] } else { 0 },
            );
            form.add_function(before, Int::from);
        }
        let span = form.span();
        Number::exactly(form, span)
    }

    /// Whether a number that has up to `more` digits beyond a type's lies outside that type.
    pub fn exceeds(&mut self, number: Number, ty: Type, more: usize) -> Block {
        if Bounds::of(ty).holds(number.span()) {
            return Block::constant(0);
        }
        let mut blocks = self.add_up(&number.pending().form, ty.samples() + more);
        let (upper, all) = (blocks.split_off(ty.samples()), Bounds::of_bits(2 * more));
        let sign = match Bounds::of(ty).is_signed() {
            true => self.apply(blocks[blocks.len() - 1], |digit| 3 * (digit >> 1)),
            false => Block::constant(0),
        };
        self.differs(&Digits::new(upper, all), &Digits::new(vec![sign; more], all))
    }

    /// Whether the product of two numbers that are not negative lies beyond an unsigned type. It does if any two digits
    /// meet beyond the type's last place, so those products need not be added up.
    pub fn product_exceeds(&mut self, a: &Digits, b: &Digits, ty: Type) -> Block {
        /// The products within up to 64 places come to less than 4⁴ times the type's size.
        const CARRIED: usize = 4;
        let (places, or) = (ty.samples(), |flag: i128, digit: i128| i128::from(flag != 0 || digit != 0));
        let lower = Number::exactly(self.products_below(places, a, b, |_, _| 0), a.span.times(b.span));
        let (mut exceeds, mut reaches) = (Block::constant(0), Block::constant(0));
        for (own, other) in
            self.extend(a, places).into_iter().skip(1).zip(self.extend(b, places).into_iter().rev())
        {
            reaches = self.apply_to_both(reaches, other, or);
            let meets = self.apply_to_both(reaches, own, |reaches, digit| i128::from(reaches * digit != 0));
            exceeds = self.apply_to_both(exceeds, meets, or);
        }
        let carries = self.exceeds(lower, ty, CARRIED);
        self.apply_to_both(exceeds, carries, or)
    }

    /// A number's bits in a type, read as a number that is not negative.
    pub fn unsigned(&mut self, number: &Digits, ty: Type) -> Digits {
        Digits::new(self.extend(number, ty.samples()), Bounds::of_bits(2 * ty.samples()))
    }

    /// Any function of two numbers, if at most two of all their blocks vary. Each digit takes one bootstrap.
    pub fn directly(&mut self, a: &Digits, b: &Digits, f: impl Fn(Int, Int) -> Int) -> Option<Digits> {
        let mut varying: Vec<_> =
            a.blocks.iter().chain(&b.blocks).copied().filter(|one| one.varies()).collect();
        varying.sort();
        varying.dedup();
        (varying.len() <= 2).then_some(())?;
        varying.resize(2, Block::constant(0));
        let value = |number: &Digits, first, second| {
            let worths = number.blocks.iter().enumerate().map(|(place, block)| {
                let known = if *block == varying[0] { first } else { second };
                placed(number.worth(place, block.span.constant().unwrap_or(known)), place)
            });
            number.span.clamp_value(worths.sum())
        };
        let pair = self.pair(varying[0], varying[1]);
        let result = pair.function(|first, second| f(value(a, first, second), value(b, first, second)));
        let span = Bounds::hull(pair.block.tabulate(&result));
        let blocks =
            (0..span.blocks()).map(|place| self.apply(pair.block, |case| digit(result(case), place)));
        Some(Digits::new(blocks.collect(), span))
    }
}
