//! What a session has to tell people.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Session;
use super::effects::Phase;
use crate::publish::{Details, RUNTIME_PREFIX};
use crate::report::Report;
use crate::words::count;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    pub total: usize,
    pub ok: usize,
    pub failed: usize,
    pub pending: usize,
}

/// Real work only: what the store had, and files that were only touched, do not count.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Totals {
    pub stages_compiled: usize,
    pub flavors_built: usize,
    pub files_written: usize,
    pub effects_published: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub effects: Counts,
    pub totals: Totals,
    pub diagnostics: Vec<Report>,
    /// Faults of the configuration or the machine, and not of any effect.
    pub problems: Vec<String>,
}

/// For the log. Each names an effect by its output path.
pub enum Happening {
    /// Holds the time since the change was noticed.
    Published(Arc<str>, Arc<Details>, Duration),
    Failed(Arc<str>, Arc<[Report]>),
    Removed(Arc<str>),
    Unwritten(String),
}

impl Totals {
    pub fn since(self, earlier: Totals) -> Totals {
        Totals {
            stages_compiled: self.stages_compiled - earlier.stages_compiled,
            flavors_built: self.flavors_built - earlier.flavors_built,
            files_written: self.files_written - earlier.files_written,
            effects_published: self.effects_published - earlier.effects_published,
        }
    }
}

impl Session {
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for entry in self.written() {
            counts.total += 1;
            *match entry.phase {
                Phase::Ok => &mut counts.ok,
                Phase::Failed | Phase::Unwritten => &mut counts.failed,
                Phase::Unknown | Phase::Queued | Phase::Building | Phase::Writing => &mut counts.pending,
            } += 1;
        }
        counts
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    pub fn summary(&self) -> Summary {
        let mut diagnostics = self.inventory.notes();
        let with_reports = self.written().filter(|entry| !entry.reports.is_empty() || entry.product.is_some());
        diagnostics.extend(with_reports.flat_map(|entry| entry.locate(&entry.reports).to_vec()));
        diagnostics.extend(self.generation_notes());
        // A source that feeds two packs has its faults once.
        diagnostics.sort_by(|a, b| (&a.file, a.region, &a.message).cmp(&(&b.file, b.region, &b.message)));
        diagnostics.dedup();
        let write_fault = self.write_faults.values().next().map(|first| match self.write_faults.len() - 1 {
            0 => first.clone(),
            others => format!("{first} (and {} like it)", count(others, "more effect")),
        });
        let problems = [self.inventory.fault.clone(), self.out_fault.clone(), self.hlsl_fault.clone(), write_fault];
        Summary {
            effects: self.counts(),
            totals: self.totals,
            diagnostics,
            problems: problems.into_iter().flatten().collect(),
        }
    }

    /// How often each query of the graph has run.
    pub fn executions(&self) -> BTreeMap<String, u64> {
        self.graph.executions()
    }

    pub fn workers(&self) -> usize {
        self.jobs.pool().workers()
    }

    pub fn effects_by_pack(&self) -> FxHashMap<&str, usize> {
        let (flavors, mut counts) = (self.flavors(), FxHashMap::default());
        for (id, _) in self.effects.iter().filter(|(_, entry)| entry.is_written(flavors)) {
            *counts.entry(&*id.pack).or_default() += 1;
        }
        counts
    }

    /// The output folder, and the folders in it that hold our files or lead to them.
    pub fn output_folders(&self) -> Vec<PathBuf> {
        let paths = self.publisher.paths().filter(|path| !path.starts_with(RUNTIME_PREFIX));
        let parents: FxHashSet<&str> = paths.filter_map(|path| Some(&path[..=path.rfind('/')?])).collect();
        let folders: BTreeSet<&str> =
            parents.into_iter().flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..at])).collect();
        [self.publisher.out().to_owned()]
            .into_iter()
            .chain(folders.into_iter().map(|it| self.publisher.out().join(it)))
            .collect()
    }
}
