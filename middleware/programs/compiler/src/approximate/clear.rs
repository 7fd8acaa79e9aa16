//! A graph in the clear, and its parts that are functions of one value.

use std::collections::BTreeSet;

use torusdrive_crypto::Plain;
use torusdrive_formula::{Binary, Unary};

use crate::Error;
use crate::graph::{Graph, Id, Node};

/// The value of any node but an input or a sum, from those of its operands.
pub(super) fn evaluate(graph: &Graph, id: Id, value: impl Fn(Id) -> f64) -> f64 {
    match graph.nodes[id] {
        Node::Constant(constant) => constant.real(),
        Node::Unary(operator, a) => operator.apply(value(a)),
        Node::Binary(operator, a, b) => operator.apply(value(a), value(b)),
        Node::Abs(a) => value(a).abs(),
        Node::Select(condition, yes, no) => value(if value(condition) != 0.0 { yes } else { no }),
        Node::Function(function, a) => graph.functions[function](value(a)),
        Node::Within(.., a) | Node::Widen(a) => value(a),
        Node::Input(_)
        | Node::Sum(_)
        | Node::Cast(..)
        | Node::Pick(..)
        | Node::Rotate { .. }
        | Node::Count(..)
        | Node::Overflows(..)
        | Node::Rows => f64::NAN,
    }
}

/// Each node's value in each row, from a column for each input.
pub(super) fn evaluate_all(graph: &Graph, columns: &[Vec<Plain>]) -> Vec<Vec<f64>> {
    let rows = columns.iter().map(Vec::len).min().unwrap_or(0);
    let mut values: Vec<Vec<f64>> = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate() {
        let in_row = |row: usize| match *node {
            Node::Input(input) => columns.get(input).map_or(f64::NAN, |column| column[row].real()),
            _ => evaluate(graph, id, |operand| values[operand][row]),
        };
        values.push(match *node {
            Node::Sum(term) => vec![values[term].iter().sum(); rows],
            _ => (0..rows).map(in_row).collect(),
        });
    }
    values
}

pub(crate) fn check_promises(graph: &Graph, columns: &[Vec<Plain>]) -> Result<(), Error> {
    // 0.1 * 3 is a little over 0.3 in floating point.
    const ROUNDING: f64 = 1e-9;
    let (levels, values) = (graph.levels()?, evaluate_all(graph, columns));
    for (id, node) in graph.nodes.iter().enumerate().filter(|&(id, _)| levels[id].is_some()) {
        let Node::Within(least, most, _) = *node else { continue };
        let slack = |end: Plain| ROUNDING * end.real().abs().max((most.real() - least.real()).min(1.0));
        let kept = least.real() - slack(least)..=most.real() + slack(most);
        if let Some(value) = values[id].iter().find(|&value| !kept.contains(value)) {
            return Err(graph.invalid(id, format!("it is {value}, so never from {least} to {most}")));
        }
    }
    Ok(())
}

/// What a node depends on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dependence {
    Nothing(f64),
    /// It is an input, a sum or a promise, or it joins values that vary apart.
    Itself,
    /// Only on this node, by sums and multiples.
    Straight(Id),
    /// Only on this node, so one bootstrap computes it, however many steps it has.
    Curved(Id),
}

pub(super) fn dependences(graph: &Graph) -> Vec<Dependence> {
    use Dependence::*;
    let mut all: Vec<Dependence> = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate() {
        let constant = |id: Id| if let Nothing(value) = all[id] { Some(value) } else { None };
        let root = |id: Id| match all[id] {
            Nothing(_) => None,
            Itself => Some(id),
            Straight(root) | Curved(root) => Some(root),
        };
        let roots: BTreeSet<_> = node.operands().into_iter().filter_map(root).collect();
        let straight = match *node {
            Node::Widen(_)
            | Node::Unary(Unary::Negate, _)
            | Node::Binary(Binary::Add | Binary::Subtract, ..) => true,
            Node::Binary(Binary::Multiply, a, b) => constant(a).or(constant(b)).is_some(),
            Node::Binary(Binary::Divide, _, b) => constant(b).is_some(),
            _ => false,
        } && !node.operands().iter().any(|&operand| matches!(all[operand], Curved(_)));
        let dependence = match (node, roots.first()) {
            (Node::Input(_) | Node::Sum(_) | Node::Cast(..), _) => Itself,
            (_, None) => Nothing(evaluate(graph, id, |operand| constant(operand).unwrap_or(f64::NAN))),
            (Node::Within(..), _) => Itself,
            _ if roots.len() > 1 => Itself,
            (_, Some(&root)) if straight => Straight(root),
            (_, Some(&root)) => Curved(root),
        };
        all.push(dependence);
    }
    all
}
