//! A folder with a secret key and its evaluation key.

mod guest;
mod home;
mod import;
mod names;
mod tables;

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tfhe::named::Named;
use tfhe::{ClientKey, CompressedServerKey, ServerKey};
use torusdrive_files::guest::in_guest;
use torusdrive_files::{Kind, kind_of};
use torusdrive_protocol::KeySet;

pub(crate) use self::guest::request_cached;
use crate::{Error, EvaluationKey, Parameters, SecretKey};

type Progress<'a> = &'a mut dyn FnMut(u64, u64);

/// A folder that holds `secret.key` and `evaluation.key`, or one of them. For a 64-bit set they are `client.key` and
/// `server.key`, which unmodified tfhe-rs reads, and `lookups.key`, `tables.key` and `public.key` join them when
/// they are first needed.
#[derive(Clone, Debug)]
pub struct KeyFolder(PathBuf);

impl KeyFolder {
    /// The folder at `path`, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    /// The folder of this user's own keys: `TORUSDRIVE_KEY_CACHE`, or `torusdrive/keys` in the XDG data folder. Keys
    /// that release 0.1.0 left in the XDG cache folder move there.
    pub fn cache_root() -> Result<PathBuf, Error> {
        home::root()
    }

    /// This user's own keys for a parameter set.
    pub fn cached(parameters: Parameters) -> Result<Self, Error> {
        Ok(Self(Self::cache_root()?.join(parameters.to_string())))
    }

    /// Reads the secret key.
    pub fn secret(&self) -> Result<SecretKey, Error> {
        SecretKey::load(self.existing(self.secret_path(), ClientKey::NAME)?)
    }

    /// Opens the evaluation key, the one without circuit bootstrapping.
    pub fn evaluation(&self) -> Result<EvaluationKey, Error> {
        match self.existing(self.evaluation_path(), CompressedServerKey::NAME) {
            // Opening an uncompressed key says why it will not do.
            Err(error @ Error::NoKey(_)) => {
                EvaluationKey::open(self.all(ServerKey::NAME).pop().ok_or(error)?)
            }
            found => EvaluationKey::open(found?),
        }
    }

    /// Opens the evaluation key with or without circuit bootstrapping, as this key set is.
    pub fn evaluation_for(&self, key_set: KeySet) -> Result<EvaluationKey, Error> {
        let key = match self.evaluation_path_for(key_set) {
            _ if !key_set.has_circuit_bootstrap() => self.evaluation()?,
            path if is_missing(&path) => return Err(Error::NoLookupKey(path)),
            path => EvaluationKey::open(path)?,
        };
        match key.key_set() {
            found if found == key_set => Ok(key),
            found => Err(Error::KeySetMismatch { expected: key_set, found }),
        }
    }

    /// Makes new keys. If the folder has keys, it fails unless `replace`, and they stay until the new ones are whole.
    pub fn generate(
        &self,
        parameters: Parameters,
        replace: bool,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<(SecretKey, EvaluationKey), Error> {
        let _lock = self.lock()?;
        if !replace && self.holds_keys() {
            return Err(Error::KeysExist(self.0.clone()));
        }
        self.create(parameters, &mut progress)
    }

    /// The secret key and the evaluation key for these parameters, after making either if it is missing. It never
    /// replaces a key. In the guest of `torusdrive vm`, the host makes the user's own keys.
    pub fn open_or_generate(
        &self,
        parameters: Parameters,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<(SecretKey, EvaluationKey), Error> {
        if in_guest()
            && is_missing(&self.evaluation_path_for(parameters.key_set()))
            && self.0 == Self::cached(parameters)?.0
        {
            guest::request_keys(parameters)?;
        }
        let _lock = self.lock()?;
        if !self.holds_keys() {
            return self.create(parameters, &mut progress);
        }
        let (secret, key_set) = (self.secret()?, parameters.key_set());
        if !secret.key_set().shares_secret(&key_set) {
            return Err(Error::KeySetMismatch { expected: key_set, found: secret.key_set() });
        }
        let evaluation = match self.evaluation_path_for(key_set) {
            path if !is_missing(&path) => self.evaluation_for(key_set)?,
            path if key_set.has_circuit_bootstrap() => {
                EvaluationKey::generate_with_lookups(&secret, path, progress)?
            }
            path => EvaluationKey::generate(&secret, path, progress)?,
        };
        secret.check_pair(&evaluation).map(|()| (secret, evaluation))
    }

    fn create(
        &self,
        parameters: Parameters,
        progress: Progress,
    ) -> Result<(SecretKey, EvaluationKey), Error> {
        let (secret, key_set) = (SecretKey::generate(parameters), parameters.key_set());
        let ([secret_path, evaluation_path], stale) = self.new_and_stale(key_set.torus);
        // An evaluation key can be made again from its secret key, so a lone secret key is the safe thing
        // to be left with. Only an old secret key has to wait for the long part to succeed.
        let replacing = self.secret_path().exists();
        if !replacing {
            secret.save(&secret_path)?;
        }
        let mut evaluation = EvaluationKey::generate(&secret, evaluation_path, &mut *progress)?;
        if replacing {
            secret.save(&secret_path)?;
        }
        for path in
            stale.iter().filter(|path| matches!(kind_of(path), Some(Kind::SecretKey | Kind::EvaluationKey)))
        {
            fs::remove_file(path).map_err(|cause| torusdrive_files::Error::new(path, cause))?;
        }
        if key_set.has_circuit_bootstrap() {
            evaluation =
                EvaluationKey::generate_with_lookups(&secret, self.evaluation_path_for(key_set), progress)?;
        }
        Ok((secret, evaluation))
    }

    /// `path`, unless it is missing, perhaps because several files hold tfhe-rs's type `name`.
    fn existing(&self, path: PathBuf, name: &str) -> Result<PathBuf, Error> {
        if !is_missing(&path) {
            return Ok(path);
        }
        match &self.all(name)[..] {
            [first, second, ..] => Err(Error::TwoKeys(first.clone(), second.clone())),
            _ => Err(Error::NoKey(path)),
        }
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

fn is_missing(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}
