//! The store on disk, kept under its limit in two generations.
//!
//! New entries, and old ones that are used again, go to the young generation. When that reaches half the limit, the old
//! one is deleted whole and the young one takes its place.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::generation::Generation;
use super::{Key, StoreStatus, remove};
use crate::state::{ensure_folder, try_lock};

const RETRY_AFTER: Duration = Duration::from_secs(2);
/// The most that the index takes for an entry, with the garbage that it leaves.
const INDEX_BYTES_PER_ENTRY: u64 = 300;
const EMPTY_INDEX_BYTES: u64 = 200 << 10;
/// With the default limit, that is every 16 MB: reading so much of the values takes less time than opening sled.
const INDEX_SAVES_PER_GENERATION: u64 = 8;

pub struct Disk {
    folder: PathBuf,
    limit_bytes: u64,
    open: Option<Open>,
    /// Why the last use failed, and when.
    trouble: Option<(String, Instant)>,
}

struct Open {
    young: Generation,
    /// Opened at the first miss in the young one.
    old: Option<Option<Generation>>,
    number: u64,
    young_bytes: u64,
    _lock: File,
}

impl Disk {
    pub fn new(folder: PathBuf, limit_bytes: u64) -> Disk {
        Disk { folder, limit_bytes, open: None, trouble: None }
    }

    pub fn set_limit(&mut self, limit_bytes: u64) {
        if std::mem::replace(&mut self.limit_bytes, limit_bytes) > limit_bytes {
            self.open = None;
            self.prepare();
        }
    }

    pub fn is_usable(&self) -> bool {
        self.trouble.is_none()
    }

    pub fn prepare(&mut self) {
        self.with(|_, _| Ok(()));
    }

    pub fn get(&mut self, key: &Key) -> Option<Bytes> {
        if self.open.is_none() && !self.folder.exists() {
            return None;
        }
        if let Some(value) = self.with(|open, _| open.young.get(key))? {
            return Some(value);
        }
        let value = self.with(|open, folder| {
            let path = open.number.checked_sub(1).map(|number| folder.join(number.to_string()));
            let old = open.old.get_or_insert_with(|| Generation::open(&path.filter(|path| path.exists())?).ok());
            Ok(old.as_mut().and_then(|old| old.get(key).ok()?))
        })??;
        self.put(key, &value);
        Some(value)
    }

    pub fn put(&mut self, key: &Key, value: &[u8]) {
        let (cost, half) = (value.len() as u64 + INDEX_BYTES_PER_ENTRY, self.limit_bytes / 2);
        if cost + EMPTY_INDEX_BYTES > half {
            return;
        }
        self.with(|open, folder| {
            if open.young_bytes + cost > half {
                open.old = None;
                remove_generations(folder, |number| number != open.number);
                let next = Generation::open(&folder.join((open.number + 1).to_string()))?;
                let old = std::mem::replace(&mut open.young, next);
                (open.old, open.number, open.young_bytes) = (Some(Some(old)), open.number + 1, EMPTY_INDEX_BYTES);
            }
            open.young_bytes += cost;
            open.young.put(key, value).map(|()| open.young.save_index_after(half / INDEX_SAVES_PER_GENERATION))
        });
    }

    pub fn close(&mut self) {
        self.open = None;
    }

    pub fn status(&self) -> StoreStatus {
        let trouble = self.trouble.as_ref().map(|(reason, _)| reason.clone());
        StoreStatus { bytes: size_of_tree(&self.folder), limit_bytes: self.limit_bytes, trouble }
    }

    /// Runs `operation` on the open store. After a failure the store is left alone for a while.
    fn with<T>(&mut self, operation: impl FnOnce(&mut Open, &Path) -> io::Result<T>) -> Option<T> {
        if self.trouble.as_ref().is_some_and(|(_, when)| when.elapsed() < RETRY_AFTER) {
            return None;
        }
        let result = self.open.take().map_or_else(|| self.open_folder(), Ok).and_then(|mut open| {
            let result = operation(&mut open, &self.folder);
            match result {
                Ok(_) => self.open = Some(open),
                // Whatever is wrong with it, a new one is sound. This also frees space on a full disk.
                Err(_) => remove_generations(&self.folder, |_| true),
            }
            result
        });
        self.trouble = result.as_ref().err().map(|error| (error.to_string(), Instant::now()));
        result.ok()
    }

    fn open_folder(&self) -> io::Result<Open> {
        let _span = tracing::info_span!("open the store").entered();
        let claim = || ensure_folder(&self.folder).and_then(|()| try_lock(&self.folder.join("lock")));
        // Another version may have laid it out in another way.
        let lock = claim().or_else(|_| {
            remove(&self.folder);
            claim()
        });
        let lock = lock?.ok_or_else(|| io::Error::other("another fofxd has it"))?;
        let number = generations(&self.folder).map(|(number, _)| number).max().unwrap_or(0);
        let path = |number: u64| self.folder.join(number.to_string());
        remove_generations(&self.folder, |it| it + 1 < number || size_of_tree(&path(it)) > self.limit_bytes / 2);
        let young = Generation::open(&path(number)).or_else(|_| {
            remove_generations(&self.folder, |it| it == number);
            Generation::open(&path(number))
        })?;
        Ok(Open { young, old: None, number, young_bytes: size_of_tree(&path(number)) + EMPTY_INDEX_BYTES, _lock: lock })
    }
}

fn generations(folder: &Path) -> impl Iterator<Item = (u64, PathBuf)> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse::<u32>().ok()?.into(), entry.path())))
}

fn remove_generations(folder: &Path, condition: impl Fn(u64) -> bool) {
    for (_, path) in generations(folder).filter(|(number, _)| condition(*number)) {
        remove(&path);
    }
}

fn size_of_tree(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}
