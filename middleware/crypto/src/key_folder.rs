//! A folder with a secret key and its evaluation key, and the cache of such folders.

use std::env;
use std::fs::{DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::{Error, EvaluationKey, Parameters, SecretKey};

/// A folder that holds `secret.key` and `evaluation.key`, or one of them.
#[derive(Clone, Debug)]
pub struct KeyFolder(PathBuf);

impl KeyFolder {
    /// The folder at `path`, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// This user's cache of keys: `TORUSDRIVE_KEY_CACHE`, or `torusdrive/keys` in the XDG cache folder.
    pub fn cache_root() -> Result<PathBuf, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache = || variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        variable("TORUSDRIVE_KEY_CACHE")
            .or_else(|| Some(cache()?.join("torusdrive/keys")))
            .ok_or(Error::NoCache)
    }

    /// This user's cached keys for a parameter set.
    pub fn cached(parameters: Parameters) -> Result<Self, Error> {
        Ok(Self(Self::cache_root()?.join(parameters.to_string())))
    }

    /// Where the secret key is kept.
    pub fn secret_path(&self) -> PathBuf {
        self.0.join("secret.key")
    }

    /// Where the evaluation key is kept.
    pub fn evaluation_path(&self) -> PathBuf {
        self.0.join("evaluation.key")
    }

    /// Reads the secret key.
    pub fn secret(&self) -> Result<SecretKey, Error> {
        SecretKey::load(existing(self.secret_path())?)
    }

    /// Opens the evaluation key.
    pub fn evaluation(&self) -> Result<EvaluationKey, Error> {
        EvaluationKey::open(existing(self.evaluation_path())?)
    }

    /// Makes new keys. If the folder has keys, it fails unless `replace`, and they stay until the new ones are whole.
    pub fn generate(
        &self,
        parameters: Parameters,
        replace: bool,
        progress: impl FnMut(u64, u64),
    ) -> Result<(SecretKey, EvaluationKey), Error> {
        let _lock = self.lock()?;
        if !replace && (self.secret_path().exists() || self.evaluation_path().exists()) {
            return Err(Error::KeysExist(self.0.clone()));
        }
        self.create(parameters, progress)
    }

    /// Both keys, after making any that is missing. It never replaces a key.
    pub fn open_or_generate(
        &self,
        parameters: Parameters,
        progress: impl FnMut(u64, u64),
    ) -> Result<(SecretKey, EvaluationKey), Error> {
        let _lock = self.lock()?;
        if !self.secret_path().exists() && !self.evaluation_path().exists() {
            return self.create(parameters, progress);
        }
        let secret = self.secret()?;
        if secret.key_set() != parameters.key_set() {
            return Err(Error::KeySetMismatch { expected: parameters.key_set(), found: secret.key_set() });
        }
        let evaluation = match self.evaluation() {
            Err(Error::NoKey(path)) => EvaluationKey::generate(&secret, path, progress)?,
            other => other?,
        };
        if evaluation.key_tag() != secret.key_tag() {
            return Err(Error::KeyMismatch { expected: secret.key_tag(), found: evaluation.key_tag() });
        }
        Ok((secret, evaluation))
    }

    fn create(
        &self,
        parameters: Parameters,
        progress: impl FnMut(u64, u64),
    ) -> Result<(SecretKey, EvaluationKey), Error> {
        let secret = SecretKey::generate(parameters);
        // An evaluation key can be made again from its secret key, so a lone secret key is the safe thing
        // to be left with. Only an old secret key has to wait for the long part to succeed.
        let replacing = self.secret_path().exists();
        if !replacing {
            secret.save(self.secret_path())?;
        }
        let evaluation = EvaluationKey::generate(&secret, self.evaluation_path(), progress)?;
        if replacing {
            secret.save(self.secret_path())?;
        }
        Ok((secret, evaluation))
    }

    /// Makes the folder, and keeps other processes from making keys in it.
    fn lock(&self) -> Result<File, Error> {
        let lock = || {
            DirBuilder::new().recursive(true).mode(0o700).create(&self.0)?;
            let folder = File::open(&self.0)?;
            folder.lock().map(|()| folder)
        };
        lock().map_err(|cause: io::Error| torusdrive_files::Error::new(&self.0, cause).into())
    }
}

fn existing(path: PathBuf) -> Result<PathBuf, Error> {
    if matches!(Path::try_exists(&path), Ok(false)) { Err(Error::NoKey(path)) } else { Ok(path) }
}
