//! One source file, as it was when it was read.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use fofx_format::Code;

use crate::blob::Blob;
use crate::report::Report;
use crate::stamp::{self, Stamp};

/// The largest stock effect has 6 KB.
const MAX_SOURCE_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(ascii_case_insensitive)]
pub enum SourceKind {
    #[strum(serialize = "fofx")]
    Effect,
    #[strum(serialize = "fochunk")]
    Chunk,
    #[strum(serialize = "fopost")]
    Stack,
    #[strum(serialize = "fodef")]
    Definition,
    #[strum(serialize = "foimpl")]
    Implementation,
}

impl SourceKind {
    pub fn of(path: &str) -> Option<SourceKind> {
        path.rsplit_once('.')?.1.parse().ok()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// What messages call it: its path from the project's folder.
    pub name: Arc<str>,
    /// The file, or the archive that holds it.
    pub path: PathBuf,
    pub content: Result<Blob, Arc<Report>>,
    pub modified: SystemTime,
    pub stamp: Stamp,
    /// Whether it is an editor's text, and not the disk's.
    pub is_unsaved: bool,
}

impl SourceFile {
    /// `None` if there is no regular file at `path`.
    pub fn read(path: PathBuf, name: Arc<str>) -> Option<SourceFile> {
        // The time is taken first: a write in between then makes the outputs look stale, never fresh.
        let metadata = path.metadata();
        let content = match &metadata {
            Ok(metadata) if !metadata.is_file() => return None,
            Ok(metadata) => File::open(&path).and_then(|file| read_limited(file, metadata.len())),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        };
        if content.as_ref().is_err_and(is_missing) {
            return None;
        }
        Some(SourceFile::new(&path, name, content, metadata.as_ref().ok()))
    }

    pub fn new(
        path: &Path,
        name: Arc<str>,
        content: io::Result<Vec<u8>>,
        metadata: Option<&std::fs::Metadata>,
    ) -> SourceFile {
        let content = match content {
            Ok(bytes) if bytes.len() as u64 <= MAX_SOURCE_BYTES => Ok(Blob::new(bytes)),
            Ok(_) => {
                let message = format!("the file is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20);
                Err(Report::on_file(Code::FileTooLarge, &name, message, "put large tables in a texture"))
            }
            Err(error) => Err(Report::on_file(
                Code::UnreadableFile,
                &name,
                format!("cannot read the file: {error}"),
                "check its permissions",
            )),
        };
        SourceFile {
            name,
            path: path.to_owned(),
            content: content.map_err(Arc::new),
            modified: metadata.map_or(SystemTime::UNIX_EPOCH, stamp::modified),
            stamp: metadata.map(Stamp::of).unwrap_or_default(),
            is_unsaved: false,
        }
    }

    pub fn unsaved(path: &Path, name: Arc<str>, text: &[u8]) -> SourceFile {
        SourceFile { is_unsaved: true, ..SourceFile::new(path, name, Ok(text.to_vec()), None) }
    }

    /// Whether it looks like a save in progress: just truncated, or locked by its writer.
    pub fn is_blank(&self) -> bool {
        self.is_unreadable() || self.content.as_ref().is_ok_and(|blob| blob.bytes().is_empty())
    }

    pub fn is_unreadable(&self) -> bool {
        self.content.as_ref().is_err_and(|report| report.code == Code::UnreadableFile)
    }
}

pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// Reads one byte past the limit at most.
pub fn read_limited(source: impl Read, expected_len: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected_len.min(MAX_SOURCE_BYTES) as usize + 1);
    source.take(MAX_SOURCE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
