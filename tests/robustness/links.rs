//! Symbolic links, and files that are not files.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::harness::{numbered, save_and_wait, wait_until_baked};
use crate::support::{Project, Run, effect, files_under, wait_for};

fn link(project: &Project, path: &str, target: &str) {
    std::fs::create_dir_all(project.path(path).parent().unwrap()).unwrap();
    symlink(target, project.path(path)).unwrap();
}

#[test]
fn edits_behind_linked_files_and_folders_are_seen() {
    let project =
        Project::with([("../lib/a.fofx", effect(0)), ("../one/b.txt", effect(1)), ("../lib2/c.fofx", effect(2))]);
    link(&project, "folder", "../lib");
    link(&project, "File.fofx", "../one/b.txt");
    project.start();
    project.write("../lib/a.fofx", effect(3));
    wait_until_baked(&project, "folder/a.fofx", &effect(3));
    for gain in 4..7 {
        project.write("../one/b.tmp", effect(gain));
        project.rename("../one/b.tmp", "../one/b.txt");
        wait_until_baked(&project, "File.fofx", &effect(gain));
    }

    link(&project, "next", "../lib2");
    project.rename("next", "folder");
    wait_until_baked(&project, "folder/c.fofx", &effect(2));
    wait_for("the old target's outputs to go", || !project.path("Baking/folder/a.fofx").exists());

    link(&project, "Later.fofx", "../later/deep/d.fofx");
    project.status();
    project.write("../later/deep/d.fofx", effect(8));
    wait_until_baked(&project, "Later.fofx", &effect(8));
    project.status();
    project.assert_outputs_are_clean();
}

#[test]
fn a_renamed_or_removed_link_to_a_folder_that_is_still_read_takes_its_outputs() {
    let project = Project::with([("../lib/a.fofx", effect(0))]);
    link(&project, "first", "../lib");
    link(&project, "twin", "../lib");
    project.start();
    project.rename("first", "second");
    assert_eq!(project.status()["effects"]["total"], 2);
    project.remove("twin");
    assert_eq!(project.status()["effects"]["total"], 1);
    project.assert_outputs_are_clean();
}

#[test]
fn a_link_in_the_middle_of_a_chain_can_be_pointed_elsewhere() {
    let project = Project::with([("../v1/a.fofx", effect(1)), ("../v2/a.fofx", effect(2))]);
    link(&project, "../links/current", "../v1");
    link(&project, "A.fofx", "../links/current/a.fofx");
    project.start();
    link(&project, "../links/next", "../v2");
    project.rename("../links/next", "../links/current");
    wait_until_baked(&project, "A.fofx", &effect(2));
}

#[test]
fn loops_end() {
    let project = Project::with([("fx/a.fofx", effect(0))]);
    for (path, target) in
        [("fx/up", ".."), ("fx/here", "."), ("fx/above", "../.."), ("x", "y"), ("y", "x"), ("out", "Baking")]
    {
        link(&project, path, target);
    }
    assert_eq!(project.start()["effects"]["total"], 1);
    save_and_wait(&project, "fx/a.fofx", 1);
    link(&project, "Self.fofx", "Self.fofx");
    project.run(&["bake"]).expect(1).says("Self.fofx").says("Failed 1 of 2");
}

#[test]
fn a_maze_of_links_is_refused() {
    let project = numbered(1);
    for level in 0..30 {
        for name in ["a", "b"] {
            link(&project, &format!("d{level}/{name}"), &format!("../d{}", level + 1));
        }
    }
    project.run(&["bake"]).expect(2).says("in more than 64 ways");
}

#[test]
fn every_spelling_of_the_root_reaches_one_daemon() {
    let project = numbered(1);
    link(&project, "../alias", "project");
    project.ok(&["start", "../alias"]).says("Started");
    for spelling in [".", "../project", "../alias/", "../alias/../project/."] {
        project.ok(&["start", spelling]).says("Already running");
    }
    project.write("../alias/E0.fofx", effect(1));
    wait_until_baked(&project, "E0.fofx", &effect(1));
}

#[test]
fn a_pipe_in_a_files_place_hangs_nothing() {
    let project = numbered(1);
    let pipe = |name: &str| Run::of(Command::new("mkfifo").arg(project.path(name))).expect(0);
    pipe("Pipe.fofx");
    project.ok(&["bake"]).says("1 effect");
    pipe("Pack.zip");
    project.write("fofxd.toml", "[[pack]]\nname = \"Core\"\narchives = [\"Pack.zip\"]");
    project.run(&["bake"]).expect(2).says("Pack.zip: it is not a regular file");
    project.remove("fofxd.toml");
    pipe("CMakeLists.txt");
    project.run(&["bake"]).expect(2).says("CMakeLists.txt: it is not a regular file");
}

#[test]
fn links_in_the_state_folder_are_not_written_through() {
    for (path, target) in [
        (".fofxd", "../theirs"),
        (".fofxd/store", "../../theirs"),
        (".fofxd/outputs", "../../theirs"),
        (".fofxd/daemon.log", "../../theirs/7/file"),
        (".fofxd/store/0/values", "../../../../theirs/7/file"),
    ] {
        let project = numbered(1);
        project.write("../theirs/7/file", "theirs");
        project.write("../theirs/9/file", "theirs");
        let before = files_under(&project.path("../theirs"));
        link(&project, path, target);
        for command in ["bake", "start", "clean"] {
            project.run(&[command]).expect(2).says("link");
        }
        project.ok(&["check"]);
        assert_eq!(files_under(&project.path("../theirs")), before, "{path}");
    }
}

#[test]
fn a_link_in_an_outputs_place_is_replaced_and_not_written_through() {
    let project = numbered(1);
    project.ok(&["bake"]);
    project.write("../theirs", "theirs");
    for name in project.outputs().keys() {
        project.remove(format!("Baking/{name}"));
        link(&project, &format!("Baking/{name}"), "../../theirs");
    }
    project.ok(&["bake"]);
    assert_eq!(project.text("../theirs"), "theirs");
    project.assert_outputs_are_clean();
}

#[test]
fn an_output_folder_that_links_back_to_the_sources_cannot_cost_them() {
    let fomain = "[ResourcePack]\nName = Core\nInputDirs = Art\nBakers = Effect\n";
    for (path, target) in [("Baking", "Art"), ("Baking/Core", "../Art"), ("Baking/Core/Effects", "../../Art/Effects")] {
        let project = Project::with([("Game.fomain", fomain), ("Art/Effects/a.fofx", &effect(0))]);
        let before = files_under(&project.path("Art"));
        link(&project, path, target);
        project.run(&["bake"]).expect(2).says("choose another output folder");
        project.ok(&["clean"]);
        assert!(files_under(&project.path("Art")) == before, "{path}");
    }
}
