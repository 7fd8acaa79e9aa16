//! Inputs as the command line declares them: `NAME[:DOMAIN][=VALUE,…]`.

use anyhow::{Context, bail, ensure};
use torusdrive::protocol::Torus;
use torusdrive::{Domain, Encoding, Plain, Type};
use torusdrive_formula::{Formula, Term, Unary};

/// An argument's name, its domain, and the text after its `=`.
pub fn split(argument: &str) -> anyhow::Result<(&str, Option<&str>, Option<&str>)> {
    let (left, right) =
        argument.split_once('=').map_or((argument, None), |(left, right)| (left, Some(right.trim())));
    let (name, domain) =
        left.split_once(':').map_or((left, None), |(name, domain)| (name, Some(domain.trim())));
    ensure!(is_name(name), "{argument:.60} does not start with a name; write x=3, x:u8=3 or x:-10..10=3");
    Ok((name.trim(), domain, right))
}

pub fn is_name(text: &str) -> bool {
    matches!(Formula::parse(text), Ok(Formula { term: Term::Name(name), .. }) if name == text.trim())
}

pub fn number(text: &str) -> anyhow::Result<Plain> {
    let (sign, size) = match Formula::parse(text.trim().trim_start_matches('+')).map(|formula| formula.term) {
        Ok(Term::Unary(Unary::Negate, size)) => (-1, Some(size.term)),
        size => (1, size.ok()),
    };
    match size {
        Some(Term::Integer(size)) if sign == 1 => Ok(size.into()),
        Some(Term::Integer(size)) => {
            Ok(0i128.checked_sub_unsigned(size).map_or(Plain::Real(-(size as f64)), Plain::Integer))
        }
        Some(Term::Real(size)) => Ok(Plain::Real(size * f64::from(sign))),
        _ => bail!("\"{:.40}\" is not a number", text.trim()),
    }
}

/// `LEAST..MOST` with both ends included, the same in `int(…)`, `bits`, or a type.
pub fn parse(text: &str, torus: Torus) -> anyhow::Result<Domain> {
    if text == "bits" {
        return Ok(Domain::Bits);
    }
    let integers = text.strip_prefix("int(").and_then(|rest| rest.strip_suffix(')'));
    let Some((least, most)) = integers.unwrap_or(text).split_once("..") else {
        return Ok(Domain::Typed(text.parse().context("a domain is a type, or a range such as -10..10")?));
    };
    let (least, most) = (number(least)?, number(most.trim_start_matches('='))?);
    ensure!(least.is_at_most(most), "the range {text} is empty; write the smaller end first");
    match (least.integer(), most.integer()) {
        _ if torus == Torus::Bits32 && integers.is_none() => Ok(Domain::Reals(least.real()..=most.real())),
        (Some(least), Some(most)) => Ok(Domain::Integers(least..=most)),
        _ if matches!(most, Plain::Huge(_)) => {
            bail!("a range must end below 2^127; for greater values, use the type u128")
        }
        _ => bail!("the range {text} is for integers, so its ends must be whole"),
    }
}

/// From `-range` to `range`.
pub fn within(range: f64, torus: Torus) -> anyhow::Result<Domain> {
    if torus == Torus::Bits32 {
        return Ok(Domain::Reals(-range..=range));
    }
    ensure!(
        range < 2f64.powi(53),
        "--range is exact only below 2^53; give each input a range, as in x:-9..9"
    );
    Ok(Domain::Integers(-range as i128..=range as i128))
}

/// The domain of an input that has none, where it must not depend on the values.
pub fn usual(torus: Torus) -> Domain {
    match torus {
        Torus::Bits32 => Domain::Typed(Type::Real(Encoding::PAPER)),
        _ => Domain::Integers(0..=255),
    }
}

/// How much of its values a guessed domain shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    /// Their size, to within a power of two.
    Size,
    /// Also their sign and their least size, which a quotient or a root may need.
    Narrow,
    /// For integers, also the greatest itself, which leaves room for results near the ends of 128 bits.
    Tight,
}

/// A domain that holds values that came without one.
pub fn guess(values: &[Plain], torus: Torus, fit: Fit) -> Domain {
    let (exact, narrow) = (torus != Torus::Bits32, fit != Fit::Size);

    let integers: Option<Vec<i128>> = values
        .iter()
        .map(|value| value.integer().filter(|_| exact || matches!(value, Plain::Integer(_))))
        .collect();
    if let Some(integers) = integers.as_ref().filter(|_| exact) {
        return guess_integers(integers, fit);
    }
    let reals = || values.iter().map(|value| value.real());
    let (least, most) = (reals().fold(f64::INFINITY, f64::min), reals().fold(f64::NEG_INFINITY, f64::max));
    // The power of two at or below a size. A logarithm would round near one.
    let floor = |size: f64| f64::from_bits(size.to_bits() & f64::INFINITY.to_bits());
    let top = match most.max(-least).abs() {
        0.0 => 1.0,
        // The domain of a power of two must not shrink to that one value.
        size if floor(size) == size && !narrow => size,
        size => (2.0 * floor(size)).max(size),
    };
    let below = |size: f64| floor(size).min(top / 2.0);
    let (least, most) = match narrow {
        true if least >= 0.0 => (below(least), top),
        true if most <= 0.0 => (-top, -below(-most)),
        _ => (-top, top),
    };
    match integers {
        Some(_) if top < 2f64.powi(52) => Domain::Integers(least.ceil() as i128..=most.floor() as i128),
        _ => Domain::Reals(least..=most),
    }
}

fn guess_integers(values: &[i128], fit: Fit) -> Domain {
    let (least, most) =
        (values.iter().copied().min().unwrap_or(0), values.iter().copied().max().unwrap_or(0));
    // All ones, in the fewest bits that hold these values beside a sign.
    let top = i128::MAX >> (most.max(!least).max(1).leading_zeros() - 1);
    let floor = |size: i128| size.checked_ilog2().map_or(0, |bits| 1 << bits);
    // One value alone would become a constant of the program, and leave the drive nothing to compute.
    Domain::Integers(match fit {
        Fit::Size if least >= 0 => 0..=top,
        Fit::Narrow if least >= 0 => floor(least).min(top - 1)..=top,
        Fit::Narrow if most < 0 => !top..=-floor(most.saturating_neg()).min(top),
        Fit::Size | Fit::Narrow => !top..=top,
        Fit::Tight => least.min(0)..=most.max(0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guess_holds_the_values_around_every_power_of_two() {
        let around = (0..=64).flat_map(|bits| [-1, 0, 1].map(|step| (1i128 << bits) + step));
        for value in around.flat_map(|value| [value, -value]).chain([i128::MIN, i128::MAX]) {
            for fit in [Fit::Size, Fit::Narrow, Fit::Tight] {
                let Domain::Integers(range) = guess(&[Plain::Integer(value)], Torus::Bits64, fit) else {
                    panic!()
                };
                assert!(range.contains(&value), "{range:?} lacks {value}");
                assert_eq!(
                    Type::holding(*range.start(), *range.end()),
                    Type::holding(value, value),
                    "{value}"
                );
                let real = Plain::Real(value as f64);
                assert!(guess(&[real], Torus::Bits32, fit).holds(real), "{real}");
            }
        }
    }
}
