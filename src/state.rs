//! `PROJECT/.fofxd`, where everything that fofxd keeps is.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use fofx_proto::address::STATE_FOLDER;

#[derive(Clone, Debug)]
pub struct StateFolder(PathBuf);

impl StateFolder {
    pub fn of(root: &Path) -> StateFolder {
        StateFolder(root.join(STATE_FOLDER))
    }

    /// Makes the folder if it is missing. It is private to its owner, and ignores itself in git.
    pub fn create(&self) -> io::Result<()> {
        crate::platform::create_private_folder(&self.0)?;
        self.refuse_links()?;
        let ignore = self.0.join(".gitignore");
        if ignore.metadata().is_ok_and(|it| it.len() > 0) { Ok(()) } else { std::fs::write(ignore, "*\n") }
    }

    /// A checkout could bring a link here, to have us write and delete somewhere else.
    fn refuse_links(&self) -> io::Result<()> {
        match walkdir::WalkDir::new(&self.0).into_iter().flatten().find(|entry| entry.path_is_symlink()) {
            Some(link) => Err(io::Error::other(format!("{} is a link: delete it", link.path().display()))),
            None => Ok(()),
        }
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    pub fn ledgers(&self) -> PathBuf {
        self.0.join("outputs")
    }

    pub fn daemon_lock(&self) -> PathBuf {
        self.0.join("daemon.lock")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("daemon.log")
    }

    pub fn token(&self) -> PathBuf {
        self.0.join("token")
    }
}

/// Takes the lock at `path` if it is free. The system releases it when the file closes, however the process ends.
pub fn try_lock(path: &Path) -> io::Result<Option<File>> {
    let file = OpenOptions::new().create(true).write(true).truncate(false).open(path)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Whether someone holds what [`try_lock`] takes. It creates nothing, and two who ask at once do not see each other.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Makes one folder. Unlike `create_dir_all`, it cannot bring a deleted project back.
pub fn ensure_folder(path: &Path) -> io::Result<()> {
    std::fs::create_dir(path).or_else(|error| if path.is_dir() { Ok(()) } else { Err(error) })
}

/// Makes a folder and those above it, but never `root`: a project that is being deleted must stay so.
pub fn ensure_folders(path: &Path, root: &Path) -> io::Result<()> {
    match path.parent() {
        _ if path.is_dir() => Ok(()),
        Some(parent) if path != root => ensure_folders(parent, root).and_then(|()| ensure_folder(path)),
        _ => Err(io::ErrorKind::NotFound.into()),
    }
}
