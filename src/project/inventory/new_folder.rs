//! Takes in new folders without a scan of the whole project, which takes as long as listing all of its art.

use std::path::{Path, PathBuf};

use super::{Changes, Inventory, index_folders};
use crate::project::reader::Reader;
use crate::project::survey::output_folders;
use crate::project::{Observer, Project, scan};

impl Inventory {
    /// `None`, with nothing changed, if it takes a whole scan to know what one of `paths` means.
    pub(super) fn add_folders(&mut self, paths: &[&PathBuf], observer: Observer, changes: &mut Changes) -> Option<()> {
        if !self.overlay.is_empty() || !paths.iter().all(|path| self.is_new_folder(path)) {
            return None;
        }
        // A new build folder can bring other limits.
        let mut reader = Reader::new(&self.project.root, observer);
        let project = Project::load(&self.overrides, &mut reader).ok()?;
        let excluded = output_folders(&project, self.known_outputs);
        if !self.is_same_project(&project, &reader.visited) || excluded.iter().any(|it| self.folders.contains_key(it)) {
            return None;
        }

        let mut found = Vec::new();
        for path in paths {
            let name = path.file_name()?.to_str().filter(|name| !scan::is_skipped(name, true))?;
            for (input, outer) in self.folders.get(path.parent()?)?.iter().filter(|(input, _)| !input.is_flat) {
                let prefix = format!("{outer}{name}/");
                let part = scan::scan_folder(input, path, prefix.clone(), &excluded, &mut reader).ok()?;
                // Whether a link is followed depends on the way that leads to it.
                if part.folders.iter().any(|(folder, at)| *folder != path.join(&at[prefix.len()..])) {
                    return None;
                }
                found.push((input.clone(), part));
            }
        }
        let visited = reader.visited;
        for (input, part) in found {
            changes.resources.extend(part.files.keys().cloned());
            let listing = self.listings.entry(input).or_default();
            listing.files.extend(part.files);
            listing.folders.extend(part.folders);
            listing.notes.extend(part.notes);
        }
        self.folders = index_folders(&self.listings);
        // The older stamp stays, because the folders that were known have not been listed again.
        for (known, seen) in
            [(&mut self.visited.folders, visited.folders), (&mut self.visited.triggers, visited.triggers)]
        {
            for (path, stamp) in seen {
                known.entry(path).or_insert(stamp);
            }
        }
        Some(())
    }

    fn is_new_folder(&self, path: &Path) -> bool {
        !self.is_structural(path)
            && path.symlink_metadata().is_ok_and(|it| it.is_dir())
            && !self.doubts.keys().any(|doubted| doubted.starts_with(path))
    }
}
