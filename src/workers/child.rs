//! The inside of a worker process: jobs on standard input, artifacts on standard output.

use std::io;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::pipe::Pipe;
use super::task::{Budget, Job};
use crate::pace::Pace;

/// The argument that makes the fofxd binary a worker.
pub const ARGUMENT: &str = "__worker";
pub(super) const EXIT_OUT_OF_MEMORY: i32 = 72;

/// glslang and SPIRV-Cross recurse once for each term of an expression. Untouched stack costs nothing.
const STACK_BYTES: usize = 256 << 20;
const WATCH_INTERVAL: Duration = Duration::from_millis(20);
/// The compilers keep what a huge stage took, so after one the worker ends, and its parent starts another.
const MAX_KEPT_MB: usize = 160;

static RUNNING: Mutex<Option<(Instant, Budget)>> = Mutex::new(None);

/// The memory that the running job may take, for a program that it starts.
pub fn memory_budget() -> Option<u64> {
    running().map(|(_, budget)| u64::from(budget.memory_mb) << 20)
}

/// Serves jobs until standard input closes.
pub fn run() -> io::Result<()> {
    let (watchdog, end_if_orphaned) = (std::thread::current(), crate::platform::orphan_guard());
    let serve = move || -> io::Result<()> {
        let mut parent = Pipe::new(io::stdin().lock(), crate::platform::unbuffered_stdout()?);
        parent.send(crate::BUILD, &[(); 0])?;
        loop {
            let (pace, jobs): (Pace, Vec<Job>) = parent.receive()?;
            let started = Instant::now();
            let mut yields = Vec::new();
            for job in jobs {
                set_running(Some((Instant::now(), job.budget)));
                watchdog.unpark();
                yields.push(job.run(pace.prelude));
                if started.elapsed() > pace.batch_time {
                    break;
                }
            }
            set_running(None);
            let is_last = started.elapsed() > WATCH_INTERVAL && resident_mb() > MAX_KEPT_MB;
            parent.send(is_last, &yields)?;
            if is_last {
                return Ok(());
            }
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let panicked = std::panic::catch_unwind(serve).is_err();
        std::process::exit(panicked.into())
    })?;
    watch_budget(end_if_orphaned)
}

fn watch_budget(end_if_orphaned: impl Fn()) -> ! {
    loop {
        std::thread::sleep(WATCH_INTERVAL);
        let Some((started, budget)) = running() else {
            std::thread::park();
            continue;
        };
        end_if_orphaned();
        // The parent keeps the time limit. If we are still here at twice that, it is gone.
        if started.elapsed() > 2 * budget.time() {
            std::process::abort();
        }
        let is_slow = started.elapsed() > WATCH_INTERVAL;
        if is_slow && resident_mb() > budget.memory_mb as usize {
            std::process::exit(EXIT_OUT_OF_MEMORY);
        }
    }
}

fn resident_mb() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem >> 20)
}

fn running() -> Option<(Instant, Budget)> {
    *RUNNING.lock().expect("nothing panics under this lock")
}

fn set_running(job: Option<(Instant, Budget)>) {
    *RUNNING.lock().expect("nothing panics under this lock") = job;
}
