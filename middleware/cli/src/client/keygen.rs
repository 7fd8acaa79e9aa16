//! `keygen`: new keys, the missing keys of a folder, or a tfhe-rs user's own.

use std::path::PathBuf;

use anyhow::{Context, anyhow, ensure};
use serde_json::json;
use torusdrive::protocol::{KeySet, Torus};
use torusdrive::{KeyFolder, Parameters, crypto};
use torusdrive_files::guest::in_guest;

use crate::keys::{holds_secret, key_set_at, named, warn_if_insecure};
use crate::progress;
use crate::report::{Report, table};

#[derive(clap::Args)]
pub struct Keygen {
    /// The parameter set: paper for real numbers, or tfhe-rs for exact integers, which has the variants
    /// tfhe-rs-gaussian and tfhe-rs-ks32. small and tfhe-rs-small are quick, and not secure
    /// [default: that of the keys that are imported or kept, or else paper; with --lookups or --tables, tfhe-rs]
    #[arg(long = "params", value_name = "NAME")]
    parameters: Option<Parameters>,
    /// The folder to write the keys to. If it holds only a secret key, the command keeps that key and adds its
    /// evaluation key [default: ~/.local/share/torusdrive/keys/PARAMS]
    #[arg(short, long, visible_alias = "keys", value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Also make the look-up key, which functions of 9 to 16 bits need. The folder's other keys are kept
    #[arg(long)]
    lookups: bool,
    /// Also make the keys for tables: tables.key for the drive, and public.key for those who add rows or ask
    /// queries. The folder's other keys are kept, unless you give --force
    #[arg(long)]
    tables: bool,
    /// Import a CompressedServerKey or a ClientKey that tfhe-rs wrote with safe_serialize. Give the option twice to
    /// import both
    #[arg(long, value_name = "FILE", conflicts_with_all = ["force", "parameters"])]
    import: Vec<PathBuf>,
    /// Replace the keys in the folder. Data that the old keys encrypted can never be decrypted again
    #[arg(long)]
    force: bool,
}

impl Keygen {
    pub fn run(self) -> anyhow::Result<Report> {
        let asked = self.parameters()?;
        let parameters = asked.without_lookups();
        let no_lookups = || format!("{parameters} has no look-up key; --lookups is for tfhe-rs's parameters");
        let lookups = (self.lookups || asked != parameters).then(|| parameters.with_lookups());
        let lookups = lookups.map(|set| set.with_context(no_lookups)).transpose()?;
        let lacks_secret = !self.import.is_empty() && !self.import.iter().any(|path| holds_secret(path));
        ensure!(
            !(self.lookups && lacks_secret),
            "the look-up key is made from the secret key; import the ClientKey too"
        );
        ensure!(
            !self.tables || parameters.key_set().torus == Torus::Bits64,
            "{parameters} has no keys for tables; --tables is for tfhe-rs's parameters"
        );
        warn_if_insecure(parameters);
        let folder = self
            .output
            .as_ref()
            .map_or_else(|| KeyFolder::cached(parameters), |path| Ok(KeyFolder::new(path)))?;

        let show = progress::show("making keys");
        // An interrupted keygen leaves a secret key alone, which is completed and not replaced.
        let completes = match folder.secret_path().exists() {
            true => lookups.is_some() || self.tables || !folder.evaluation_path().exists(),
            // A guest cannot write the user's own keys, and this way its host makes them.
            false => self.output.is_none() && in_guest(),
        };
        let made = match &self.import[..] {
            [] if completes && !self.force => folder.open_or_generate(parameters, show).map(|keys| keys.1),
            [] => folder.generate(parameters, self.force, show).map(|keys| keys.1),
            files => folder.import(files),
        };
        let evaluation = made.map_err(|error| self.explain(error, &folder))?;
        if let Some(lookups) = lookups {
            folder.open_or_generate(lookups, progress::show("making the look-up key"))?;
        }
        if self.tables {
            folder.for_tables()?;
        }
        Ok(report(&folder, parameters, evaluation.key_tag().0, lookups.map(|set| set.key_set())))
    }

    fn parameters(&self) -> anyhow::Result<Parameters> {
        let kept =
            self.output.as_ref().filter(|path| !self.force && KeyFolder::new(path).secret_path().exists());
        match (self.parameters, self.import.first().or(kept)) {
            (Some(chosen), _) => Ok(chosen),
            (None, Some(path)) => named(key_set_at(path)?),
            (None, None) => {
                Ok(if self.lookups || self.tables { Parameters::TFHE_RS } else { Parameters::PAPER })
            }
        }
    }

    fn explain(&self, error: crypto::Error, folder: &KeyFolder) -> anyhow::Error {
        let evaluation = folder.evaluation_path();
        let name = evaluation.file_name().unwrap_or_default().display();
        match error {
            crypto::Error::KeysExist(_) if self.import.is_empty() && !folder.secret_path().exists() => {
                anyhow!(
                    "{} is there without its secret key, which is needed to make any other key; ask the \
                     owner of the secret key to make the key that you need, or choose another folder with \
                     -o",
                    evaluation.display()
                )
            }
            crypto::Error::KeysExist(_) if self.import.is_empty() => {
                anyhow!(
                    "{error}. To make only {name} again, remove that file and repeat this command. To \
                     replace both keys, give --force"
                )
            }
            crypto::Error::KeysExist(_) => anyhow!("{error}. Import into another folder, with -o FOLDER"),
            _ => error.into(),
        }
    }
}

fn report(folder: &KeyFolder, parameters: Parameters, tag: u64, lookups: Option<KeySet>) -> Report {
    let tag = format!("{tag:016x}");
    let mut lines = vec![("key", format!("{tag}, {parameters} parameters"))];
    let mut json = json!({"key": tag, "params": parameters.to_string()});
    let public = "copy it to the drive's machine";
    for (label, field, path, advice) in [
        ("secret key", "secret_key", Some(folder.secret_path()), "keep it to yourself"),
        ("evaluation key", "evaluation_key", Some(folder.evaluation_path()), public),
        ("look-up key", "lookup_key", lookups.map(|set| folder.evaluation_path_for(set)), public),
        ("table key", "table_key", Some(folder.tables_path()), "`table put` sends it to the drive"),
        (
            "public key",
            "public_key",
            Some(folder.public_path()),
            "give it to those who add rows or ask queries",
        ),
    ] {
        let path = path.filter(|path| path.exists()).map(|path| path.display().to_string());
        lines.extend(path.iter().map(|path| (label, format!("{path} ({advice})"))));
        json[field] = json!(path);
    }
    Report::new(table(&lines), json)
}
