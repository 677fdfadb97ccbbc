//! File systems that send no events, or not all of them.

use rustix::process::Signal;

use crate::harness::faults::Faults;
use crate::harness::process::Process;
use crate::harness::{Wire, numbered, save_and_wait, wait_until_baked};
use crate::support::{Project, effect, wait_for};

/// Changes of every kind arrive by themselves, and `status` gives the reason for polling.
fn assert_is_polled(project: &Project, reason: &str) {
    wait_for("polling to begin", || project.status()["polling"].is_string());
    project.ok(&["status"]).says("by polling").says(reason);
    let mut wire = Wire::subscribe(project);
    project.write("E0.fofx", effect(50));
    assert_eq!(wire.until_holding(&effect(50)), []);
    save_and_wait(project, "new/deep/N.fofx", 51);
    project.remove("E1.fofx");
    wait_for("the outputs to go", || !project.path("Baking/E1.fofx").exists());
    project.write("Baking/E0.fofx-1-frag-glsl", "damaged");
    project.write("E0.fofx", effect(52));
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
}

#[test]
fn where_no_event_comes_the_daemon_polls_by_itself() {
    let project = numbered(2);
    let faults = Faults::under(&project, "");
    faults.begin("no-events");
    faults.run(&["start"]).expect(0);
    save_and_wait(&project, "E0.fofx", 9);
    assert_is_polled(&project, "the file system sends no events");
}

#[test]
fn where_the_system_has_no_watches_left_the_daemon_polls_until_it_has() {
    let project = numbered(2);
    let faults = Faults::under(&project, "");
    faults.begin("no-watches");
    faults.start();
    assert_is_polled(&project, "cannot watch");
    faults.end("no-watches");
    wait_for("polling to end", || project.status()["polling"].is_null());
    save_and_wait(&project, "new/deep/N.fofx", 60);
}

#[test]
fn where_only_our_own_writes_have_events_a_bake_is_exact_and_polling_follows() {
    let changes: [fn(&Project); 5] = [
        |project| project.write("E0.fofx", effect(7)),
        |project| project.write("Added.fofx", effect(7)),
        |project| project.write("folder/Added.fofx", effect(7)),
        |project| project.write("fofxd.toml", "flavors = [\"glsl\"]"),
        |project| project.remove("E2.fofx"),
    ];
    std::thread::scope(|scope| {
        for change in changes {
            scope.spawn(move || {
                let project = numbered(3);
                let faults = Faults::under(&project, "");
                faults.begin("remote");
                assert!(faults.start()["polling"].is_null());
                change(&project);
                project.ok(&["bake"]);
                project.assert_outputs_are_clean();
                assert_is_polled(&project, "changed without an event");
            });
        }
    });
}

#[test]
fn polling_that_finds_nothing_builds_nothing() {
    let project = numbered(3);
    project.write("fofxd.toml", "[watch]\npoll = true");
    project.start();
    let _wire = Wire::subscribe(&project);
    let before = project.status();
    let after = project.status();
    assert_eq!([&after["queries"], &after["generation"]], [&before["queries"], &before["generation"]]);
    assert_is_polled(&project, "fofxd.toml asks for it");
}

#[test]
fn polling_follows_saves_and_removes_nothing_while_the_configuration_is_broken() {
    let project = numbered(2);
    let faults = Faults::under(&project, "");
    faults.begin("no-events");
    faults.start();
    project.write("fofxd.toml", "flavours = []");
    project.run(&["bake"]).expect(2);
    project.remove("E1.fofx");
    save_and_wait(&project, "E0.fofx", 5);
    save_and_wait(&project, "New.fofx", 6);
    assert_eq!(project.status()["effects"]["ok"], 3);
}

#[test]
fn a_checkout_that_removes_the_configuration_and_a_source_is_no_reason_to_poll() {
    let project = numbered(2);
    project.write("fofxd.toml", "flavors = [\"glsl\"]");
    project.start();
    project.remove("E1.fofx");
    project.remove("fofxd.toml");
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
    // The daemon waits a second for an event before it takes that to be lost.
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert_eq!(project.status()["polling"], serde_json::Value::Null);
}

#[test]
fn a_write_through_a_hard_link_is_found_by_bake() {
    let project = numbered(1);
    std::fs::hard_link(project.path("E0.fofx"), project.path("../twin")).unwrap();
    project.start();
    project.write("../twin", effect(1));
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
}

#[test]
fn nothing_is_lost_when_the_event_queue_overflows() {
    let project = numbered(3);
    project.start();
    project.ok(&["bake"]);
    let limit = std::fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let noise = ["a.txt", "b.txt"].map(|name| std::fs::File::create(project.path(name)).unwrap());
    let daemon = Process::daemon_of(&project);
    daemon.suspend();
    // The kernel merges an event only with the one before it.
    (0..=limit.trim().parse().unwrap()).for_each(|number: usize| noise[number % 2].set_len(0).unwrap());
    project.write("E0.fofx", effect(10));
    project.write("new/deep/N.fofx", effect(11));
    project.remove("E1.fofx");
    project.write("Baking/E2.fofx-1-frag-glsl", "damaged");
    daemon.signal(Signal::CONT);

    wait_until_baked(&project, "E0.fofx", &effect(10));
    wait_until_baked(&project, "new/deep/N.fofx", &effect(11));
    save_and_wait(&project, "new/deep/N.fofx", 12);
    project.ok(&["bake"]);
    assert!(project.status()["polling"].is_null());
    project.assert_outputs_are_clean();
}

#[test]
fn a_file_that_could_not_be_read_is_tried_again_by_bake() {
    let project = Project::with([("Locked.fofx", effect(0)), ("Other.fofx", effect(1))]);
    let faults = Faults::under(&project, "");
    faults.begin("locked");
    assert_eq!(faults.start()["effects"]["failed"], 1);
    project.run(&["bake"]).expect(1).says("cannot read the file");
    faults.end("locked");
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
}
