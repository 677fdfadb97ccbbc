//! One generation of the store: an append-only file of values, and a sled index into it.
//!
//! sled would hold values in more than twice their size and never give the space back, so it holds only their places.

use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::Key;
use crate::blob::encode;

pub struct Generation {
    index: sled::Db,
    values: File,
    len: u64,
}

#[derive(Serialize, Deserialize)]
struct Place {
    offset: u64,
    len: u64,
    /// Of the value, keyed by its key, so that neither a damaged value nor a damaged index gives wrong bytes.
    checksum: [u8; 16],
}

impl Generation {
    pub fn open(folder: &Path) -> io::Result<Generation> {
        crate::state::ensure_folder(folder)?;
        let values = OpenOptions::new().create(true).read(true).append(true).open(folder.join("values"))?;
        // Its own flush thread would wake an idle daemon twice a second.
        let config = sled::Config::new()
            .path(folder.join("index"))
            .flush_every_ms(None)
            .cache_capacity(1 << 20)
            .segment_size(1 << 15);
        Ok(Generation { index: guarded(|| config.open())?, len: values.metadata()?.len(), values })
    }

    pub fn get(&mut self, key: &Key) -> io::Result<Option<Bytes>> {
        let Some(place) = guarded(|| self.index.get(key.as_bytes()))? else { return Ok(None) };
        let place = postcard::from_bytes::<Place>(&place).ok();
        let Some(place) = place.filter(|place| place.offset.saturating_add(place.len) <= self.len) else {
            return Ok(None);
        };
        let mut value = vec![0; place.len as usize];
        self.values.seek(SeekFrom::Start(place.offset))?;
        self.values.read_exact(&mut value)?;
        Ok((checksum(key, &value) == place.checksum).then(|| value.into()))
    }

    pub fn put(&mut self, key: &Key, value: &[u8]) -> io::Result<()> {
        self.values.write_all(value)?;
        let place = Place { offset: self.len, len: value.len() as u64, checksum: checksum(key, value) };
        self.len += place.len;
        guarded(|| self.index.insert(key.as_bytes(), encode(&place))).map(drop)
    }

    pub fn flusher(&self) -> impl FnOnce() + Send + use<> {
        let index = self.index.clone();
        move || drop(guarded(|| index.flush()))
    }
}

fn checksum(key: &Key, value: &[u8]) -> [u8; 16] {
    let mut checksum = [0; 16];
    checksum.copy_from_slice(&blake3::keyed_hash(key.as_bytes(), value).as_bytes()[..16]);
    checksum
}

/// sled panics on some kinds of damage.
fn guarded<T>(operation: impl FnOnce() -> sled::Result<T>) -> io::Result<T> {
    catch_unwind(AssertUnwindSafe(operation))
        .map_err(|_| io::Error::other("the index is damaged"))?
        .map_err(io::Error::other)
}
