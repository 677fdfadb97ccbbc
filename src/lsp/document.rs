//! A file that the editor has open.

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::FindRoot;
use super::checker::Key;
use super::diagnostics::Findings;
use super::text::{MARK, Text};
use crate::project::{SourceKind, physical};

pub struct Document {
    pub kind: SourceKind,
    pub version: i32,
    pub text: Text,
    /// `None` for text that is no file's, which is not checked.
    pub home: Option<Home>,
    /// Where it is checked. `None` while its project is being read.
    pub seat: Option<Seat>,
    /// What the editor was last told, and the version that it is about.
    pub published: Option<(i32, Findings)>,
}

pub struct Home {
    /// In a canonical folder.
    pub path: PathBuf,
    pub root: PathBuf,
    /// The file's first bytes on disk. Editors keep a byte order mark out of the text, and write it again on saving.
    start: Vec<u8>,
}

pub struct Seat {
    pub key: Key,
    /// The path that the session knows the text by.
    pub path: PathBuf,
    pub resource: Arc<str>,
}

impl Home {
    pub fn find(path: &Path, find_root: FindRoot) -> Option<Home> {
        let path = physical(path.parent()?).join(path.file_name()?);
        let mut start = Vec::new();
        if path.is_file() {
            let _ = std::fs::File::open(&path).and_then(|file| file.take(MARK.len() as u64).read_to_end(&mut start));
        }
        Some(Home { root: find_root(existing_folder(&path)), path, start })
    }

    /// A path in [`existing_folder`] that no scan skips, for a file that the project leaves out.
    pub fn stray_path(&self) -> PathBuf {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        existing_folder(&self.path).join(if name.starts_with(['.', '~']) {
            format!("_{name}")
        } else {
            name.into_owned()
        })
    }
}

/// The file's folder, or the nearest above it if that has yet to be made.
pub fn existing_folder(file: &Path) -> &Path {
    file.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(file)
}

impl Document {
    /// What a save would write.
    pub fn bytes(&self) -> Vec<u8> {
        let text = self.text.as_str();
        let marked = || [MARK, text.strip_prefix(MARK).unwrap_or(text)].concat();
        match self.home.as_ref().map_or(&[][..], |home| &home.start) {
            [0xFF, 0xFE, ..] => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
            [0xFE, 0xFF, ..] => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
            start if start == MARK.as_bytes() => marked().into_bytes(),
            _ => text.into(),
        }
    }

    /// The text with spaces in place of a byte order mark, so that it parses and no offset moves.
    pub fn parsable(&self) -> Cow<'_, str> {
        let text = self.text.as_str();
        text.strip_prefix(MARK).map_or(text.into(), |rest| (" ".repeat(MARK.len()) + rest).into())
    }
}
