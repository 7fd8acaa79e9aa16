//! Numbers, and the arithmetic that puts carries off: sums and products.

use torusdrive_crypto::Type;

use super::blocks::{Block, Builder};
use super::digits::Digits;
use super::form::Form;
use super::span::{Bounds, Int, placed, wrap};

/// A number whose carries are not propagated yet.
#[derive(Clone)]
pub(super) struct Pending {
    pub form: Form,
    pub span: Bounds,
    /// The form is right only modulo the size of the number's type.
    pub wrapped: bool,
}

#[derive(Clone)]
pub(super) enum Number {
    Ready(Digits),
    Pending(Pending),
}

impl Number {
    pub fn constant(value: Int) -> Self {
        Self::Ready(Digits::constant(value))
    }

    pub fn exactly(form: Form, span: Bounds) -> Self {
        Self::Pending(Pending { form, span, wrapped: false })
    }

    pub fn span(&self) -> Bounds {
        match self {
            Self::Ready(Digits { span, .. }) | Self::Pending(Pending { span, .. }) => *span,
        }
    }

    pub fn pending(self) -> Pending {
        match self {
            Self::Ready(digits) => Pending { form: digits.form(), span: digits.span, wrapped: false },
            Self::Pending(pending) => pending,
        }
    }

    /// With more knowledge of its value.
    pub fn narrow(self, span: Bounds) -> Self {
        let span = self.span().meet(span);
        match self {
            Self::Ready(digits) => Self::Ready(Digits::new(digits.blocks, span)),
            Self::Pending(pending) => Self::Pending(Pending { span, ..pending }),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        let (mut a, b) = (self.pending(), other.pending());
        a.form.add(b.form);
        Self::Pending(Pending { form: a.form, span: a.span.plus(b.span), wrapped: a.wrapped || b.wrapped })
    }
}

impl From<Digits> for Number {
    fn from(digits: Digits) -> Self {
        Self::Ready(digits)
    }
}

impl From<Block> for Number {
    fn from(block: Block) -> Self {
        Self::Ready(Digits::of(block))
    }
}

impl Builder<'_> {
    /// Propagates a number's carries.
    pub fn digits(&mut self, number: Number) -> Digits {
        match number {
            Number::Ready(digits) => digits,
            Number::Pending(Pending { form, span, .. }) => {
                Digits::new(self.add_up(&form, span.blocks()), span)
            }
        }
    }

    /// As a value of a type, if there is one. A wrapped number's own type must be at least as wide.
    pub fn wrap(&mut self, number: Number, ty: Option<Type>) -> Number {
        let Some(ty) = ty else { return number };
        let span = number.span().wrapped(ty);
        match number {
            Number::Ready(digits) => Digits::new(self.extend(&digits, span.blocks()), span).into(),
            Number::Pending(Pending { form, .. }) if form.terms.is_empty() => {
                Number::constant(wrap(form.constant, ty))
            }
            Number::Pending(mut pending) => {
                let offset = pending.span.offset_into(ty);
                pending.form.add_constant(offset.unwrap_or_default());
                Number::Pending(Pending {
                    form: pending.form,
                    span,
                    wrapped: pending.wrapped || offset.is_none(),
                })
            }
        }
    }

    pub fn scale(&mut self, number: Number, factor: Int) -> Number {
        let Pending { form, span, wrapped } = number.pending();
        self.extra_work += form.terms.len() / 16;
        Number::Pending(Pending {
            form: form.times(factor),
            span: span.times(Bounds::point(factor)),
            wrapped,
        })
    }

    pub fn subtract(&mut self, a: Number, b: Number) -> Number {
        a.plus(self.scale(b, Int::MINUS_ONE))
    }

    pub fn multiply(&mut self, a: &Digits, b: &Digits) -> Number {
        let square = a.blocks == b.blocks && a.span == b.span;
        let span = if square { a.span.power(2) } else { a.span.times(b.span) };
        Number::exactly(self.products(a, b, |_, _| 0), span)
    }

    /// The product of two numbers, each less the number whose digits `centre` gives for its places.
    pub fn products(&mut self, a: &Digits, b: &Digits, centre: impl Fn(&Digits, usize) -> i128) -> Form {
        self.products_below(usize::MAX, a, b, centre)
    }

    /// The same, without the products of digits that start at this place or above it.
    pub fn products_below(
        &mut self,
        place: usize,
        a: &Digits,
        b: &Digits,
        centre: impl Fn(&Digits, usize) -> i128,
    ) -> Form {
        let mut form = Form::default();
        self.extra_work += a.blocks.len() * b.blocks.len();
        for (i, &left) in a.blocks.iter().enumerate() {
            for (j, &right) in b.blocks.iter().enumerate().take(place.saturating_sub(i)) {
                let pair = self.pair(left, right);
                let product = |x, y| (a.worth(i, x) - centre(a, i)) * (b.worth(j, y) - centre(b, j));
                form.add_function(pair.block, pair.function(|x, y| placed(product(x, y), i + j)));
            }
        }
        form
    }

    /// By squaring. Without a type, the result must be known to fit 128 bits.
    pub fn power(&mut self, base: &Digits, exponent: u128, ty: Option<Type>) -> Number {
        let mut result = Number::constant(Int::ONE);
        for bit in (0..u128::BITS - exponent.leading_zeros()).rev() {
            for by_base in [false, true].into_iter().take(1 + (exponent >> bit & 1) as usize) {
                let so_far = self.digits(result);
                result = match (by_base, so_far.span.constant()) {
                    (true, Some(Int::ONE)) => base.clone().into(),
                    (true, _) => self.multiply(&so_far, base),
                    (false, _) => self.multiply(&so_far, &so_far),
                };
                result = self.wrap(result, ty);
            }
        }
        result
    }

    /// The number, or its negation if a flag is 1.
    pub fn negate_if(&mut self, flag: Block, number: &Digits) -> Number {
        if flag.span.most == 0 {
            return number.clone().into();
        }
        let mut form = Form::default();
        for (place, &block) in number.blocks.iter().enumerate() {
            let pair = self.pair(flag, block);
            let worth = |flag, digit| placed((1 - 2 * flag) * number.worth(place, digit), place);
            form.add_function(pair.block, pair.function(worth));
        }
        Number::exactly(form, number.span.times(Bounds::hull(flag.tabulate(|flag| Int::from(1 - 2 * flag)))))
    }

    pub fn abs(&mut self, number: &Digits) -> Number {
        if let Some(digits) = self.directly(number, number, |value, _| value.abs()) {
            return digits.into();
        }
        let negative = self.is_negative(number);
        self.negate_if(negative, number).narrow(number.span.abs())
    }
}
