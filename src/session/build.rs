//! Moves effects from queued to published, a few at a time, so that the loop around it stays responsive.

use std::sync::Arc;

use fofx_format::{Flavor, FlavorSet};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::effects::{Entry, LastGood, Phase};
use super::summary::Happening;
use super::{EffectId, Event, Session, open_publisher};
use crate::blob::{self, Blob};
use crate::graph::{Bundle, Outcome};
use crate::publish::{Details, Order, Plan, Receipt};
use crate::report::Report;
use crate::workers::{Budget, Finished, Op, Outlook, Priority, Task, Yield};

/// Few enough that their values stay in the graph until they are written.
const MAX_BUILDING: usize = 256;
const STARTS_PER_TURN: usize = 4;

impl Session {
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Built(finished) => finished.into_iter().for_each(|job| self.on_built(job)),
            Event::Published(done) => {
                let receipt = self.publisher.finish(done);
                self.on_published(receipt);
            }
        }
    }

    /// Does a bounded amount of work.
    pub fn advance(&mut self) {
        self.follow_out();
        while let Some(id) = self.ready.pop_front() {
            self.step(&id);
        }
        for _ in 0..STARTS_PER_TURN {
            let Some(id) = self.can_start().then(|| self.backlog.pop_front()).flatten() else { break };
            self.step(&id);
        }
        self.settle_generated_files();
        self.jobs.cancel_abandoned();
        self.graph.trim();
        if !self.holds_writes {
            self.publisher.dispatch(self.pace.writing);
        }
    }

    /// Whether [`Session::advance`] has more to do without a new event.
    pub fn has_work(&self) -> bool {
        !self.ready.is_empty() || (!self.backlog.is_empty() && self.can_start())
    }

    /// Whether all that is left is to finish one effect.
    pub fn has_only_a_save(&self) -> bool {
        self.backlog.is_empty() && self.building.len() == 1
    }

    pub fn is_settled(&self) -> bool {
        self.ready.is_empty() && self.backlog.is_empty() && self.building.is_empty() && self.publisher.is_idle()
    }

    /// Whether a background thread is changing the output folder right now.
    pub fn is_writing(&self) -> bool {
        self.publisher.is_writing()
    }

    fn can_start(&self) -> bool {
        self.building.len() < MAX_BUILDING.min(self.pace.building_per_core * self.jobs.pool().cores())
            && self.publisher.waiting() < self.pace.waiting_to_write
    }

    /// Moves to the output folder that the configuration names now. The files in the old one stay.
    fn follow_out(&mut self) {
        if self.publisher.out() == self.project().out {
            self.out_fault = None;
        } else if self.publisher.writes() && self.publisher.is_idle() && self.out_fault.is_none() {
            match open_publisher(self.project(), &self.notify) {
                Ok(publisher) => {
                    (self.publisher, self.write_faults) = (publisher, Default::default());
                    self.verify(None);
                }
                Err(error) => self.out_fault = Some(format!("{error:#}")),
            }
        }
    }

    pub fn has_write_faults(&self) -> bool {
        !self.write_faults.is_empty() || self.out_fault.is_some()
    }

    /// Tries again what a full disk, a locked file or a missing permission stopped.
    pub fn retry_writes(&mut self) {
        if self.has_write_faults() {
            self.out_fault = None;
            let unwritten = self.effects.iter().filter(|(_, entry)| entry.phase == Phase::Unwritten);
            self.queue_stale(unwritten.map(|(id, _)| id.clone()).collect(), Priority::Backlog);
            self.remove_orphans();
        }
    }

    /// Queues those of `ids` whose published version is not the current one. The others need no graph and no store.
    pub(super) fn queue_stale(&mut self, mut ids: Vec<EffectId>, priority: Priority) {
        ids.retain(|id| self.prepare_generated(id, priority));
        let (shared, publisher, effects) = (self.shared_settings(), &self.publisher, &self.effects);
        let current_details = |entry: &Entry| -> Option<Arc<Details>> {
            let details = publisher.details(&entry.output_path)?;
            let made_from = &details.provenance;
            let is_same = !entry.is_drafting()
                && entry.file.content.as_ref().is_ok_and(|it| it.hash() == made_from.source)
                && settings(entry, shared) == made_from.settings;
            let is_on_disk =
                || details.source_modified == entry.file.modified && publisher.is_intact(&entry.output_path, details);
            (is_same && !publisher.may_change(&entry.output_path) && (!publisher.writes() || is_on_disk()))
                .then(|| details.clone())
        };
        let checked: Vec<_> =
            ids.into_par_iter().with_min_len(32).map(|id| (effects.get(&id).and_then(current_details), id)).collect();
        let mut backlog = Vec::new();
        for (details, id) in checked {
            let Some(entry) = self.effects.get_mut(&id) else { continue };
            self.building.remove(&id);
            match details {
                Some(details) => {
                    entry.phase = Phase::Ok;
                    self.write_faults.remove(&entry.output_path);
                    self.accept(&id, details.provenance.warnings.clone());
                }
                None => {
                    (entry.phase, entry.priority) = (Phase::Queued, priority);
                    match priority {
                        Priority::Urgent => self.ready.push_back(id),
                        Priority::Backlog => backlog.push(id),
                    }
                }
            }
        }
        self.backlog.extend(alternate_folders(backlog));
    }

    fn step(&mut self, id: &EffectId) {
        if !self.effects.get(id).is_some_and(|it| matches!(it.phase, Phase::Queued | Phase::Building)) {
            return;
        }
        let (flavors, drafted) = (self.flavors(), self.finish_draft(id));
        let Some(entry) = self.effects.get_mut(id) else { return };
        let flavors = entry.written_flavors(flavors);
        let _span = tracing::info_span!("query", effect = &*entry.output_path).entered();
        self.building.remove(id);
        match drafted.map_or_else(Outcome::Pending, |_| self.graph.outcome(entry.source, flavors)) {
            Outcome::Pending(tasks) => {
                entry.phase = Phase::Building;
                self.building.insert(id.clone());
                self.request(id, tasks);
            }
            Outcome::Failed(reports) => {
                if entry.last_good.is_none() {
                    let content = self.publisher.published_source(&entry.output_path);
                    entry.last_good = content.map(|content| LastGood { content, generation: 0, source: None });
                }
                if entry.reports != reports {
                    self.happenings.push(Happening::Failed(entry.output_path.clone(), entry.locate(&reports)));
                }
                (entry.phase, entry.reports, entry.work) = (Phase::Failed, reports, Default::default());
                self.touched.push(id.resource.clone());
                self.write_faults.remove(&entry.output_path);
                // A generated file keeps its last good text, so its outputs are still those of that file.
                if entry.product.is_none() {
                    self.publisher
                        .order(entry.output_path.clone(), Order::Withhold { source_modified: entry.file.modified });
                }
            }
            Outcome::Baked(bundle) => {
                entry.phase = if self.publisher.writes() { Phase::Writing } else { Phase::Ok };
                self.accept(id, bundle.warnings.clone());
                if self.publisher.writes() {
                    self.publish(id, bundle, flavors);
                }
            }
        }
    }

    pub(super) fn request(&mut self, id: &EffectId, tasks: Vec<Task>) {
        self.submit(id, tasks, None);
    }

    /// As [`Session::request`], for a client that wants `flavors` in the end.
    pub(super) fn request_for_client(&mut self, id: &EffectId, tasks: Vec<Task>, flavors: FlavorSet) {
        let entry = &self.effects[id];
        // Only the published `spv` files tell whether an edit has changed the code.
        let is_foreseeable = entry.priority == Priority::Urgent && self.flavors().contains(Flavor::Spv);
        let published = self.publisher.details(&entry.output_path).filter(|_| is_foreseeable);
        self.submit(id, tasks, published.map(|details| Outlook { flavors, known: details.spirv_hashes() }));
    }

    fn submit(&mut self, id: &EffectId, tasks: Vec<Task>, outlook: Option<Outlook>) {
        let limits = &self.project().config.compile;
        let budget = Budget { seconds: limits.seconds(), memory_mb: limits.memory_mb() };
        self.jobs.request(id, tasks, self.effects[id].priority, budget, outlook);
    }

    /// Notes that the effect's current text bakes.
    fn accept(&mut self, id: &EffectId, warnings: Arc<[Report]>) {
        self.write_generated(id);
        let Some(entry) = self.effects.get_mut(id) else { return };
        let had_errors = std::mem::replace(&mut entry.reports, warnings).iter().any(Report::is_error);
        // A client whose own flavor failed waits to hear whether there is a last good version.
        if had_errors || entry.last_good.is_none() {
            self.touched.push(id.resource.clone());
        }
        let current = entry.file.content.clone().ok().map(|content| LastGood {
            content,
            generation: entry.generation,
            source: None,
        });
        if let Some(source) = std::mem::replace(&mut entry.last_good, current).and_then(|it| it.source) {
            self.graph.remove_source(source);
        }
    }

    fn publish(&mut self, id: &EffectId, bundle: Bundle, flavors: FlavorSet) {
        let entry = &self.effects[id];
        let provenance = self.provenance(entry, self.settings(entry), bundle.warnings);
        // Outside an engine project nothing says which of its two Direct3D flavors the engine loads.
        let has_either = self.project().fomain.is_none() && flavors.contains(Flavor::Dxbc);
        let is_complete = entry.is_for_runtime()
            || if has_either { flavors.with(Flavor::Hlsl) } else { flavors }.includes(self.project().engine_flavors);
        let is_urgent = entry.priority == Priority::Urgent;
        let plan =
            Plan { files: bundle.files, source_modified: entry.file.modified, is_complete, is_urgent, provenance };
        let path = entry.output_path.clone();
        self.effects.entry(id.clone()).and_modify(|entry| entry.work = Default::default());
        self.writing.insert(path.clone(), id.clone());
        self.publisher.order(path, Order::Write(Box::new(plan)));
    }

    pub(super) fn settings(&self, entry: &Entry) -> blake3::Hash {
        settings(entry, self.shared_settings())
    }

    fn on_built(&mut self, finished: Finished) {
        let Some(job) = self.jobs.finish(finished.job) else { return };
        let Yield { artifacts, foreseen } = finished.made;
        let compiled: Vec<&Blob> =
            job.tasks.iter().filter(|task| matches!(task.op, Op::Compile(_))).map(|task| &task.input).collect();
        let flavors = job.tasks.len() - compiled.len() + foreseen.len();
        self.totals.stages_compiled += compiled.len();
        self.totals.flavors_built += flavors;
        if let Some(entry) = job.waiters.first().and_then(|id| self.effects.get_mut(id)) {
            entry.work.compiled.extend(compiled.iter().map(|text| text.hash()));
            entry.work.flavors += flavors;
        }
        self.graph.deliver(job.tasks.iter().map(|task| task.key).zip(artifacts).chain(foreseen));
        self.touched.extend(job.waiters.iter().map(|id| id.resource.clone()));
        // An effect's jobs often come back together, and one step takes in all of them.
        for id in job.waiters.into_iter().filter(|id| self.building.contains(id)) {
            if self.ready.back() != Some(&id) {
                self.ready.push_back(id);
            }
        }
    }

    fn on_published(&mut self, receipt: Receipt) {
        let Receipt { path, written } = receipt;
        let fault = written.map(|count| self.totals.files_written += count).err().map(|error| format!("{error:#}"));
        let earlier_fault = match &fault {
            Some(fault) => self.write_faults.insert(path.clone(), fault.clone()),
            None => self.write_faults.remove(&path),
        };
        self.happenings.extend(fault.clone().filter(|_| fault != earlier_fault).map(Happening::Unwritten));
        if self.publisher.is_pending(&path) {
            return;
        }
        let entry = self.writing.remove(&path).and_then(|id| self.effects.get_mut(&id));
        let Some(entry) = entry.filter(|entry| entry.phase == Phase::Writing) else { return };
        entry.phase = if fault.is_some() { Phase::Unwritten } else { Phase::Ok };
        if let Some(details) = self.publisher.details(&path) {
            self.totals.effects_published += 1;
            self.happenings.push(Happening::Published(path, details.clone(), entry.changed_at.elapsed()));
        }
    }
}

fn settings(entry: &Entry, shared: blake3::Hash) -> blake3::Hash {
    blob::key(&(shared, &entry.file.name, &entry.rules))
}

/// File systems lock a folder to add a file to it, so effects that are written side by side should be in different ones.
fn alternate_folders(ids: Vec<EffectId>) -> impl Iterator<Item = EffectId> {
    let mut seen: FxHashMap<&str, usize> = FxHashMap::default();
    let place_in_folder = |id| {
        let count = seen.entry(fofx_format::path::folder(id)).or_default();
        *count += 1;
        *count
    };
    let places: Vec<usize> = ids.iter().map(|id| &*id.resource).map(place_in_folder).collect();
    let mut placed: Vec<_> = places.into_iter().zip(ids).collect();
    placed.sort_by_key(|(place, _)| *place);
    placed.into_iter().map(|(_, id)| id)
}
