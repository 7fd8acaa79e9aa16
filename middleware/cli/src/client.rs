//! `keygen`, `encrypt` and `decrypt`: the commands of the secret key's owner. They need no drive.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use serde_json::json;
use torusdrive::{Ciphertext, Encoding, KeyFolder, Parameters, crypto};
use torusdrive_files::{Kind, Writer};

use crate::keys::{Keys, name_of, warn_if_insecure};
use crate::progress;
use crate::report::{Report, approximate, note, table};

#[derive(clap::Args)]
pub struct Keygen {
    /// paper, or small (quick, and not secure)
    #[arg(long = "params", value_name = "NAME", default_value = "paper")]
    parameters: Parameters,
    /// The folder for secret.key and evaluation.key [default: your cache]
    #[arg(short, long, visible_alias = "keys", value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Replace the folder's keys. What they encrypted can then never be decrypted
    #[arg(long)]
    force: bool,
}

impl Keygen {
    pub fn run(self) -> anyhow::Result<Report> {
        warn_if_insecure(self.parameters);
        let folder = self
            .output
            .map_or_else(|| KeyFolder::cached(self.parameters), |path| Ok(KeyFolder::new(path)))?;
        let show = progress::show("making keys");
        // An interrupted keygen leaves a secret key alone, which is completed and not replaced.
        let made = match folder.secret_path().exists() && !folder.evaluation_path().exists() && !self.force {
            true => folder.open_or_generate(self.parameters, show),
            false => folder.generate(self.parameters, self.force, show),
        };
        let (secret, _) = made.map_err(|error| match error {
            crypto::Error::KeysExist(_) => anyhow!(
                "{error}. To make only evaluation.key anew, remove it and run keygen again; --force replaces both"
            ),
            _ => error.into(),
        })?;
        let [secret_key, evaluation_key] =
            [folder.secret_path(), folder.evaluation_path()].map(|p| p.display().to_string());
        let tag = format!("{:016x}", secret.key_tag().0);
        let text = table(&[
            ("key", format!("{tag}, {} parameters", self.parameters)),
            ("secret key", format!("{secret_key} (keep it to yourself)")),
            ("evaluation key", format!("{evaluation_key} (copy it to the drive's machine)")),
        ]);
        let params = self.parameters.to_string();
        Ok(Report::new(
            text,
            json!({"key": tag, "params": params, "secret_key": secret_key, "evaluation_key": evaluation_key}),
        ))
    }
}

#[derive(clap::Args)]
pub struct Encrypt {
    /// The number
    #[arg(allow_hyphen_values = true)]
    value: f64,
    /// The ciphertext file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The largest magnitude that numbers will have. Noise grows with it
    #[arg(long, default_value_t = Encoding::PAPER.range())]
    range: f64,
    #[command(flatten)]
    keys: Keys,
}

impl Encrypt {
    pub fn run(self) -> anyhow::Result<Report> {
        let encoding = Encoding::new(self.range)?;
        check_range(encoding, self.value)?;
        Writer::check(&self.output, Kind::Ciphertext)?;
        let secret = self.keys.for_encrypting(Parameters::PAPER)?;
        secret.encrypt(self.value, encoding)?.save(&self.output)?;
        let (output, params) = (self.output.display().to_string(), name_of(secret.key_set()));
        Ok(Report::new(
            format!("wrote {output}"),
            json!({"output": output, "params": params, "range": self.range}),
        ))
    }
}

#[derive(clap::Args)]
pub struct Decrypt {
    /// The ciphertext file
    file: PathBuf,
    #[command(flatten)]
    keys: Keys,
}

impl Decrypt {
    pub fn run(self) -> anyhow::Result<Report> {
        let ciphertext = Ciphertext::load(&self.file)?;
        let secret = self.keys.secret_for(ciphertext.key_set())?;
        let result = secret.decrypt(&ciphertext).with_context(|| self.file.display().to_string())?;
        let range = ciphertext.encoding().range();
        // Noise may carry a value at the very end of the range a little past it.
        if result.abs() > 1.1 * range {
            note(format!(
                "this is outside the encoding's range, -{range} to {range}, so it may have wrapped"
            ));
        }
        Ok(Report::new(approximate(result, range), json!({"result": result, "range": range})))
    }
}

pub fn check_range(encoding: Encoding, value: f64) -> anyhow::Result<()> {
    encoding.encode(value).map(drop).map_err(|error| anyhow!("{error}; --range widens it"))
}
