//! Finds and reads the source files of one input, by the engine's rules.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use fofx_format::Code;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pack::{Input, is_inner_path};
use super::reader::Reader;
use super::source::{SourceFile, SourceKind, is_missing, read_limited};
use crate::report::Report;

/// Folders that link to each other can be reached in more ways than could ever be walked.
const MAX_WAYS_TO_A_FOLDER: usize = 64;
/// A small archive can unpack to more than the machine has.
const MAX_ARCHIVE_BYTES: usize = 256 << 20;

#[derive(Debug, Default)]
pub struct Listing {
    /// By resource path.
    pub files: BTreeMap<Arc<str>, SourceFile>,
    /// Each canonical folder, with the resource path that it has: empty, or ending in a slash.
    pub folders: Vec<(PathBuf, String)>,
    pub notes: Vec<Report>,
}

impl Listing {
    fn note_skipped(&mut self, file: &str, message: &str, help: &str) {
        self.notes.push(Report::on_file(Code::SkippedInput, file, message, help));
    }
}

pub fn is_skipped(name: &str, is_folder: bool) -> bool {
    name.starts_with(['.', '~']) || (is_folder && name.starts_with('_'))
}

pub fn scan(input: &Input, excluded: &[PathBuf], reader: &mut Reader) -> Result<Listing> {
    if input.is_archive {
        return scan_archive(input).with_context(|| format!("cannot read the archive {}", input.name));
    }
    scan_folder(input, &input.path, String::new(), excluded, reader)
}

/// The part of `input` under a canonical folder, which has the resource path `prefix` in it.
pub fn scan_folder(
    input: &Input,
    folder: &Path,
    prefix: String,
    excluded: &[PathBuf],
    reader: &mut Reader,
) -> Result<Listing> {
    let mut walk = Walk {
        input,
        excluded,
        reader,
        listing: Listing::default(),
        found: Vec::new(),
        ancestors: Vec::new(),
        ways: FxHashMap::default(),
    };
    walk.folder(folder, prefix)?;
    let read = |(resource, path): (String, PathBuf)| {
        Some((Arc::from(&*resource), SourceFile::read(path, input.name_of(&resource))?))
    };
    let files: Vec<_> = walk.found.into_par_iter().with_min_len(64).filter_map(read).collect();
    Ok(Listing { files: files.into_iter().collect(), ..walk.listing })
}

struct Walk<'a, 'r> {
    input: &'a Input,
    excluded: &'a [PathBuf],
    reader: &'a mut Reader<'r>,
    listing: Listing,
    found: Vec<(String, PathBuf)>,
    ancestors: Vec<PathBuf>,
    ways: FxHashMap<PathBuf, usize>,
}

impl Walk<'_, '_> {
    fn folder(&mut self, folder: &Path, prefix: String) -> Result<()> {
        let is_output = self.excluded.iter().any(|out| folder.starts_with(out) && !self.input.path.starts_with(out));
        let is_loop = self.ancestors.iter().any(|ancestor| ancestor.starts_with(folder));
        if is_output || is_loop {
            return Ok(());
        }
        let ways = self.ways.entry(folder.to_owned()).or_default();
        *ways += 1;
        ensure!(
            *ways <= MAX_WAYS_TO_A_FOLDER,
            "links lead to {} in more than {MAX_WAYS_TO_A_FOLDER} ways: remove some, or name the source folders in a [[pack]]",
            folder.display()
        );
        self.reader.enter(folder);
        // Effects that cannot be listed must not pass for deleted ones, whose outputs would go.
        let entries = match folder.read_dir() {
            Err(error) if is_missing(&error) => return Ok(()),
            result => result.with_context(|| format!("cannot list {}", folder.display()))?,
        };
        self.ancestors.push(folder.to_owned());
        for entry in entries {
            let entry = entry.with_context(|| format!("cannot list {}", folder.display()))?;
            let (raw_name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            let name = raw_name.to_string_lossy();
            let is_source = SourceKind::of(&name).is_some();
            if (kind.is_file() && !is_source) || is_skipped(&name, false) {
                continue;
            }
            let path = entry.path();
            let is_folder = kind.is_dir() || (kind.is_symlink() && !is_source && !path.is_file());
            if (!is_folder && !is_source) || is_skipped(&name, is_folder) {
                continue;
            }
            let resource = format!("{prefix}{name}");
            let target = if kind.is_symlink() { self.reader.resolve(&path).ok() } else { Some(path.clone()) };
            if raw_name.to_str().is_none() {
                let message = "this name is not Unicode, so the engine cannot load it and it is not baked";
                self.listing.note_skipped(&self.input.name_of(&resource), message, "rename it");
            } else if !is_folder {
                self.found.push((resource, path));
            } else if let Some(target) = target.filter(|_| !self.input.is_flat) {
                self.folder(&target, resource + "/")?;
            }
        }
        self.ancestors.pop();
        self.listing.folders.push((folder.to_owned(), prefix));
        Ok(())
    }
}

fn scan_archive(input: &Input) -> Result<Listing> {
    let mut listing = Listing::default();
    if input.name.ends_with(".dat") {
        let message = "Fallout .dat archives are not read, so effects in this one are left to the engine's baker";
        listing.note_skipped(&input.name, message, "keep effects in a folder or a .zip");
        return Ok(listing);
    }
    ensure!(input.path.is_file(), "it is not a regular file");
    let file = File::open(&input.path)?;
    let metadata = file.metadata()?;
    let mut archive = zip::ZipArchive::new(BufReader::new(file))?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let Some(Ok(entry_name)) = archive.name_for_index(index) else { continue };
        let resource = entry_name.replace('\\', "/");
        let name = input.name_of(&resource);
        if SourceKind::of(&resource) != Some(SourceKind::Effect) {
            continue;
        }
        // An archive made on macOS has a `._name` of attributes for each file, which is not an effect.
        if fofx_format::path::file_name(&resource).starts_with("._") {
            continue;
        }
        if !is_inner_path(&resource) {
            let message = "this entry's path leaves the archive, so it is not baked";
            listing.note_skipped(&name, message, "pack it again with a relative path");
            continue;
        }
        let content = archive.by_index(index).map_err(io::Error::other).and_then(|entry| read_limited(entry, 0));
        unpacked += content.as_ref().map_or(0, Vec::len);
        ensure!(unpacked <= MAX_ARCHIVE_BYTES, "its effects unpack to more than {} MiB", MAX_ARCHIVE_BYTES >> 20);
        listing.files.insert(resource.into(), SourceFile::new(&input.path, name, content, Some(&metadata)));
    }
    Ok(listing)
}
