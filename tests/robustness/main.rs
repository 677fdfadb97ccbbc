//! The faults that build daemons are known for, each as a scenario against the real binary. `docs/reliability.md` states
//! what they guarantee, and `benches/soak.rs` runs the long versions.

mod harness;
#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod disk;
#[cfg(target_os = "linux")]
mod endurance;
mod fuzzing;
mod lifecycle;
mod limits;
#[cfg(unix)]
mod links;
#[cfg(target_os = "linux")]
mod lost_events;
mod outputs;
#[cfg(target_os = "linux")]
mod processes;
mod store;
mod watching;
