//! A generation's index on disk, in sled. Only a short-lived process of its own opens it.
//!
//! sled starts seven threads that wake every second for as long as their process lives. It also syncs the disk when it
//! opens, keeps megabytes after it closes, and panics on some kinds of damage. None of that reaches the daemon this way.

use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;

use bytemuck::{Pod, Zeroable};

use crate::platform;

/// The argument that makes the fofxd binary serve one index.
pub const ARGUMENT: &str = "__index";
pub const BUCKETS: usize = 4096;

/// The daemon may be waiting for it, and can do without.
const PATIENCE: Duration = Duration::from_secs(5);
const FOLDER: &str = "index";
/// Every other key is a bucket's number.
const COVERED_KEY: &str = "covered";

/// Where to find each value in the first `covered` bytes of the values file. It takes 160 KB, however many there are.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Index {
    pub covered: u64,
    pub buckets: [Bucket; BUCKETS],
}

/// What the index has for the keys that start alike.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bucket {
    pub newest: u64,
    /// A Bloom filter, which spares most misses the walk. It is all zeroes while the bucket is empty.
    pub filter: [u8; 32],
}

impl Index {
    fn from_bytes(mut bytes: &[u8]) -> io::Result<Box<Index>> {
        let mut index = bytemuck::zeroed_box::<Index>();
        bytes.read_exact(bytemuck::bytes_of_mut(&mut *index)).map(|()| index)
    }

    /// Each of sled's keys, and the bytes that it holds.
    fn parts(&mut self) -> impl Iterator<Item = (Vec<u8>, &mut [u8])> {
        let numbered = (0_u16..).zip(&mut self.buckets);
        let buckets = numbered.map(|(number, bucket)| (number.to_be_bytes().to_vec(), bytemuck::bytes_of_mut(bucket)));
        buckets.chain([(COVERED_KEY.into(), bytemuck::bytes_of_mut(&mut self.covered))])
    }
}

/// What was last saved in a generation's folder, if that can be read.
pub fn load(generation: &Path) -> Option<Box<Index>> {
    let answer = generation.join(FOLDER).exists().then(|| ask(generation, &[]))?.ok()?;
    Index::from_bytes(&answer).ok()
}

pub fn save(generation: &Path, index: &Index) {
    // Without it, the next process only has more of the values file to read.
    let _ = ask(generation, bytemuck::bytes_of(index));
}

pub fn delete(generation: &Path) {
    super::remove(&generation.join(FOLDER));
}

fn ask(generation: &Path, input: &[u8]) -> io::Result<Vec<u8>> {
    // From inside the folder, sled cannot make a deleted project again.
    let mut child = platform::spawn_helper(ARGUMENT, Some(generation))?;
    let sent = child.stdin.take().expect("it is piped").write_all(input);
    child.wait_with_output().and_then(|output| sent.map(|()| output.stdout))
}

/// The inside of that process. It saves the index on standard input, or with no input prints the saved one.
pub fn serve() -> io::Result<()> {
    std::thread::spawn(|| {
        std::thread::sleep(PATIENCE);
        std::process::exit(1)
    });
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let database = sled::Config::new().path(FOLDER).flush_every_ms(None).segment_size(1 << 15).open()?;
    match input.is_empty() {
        true => io::stdout().write_all(bytemuck::bytes_of(&*read_from(&database)?)),
        false => write_to(&database, Index::from_bytes(&input)?),
    }
}

fn read_from(database: &sled::Db) -> io::Result<Box<Index>> {
    let mut index = bytemuck::zeroed_box::<Index>();
    for (key, part) in index.parts() {
        if let Some(saved) = database.get(key)? {
            (&saved[..]).read_exact(part)?;
        }
    }
    Ok(index)
}

/// Writes only what differs, because sled gives no space back. A part that it lacks counts as zeroes.
fn write_to(database: &sled::Db, mut index: Box<Index>) -> io::Result<()> {
    let mut changes = sled::Batch::default();
    for (key, part) in index.parts() {
        let is_saved = database.get(&key)?.map_or_else(|| part.iter().all(|byte| *byte == 0), |saved| saved == *part);
        if !is_saved {
            changes.insert(key, &*part);
        }
    }
    database.apply_batch(changes)?;
    Ok(database.flush().map(drop)?)
}
