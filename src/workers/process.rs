//! The outside of one worker process.

use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, ChildStdout, ExitStatus};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::child;
use super::task::{self, Answer, Job};
use crate::platform;

pub struct Process {
    child: Killer,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

/// Ends a worker from another thread. The child is gone from it once it was waited for, so no other process with its
/// number can be hit.
#[derive(Clone)]
pub struct Killer(Arc<Mutex<Option<Child>>>);

impl Process {
    pub fn spawn() -> io::Result<Process> {
        let mut child = platform::spawn_helper(child::ARGUMENT, None)?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let mut process = Process {
            child: Killer(Arc::new(Mutex::new(Some(child)))),
            input,
            output: BufReader::with_capacity(1 << 16, output),
        };
        match task::receive::<String>(&mut process.output)? == crate::BUILD {
            true => Ok(process),
            false => Err(io::Error::other("the fofxd program was replaced by another version: start the daemon again")),
        }
    }

    pub fn killer(&self) -> Killer {
        self.child.clone()
    }

    /// The answer is for the first job, and for those that begin within `batch_time`.
    pub fn run(&mut self, jobs: &[Job], batch_time: Duration) -> io::Result<Answer> {
        task::send(&mut self.input, &(jobs, batch_time))?;
        task::receive(&mut self.output)
    }

    /// Ends the process if it still runs, and says how it ended.
    pub fn end(&mut self) -> Option<ExitStatus> {
        let mut child = self.child.0.lock().ok()?.take()?;
        platform::kill_worker(&mut child);
        child.wait().ok()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

impl Killer {
    pub fn kill(&self) {
        if let Ok(mut child) = self.0.lock() {
            child.iter_mut().for_each(platform::kill_worker);
        }
    }
}
