//! The public keys that a drive computes with.

mod contents;
mod stock;
mod tables;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use tfhe::core_crypto::prelude::*;
use tfhe::named::Named;
use tfhe::{CompressedServerKey, ServerKey};
use torusdrive_files::{Header, Kind, Reader, Writer, open_stock, stock_name, write_stock};
use torusdrive_protocol::{DataId, KeySet, KeyTag};
use torusdrive_tfhe_io::{self as tfhe_io, CompressionKeys, ServerKeySource};
use zerocopy::{FromBytes, IntoBytes};

use self::contents::{Contents, Part, PartReader};
use self::stock::{Source, Stock};
use crate::bkntt::Transformed;
use crate::parameters::Sizes;
use crate::{Error, Parameters, SecretKey, generation, key_cache, key_pair};

/// The smallest ring that the NTT is used on.
const MIN_LOG_POLYNOMIAL_SIZE: u8 = 5;
/// A default `CompressedServerKey` has 60 MB, and about 0.5 GB with all of tfhe-rs's optional parts.
const MAX_SERVER_KEY_BYTES: u64 = 2 << 30;

/// A bootstrapping key, as coefficients, with a key-switching key and perhaps private key-switching keys. They stay
/// in their file, since they may be too large to hold. Only those from a `CompressedServerKey` are in memory,
/// from when they are first needed.
#[derive(Clone)]
pub struct EvaluationKey {
    key_set: KeySet,
    key_tag: KeyTag,
    contents: Contents,
    /// In the key cache, for a key that has a file.
    cache_name: Option<u128>,
    /// Only a key that was opened for tables has these.
    compression: Option<Arc<CompressionKeys>>,
}

impl EvaluationKey {
    /// Makes the keys for `secret` and streams them to `path`. `progress` gets the bytes done and the total.
    /// For a 64-bit set the file is a safe-serialized `CompressedServerKey`.
    pub fn generate(
        secret: &SecretKey,
        path: impl AsRef<Path>,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Self, Error> {
        let (path, key_set) = (path.as_ref(), secret.key_set());
        if let Some(client) = secret.client() {
            let key = write_stock(path, Kind::EvaluationKey, |file| client.write_server_key(file))?;
            progress(payload_bytes(key_set), payload_bytes(key_set));
            let (key, name) =
                (Stock::new(key), File::open(path).and_then(|file| key_cache::name_of(&file)).ok());
            name.into_iter().for_each(|name| key.remember(name));
            return Ok(Self::of_stock(key, name));
        }
        if key_set.log_polynomial_size < MIN_LOG_POLYNOMIAL_SIZE {
            return Err(Error::RingTooSmall(key_set));
        }
        write(path, key_set, secret.key_tag(), &mut progress, &mut |put| {
            generation::generate(secret, new_seeder().as_mut(), |words| put(words.as_bytes()))
        })?;
        Self::open(path)
    }

    /// As [`EvaluationKey::generate`], for the key of [`Parameters::with_lookups`]. Its file is one of ours.
    pub fn generate_with_lookups(
        secret: &SecretKey,
        path: impl AsRef<Path>,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Self, Error> {
        let refusal = || Error::Needs64Bits { what: "a look-up key", key_set: secret.key_set() };
        let client = secret.client().ok_or_else(refusal)?;
        let key_set = Parameters::of_stock(client.set()).with_lookups().ok_or_else(refusal)?.key_set();
        write(path.as_ref(), key_set, secret.key_tag(), &mut progress, &mut |put| {
            generation::lookups::generate(client, key_set, &mut |words| put(words.as_bytes()))
        })?;
        Self::open(path)
    }

    /// Takes the keys of a user's `CompressedServerKey`, high-level or shortint. It needs no `ClientKey`. The error
    /// names any parameters that a drive lacks.
    pub fn import(key: &impl ServerKeySource) -> Result<Self, Error> {
        Ok(Self::of_stock(Stock::new(key.expanded()?), None))
    }

    /// Opens a file of ours and checks its length; the contents are checked as they are read. Or imports a
    /// safe-serialized `CompressedServerKey`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        match stock_name(path).as_deref() {
            Some(CompressedServerKey::NAME) => {
                let (file, bytes) = open_stock(path, MAX_SERVER_KEY_BYTES)?;
                let name =
                    key_cache::name_of(&file).map_err(|cause| torusdrive_files::Error::new(path, cause))?;
                Ok(Self::of_stock(
                    Stock::open(Source { path: path.into(), file: file.into(), bytes }, name)?,
                    Some(name),
                ))
            }
            Some(ServerKey::NAME) => Err(Error::in_file(path, tfhe_io::Error::Fourier)),
            _ => Self::of_file(Reader::open(path, Kind::EvaluationKey)?),
        }
    }

    /// The same key, which is read and transformed each time that it is loaded, and never put in the
    /// [`KeyCache`](crate::KeyCache).
    pub fn uncached(&self) -> Self {
        Self { cache_name: None, ..self.clone() }
    }

    /// Writes a file of ours, which has checksums and opens without tfhe-rs.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let mut buffer = vec![0; 1 << 20];
        write(path.as_ref(), self.key_set, self.key_tag, &mut |_, _| (), &mut |put| {
            for mut part in Part::ALL.map(|part| self.part(part)) {
                while let count @ 1.. = part.fill(&mut buffer)? {
                    put(&buffer[..count])?;
                }
            }
            Ok(())
        })
    }

    /// The parameters.
    pub fn key_set(&self) -> KeySet {
        self.key_set
    }

    /// The secret key that these keys belong to. A user's `CompressedServerKey` does not name it, so there it is a
    /// fingerprint of these keys alone. [`SecretKey::check_pair`] and [`ColumnInfo::check_key`](crate::ColumnInfo::check_key) know both.
    pub fn key_tag(&self) -> KeyTag {
        self.key_tag
    }

    /// The contents of the BKNTT register, transformed as they are read.
    pub fn bkntt(&self) -> impl Read + Send + use<> {
        self.register(DataId::BKNTT)
    }

    /// The contents of the KSK register.
    pub fn ksk(&self) -> impl Read + Send + use<> {
        self.register(DataId::KSK)
    }

    /// The contents of the PrvKSKNTT register, transformed as they are read. Without circuit bootstrapping it is empty.
    pub fn prvkskntt(&self) -> impl Read + Send + use<> {
        self.register(DataId::PRVKSKNTT)
    }

    /// One of those three, or a compression key, by its data id.
    pub fn register(&self, data_id: DataId) -> impl Read + Send + use<> {
        self.register_from(data_id, 0)
    }

    /// From the byte `start` on, at which a polynomial starts.
    pub(crate) fn register_from(&self, data_id: DataId, start: u64) -> Box<dyn Read + Send> {
        let set = self.key_set;
        let transformed = |part: Part, word_bytes: u64| {
            let coefficients = self.contents.part(part, set, start / word_bytes * set.word_bytes());
            Box::new(Transformed::new(coefficients, set, (self.register_bytes(data_id) - start) / word_bytes))
        };
        match data_id {
            DataId::BKNTT => transformed(Part::Bootstrap, set.bkntt_bytes() / set.bkntt_words()),
            DataId::KSK => Box::new(self.contents.part(Part::Keyswitch, set, start)),
            DataId::PRVKSKNTT => transformed(Part::Private, 8),
            _ => self.compression_register(data_id),
        }
    }

    pub(crate) fn register_bytes(&self, data_id: DataId) -> u64 {
        match data_id {
            DataId::BKNTT => self.key_set.bkntt_bytes(),
            DataId::KSK => self.key_set.ksk_bytes(),
            _ => self.key_set.prvkskntt_bytes(),
        }
    }

    pub(crate) fn cache_name(&self) -> Option<u128> {
        self.cache_name
    }

    pub(crate) fn is_compressed(&self) -> bool {
        matches!(self.contents, Contents::Stock(_))
    }

    /// Draws a `CompressedServerKey`'s masks now, which the first read would otherwise do.
    pub(crate) fn expand(&self) -> Result<(), Error> {
        if let Contents::Stock(key) = &self.contents {
            key.words()?;
        }
        Ok(())
    }

    /// Two of the keys in memory, as tfhe-rs holds them. `T` is the torus's word.
    pub(crate) fn load<T>(&self) -> Result<(LweBootstrapKeyOwned<T>, LweKeyswitchKeyOwned<T>), Error>
    where
        T: UnsignedInteger + FromBytes + IntoBytes,
    {
        let (s, modulus) = (Sizes::from(self.key_set), CiphertextModulus::new_native());
        let mut bootstrap =
            LweBootstrapKey::new(T::ZERO, s.glwe, s.polynomial, s.base_log, s.levels, s.ggsws, modulus);
        let mut switch =
            LweKeyswitchKey::new(T::ZERO, s.ks_base_log, s.ks_levels, s.extracted, s.lwe, modulus);
        self.part(Part::Bootstrap).fill(bootstrap.as_mut().as_mut_bytes())?;
        self.part(Part::Keyswitch).fill(switch.as_mut().as_mut_bytes())?;
        Ok((bootstrap, switch))
    }

    /// Of a 64-bit key: the samples that show whether a secret key belongs to it.
    pub(crate) fn tested_samples(&self) -> Result<Vec<u64>, Error> {
        if let Contents::Stock(key) = &self.contents {
            return Ok(key.summary.tested.clone());
        }
        let mut start = vec![0; key_pair::tested_words(self.key_set) * usize::from(self.key_set.ks_levels)];
        self.part(Part::Keyswitch).fill(start.as_mut_bytes())?;
        Ok(key_pair::tested_samples(self.key_set, &start))
    }

    fn part(&self, part: Part) -> PartReader {
        self.contents.part(part, self.key_set, 0)
    }

    fn of_file(file: Reader) -> Result<Self, Error> {
        let (key_set, key_tag) = (file.key_set()?, file.header().key_tag);
        if key_set.log_polynomial_size < MIN_LOG_POLYNOMIAL_SIZE {
            return Err(file.invalid("its polynomials have fewer than 32 coefficients").into());
        }
        file.expect_remaining(payload_bytes(key_set))?;
        let cache_name = key_cache::name_of(file.file()).ok();
        Ok(Self { key_set, key_tag, contents: Contents::File(file), cache_name, compression: None })
    }

    fn of_stock(key: Stock, cache_name: Option<u128>) -> Self {
        let (key_set, key_tag) = (key.summary.key_set, key.summary.key_tag);
        Self { key_set, key_tag, contents: Contents::Stock(key.into()), cache_name, compression: None }
    }
}

type Put<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Error>;

/// Writes a file whose payload `contents` puts, a piece at a time.
fn write(
    path: &Path,
    key_set: KeySet,
    key_tag: KeyTag,
    progress: &mut dyn FnMut(u64, u64),
    contents: &mut dyn FnMut(Put<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let (mut done, total) = (0, payload_bytes(key_set));
    let mut file = Writer::create(
        path,
        Header { kind: Kind::EvaluationKey, key_set: Some(key_set), key_tag, payload_bytes: total },
    )?;
    contents(&mut |bytes| {
        done += bytes.len() as u64;
        Ok(file.put(bytes).map(|()| progress(done, total))?)
    })?;
    Ok(file.finish()?)
}

fn payload_bytes(key_set: KeySet) -> u64 {
    Part::ALL.iter().map(|part| part.bytes(key_set)).sum()
}
