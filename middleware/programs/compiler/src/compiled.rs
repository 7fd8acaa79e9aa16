//! Runs a back end, and holds the program that comes of it.

use std::ops::RangeInclusive;

use torusdrive_crypto::{Domain, ErrorBound, Parameters, Plain, Type};
use torusdrive_program::{Output, Program};
use torusdrive_protocol::{Instruction, Torus};

use crate::exact::Aim;
use crate::graph::{Graph, Id, Level, Node};
use crate::lowered::Lowered;
use crate::{Accuracy, CloseCall, Error, Options, approximate, emit, exact};

/// A program, with what it promises.
pub struct Compiled {
    program: Program,
    parameters: Parameters,
    accuracy: Vec<Accuracy>,
    log2_failure: f64,
    reading: Option<approximate::Reading>,
    graph: Graph,
}

impl Compiled {
    pub(crate) fn new(mut graph: Graph, options: &Options) -> Result<Self, Error> {
        let folds = prepare(&mut graph, options)?;
        let lean = Self::lowered(graph, options, folds.clone(), Aim::FewBootstraps)?;
        let is_exact = lean.reading.is_none();
        let Some((board, prices)) = options.board.as_ref().filter(|(board, _)| is_exact && board.batch > 1)
        else {
            return Ok(lean);
        };
        let rows = options.rows.as_ref().map_or(1, |rows| *rows.end());
        let cycles = |compiled: &Self| {
            let plan = compiled.program.plan_scan(rows).ok()?.on(board, &compiled.program);
            let limit = board.max_program_bytes as usize;
            let fits =
                plan.code.iter().map(Instruction::bytes).sum::<usize>() <= limit || plan.cut(limit).is_some();
            // A card's model has prices, but must get the same circuit as the card itself.
            fits.then(|| match prices.as_ref().filter(|prices| prices.batch.is_none()) {
                Some(prices) => plan.cycles(rows, board.batch, prices, 0..),
                None => plan.turns(rows, board.batch) as f64,
            })
        };
        // It may be refused for its size alone.
        let shallow = Self::lowered(lean.graph.clone(), options, folds, Aim::FewLayers).ok();
        let gains =
            |shallow: &Self| cycles(shallow).is_some_and(|own| cycles(&lean).is_none_or(|other| own < other));
        Ok(shallow.filter(gains).unwrap_or(lean))
    }

    fn lowered(
        graph: Graph,
        options: &Options,
        folds: Option<RangeInclusive<u64>>,
        aim: Aim,
    ) -> Result<Self, Error> {
        let (Lowered { plan, parameters, accuracy, log2_failure }, reading) =
            match options.parameters.key_set().torus {
                Torus::Bits32 => {
                    let (lowered, reading) = approximate::lower(&graph, options, folds.clone())?;
                    (lowered, Some(reading))
                }
                _ => (exact::lower(&graph, options, folds.clone(), aim)?, None),
            };
        let output = |(index, ((name, _), &ty)): (usize, (&(String, Id), &Type))| {
            describe(
                Output::new(name, ty),
                &accuracy[index],
                reading.as_ref().map(|reading| (reading, index)),
            )
        };
        let outputs = graph.outputs.iter().zip(&plan.outputs).enumerate().map(output).collect();
        let batch = options.board.as_ref().map(|(board, _)| board.batch as usize).filter(|&batch| batch > 1);
        let program = emit::program(plan, &graph, parameters.key_set(), outputs, folds, batch)?;
        Ok(Self { program, parameters, accuracy, log2_failure, reading, graph })
    }

    /// The program, which leaves its inputs intact.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The parameters whose evaluation key it needs: those asked for, or their [variant](Parameters::with_lookups).
    pub fn parameters(&self) -> Parameters {
        self.parameters
    }

    /// For each output.
    pub fn accuracy(&self) -> &[Accuracy] {
        &self.accuracy
    }

    /// The bootstraps in a run over this many rows, with circuit bootstraps.
    pub fn bootstraps(&self, rows: u64) -> u64 {
        self.count(rows, |one| one.opcode().definition().bootstraps)
    }

    /// The longest chain of those bootstraps that wait for one another.
    pub fn layers(&self, rows: u64) -> u64 {
        self.program.plan_scan(rows).expect("a TFHE program has a plan for any rows").layers()
    }

    /// log2 of a bound on the chance that a run over this many rows gives a wrong integer, or an error above its bound.
    pub fn log2_failure(&self, rows: u64) -> f64 {
        use Instruction::{Emit, Lookup, Return};
        let others = self.count(rows, |one| matches!(one, Lookup { .. } | Emit(_) | Return(_)));
        (self.log2_failure + (self.bootstraps(rows) as f64 + others as f64).log2()).min(0.0)
    }

    /// The comparisons that noise can sway.
    pub fn close_calls(&self) -> &[CloseCall] {
        self.reading.as_ref().map_or(&[], |reading| &reading.close_calls)
    }

    /// Those of [`Compiled::close_calls`] that these inputs, a column for each, fall within.
    pub fn close_calls_for(&self, columns: &[Vec<Plain>]) -> Vec<CloseCall> {
        self.reading.as_ref().map_or_else(Vec::new, |reading| reading.close_calls_for(&self.graph, columns))
    }

    /// Fails if these inputs, a column for each, break a promise of [`Value::within`](crate::Value::within). The
    /// program would then give a wrong result, and a drive cannot tell.
    pub fn check_promises(&self, columns: &[Vec<Plain>]) -> Result<(), Error> {
        match self.parameters.key_set() {
            _ if !self.graph.nodes.iter().any(|node| matches!(node, Node::Within(..))) => Ok(()),
            key_set if key_set.torus == Torus::Bits32 => approximate::check_promises(&self.graph, columns),
            key_set => exact::check_promises(&self.graph, key_set, columns),
        }
    }

    /// An output's value, from what its ciphertext decrypts to. They differ only with [`Options::own_encodings`].
    pub fn decode(&self, output: usize, decrypted: Plain) -> Plain {
        self.reading
            .as_ref()
            .map_or(decrypted, |reading| Plain::Real(decrypted.real() + reading.offsets[output]))
    }

    fn count(&self, rows: u64, wanted: impl Fn(&Instruction) -> bool) -> u64 {
        let plan = self.program.plan_scan(rows).expect("a TFHE program has a plan for any rows");
        plan.executed(rows)
            .filter(|(one, _)| wanted(one))
            .fold(0, |sum, (_, times)| sum.saturating_add(times))
    }
}

/// Gives an output its domain. An approximate one, which comes with its index in the reading, also gets its error.
fn describe(
    mut output: Output,
    accuracy: &Accuracy,
    reading: Option<(&approximate::Reading, usize)>,
) -> Output {
    let &Accuracy { range: (least, most), deviation, bound } = accuracy;
    let (offset, whole) =
        reading.map_or((0.0, true), |(reading, index)| (reading.offsets[index], reading.whole[index]));
    output.domain = match least.integer().zip(most.integer()) {
        Some((least, most)) if whole && offset == 0.0 => Domain::Integers(least..=most),
        _ if reading.is_none() => Domain::Typed(output.ty),
        _ => Domain::Reals(least.real() - offset..=most.real() - offset),
    };
    output.error = reading.map(|(reading, _)| {
        let window = reading.close_calls.iter().map(|call| call.window).fold(0.0, f64::max);
        ErrorBound { deviation, bound, window }
    });
    output
}

/// Makes the checks that both back ends rely on, and replaces `Node::Rows`. For a fold, it gives the rows.
fn prepare(graph: &mut Graph, options: &Options) -> Result<Option<RangeInclusive<u64>>, Error> {
    let refuse = |reason: String| Err(Error::Circuit(reason));
    if graph.nodes.len() > Graph::MAX_NODES {
        return refuse(format!("has {} operations, over {}", graph.nodes.len(), Graph::MAX_NODES));
    }
    if graph.inputs.is_empty() || graph.outputs.is_empty() {
        return refuse("needs at least one input and one output".to_owned());
    }
    if let Some(input) = graph.inputs.iter().find(|input| input.domain.bounds().is_none()) {
        return refuse(format!("has an input, {}, whose range is empty or not finite", input.name));
    }
    if !(0.0..f64::INFINITY).contains(&options.input_noise) {
        return refuse(format!("cannot have inputs whose noise is {}", options.input_noise));
    }
    graph.inputs.iter_mut().for_each(|input| input.noise = input.noise.max(options.input_noise));
    let levels = graph.levels()?;
    let is_exact = options.parameters.key_set().torus != Torus::Bits32;
    if graph.inputs.iter().all(|input| input.is_single) {
        return refuse("needs at least one input that has a value for each row".to_owned());
    }
    if !is_exact && graph.inputs.iter().any(|input| input.is_single) {
        return refuse("can have an input of one row only on exact integers".to_owned());
    }
    let output_at = |level| graph.outputs.iter().map(|&(_, id)| id).find(|&id| levels[id] == Some(level));
    let folds = match (output_at(Level::Total), output_at(Level::Row), &options.rows) {
        (None, ..) => None,
        (_, Some(id), _) => {
            return Err(graph.invalid(id, "this output has a value for each row, but another is a sum"));
        }
        (Some(id), _, None) => return Err(graph.invalid(id, "a sum over rows needs the number of rows")),
        (_, _, Some(rows)) if rows.is_empty() || *rows.start() == 0 || *rows.end() > Options::MAX_ROWS => {
            return refuse(format!("can sum 1 to {} rows, not {rows:?}", Options::MAX_ROWS));
        }
        (_, _, rows) => rows.clone(),
    };
    for id in (0..levels.len()).filter(|&id| levels[id].is_some()) {
        match (graph.nodes[id], &folds) {
            (Node::Rows, Some(rows)) if rows.start() == rows.end() => {
                graph.nodes[id] = Node::Constant((*rows.end()).into());
            }
            (Node::Rotate { .. } | Node::Count(..) | Node::Overflows(..) | Node::Pick(..), _)
                if !is_exact =>
            {
                return Err(graph.invalid(
                    id,
                    "this works on the bits of exact integers, so it needs the `tfhe-rs` parameters",
                ));
            }
            (Node::Rows, _) => return Err(graph.invalid(id, "a mean needs the exact number of rows")),
            (Node::Constant(value), _) if !value.real().is_finite() => {
                return Err(graph.invalid(id, format!("{value} is not a finite number")));
            }
            _ => {}
        }
    }
    // A plain program takes one row for any input.
    graph.inputs.iter_mut().for_each(|input| input.is_single &= folds.is_some());
    Ok(folds)
}
