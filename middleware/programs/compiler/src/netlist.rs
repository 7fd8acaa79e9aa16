//! What the back ends make: operations on samples, before they have an order or registers.

use std::collections::{BTreeMap, HashMap};

use torusdrive_crypto::Type;

/// A sample that is set once. Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Wire(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TableId(pub u32);

/// A circuit bootstrap that makes the next `count` selectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Selectors {
    pub table: TableId,
    pub sample: Wire,
    pub count: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// A sample of an input, in one of the rows that a stage takes.
    Input {
        input: usize,
        row: u32,
        sample: usize,
    },
    /// What the latest pass through a loop left in this place. Before the first, it has no noise.
    State(usize),
    /// A sum of multiples and a constant word. Its wires are distinct, and none is itself linear.
    Linear(Vec<(Wire, i64)>, u64),
    Bootstrap(TableId, Wire),
    /// One coefficient of a blind rotation, which those with the same table and argument share.
    Extract(TableId, Wire, u32),
    /// Look-ups with equal selectors share their circuit bootstraps.
    Lookup(TableId, Vec<Selectors>),
}

impl Op {
    /// The row of an input that has only one.
    pub const EVERY_ROW: u32 = u32::MAX;

    pub fn operands(&self) -> Vec<Wire> {
        match self {
            Self::Input { .. } | Self::State(_) => vec![],
            Self::Linear(terms, _) => terms.iter().map(|&(wire, _)| wire).collect(),
            Self::Bootstrap(_, wire) | Self::Extract(_, wire, _) => vec![*wire],
            Self::Lookup(_, selectors) => selectors.iter().map(|one| one.sample).collect(),
        }
    }
}

/// Code without loops. Equal operations are made once, and those that no result needs are never run.
#[derive(Clone, Default)]
pub(crate) struct Netlist {
    ops: Vec<Op>,
    known: HashMap<Op, Wire>,
}

impl Netlist {
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// Linear operations go through [`Netlist::linear`].
    pub fn add(&mut self, op: Op) -> Wire {
        *self.known.entry(op).or_insert_with_key(|op| {
            self.ops.push(op.clone());
            Wire(self.ops.len() - 1)
        })
    }

    /// The new operation must have the same operands, and give the same value.
    pub fn replace(&mut self, wire: Wire, op: Op) {
        self.ops[wire.0] = op;
    }

    pub fn linear(&mut self, terms: impl IntoIterator<Item = (Wire, i64)>, mut constant: u64) -> Wire {
        let mut factors = BTreeMap::<Wire, i64>::new();
        let mut gain = |wire, factor: i64| {
            let sum = factors.entry(wire).or_default();
            *sum = sum.wrapping_add(factor);
        };
        for (wire, factor) in terms {
            if let Op::Linear(inner, word) = &self.ops[wire.0] {
                inner.iter().for_each(|&(wire, other)| gain(wire, other.wrapping_mul(factor)));
                constant = constant.wrapping_add(word.wrapping_mul(factor.cast_unsigned()));
            } else {
                gain(wire, factor);
            }
        }
        let terms: Vec<_> = factors.into_iter().filter(|&(_, factor)| factor != 0).collect();
        match terms[..] {
            [(wire, 1)] if constant == 0 => wire,
            _ => self.add(Op::Linear(terms, constant)),
        }
    }
}

/// The contents of test vector registers. Equal ones are kept once, and unused ones are left out of the program.
#[derive(Clone, Default)]
pub(crate) struct Tables(HashMap<Vec<u8>, TableId>);

impl Tables {
    pub fn add(&mut self, bytes: Vec<u8>) -> TableId {
        let next = TableId(self.0.len() as u32);
        *self.0.entry(bytes).or_insert(next)
    }

    pub fn into_map(self) -> HashMap<TableId, Vec<u8>> {
        self.0.into_iter().map(|(bytes, id)| (id, bytes)).collect()
    }
}

/// A netlist with what it gives.
#[derive(Clone, Default)]
pub(crate) struct Stage {
    pub netlist: Netlist,
    pub results: Vec<Wire>,
}

/// A whole program.
#[derive(Clone, Default)]
pub(crate) struct Plan {
    pub tables: Tables,
    /// The type of each of the graph's inputs.
    pub inputs: Vec<Type>,
    /// For each of the graph's outputs.
    pub outputs: Vec<Type>,
    /// The words of a fold's state before its first row. Any that are missing are 0.
    pub start: Vec<u64>,
    /// For a fold, in order: the rows that a loop takes in a pass, and its body, which gives the next state. Each runs
    /// while that many rows are left, and the last takes one row.
    pub loops: Vec<(u32, Stage)>,
    /// Gives the outputs' samples: from the state in a fold, or else from row 0.
    pub last: Stage,
}

impl Plan {
    /// How often each loop runs.
    pub fn passes(&self, mut rows: u64) -> Vec<u64> {
        let take = |&(step, _): &(u32, Stage)| {
            let passes = rows / u64::from(step);
            rows %= u64::from(step);
            passes
        };
        self.loops.iter().map(take).collect()
    }
}

impl Stage {
    /// The operations that the results need.
    pub fn live(&self) -> Vec<(Wire, &Op)> {
        let ops = self.netlist.ops();
        let mut needed = vec![false; ops.len()];
        self.results.iter().for_each(|wire| needed[wire.0] = true);
        for (index, op) in ops.iter().enumerate().rev() {
            if needed[index] {
                op.operands().iter().for_each(|wire| needed[wire.0] = true);
            }
        }
        (0..).map(Wire).zip(ops).filter(|(wire, _)| needed[wire.0]).collect()
    }
}
