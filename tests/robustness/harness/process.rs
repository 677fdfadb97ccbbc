//! The processes that a test started, as `/proc` shows them.

use std::fs;
use std::process::{Child, Command, Stdio};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Project, wait_for};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub i32);

impl Process {
    pub fn daemon_of(project: &Project) -> Process {
        let status: serde_json::Value = serde_json::from_str(&project.run(&["status", "--json"]).stdout).unwrap();
        Process(status["pid"].as_i64().expect("a daemon runs") as i32)
    }

    pub fn of(child: &Child) -> Process {
        Process(child.id() as i32)
    }

    pub fn signal(self, signal: Signal) {
        kill_process(Pid::from_raw(self.0).unwrap(), signal).unwrap();
    }

    /// For one that its parent may have reaped since it was listed.
    pub fn kill_if_there(self) {
        let result = kill_process(Pid::from_raw(self.0).unwrap(), Signal::KILL);
        assert!(matches!(result, Ok(()) | Err(Errno::SRCH)), "{result:?}");
    }

    /// A field of `stat`, numbered as in proc(5).
    fn stat(self, field: usize) -> Option<String> {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.0)).ok()?;
        stat.rsplit_once(") ")?.1.split(' ').nth(field - 3).map(str::to_owned)
    }

    fn number(self, field: usize) -> u64 {
        self.stat(field).map_or(0, |text| text.parse().unwrap())
    }

    pub fn is_alive(self) -> bool {
        // Its files stay open until its last thread is gone.
        self.stat(3).is_some_and(|state| !["Z", "X"].contains(&&*state) || self.number(20) > 1)
    }

    #[track_caller]
    pub fn wait_until_gone(self) {
        wait_for(&format!("process {} to end", self.0), || !self.is_alive());
    }

    pub fn suspend(self) {
        self.signal(Signal::STOP);
        let is_stopped = |thread: Process| thread.stat(3).is_none_or(|state| ["T", "Z"].contains(&&*state));
        wait_for("the process to stop", || listed(&format!("/proc/{}/task", self.0)).all(is_stopped));
    }

    pub fn children(self) -> Vec<Process> {
        listed("/proc").filter(|process| process.number(4) == self.0 as u64).collect()
    }

    pub fn cpu_ticks(self) -> u64 {
        self.number(14) + self.number(15)
    }

    fn status(self, key: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0)).unwrap_or_default();
        let value = status.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next()?.parse().ok());
        value.unwrap_or(0)
    }

    pub fn resident_kb(self) -> u64 {
        self.status("VmRSS:")
    }

    /// How often any of its threads has gone to sleep.
    pub fn wakeups(self) -> u64 {
        listed(&format!("/proc/{}/task", self.0)).map(|thread| thread.status("voluntary_ctxt_switches:")).sum()
    }

    pub fn open_files(self) -> usize {
        fs::read_dir(format!("/proc/{}/fd", self.0)).unwrap().count()
    }

    /// Kills it with no chance to clean up, and waits until its workers have ended by themselves.
    pub fn kill(self) {
        self.suspend();
        let workers = self.children();
        self.signal(Signal::KILL);
        self.wait_until_gone();
        workers.into_iter().for_each(Process::wait_until_gone);
    }
}

fn listed(folder: &str) -> impl Iterator<Item = Process> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).map(Process)
}

/// A child that does not outlive a test that fails.
pub struct Background(pub Child);

impl Background {
    pub fn spawn(command: &mut Command) -> Background {
        Background(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
