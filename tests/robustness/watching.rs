//! The ways in which editors, shells and git change files.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use fofx_proto::server_message::Kind;

use crate::harness::{Wire, numbered, save_and_wait, wait_until_baked};
use crate::support::{Project, Run, broken_effect, effect, wait_for};

/// How long a slow editor leaves a file missing or empty. These pauses are the scenario: no assertion waits on them.
const SLOW_EDITOR: Duration = Duration::from_millis(50);

#[test]
fn no_way_of_saving_is_heard_as_a_removal_or_a_failure() {
    let project = Project::with([("fx/a.fofx", effect(0))]);
    project.start();
    let mut wire = Wire::subscribe(&project);
    let pause = || std::thread::sleep(SLOW_EDITOR);
    let saves: [&dyn Fn(&str); 6] = [
        &|text| {
            project.write("fx/a.fofx.tmp", text);
            project.rename("fx/a.fofx.tmp", "fx/a.fofx");
        },
        // Vim
        &|text| {
            project.rename("fx/a.fofx", "fx/a.fofx~");
            pause();
            project.write("fx/a.fofx", text);
            project.remove("fx/a.fofx~");
        },
        // JetBrains
        &|text| {
            project.write("fx/a.fofx___jb_tmp___", text);
            project.rename("fx/a.fofx", "fx/a.fofx___jb_old___");
            pause();
            project.rename("fx/a.fofx___jb_tmp___", "fx/a.fofx");
            project.remove("fx/a.fofx___jb_old___");
        },
        &|text| {
            project.remove("fx/a.fofx");
            pause();
            project.write("fx/a.fofx", text);
        },
        &|text| {
            project.write("fx/a.fofx", "");
            pause();
            project.write("fx/a.fofx", text);
        },
        // A tool that replaces the whole folder.
        &|text| {
            project.remove("fx");
            pause();
            project.write("fx/a.fofx", text);
        },
    ];
    for (gain, save) in (1..).zip(saves.iter().flat_map(|save| [save; 3])) {
        save(&effect(gain));
        assert_eq!(wire.until_holding(&effect(gain)), [], "save {gain}");
    }
    assert_eq!(project.status()["effects"]["total"], 1);
    project.assert_outputs_are_clean();
}

#[test]
fn a_burst_of_saves_that_outlasts_the_grace_is_no_removal() {
    let project = numbered(1);
    project.start();
    let mut wire = Wire::subscribe(&project);
    for gain in 1..=20 {
        project.remove("E0.fofx");
        std::thread::sleep(SLOW_EDITOR);
        project.write("E0.fofx", effect(gain));
    }
    assert!(!wire.until_holding(&effect(20)).iter().any(|message| matches!(message, Kind::Removed(_))));
}

#[test]
fn a_file_that_is_written_in_pieces_keeps_its_last_good_version_until_the_end() {
    let project = numbered(1);
    project.start();
    let (mut wire, before, text) = (Wire::subscribe(&project), project.outputs(), effect(1));
    let mut file = File::create(project.path("E0.fofx")).unwrap();
    for piece in text.as_bytes().chunks(text.len() / 2 + 1) {
        std::thread::sleep(2 * SLOW_EDITOR);
        assert!(project.outputs() == before);
        file.write_all(piece).unwrap();
    }
    drop(file);
    // Without a close-write event, the half is compiled and fails.
    let is_allowed = |message: &Kind| matches!(message, Kind::Failed(_)) && !cfg!(target_os = "linux");
    assert!(wire.until_holding(&text).iter().all(is_allowed));
}

#[test]
fn a_writer_that_never_closes_its_file_is_still_heard() {
    let project = numbered(1);
    project.start();
    let mut file = File::create(project.path("E0.fofx")).unwrap();
    file.write_all(effect(1).as_bytes()).unwrap();
    wait_until_baked(&project, "E0.fofx", &effect(1));
}

#[test]
fn a_real_removal_is_heard_and_a_fixed_effect_comes_back() {
    let project = numbered(2);
    project.start();
    let mut wire = Wire::subscribe(&project);
    project.write("E0.fofx", broken_effect());
    assert!(matches!(wire.next(), Kind::Failed(_)));
    project.write("E0.fofx", effect(5));
    assert_eq!(wire.until_holding(&effect(5)), []);
    project.remove("E0.fofx");
    assert!(matches!(wire.next(), Kind::Removed(removed) if removed.path == "E0.fofx"));
    project.status();
    project.assert_outputs_are_clean();
}

#[test]
fn a_configuration_that_is_being_saved_removes_nothing() {
    let config = "[[pack]]\nname = \"Core\"\ndirs = [\"Art\"]\n";
    let project = Project::with([("fofxd.toml", config), ("Art/a.fofx", &effect(0))]);
    project.start();
    let mut wire = Wire::subscribe(&project);
    for save in [|it: &Project| it.remove("fofxd.toml"), |it: &Project| it.write("fofxd.toml", "")] {
        save(&project);
        std::thread::sleep(SLOW_EDITOR);
        project.write("fofxd.toml", config);
        project.status();
    }
    project.write("Art/a.fofx", effect(1));
    assert_eq!(wire.until_holding(&effect(1)), []);
}

#[test]
fn saves_are_followed_while_the_configuration_is_broken() {
    let project = numbered(1);
    project.start();
    project.write("fofxd.toml", "flavours = []");
    project.run(&["bake"]).expect(2);
    save_and_wait(&project, "E0.fofx", 1);
}

#[test]
fn renamed_folders_are_followed() {
    let project = Project::with([("fx/a/deep/x.fofx", effect(0)), ("fx/other/deep/x.fofx", effect(1))]);
    project.start();
    project.rename("fx/a", "fx/b");
    save_and_wait(&project, "fx/b/deep/x.fofx", 2);
    wait_for("the old outputs to go", || !project.path("Baking/fx/a").exists());
    save_and_wait(&project, "fx/b/deep/x.fofx", 3);

    // Two folders swap their names, and one leaves the project and comes back.
    for (from, to) in [("fx/b", "fx/c"), ("fx/other", "fx/b"), ("fx/c", "../away"), ("../away", "fx/other")] {
        project.rename(from, to);
    }
    wait_until_baked(&project, "fx/b/deep/x.fofx", &effect(1));
    save_and_wait(&project, "fx/b/deep/x.fofx", 4);
    save_and_wait(&project, "fx/other/deep/x.fofx", 5);
    assert!(project.status()["polling"].is_null());
    project.assert_outputs_are_clean();
}

#[test]
fn files_in_folders_that_were_just_made_are_found() {
    let project = Project::new();
    project.start();
    let path = |number| format!("{number}/b/c/x.fofx");
    (0..200).for_each(|number| project.write(path(number), effect(0)));
    project.write("../tree/d/e/y.fofx", effect(1));
    project.rename("../tree", "tree");
    (0..200).for_each(|number| wait_until_baked(&project, &path(number), &effect(0)));
    wait_until_baked(&project, "tree/d/e/y.fofx", &effect(1));
    (0..200).for_each(|number| project.write(path(number), effect(2)));
    (0..200).for_each(|number| wait_until_baked(&project, &path(number), &effect(2)));
}

#[test]
fn a_rename_that_changes_only_case_moves_the_outputs() {
    let project = Project::with([("fx/glow.fofx", effect(0))]);
    project.start();
    for (from, to) in [("fx/glow.fofx", "fx/Glow.fofx"), ("fx", "FX"), ("FX/Glow.fofx", "FX/Glow.FOFX")] {
        project.rename(from, to);
        assert_eq!(project.status()["effects"]["ok"], 1);
        project.assert_outputs_are_clean();
    }
}

#[test]
fn an_edit_that_keeps_size_and_time_is_seen_with_the_daemon_up_or_down() {
    let project = numbered(1);
    let time = project.path("E0.fofx").metadata().unwrap().modified().unwrap();
    project.ok(&["bake"]);
    for gain in 1..=4 {
        let mut file = File::create(project.path("E0.fofx")).unwrap();
        file.write_all(effect(gain).as_bytes()).unwrap();
        file.set_modified(time).unwrap();
        drop(file);
        project.ok(&["bake"]);
        project.assert_outputs_are_clean();
        if gain == 2 {
            project.start();
        }
    }
}

#[test]
fn edits_during_a_bake_are_not_lost() {
    let project = numbered(60);
    project.ok(&["start"]);
    (100..400).for_each(|gain| project.write(format!("E{}.fofx", gain % 30), effect(gain)));
    (370..400).for_each(|gain| wait_until_baked(&project, &format!("E{}.fofx", gain % 30), &effect(gain)));
    project.status();
    project.assert_outputs_are_clean();
}

#[test]
fn a_bake_straight_after_git_checkout_is_exact() {
    let project = Project::with([(".gitignore", "Baking\n".to_owned()), ("Same.fofx", effect(9))]);
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "core.autocrlf=false"]);
        Run::of(git.args(["-c", "commit.gpgsign=false"]).args(args).current_dir(&project.root)).expect(0);
    };
    git(&["init"]);
    let commit = |branch: &str, gain: u32| {
        git(&["checkout", "-b", branch]);
        (0..5).for_each(|number| project.write(format!("fx/E{number}.fofx"), effect(gain + number)));
        git(&["add", "--all"]);
        git(&["commit", "-m", branch]);
        project.clean_outputs()
    };
    let (one, two) = (commit("one", 10), commit("two", 20));
    project.remove("fx");
    project.write("new/deep/N.fofx", effect(8));
    project.write("fofxd.toml", "flavors = [\"glsl\"]");
    let branches = [("one", one), ("two", two), ("three", commit("three", 30))];

    project.start();
    for round in 0..100 {
        // The third has other files, and each removal is held back for a moment.
        let (branch, clean) = &branches[if round % 20 == 10 { 2 } else { round % 2 }];
        git(&["checkout", branch]);
        project.ok(&["bake"]);
        assert!(project.outputs() == *clean, "round {round}");
    }
}

#[test]
fn rewriting_the_same_bytes_reloads_nothing() {
    let project = numbered(10);
    let before = project.start();
    let mut wire = Wire::subscribe(&project);
    for number in 0..10 {
        project.remove(format!("E{number}.fofx"));
        project.write(format!("E{number}.fofx"), effect(number));
    }
    let after = project.status();
    for total in ["stages_compiled", "files_written"] {
        assert_eq!(after["totals"][total], before["totals"][total]);
    }
    project.write("E0.fofx", effect(99));
    assert_eq!(wire.until_holding(&effect(99)), []);
}

#[test]
fn a_project_that_is_deleted_or_moved_and_made_again_is_served_again() {
    let project = numbered(2);
    let pid = project.start()["pid"].clone();
    fs::remove_dir_all(&project.root).unwrap();
    save_and_wait(&project, "First.fofx", 5);
    project.status();
    // Windows does not move a folder that has open files.
    if cfg!(unix) {
        fs::rename(&project.root, project.scratch.path().join("moved")).unwrap();
        save_and_wait(&project, "Second.fofx", 6);
        assert!(project.scratch.path().join("moved/Baking/First.fofx").exists());
    }
    save_and_wait(&project, "Third.fofx", 7);
    assert_eq!(project.status()["pid"], pid);
    project.assert_outputs_are_clean();
}

#[test]
fn a_missing_input_folder_is_an_error_that_removes_nothing() {
    let config = "[[pack]]\nname = \"Core\"\ndirs = [\"../shared/Art\"]\n";
    let project = Project::with([("fofxd.toml", config), ("../shared/Art/a.fofx", &effect(0))]);
    project.start();
    let before = project.outputs();
    for gone in ["../shared/Art", "../shared"] {
        project.rename(gone, "../away");
        project.run(&["bake"]).expect(2).says("has no input folder");
        assert!(project.outputs() == before);
        project.rename("../away", gone);
        project.ok(&["bake"]);
    }
    project.remove("../shared");
    project.run(&["bake"]).expect(2);
    project.write("../shared/Art/a.fofx", effect(1));
    wait_until_baked(&project, "Core/a.fofx", &effect(1));
}
