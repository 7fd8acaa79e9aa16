//! The host's folders that a guest mounts by virtiofs.

use std::env;
use std::ffi::OsString;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use crate::runtime::this_program;
use crate::{Error, failed};

/// What a guest may do with a share. The host's virtiofsd enforces it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Read files that do not change while it runs.
    Fixed,
    /// Read, and see the host's changes.
    Read,
    Write,
}

/// A folder of the host that the guest mounts by its tag.
pub struct Share {
    pub tag: &'static str,
    pub path: PathBuf,
    pub access: Access,
}

impl Share {
    pub fn program() -> Result<Self, Error> {
        Ok(Self { tag: "program", path: this_program()?.with_file_name(""), access: Access::Fixed })
    }

    pub fn current_folder() -> Result<Self, Error> {
        let path = env::current_dir().map_err(failed("find the current folder"))?;
        Ok(Self { tag: "folder", path, access: Access::Write })
    }

    /// A writable share. If the folder is missing, it is made with the permissions `mode`.
    pub fn made(tag: &'static str, path: &Path, mode: u32) -> Result<Self, Error> {
        let made =
            DirBuilder::new().recursive(true).mode(mode).create(path).and_then(|()| path.canonicalize());
        Ok(Self {
            tag,
            path: made.map_err(failed(format!("make {}", path.display())))?,
            access: Access::Write,
        })
    }

    /// The user's keys.
    pub fn keys(path: &Path) -> Result<Self, Error> {
        Ok(Self { access: Access::Read, ..Self::made("cache", path, 0o700)? })
    }

    /// Where the built-in guest mounts it. It keeps its path, so that a path means the same on both sides, unless the
    /// guest needs that path itself.
    pub fn mount_point(&self) -> OsString {
        const GUESTS_OWN: &str = "/bin /boot /dev /etc /init /lib /lib64 /proc /sbin /sys /torusdrive /usr";
        let taken =
            self.path.parent().is_none() || GUESTS_OWN.split(' ').any(|own| self.path.starts_with(own));
        match self.tag {
            _ if !taken => self.path.clone().into(),
            "folder" => "/host".into(),
            tag => format!("/torusdrive/{tag}").into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_never_hides_the_guests_own_folders() {
        for (tag, path, expected) in [
            ("folder", "/", "/host"),
            ("folder", "/usr/src/x", "/host"),
            ("folder", "/usrx", "/usrx"),
            ("folder", "/home/a", "/home/a"),
            ("runs", "/etc/runs", "/torusdrive/runs"),
        ] {
            assert_eq!(Share { tag, path: path.into(), access: Access::Write }.mount_point(), expected);
        }
    }
}
