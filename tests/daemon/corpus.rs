//! Real effects and a real game's layout, from the conformance folder.

use serde_json::Value;

use crate::support::*;

#[test]
#[ignore = "needs the conformance corpus"]
fn info_files_have_the_engines_bytes_and_not_only_its_entries() {
    let project = Project::new();
    project.copy_in(&conformance().join("corpus"), "corpus");
    project.ok(&["bake"]);
    let expected: Value = serde_json::from_slice(&std::fs::read(conformance().join("expected.json")).unwrap()).unwrap();
    let effects: Vec<_> =
        expected.as_object().unwrap().iter().filter(|(name, _)| name.starts_with("corpus/")).collect();
    assert_eq!(effects.len(), 30);
    for (name, effect) in effects {
        for (suffix, text) in effect["info"].as_object().unwrap() {
            assert_eq!(project.text(format!("Baking/{name}-{suffix}")), *text, "{name}-{suffix}");
        }
    }
}

#[test]
#[ignore = "needs the conformance corpus"]
fn a_real_game_bakes_with_no_set_up() {
    let (project, corpus) = (Project::new(), conformance().join("corpus"));
    project.copy_in(&corpus.join("engine"), "Engine/Resources");
    project.copy_in(&corpus.join("tla/FOnline"), "Resources/FOnline");
    project.write("TLA.fomain", std::fs::read(corpus.join("tla/TLA.fomain")).unwrap());
    let foreign = ["Core/Fonts/Default.png", "FOnline/Effects/notes.txt", "Resources.build-hash"];
    foreign.iter().for_each(|name| project.write(format!("Baking/{name}"), name));

    let run = project.ok(&["bake", "--message-format", "short"]);
    let run = run
        .says("Resources/FOnline/Effects/MapSprite_Contour_1px.fofx:22:39: warning: on Vulkan, `MainTex` is not bound");
    run.says("Engine/Resources/Core/Effects/2D_Default.fofx:1:1: warning: this file is not baked").says("2 warnings");
    let outputs = project.outputs();
    let count = |pack: &str| outputs.keys().filter(|name| name.starts_with(pack) && name.ends_with(".fofx")).count();
    assert_eq!([count("Embedded/"), count("Core/"), count("FOnline/")], [3, 26, 1]);
    foreign.iter().for_each(|name| assert_eq!(outputs[*name], name.as_bytes()));
}

#[test]
#[ignore = "needs the conformance corpus"]
fn the_stock_effects_fit_the_minimal_profile_that_they_claim() {
    let project = Project::with([("fofxd.toml", "profile = \"minimal\"")]);
    project.copy_in(&conformance().join("corpus/engine"), "");
    assert_eq!(project.diagnostics(), Vec::<Value>::new());
}
