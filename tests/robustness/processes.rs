//! What becomes of the daemon's processes, and of those around it.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use rustix::process::Signal;

use crate::harness::process::{Background, Process};
use crate::harness::{Wire, endless_effect, numbered, save_and_wait};
use crate::support::{Project, effect, files_under, wait_for};

/// The worker that has been at work the longest, once that is clearly more than an ordinary stage takes.
fn busy_worker(parent: Process) -> Process {
    let mut found = None;
    wait_for("a worker to be busy", || {
        found = parent.children().into_iter().find(|worker| worker.cpu_ticks() > 30);
        found.is_some()
    });
    found.unwrap()
}

#[test]
fn a_stale_socket_and_lock_block_nothing_and_harm_nobody() {
    let project = numbered(2);
    project.start();
    Process::daemon_of(&project).kill();
    assert!(project.path(".fofxd/daemon.sock").exists());
    let bystander = Background::spawn(Command::new("sleep").arg("600"));
    project.write(".fofxd/daemon.lock", bystander.0.id().to_string());

    project.run(&["status"]).expect(3);
    project.ok(&["stop"]).says("No daemon");
    project.ok(&["bake"]);
    project.ok(&["start"]).says("Started");
    save_and_wait(&project, "E0.fofx", 9);
    assert!(Process::of(&bystander.0).is_alive());
}

#[test]
fn no_worker_outlives_its_parent_even_in_an_endless_compile() {
    let project = Project::with([("a.fofx", endless_effect(0)), ("fofxd.toml", "[compile]\nseconds = 3600".into())]);
    for (command, signal) in
        [("run", Signal::KILL), ("run", Signal::TERM), ("run", Signal::INT), ("bake", Signal::TERM)]
    {
        let parent = Background::spawn(&mut project.command(&[command]));
        let process = Process::of(&parent.0);
        busy_worker(process);
        let workers = process.children();
        process.signal(signal);
        [process].into_iter().chain(workers).for_each(Process::wait_until_gone);
    }
}

#[test]
fn a_worker_that_is_killed_from_outside_fails_no_effect() {
    let project = numbered(2);
    project.start();
    let daemon = Process::daemon_of(&project);
    for gain in 10..14 {
        for worker in daemon.children() {
            worker.kill_if_there();
            worker.wait_until_gone();
        }
        project.write("E0.fofx", effect(gain));
        project.ok(&["bake"]);
    }
    project.assert_outputs_are_clean();
}

#[test]
fn fixing_an_endless_effect_kills_its_compile() {
    let project = Project::with([("a.fofx", endless_effect(0)), ("fofxd.toml", "[compile]\nseconds = 3600".into())]);
    project.ok(&["start"]);
    let worker = busy_worker(Process::daemon_of(&project));
    save_and_wait(&project, "a.fofx", 1);
    worker.wait_until_gone();
}

#[test]
fn a_deleted_project_ends_its_daemon_and_stays_deleted() {
    for is_idle in [true, false] {
        let project = Project::with((0..300).map(|number| (format!("{number}/a.fofx"), effect(number))));
        project.ok(&["start"]);
        if is_idle {
            project.status();
        }
        let daemon = Process::daemon_of(&project);
        wait_for("the first output", || project.path("Baking").exists());
        let workers = daemon.children();
        // A deletion can trip over a file that was written just then.
        wait_for("the project to be deleted", || std::fs::remove_dir_all(&project.root).is_ok());
        [daemon].into_iter().chain(workers).for_each(Process::wait_until_gone);
        assert!(!project.root.exists());
    }
}

#[test]
fn a_project_whose_parent_is_moved_loses_no_outputs() {
    let project = Project::named("parent/project");
    project.write("a.fofx", effect(0));
    project.start();
    let (daemon, before) = (Process::daemon_of(&project), project.outputs());
    let moved = Project { root: project.scratch.path().join("moved/project"), scratch: tempfile::tempdir().unwrap() };
    std::fs::rename(project.root.parent().unwrap(), moved.root.parent().unwrap()).unwrap();
    moved.write("a.fofx", effect(1));
    daemon.wait_until_gone();
    assert!(moved.outputs() == before && !project.root.exists());
    moved.remove("a.fofx");
    moved.ok(&["bake"]);
    assert!(moved.outputs().is_empty());
}

#[test]
fn stop_reaches_a_daemon_whose_state_folder_was_just_deleted() {
    let project = numbered(1);
    project.start();
    let daemon = Process::daemon_of(&project);
    project.remove(".fofxd");
    project.ok(&["stop"]).says("Stopped");
    daemon.wait_until_gone();
}

#[test]
fn commands_give_up_on_a_suspended_daemon_and_name_it_but_wait_for_a_busy_one() {
    let busy = Project::with([("a.fofx", endless_effect(0)), ("fofxd.toml", "[compile]\nseconds = 22".into())]);
    busy.ok(&["start"]);
    // It need not use a core to take its time.
    busy_worker(Process::daemon_of(&busy)).suspend();
    let project = numbered(1);
    project.start();
    let daemon = Process::daemon_of(&project);
    daemon.suspend();
    let runs = std::thread::scope(|scope| {
        scope.spawn(|| busy.run(&["status", "--wait"]).expect(1).says("more than 22 s"));
        let project = &project;
        ["status", "bake", "stop"].map(|command| scope.spawn(move || project.run(&[command]))).map(|run| run.join())
    });
    daemon.signal(Signal::CONT);
    for run in runs {
        run.unwrap().expect(2).says(&format!("(pid {}) has not answered", daemon.0));
    }
}

#[test]
fn reading_the_project_wakes_nothing() {
    // So small a store has its index saved, and the second daemon loads it.
    let project = numbered(30);
    project.write("fofxd.toml", "[store]\nsize_mb = 1");
    project.ok(&["bake"]);
    assert!(project.path(".fofxd/store/0/index").exists());
    project.remove("Baking");
    project.start();
    let (daemon, _wire) = (Process::daemon_of(&project), Wire::subscribe(&project));
    let before = project.status();
    let activity = || [daemon].into_iter().chain(daemon.children()).map(Process::wakeups).sum::<u64>();
    // The workers warm up after the last work, so the first spans may not be quiet.
    wait_for("two seconds without a single wake-up", || {
        let earlier = activity();
        assert!(files_under(&project.root).len() > 5);
        std::thread::sleep(Duration::from_secs(2));
        activity() == earlier
    });
    assert_eq!(project.status()["queries"], before["queries"]);
}

#[test]
fn a_daemon_that_waits_for_another_bake_answers_and_can_be_stopped() {
    let project = Project::with([("a.fofx", endless_effect(0)), ("fofxd.toml", "[compile]\nseconds = 3600".into())]);
    let bake = Background::spawn(&mut project.command(&["bake"]));
    busy_worker(Process::of(&bake.0)).suspend();
    let waiting = Background::spawn(&mut project.command(&["run"]));
    wait_for("the daemon to listen", || project.path(".fofxd/daemon.sock").exists());
    project.ok(&["stop"]).says("Stopped");
    Process::of(&waiting.0).wait_until_gone();

    let mut start = Background(project.command(&["start"]).stderr(Stdio::piped()).spawn().unwrap());
    let mut said = BufReader::new(start.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(said.next().unwrap(), "waiting for the daemon to start");
    project.write("a.fofx", effect(1));
    Process::of(&bake.0).children().into_iter().for_each(|worker| worker.signal(Signal::KILL));
    Process::of(&bake.0).signal(Signal::KILL);
    assert!(said.next().unwrap().starts_with("Started"));
    project.status();
    project.assert_outputs_are_clean();
}
