//! The session's effects, kept in step with the project's files.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Instant;

use fofx_format::Code;
use rustc_hash::FxHashSet;

use super::Session;
use super::generated::Product;
use super::summary::Happening;
use crate::blob::Blob;
use crate::graph::{Source, SourceInput};
use crate::project::{Rules, SourceFile, SourceKind};
use crate::publish::Order;
use crate::report::Report;
use crate::workers::Priority;

/// One source can feed several packs, and is an effect in each.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EffectId {
    pub resource: Arc<str>,
    pub pack: Arc<str>,
}

pub(super) struct Entry {
    pub source: Source,
    pub file: SourceFile,
    pub rules: Arc<Rules>,
    /// Of the source copy, in the output folder.
    pub output_path: Arc<str>,
    pub phase: Phase,
    pub priority: Priority,
    pub reports: Arc<[Report]>,
    /// The session's generation when the text or the rules last changed, and the moment that this was noticed.
    pub generation: u64,
    pub changed_at: Instant,
    pub last_good: Option<LastGood>,
    pub work: Work,
    /// If a stack or a definition generates it.
    pub product: Option<Product>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    /// Nobody has asked for it since it changed.
    Unknown,
    Queued,
    Building,
    Writing,
    Ok,
    Failed,
    /// It bakes, but its files could not be written.
    Unwritten,
}

/// What a client gets while the newest text has errors.
pub(super) struct LastGood {
    pub content: Blob,
    pub generation: u64,
    /// In the graph only once a client has needed it.
    pub source: Option<Source>,
}

/// What workers did for an effect since it was last published.
#[derive(Default)]
pub(super) struct Work {
    pub compiled: Vec<blake3::Hash>,
    pub flavors: usize,
}

impl EffectId {
    pub fn output_path(&self) -> Arc<str> {
        if self.pack.is_empty() { self.resource.clone() } else { format!("{}/{}", self.pack, self.resource).into() }
    }
}

impl Entry {
    pub fn input(&self) -> SourceInput {
        SourceInput { name: self.file.name.clone(), content: self.file.content.clone(), rules: self.rules.clone() }
    }

    /// The output path without its extension, which all of the effect's files start with.
    pub fn output_stem(&self) -> &str {
        self.output_path.rsplit_once('.').map_or(&*self.output_path, |(stem, _)| stem)
    }

    pub fn needs_verifying(&self, is_suspect: bool) -> bool {
        match self.phase {
            Phase::Queued | Phase::Building => false,
            Phase::Ok | Phase::Writing => is_suspect,
            Phase::Unknown | Phase::Failed | Phase::Unwritten => true,
        }
    }
}

impl Session {
    /// Makes the effects at these resource paths match the project, and returns those that changed or are new.
    pub(super) fn reconcile(&mut self, mut resources: BTreeSet<Arc<str>>, noticed: Instant) -> Vec<EffectId> {
        let mut changed = self.regenerate(&mut resources, noticed);
        let generation = self.generation + 1;
        let mut last_rules: Option<Arc<Rules>> = None;
        let mut removed = FxHashSet::default();
        for resource in resources.into_iter().filter(|resource| SourceKind::of(resource) == Some(SourceKind::Effect)) {
            let mut wanted = self.files_by_pack(&resource);
            wanted
                .retain(|pack, _| !self.generated.claims(&EffectId { resource: resource.clone(), pack: pack.clone() }));
            let stale: Vec<EffectId> = self
                .ids_at(&resource)
                .filter(|id| !wanted.contains_key(&id.pack) && self.effects[id].product.is_none())
                .cloned()
                .collect();
            for id in stale {
                removed.insert(id.output_path().to_lowercase());
                self.remove(&id);
                self.generation = generation;
            }
            // Nearly all effects have the same rules.
            let rules = self.project().rules(&resource);
            let rules = last_rules.take().filter(|last| **last == rules).unwrap_or_else(|| Arc::new(rules));
            for (pack, file) in wanted {
                let id = EffectId { resource: resource.clone(), pack };
                if self.update(&id, file, &rules, generation, noticed) {
                    changed.push(id);
                }
            }
            last_rules = Some(rules);
            // The order of packs may have changed, and with it the effect that a client loads.
            self.touched.push(resource);
        }
        if !removed.is_empty() {
            // Where names ignore case, removing the old spelling of a renamed effect takes the files of the new one.
            for (id, entry) in
                self.effects.iter_mut().filter(|(_, entry)| removed.contains(&entry.output_path.to_lowercase()))
            {
                entry.phase = Phase::Unknown;
                changed.push(id.clone());
            }
        }
        changed
    }

    fn files_by_pack(&self, resource: &str) -> BTreeMap<Arc<str>, SourceFile> {
        let packs = self.project().packs.iter().filter(|_| !self.project().skips(resource));
        let usual_spelling = resource
            .rsplit_once('.')
            .filter(|(_, extension)| *extension != "fofx")
            .map(|(stem, _)| format!("{stem}.fofx"));
        let file_in = |pack| {
            let mut file = self.inventory.candidates(pack, resource).next()?.clone();
            if let Some(other) = usual_spelling.as_ref().and_then(|other| self.inventory.candidates(pack, other).next())
            {
                let message = format!("this effect's outputs would have the same names as those of {}", other.name);
                file.content =
                    Err(Arc::new(Report::on_file(Code::NameClash, &file.name, message, "rename one of the two")));
            }
            Some(file)
        };
        packs.filter_map(|pack| Some((pack.name.as_str().into(), file_in(pack)?))).collect()
    }

    /// The effect at a resource path in each pack that has one.
    pub fn ids_at<'a>(&'a self, resource: &'a Arc<str>) -> impl Iterator<Item = &'a EffectId> {
        let first = EffectId { resource: resource.clone(), pack: "".into() };
        self.effects.range(first..).map(|(id, _)| id).take_while(move |id| id.resource == *resource)
    }

    /// Whether the outputs need another look.
    pub(super) fn update(
        &mut self,
        id: &EffectId,
        file: SourceFile,
        rules: &Arc<Rules>,
        generation: u64,
        noticed: Instant,
    ) -> bool {
        let input = SourceInput { name: file.name.clone(), content: file.content.clone(), rules: rules.clone() };
        let Some(entry) = self.effects.get_mut(id) else {
            let entry = Entry {
                source: self.graph.add_source(input),
                file,
                rules: rules.clone(),
                output_path: id.output_path(),
                phase: Phase::Unknown,
                priority: Priority::Backlog,
                reports: Arc::default(),
                generation,
                changed_at: noticed,
                last_good: None,
                work: Work::default(),
                product: None,
            };
            self.effects.insert(id.clone(), entry);
            self.generation = generation;
            return true;
        };
        let (is_new_input, is_touched) = (entry.input() != input, entry.file.modified != file.modified);
        (entry.file, entry.rules) = (file, rules.clone());
        if is_new_input {
            self.graph.set_source(entry.source, input);
            self.jobs.abandon(id);
            (entry.generation, entry.reports, self.generation) = (generation, Arc::default(), generation);
        }
        if is_new_input || is_touched {
            (entry.phase, entry.changed_at) = (Phase::Unknown, noticed);
        }
        is_new_input || is_touched
    }

    pub(super) fn remove(&mut self, id: &EffectId) {
        let Some(entry) = self.effects.remove(id) else { return };
        let last_good = entry.last_good.as_ref().and_then(|it| it.source);
        [entry.source].into_iter().chain(last_good).for_each(|source| self.graph.remove_source(source));
        self.jobs.abandon(id);
        self.building.remove(id);
        self.writing.remove(&entry.output_path);
        self.touched.push(id.resource.clone());
        if entry.is_written(self.flavors()) {
            self.happenings.push(Happening::Removed(entry.output_path.clone()));
        }
        self.publisher.order(entry.output_path, Order::Remove);
    }

    /// The effects that have outputs on disk. The others are built only for the clients that ask.
    pub(super) fn written(&self) -> impl Iterator<Item = &Entry> {
        let flavors = self.flavors();
        self.effects.values().filter(move |entry| entry.is_written(flavors))
    }

    /// Deletes the outputs whose source went away while no fofxd was looking.
    pub(super) fn remove_orphans(&mut self) {
        let live: FxHashSet<&str> = self.written().map(|entry| &*entry.output_path).collect();
        let orphans: Vec<Arc<str>> = self.publisher.paths().filter(|path| !live.contains(&***path)).cloned().collect();
        orphans.into_iter().for_each(|path| self.publisher.order(path, Order::Remove));
    }
}
