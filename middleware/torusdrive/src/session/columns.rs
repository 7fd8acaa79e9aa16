//! Storing, finding and deleting the columns that stay on a drive.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;

use torusdrive_crypto::{Column, ColumnInfo};
use torusdrive_store::{BlobId, NewBlob, Store, Transfer};

use super::Pending;
use crate::{Error, Session, StoredColumn};

impl StoredColumn {
    /// Fails unless columns can have these names, all at once.
    pub fn check_names(names: &[&str]) -> Result<(), Error> {
        let mut seen = HashSet::new();
        for &name in names {
            if !is_name(name) {
                return Err(Error::ColumnName(name.to_owned()));
            }
            if !seen.insert(name) {
                return Err(Error::SameColumnTwice(name.to_owned()));
            }
        }
        Ok(())
    }

    /// The newest of each name, by name. A crash in release 0.1.0 could leave an older one too.
    fn all_in(store: &Store) -> Result<BTreeMap<String, Self>, Error> {
        Ok(store.list()?.iter().filter_map(Self::of).map(|column| (column.name.clone(), column)).collect())
    }

    pub(crate) fn named_in(store: &Store, names: &[&str]) -> Result<Vec<Self>, Error> {
        let all = if names.is_empty() { BTreeMap::new() } else { Self::all_in(store)? };
        names
            .iter()
            .map(|&name| all.get(name).cloned().ok_or_else(|| Error::NoColumn(name.to_owned())))
            .collect()
    }
}

/// Whether a stored column or a table can have this name.
pub(crate) fn is_name(name: &str) -> bool {
    (1..=StoredColumn::MAX_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control)
}

/// The blobs of all the columns that have these names.
fn blobs_named<'a>(store: &Store, names: impl IntoIterator<Item = &'a str>) -> Result<Vec<BlobId>, Error> {
    let (names, blobs): (HashSet<_>, _) = (names.into_iter().collect(), store.list()?);
    let columns = blobs.iter().filter_map(StoredColumn::of);
    Ok(columns.filter(|column| names.contains(column.name.as_str())).map(|column| column.blob).collect())
}

/// New columns, which take the places of those with their names all at once. Dropping it instead deletes them.
pub(crate) struct Replacement<'a> {
    pub blobs: Pending<'a>,
    new: Vec<StoredColumn>,
}

impl<'a> Replacement<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { blobs: Pending::new(store), new: Vec::new() }
    }

    /// `make` must create and fill the blob that it is given.
    pub fn add(
        &mut self,
        name: &str,
        info: &ColumnInfo,
        make: impl FnOnce(NewBlob) -> Result<BlobId, Error>,
    ) -> Result<(), Error> {
        let blob = self.blobs.add(StoredColumn::new_blob(name, info), make)?;
        self.new.push(StoredColumn::of(&self.blobs.store.stat(blob)?).expect("it was made as a column"));
        Ok(())
    }

    pub fn commit(self) -> Result<Vec<StoredColumn>, Error> {
        let old = blobs_named(self.blobs.store, self.new.iter().map(|column| column.name.as_str()))?;
        self.blobs.commit(&old).map(|()| self.new)
    }
}

impl Session {
    /// Stores a column for good. It replaces one of the same name, but only once it is whole.
    ///
    /// # Example
    ///
    /// ```
    /// use torusdrive::{Options, Parameters, Plain, SecretKey, Session, Type};
    ///
    /// let secret = SecretKey::generate(Parameters::TFHE_RS_SMALL);
    /// let ages = [31, 45, 27].map(Plain::Integer);
    ///
    /// let session = Session::open(&Options::default())?;
    /// session.store_column("age", &secret.encrypt_column(Type::Uint(8), &ages)?)?;
    /// assert_eq!(secret.decrypt_column(&session.read_column("age")?)?, ages);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn store_column(&self, name: &str, column: &Column) -> Result<StoredColumn, Error> {
        Ok(self.store_columns(&[(name, column.info())], column.bytes())?.remove(0))
    }

    /// Stores columns whose samples stream, each column's in turn. They replace others of the same names, all together
    /// or not at all, also across a power cut.
    pub fn store_columns(
        &self,
        columns: &[(&str, &ColumnInfo)],
        mut samples: impl Read,
    ) -> Result<Vec<StoredColumn>, Error> {
        StoredColumn::check_names(&Vec::from_iter(columns.iter().map(|&(name, _)| name)))?;
        let mut made = Replacement::new(&self.store);
        made.blobs.check_room(columns.iter().map(|(_, info)| info.bytes()))?;
        for (name, info) in columns {
            let source = samples.by_ref().take(info.bytes());
            made.add(name, info, |blob| Ok(self.store.put(blob, source, Transfer::ordinary())?.0))?;
        }
        made.commit()
    }

    /// The stored columns, by name.
    pub fn columns(&self) -> Result<Vec<StoredColumn>, Error> {
        Ok(StoredColumn::all_in(&self.store)?.into_values().collect())
    }

    /// The stored columns with these names.
    pub fn columns_named(&self, names: &[&str]) -> Result<Vec<StoredColumn>, Error> {
        StoredColumn::named_in(&self.store, names)
    }

    /// The stored column with this name.
    pub fn column(&self, name: &str) -> Result<StoredColumn, Error> {
        Ok(self.columns_named(&[name])?.remove(0))
    }

    /// Copies a stored column to the host's memory. To stream it, read its blob from the [store](Session::store).
    pub fn read_column(&self, name: &str) -> Result<Column, Error> {
        let StoredColumn { info, blob, .. } = self.column(name)?;
        Ok(Column::new(info, self.store.read(blob, Transfer::ordinary())?.0)?)
    }

    /// Deletes stored columns: all of them, or none.
    pub fn remove_columns(&self, names: &[&str]) -> Result<Vec<StoredColumn>, Error> {
        let columns = self.columns_named(names)?;
        self.store.commit(&[], &blobs_named(&self.store, names.iter().copied())?)?;
        Ok(columns)
    }
}
