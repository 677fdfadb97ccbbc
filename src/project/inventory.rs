//! The project as it is on disk now, kept current from a set of dirty paths.
//!
//! An editor may save by removing or emptying a file first. So a file that has gone blank keeps its old content here
//! for a moment, and nothing downstream hears of a removal that was only a save.

mod new_folder;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::DirEntry;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use fofx_format::Code;
use fofx_proto::address::{STATE_FOLDER, is_fomain};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::pack::Input;
use super::reader::{Visited, stamp_at, trigger_stamp};
use super::scan::{self, Listing};
use super::{Observer, Overrides, Pack, Project, Reader, SourceFile, SourceKind};
use crate::report::Report;

/// How long a blank file may still be a save in progress.
pub const GRACE: Duration = Duration::from_millis(250);

/// Lists the output folders that earlier commands wrote to.
pub type KnownOutputs = fn(&Path) -> Vec<PathBuf>;

pub struct Inventory {
    pub project: Project,
    /// Why `project` is out of date: the files on disk no longer give a valid one.
    pub fault: Option<String>,
    overrides: Overrides,
    known_outputs: KnownOutputs,
    listings: BTreeMap<Input, Listing>,
    visited: Visited,
    /// For a canonical folder, each input that reaches it and the resource path that it has there.
    folders: FxHashMap<PathBuf, Vec<(Input, String)>>,
    /// When each blank path stops being a possible save.
    doubts: FxHashMap<PathBuf, Instant>,
    overlay: Mutex<FxHashMap<PathBuf, Vec<u8>>>,
}

/// What to look at again.
#[derive(Debug, Default)]
pub struct Changes {
    pub resources: BTreeSet<Arc<str>>,
    /// Whether the configuration is another.
    pub project: bool,
}

impl Inventory {
    pub fn load(
        root: &Path,
        overrides: Overrides,
        known_outputs: KnownOutputs,
        observer: Observer,
    ) -> Result<Inventory> {
        let mut reader = Reader::new(root, observer);
        let (project, listings) = survey(&overrides, known_outputs, &mut reader)?;
        let (folders, visited) = (index_folders(&listings), reader.visited);
        Ok(Inventory {
            project,
            fault: None,
            overrides,
            known_outputs,
            listings,
            visited,
            folders,
            doubts: FxHashMap::default(),
            overlay: Mutex::default(),
        })
    }

    /// Makes an editor's unsaved text stand for the source file at the absolute `path`, which need not exist. `None` goes
    /// back to the disk. It takes effect when the returned path is given to [`Inventory::refresh`].
    pub fn set_overlay(&self, path: &Path, text: Option<Vec<u8>>) -> PathBuf {
        let path = super::physical(path.parent().unwrap_or(path)).join(path.file_name().unwrap_or_default());
        match text {
            Some(text) => self.overlay().insert(path.clone(), text),
            None => self.overlay().remove(&path),
        };
        path
    }

    fn overlay(&self) -> MutexGuard<'_, FxHashMap<PathBuf, Vec<u8>>> {
        self.overlay.lock().expect("nothing panics under this lock")
    }

    /// Puts the unsaved texts in a new scan's listings, where the scan would find them once they are saved.
    fn lay_over(&self, listings: &mut BTreeMap<Input, Listing>) {
        for (path, text) in self.overlay().iter() {
            let Some(folder) = path.ancestors().skip(1).find(|folder| folder.exists()) else { continue };
            let inside = super::display(path, folder);
            let mut steps = inside.rsplit('/').enumerate();
            if SourceKind::of(&inside).is_none() || steps.any(|(up, name)| scan::is_skipped(name.as_bytes(), up > 0)) {
                continue;
            }
            for (input, Listing { files, folders, .. }) in listings.iter_mut() {
                for (_, prefix) in folders.iter().filter(|(listed, _)| listed == folder) {
                    let resource = format!("{prefix}{inside}");
                    let file = SourceFile::unsaved(path, input.name_of(&resource), text.clone());
                    files.insert(resource.into(), file);
                }
            }
        }
    }

    pub fn overrides(&self) -> &Overrides {
        &self.overrides
    }

    /// The hash of each configuration file.
    pub fn config_files(&self) -> &BTreeMap<PathBuf, blake3::Hash> {
        &self.visited.config_files
    }

    /// Whether the last scan depends on this folder.
    pub fn has_visited(&self, folder: &Path) -> bool {
        self.visited.folders.contains_key(folder)
    }

    /// The path of every source file of any kind.
    pub fn resources(&self) -> BTreeSet<Arc<str>> {
        self.listings.values().flat_map(|listing| listing.files.keys().cloned()).collect()
    }

    /// The files that `pack` has at a resource path. The first hides the others.
    pub fn candidates<'a>(&'a self, pack: &'a Pack, resource: &str) -> impl Iterator<Item = &'a SourceFile> {
        let inputs = if pack.takes(resource) { &pack.inputs[..] } else { &[] };
        inputs.iter().rev().filter_map(move |input| self.listings.get(input)?.files.get(resource))
    }

    /// The stack, chunk, definition or implementation that `pack` has at a resource path. Include patterns say what is
    /// baked, so they apply to the effects that come from it, and not to it.
    pub fn authored(&self, pack: &Pack, resource: &str) -> Option<&SourceFile> {
        let inputs = pack.inputs.iter().rev().filter(|_| !pack.excludes(resource));
        inputs.filter_map(|input| self.listings.get(input)?.files.get(resource)).next()
    }

    /// The resource path of the source file at `path`.
    pub fn resource_at(&self, path: &Path) -> Option<(&Arc<str>, &SourceFile)> {
        let path = dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?);
        self.listings.values().flat_map(|listing| &listing.files).find(|(_, file)| file.path == path)
    }

    /// Warnings about the layout and not about any effect's text.
    pub fn notes(&self) -> Vec<Report> {
        let is_allowed = |resource: &str, code: Code| self.project.rules(resource).allowed.contains(&code);
        let unread =
            self.listings.values().flat_map(|listing| &listing.notes).filter(|note| !is_allowed("", note.code));
        let mut notes: Vec<Report> = unread.cloned().collect();
        for pack in &self.project.packs {
            // Whatever hides a file is in an input after the first.
            let later_inputs = pack.inputs.iter().skip(1).filter_map(|input| self.listings.get(input));
            for resource in later_inputs.flat_map(|listing| listing.files.keys()).collect::<BTreeSet<_>>() {
                let mut files = self.candidates(pack, resource);
                let Some(winner) = files.next().filter(|_| !self.project.skips(resource)) else { continue };
                for hidden in
                    files.filter(|file| file.content != winner.content && !is_allowed(resource, Code::HiddenFile))
                {
                    let message = format!(
                        "this file is not baked: in pack {}, {} hides it, and they differ",
                        pack.name, winner.name
                    );
                    let help = "the later input wins: make the two equal, remove one, or reorder the pack's inputs";
                    notes.push(Report::on_file(Code::HiddenFile, &hidden.name, message, help));
                }
            }
        }
        notes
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
        changed.retain(|path| !self.doubts.contains_key(path));
        changed
    }

    fn is_new(&self, entry: &DirEntry) -> bool {
        let (path, name) = (entry.path(), entry.file_name());
        let (name, is_file) = (name.to_string_lossy(), entry.file_type().is_ok_and(|kind| kind.is_file()));
        if is_file && is_fomain(&path) {
            return self.project.fomain.is_none() && self.is_structural(&path);
        }
        let is_listed = |(input, prefix): &(Input, String)| {
            self.listings.get(input).is_some_and(|listing| listing.files.contains_key(&*format!("{prefix}{name}")))
        };
        (!is_file || SourceKind::of(&name).is_some())
            && !path.parent().and_then(|folder| self.folders.get(folder)).is_some_and(|it| it.iter().any(is_listed))
            && !self.is_structural(&path)
            && self.is_relevant(&path, false)
    }

    /// The files that could not be read. The cause may have passed without any change to them.
    pub fn unreadable(&self) -> Vec<PathBuf> {
        let files = self.files().filter(|file| file.is_unreadable() && !self.doubts.contains_key(&file.path));
        files.map(|file| file.path.clone()).collect()
    }

    fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.listings.values().flat_map(|listing| listing.files.values())
    }

    /// Unsaved text stays listed after its folder is deleted.
    pub fn lists(&self, path: &Path) -> bool {
        self.files().any(|file| file.path == path)
    }

    /// Whether a change at `path` could matter. `is_write` says that no entry came or went.
    pub fn is_relevant(&self, path: &Path, is_write: bool) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_in = |folders: &dyn Fn(&Path) -> bool| path.parent().is_some_and(folders);
        if self.is_structural(path) || self.doubts.contains_key(path) {
            true
        } else if scan::is_skipped(name.as_bytes(), false) {
            false
        } else if SourceKind::of(&name).is_some() {
            is_in(&|folder| self.folders.contains_key(folder))
        } else {
            let is_folder_or_link = || path.symlink_metadata().is_ok_and(|it| !it.is_file());
            !is_write && is_in(&|folder| self.has_visited(folder)) && is_folder_or_link()
        }
    }

    fn is_structural(&self, path: &Path) -> bool {
        self.visited.triggers.contains_key(path)
            || self.has_visited(path)
            || (path.parent() == Some(&self.project.root) && is_fomain(path))
    }

    /// Reads the relevant `paths` again, or everything if one of them is more than a plain source file or a new folder.
    pub fn refresh(&mut self, paths: &[PathBuf], observer: Observer) -> Changes {
        let mut changes = Changes::default();
        let now = Instant::now();
        // A scan fails while the configuration is broken, and saves must still be followed then.
        let others: Vec<_> = paths.iter().filter(|path| !self.refresh_file(path, now, &mut changes)).collect();
        if self.fault.is_some() || (!others.is_empty() && self.add_folders(&others, observer, &mut changes).is_none()) {
            let rescanned = self.rescan(observer);
            changes.resources.extend(rescanned.resources);
            changes.project = rescanned.project;
        }
        self.with_namesakes(changes)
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

    /// False if it takes a scan to know what the path means now.
    fn refresh_file(&mut self, path: &Path, now: Instant, changes: &mut Changes) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).filter(|name| SourceKind::of(name).is_some());
        let Some((name, places)) = name.zip(path.parent().and_then(|folder| self.folders.get(folder))) else {
            return false;
        };
        if self.is_structural(path) || path.symlink_metadata().is_ok_and(|it| !it.is_file()) {
            return false;
        }
        let (mut is_doubtful, unsaved) = (false, self.overlay().get(path).cloned());
        if scan::is_skipped(name.as_bytes(), false) {
            return true;
        }
        for (input, prefix) in places {
            let resource: Arc<str> = format!("{prefix}{name}").into();
            let Some(Listing { files, .. }) = self.listings.get_mut(input) else { continue };
            let new = match &unsaved {
                Some(text) => Some(SourceFile::unsaved(path, input.name_of(&resource), text.clone())),
                None => SourceFile::read(path.to_owned(), input.name_of(&resource)),
            };
            let old = files.get(&resource);
            // Where names ignore case, the old spelling of a renamed file still opens.
            if old.is_none() && new.is_some() && !crate::platform::HAS_INOTIFY {
                return false;
            }
            if has_gone_blank(old, new.as_ref()) && self.doubts.get(path).is_none_or(|deadline| now < *deadline) {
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

    /// Reads the configuration and every source again.
    pub fn rescan(&mut self, observer: Observer) -> Changes {
        let root = self.project.root.clone();
        let mut reader = Reader::new(&root, observer);
        let mut surveyed = survey(&self.overrides, self.known_outputs, &mut reader);
        surveyed.iter_mut().for_each(|(_, listings)| self.lay_over(listings));
        let (now, earlier_doubts) = (Instant::now(), std::mem::take(&mut self.doubts));
        let mut is_doubtful = |path: &Path| {
            let deadline = earlier_doubts.get(path).copied().unwrap_or(now + GRACE);
            if now < deadline {
                self.doubts.insert(path.to_owned(), deadline);
            }
            now < deadline
        };
        let lost_config =
            self.visited.config_files.keys().filter(|path| !reader.visited.config_files.contains_key(*path));
        let is_config_doubtful = surveyed.is_ok() && lost_config.filter(|path| is_doubtful(path)).count() > 0;
        let (project, mut listings) = match surveyed {
            Ok(surveyed) if !is_config_doubtful => surveyed,
            unusable => {
                self.fault = unusable.err().map(|error| format!("{error:#}"));
                self.visited.folders.extend(reader.visited.folders);
                self.visited.triggers.extend(reader.visited.triggers);
                return Changes::default();
            }
        };

        let is_same_project = self.visited.config_files == reader.visited.config_files
            && found_outside_config(&self.project) == found_outside_config(&project);
        let mut changes = Changes { resources: BTreeSet::new(), project: !is_same_project };
        let before = std::mem::take(&mut self.listings);
        for (input, listing) in &mut listings {
            for (resource, old) in before.get(input).iter().flat_map(|listing| &listing.files) {
                if has_gone_blank(Some(old), listing.files.get(resource)) && is_doubtful(&old.path) {
                    listing.files.insert(resource.clone(), old.clone());
                }
            }
        }
        for (one, other) in [(&before, &listings), (&listings, &before)] {
            for (input, listing) in one {
                let same_in_other = other.get(input).filter(|_| is_same_project);
                let changed = listing
                    .files
                    .iter()
                    .filter(|(at, file)| same_in_other.and_then(|it| it.files.get(*at)) != Some(file));
                changes.resources.extend(changed.map(|(resource, _)| resource.clone()));
            }
        }
        (self.project, self.fault, self.visited) = (project, None, reader.visited);
        (self.folders, self.listings) = (index_folders(&listings), listings);
        self.with_namesakes(changes)
    }
}

/// What a project takes from the layout of its folders. All else follows from the text of its configuration files.
fn found_outside_config(project: &Project) -> impl PartialEq {
    (&project.packs, &project.out, &project.default_out, project.engine_flavors, project.limits)
}

/// An output folder around the sources cannot be left out of the scan, so no pack may be written among them.
fn check_outputs_are_not_scanned(project: &Project) -> Result<()> {
    // An editor's stray folder is never baked.
    let packs = || project.packs.iter().filter(|pack| !pack.inputs.iter().any(|input| input.is_flat));
    let inputs = || packs().flat_map(|pack| &pack.inputs);
    for destination in packs().map(|pack| super::physical(&project.out.join(&pack.name))) {
        if destination.starts_with(project.root.join(STATE_FOLDER)) {
            bail!("{} is inside fofxd's own {STATE_FOLDER} folder: choose another", destination.display());
        }
        let is_left_out =
            |input: &Input| destination.starts_with(&project.out) && !input.path.starts_with(&project.out);
        if let Some(input) = inputs().find(|input| destination.starts_with(&input.path) && !is_left_out(input)) {
            let (destination, input) = (destination.display(), input.path.display());
            bail!(
                "baking to {destination} would put outputs among the sources in {input}: choose another output folder"
            );
        }
    }
    Ok(())
}

fn survey(
    overrides: &Overrides,
    known_outputs: KnownOutputs,
    reader: &mut Reader,
) -> Result<(Project, BTreeMap<Input, Listing>)> {
    let project = Project::load(overrides, reader)?;
    let excluded = output_folders(&project, known_outputs);
    let inputs: BTreeSet<&Input> = project.packs.iter().flat_map(|pack| &pack.inputs).collect();
    let listings = inputs
        .into_iter()
        .map(|input| Ok((input.clone(), scan::scan(input, &excluded, reader)?)))
        .collect::<Result<_>>()?;
    check_outputs_are_not_scanned(&project)?;
    Ok((project, listings))
}

fn output_folders(project: &Project, known_outputs: KnownOutputs) -> Vec<PathBuf> {
    let outputs = known_outputs(&project.root).into_iter().chain([project.out.clone(), project.default_out.clone()]);
    outputs.flat_map(|out| [super::runtime_out(&out), out]).collect()
}

fn index_folders(listings: &BTreeMap<Input, Listing>) -> FxHashMap<PathBuf, Vec<(Input, String)>> {
    let mut folders: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (input, listing) in listings {
        for (folder, prefix) in &listing.folders {
            folders.entry(folder.clone()).or_default().push((input.clone(), prefix.clone()));
        }
    }
    folders
}

fn has_gone_blank(old: Option<&SourceFile>, new: Option<&SourceFile>) -> bool {
    old.is_some_and(|old| !old.is_unsaved && new.is_none_or(|new| !new.is_unsaved && new.is_blank() && !old.is_blank()))
}
