//! An editor's unsaved texts, each standing for the source file at its path.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use crate::project::scan::{self, Listing};
use crate::project::survey::Listings;
use crate::project::{SourceFile, SourceKind, display};

#[derive(Default)]
pub struct Overlay(FxHashMap<PathBuf, Vec<u8>>);

impl Overlay {
    pub fn set(&mut self, path: &Path, text: Option<Vec<u8>>) {
        match text {
            Some(text) => self.0.insert(path.to_owned(), text),
            None => self.0.remove(path),
        };
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn text(&self, path: &Path) -> Option<&[u8]> {
        self.0.get(path).map(Vec::as_slice)
    }

    /// Puts the texts in a new scan's listings, where the scan would find them once they are saved.
    pub fn lay_over(&self, listings: &mut Listings) {
        for (path, text) in &self.0 {
            let Some(folder) = path.ancestors().skip(1).find(|folder| folder.exists()) else { continue };
            let inside = display(path, folder);
            let mut steps = inside.rsplit('/').enumerate();
            if SourceKind::of(&inside).is_none() || steps.any(|(up, name)| scan::is_skipped(name, up > 0)) {
                continue;
            }
            for (input, Listing { files, folders, .. }) in listings.iter_mut() {
                for (_, prefix) in folders.iter().filter(|(listed, _)| listed == folder) {
                    let resource = format!("{prefix}{inside}");
                    let file = SourceFile::unsaved(path, input.name_of(&resource), text);
                    files.insert(resource.into(), file);
                }
            }
        }
    }
}
