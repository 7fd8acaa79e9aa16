//! One attempt to compile a graph, with one choice of encodings and of rows in a pass.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use torusdrive_crypto::{Encoding, Type};

use super::chain::{Findings, Links};
use super::clear::Dependence;
use super::interval::Interval;
use super::number::Number;
use super::reading::{Jumps, Reading};
use super::samples::{Atom, Kind, Samples};
use super::scale::Room;
use super::uncertainty::{DEVIATIONS, Source, Uncertainty};
use super::{Analysis, encoding};
use crate::graph::{Graph, Id, Level, Node};
use crate::lowered::Lowered;
use crate::netlist::{Op, Plan, Stage, Wire};
use crate::noise::{Noise, log2_tail};
use crate::{Accuracy, Error};

/// A bootstrap reads half of the torus.
pub(super) const BOOTSTRAP_SPAN: f64 = 0.5;
/// The most table entries, and the most steps of formulas that are evaluated to fill them.
const MAX_TABULATED: usize = 1 << 25;
const MAX_EFFORT: usize = 1 << 29;
/// Beyond this, encodings and doubles run out of range.
const MAX_MAGNITUDE: f64 = 1e90;

/// The node that is being compiled, and the stage that it goes in.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub node: Id,
    pub stage: usize,
}

pub(super) type Numbers = HashMap<Id, Number>;

pub(super) struct Lowering<'a> {
    pub graph: &'a Graph,
    pub dependences: &'a [Dependence],
    pub links: &'a Links,
    /// Of the nodes that later ones build on.
    pub findings: HashMap<Id, Findings>,
    pub samples: Samples,
    pub jumps: Vec<Jumps>,
    pub effort: usize,
    analysis: &'a Analysis<'a>,
    encodings: &'a [Encoding],
    /// What each stage gives.
    results: Vec<Vec<Wire>>,
}

/// A loop of a fold, with the numbers of each of its rows.
struct Loop {
    most_passes: f64,
    rows: Vec<Numbers>,
}

impl<'a> Lowering<'a> {
    /// `steps` has the rows that each loop takes in a pass.
    pub fn new(analysis: &'a Analysis, encodings: &'a [Encoding], steps: &[u32]) -> Self {
        Self {
            graph: analysis.graph,
            dependences: &analysis.dependences,
            links: &analysis.links,
            findings: HashMap::new(),
            samples: Samples::new(Noise(analysis.options.parameters), steps.len() + 1),
            jumps: Vec::new(),
            effort: 0,
            analysis,
            encodings,
            results: vec![Vec::new(); steps.len() + 1],
        }
    }

    pub fn run(&mut self, steps: &[u32]) -> Result<(Lowered, Reading), Error> {
        let mut loops = Vec::new();
        let (mut left, exactly) =
            self.analysis.folds.as_ref().map_or((0, true), |r| (*r.end(), r.start() == r.end()));
        for (stage, &step) in steps.iter().enumerate() {
            let rows =
                (0..step).map(|row| self.stage(stage, row, Level::Row, &[])).collect::<Result<_, _>>()?;
            loops.push(Loop { most_passes: (left / u64::from(step)) as f64, rows });
            left = if exactly { left % u64::from(step) } else { left.min(u64::from(step) - 1) };
        }
        let (stage, level) = (steps.len(), if steps.is_empty() { Level::Row } else { Level::Total });
        let numbers = self.stage(stage, 0, level, &loops)?;

        let (mut outputs, mut accuracy, mut offsets) = (Vec::new(), Vec::new(), Vec::new());
        for &(_, node) in &self.graph.outputs {
            let (ty, one, offset) = self.output(Site { node, stage }, &numbers[&node])?;
            outputs.push(ty);
            accuracy.push(one);
            offsets.push(offset);
        }
        let netlists = std::mem::take(&mut self.samples.netlists).into_iter();
        let mut stages: Vec<_> = netlists
            .zip(self.results.drain(..))
            .map(|(netlist, results)| Stage { netlist, results })
            .collect();
        let plan = Plan {
            start: Vec::new(),
            tables: std::mem::take(&mut self.samples.tables),
            inputs: self.encodings.iter().copied().map(Type::Real).collect(),
            outputs,
            last: stages.pop().unwrap_or_default(),
            loops: steps.iter().copied().zip(stages).collect(),
        };
        let whole = self.graph.outputs.iter().map(|(_, node)| numbers[node].whole).collect();
        let reading = Reading::new(std::mem::take(&mut self.jumps), offsets, whole);
        let parameters = self.analysis.options.parameters;
        Ok((Lowered { plan, parameters, accuracy, log2_failure: log2_tail(DEVIATIONS) }, reading))
    }

    /// The numbers of one level's nodes, and the constants.
    fn stage(&mut self, stage: usize, row: u32, level: Level, loops: &[Loop]) -> Result<Numbers, Error> {
        let mut numbers = Numbers::new();
        for &(node, _) in
            self.analysis.needed.iter().filter(|(_, own)| [level, Level::Constant].contains(own))
        {
            let site = Site { node, stage };
            let number = match (self.graph.nodes[node], &self.analysis.folds) {
                (Node::Input(input), _) => self.input(site, input, row)?,
                (Node::Sum(term), Some(rows)) => self.sum(site, term, rows, loops)?,
                _ => self.operate(site, &numbers)?,
            };
            let ends = [number.range.least, number.range.most];
            if let Some(end) = ends.into_iter().find(|end| end.is_nan() || end.abs() > MAX_MAGNITUDE) {
                return Err(self.graph.overflow(node, format!("it can be {end:e}")));
            }
            self.spend(site, number.form.terms.len() * 64)?;
            numbers.insert(node, number);
        }
        Ok(numbers)
    }

    fn input(&mut self, site: Site, input: usize, row: u32) -> Result<Number, Error> {
        let (stage, options) = (site.stage, self.analysis.options);
        let wire = self.samples.netlists[stage].add(Op::Input { input, row, sample: 0 });
        let (scale, (range, whole)) = (self.encodings[input].period().recip(), self.analysis.inputs[input]);
        let mut error = Uncertainty::default();
        let deviation = self.graph.inputs[input].noise.max(Noise(options.parameters).fresh().sqrt() / scale);
        error.add_source(Source::Sample(stage, wire), deviation);
        let spread = 2.0 * DEVIATIONS * self.samples.blur.hypot(deviation * scale);
        if range.width() * scale + spread > BOOTSTRAP_SPAN {
            let reason = format!("with a noise of {deviation}, it can leave its encoding");
            return Err(Error::Noise { place: self.graph.places[site.node], reason });
        }
        Ok(self.samples.add(Atom { stage, error, kind: Kind::Fixed { wire, scale, range } }, range, whole))
    }

    /// The rows of a pass are added at a scale of their own, and one bootstrap brings them to the total's. So fewer
    /// bootstraps leave their noise at the total's small scale.
    fn sum(
        &mut self,
        site: Site,
        term: Id,
        rows: &RangeInclusive<u64>,
        loops: &[Loop],
    ) -> Result<Number, Error> {
        let mut parts = Vec::new();
        for (stage, one) in loops.iter().enumerate() {
            let mut pass = one.rows.iter().fold(Number::constant(0.0), |sum, row| sum.plus(1.0, &row[&term]));
            if one.rows.len() > 1 && pass.known().is_none() {
                let sample = self.argument(Site { stage, ..site }, &pass, 1.0)?;
                pass = self.samples.identity(stage, &sample, pass.range);
            }
            parts.push((pass.form, one.most_passes));
        }

        let each = &loops[0].rows[0][&term];
        let mut range = each.range * Interval::new(*rows.start() as f64, *rows.end() as f64);
        for (node, promised) in self.analysis.promises(site.node) {
            range = self.narrow(node, range, promised)?;
        }
        if range.width() == 0.0 {
            return Ok(Number::constant(range.least));
        }
        let span = BOOTSTRAP_SPAN - 1.0 / self.samples.steps() as f64;
        let scale = self
            .samples
            .choose_scale(&mut parts, Room { width: range.width(), span, blur: self.samples.blur });
        let scale = scale.ok_or_else(|| self.crowded(site, *rows.end() as f64))?;

        let (state, mut error) = (Op::State(self.results[0].len()), Uncertainty::default());
        for (stage, (form, passes)) in parts.iter().enumerate() {
            let sample = self.samples.make(stage, form, scale, 0.0);
            let netlist = &mut self.samples.netlists[stage];
            let before = netlist.add(state.clone());
            self.results[stage].push(netlist.linear([(before, 1), (sample.wire, 1)], 0));
            error.add_passes(&sample.error, *passes);
        }
        self.check_signal(site, range, &error)?;
        let kind = Kind::Fixed { wire: self.samples.netlists[site.stage].add(state), scale, range };
        Ok(self.samples.add(Atom { stage: site.stage, error, kind }, range, each.whole))
    }

    /// Gives its type, its accuracy, and what must be added to its decrypted value.
    fn output(&mut self, site: Site, number: &Number) -> Result<(Type, Accuracy, f64), Error> {
        let range = number.range;
        // An ordinary encoding keeps its numbers within two fifths of the torus, where the next program can read them.
        let (centre, room) = match self.analysis.options.own_encodings {
            true => (range.centre(), Room { width: range.width(), span: 1.0, blur: 0.0 }),
            false => (0.0, Room { width: 2.0 * range.magnitude(), span: 0.4, blur: 0.0 }),
        };
        let sample = match number.known() {
            Some(value) => self.samples.make(site.stage, &number.form, 0.1 / value.abs().max(1.0), centre),
            None => self.fit(site, number, centre, room)?,
        };
        self.results[site.stage].push(sample.wire);
        let (deviation, bound) = (sample.error.deviation(), sample.error.bound());
        let accuracy = Accuracy { range: (range.least.into(), range.most.into()), deviation, bound };
        Ok((Type::Real(encoding(self.graph.places[site.node], 0.2 / sample.scale)?), accuracy, centre))
    }

    pub fn check_signal(&self, site: Site, range: Interval, error: &Uncertainty) -> Result<(), Error> {
        if error.bound() <= range.width() / 2.0 {
            return Ok(());
        }
        let reason =
            format!("a value from {} to {} could be off by {:.3e}", range.least, range.most, error.bound());
        Err(Error::Noise { place: self.graph.places[site.node], reason })
    }

    pub fn crowded(&self, site: Site, terms: f64) -> Error {
        let reason = format!("the noise of a sum of {terms} terms leaves no room for its value");
        Error::Noise { place: self.graph.places[site.node], reason }
    }

    pub fn spend(&mut self, site: Site, effort: usize) -> Result<(), Error> {
        self.effort += effort;
        if self.effort > MAX_EFFORT || self.samples.tabulated > MAX_TABULATED {
            let tables = MAX_TABULATED / self.samples.steps();
            return Err(self.graph.invalid(
                site.node,
                format!("the circuit is too large from here on; it may have about {tables} tables"),
            ));
        }
        Ok(())
    }
}
