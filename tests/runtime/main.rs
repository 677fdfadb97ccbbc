//! The runtime and the preview, on effects that the real binary bakes and a real driver draws.

mod batching;
mod blend;
mod depth;
mod feed;
mod inputs;
mod loading;
#[cfg(target_os = "linux")]
mod opengl;
mod png;
#[cfg(target_os = "linux")]
#[path = "../support/programs.rs"]
mod programs;
mod rig;
mod script;
#[path = "../support/mod.rs"]
mod support;
#[cfg(target_os = "linux")]
mod wgsl;
#[cfg(target_os = "linux")]
mod window;
