//! Runs the compilers in child processes, where a crash, a hang or a flood of memory fails one stage and nothing else.

pub mod child;
pub mod hlsl;
mod outlook;
mod pipe;
mod pool;
mod process;
mod task;

pub use self::outlook::Outlook;
pub use self::pool::{Finished, JobId, Pool, Priority};
pub use self::task::{Artifact, Budget, Job, Op, Task, Yield};
