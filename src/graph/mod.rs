//! The salsa graph: source, parse, link, reflect, flavor.
//!
//! No query blocks. One that needs a compiler asks the store; on a miss it answers [`Stop::Pending`] with the tasks
//! that it needs. The caller has those run, hands the artifacts to [`Graph::deliver`], and asks again. So the graph lives
//! on one thread, an edit never waits for a compile, and nothing has to be cancelled.

pub mod authoring;
mod db;
mod diagnose;
mod queries;

use std::collections::BTreeMap;
use std::sync::Arc;

use fofx_authoring::param::Live;
use fofx_format::{Effect, FlavorSet, Output, Usage};
use salsa::{Database as _, Setter};

use self::db::{Database, Db};
pub use self::queries::Source;
use self::queries::{Stop, Toolchain};
use crate::blob::{self, Blob};
use crate::project::Rules;
use crate::report::Report;
use crate::store::{Durability, Key, Store};
use crate::workers::hlsl::HlslCompiler;
use crate::workers::{Artifact, Task};

pub struct Graph {
    db: Database,
    toolchain: Toolchain,
    /// salsa never frees an input, so those of removed effects are used again.
    spare_sources: Vec<Source>,
}

/// What an effect is built from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceInput {
    /// What messages call the file.
    pub name: Arc<str>,
    pub content: Result<Blob, Arc<Report>>,
    pub rules: Arc<Rules>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    Pending(Vec<Task>),
    Failed(Arc<[Report]>),
    Baked(Bundle),
}

/// Everything of one effect, in the flavors that were asked for.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// In the order of writing.
    pub files: Vec<(Output, Blob)>,
    pub warnings: Arc<[Report]>,
    pub usage: Usage,
    /// The live ones of a generated effect. The session fills them in.
    pub parameters: Vec<Live>,
}

impl Graph {
    pub fn new(store: Store) -> Graph {
        let db = Database::new(store);
        Graph { toolchain: Toolchain::new(&db, None), db, spare_sources: Vec::new() }
    }

    pub fn add_source(&mut self, input: SourceInput) -> Source {
        let Some(source) = self.spare_sources.pop() else {
            return Source::new(&self.db, input.name, input.content, input.rules, self.toolchain);
        };
        self.set_source(source, input);
        source
    }

    pub fn set_source(&mut self, source: Source, input: SourceInput) {
        // A setter invalidates even when the value is the same.
        if *source.name(&self.db) != input.name {
            source.set_name(&mut self.db).to(input.name);
        }
        if *source.content(&self.db) != input.content {
            let _ = source.set_content(&mut self.db).to(input.content);
        }
        if *source.rules(&self.db) != input.rules {
            source.set_rules(&mut self.db).to(input.rules);
        }
    }

    pub fn remove_source(&mut self, source: Source) {
        self.spare_sources.push(source);
    }

    pub fn hlsl_compiler(&self) -> Option<&HlslCompiler> {
        self.toolchain.hlsl_compiler(&self.db).as_ref()
    }

    pub fn set_hlsl_compiler(&mut self, compiler: Option<HlslCompiler>) {
        if self.hlsl_compiler() != compiler.as_ref() {
            self.toolchain.set_hlsl_compiler(&mut self.db).to(compiler);
        }
    }

    /// Takes what workers made. Ask the queries that wait for it before the next [`Graph::trim`].
    pub fn deliver(&mut self, artifacts: impl IntoIterator<Item = (Key, Artifact)>) {
        for (key, artifact) in artifacts {
            let is_passing = artifact.as_ref().is_err_and(|findings| findings.iter().any(queries::is_passing));
            let durability = if is_passing { Durability::Passing } else { Durability::Lasting };
            self.db.store().put(key, blob::encode(&artifact).into(), durability);
        }
        self.db.synthetic_write(salsa::Durability::LOW);
    }

    /// Frees the values beyond each cache's size. salsa does so by itself only on a write, and serving from the store makes none.
    /// It also has the store write what was delivered.
    pub fn trim(&mut self) {
        self.db.trigger_lru_eviction();
        self.db.store().trim();
    }

    /// Lets stages that crashed a compiler or ran into a limit be tried again.
    pub fn forget_passing_failures(&mut self) {
        self.db.store().forget_passing();
        self.db.synthetic_write(salsa::Durability::LOW);
    }

    pub fn store(&self) -> std::sync::MutexGuard<'_, Store> {
        self.db.store()
    }

    /// How often each query has run, by name.
    pub fn executions(&self) -> BTreeMap<String, u64> {
        self.db.executions()
    }

    /// The effect as parsed, whatever its faults.
    pub fn effect(&self, source: Source) -> &Effect {
        &queries::parse(&self.db, source).effect
    }

    /// The text that the compiler gets for each stage of each pass.
    pub fn stage_texts(&self, source: Source) -> Vec<[Option<Blob>; 2]> {
        let passes = queries::parse(&self.db, source).passes.iter();
        passes.map(|pass| pass.stages(&self.db).map(|stage| stage.map(|stage| stage.glsl(&self.db).clone()))).collect()
    }

    /// How far the effect gets in `flavors`. No flavor is asked for before every check has passed.
    pub fn outcome(&self, source: Source, flavors: FlavorSet) -> Outcome {
        let db = &self.db;
        let verdict = match diagnose::verdict(db, source) {
            Ok(verdict) if verdict.reports.iter().any(Report::is_error) => return Outcome::Failed(verdict.reports),
            Ok(verdict) => verdict,
            Err(tasks) => return Outcome::Pending(tasks),
        };
        let parsed = queries::parse(db, source);
        let (mut files, mut tasks, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for (number, &pass) in (1..).zip(&parsed.passes) {
            let stages =
                pass.stages(db).iter().flatten().flat_map(|&stage| flavors.iter().map(move |flavor| (stage, flavor)));
            let outputs = stages.map(|(stage, flavor)| {
                (Output::Stage { pass: number, stage: stage.kind(db), flavor }, queries::flavor(db, stage, flavor))
            });
            for (output, built) in outputs.chain([(Output::Info { pass: number }, queries::info(db, pass))]) {
                match built {
                    Ok(blob) => files.push((output, blob)),
                    Err(Stop::Pending(needed)) => tasks.extend(needed),
                    Err(Stop::Failed(findings)) => faults.push((output, findings)),
                }
            }
        }
        if !tasks.is_empty() {
            return Outcome::Pending(tasks);
        }
        if !faults.is_empty() {
            return Outcome::Failed(diagnose::with_flavor_faults(db, source, &verdict.reports, &faults));
        }
        files.push((Output::SourceCopy, parsed.copy.clone()));
        files.sort_by_key(|(output, _)| *output);
        Outcome::Baked(Bundle { files, warnings: verdict.reports, usage: verdict.usage, parameters: Vec::new() })
    }
}
