//! The queries from stacks, chunks, definitions and implementations to drafts of effects.
//!
//! A finished draft enters the rest of the graph as an ordinary source. Its stages are then in the store already.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use fofx_authoring::definition::{self, Definition, Implementation, Implementations};
use fofx_authoring::post::{self, Chunk, Chunks, Stack};
use fofx_authoring::{Draft, Fault, FileKind, Finished, Reflection, SourceFile};
use fofx_format::path::{folder, stem};
use fofx_format::{Diagnostic, Limits, Span, text};
use salsa::Setter;

use super::Graph;
use super::db::Db;
use super::queries::{self, Stop};
use crate::blob::Blob;
use crate::compile::Anchor;
use crate::compile::checks::{self, Target};
use crate::report::Report;
use crate::workers::Task;

#[salsa::input(debug)]
pub struct AuthoredFile {
    name: Arc<str>,
    content: Result<Blob, Arc<Report>>,
}

/// A file that stacks or definitions can name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub resource: Arc<str>,
    /// The position of its pack. A later pack overrides an earlier one.
    pub rank: usize,
    pub file: AuthoredFile,
}

#[salsa::input(debug)]
pub struct Catalog {
    chunks: Vec<Listed>,
    implementations: Vec<Listed>,
    limits: Limits,
}

/// What one stack or definition gives.
#[derive(Debug, PartialEq)]
pub struct Planned {
    pub drafts: Vec<Arc<Draft>>,
    pub script: Option<String>,
    pub has_errors: bool,
    /// The names of the project's chunks or implementations that went into it.
    pub parts: Vec<Arc<str>>,
}

impl Graph {
    /// Sets the text of `file`, or of a new input.
    pub fn set_authored(
        &mut self,
        file: Option<AuthoredFile>,
        name: &Arc<str>,
        content: &Result<Blob, Arc<Report>>,
    ) -> AuthoredFile {
        let Some(file) = file else { return AuthoredFile::new(&self.db, name.clone(), content.clone()) };
        if file.name(&self.db) != name {
            file.set_name(&mut self.db).to(name.clone());
        }
        if file.content(&self.db) != content {
            _ = file.set_content(&mut self.db).to(content.clone());
        }
        file
    }

    pub fn set_catalog(
        &mut self,
        catalog: Option<Catalog>,
        chunks: Vec<Listed>,
        implementations: Vec<Listed>,
        limits: Limits,
    ) -> Catalog {
        let Some(catalog) = catalog else { return Catalog::new(&self.db, chunks, implementations, limits) };
        if *catalog.chunks(&self.db) != chunks {
            catalog.set_chunks(&mut self.db).to(chunks);
        }
        if *catalog.implementations(&self.db) != implementations {
            catalog.set_implementations(&mut self.db).to(implementations);
        }
        if *catalog.limits(&self.db) != limits {
            catalog.set_limits(&mut self.db).to(limits);
        }
        catalog
    }

    /// `file` is a stack or a definition. The answer is the same allocation for as long as nothing in it changes.
    pub fn plan(&self, file: AuthoredFile, catalog: Catalog) -> Arc<Planned> {
        plan(&self.db, file, catalog)
    }

    /// The names that a definition lists.
    pub fn implementation_names(&self, file: AuthoredFile) -> impl Iterator<Item = &str> {
        parse_definition(&self.db, file).implementations.iter().map(AsRef::as_ref)
    }

    /// The faults of a chunk or an implementation by itself, which count even if nothing uses it.
    pub fn own_faults(&self, file: AuthoredFile, kind: FileKind) -> &[Fault] {
        match kind {
            FileKind::Chunk => &parse_chunk(&self.db, file).faults,
            FileKind::Implementation => &parse_implementation(&self.db, file).faults,
            FileKind::Stack | FileKind::Definition => &[],
        }
    }

    /// Prunes a draft and chooses its implementation, or says which stages must be compiled first.
    pub fn finish(&self, draft: &Draft, target: &Target) -> Result<Finished, Vec<Task>> {
        let mut tasks = Vec::new();
        let finished = draft.finish(&target.limits, target.profile, |stage| {
            match queries::compiled(&self.db, Blob::new(stage.glsl.clone()), stage.kind) {
                Ok(module) => {
                    let used = module.reflection.resources.iter().filter(|resource| resource.used);
                    let misfits = checks::minimal_profile(stage.kind, &module.reflection).into_iter();
                    let feature = |anchor| match anchor {
                        Anchor::FirstOf(names) => format!("`{}`", names.concat()),
                        _ => "dynamic indexing".to_owned(),
                    };
                    Reflection::Compiled {
                        used: used.map(|resource| resource.name.clone()).collect(),
                        beyond_minimal: misfits.map(|finding| feature(finding.anchor)).collect(),
                    }
                }
                Err(Stop::Failed(_)) => Reflection::Failed,
                Err(Stop::Pending(needed)) => {
                    tasks.extend(needed);
                    Reflection::Pending
                }
            }
        });
        finished.ok_or(tasks)
    }
}

/// Parses a file. One that could not be read is parsed as empty, and has only that fault.
fn parse<T>(
    db: &dyn Db,
    file: AuthoredFile,
    parser: fn(Arc<SourceFile>) -> T,
    faults: fn(&mut T) -> &mut Vec<Fault>,
) -> Arc<T> {
    let content = file.content(db);
    let source =
        SourceFile::new(&**file.name(db), content.as_ref().map(|blob| text::decode(blob.bytes())).unwrap_or_default());
    let mut parsed = parser(source.clone());
    if let Err(report) = content {
        let diagnostic =
            Diagnostic { help: report.help.clone(), ..Diagnostic::new(report.code, Span::default(), &report.message) };
        *faults(&mut parsed) = vec![Fault { file: source, diagnostic }];
    }
    Arc::new(parsed)
}

#[salsa::tracked]
fn parse_chunk(db: &dyn Db, file: AuthoredFile) -> Arc<Chunk> {
    parse(db, file, Chunk::parse, |chunk| &mut chunk.faults)
}

#[salsa::tracked]
fn parse_stack(db: &dyn Db, file: AuthoredFile) -> Arc<Stack> {
    parse(db, file, Stack::parse, |stack| &mut stack.faults)
}

#[salsa::tracked]
fn parse_definition(db: &dyn Db, file: AuthoredFile) -> Arc<Definition> {
    parse(db, file, Definition::parse, |definition| &mut definition.faults)
}

#[salsa::tracked]
fn parse_implementation(db: &dyn Db, file: AuthoredFile) -> Arc<Implementation> {
    parse(db, file, Implementation::parse, |implementation| &mut implementation.faults)
}

/// Apart from the rest of a chunk, so that an edit to its text leaves the index, and so other stacks, alone.
#[salsa::tracked]
fn chunk_id(db: &dyn Db, file: AuthoredFile) -> String {
    parse_chunk(db, file).id.text.clone()
}

/// For each id, the chunks of the last pack that has any.
#[salsa::tracked]
fn chunk_index(db: &dyn Db, catalog: Catalog) -> BTreeMap<String, (usize, Vec<AuthoredFile>)> {
    let mut index: BTreeMap<String, (usize, Vec<AuthoredFile>)> = BTreeMap::new();
    for listed in catalog.chunks(db) {
        let (rank, files) = index.entry(chunk_id(db, listed.file).clone()).or_default();
        if listed.rank > *rank {
            (*rank, *files) = (listed.rank, Vec::new());
        }
        files.extend((listed.rank == *rank).then_some(listed.file));
    }
    index
}

#[salsa::tracked(returns(clone))]
fn plan(db: &dyn Db, file: AuthoredFile, catalog: Catalog) -> Arc<Planned> {
    let lookup = Lookup { db, catalog, asker: file.name(db), found: RefCell::default() };
    let plan = match FileKind::of_path(file.name(db)) {
        Some(FileKind::Stack) => post::plan(parse_stack(db, file), &lookup, catalog.limits(db)),
        _ => definition::plan(parse_definition(db, file), &lookup, catalog.limits(db)),
    };
    Arc::new(Planned {
        has_errors: plan.has_errors(),
        drafts: plan.effects.into_iter().map(Arc::new).collect(),
        script: plan.script,
        parts: lookup.found.into_inner(),
    })
}

struct Lookup<'db> {
    db: &'db dyn Db,
    catalog: Catalog,
    /// The name of the stack or definition.
    asker: &'db str,
    found: RefCell<Vec<Arc<str>>>,
}

impl Lookup<'_> {
    fn note_use(&self, file: AuthoredFile) {
        let (name, mut found) = (file.name(self.db), self.found.borrow_mut());
        if !found.contains(name) {
            found.push(name.clone());
        }
    }
}

impl Chunks for Lookup<'_> {
    fn with_id(&self, id: &str) -> Vec<Arc<Chunk>> {
        let files = chunk_index(self.db, self.catalog).get(id).map_or(&[][..], |(_, files)| files);
        files.iter().for_each(|&file| self.note_use(file));
        files.iter().map(|&file| parse_chunk(self.db, file).clone()).collect()
    }

    fn ids(&self) -> Vec<String> {
        chunk_index(self.db, self.catalog).keys().cloned().collect()
    }
}

impl Implementations for Lookup<'_> {
    fn named(&self, name: &str) -> Option<Arc<Implementation>> {
        let namesakes = self.catalog.implementations(self.db).iter().filter(|listed| stem(&listed.resource) == name);
        let best = namesakes.max_by_key(|listed| {
            let is_beside = folder(listed.file.name(self.db)) == folder(self.asker);
            (is_beside, listed.rank, FileKind::of_path(&listed.resource).is_some())
        })?;
        self.note_use(best.file);
        Some(parse_implementation(self.db, best.file).clone())
    }

    fn names(&self) -> Vec<String> {
        self.catalog.implementations(self.db).iter().map(|listed| stem(&listed.resource).to_owned()).collect()
    }
}
