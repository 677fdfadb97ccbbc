//! The project as it is on disk now, kept current from a set of dirty paths.

mod dirty;
mod new_folder;
mod overlay;
mod refresh;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use fofx_format::Code;
use rustc_hash::FxHashMap;

use self::overlay::Overlay;
pub use self::refresh::Changes;
use super::pack::Input;
use super::reader::{Reader, Visited};
use super::survey::{KnownOutputs, Listings, list_inputs};
use super::{Observer, Overrides, Pack, Project, SourceFile, display, physical};
use crate::report::Report;

pub struct Inventory {
    pub project: Project,
    /// Why `project` is out of date: the files on disk no longer give a valid one.
    pub fault: Option<String>,
    overrides: Overrides,
    known_outputs: KnownOutputs,
    listings: Listings,
    visited: Visited,
    /// For a canonical folder, each input that reaches it and the resource path that it has there.
    folders: FxHashMap<PathBuf, Vec<(Input, String)>>,
    /// When each blank path stops being a possible save.
    doubts: FxHashMap<PathBuf, Instant>,
    overlay: Overlay,
}

impl Inventory {
    /// `meanwhile` gets the configuration, and runs on another thread while the sources are read.
    pub fn load<T: Send>(
        root: &Path,
        overrides: Overrides,
        known_outputs: KnownOutputs,
        observer: Observer,
        meanwhile: impl FnOnce(&Project) -> T + Send,
    ) -> Result<(Inventory, T)> {
        let mut reader = Reader::new(root, observer);
        let (project, mut made) = (Project::load(&overrides, &mut reader)?, None);
        let listings = rayon::in_place_scope(|scope| {
            scope.spawn(|_| made = Some(meanwhile(&project)));
            list_inputs(&project, known_outputs, &mut reader)
        })?;
        let (folders, visited) = (index_folders(&listings), reader.visited);
        let inventory = Inventory {
            project,
            fault: None,
            overrides,
            known_outputs,
            listings,
            visited,
            folders,
            doubts: FxHashMap::default(),
            overlay: Overlay::default(),
        };
        Ok((inventory, made.expect("the scope has waited for it")))
    }

    /// Makes an editor's unsaved text stand for the source file at the absolute `path`, which need not exist. `None` goes
    /// back to the disk. It takes effect when the returned path is given to [`Inventory::refresh`].
    pub fn set_overlay(&mut self, path: &Path, text: Option<Vec<u8>>) -> PathBuf {
        let path = physical(path.parent().unwrap_or(path)).join(path.file_name().unwrap_or_default());
        self.overlay.set(&path, text);
        path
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
        self.listed_at(&dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
    }

    /// Whether there is a source file at `path`, whose folder is canonical.
    pub fn lists(&self, path: &Path) -> bool {
        self.listed_at(path).is_some()
    }

    /// The file's own folder may be unknown: unsaved text stays listed after that is deleted.
    fn listed_at(&self, path: &Path) -> Option<(&Arc<str>, &SourceFile)> {
        let (folder, places) = path.ancestors().skip(1).find_map(|folder| self.folders.get_key_value(folder))?;
        let inside = display(path, folder);
        let found = places.iter().filter_map(|(input, prefix)| {
            let (resource, file) = self.listings.get(input)?.files.get_key_value(&*format!("{prefix}{inside}"))?;
            (file.path == path).then_some((input, resource, file))
        });
        // Links can give it several resource paths, in the order in which the system lists them.
        found.min_by_key(|&(input, resource, _)| (input, resource)).map(|(_, resource, file)| (resource, file))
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
}

fn index_folders(listings: &Listings) -> FxHashMap<PathBuf, Vec<(Input, String)>> {
    let mut folders: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (input, listing) in listings {
        for (folder, prefix) in &listing.folders {
            folders.entry(folder.clone()).or_default().push((input.clone(), prefix.clone()));
        }
    }
    folders
}
