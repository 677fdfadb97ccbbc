//! A queue of jobs, and the workers that take from it.
//!
//! Workers start when there is work and none is free. A slow job does not count against their number, so it holds up no
//! other. One thread handles each worker, and a supervisor keeps the time limits; all sleep when there is no work.

mod crew;
mod handler;
mod queue;

use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

use self::crew::Crew;
use self::handler::Handler;
use self::queue::Queued;
pub use self::queue::{JobId, Priority};
use super::task::{Job, Yield};
use crate::pace::Pace;

const SUPERVISION_INTERVAL: Duration = Duration::from_millis(50);

pub struct Finished {
    pub job: JobId,
    pub made: Yield,
}

pub struct Pool {
    shared: Arc<Shared>,
    next_id: JobId,
}

struct Shared {
    crew: Mutex<Crew>,
    pace: Pace,
    /// Wakes the supervisor.
    work_started: Condvar,
    on_finished: Box<dyn Fn(Vec<Finished>) + Send + Sync>,
}

impl Pool {
    pub fn new(pace: Pace, on_finished: impl Fn(Vec<Finished>) + Send + Sync + 'static) -> Pool {
        let crew = Crew::new(std::thread::available_parallelism().map_or(1, usize::from));
        let shared =
            Shared { crew: Mutex::new(crew), pace, work_started: Condvar::new(), on_finished: Box::new(on_finished) };
        Pool { shared: Arc::new(shared), next_id: 0 }
    }

    pub fn cores(&self) -> usize {
        self.shared.lock().cores
    }

    pub fn workers(&self) -> usize {
        self.shared.lock().workers()
    }

    /// From now on a few workers stand ready, with glslang's tables built.
    pub fn keep_warm(&self) {
        let mut crew = self.shared.lock();
        crew.keeps_warm = true;
        self.shared.staff(&mut crew);
        crew.wake_all();
    }

    pub fn submit(&mut self, job: Job, priority: Priority) -> JobId {
        let id = self.next_id;
        self.next_id += 1;
        if id == 0 {
            let shared = self.shared.clone();
            std::thread::spawn(move || shared.supervise());
        }
        let mut crew = self.shared.lock();
        crew.queue.push(Queued::new(id, job, priority));
        self.shared.staff(&mut crew);
        let sleeper = crew.call_sleeper();
        drop(crew);
        sleeper.iter().for_each(std::thread::Thread::unpark);
        id
    }

    /// Makes a job urgent.
    pub fn promote(&self, id: JobId) {
        self.shared.lock().promote(id);
    }

    /// Drops a job that nobody needs any more. If it is running and slow, its worker is killed. Nothing is reported for it.
    pub fn cancel(&self, id: JobId) {
        self.shared.lock().cancel(id);
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.lock().close();
        self.shared.work_started.notify_one();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Crew> {
        self.crew.lock().expect("nothing panics under the pool's lock")
    }

    /// Starts the workers that the queue calls for.
    fn staff(self: &Arc<Self>, crew: &mut Crew) {
        while crew.hire() {
            let shared = self.clone();
            std::thread::spawn(move || Handler::new(shared).serve());
        }
    }

    fn supervise(self: Arc<Self>) {
        let mut crew = self.lock();
        while !crew.is_closed {
            crew.kill_overdue();
            if crew.slow_jobs() > 0 {
                self.staff(&mut crew);
                crew.wake_all();
            }
            crew.is_supervisor_asleep = crew.is_at_rest();
            let woken = match crew.is_supervisor_asleep {
                true => self.work_started.wait(crew).ok(),
                false => self.work_started.wait_timeout(crew, SUPERVISION_INTERVAL).ok().map(|(crew, _)| crew),
            };
            let Some(woken) = woken else { return };
            crew = woken;
        }
    }
}
