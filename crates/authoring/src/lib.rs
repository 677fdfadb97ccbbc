//! Post stacks (`.fochunk`, `.fopost`) and effect definitions (`.fodef`, `.foimpl`), which both generate `.fofx` text.
//!
//! Nothing here touches a file or a compiler. Generation has two steps. [`post::plan`] and [`definition::plan`] turn a
//! parsed source into a [`Plan`] of [`Draft`]s. [`Draft::finish`] then asks the caller what the compiled stages really
//! use, prunes the rest, and chooses among implementations.

pub mod definition;
mod draft;
pub mod glsl;
pub mod manifest;
mod mark;
pub mod param;
pub mod post;
mod program;
mod provided;
mod reader;
pub mod schema;
mod setters;
mod source;
mod text;

pub use draft::{Draft, Finished, Plan, Reflection, Target, Verdict};
pub use mark::{generated_from, is_generated};
pub use schema::FileKind;
pub use source::{Fault, Place, SourceFile};
pub use text::Text;
