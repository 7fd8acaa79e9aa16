//! What the owner of the data needs in order to read a result.

use torusdrive_crypto::Plain;

use super::clear::evaluate;
use crate::CloseCall;
use crate::graph::{Graph, Id, Node};

/// A node, less another if there is one.
#[derive(Clone, Copy)]
pub(super) struct Probe(pub Id, pub Option<Id>);

/// The arguments at which a bootstrap's function jumps.
pub(super) struct Jumps {
    pub call: CloseCall,
    pub probe: Probe,
    pub at: Vec<f64>,
}

pub(crate) struct Reading {
    /// One for each place.
    pub close_calls: Vec<CloseCall>,
    /// What each output's sample lacks of its value.
    pub offsets: Vec<f64>,
    graph: Graph,
    jumps: Vec<Jumps>,
}

impl Reading {
    pub(super) fn new(graph: &Graph, jumps: Vec<Jumps>, offsets: Vec<f64>) -> Self {
        Self { close_calls: widest(jumps.iter()), offsets, graph: graph.clone(), jumps }
    }

    pub fn close_calls_for(&self, columns: &[Vec<Plain>]) -> Vec<CloseCall> {
        let rows = columns.iter().map(Vec::len).min().unwrap_or(0);
        let mut values: Vec<Vec<f64>> = Vec::new();
        for (id, node) in self.graph.nodes.iter().enumerate().filter(|_| !self.jumps.is_empty()) {
            let in_row = |row: usize| match *node {
                Node::Input(input) => columns.get(input).map_or(f64::NAN, |column| column[row].real()),
                _ => evaluate(&self.graph, id, |operand| values[operand][row]),
            };
            values.push(match *node {
                Node::Sum(term) => vec![values[term].iter().sum(); rows],
                _ => (0..rows).map(in_row).collect(),
            });
        }
        widest(self.jumps.iter().filter(|Jumps { call, probe, at }| {
            let mut arguments =
                (0..rows).map(|row| values[probe.0][row] - probe.1.map_or(0.0, |id| values[id][row]));
            arguments.any(|argument| at.iter().any(|jump| (argument - jump).abs() <= call.window))
        }))
    }
}

fn widest<'a>(jumps: impl Iterator<Item = &'a Jumps>) -> Vec<CloseCall> {
    let mut calls: Vec<CloseCall> = Vec::new();
    for &Jumps { call, .. } in jumps {
        match calls.iter_mut().find(|known| known.place == call.place) {
            Some(known) => known.window = known.window.max(call.window),
            None => calls.push(call),
        }
    }
    calls
}
