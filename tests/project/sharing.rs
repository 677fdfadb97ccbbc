//! The output folder is also the engine's.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::*;

const SOURCE: &str = "Engine/Core/Effects/A.fofx";
const COPY: &str = "Out/Core/Effects/A.fofx";

fn modified(project: &Project, path: &str) -> SystemTime {
    project.path(path).metadata().unwrap().modified().unwrap()
}

/// The engine's own test.
fn is_stale(project: &Project) -> bool {
    modified(project, SOURCE) > modified(project, COPY)
}

#[test]
fn the_copy_is_fresh_only_when_every_flavor_of_the_engine_is_there() {
    let project = game();
    project.ok(&["bake", "--flavors", "glsl,spv"]);
    assert!(is_stale(&project));
    project.ok(&["bake"]);
    assert!(!is_stale(&project));
    project.ok(&["bake", "--flavors", "glsl"]);
    assert!(is_stale(&project));
    assert_eq!(files_under(&project.path("Out")).len(), 4);
}

#[test]
fn the_copy_of_a_failed_effect_is_stale_even_if_the_source_has_an_old_date() {
    let project = game();
    project.ok(&["bake"]);
    project.write(SOURCE, broken_effect());
    let last_year = SystemTime::now() - Duration::from_secs(365 * 86_400);
    File::options().write(true).open(project.path(SOURCE)).unwrap().set_modified(last_year).unwrap();
    project.run(&["bake"]).expect(1);
    assert!(is_stale(&project));
    assert_eq!(project.text(COPY), effect(1));
}

#[test]
fn the_engines_own_identical_outputs_are_taken_over_without_a_write() {
    let project = game();
    project.ok(&["bake"]);
    project.remove(".fofxd");
    project.ok(&["bake"]).says("(2 stages compiled)");
    project.remove(SOURCE);
    project.ok(&["bake"]);
    assert!(files_under(&project.path("Out")).is_empty());
}

#[test]
fn nothing_but_effects_is_written_and_nothing_else_is_deleted() {
    let project = game();
    let foreign =
        ["Core/Effects/Engine.fofx", "Core/Effects/Engine.fofx-1-info", "Core/Effects/A.png", "Resources.build-hash"];
    foreign.iter().for_each(|name| project.write(format!("Out/{name}"), name));
    project.start();
    assert_eq!(files_under(&project.path("Out")).len(), 16 + foreign.len());
    project.remove(SOURCE);
    project.ok(&["bake"]);
    let left = files_under(&project.path("Out"));
    assert!(left.len() == foreign.len() && foreign.iter().all(|name| left[*name] == name.as_bytes()));
}

#[test]
fn a_deleted_output_folder_is_left_alone_until_a_bake() {
    let project = game();
    project.start();
    project.remove("Out");
    for command in [&["status", "--wait"][..], &["check"], &["bake", "--out", "Other"]] {
        project.ok(command);
        assert!(!project.path("Out").exists(), "{command:?}");
    }
    project.ok(&["bake"]);
    assert_eq!(baked(&project), ["Core/Effects/A.fofx"]);
}

#[cfg(unix)]
#[test]
fn an_output_is_replaced_whole_and_shares_its_bytes_with_nothing() {
    use std::io::Read;
    use std::os::unix::fs::MetadataExt;
    let project = game();
    project.write("Game/Twin.fofx", effect(1));
    project.ok(&["bake"]);
    let names = files_under(&project.path("Out")).into_keys();
    names.for_each(|name| assert_eq!(project.path("Out").join(name).metadata().unwrap().nlink(), 1));
    let mut opened_before = File::open(project.path(COPY)).unwrap();
    project.write(SOURCE, effect(2));
    project.ok(&["bake"]);
    let mut text = String::new();
    opened_before.read_to_string(&mut text).unwrap();
    assert_eq!((text, project.text(COPY)), (effect(1), effect(2)));
}

#[cfg(target_os = "linux")]
#[test]
fn the_copy_takes_its_name_last() {
    use notify::Watcher;
    let project = game();
    project.ok(&["bake"]);
    let (sender, events) = std::sync::mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).unwrap();
    watcher.watch(&project.path("Out/Core/Effects"), notify::RecursiveMode::NonRecursive).unwrap();
    project.edit(SOURCE, "[Effect]", "[Effect]\nPasses = 2");
    project.edit(SOURCE, "1.5", "2.5");
    project.ok(&["bake"]);
    project.write("Out/Core/Effects/end", "");
    let is_named = |event: &notify::Event| {
        event.kind.is_create()
            || matches!(
                event.kind,
                notify::EventKind::Modify(notify::event::ModifyKind::Name(notify::event::RenameMode::To))
            )
    };
    let names = events
        .iter()
        .flatten()
        .filter(is_named)
        .map(|event| event.paths[0].file_name().unwrap().to_str().unwrap().to_owned());
    let names: Vec<String> = names.take_while(|name| name != "end").filter(|name| !name.starts_with('.')).collect();
    assert_eq!((names.len(), names.last().unwrap().as_str()), (7 + 15 + 1, "A.fofx"));
}
