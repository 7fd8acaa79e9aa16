//! Gets one of a key's registers onto a drive by the shortest way.

use std::io::{self, Cursor, Read};
use std::sync::mpsc;
use std::thread::{self, Scope};

use torusdrive_crypto::{CachedKey, EvaluationKey, KeyCache};
use torusdrive_protocol::{DataId, Feature, PORTABLE_EXTENT_BYTES, ProgramName, Register, ReleaseScope};
use torusdrive_store::{BlobId, NewBlob, Store, Transfer};

use super::registers::{copies_of, is_loaded, load_from_copies};
use crate::{Error, KeyLifetime, Session};

pub(super) struct Upload<'a> {
    store: &'a Store,
    key: &'a EvaluationKey,
    cached: Option<CachedKey<'a>>,
}

impl<'a> Upload<'a> {
    pub fn new(store: &'a Store, key: &'a EvaluationKey, lifetime: KeyLifetime) -> Result<Self, Error> {
        // Shorter commands take more device time than those that the cache stands in for.
        let suits = store.drive().capabilities().has(Feature::KeyCache)
            && store.drive().max_transfer() >= PORTABLE_EXTENT_BYTES
            && lifetime == KeyLifetime::Stored;
        let cached = KeyCache::of_user()?.filter(|_| suits).and_then(|cache| cache.place_of(key));
        Ok(Self { store, key, cached })
    }

    /// Returns the blob, if it had to store one. `progress` gets the bytes done.
    pub fn load(
        &self,
        name: String,
        register: Register,
        progress: impl FnMut(u64) + Send,
    ) -> Result<Option<BlobId>, Error> {
        let (store, drive) = (self.store, self.store.drive());
        // A later command may need a table's keys from the drive's SSD, so they need a copy that lasts.
        let (is_loaded, is_for_tables) = (is_loaded(store, register)?, self.key.table_owner().is_some());
        if is_loaded && !is_for_tables {
            return Ok(None);
        }
        let mut copies = copies_of(store, register)?;
        if is_for_tables && name != Session::SCRATCH {
            copies.retain(|&blob| store.stat(blob).is_ok_and(|blob| blob.name != Session::SCRATCH));
        }
        if is_loaded && !copies.is_empty() {
            return Ok(None);
        }
        if let Some(cached) =
            self.cached.as_ref().filter(|_| !copies.is_empty() && register.name.data_id == DataId::BKNTT)
        {
            // Either leads an emulator to its own copy of the key. A key that the drive has is not worth expanding.
            if cached.is_compressed() {
                drive.find_cached(cached.name(DataId::BKNTT))?;
            } else {
                cached.obtain(DataId::BKNTT, |name| drive.find_cached(name), |_| ())?;
            }
        }
        if load_from_copies(store, register, copies)? {
            return Ok(None);
        }
        let blob = self.send(NewBlob::for_register(name, register), register.name.data_id, progress);
        blob.map(Some).inspect_err(|_| drop(drive.release(ReleaseScope::Register(register.name))))
    }

    fn send(
        &self,
        blob: NewBlob,
        data_id: DataId,
        mut progress: impl FnMut(u64) + Send,
    ) -> Result<BlobId, Error> {
        // Bytes that went to the cache count once, when they go on to the drive.
        let mut shown = 0;
        let mut progress = |done: u64| {
            if done > shown {
                shown = done;
                progress(done);
            }
        };
        if let Some(cached) = &self.cached
            && let Some(checksum) =
                cached.obtain(data_id, |name| self.store.drive().find_cached(name), &mut progress)?
        {
            return Ok(self.store.put_cached(blob, (cached.name(data_id), checksum), progress)?.0);
        }
        let how = Transfer::intercepted(ProgramName::default()).with_progress(|now| progress(now.done));
        thread::scope(|scope| {
            Ok(self.store.put(blob, ReadAhead::new(scope, self.key.register(data_id)), how)?.0)
        })
    }
}

/// Reads its source on another thread, so that a key is transformed while the drive takes the part before.
struct ReadAhead {
    chunks: mpsc::Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
}

impl ReadAhead {
    fn new<'scope>(scope: &'scope Scope<'scope, '_>, mut source: impl Read + Send + 'scope) -> Self {
        const CHUNKS_AHEAD: usize = 32;
        let (sender, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
        scope.spawn(move || {
            loop {
                let mut chunk = Vec::with_capacity(PORTABLE_EXTENT_BYTES);
                let read = source.by_ref().take(PORTABLE_EXTENT_BYTES as u64).read_to_end(&mut chunk);
                let is_last = !matches!(read, Ok(1..));
                if sender.send(read.map(|_| chunk)).is_err() || is_last {
                    break;
                }
            }
        });
        Self { chunks, chunk: Cursor::default() }
    }
}

impl Read for ReadAhead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk = Cursor::new(self.chunks.recv().unwrap_or(Ok(Vec::new()))?);
        }
        self.chunk.read(buffer)
    }
}
