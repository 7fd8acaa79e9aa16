//! New rows from files that are already encrypted.

use std::cell::RefCell;
use std::io::{self, BufReader};
use std::path::Path;
use std::rc::Rc;

use torusdrive_crypto::tfhe::named::Named;
use torusdrive_crypto::tfhe::{CompactCiphertextList, CompressedCiphertextList};
use torusdrive_crypto::tfhe_io::{self, CompactList, PackedList, Shape};
use torusdrive_crypto::{self as crypto, Domain, Parameters, SecretKey, TableFile, TableOwner, Type};
use torusdrive_files::{Kind, kind_of, open_stock, stock_name};
use torusdrive_protocol::{KeySet, KeyTag};
use zerocopy::IntoBytes;

use super::{NewRows, Source};
use crate::{ColumnType, CompressedTable, Error, Field, Layout, TableColumn, require};

const MAX_LIST_BYTES: u64 = 1 << 30;
const UNCHECKED: &str =
    "give --keys the secret key, which checks the rows, or give --unchecked if you are sure of them";

/// Encrypted files that hold some rows' fields between them, in order: compressed tables, encrypted tables, single
/// values, and tfhe-rs's compressed and compact lists.
#[derive(Default)]
pub struct RowFiles {
    fields: Vec<Found>,
    keys: Vec<(KeySet, KeyTag)>,
    owners: Vec<TableOwner>,
}

/// What must show that encrypted rows have their table's key, and lie in their columns' ranges.
#[derive(Clone, Copy)]
pub enum Check<'a> {
    /// The owner's secret key, which decrypts them before they are committed.
    Secret(&'a SecretKey),
    /// The files' own key tags and ranges.
    Files,
    /// The caller's word. A row that breaks it makes the answers of queries wrong.
    Trusted,
}

/// One field of a file.
struct Found {
    label: String,
    ty: Type,
    domain: Domain,
    column: Own,
    rows: u64,
    source: Source<'static>,
}

/// What a file says of a field's column.
enum Own {
    /// The field is the first of a compressed table's column.
    Named(TableColumn),
    /// It is a later one.
    Continued(TableColumn),
    /// It is an integer. The flag is whether the name is its own, and not merely its file's.
    Number(String, bool),
}

impl RowFiles {
    /// Reads the files. A compact list may hold whole rows of `columns`, and any other list holds one field.
    pub fn open(paths: &[impl AsRef<Path>], columns: &[TableColumn]) -> Result<Self, Error> {
        let mut files = Self::default();
        let row = if paths.len() == 1 { columns.iter().map(|column| column.fields().len()).sum() } else { 1 };
        for path in paths.iter().map(AsRef::as_ref) {
            match (stock_name(path).as_deref(), kind_of(path)) {
                (Some(CompressedCiphertextList::NAME), _) => {
                    files.add_packed(path, read_list(path, PackedList::read)?)
                }
                (Some(CompactCiphertextList::NAME), _) => {
                    files.add_compact(path, read_list(path, CompactList::read)?, row.max(1))
                }
                (_, Some(Kind::CompressedTable)) => files.add_table(path),
                _ => files.add_samples(path),
            }?;
        }
        Ok(files)
    }

    /// The parameters of each file, and its secret key's tag or 0.
    pub fn keys(&self) -> &[(KeySet, KeyTag)] {
        &self.keys
    }

    /// As rows of these columns, or of the files' own if there are none. Where a file names a column, the name must agree.
    pub fn into_rows<'a>(
        self,
        owner: &TableOwner,
        columns: Vec<TableColumn>,
        check: Check<'a>,
    ) -> Result<NewRows<'a>, Error> {
        let checker = if let Check::Secret(secret) = check { Some(secret) } else { None };
        self.keys.iter().try_for_each(|&(key_set, key_tag)| owner.check_key(key_set, key_tag))?;
        for other in self.owners.iter().filter(|&other| other != owner) {
            checker.ok_or(crypto::Error::OtherOwner)?.check_owner(other)?;
        }
        let relies_on_files = matches!(check, Check::Files);
        let lacks_tag = owner.key_tag() != KeyTag(0) && self.keys.iter().any(|&(_, tag)| tag == KeyTag(0));
        require(!(relies_on_files && lacks_tag), || {
            format!("nothing shows that these rows have the table's key; {UNCHECKED}")
        })?;
        let columns = if columns.is_empty() { self.own_columns()? } else { columns };
        let layout = Layout::new(owner.clone(), self.fields.first().map_or(0, |first| first.rows), columns)?;
        let (wanted, found) = (layout.fields().len(), self.fields.len());
        require(wanted == found, || {
            format!("the columns take {wanted} encrypted integers in each row, but the files have {found}")
        })?;
        let (mut fields, mut rest) = (Vec::new(), self.fields.into_iter());
        for column in &layout.columns {
            for (field, found) in column.fields().iter().zip(rest.by_ref()) {
                found.check(field, column, layout.rows)?;
                require(!relies_on_files || field.domain().includes(&found.domain), || {
                    format!("{} may have values outside the column's {}; {UNCHECKED}", found.label, column.ty)
                })?;
                fields.push(found.source);
            }
        }
        Ok(NewRows { layout, fields, checker })
    }

    /// A column that its file does not name takes the file's name.
    fn own_columns(&self) -> Result<Vec<TableColumn>, Error> {
        let own = |found: &Found| match &found.column {
            Own::Named(column) => Some(Ok(column.clone())),
            Own::Continued(_) => None,
            Own::Number(name, _) => Some(
                ColumnType::within(found.ty, &found.domain)
                    .map(|ty| TableColumn::new(name, ty))
                    .map_err(|error| Error::Invalid(format!("{}: {error}", found.label))),
            ),
        };
        self.fields.iter().filter_map(own).collect()
    }

    fn add_packed(&mut self, path: &Path, list: PackedList) -> Result<(), Error> {
        let types = types_of(path, &list.shapes, 1)?;
        self.keys.push((Parameters::of_stock(list.set).key_set(), KeyTag(list.tag)));
        self.add_listed(path, types[0], list.shapes.len(), Source::Packed(list.packs.as_bytes().to_vec()));
        Ok(())
    }

    fn add_compact(&mut self, path: &Path, list: CompactList, row: usize) -> Result<(), Error> {
        let (types, rows) = (types_of(path, &list.shapes, row)?, list.shapes.len() / row);
        self.keys.push((Parameters::of_stock(list.set).key_set(), KeyTag(list.tag)));
        let (list, width, mut start) = (Rc::new(list), types.iter().map(Type::samples).sum(), 0);
        for ty in types {
            self.add_listed(
                path,
                ty,
                rows,
                Source::Compact(list.clone(), start..start + ty.samples(), width),
            );
            start += ty.samples();
        }
        Ok(())
    }

    fn add_listed(&mut self, path: &Path, ty: Type, rows: usize, source: Source<'static>) {
        let (label, column) = (path.display().to_string(), Own::Number(stem(path), false));
        self.fields.push(Found { label, ty, domain: ty.into(), column, rows: rows as u64, source });
    }

    fn add_table(&mut self, path: &Path) -> Result<(), Error> {
        let (table, label) = (CompressedTable::load(path)?, path.display().to_string());
        let Layout { owner, rows, columns, is_answer, .. } = table.layout();
        require(!is_answer, || format!("{label} is a query's answer; to store one, give the query --into"))?;
        let mut lists = table.lists().iter();
        for column in columns {
            for (index, (field, packs)) in column.fields().into_iter().zip(lists.by_ref()).enumerate() {
                self.fields.push(Found {
                    label: format!("{label}, column {:?}", column.name),
                    ty: field.ty,
                    domain: field.domain(),
                    column: if index == 0 { Own::Named } else { Own::Continued }(column.clone()),
                    rows: *rows,
                    source: Source::Packed(packs.clone()),
                });
            }
        }
        self.keys.push((owner.parameters().key_set(), owner.key_tag()));
        self.owners.push(owner.clone());
        Ok(())
    }

    fn add_samples(&mut self, path: &Path) -> Result<(), Error> {
        let TableFile { columns, samples, .. } = TableFile::open(path)?;
        let (samples, file) = (Rc::new(RefCell::new(samples)), path.display());
        for (name, info) in columns {
            let (label, column) = match name.is_empty() {
                true => (file.to_string(), Own::Number(stem(path), false)),
                false => (format!("{file}, column {name:?}"), Own::Number(name, true)),
            };
            require(info.ty.shape().is_some(), || format!("{label}: a table cannot hold {}", info.ty))?;
            self.keys.push((info.key_set, info.key_tag));
            let source = Source::Stream(samples.clone());
            self.fields.push(Found {
                label,
                ty: info.ty,
                domain: info.metadata.domain,
                column,
                rows: info.rows,
                source,
            });
        }
        Ok(())
    }
}

impl Found {
    /// Fails unless it has the name, the type and the meaning of this field of a column.
    fn check(
        &self,
        field: &Field,
        TableColumn { name, ty: wanted, .. }: &TableColumn,
        rows: u64,
    ) -> Result<(), Error> {
        let Self { label, ty, column, .. } = self;
        require(self.rows == rows, || {
            format!("{label} has {} rows, but the first column has {rows}", self.rows)
        })?;
        let (own_name, own_type) = match column {
            Own::Named(own) | Own::Continued(own) => (&own.name, own.ty.clone()),
            Own::Number(own, true) => (own, ColumnType::Number { field: field.clone(), places: 0 }),
            Own::Number(_, false) => (name, wanted.clone()),
        };
        require(own_name.eq_ignore_ascii_case(name), || {
            format!("{label} stands where the table has {name:?}; the names and their order must agree")
        })?;
        require(*ty == field.ty, || {
            format!("{label} has {ty}, but the column {name:?}, of {wanted}, is stored as {}", field.ty)
        })?;
        let means_the_same = match (&own_type, wanted) {
            (ColumnType::Number { places, .. }, ColumnType::Number { places: other, .. }) => places == other,
            (own, _) => own == wanted,
        };
        require(means_the_same, || format!("{label} does not hold values of {wanted}"))
    }
}

fn read_list<T>(
    path: &Path,
    read: fn(&mut dyn io::Read, u64) -> Result<T, tfhe_io::Error>,
) -> Result<T, Error> {
    let (file, bytes) = open_stock(path, MAX_LIST_BYTES)?;
    Ok(read(&mut BufReader::new(file), bytes)
        .map_err(|cause| torusdrive_files::Error::new(path, io::Error::other(cause)))?)
}

/// The types in a row of so many values, if the list has one or more such rows.
fn types_of(path: &Path, shapes: &[Shape], row: usize) -> Result<Vec<Type>, Error> {
    let repeats = shapes.len() >= row && shapes.chunks(row).all(|one| one == &shapes[..row]);
    require(repeats, || match row {
        1 => format!(
            "{}: this list must hold one column, so it needs at least one value, and only one type",
            path.display()
        ),
        _ => format!(
            "{}: this list does not hold whole rows of {row} values, with the same types in each",
            path.display()
        ),
    })?;
    Ok(shapes[..row].iter().filter_map(|&shape| Type::of_shape(shape)).collect())
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
