//! A compressed table in memory, with its files and its decryption.

use std::num::NonZeroU64;
use std::path::Path;

use torusdrive_crypto::tfhe::CompressedCiphertextList;
use torusdrive_crypto::tfhe_io::PackedList;
use torusdrive_crypto::{self as crypto, Column, SecretKey};
use torusdrive_files::{Header, Kind, Reader, Writer, write_stock};
use zerocopy::IntoBytes;

use crate::{Cell, Error, Field, Layout, require};

/// A table or a query's answer, as tfhe-rs's compressed lists.
#[derive(Clone, Debug, PartialEq)]
pub struct CompressedTable {
    layout: Layout,
    lists: Vec<Vec<u8>>,
}

impl CompressedTable {
    /// From the packs of each of the layout's [lists](Layout::lists).
    pub fn new(layout: Layout, lists: Vec<Vec<u8>>) -> Result<Self, Error> {
        let layout = layout.checked()?;
        let fits = sizes(&layout).into_iter().eq(lists.iter().map(|list| list.len() as u64));
        require(fits, || "the table's packs do not suit its rows and columns".to_owned())?;
        Ok(Self { layout, lists })
    }

    /// Fails if a table is too large to hold in memory.
    pub fn check_size(layout: &Layout) -> Result<(), Error> {
        let bytes = sizes(layout).into_iter().fold(0, u64::saturating_add);
        require(bytes <= Column::MAX_BYTES, || {
            format!("the table has {bytes} bytes, which is over the limit of 4 GiB in memory")
        })
    }

    /// All that is public about it.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The packs of each list.
    pub fn lists(&self) -> &[Vec<u8>] {
        &self.lists
    }

    /// The same with at most so many rows. The last pack of each list may still hold later values.
    pub fn truncated(mut self, rows: NonZeroU64) -> Self {
        self.layout.rows = self.layout.rows.min(rows.get());
        self.lists
            .iter_mut()
            .zip(sizes(&self.layout))
            .for_each(|(list, bytes)| list.truncate(bytes as usize));
        self
    }

    /// The values of each column, in the rows that are not filtered out.
    pub fn decrypt(&self, secret: &SecretKey) -> Result<Vec<Vec<Cell>>, Error> {
        let Layout { owner, rows, columns, is_filtered, .. } = &self.layout;
        secret.check_owner(owner)?;
        let mut fields = Vec::new();
        for (list, packs) in self.layout.lists().iter().zip(&self.lists) {
            fields.extend(values_of(list, &secret.decrypt_packs(packs)?, *rows as usize)?);
        }
        let (mut first, mut cells) = (usize::from(*is_filtered), Vec::new());
        for column in columns {
            let own = &fields[first..first + column.fields().len()];
            let cell = |row: usize| {
                let reason = || format!("the stored value is not one of {}", column.ty);
                let cell = column.decode(&Vec::from_iter(own.iter().map(|field| field[row])));
                cell.ok_or_else(|| Error::InRow { row, column: column.name.clone(), reason: reason() })
            };
            let kept = (0..*rows as usize).filter(|&row| !is_filtered || fields[0][row] == 1);
            cells.push(kept.map(cell).collect::<Result<_, _>>()?);
            first += own.len();
        }
        Ok(cells)
    }

    /// Writes a file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (head, owner) = (self.layout.encode(), &self.layout.owner);
        let length = (head.len() as u32).to_le_bytes();
        let parts = || [&length[..], &head].into_iter().chain(self.lists.iter().map(Vec::as_slice));
        let header = Header {
            kind: Kind::CompressedTable,
            key_set: Some(owner.parameters().key_set()),
            key_tag: owner.key_tag(),
            payload_bytes: parts().map(|part| part.len() as u64).sum(),
        };
        let mut file = Writer::create(path.as_ref(), header)?;
        parts().try_for_each(|part| file.put(part))?;
        Ok(file.finish()?)
    }

    /// Reads such a file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut file = Reader::open(path.as_ref(), Kind::CompressedTable)?;
        let mut head = match file.number::<u32>()? as usize {
            bytes @ ..=Layout::MAX_BYTES => vec![0; bytes],
            bytes => return Err(file.invalid(format!("its description claims {bytes} bytes")).into()),
        };
        file.fill(&mut head)?;
        let layout = Layout::decode(&head).and_then(|layout| Self::check_size(&layout).map(|()| layout));
        let layout = layout.map_err(|error| file.invalid(error))?;
        file.expect_remaining(sizes(&layout).iter().sum())?;
        let mut lists: Vec<_> = sizes(&layout).into_iter().map(|bytes| vec![0; bytes as usize]).collect();
        lists.iter_mut().try_for_each(|list| file.fill(list))?;
        Ok(Self { layout, lists })
    }

    /// One of its lists, as unmodified tfhe-rs takes it.
    ///
    /// # Panics
    /// If it has no such list.
    pub fn to_tfhe(&self, list: usize) -> Result<CompressedCiphertextList, Error> {
        Ok(self.packed(list).to_tfhe()?)
    }

    /// Writes the same by tfhe-rs's safe serialization.
    pub fn save_tfhe(&self, list: usize, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(write_stock(path.as_ref(), Kind::Ciphertext, |file| self.packed(list).write(file))?)
    }

    fn packed(&self, list: usize) -> PackedList {
        let Layout { owner, rows, .. } = &self.layout;
        let row: Vec<_> = self.layout.lists()[list].iter().filter_map(|field| field.ty.shape()).collect();
        let mut packs = vec![0; self.lists[list].len() / 8];
        packs.as_mut_bytes().copy_from_slice(&self.lists[list]);
        PackedList { set: owner.set(), tag: owner.key_tag().0, shapes: row.repeat(*rows as usize), packs }
    }
}

fn sizes(layout: &Layout) -> Vec<u64> {
    layout.lists().iter().map(|list| layout.packed_bytes(list, layout.rows)).collect()
}

/// The values of each field of a list.
fn values_of(list: &[Field], mut blocks: &[u8], rows: usize) -> Result<Vec<Vec<i128>>, Error> {
    let mut fields = vec![Vec::with_capacity(rows); list.len()];
    for row in 0..rows {
        for (Field { ty, .. }, values) in list.iter().zip(&mut fields) {
            let value = blocks.split_off(..ty.samples()).and_then(|own| ty.value_of(own)?.integer());
            values.push(value.ok_or_else(|| crypto::Error::InRow {
                row: row + 1,
                cause: crypto::Error::Garbled.into(),
            })?);
        }
    }
    Ok(fields)
}
