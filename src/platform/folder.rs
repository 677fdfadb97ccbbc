//! Faster ways to make and examine many small files in one folder, where the system has them.

#[cfg(target_os = "linux")]
pub use self::linux::Folder;
#[cfg(not(target_os = "linux"))]
pub use self::portable::Folder;

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::File;
    use std::io;
    use std::os::fd::{AsRawFd, OwnedFd};
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, openat, statat};
    use rustix::process::{Resource, getrlimit};

    use crate::stamp::Stamp;

    /// An open folder, whose path is not walked again for each file.
    pub struct Folder(OwnedFd);

    impl Folder {
        pub fn open(path: &Path) -> io::Result<Folder> {
            Ok(Folder(openat(CWD, path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?))
        }

        /// Of a link itself, and not of its target.
        pub fn stamp(&self, name: &str) -> Option<Stamp> {
            let it = statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW).ok()?;
            let nanos = |seconds: i128, nanos: i128| seconds * 1_000_000_000 + nanos;
            let modified = nanos(it.st_mtime.into(), it.st_mtime_nsec.into());
            let changed = nanos(it.st_ctime.into(), it.st_ctime_nsec.into());
            Some(Stamp::new(it.st_size as u64, modified.max(0) as u64, changed as i64))
        }

        /// A file that has no name until [`Folder::name_file`] gives it one. That is one change to the folder, where making
        /// a temporary name and renaming it is three, and a crash leaves nothing behind.
        pub fn unnamed_file(&self) -> Option<File> {
            let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
            openat(&self.0, c".", flags, Mode::from(0o666)).ok().map(File::from)
        }

        /// What the process may have open.
        pub fn max_unnamed_files() -> usize {
            getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize)
        }

        /// Fails if the name is taken.
        pub fn name_file(&self, file: &File, name: &str) -> io::Result<()> {
            let by_number =
                |_| linkat(CWD, format!("/proc/self/fd/{}", file.as_raw_fd()), &self.0, name, AtFlags::SYMLINK_FOLLOW);
            // The first form needs Linux 6.10.
            Ok(linkat(file, c"", &self.0, name, AtFlags::EMPTY_PATH).or_else(by_number)?)
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod portable {
    use std::fs::File;
    use std::io;
    use std::path::{Path, PathBuf};

    use crate::stamp::Stamp;

    pub struct Folder(PathBuf);

    impl Folder {
        pub fn open(path: &Path) -> io::Result<Folder> {
            Ok(Folder(path.to_owned()))
        }

        pub fn stamp(&self, name: &str) -> Option<Stamp> {
            self.0.join(name).symlink_metadata().ok().map(|metadata| Stamp::of(&metadata))
        }

        pub fn unnamed_file(&self) -> Option<File> {
            None
        }

        pub fn max_unnamed_files() -> usize {
            0
        }

        pub fn name_file(&self, _file: &File, _name: &str) -> io::Result<()> {
            Err(io::ErrorKind::Unsupported.into())
        }
    }
}
