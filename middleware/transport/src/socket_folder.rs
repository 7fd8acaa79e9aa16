//! A place for UNIX sockets.

use std::os::unix::fs::PermissionsExt;
use std::{env, fs, io};

use tempfile::TempDir;

/// Makes a temporary folder that only its owner can enter, for sockets with short names.
///
/// A socket's path has at most 107 bytes, and QEMU takes it as text. A `TMPDIR` that does not suit gives way to `/tmp`.
pub fn socket_folder(prefix: &str) -> io::Result<TempDir> {
    let parent = Some(env::temp_dir())
        .filter(|path| path.is_absolute() && path.to_str().is_some_and(|text| text.len() < 70));
    tempfile::Builder::new()
        .prefix(prefix)
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(parent.unwrap_or_else(|| "/tmp".into()))
}
