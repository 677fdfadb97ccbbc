//! `fofxd lsp`, through a scripted client and through real editors.

mod client;
mod diagnostics;
mod fixes;
mod language;
mod projects;
mod protocol;
#[cfg(target_os = "linux")]
mod real_editors;
#[path = "../support/mod.rs"]
mod support;
