//! Generation in this process and with no compiler, for tests that feed it damaged files.

use std::sync::Arc;

use fofx_authoring::definition::{self, Definition, Implementation, Implementations};
use fofx_authoring::post::{self, Chunk, Chunks, Stack};
use fofx_authoring::{Fault, FileKind, Reflection, SourceFile, Text};
use fofx_format::text::LineIndex;
use fofx_format::{Diagnostic, Limits, Profile};

#[derive(Default)]
struct Library {
    chunks: Vec<Arc<Chunk>>,
    implementations: Vec<Arc<Implementation>>,
}

impl Chunks for Library {
    fn with_id(&self, id: &str) -> Vec<Arc<Chunk>> {
        self.chunks.iter().filter(|chunk| chunk.id.text == id).cloned().collect()
    }

    fn ids(&self) -> Vec<String> {
        self.chunks.iter().map(|chunk| chunk.id.text.clone()).collect()
    }
}

impl Implementations for Library {
    fn named(&self, name: &str) -> Option<Arc<Implementation>> {
        self.implementations.iter().find(|it| it.file.stem() == name).cloned()
    }

    fn names(&self) -> Vec<String> {
        self.implementations.iter().map(|it| it.file.stem().to_owned()).collect()
    }
}

/// The text of each effect that `files` give, debug views apart. An effect with no text must have an error, and every
/// fault must lie within its file.
pub fn generate(files: &[Arc<SourceFile>]) -> Vec<Text> {
    let (mut library, limits) = (Library::default(), Limits::default());
    for file in files.iter().cloned() {
        match FileKind::of_path(&file.path) {
            Some(FileKind::Chunk) => library.chunks.push(Arc::new(Chunk::parse(file))),
            Some(FileKind::Implementation) | None => {
                library.implementations.push(Arc::new(Implementation::parse(file)))
            }
            Some(FileKind::Stack | FileKind::Definition) => {}
        }
    }
    let check = |fault: &Fault| assert_points_into(&fault.file.text, &fault.diagnostic);
    library.chunks.iter().flat_map(|chunk| &chunk.faults).for_each(check);
    library.implementations.iter().flat_map(|it| &it.faults).for_each(check);
    let plans = files.iter().filter_map(|file| match FileKind::of_path(&file.path)? {
        FileKind::Stack => Some(post::plan(&Stack::parse(file.clone()), &library, &limits)),
        FileKind::Definition => Some(definition::plan(&Definition::parse(file.clone()), &library, &limits)),
        FileKind::Chunk | FileKind::Implementation => None,
    });
    let mut texts = Vec::new();
    for draft in plans.flat_map(|plan| plan.effects) {
        draft.faults.iter().for_each(check);
        if draft.debug_view.is_none() {
            let compiled = |_: &_| Reflection::Compiled { used: Vec::new(), beyond_minimal: Vec::new() };
            let finished = draft.finish(&limits, Profile::Standard, compiled).unwrap();
            assert!(finished.text.is_some() || finished.faults.iter().any(|fault| fault.diagnostic.is_error()));
            finished.faults.iter().for_each(check);
            texts.extend(finished.text);
        }
    }
    texts
}

pub fn assert_points_into(text: &str, diagnostic: &Diagnostic) {
    for span in [diagnostic.span].into_iter().chain(diagnostic.fix.as_ref().map(|fix| fix.span)) {
        assert!(text.get(span.range()).is_some(), "{diagnostic:?} is not on whole characters of the text");
        assert!(LineIndex::new(text).position(span.start).line >= 1);
    }
}
