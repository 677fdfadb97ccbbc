//! The `.fofx` effect format, read exactly as the FOnline engine reads it.
//!
//! Nothing here touches a file or a compiler. Broken input is ordinary data: a parser returns what it understood
//! together with a list of [`Diagnostic`]s.

pub mod code;
pub mod diagnostic;
pub mod effect;
pub mod engine;
pub mod flavor;
pub mod info;
pub mod path;
pub mod sections;
pub mod stage;
pub mod state;
pub mod text;
pub mod tokens;
pub mod value;

pub use code::{Code, Severity};
pub use diagnostic::{Diagnostic, Fix};
pub use effect::Effect;
pub use engine::{Limits, Profile, Usage};
pub use flavor::{Flavor, FlavorSet, Output, StageKind};
pub use text::Span;
