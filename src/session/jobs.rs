//! The tasks that workers have, and the effects that wait for each. A task is never run twice at once.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::EffectId;
use crate::store::Key;
use crate::workers::{Budget, Job, JobId, Outlook, Pool, Priority, Task};

pub struct Jobs {
    pool: Pool,
    by_task: FxHashMap<Key, JobId>,
    jobs: BTreeMap<JobId, Submitted>,
}

pub struct Submitted {
    pub tasks: Vec<Task>,
    /// The first is the one that asked for it.
    pub waiters: Vec<EffectId>,
    priority: Priority,
}

impl Jobs {
    pub fn new(pool: Pool) -> Jobs {
        Jobs { pool, by_task: FxHashMap::default(), jobs: BTreeMap::new() }
    }

    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    pub fn request(
        &mut self,
        waiter: &EffectId,
        tasks: Vec<Task>,
        priority: Priority,
        budget: Budget,
        outlook: Option<Outlook>,
    ) {
        let mut batches: Vec<Vec<Task>> = Vec::new();
        for task in tasks {
            if let Some((&id, job)) = self.by_task.get(&task.key).and_then(|id| Some((id, self.jobs.get_mut(id)?))) {
                if !job.waiters.contains(waiter) {
                    job.waiters.push(waiter.clone());
                }
                if priority == Priority::Urgent && std::mem::replace(&mut job.priority, priority) != priority {
                    self.pool.promote(id);
                }
            } else if let Some(batch) = batches.iter_mut().find(|batch| batch[0].input == task.input) {
                if !batch.contains(&task) {
                    batch.push(task);
                }
            } else {
                batches.push(vec![task]);
            }
        }
        for tasks in batches {
            let job = Job {
                input: tasks[0].input.bytes().clone(),
                ops: tasks.iter().map(|task| task.op.clone()).collect(),
                budget,
                outlook: outlook.clone(),
            };
            let id = self.pool.submit(job, priority);
            self.by_task.extend(tasks.iter().map(|task| (task.key, id)));
            self.jobs.insert(id, Submitted { tasks, waiters: vec![waiter.clone()], priority });
        }
    }

    /// `None` if the job was cancelled.
    pub fn finish(&mut self, id: JobId) -> Option<Submitted> {
        let job = self.jobs.remove(&id)?;
        job.tasks.iter().for_each(|task| _ = self.by_task.remove(&task.key));
        Some(job)
    }

    /// The effect has changed, and will ask again for whatever it still needs.
    pub fn abandon(&mut self, waiter: &EffectId) {
        self.jobs.values_mut().for_each(|job| job.waiters.retain(|id| id != waiter));
    }

    pub fn cancel_abandoned(&mut self) {
        let abandoned: Vec<JobId> =
            self.jobs.iter().filter(|(_, job)| job.waiters.is_empty()).map(|(id, _)| *id).collect();
        for id in abandoned {
            self.pool.cancel(id);
            self.finish(id);
        }
    }
}
