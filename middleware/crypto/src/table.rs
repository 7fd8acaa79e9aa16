//! Named columns, and the files that hold encrypted data.

use std::collections::HashSet;
use std::io::BufReader;
use std::path::Path;

use torusdrive_files::{Header, Kind, Reader, Writer, kind_of, open_stock, stock_name, write_stock};
use torusdrive_protocol::{KeySet, KeyTag};
use torusdrive_stock::Value;
use zerocopy::IntoBytes;

use crate::{Ciphertext, Column, Error, Type, tag};

/// An `FheUint64` has 0.5 MB. This lets the widest of tfhe-rs's be read far enough to be named.
const MAX_VALUE_BYTES: u64 = 64 << 20;

/// Columns of one key, with equally many rows. Their names, types and number of rows are not secret.
#[derive(Clone, Debug, PartialEq)]
pub struct EncryptedTable {
    columns: Vec<(String, Column)>,
    key_tag: KeyTag,
}

impl EncryptedTable {
    /// The most columns.
    pub const MAX_COLUMNS: usize = 65_536;
    /// The most bytes in a column's name.
    pub const MAX_NAME_BYTES: usize = u16::MAX as usize;

    /// From one or more columns, each with a name of its own.
    pub fn new(columns: Vec<(String, Column)>) -> Result<Self, Error> {
        let bad = |reason| Err(Error::BadTable(reason));
        if !(1..=Self::MAX_COLUMNS).contains(&columns.len()) {
            return bad(format!("there are {}, and it takes 1 to {}", columns.len(), Self::MAX_COLUMNS));
        }
        let ((first_name, first), mut names) = (&columns[0], HashSet::new());
        for (name, column) in &columns {
            if name.len() > Self::MAX_NAME_BYTES {
                return bad(format!(
                    "a name has {} bytes, and may have {}",
                    name.len(),
                    Self::MAX_NAME_BYTES
                ));
            }
            if !names.insert(name) {
                return bad(format!("two are named {name:?}"));
            }
            if column.rows() != first.rows() {
                return bad(format!(
                    "{name:?} has {} rows, and {first_name:?} {}",
                    column.rows(),
                    first.rows()
                ));
            }
            if column.bytes().len() as u64 > Column::MAX_BYTES {
                return Err(Error::TooLarge(column.bytes().len() as u64));
            }
            column.check_key(first.key_set(), first.key_tag())?;
        }
        let key_tag = tag::common(columns.iter().map(|(_, column)| column.key_tag()))?;
        Ok(Self { columns, key_tag })
    }

    /// The names and the columns, in order.
    pub fn columns(&self) -> &[(String, Column)] {
        &self.columns
    }

    /// The same, without copying them.
    pub fn into_columns(self) -> Vec<(String, Column)> {
        self.columns
    }

    /// The rows in each column.
    pub fn rows(&self) -> usize {
        self.columns[0].1.rows()
    }

    /// The parameters of the first column, which the others share their samples with.
    pub fn key_set(&self) -> KeySet {
        self.columns[0].1.key_set()
    }

    /// Writes a table file. One row of one column is written as a single value, without its name: a ciphertext
    /// file for a real number, and otherwise tfhe-rs's safe serialization.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        if let ([(_, column)], 1) = (&self.columns[..], self.rows()) {
            if let Some(value) = column.values().and_then(|mut values| values.next()) {
                return Ok(write_stock(path, Kind::Ciphertext, |file| value.write(file))?);
            }
            if let Ok(one) = column.ciphertexts() {
                return one[0].save(path);
            }
        }
        let mut head = [(self.columns.len() as u32).as_bytes(), (self.rows() as u64).as_bytes()].concat();
        for (name, column) in &self.columns {
            head.extend([&column.ty().encode(), (name.len() as u16).as_bytes(), name.as_bytes()].concat());
        }
        let parts = || [&head[..]].into_iter().chain(self.columns.iter().map(|(_, column)| column.bytes()));
        let payload_bytes = parts().map(|part| part.len() as u64).sum();
        let header =
            Header { kind: Kind::Table, key_set: self.key_set(), key_tag: self.key_tag, payload_bytes };
        let mut file = Writer::create(path, header)?;
        parts().try_for_each(|part| file.put(part))?;
        Ok(file.finish()?)
    }

    /// Reads a table file, or a single value, ours or tfhe-rs's, as one row of a column whose name is empty.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        if kind_of(path) == Some(Kind::Table) {
            return Self::read(Reader::open(path, Kind::Table)?);
        }
        let column = match stock_value(path)? {
            Some(value) => Column::from_value(&value)?,
            None => Column::from(&Ciphertext::load(path)?),
        };
        Ok(column.into())
    }

    fn read(mut file: Reader) -> Result<Self, Error> {
        let Header { key_set, key_tag, .. } = *file.header();
        let (count, rows): (u32, u64) = (file.number()?, file.number()?);
        if count as usize > Self::MAX_COLUMNS {
            return Err(file.invalid(format!("it claims {count} columns")).into());
        }
        let mut heads = Vec::new();
        for _ in 0..count {
            let ty = Type::decode(file.number()?).map_err(|error| file.invalid(error))?;
            let mut name = vec![0; file.number::<u16>()?.into()];
            file.fill(&mut name)?;
            let name = String::from_utf8(name).map_err(|_| file.invalid("a column's name is not UTF-8"))?;
            heads.push((name, ty, rows.saturating_mul(ty.samples() as u64 * key_set.sample_bytes())));
        }
        // Nothing is allocated for bytes that the file does not have.
        file.expect_remaining(heads.iter().fold(0, |sum, (.., bytes)| sum.saturating_add(*bytes)))?;
        let mut columns = Vec::new();
        for (name, ty, bytes) in heads {
            if bytes > Column::MAX_BYTES {
                return Err(file.invalid(Error::TooLarge(bytes)).into());
            }
            let mut bytes = vec![0; bytes as usize];
            file.fill(&mut bytes)?;
            columns
                .push((name, Column::from_bytes(key_set, key_tag, ty, bytes).map_err(|e| file.invalid(e))?));
        }
        Ok(Self::new(columns).map_err(|error| file.invalid(error))?)
    }
}

/// One column, whose name is empty.
impl From<Column> for EncryptedTable {
    fn from(column: Column) -> Self {
        Self { key_tag: column.key_tag(), columns: vec![(String::new(), column)] }
    }
}

/// None unless the file has one of tfhe-rs's ciphertext types.
fn stock_value(path: &Path) -> Result<Option<Value>, Error> {
    let Some(name) = stock_name(path).filter(|_| kind_of(path) == Some(Kind::Ciphertext)) else {
        return Ok(None);
    };
    let (file, bytes) = open_stock(path, MAX_VALUE_BYTES)?;
    Value::read(&name, &mut BufReader::new(file), bytes)
        .transpose()
        .map_err(|cause| Error::in_file(path, cause))
}
