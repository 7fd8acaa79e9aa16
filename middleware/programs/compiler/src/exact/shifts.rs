//! Shifts and rotations.

use torusdrive_crypto::Type;

use super::blocks::{Block, Builder, MAX_WIDTH};
use super::digits::Digits;
use super::number::Number;
use super::span::{Bounds, Int, Span, bit_length};

/// A shift by more than this does the same to any number.
const MAX_SHIFT: usize = 254;

#[derive(Clone, Copy)]
pub(super) enum Shift {
    /// It wraps in the type. Without one, the result must be known to fit 128 bits.
    Left(Option<Type>),
    /// It rounds down.
    Right,
    /// Of a type's bits, which it takes and gives as a number that is not negative.
    Rotate { ty: Type, left: bool },
}

/// What the last stage of a shift does. A block's argument has four times this, so that it fits above the digit. A bit
/// that comes in from a neighbour turns `MOVE` into the value after it.
const KEEP: i128 = 0;
const MOVE: i128 = 1;
const EMPTY: i128 = 3;

impl Builder<'_> {
    /// A shift's amount is not negative, and bits that leave are lost, however large it is. A rotation's counts modulo the
    /// type's bits.
    pub fn shift(&mut self, number: &Digits, shift: Shift, amount: &Digits) -> Digits {
        let bits = match shift {
            Shift::Left(ty) => ty.map_or(128, |ty| 2 * ty.samples()),
            Shift::Right => 2 * number.blocks.len(),
            Shift::Rotate { ty, .. } => 2 * ty.samples(),
        };
        let most = if amount.span.is_signed() { Int::MAX } else { amount.span.most };
        let (stages, rotates) =
            (bit_length(most.min(Int::new(bits as i128 - 1))), matches!(shift, Shift::Rotate { .. }));
        if let Some(by) = amount.span.constant() {
            return self.shift_by(
                number,
                shift,
                places(if rotates { by.rem_euclid(Int::new(bits as i128)) } else { by }),
            );
        }
        let too_far = match rotates {
            true => Block::constant(0),
            false => self.less(Number::constant(Bounds::of_bits(stages).most), amount.clone().into()),
        };
        // Going as far as the stages can leaves only the sign, which is what is wanted of a signed number.
        let fills = matches!(shift, Shift::Right) && number.span.is_signed();
        let (goes_furthest, empties) =
            if fills { (too_far, Block::constant(0)) } else { (Block::constant(0), too_far) };

        let (digits, mut result) = (self.extend(amount, stages.div_ceil(2)), number.clone());
        for stage in 1..stages {
            let bit = self
                .apply_to_both(digits[stage / 2], goes_furthest, |digit, all| digit >> (stage % 2) & 1 | all);
            let moved = self.shift_by(&result, shift, 1 << stage);
            result = self.select(bit, &moved, &result);
        }
        let control = self.apply_to_both(digits[0], too_far, |digit, too_far| match too_far {
            1 if !fills => 4 * EMPTY,
            _ if digit & 1 | too_far == 1 => 4 * MOVE,
            _ => 4 * KEEP,
        });
        let control = self.clean(control);
        self.shift_by_bit(&result, shift, control, empties)
    }

    pub fn shift_by(&mut self, number: &Digits, shift: Shift, by: usize) -> Digits {
        let (span, source, is_odd) = self.source(number, shift, by);
        // The top digit of a signed number has the sign that comes in above it.
        let keeps_sign = matches!(shift, Shift::Right) && number.span.is_signed();
        let top = number.blocks.len() - 1;
        let blocks = source.windows(2).zip(by / 2..).map(|(two, place)| match is_odd {
            false => two[0],
            true if keeps_sign && place == top => {
                self.apply(two[0], |digit| (number.worth(top, digit) >> 1) & 3)
            }
            true => self.apply_to_both(two[0], two[1], |low, high| (low >> 1) + 2 * (high & 1)),
        });
        Digits::new(blocks.collect(), span)
    }

    /// The span of a shift's result, one more block than that needs, and whether the result starts in the middle of the
    /// first.
    fn source(&mut self, number: &Digits, shift: Shift, by: usize) -> (Bounds, Vec<Block>, bool) {
        let span = match shift {
            Shift::Left(ty) => {
                let span = number.span.times(Bounds::point(Int::ONE << by));
                ty.map_or(span, |ty| span.wrapped(ty))
            }
            Shift::Right => Bounds::new(number.span.least >> by, number.span.most >> by),
            Shift::Rotate { ty, .. } => Bounds::of_bits(2 * ty.samples()),
        };
        let first = if moves_up(shift) { -(by as isize) } else { by as isize }.div_euclid(2);
        (span, self.blocks_from(number, shift, first, span.blocks() + 1), by % 2 == 1)
    }

    /// So many blocks of a number, from a place that may be beyond either of its ends.
    fn blocks_from(&mut self, number: &Digits, shift: Shift, first: isize, count: usize) -> Vec<Block> {
        let places = first..first + count as isize;
        if let Shift::Rotate { ty, .. } = shift {
            let all = self.extend(number, ty.samples());
            return places.map(|place| all[place.rem_euclid(all.len() as isize) as usize]).collect();
        }
        let all = self.extend(number, places.end.max(0) as usize);
        places.map(|place| usize::try_from(place).map_or(Block::constant(0), |place| all[place])).collect()
    }

    /// The last stage. It takes two bootstraps for each block, and leaves the blocks clean.
    fn shift_by_bit(&mut self, number: &Digits, shift: Shift, control: Block, empties: Block) -> Digits {
        let span = self.source(number, shift, 1).0.union(number.span);
        let span = if empties.span.most == 1 { span.union(Bounds::ZERO) } else { span };
        let up = moves_up(shift);
        let source = self.blocks_from(number, shift, -isize::from(up), span.blocks() + 1);
        let blocks = source.windows(2).map(|two| {
            let (own, neighbour) = if up { (two[1], two[0]) } else { (two[0], two[1]) };
            let leaving = self.sum(&[(neighbour, 1), (control, 1)], 0);
            let bit = self.bootstrap(leaving, |both| {
                if both >> 2 == MOVE { 4 * (both >> usize::from(up) & 1) } else { 0 }
            });
            let all = self.sum(&[(own, 1), (control, 1), (bit, 1)], 0).narrow(Span::new(0, MAX_WIDTH));
            self.apply(all, |all| match (all >> 2, all & 3) {
                (KEEP, digit) => digit,
                (EMPTY, _) => 0,
                (moving, digit) if up => (2 * digit + moving - MOVE) & 3,
                (moving, digit) => digit / 2 + 2 * (moving - MOVE),
            })
        });
        Digits::new(blocks.collect(), span)
    }
}

/// How far a shift by this amount has to go. The amount is not negative.
pub(super) fn places(amount: Int) -> usize {
    amount.min(Int::new(MAX_SHIFT as i128)).as_usize()
}

fn moves_up(shift: Shift) -> bool {
    matches!(shift, Shift::Left(_) | Shift::Rotate { left: true, .. })
}
