//! Post stacks: chunks of GLSL, fused into one full-screen pass.

mod builtin;
mod chunk;
mod environment;
mod fuse;
mod resolve;
mod stack;

pub use builtin::builtins;
pub use chunk::{Chunk, Slot};
pub use resolve::{Chunks, plan};
pub use stack::Stack;
