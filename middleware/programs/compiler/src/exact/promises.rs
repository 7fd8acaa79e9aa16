//! Checks a circuit's promises against known inputs.

use std::collections::{BTreeMap, BTreeSet};

use torusdrive_crypto::Plain;
use torusdrive_protocol::KeySet;

use super::blocks::Builder;
use super::fold::sums_in;
use super::number::Number;
use super::picks::picks_in;
use super::source::Source;
use super::span::{Int, whole};
use super::tables::Library;
use super::walk::{Typed, Walk, arithmetic};
use super::{Aim, Stop};
use crate::Error;
use crate::graph::{Graph, Level, Node, Pick};

/// Walks the circuit with its inputs as constants. Every node is then a constant too, and a walk refuses a promise
/// that its operand cannot keep.
pub(crate) fn check_promises(graph: &Graph, key_set: KeySet, columns: &[Vec<Plain>]) -> Result<(), Error> {
    match walk_all(&Source::new(graph)?, &mut Library::new(key_set, Aim::FewBootstraps), columns) {
        Err(Stop::Refused(error)) => Err(error),
        Err(Stop::NeedsLookups) => unreachable!("a function of a constant needs no table"),
        Ok(()) => Ok(()),
    }
}

fn walk_all(source: &Source, library: &mut Library, columns: &[Vec<Plain>]) -> Result<(), Stop> {
    let (mut sums, mut found) = (BTreeMap::new(), BTreeSet::new());
    for row in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
        let mut builder = Builder::new(library);
        let mut walk = Walk::new(source, &mut builder, 0);
        set_inputs(source, &mut walk, columns, row)?;
        walk.run(Level::Row)?;
        for (id, operand) in sums_in(source) {
            let (sum, _) = sums.entry(id).or_insert((Int::ZERO, arithmetic(walk.value(operand).ty)));
            *sum += walk.digits(operand).span.least;
        }
        for (id, pick, operand) in picks_in(source) {
            let value = walk.digits(operand).span.least;
            let start = if matches!(pick, Pick::First(_)) { Int::ZERO } else { value };
            let (picked, _) = sums.entry(id).or_insert((start, walk.value(operand).ty));
            *picked = match pick {
                Pick::Least => value.min(*picked),
                Pick::Greatest => value.max(*picked),
                Pick::First(condition) if walk.truth(condition).span.least == 1 && found.insert(id) => value,
                Pick::First(_) => *picked,
            };
        }
    }
    if sums.is_empty() {
        return Ok(());
    }
    let mut builder = Builder::new(library);
    let mut walk = Walk::new(source, &mut builder, 0);
    set_inputs(source, &mut walk, columns, 0)?;
    for (id, (sum, ty)) in sums {
        walk.set(id, Typed { number: Number::constant(sum), ty })?;
    }
    walk.run(Level::Total)
}

/// A column of one row has its value for every row.
fn set_inputs(source: &Source, walk: &mut Walk, columns: &[Vec<Plain>], row: usize) -> Result<(), Error> {
    for (id, node) in source.graph.nodes.iter().enumerate() {
        let Node::Input(input) = *node else { continue };
        let value = columns.get(input).and_then(|column| whole(*column.get(row).or(column.first())?));
        let value = value.ok_or_else(|| source.graph.invalid(id, "this input needs a whole number"))?;
        walk.set(id, Typed { number: Number::constant(value), ty: source.inputs[input].wraps_in })?;
    }
    Ok(())
}
