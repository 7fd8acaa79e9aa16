//! Inputs as the command line declares them: `NAME[:DOMAIN][=VALUE,…]`.

use anyhow::{Context, anyhow, bail, ensure};
use torusdrive::protocol::Torus;
use torusdrive::{Domain, Plain, Type};
use torusdrive_formula::{Formula, Term};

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
    let text = text.trim().replace('−', "-");
    let real = || text.parse().ok().filter(|value: &f64| value.is_finite()).map(Plain::Real);
    text.parse()
        .ok()
        .map(Plain::Integer)
        .or_else(real)
        .ok_or_else(|| anyhow!("\"{text:.40}\" is not a number"))
}

/// `LEAST..MOST` with both ends included, the same in `int(…)`, or a type.
pub fn parse(text: &str, torus: Torus) -> anyhow::Result<Domain> {
    let integers = text.strip_prefix("int(").and_then(|rest| rest.strip_suffix(')'));
    let Some((least, most)) = integers.unwrap_or(text).split_once("..") else {
        return Ok(Domain::Typed(text.parse().context("a domain is a type, or a range such as -10..10")?));
    };
    let (least, most) = (number(least)?, number(most.trim_start_matches('='))?);
    ensure!(least.real() <= most.real(), "the range {text} is empty");
    match (least.integer(), most.integer()) {
        _ if torus == Torus::Bits32 && integers.is_none() => Ok(Domain::Reals(least.real()..=most.real())),
        (Some(least), Some(most)) => Ok(Domain::Integers(least..=most)),
        _ => bail!("the range {text} is for integers, so its ends must be whole"),
    }
}

/// From `-range` to `range`.
pub fn within(range: f64, torus: Torus) -> Domain {
    match torus {
        Torus::Bits32 => Domain::Reals(-range..=range),
        _ => Domain::Integers(-range as i128..=range as i128),
    }
}

/// A domain for values that came without one. It shows their size to within a power of two, and if it is `narrow`
/// also their sign and their least size, which a quotient or a root may need.
pub fn guess(values: &[Plain], torus: Torus, narrow: bool) -> Domain {
    let reals = || values.iter().map(|value| value.real());
    let (least, most) = (reals().fold(f64::INFINITY, f64::min), reals().fold(f64::NEG_INFINITY, f64::max));
    let exact = torus != Torus::Bits32;
    let top = match most.max(-least) {
        0.0 => 1.0,
        size if exact => (size + 1.0).log2().ceil().exp2() - f64::from(least >= 0.0),
        // The domain of a power of two must not shrink to that one value.
        size if narrow => (size.log2().floor() + 1.0).exp2(),
        size => size.log2().ceil().exp2(),
    };
    let below = |size: f64| if size == 0.0 { 0.0 } else { size.log2().floor().exp2().min(top / 2.0) };
    let (least, most) = match narrow {
        true if least >= 0.0 => (below(least), top),
        true if most <= 0.0 => (-top, -below(-most)),
        _ if exact && least >= 0.0 => (0.0, top),
        _ => (-top, top),
    };
    let integers: Option<Vec<i128>> = values
        .iter()
        .map(|value| value.integer().filter(|_| exact || matches!(value, Plain::Integer(_))))
        .collect();
    match integers {
        // Past 2^53, doubles cannot tell 2^k from 2^k - 1.
        Some(all) if exact && top > 2f64.powi(52) => {
            let all =
                Type::holding(all.iter().copied().min().unwrap_or(0), all.iter().copied().max().unwrap_or(0));
            let widest = all.and_then(|ty| ty.integers()).unwrap_or(0..=u64::MAX.into());
            Domain::Integers(if narrow {
                (least as i128).max(*widest.start())..=*widest.end()
            } else {
                widest
            })
        }
        Some(_) if top < 2f64.powi(100) => Domain::Integers(least.ceil() as i128..=most.floor() as i128),
        _ => Domain::Reals(least..=most),
    }
}

pub fn holds(domain: &Domain, value: Plain) -> bool {
    match domain.bounds() {
        Some((Plain::Integer(least), Plain::Integer(most))) => {
            value.integer().is_some_and(|v| (least..=most).contains(&v))
        }
        Some((least, most)) => (least.real()..=most.real()).contains(&value.real()),
        None => false,
    }
}

/// As [`parse`] reads it.
pub fn show(domain: &Domain, torus: Torus) -> String {
    match (domain, domain.bounds()) {
        (Domain::Typed(ty), _) => ty.to_string(),
        (Domain::Integers(_), Some((least, most))) if torus == Torus::Bits32 => {
            format!("int({least}..{most})")
        }
        (_, Some((least, most))) => format!("{least}..{most}"),
        _ => "nothing".to_owned(),
    }
}
