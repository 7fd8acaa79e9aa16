//! New blobs that take the places of old ones all at once.

use std::mem;

use torusdrive_store::{self as store, BlobId, NewBlob, Space, Store};

use crate::Error;
use crate::requirements::total;

/// Dropping it before the commit deletes the new blobs.
pub(crate) struct Pending<'a> {
    pub store: &'a Store,
    new: Vec<BlobId>,
}

impl<'a> Pending<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self { store, new: Vec::new() }
    }

    /// Fails unless blobs of these sizes fit beside all that is stored.
    pub fn check_room(&self, sizes: impl Iterator<Item = u64>) -> Result<(), Error> {
        let Space { free_bytes: free, cluster_bytes, .. } = self.store.space()?;
        match total(sizes.map(|bytes| bytes.next_multiple_of(cluster_bytes.into()))) {
            needed if needed > free => Err(store::Error::Full { needed, free }.into()),
            _ => Ok(()),
        }
    }

    /// `make` must create and fill the blob that it is given.
    pub fn add(
        &mut self,
        blob: NewBlob,
        make: impl FnOnce(NewBlob) -> Result<BlobId, Error>,
    ) -> Result<BlobId, Error> {
        make(blob.pending()).inspect(|&blob| self.new.push(blob))
    }

    pub fn commit(mut self, old: &[BlobId]) -> Result<(), Error> {
        // A commit that fails may have taken effect, so from here on the new blobs are the store's to keep or drop.
        Ok(self.store.commit(&mem::take(&mut self.new), old)?)
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        // The next opening of the store removes whatever this cannot.
        let _ = self.new.iter().try_for_each(|&blob| self.store.delete(blob));
    }
}
