//! The options that choose keys.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use torusdrive::protocol::KeySet;
use torusdrive::{EvaluationKey, KeyFolder, Parameters, SecretKey};

use crate::progress;
use crate::report::note;

#[derive(clap::Args)]
#[command(next_help_heading = "Keys")]
pub struct Keys {
    /// paper, or small (quick, and not secure) [default: that of the files given, or else paper]
    #[arg(long = "params", value_name = "NAME")]
    parameters: Option<Parameters>,
    /// A folder from keygen, or the one key file that is needed [default: your cached keys]
    #[arg(long = "keys", value_name = "PATH")]
    path: Option<PathBuf>,
}

impl Keys {
    /// The secret key to encrypt with. Cached keys are made on first use.
    pub fn for_encrypting(&self) -> anyhow::Result<SecretKey> {
        let secret = match &self.path {
            Some(path) => secret_at(path)?,
            None => match KeyFolder::cached(self.chosen())? {
                folder if folder.secret_path().exists() => folder.secret()?,
                _ => cached(self.chosen())?.0,
            },
        };
        self.accept(secret.key_set()).map(|()| secret)
    }

    /// Both keys. Cached keys are made on first use.
    pub fn both(&self) -> anyhow::Result<(SecretKey, EvaluationKey)> {
        let (secret, evaluation) = match &self.path {
            Some(path) if path.is_file() => bail!("both keys are needed, so --keys takes their folder"),
            Some(path) => (KeyFolder::new(path).secret()?, KeyFolder::new(path).evaluation()?),
            None => cached(self.chosen())?,
        };
        ensure!(secret.key_tag() == evaluation.key_tag(), "key mismatch: the two key files are not a pair");
        self.accept(secret.key_set()).map(|()| (secret, evaluation))
    }

    /// The secret key for data of this key set.
    pub fn secret_for(&self, key_set: KeySet) -> anyhow::Result<SecretKey> {
        self.accept(key_set)?;
        self.path.as_deref().map_or_else(|| Ok(cache_for(key_set)?.secret()?), secret_at)
    }

    /// The evaluation key for data of this key set.
    pub fn evaluation_for(&self, key_set: KeySet) -> anyhow::Result<EvaluationKey> {
        self.accept(key_set)?;
        Ok(match &self.path {
            Some(path) if path.is_file() => EvaluationKey::open(path)?,
            Some(path) => KeyFolder::new(path).evaluation()?,
            None => cache_for(key_set)?.evaluation()?,
        })
    }

    fn chosen(&self) -> Parameters {
        self.parameters.unwrap_or(Parameters::PAPER)
    }

    fn accept(&self, key_set: KeySet) -> anyhow::Result<()> {
        if let Some(chosen) = self.parameters.filter(|chosen| chosen.key_set() != key_set) {
            bail!("parameter mismatch: --params is {chosen}, but the files are for {}", name_of(key_set));
        }
        Parameters::of(&key_set).into_iter().for_each(warn_if_insecure);
        Ok(())
    }
}

/// This user's keys, made on first use. In a guest, the host makes them.
pub fn cached(parameters: Parameters) -> anyhow::Result<(SecretKey, EvaluationKey)> {
    let folder = KeyFolder::cached(parameters)?;
    if !folder.evaluation_path().exists() {
        torusdrive_vm::agent::request_keys(&parameters.to_string())?;
    }
    let keys = folder.open_or_generate(parameters, progress::show("making keys, once"));
    keys.with_context(|| format!("the cached keys in {}", folder.secret_path().with_file_name("").display()))
}

pub fn warn_if_insecure(parameters: Parameters) {
    if !parameters.is_secure() {
        note(format!("the {parameters} parameters are not secure; use them only for tests"));
    }
}

pub fn name_of(key_set: KeySet) -> String {
    Parameters::of(&key_set).map_or_else(|| key_set.to_string(), |parameters| parameters.to_string())
}

fn secret_at(path: &Path) -> anyhow::Result<SecretKey> {
    Ok(if path.is_file() { SecretKey::load(path) } else { KeyFolder::new(path).secret() }?)
}

fn cache_for(key_set: KeySet) -> anyhow::Result<KeyFolder> {
    let parameters =
        Parameters::of(&key_set).with_context(|| format!("no keys are cached for {key_set}; give --keys"))?;
    Ok(KeyFolder::cached(parameters)?)
}
