//! One key's folder in the cache, and making the files of its registers.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::{DirBuilderExt, FileExt};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use crc32fast::Hasher;
use rayon::prelude::*;
use torusdrive_files::guest::in_guest;
use torusdrive_protocol::{BLOCK_BYTES, Cached, CachedName, DataId, KeySet, Torus};

use super::KeyCache;
use crate::key_folder::request_cached;
use crate::{EvaluationKey, Parameters};

/// Whole huge pages, and whole polynomials of every size.
const CHUNK_BYTES: u64 = 4 << 20;
const MAGIC_AND_VERSION: &[u8] = b"TORUSKEY\x01\0\0\0";

/// An evaluation key with its place in a [`KeyCache`]. Dropping it brings the cache back within its limit.
pub struct CachedKey<'a> {
    cache: KeyCache,
    key: &'a EvaluationKey,
    name: u128,
}

impl<'a> CachedKey<'a> {
    pub(super) fn new(cache: KeyCache, key: &'a EvaluationKey) -> Option<Self> {
        let name = key.cache_name().filter(|_| room_for(key.key_set()) <= cache.limit)?;
        Some(Self { cache, key, name })
    }

    /// How a drive's commands name one of its registers.
    pub fn name(&self, data_id: DataId) -> CachedName {
        CachedName { key: self.name, data_id }
    }

    /// The checksum of a register that `find` finds intact, after making the register's file if need be. It is None if
    /// the cache cannot serve, as on a full disk. `progress` gets the bytes done.
    pub fn obtain<E>(
        &self,
        data_id: DataId,
        find: impl Fn(CachedName) -> Result<Cached, E>,
        progress: impl FnMut(u64) + Send,
    ) -> Result<Option<u32>, E> {
        let find = || find(self.name(data_id));
        let folder = self.open_folder();
        let mut found = find()?;
        if in_guest() && !matches!(found, Cached::Found(_)) {
            // An emulated CPU would take many times as long. The host knows only the user's own keys.
            Parameters::of(&self.key.key_set())
                .map(|parameters| request_cached(parameters, self.name(data_id)));
            found = find()?;
        } else if found == Cached::Missing && folder.as_ref().is_ok_and(|folder| folder.lock().is_ok()) {
            // Whoever had the lock may have made it.
            found = find()?;
            if found == Cached::Missing && self.write(data_id, progress).inspect_err(log_failure).is_ok() {
                found = find()?;
            }
        }
        Ok(if let Cached::Found(checksum) = found { Some(checksum) } else { None })
    }

    /// Whether making a register's file would first expand a compressed key.
    pub fn is_compressed(&self) -> bool {
        self.key.is_compressed()
    }

    /// Makes or replaces a register's file, for a guest.
    pub fn make(&self, data_id: DataId) -> io::Result<()> {
        let folder = self.open_folder()?;
        folder.lock().and_then(|()| self.write(data_id, |_| ()))
    }

    fn path(&self) -> PathBuf {
        self.cache.folder_of(self.name)
    }

    fn open_folder(&self) -> io::Result<File> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(self.path())
            .and_then(|()| File::open(self.path()))
    }

    /// The folder must be locked. No file is synced, since the checksum shows whether one is whole.
    fn write(&self, data_id: DataId, progress: impl FnMut(u64) + Send) -> io::Result<()> {
        let bytes = self.key.register_bytes(data_id);
        let room = if data_id == DataId::BKNTT { room_for(self.key.key_set()) } else { bytes };
        let own = fs::read_dir(self.path())?.flatten().filter_map(|file| Some(file.metadata().ok()?.len()));
        self.cache.trim(room_for(self.key.key_set()).saturating_sub(own.sum()));
        let disk = rustix::fs::statvfs(self.path())?;
        // A cache must not be what fills a disk.
        if disk.f_bavail.saturating_mul(disk.f_frsize) < 2 * room {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let draft = self.path().join("draft");
        let written = File::create(&draft).and_then(|file| self.fill(&file, data_id, bytes, progress));
        written
            .and_then(|()| fs::rename(&draft, self.path().join(data_id.0.to_string())))
            .inspect_err(|_| drop(fs::remove_file(&draft)))
    }

    /// Each thread reads, transforms and writes a part of its own.
    fn fill(
        &self,
        file: &File,
        data_id: DataId,
        bytes: u64,
        progress: impl FnMut(u64) + Send,
    ) -> io::Result<()> {
        let share = bytes
            .div_ceil(rayon::current_num_threads() as u64)
            .next_multiple_of(CHUNK_BYTES)
            .max(CHUNK_BYTES);
        let progress = Mutex::new((0, progress));
        let write_share = |start: u64| -> io::Result<Hasher> {
            let (mut source, mut chunk, mut hasher) =
                (self.key.register_from(data_id, start), Vec::new(), Hasher::new());
            for offset in (start..bytes.min(start + share)).step_by(CHUNK_BYTES as usize) {
                let length = (bytes - offset).min(CHUNK_BYTES) as usize;
                chunk.resize(length.next_multiple_of(BLOCK_BYTES), 0);
                chunk[length..].fill(0);
                source.read_exact(&mut chunk[..length])?;
                hasher.update(&chunk);
                file.write_all_at(&chunk, offset)?;
                let (done, report) = &mut *progress.lock().unwrap_or_else(PoisonError::into_inner);
                *done += length as u64;
                report(*done);
            }
            Ok(hasher)
        };
        // Expanding takes the rayon pool too, so it cannot wait for a task.
        self.key.expand().map_err(io::Error::other)?;
        let starts: Vec<_> = (0..bytes).step_by(share as usize).collect();
        let mut whole = Hasher::new();
        for part in starts.into_par_iter().map(write_share).collect::<io::Result<Vec<_>>>()? {
            whole.combine(&part);
        }
        let trailer = [MAGIC_AND_VERSION, &whole.finalize().to_le_bytes()].concat();
        file.write_all_at(&trailer, bytes.next_multiple_of(BLOCK_BYTES as u64))
    }
}

impl Drop for CachedKey<'_> {
    fn drop(&mut self) {
        if !in_guest() {
            // It is empty if the drive has another cache.
            let _ = fs::remove_dir(self.path());
            self.cache.trim(0);
        }
    }
}

/// The most that a key's folder can come to, with the emulator's copy of BKNTT and the small files.
pub(crate) fn room_for(set: KeySet) -> u64 {
    let copies = if set.torus == Torus::Bits32 { 2 } else { 5 };
    copies * set.bkntt_bytes() + set.ksk_bytes() + set.prvkskntt_bytes() + (1 << 20)
}

fn log_failure(cause: &io::Error) {
    log::info!("the key is not cached: {cause}");
}
