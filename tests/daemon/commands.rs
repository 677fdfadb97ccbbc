use std::path::Path;

use crate::support::*;

#[test]
fn the_example_bakes_without_a_warning() {
    let project = Project::new();
    project.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/basic/Effects"), "Effects");
    project.ok(&["bake", "--deny-warnings"]).says("Baked 4 effects");
}

#[test]
fn a_broken_effect_blocks_no_other_and_is_shown_in_each_format() {
    let project = Project::with([("good.fofx", effect(1)), ("fx/bad.fofx", broken_effect())]);
    let human = project
        .run(&["bake"])
        .expect(1)
        .says("error[glsl]: `Missing`: undeclared identifier")
        .says("--> fx/bad.fofx:20:37");
    human.says("20 |     Result = texture(MainTex, Uv) * Missing;").says("^^^^^^^").says("Failed 1 of 2 effects");
    assert!(project.outputs().len() == 16 && project.outputs().keys().all(|name| name.starts_with("good.")));
    project
        .run(&["bake", "--message-format", "short"])
        .says("fx/bad.fofx:20:37: error: `Missing`: undeclared identifier\n");
    let json: serde_json::Value =
        serde_json::from_str(&project.run(&["bake", "--message-format", "json"]).stdout).unwrap();
    let keys: Vec<&String> = json.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["code", "column", "file", "help", "line", "message", "severity"]);
}

#[test]
fn check_writes_no_outputs_and_warnings_fail_only_when_denied() {
    let project = Project::with([("a.fofx", effect(1).replace("set = 1, ", ""))]);
    project.ok(&["check"]).says("warning[descriptor-set]");
    assert!(!project.path("Baking").exists());
    project.ok(&["bake"]);
    // The warning is remembered, although nothing is compiled again.
    project.run(&["bake", "--deny-warnings"]).expect(1).says("warning[descriptor-set]").says("nothing to do");
    project.start();
    project.run(&["check", "--deny-warnings"]).expect(1).says("warning[descriptor-set]");
}

#[test]
fn bake_goes_through_the_daemon_and_sees_the_write_before_it() {
    let project = Project::with([("a.fofx", effect(0))]);
    project.start();
    for gain in 1..=10 {
        project.write("a.fofx", effect(gain));
        project.ok(&["bake"]);
        assert!(project.text("Baking/a.fofx-1-frag-glsl").contains(&format!("{gain}.5")));
    }
    assert_eq!(project.status()["totals"]["stages_compiled"], 12);
}

#[test]
fn other_options_than_the_daemons_give_the_right_result() {
    let project = Project::with([("a.fofx", effect(1))]);
    project.ok(&["start", "--flavors", "glsl"]);
    project.ok(&["bake", "--out", "Other", "--flavors", "spv,wgsl"]);
    let other: Vec<String> = files_under(&project.path("Other")).into_keys().collect();
    assert_eq!(
        other,
        [
            "a.fofx",
            "a.fofx-1-frag-spv",
            "a.fofx-1-frag-wgsl",
            "a.fofx-1-info",
            "a.fofx-1-vert-spv",
            "a.fofx-1-vert-wgsl"
        ]
    );
    assert_eq!(project.status()["effects"]["total"], 1, "an output folder was read as sources");
    assert_eq!(project.outputs().len(), 4);
    project.ok(&["bake"]);
    assert_eq!(project.outputs().len(), 16);
    project.ok(&["start", "--out", "Third"]).says("replaced");
    assert_eq!(project.status()["effects"]["total"], 1);
    assert_eq!(files_under(&project.path("Third")), project.outputs());
}

#[test]
fn a_bake_writes_the_flavors_that_hold_once_the_configuration_is_removed() {
    let project = Project::with([("a.fofx", effect(1)), ("fofxd.toml", "flavors = [\"glsl\"]".into())]);
    project.ok(&["start", "--flavors", "glsl"]);
    project.remove("fofxd.toml");
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
}

#[test]
fn status_tells_a_person_what_happened() {
    let project = Project::with([("a.fofx", effect(1))]);
    project.run(&["status"]).expect(3).says("fofxd start");
    assert_eq!(project.run(&["status", "--json"]).expect(3).stdout, "{\"running\":false}\n");
    project.start();
    project.write("a.fofx", effect(2));
    project
        .ok(&["status", "--wait"])
        .says("is up to date")
        .says("1: 1 ok, 0 failed")
        .says("the fragment shader changed");
    project.write("a.fofx", broken_effect());
    project.run(&["status", "--wait"]).expect(1).says("has errors").says("a.fofx:20:37: error: `Missing`");
    project.ok(&["stop"]).says("Stopped");
    project.run(&["status"]).expect(3);
}

#[test]
fn why_names_the_cause_and_the_work() {
    for has_daemon in [false, true] {
        let project = Project::with([("fx/a.fofx", effect(1))]);
        project.ok(&["why", "fx/a.fofx"]).says("has not been baked yet");
        project.ok(&[if has_daemon { "start" } else { "bake" }]);
        let after = |change: &dyn Fn()| {
            project.run(&["bake"]);
            change();
            project.run(&["bake"]);
            project.ok(&["why", "fx/a.fofx"])
        };
        after(&|| project.write("fx/a.fofx", effect(2))).says(
            "the fragment shader changed, so fofxd compiled the fragment shader, built 5 flavors and reused the vertex shader; \
             it wrote 8 of 16 files.",
        );
        after(&|| project.edit("fx/a.fofx", "[Effect]", "[Effect]\nDepthWrite = False"))
            .says("the render state changed, so fofxd compiled nothing");
        after(&|| project.remove("Baking/fx/a.fofx-1-info"))
            .says("some outputs were deleted or overwritten")
            .says("wrote 1 of 16");
        after(&|| project.write("fofxd.toml", "[limits]\nFO_MODEL_MAX_BONES = 60"))
            .says("the limits, flavors or other settings changed");
        after(&|| project.write("fx/a.fofx", broken_effect()))
            .says("does not bake, so its last good outputs stay. Line 20");
        project.run(&["why", "fx/b.fofx"]).expect(2).says("did you mean fx/a.fofx?");
    }
}

#[test]
fn inspect_shows_state_bindings_and_any_flavor() {
    let project = Project::with([("fx/a.fofx", effect(1).replace("[Effect]", "[Effect]\nBlendFunc = One Zero"))]);
    project
        .ok(&["inspect", "fx/a.fofx"])
        .says("One Zero, FuncAdd")
        .says("MainTex (binding 0, SDL slot 0)")
        .says("QuadSprite");
    let hlsl = project
        .ok(&["inspect", project.path("fx/a.fofx").to_str().unwrap(), "--flavor", "hlsl", "--stage", "frag"])
        .stdout;
    assert!(!project.path("Baking").exists());
    project.ok(&["bake"]);
    assert_eq!(hlsl, project.text("Baking/fx/a.fofx-1-frag-hlsl"));
    project.run(&["inspect", "fx/a.fofx", "--pass", "2"]).expect(2).says("no pass 2");
    project.write("R.fopost", "[Stack]\nTarget = Runtime");
    project.run(&["inspect", "R.fopost", "--flavor", "hlsl"]).expect(2).says("its only flavor is `wgsl`");
    project.ok(&["inspect", "R.fopost", "--flavor", "wgsl"]).says("@fragment");
}

#[test]
fn init_gives_a_project_that_bakes_and_overwrites_nothing() {
    let project = Project::new();
    project.ok(&["init"]);
    project.ok(&["bake", "--deny-warnings"]).says("Baked 1 effect");
    // Every line of the commented default must be valid when it is switched on.
    let switch_on = |line: &str| {
        line.strip_prefix('#')
            .filter(|rest| !rest.starts_with(' ') && !rest.starts_with("fomain"))
            .unwrap_or("")
            .to_owned()
    };
    let full = project.text("fofxd.toml").lines().map(switch_on).collect::<Vec<_>>().join("\n");
    project.write("fofxd.toml", &full);
    project.ok(&["bake"]);
    assert!(project.path("Baking/Core/Effects/Pulse.fofx").exists());
    project.ok(&["init"]).says("left as it is");
    assert_eq!(project.text("fofxd.toml"), full);
}

#[test]
fn clean_deletes_only_what_fofxd_wrote() {
    let project = Project::with([("fx/a.fofx", effect(1)), ("Baking/fx/picture.png", "another baker's".into())]);
    project.ok(&["bake", "--out", "Other"]);
    project.start();
    project.ok(&["clean"]).says("Removed 32 files");
    assert_eq!(project.outputs().into_keys().collect::<Vec<_>>(), ["fx/picture.png"]);
    assert!(!project.path("Other").exists() && !project.path(".fofxd/store").exists());
}

#[test]
fn the_project_is_found_from_a_folder_inside_it() {
    let project = Project::with([("fofxd.toml", String::new()), ("fx/deep/a.fofx", broken_effect())]);
    let inside = |args: &[&str]| Run::of(project.command(args).current_dir(project.path("fx/deep")));
    inside(&["bake", "--message-format", "short"]).expect(1).says("a.fofx:20:37");
    inside(&["why", "a.fofx"]).expect(0).says("fx/deep/a.fofx does not bake");
    project.run(&["bake", "nowhere"]).expect(2).says("cannot open the project nowhere");
}

#[test]
fn a_trace_has_the_work_of_a_bake() {
    let project = Project::with([("a.fofx", effect(1))]);
    project.ok(&["bake", "--trace", "trace.json"]);
    let events: Vec<serde_json::Value> = serde_json::from_str(&project.text("trace.json")).unwrap();
    let begun = |name: &str| events.iter().filter(|event| event["name"] == name && event["ph"] == "B").count();
    assert!(begun("worker") >= 4 && begun("query") >= 3 && begun("publish") == 1);
}

#[test]
fn completions_know_the_commands_and_flavors() {
    Project::new().ok(&["completions", "bash"]).says("inspect").says("msl_ios");
}

#[cfg(target_os = "linux")]
#[test]
fn the_daemon_serves_folders_whose_names_are_not_unicode() {
    use std::os::unix::ffi::OsStrExt;
    let (mut project, name) =
        (Project::with([("a.fofx", effect(1))]), std::ffi::OsStr::from_bytes(b"\xc8\xe3\xf0\xe0"));
    project.rename("../project", project.root.with_file_name(name));
    project.root.set_file_name(name);
    assert_eq!(project.start()["effects"]["ok"], 1);
    project.ok(&["start"]).says("Already running");
    project.ok(&["why", "a.fofx"]).says("is up to date");
    project.ok(&["bake", "--out", "Other"]).says("16 files written");
    project.ok(&["bake", "--out", "Baking"]).says("nothing to do");
}

#[test]
fn a_gather_that_wgsl_cannot_express_is_an_error_and_not_another_gather() {
    for gather in
        ["textureGatherOffset(MainTex, Uv, ivec2(Uv))", "textureGatherOffsets(MainTex, Uv, ivec2[4](BY, BY, BY, BY))"]
    {
        let text = effect(1).replace("[Effect]", "[Effect]\nVersion = 320").replace("texture(MainTex, Uv)", gather);
        let project = Project::with([("a.fofx", text.replace("BY", "ivec2(1)"))]);
        project.write("fofxd.toml", "renderers = [\"vulkan\"]");
        project.run(&["bake", "--flavors", "wgsl"]).expect(1).says("at most one offset");
    }
}
