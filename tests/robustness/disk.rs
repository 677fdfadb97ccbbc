//! A disk that is full or read-only.

use crate::harness::faults::Faults;
use crate::harness::{Wire, numbered, wait_until_baked};
use crate::support::{effect, wait_for};

const FAULTS: [(&str, &str); 2] = [("full", "No space left"), ("read-only", "Read-only file system")];

#[test]
fn the_daemon_keeps_the_last_good_outputs_serves_clients_and_heals_by_itself() {
    let scenario = |(fault, message): (&str, &str), place: &str| {
        let project = numbered(3);
        let faults = Faults::under(&project, place);
        faults.start();
        let (mut wire, mut before) = (Wire::subscribe(&project), project.outputs());
        faults.begin(fault);
        project.write("E0.fofx", effect(10));
        wire.until_holding(&effect(10));
        project.write("New.fofx", effect(11));
        project.remove("E1.fofx");
        project.run(&["bake"]).expect(2).says(message);
        project.run(&["status"]).expect(2).says("needs attention").says(message);
        let mut after = project.outputs();
        // Deleting may work.
        [&mut before, &mut after].into_iter().for_each(|files| files.retain(|name, _| !name.starts_with("E1.")));
        assert!(after == before, "{fault} {place}");

        faults.end(fault);
        wait_until_baked(&project, "E0.fofx", &effect(10));
        wait_for("the error to pass", || project.run(&["status"]).code == 0);
        project.assert_outputs_are_clean();
    };
    std::thread::scope(|scope| {
        for fault in FAULTS {
            for place in ["", "Baking"] {
                scope.spawn(move || scenario(fault, place));
            }
        }
    });
}

#[test]
fn a_removal_that_could_not_be_recorded_heals_too() {
    let project = numbered(2);
    let faults = Faults::under(&project, "");
    faults.start();
    faults.begin("full");
    project.remove("E1.fofx");
    project.run(&["bake"]).expect(2).says("No space left");
    faults.end("full");
    wait_for("the error to pass", || project.run(&["status"]).code == 0);
}

#[test]
fn a_bake_without_the_daemon_fails_clearly_and_the_next_one_heals() {
    for (fault, message) in FAULTS {
        let project = numbered(2);
        let faults = Faults::under(&project, "");
        project.ok(&["bake"]);
        let before = project.outputs();
        project.write("E0.fofx", effect(10));
        faults.begin(fault);
        faults.run(&["bake"]).expect(2).says(message);
        faults.run(&["check"]).expect(0);
        assert!(project.outputs() == before);
        project.ok(&["bake"]);
        project.assert_outputs_are_clean();
    }
}

#[test]
fn a_start_on_a_full_disk_says_why_it_failed() {
    let project = numbered(1);
    let faults = Faults::under(&project, "");
    project.ok(&["bake"]);
    project.write("fofxd.toml", "flavours = []");
    faults.begin("full");
    faults.run(&["start"]).expect(2).says("did you mean `flavors`");
}

#[test]
fn a_store_that_cannot_be_written_stops_nothing_and_comes_back() {
    for (fault, message) in FAULTS {
        let project = numbered(1);
        let faults = Faults::under(&project, ".fofxd/store");
        faults.start();
        faults.begin(fault);
        project.write("E0.fofx", effect(10));
        project.ok(&["bake"]);
        project.ok(&["status"]).says("not in use").says(message);
        project.assert_outputs_are_clean();
        faults.end(fault);
        let mut gain = 10;
        wait_for("the store to be in use again", || {
            gain += 1;
            project.write("E0.fofx", effect(gain));
            project.status()["store"]["trouble"].is_null()
        });
    }
}
