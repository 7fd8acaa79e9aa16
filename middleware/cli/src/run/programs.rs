//! The program that `run` is asked for: a file, or a built-in one that is made to suit the inputs.

use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use torusdrive::crypto::{ErrorBound, Noise};
use torusdrive::program::Gate;
use torusdrive::{Circuit, ColumnInfo, Domain, Encoding, Plain, Program, Type};

use super::inputs::{Argument, Offer};
use super::matching;
use crate::keys::named;
use crate::program_file::ProgramFile;
use crate::report::note;

/// Whether this names a built-in program. Each gives the same result with its two inputs swapped.
pub fn is_built_in(path: &Path) -> bool {
    let known = |name| ["multiply", "table5"].contains(&name) || Gate::named(name).is_some();
    path.to_str().is_some_and(known) && !path.is_file()
}

/// The arguments with which `compile` makes a program for these columns. Integers get ranges, which do not wrap.
pub fn declaration(names: &[&str], columns: &[&ColumnInfo]) -> String {
    let declare =
        |(name, ColumnInfo { ty, metadata, .. }): (&&str, &&ColumnInfo)| match metadata.domain.widened() {
            Domain::Typed(_) => format!("'{name}:{ty}'"),
            domain => format!("'{name}:{ty}:{}'", domain.show(ty.torus())),
        };
    let mut words: Vec<_> = names.iter().zip(columns).map(declare).collect();
    let noises = || columns.iter().map(|column| column.metadata.noise);
    let bounds =
        noises().filter_map(|noise| if let Noise::Bounded(error) = noise { Some(error.bound) } else { None });
    if noises().any(|noise| noise == Noise::Unbounded) {
        words.push("--noise SIGMA, with the σ that you know them to have".to_owned());
    } else if let Some(bound) = bounds.reduce(f64::max) {
        words.push(format!("--noise {:.2e}", bound / ErrorBound::DEVIATIONS));
    }
    words.join(" ")
}

/// The program, with the column for each of its inputs. `file` is `None` for a built-in one. A program that has no
/// parameters of its own takes those of the first column. The `plain` values join the arguments.
pub fn find<'a>(
    path: &Path,
    file: Option<ProgramFile>,
    arguments: &'a mut Vec<Argument>,
    plain: &[(&str, Plain)],
) -> anyhow::Result<(Program, Vec<&'a Offer>)> {
    let &ColumnInfo { key_set, ty, .. } = arguments[0].offers[0].info();
    if let Some(file) = file {
        let program = file.program_for(key_set, ty)?;
        for &(name, value) in plain {
            arguments.push(Argument::plain(&program, name, value)?);
        }
        let names: Vec<_> = program.inputs().iter().map(|input| input.name.as_str()).collect();
        let offers = matching::assign(&names, arguments, false)?;
        return Ok((program, offers));
    }
    ensure!(
        plain.is_empty(),
        "a built-in program takes only encrypted inputs; compile one for a plain number"
    );
    let first = &arguments[0].offers[0];
    let (name, offers) = (path.to_string_lossy(), matching::assign(&["x", "y"], arguments, true)?);
    let program = match (&*name, Gate::named(&name), ty) {
        (_, Some(gate), _) => Program::gate(key_set, gate)?,
        ("table5", _, Type::Real(encoding)) => table_5(first.info(), encoding)?,
        ("table5", ..) => bail!("table5 takes real numbers, and {} is {ty}; use multiply", first.label),
        _ => product([offers[0].info(), offers[1].info()])
            .context("multiply cannot be compiled for these inputs")?,
    };
    Ok((program, offers))
}

fn table_5(input: &ColumnInfo, encoding: Encoding) -> anyhow::Result<Program> {
    let range = encoding.range();
    note(format!("table5 is right only for a product from -{range} to {range}; multiply is right for any"));
    Ok(Program::multiply(input.key_set, encoding)?)
}

/// x·y, for all the values and the noise that these inputs can have. A product of integers widens.
fn product(inputs: [&ColumnInfo; 2]) -> anyhow::Result<Program> {
    let circuit = Circuit::new();
    circuit.output("result", circuit.input_like("x", inputs[0]) * circuit.input_like("y", inputs[1]));
    // The compiler's place would be a line of this file.
    let compiled =
        circuit.compile(named(inputs[0].key_set)?.without_lookups()).map_err(|error| {
            match error.place() {
                Some(place) => anyhow!("{}", error.to_string().replacen(&format!("{place}: "), "", 1)),
                None => error.into(),
            }
        })?;
    Ok(compiled.program().clone())
}
