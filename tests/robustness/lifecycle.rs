//! Starting, finding and stopping the daemon.

use std::collections::BTreeSet;

use fofx_proto::server_message::Kind;
use fofx_proto::{Control, client_message};

use crate::harness::{Wire, numbered, save_and_wait, subscription};
use crate::support::{Project, Run, effect, wait_for};

fn at_once(project: &Project, args: &[&str], count: usize) -> Vec<Run> {
    std::thread::scope(|scope| {
        let runs: Vec<_> = (0..count).map(|_| scope.spawn(|| project.ok(args))).collect();
        runs.into_iter().map(|run| run.join().unwrap()).collect()
    })
}

#[test]
fn of_twenty_starts_at_once_one_wins() {
    let project = numbered(3);
    for _ in 0..3 {
        let runs = at_once(&project, &["start"], 20);
        let pids: BTreeSet<_> = runs.iter().map(|run| run.stderr.split_once("(pid").unwrap().1).collect();
        assert_eq!(pids.len(), 1);
        assert_eq!(runs.iter().filter(|run| run.stderr.contains("Started")).count(), 1);
        at_once(&project, &["stop"], 5);
        project.run(&["status"]).expect(3);
    }
}

#[test]
fn many_cold_bakes_at_once_give_the_bytes_of_one() {
    let project = numbered(32);
    at_once(&project, &["bake"], 32);
    project.assert_outputs_are_clean();
}

#[test]
fn quick_restarts_always_get_the_lock_and_the_store() {
    let project = numbered(2);
    project.start();
    for _ in 0..100 {
        project.stop();
        project.ok(&["start"]).says("Started");
    }
    project.remove("Baking");
    project.ok(&["bake"]);
    let status = project.status();
    assert!(status["store"]["trouble"].is_null(), "{status}");
    assert_eq!(status["totals"]["stages_compiled"], 0);
}

#[test]
fn commands_with_other_options_work_beside_the_daemon() {
    let project = numbered(3);
    project.start();
    project.ok(&["bake", "--out", "../elsewhere"]);
    assert!(crate::support::files_under(&project.path("../elsewhere")) == project.outputs());
    project.run(&["run"]).expect(2).says("already running");
    save_and_wait(&project, "E0.fofx", 9);
}

#[test]
fn long_paths_with_one_prefix_get_a_daemon_each() {
    let parent = Project::named(&format!("{} Эффекты", "p".repeat(200)));
    let projects = ["a", "b"].map(|name| {
        parent.write(format!("{name}/E.fofx"), effect(0));
        Project { root: parent.path(name), scratch: tempfile::tempdir().unwrap() }
    });
    let [first, second] = projects.each_ref().map(Project::start);
    assert_ne!(first["pid"], second["pid"]);
    for (gain, project) in (1..).zip(&projects) {
        let mut wire = Wire::subscribe(project);
        project.write("E.fofx", effect(gain));
        wire.until_holding(&effect(gain));
        let elsewhere = project.scratch.path();
        Run::of(project.command(&["status"]).env("TMPDIR", elsewhere).env("XDG_RUNTIME_DIR", elsewhere)).expect(0);
    }
    #[cfg(unix)]
    {
        let socket = fofx_proto::address::candidates(&projects[0].root).pop().unwrap();
        std::fs::remove_file(&socket).unwrap();
        wait_for("the socket to be made again", || projects[0].run(&["status"]).code == 0);
        projects[0].stop();
        assert!(!socket.exists());
    }
}

#[test]
fn a_deleted_state_folder_is_made_again() {
    let project = numbered(2);
    let pid = project.start()["pid"].clone();
    project.remove(".fofxd");
    save_and_wait(&project, "E0.fofx", 9);
    assert_eq!(project.status()["pid"], pid);
    project.assert_outputs_are_clean();
}

#[test]
fn a_client_or_a_command_of_another_version_is_told_so() {
    let project = numbered(1);
    project.start();
    let foreign = client_message::Kind::Control(Control { build: "0.0.1+old".into(), json: "\"Status\"".into() });
    for (message, reason) in
        [(subscription(0), "update the client"), (subscription(99), "update fofxd"), (foreign, "0.0.1+old")]
    {
        let mut wire = Wire::connect(&project);
        wire.send(message);
        let answer = wire.next();
        assert!(matches!(&answer, Kind::Refused(refused) if refused.reason.contains(reason)), "{answer:?}");
    }
    Wire::connect(&project).send(client_message::Kind::Stop(fofx_proto::Stop {}));
    wait_for("the daemon to stop", || project.run(&["status"]).code == 3);
}

/// Holds the lock and the socket as a daemon of another version would: it gives `answer` to all but `Stop`.
#[cfg(unix)]
fn other_daemon(project: &Project, answer: Vec<u8>) -> std::thread::JoinHandle<()> {
    use std::io::Write;

    project.write(".fofxd/daemon.lock", "");
    let (lock, socket) =
        (std::fs::File::open(project.path(".fofxd/daemon.lock")).unwrap(), project.path(".fofxd/daemon.sock"));
    lock.lock().unwrap();
    let listener = std::os::unix::net::UnixListener::bind(&socket).unwrap();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            match fofx_proto::frame::read::<fofx_proto::ClientMessage>(&mut stream, 1 << 20).map(|it| it.kind) {
                Ok(Some(client_message::Kind::Stop(_))) => break,
                _ => drop(stream.write_all(&answer)),
            }
        }
        std::fs::remove_file(socket).unwrap();
        lock.unlock().unwrap();
    })
}

#[cfg(unix)]
#[test]
fn a_daemon_of_another_version_is_named_stopped_or_replaced() {
    let framed = |kind: Kind| {
        let mut bytes = Vec::new();
        fofx_proto::frame::write(&mut bytes, &fofx_proto::ServerMessage::from(kind)).unwrap();
        bytes
    };
    for (answer, message) in [
        (framed(Kind::Refused(fofx_proto::Refused { reason: "this is fofxd 9.9".into() })), "this is fofxd 9.9"),
        (framed(Kind::Control(Control { build: "9.9".into(), json: "{\"New\":1}".into() })), "cannot read"),
        (b"\x02\x00\x00\x00\x7a\x00".to_vec(), "cannot read"),
        (b"HTTP/1.1 400".to_vec(), "cannot read"),
    ] {
        let project = numbered(1);
        let daemon = other_daemon(&project, answer.clone());
        for command in ["status", "bake"] {
            project.run(&[command]).expect(2).says(message).says("fofxd start");
        }
        project.ok(&["stop"]).says("Stopped");
        daemon.join().unwrap();

        let daemon = other_daemon(&project, answer);
        project.ok(&["start"]).says("another version");
        daemon.join().unwrap();
        assert_eq!(project.status()["effects"]["ok"], 1);
    }
}

#[test]
fn a_start_that_fails_says_why() {
    let project = Project::with([("fofxd.toml", "flavours = []")]);
    project.run(&["start"]).expect(2).says("fofxd.toml:1:1").says("did you mean `flavors`");
    project.run(&["status"]).expect(3);
}

#[test]
fn the_log_is_bounded_and_status_says_where_it_is() {
    let project = numbered(1);
    let log = std::path::PathBuf::from(project.start()["log"].as_str().unwrap());
    project.ok(&["status"]).says(&log.to_string_lossy());
    let (old, mut rotations) = (log.with_extension("log.old"), 0);
    for round in 0.. {
        let keys: String = (0..100).map(|key| format!("{}{round}_{key} = 1\n", "K".repeat(400))).collect();
        project.write("E0.fofx", format!("[Effect]\n{keys}"));
        project.status();
        for file in [&log, &old] {
            assert!(file.metadata().map_or(0, |it| it.len()) < 1100 << 10);
        }
        rotations += u32::from(std::fs::remove_file(&old).is_ok());
        assert!(round < 1000, "the log was never rotated");
        if rotations == 2 {
            break;
        }
    }
    project.remove(&log);
    project.status();
    project.write("E0.fofx", effect(1));
    wait_for("the log to be written again", || std::fs::read_to_string(&log).is_ok_and(|it| it.contains("E0.fofx in")));
}
