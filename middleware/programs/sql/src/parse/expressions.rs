//! From the parser's expressions to ours.

use sqlparser::ast::{
    BinaryOperator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, ObjectNamePart,
    UnaryOperator, Value,
};
use torusdrive_compressed::Decimal;

use crate::expression::{Aggregate, Comparison, Expression, Operator};
use crate::{Error, invalid, unsupported};

const MAX_DEPTH: usize = 200;

pub(super) struct Reader<'a> {
    /// The name that may come before a column's.
    pub table: &'a str,
}

impl Reader<'_> {
    pub fn read(&self, expr: &Expr) -> Result<Expression, Error> {
        self.at_depth(expr, 0)
    }

    fn at_depth(&self, expr: &Expr, depth: usize) -> Result<Expression, Error> {
        if depth > MAX_DEPTH {
            return invalid(format!("an expression has over {MAX_DEPTH} operators in a chain"));
        }
        let apply = |operator, operands: &[&Expr]| self.apply(operator, operands, depth);
        let not =
            |negated, inner| if negated { Expression::Apply(Operator::Not, vec![inner]) } else { inner };
        Ok(match expr {
            Expr::Nested(inner) | Expr::UnaryOp { op: UnaryOperator::Plus, expr: inner } => {
                self.at_depth(inner, depth + 1)?
            }
            Expr::Identifier(name) => Expression::Column(name.value.to_ascii_lowercase()),
            Expr::CompoundIdentifier(names) => match &names[..] {
                [table, name] if table.value.eq_ignore_ascii_case(self.table) => {
                    Expression::Column(name.value.to_ascii_lowercase())
                }
                _ => {
                    return invalid(format!(
                        "{:.60} is not a column of {:.60}",
                        expr.to_string(),
                        self.table
                    ));
                }
            },
            Expr::Value(value) => literal(&value.value)?,
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } => Expression::Apply(
                Operator::Subtract,
                vec![Expression::integer(0), self.at_depth(expr, depth + 1)?],
            ),
            Expr::UnaryOp { op: UnaryOperator::Not, expr } => apply(Operator::Not, &[expr])?,
            Expr::BinaryOp { left, op, right } => apply(binary(op)?, &[left, right])?,
            Expr::IsNull(inner) => apply(Operator::IsNull, &[inner])?,
            Expr::IsNotNull(inner) => not(true, apply(Operator::IsNull, &[inner])?),
            Expr::Between { expr, negated, low, high } => {
                not(*negated, apply(Operator::Between, &[expr, low, high])?)
            }
            Expr::InList { expr, list, negated } => {
                not(*negated, apply(Operator::In, &Vec::from_iter([&**expr].into_iter().chain(list)))?)
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                let (null, branches) = (
                    Expr::value(Value::Null),
                    conditions.iter().flat_map(|one| [&one.condition, &one.result]),
                );
                let all = operand
                    .as_deref()
                    .into_iter()
                    .chain(branches)
                    .chain([else_result.as_deref().unwrap_or(&null)]);
                apply(
                    if operand.is_some() { Operator::Switch } else { Operator::Case },
                    &Vec::from_iter(all),
                )?
            }
            Expr::Function(function) => self.call(function, depth)?,
            Expr::Like { .. } | Expr::ILike { .. } => {
                return unsupported("LIKE; compare whole texts with =, < or BETWEEN");
            }
            Expr::Cast { .. } => return unsupported("CAST; for a quotient with decimals, multiply by 1.0"),
            other => return unsupported(format!("{:.60}", other.to_string())),
        })
    }

    fn apply(&self, operator: Operator, operands: &[&Expr], depth: usize) -> Result<Expression, Error> {
        use Operator::*;
        // Dialects differ in how they read such a chain.
        let is_infix = matches!(
            operator,
            Add | Subtract | Multiply | Divide | Remainder | Compare(_) | Between | In | IsNull
        );
        let chained = operands
            .iter()
            .take(if operator == In { 1 } else { 3 })
            .find(|operand| is_infix && is_test(operand));
        if let Some(test) = chained {
            return invalid(format!(
                "{:.60} is an operand of another operator; put it in brackets",
                test.to_string()
            ));
        }
        let operands = operands.iter().map(|operand| self.at_depth(operand, depth + 1));
        Ok(Expression::Apply(operator, operands.collect::<Result<_, _>>()?))
    }

    fn call(&self, function: &Function, depth: usize) -> Result<Expression, Error> {
        let ([ObjectNamePart::Identifier(name)], FunctionArguments::List(list)) =
            (&function.name.0[..], &function.args)
        else {
            return unsupported(format!("{:.60}", function.to_string()));
        };
        let (name, one) = (name.value.to_ascii_uppercase(), Expr::value(Value::Boolean(true)));
        let argument = |argument| match argument {
            &FunctionArg::Unnamed(FunctionArgExpr::Expr(ref expr)) => Ok(expr),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "COUNT" => Ok(&one),
            other => unsupported(format!("{:.60} as an argument of {name:.40}", other.to_string())),
        };
        let arguments = list.args.iter().map(argument).collect::<Result<Vec<_>, _>>()?;
        let shown: Vec<_> = list.args.iter().map(ToString::to_string).collect();
        match () {
            _ if function.over.is_some() => return unsupported("a window function (OVER)"),
            _ if list.duplicate_treatment.is_some() => {
                return unsupported(format!("DISTINCT or ALL in {name:.40}"));
            }
            _ if function.filter.is_some() => {
                return unsupported("FILTER; write CASE WHEN … THEN … END as the argument");
            }
            _ if function.to_string() != format!("{}({})", function.name, shown.join(", ")) => {
                return unsupported(format!("{:.60}", function.to_string()));
            }
            _ => {}
        }
        let aggregate =
            |kind| Ok(Expression::Aggregate(kind, self.at_depth(arguments[0], depth + 1)?.into()));
        let apply = |operator| self.apply(operator, &arguments, depth);
        match (name.as_str(), arguments.len()) {
            ("COUNT", 1) => aggregate(Aggregate::Count),
            ("SUM", 1) => aggregate(Aggregate::Sum),
            ("AVG", 1) => aggregate(Aggregate::Average),
            ("MIN", 1) => aggregate(Aggregate::Min),
            ("MAX", 1) => aggregate(Aggregate::Max),
            ("MIN" | "LEAST", 2..) => apply(Operator::Least),
            ("MAX" | "GREATEST", 2..) => apply(Operator::Greatest),
            ("ABS", 1) => apply(Operator::Abs),
            ("IIF", 3) => apply(Operator::Case),
            ("COALESCE", 2..) | ("IFNULL", 2) => apply(Operator::Coalesce),
            (_, count) => unsupported(format!(
                "the function {name:.40} with {count} argument{}; there are COUNT, SUM, AVG, MIN, MAX, ABS, IIF, COALESCE and IFNULL",
                if count == 1 { "" } else { "s" }
            )),
        }
    }
}

fn is_test(expr: &Expr) -> bool {
    match expr {
        Expr::BinaryOp { op, .. } => matches!(binary(op), Ok(Operator::Compare(_))),
        _ => {
            matches!(expr, Expr::IsNull(_) | Expr::IsNotNull(_) | Expr::Between { .. } | Expr::InList { .. })
        }
    }
}

fn binary(operator: &BinaryOperator) -> Result<Operator, Error> {
    Ok(match operator {
        BinaryOperator::Plus => Operator::Add,
        BinaryOperator::Minus => Operator::Subtract,
        BinaryOperator::Multiply => Operator::Multiply,
        BinaryOperator::Divide => Operator::Divide,
        BinaryOperator::Modulo => Operator::Remainder,
        BinaryOperator::And => Operator::And,
        BinaryOperator::Or => Operator::Or,
        BinaryOperator::Eq => Operator::Compare(Comparison::Equal),
        BinaryOperator::NotEq => Operator::Compare(Comparison::NotEqual),
        BinaryOperator::Lt => Operator::Compare(Comparison::Less),
        BinaryOperator::LtEq => Operator::Compare(Comparison::LessOrEqual),
        BinaryOperator::Gt => Operator::Compare(Comparison::Greater),
        BinaryOperator::GtEq => Operator::Compare(Comparison::GreaterOrEqual),
        other => return unsupported(format!("the operator {other}")),
    })
}

fn literal(value: &Value) -> Result<Expression, Error> {
    Ok(match value {
        Value::Number(digits, false) => match Decimal::parse(digits) {
            Some(value) => Expression::Number { value, is_real: digits.contains(['.', 'e', 'E']) },
            None => return invalid(format!("{digits:.60} has over 38 digits")),
        },
        // It is not written as a number, which GROUP BY would take for the place of a column.
        Value::Boolean(truth) => Expression::Apply(Operator::Not, vec![Expression::integer((!truth).into())]),
        Value::SingleQuotedString(text) => Expression::Text(text.clone()),
        Value::Null => Expression::Null,
        Value::Placeholder(name) => match name.strip_prefix(':') {
            Some(name) => Expression::Parameter(name.to_owned()),
            None => {
                return unsupported(format!("the parameter {name:.40}; write a colon and a name, as in :k"));
            }
        },
        other => return unsupported(format!("the value {:.60}", other.to_string())),
    })
}
