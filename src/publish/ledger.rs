//! The list of the files that fofxd wrote to one output folder. It is all that fofxd may delete there.
//!
//! The file is a journal: a header, then entries, each with a checksum, of which the last for an effect counts. An
//! effect's files are entered before they are written, so a crash leaves none unlisted. The part of an entry that names
//! the files is the same in every version of fofxd; the details are read only by the build that wrote them.

use std::collections::BTreeMap;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fofx_format::Output;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Details;
use crate::blob::encode;
use crate::project::{SourceKind, is_inner_path};
use crate::state::{StateFolder, ensure_folder, try_lock};

const EXTENSION: &str = "ledger";
const CHECKSUM_LEN: usize = 8;
const MAX_HEADER_LEN: u64 = 8 << 10;
/// Superseded entries that are tolerated, beyond one for each live one.
const SLACK: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub owned: Vec<Output>,
    /// `None` while the files are being written, or after a crash in the middle of it.
    pub details: Option<Arc<Details>>,
}

#[derive(Serialize, Deserialize)]
struct Entry<'a> {
    path: &'a str,
    owned: Vec<Output>,
    build: &'a str,
    details: &'a [u8],
}

pub struct Ledger {
    /// By the path of the source copy in the output folder.
    records: BTreeMap<Arc<str>, Record>,
    path: PathBuf,
    /// The output folder, from the project's if it is inside, so that a project can be moved.
    header: String,
    /// `None` when the journal must be written anew before it can take an entry.
    journal: Option<File>,
    entries: usize,
    lock: Option<File>,
}

impl Ledger {
    /// For reading only. It may be a moment behind a process that writes.
    pub fn read(root: &Path, out: &Path) -> Ledger {
        Ledger::load(root, out, None)
    }

    /// `None` if another process is writing to this output folder.
    pub fn open(root: &Path, out: &Path) -> io::Result<Option<Ledger>> {
        let (path, _) = locate(root, out);
        ensure_folder(&StateFolder::of(root).ledgers())?;
        Ok(try_lock(&path.with_extension("lock"))?.map(|lock| Ledger::load(root, out, Some(lock))))
    }

    fn load(root: &Path, out: &Path, lock: Option<File>) -> Ledger {
        let (path, header) = locate(root, out);
        let bytes = fs::read(&path).unwrap_or_default();
        let mut ledger = Ledger { records: BTreeMap::new(), path, header, journal: None, entries: 0, lock };
        let mut rest = &bytes[..];
        let frames: Vec<&[u8]> = std::iter::from_fn(|| split_frame(&mut rest)).collect();
        let Some((_, entries)) = frames.split_first().filter(|(it, _)| body(it) == Some(ledger.header.as_bytes()))
        else {
            return ledger;
        };
        let decoded: Vec<_> = entries.par_iter().with_min_len(64).map(|frame| decode_entry(body(frame)?)).collect();
        let is_whole = rest.is_empty() && decoded.iter().all(Option::is_some);
        decoded.into_iter().flatten().for_each(|(path, record)| ledger.apply(path, record));
        if is_whole && ledger.lock.is_some() {
            ledger.journal = OpenOptions::new().append(true).open(&ledger.path).ok();
        }
        ledger
    }

    fn apply(&mut self, path: Arc<str>, record: Record) {
        self.entries += 1;
        if record.owned.is_empty() {
            self.records.remove(&path)
        } else {
            self.records.insert(path, record)
        };
    }

    pub fn records(&self) -> &BTreeMap<Arc<str>, Record> {
        &self.records
    }

    pub fn is_writable(&self) -> bool {
        self.lock.is_some()
    }

    /// Replaces an effect's record. One that owns nothing removes it. After an error the old one stands.
    pub fn set(&mut self, path: &Arc<str>, record: Record) -> io::Result<()> {
        let (frame, old) = (entry_frame(path, &record), self.records.get(path).cloned().unwrap_or_default());
        self.apply(path.clone(), record);
        self.append(&frame).inspect_err(|_| self.apply(path.clone(), old))
    }

    fn append(&mut self, frame: &[u8]) -> io::Result<()> {
        // A failed append may leave half an entry, so the journal is put back only after a whole one.
        self.journal = Some(match self.journal.take().filter(|_| self.entries < 2 * self.records.len() + SLACK) {
            Some(mut journal) => journal.write_all(frame).map(|()| journal)?,
            None => self.rewrite()?,
        });
        Ok(())
    }

    fn rewrite(&mut self) -> io::Result<File> {
        let temporary = self.path.with_extension("new");
        let mut bytes = frame(self.header.as_bytes());
        self.records.iter().for_each(|(path, record)| bytes.extend(entry_frame(path, record)));
        fs::write(&temporary, bytes)?;
        fs::rename(&temporary, &self.path)?;
        self.entries = self.records.len();
        OpenOptions::new().append(true).open(&self.path)
    }

    /// Forgets the output folder altogether.
    pub fn delete(self) -> io::Result<()> {
        super::files::remove_if_present(&self.path).map(drop)
    }
}

/// The output folders that have a ledger.
pub fn known_outputs(root: &Path) -> Vec<PathBuf> {
    let files = StateFolder::of(root).ledgers().read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let header = |path: PathBuf| {
        let mut start = Vec::new();
        File::open(path).ok()?.take(MAX_HEADER_LEN).read_to_end(&mut start).ok()?;
        Some(str::from_utf8(body(split_frame(&mut &start[..])?)?).ok()?.to_owned())
    };
    files
        .filter(|path| path.extension().is_some_and(|it| it == EXTENSION))
        .filter_map(header)
        .map(|out| root.join(out))
        .collect()
}

fn locate(root: &Path, out: &Path) -> (PathBuf, String) {
    let header = crate::project::display(out, root);
    let name = format!("{}.{EXTENSION}", &blake3::hash(header.as_bytes()).to_hex()[..16]);
    (StateFolder::of(root).ledgers().join(name), header)
}

fn entry_frame(path: &str, record: &Record) -> Vec<u8> {
    frame(&encode(&Entry { path, owned: record.owned.clone(), build: crate::BUILD, details: &encode(&record.details) }))
}

fn frame(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_le_bytes(), &blake3::hash(body).as_bytes()[..CHECKSUM_LEN], body].concat()
}

/// Takes one frame's checksum and body off the front of `bytes`.
fn split_frame<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (frame, rest) = rest.split_at_checked((u32::from_le_bytes(*length) as usize).checked_add(CHECKSUM_LEN)?)?;
    *bytes = rest;
    Some(frame)
}

fn body(frame: &[u8]) -> Option<&[u8]> {
    let (checksum, body) = frame.split_at(CHECKSUM_LEN);
    blake3::hash(body).as_bytes().starts_with(checksum).then_some(body)
}

fn decode_entry(body: &[u8]) -> Option<(Arc<str>, Record)> {
    let is_effect = |path: &str| is_inner_path(path) && SourceKind::of(path) == Some(SourceKind::Effect);
    let entry = postcard::from_bytes::<Entry>(body).ok().filter(|entry| is_effect(entry.path))?;
    let details = (entry.build == crate::BUILD).then(|| postcard::from_bytes(entry.details).ok()).flatten().flatten();
    Some((entry.path.into(), Record { owned: entry.owned, details }))
}

#[cfg(test)]
mod tests {
    use fofx_format::{Flavor, StageKind};

    use super::*;

    /// These bytes must stay readable: they are what tells a later version which files are its own.
    #[test]
    fn the_owned_files_of_another_build_are_read() {
        let (path, record) =
            decode_entry(b"\x06a.fofx\x04\x00\x01\x01\x01\x00\x00\x01\x02\x01\x08\x02\x030.0\x02??").unwrap();
        let stage = |pass, stage, flavor| Output::Stage { pass, stage, flavor };
        let owned = [
            Output::Info { pass: 1 },
            stage(1, StageKind::Vertex, Flavor::Spv),
            stage(2, StageKind::Fragment, Flavor::Wgsl),
            Output::SourceCopy,
        ];
        assert_eq!((&*path, &record.owned[..]), ("a.fofx", &owned[..]));
        assert!(decode_entry(b"\x09../a.fofx\x01\x02\x030.0\x00").is_none());
    }
}
