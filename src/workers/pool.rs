//! A queue of jobs, and the workers that take from it.
//!
//! Workers start when there is work and none is free. A slow job does not count against their number, so it holds up no
//! other. One thread talks to each worker, and a supervisor keeps the time limits; all sleep when there is no work.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

use fofx_format::{Code, StageKind};

use super::child::EXIT_OUT_OF_MEMORY;
use super::process::{Killer, Process};
use super::queue::{JobId, Priority, Queue};
use super::task::{Artifact, Budget, Job, Op};
use crate::compile::{Anchor, Finding};

/// Longer than a new worker's first compile, so that one is never taken for slow.
const SLOW: Duration = Duration::from_millis(250);
const SUPERVISION_INTERVAL: Duration = Duration::from_millis(50);
/// How many slow jobs get a worker in their place: for the sake of saves, and for that of a backlog.
const MAX_SLOW_JOBS: usize = 16;
const MAX_SLOW_JOBS_IN_BACKLOG: usize = 4;
/// A warm worker holds about 50 MB, so most leave after a while.
const RESIDENT_WORKERS: usize = 2;
const WARM_UP: JobId = JobId::MAX;
const RETIRE_AFTER: Duration = Duration::from_secs(10);

pub struct Finished {
    pub job: JobId,
    /// One for each of the job's operations.
    pub artifacts: Vec<Artifact>,
}

pub struct Pool(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    work_arrived: Condvar,
    work_started: Condvar,
    cores: usize,
    on_finished: Box<dyn Fn(Finished) + Send + Sync>,
}

#[derive(Default)]
struct State {
    queue: Queue,
    running: HashMap<ThreadId, Running>,
    workers: usize,
    /// Workers that wait for a job, or are starting and soon will.
    free: usize,
    /// Workers that have glslang's tables, or are building them.
    compilers: usize,
    next_id: JobId,
    keeps_warm: bool,
    is_supervisor_asleep: bool,
    is_closed: bool,
}

impl State {
    fn slow_jobs(&self) -> usize {
        let is_slow = |running: &&Running| running.id != WARM_UP && running.started.elapsed() > SLOW;
        let most = if self.queue.has_only_backlog() { MAX_SLOW_JOBS_IN_BACKLOG } else { MAX_SLOW_JOBS };
        self.running.values().filter(is_slow).count().min(most)
    }
}

struct Running {
    id: JobId,
    started: Instant,
    limit: Duration,
    killer: Killer,
    is_wanted: bool,
}

impl Pool {
    pub fn new(on_finished: impl Fn(Finished) + Send + Sync + 'static) -> Pool {
        Pool(Arc::new(Shared {
            state: Mutex::default(),
            work_arrived: Condvar::new(),
            work_started: Condvar::new(),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            on_finished: Box::new(on_finished),
        }))
    }

    pub fn cores(&self) -> usize {
        self.0.cores
    }

    pub fn workers(&self) -> usize {
        self.0.lock().workers
    }

    /// From now on a few workers stand ready, with glslang's tables built.
    pub fn keep_warm(&self) {
        let mut state = self.0.lock();
        state.keeps_warm = true;
        self.0.staff(&mut state);
        self.0.work_arrived.notify_all();
    }

    pub fn submit(&self, job: Job, priority: Priority) -> JobId {
        let mut state = self.0.lock();
        let id = state.next_id;
        state.next_id += 1;
        if id == 0 {
            let shared = self.0.clone();
            std::thread::spawn(move || shared.supervise());
        }
        state.queue.push(id, job, priority);
        self.0.staff(&mut state);
        drop(state);
        self.0.work_arrived.notify_all();
        id
    }

    /// Makes a waiting job urgent.
    pub fn promote(&self, id: JobId) {
        let mut state = self.0.lock();
        if let Some(job) = state.queue.remove(id) {
            state.queue.push(id, job, Priority::Urgent);
        }
    }

    /// Drops a job that nobody needs any more. If it is running and slow, its worker is killed. Nothing is reported for it.
    pub fn cancel(&self, id: JobId) {
        let mut state = self.0.lock();
        state.queue.remove(id);
        state.running.values_mut().for_each(|running| running.is_wanted &= running.id != id);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.is_closed = true;
        state.running.values().for_each(|running| running.killer.kill());
        self.0.work_arrived.notify_all();
        self.0.work_started.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics under the pool's lock")
    }

    fn resident(&self, state: &State) -> usize {
        if state.keeps_warm { RESIDENT_WORKERS.min(self.cores) + state.slow_jobs() } else { 0 }
    }

    /// Starts the workers that the queue calls for.
    fn staff(self: &Arc<Self>, state: &mut State) {
        let (least, most) = (self.resident(state), self.cores + state.slow_jobs());
        while !state.is_closed && (state.workers < least || (state.free < state.queue.len() && state.workers < most)) {
            state.workers += 1;
            state.free += 1;
            let shared = self.clone();
            std::thread::spawn(move || shared.serve());
        }
    }

    fn serve(self: Arc<Self>) {
        let (mut process, mut is_compiler) = (None, false);
        while let Some((id, job)) = self.next_job(&mut is_compiler) {
            let _span = tracing::info_span!("worker", ops = ?job.ops).entered();
            let mut outcome = self.attempt(&mut process, id, &job);
            // A worker may have been killed from outside, so a job is blamed only when it ends two.
            if matches!(&outcome, Some(Err(finding)) if finding.code == Code::CompilerCrash) {
                outcome = self.attempt(&mut process, id, &job);
            }
            let mut state = self.lock();
            state.free += 1;
            // A worker that cannot even warm up must not be started over and over.
            state.keeps_warm &= id != WARM_UP || process.is_some();
            if process.is_none() {
                state.compilers -= usize::from(std::mem::take(&mut is_compiler));
            }
            drop(state);
            if let Some(outcome) = outcome.filter(|_| id != WARM_UP) {
                let artifacts = outcome.unwrap_or_else(|finding| vec![Err(vec![*finding]); job.ops.len()]);
                (self.on_finished)(Finished { job: id, artifacts });
            }
        }
    }

    /// `None` when this worker should leave.
    fn next_job(&self, is_compiler: &mut bool) -> Option<(JobId, Job)> {
        let mut state = self.lock();
        let mut has_idled = false;
        loop {
            let wanted = state.queue.compilers_wanted();
            let can_compile = *is_compiler || (wanted > 0 && state.compilers < wanted + state.slow_jobs());
            let warms_up = !*is_compiler && state.compilers < self.resident(&state);
            let job = state.queue.take(can_compile).or_else(|| warms_up.then(warm_up_job)).filter(|_| !state.is_closed);
            if let Some((_, job)) = &job
                && job.is_compile()
            {
                state.compilers += usize::from(!std::mem::replace(is_compiler, true));
            }
            let is_extra = state.workers > RESIDENT_WORKERS;
            if job.is_some() || state.is_closed || (has_idled && is_extra) {
                state.free -= 1;
                if job.is_none() {
                    state.workers -= 1;
                    state.compilers -= usize::from(*is_compiler);
                    // One of those that stay may have to warm up in its place.
                    self.work_arrived.notify_all();
                }
                return job;
            }
            state = if is_extra {
                let (state, wait) = self.work_arrived.wait_timeout(state, RETIRE_AFTER).ok()?;
                has_idled = wait.timed_out();
                state
            } else {
                self.work_arrived.wait(state).ok()?
            };
        }
    }

    /// `None` if the job was cancelled meanwhile.
    fn attempt(
        &self,
        process: &mut Option<Process>,
        id: JobId,
        job: &Job,
    ) -> Option<Result<Vec<Artifact>, Box<Finding>>> {
        let failure = |code, message: String, help: &str| {
            Some(Err(Box::new(Finding::new(code, Anchor::Stage, message).help(help))))
        };
        let mut worker = match process.take().map_or_else(Process::spawn, Ok) {
            Ok(worker) => worker,
            Err(error) => {
                return failure(
                    Code::CompilerCrash,
                    format!("cannot start a compiler process: {error}"),
                    "run `fofxd bake` to try again",
                );
            }
        };
        let (started, limit) = (Instant::now(), Duration::from_secs(job.budget.seconds.into()));
        let mut state = self.lock();
        let slot = std::thread::current().id();
        state.running.insert(slot, Running { id, started, limit, killer: worker.killer(), is_wanted: true });
        if std::mem::take(&mut state.is_supervisor_asleep) {
            self.work_started.notify_one();
        }
        drop(state);

        let result = worker.run(job);
        let mut state = self.lock();
        let is_wanted = state.running.remove(&slot).is_some_and(|running| running.is_wanted) && !state.is_closed;
        drop(state);
        if let Ok(artifacts) = result {
            *process = Some(worker);
            return is_wanted.then_some(Ok(artifacts));
        }
        let status = worker.end();
        let simplify =
            "look for macros that expand each other or a huge expression; the limits are under [compile] in fofxd.toml";
        if !is_wanted {
            None
        } else if started.elapsed() >= limit {
            failure(
                Code::CompilerLimit,
                format!("compiling this stage took more than {} s", job.budget.seconds),
                simplify,
            )
        } else if status.is_some_and(|status| status.code() == Some(EXIT_OUT_OF_MEMORY)) {
            failure(
                Code::CompilerLimit,
                format!("compiling this stage took more than {} MB", job.budget.memory_mb),
                simplify,
            )
        } else {
            let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
            failure(
                Code::CompilerCrash,
                format!("the compiler crashed on this stage{status}"),
                "split very long expressions, and undo the last edit",
            )
        }
    }

    fn supervise(self: Arc<Self>) {
        let mut state = self.lock();
        while !state.is_closed {
            for running in state.running.values() {
                if running.started.elapsed() >= if running.is_wanted { running.limit } else { SLOW } {
                    running.killer.kill();
                }
            }
            if state.slow_jobs() > 0 {
                self.staff(&mut state);
                self.work_arrived.notify_all();
            }
            state.is_supervisor_asleep = state.running.is_empty();
            let woken = match state.is_supervisor_asleep {
                true => self.work_started.wait(state).ok(),
                false => self.work_started.wait_timeout(state, SUPERVISION_INTERVAL).ok().map(|(state, _)| state),
            };
            let Some(woken) = woken else { return };
            state = woken;
        }
    }
}

fn warm_up_job() -> (JobId, Job) {
    let (input, budget) = ("#version 310 es\nvoid main() {}\n".into(), Budget { seconds: 60, memory_mb: u32::MAX });
    (WARM_UP, Job { input, ops: vec![Op::Compile(StageKind::Vertex)], budget })
}
