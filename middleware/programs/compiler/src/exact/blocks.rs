//! Single blocks: their values, their noise, and bootstraps.

use std::collections::{BTreeMap, HashMap};

use super::span::Span;
use super::tables::{Library, UNIT_LOG, word};
use crate::netlist::{Netlist, Op, Stage, Wire};

/// The most variance in a bootstrap's argument, in those of a bootstrap's result: tfhe-rs's noise level of 5, squared.
pub(super) const MAX_NOISE: i64 = 25;
/// A bootstrap tells 16 values apart.
pub(super) const MAX_WIDTH: i128 = 15;

/// A small integer in one sample. Any that is handed on has at most `MAX_NOISE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Block {
    /// None for a constant.
    wire: Option<Wire>,
    pub span: Span,
}

/// Blocks, each with a factor.
pub(super) type Terms = [(Block, i128)];

impl Block {
    pub fn new(wire: Wire, span: Span) -> Self {
        Self { wire: span.constant().is_none().then_some(wire), span }
    }

    pub fn constant(value: i128) -> Self {
        Self { wire: None, span: Span::point(value) }
    }

    pub fn varies(self) -> bool {
        self.wire.is_some()
    }

    pub fn is_same(self, other: Self) -> bool {
        self.varies() && self.wire == other.wire
    }

    /// With more knowledge of its value.
    pub fn narrow(self, span: Span) -> Self {
        self.wire.map_or(self, |wire| Self::new(wire, self.span.meet(span)))
    }

    /// A function at each of its values.
    pub fn tabulate<T>(self, f: impl Fn(i128) -> T) -> Vec<T> {
        self.span.values().map(f).collect()
    }
}

/// Builds one stage. The other modules add the arithmetic.
pub(super) struct Builder<'l> {
    pub netlist: Netlist,
    pub library: &'l mut Library,
    /// The compiler's work that the netlist does not show, in operations that would take as long.
    pub extra_work: usize,
    /// Each bootstrap's argument and table.
    origins: HashMap<Wire, (Block, Vec<i128>)>,
}

impl<'l> Builder<'l> {
    pub fn new(library: &'l mut Library) -> Self {
        Self { netlist: Netlist::default(), library, extra_work: 0, origins: HashMap::new() }
    }

    pub fn work(&self) -> usize {
        self.netlist.ops().len() + self.extra_work
    }

    /// The variance of a sum. Bootstraps are independent. A row's blocks may be copies of each other, as tfhe-rs's
    /// sign extension leaves them, and so may a fold's state, so their deviations add up.
    pub fn noise(&self, terms: &Terms) -> i64 {
        let ops = self.netlist.ops();
        let mut factors = BTreeMap::<Wire, i64>::new();
        for (wire, factor) in wires(terms) {
            match &ops[wire.0] {
                Op::Linear(inner, _) => {
                    inner
                        .iter()
                        .for_each(|&(wire, other)| *factors.entry(wire).or_default() += factor * other);
                }
                _ => *factors.entry(wire).or_default() += factor,
            }
        }
        let (mut independent, mut groups) = (0, BTreeMap::<Option<u32>, i64>::new());
        for (wire, factor) in factors {
            match ops[wire.0] {
                Op::Input { row, .. } => *groups.entry(Some(row)).or_default() += factor.abs(),
                Op::State(_) => *groups.entry(None).or_default() += factor.abs(),
                _ => independent += factor * factor,
            }
        }
        independent + groups.values().map(|deviation| deviation * deviation).sum::<i64>()
    }

    /// Whether a bootstrap can take this sum.
    pub fn fits(&self, terms: &Terms) -> bool {
        span_of(terms).width() <= MAX_WIDTH && self.noise(terms) <= MAX_NOISE
    }

    /// A sum, whatever its noise.
    pub fn linear(&mut self, terms: &Terms, constant: i128) -> Block {
        let known = terms.iter().filter(|term| !term.0.varies());
        let total = known.fold(constant, |sum, (block, factor)| sum + block.span.least * factor);
        let span = span_of(terms).plus(Span::point(constant));
        let wire = self.netlist.linear(wires(terms), word(total));
        match &self.netlist.ops()[wire.0] {
            Op::Linear(left, word) if left.is_empty() => {
                Block::constant(nearest(span, (word >> UNIT_LOG).into()))
            }
            _ => Block::new(wire, span),
        }
    }

    /// A sum of a few blocks, which are cleaned as far as its noise requires.
    pub fn sum(&mut self, terms: &Terms, constant: i128) -> Block {
        let mut terms = terms.to_vec();
        terms.sort_by_key(|&term| -self.noise(&[term]));
        for index in 0..terms.len() {
            if self.noise(&terms) > MAX_NOISE {
                terms[index].0 = self.clean(terms[index].0);
            }
        }
        self.linear(&terms, constant)
    }

    /// A function of a block. It costs a bootstrap unless it only adds a constant or changes the sign.
    pub fn apply(&mut self, block: Block, f: impl Fn(i128) -> i128) -> Block {
        let values = block.tabulate(&f);
        match unit_slope(&values) {
            Some(slope) => self.linear(&[(block, slope)], values[0] - slope * block.span.least),
            None => self.bootstrap(block, f),
        }
    }

    /// A function of a block, with the least noise. A function of one bootstrap's result is taken from that
    /// bootstrap's argument, which may leave the first one unused.
    pub fn bootstrap(&mut self, block: Block, f: impl Fn(i128) -> i128) -> Block {
        let (argument, inner) = self.origin(block).unwrap_or_else(|| (block, block.tabulate(|value| value)));
        let values: Vec<_> = inner.into_iter().map(f).collect();
        let span = Span::hull(values.iter().copied());
        if let Some(value) = span.constant() {
            return Block::constant(value);
        }
        assert!(self.fits(&[(argument, 1)]), "a bootstrap's argument is too wide or too noisy");
        let from_zero = self.netlist.linear(wires(&[(argument, 1)]), word(-argument.span.least));
        let wire = self.netlist.add(Op::Bootstrap(self.library.function(UNIT_LOG, &values), from_zero));
        self.origins.insert(wire, (argument, values));
        Block::new(wire, span)
    }

    /// With at most one bootstrap's noise.
    pub fn clean(&mut self, block: Block) -> Block {
        if self.noise(&[(block, 1)]) <= 1 { block } else { self.bootstrap(block, |value| value) }
    }

    /// The sample that holds a block.
    pub fn wire(&mut self, block: Block) -> Wire {
        block.wire.unwrap_or_else(|| self.netlist.linear([], word(block.span.least)))
    }

    /// Two functions of an argument with at most 8 values fit in one test vector, so they share a blind rotation. The
    /// noise of two coefficients that lie N/2 apart is uncorrelated, as that of two bootstraps is.
    pub fn finish(self, results: Vec<Wire>) -> Stage {
        const HALF: usize = (MAX_WIDTH as usize).div_ceil(2);
        let mut stage = Stage { netlist: self.netlist, results };
        let mut sharing = BTreeMap::<Wire, Vec<(Wire, &[i128])>>::new();
        for (wire, op) in stage.live() {
            if let (Op::Bootstrap(_, argument), Some((_, values))) = (op, self.origins.get(&wire))
                && values.len() <= HALF
            {
                sharing.entry(*argument).or_default().push((wire, values));
            }
        }
        let middle = self.library.key_set.polynomial_size() as u32 / 2;
        for (argument, functions) in sharing {
            for [(first, lower), (second, upper)] in functions.as_chunks().0 {
                let mut values = lower.to_vec();
                values.resize(HALF, 0);
                let table = self.library.function(UNIT_LOG, &[&values, *upper].concat());
                stage.netlist.replace(*first, Op::Extract(table, argument, 0));
                stage.netlist.replace(*second, Op::Extract(table, argument, middle));
            }
        }
        stage
    }

    /// The argument of the one bootstrap that a block depends on, and the block's value for each of its values.
    fn origin(&self, block: Block) -> Option<(Block, Vec<i128>)> {
        let wire = block.wire?;
        let (source, factor, constant) = match &self.netlist.ops()[wire.0] {
            Op::Linear(terms, word) if terms.len() == 1 => (terms[0].0, terms[0].1, word >> UNIT_LOG),
            _ => (wire, 1, 0),
        };
        let (argument, values) = self.origins.get(&source)?;
        let value = |inner| nearest(block.span, inner * i128::from(factor) + i128::from(constant));
        Some((*argument, values.iter().map(value).collect()))
    }
}

/// The slope of a table that is a line with a slope of -1, 0 or 1.
pub(super) fn unit_slope(values: &[i128]) -> Option<i128> {
    (-1..=1).find(|&slope| values.windows(2).all(|pair| pair[1] - pair[0] == slope))
}

/// The value in a span that a sample with this value modulo 32 stands for.
fn nearest(span: Span, residue: i128) -> i128 {
    (span.least + ((residue - span.least) & 31)).min(span.most)
}

pub(super) fn span_of(terms: &Terms) -> Span {
    terms.iter().fold(Span::point(0), |sum, &(block, factor)| sum.plus(block.span.times(Span::point(factor))))
}

fn wires(terms: &Terms) -> impl Iterator<Item = (Wire, i64)> {
    terms.iter().filter_map(|&(block, factor)| Some((block.wire?, factor as i64)))
}
