//! As much understanding of GLSL as joining texts takes. The compiler has the last word on all of it.

mod locals;
mod lookups;
mod outline;
mod rewrite;

pub(crate) use lookups::lookups;
pub use outline::{Item, Kind, Outline};
pub(crate) use rewrite::Edits;
