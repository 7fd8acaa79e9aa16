//! What a program takes and gives.

use std::collections::HashSet;

use torusdrive_crypto::{Domain, ErrorBound, Type};
use torusdrive_protocol::DataId;

use crate::{Error, Parts, Program};

const MAX_NAME_BYTES: usize = 255;

/// A value that a program takes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Input {
    /// Its name, for people.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// The first of the registers that hold its samples. In a fold it is 0, and means nothing.
    pub register: DataId,
    /// The values that the program is right for.
    pub domain: Domain,
    /// For a real, the deviation of the noise that the program allows for, where 0 is that of encryption. With none,
    /// the program takes any.
    pub noise: Option<f64>,
    /// In a fold, whether its column has one row, which the program fetches once and uses for every row.
    pub is_single: bool,
}

/// A value that a program gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// Its name, for people.
    pub name: String,
    /// Its type.
    pub ty: Type,
    /// The values that it can have.
    pub domain: Domain,
    /// For a real, its error if the inputs have the noise that they allow for.
    pub error: Option<ErrorBound>,
}

impl Input {
    /// An input that takes any value of its type, with any noise.
    pub fn new(name: impl Into<String>, ty: Type, register: DataId) -> Self {
        Self { name: name.into(), ty, register, domain: Domain::Typed(ty), noise: None, is_single: false }
    }

    /// The registers that hold its samples in a plain program, lowest block first.
    pub fn registers(&self) -> impl Iterator<Item = DataId> + use<> {
        (self.register.0..=u32::MAX).take(self.ty.samples()).map(DataId)
    }
}

impl Output {
    /// An output that may be any value of its type, and has no error bound.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty, domain: Domain::Typed(ty), error: None }
    }
}

impl Program {
    /// Says why an input or an output cannot have this name, if it cannot.
    pub fn check_name(name: &str) -> Result<(), String> {
        match name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
            true => Err(format!("name has a control character or over {MAX_NAME_BYTES} bytes")),
            false => Ok(()),
        }
    }
}

pub(crate) fn check_count(what: &str, count: usize, least: usize, most: usize) -> Result<(), Error> {
    match (least..=most).contains(&count) {
        true => Ok(()),
        false => Err(Error::Invalid(format!("has {count} {what}, not {least} to {most}"))),
    }
}

/// Checks the inputs and outputs, and gives them the one form that files keep.
pub(crate) fn settle(parts: &mut Parts) -> Result<(), Error> {
    let inputs: Vec<_> = parts.inputs.iter().map(|input| (&input.name, input.ty)).collect();
    let outputs: Vec<_> = parts.outputs.iter().map(|output| (&output.name, output.ty)).collect();
    for (what, values) in [("input", inputs), ("output", outputs)] {
        check_count(&format!("{what}s"), values.len(), 1, Program::MAX_OPERANDS)?;
        let mut names = HashSet::new();
        for (name, ty) in values {
            Program::check_name(name)
                .map_err(|reason| Error::Invalid(format!("has an {what} whose {reason}")))?;
            if !names.insert(name) {
                return Err(Error::Invalid(format!("has two {what}s named \"{name}\"")));
            }
            if Type::decode(ty.encode())?.torus() != parts.key_set.torus {
                return Err(torusdrive_crypto::Error::WrongTorus { ty, key_set: parts.key_set }.into());
            }
        }
    }
    for Output { name, ty, domain, error } in &mut parts.outputs {
        settle_value(name, *ty, domain, *error)?;
    }
    for input in &mut parts.inputs {
        let error = input.noise.map(|deviation| ErrorBound { deviation, ..ErrorBound::default() });
        settle_value(&input.name, input.ty, &mut input.domain, error)?;
        input.is_single &= parts.folds.is_some();
        if parts.folds.is_some() {
            input.register = DataId(0);
        }
    }
    Ok(())
}

fn settle_value(name: &str, ty: Type, domain: &mut Domain, error: Option<ErrorBound>) -> Result<(), Error> {
    let wrong = |what: String| Error::Invalid(format!("has a wrong {what}"));
    *domain =
        domain.clone().for_type(ty).map_err(|reason| wrong(format!("domain for \"{name}\": {reason}")))?;
    match error.is_none_or(|error| error.is_valid() && matches!(ty, Type::Real(_))) {
        true => Ok(()),
        false => Err(wrong(format!(
            "noise for \"{name}\": only a real has one, and it is finite and not negative"
        ))),
    }
}
