//! Files as sources and destinations.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::Error;

fn failure(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::File { action, path: path.to_owned(), cause }
}

/// Gives `consume` the file, with its size if it has one. A pipe has none.
pub(crate) fn read<T>(
    path: &Path,
    consume: impl FnOnce(File, Option<u64>) -> Result<T, Error>,
) -> Result<T, Error> {
    let failed = failure("read", path);
    let file = File::open(path).map_err(&failed)?;
    let metadata = file.metadata().map_err(&failed)?;
    consume(file, metadata.is_file().then_some(metadata.len())).map_err(|error| match error {
        Error::Source(cause) => failed(cause),
        other => other,
    })
}

/// Gives `produce` a temporary file, which replaces the one at `path` if it succeeds.
pub(crate) fn replace<T>(path: &Path, produce: impl FnOnce(&File) -> Result<T, Error>) -> Result<T, Error> {
    let failed = failure("write", path);
    let produce = |file: &File| {
        produce(file).map_err(|error| match error {
            Error::Destination(cause) => failed(cause),
            other => other,
        })
    };
    let existing = fs::metadata(path).ok();
    // A pipe or a device has to be written to, not renamed over.
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return produce(&File::options().write(true).open(path).map_err(&failed)?);
    }
    // A symbolic link stays, and its target is replaced.
    let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path)).map_err(&failed)?;
    let temporary = tempfile::Builder::new()
        .prefix(".torusdrive-")
        .permissions(Permissions::from_mode(if existing.is_some() { 0o600 } else { 0o666 }))
        .tempfile_in(target.parent().unwrap_or(&target))
        .map_err(|error| failed(error.kind().into()))?;
    let outcome = produce(temporary.as_file())?;
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions()).map_err(&failed)?;
    }
    temporary.as_file().sync_all().map_err(&failed)?;
    temporary.persist(&target).map_err(|error| failed(error.error))?;
    Ok(outcome)
}
