//! The paths that changed, each with the moment when it is worth reading.
//!
//! A finished write is read at once: any fixed delay would be most of the time from a save to the client.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::Change;
use crate::platform::HAS_INOTIFY;

/// Where no event says that a write is finished, quiet has to.
const QUIET: Duration = Duration::from_millis(10);
/// For a writer that keeps its file open.
const UNCLOSED: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Dirty(FxHashMap<PathBuf, Instant>);

impl Dirty {
    pub fn note(&mut self, path: PathBuf, change: Change, now: Instant) {
        let delay = match change {
            _ if !HAS_INOTIFY => QUIET,
            // A link is whole when it appears, and is never closed.
            Change::Writing { is_new: true } if path.is_symlink() => Duration::ZERO,
            Change::Writing { .. } => UNCLOSED,
            Change::Metadata if self.0.contains_key(&path) => return,
            Change::Metadata | Change::Closed | Change::Arrived | Change::Left => Duration::ZERO,
        };
        self.0.insert(path, now + delay);
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.0.values().min().copied()
    }

    pub fn take_due(&mut self, now: Instant) -> Vec<PathBuf> {
        self.0.extract_if(|_, due| *due <= now).map(|(path, _)| path).collect()
    }

    pub fn take_all(&mut self) -> Vec<PathBuf> {
        std::mem::take(&mut self.0).into_keys().collect()
    }
}
