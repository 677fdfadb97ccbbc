//! What an editor asks of a session: unsaved text goes in, and only the open files and what uses them are built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use fofx_authoring::post::{Chunk, Slot};
use fofx_format::FlavorSet;
use fofx_format::path::folder;
use fofx_format::text::decode;
use rustc_hash::FxHashSet;

use super::effects::Phase;
use super::{EffectId, MAX_URGENT_CHANGES, Session};
use crate::blob::Blob;
use crate::project::{SourceFile, SourceKind};
use crate::report::Report;
use crate::workers::Priority;

/// A chunk that many stacks list is reported on once this many are checked, and again if the rest find more.
const ENOUGH_EFFECTS: usize = 4;

const PROBE_PREFIX: &str = "fofxd_probe_";

/// How far an effect must have come before its reports count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Compiled and checked. Nearly every fault is known by then.
    Checked,
    /// Also translated to every flavor.
    Translated,
}

impl Session {
    /// Makes `text` stand for the file at `path`. `None` goes back to the disk.
    pub fn set_unsaved(&mut self, path: &Path, text: Option<Vec<u8>>) {
        let is_closed = text.is_none();
        let path = self.inventory.set_overlay(path, text);
        // Any other path would cost a scan of the project.
        if self.inventory.is_relevant(&path, true) || self.inventory.lists(&path) {
            self.refresh(std::slice::from_ref(&path), &mut |_| {});
        }
        if is_closed && SourceKind::of(&path.to_string_lossy()) == Some(SourceKind::Chunk) {
            self.set_unsaved(&probe_of(&path).0, None);
        }
    }

    /// The files at a resource path that the project builds from, in the order of the packs.
    pub fn files_in_use<'a>(&'a self, resource: &'a str) -> impl Iterator<Item = &'a SourceFile> {
        let kind = SourceKind::of(resource);
        let is_part = matches!(kind, Some(SourceKind::Chunk | SourceKind::Implementation));
        let packs = self.project().packs.iter().filter(move |_| is_part || !self.project().skips(resource));
        packs.filter_map(move |pack| match kind {
            Some(SourceKind::Effect) => self.inventory.candidates(pack, resource).next(),
            _ => self.inventory.authored(pack, resource),
        })
    }

    /// The name and the content of each file of a kind that is in use. A later one overrides an earlier one.
    pub fn files_of_kind(&self, kind: SourceKind) -> Vec<(Arc<str>, Blob)> {
        let resources = self.inventory.resources();
        let files = resources.iter().filter(|it| SourceKind::of(it) == Some(kind)).flat_map(|it| self.files_in_use(it));
        files.filter_map(|file| Some((file.name.clone(), file.content.clone().ok()?))).collect()
    }

    /// The resource path of the file at `path`, or why the project does not build from it.
    pub fn standing(&self, path: &Path) -> Result<Arc<str>, String> {
        let Some((resource, _)) = self.inventory.resource_at(path) else {
            return Err("it is in no pack, or its name or folder is one that the engine skips".to_owned());
        };
        let files: Vec<&SourceFile> = self.files_in_use(resource).collect();
        match files.last() {
            _ if files.iter().any(|file| file.path == path) => Ok(resource.clone()),
            Some(winner) => Err(format!("{} hides it", winner.name)),
            None if self.project().skips(resource) => {
                Err("its path has `3D` in it, and FO_ENABLE_3D is off".to_owned())
            }
            None => Err("its pack's patterns leave it out".to_owned()),
        }
    }

    /// The effects whose reports may be about the file at `path`, which has this resource path.
    pub fn effects_of(&mut self, path: &Path, resource: &Arc<str>) -> Vec<EffectId> {
        if SourceKind::of(resource) == Some(SourceKind::Chunk) {
            self.probe_if_unlisted(path, resource);
        }
        let is_its_own = |id: &&EffectId| self.effects[*id].product.is_none() && self.effects[*id].file.path == path;
        self.ids_at(resource).filter(is_its_own).cloned().chain(self.generated_from(resource)).collect()
    }

    /// A chunk's GLSL is compiled only as part of a stack, so one that no stack lists gets a stack in memory.
    fn probe_if_unlisted(&mut self, path: &Path, resource: &str) {
        let (probe, stem) = probe_of(path);
        let is_listed = self.generated_from(resource).iter().any(|id| !id.resource.contains(&stem));
        let chunk = self.files_in_use(resource).find(|file| file.path == path && !is_listed);
        let wanted = chunk.and_then(|file| {
            let text = decode(file.content.as_ref().ok()?.bytes());
            Some(stack_of_one(&Chunk::parse(fofx_authoring::SourceFile::new(&*file.name, text))).into_bytes())
        });
        let probe_resource = format!("{}{stem}.fopost", folder(resource));
        let current = self.files_in_use(&probe_resource).find_map(|file| file.content.clone().ok());
        if current.as_ref().map(|blob| &blob.bytes()[..]) != wanted.as_deref() {
            self.set_unsaved(&probe, wanted);
        }
    }

    /// Whether `path` is such a stack.
    pub fn is_probe(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PROBE_PREFIX.as_bytes()))
    }

    /// A turn of work on `wanted`. Whatever else a change has queued is put aside until someone wants it.
    pub fn advance_only(&mut self, wanted: &[EffectId]) {
        let is_wanted: FxHashSet<&EffectId> = wanted.iter().collect();
        let busy = self.ready.iter().chain(&self.backlog).chain(&self.building);
        for id in busy.filter(|id| !is_wanted.contains(id)).cloned().collect::<Vec<_>>() {
            self.jobs.abandon(&id);
            self.building.remove(&id);
            self.effects.entry(id).and_modify(|entry| entry.phase = Phase::Unknown);
        }
        self.ready.retain(|id| is_wanted.contains(id));
        self.backlog.retain(|id| is_wanted.contains(id));
        let unknown = wanted.iter().filter(|id| self.effects.get(id).is_some_and(|it| it.phase == Phase::Unknown));
        let unknown: Vec<EffectId> = unknown.cloned().collect();
        if !unknown.is_empty() {
            let priority = if unknown.len() <= MAX_URGENT_CHANGES { Priority::Urgent } else { Priority::Backlog };
            self.queue_stale(unknown, priority);
        }
        self.advance();
        self.touched.clear();
        self.happenings.clear();
    }

    /// The reports of `effects`, in whatever file. `None` while too few of them have come as far as `depth`.
    pub fn reports_of(&mut self, effects: &[EffectId], depth: Depth) -> Option<Vec<Report>> {
        let known: Vec<Arc<[Report]>> = effects.iter().filter_map(|id| self.reports_so_far(id, depth)).collect();
        (known.len() >= effects.len().min(ENOUGH_EFFECTS))
            .then(|| known.iter().flat_map(|reports| reports.iter().cloned()).collect())
    }

    fn reports_so_far(&mut self, id: &EffectId, depth: Depth) -> Option<Arc<[Report]>> {
        let entry = self.effects.get(id)?;
        match entry.phase {
            Phase::Ok | Phase::Failed => Some(entry.locate(&entry.reports)),
            Phase::Building if depth == Depth::Checked => {
                let view = self.view(id, FlavorSet::default(), Some(u64::MAX))?;
                view.failure.or(view.good.map(|bundle| bundle.warnings))
            }
            _ => None,
        }
    }
}

/// The path and the stem of the stack that exists to check the chunk at `chunk`.
fn probe_of(chunk: &Path) -> (PathBuf, String) {
    let stem = format!("{PROBE_PREFIX}{}", &blake3::hash(chunk.as_os_str().as_encoded_bytes()).to_hex()[..16]);
    (chunk.with_file_name(format!("{stem}.fopost")), stem)
}

fn stack_of_one(chunk: &Chunk) -> String {
    let id = &chunk.id.text;
    let key = if chunk.slot == Slot::ToneMap { "ToneMap" } else { "Effects" };
    // A chunk at its `off` values would be left out.
    let switch = chunk.params.iter().find(|param| param.off.is_some());
    let live = switch.map(|param| format!("Live = {id}.{}\n", param.name)).unwrap_or_default();
    format!("[Stack]\nTarget = Runtime\n{key} = {id}\n{live}")
}
