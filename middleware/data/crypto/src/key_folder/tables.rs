//! A folder's keys for tables.

use torusdrive_files::guest::in_guest;

use super::{KeyFolder, is_missing};
use crate::{Error, EvaluationKey, PublicKey};

impl KeyFolder {
    /// The evaluation key with compression keys. If the folder has the secret key, this first makes that key and the
    /// public key, where they are missing.
    pub fn for_tables(&self) -> Result<EvaluationKey, Error> {
        let paths = [self.tables_path(), self.evaluation_path()];
        let open = || match paths.iter().find(|path| !is_missing(path)) {
            Some(path) => EvaluationKey::open_for_tables(path),
            None => Err(Error::NoTableKey(self.tables_path())),
        };
        if is_missing(&self.secret_path()) {
            return open();
        }
        // A guest cannot write to the user's own keys.
        let may_write = !in_guest() || !self.0.starts_with(Self::cache_root()?);
        let (_lock, secret) = (self.lock()?, self.secret()?);
        let key = match open() {
            Err(Error::NoTableKey(_)) if may_write => {
                EvaluationKey::generate_for_tables(&secret, self.tables_path())
            }
            other => other,
        }?;
        secret.check_pair(&key)?;
        if may_write && is_missing(&self.public_path()) {
            PublicKey::generate(&secret, self.public_path())?;
        }
        Ok(key)
    }
}
