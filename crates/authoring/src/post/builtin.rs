//! The chunks that come with fofxd. They are ordinary chunk files.

use std::sync::{Arc, LazyLock};

use super::Chunk;
use crate::SourceFile;

macro_rules! chunk_files {
    ($($id:literal)*) => { [$(($id, LazyLock::new(|| parse($id, include_str!(concat!("../../chunks/", $id, ".fochunk")))))),*] };
}

static BUILTINS: [(&str, LazyLock<Arc<Chunk>>); 16] = chunk_files!(
    "fringing" "cas" "dof" "bloom" "colorEnhance" "grading" "colorLut" "vignette" "grain" "dither"
    "linear" "filmic" "hejl" "aces" "neutral" "agx"
);

fn parse(id: &str, text: &str) -> Arc<Chunk> {
    Arc::new(Chunk { is_builtin: true, ..Chunk::parse(SourceFile::new(format!("built-in {id}"), text)) })
}

pub fn builtins() -> impl Iterator<Item = &'static Arc<Chunk>> {
    BUILTINS.iter().map(|(_, chunk)| &**chunk)
}

pub(super) fn builtin(id: &str) -> Option<Arc<Chunk>> {
    BUILTINS.iter().find(|(name, _)| *name == id).map(|(_, chunk)| Arc::clone(chunk))
}
