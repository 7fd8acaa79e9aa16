//! Rows on their way into a table.

mod files;

use std::cell::RefCell;
use std::io::Read;
use std::ops::Range;
use std::rc::Rc;

use torusdrive_crypto::tfhe_io::CompactList;
use torusdrive_crypto::{self as crypto, Plain, SecretKey, TableOwner, Type};
use zerocopy::IntoBytes;

pub use self::files::RowFiles;
use crate::{Cell, Encryptor, Error, Layout, TableColumn, require};

/// Encrypted rows, in any form that a drive can pack.
pub struct NewRows<'a> {
    layout: Layout,
    fields: Vec<Source<'a>>,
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
        Ok(Self { layout, fields })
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
