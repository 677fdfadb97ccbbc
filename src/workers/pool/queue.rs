//! The jobs that wait for a worker, and which worker may take which.
//!
//! A worker's first compile builds glslang's tables, which costs as much as a hundred compiles and 50 MB. No other job
//! needs them. So only as many workers compile as the waiting compiles pay for, and the others take the rest.

use std::collections::VecDeque;

use crate::workers::task::{Job, Op};

const COMPILES_PER_COMPILER: usize = 48;
/// A longer stage counts as several compiles.
const ORDINARY_STAGE_BYTES: usize = 2 << 10;
/// Each round trip to a worker wakes three threads, so jobs of a backlog that are no larger than this travel together.
const MAX_BATCHED_INPUT: usize = 16 << 10;

pub type JobId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Someone has just saved this, and is looking.
    Urgent,
    Backlog,
}

#[derive(Clone)]
pub struct Queued {
    pub id: JobId,
    pub job: Job,
    pub priority: Priority,
    /// Whether it may be slow, and so must hold up no other.
    pub runs_alone: bool,
}

#[derive(Default)]
pub struct Queue {
    urgent: VecDeque<Queued>,
    compiles: VecDeque<Queued>,
    others: VecDeque<Queued>,
}

impl Queued {
    pub fn new(id: JobId, job: Job, priority: Priority) -> Queued {
        let runs_alone = job.input.len() > MAX_BATCHED_INPUT || job.ops.iter().any(|op| matches!(op, Op::Dxbc { .. }));
        Queued { id, job, priority, runs_alone }
    }

    pub fn is_compile(&self) -> bool {
        matches!(self.job.ops[..], [Op::Compile(_), ..])
    }
}

impl Queue {
    pub fn push(&mut self, queued: Queued) {
        self.lane(&queued).push_back(queued);
    }

    /// Puts jobs that were taken and not run back in their places.
    pub fn put_back(&mut self, jobs: Vec<Queued>) {
        jobs.into_iter().rev().for_each(|queued| self.lane(&queued).push_front(queued));
    }

    fn lane(&mut self, queued: &Queued) -> &mut VecDeque<Queued> {
        match queued.priority {
            Priority::Urgent => &mut self.urgent,
            Priority::Backlog if queued.is_compile() => &mut self.compiles,
            Priority::Backlog => &mut self.others,
        }
    }

    pub fn remove(&mut self, id: JobId) -> Option<Queued> {
        [&mut self.urgent, &mut self.compiles, &mut self.others]
            .into_iter()
            .find_map(|lane| lane.remove(lane.iter().position(|queued| queued.id == id)?))
    }

    /// One urgent job, or a batch of the backlog that is no more than a fair part for each of `sharers`.
    /// A worker that can compile does that first, since the others cannot.
    pub fn take(&mut self, can_compile: bool, sharers: usize, most: usize) -> Vec<Queued> {
        if let Some(position) = self.urgent.iter().position(|queued| can_compile || !queued.is_compile()) {
            return self.urgent.remove(position).into_iter().collect();
        }
        let lane = if can_compile && !self.compiles.is_empty() { &mut self.compiles } else { &mut self.others };
        let fair_part = (lane.len() / sharers).min(most);
        let count = lane.iter().take(fair_part).take_while(|queued| !queued.runs_alone).count();
        lane.drain(..count.max(1).min(lane.len())).collect()
    }

    pub fn has_only_backlog(&self) -> bool {
        self.urgent.is_empty() && self.len() > 0
    }

    pub fn len(&self) -> usize {
        self.urgent.len() + self.compiles.len() + self.others.len()
    }

    pub fn compiles(&self) -> usize {
        self.compiles.len() + self.urgent.iter().filter(|queued| queued.is_compile()).count()
    }

    /// How many workers it pays to have compiling.
    pub fn compilers_wanted(&self) -> usize {
        let compiles = self.urgent.iter().filter(|queued| queued.is_compile()).chain(&self.compiles);
        let weights = compiles.map(|queued| (queued.job.input.len() / ORDINARY_STAGE_BYTES).max(1));
        weights.sum::<usize>().div_ceil(COMPILES_PER_COMPILER)
    }
}
