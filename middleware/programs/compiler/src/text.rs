//! From a formula to a circuit's nodes.

use torusdrive_crypto::{Plain, Type};
use torusdrive_formula::{self as formula, Binary, Formula, Term, Unary};

use crate::graph::{Bits, Id, Node};
use crate::{Circuit, Error, Place, Value};

/// The calls that are not functions of one real number.
const SPECIAL: &str = "min, max, xor, pow, clamp, select, within, sum, mean, rotate_left, rotate_right, count_ones, \
                       leading_zeros, trailing_zeros, overflows, and types such as u8";

impl Circuit {
    /// The value of a formula in the inputs, outputs and names that are declared so far, such as `max(x*y, 0) + 1`.
    pub fn parse(&self, text: &str) -> Result<Value<'_>, Error> {
        self.parse_after(0, text)
    }

    /// The same for a part of a longer text. Its columns count on from so many characters that come before it.
    pub fn parse_after(&self, before: usize, text: &str) -> Result<Value<'_>, Error> {
        let index = self.formulas.replace(self.formulas.get() + 1);
        let reader = Reader { circuit: self, index, before, text: text.chars().collect() };
        let formula = Formula::parse(text).map_err(|error| reader.refuse(error.column, error.reason))?;
        Ok(Value { circuit: self, id: reader.read(&formula)? })
    }
}

struct Reader<'c> {
    circuit: &'c Circuit,
    index: usize,
    before: usize,
    text: Vec<char>,
}

impl Reader<'_> {
    /// Walks the tree with a stack of its own, since a long sum is a deep one.
    fn read(&self, whole: &Formula) -> Result<Id, Error> {
        let (mut to_do, mut done) = (vec![(whole, false)], Vec::new());
        while let Some((formula, ready)) = to_do.pop() {
            let parts: Vec<&Formula> = match &formula.term {
                Term::Unary(_, a) => vec![a],
                Term::Binary(_, a, b) => vec![a, b],
                Term::Call(_, arguments) => arguments.iter().collect(),
                _ => vec![],
            };
            if ready {
                let operands = done.split_off(done.len() - parts.len());
                let (id, column) = (self.add(self.node(formula, &operands)?, formula.column), formula.column);
                if matches!(formula.term, Term::Binary(Binary::Power, ..))
                    && self.text.get(column - 1) == Some(&'^')
                {
                    self.circuit.graph.borrow_mut().carets.entry(id).or_insert(self.place(column));
                }
                done.push(id);
            } else {
                to_do.push((formula, true));
                to_do.extend(parts.into_iter().rev().map(|part| (part, false)));
            }
        }
        Ok(done[0])
    }

    fn node(&self, formula: &Formula, operands: &[Id]) -> Result<Node, Error> {
        Ok(match &formula.term {
            Term::Integer(value) => Node::Constant((*value).into()),
            Term::Real(value) => Node::Constant(Plain::Real(*value)),
            Term::Name(name) => self.named(name, formula)?,
            Term::Unary(operator, _) => match (operator, self.constant(operands[0])) {
                (Unary::Negate, Some(Plain::Integer(value))) if value > i128::MIN => {
                    Node::Constant(Plain::Integer(-value))
                }
                (Unary::Negate, Some(Plain::Huge(value))) if value == 1 << 127 => {
                    Node::Constant(i128::MIN.into())
                }
                (Unary::Negate, Some(Plain::Real(value))) => Node::Constant(Plain::Real(-value)),
                _ => Node::Unary(*operator, operands[0]),
            },
            Term::Binary(operator, ..) => Node::Binary(*operator, operands[0], operands[1]),
            Term::Call(name, _) => self.call(name, operands, formula.column)?,
        })
    }

    fn named(&self, name: &str, formula: &Formula) -> Result<Node, Error> {
        let graph = self.circuit.graph.borrow();
        let output = self.circuit.named_values.borrow().get(name).map(|&id| graph.nodes[id]);
        let input = graph.inputs.iter().position(|input| input.name == name).map(Node::Input);
        let constant = || formula.evaluate(&|_| None).ok().map(|value| Node::Constant(Plain::Real(value)));
        let unknown = || self.refuse(formula.column, format!("{name:.40} is not one of the inputs"));
        output.or(input).or_else(constant).ok_or_else(unknown)
    }

    fn call(&self, name: &str, operands: &[Id], column: usize) -> Result<Node, Error> {
        let one = || self.arguments(name, operands, column).map(|[only]| only);
        let three = || self.arguments::<3>(name, operands, column);
        if let Some(&function) = self.circuit.named_functions.borrow().get(name) {
            return Ok(Node::Function(function, one()?));
        }
        Ok(match name {
            "abs" => Node::Abs(one()?),
            "count_ones" => Node::Count(Bits::Ones, one()?),
            "leading_zeros" => Node::Count(Bits::LeadingZeros, one()?),
            "trailing_zeros" => Node::Count(Bits::TrailingZeros, one()?),
            "overflows" => match self.circuit.graph.borrow().nodes[one()?] {
                Node::Binary(operator @ (Binary::Add | Binary::Subtract | Binary::Multiply), a, b) => {
                    Node::Overflows(operator, a, b)
                }
                _ => {
                    return Err(self.refuse(
                        column,
                        "overflows takes a sum, a difference or a product, as in overflows(x + y)",
                    ));
                }
            },
            "rotate_left" | "rotate_right" => {
                let [value, amount] = self.arguments(name, operands, column)?;
                Node::Rotate { left: name == "rotate_left", value, amount }
            }
            "relu" => Node::Binary(Binary::Max, one()?, self.add(Node::Constant(Plain::Integer(0)), column)),
            "sum" => Node::Sum(self.add(Node::Widen(one()?), column)),
            "mean" => {
                let sum = self.add(Node::Sum(self.add(Node::Widen(one()?), column)), column);
                Node::Binary(Binary::Divide, sum, self.add(Node::Rows, column))
            }
            "select" | "if" => three().map(|[condition, yes, no]| Node::Select(condition, yes, no))?,
            "pow" => {
                self.arguments(name, operands, column).map(|[a, b]| Node::Binary(Binary::Power, a, b))?
            }
            "clamp" => {
                let [value, least, most] = three()?;
                Node::Binary(Binary::Min, self.add(Node::Binary(Binary::Max, value, least), column), most)
            }
            "within" => {
                let [value, least, most] = three()?;
                let bounds = self.constant(least).zip(self.constant(most));
                let (least, most) =
                    bounds.ok_or_else(|| self.refuse(column, "within's bounds must be numbers"))?;
                Node::Within(least, most, value)
            }
            _ => match (name.parse::<Type>(), formula::function(name)) {
                (Ok(ty), _) => Node::Cast(ty, one()?),
                (_, Some(function)) => {
                    self.circuit.define(name, function);
                    return self.call(name, operands, column);
                }
                _ => {
                    let known = formula::FUNCTIONS.join(", ");
                    return Err(self.refuse(
                        column,
                        format!("there is no function {name:.40}; there are {known}, {SPECIAL}"),
                    ));
                }
            },
        })
    }

    fn arguments<const N: usize>(
        &self,
        name: &str,
        operands: &[Id],
        column: usize,
    ) -> Result<[Id; N], Error> {
        let plural = if N == 1 { "" } else { "s" };
        let wrong =
            |_| self.refuse(column, format!("{name} takes {N} argument{plural}, not {}", operands.len()));
        operands.try_into().map_err(wrong)
    }

    fn constant(&self, id: Id) -> Option<Plain> {
        if let Node::Constant(value) = self.circuit.graph.borrow().nodes[id] { Some(value) } else { None }
    }

    fn add(&self, node: Node, column: usize) -> Id {
        self.circuit.add(node, self.place(column)).id
    }

    fn refuse(&self, column: usize, reason: impl Into<String>) -> Error {
        Error::Invalid { place: self.place(column), reason: reason.into() }
    }

    fn place(&self, column: usize) -> Place {
        Place::Formula { index: self.index, column: self.before + column }
    }
}
