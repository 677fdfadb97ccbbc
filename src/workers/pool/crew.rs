//! What the pool's threads share: how many workers there are, what each is doing, and what each should do next.

use std::collections::HashMap;
use std::thread::{Thread, ThreadId};
use std::time::{Duration, Instant};

use super::queue::{JobId, Priority, Queue, Queued};
use crate::workers::process::Killer;

/// Longer than a new worker's first compile, so that one is never taken for slow.
const SLOW: Duration = Duration::from_millis(250);
/// How many slow jobs get a worker in their place: for the sake of saves, and for that of a backlog.
const MAX_SLOW_JOBS: usize = 16;
const MAX_SLOW_JOBS_IN_BACKLOG: usize = 4;
/// A warm worker holds about 50 MB, so most leave after a while.
const RESIDENT_WORKERS: usize = 2;
const RETIRE_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Crew {
    pub queue: Queue,
    pub cores: usize,
    pub keeps_warm: bool,
    pub is_supervisor_asleep: bool,
    pub is_closed: bool,
    /// Every worker, by its handler.
    members: HashMap<ThreadId, Member>,
    /// Workers whose handler has not begun yet.
    hired: usize,
    /// The last has worked most recently, so its caches are the warmest.
    sleepers: Vec<Thread>,
}

#[derive(Default)]
struct Member {
    /// Whether it has glslang's tables, or is building them.
    is_compiler: bool,
    is_busy: bool,
    run: Option<Run>,
}

/// What a worker's process has been sent.
struct Run {
    /// Those that are still wanted.
    jobs: Vec<Queued>,
    started: Instant,
    /// `None` for a batch, which is broken up as soon as it is slow.
    limit: Option<Duration>,
    killer: Killer,
}

pub enum Duty {
    Jobs(Vec<Queued>),
    WarmUp,
    /// Until woken, or at most this long.
    Sleep(Option<Duration>),
    Leave,
}

impl Crew {
    pub fn new(cores: usize) -> Crew {
        Crew { cores, ..Crew::default() }
    }

    pub fn workers(&self) -> usize {
        self.members.len() + self.hired
    }

    fn count(&self, is_counted: impl Fn(&Member) -> bool) -> usize {
        self.members.values().filter(|member| is_counted(member)).count()
    }

    fn runs(&self) -> impl Iterator<Item = &Run> {
        self.members.values().filter_map(|member| member.run.as_ref())
    }

    pub fn is_at_rest(&self) -> bool {
        self.runs().next().is_none()
    }

    pub fn slow_jobs(&self) -> usize {
        let most = if self.queue.has_only_backlog() { MAX_SLOW_JOBS_IN_BACKLOG } else { MAX_SLOW_JOBS };
        self.runs().filter(|run| !run.jobs.is_empty() && run.started.elapsed() > SLOW).count().min(most)
    }

    fn resident(&self) -> usize {
        if self.keeps_warm { RESIDENT_WORKERS.min(self.cores) + self.slow_jobs() } else { 0 }
    }

    /// Whether one more worker is called for. If so it is counted, and the caller starts its handler.
    pub fn hire(&mut self) -> bool {
        let free = self.hired + self.count(|member| !member.is_busy);
        let is_short = free < self.queue.len() && self.workers() < self.cores + self.slow_jobs();
        let is_hired = !self.is_closed && (is_short || self.workers() < self.resident());
        self.hired += usize::from(is_hired);
        is_hired
    }

    /// Called by a new handler.
    pub fn join(&mut self) {
        self.hired -= 1;
        self.members.insert(std::thread::current().id(), Member::default());
    }

    /// The worker of the handler that calls.
    fn own(&mut self) -> &mut Member {
        self.members.get_mut(&std::thread::current().id()).expect("a handler joins first")
    }

    /// What the calling handler does next. `idle` is the time since its last job.
    pub fn next_duty(&mut self, has_process: bool, idle: Duration, batch_jobs: usize) -> Duty {
        let handler = std::thread::current();
        self.own().is_compiler &= has_process;
        let place = self.sleepers.iter().position(|sleeper| sleeper.id() == handler.id());
        let duty = self.choose_duty(idle, batch_jobs);
        let member = self.own();
        member.is_busy = matches!(duty, Duty::Jobs(_) | Duty::WarmUp);
        member.is_compiler |= matches!(duty, Duty::WarmUp) || matches!(&duty, Duty::Jobs(jobs) if jobs[0].is_compile());
        match (&duty, place) {
            (Duty::Sleep(_), None) => self.sleepers.push(handler.clone()),
            (Duty::Sleep(_), _) | (_, None) => {}
            (_, Some(place)) => drop(self.sleepers.remove(place)),
        }
        if matches!(duty, Duty::Leave) {
            self.members.remove(&handler.id());
            // One of those that stay may have to warm up in its place.
            self.wake_all();
        }
        duty
    }

    fn choose_duty(&mut self, idle: Duration, batch_jobs: usize) -> Duty {
        if self.is_closed {
            return Duty::Leave;
        }
        let is_compiler = self.own().is_compiler;
        // While another worker has nothing to do, each result should come back at once: it may lead to work for that one.
        let is_busy_all_round = self.sleepers.iter().all(|sleeper| sleeper.id() == std::thread::current().id());
        let sharers = if is_busy_all_round { self.workers() } else { usize::MAX };
        let jobs = self.queue.take(is_compiler || self.needs_compiler(), sharers, batch_jobs);
        if !jobs.is_empty() {
            Duty::Jobs(jobs)
        } else if !is_compiler && self.count(|member| member.is_compiler) < self.resident() {
            Duty::WarmUp
        } else if self.workers() <= RESIDENT_WORKERS {
            Duty::Sleep(None)
        } else {
            RETIRE_AFTER.checked_sub(idle).map_or(Duty::Leave, |left| Duty::Sleep(Some(left)))
        }
    }

    fn needs_compiler(&self) -> bool {
        let wanted = self.queue.compilers_wanted();
        wanted > 0 && self.count(|member| member.is_compiler) < wanted + self.slow_jobs()
    }

    /// A handler that could take a waiting job. The caller wakes it, once the lock is free for it.
    pub fn call_sleeper(&mut self) -> Option<Thread> {
        let compiles = self.queue.compiles();
        let anyone =
            || self.sleepers.len().checked_sub(1).filter(|_| self.queue.len() > compiles || self.needs_compiler());
        let compiler =
            self.sleepers.iter().rposition(|sleeper| compiles > 0 && self.members[&sleeper.id()].is_compiler);
        let place = compiler.or_else(anyone)?;
        Some(self.sleepers.remove(place))
    }

    pub fn wake_all(&self) {
        self.sleepers.iter().for_each(Thread::unpark);
    }

    /// Notes what the calling handler sends to its process. Whether the supervisor has to be woken for it.
    pub fn begin_run(&mut self, jobs: Vec<Queued>, killer: Killer) -> bool {
        let limit = match &jobs[..] {
            [only] => Some(only.job.budget.time()),
            _ => None,
        };
        self.own().run = Some(Run { jobs, started: Instant::now(), limit, killer });
        std::mem::take(&mut self.is_supervisor_asleep)
    }

    /// The jobs of the calling handler's run that are still wanted.
    pub fn end_run(&mut self) -> Vec<Queued> {
        let is_closed = self.is_closed;
        self.own().run.take().filter(|_| !is_closed).map(|run| run.jobs).unwrap_or_default()
    }

    /// The calling handler is about to report, and that may bring a job at once. It is first in line for that.
    pub fn line_up(&mut self) {
        self.own().is_busy = false;
        self.sleepers.push(std::thread::current());
    }

    pub fn kill_overdue(&self) {
        let is_overdue =
            |run: &&Run| run.started.elapsed() >= run.limit.filter(|_| !run.jobs.is_empty()).unwrap_or(SLOW);
        self.runs().filter(is_overdue).for_each(|run| run.killer.kill());
    }

    pub fn promote(&mut self, id: JobId) {
        if let Some(queued) = self.queue.remove(id) {
            self.queue.push(Queued { priority: Priority::Urgent, ..queued });
        }
        // The rest of a batch may come back to the queue.
        let sent = self.members.values_mut().flat_map(|member| &mut member.run).flat_map(|run| &mut run.jobs);
        sent.filter(|queued| queued.id == id).for_each(|queued| queued.priority = Priority::Urgent);
    }

    pub fn cancel(&mut self, id: JobId) {
        self.queue.remove(id);
        let runs = self.members.values_mut().flat_map(|member| &mut member.run);
        runs.for_each(|run| run.jobs.retain(|queued| queued.id != id));
    }

    pub fn close(&mut self) {
        self.is_closed = true;
        self.runs().for_each(|run| run.killer.kill());
        self.wake_all();
    }
}
