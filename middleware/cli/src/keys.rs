//! The options that choose keys.

mod tables;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use torusdrive::protocol::{KeySet, KeyTag, Torus};
use torusdrive::{ColumnInfo, EvaluationKey, KeyFolder, Parameters, SecretKey, crypto};
use torusdrive_files::{Kind, kind_of};

use crate::progress;
use crate::report::note;

#[derive(clap::Args)]
#[command(next_help_heading = "Keys")]
pub struct Keys {
    /// The parameter set: paper for real numbers, or tfhe-rs for exact integers, which has the variants
    /// tfhe-rs-gaussian and tfhe-rs-ks32. small and tfhe-rs-small are quick, and not secure.
    /// unit, unit-m1, fhew and fhew-small suit the boards of those names, and are not secure either
    /// [default: that of the files given, or else paper; for regress and table, tfhe-rs]
    #[arg(long = "params", value_name = "NAME")]
    parameters: Option<Parameters>,
    /// A folder of keys, or one key file, from keygen or tfhe-rs. Give the option twice for two files [default:
    /// your own keys, in ~/.local/share/torusdrive/keys]
    #[arg(long = "keys", value_name = "PATH")]
    path: Vec<PathBuf>,
}

impl Keys {
    /// The set of `--params`, or else that of `--keys`, if either is given. It makes no keys.
    pub fn parameters(&self) -> anyhow::Result<Option<Parameters>> {
        let (None, Some(path)) = (self.parameters, self.quickest()) else { return Ok(self.parameters) };
        let key_set = key_set_at(path)?;
        let named = Parameters::of(&key_set).map(|named| Some(named.without_lookups()));
        named.with_context(|| format!("the keys are for {key_set}, which is not a named parameter set"))
    }

    /// The same, or else `default`.
    pub fn parameters_or(&self, default: Parameters) -> anyhow::Result<Parameters> {
        Ok(self.parameters()?.unwrap_or(default))
    }

    /// The paths of `--keys`.
    pub fn paths(&self) -> &[PathBuf] {
        &self.path
    }

    /// The key set of [`Keys::for_encrypting`]'s key. It makes no keys.
    pub fn key_set_or(&self, default: Parameters) -> anyhow::Result<KeySet> {
        let given = self.given_secret(Purpose::Encrypting)?.map(|secret| secret.key_set());
        Ok(given.unwrap_or(self.parameters.unwrap_or(default).key_set()))
    }

    /// The secret key to encrypt with. Without options it is for `default`. Cached keys are made on first use.
    pub fn for_encrypting(&self, default: Parameters) -> anyhow::Result<SecretKey> {
        let chosen = self.parameters.unwrap_or(default).without_lookups();
        let secret = match self.given_secret(Purpose::Encrypting)? {
            Some(secret) => secret,
            None => match KeyFolder::cached(chosen)? {
                folder if folder.secret_path().exists() => folder.secret()?,
                _ => own(chosen)?.0,
            },
        };
        self.accept(secret.key_set()).map(|()| secret)
    }

    /// Both keys, for a command that works on real numbers only. Cached keys are made on first use.
    pub fn both(&self) -> anyhow::Result<(SecretKey, EvaluationKey)> {
        self.pair(self.key_set_for_reals()?)
    }

    /// The key set of [`Keys::both`]. It makes no keys.
    pub fn key_set_for_reals(&self) -> anyhow::Result<KeySet> {
        let key_set = self.key_set_or(Parameters::PAPER)?;
        ensure!(
            key_set.torus == Torus::Bits32,
            "this command computes on real numbers, so it needs a 32-bit set, such as paper or small, not \
             {}; for exact integers, use `torusdrive eval`",
            name_of(key_set)
        );
        Ok(key_set)
    }

    /// Both keys for these parameters. Cached keys, and a folder's look-up key, are made on first use.
    pub fn both_for(&self, parameters: Parameters) -> anyhow::Result<(SecretKey, EvaluationKey)> {
        self.pair(parameters.key_set())
    }

    /// The secret key for this data. Your own is chosen only for data that has its fingerprint.
    pub fn secret_for(&self, data: &ColumnInfo) -> anyhow::Result<SecretKey> {
        self.accept(data.key_set)?;
        if let Some(secret) = self.given_secret(Purpose::Decrypting)? {
            return Ok(secret);
        }
        ensure!(data.key_tag != KeyTag(0), unmatched(data.key_set));
        KeyFolder::cached(named(data.key_set)?)?.secret().map_err(|error| Purpose::Decrypting.explain(error))
    }

    /// The evaluation key for a program of this key set, and for these inputs with their labels. Your own is chosen only
    /// if it is known to be theirs. A look-up key is made on first use, if its folder has the secret key.
    ///
    /// Two server keys of tfhe-rs's do not show whether they share a secret key. `same_secret` says that they do.
    pub fn evaluation_for(
        &self,
        key_set: KeySet,
        inputs: &[(&str, &ColumnInfo)],
        same_secret: bool,
    ) -> anyhow::Result<EvaluationKey> {
        self.accept(key_set)?;
        self.check_before_making(key_set, inputs)?;
        let (evaluation, secret) = (self.evaluation(key_set)?, OnceCell::new());
        let tag = evaluation.key_tag();
        let check = |input: &ColumnInfo| {
            let mut keyed = input.clone();
            keyed.record_key(key_set, tag)?;
            if [input.key_tag, input.metadata.server_key].contains(&tag) {
                return Ok(());
            }
            if input.key_tag != KeyTag(0)
                && let Some(secret) = secret.get_or_init(|| self.secret_of(&evaluation))
            {
                return Ok(input.check_key(key_set, secret.key_tag())?);
            }
            ensure!(!self.path.is_empty(), unmatched(key_set));
            let recorded = input.metadata.server_key;
            ensure!(
                same_secret || [KeyTag(0), keyed.metadata.server_key].contains(&recorded),
                "key mismatch: this belongs to the server key {:016x}, not to {:016x}; if both were made from one \
                 client key, give --same-secret",
                recorded.0,
                tag.0
            );
            Ok(())
        };
        inputs.iter().try_for_each(|&(label, input)| check(input).with_context(|| label.to_owned()))?;
        Ok(evaluation)
    }

    /// A look-up key is slow to make, so this first refuses inputs that belong to another secret key.
    fn check_before_making(&self, key_set: KeySet, inputs: &[(&str, &ColumnInfo)]) -> anyhow::Result<()> {
        let folder = match &self.path[..] {
            [] => KeyFolder::cached(named(key_set)?)?,
            [only] if only.is_dir() => KeyFolder::new(only),
            _ => return Ok(()),
        };
        if lacks_lookups(&folder, key_set) {
            let tag = folder.secret()?.key_tag();
            for &(label, input) in inputs {
                input.check_key(key_set, tag).with_context(|| label.to_owned())?;
            }
        }
        Ok(())
    }

    /// The parameters and the tag of `--keys`, if that is given for data of this key set.
    pub fn given_tag(&self, key_set: KeySet) -> anyhow::Result<Option<(KeySet, KeyTag)>> {
        let Some(path) = self.quickest() else { return Ok(None) };
        self.accept(key_set)?;
        Ok(Some(match path {
            _ if holds_secret(path) => {
                secret_at(path, Purpose::Computing).map(|key| (key.key_set(), key.key_tag()))?
            }
            _ => plain_evaluation_at(path, Purpose::Computing).map(|key| (key.key_set(), key.key_tag()))?,
        }))
    }

    /// The secret key that is given with an evaluation key, or kept beside it, if they are a pair.
    fn secret_of(&self, evaluation: &EvaluationKey) -> Option<SecretKey> {
        let secret = match self.path.is_empty() {
            true => KeyFolder::cached(named(evaluation.key_set()).ok()?).and_then(|own| own.secret()).ok()?,
            false => self.given_secret(Purpose::Computing).ok()??,
        };
        secret.check_pair(evaluation).is_ok().then_some(secret)
    }

    fn pair(&self, key_set: KeySet) -> anyhow::Result<(SecretKey, EvaluationKey)> {
        self.accept(key_set)?;
        ensure!(
            !matches!(&self.path[..], [only] if only.is_file()),
            "both keys are needed, the secret key and the evaluation key; give --keys their folder, or give \
             it once for each file"
        );
        let Some(secret) = self.given_secret(Purpose::Encrypting)? else { return own(named(key_set)?) };
        let (wanted, found) = (name_of(key_set), name_of(secret.key_set()));
        ensure!(
            secret.key_set().shares_secret(&key_set),
            "parameter mismatch: this command needs keys for {wanted}, but the keys are for {found}; choose \
             others with --keys"
        );
        let evaluation = self.evaluation(key_set)?;
        secret.check_pair(&evaluation)?;
        Ok((secret, evaluation))
    }

    /// Of `--keys`, one with a secret key if there is one, since that is small.
    fn quickest(&self) -> Option<&PathBuf> {
        self.path.iter().find(|path| holds_secret(path)).or(self.path.first())
    }

    /// The secret key of `--keys`, if that is given.
    fn given_secret(&self, purpose: Purpose) -> anyhow::Result<Option<SecretKey>> {
        let secrets = self.path.iter().filter(|path| holds_secret(path)).count();
        ensure!(secrets < 2, "--keys names two secret keys; give one");
        // Without one, the first path gives the error.
        self.quickest().map(|path| secret_at(path, purpose)).transpose()
    }

    /// From the first of `--keys` that has it, or from the cache.
    fn evaluation(&self, key_set: KeySet) -> anyhow::Result<EvaluationKey> {
        let mut paths: Vec<_> = self.path.iter().collect();
        paths.sort_by_key(|path| (kind_of(path) == Some(Kind::SecretKey), !path.is_file()));
        let mut first_error = None;
        for path in paths {
            match evaluation_at(path, key_set) {
                Ok(key) => return Ok(key),
                Err(error) => first_error.get_or_insert(error),
            };
        }
        if let Some(error) = first_error {
            return Err(error);
        }
        match KeyFolder::cached(named(key_set)?)? {
            folder if lacks_lookups(&folder, key_set) => Ok(own(named(key_set)?)?.1),
            folder => folder.evaluation_for(key_set).map_err(|error| Purpose::Computing.explain(error)),
        }
    }

    fn accept(&self, key_set: KeySet) -> anyhow::Result<()> {
        if let Some(chosen) = self.parameters.filter(|chosen| !chosen.key_set().shares_secret(&key_set)) {
            bail!(
                "parameter mismatch: --params is {chosen}, but the files are for {}; leave --params out",
                name_of(key_set)
            );
        }
        Parameters::of(&key_set).into_iter().for_each(warn_if_insecure);
        Ok(())
    }
}

/// What a key is needed for. That decides what to do about a missing one: new keys help only with new data.
#[derive(Clone, Copy)]
enum Purpose {
    Encrypting,
    Decrypting,
    Computing,
}

impl Purpose {
    fn explain(self, error: crypto::Error) -> anyhow::Error {
        let crypto::Error::NoKey(path) = &error else { return error.into() };
        let place = path.parent().unwrap_or(path);
        let (folder, place) = (KeyFolder::new(place), place.display());
        let remedy = match self {
            _ if folder.secret_path().exists() => {
                format!("`torusdrive keygen -o {place}` makes it again from the secret key in that folder")
            }
            _ if folder.evaluation_path().exists() => {
                "that folder has only an evaluation key, which can neither encrypt nor decrypt. Ask the \
                 owner of the secret key to run this command"
                    .to_owned()
            }
            Self::Encrypting => format!(
                "check the path. To start with new keys of your own, run `torusdrive keygen -o {place}`"
            ),
            Self::Decrypting => {
                "only the secret key that the data was encrypted with can decrypt it. Name that key with \
                 --keys, or send the file to the key's owner"
                    .to_owned()
            }
            Self::Computing => {
                "ask the owner of the data for their evaluation key (evaluation.key or server.key), and \
                 name it with --keys"
                    .to_owned()
            }
        };
        anyhow!("there is no key at {}; {remedy}", path.display())
    }
}

/// This user's keys, made on first use. In a guest, the host makes them.
pub fn own(parameters: Parameters) -> anyhow::Result<(SecretKey, EvaluationKey)> {
    let folder = KeyFolder::cached(parameters)?;
    let keys = folder.open_or_generate(parameters, progress::show("making keys, once"));
    keys.map_err(|error| Purpose::Encrypting.explain(error))
        .with_context(|| format!("your keys in {}", folder.secret_path().with_file_name("").display()))
}

pub fn warn_if_insecure(parameters: Parameters) {
    if !parameters.is_secure() {
        note(format!("the {parameters} parameters are not secure; use them only for tests"));
    }
}

pub fn name_of(key_set: KeySet) -> String {
    Parameters::of(&key_set).map_or_else(|| key_set.to_string(), |parameters| parameters.to_string())
}

pub fn named(key_set: KeySet) -> anyhow::Result<Parameters> {
    Parameters::of(&key_set).with_context(|| format!("you have no default keys for {key_set}; give --keys"))
}

/// Of a key file, or of a folder's keys.
pub fn key_set_at(path: &Path) -> anyhow::Result<KeySet> {
    Ok(match holds_secret(path) {
        true => secret_at(path, Purpose::Encrypting)?.key_set(),
        false => plain_evaluation_at(path, Purpose::Encrypting)?.key_set(),
    })
}

/// An evaluation key's file, or of a folder the key without look-ups.
fn plain_evaluation_at(path: &Path, purpose: Purpose) -> anyhow::Result<EvaluationKey> {
    let key = if path.is_dir() { KeyFolder::new(path).evaluation() } else { EvaluationKey::open(path) };
    key.map_err(|error| purpose.explain(error))
}

/// Why the user's own keys are not chosen for some data.
fn unmatched(key_set: KeySet) -> String {
    let own = named(key_set).ok().and_then(|parameters| KeyFolder::cached(parameters).ok());
    let own = own.map(|own| format!(", as in --keys {}", own.secret_path().with_file_name("").display()));
    format!(
        "nothing shows that this belongs to your own keys, and the wrong key would give a meaningless \
         result; name its key with --keys{}",
        own.map(|example| format!("{example} for your own")).unwrap_or_default()
    )
}

pub fn holds_secret(path: &Path) -> bool {
    if path.is_file() {
        kind_of(path) == Some(Kind::SecretKey)
    } else {
        KeyFolder::new(path).secret_path().exists()
    }
}

fn secret_at(path: &Path, purpose: Purpose) -> anyhow::Result<SecretKey> {
    let key = if path.is_file() { SecretKey::load(path) } else { KeyFolder::new(path).secret() };
    key.map_err(|error| purpose.explain(error))
}

/// Whether a look-up key is wanted that the folder lacks and can make.
fn lacks_lookups(folder: &KeyFolder, key_set: KeySet) -> bool {
    key_set.has_circuit_bootstrap()
        && !folder.evaluation_path_for(key_set).exists()
        && folder.secret_path().exists()
}

fn evaluation_at(path: &Path, key_set: KeySet) -> anyhow::Result<EvaluationKey> {
    if !path.is_file() {
        let folder = KeyFolder::new(path);
        if lacks_lookups(&folder, key_set) {
            note(format!("making {}, once", folder.evaluation_path_for(key_set).display()));
            return Ok(folder.open_or_generate(named(key_set)?, progress::show("making the look-up key"))?.1);
        }
        return folder.evaluation_for(key_set).map_err(|error| Purpose::Computing.explain(error));
    }
    let (key, path) = (EvaluationKey::open(path)?, path.display());
    match key.key_set() {
        found if found == key_set => Ok(key),
        found if found.shares_secret(&key_set) && key_set.has_circuit_bootstrap() => bail!(
            "{path}: this program needs the look-up key, which is made from the secret key. The secret \
             key's owner makes it with `torusdrive keygen --lookups -o FOLDER`; then give its file, \
             lookups.key, with --keys"
        ),
        found => bail!(
            "{path}: parameter mismatch: this is for {found}, not for {key_set}; give --keys the key that \
             belongs to the inputs"
        ),
    }
}
