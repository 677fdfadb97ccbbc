//! Reads again what may have changed: single files where that is enough, else the whole project.
//!
//! An editor may save by removing or emptying a file first. So a file that has gone blank keeps its old content here
//! for a moment, and nothing downstream hears of a removal that was only a save. Such a file is in doubt.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::{Inventory, index_folders};
use crate::platform::HAS_INOTIFY;
use crate::project::reader::{Reader, Visited};
use crate::project::scan::{self, Listing};
use crate::project::survey::{Listings, survey};
use crate::project::{Observer, Project, SourceFile, SourceKind};

/// How long a blank file may still be a save in progress.
const GRACE: Duration = Duration::from_millis(250);

/// What to look at again.
#[derive(Debug, Default)]
pub struct Changes {
    pub resources: BTreeSet<Arc<str>>,
    /// Whether the configuration is another.
    pub project: bool,
}

/// The doubts of one scan. One that was there before it keeps its deadline.
struct ScanDoubts {
    now: Instant,
    earlier: FxHashMap<PathBuf, Instant>,
    raised: FxHashMap<PathBuf, Instant>,
}

impl ScanDoubts {
    /// False if the path has been blank for too long to be a save.
    fn raise(&mut self, path: &Path) -> bool {
        let deadline = self.earlier.get(path).copied().unwrap_or(self.now + GRACE);
        let is_in_time = self.now < deadline;
        if is_in_time {
            self.raised.insert(path.to_owned(), deadline);
        }
        is_in_time
    }
}

impl Inventory {
    /// Reads the relevant `paths` again, or everything if one of them is more than a plain source file or a new folder.
    pub fn refresh(&mut self, paths: &[PathBuf], observer: Observer) -> Changes {
        let mut changes = Changes::default();
        let now = Instant::now();
        let others: Vec<_> = paths.iter().filter(|path| !self.refresh_file(path, now, &mut changes)).collect();
        if self.fault.is_some() || (!others.is_empty() && self.add_folders(&others, observer, &mut changes).is_none()) {
            self.scan(observer, &mut changes);
        }
        self.with_namesakes(changes)
    }

    /// Reads the configuration and every source again.
    pub fn rescan(&mut self, observer: Observer) -> Changes {
        let mut changes = Changes::default();
        self.scan(observer, &mut changes);
        self.with_namesakes(changes)
    }

    /// Whether the file at `path` has just gone blank, and still counts as it was.
    pub fn doubts(&self, path: &Path) -> bool {
        self.doubts.contains_key(path)
    }

    /// When [`Inventory::expired_doubts`] next has something.
    pub fn next_doubt(&self) -> Option<Instant> {
        self.doubts.values().min().copied()
    }

    pub fn expired_doubts(&self, now: Instant) -> Vec<PathBuf> {
        self.doubts.iter().filter(|(_, deadline)| **deadline <= now).map(|(path, _)| path.clone()).collect()
    }

    /// Whether the last scan was put aside, because the configuration is broken or in doubt. Files may have come and
    /// gone since then.
    pub fn is_behind(&self) -> bool {
        self.fault.is_some() || self.visited.config_files.keys().any(|path| self.doubts(path))
    }

    /// False if it takes a scan to know what the path means now.
    fn refresh_file(&mut self, path: &Path, now: Instant, changes: &mut Changes) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).filter(|name| SourceKind::of(name).is_some());
        let Some((name, places)) = name.zip(path.parent().and_then(|folder| self.folders.get(folder))) else {
            return false;
        };
        if self.is_structural(path) || path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
            return false;
        }
        if scan::is_skipped(name, false) {
            return true;
        }
        let mut is_doubtful = false;
        for (input, prefix) in places {
            let resource: Arc<str> = format!("{prefix}{name}").into();
            let Some(Listing { files, .. }) = self.listings.get_mut(input) else { continue };
            let new = match self.overlay.text(path) {
                Some(text) => Some(SourceFile::unsaved(path, input.name_of(&resource), text)),
                None => SourceFile::read(path.to_owned(), input.name_of(&resource)),
            };
            let old = files.get(&resource);
            // Where names ignore case, the old spelling of a renamed file still opens.
            if old.is_none() && new.is_some() && !HAS_INOTIFY {
                return false;
            }
            let is_blank = old.is_some_and(|old| has_gone_blank(old, new.as_ref()));
            if is_blank && self.doubts.get(path).is_none_or(|deadline| now < *deadline) {
                is_doubtful = true;
            } else if old != new.as_ref() {
                changes.resources.insert(resource.clone());
                match new {
                    Some(file) => files.insert(resource, file),
                    None => files.remove(&resource),
                };
            }
        }
        // A look before the deadline follows an event, which may be the start of another save.
        match is_doubtful {
            true => self.doubts.insert(path.to_owned(), now + GRACE),
            false => self.doubts.remove(path),
        };
        true
    }

    fn scan(&mut self, observer: Observer, changes: &mut Changes) {
        let root = self.project.root.clone();
        let mut reader = Reader::new(&root, observer);
        let surveyed = survey(&self.overrides, self.known_outputs, &mut reader);
        let (visited, earlier) = (reader.visited, std::mem::take(&mut self.doubts));
        let mut doubts = ScanDoubts { now: Instant::now(), earlier, raised: FxHashMap::default() };
        match surveyed {
            Ok((project, listings)) => {
                self.fault = None;
                for lost in self.visited.config_files.keys().filter(|path| !visited.config_files.contains_key(*path)) {
                    doubts.raise(lost);
                }
                if doubts.raised.is_empty() {
                    self.adopt(project, listings, visited, &mut doubts, changes);
                } else {
                    self.keep_project(visited, changes);
                }
            }
            Err(error) => {
                self.fault = Some(format!("{error:#}"));
                self.keep_project(visited, changes);
            }
        }
        self.doubts = doubts.raised;
    }

    fn adopt(
        &mut self,
        project: Project,
        mut listings: Listings,
        visited: Visited,
        doubts: &mut ScanDoubts,
        changes: &mut Changes,
    ) {
        self.overlay.lay_over(&mut listings);
        let folders = index_folders(&listings);
        for (input, listing) in &mut listings {
            // Its folder is still read, under another name: a link was renamed. No later look at the file would find that.
            let has_moved = |resource: &str, old: &SourceFile| {
                let places = old.path.parent().and_then(|folder| folders.get(folder)).filter(|_| !input.is_archive);
                let prefix = fofx_format::path::folder(resource);
                places.is_some_and(|places| !places.iter().any(|place| (&place.0, &*place.1) == (input, prefix)))
            };
            for (resource, old) in self.listings.get(input).iter().flat_map(|listing| &listing.files) {
                if has_gone_blank(old, listing.files.get(resource))
                    && !has_moved(resource, old)
                    && doubts.raise(&old.path)
                {
                    listing.files.insert(resource.clone(), old.clone());
                }
            }
        }
        changes.project = !self.is_same_project(&project, &visited);
        for (one, other) in [(&self.listings, &listings), (&listings, &self.listings)] {
            for (input, listing) in one {
                let comparable = other.get(input).filter(|_| !changes.project);
                for (resource, file) in &listing.files {
                    if comparable.and_then(|it| it.files.get(resource)) != Some(file) {
                        changes.resources.insert(resource.clone());
                    }
                }
            }
        }
        (self.project, self.visited) = (project, visited);
        (self.folders, self.listings) = (folders, listings);
    }

    /// Goes on with the last good project. Saves are still followed, and the caller drops the doubts of removals.
    fn keep_project(&mut self, visited: Visited, changes: &mut Changes) {
        let now = Instant::now();
        for path in self.changed_on_disk() {
            self.refresh_file(&path, now, changes);
        }
        self.visited.folders.extend(visited.folders);
        self.visited.triggers.extend(visited.triggers);
    }

    /// A project follows from the text of its configuration files, and in these few ways from the layout of its folders.
    pub(super) fn is_same_project(&self, other: &Project, visited: &Visited) -> bool {
        fn from_layout(project: &Project) -> impl PartialEq {
            (&project.packs, &project.out, &project.default_out, project.engine_flavors, project.limits)
        }
        self.visited.config_files == visited.config_files && from_layout(&self.project) == from_layout(other)
    }

    /// Whether `a.FOFX` can be baked depends on whether there is an `a.fofx`.
    fn with_namesakes(&self, mut changes: Changes) -> Changes {
        let mut namesakes = Vec::new();
        for (stem, resource) in changes.resources.iter().filter_map(|it| Some((it.strip_suffix("fofx")?, it))) {
            for listing in self.listings.values() {
                let capitals = listing.files.range::<str, _>((Bound::Included(stem), Bound::Excluded(&**resource)));
                namesakes.extend(capitals.map(|(it, _)| it).filter(|it| it.eq_ignore_ascii_case(resource)).cloned());
            }
        }
        changes.resources.extend(namesakes);
        changes
    }
}

/// An editor's text is never a save in progress.
fn has_gone_blank(old: &SourceFile, new: Option<&SourceFile>) -> bool {
    !old.is_unsaved && new.is_none_or(|new| !new.is_unsaved && new.is_blank() && !old.is_blank())
}
