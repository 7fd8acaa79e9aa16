//! From a graph's nodes to numbers, with the rules for types.

mod binary;
mod bits;

use ethnum::AsI256;
use torusdrive_crypto::{Plain, Type};
use torusdrive_formula::Unary;

use super::Stop;
use super::blocks::{Block, Builder};
use super::digits::Digits;
use super::function::MAX_ARGUMENTS;
use super::number::{Number, Pending};
use super::source::Source;
use super::span::{Bounds, Int, Span, whole};
use crate::Error;
use crate::graph::{Id, Level, Node};
use crate::netlist::Op;

/// The most operations on blocks in one stage, with those that turn out to be unused.
pub(super) const MAX_WORK: usize = 500_000;

/// A node's number, and its type unless it never wraps.
#[derive(Clone)]
pub(super) struct Typed {
    pub number: Number,
    pub ty: Option<Type>,
}

/// The nodes of one row, or those that follow the sums.
pub(super) struct Walk<'w, 'l> {
    source: &'w Source<'w>,
    pub builder: &'w mut Builder<'l>,
    row: u32,
    values: Vec<Option<Typed>>,
}

impl<'w, 'l> Walk<'w, 'l> {
    pub fn new(source: &'w Source, builder: &'w mut Builder<'l>, row: u32) -> Self {
        Self { source, builder, row, values: vec![None; source.levels.len()] }
    }

    /// Computes the nodes of a level, and those that no row changes. Totals must have been set.
    pub fn run(&mut self, level: Level) -> Result<(), Stop> {
        for id in 0..self.values.len() {
            if self.values[id].is_none()
                && [Some(level), Some(Level::Single), Some(Level::Constant)].contains(&self.source.levels[id])
            {
                let value = self.node(id)?;
                self.set(id, value)?;
            }
        }
        Ok(())
    }

    /// Wraps a node's value or checks its size. Carries are propagated now if several nodes would each have to.
    pub fn set(&mut self, id: Id, Typed { number, ty }: Typed) -> Result<(), Error> {
        let number = self.builder.wrap(number, ty);
        self.check(id, number.span())?;
        let known = match &number {
            Number::Pending(Pending { form, .. }) if form.terms.is_empty() => Some(form.constant),
            _ => number.span().constant(),
        };
        self.values[id] = Some(Typed { number: known.map_or(number, Number::constant), ty });
        if self.source.uses[id] > 1 {
            self.digits(id);
        }
        self.builder.extra_work += 1;
        if self.builder.work() > MAX_WORK {
            let reason =
                format!("the circuit passes {MAX_WORK} operations on blocks here: split it into several");
            return Err(self.source.graph.invalid(id, reason));
        }
        Ok(())
    }

    pub fn value(&self, id: Id) -> &Typed {
        self.values[id].as_ref().expect("operands come before their users")
    }

    /// Whether a node varies, and has had its carries propagated.
    pub fn has_digits(&self, id: Id) -> bool {
        matches!(&self.values[id], Some(Typed { number: Number::Ready(digits), .. }) if digits.span.width() > 0)
    }

    pub fn digits(&mut self, id: Id) -> Digits {
        let Typed { number, ty } = self.take(id);
        let digits = self.builder.digits(number);
        self.values[id] = Some(Typed { number: digits.clone().into(), ty });
        digits
    }

    /// Refuses a number that no type holds. A constant may be larger on the way, as in 2^64 - 1.
    pub fn check(&self, id: Id, span: Bounds) -> Result<(), Error> {
        if span.constant().is_some() && Bounds::ROOMY.holds(span) {
            Ok(())
        } else {
            self.holding(id, span).map(drop)
        }
    }

    /// The narrowest type for a number.
    pub fn holding(&self, id: Id, span: Bounds) -> Result<Type, Error> {
        span.holding_type().ok_or_else(|| {
            let advice = "narrow the inputs, or cast to a type that wraps";
            self.source.graph.overflow(id, format!("it is {span}, which takes over 128 bits; {advice}"))
        })
    }

    /// A pending number has only one reader, so it is not copied.
    fn take(&mut self, id: Id) -> Typed {
        let pending = self.values[id].take_if(|value| matches!(value.number, Number::Pending(_)));
        pending.unwrap_or_else(|| self.value(id).clone())
    }

    fn node(&mut self, id: Id) -> Result<Typed, Stop> {
        let graph = self.source.graph;
        let (number, ty) = match graph.nodes[id] {
            Node::Input(input) => {
                let stored = &self.source.inputs[input];
                let row = if stored.is_single { Op::EVERY_ROW } else { self.row };
                let read = |sample| Op::Input { input, row, sample };
                let wires = (0..stored.span.blocks()).map(|sample| self.builder.netlist.add(read(sample)));
                let blocks = wires.map(|wire| Block::new(wire, Span::DIGIT)).collect();
                (Digits::new(blocks, stored.span).into(), stored.wraps_in)
            }
            Node::Constant(value) => (Number::constant(self.whole(id, value)?), None),
            // Only a type says how many bits there are to complement. A constant takes the type beside it.
            Node::Unary(Unary::Not, a) if arithmetic(self.value(a).ty).is_none() && !self.is_mask(a) => {
                let flag = self.truth(a);
                (self.builder.not(flag).into(), Some(Type::Bool))
            }
            Node::Unary(operator, a) => {
                let Typed { number, ty } = self.take(a);
                let from = Number::constant(if operator == Unary::Not { Int::MINUS_ONE } else { Int::ZERO });
                (self.builder.subtract(from, number), arithmetic(ty))
            }
            Node::Binary(operator, a, b) => self.binary(id, operator, a, b)?,
            Node::Rotate { left, value, amount } => self.rotate(id, left, value, amount)?,
            Node::Count(bits, a) => self.count(id, bits, a)?,
            Node::Overflows(operator, a, b) => self.overflows(id, operator, a, b)?,
            Node::Abs(a) => {
                let digits = self.digits(a);
                (self.builder.abs(&digits), self.value(a).ty)
            }
            Node::Select(condition, yes, no) => {
                let ty = self.join(id, yes, no)?;
                let (flag, yes, no) = (self.truth(condition), self.digits(yes), self.digits(no));
                (self.builder.select(flag, &yes, &no).into(), ty)
            }
            Node::Function(function, a) => (self.function(id, &*graph.functions[function], a)?.into(), None),
            Node::Cast(Type::Bool, a) => (self.truth(a).into(), Some(Type::Bool)),
            Node::Cast(ty, _) if ty.integers().is_none() => {
                return Err(graph.invalid(id, format!("{ty} is not one of the integer types")).into());
            }
            Node::Cast(ty, a) => {
                let wraps = matches!(self.value(a).number, Number::Pending(Pending { wrapped: true, .. }));
                if wraps && self.value(a).ty.is_some_and(|from| from.samples() < ty.samples()) {
                    self.digits(a);
                }
                (self.take(a).number, Some(ty))
            }
            Node::Widen(a) if self.value(a).ty.is_some() => (self.digits(a).into(), None),
            Node::Widen(a) => (self.take(a).number, None),
            Node::Within(least, most, a) => {
                let Typed { number, ty } = self.take(a);
                let end =
                    |end: Plain, round: fn(f64) -> f64| whole(end).unwrap_or(round(end.real()).as_i256());
                let (known, promised) =
                    (number.span(), Bounds::new(end(least, f64::ceil), end(most, f64::floor)));
                let unordered = least.real().is_nan() || most.real().is_nan();
                if unordered || promised.least.max(known.least) > promised.most.min(known.most) {
                    return Err(graph
                        .invalid(id, format!("it is {known}, so never from {least} to {most}"))
                        .into());
                }
                (number.narrow(promised), ty)
            }
            Node::Sum(_) | Node::Pick(..) | Node::Rows => {
                unreachable!("totals are set before a walk, and the rows are a constant")
            }
        };
        Ok(Typed { number, ty })
    }

    /// Whether a node is a constant number, and not a truth value, so that `!` complements its bits.
    fn is_mask(&self, id: Id) -> bool {
        self.source.levels[id] == Some(Level::Constant) && self.value(id).ty.is_none()
    }

    /// If a node is `!` of such a constant, that constant.
    fn complemented(&self, id: Id) -> Option<Int> {
        let Node::Unary(Unary::Not, mask) = self.source.graph.nodes[id] else { return None };
        self.is_mask(mask).then(|| self.value(mask).number.span().constant())?
    }

    fn whole(&self, id: Id, value: Plain) -> Result<Int, Error> {
        whole(value).ok_or_else(|| {
            let reason = match value.real().fract() == 0.0 {
                true => format!("{value:e} is too large to be exact as a real number: write it as an integer", value = value.real()),
                false => format!(
                    "{value} is not a whole number, and these parameters are for integers: scale the values, or use \
                     the `paper` parameters"
                ),
            };
            self.source.graph.invalid(id, reason)
        })
    }

    /// Whether a node is not 0.
    pub fn truth(&mut self, id: Id) -> Block {
        // As a condition, `!k` asks whether a constant is 0.
        let digits = match self.complemented(id) {
            Some(bits) => Digits::constant((bits == 0).into()),
            None => self.digits(id),
        };
        self.builder.differs(&digits, &Digits::constant(Int::ZERO))
    }

    fn function(&mut self, id: Id, f: &dyn Fn(f64) -> f64, argument: Id) -> Result<Digits, Stop> {
        const EXACT_REALS: Span = Span::new(-(1 << f64::MANTISSA_DIGITS), 1 << f64::MANTISSA_DIGITS);
        const ROUNDING: f64 = 16.0 * f64::EPSILON;
        let constant = self.source.levels[id] == Some(Level::Constant);
        let (graph, argument) = (self.source.graph, self.digits(argument));
        let span = argument.span;
        if span.width() >= MAX_ARGUMENTS || !EXACT_REALS.wide().holds(span) {
            let reason = format!(
                "the function's argument is {span}, but may have only {MAX_ARGUMENTS} values, none beyond 2^53: \
                 narrow it with a cast, a shift or `within`"
            );
            return Err(graph.invalid(id, reason).into());
        }
        let value = |x: i128| match f(x as f64) {
            y if y.abs() >= EXACT_REALS.most as f64 && y.is_finite() => {
                let reason =
                    format!("the function reaches {y:e} at {x}, but functions are exact only below 2^53");
                Err(graph.invalid(id, reason))
            }
            // 29 / 100 * 100 is a little under 29 in floating point.
            y if (y - y.round()).abs() <= (ROUNDING * y.abs()).min(1e-6) => Ok(y.round() as i128),
            y if y.is_finite() && constant => self.whole(id, y.into()).map(Int::as_i128),
            y if y.is_finite() => Ok(y as i128),
            y => Err(graph.invalid(id, format!("the function is {y} at {x}, and its argument is {span}"))),
        };
        let values =
            (span.least.as_i128()..=span.most.as_i128()).map(value).collect::<Result<Vec<_>, _>>()?;
        self.check(id, Span::hull(values.iter().copied()).wide())?;
        self.builder.function(&argument, &values).ok_or(Stop::NeedsLookups)
    }
}

/// The type of a sum or a product: truth values count as 0 and 1, and do not wrap.
pub(super) fn arithmetic(ty: Option<Type>) -> Option<Type> {
    ty.filter(|&ty| ty != Type::Bool)
}
