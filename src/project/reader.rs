//! Reads the files that shape a project, and remembers where it looked so that the daemon can watch those places.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use fofx_format::Span;
use fofx_format::text::{LineIndex, decode};
use rustc_hash::FxHashMap;

use crate::stamp::Stamp;

/// A large project's `CMakeCache.txt` has about 100 KB.
const MAX_CONFIG_BYTES: u64 = 16 << 20;

/// Hears of each folder before anything in it is read, so that a watch set there misses no change.
pub type Observer<'a> = &'a mut dyn FnMut(&Path);

pub struct Reader<'a> {
    pub root: &'a Path,
    observer: Observer<'a>,
    pub visited: Visited,
}

#[derive(Debug, Default)]
pub struct Visited {
    /// Each as it was before it was listed.
    pub folders: FxHashMap<PathBuf, Stamp>,
    /// The paths, present or not, where any change calls for a new scan.
    pub triggers: FxHashMap<PathBuf, Stamp>,
    /// The configuration files that had text.
    pub config_files: BTreeMap<PathBuf, blake3::Hash>,
}

pub struct ConfigFile {
    /// From the project's folder.
    pub name: String,
    pub text: String,
}

impl<'a> Reader<'a> {
    pub fn new(root: &'a Path, observer: Observer<'a>) -> Reader<'a> {
        Reader { root, observer, visited: Visited::default() }
    }

    /// Announces a canonical folder.
    pub fn enter(&mut self, folder: &Path) {
        if !self.visited.folders.contains_key(folder) {
            self.visited.folders.insert(folder.to_owned(), stamp_at(folder));
            (self.observer)(folder);
        }
    }

    /// The canonical form of `path`, with the steps on the way to it made triggers, through any links.
    pub fn resolve(&mut self, path: &Path) -> io::Result<PathBuf> {
        let (mut resolved, steps) = (self.root.to_owned(), path.strip_prefix(self.root).unwrap_or(path));
        for step in steps.components() {
            let next = resolved.join(step);
            if let Component::Prefix(_) = step {
                resolved = next;
                continue;
            }
            // The folders at the top of a file system are busy, and do not change under a project.
            let matters = steps.is_relative() || !next.exists() || (next.is_symlink() && resolved.parent().is_some());
            // A link's target may be missing now and come back, as it does during a save.
            if matches!(step, Component::Normal(_))
                && matters
                && self.trigger(&next)
                && let Ok(target) = next.read_link()
            {
                let _ = self.resolve(&resolved.join(target));
            }
            resolved = dunce::canonicalize(next)?;
        }
        if resolved != self.root {
            self.trigger(&resolved);
        }
        Ok(resolved)
    }

    /// False if it was one already.
    fn trigger(&mut self, path: &Path) -> bool {
        self.enter(path.parent().unwrap_or(path));
        !self.visited.triggers.contains_key(path)
            && self.visited.triggers.insert(path.to_owned(), trigger_stamp(path)).is_none()
    }

    /// The entries of a folder, by name. One that cannot be listed has none.
    pub fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        let Ok(resolved) = self.resolve(folder) else { return Vec::new() };
        self.enter(&resolved);
        let mut entries: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path()).collect();
        entries.sort();
        entries
    }

    /// `None` if there is no such file.
    pub fn read(&mut self, path: &Path) -> Result<Option<ConfigFile>> {
        let name = display(path, self.root);
        let bytes = match self.resolve(path).and_then(|path| read_config(&path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            result => result.with_context(|| format!("cannot read {name}"))?,
        };
        if !bytes.is_empty() {
            self.visited.config_files.insert(path.to_owned(), blake3::hash(&bytes));
        }
        Ok(Some(ConfigFile { name, text: decode(&bytes).into_owned() }))
    }
}

fn read_config(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for a writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    match File::open(path)?.take(MAX_CONFIG_BYTES + 1).read_to_end(&mut bytes)? as u64 {
        ..=MAX_CONFIG_BYTES => Ok(bytes),
        _ => Err(io::Error::other(format!("it is larger than the limit of {} MiB", MAX_CONFIG_BYTES >> 20))),
    }
}

/// Of what `path` leads to. All missing paths have the same.
pub fn stamp_at(path: &Path) -> Stamp {
    path.metadata().map(|it| Stamp::of(&it)).unwrap_or_default()
}

/// A folder's own stamp changes with every file in it, and so says nothing of the folder as a step on a path.
pub fn trigger_stamp(path: &Path) -> Stamp {
    path.symlink_metadata().ok().filter(|it| !it.is_dir()).map(|it| Stamp::of(&it)).unwrap_or_default()
}

impl ConfigFile {
    pub fn place(&self, span: Span) -> String {
        let at = LineIndex::new(&self.text).position(span.start);
        format!("{}:{}:{}", self.name, at.line, at.column)
    }

    pub fn error(&self, span: Span, message: impl Display) -> anyhow::Error {
        anyhow!("{}: {message}", self.place(span))
    }
}

/// `path` as messages show it: from `root` if it is inside, and with forward slashes.
pub fn display(path: &Path, root: &Path) -> String {
    path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
