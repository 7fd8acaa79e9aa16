//! Compiles a `SELECT` over one compressed table to programs for a drive. `docs/reference/queries.md` lists the SQL.
//!
//! [`Query::parse`] needs only the text. [`Query::compile`] also takes the table's public layout, and never a parameter's
//! value, so a program cannot depend on one.

mod answer;
mod compiled;
mod expression;
mod lowering;
mod parse;
mod scalar;

pub use compiled::{CompiledQuery, Options, Source, Step};

use crate::expression::Expression;

/// A `SELECT` that has only what a drive can compute.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    table: String,
    items: Vec<Item>,
    filter: Option<Expression>,
    groups: Vec<Expression>,
    having: Option<Expression>,
    order: Vec<Expression>,
    /// Whether it has `LIMIT 1`.
    takes_first: bool,
}

/// An entry of the `SELECT` list.
#[derive(Clone, Debug, PartialEq)]
enum Item {
    All,
    /// With its alias or else its text, and whether that is an alias.
    One(Expression, String, bool),
}

/// A query that cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum Error {
    #[error("the query is not SQL: {0}")]
    Syntax(String),
    #[error("a query cannot have {0}")]
    Unsupported(String),
    #[error("{0}")]
    Invalid(String),
}

impl Query {
    /// The most bytes in a query.
    pub const MAX_BYTES: usize = 64 << 10;
    /// The most groups.
    pub const MAX_GROUPS: usize = 256;

    /// The name of its table.
    pub fn table(&self) -> &str {
        &self.table
    }
}

impl From<torusdrive_compressed::Error> for Error {
    fn from(error: torusdrive_compressed::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

fn unsupported<T>(what: impl Into<String>) -> Result<T, Error> {
    Err(Error::Unsupported(what.into()))
}

fn invalid<T>(reason: impl Into<String>) -> Result<T, Error> {
    Err(Error::Invalid(reason.into()))
}
