//! The Rust client against the real daemon.

use fofx_client::{Client, Effect, Event, Options};

use crate::game::*;
use crate::support::{Project, broken_effect, effect};

#[track_caller]
fn next_effect(client: &Client) -> Effect {
    let Event::Effect(effect) = next(client) else { panic!("expected an effect") };
    effect
}

#[test]
fn a_game_in_a_subfolder_waits_for_the_daemon_and_gets_the_baked_bytes() {
    let project = Project::with([(A, effect(1)), ("fofxd.toml", String::new())]);
    let client = connect(&project.path("Effects"));
    assert!(reason(&client).contains("fofxd start"));
    assert_eq!(client.poll(), None);
    project.start();
    assert!(matches!(next(&client), Event::Connected(_)));
    let files = next_effect(&client).files;
    let mut suffixes: Vec<_> = files.iter().map(|file| file.name.strip_prefix(A).unwrap()).collect();
    suffixes.sort();
    assert_eq!(suffixes, ["", "-1-frag-glsl", "-1-info", "-1-vert-glsl"]);
    for file in &files {
        assert_eq!(file.content, project.read(format!("Baking/{}", file.name)));
    }
}

#[test]
fn a_game_in_a_subfolder_finds_a_project_that_no_file_marks() {
    let project = Project::with([(A, effect(1))]);
    project.start();
    let client = connect(&project.path("Effects"));
    assert!(matches!(next(&client), Event::Connected(_)));
    assert_eq!(next_effect(&client).path, A);
}

#[test]
fn after_a_restart_only_changes_are_sent() {
    let path = |name| format!("{name}.fofx");
    let project = Project::with(["same", "edited", "gone", "undone", "broken"].map(|name| (path(name), effect(1))));
    project.start();
    let client = connect(&project.root);
    assert_eq!(sync(&client).len(), 5);
    project.write(path("undone"), broken_effect());
    assert!(matches!(next(&client), Event::Failed(_)));

    project.stop();
    reason(&client);
    project.write(path("edited"), effect(2));
    project.write(path("new"), effect(3));
    project.write(path("undone"), effect(1));
    project.write(path("broken"), broken_effect());
    project.remove(path("gone"));
    project.start();
    let expected = ["effect edited", "effect new", "effect undone", "failed broken", "removed gone"];
    assert_eq!(sync(&client), expected.map(path));
    wait_for_client(&project, |it| it["current"] == true);
}

#[test]
fn status_shows_whether_a_client_is_current_and_why_not() {
    let project = Project::with([(A, effect(1))]);
    project.start();
    let client = connect(&project.root);
    sync(&client);
    wait_for_client(&project, |it| it["name"] == "game" && it["current"] == true);

    project.write(A, effect(2));
    let generation = next_effect(&client).generation;
    wait_for_client(&project, |it| it["current"] == false && it["unconfirmed"] == 1);
    client.report(A, generation, Err("0:7: out of registers"));
    wait_for_client(&project, |it| it["current"] == false && it["errors"][A] == "0:7: out of registers");
    project.run(&["status"]).says("game").says("0:7: out of registers");

    // A new daemon must not take a refused effect for an applied one.
    project.stop();
    project.start();
    assert_eq!(sync(&client), [format!("effect {A}")]);
    wait_for_client(&project, |it| it["current"] == true);

    drop(client);
    crate::support::wait_for("the client to leave", || project.status()["clients"] == serde_json::json!([]));
}

#[test]
fn an_error_found_after_a_restart_still_reaches_status() {
    let project = Project::with([(A, effect(1))]);
    project.start();
    let client = connect(&project.root);
    next(&client);
    let generation = next_effect(&client).generation;
    project.stop();
    project.start();
    assert_eq!(sync(&client), [""; 0]);
    client.report(A, generation, Err("no pipeline"));
    wait_for_client(&project, |it| it["errors"][A] == "no pipeline");
}

#[test]
fn a_client_outlives_a_killed_daemon() {
    let project = Project::with([(A, effect(1)), (B, effect(1))]);
    let mut daemon = project.command(&["run"]).stderr(std::process::Stdio::null()).spawn().unwrap();
    let client = connect(&project.root);
    sync(&client);
    daemon.kill().unwrap();
    daemon.wait().unwrap();
    project.write(B, effect(2));
    project.start();
    assert_eq!(sync(&client), [format!("effect {B}")]);
}

#[test]
fn projects_with_long_paths_that_differ_at_the_end_are_told_apart() {
    let outer = Project::new();
    let projects = [A, B].map(|path| {
        let root = outer.path(format!("Моя игра {}/{}", "x".repeat(200), &path[8..9]));
        let project = Project { root, scratch: tempfile::tempdir().unwrap() };
        project.write(path, effect(1));
        project.start();
        (project, path)
    });
    for (project, path) in &projects {
        assert_eq!(sync(&connect(&project.root)), [format!("effect {path}")]);
    }
}

#[test]
fn an_unknown_flavor_is_refused_by_name() {
    let project = Project::with([(A, effect(1))]);
    project.start();
    let options = Options { project: project.root.clone(), name: String::new(), flavors: vec!["glsl_330".into()] };
    assert!(reason(&Client::connect(options)).contains("no flavor `glsl_330`"));
}

#[test]
fn the_library_links_no_compiler_store_or_gpu_code() {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["tree", "--offline", "--package=fofx-client", "--edges=normal", "--prefix=none"]);
    let tree =
        crate::support::Run::of(cargo.current_dir(env!("CARGO_MANIFEST_DIR"))).expect(0).says("fofx-proto").stdout;
    for heavy in ["glslang", "spirv", "naga", "salsa", "sled", "wgpu", "fofxd "] {
        assert!(!tree.lines().any(|line| line.starts_with(heavy)), "{heavy} is in:\n{tree}");
    }
}
