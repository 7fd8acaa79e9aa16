//! The expressions that a query can have.

use torusdrive_compressed::Decimal;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expression {
    /// In lower case.
    Column(String),
    Parameter(String),
    /// It is real if it was written with a point or an exponent.
    Number {
        value: Decimal,
        is_real: bool,
    },
    Text(String),
    Null,
    Apply(Operator, Vec<Expression>),
    /// `COUNT(*)` counts a constant.
    Aggregate(Aggregate, Box<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Abs,
    Compare(Comparison),
    /// The subject, and then the two ends.
    Between,
    /// The subject, and then the list.
    In,
    IsNull,
    Not,
    And,
    Or,
    /// A condition and a value for each `WHEN`, and then the value of `ELSE`.
    Case,
    /// The same after a subject, with which each condition is compared.
    Switch,
    Coalesce,
    Least,
    Greatest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aggregate {
    Count,
    Sum,
    Average,
    Min,
    Max,
}

impl Expression {
    pub fn integer(value: i128) -> Self {
        Self::Number { value: Decimal::new(value, 0), is_real: false }
    }

    /// Whether it, or any part of it, passes a test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::Apply(_, operands) => operands.iter().any(|operand| operand.any(test)),
                Self::Aggregate(_, operand) => operand.any(test),
                _ => false,
            }
    }

    pub fn has_aggregate(&self) -> bool {
        self.any(&|part| matches!(part, Self::Aggregate(..)))
    }
}
