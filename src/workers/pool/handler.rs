//! The thread that talks to one worker process, and starts another when that one ends.

use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fofx_format::{Code, StageKind};

use super::crew::Duty;
use super::queue::Queued;
use super::{Finished, Shared};
use crate::compile::{Anchor, Finding};
use crate::workers::child::EXIT_OUT_OF_MEMORY;
use crate::workers::process::Process;
use crate::workers::task::{Budget, Job, Op, Yield};

pub struct Handler {
    shared: Arc<Shared>,
    process: Option<Process>,
}

/// What became of the jobs that were sent together. Those that were cancelled meanwhile are in neither list.
#[derive(Default)]
struct Attempt {
    finished: Vec<Finished>,
    unfinished: Vec<Queued>,
    /// Why the process ended, if it did.
    fault: Option<Finding>,
}

impl Handler {
    pub fn new(shared: Arc<Shared>) -> Handler {
        shared.lock().join();
        // If it does not start, the first job tries again and reports why.
        Handler { shared, process: Process::spawn().ok() }
    }

    fn take_process(&mut self) -> std::io::Result<Process> {
        self.process.take().map_or_else(Process::spawn, Ok)
    }

    pub fn serve(mut self) {
        let mut idle_since = Instant::now();
        loop {
            let mut crew = self.shared.lock();
            let duty = crew.next_duty(self.process.is_some(), idle_since.elapsed(), self.shared.pace.batch_jobs);
            // Whatever this one leaves in the queue, it may be the last to see it.
            let helper = crew.call_sleeper();
            drop(crew);
            helper.iter().for_each(std::thread::Thread::unpark);
            match duty {
                Duty::Jobs(jobs) => {
                    self.run(jobs);
                    idle_since = Instant::now();
                }
                Duty::WarmUp => self.warm_up(),
                Duty::Sleep(None) => std::thread::park(),
                Duty::Sleep(Some(at_most)) => std::thread::park_timeout(at_most),
                Duty::Leave => return,
            }
        }
    }

    fn warm_up(&mut self) {
        let had_process = self.process.is_some();
        let (input, budget) = ("#version 310 es\nvoid main() {}\n".into(), Budget { seconds: 60, memory_mb: u32::MAX });
        let job = Job { input, ops: vec![Op::Compile(StageKind::Vertex)], budget, outlook: None };
        let warmed = self.take_process().and_then(|mut process| process.run(&[job], self.shared.pace).map(|_| process));
        self.process = warmed.ok();
        // A worker that cannot even warm up must not be started over and over. One that was there may have been killed.
        self.shared.lock().keeps_warm &= self.process.is_some() || had_process;
    }

    fn run(&mut self, jobs: Vec<Queued>) {
        let _span = tracing::info_span!("worker", jobs = jobs.len(), first = ?jobs[0].job.ops).entered();
        let is_batch = jobs.len() > 1;
        let mut attempt = self.attempt(jobs);
        // A worker may have been killed from outside, so a job is blamed only when it ends two.
        let has_crashed = attempt.fault.as_ref().is_some_and(|fault| fault.code == Code::CompilerCrash);
        if has_crashed && !is_batch && !attempt.unfinished.is_empty() {
            // Nor is a compile blamed for what only a client's flavor does.
            attempt.unfinished[0].job.outlook = None;
            attempt = self.attempt(attempt.unfinished);
        }
        let Attempt { mut finished, mut unfinished, fault } = attempt;
        match fault {
            // Nothing says which of them is to blame.
            Some(_) if is_batch => unfinished.iter_mut().for_each(|queued| queued.runs_alone = true),
            Some(fault) => finished.extend(unfinished.drain(..).map(|queued| Finished {
                job: queued.id,
                made: Yield { artifacts: vec![Err(vec![fault.clone()]); queued.job.ops.len()], foreseen: Vec::new() },
            })),
            None => {}
        }
        let mut crew = self.shared.lock();
        crew.queue.put_back(unfinished);
        crew.line_up();
        drop(crew);
        if !finished.is_empty() {
            (self.shared.on_finished)(finished);
        }
    }

    fn attempt(&mut self, jobs: Vec<Queued>) -> Attempt {
        let mut process = match self.take_process() {
            Ok(process) => process,
            Err(error) => {
                let message = format!("cannot start a compiler process: {error}");
                let fault =
                    Finding::new(Code::CompilerCrash, Anchor::Stage, message).help("run `fofxd bake` to try again");
                return Attempt { unfinished: jobs, fault: Some(fault), ..Attempt::default() };
            }
        };
        let (started, budget) = (Instant::now(), jobs[0].job.budget);
        let (ids, sent): (Vec<_>, Vec<_>) = jobs.iter().map(|queued| (queued.id, queued.job.clone())).unzip();
        if self.shared.lock().begin_run(jobs, process.killer()) {
            self.shared.work_started.notify_one();
        }
        let answer = process.run(&sent, self.shared.pace);
        let mut unfinished = self.shared.lock().end_run();
        let Ok(answer) = answer else {
            return Attempt {
                unfinished,
                fault: Some(blame(process.end(), started.elapsed(), budget)),
                ..Attempt::default()
            };
        };
        self.process = (!answer.is_last).then_some(process);
        let mut finished = Vec::new();
        for (job, made) in ids.into_iter().zip(answer.yields) {
            if unfinished.extract_if(.., |queued| queued.id == job).next().is_some() {
                finished.push(Finished { job, made });
            }
        }
        Attempt { finished, unfinished, fault: None }
    }
}

/// What to tell the author of a stage whose worker ended.
fn blame(status: Option<ExitStatus>, took: Duration, budget: Budget) -> Finding {
    let over_limit = |limit: String| {
        Finding::new(Code::CompilerLimit, Anchor::Stage, format!("compiling this stage took more than {limit}")).help(
            "look for macros that expand each other or a huge expression; the limits are under [compile] in fofxd.toml",
        )
    };
    if took >= budget.time() {
        over_limit(format!("{} s", budget.seconds))
    } else if status.is_some_and(|status| status.code() == Some(EXIT_OUT_OF_MEMORY)) {
        over_limit(format!("{} MB", budget.memory_mb))
    } else {
        let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
        Finding::new(Code::CompilerCrash, Anchor::Stage, format!("the compiler crashed on this stage{status}"))
            .help("split very long expressions, and undo the last edit")
    }
}
