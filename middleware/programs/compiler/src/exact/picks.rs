//! The folds that pick one row's value: the least, the greatest, or the first that meets a condition.

use torusdrive_crypto::Type;

use super::blocks::{Block, Builder};
use super::digits::Digits;
use super::source::Source;
use super::span::{Bounds, Int, Span, digit};
use super::tables::word;
use super::walk::{Typed, Walk};
use crate::graph::{Id, Node, Pick};
use crate::netlist::{Op, Wire};

/// One such fold. Its state is the digits of the value so far, and then whether any row has met the condition.
#[derive(Clone, Copy)]
pub(super) struct Picker {
    pub id: Id,
    pick: Pick,
    ty: Option<Type>,
    span: Bounds,
}

/// The value that some rows give, and whether any of them has met the condition.
#[derive(Clone)]
pub(super) struct Candidate(Digits, Block);

/// Each pick, with its operand.
pub(super) fn picks_in<'s>(source: &'s Source) -> impl Iterator<Item = (Id, Pick, Id)> + 's {
    source.graph.nodes.iter().enumerate().filter_map(|(id, node)| match *node {
        Node::Pick(pick, operand) if source.levels[id].is_some() => Some((id, pick, operand)),
        _ => None,
    })
}

impl Picker {
    /// Plans a pick, and gives the candidate of a walk's row.
    pub fn of_row(walk: &mut Walk, (id, pick, operand): (Id, Pick, Id)) -> (Self, Candidate) {
        let (value, ty) = (walk.digits(operand), walk.value(operand).ty);
        let (span, is_met) = match pick {
            Pick::First(condition) => (value.span.union(Bounds::ZERO), walk.truth(condition)),
            _ => (value.span, Block::constant(0)),
        };
        (Self { id, pick, ty, span }, Candidate(value, is_met))
    }

    /// The words of its state before the first row.
    pub fn start(self) -> impl Iterator<Item = u64> {
        let value = match self.pick {
            Pick::Least => self.span.most,
            Pick::Greatest => self.span.least,
            Pick::First(_) => Int::ZERO,
        };
        (0..self.span.blocks()).map(move |place| word(digit(value, place))).chain([0])
    }

    /// Its next state, after these rows. `places` gives those of its present state.
    pub fn advance(
        self,
        builder: &mut Builder,
        places: &mut impl Iterator<Item = usize>,
        mut rows: Vec<Candidate>,
    ) -> Vec<Wire> {
        while rows.len() > 1 {
            rows = rows.chunks(2).map(|two| self.join(builder, two)).collect();
        }
        rows.insert(0, self.state(builder, places));
        let Candidate(value, is_met) = self.join(builder, &rows);
        let blocks = builder.extend(&value, self.span.blocks()).into_iter().chain([is_met]);
        let clean = |block| {
            let block = builder.clean(block);
            builder.wire(block)
        };
        blocks.map(clean).collect()
    }

    /// Its value, from its state after the last row.
    pub fn result(self, builder: &mut Builder, places: &mut impl Iterator<Item = usize>) -> Typed {
        let Candidate(value, is_met) = self.state(builder, places);
        let value = match self.pick {
            Pick::First(_) => builder.select(is_met, &value, &Digits::constant(Int::ZERO)),
            _ => value,
        };
        Typed { number: value.into(), ty: self.ty }
    }

    fn state(self, builder: &mut Builder, places: &mut impl Iterator<Item = usize>) -> Candidate {
        let mut wires: Vec<_> =
            places.take(self.span.blocks() + 1).map(|place| builder.netlist.add(Op::State(place))).collect();
        let is_met = Block::new(wires.remove(self.span.blocks()), Span::new(0, 1));
        Candidate(
            Digits::new(wires.into_iter().map(|wire| Block::new(wire, Span::DIGIT)).collect(), self.span),
            is_met,
        )
    }

    /// One or two candidates, in the order of their rows.
    fn join(self, builder: &mut Builder, both: &[Candidate]) -> Candidate {
        let [Candidate(a, a_is_met), Candidate(b, b_is_met)] = both else { return both[0].clone() };
        if let Pick::First(_) = self.pick {
            let is_met = builder.apply_to_both(*a_is_met, *b_is_met, |a, b| a | b);
            return Candidate(builder.select(*a_is_met, a, b), is_met);
        }
        let extreme = builder.extreme(a, b, self.pick == Pick::Greatest);
        Candidate(builder.digits(extreme), Block::constant(0))
    }
}
