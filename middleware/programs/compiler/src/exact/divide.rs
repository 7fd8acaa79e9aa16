//! Division that rounds towards 0.

use torusdrive_crypto::Type;

use super::blocks::{Block, Builder};
use super::digits::Digits;
use super::number::Number;
use super::shifts::Shift;
use super::span::{Bounds, Int};

impl Builder<'_> {
    /// The quotient, before it wraps, and the remainder. The divisor may be 0 only with a type. As in tfhe-rs, the
    /// magnitudes then give a quotient of all ones, and the remainder is the dividend.
    pub fn divide(&mut self, a: &Digits, b: &Digits, ty: Option<Type>) -> (Number, Number) {
        let by_zero = ty.filter(|_| b.span.holds(Bounds::ZERO));
        let (a_negative, b_negative) = (self.is_negative(a), self.is_negative(b));
        let [dividend, divisor] = [a, b].map(|number| {
            let magnitude = self.abs(number);
            self.digits(magnitude)
        });
        let places = by_zero.map_or(dividend.blocks.len(), |ty| ty.samples());
        let (quotient, remainder) = self.divide_magnitudes(&dividend, &divisor, places);
        let opposite = self.apply_to_both(a_negative, b_negative, |a, b| a ^ b);
        let mut quotient = self.negate_if(opposite, &quotient);
        if by_zero.is_none() {
            quotient = quotient.narrow(a.span.corners(b.span, |a, b| a / b));
        }
        (quotient, self.negate_if(a_negative, &remainder).narrow(a.span.union(Bounds::ZERO)))
    }

    /// Long division in base 4.
    fn divide_magnitudes(&mut self, a: &Digits, b: &Digits, places: usize) -> (Digits, Digits) {
        if let Some(power) = b.span.constant().filter(|value| value.count_ones() == 1) {
            let remainder = self.bitwise(a, &Digits::constant(power - 1), |a, b| a & b);
            return (self.shift_by(a, Shift::Right, power.trailing_zeros() as usize), remainder);
        }
        let all_ones = Bounds::of_bits(2 * places).most;
        if let Some(both) = self.divide_directly(a, b, all_ones) {
            return both;
        }
        let multiples = [1, 2, 3].map(|factor| {
            let multiple = self.scale(b.clone().into(), Int::new(factor));
            self.digits(multiple)
        });
        let (mut quotient, mut rest) = (self.extend(a, places), Digits::constant(Int::ZERO));
        for place in (0..places).rev() {
            let most = (4 * rest.span.most + 3).min(a.span.most >> (2 * place));
            let part =
                Digits::new([&[quotient[place]], &rest.blocks[..]].concat(), Bounds::new(Int::ZERO, most));
            let (digit, left) =
                self.divide_directly(&part, b, Int::new(3)).unwrap_or_else(|| self.step(&part, &multiples));
            (quotient[place], rest) = (digit.blocks[0], left);
        }
        let span = if b.span.least == 0 {
            Bounds::new(Int::ZERO, all_ones)
        } else {
            a.span.corners(b.span, |a, b| a / b)
        };
        (Digits::new(quotient, span), rest)
    }

    /// For a quotient that is known to be at most `most`, which it also is for a divisor of 0.
    fn divide_directly(&mut self, a: &Digits, b: &Digits, most: Int) -> Option<(Digits, Digits)> {
        let quotient = self.directly(a, b, |a, b| a.checked_div(b).map_or(most, |exact| exact.min(most)))?;
        Some((quotient, self.directly(a, b, |a, b| a.checked_rem(b).unwrap_or(a))?))
    }

    /// One digit of the quotient, and what it leaves. The multiples are 1, 2 and 3 times the divisor.
    fn step(&mut self, part: &Digits, multiples: &[Digits; 3]) -> (Digits, Digits) {
        let too_large: Vec<(Block, i128)> = multiples
            .iter()
            .map(|multiple| (self.less(part.clone().into(), multiple.clone().into()), -1))
            .collect();
        let digit = Digits::of(self.sum(&too_large, 3));
        let divisor = &multiples[0];
        let taken = self.multiply(&digit, divisor);
        let most = if divisor.span.least == 0 { part.span.most } else { divisor.span.most - 1 };
        let left = self.subtract(part.clone().into(), taken).narrow(Bounds::new(Int::ZERO, most));
        (digit, self.digits(left))
    }
}
