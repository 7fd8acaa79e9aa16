//! Rows on their way into a table.

mod files;

use std::cell::RefCell;
use std::io::Read;
use std::ops::Range;
use std::rc::Rc;

use torusdrive_crypto::tfhe_io::CompactList;
use torusdrive_crypto::{self as crypto, Plain, SecretKey, TableOwner, Type};
use zerocopy::IntoBytes;

pub use self::files::{Check, RowFiles};
use crate::{Cell, Encryptor, Error, Field, Layout, TableColumn, require};

/// Encrypted rows, in any form that a drive can pack.
pub struct NewRows<'a> {
    layout: Layout,
    fields: Vec<Source<'a>>,
    /// The key that checks the rows once they are packed.
    checker: Option<&'a SecretKey>,
}

/// Some of a field's blocks.
pub enum Blocks {
    /// Each as an ordinary sample.
    Samples(Vec<u8>),
    /// Whole packs, in which the wanted blocks follow so many others.
    Packs(Vec<u8>, u64),
}

/// Where a field's blocks are.
enum Source<'a> {
    Clear(&'a SecretKey, Vec<u8>),
    Packed(Vec<u8>),
    /// The field's blocks in the list's first row, and the blocks in a whole row.
    Compact(Rc<CompactList>, Range<usize>, usize),
    /// Ordinary samples, which are read in order. Several fields may follow one another.
    Stream(Rc<RefCell<Box<dyn Read + Send>>>),
}

impl<'a> NewRows<'a> {
    /// Encrypts the cells of each column.
    pub fn encrypt(
        key: &'a Encryptor,
        owner: &TableOwner,
        columns: Vec<TableColumn>,
        cells: &[Vec<Cell>],
    ) -> Result<Self, Error> {
        key.check_owner(owner)?;
        let layout = Layout::new(owner.clone(), cells.first().map_or(0, Vec::len) as u64, columns)?;
        let is_full = cells.len() == layout.columns.len()
            && cells.iter().all(|column| column.len() as u64 == layout.rows);
        require(is_full, || "each column needs a value for each row".to_owned())?;
        let mut fields = Vec::new();
        for (column, cells) in layout.columns.iter().zip(cells) {
            let encode = |(row, cell)| {
                column.ty.encode(cell).map_err(|reason| Error::InRow {
                    row,
                    column: column.name.clone(),
                    reason,
                })
            };
            let rows = cells.iter().enumerate().map(encode).collect::<Result<Vec<_>, _>>()?;
            for (index, field) in column.fields().into_iter().enumerate() {
                let (values, width) = (rows.iter().map(|row| Plain::Integer(row[index])), field.ty.samples());
                fields.push(match key {
                    Encryptor::Secret(key) => {
                        Source::Clear(key, values.flat_map(|value| field.ty.blocks_of(value)).collect())
                    }
                    Encryptor::Public(key) => Source::Compact(
                        key.encrypt_list(field.ty, &Vec::from_iter(values))?.into(),
                        0..width,
                        width,
                    ),
                });
            }
        }
        Ok(Self { layout, fields, checker: None })
    }

    /// That of a table which had only these rows.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The packs of a field's blocks from `first` on, if they can be had without a drive.
    pub fn packs(&self, field: usize, first: u64) -> Result<Option<Vec<u8>>, Error> {
        Ok(match &self.fields[field] {
            Source::Clear(key, blocks) => Some(key.encrypt_packs(&blocks[first as usize..])?),
            Source::Packed(packs) if first == 0 => Some(packs.clone()),
            _ => None,
        })
    }

    /// If the owner's secret key is to check the rows, this fails unless a field's new values lie in its range. In the
    /// packs they follow so many old rows.
    pub fn check_packs(&self, field: usize, packs: &[u8], old_rows: u64) -> Result<(), Error> {
        let Some(secret) = self.checker else { return Ok(()) };
        let mut fields = self
            .layout
            .columns
            .iter()
            .flat_map(|column| column.fields().into_iter().map(move |field| (column, field)));
        let (column, Field { ty, range }) = fields.nth(field).expect("the rows have this field");
        let blocks = secret.decrypt_packs(packs)?;
        let mut rows = blocks.chunks(ty.samples()).skip(old_rows as usize).take(self.layout.rows as usize);
        let is_wrong = |blocks| {
            !ty.value_of(blocks).and_then(Plain::integer).is_some_and(|value| range.contains(&value))
        };
        rows.position(is_wrong).map_or(Ok(()), |row| {
            let reason =
                format!("the value is not one of {}, or it was encrypted with another key", column.ty);
            Err(Error::InRow { row, column: column.name.clone(), reason })
        })
    }

    /// Some of a field's blocks. They must be taken in order, and one field after another.
    pub fn take(&mut self, field: usize, blocks: Range<u64>) -> Result<Blocks, Error> {
        let (owner, range) = (&self.layout.owner, blocks.start as usize..blocks.end as usize);
        Ok(match &self.fields[field] {
            Source::Clear(key, blocks) => {
                let values: Vec<_> = blocks[range].iter().map(|&block| Plain::from(block)).collect();
                Blocks::Samples(key.encrypt_column(Type::Shortint, &values)?.into_bytes())
            }
            Source::Packed(packs) => {
                let (set, skipped) = (owner.compression(), blocks.start % owner.compression().pack_samples());
                let [start, end] =
                    [blocks.start - skipped, blocks.end].map(|count| set.packed_bytes(count) as usize);
                Blocks::Packs(packs[start..end].to_vec(), skipped)
            }
            Source::Compact(list, own, width) => {
                let samples: Vec<_> = range
                    .map(|index| list.block(index / own.len() * width + own.start + index % own.len()))
                    .collect();
                Blocks::Samples(samples.concat().as_bytes().to_vec())
            }
            Source::Stream(samples) => {
                let mut bytes = vec![0; range.len() * owner.parameters().key_set().sample_bytes() as usize];
                samples.borrow_mut().read_exact(&mut bytes).map_err(crypto::Error::from)?;
                Blocks::Samples(bytes)
            }
        })
    }
}
