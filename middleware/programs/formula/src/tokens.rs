//! Cuts a formula into numbers, names and signs.

use crate::{Error, Term};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A number or a name.
    Atom(Term),
    /// In its ASCII spelling.
    Sign(&'static str),
    /// `²` or `³`.
    Exponent(u128),
    End,
}

pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub column: usize,
}

/// Whole numbers from here on are kept as integers, since the next double may be whole too.
const LARGE: f64 = (1u64 << 51) as f64;

/// Each sign, and then its other spellings. A sign comes before any that it starts with.
const SIGNS: &[&[&str]] = &[
    &["^", "**"],
    &["<<"],
    &[">>"],
    &["<=", "≤"],
    &[">=", "≥"],
    &["=="],
    &["!=", "≠"],
    &["&&"],
    &["||"],
    &["+"],
    &["-", "−", "–", "‑"],
    &["*", "×", "·", "⋅", "∗"],
    &["/", "÷", "∕"],
    &["%"],
    &["<"],
    &[">"],
    &["&"],
    &["|"],
    &["!"],
    &["?"],
    &[":"],
    &[","],
    &["("],
    &[")"],
];

/// Whether a name may have this character. It cannot start with a digit.
pub fn is_in_name(c: char) -> bool {
    c.is_alphabetic() || c.is_ascii_digit() || c == '_' || ('₀'..='₉').contains(&c)
}

/// The tokens, of which the last is `End`.
pub(crate) fn cut(mut rest: &str) -> Result<Vec<Token<'_>>, Error> {
    let (mut tokens, mut column) = (Vec::new(), 1);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if !first.is_whitespace() {
            let kind;
            (kind, length) = token(first, rest).or_else(|reason| Error::at(column, reason))?;
            tokens.push(Token { kind, text: &rest[..length], column });
        }
        column += rest[..length].chars().count();
        rest = &rest[length..];
    }
    tokens.push(Token { kind: Kind::End, text: "", column });
    Ok(tokens)
}

fn token(first: char, rest: &str) -> Result<(Kind, usize), String> {
    if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
        return number(rest).map(|(term, length)| (Kind::Atom(term), length));
    }
    if is_in_name(first) {
        let length = span(rest, is_in_name);
        return Ok((Kind::Atom(Term::Name(rest[..length].to_owned())), length));
    }
    for spellings in SIGNS {
        if let Some(spelling) = spellings.iter().find(|&spelling| rest.starts_with(spelling)) {
            return Ok((Kind::Sign(spellings[0]), spelling.len()));
        }
    }
    match first {
        '²' => Ok((Kind::Exponent(2), first.len_utf8())),
        '³' => Ok((Kind::Exponent(3), first.len_utf8())),
        '=' => Err("a formula cannot have `=`; write == to compare".to_owned()),
        _ => Err(format!("a formula cannot have `{}`", first.escape_debug())),
    }
}

fn span(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn number(rest: &str) -> Result<(Term, usize), String> {
    let radix = match rest.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'b' | b'B', ..] => 2,
        _ => 10,
    };
    let decimal = |from: usize| from + span(&rest[from..], |c| c.is_ascii_digit() || c == '_' || c == '.');
    let length = match rest.as_bytes()[decimal(0)..] {
        _ if radix != 10 => span(rest, is_in_name),
        [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => {
            decimal(decimal(0) + 2)
        }
        _ => decimal(0),
    };
    let (text, digits) = (&rest[..length], rest[..length].replace('_', ""));
    let term = match radix {
        10 if digits.contains(['.', 'e', 'E']) => fractional(&digits),
        10 => digits.parse().ok().map(Term::Integer),
        _ => u128::from_str_radix(&digits[2..], radix).ok().map(Term::Integer),
    };
    term.map(|term| (term, length)).ok_or_else(|| format!("`{text:.40}` is not a number, or is too large"))
}

/// A number with a point or an exponent. A double must neither round a whole number, nor make one of a fraction.
fn fractional(text: &str) -> Option<Term> {
    let value = text.parse().ok().filter(|value: &f64| value.is_finite())?;
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let significant = digits.trim_end_matches('0');
    // The number is `significant` times 10 to this power.
    let power = i64::from(exponent.parse::<i32>().ok()?) + whole.len() as i64 - significant.len() as i64;
    let exact = || significant.parse::<u128>().ok()?.checked_mul(10u128.checked_pow(power.try_into().ok()?)?);
    Some(match power {
        _ if value.fract() != 0.0 || significant.is_empty() => Term::Real(value),
        ..0 => Term::Real(value.next_up()),
        _ if value < LARGE => Term::Real(value),
        _ => exact().map_or(Term::Real(value), Term::Integer),
    })
}
