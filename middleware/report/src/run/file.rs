//! A run's file, as `docs/report.md` specifies it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Contents, RegisterBytes, Run, Workload};
use crate::settings::{check_text, is_printable, printable};
use crate::{Document, Error};

const FORMAT: &str = "torusdrive-run";
const VERSION: u64 = 1;
/// Four times what the most samples take.
const MAX_MIB: u64 = 16;
const MAX_NAME_BYTES: usize = 100;

impl Run {
    /// Reads a run's file, and checks it.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let invalid = |reason: String| Error::Invalid { path: path.to_owned(), reason: printable(&reason) };
        let bytes = read(path)?;
        let header: Value = parse(&bytes).map_err(invalid)?;
        if header["format"] != FORMAT {
            return Err(invalid(format!("its format is not \"{FORMAT}\"")));
        }
        match header["version"].as_u64() {
            Some(VERSION) => parse(&bytes).and_then(Self::checked).map_err(invalid),
            Some(version) if version > VERSION => Err(Error::Version { path: path.to_owned(), version }),
            _ => Err(invalid(format!("its version is {}, not {VERSION}", header["version"]))),
        }
    }

    /// The contents of its file: the run, and for other programs, the tables that follow from it.
    pub fn to_json(&self) -> Value {
        let mut json = json!({"format": FORMAT, "version": VERSION});
        for part in [json!(self.0), Document::of_run(self).to_json()] {
            for (key, value) in part.as_object().into_iter().flatten() {
                json[key] = value.clone();
            }
        }
        json
    }

    /// The one way to make a run, whether from a drive or from a file.
    pub(crate) fn checked(contents: Contents) -> Result<Self, String> {
        check_name(&contents.name).map_err(|error| error.to_string())?;
        check_text("recorded", &contents.recorded)?;
        check_text("release", &contents.release)?;
        contents.settings.check()?;
        let RegisterBytes { bkntt, ksk, compute_on_read, compute_on_write } = contents.register_bytes;
        if [bkntt, ksk, compute_on_read, compute_on_write].contains(&0) {
            return Err("register_bytes has a size of 0".to_owned());
        }
        let expected = contents.samples.of(Workload::Return).len();
        for workload in Workload::ALL {
            let (name, samples) = (workload.key(), contents.samples.of(workload));
            let count = samples.len();
            if !(1..=Self::MAX_SAMPLES).contains(&count) {
                return Err(format!("samples.{name} has {count} samples, not 1 to {}", Self::MAX_SAMPLES));
            }
            if count != expected {
                return Err(format!("samples.{name} has {count} samples, but samples.return has {expected}"));
            }
            for (index, sample) in samples.iter().enumerate() {
                sample.check().map_err(|reason| format!("samples.{name}[{index}]: {reason}"))?;
            }
        }
        Ok(Self(contents))
    }
}

/// Whether a regular file claims to be a run, even a damaged or later one.
pub(crate) fn holds_run(path: &Path) -> bool {
    let json = path.is_file().then(|| parse::<Value>(&read(path).ok()?).ok()).flatten();
    json.is_some_and(|json| json["format"] == FORMAT)
}

/// A name is part of files' names, so it must not lead to another folder.
pub(crate) fn check_name(name: &str) -> Result<(), Error> {
    let reason = match name {
        _ if name.is_empty() || name.len() > MAX_NAME_BYTES => "a name has 1 to 100 bytes",
        _ if name.contains(['/', '\\']) => "a name has no slash",
        _ if !name.chars().all(is_printable) => "a name has no control character",
        _ if name.starts_with('.') => "a name does not start with a dot",
        _ if name.ends_with(".json") => "a name does not end in .json",
        _ => return Ok(()),
    };
    Err(Error::Name { name: name.to_owned(), reason })
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let (mut bytes, limit) = (Vec::new(), MAX_MIB << 20);
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(Error::io(path))?;
    let reason = match bytes[..] {
        _ if bytes.len() as u64 > limit => format!("it is larger than {MAX_MIB} MiB"),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => "it is in UTF-16; save it as UTF-8".to_owned(),
        [0xEF, 0xBB, 0xBF, ..] => return Ok(bytes.split_off(3)),
        _ => return Ok(bytes),
    };
    Err(Error::Invalid { path: path.to_owned(), reason })
}

/// An error names the field, and its line.
fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let mut reader = serde_json::Deserializer::from_slice(bytes);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| error.to_string())?;
    reader.end().map(|()| value).map_err(|error| error.to_string())
}
