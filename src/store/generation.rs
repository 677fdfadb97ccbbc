//! One generation of the store: an append-only file of values, and an index into it.
//!
//! sled would hold values in more than twice their size and never give the space back, so it holds only the index: a
//! fixed number of buckets, whose values are chained in the file. That is saved now and then, and whatever was added
//! since is found by reading the end of the file. So a value is kept from the moment that it is put, with no flush.

use std::fs::{File, OpenOptions};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;

use bytemuck::{Pod, Zeroable};
use bytes::Bytes;

use super::Key;
use super::index::{self, BUCKETS, Bucket, Index};
use crate::platform::read_at;

pub struct Generation {
    folder: PathBuf,
    values: File,
    /// It covers the whole file.
    index: Box<Index>,
    /// How much of the file the index on disk covers.
    saved: u64,
    saving: Option<JoinHandle<()>>,
}

/// Comes before each value.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    /// Where the bucket's value before this one is.
    previous: u64,
    len: u64,
    name: Name,
    /// Of the value, keyed by its whole key, so that no damage and no clash of names gives wrong bytes.
    checksum: [u8; 16],
}

/// The start of a key.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
struct Name([u8; 8]);

const HEADER_LEN: u64 = size_of::<Header>() as u64;
const NO_VALUE: u64 = u64::MAX;

impl Name {
    fn of(key: &Key) -> Name {
        Name(std::array::from_fn(|at| key.as_bytes()[at]))
    }

    fn bucket(self) -> usize {
        usize::from(u16::from_le_bytes([self.0[0], self.0[1]])) % BUCKETS
    }

    fn filter_bits(self) -> [(usize, u8); 3] {
        [2, 3, 4].map(|at| (usize::from(self.0[at] / 8), 1 << (self.0[at] % 8)))
    }
}

impl Bucket {
    fn may_hold(&self, name: Name) -> bool {
        name.filter_bits().iter().all(|&(byte, bit)| self.filter[byte] & bit != 0)
    }

    fn last_value(&self) -> u64 {
        if self.filter == [0; 32] { NO_VALUE } else { self.newest }
    }
}

impl Index {
    /// Takes in the value that follows what is covered.
    fn append(&mut self, header: &Header) {
        let bucket = &mut self.buckets[header.name.bucket()];
        bucket.newest = self.covered;
        header.name.filter_bits().into_iter().for_each(|(byte, bit)| bucket.filter[byte] |= bit);
        self.covered += HEADER_LEN + header.len;
    }
}

impl Generation {
    pub fn open(folder: &Path) -> io::Result<Generation> {
        crate::state::ensure_folder(folder)?;
        let path = folder.join("values");
        let values = OpenOptions::new().create(true).read(true).append(true).open(&path)?;
        let len = values.metadata()?.len();
        let index = index::load(folder).filter(|index| (1..=len).contains(&index.covered)).unwrap_or_else(|| {
            index::delete(folder);
            bytemuck::zeroed_box()
        });
        let mut generation =
            Generation { folder: folder.to_owned(), values, saved: index.covered, index, saving: None };
        generation.index_the_rest(len)?;
        if generation.index.covered < len {
            // Windows does not let a file be cut through a handle that appends.
            OpenOptions::new().write(true).open(path)?.set_len(generation.index.covered)?;
        }
        Ok(generation)
    }

    /// It stops at a value that a crash tore, or at damage.
    fn index_the_rest(&mut self, len: u64) -> io::Result<()> {
        let (mut reader, mut header) = (BufReader::with_capacity(1 << 16, &self.values), Header::zeroed());
        reader.seek(SeekFrom::Start(self.index.covered))?;
        while let Some(room) = (len - self.index.covered).checked_sub(HEADER_LEN) {
            reader.read_exact(bytemuck::bytes_of_mut(&mut header))?;
            if header.len > room || header.previous != self.index.buckets[header.name.bucket()].last_value() {
                break;
            }
            self.index.append(&header);
            reader.seek_relative(header.len as i64)?;
        }
        Ok(())
    }

    pub fn get(&self, key: &Key) -> io::Result<Option<Bytes>> {
        let name = Name::of(key);
        let bucket = &self.index.buckets[name.bucket()];
        let (mut offset, mut end) = (bucket.last_value(), self.index.covered);
        // Each step goes back in the file, so even a damaged chain ends.
        while bucket.may_hold(name) && offset.saturating_add(HEADER_LEN) <= end {
            let mut header = Header::zeroed();
            read_at(&self.values, bytemuck::bytes_of_mut(&mut header), offset)?;
            if header.name == name && header.len <= end - offset - HEADER_LEN {
                let mut value = vec![0; header.len as usize];
                read_at(&self.values, &mut value, offset + HEADER_LEN)?;
                return Ok((checksum(key, &value) == header.checksum).then(|| value.into()));
            }
            (offset, end) = (header.previous, offset);
        }
        Ok(None)
    }

    pub fn put(&mut self, key: &Key, value: &[u8]) -> io::Result<()> {
        let name = Name::of(key);
        let previous = self.index.buckets[name.bucket()].last_value();
        let header = Header { previous, len: value.len() as u64, name, checksum: checksum(key, value) };
        self.values.write_all(&[bytemuck::bytes_of(&header), value].concat())?;
        self.index.append(&header);
        Ok(())
    }

    /// Starts to save the index, if the one on disk is at least `lag` bytes behind the values.
    pub fn save_index_after(&mut self, lag: u64) {
        if self.index.covered - self.saved >= lag && self.saving.as_ref().is_none_or(JoinHandle::is_finished) {
            let (folder, index) = (self.folder.clone(), self.index.clone());
            self.saved = index.covered;
            self.saving = Some(std::thread::spawn(move || index::save(&folder, &index)));
        }
    }
}

/// No process of ours is left working in a store whose lock we have given up.
impl Drop for Generation {
    fn drop(&mut self) {
        let _ = self.saving.take().map(JoinHandle::join);
    }
}

fn checksum(key: &Key, value: &[u8]) -> [u8; 16] {
    let mut checksum = [0; 16];
    checksum.copy_from_slice(&blake3::keyed_hash(key.as_bytes(), value).as_bytes()[..16]);
    checksum
}
