//! Which file of a folder holds which key.

use std::fs;
use std::path::PathBuf;

use tfhe::named::Named;
use tfhe::{ClientKey, CompactPublicKey, CompressedServerKey};
use torusdrive_files::stock_name;
use torusdrive_protocol::{KeySet, Torus};

use super::KeyFolder;

const SECRET: &str = "secret.key";
const EVALUATION: &str = "evaluation.key";
const CLIENT: &str = "client.key";
const SERVER: &str = "server.key";
const LOOKUPS: &str = "lookups.key";
const TABLES: &str = "tables.key";
const PUBLIC: &str = "public.key";

impl KeyFolder {
    /// Where the secret key is: `secret.key`, `client.key`, or else the folder's only `ClientKey`.
    pub fn secret_path(&self) -> PathBuf {
        let found = self.first_of(&[SECRET, CLIENT]).or_else(|| self.only(ClientKey::NAME));
        found.unwrap_or_else(|| self.0.join(if self.0.join(SERVER).exists() { CLIENT } else { SECRET }))
    }

    /// Where the evaluation key is: `evaluation.key` beside `secret.key`. Otherwise `server.key`, `evaluation.key`,
    /// or else the folder's only `CompressedServerKey`.
    pub fn evaluation_path(&self) -> PathBuf {
        if self.0.join(SECRET).exists() {
            return self.0.join(EVALUATION);
        }
        let found = self.first_of(&[SERVER, EVALUATION]).or_else(|| self.only(CompressedServerKey::NAME));
        found.unwrap_or_else(|| self.0.join(if self.secret_path().exists() { SERVER } else { EVALUATION }))
    }

    /// As [`KeyFolder::evaluation_path`], but `lookups.key` for a key set with circuit bootstrapping.
    pub fn evaluation_path_for(&self, key_set: KeySet) -> PathBuf {
        if key_set.has_circuit_bootstrap() { self.0.join(LOOKUPS) } else { self.evaluation_path() }
    }

    /// Where the server key with compression keys is, if the usual one lacks them.
    pub fn tables_path(&self) -> PathBuf {
        self.0.join(TABLES)
    }

    /// Where the public key is: `public.key`, or else the folder's only `CompactPublicKey`.
    pub fn public_path(&self) -> PathBuf {
        self.first_of(&[PUBLIC])
            .or_else(|| self.only(CompactPublicKey::NAME))
            .unwrap_or_else(|| self.0.join(PUBLIC))
    }

    /// Where a new secret key and its evaluation key go, and the keys that they leave without a secret key.
    pub(super) fn new_and_stale(&self, torus: Torus) -> ([PathBuf; 2], [PathBuf; 5]) {
        let (new, stale) = match torus {
            Torus::Bits32 => ([SECRET, EVALUATION], [CLIENT, SERVER, LOOKUPS, TABLES, PUBLIC]),
            _ => ([CLIENT, SERVER], [SECRET, EVALUATION, LOOKUPS, TABLES, PUBLIC]),
        };
        (new.map(|name| self.0.join(name)), stale.map(|name| self.0.join(name)))
    }

    pub(super) fn holds_keys(&self) -> bool {
        self.first_of(&[SECRET, EVALUATION, CLIENT, SERVER, LOOKUPS, TABLES, PUBLIC]).is_some()
            || [ClientKey::NAME, CompressedServerKey::NAME].iter().any(|name| !self.all(name).is_empty())
    }

    /// The files that hold this type of tfhe-rs's, in order, apart from the key for tables.
    pub(super) fn all(&self, name: &str) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut found: Vec<_> = paths
            .filter(|path| !path.ends_with(TABLES) && stock_name(path).as_deref() == Some(name))
            .collect();
        found.sort();
        found
    }

    fn only(&self, name: &str) -> Option<PathBuf> {
        <[_; 1]>::try_from(self.all(name)).ok().map(|[path]| path)
    }

    fn first_of(&self, names: &[&str]) -> Option<PathBuf> {
        names.iter().map(|name| self.0.join(name)).find(|path| path.exists())
    }
}
