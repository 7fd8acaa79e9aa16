//! Columns that stay on a drive. Each is one blob, whose name says what it holds.

use std::collections::{BTreeMap, HashSet};

use torusdrive_crypto::{Column, Type};
use torusdrive_protocol::{DataId, KeyId, KeySet, KeyTag, Register, RegisterType};
use torusdrive_store::{BlobId, BlobInfo, NewBlob, Store, Transfer};

use crate::demand::column_bytes;
use crate::{Error, Session};

/// How the blobs' names start, with the version of their form. The control character sets them apart from users'.
const PREFIX: &str = "\u{1}column-1-";
/// The bytes of a key set that are not reserved.
const KEY_SET_BYTES: usize = 28;

/// A column on a drive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredColumn {
    /// Its name, which no other column of the drive has.
    pub name: String,
    /// The type of its values.
    pub ty: Type,
    /// How many values it has.
    pub rows: u64,
    /// The parameters.
    pub key_set: KeySet,
    /// The key that decrypts it, or 0 if that is not known.
    pub key_tag: KeyTag,
    /// The blob that holds it.
    pub blob: BlobId,
}

impl StoredColumn {
    /// The longest name.
    pub const MAX_NAME_BYTES: usize = 160;

    /// The column that a blob holds, if it holds one.
    pub fn of(blob: &BlobInfo) -> Option<Self> {
        let (hex, name) = blob.name.strip_prefix(PREFIX)?.split_once('-')?;
        let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
        let mut bytes = (0..hex.len()).step_by(2).map(byte).collect::<Option<Vec<_>>>()?;
        bytes.extend([0; KeySet::BYTES - KEY_SET_BYTES]);
        let (ty, key_set) = bytes.split_first_chunk()?;
        let (ty, key_set) = (Type::decode(*ty).ok()?, KeySet::decode(key_set).ok()?);
        let (key_tag, row_bytes) = (blob.register?.key_tag, column_bytes(&key_set, ty, 1));
        let column =
            Self { name: name.to_owned(), ty, rows: blob.size / row_bytes, key_set, key_tag, blob: blob.id };
        (blob.written && blob.size.is_multiple_of(row_bytes)).then_some(column)
    }

    /// Fails unless columns can have these names, all at once.
    pub fn check_names(names: &[&str]) -> Result<(), Error> {
        let mut seen = HashSet::new();
        for &name in names {
            if !(1..=Self::MAX_NAME_BYTES).contains(&name.len()) || name.contains(char::is_control) {
                return Err(Error::ColumnName(name.to_owned()));
            }
            if !seen.insert(name) {
                return Err(Error::SameColumnTwice(name.to_owned()));
            }
        }
        Ok(())
    }

    /// The bytes in it.
    pub fn bytes(&self) -> u64 {
        column_bytes(&self.key_set, self.ty, self.rows)
    }

    pub(crate) fn blob_name(name: &str, ty: Type, key_set: KeySet) -> String {
        let bytes = [&ty.encode()[..], &key_set.encode()[..KEY_SET_BYTES]].concat();
        format!("{PREFIX}{}-{name}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    }

    /// The newest of each name, by name. A crash can leave an older one too.
    pub(crate) fn all_in(store: &Store) -> Result<BTreeMap<String, Self>, Error> {
        Ok(store.list()?.iter().filter_map(Self::of).map(|column| (column.name.clone(), column)).collect())
    }

    pub(crate) fn named_in(store: &Store, name: &str) -> Result<Self, Error> {
        Self::all_in(store)?.remove(name).ok_or_else(|| Error::NoColumn(name.to_owned()))
    }

    /// Deletes the columns that a new blob of the same name has replaced.
    pub(crate) fn supersede(store: &Store, blob: BlobId) -> Result<Self, Error> {
        let new = Self::of(&store.stat(blob)?).expect("its name was made for a column");
        delete_named(store, &new.name, Some(blob)).map(|()| new)
    }
}

/// A blob that a scan can take as a column. Scans ignore its key id and data id.
pub(crate) fn column_blob(name: &str, key_tag: KeyTag, bytes: u64) -> NewBlob {
    let mut register = Register::new(RegisterType::ComputeOnRead, KeyId(0), DataId(0), bytes);
    register.key_tag = key_tag;
    NewBlob::for_register(name, register)
}

/// Oldest first, so that a crash brings no older one back.
fn delete_named(store: &Store, name: &str, spared: Option<BlobId>) -> Result<(), Error> {
    let blobs = store.list()?;
    let mut doomed =
        blobs.iter().filter_map(StoredColumn::of).filter(|c| c.name == name && Some(c.blob) != spared);
    Ok(doomed.try_for_each(|column| store.delete(column.blob))?)
}

impl Session {
    /// Stores a column for good. It replaces one of the same name, but only once it is whole.
    pub fn store_column(&self, name: &str, column: &Column) -> Result<StoredColumn, Error> {
        StoredColumn::check_names(&[name])?;
        let name = StoredColumn::blob_name(name, column.ty(), column.key_set());
        let blob = column_blob(&name, column.key_tag(), column.bytes().len() as u64);
        StoredColumn::supersede(&self.store, self.store.put(blob, column.bytes(), Transfer::ordinary())?.0)
    }

    /// The stored columns, by name.
    pub fn columns(&self) -> Result<Vec<StoredColumn>, Error> {
        Ok(StoredColumn::all_in(&self.store)?.into_values().collect())
    }

    /// The stored column with this name.
    pub fn column(&self, name: &str) -> Result<StoredColumn, Error> {
        StoredColumn::named_in(&self.store, name)
    }

    /// Copies a stored column to the host.
    pub fn read_column(&self, name: &str) -> Result<Column, Error> {
        let StoredColumn { ty, key_set, key_tag, blob, .. } = self.column(name)?;
        Ok(Column::from_bytes(key_set, key_tag, ty, self.store.read(blob, Transfer::ordinary())?.0)?)
    }

    /// Deletes a stored column.
    pub fn remove_column(&self, name: &str) -> Result<StoredColumn, Error> {
        let column = self.column(name)?;
        delete_named(&self.store, name, None).map(|()| column)
    }
}
