//! Effect definitions: a contract of inputs, several implementations of it, and materials that give it values.

mod bindings;
mod contract;
mod engine;
mod implementation;
mod link;
mod runtime;
mod supply;

pub use contract::Definition;
pub use implementation::Implementation;
pub use link::{Implementations, plan};
pub use supply::input_blocks;
