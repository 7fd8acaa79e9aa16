//! What is to be computed.

mod value;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::panic::Location;
use std::sync::Arc;

use torusdrive_crypto::{ColumnInfo, Domain, ErrorBound, Noise, Plain, Type};

pub use self::value::{Operand, Value};
use crate::graph::{Graph, Id, Input, Node};
use crate::{Compiled, Error, Options, Place};

/// Inputs, the arithmetic on them, and outputs. Building one never fails: [`Circuit::compile`] reports faults, each
/// with the place where it was written.
#[derive(Default)]
pub struct Circuit {
    pub(crate) graph: RefCell<Graph>,
    /// Equal nodes are made once. The key is a node's debug form, which tells all numbers apart.
    known: RefCell<HashMap<String, Id>>,
    /// The functions that formulas can call, as indices into the graph's.
    pub(crate) named_functions: RefCell<HashMap<String, usize>>,
    /// The outputs and local names that formulas can use.
    pub(crate) named_values: RefCell<HashMap<String, Id>>,
    pub(crate) formulas: Cell<usize>,
}

impl Circuit {
    /// The most inputs, constants and operations.
    pub const MAX_NODES: usize = Graph::MAX_NODES;

    /// An empty circuit.
    pub fn new() -> Self {
        Self::default()
    }

    /// The program's next input. [`Compiled::program`] says which type to encrypt it as.
    #[track_caller]
    pub fn input(&self, name: &str, domain: impl Into<Domain>) -> Value<'_> {
        let domain = domain.into();
        let ty = if let Domain::Typed(ty) = domain { Some(ty) } else { None };
        self.declare(name, domain, ty)
    }

    /// As [`Circuit::input`], for values that are already encrypted as `ty`.
    #[track_caller]
    pub fn input_as(&self, name: &str, domain: Domain, ty: Type) -> Value<'_> {
        self.declare(name, domain, Some(ty))
    }

    /// An input for data that exists: it has the column's type, domain and noise. Its arithmetic never wraps.
    #[track_caller]
    pub fn input_like(&self, name: &str, column: &ColumnInfo) -> Value<'_> {
        let value = self.declare(name, column.metadata.domain.widened(), Some(column.ty));
        if let (Noise::Bounded(error), Some(input)) =
            (column.metadata.noise, self.graph.borrow_mut().inputs.last_mut())
        {
            input.noise = error.bound / ErrorBound::DEVIATIONS;
        }
        value
    }

    /// As [`Circuit::input_as`], for exact integers of which one value serves all rows. A sum over rows takes an input of
    /// one row only if it is declared like this.
    #[track_caller]
    pub fn single_input(&self, name: &str, domain: Domain, ty: Type) -> Value<'_> {
        let value = self.declare(name, domain, Some(ty));
        self.graph.borrow_mut().inputs.last_mut().expect("it was just declared").is_single = true;
        value
    }

    /// A public number. Operators also take plain numbers.
    #[track_caller]
    pub fn constant(&self, value: impl Into<Plain>) -> Value<'_> {
        self.add(Node::Constant(value.into()), here())
    }

    /// Lets formulas call a function of one argument by name.
    pub fn define(&self, name: &str, function: impl Fn(f64) -> f64 + Send + Sync + 'static) {
        self.named_functions.borrow_mut().insert(name.to_lowercase(), self.add_function(function));
    }

    /// The program's next output.
    ///
    /// # Panics
    /// If the value belongs to another circuit.
    pub fn output(&self, name: &str, value: Value<'_>) {
        self.name(name, value);
        self.graph.borrow_mut().outputs.push((name.to_owned(), value.id));
    }

    /// Lets later formulas use a value by name, without making it an output. It hides an earlier value of that name.
    ///
    /// # Panics
    /// If the value belongs to another circuit.
    pub fn name(&self, name: &str, value: Value<'_>) {
        self.named_values.borrow_mut().insert(name.to_owned(), value.id_in(self));
    }

    /// Makes the program, or says where it could overflow or drown in noise. It needs no keys.
    pub fn compile(&self, options: impl Into<Options>) -> Result<Compiled, Error> {
        Compiled::new(self.graph.borrow().clone(), &options.into())
    }

    /// As [`Circuit::compile`], with these outputs in place of its own. It keeps all the inputs.
    ///
    /// # Panics
    /// If a value belongs to another circuit.
    pub fn compile_outputs(
        &self,
        outputs: &[(String, Value<'_>)],
        options: impl Into<Options>,
    ) -> Result<Compiled, Error> {
        let outputs = outputs.iter().map(|(name, value)| (name.clone(), value.id_in(self))).collect();
        Compiled::new(Graph { outputs, ..self.graph.borrow().clone() }, &options.into())
    }

    #[track_caller]
    fn declare(&self, name: &str, domain: Domain, ty: Option<Type>) -> Value<'_> {
        let index = self.graph.borrow().inputs.len();
        self.graph.borrow_mut().inputs.push(Input {
            name: name.to_owned(),
            domain,
            ty,
            noise: 0.0,
            is_single: false,
            place: here(),
        });
        self.add(Node::Input(index), here())
    }

    /// A cast of a sum is a sum of casts, which is cheaper, and works even where the whole sum would pass 128 bits.
    fn wrapping_sum(&self, node: Node, place: Place) -> Option<Node> {
        let at = |id: usize| self.graph.borrow().nodes[id];
        let Node::Cast(ty @ (Type::Uint(_) | Type::Int(_)), sum) = node else { return None };
        let Node::Sum(widened) = at(sum) else { return None };
        let Node::Widen(addend) = at(widened) else { return None };
        Some(Node::Sum(self.add(Node::Cast(ty, addend), place).id))
    }

    pub(crate) fn add_function(&self, function: impl Fn(f64) -> f64 + Send + Sync + 'static) -> usize {
        let functions = &mut self.graph.borrow_mut().functions;
        functions.push(Arc::new(function));
        functions.len() - 1
    }

    pub(crate) fn add(&self, node: Node, place: Place) -> Value<'_> {
        let node = self.wrapping_sum(node, place).unwrap_or(node);
        let id = *self.known.borrow_mut().entry(format!("{node:?}")).or_insert_with(|| {
            let mut graph = self.graph.borrow_mut();
            graph.nodes.push(node);
            graph.places.push(place);
            graph.nodes.len() - 1
        });
        Value { circuit: self, id }
    }
}

#[track_caller]
pub(crate) fn here() -> Place {
    Place::Source(Location::caller())
}
