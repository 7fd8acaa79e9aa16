//! The columns that a job reads.

use std::iter;

use torusdrive_crypto::{Column, ColumnInfo, Type};
use torusdrive_program::{Output, Program};
use torusdrive_protocol::KeyTag;

use super::Place;
use crate::{Error, Job, StoredColumn};

/// Where the values of one of a program's inputs are.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// On the host. They are stored for the length of the job.
    Host(&'a Column),
    /// In the [stored column](crate::Session::store_column) of this name.
    Stored(&'a str),
}

/// Sources that suit the program and the key.
pub(super) struct Checked<'a> {
    pub places: Vec<Place<'a>>,
    pub rows: u64,
    /// Whether each has one row.
    pub single: Vec<bool>,
    pub results: Vec<ColumnInfo>,
}

impl Job<'_> {
    pub(super) fn check_sources<'s>(&self, sources: &[Source<'s>]) -> Result<Checked<'s>, Error> {
        let names = sources
            .iter()
            .filter_map(|source| if let Source::Stored(name) = source { Some(*name) } else { None });
        let mut stored = StoredColumn::named_in(self.store, &Vec::from_iter(names))?.into_iter();
        let resolve = |source: &Source<'s>| match *source {
            Source::Host(column) => (Place::Host(column.bytes()), column.info().clone()),
            Source::Stored(_) => {
                let column = stored.next().expect("each name has its column");
                (Place::Stored(column.blob), column.info)
            }
        };
        let (places, infos): (_, Vec<_>) = sources.iter().map(resolve).unzip();
        let results = check_inputs(&self.program, self.owner.fingerprint, &Vec::from_iter(&infos))?;
        let (rows, single) = rows_of(&infos);
        Ok(Checked { places, rows, single, results })
    }
}

/// The rows of a run on these columns, and whether each column has only one.
pub(crate) fn rows_of<'a>(columns: impl IntoIterator<Item = &'a ColumnInfo>) -> (u64, Vec<bool>) {
    let rows: Vec<_> = columns.into_iter().map(|column| column.rows).collect();
    (rows.iter().copied().find(|&rows| rows != 1).unwrap_or(1), rows.iter().map(|&rows| rows == 1).collect())
}

/// Checks columns against a TFHE program's inputs, as every job does: their keys, types, rows, domains and noise. `key` is
/// the evaluation key's tag. It needs no drive, and gives what will be public about each result.
pub fn check_inputs(
    program: &Program,
    key: KeyTag,
    columns: &[&ColumnInfo],
) -> Result<Vec<ColumnInfo>, Error> {
    let (inputs, key_set) = (program.inputs(), program.key_set()?);
    if columns.len() != inputs.len() {
        return Err(Error::InputCount { expected: inputs.len(), found: columns.len() });
    }
    // It gathers what the key and the inputs say of the secret key.
    let mut owner = ColumnInfo::new(key_set, key, inputs[0].ty, 0)?;
    let first = columns.iter().position(|column| column.rows != 1).unwrap_or(0);
    let expected = columns[first].rows;
    for (input, column) in iter::zip(inputs, columns) {
        let name = input.name.clone();
        let keyed =
            column.check_key(key_set, owner.key_tag).and_then(|()| owner.record_key(key_set, column.key_tag));
        if let Err(cause) = keyed {
            return Err(Error::InputKey { name, cause });
        }
        check_type(&name, input.ty, column.ty)?;
        if input.is_single && column.rows != 1 {
            return Err(Error::NotSingle { name, found: column.rows });
        }
        if column.rows != expected && !(column.rows == 1 && (input.is_single || program.takes_single_rows()))
        {
            return Err(Error::UnequalRows {
                first: inputs[first].name.clone(),
                expected,
                name,
                found: column.rows,
            });
        }
    }
    let rows = if program.folds().is_some() { 1 } else { expected };
    let outputs = iter::zip(program.outputs(), program.result_metadata(columns)?);
    let describe = |(output, metadata): (&Output, _)| {
        let mut info = ColumnInfo::new(key_set, owner.key_tag, output.ty, rows)?;
        info.metadata = metadata;
        info.record_key(key_set, key).map(|()| info)
    };
    Ok(outputs.map(describe).collect::<Result<_, _>>()?)
}

fn check_type(input: &str, expected: Type, found: Type) -> Result<(), Error> {
    let name = input.to_owned();
    match (expected, found) {
        _ if expected == found => Ok(()),
        (Type::Real(expected), Type::Real(found)) => {
            Err(Error::InputEncoding { name, expected: expected.range(), found: found.range() })
        }
        _ => Err(Error::InputType { name, expected, found }),
    }
}
