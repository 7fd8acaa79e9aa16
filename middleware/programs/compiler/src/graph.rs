//! A circuit as the back ends read it.

use std::collections::HashMap;
use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use torusdrive_crypto::{Plain, Type};
use torusdrive_formula::{Binary, Unary};

use crate::{Domain, Error};

/// Where a part of a circuit was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In Rust.
    Source(&'static Location<'static>),
    /// In a formula.
    Formula {
        /// Which of the circuit's formulas, from 0.
        index: usize,
        /// The character, from 1.
        column: usize,
    },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Source(location) => location.fmt(f),
            Self::Formula { column, .. } => write!(f, "column {column}"),
        }
    }
}

/// A node's index. Operands come before their users.
pub(crate) type Id = usize;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Node {
    Input(usize),
    Constant(Plain),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    Abs(Id),
    Rotate {
        left: bool,
        value: Id,
        amount: Id,
    },
    Count(Bits, Id),
    /// Whether a sum, a difference or a product wraps in its type.
    Overflows(Binary, Id, Id),
    /// The second if the first is not 0, or else the third.
    Select(Id, Id, Id),
    /// One of the graph's functions.
    Function(usize, Id),
    Cast(Type, Id),
    /// The operand, which the user promises to lie between these two.
    Within(Plain, Plain, Id),
    /// The operand without its type, so that what follows does not wrap.
    Widen(Id),
    /// Over all rows.
    Sum(Id),
    /// The operand's value in one of the rows.
    Pick(Pick, Id),
    /// The number of rows, which the options must fix.
    Rows,
}

/// Which row's value a fold picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pick {
    Least,
    Greatest,
    /// That of the first row in which this is not 0. If there is none, the value is 0.
    First(Id),
}

/// The bits that are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bits {
    Ones,
    LeadingZeros,
    TrailingZeros,
}

impl Node {
    pub fn operands(&self) -> Vec<Id> {
        match *self {
            Self::Input(_) | Self::Constant(_) | Self::Rows => vec![],
            Self::Pick(Pick::First(condition), a) => vec![condition, a],
            Self::Unary(_, a)
            | Self::Pick(_, a)
            | Self::Abs(a)
            | Self::Count(_, a)
            | Self::Function(_, a)
            | Self::Cast(_, a)
            | Self::Within(_, _, a)
            | Self::Widen(a)
            | Self::Sum(a) => vec![a],
            Self::Binary(_, a, b) | Self::Overflows(_, a, b) | Self::Rotate { value: a, amount: b, .. } => {
                vec![a, b]
            }
            Self::Select(c, a, b) => vec![c, a, b],
        }
    }
}

/// How many values a node has in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    /// One, which is known now.
    Constant,
    /// One, which comes from the inputs of one row.
    Single,
    /// One for each row.
    Row,
    /// One, after the last row.
    Total,
}

#[derive(Clone)]
pub(crate) struct Input {
    pub name: String,
    pub domain: Domain,
    /// The type that it is encrypted as, unless the compiler may choose.
    pub ty: Option<Type>,
    /// The deviation of a real's error, or 0 if it is newly encrypted.
    pub noise: f64,
    /// Whether a fold takes one row of it for all rows.
    pub is_single: bool,
    pub place: Place,
}

#[derive(Clone, Default)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub places: Vec<Place>,
    pub inputs: Vec<Input>,
    pub functions: Vec<Arc<dyn Fn(f64) -> f64 + Send + Sync>>,
    pub outputs: Vec<(String, Id)>,
    /// The powers that were written with `^`, which programmers read as exclusive or, and the place of that sign.
    pub carets: HashMap<Id, Place>,
}

impl Graph {
    pub const MAX_NODES: usize = 100_000;

    pub fn invalid(&self, id: Id, reason: impl Into<String>) -> Error {
        Error::Invalid { place: self.places[id], reason: reason.into() }
    }

    pub fn overflow(&self, id: Id, reason: impl Into<String>) -> Error {
        Error::Overflow { place: self.places[id], reason: reason.into() }
    }

    /// The level of each node that an output depends on, and None for the rest.
    pub fn levels(&self) -> Result<Vec<Option<Level>>, Error> {
        let mut used = vec![false; self.nodes.len()];
        self.outputs.iter().for_each(|&(_, id)| used[id] = true);
        for id in (0..used.len()).rev() {
            if used[id] {
                self.nodes[id].operands().into_iter().for_each(|operand| used[operand] = true);
            }
        }
        let mut levels = vec![None; used.len()];
        for id in (0..used.len()).filter(|&id| used[id]) {
            let node = self.nodes[id];
            let has = |level| node.operands().iter().any(|&operand| levels[operand] == Some(level));
            levels[id] = Some(match (node, has(Level::Row), has(Level::Total)) {
                (Node::Sum(_) | Node::Pick(..), _, true) => {
                    return Err(self.invalid(id, "a sum over rows cannot hold another"));
                }
                (Node::Sum(_) | Node::Pick(..), ..) | (_, false, true) => Level::Total,
                (_, true, true) => {
                    let reason = "this mixes a row's value with a sum over rows, which takes two scans";
                    return Err(self.invalid(id, reason));
                }
                (Node::Input(input), ..) if self.inputs[input].is_single => Level::Single,
                (Node::Input(_), ..) | (_, true, _) => Level::Row,
                _ if has(Level::Single) => Level::Single,
                _ => Level::Constant,
            });
        }
        Ok(levels)
    }
}
