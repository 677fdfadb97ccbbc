//! Which paths are worth reading again: among those that had an event, or by their metadata.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use fofx_proto::address::is_fomain;
use rayon::prelude::*;

use super::Inventory;
use crate::project::reader::{stamp_at, trigger_stamp};
use crate::project::{SourceFile, SourceKind, scan};

impl Inventory {
    /// Whether a change at `path` could matter. `is_write` says that no entry came or went.
    pub fn is_relevant(&self, path: &Path, is_write: bool) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if self.is_structural(path) || self.doubts(path) {
            true
        } else if scan::is_skipped(&name, false) {
            false
        } else if SourceKind::of(&name).is_some() {
            path.parent().is_some_and(|folder| self.folders.contains_key(folder))
        } else {
            let is_folder_or_link = || path.symlink_metadata().is_ok_and(|it| !it.is_file());
            !is_write && path.parent().is_some_and(|folder| self.has_visited(folder)) && is_folder_or_link()
        }
    }

    /// Whether a change at `path` calls for a scan.
    pub(super) fn is_structural(&self, path: &Path) -> bool {
        self.visited.triggers.contains_key(path)
            || self.has_visited(path)
            || (path.parent() == Some(&self.project.root) && is_fomain(path))
    }

    /// The paths that differ from their last reading, as far as metadata shows. It needs no events.
    pub fn changed_on_disk(&self) -> Vec<PathBuf> {
        let files: Vec<&SourceFile> = self.files().filter(|file| !file.is_unreadable()).collect();
        let differs = |file: &&SourceFile| stamp_at(&file.path) != file.stamp;
        let mut changed: Vec<PathBuf> =
            files.into_par_iter().with_min_len(256).filter(differs).map(|file| file.path.clone()).collect();
        let triggers = self.visited.triggers.iter().filter(|(path, stamp)| trigger_stamp(path) != **stamp);
        changed.extend(triggers.map(|(path, _)| path.clone()));
        let folders = self.visited.folders.iter().filter(|(folder, stamp)| stamp_at(folder) != **stamp);
        let entries = folders.flat_map(|(folder, _)| folder.read_dir().into_iter().flatten().flatten());
        changed.extend(entries.filter(|entry| self.is_new(entry)).map(|entry| entry.path()));
        changed.retain(|path| !self.doubts(path));
        changed
    }

    fn is_new(&self, entry: &DirEntry) -> bool {
        let (path, is_file) = (entry.path(), entry.file_type().is_ok_and(|kind| kind.is_file()));
        if is_file && is_fomain(&path) {
            return self.project.fomain.is_none() && self.is_structural(&path);
        }
        (!is_file || SourceKind::of(&entry.file_name().to_string_lossy()).is_some())
            && !self.lists(&path)
            && !self.is_structural(&path)
            && self.is_relevant(&path, false)
    }

    /// The files that could not be read. The cause may have passed without any change to them.
    pub fn unreadable(&self) -> Vec<PathBuf> {
        let files = self.files().filter(|file| file.is_unreadable() && !self.doubts(&file.path));
        files.map(|file| file.path.clone()).collect()
    }

    fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.listings.values().flat_map(|listing| listing.files.values())
    }
}
