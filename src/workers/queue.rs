//! The jobs that wait for a worker, and which worker may take which.
//!
//! A worker's first compile builds glslang's tables, which costs as much as a hundred compiles and 50 MB. No other job
//! needs them. So only as many workers compile as the waiting compiles pay for, and the others take the rest.

use std::collections::VecDeque;

use super::task::{Job, Op};

const COMPILES_PER_COMPILER: usize = 48;

pub type JobId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Someone has just saved this, and is looking.
    Urgent,
    Backlog,
}

#[derive(Default)]
pub struct Queue {
    /// The urgent ones first.
    jobs: VecDeque<(JobId, Job)>,
    urgent: usize,
}

impl Job {
    pub(super) fn is_compile(&self) -> bool {
        matches!(self.ops[..], [Op::Compile(_), ..])
    }
}

impl Queue {
    pub fn push(&mut self, id: JobId, job: Job, priority: Priority) {
        match priority {
            Priority::Backlog => self.jobs.push_back((id, job)),
            Priority::Urgent => {
                self.jobs.insert(self.urgent, (id, job));
                self.urgent += 1;
            }
        }
    }

    pub fn remove(&mut self, id: JobId) -> Option<Job> {
        self.take_at(self.jobs.iter().position(|(queued, _)| *queued == id)?).map(|(_, job)| job)
    }

    /// A worker that can compile does that first, since the others cannot. Nothing goes before an urgent job.
    pub fn take(&mut self, can_compile: bool) -> Option<(JobId, Job)> {
        let first = |wanted: bool| self.jobs.iter().position(|(_, job)| job.is_compile() == wanted);
        self.take_at(match can_compile {
            true => first(true).filter(|_| self.urgent == 0).unwrap_or(0),
            false => first(false)?,
        })
    }

    fn take_at(&mut self, position: usize) -> Option<(JobId, Job)> {
        self.urgent -= usize::from(position < self.urgent);
        self.jobs.remove(position)
    }

    pub fn has_only_backlog(&self) -> bool {
        self.urgent == 0 && !self.jobs.is_empty()
    }

    pub fn len(&self) -> usize {
        self.jobs.len()
    }

    /// How many workers it pays to have compiling.
    pub fn compilers_wanted(&self) -> usize {
        self.jobs.iter().filter(|(_, job)| job.is_compile()).count().div_ceil(COMPILES_PER_COMPILER)
    }
}
