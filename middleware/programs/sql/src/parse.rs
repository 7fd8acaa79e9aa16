//! From SQL to a query. It names the first part that a drive cannot compute.

mod expressions;

use std::cell::Cell;

use sqlparser::ast::{
    self, Expr, GroupByExpr, LimitClause, OrderByKind, SelectItem, SetExpr, Statement, TableFactor,
    TableWithJoins, WildcardAdditionalOptions,
};
use sqlparser::dialect::{Dialect, SQLiteDialect};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, Tokenizer};

use self::expressions::Reader;
use crate::expression::Expression;
use crate::{Error, Item, Query, invalid, unsupported};

/// It bounds the depth of the parser's tree.
const MAX_TOKENS: usize = 4096;

/// SQLite's names and quotes. The parser can try exponentially many readings of wrong SQL, so this counts its steps.
#[derive(Debug)]
struct Counted(Cell<usize>);

impl Dialect for Counted {
    fn is_delimited_identifier_start(&self, c: char) -> bool {
        SQLiteDialect {}.is_delimited_identifier_start(c)
    }

    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_'
    }

    fn is_identifier_part(&self, c: char) -> bool {
        c.is_alphanumeric() || c == '_'
    }

    fn supports_filter_during_aggregation(&self) -> bool {
        true
    }

    fn parse_prefix(&self, _: &mut Parser) -> Option<Result<Expr, ParserError>> {
        (self.0.replace(self.0.get() + 1) > 16 * MAX_TOKENS)
            .then_some(Err(ParserError::RecursionLimitExceeded))
    }
}

impl Query {
    /// Reads one `SELECT`.
    pub fn parse(sql: &str) -> Result<Self, Error> {
        let too_long =
            || invalid(format!("a query has at most {} bytes and {MAX_TOKENS} tokens", Self::MAX_BYTES));
        if sql.len() > Self::MAX_BYTES {
            return too_long();
        }
        let dialect = Counted(Cell::new(0));
        let tokens = Tokenizer::new(&dialect, sql)
            .tokenize_with_location()
            .map_err(|error| Error::Syntax(error.to_string()))?;
        let words: Vec<_> = tokens
            .iter()
            .map(|one| &one.token)
            .filter(|token| !matches!(token, Token::Whitespace(_)))
            .collect();
        if words.len() > MAX_TOKENS {
            return too_long();
        }
        // The parser would read the letters in 10k or 1_000 as an alias.
        if let Some([number, word]) = tokens
            .windows(2)
            .find(|two| matches!((&two[0].token, &two[1].token), (Token::Number(..), Token::Word(_))))
        {
            return Err(Error::Syntax(format!("{:.40} is not a number", format!("{number}{word}"))));
        }
        check_outline(&words)?;
        let statements = Parser::new(&dialect).with_tokens_with_locations(tokens).parse_statements();
        match &statements.map_err(syntax)?[..] {
            [Statement::Query(query)] => read(query),
            _ => unsupported("several statements"),
        }
    }
}

/// Refuses other statements and nested queries before the parser sees them.
fn check_outline(words: &[&Token]) -> Result<(), Error> {
    let is = |token: &Token, word: &str| matches!(token, Token::Word(found) if found.quote_style.is_none() && found.value.eq_ignore_ascii_case(word));
    let Some((first, rest)) = words.split_first() else {
        return Err(Error::Syntax("it is empty".to_owned()));
    };
    if !is(first, "SELECT") {
        return unsupported(format!("{:.40} at its start; it must start with SELECT", first.to_string()));
    }
    if let Some(word) = ["UNION", "INTERSECT", "EXCEPT", "JOIN", "ISNULL", "NOTNULL"]
        .iter()
        .find(|word| rest.iter().any(|token| is(token, word)))
    {
        return unsupported(*word);
    }
    if rest.windows(2).any(|two| two[0] == &Token::SemiColon && two[1] != &Token::SemiColon) {
        return unsupported("several statements");
    }
    if rest.windows(2).any(|two| is(two[0], "FROM") && two[1] == &Token::LParen)
        || rest.iter().any(|token| is(token, "SELECT"))
    {
        return unsupported("a subquery");
    }
    Ok(())
}

fn syntax(error: ParserError) -> Error {
    match error {
        ParserError::TokenizerError(reason) | ParserError::ParserError(reason) => Error::Syntax(reason),
        ParserError::RecursionLimitExceeded => Error::Invalid("the query is nested too deeply".to_owned()),
    }
}

fn read(query: &ast::Query) -> Result<Query, Error> {
    let SetExpr::Select(select) = &*query.body else { return unsupported("anything but one SELECT") };
    if select.distinct.is_some() {
        return unsupported("DISTINCT; GROUP BY does the same over a small domain");
    }
    let (table, alias) = table_of(&select.from)?;
    let reader = Reader { table: alias.unwrap_or(table) };
    let optional = |expr: &Option<Expr>| expr.as_ref().map(|expr| reader.read(expr)).transpose();
    let item = |item: &SelectItem| match item {
        SelectItem::UnnamedExpr(expr) => Ok(Item::One(reader.read(expr)?, expr.to_string(), false)),
        SelectItem::ExprWithAlias { expr, alias } => {
            Ok(Item::One(reader.read(expr)?, alias.value.clone(), true))
        }
        SelectItem::Wildcard(options) if *options == WildcardAdditionalOptions::default() => Ok(Item::All),
        other => unsupported(format!("{:.60}; write * or the columns' names", other.to_string())),
    };
    let groups = match &select.group_by {
        GroupByExpr::Expressions(groups, modifiers) if modifiers.is_empty() => groups,
        other => return unsupported(format!("{:.60}", other.to_string())),
    };
    let read = Query {
        table: table.to_owned(),
        items: select.projection.iter().map(item).collect::<Result<_, _>>()?,
        filter: optional(&select.selection)?,
        groups: groups.iter().map(|group| reader.read(group)).collect::<Result<_, _>>()?,
        having: optional(&select.having)?,
        order: order_of(query, &reader)?,
        takes_first: takes_first(query, &reader)?,
    };
    check_nothing_else(query, select).map(|()| read)
}

/// The name of the only table, and its alias.
fn table_of(from: &[TableWithJoins]) -> Result<(&str, Option<&str>), Error> {
    let [only] = from else {
        return if from.is_empty() {
            invalid("the query names no table; add FROM and its name")
        } else {
            unsupported("several tables")
        };
    };
    if let TableFactor::Table { name, alias, .. } = &only.relation
        && let [ast::ObjectNamePart::Identifier(name)] = &name.0[..]
        && only.to_string()
            == alias.as_ref().map_or(name.to_string(), |alias| format!("{name} AS {}", alias.name))
    {
        return Ok((&name.value, alias.as_ref().map(|alias| alias.name.value.as_str())));
    }
    unsupported(format!("FROM {:.60}; give only a table's name", only.to_string()))
}

fn order_of(query: &ast::Query, reader: &Reader) -> Result<Vec<Expression>, Error> {
    let Some(order) = &query.order_by else { return Ok(Vec::new()) };
    match &order.kind {
        OrderByKind::Expressions(keys) if keys.iter().all(|key| key.options.asc != Some(false)) => {
            keys.iter().map(|key| reader.read(&key.expr)).collect()
        }
        _ => unsupported(crate::compiled::ORDER),
    }
}

fn takes_first(query: &ast::Query, reader: &Reader) -> Result<bool, Error> {
    match &query.limit_clause {
        None => Ok(false),
        Some(LimitClause::LimitOffset { limit: Some(limit), offset: None, limit_by })
            if limit_by.is_empty() && reader.read(limit) == Ok(Expression::integer(1)) =>
        {
            Ok(true)
        }
        Some(other) => unsupported(format!("{:.60}; the only limit is LIMIT 1", other.to_string().trim())),
    }
}

/// The parser knows many dialects' clauses. None may pass unseen, so the clauses that were read must make up the whole.
fn check_nothing_else(query: &ast::Query, select: &ast::Select) -> Result<(), Error> {
    let items: Vec<_> = select.projection.iter().map(ToString::to_string).collect();
    let mut known = format!("SELECT {} FROM {}", items.join(", "), select.from[0]);
    known.extend(select.selection.iter().map(|filter| format!(" WHERE {filter}")));
    if !matches!(&select.group_by, GroupByExpr::Expressions(groups, _) if groups.is_empty()) {
        known += &format!(" {}", select.group_by);
    }
    known.extend(select.having.iter().map(|having| format!(" HAVING {having}")));
    known.extend(query.order_by.iter().map(|order| format!(" {order}")));
    known.extend(query.limit_clause.iter().map(ToString::to_string));
    let whole = query.to_string();
    let same = whole.split(' ').zip(known.split(' ')).take_while(|(a, b)| a == b).count();
    if whole == known {
        Ok(())
    } else {
        unsupported(format!("{:.40}", Vec::from_iter(whole.split(' ').skip(same).take(2)).join(" ")))
    }
}
