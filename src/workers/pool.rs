//! A queue of jobs, and the workers that take from it.
//!
//! Workers start when there is work and none is free. A slow job does not count against their number, so it holds up no
//! other. One thread talks to each worker, and a supervisor keeps the time limits; all sleep when there is no work.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use fofx_format::{Code, StageKind};

use super::child::EXIT_OUT_OF_MEMORY;
use super::process::{Killer, Process};
use super::task::{Artifact, Budget, Job, Op};
use crate::compile::{Anchor, Finding};

/// Longer than a new worker's first compile, so that one is never taken for slow.
const SLOW: Duration = Duration::from_millis(250);
const SUPERVISION_INTERVAL: Duration = Duration::from_millis(50);
const MAX_SLOW_JOBS: usize = 4;
/// A warm worker holds about 30 MB, so most leave after a while.
const RESIDENT_WORKERS: usize = 2;
const RETIRE_AFTER: Duration = Duration::from_secs(10);

pub type JobId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Someone has just saved this, and is looking.
    Urgent,
    Backlog,
}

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
    urgent: VecDeque<(JobId, Job)>,
    backlog: VecDeque<(JobId, Job)>,
    running: BTreeMap<JobId, Running>,
    workers: usize,
    /// Workers that wait for a job, or are starting and soon will.
    free: usize,
    next_id: JobId,
    keeps_warm: bool,
    is_supervisor_asleep: bool,
    is_closed: bool,
}

struct Running {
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
    }

    pub fn submit(&self, job: Job, priority: Priority) -> JobId {
        let mut state = self.0.lock();
        let id = state.next_id;
        state.next_id += 1;
        if id == 0 {
            let shared = self.0.clone();
            std::thread::spawn(move || shared.supervise());
        }
        match priority {
            Priority::Urgent => state.urgent.push_back((id, job)),
            Priority::Backlog => state.backlog.push_back((id, job)),
        }
        self.0.staff(&mut state);
        drop(state);
        self.0.work_arrived.notify_one();
        id
    }

    /// Makes a waiting job urgent.
    pub fn promote(&self, id: JobId) {
        let mut state = self.0.lock();
        let position = state.backlog.iter().position(|(queued, _)| *queued == id);
        let job = position.and_then(|position| state.backlog.remove(position));
        state.urgent.extend(job);
    }

    /// Drops a job that nobody needs any more. If it is running and slow, its worker is killed. Nothing is reported for it.
    pub fn cancel(&self, id: JobId) {
        let mut state = self.0.lock();
        state.urgent.retain(|(queued, _)| *queued != id);
        state.backlog.retain(|(queued, _)| *queued != id);
        state.running.entry(id).and_modify(|running| running.is_wanted = false);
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

    /// Starts the workers that the queue calls for.
    fn staff(self: &Arc<Self>, state: &mut State) {
        let slow = state.running.values().filter(|running| running.started.elapsed() > SLOW).count().min(MAX_SLOW_JOBS);
        let resident = if state.keeps_warm { RESIDENT_WORKERS.min(self.cores) + slow } else { 0 };
        let queued = state.urgent.len() + state.backlog.len();
        while !state.is_closed
            && (state.workers < resident || (state.free < queued && state.workers < self.cores + slow))
        {
            state.workers += 1;
            state.free += 1;
            let (shared, warms_up) = (self.clone(), state.keeps_warm && state.free > queued);
            std::thread::spawn(move || shared.serve(warms_up));
        }
    }

    fn serve(self: Arc<Self>, warms_up: bool) {
        let mut process = warms_up.then(warm_process).flatten();
        while let Some((id, job)) = self.next_job() {
            let _span = tracing::info_span!("worker", ops = ?job.ops).entered();
            // A worker may have been killed from outside, so a job is blamed only when it ends two.
            let (mut outcome, mut tries) = (self.attempt(&mut process, id, &job), 1);
            while tries < 2
                && outcome.as_ref().is_some_and(|it| it.as_ref().is_err_and(|it| it.code == Code::CompilerCrash))
            {
                (outcome, tries) = (self.attempt(&mut process, id, &job), tries + 1);
            }
            if let Some(outcome) = outcome {
                let artifacts = outcome.unwrap_or_else(|finding| vec![Err(vec![*finding]); job.ops.len()]);
                (self.on_finished)(Finished { job: id, artifacts });
            }
            let mut state = self.lock();
            if process.is_none() {
                state.workers -= 1;
                return self.staff(&mut state);
            }
            state.free += 1;
        }
    }

    /// `None` when this worker should leave.
    fn next_job(&self) -> Option<(JobId, Job)> {
        let mut state = self.lock();
        let mut has_idled = false;
        loop {
            let job = state.urgent.pop_front().or_else(|| state.backlog.pop_front());
            let is_extra = state.workers > RESIDENT_WORKERS;
            if job.is_some() || state.is_closed || (has_idled && is_extra) {
                let job = job.filter(|_| !state.is_closed);
                state.free -= 1;
                state.workers -= usize::from(job.is_none());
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
        state.running.insert(id, Running { started, limit, killer: worker.killer(), is_wanted: true });
        if std::mem::take(&mut state.is_supervisor_asleep) {
            self.work_started.notify_one();
        }
        drop(state);

        let result = worker.run(job);
        let mut state = self.lock();
        let is_wanted = state.running.remove(&id).is_some_and(|running| running.is_wanted) && !state.is_closed;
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
            self.staff(&mut state);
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

/// A worker that has compiled once. If it cannot start, the first real job says why.
fn warm_process() -> Option<Process> {
    let input = "#version 310 es\nvoid main() {}\n".into();
    let job =
        Job { input, ops: vec![Op::Compile(StageKind::Vertex)], budget: Budget { seconds: 60, memory_mb: u32::MAX } };
    Process::spawn().ok().and_then(|mut process| process.run(&job).is_ok().then_some(process))
}
