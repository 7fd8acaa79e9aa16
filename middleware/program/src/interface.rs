//! What a program takes and gives.

use std::collections::HashSet;

use torusdrive_crypto::{Plain, Type};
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
    /// The least and the most that the program is right for, if that is less than the whole type.
    pub bounds: Option<(Plain, Plain)>,
}

/// A value that a program gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// Its name, for people.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

impl Input {
    /// An input without bounds.
    pub fn new(name: impl Into<String>, ty: Type, register: DataId) -> Self {
        Self { name: name.into(), ty, register, bounds: None }
    }

    /// The registers that hold its samples in a plain program, lowest block first.
    pub fn registers(&self) -> impl Iterator<Item = DataId> + use<> {
        (self.register.0..=u32::MAX).take(self.ty.samples()).map(DataId)
    }

    /// Its bounds as values of its own type, or why they are not.
    pub fn typed_bounds(&self) -> Result<Option<(Plain, Plain)>, String> {
        let Some((least, most)) = self.bounds else { return Ok(None) };
        let typed = match self.ty.integers() {
            Some(all) => (least.integer().zip(most.integer()))
                .filter(|(least, most)| least <= most && all.contains(least) && all.contains(most))
                .map(|(least, most)| (least.into(), most.into())),
            None => Some((least.real(), most.real()))
                .filter(|(least, most)| least <= most && least.is_finite() && most.is_finite())
                .map(|(least, most)| (least.into(), most.into())),
        };
        typed.map(Some).ok_or_else(|| format!("{least} to {most} is not a range of {} values", self.ty))
    }
}

impl Output {
    /// An output.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), ty }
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
    for input in &mut parts.inputs {
        let wrong = |reason| Error::Invalid(format!("has wrong bounds for \"{}\": {reason}", input.name));
        input.bounds = input.typed_bounds().map_err(wrong)?;
        if parts.folds.is_some() {
            input.register = DataId(0);
        }
    }
    Ok(())
}
