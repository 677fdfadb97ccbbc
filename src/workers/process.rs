//! The outside of one worker process.

use std::io;
use std::process::{Child, ChildStdin, ChildStdout, ExitStatus};
use std::sync::{Arc, Mutex};

use super::child;
use super::pipe::Pipe;
use super::task::{Answer, Job};
use crate::pace::Pace;
use crate::platform;

pub struct Process {
    child: Killer,
    pipe: Pipe<ChildStdout, ChildStdin>,
}

/// Ends a worker from another thread. The child is gone from it once it was waited for, so no other process with its
/// number can be hit.
#[derive(Clone)]
pub struct Killer(Arc<Mutex<Option<Child>>>);

impl Process {
    pub fn spawn() -> io::Result<Process> {
        let mut child = platform::spawn_helper(child::ARGUMENT, None)?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let mut process = Process { child: Killer(Arc::new(Mutex::new(Some(child)))), pipe: Pipe::new(output, input) };
        match process.pipe.receive::<String, ()>()?.0 == crate::BUILD {
            true => Ok(process),
            false => Err(io::Error::other("the fofxd program was replaced by another version: start the daemon again")),
        }
    }

    pub fn killer(&self) -> Killer {
        self.child.clone()
    }

    /// The answer is for the first job, and for those that begin within the time of a batch.
    pub fn run(&mut self, jobs: &[Job], pace: Pace) -> io::Result<Answer> {
        self.pipe.send(pace, jobs)?;
        self.pipe.receive().map(|(is_last, yields)| Answer { yields, is_last })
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
