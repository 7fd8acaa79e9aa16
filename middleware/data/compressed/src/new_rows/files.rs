//! New rows from files that are already encrypted.

use std::cell::RefCell;
use std::io::{self, BufReader};
use std::path::Path;
use std::rc::Rc;

use torusdrive_crypto::tfhe::named::Named;
use torusdrive_crypto::tfhe::{CompactCiphertextList, CompressedCiphertextList};
use torusdrive_crypto::tfhe_io::{self, CompactList, PackedList, Shape};
use torusdrive_crypto::{self as crypto, Parameters, TableFile, TableOwner, Type};
use torusdrive_files::{Kind, kind_of, open_stock, stock_name};
use torusdrive_protocol::{KeySet, KeyTag};
use zerocopy::IntoBytes;

use super::{NewRows, Source};
use crate::{ColumnType, CompressedTable, Error, Field, Layout, TableColumn, require};

const MAX_LIST_BYTES: u64 = 1 << 30;

/// Encrypted files that hold some rows' fields between them, in order: compressed tables, encrypted tables, single
/// values, and tfhe-rs's compressed and compact lists.
#[derive(Default)]
pub struct RowFiles {
    /// What the files themselves say of their columns.
    columns: Vec<TableColumn>,
    fields: Vec<Found>,
    keys: Vec<(KeySet, KeyTag)>,
    owners: Vec<TableOwner>,
}

/// One field of a file.
struct Found {
    label: String,
    ty: Type,
    /// The name of its column and its own range, if the file is one of ours.
    declared: Option<(String, Field)>,
    rows: u64,
    source: Source<'static>,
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

    /// The columns that the files have by themselves. A list's has the name of its file.
    pub fn columns(&self) -> &[TableColumn] {
        &self.columns
    }

    /// The parameters of each file, and its secret key's tag or 0.
    pub fn keys(&self) -> &[(KeySet, KeyTag)] {
        &self.keys
    }

    /// As rows of these columns. Where a file names a column, the name must agree. `is_same` says
    /// whether a compressed table with other compression keys is known to have the same secret key.
    pub fn into_rows(
        mut self,
        owner: &TableOwner,
        columns: Vec<TableColumn>,
        is_same: impl Fn(&TableOwner) -> bool,
    ) -> Result<NewRows<'static>, Error> {
        self.keys.iter().try_for_each(|&(key_set, key_tag)| owner.check_key(key_set, key_tag))?;
        if self.owners.iter().any(|other| other != owner && !is_same(other)) {
            return Err(crypto::Error::OtherOwner.into());
        }
        let layout = Layout::new(owner.clone(), self.fields.first().map_or(0, |first| first.rows), columns)?;
        let (wanted, found) = (layout.fields().len(), self.fields.len());
        require(wanted == found, || {
            format!("the columns take {wanted} encrypted integers in each row, but the files have {found}")
        })?;
        let (mut fields, mut rest) = (Vec::new(), self.fields.drain(..));
        for column in &layout.columns {
            let own = self.columns.iter().find(|own| own.name.eq_ignore_ascii_case(&column.name));
            for (field, found) in column.fields().iter().zip(rest.by_ref()) {
                found.check(field, column, own, layout.rows)?;
                fields.push(found.source);
            }
        }
        Ok(NewRows { layout, fields })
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
        self.columns.extend(ColumnType::of(ty).map(|ty| TableColumn::new(stem(path), ty)));
        self.fields.push(Found {
            label: path.display().to_string(),
            ty,
            declared: None,
            rows: rows as u64,
            source,
        });
    }

    fn add_table(&mut self, path: &Path) -> Result<(), Error> {
        let (table, label) = (CompressedTable::load(path)?, path.display().to_string());
        let Layout { owner, rows, columns, is_answer, .. } = table.layout();
        require(!is_answer, || format!("{label} is a query's answer; to store one, give the query --into"))?;
        let named = columns
            .iter()
            .flat_map(|column| column.fields().into_iter().map(|field| (column.name.clone(), field)));
        for ((name, field), packs) in named.zip(table.lists()) {
            let (label, source) = (format!("{label}, column {name:?}"), Source::Packed(packs.clone()));
            self.fields.push(Found {
                label,
                ty: field.ty,
                declared: Some((name, field)),
                rows: *rows,
                source,
            });
        }
        self.keys.push((owner.parameters().key_set(), owner.key_tag()));
        self.owners.push(owner.clone());
        self.columns.extend_from_slice(columns);
        Ok(())
    }

    fn add_samples(&mut self, path: &Path) -> Result<(), Error> {
        let TableFile { columns, samples, .. } = TableFile::open(path)?;
        let samples = Rc::new(RefCell::new(samples));
        for (name, info) in columns {
            let label = path.display().to_string()
                + &if name.is_empty() { String::new() } else { format!(", column {name:?}") };
            let ty = ColumnType::within(info.ty, &info.metadata.domain)
                .map_err(|error| Error::Invalid(format!("{label}: {error}")))?;
            // A file that tfhe-rs wrote has neither a name nor a range.
            let declared = (!name.is_empty()).then(|| (name.clone(), ty.fields().remove(0)));
            self.columns.push(TableColumn::new(if name.is_empty() { stem(path) } else { name }, ty));
            self.keys.push((info.key_set, info.key_tag));
            self.fields.push(Found {
                label,
                ty: info.ty,
                declared,
                rows: info.rows,
                source: Source::Stream(samples.clone()),
            });
        }
        Ok(())
    }
}

impl Found {
    /// Fails unless it can be this field of a column. `own` is the files' column of the same name.
    fn check(
        &self,
        field: &Field,
        column: &TableColumn,
        own: Option<&TableColumn>,
        rows: u64,
    ) -> Result<(), Error> {
        let (Self { label, ty, declared, .. }, TableColumn { name, ty: wanted, .. }) = (self, column);
        require(self.rows == rows, || {
            format!("{label} has {} rows, but the first column has {rows}", self.rows)
        })?;
        let is_in_place = declared.as_ref().is_none_or(|(found, _)| found.eq_ignore_ascii_case(name));
        require(is_in_place, || {
            format!("{label} stands where the table has {name:?}; the names and their order must agree")
        })?;
        require(*ty == field.ty, || {
            format!("{label} has {ty}, but the column {name:?}, of {wanted}, is stored as {}", field.ty)
        })?;
        let Some((own, (_, found))) = own.zip(declared.as_ref()) else { return Ok(()) };
        let means_the_same = match (&own.ty, wanted) {
            (ColumnType::Number { places, .. }, ColumnType::Number { places: other, .. }) => places == other,
            (own, _) => own == wanted,
        };
        require(means_the_same && field.domain().includes(&found.domain()), || {
            format!("{label} has {}, which the column's {wanted} does not hold", own.ty)
        })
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
