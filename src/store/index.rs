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

/// What was last saved in a generation's folder, if that can be read.
pub fn load(generation: &Path) -> Option<Box<Index>> {
    let answer = generation.join(FOLDER).exists().then(|| ask(generation, &[]))?.ok()?;
    let mut index = bytemuck::zeroed_box::<Index>();
    (&answer[..]).read_exact(bytemuck::bytes_of_mut(&mut *index)).ok().map(|()| index)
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
    let mut index = bytemuck::zeroed_box::<Index>();
    if !input.is_empty() {
        (&input[..]).read_exact(bytemuck::bytes_of_mut(&mut *index))?;
    }
    let Index { covered, buckets } = &mut *index;
    let numbered =
        (0_u16..).zip(buckets).map(|(number, it)| (number.to_be_bytes().to_vec(), bytemuck::bytes_of_mut(it)));
    let mut changes = sled::Batch::default();
    for (key, part) in numbered.chain([(COVERED_KEY.into(), bytemuck::bytes_of_mut(covered))]) {
        match database.get(&key)? {
            Some(saved) if input.is_empty() => (&saved[..]).read_exact(part)?,
            Some(saved) if saved == *part => {}
            None if part.iter().all(|byte| *byte == 0) => {}
            _ => changes.insert(key, &*part),
        }
    }
    if input.is_empty() {
        return io::stdout().write_all(bytemuck::bytes_of(&*index));
    }
    database.apply_batch(changes)?;
    Ok(database.flush().map(drop)?)
}
