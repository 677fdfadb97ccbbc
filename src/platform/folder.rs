//! Faster ways to make and examine many small files, where the system has them.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::stamp::Stamp;

/// A file in `folder` that has no name until [`name_file`] gives it one. That is one change to the folder, where making a
/// temporary name and renaming it is three, and a crash leaves nothing behind.
#[cfg(target_os = "linux")]
pub fn unnamed_file(folder: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags};
    rustix::fs::open(folder, OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC, Mode::from(0o666)).ok().map(File::from)
}

/// Fails if the name is taken.
#[cfg(target_os = "linux")]
pub fn name_file(file: &File, path: &Path) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};
    // The first form needs Linux 6.10.
    let by_number = |_| linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), CWD, path, AtFlags::SYMLINK_FOLLOW);
    Ok(linkat(file, "", CWD, path, AtFlags::EMPTY_PATH).or_else(by_number)?)
}

/// A function from a name in `folder` to its stamp. It does not walk the folder's path again for each.
#[cfg(target_os = "linux")]
pub fn stamps_in(folder: &Path) -> impl Fn(&str) -> Option<Stamp> + use<> {
    use rustix::fs::{AtFlags, Mode, OFlags};
    let folder = rustix::fs::open(folder, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok();
    move |name| {
        let it = rustix::fs::statat(folder.as_ref()?, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let nanos = |seconds: i128, nanos: i128| seconds * 1_000_000_000 + nanos;
        let (modified, changed) =
            (nanos(it.st_mtime.into(), it.st_mtime_nsec.into()), nanos(it.st_ctime.into(), it.st_ctime_nsec.into()));
        Some(Stamp::new(it.st_size as u64, modified.max(0) as u64, changed as i64))
    }
}

#[cfg(not(target_os = "linux"))]
pub fn unnamed_file(_folder: &Path) -> Option<File> {
    None
}

#[cfg(not(target_os = "linux"))]
pub fn name_file(_file: &File, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(not(target_os = "linux"))]
pub fn stamps_in(folder: &Path) -> impl Fn(&str) -> Option<Stamp> + use<> {
    let folder = folder.to_owned();
    move |name| folder.join(name).symlink_metadata().ok().map(|metadata| Stamp::of(&metadata))
}
