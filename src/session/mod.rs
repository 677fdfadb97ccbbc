//! Drives the graph: takes changes from the project, has workers run what the graph waits for, and hands what is done
//! to the publisher. One-shot commands, the daemon and the language server each run one of these in their own loop.

mod build;
mod editor;
mod effects;
mod generated;
mod jobs;
mod one_shot;
mod story;
mod summary;
mod view;

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use fofx_format::{Flavor, FlavorSet};
use rustc_hash::FxHashSet;

pub use self::editor::Depth;
pub use self::effects::EffectId;
use self::effects::Entry;
use self::generated::Generated;
use self::jobs::Jobs;
pub use self::one_shot::OneShot;
pub use self::summary::{Counts, Happening, Summary, Totals};
pub use self::view::View;
use crate::graph::Graph;
use crate::pace::Pace;
use crate::project::inventory::{Changes, Inventory};
use crate::project::{Observer, Overrides, Project};
use crate::publish::{self, Publisher};
use crate::state::StateFolder;
use crate::store::Store;
use crate::workers::hlsl::HlslCompiler;
use crate::workers::{Finished, Pool, Priority};

/// More changed files than this at once are a checkout, not a save.
const MAX_URGENT_CHANGES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Mode {
    Bake,
    /// Writes no outputs.
    Check,
    /// Writes nothing at all, and leaves the store on disk to others: the text may be unsaved.
    Editor,
}

/// What background threads report. Give each to [`Session::handle`].
pub enum Event {
    Built(Vec<Finished>),
    Published(publish::Done),
}

pub type Notify = Arc<dyn Fn(Event) + Send + Sync>;

pub struct Session {
    inventory: Inventory,
    graph: Graph,
    jobs: Jobs,
    publisher: Publisher,
    pace: Pace,
    notify: Notify,
    effects: BTreeMap<EffectId, Entry>,
    generated: Generated,
    /// Effects to step as soon as possible: just saved, or a job of theirs is done.
    ready: VecDeque<EffectId>,
    backlog: VecDeque<EffectId>,
    building: FxHashSet<EffectId>,
    /// The effects whose outputs are being written, by output path.
    writing: BTreeMap<Arc<str>, EffectId>,
    /// Why an effect's files could not be written or deleted, by output path.
    write_faults: BTreeMap<Arc<str>, String>,
    /// What a `bake` wants beyond the project's flavors.
    extra_flavors: FlavorSet,
    hlsl_fault: Option<String>,
    /// Why the configured output folder is not in use.
    out_fault: Option<String>,
    holds_writes: bool,
    generation: u64,
    totals: Totals,
    /// The resource paths that may look different to a client now.
    touched: Vec<Arc<str>>,
    happenings: Vec<Happening>,
}

impl Session {
    /// Reads the project. Nothing is built before [`Session::verify`] or [`Session::view`] asks for it.
    pub fn open(
        root: &Path,
        overrides: Overrides,
        mode: Mode,
        pace: Pace,
        notify: Notify,
        observer: Observer,
    ) -> Result<Session> {
        let _span = tracing::info_span!("read the project").entered();
        let state = StateFolder::of(root);
        let create = || state.create().with_context(|| format!("cannot create {}", state.path().display()));
        let open_state = |project: &Project| match mode {
            Mode::Bake => create().and_then(|()| Ok((true, open_publisher(project, &notify)?))),
            Mode::Check => Ok((create().is_ok(), Publisher::reader(project))),
            Mode::Editor => Ok((false, Publisher::reader(project))),
        };
        let (inventory, opened) = Inventory::load(root, overrides, publish::known_outputs, observer, open_state)?;
        let (project, (has_state, publisher)) = (&inventory.project, opened?);
        let store = Store::new(has_state.then(|| state.store()), project.config.store.size_bytes());
        let on_built = notify.clone();
        let mut session = Session {
            graph: Graph::new(store),
            jobs: Jobs::new(Pool::new(pace, move |finished| on_built(Event::Built(finished)))),
            inventory,
            publisher,
            pace,
            notify,
            effects: BTreeMap::new(),
            generated: Generated::default(),
            ready: VecDeque::new(),
            backlog: VecDeque::new(),
            building: FxHashSet::default(),
            writing: BTreeMap::new(),
            write_faults: BTreeMap::new(),
            extra_flavors: FlavorSet::default(),
            hlsl_fault: None,
            out_fault: None,
            holds_writes: false,
            generation: 1,
            totals: Totals::default(),
            touched: Vec::new(),
            happenings: Vec::new(),
        };
        session.find_hlsl_compiler_if_needed();
        session.reconcile(session.inventory.resources(), Instant::now());
        Ok(session)
    }

    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    pub fn project(&self) -> &Project {
        &self.inventory.project
    }

    /// Rises with every change to an effect's text or settings.
    pub fn generation(&self) -> u64 {
        self.generation
    }

    /// Gets ready for edits, which a one-shot command has no need of.
    pub fn keep_warm(&mut self) {
        self.jobs.pool().keep_warm();
        self.graph.store().prepare();
    }

    pub fn store(&self) -> std::sync::MutexGuard<'_, Store> {
        self.graph.store()
    }

    /// Reads the files at `paths` again.
    pub fn refresh(&mut self, paths: &[PathBuf], observer: Observer) {
        self.apply(|inventory| inventory.refresh(paths, observer));
    }

    /// Reads the whole project again.
    pub fn rescan(&mut self, observer: Observer) {
        self.apply(|inventory| inventory.rescan(observer));
    }

    fn apply(&mut self, update: impl FnOnce(&mut Inventory) -> Changes) {
        let shared_settings = |project: &Project| (project.flavors, project.engine_flavors, project.hlsl_compiler());
        let (noticed, before) = (Instant::now(), shared_settings(self.project()));
        let changes = update(&mut self.inventory);
        let changed = self.reconcile(changes.resources, noticed);
        let priority = if changed.len() <= MAX_URGENT_CHANGES { Priority::Urgent } else { Priority::Backlog };
        self.queue_stale(changed, priority);
        if changes.project {
            self.store().set_limit(self.project().config.store.size_bytes());
            if before != shared_settings(self.project()) {
                self.find_hlsl_compiler_if_needed();
                self.verify(None);
            }
        }
    }

    /// Queues whatever is not up to date on disk, among `suspects` (output paths of effects) or among all effects.
    pub fn verify(&mut self, suspects: Option<&FxHashSet<String>>) {
        let _span = tracing::info_span!("verify outputs").entered();
        // Nobody watches the runtime's folder.
        let is_suspect = |entry: &Entry| {
            entry.output_path.starts_with(publish::RUNTIME_PREFIX)
                || suspects.is_none_or(|paths| paths.contains(entry.output_stem()))
        };
        self.queue_unsettled(is_suspect);
        if suspects.is_none() {
            self.remove_orphans();
            self.distrust_setters();
        }
    }

    /// Queues what has failed or was never looked at, and leaves the outputs of all else as they are.
    pub fn retry_failed(&mut self) {
        self.queue_unsettled(|_| false);
    }

    fn queue_unsettled(&mut self, is_suspect: impl Fn(&Entry) -> bool) {
        let ids = self.effects.iter().filter(|(_, entry)| entry.needs_verifying(is_suspect(entry)));
        self.queue_stale(ids.map(|(id, _)| id.clone()).collect(), Priority::Backlog);
    }

    /// Gives another try to all that failed for a reason outside the sources, and also writes `extra_flavors` from now on.
    pub fn prepare_bake(&mut self, extra_flavors: FlavorSet) {
        let before = self.shared_settings();
        self.extra_flavors = extra_flavors;
        self.find_hlsl_compiler_if_needed();
        self.graph.forget_passing_failures();
        self.retry_generation();
        self.retry_writes();
        if before != self.shared_settings() {
            self.verify(None);
        }
    }

    /// Goes back to the project's flavors. The extra files stay until their effect is written again. False if there were none.
    pub fn end_bake(&mut self) -> bool {
        let had_extra = std::mem::take(&mut self.extra_flavors) != FlavorSet::default();
        self.hlsl_fault.take_if(|_| !self.inventory.project.flavors.contains(Flavor::Dxbc));
        had_extra
    }

    /// The flavors that can be written now.
    fn flavors(&self) -> FlavorSet {
        let wanted = self.project().flavors.union(self.extra_flavors);
        if self.graph.hlsl_compiler().is_some() { wanted } else { wanted.without(Flavor::Dxbc) }
    }

    /// A hash of the settings that bear on every effect.
    fn shared_settings(&self) -> blake3::Hash {
        let compiler = self.graph.hlsl_compiler().filter(|_| self.flavors().contains(Flavor::Dxbc));
        crate::blob::key(&(self.flavors(), self.project().engine_flavors, compiler))
    }

    fn find_hlsl_compiler_if_needed(&mut self) {
        self.hlsl_fault = self.require(self.project().flavors.union(self.extra_flavors)).err();
    }

    /// Finds the tools that `flavors` need. The error says how to get them.
    pub fn require(&mut self, flavors: FlavorSet) -> Result<(), String> {
        if !flavors.contains(Flavor::Dxbc) {
            return Ok(());
        }
        let found = HlslCompiler::find(self.project().hlsl_compiler().as_deref());
        self.graph.set_hlsl_compiler(found.clone().ok());
        found.map(drop)
    }

    /// While this is on, nothing is written to the output folder. Clients are still served.
    pub fn hold_writes(&mut self, hold: bool) {
        self.holds_writes = hold;
    }

    pub fn take_touched(&mut self) -> Vec<Arc<str>> {
        std::mem::take(&mut self.touched)
    }

    pub fn take_happenings(&mut self) -> Vec<Happening> {
        std::mem::take(&mut self.happenings)
    }
}

fn open_publisher(project: &Project, notify: &Notify) -> Result<Publisher> {
    let notify = notify.clone();
    Publisher::open(project, Arc::new(move |done| notify(Event::Published(done))))
}
