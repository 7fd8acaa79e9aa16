//! The keys of compressed tables, for their owner and for anyone who has only the public key.

use anyhow::{Context, anyhow, ensure};
use torusdrive::crypto::TableOwner;
use torusdrive::crypto::tfhe::named::Named;
use torusdrive::crypto::tfhe::{CompactPublicKey, CompressedServerKey};
use torusdrive::protocol::{KeySet, KeyTag, Torus};
use torusdrive::tables::Encryptor;
use torusdrive::{EvaluationKey, KeyFolder, Parameters, PublicKey, SecretKey, Session};
use torusdrive_files::stock_name;

use super::{Keys, Purpose, holds_secret, own, unmatched};
use crate::progress;

impl Keys {
    /// The evaluation key with compression keys. It is made on first use, in a folder that has the secret key.
    pub fn for_tables(&self, default: Parameters) -> anyhow::Result<EvaluationKey> {
        let chosen = self.parameters.unwrap_or(default).without_lookups();
        let file =
            self.path.iter().find(|path| stock_name(path).as_deref() == Some(CompressedServerKey::NAME));
        let key = match (file, self.path.iter().find(|path| path.is_dir())) {
            (Some(file), _) => EvaluationKey::open_for_tables(file),
            (None, Some(folder)) => KeyFolder::new(folder).for_tables(),
            (None, None) => {
                ensure!(
                    self.path.is_empty(),
                    "a new table needs the owner's tables.key; give --keys that file or its folder"
                );
                ensure!(
                    chosen.key_set().torus == Torus::Bits64,
                    "a table holds exact integers, so it needs one of tfhe-rs's parameter sets, not {chosen}"
                );
                own(chosen)?;
                KeyFolder::cached(chosen)?.for_tables()
            }
        }?;
        self.accept(key.key_set()).map(|()| key)
    }

    /// The owner's secret key if it is at hand, or else the owner's public key.
    pub fn encryptor(&self, owner: &TableOwner) -> anyhow::Result<Encryptor> {
        if let Some(secret) = self.secret_if_owner(owner)? {
            return Ok(Encryptor::Secret(secret));
        }
        let mut files = self
            .path
            .iter()
            .map(|path| if path.is_dir() { KeyFolder::new(path).public_path() } else { path.clone() });
        let file = files.find(|path| stock_name(path).as_deref() == Some(CompactPublicKey::NAME)).context(
            "no key at hand can encrypt for this table; ask its owner for public.key, and name that file with --keys",
        )?;
        let key = Encryptor::Public(PublicKey::open(&file)?);
        key.check_owner(owner).with_context(|| file.display().to_string()).map(|()| key)
    }

    /// The secret key of `--keys`, which must be the owner's, or without that option your own if it is.
    pub fn secret_if_owner(&self, owner: &TableOwner) -> anyhow::Result<Option<SecretKey>> {
        if self.path.is_empty() {
            let own = KeyFolder::cached(owner.parameters()).ok().filter(|own| own.secret_path().exists());
            return Ok(own.map(|own| own.secret()).transpose()?.filter(|own| own.check_owner(owner).is_ok()));
        }
        if let Some(missing) = self.path.iter().find(|path| !path.exists()) {
            return Err(anyhow!("there is no key at {}; check the path", missing.display()));
        }
        if !self.path.iter().any(|path| holds_secret(path)) {
            return Ok(None);
        }
        let secret = self.given_secret(Purpose::Decrypting)?;
        secret.iter().try_for_each(|secret| secret.check_owner(owner))?;
        Ok(secret)
    }

    /// Fails if `--params` names another set than the table's, and warns if that set is not secure.
    pub fn accept_owner(&self, owner: &TableOwner) -> anyhow::Result<()> {
        self.accept(owner.parameters().key_set())
    }

    /// Data that does not name its key is taken to be the table's only if the user has named a key for it.
    pub fn vouch_for(&self, data: &[(KeySet, KeyTag)]) -> anyhow::Result<()> {
        match data.iter().find(|(_, tag)| *tag == KeyTag(0) && self.path.is_empty()) {
            Some(&(key_set, _)) => Err(anyhow!(unmatched(key_set))),
            None => Ok(()),
        }
    }

    /// Sends a table's keys again if its drive has lost or damaged them.
    pub fn restore(&self, session: &Session, owner: &TableOwner) -> anyhow::Result<()> {
        let Err(fault) = session.load_table_keys(owner) else { return Ok(()) };
        let secret = self.secret_if_owner(owner)?;
        let is_at_hand = !self.path.is_empty() || secret.is_some();
        match (is_at_hand.then(|| self.for_tables(owner.parameters()).ok()).flatten(), secret) {
            (Some(key), Some(secret)) => session.restore_table_keys(owner, &key, &secret),
            (Some(key), None) if key.table_owner().as_ref() == Some(owner) => {
                session.load_keys(&key, progress::show("loading keys"))
            }
            _ => Err(fault),
        }?;
        Ok(())
    }
}
