//! The blobs of a store, and the order of steps that keeps each one whole.
//!
//! A user's blob is held by one blob of the Blobstore, its *copy*. New contents go into a draft copy, which one
//! metadata write turns into the blob. All metadata is also in memory, so a lookup costs no command.

use torusdrive_protocol::{BLOCK_BYTES, Cycles};
use torusdrive_spdk::Blobstore;

use crate::area::Area;
use crate::entries::{Entries, Entry};
use crate::record::Record;
use crate::{BlobId, BlobInfo, Error, NewBlob, Space, seal};

pub(crate) struct Catalog {
    pub area: Area,
    blobstore: Blobstore<Area>,
    pub entries: Entries,
    /// Whether every descriptor is known to be in its block's metadata.
    sealable: bool,
    /// The highest id so far.
    pub last_id: BlobId,
}

impl Catalog {
    pub fn empty(area: Area, blobstore: Blobstore<Area>) -> Self {
        Self {
            sealable: area.uses_metadata(),
            area,
            blobstore,
            entries: Entries::default(),
            last_id: BlobId(0),
        }
    }

    /// Also deletes what a crash left behind: drafts, and copies that have been replaced. Then it
    /// restores the descriptors that a copy of the namespace lost.
    pub fn load(area: Area) -> Result<Self, Error> {
        let (blobstore, copies) = Blobstore::load(area.clone()).map_err(Error::blobstore)?;
        let cluster_bytes = area.superblock.cluster_bytes;
        if blobstore.geometry().cluster_bytes != cluster_bytes {
            return Err(Error::damaged("its superblock and its Blobstore differ on the size of a cluster"));
        }
        let mut catalog = Self::empty(area, blobstore);
        let mut leftovers = Vec::new();
        for copy in copies {
            let entry = Entry::new(&catalog.area, Record::decode(&copy.attribute)?, &copy);
            let BlobInfo { id, size, .. } = *entry.info();
            if size.div_ceil(cluster_bytes.into()) != copy.clusters.len() as u64 {
                return Err(Error::damaged(format!("blob {id} has the wrong clusters for its {size} bytes")));
            }
            let newer = |other: &Entry| other.record.generation > entry.record.generation;
            if entry.record.draft || catalog.entries.get(id).is_some_and(newer) {
                leftovers.push(entry);
            } else {
                leftovers.extend(catalog.entries.insert(entry));
            }
            catalog.last_id = catalog.last_id.max(id);
        }
        for entry in leftovers {
            catalog.blobstore.delete(entry.copy).map_err(Error::blobstore)?;
        }
        if catalog.area.uses_metadata() {
            catalog.sealable = seal::restore_descriptors(&catalog.area, &catalog.entries)?;
        }
        Ok(catalog)
    }

    /// Whether a change of metadata failed, so that only the drive knows what the store holds.
    pub fn is_stale(&mut self) -> bool {
        self.blobstore.is_stopped()
    }

    pub fn unload(self) -> Result<(), Error> {
        self.blobstore.unload().map_err(Error::blobstore)?;
        if self.sealable { seal::set(&self.area, &self.entries) } else { Ok(()) }
    }

    pub fn space(&self) -> Space {
        let geometry = self.blobstore.geometry();
        Space {
            total_bytes: self.blobstore.total_clusters() * u64::from(geometry.cluster_bytes),
            free_bytes: self.blobstore.free_clusters() * u64::from(geometry.cluster_bytes),
            cluster_bytes: geometry.cluster_bytes,
            blobs: self.entries.len() as u64,
            // One is kept for a draft.
            max_blobs: geometry.max_blobs.saturating_sub(1).into(),
        }
    }

    /// In the order of their ids.
    pub fn blobs(&self) -> impl Iterator<Item = &BlobInfo> {
        self.entries.iter().map(Entry::info)
    }

    pub fn get(&self, id: BlobId) -> Result<&Entry, Error> {
        self.entries.get(id).ok_or(Error::NoSuchBlob(id))
    }

    pub fn get_written(&self, id: BlobId) -> Result<&Entry, Error> {
        Some(self.get(id)?).filter(|entry| entry.info().written).ok_or(Error::Unwritten(id))
    }

    pub fn create(&mut self, blob: NewBlob) -> Result<BlobId, Error> {
        let info = self.admit(blob)?;
        let entry = self.allocate(Record { info, generation: 0, draft: false })?;
        self.entries.insert(entry);
        Ok(self.last_id)
    }

    pub fn delete(&mut self, id: BlobId) -> Result<(), Error> {
        self.blobstore.delete(self.get(id)?.copy).map_err(Error::blobstore)?;
        self.entries.remove(id);
        Ok(())
    }

    /// Makes a blob that appears only once `fill` has written its contents.
    pub fn create_filled(
        &mut self,
        blob: NewBlob,
        fill: impl FnOnce(&Area, &Entry) -> Result<Cycles, Error>,
    ) -> Result<(BlobId, Cycles), Error> {
        let info = self.admit(blob)?;
        Ok((info.id, self.fill_draft(info, 0, fill)?))
    }

    /// Gives a blob the contents that `fill` writes. If the copy that `fill` gets is not yet written, it also
    /// has to write the descriptors.
    pub fn refill(
        &mut self,
        id: BlobId,
        fill: impl FnOnce(&Area, &Entry) -> Result<Cycles, Error>,
    ) -> Result<Cycles, Error> {
        let entry = self.entries.get_mut(id).ok_or(Error::NoSuchBlob(id))?;
        // There is nothing to lose in an unwritten blob, and a drive writes one block whole or not at all.
        if entry.info().written && entry.info().size > BLOCK_BYTES as u64 {
            let (info, generation) = (entry.info().clone(), entry.record.generation + 1);
            return self.fill_draft(info, generation, fill);
        }
        let cycles = fill(&self.area, entry)?;
        self.area.drive.flush()?;
        if !entry.info().written {
            publish(&mut self.blobstore, entry)?;
        }
        Ok(cycles)
    }

    fn fill_draft(
        &mut self,
        info: BlobInfo,
        generation: u64,
        fill: impl FnOnce(&Area, &Entry) -> Result<Cycles, Error>,
    ) -> Result<Cycles, Error> {
        let info = BlobInfo { written: false, ..info };
        let mut draft = self.allocate(Record { info, generation, draft: true })?;
        let outcome = fill(&self.area, &draft).and_then(|cycles| {
            self.area.drive.flush()?;
            publish(&mut self.blobstore, &mut draft)?;
            Ok(cycles)
        });
        let leftover = if outcome.is_ok() { self.entries.insert(draft) } else { Some(draft) };
        if let Some(entry) = leftover {
            // The outcome stands even if this fails: the catalog is then stale, and the next load deletes it.
            let _ = self.blobstore.delete(entry.copy);
        }
        outcome
    }

    fn admit(&self, blob: NewBlob) -> Result<BlobInfo, Error> {
        let Space { blobs, max_blobs, .. } = self.space();
        if blobs >= max_blobs {
            return Err(Error::TooManyBlobs { limit: max_blobs });
        }
        blob.check(BlobId(self.last_id.0 + 1))
    }

    fn allocate(&mut self, record: Record) -> Result<Entry, Error> {
        let Space { free_bytes, cluster_bytes, .. } = self.space();
        let BlobInfo { id, size, .. } = record.info;
        if size > free_bytes {
            return Err(Error::Full { needed: size, free: free_bytes });
        }
        self.last_id = self.last_id.max(id);
        let copy = self.blobstore.create(size.div_ceil(cluster_bytes.into()), &record.encode());
        Ok(Entry::new(&self.area, record, &copy.map_err(Error::blobstore)?))
    }
}

/// Declares a copy whole. Its contents must be durable already.
fn publish(blobstore: &mut Blobstore<Area>, entry: &mut Entry) -> Result<(), Error> {
    let info = BlobInfo { written: true, ..entry.info().clone() };
    let record = Record { info, generation: entry.record.generation, draft: false };
    blobstore.set_attribute(entry.copy, &record.encode()).map_err(Error::blobstore)?;
    entry.record = record;
    Ok(())
}
