//! What makes a process the daemon of a project: the lock, and the socket.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use fofx_proto::address;
use interprocess::local_socket::tokio::Listener;
use same_file::Handle;

use crate::platform;
use crate::state::{StateFolder, try_lock};

/// A daemon that is stopping, or a command that looks for one, has the lock for a moment.
const LOCK_PATIENCE: Duration = Duration::from_secs(5);
const LOCK_RETRY: Duration = Duration::from_millis(5);
const ANNOUNCE_TRIES: u32 = 10;

#[derive(Debug, thiserror::Error)]
#[error("a daemon is already running for this project")]
pub struct AlreadyRunning;

pub struct Home {
    pub state: StateFolder,
    lock: Handle,
    pub socket: PathBuf,
}

/// Shows, until it is dropped, that a daemon belongs to the project, also while its state folder is deleted and it waits
/// to make a new one. It is a lock on the project's folder, where the system has those.
pub fn announce(root: &Path) -> Option<File> {
    let folder = File::open(root).ok()?;
    for _ in 0..ANNOUNCE_TRIES {
        if folder.try_lock_shared().is_ok() {
            return Some(folder);
        }
        // A command that looks for a daemon has the lock for a moment.
        std::thread::sleep(LOCK_RETRY);
    }
    None
}

pub fn is_announced(root: &Path) -> bool {
    File::open(root).is_ok_and(|folder| matches!(folder.try_lock(), Err(TryLockError::WouldBlock)))
}

impl Home {
    pub fn claim(root: &Path) -> Result<(Home, Listener)> {
        let (state, started) = (StateFolder::of(root), Instant::now());
        let cannot_create = || format!("cannot create {}", state.path().display());
        state.create().with_context(cannot_create)?;
        let lock = loop {
            match try_lock(&state.daemon_lock()).with_context(cannot_create)? {
                Some(lock) => break Handle::from_file(lock)?,
                None if address::connect(root).is_ok() || started.elapsed() > LOCK_PATIENCE => bail!(AlreadyRunning),
                None => std::thread::sleep(LOCK_RETRY),
            }
        };
        let mut failures = Vec::new();
        for socket in address::candidates(root) {
            match platform::listen(&socket, root) {
                Ok(listener) => return Ok((Home { state, lock, socket }, listener)),
                Err(error) => failures.push(format!("{}: {error}", socket.display())),
            }
        }
        bail!("cannot listen at {}", failures.join(", nor at "))
    }

    /// False once the project, its state folder or the socket has been deleted or moved.
    pub fn is_intact(&self) -> bool {
        self.has_lock() && platform::is_listening(&self.socket)
    }

    fn has_lock(&self) -> bool {
        match Handle::from_path(self.state.daemon_lock()) {
            Ok(named) => named == self.lock,
            // Being out of descriptors is no sign that it is gone.
            Err(_) => self.state.daemon_lock().exists(),
        }
    }
}

impl Drop for Home {
    fn drop(&mut self) {
        // With a new lock in its place, the socket may be another daemon's.
        if self.has_lock() || !self.state.daemon_lock().exists() {
            let _ = std::fs::remove_file(&self.socket);
        }
    }
}
