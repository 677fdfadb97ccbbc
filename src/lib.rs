//! fofxd: an incremental build daemon for the FOnline engine's `.fofx` shader effects.
//!
//! This library is the inside of the `fofxd` program, and has no stable interface. `docs/architecture.md` is its map.

mod any_path;
mod blob;
pub mod cli;
pub mod compile;
mod daemon;
mod graph;
mod lsp;
mod pace;
mod platform;
mod project;
mod publish;
mod report;
mod session;
mod stamp;
mod state;
mod store;
mod watch;
mod words;
pub mod workers;

/// The version, and a hash of the sources that it was built from.
pub const BUILD: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("FOFXD_SOURCE_HASH"));
