//! The folder in which prepared keys stay between commands. `docs/internals/key-cache.md` describes it.

mod entry;

use std::fs::{self, DirEntry, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, io};

use sha3::{Digest, Sha3_256};
use torusdrive_files::guest::in_guest;
use zerocopy::{FromBytes, IntoBytes};

pub use self::entry::CachedKey;
pub(crate) use self::entry::room_for;
use crate::{Error, EvaluationKey};

const DEFAULT_MIB: u64 = 8192;

/// The user's cache of evaluation keys in the form that a drive loads. All of it can be made again from the keys' files.
#[derive(Clone, Debug)]
pub struct KeyCache {
    root: PathBuf,
    limit: u64,
}

/// What a [`KeyCache`] holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CacheUsage {
    /// How many keys.
    pub keys: usize,
    /// The bytes in their files.
    pub bytes: u64,
}

impl KeyCache {
    /// Where the guest of `torusdrive vm` reads the host's cache.
    pub const IN_GUEST: &str = "/torusdrive/prepared-keys";

    /// `torusdrive/prepared-keys` in the XDG cache folder, with the limit in `TORUSDRIVE_CACHE_MIB`. A user with no
    /// home folder has none.
    pub fn of_user() -> Result<Option<Self>, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let mib = variable("TORUSDRIVE_CACHE_MIB").map_or(Ok(DEFAULT_MIB), |text| {
            let text = text.to_string_lossy();
            text.parse().map_err(|_| Error::BadCacheLimit(text.into()))
        })?;
        let caches = variable("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(Path::new(&variable("HOME")?).join(".cache")));
        let root = if in_guest() {
            Some(Self::IN_GUEST.into())
        } else {
            caches.map(|all| all.join("torusdrive/prepared-keys"))
        };
        Ok(root.map(|root| Self { root, limit: mib.saturating_mul(1 << 20) }))
    }

    /// Its folder, which need not exist yet.
    pub fn path(&self) -> &Path {
        &self.root
    }

    /// The most bytes that it keeps.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// What it holds now.
    pub fn usage(&self) -> CacheUsage {
        let folders = self.folders();
        CacheUsage { keys: folders.len(), bytes: folders.iter().map(|folder| folder.bytes).sum() }
    }

    /// Removes every key. A running emulator keeps those that it has mapped.
    pub fn clear(&self) -> Result<(), Error> {
        for Folder { path, .. } in self.folders() {
            fs::remove_dir_all(&path).map_err(|cause| torusdrive_files::Error::new(&path, cause))?;
        }
        Ok(())
    }

    /// The place of a key, unless the key did not come from a file or would not fit.
    pub fn place_of<'a>(&self, key: &'a EvaluationKey) -> Option<CachedKey<'a>> {
        CachedKey::new(self.clone(), key)
    }

    /// Removes the keys that were used longest ago, until `room` more bytes would be within the limit.
    pub(crate) fn trim(&self, room: u64) {
        let mut total = room;
        for folder in self.folders() {
            total = total.saturating_add(folder.bytes);
            if total > self.limit {
                // Another process may be first, and a guest may not.
                let _ = fs::remove_dir_all(folder.path);
            }
        }
    }

    pub(crate) fn folder_of(&self, name: u128) -> PathBuf {
        self.root.join(format!("{name:032x}"))
    }

    /// The keys' folders, with the latest used first. Nothing else in the root is touched.
    fn folders(&self) -> Vec<Folder> {
        let list = |path: &Path| fs::read_dir(path).into_iter().flatten().flatten();
        let folder = |entry: DirEntry| {
            let (path, name) = (entry.path(), u128::from_str_radix(entry.file_name().to_str()?, 16).ok()?);
            let bytes = list(&path).filter_map(|file| Some(file.metadata().ok()?.len())).sum();
            let used = entry.metadata().ok().filter(|status| status.is_dir())?.modified().ok()?;
            (path == self.folder_of(name)).then_some(Folder { path, bytes, used })
        };
        let mut folders: Vec<_> = list(&self.root).filter_map(folder).collect();
        folders.sort_by_key(|folder| std::cmp::Reverse(folder.used));
        folders
    }
}

struct Folder {
    path: PathBuf,
    bytes: u64,
    used: SystemTime,
}

/// The name under which the key in a file is cached. Any change to a file changes its ctime, which nobody can set.
pub(crate) fn name_of(file: &File) -> io::Result<u128> {
    let status = file.metadata()?;
    let (mut first, mut last) = ([0; 4096], [0; 4096]);
    file.read_at(&mut first, 0)?;
    file.read_at(&mut last, status.len().saturating_sub(4096))?;
    let stamps = [
        status.len().cast_signed(),
        status.mtime(),
        status.mtime_nsec(),
        status.ctime(),
        status.ctime_nsec(),
    ];
    let hash = Sha3_256::new_with_prefix(stamps.as_bytes()).chain_update(first).chain_update(last).finalize();
    Ok(u128::read_from_prefix(&hash).expect("a hash has 32 bytes").0)
}
