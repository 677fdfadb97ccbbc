//! Makes the output folder match the graph, on background threads, one effect at a time in each.

mod files;
mod ledger;
mod staged;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use fofx_format::{Flavor, Output};
use hashlink::LinkedHashSet;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use self::files::Written;
pub use self::ledger::known_outputs;
use self::ledger::{Ledger, Record};
use crate::blob::Blob;
use crate::platform::folder::Folder;
use crate::project::{Project, SourceKind, runtime_out};
use crate::report::Report;
use crate::stamp::Stamp;

/// Starts the output path of an effect that goes to [`runtime_out`]. No resource's path starts with a dot.
pub const RUNTIME_PREFIX: &str = ".runtime/";

/// The folder that the effect at the output path `path` goes to, and its path in there.
pub fn locate<'a>(out: &'a Path, path: &'a str) -> (Cow<'a, Path>, &'a str) {
    path.strip_prefix(RUNTIME_PREFIX).map_or((out.into(), path), |rest| (runtime_out(out).into(), rest))
}

/// One version of an effect, ready to be written.
pub struct Plan {
    pub files: Vec<(Output, Blob)>,
    pub source_modified: SystemTime,
    /// Whether it has every flavor that the engine would write. If not, the copy is left stale and the engine bakes too.
    pub is_complete: bool,
    /// Whether someone has just saved it, so that it goes ahead of a backlog.
    pub is_urgent: bool,
    pub provenance: Provenance,
}

/// What a version was made from, and how.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    pub source: blake3::Hash,
    /// Covers everything else that the outputs and the warnings depend on.
    pub settings: blake3::Hash,
    pub render_state: blake3::Hash,
    /// The text of each pass's vertex and fragment stage.
    pub stages: Vec<[blake3::Hash; 2]>,
    pub warnings: Arc<[Report]>,
    /// What changed and what was done about it, as a sentence.
    pub story: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Details {
    pub provenance: Provenance,
    pub source_modified: SystemTime,
    pub written_at: SystemTime,
    /// How many of `files` got new bytes.
    pub written: usize,
    pub files: Vec<Published>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Published {
    output: Output,
    hash: blake3::Hash,
    stamp: Stamp,
}

impl Details {
    pub fn spirv_hashes(&self) -> Vec<blake3::Hash> {
        let is_spirv = |file: &&Published| matches!(file.output, Output::Stage { flavor: Flavor::Spv, .. });
        self.files.iter().filter(is_spirv).map(|file| file.hash).collect()
    }
}

pub enum Order {
    Write(Box<Plan>),
    /// The effect has errors: keep its outputs, but do not let them pass for fresh.
    Withhold {
        source_modified: SystemTime,
    },
    Remove,
}

/// An order that a background thread has carried out. Give it to [`Publisher::finish`].
pub struct Done {
    path: Arc<str>,
    order: Order,
    earlier: Option<Arc<Details>>,
    written: Result<Option<Written>>,
}

/// The outcome of an order.
pub struct Receipt {
    pub path: Arc<str>,
    /// How many files got new bytes.
    pub written: Result<usize>,
}

/// Another fofxd is writing to the output folder.
#[derive(Debug, thiserror::Error)]
#[error("another fofxd is writing to {}", .0.display())]
pub struct Busy(PathBuf);

pub struct Publisher {
    root: Arc<Path>,
    out: Arc<Path>,
    ledger: Ledger,
    /// Whether a stray `.fofx` in the output folder could be someone's source.
    guards_sources: bool,
    removals: LinkedHashSet<Arc<str>>,
    others: VecDeque<(Arc<str>, Order)>,
    in_flight: FxHashSet<Arc<str>>,
    /// Removals prune folders and may free a name that differs only in case, so they never run beside writes.
    is_removing: bool,
    on_done: Arc<dyn Fn(Done) + Send + Sync>,
}

impl Publisher {
    /// One that only knows what was published, and ignores orders.
    pub fn reader(project: &Project) -> Publisher {
        Publisher::new(project, Ledger::read(&project.root, &project.out), Arc::new(drop))
    }

    pub fn open(project: &Project, on_done: Arc<dyn Fn(Done) + Send + Sync>) -> Result<Publisher> {
        let ledger = open_ledger(&project.root, &project.out)?;
        // The scan leaves the output folder out, so sources in it would silently stop being sources.
        let is_among_sources =
            project.packs.iter().flat_map(|pack| &pack.inputs).any(|input| project.out.starts_with(&input.path));
        if is_among_sources && ledger.records().is_empty() {
            let files = walkdir::WalkDir::new(&project.out).into_iter().flatten();
            let mut effects =
                files.filter(|file| SourceKind::of(&file.file_name().to_string_lossy()) == Some(SourceKind::Effect));
            effects.try_for_each(|file| files::check_is_not_a_source(file.path()))?;
        }
        // The name of an output folder that is gone is free for sources again.
        for gone in known_outputs(&project.root).iter().filter(|out| out.starts_with(&project.root) && !out.exists()) {
            if let Ok(ledger) = open_ledger(&project.root, gone) {
                ledger.delete()?;
            }
        }
        Ok(Publisher::new(project, ledger, on_done))
    }

    fn new(project: &Project, ledger: Ledger, on_done: Arc<dyn Fn(Done) + Send + Sync>) -> Publisher {
        Publisher {
            root: project.root.as_path().into(),
            out: project.out.as_path().into(),
            ledger,
            guards_sources: project.fomain.is_none()
                || project.out != project.default_out
                || !project.out.parent().is_some_and(|outer| outer.starts_with(&project.root)),
            removals: LinkedHashSet::new(),
            others: VecDeque::new(),
            in_flight: FxHashSet::default(),
            is_removing: false,
            on_done,
        }
    }

    pub fn out(&self) -> &Path {
        &self.out
    }

    pub fn writes(&self) -> bool {
        self.ledger.is_writable()
    }

    /// The effects that have files in the folder.
    pub fn paths(&self) -> impl Iterator<Item = &Arc<str>> {
        self.ledger.records().keys()
    }

    /// What was last published for the effect at `path`.
    pub fn details(&self, path: &str) -> Option<&Arc<Details>> {
        self.ledger.records().get(path)?.details.as_ref()
    }

    /// Whether every file is still as it was left.
    pub fn is_intact(&self, path: &str, details: &Details) -> bool {
        let (out, path) = locate(&self.out, path);
        let (folder, name) = (fofx_format::path::folder(path), fofx_format::path::file_name(path));
        Folder::open(&out.join(folder)).is_ok_and(|folder| {
            details.files.iter().all(|file| folder.stamp(&file.output.path(name)) == Some(file.stamp))
        })
    }

    /// The last good source, from its copy in the folder.
    pub fn published_source(&self, path: &str) -> Option<Blob> {
        let recorded = self.details(path)?.files.last()?.hash;
        let (out, path) = locate(&self.out, path);
        Some(Blob::new(std::fs::read(out.join(path)).ok()?)).filter(|copy| copy.hash() == recorded)
    }

    pub fn waiting(&self) -> usize {
        self.others.len()
    }

    pub fn is_writing(&self) -> bool {
        !self.in_flight.is_empty()
    }

    pub fn is_idle(&self) -> bool {
        self.in_flight.is_empty() && self.removals.is_empty() && self.others.is_empty()
    }

    /// Whether an order for `path` is not done yet.
    pub fn is_pending(&self, path: &str) -> bool {
        self.in_flight.contains(path)
            || self.others.iter().any(|(queued, _)| **queued == *path)
            || self.removals.contains(path)
    }

    /// Whether the files at `path` may be about to change. Where names ignore case, a removal of another path can take them.
    pub fn may_change(&self, path: &str) -> bool {
        !self.removals.is_empty() || (self.is_removing && self.is_writing()) || self.is_pending(path)
    }

    /// Queues an order, which [`Publisher::dispatch`] starts.
    pub fn order(&mut self, path: Arc<str>, order: Order) {
        let has_files = self.ledger.records().contains_key(&path);
        match order {
            _ if !self.writes() => {}
            Order::Withhold { .. } => self.others.extend(has_files.then_some((path, order))),
            Order::Remove | Order::Write(_) => {
                self.others.retain(|(queued, _)| *queued != path);
                match &order {
                    Order::Remove => drop(self.removals.insert(path)),
                    Order::Write(plan) if plan.is_urgent => self.others.push_front((path, order)),
                    _ => self.others.push_back((path, order)),
                }
            }
        }
    }

    pub fn dispatch(&mut self, at_once: usize) {
        while self.in_flight.len() < at_once {
            let is_removal = !self.removals.is_empty();
            if is_removal != self.is_removing && !self.in_flight.is_empty() {
                return;
            }
            self.is_removing = is_removal;
            let next = match is_removal {
                true if self.removals.front().is_some_and(|path| self.in_flight.contains(path)) => None,
                true => self.removals.pop_front().map(|path| (path, Order::Remove)),
                false => self
                    .others
                    .iter()
                    .position(|(path, _)| !self.in_flight.contains(path))
                    .and_then(|at| self.others.remove(at)),
            };
            let Some((path, order)) = next else { return };
            self.start(path, order);
        }
    }

    fn start(&mut self, path: Arc<str>, order: Order) {
        let before = self.ledger.records().get(&path).cloned().unwrap_or_default();
        let claimed = if let Order::Write(plan) = &order { self.claim(&path, plan, &before) } else { Ok(()) };
        self.in_flight.insert(path.clone());
        let (root, out, on_done) = (self.root.clone(), self.out.clone(), self.on_done.clone());
        rayon::spawn(move || {
            let _span = tracing::info_span!("publish", effect = &*path).entered();
            let (folder, place) = locate(&out, &path);
            let written = claimed.and_then(|()| match &order {
                Order::Write(plan) => files::write(&root, &folder, place, plan, &before).map(Some),
                Order::Withhold { source_modified } => {
                    files::withhold(&folder, place, *source_modified, &before).map(|()| None)
                }
                Order::Remove => files::remove_all(&folder, place, &before).map(|_| None),
            });
            on_done(Done { path, order, earlier: before.details, written });
        });
    }

    fn claim(&mut self, path: &Arc<str>, plan: &Plan, before: &Record) -> Result<()> {
        if before.owned.is_empty() {
            let (out, path) = locate(&self.out, path);
            let copy = out.join(path);
            let is_behind_link = || dunce::canonicalize(&copy).is_ok_and(|real| real != copy);
            files::check_is_not_a_source(&copy)
                .or_else(|fault| if self.guards_sources || is_behind_link() { Err(fault) } else { Ok(()) })?;
        }
        let mut owned: Vec<Output> =
            plan.files.iter().map(|(output, _)| *output).chain(before.owned.iter().copied()).collect();
        owned.sort();
        owned.dedup();
        self.record(path, Record { owned, details: None })
    }

    fn record(&mut self, path: &Arc<str>, record: Record) -> Result<()> {
        self.ledger.set(path, record).context("cannot update the list of outputs in .fofxd")
    }

    pub fn finish(&mut self, done: Done) -> Receipt {
        let Done { path, order, earlier, written } = done;
        self.in_flight.remove(&path);
        let written = written.and_then(|written| match (order, written) {
            (Order::Write(plan), Some(Written { files, count })) => {
                let owned = files.iter().map(|file| file.output).collect();
                let (provenance, source_modified) = (plan.provenance, plan.source_modified);
                // A bake that comes during a write checks the same version again, which is no rebuild to tell of.
                let is_same_version = |it: &Arc<Details>| {
                    (it.provenance.source, it.provenance.settings, it.source_modified)
                        == (provenance.source, provenance.settings, source_modified)
                };
                let details = match earlier.filter(|it| count == 0 && is_same_version(it)) {
                    Some(it) => Details { provenance: it.provenance.clone(), files, ..*it },
                    None => {
                        Details { provenance, source_modified, written_at: SystemTime::now(), written: count, files }
                    }
                };
                self.record(&path, Record { owned, details: Some(Arc::new(details)) }).map(|()| count)
            }
            (Order::Remove, _) => self.record(&path, Record::default()).map(|()| 0),
            _ => Ok(0),
        });
        Receipt { path, written }
    }
}

fn open_ledger(root: &Path, out: &Path) -> Result<Ledger> {
    Ok(Ledger::open(root, out)
        .context("cannot open the list of outputs in .fofxd")?
        .ok_or_else(|| Busy(out.to_owned()))?)
}

/// Deletes every file that fofxd wrote to `out`, and returns how many there were.
pub fn clean(root: &Path, out: &Path) -> Result<usize> {
    let ledger = open_ledger(root, out)?;
    let count = ledger
        .records()
        .iter()
        .map(|(path, record)| {
            let (folder, path) = locate(out, path);
            files::remove_all(&folder, path, record)
        })
        .sum::<Result<usize>>()?;
    let _ = [out, &runtime_out(out)].map(std::fs::remove_dir);
    ledger.delete()?;
    Ok(count)
}
