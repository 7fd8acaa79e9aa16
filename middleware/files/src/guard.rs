//! Keeps an output from taking the place of something that cannot be made again.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use torusdrive_protocol::{FormatError, Superblock};

use crate::{Error, Kind, Problem, header};

/// What the file at `path` claims to hold, even if it is damaged.
pub fn kind_of(path: &Path) -> Option<Kind> {
    header::claimed_kind(&start_of(path))
}

/// Fails if `path` holds a drive's image, or a key and `new` is not the same kind of key.
pub fn check_replaceable(path: &Path, new: Option<Kind>) -> Result<(), Error> {
    let start = start_of(path);
    let lost = match (header::claimed_kind(&start), Superblock::decode(&start)) {
        (Some(key @ (Kind::SecretKey | Kind::EvaluationKey)), _) if Some(key) != new => key.to_string(),
        (_, Err(FormatError::Magic { .. } | FormatError::Truncated { .. })) => return Ok(()),
        _ => "a drive's image".to_owned(),
    };
    Err(Error::new(path, Problem::WouldReplace(lost)))
}

/// Empty for anything but a regular file, since opening a pipe could wait for ever.
fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if fs::metadata(path).is_ok_and(|metadata| metadata.is_file()) {
        let _ = File::open(path).and_then(|file| file.take(Superblock::BYTES as u64).read_to_end(&mut start));
    }
    start
}
