//! Which of the feed's effects a preview offers.

use fofx_authoring::{FileKind, generated_from};
use fofx_client::{Effect, Failed};

/// The effects that one source gives: its own, and for a post stack or a definition its variants and debug views.
#[derive(Clone, Debug)]
pub struct Family {
    /// The resource path of the source.
    pub source: String,
}

impl Family {
    /// A name is not enough: `Water_Old.fofx` may be a material of `Water.fodef`, or somebody's own file.
    pub(crate) fn includes(&self, effect: &Effect) -> bool {
        let is_from_here = |generator: String| !self.is_generator() || generator == file_name(&self.source);
        effect.path == self.source
            || self.could_generate(&effect.path) && generator_of(effect).is_some_and(is_from_here)
    }

    /// A failure comes with no text. But a generated effect's errors lie in its sources, and never in itself.
    pub(crate) fn includes_failure(&self, failed: &Failed) -> bool {
        let is_handwritten = failed.diagnostics.iter().all(|it| file_name(&it.file) == file_name(&failed.path));
        failed.path == self.source || self.could_generate(&failed.path) && !is_handwritten
    }

    fn is_generator(&self) -> bool {
        FileKind::of_path(&self.source).is_some()
    }

    fn could_generate(&self, path: &str) -> bool {
        let stem = self.source.rsplit_once('.').map_or(&*self.source, |(stem, _)| stem);
        let Some(rest) = path.strip_prefix(stem).filter(|rest| !rest.contains('/')) else { return false };
        rest == ".fofx" || rest.starts_with(".debug.") || self.is_generator() && rest.starts_with('_')
    }
}

/// The name of the post stack or definition that the effect was generated from.
pub(crate) fn generator_of(effect: &Effect) -> Option<String> {
    generated_from(&effect.files.iter().find(|file| file.name == effect.path)?.content)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once(['/', '\\']).map_or(path, |(_, name)| name)
}
