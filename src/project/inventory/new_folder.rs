//! Takes in new folders without a scan of the whole project, which takes as long as listing all of its art.

use std::path::{Path, PathBuf};

use super::{Changes, Inventory, check_outputs_are_not_scanned, found_outside_config, index_folders, output_folders};
use crate::project::{Observer, Project, Reader, scan};

impl Inventory {
    /// `None`, with nothing changed, if it takes a whole scan to know what one of `paths` means.
    pub(super) fn add_folders(&mut self, paths: &[&PathBuf], observer: Observer, changes: &mut Changes) -> Option<()> {
        (self.overlay().is_empty() && paths.iter().all(|path| self.is_new_folder(path))).then_some(())?;
        // A new build folder can bring other limits.
        let mut reader = Reader::new(&self.project.root, observer);
        let project = Project::load(&self.overrides, &mut reader).ok()?;
        let excluded = output_folders(&project, self.known_outputs);
        let is_same_project = reader.visited.config_files == self.visited.config_files
            && found_outside_config(&project) == found_outside_config(&self.project)
            && check_outputs_are_not_scanned(&project).is_ok()
            && !excluded.iter().any(|out| self.folders.contains_key(out));
        is_same_project.then_some(())?;

        let mut found = Vec::new();
        for path in paths {
            let name = path.file_name()?.to_str().filter(|name| !scan::is_skipped(name.as_bytes(), true))?;
            for (input, outer) in self.folders.get(path.parent()?)?.iter().filter(|(input, _)| !input.is_flat) {
                let prefix = format!("{outer}{name}/");
                let part = scan::scan_folder(input, path, prefix.clone(), &excluded, &mut reader).ok()?;
                // Whether a link is followed depends on the way that leads to it.
                let has_links = part.folders.iter().any(|(folder, at)| *folder != path.join(&at[prefix.len()..]));
                found.push((!has_links).then(|| (input.clone(), part))?);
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
            seen.into_iter().for_each(|(path, stamp)| _ = known.entry(path).or_insert(stamp));
        }
        Some(())
    }

    fn is_new_folder(&self, path: &Path) -> bool {
        !self.is_structural(path)
            && path.symlink_metadata().is_ok_and(|it| it.is_dir())
            && !self.doubts.keys().any(|doubted| doubted.starts_with(path))
    }
}
