//! A disposable cache from a blake3 key to bytes. It knows nothing of what they mean.
//!
//! Any trouble is a miss: a damaged entry, a full disk, another process that has the store.

mod disk;
mod generation;
pub mod index;

use std::path::{Path, PathBuf};

use bytes::Bytes;
use hashlink::LinkedHashMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::disk::Disk;

pub type Key = blake3::Hash;

const MEMORY_BESIDE_DISK: usize = 4 << 20;
/// What an entry takes in memory beyond its bytes, which for a small one is half of all.
const ENTRY_OVERHEAD: usize = 256;
const MEMORY_ALONE: usize = 64 << 20;

pub struct Store {
    /// Oldest use first.
    recent: LinkedHashMap<Key, Bytes, FxBuildHasher>,
    recent_bytes: usize,
    /// Never trimmed: making one again can take as long as a compile may.
    passing: FxHashMap<Key, Bytes>,
    /// Nobody who waits for a value should wait for the disk too.
    unwritten: Vec<(Key, Bytes)>,
    disk: Option<Disk>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    Lasting,
    /// Kept in memory only, until [`Store::forget_passing`].
    Passing,
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct StoreStatus {
    pub bytes: u64,
    pub limit_bytes: u64,
    /// Why it is not in use, if it is not.
    pub trouble: Option<String>,
}

impl Store {
    /// The folder is not opened before it is needed. Without one, entries stay in memory.
    pub fn new(folder: Option<PathBuf>, limit_bytes: u64) -> Store {
        Store {
            recent: LinkedHashMap::default(),
            recent_bytes: 0,
            passing: FxHashMap::default(),
            unwritten: Vec::new(),
            disk: folder.map(|folder| Disk::new(folder, limit_bytes)),
        }
    }

    pub fn set_limit(&mut self, limit_bytes: u64) {
        self.disk.iter_mut().for_each(|disk| disk.set_limit(limit_bytes));
    }

    pub fn get(&mut self, key: &Key) -> Option<Bytes> {
        if let Some(value) = self.passing.get(key).or_else(|| self.recent.to_back(key).map(|value| &*value)) {
            return Some(value.clone());
        }
        let value = self.disk.as_mut()?.get(key)?;
        self.remember(*key, value.clone());
        Some(value)
    }

    /// The entry can be read at least until the next [`Store::trim`].
    pub fn put(&mut self, key: Key, value: Bytes, durability: Durability) {
        match durability {
            Durability::Passing => drop(self.passing.insert(key, value)),
            Durability::Lasting => {
                self.unwritten.push((key, value.clone()));
                self.remember(key, value);
            }
        }
    }

    fn remember(&mut self, key: Key, value: Bytes) {
        self.recent_bytes += value.len();
        self.recent_bytes -= self.recent.insert(key, value).map_or(0, |old| old.len());
    }

    /// Writes the new entries to the disk, and frees the memory of old ones.
    pub fn trim(&mut self) {
        for (key, value) in self.unwritten.drain(..) {
            self.disk.iter_mut().for_each(|disk| disk.put(&key, &value));
        }
        let budget = if self.disk.as_ref().is_some_and(Disk::is_usable) { MEMORY_BESIDE_DISK } else { MEMORY_ALONE };
        while self.recent_bytes + self.recent.len() * ENTRY_OVERHEAD > budget
            && let Some((_, oldest)) = self.recent.pop_front()
        {
            self.recent_bytes -= oldest.len();
        }
    }

    pub fn forget_passing(&mut self) {
        self.passing.clear();
    }

    /// Opens the folder now, so that the first use does not wait for it.
    pub fn prepare(&mut self) {
        self.disk.iter_mut().for_each(Disk::prepare);
    }

    /// Waits for what is being saved in the background, and lets other processes have the folder.
    pub fn close(&mut self) {
        self.trim();
        self.disk.iter_mut().for_each(Disk::close);
    }

    pub fn status(&self) -> StoreStatus {
        self.disk.as_ref().map(Disk::status).unwrap_or_default()
    }
}

/// A folder, or whatever is in its place.
fn remove(path: &Path) {
    let _ = std::fs::remove_dir_all(path).or_else(|_| std::fs::remove_file(path));
}
