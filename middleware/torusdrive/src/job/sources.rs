//! The columns that a job reads.

use torusdrive_crypto::{self as crypto, Column, Type};
use torusdrive_protocol::{KeySet, KeyTag};
use torusdrive_store::BlobId;

use crate::{Error, Job, StoredColumn};

/// Where the values of one of a program's inputs are.
#[derive(Clone, Copy, Debug)]
pub enum Source<'a> {
    /// On the host. They are stored for the length of the job.
    Host(&'a Column),
    /// In the [stored column](crate::Session::store_column) of this name.
    Stored(&'a str),
}

/// A source that suits its input.
#[derive(Clone, Copy)]
pub(super) enum Checked<'a> {
    Host(&'a [u8]),
    Stored(BlobId),
}

impl Job<'_> {
    /// Checks the sources against the program and the key, and gives the number of rows that they all have.
    pub(super) fn check_sources<'s>(&self, sources: &[Source<'s>]) -> Result<(Vec<Checked<'s>>, u64), Error> {
        let inputs = self.program.inputs();
        if sources.len() != inputs.len() {
            return Err(Error::InputCount { expected: inputs.len(), found: sources.len() });
        }
        let (mut checked, mut first_rows) = (Vec::new(), None);
        for (input, &source) in inputs.iter().zip(sources) {
            let name = input.name.clone();
            let (place, ty, rows, key) = match source {
                Source::Host(c) => {
                    (Checked::Host(c.bytes()), c.ty(), c.rows() as u64, (c.key_set(), c.key_tag()))
                }
                Source::Stored(column) => {
                    let c = StoredColumn::named_in(self.store, column)?;
                    (Checked::Stored(c.blob), c.ty, c.rows, (c.key_set, c.key_tag))
                }
            };
            if let Err(cause) = self.check_key(key) {
                return Err(Error::InputKey { name, cause });
            }
            check_type(&name, input.ty, ty)?;
            let expected = *first_rows.get_or_insert(rows);
            if rows != expected {
                return Err(Error::UnequalRows {
                    first: inputs[0].name.clone(),
                    expected,
                    name,
                    found: rows,
                });
            }
            checked.push(place);
        }
        Ok((checked, first_rows.expect("a program has an input")))
    }

    /// A tag of 0 is a key that is not known, and the drive takes it for any.
    fn check_key(&self, (key_set, key_tag): (KeySet, KeyTag)) -> Result<(), crypto::Error> {
        let tags = [self.keys.key_tag, key_tag];
        if !key_set.shares_samples(&self.keys.key_set) {
            Err(crypto::Error::KeySetMismatch { expected: self.keys.key_set, found: key_set })
        } else if tags[0] != tags[1] && !tags.contains(&KeyTag(0)) {
            Err(crypto::Error::KeyMismatch { expected: tags[0], found: key_tag })
        } else {
            Ok(())
        }
    }
}

pub(super) fn check_type(input: &str, expected: Type, found: Type) -> Result<(), Error> {
    let name = input.to_owned();
    match (expected, found) {
        _ if expected == found => Ok(()),
        (Type::Real(expected), Type::Real(found)) => {
            Err(Error::InputEncoding { name, expected: expected.range(), found: found.range() })
        }
        _ => Err(Error::InputType { name, expected, found }),
    }
}
