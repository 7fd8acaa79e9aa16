//! Arithmetic formulas, as the assembler and the compiler read them.

mod evaluate;
mod operators;
mod parse;
mod tokens;

pub use evaluate::{FUNCTIONS, function};
pub use operators::{Binary, Unary};
pub use tokens::is_in_name;

/// A formula, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub struct Formula {
    /// What it is.
    pub term: Term,
    /// Where its operator, name or number starts, in characters from 1.
    pub column: usize,
}

/// The outermost step of a formula.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    /// A number with no point and no exponent, or a whole one that is too large to trust to a double.
    Integer(u128),
    /// Any other number. It is finite.
    Real(f64),
    /// A variable or a named constant.
    Name(String),
    /// An operator before its operand.
    Unary(Unary, Box<Formula>),
    /// An operator between its operands.
    Binary(Binary, Box<Formula>, Box<Formula>),
    /// A function with its arguments.
    Call(String, Vec<Formula>),
}

/// A formula that cannot be read or evaluated.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("column {column}: {reason}")]
pub struct Error {
    /// Where, in characters from 1.
    pub column: usize,
    /// Why.
    pub reason: String,
}

impl Error {
    fn at<T>(column: usize, reason: impl Into<String>) -> Result<T, Self> {
        Err(Self { column, reason: reason.into() })
    }
}
