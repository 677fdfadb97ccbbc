//! One generation of the store: an append-only file of values, and a sled index into it.
//!
//! sled would hold values in more than twice their size and never give the space back, and it keeps some memory
//! for every key. So it holds a fixed number of buckets, and the values of a bucket are chained in the file.

use std::collections::BTreeSet;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use bytes::Bytes;

use super::Key;
use crate::platform::read_at;

pub struct Generation {
    /// `None` once nothing more is put in.
    index: Option<sled::Db>,
    /// All of the index, in 160 KB.
    buckets: Vec<Bucket>,
    unsaved: BTreeSet<u16>,
    values: File,
    len: u64,
}

/// What the index has for the keys that start alike.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Bucket {
    newest: u64,
    /// A Bloom filter, which spares most misses the walk.
    filter: [u8; 32],
}

/// Comes before each value.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// Where the bucket's value before this one is.
    previous: u64,
    len: u64,
    name: [u8; 8],
    /// Of the value, keyed by its whole key, so that no damage and no clash of names gives wrong bytes.
    checksum: [u8; 16],
}

const BUCKETS: u16 = 4096;
const HEADER_LEN: u64 = size_of::<Header>() as u64;

impl Bucket {
    fn may_hold(&self, key: &Key) -> bool {
        filter_bits(key).all(|(byte, bit)| self.filter[byte] & bit != 0)
    }
}

fn bucket_number(key: &Key) -> u16 {
    u16::from_le_bytes([key.as_bytes()[0], key.as_bytes()[1]]) % BUCKETS
}

fn filter_bits(key: &Key) -> impl Iterator<Item = (usize, u8)> {
    key.as_bytes()[2..5].iter().map(|place| (usize::from(place / 8), 1 << (place % 8)))
}

fn name(key: &Key) -> [u8; 8] {
    std::array::from_fn(|at| key.as_bytes()[8 + at])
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
        let index = guarded(|| config.open())?;
        let mut buckets = vec![Bucket { newest: u64::MAX, filter: [0; 32] }; BUCKETS.into()];
        for (number, stored) in guarded(|| index.iter().collect::<sled::Result<Vec<_>>>())? {
            let slot = number[..].try_into().ok().and_then(|it| buckets.get_mut(usize::from(u16::from_be_bytes(it))));
            if let (Some(slot), Ok(bucket)) = (slot, bytemuck::try_pod_read_unaligned(&stored)) {
                *slot = bucket;
            }
        }
        Ok(Generation { index: Some(index), buckets, unsaved: BTreeSet::new(), len: values.metadata()?.len(), values })
    }

    pub fn get(&self, key: &Key) -> io::Result<Option<Bytes>> {
        let bucket = self.buckets[usize::from(bucket_number(key))];
        let (mut offset, mut end) = (bucket.newest, self.len);
        // Each step goes back in the file, so even a damaged chain ends.
        while bucket.may_hold(key) && offset.saturating_add(HEADER_LEN) <= end {
            let mut header = Header::zeroed();
            read_at(&self.values, bytemuck::bytes_of_mut(&mut header), offset)?;
            if header.name == name(key) && header.len <= end - offset - HEADER_LEN {
                let mut value = vec![0; header.len as usize];
                read_at(&self.values, &mut value, offset + HEADER_LEN)?;
                return Ok((checksum(key, &value) == header.checksum).then(|| value.into()));
            }
            (offset, end) = (header.previous, offset);
        }
        Ok(None)
    }

    pub fn put(&mut self, key: &Key, value: &[u8]) -> io::Result<()> {
        let bucket = &mut self.buckets[usize::from(bucket_number(key))];
        let (len, checksum) = (value.len() as u64, checksum(key, value));
        let header = Header { previous: bucket.newest, len, name: name(key), checksum };
        self.values.write_all(&[bytemuck::bytes_of(&header), value].concat())?;
        bucket.newest = self.len;
        filter_bits(key).for_each(|(byte, bit)| bucket.filter[byte] |= bit);
        self.len += HEADER_LEN + len;
        self.unsaved.insert(bucket_number(key));
        Ok(())
    }

    /// Hands the changed buckets to sled. The result waits until they are on the disk.
    pub fn flusher(&mut self) -> impl FnOnce() + Send + use<> {
        let (index, unsaved) = (self.index.clone(), std::mem::take(&mut self.unsaved));
        let save = |index: &sled::Db| {
            let bytes = |number: u16| bytemuck::bytes_of(&self.buckets[usize::from(number)]);
            guarded(|| unsaved.into_iter().try_for_each(|it| index.insert(it.to_be_bytes(), bytes(it)).map(drop)))
        };
        let _ = index.as_ref().map(save);
        move || index.into_iter().for_each(|index| drop(guarded(|| index.flush())))
    }

    /// Closes sled, which takes several megabytes to have open. Values can still be read.
    pub fn seal(mut self) -> Generation {
        let flush = self.flusher();
        self.index = None;
        std::thread::spawn(flush);
        self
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
