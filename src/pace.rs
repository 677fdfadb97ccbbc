//! How much work is started at once.
//!
//! Each hand-over between threads or processes empties a core's caches, so large steps take a sixth less CPU than small
//! ones. But whatever comes meanwhile waits for the step to end.

use std::time::Duration;

use crate::compile::Prelude;

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Pace {
    /// A short one makes a worker start sooner, and may make it start again later.
    pub prelude: Prelude,
    /// How long a worker goes on to further jobs of a batch, before it answers.
    pub batch_time: Duration,
    /// About as many as fit in that time.
    pub batch_jobs: usize,
    /// Effects that wait for workers, for each core.
    pub building_per_core: usize,
    /// Effects that are with the threads that write.
    pub writing: usize,
    /// Effects that wait for those threads. With so many, no more are started.
    pub waiting_to_write: usize,
}

impl Pace {
    /// For a process in which a save or a key may come at any moment.
    pub const RESPONSIVE: Pace = Pace {
        prelude: Prelude::AllFunctions,
        batch_time: Duration::from_millis(2),
        batch_jobs: 12,
        building_per_core: 32,
        writing: 16,
        waiting_to_write: 32,
    };

    /// For a command that has all its work from the start.
    pub const BULK: Pace = Pace {
        prelude: Prelude::Short,
        batch_time: Duration::from_millis(20),
        batch_jobs: 64,
        building_per_core: 128,
        writing: 64,
        waiting_to_write: 256,
    };
}
