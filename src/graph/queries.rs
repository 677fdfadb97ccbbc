//! The queries from a source's bytes to each output.
//!
//! No value that feeds a compiler holds a place in the file, so an edit elsewhere in the file stops at `parse`. The
//! values with bytes in them are evicted, which keeps memory flat; the store brings them back.

use std::sync::Arc;

use fofx_format::{Code, Effect, Flavor, StageKind, text};

use super::db::Db;
use crate::blob::Blob;
use crate::compile::reflection::Reflection;
use crate::compile::{Anchor, Compiled, Finding, checks, sdl, source_of};
use crate::project::Rules;
use crate::report::Report;
use crate::workers::hlsl::HlslCompiler;
use crate::workers::{Artifact, Op, Task};

#[salsa::input(debug)]
pub struct Toolchain {
    pub hlsl_compiler: Option<HlslCompiler>,
}

#[salsa::input(debug)]
pub struct Source {
    pub name: Arc<str>,
    pub content: Result<Blob, Arc<Report>>,
    pub rules: Arc<Rules>,
    #[returns(copy)]
    toolchain: Toolchain,
}

#[salsa::tracked]
pub struct Stage<'db> {
    #[returns(copy)]
    source: Source,
    #[returns(copy)]
    pub kind: StageKind,
    /// The pass that it belongs to, or 0 for a section that any pass may fall back to.
    #[returns(copy)]
    own_pass: u32,
    #[tracked]
    pub glsl: Blob,
}

#[salsa::tracked]
pub struct Pass<'db> {
    #[returns(copy)]
    source: Source,
    /// Vertex, then fragment.
    pub stages: [Option<Stage<'db>>; 2],
}

#[derive(PartialEq, salsa::SalsaValue)]
pub struct Parsed<'db> {
    pub effect: Effect,
    pub passes: Vec<Pass<'db>>,
    /// What is published as the source.
    pub copy: Blob,
}

/// Why a query has no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Pending(Vec<Task>),
    Failed(Arc<[Finding]>),
}

pub type Built<T> = Result<T, Stop>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub spirv: Blob,
    pub reflection: Arc<Reflection>,
}

/// Whether a failure may be the machine's fault and not the text's.
pub fn is_passing(finding: &Finding) -> bool {
    matches!(finding.code, Code::CompilerCrash | Code::CompilerLimit)
}

/// Every answer that may change while the inputs do not goes through here, both where it is made and where it is read.
/// That makes salsa run the query again in the next revision, and its callers too.
pub fn provisional<T>(db: &dyn Db, built: Built<T>) -> Built<T> {
    match &built {
        Err(Stop::Failed(findings)) if !findings.iter().any(is_passing) => {}
        Err(_) => db.report_untracked_read(),
        Ok(_) => {}
    }
    built
}

fn artifact(db: &dyn Db, input: Blob, op: Op) -> Built<Blob> {
    let task = Task::new(input, op);
    let stored = db.store().get(&task.key).and_then(|value| postcard::from_bytes::<Artifact>(&value).ok());
    let built = match stored {
        Some(artifact) => artifact.map_err(|findings| Stop::Failed(findings.into())),
        None => Err(Stop::Pending(vec![task])),
    };
    provisional(db, built)
}

#[salsa::tracked(lru = 512)]
pub fn parse(db: &dyn Db, source: Source) -> Parsed<'_> {
    let content = source.content(db).clone().unwrap_or_else(|_| Blob::new(""));
    let effect = Effect::parse(&text::decode(content.bytes()), &source.rules(db).target.limits);
    let mut shared: Vec<(fofx_format::Span, Stage)> = Vec::new();
    let mut passes = Vec::new();
    for (number, pass) in (1..).zip(&effect.passes) {
        let stages = StageKind::BOTH.map(|kind| {
            let text = pass.stage(kind)?;
            let known = shared.iter().find(|(header, _)| *header == text.header).map(|(_, stage)| *stage);
            Some(known.unwrap_or_else(|| {
                let own_pass = if text.is_fallback { 0 } else { number };
                shared.push_mut((text.header, Stage::new(db, source, kind, own_pass, Blob::new(text.glsl.clone())))).1
            }))
        });
        passes.push(Pass::new(db, source, stages));
    }
    let copy = text::engine_readable_copy(content.bytes()).map_or(content, Blob::new);
    Parsed { effect, passes, copy }
}

pub fn module<'db>(db: &'db dyn Db, stage: Stage<'db>) -> Built<Module> {
    provisional(db, compile(db, stage))
}

#[salsa::tracked(lru = 1024, returns(clone))]
fn compile<'db>(db: &'db dyn Db, stage: Stage<'db>) -> Built<Module> {
    compiled(db, stage.glsl(db).clone(), stage.kind(db))
}

pub fn compiled(db: &dyn Db, glsl: Blob, kind: StageKind) -> Built<Module> {
    let compiled = Compiled::decode(artifact(db, glsl, Op::Compile(kind))?.bytes());
    Ok(Module { spirv: Blob::new(compiled.spirv), reflection: Arc::new(compiled.reflection) })
}

/// The faults of a pass, each with the stage to report it in.
pub type Linked = Arc<[(StageKind, Finding)]>;

/// Compiles the two stages, each by itself, and checks them alone and against each other.
#[salsa::tracked(lru = 1024, returns(clone))]
pub fn link<'db>(db: &'db dyn Db, pass: Pass<'db>) -> Result<Linked, Vec<Task>> {
    let target = &pass.source(db).rules(db).target;
    let (mut findings, mut tasks, mut reflections) = (Vec::new(), Vec::new(), Vec::new());
    for &stage in pass.stages(db).iter().flatten() {
        let kind = stage.kind(db);
        match module(db, stage) {
            Ok(Module { reflection, .. }) => {
                findings.extend(checks::stage(kind, &reflection, target).into_iter().map(|finding| (kind, finding)));
                reflections.push(reflection);
            }
            Err(Stop::Failed(faults)) => findings.extend(faults.iter().map(|finding| (kind, finding.clone()))),
            Err(Stop::Pending(needed)) => tasks.extend(needed),
        }
    }
    if let [vertex, fragment] = &reflections[..]
        && !findings.iter().any(|(_, finding)| finding.code == Code::TooManyResources)
    {
        findings.extend(checks::pass(vertex, fragment, target));
    }
    if tasks.is_empty() { Ok(findings.into()) } else { Err(tasks) }
}

pub fn info<'db>(db: &'db dyn Db, pass: Pass<'db>) -> Built<Blob> {
    provisional(db, reflect(db, pass))
}

#[salsa::tracked(lru = 1024, returns(clone))]
fn reflect<'db>(db: &'db dyn Db, pass: Pass<'db>) -> Built<Blob> {
    let [Some(vertex), Some(fragment)] = *pass.stages(db) else { return Err(Stop::Failed(Arc::new([]))) };
    Ok(Blob::new(sdl::pass_info(&module(db, vertex)?.reflection, &module(db, fragment)?.reflection).to_string()))
}

/// One query for each flavor. A single query over both arguments would intern the pair, and salsa drops interned keys
/// that a few revisions did not use.
macro_rules! flavor_queries {
    ($($query:ident: $flavor:ident),*) => {
        pub fn flavor<'db>(db: &'db dyn Db, stage: Stage<'db>, flavor: Flavor) -> Built<Blob> {
            provisional(db, match flavor { $(Flavor::$flavor => $query(db, stage)),* })
        }

        $(
            #[salsa::tracked(lru = 1024, returns(clone))]
            fn $query<'db>(db: &'db dyn Db, stage: Stage<'db>) -> Built<Blob> {
                build_flavor(db, stage, Flavor::$flavor)
            }
        )*
    };
}

flavor_queries!(
    spv: Spv, spv_sdl: SpvSdl, glsl: Glsl, glsl_es: GlslEs, hlsl: Hlsl, msl_mac: MslMac, msl_ios: MslIos, dxbc: Dxbc, wgsl: Wgsl
);

fn build_flavor<'db>(db: &'db dyn Db, stage: Stage<'db>, wanted: Flavor) -> Built<Blob> {
    let Some(from) = source_of(wanted) else { return Ok(module(db, stage)?.spirv) };
    let (input, kind) = (flavor(db, stage, from)?, stage.kind(db));
    let op = match wanted {
        Flavor::SpvSdl => return Ok(Blob::new(sdl::remap(input.bytes(), kind))),
        Flavor::Dxbc => {
            let source = stage.source(db);
            let missing =
                || Stop::Failed(Arc::new([Finding::new(Code::Dxbc, Anchor::Stage, "there is no HLSL compiler")]));
            let compiler = source.toolchain(db).hlsl_compiler(db).clone().ok_or_else(missing)?;
            Op::Dxbc { stage: kind, level_nine: source.rules(db).target.level_nine, compiler }
        }
        _ => Op::Translate(kind, wanted),
    };
    artifact(db, input, op)
}
