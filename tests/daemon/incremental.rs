use std::collections::BTreeMap;
use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::support::*;

const FLAVOR_QUERIES: [&str; 6] = ["spv_sdl", "glsl", "glsl_es", "hlsl", "msl_mac", "msl_ios"];

/// What the daemon did about a change.
#[derive(Debug)]
struct Work {
    /// Stages compiled, flavors built, files written.
    totals: [u64; 3],
    queries: BTreeMap<String, u64>,
    /// The outputs whose bytes changed.
    changed: Vec<String>,
}

fn totals(status: &Value) -> [u64; 3] {
    ["stages_compiled", "flavors_built", "files_written"].map(|name| status["totals"][name].as_u64().unwrap())
}

fn work(project: &Project, change: impl FnOnce()) -> Work {
    let (before, old_files) = (project.status(), project.outputs());
    change();
    let (after, new_files) = (project.status(), project.outputs());
    let runs = |(name, count): (&String, &Value)| {
        (name.clone(), count.as_u64().unwrap() - before["queries"][name].as_u64().unwrap_or(0))
    };
    Work {
        totals: [0, 1, 2].map(|index| totals(&after)[index] - totals(&before)[index]),
        queries: after["queries"].as_object().unwrap().iter().map(runs).collect(),
        changed: new_files
            .into_iter()
            .filter(|(name, bytes)| old_files.get(name) != Some(bytes))
            .map(|(name, _)| name)
            .collect(),
    }
}

fn two_passes() -> String {
    format!("{}\n[FragmentShader Pass2]\n{}", effect(1).replace("[Effect]", "[Effect]\nPasses = 2"), fragment(2))
}

fn running(text: &str) -> Project {
    let project = Project::with([("a.fofx", text), ("other.fofx", &effect(9))]);
    project.start();
    project
}

#[test]
fn a_render_state_edit_compiles_nothing_and_writes_only_the_copy() {
    let project = running(&two_passes());
    let work = work(&project, || project.edit("a.fofx", "Passes = 2", "Passes = 2\nBlendFunc = One One"));
    assert_eq!((work.totals, &work.changed[..]), ([0, 0, 1], &["a.fofx".to_owned()][..]));
    // Indexing fails on a query that does not exist, so a renamed one cannot pass for one that did not run.
    assert_eq!(work.queries["parse"], 1);
    for query in ["compile", "link", "reflect", "spv"].iter().chain(&FLAVOR_QUERIES) {
        assert_eq!(work.queries[*query], 0, "{query}");
    }
}

#[test]
fn a_comment_edit_compiles_its_stage_and_builds_no_flavor() {
    let project = running(&two_passes());
    let work = work(&project, || project.edit("a.fofx", "2.5;", "2.5; // brighter"));
    assert_eq!(work.totals, [1, 0, 1]);
    assert!(work.queries["compile"] > 0);
    FLAVOR_QUERIES.iter().for_each(|query| assert_eq!(work.queries[*query], 0, "{query}"));
}

#[test]
fn a_comment_outside_the_shaders_and_new_spacing_compile_nothing() {
    let project = running(&two_passes());
    let work =
        work(&project, || project.write("a.fofx", format!("# A note\n{}", two_passes().replace('\n', "  \r\n\n"))));
    assert_eq!((work.totals, work.queries["compile"]), ([0, 0, 1], 0));
}

#[test]
fn an_edit_to_one_stage_builds_its_flavors_alone() {
    let project = running(&two_passes());
    let work = work(&project, || project.edit("a.fofx", "2.5", "3.5"));
    assert_eq!(work.totals, [1, 5, 8]);
    let flavors =
        ["glsl", "glsl_es", "hlsl", "msl_ios", "msl_mac", "spv", "spv_sdl"].map(|it| format!("a.fofx-2-frag-{it}"));
    assert_eq!(work.changed, [&["a.fofx".to_owned()][..], &flavors].concat());
    assert_eq!((work.queries["parse"], work.queries["spv_sdl"], work.queries["reflect"]), (1, 1, 1));
    project.assert_outputs_are_clean();
}

/// A client's flavors are made in the same job as the compile.
#[test]
fn a_client_adds_no_work_to_an_edit_and_gets_the_bytes_of_a_clean_bake() {
    for flavor in ["glsl", "msl_ios", "spv_sdl"] {
        let project = running(&two_passes());
        let (feed, _) = project.feed(flavor);
        for (old, new, totals) in [("2.5", "3.5", [1, 5, 8]), ("3.5;", "3.5; // brighter", [1, 0, 1])] {
            assert_eq!(work(&project, || project.edit("a.fofx", old, new)).totals, totals, "{flavor}");
            let (name, sent) = (format!("a.fofx-2-frag-{flavor}"), feed.expect("effect", "a.fofx"));
            assert_eq!(sent["files"][&name], blake3::hash(&project.clean_outputs()[&name]).to_string());
        }
    }
}

#[test]
fn an_undo_compiles_nothing() {
    let project = running(&effect(1));
    let original = project.outputs();
    assert_eq!(work(&project, || project.write("a.fofx", effect(2))).totals, [1, 5, 8]);
    assert_eq!(work(&project, || project.write("a.fofx", effect(1))).totals, [0, 0, 8]);
    assert_eq!(project.outputs(), original);
}

#[test]
fn a_restart_does_nothing_and_remembers_older_versions() {
    let project = running(&effect(1));
    work(&project, || project.write("a.fofx", effect(2)));
    project.stop();
    let status = project.start();
    assert_eq!((totals(&status), &status["effects"]["ok"]), ([0, 0, 0], &2.into()));
    assert_eq!(work(&project, || project.write("a.fofx", effect(1))).totals, [0, 0, 8]);
}

#[test]
fn a_deleted_output_folder_compiles_nothing() {
    let project = running(&effect(1));
    let original = project.outputs();
    let work = work(&project, || {
        project.remove("Baking");
        project.ok(&["bake"]);
    });
    assert_eq!(work.totals, [0, 0, 32]);
    project.stop();
    project.remove("Baking");
    project.ok(&["bake"]).says("0 stages compiled, 32 files written");
    assert_eq!(project.outputs(), original);
}

#[test]
fn a_shared_stage_is_compiled_once() {
    let project = Project::with((0..6).map(|gain| (format!("e{gain}.fofx"), effect(gain % 3))));
    assert_eq!(totals(&project.start()), [4, 20, 96]);
    assert_eq!(work(&project, || project.rename("e0.fofx", "moved/e0.fofx")).totals, [0, 0, 16]);
}

#[test]
fn unchanged_outputs_are_never_left_older_than_their_source() {
    let project = running(&effect(1));
    let modified = |path: &str| project.path(path).metadata().unwrap().modified().unwrap();
    let assert_fresh = || {
        let outputs = project.outputs().into_keys().filter(|name| name.starts_with("a.fofx"));
        outputs.for_each(|name| assert!(modified(&format!("Baking/{name}")) >= modified("a.fofx"), "{name}"));
    };
    let date_ahead = |days: u64| {
        let time = SystemTime::now() + Duration::from_secs(days * 86_400);
        File::options().write(true).open(project.path("a.fofx")).unwrap().set_modified(time).unwrap();
    };
    assert_eq!(work(&project, || project.edit("a.fofx", "[Effect]", "[Effect] # note")).totals, [0, 0, 1]);
    assert_fresh();
    assert_eq!(work(&project, || date_ahead(1)).totals, [0, 0, 0]);
    assert_fresh();
    project.stop();
    date_ahead(2);
    project.ok(&["bake"]).says("nothing to do");
    assert_fresh();
}

#[test]
fn a_bake_with_nothing_to_do_does_not_open_the_store() {
    let project = Project::with([("a.fofx", effect(1))]);
    project.ok(&["bake"]);
    project.remove(".fofxd/store");
    project.ok(&["bake"]).says("nothing to do");
    assert!(!project.path(".fofxd/store").exists());
}

#[test]
fn dropped_passes_and_removed_effects_take_their_files_and_no_others() {
    let project = running(&two_passes());
    project.write("Baking/a.fofx-3-info", "someone else's");
    project.write("a.fofx", effect(1));
    project.remove("other.fofx");
    project.status();
    assert_eq!(project.text("Baking/a.fofx-3-info"), "someone else's");
    project.remove("Baking/a.fofx-3-info");
    project.assert_outputs_are_clean();
}
