//! Storing, extending, reading and deleting the compressed tables that stay on a drive.

mod packer;

use std::collections::BTreeMap;

use torusdrive_compressed::{self as tables, CompressedTable, Layout, NewRows};
use torusdrive_crypto::{self as crypto, EvaluationKey};
use torusdrive_store::{BlobId, NewBlob, Transfer};

use self::packer::Packer;
use super::Pending;
use crate::stored_table::{blobs_of, full_segment, table_of};
use crate::{Error, Session, StoredTable};

impl Session {
    /// Stores a table with its keys, and replaces any of the same name once the new one is whole. `key` must be
    /// [for tables](crate::KeyFolder::for_tables). [`PreparedQuery`](crate::PreparedQuery) has an example.
    pub fn put_table(
        &self,
        name: &str,
        key: &EvaluationKey,
        rows: NewRows<'_>,
    ) -> Result<StoredTable, Error> {
        StoredTable::check_name(name)?;
        if key.table_owner().ok_or(Error::NoCompression)? != rows.layout().owner {
            return Err(crypto::Error::OtherOwner.into());
        }
        self.load_keys(key, |_, _| ())?;
        let (layout, old) = (rows.layout().clone(), self.table_blobs(name)?);
        self.write_rows(name, &layout, &[], rows, &old)
    }

    /// Adds rows at a table's end: all of them or none, also across a power cut. They need the table's owner and columns.
    pub fn append_rows(&self, name: &str, rows: NewRows<'_>) -> Result<StoredTable, Error> {
        let StoredTable { name, layout, segments, head, .. } = self.table(name)?;
        if (&layout.owner, &layout.columns) != (&rows.layout().owner, &rows.layout().columns) {
            return Err(tables::Error::Invalid(format!(
                "these rows are not for the key and the columns of {name:?}"
            ))
            .into());
        }
        let last = segments
            .last()
            .filter(|_| !layout.rows.is_multiple_of(full_segment(&layout)))
            .map_or(&[][..], Vec::as_slice);
        let longer = Layout::new(layout.owner, layout.rows + rows.layout().rows, layout.columns)?;
        self.write_rows(&name, &longer, last, rows, &[last, &[head]].concat())
    }

    /// The stored tables, by name. One that cannot be read is a warning of the `log` crate.
    pub fn tables(&self) -> Result<Vec<StoredTable>, Error> {
        let (mut named, mut tables) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for blob in self.store.list()? {
            if let Some(name) = table_of(&blob.name) {
                named.entry(name.to_ascii_lowercase()).or_default().push(blob);
            }
        }
        for (name, blobs) in named {
            match StoredTable::read(&self.store, &name, &blobs) {
                Err(error @ Error::DamagedTable { .. }) => log::warn!("{error}"),
                table => tables.push(table?),
            }
        }
        Ok(tables)
    }

    /// Whether a table has this name in any case, even a damaged one.
    pub fn has_table(&self, name: &str) -> Result<bool, Error> {
        Ok(!self.table_blobs(name)?.is_empty())
    }

    /// The stored table that has this name in any case.
    pub fn table(&self, name: &str) -> Result<StoredTable, Error> {
        StoredTable::read(&self.store, name, &blobs_of(&self.store, name)?)
    }

    /// Copies a table to the host's memory, or only these of its columns.
    pub fn read_table(&self, name: &str, columns: &[&str]) -> Result<CompressedTable, Error> {
        let StoredTable { layout: whole, segments, .. } = self.table(name)?;
        let all = whole.columns.iter().map(|column| column.name.as_str()).filter(|_| columns.is_empty());
        let chosen =
            all.chain(columns.iter().copied()).map(|name| whole.find(name)).collect::<Result<Vec<_>, _>>()?;
        let layout = Layout::new(
            whole.owner.clone(),
            whole.rows,
            chosen.iter().map(|&(column, _)| column.clone()).collect(),
        )?;
        CompressedTable::check_size(&layout)?;
        let mut lists = Vec::new();
        for field in chosen.iter().flat_map(|&(column, first)| first..first + column.fields().len()) {
            let mut list = Vec::new();
            for segment in &segments {
                self.store.read_to(segment[field], &mut list, Transfer::ordinary())?;
            }
            lists.push(list);
        }
        Ok(CompressedTable::new(layout, lists)?)
    }

    /// Deletes tables, even damaged ones: all of them, or none. Their keys stay.
    pub fn remove_tables(&self, names: &[&str]) -> Result<(), Error> {
        let own = |&name: &&str| {
            Some(self.table_blobs(name)?)
                .filter(|blobs| !blobs.is_empty())
                .ok_or_else(|| Error::NoTable(name.to_owned()))
        };
        Ok(self.store.commit(&[], &names.iter().map(own).collect::<Result<Vec<_>, _>>()?.concat())?)
    }

    pub(crate) fn table_blobs(&self, name: &str) -> Result<Vec<BlobId>, Error> {
        Ok(blobs_of(&self.store, name)?.into_iter().map(|blob| blob.id).collect())
    }

    /// Adds the layout to a table's new segments, and puts them all in the place of `old`.
    pub(crate) fn commit_table(
        &self,
        mut made: Pending<'_>,
        name: &str,
        layout: &Layout,
        old: &[BlobId],
    ) -> Result<StoredTable, Error> {
        let head = layout.encode();
        made.add(StoredTable::layout_blob(name, head.len()), |blob| self.put(blob, &head))?;
        made.commit(old).and_then(|()| self.table(name))
    }

    /// Writes the segments that get any of the new rows, which end the table. `last` is the segment that they continue.
    fn write_rows(
        &self,
        name: &str,
        layout: &Layout,
        last: &[BlobId],
        mut rows: NewRows<'_>,
        old: &[BlobId],
    ) -> Result<StoredTable, Error> {
        let (lists, full, before) = (layout.lists(), full_segment(layout), layout.rows - rows.layout().rows);
        let (mut made, mut packer) = (Pending::new(&self.store), Packer::new(self, &layout.owner));
        made.check_room(
            lists.iter().map(|list| layout.packed_bytes(list, before % full + rows.layout().rows)),
        )?;
        for (field, list) in lists.iter().enumerate() {
            let start = last
                .get(field)
                .map(|&blob| self.store.read(blob, Transfer::ordinary()))
                .transpose()?
                .unwrap_or_default()
                .0;
            let packs =
                packer.extend((start, before % full), &mut rows, field, list[0].ty.samples() as u64)?;
            rows.check_packs(field, &packs, before % full)?;
            for (segment, packs) in
                ((before / full) as usize..).zip(packs.chunks(layout.packed_bytes(list, full) as usize))
            {
                made.add(
                    StoredTable::segment_blob(name, layout, (segment, field), packs.len() as u64),
                    |blob| self.put(blob, packs),
                )?;
            }
        }
        self.commit_table(made, name, layout, old)
    }

    fn put(&self, blob: NewBlob, bytes: &[u8]) -> Result<BlobId, Error> {
        Ok(self.store.put(blob, bytes, Transfer::ordinary())?.0)
    }
}
