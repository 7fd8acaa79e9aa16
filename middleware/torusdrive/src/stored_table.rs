//! A compressed table that stays on a drive. One blob has its layout, and one more each segment of each field.

use std::collections::HashMap;

use torusdrive_compressed::Layout;
use torusdrive_store::{BlobId, BlobInfo, NewBlob, Store, Transfer};

use crate::Error;
use crate::session::is_name;
use crate::stored_column::column_blob;

/// How the blobs' names start, with the version of their form. `layout` or `SEGMENT.FIELD` follows, and then a hyphen
/// and the table's name.
const PREFIX: &str = "\u{1}table-1-";
const LAYOUT: &str = "layout";

/// A table on a drive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StoredTable {
    /// Its name. No other table of the drive has it, in any case.
    pub name: String,
    /// Its key, its rows and its columns.
    pub layout: Layout,
    /// The room that it takes on the drive, without its keys.
    pub stored_bytes: u64,
    /// For each segment, the blob of each field.
    pub(crate) segments: Vec<Vec<BlobId>>,
    pub(crate) head: BlobId,
}

/// The part of a table that a blob of this name holds, and that table's name.
fn part_of(blob: &str) -> Option<(&str, &str)> {
    blob.strip_prefix(PREFIX)?.split_once('-')
}

/// The table that a blob of this name is part of.
pub(crate) fn table_of(blob: &str) -> Option<&str> {
    part_of(blob).map(|(_, table)| table)
}

/// The blobs of a table, even a damaged one.
pub(crate) fn blobs_of(store: &Store, name: &str) -> Result<Vec<BlobInfo>, Error> {
    let mut blobs = store.list()?;
    blobs.retain(|blob| table_of(&blob.name).is_some_and(|table| table.eq_ignore_ascii_case(name)));
    Ok(blobs)
}

/// The rows in each segment of a table. All but the last end where a pack does, whatever a field's type is.
pub(crate) fn segment_rows(layout: &Layout) -> impl Iterator<Item = u64> + use<> {
    let (rows, full) = (layout.rows, full_segment(layout));
    (0..rows).step_by(full as usize).map(move |first| full.min(rows - first))
}

pub(crate) fn full_segment(layout: &Layout) -> u64 {
    256 * layout.owner.compression().pack_samples()
}

impl StoredTable {
    /// Fails unless a table can have this name.
    pub fn check_name(name: &str) -> Result<(), Error> {
        is_name(name).then_some(()).ok_or_else(|| Error::TableName(name.to_owned()))
    }

    /// From all the blobs of one table.
    pub(crate) fn read(store: &Store, name: &str, blobs: &[BlobInfo]) -> Result<Self, Error> {
        let name = blobs
            .first()
            .and_then(|blob| table_of(&blob.name))
            .ok_or_else(|| Error::NoTable(name.to_owned()))?;
        let damaged = |reason: String| Error::DamagedTable { name: name.to_owned(), reason };
        let parts: HashMap<_, _> =
            blobs.iter().filter_map(|blob| Some((part_of(&blob.name)?.0, blob))).collect();
        let head = parts.get(LAYOUT).filter(|head| head.size <= Layout::MAX_BYTES as u64);
        let head = head.ok_or_else(|| damaged("its description is missing".to_owned()))?.id;
        let layout = Layout::decode(&store.read(head, Transfer::ordinary())?.0)
            .map_err(|error| damaged(error.to_string()))?;
        let lists = layout.lists();
        let segment = |(segment, rows): (usize, u64)| {
            let blob = |(field, list): (usize, &Vec<_>)| {
                let blob = parts
                    .get(&*format!("{segment}.{field}"))
                    .filter(|blob| blob.size == layout.packed_bytes(list, rows));
                blob.map(|blob| blob.id)
                    .ok_or_else(|| damaged(format!("its blob {segment}.{field} is missing")))
            };
            lists.iter().enumerate().map(blob).collect()
        };
        let segments = segment_rows(&layout).enumerate().map(segment).collect::<Result<_, _>>()?;
        let cluster = store.space()?.cluster_bytes.into();
        let stored_bytes = blobs.iter().map(|blob| blob.size.next_multiple_of(cluster)).sum();
        Ok(Self { name: name.to_owned(), layout, stored_bytes, segments, head })
    }

    pub(crate) fn layout_blob(name: &str, bytes: usize) -> NewBlob {
        NewBlob::plain(format!("{PREFIX}{LAYOUT}-{name}"), bytes as u64)
    }

    pub(crate) fn segment_blob(
        name: &str,
        layout: &Layout,
        (segment, field): (usize, usize),
        bytes: u64,
    ) -> NewBlob {
        column_blob(&format!("{PREFIX}{segment}.{field}-{name}"), layout.owner.key_tag(), bytes)
    }
}
