//! Checks a circuit's promises against known inputs.

use std::collections::BTreeMap;

use torusdrive_crypto::Plain;
use torusdrive_protocol::KeySet;

use super::blocks::Builder;
use super::fold::sums_in;
use super::number::Number;
use super::source::Source;
use super::tables::Library;
use super::walk::{Typed, Walk, arithmetic};
use super::{Aim, Stop};
use crate::Error;
use crate::graph::{Graph, Level, Node};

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
    let mut sums = BTreeMap::new();
    for row in 0..columns.iter().map(Vec::len).min().unwrap_or(0) {
        let mut builder = Builder::new(library);
        let mut walk = Walk::new(source, &mut builder, 0);
        for (id, node) in source.graph.nodes.iter().enumerate() {
            let Node::Input(input) = *node else { continue };
            let value = columns.get(input).and_then(|column| column[row].integer());
            let value = value.ok_or_else(|| source.graph.invalid(id, "this input needs a whole number"))?;
            walk.set(id, Typed { number: Number::constant(value), ty: source.inputs[input].wraps_in })?;
        }
        walk.run(Level::Row)?;
        for (id, operand) in sums_in(source) {
            let (sum, _) = sums.entry(id).or_insert((0, arithmetic(walk.value(operand).ty)));
            *sum += walk.digits(operand).span.least;
        }
    }
    if sums.is_empty() {
        return Ok(());
    }
    let mut builder = Builder::new(library);
    let mut walk = Walk::new(source, &mut builder, 0);
    for (id, (sum, ty)) in sums {
        walk.set(id, Typed { number: Number::constant(sum), ty })?;
    }
    walk.run(Level::Total)
}
