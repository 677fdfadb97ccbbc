//! The main job, through the real binary: only stale work is done, and clients get whole effects.

mod commands;
mod corpus;
mod feed;
mod history;
mod incremental;
mod layers;
mod scale;
#[path = "../support/mod.rs"]
mod support;
