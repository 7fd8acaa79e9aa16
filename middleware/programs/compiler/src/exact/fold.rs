//! Sums and picks over rows.
//!
//! The state is the digits of some accumulators, and then that of the picks.
//! Each pass adds all its rows to an accumulator in one sum, and leaves
//! clean digits, so every loop starts from the same ranges and the same noise.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use torusdrive_crypto::Type;
use torusdrive_formula::Binary;

use super::blocks::{Block, Builder};
use super::digits::Digits;
use super::form::Form;
use super::number::{Number, Pending};
use super::picks::{Picker, picks_in};
use super::source::Source;
use super::span::{Bounds, Int, Span, placed};
use super::tables::Library;
use super::walk::{MAX_WORK, Typed, Walk, arithmetic};
use super::{Stop, size};
use crate::graph::{Id, Level, Node};
use crate::netlist::{Op, Stage};

/// The most rows in a pass. Each pass costs about two bootstraps for each block of the state.
const MAX_STEP: u64 = 32;
/// The room for a program on the usual boards. The loops of several rows may take five eighths of a board's room.
const PROGRAM_BYTES: usize = 1 << 20;

/// What an accumulator adds for each row.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Addend {
    Node(Id),
    /// Of this product with centred digits: the terms that start at a digit's lower bit, or half of the others.
    Centred(Id, bool),
}

/// An accumulator's addend, and the values that its digits can have. They may wrap.
type Accumulator = (Addend, Bounds);

/// A sum over rows, as multiples of accumulators.
struct Total {
    id: Id,
    ty: Option<Type>,
    span: Bounds,
    parts: Vec<(Accumulator, Int)>,
}

/// The loops of a fold.
pub(super) struct Fold {
    pub loops: Vec<(u32, Stage)>,
    totals: Vec<Total>,
    accumulators: Vec<Accumulator>,
    pickers: Vec<Picker>,
}

/// How to build them.
pub(super) struct Folding<'s> {
    pub source: &'s Source<'s>,
    pub rows: RangeInclusive<u64>,
    /// Sums (x - a)(y - b) in place of xy, where a and b have a 1 in each place. A product of digits then spans 6, not
    /// 9, but x and y must be summed too, and the total put right at the end.
    pub centred: bool,
    /// The board's room for a program.
    pub program_bytes: usize,
}

impl Folding<'_> {
    /// Loops of ever fewer rows. If the number of rows is known, the second takes all that the first leaves.
    pub fn build(&self, library: &mut Library) -> Result<Fold, Stop> {
        let (mut fold, work) = self.pass(library, 1)?;
        let (least, most) = (*self.rows.start(), *self.rows.end());
        let samples: usize = self.source.inputs.iter().map(|input| input.ty.samples()).sum();
        let mut step = most.min(MAX_STEP).min((MAX_WORK / 2 / work) as u64);
        let mut room = self.program_bytes.min(PROGRAM_BYTES) / 8 * 5;
        let mut wider = Vec::new();
        while step > 1 {
            let one = self.pass(library, step as u32)?.0.loops.remove(0);
            let bytes = size::bytes(&one.1, samples * step as usize);
            if bytes > room {
                step = (step * room as u64 / bytes as u64).min(step - 1);
                continue;
            }
            room -= bytes;
            wider.push(one);
            step = if least == most {
                wider.iter().fold(most, |left, one| left % u64::from(one.0))
            } else {
                step / 4
            };
        }
        fold.loops.splice(..0, wider);
        Ok(fold)
    }

    /// A fold with one loop, and the work that it took.
    fn pass(&self, library: &mut Library, step: u32) -> Result<(Fold, usize), Stop> {
        let mut builder = Builder::new(library);
        let (mut sums, mut totals) = (BTreeMap::<Accumulator, Form>::new(), Vec::new());
        let mut picks = BTreeMap::<Id, (Picker, Vec<_>)>::new();
        for row in 0..step {
            let mut walk = Walk::new(self.source, &mut builder, row);
            walk.run(Level::Row)?;
            for pick in picks_in(self.source) {
                let (picker, candidate) = Picker::of_row(&mut walk, pick);
                picks.entry(picker.id).or_insert((picker, Vec::new())).1.push(candidate);
            }
            let mut addends = BTreeMap::new();
            totals = sums_in(self.source)
                .map(|(id, a)| self.total(&mut walk, id, a, &mut addends))
                .collect::<Result<_, _>>()?;
            addends
                .into_iter()
                .for_each(|(accumulator, form)| sums.entry(accumulator).or_default().add(form));
        }
        let accumulators: Vec<_> = sums.keys().copied().collect();
        let mut results = Vec::new();
        for (mut form, before) in sums.into_values().zip(state(&mut builder, &accumulators)) {
            form.add(before.form());
            for block in builder.add_up(&form, before.blocks.len()) {
                let block = builder.clean(block);
                results.push(builder.wire(block));
            }
        }
        let (pickers, mut places) = (picks.values().map(|pick| pick.0).collect(), results.len()..);
        for (picker, rows) in picks.into_values() {
            results.extend(picker.advance(&mut builder, &mut places, rows));
        }
        let work = builder.work();
        let loops = vec![(step, builder.finish(results))];
        Ok((Fold { loops, totals, accumulators, pickers }, work))
    }

    /// Plans the sum `id` of `operand`, and notes what this row adds to its accumulators.
    fn total(
        &self,
        walk: &mut Walk,
        id: Id,
        operand: Id,
        addends: &mut BTreeMap<Accumulator, Form>,
    ) -> Result<Total, Stop> {
        let rows = Bounds::new((*self.rows.start()).into(), (*self.rows.end()).into());
        let Typed { number, ty } = walk.value(operand).clone();
        let (ty, whole) = (arithmetic(ty), number.span().times(rows));
        let span = ty.map_or(whole, |ty| whole.wrapped(ty));
        walk.holding(id, span)?;
        let parts = match factors(self.source, operand)
            .filter(|_| self.centred && matches!(number, Number::Pending(_)))
        {
            Some(both) if both.iter().all(|&id| walk.has_digits(id)) => centred_parts(walk, operand, both),
            _ => vec![(Addend::Node(operand), number, Int::ONE)],
        };
        let parts = parts.into_iter().map(|(addend, number, factor)| {
            let Pending { form, span: each, wrapped } = number.pending();
            let own = each.times(rows).union(Bounds::ZERO);
            let wraps = wrapped || own.blocks() > span.blocks();
            let accumulator = (addend, if wraps { Bounds::of_bits(2 * span.blocks()) } else { own });
            addends.insert(accumulator, form);
            (accumulator, factor)
        });
        Ok(Total { id, ty, span, parts: parts.collect() })
    }
}

impl Fold {
    /// The words of the state before the first row.
    pub fn start(&self) -> Vec<u64> {
        vec![0; self.accumulated_blocks()]
            .into_iter()
            .chain(self.pickers.iter().flat_map(|picker| picker.start()))
            .collect()
    }

    fn accumulated_blocks(&self) -> usize {
        self.accumulators.iter().map(|(_, span)| span.blocks()).sum()
    }

    /// Gives a walk the sums and the picks, from the state.
    pub fn set_totals(&self, walk: &mut Walk) -> Result<(), Stop> {
        let mut places = self.accumulated_blocks()..;
        for picker in &self.pickers {
            let value = picker.result(walk.builder, &mut places);
            walk.set(picker.id, value)?;
        }
        let state: BTreeMap<_, _> =
            self.accumulators.iter().zip(state(walk.builder, &self.accumulators)).collect();
        for &Total { id, ty, span, ref parts } in &self.totals {
            let mut form = Form::default();
            parts.iter().for_each(|(accumulator, factor)| form.add(state[accumulator].form().times(*factor)));
            let number = Digits::new(walk.builder.add_up(&form, span.blocks()), span).into();
            walk.set(id, Typed { number, ty })?;
        }
        Ok(())
    }
}

/// Whether [`Folding::centred`] could change anything.
pub(super) fn sums_products(source: &Source) -> bool {
    sums_in(source).any(|(_, operand)| factors(source, operand).is_some())
}

/// Each sum, with its operand.
pub(super) fn sums_in<'s>(source: &'s Source) -> impl Iterator<Item = (Id, Id)> + 's {
    source.graph.nodes.iter().enumerate().filter_map(|(id, node)| match node {
        Node::Sum(operand) if source.levels[id].is_some() => Some((id, *operand)),
        _ => None,
    })
}

/// Those of a product or a square.
fn factors(source: &Source, id: Id) -> Option<[Id; 2]> {
    let nodes = &source.graph.nodes;
    match nodes[id] {
        Node::Widen(a) => factors(source, a),
        Node::Binary(Binary::Multiply, a, b) => Some([a, b]),
        Node::Binary(Binary::Power, a, b) if matches!(nodes[b], Node::Constant(two) if two.real() == 2.0) => {
            Some([a, a])
        }
        _ => None,
    }
}

/// xy = (x - a)(y - b) - ab + bx + ay.
fn centred_parts(walk: &mut Walk, product: Id, factors: [Id; 2]) -> Vec<(Addend, Number, Int)> {
    let centre =
        |number: &Digits, place: usize| i128::from(number.worth(place, number.blocks[place].span.most) >= 2);
    let [x, y] = factors.map(|id| walk.digits(id));
    let [a, b] =
        [&x, &y].map(|number| (0..number.blocks.len()).map(|i| placed(centre(number, i), i)).sum::<Int>());
    let mut form = walk.builder.products(&x, &y, centre);
    form.add_constant(a.wrapping_mul(b).wrapping_neg());
    let doubled = form.take_doubled();
    let half = |form: Form, doubled| {
        let span = form.span();
        (Addend::Centred(product, doubled), Number::exactly(form, span), 1 + Int::from(doubled))
    };
    let mut parts = vec![half(form, false), half(doubled, true)];
    parts.extend([(Addend::Node(factors[0]), x.into(), b), (Addend::Node(factors[1]), y.into(), a)]);
    parts.retain(|(_, number, factor)| *factor != 0 && number.span() != Bounds::ZERO);
    parts
}

/// The accumulators' digits as the latest pass left them. There are as many as each one's span needs.
fn state(builder: &mut Builder, accumulators: &[Accumulator]) -> Vec<Digits> {
    let mut places = 0..;
    let read = |&(_, span): &Accumulator| {
        let wires = places.by_ref().take(span.blocks()).map(|place| builder.netlist.add(Op::State(place)));
        Digits::new(wires.map(|wire| Block::new(wire, Span::DIGIT)).collect(), span)
    };
    accumulators.iter().map(read).collect()
}
