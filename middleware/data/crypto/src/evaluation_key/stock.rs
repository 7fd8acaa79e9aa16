//! A `CompressedServerKey`, whose masks are drawn from their seeds only when they are needed.

use std::fs::{DirBuilder, File};
use std::io::{self, BufReader, Seek};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use torusdrive_files::{Header, Kind, Reader, Writer};
use torusdrive_protocol::{KeySet, KeyTag};
use torusdrive_tfhe_io::Expanded;
use xxhash_rust::xxh64::xxh64;
use zerocopy::IntoBytes;

use crate::key_cache::room_for;
use crate::key_pair::{tested_samples, tested_words};
use crate::{KeyCache, Parameters, tag};

type Result<T> = std::result::Result<T, torusdrive_files::Error>;

/// All that a client needs of a key that the drive has already.
#[derive(PartialEq)]
pub struct Summary {
    pub key_set: KeySet,
    pub key_tag: KeyTag,
    /// The samples that show whether a secret key belongs to it.
    pub tested: Vec<u64>,
}

pub struct Stock {
    pub summary: Summary,
    words: OnceLock<Expanded>,
    /// For a key whose words are not known yet.
    source: Option<Source>,
}

pub struct Source {
    pub path: PathBuf,
    pub file: Mutex<File>,
    pub bytes: u64,
}

impl Stock {
    pub fn new(key: Expanded) -> Self {
        Self { summary: Summary::of(&key), words: key.into(), source: None }
    }

    /// It reads the file only if the cache has no summary under this name.
    pub fn open(source: Source, name: u128) -> Result<Self> {
        if let Some(summary) = Summary::path(name).and_then(|path| Summary::read(&path).ok()) {
            return Ok(Self { summary, words: OnceLock::new(), source: Some(source) });
        }
        let key = Self::new(source.read()?);
        key.remember(name);
        Ok(key)
    }

    /// Puts the summary in the cache, if the whole key would fit there.
    pub fn remember(&self, name: u128) {
        let cache = KeyCache::of_user()
            .ok()
            .flatten()
            .filter(|cache| room_for(self.summary.key_set) <= cache.limit());
        if let Some((cache, path)) = cache.zip(Summary::path(name))
            && self.summary.write(&path).is_ok()
        {
            cache.trim(0);
        }
    }

    pub fn words(&self) -> Result<&Expanded> {
        let (None, Some(source)) = (self.words.get(), &self.source) else { return Ok(self.words.wait()) };
        let key = source.read()?;
        if Summary::of(&key) != self.summary {
            return Err(source.failure("it has changed since it was opened"));
        }
        Ok(self.words.get_or_init(|| key))
    }
}

impl Source {
    fn read(&self) -> Result<Expanded> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.rewind().map_err(|cause| self.failure(cause))?;
        Expanded::read(&mut BufReader::new(&*file), self.bytes).map_err(|cause| self.failure(cause))
    }

    fn failure(&self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> torusdrive_files::Error {
        torusdrive_files::Error::new(&self.path, io::Error::other(cause))
    }
}

impl Summary {
    fn of(key: &Expanded) -> Self {
        let key_set = Parameters::of_stock(key.set).key_set();
        // By its contents, so that a drive that has the key knows it when it is imported again.
        let digest = || xxh64(key.bootstrap.as_bytes(), xxh64(key.keyswitch.as_bytes(), 0));
        let key_tag = tag::for_evaluation(tag::of_secret(key_set, KeyTag(key.tag)), digest);
        Self { key_set, key_tag, tested: tested_samples(key_set, &key.keyswitch) }
    }

    fn path(name: u128) -> Option<PathBuf> {
        let cache = KeyCache::of_user().ok().flatten().filter(|cache| cache.limit() > 0)?;
        Some(cache.folder_of(name).join("summary"))
    }

    fn read(path: &Path) -> Result<Self> {
        let mut file = Reader::open(path, Kind::EvaluationKey)?;
        let (key_set, key_tag) = (file.key_set()?, file.header().key_tag);
        let mut tested = vec![0; tested_words(key_set)];
        file.fill(tested.as_mut_bytes()).map(|()| Self { key_set, key_tag, tested })
    }

    fn write(&self, path: &Path) -> Result<()> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(path.with_file_name(""));
        made.map_err(|cause| torusdrive_files::Error::new(path, cause))?;
        let (bytes, key_set) = (self.tested.as_bytes(), Some(self.key_set));
        let header = Header {
            kind: Kind::EvaluationKey,
            key_set,
            key_tag: self.key_tag,
            payload_bytes: bytes.len() as u64,
        };
        let mut file = Writer::create(path, header)?;
        file.put(bytes).and_then(|()| file.finish())
    }
}
