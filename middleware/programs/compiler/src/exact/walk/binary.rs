//! The operators with two operands.

use torusdrive_crypto::Type;
use torusdrive_formula::{Binary, Unary};

use super::{Typed, Walk, arithmetic};
use crate::Error;
use crate::exact::blocks::Block;
use crate::exact::number::Number;
use crate::exact::shifts::{Shift, places};
use crate::exact::span::{Bounds, Int, wrap};
use crate::graph::{Id, Node};

/// A number, before it wraps in the type.
pub(super) type Outcome = Result<(Number, Option<Type>), Error>;

impl Walk<'_, '_> {
    pub(super) fn binary(&mut self, id: Id, operator: Binary, a: Id, b: Id) -> Outcome {
        let on_bits = matches!(operator, Binary::And | Binary::Or | Binary::Xor);
        if on_bits {
            self.check_complements(id, a, b)?;
        }
        for (one, other) in [(a, b), (b, a)] {
            let ty = self.value(other).ty;
            if let Some(bits) =
                self.complemented(one).filter(|_| ty == Some(Type::Bool) || (ty.is_none() && !on_bits))
            {
                let reason = format!(
                    "!{bits} could mean two things here: write {bits} == 0, or give it a type, as in !u8({bits})"
                );
                return Err(self.source.graph.invalid(id, reason));
            }
        }
        let adopted = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(one, other)| Some((one, self.complement_in(one, other)?)));
        let Some((constant, typed)) = adopted else { return self.operate(id, operator, a, b) };
        // Another operator may have the same constant beside another type.
        let untyped = self.values[constant].replace(typed);
        let outcome = self.operate(id, operator, a, b);
        self.values[constant] = untyped;
        outcome
    }

    /// If `id` is `!` of a constant that the type of `other` holds, its value in that type.
    fn complement_in(&self, id: Id, other: Id) -> Option<Typed> {
        let (ty, bits) = (arithmetic(self.value(other).ty)?, self.complemented(id)?);
        Bounds::of(ty)
            .holds(Bounds::point(bits))
            .then(|| Typed { number: Number::constant(wrap(!bits, ty)), ty: Some(ty) })
    }

    /// Without a type, `!x` is 0 or 1. Beside a number in an operator on bits, that is not what was meant.
    fn check_complements(&self, id: Id, a: Id, b: Id) -> Result<(), Error> {
        let is_number = |id: Id| !Bounds::of(Type::Bool).holds(self.value(id).number.span());
        for (one, other) in [(a, b), (b, a)] {
            if let Node::Unary(Unary::Not, operand) = self.source.graph.nodes[one]
                && self.value(one).ty == Some(Type::Bool)
                && is_number(operand)
                && is_number(other)
            {
                let name = self.name(operand);
                let reason = format!(
                    "{name} has no type, so ! cannot know how many bits to complement: cast it, as in !u8({name}), or \
                     write {name} == 0"
                );
                return Err(self.source.graph.invalid(id, reason));
            }
        }
        Ok(())
    }

    /// The user's name for a node.
    pub(super) fn name(&self, id: Id) -> &str {
        let graph = self.source.graph;
        match graph.nodes[id] {
            Node::Input(input) => &graph.inputs[input].name,
            _ => graph.outputs.iter().find(|(_, output)| *output == id).map_or("…", |(name, _)| name),
        }
    }

    /// How to give two values of different types one type that holds both.
    fn widening(&self, operands: [(Id, Type); 2]) -> String {
        let both = Bounds::of(operands[0].1).union(Bounds::of(operands[1].1));
        let own = operands.into_iter().map(|(_, ty)| ty).find(|&ty| Bounds::of(ty).holds(both));
        let Some(wide) = own.or(both.holding_type()) else {
            return "no type holds both, so declare them as ranges, or cast one knowing that it may wrap"
                .to_owned();
        };
        let casts = operands
            .into_iter()
            .filter(|&(_, ty)| ty != wide)
            .map(|(id, _)| format!("{wide}({})", self.name(id)));
        format!("write {}", casts.collect::<Vec<_>>().join(" and "))
    }

    fn operate(&mut self, id: Id, operator: Binary, a: Id, b: Id) -> Outcome {
        use Binary::*;
        match operator {
            Power => return self.power(id, a, b),
            ShiftLeft | ShiftRight => return self.shift(id, operator == ShiftLeft, a, b),
            _ => {}
        }
        let ty = self.join(id, a, b)?;
        Ok(match operator {
            Add => (self.take(a).number.plus(self.take(b).number), arithmetic(ty)),
            Subtract => {
                let (a, b) = (self.take(a).number, self.take(b).number);
                (self.builder.subtract(a, b), arithmetic(ty))
            }
            Multiply => (self.multiply(a, b), arithmetic(ty)),
            Divide | Remainder => {
                let (quotient, remainder) = self.divide(id, a, b, arithmetic(ty))?;
                (if operator == Divide { quotient } else { remainder }, arithmetic(ty))
            }
            Min | Max => {
                let (a, b) = (self.digits(a), self.digits(b));
                (self.builder.extreme(&a, &b, operator == Max), ty)
            }
            And => (self.bitwise(a, b, |a, b| a & b), ty),
            Or => (self.bitwise(a, b, |a, b| a | b), ty),
            Xor => (self.bitwise(a, b, |a, b| a ^ b), ty),
            _ => (self.compare(operator, a, b).into(), Some(Type::Bool)),
        })
    }

    /// The type that two operands share.
    pub(super) fn join(&self, id: Id, left: Id, right: Id) -> Result<Option<Type>, Error> {
        let (graph, a, b) = (self.source.graph, self.value(left), self.value(right));
        match (arithmetic(a.ty), arithmetic(b.ty)) {
            _ if a.ty == b.ty => Ok(a.ty),
            (None, None) => Ok(None),
            (Some(a), Some(b)) => Err(graph
                .invalid(id, format!("this mixes {a} and {b}: {}", self.widening([(left, a), (right, b)])))),
            (Some(ty), None) | (None, Some(ty)) => {
                let span = if a.ty == Some(ty) { b } else { a }.number.span();
                let reason =
                    || format!("one side is {span}, which the other's type, {ty}, cannot hold; cast one");
                if Bounds::of(ty).holds(span) { Ok(Some(ty)) } else { Err(graph.overflow(id, reason())) }
            }
        }
    }

    fn constant(&self, id: Id) -> Option<Int> {
        self.value(id).number.span().constant()
    }

    fn multiply(&mut self, a: Id, b: Id) -> Number {
        let by_constant =
            self.constant(b).map(|factor| (a, factor)).or(self.constant(a).map(|factor| (b, factor)));
        if let Some((other, factor)) = by_constant {
            let number = self.take(other).number;
            return self.builder.scale(number, factor);
        }
        let (a, b) = (self.digits(a), self.digits(b));
        self.builder.multiply(&a, &b)
    }

    fn divide(&mut self, id: Id, a: Id, b: Id, ty: Option<Type>) -> Result<(Number, Number), Error> {
        let (dividend, divisor) = (self.digits(a), self.digits(b));
        let span = divisor.span;
        if self.value(b).ty.is_none() && span == Bounds::ZERO {
            return Err(self.source.graph.overflow(id, "the divisor is 0"));
        }
        if ty.is_none() && span.holds(Bounds::ZERO) {
            let reason = format!("the divisor is {span}, so it may be 0; rule that out, as in max(y, 1)");
            return Err(self.source.graph.overflow(id, reason));
        }
        Ok(self.builder.divide(&dividend, &divisor, ty))
    }

    fn bitwise(&mut self, a: Id, b: Id, f: fn(i128, i128) -> i128) -> Number {
        let (a, b) = (self.digits(a), self.digits(b));
        self.builder.bitwise(&a, &b, f).into()
    }

    fn compare(&mut self, operator: Binary, a: Id, b: Id) -> Block {
        use Binary::*;
        let flag = if matches!(operator, Equal | NotEqual) {
            let (a, b) = (self.digits(a), self.digits(b));
            self.builder.differs(&a, &b)
        } else {
            let (a, b) = if matches!(operator, Less | GreaterOrEqual) { (a, b) } else { (b, a) };
            let (a, b) = (self.take(a).number, self.take(b).number);
            self.builder.less(a, b)
        };
        if matches!(operator, Less | Greater | NotEqual) { flag } else { self.builder.not(flag) }
    }

    fn power(&mut self, id: Id, a: Id, b: Id) -> Outcome {
        let ty = arithmetic(self.value(a).ty).or(arithmetic(self.value(b).ty));
        if let Some((&place, ty)) = self.source.graph.carets.get(&id).zip(ty) {
            let reason = format!(
                "on {ty}, ^ could mean two things: write xor(a, b) for exclusive or, or a ** b for a power"
            );
            return Err(Error::Invalid { place, reason });
        }
        let Some(exponent) = self.constant(b).and_then(|exponent| u128::try_from(exponent).ok()) else {
            let reason = "an exponent must be a constant, and not negative; for a power of 2, use <<";
            return Err(self.source.graph.invalid(id, reason));
        };
        let (base, ty) = (self.digits(a), arithmetic(self.value(a).ty));
        // Past 256 only the exponent's parity changes a result that can be held.
        let short = exponent.min(256 + exponent % 2) as u32;
        let span = base.span.power(short);
        if ty.is_none() {
            self.check(id, span)?;
        }
        let raise = |value: Int, _| match ty {
            Some(ty) => wrap(value.wrapping_pow(short), ty),
            None => value.pow(short),
        };
        let direct =
            (exponent == u128::from(short)).then(|| self.builder.directly(&base, &base, raise)).flatten();
        let number = direct.map_or_else(|| self.builder.power(&base, exponent, ty), Number::from);
        Ok((if ty.is_none() { number.narrow(span) } else { number }, ty))
    }

    /// The amount need not have the type of a typed number.
    fn shift(&mut self, id: Id, left: bool, a: Id, b: Id) -> Outcome {
        let own = arithmetic(self.value(a).ty);
        let ty = if own.is_some() { own } else { arithmetic(self.join(id, a, b)?) };
        let amount = self.digits(b);
        if amount.span.is_signed() {
            let reason = format!(
                "the amount is {}, but must not be negative: cast it to an unsigned type",
                amount.span
            );
            return Err(self.source.graph.invalid(id, reason));
        }
        let factors = Bounds::hull([amount.span.least, amount.span.most].map(|by| Int::ONE << places(by)));
        let pending = matches!(self.value(a).number, Number::Pending(_));
        if let (true, Some(factor)) = (left && pending, factors.constant()) {
            let number = self.take(a).number;
            return Ok((self.builder.scale(number, factor), ty));
        }
        let number = self.digits(a);
        if left && ty.is_none() {
            let span = number.span.times(factors);
            self.check(id, span)?;
            return Ok((
                Number::from(self.builder.shift(&number, Shift::Left(None), &amount)).narrow(span),
                None,
            ));
        }
        Ok((
            self.builder.shift(&number, if left { Shift::Left(ty) } else { Shift::Right }, &amount).into(),
            ty,
        ))
    }
}
