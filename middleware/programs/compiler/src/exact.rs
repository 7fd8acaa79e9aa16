//! Exact integers in tfhe-rs's blocks. `docs/reference/integers.md` describes the arithmetic and its costs.

mod blocks;
mod columns;
mod compare;
mod digits;
mod divide;
mod failure;
mod fold;
mod form;
mod function;
mod lookahead;
mod number;
mod pair;
mod picks;
mod pieces;
mod promises;
mod shifts;
mod size;
mod source;
mod span;
mod tables;
mod walk;

use std::ops::RangeInclusive;

use torusdrive_crypto::Parameters;

use self::blocks::Builder;
pub use self::failure::BlockNoise;
use self::fold::Folding;
pub(crate) use self::promises::check_promises;
use self::source::Source;
use self::tables::Library;
use self::walk::Walk;
use crate::Options;
use crate::graph::{Graph, Level};
use crate::lowered::Lowered;
use crate::netlist::Plan;
use crate::{Accuracy, Error};

/// What the circuits of carries, comparisons and products keep small.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aim {
    FewBootstraps,
    FewLayers,
}

/// Why lowering ended early.
enum Stop {
    Refused(Error),
    /// A function is too wide for bootstraps alone.
    NeedsLookups,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

pub(crate) fn lower(
    graph: &Graph,
    options: &Options,
    rows: Option<RangeInclusive<u64>>,
    aim: Aim,
) -> Result<Lowered, Error> {
    let (source, parameters) = (Source::new(graph)?, options.parameters);
    let program_bytes =
        options.board.as_ref().map_or(usize::MAX, |(board, _)| board.max_program_bytes as usize);
    for parameters in [Some(parameters), parameters.with_lookups()].into_iter().flatten() {
        match cheapest(&source, parameters, &rows, program_bytes, aim) {
            Ok(lowered) => return Ok(lowered),
            Err(Stop::Refused(error)) => return Err(error),
            Err(Stop::NeedsLookups) => {}
        }
    }
    Err(Error::Circuit(format!("needs look-ups, which the parameters {parameters} do not have")))
}

/// Centring a fold's products pays only over enough rows, so both ways are tried.
fn cheapest(
    source: &Source,
    parameters: Parameters,
    rows: &Option<RangeInclusive<u64>>,
    program_bytes: usize,
    aim: Aim,
) -> Result<Lowered, Stop> {
    let folding = |centred| rows.clone().map(|rows| Folding { source, rows, centred, program_bytes });
    let plain = build(source, parameters, folding(false), aim)?;
    let Some(rows) = rows.as_ref().filter(|_| fold::sums_products(source)) else { return Ok(plain) };
    let cost = |lowered: &Lowered| size::bootstraps(&lowered.plan, *rows.end());
    let centred = build(source, parameters, folding(true), aim).ok();
    Ok(centred.filter(|centred| cost(centred) < cost(&plain)).unwrap_or(plain))
}

fn build(
    source: &Source,
    parameters: Parameters,
    folding: Option<Folding>,
    aim: Aim,
) -> Result<Lowered, Stop> {
    let mut library = Library::new(parameters.key_set(), aim);
    let fold = folding.map(|folding| folding.build(&mut library)).transpose()?;
    let mut builder = Builder::new(&mut library);
    let mut walk = Walk::new(source, &mut builder, 0);
    if let Some(fold) = &fold {
        fold.set_totals(&mut walk)?;
    }
    walk.run(if fold.is_some() { Level::Total } else { Level::Row })?;

    let (mut outputs, mut accuracy, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for &(_, id) in &source.graph.outputs {
        let digits = walk.digits(id);
        let ty = walk.value(id).ty.map_or_else(|| walk.holding(id, digits.span), Ok)?;
        for block in walk.builder.extend(&digits, ty.samples()) {
            let block = walk.builder.clean(block);
            results.push(walk.builder.wire(block));
        }
        outputs.push(ty);
        accuracy.push(Accuracy { range: digits.span.ends(), deviation: 0.0, bound: 0.0 });
    }

    let last = builder.finish(results);
    let inputs = source.inputs.iter().map(|input| input.ty);
    let (start, loops) = fold.map_or_else(Default::default, |fold| (fold.start(), fold.loops));
    let plan = Plan { tables: library.tables, inputs: inputs.collect(), outputs, start, loops, last };
    let noise = BlockNoise::new(parameters);
    let log2_failure = noise.log2_lookup_failure().into_iter().fold(noise.log2_bootstrap_failure(), f64::max);
    Ok(Lowered { plan, parameters, accuracy, log2_failure })
}
