//! Keeps some folders inside a writable share from the guest. virtiofsd can only make a whole share read-only, so it
//! runs in a mount namespace of its own, where each is a read-only mount.

use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_ulong};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::{io, ptr};

use libc::{MS_BIND, MS_NODEV, MS_NOEXEC, MS_NOSUID, MS_RDONLY, MS_REC, MS_REMOUNT, MS_SLAVE};
use rustix::fs::{Mode, OFlags, open, statvfs};
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};

/// Starts the server of `share`, unable to change or move `folders`, which lie inside that. It fails where the system
/// gives this user no namespaces.
pub fn spawn(mut server: Command, share: &Path, folders: &[&PathBuf]) -> io::Result<Child> {
    let text = |path: &Path| CString::new(path.as_os_str().as_bytes());
    // A mount point cannot be renamed or removed, so each folder on the way becomes one, outermost first.
    let way: BTreeSet<_> =
        folders.iter().flat_map(|folder| folder.ancestors().take_while(|&path| path != share)).collect();
    let way = way.into_iter().map(text).collect::<Result<Vec<_>, _>>()?;
    // In a user namespace a mount may not lose these flags.
    let with_flags = |folder: &&PathBuf| {
        Ok((text(folder)?, statvfs(*folder)?.f_flag.bits() & (MS_NOSUID | MS_NODEV | MS_NOEXEC)))
    };
    let folders = folders.iter().map(with_flags).collect::<io::Result<Vec<_>>>()?;
    let [user, group] = [geteuid().as_raw(), getegid().as_raw()].map(|id| format!("{id} {id} 1"));

    let enter = move || {
        if unshare(UnshareFlags::NEWNS).is_err() {
            unshare(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)?;
            write(c"/proc/self/setgroups", "deny")?;
            write(c"/proc/self/uid_map", &user)?;
            write(c"/proc/self/gid_map", &group)?;
        }
        mount(c"/", MS_SLAVE | MS_REC)?;
        way.iter().try_for_each(|path| mount(path, MS_BIND | MS_REC))?;
        folders.iter().try_for_each(|(folder, kept)| mount(folder, MS_REMOUNT | MS_BIND | MS_RDONLY | kept))
    };
    // SAFETY: the closure makes only system calls, and allocates nothing.
    unsafe { server.pre_exec(enter) }.spawn()
}

fn unshare(namespaces: UnshareFlags) -> rustix::io::Result<()> {
    // SAFETY: only unsharing the table of files is unsafe, and these are namespaces.
    unsafe { unshare_unsafe(namespaces) }
}

/// Mounts `path` on itself, or changes the mount that is there.
fn mount(path: &CStr, flags: c_ulong) -> io::Result<()> {
    // SAFETY: the path is a C string, and these kinds of mount take no type and no data.
    match unsafe { libc::mount(path.as_ptr(), path.as_ptr(), ptr::null(), flags, ptr::null()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn write(path: &CStr, text: &str) -> rustix::io::Result<()> {
    rustix::io::write(open(path, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?, text.as_bytes()).map(drop)
}
