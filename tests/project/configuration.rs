use crate::*;

fn codes(project: &Project) -> Vec<String> {
    project
        .diagnostics()
        .iter()
        .map(|it| format!("{} {}", it["file"].as_str().unwrap(), it["code"].as_str().unwrap()))
        .collect()
}

#[test]
fn packs_and_flavors_need_no_fomain() {
    let config = "out = \"Out\"\nflavors = [\"glsl\"]\n[[pack]]\nname = \"Base\"\ndirs = [\"one\", \"two words\"]\nexclude = [\"Old*\"]";
    let project = Project::with([
        ("fofxd.toml", config),
        ("one/A.fofx", &effect(1)),
        ("two words/B.fofx", &effect(2)),
        ("one/Old.fofx", ""),
    ]);
    project.ok(&["bake"]);
    assert_eq!(baked(&project), ["Base/A.fofx", "Base/B.fofx"]);
    assert_eq!(files_under(&project.path("Out")).len(), 8);
}

#[test]
fn a_fault_is_an_error_with_its_line() {
    for (config, message) in [
        ("\nflavours = []", "fofxd.toml:2:1: unknown key `flavours`"),
        ("[store]\nsize_mbs = 1", "did you mean `size_mb`?"),
        ("[[effect]]\npath = \"*\"\nusage = \"Modle\"", "did you mean `Model`?"),
        ("renderers = [\"opengles\"]", "did you mean `opengl_es`?"),
        ("allow = [\"descriptor_set\"]", "did you mean `descriptor-set`?"),
        ("allow = [\"glsl\"]", "only warnings can be switched off"),
        ("out = \"Build\\Out\"", "write paths with `/`"),
        ("[store]\nsize_mb = 0", "fofxd.toml:2:11"),
    ] {
        Project::with([("fofxd.toml", config)]).run(&["bake"]).expect(2).says(message);
    }
}

#[test]
fn the_daemon_keeps_the_last_good_configuration() {
    let project = Project::with([("fofxd.toml", "flavors = [\"glsl\"]"), ("a.fofx", &effect(1))]);
    project.start();
    project.write("fofxd.toml", "flavors = [\"glsl\", ");
    project.run(&["status", "--wait"]).expect(2).says("fofxd.toml:1:");
    project.run(&["bake"]).expect(2);
    assert_eq!(project.outputs().len(), 4);
    project.write("fofxd.toml", "flavors = [\"glsl\", \"spv\"]");
    project.ok(&["status", "--wait"]);
    project.assert_outputs_are_clean();
}

#[test]
fn an_edit_is_followed_while_the_configuration_is_broken() {
    let project = Project::with([("a.fofx", effect(1))]);
    project.start();
    let (feed, _) = project.feed("glsl");
    project.write("fofxd.toml", "flavors = ");
    project.status();
    project.write("a.fofx", effect(2));
    feed.expect("effect", "a.fofx");
}

#[test]
fn a_warning_is_switched_off_for_the_project_or_one_effect() {
    let text = effect(1).replace("set = 1, ", "").replace("[Effect]", "[Effect]\nColour = red");
    let project = Project::with([("fx/a.fofx", &text), ("fx/b.fofx", &text)]);
    project.start();
    assert_eq!(codes(&project).len(), 4);
    project.write(
        "fofxd.toml",
        "allow = [\"ignored-key\"]\n[[effect]]\npath = \"fx/a.fofx\"\nallow = [\"descriptor-set\"]",
    );
    assert_eq!(codes(&project), ["fx/b.fofx descriptor-set"]);
    assert_eq!(project.status()["totals"]["stages_compiled"], 2);
}

#[test]
fn a_fault_of_a_renderer_that_is_not_shipped_is_no_fault() {
    let project = Project::with([("a.fofx", effect(1).replace("Result", "new"))]);
    project
        .run(&["bake"])
        .expect(1)
        .says("on Metal, `new` is a keyword")
        .says("leave it out of `renderers` in fofxd.toml");
    project.write("fofxd.toml", "renderers = [\"opengl\", \"vulkan\"]");
    project.ok(&["bake", "--deny-warnings"]);
}

#[test]
fn a_configured_usage_is_held_against_the_inputs_and_variants() {
    let with_input = |input: &str| {
        effect(1).replace("void main(void)\n{\n    gl_", &format!("layout({input} In;\nvoid main(void)\n{{\n    gl_"))
    };
    let project = Project::with([
        ("model.fofx", with_input("location = 6) in vec4")),
        ("sprite.fofx", with_input("location = 1) in vec4")),
    ]);
    let with_usage = |usage: &str| {
        project.write("fofxd.toml", format!("[[effect]]\npath = \"*\"\nusage = \"{usage}\""));
        codes(&project)
    };
    assert_eq!(codes(&project), [""; 0]);
    project.ok(&["inspect", "model.fofx"]).says("Model (from its vertex inputs)");
    assert_eq!(with_usage("Primitive"), ["model.fofx vertex-input"]);
    assert_eq!(
        with_usage("Model"),
        ["model.fofx missing-variants", "sprite.fofx missing-variants", "sprite.fofx vertex-input"]
    );
    project.edit("model.fofx", "[Effect]", "[Effect]\nDepthVariants = True");
    assert_eq!(with_usage("Emitter"), ["sprite.fofx missing-variants"]);
}

#[test]
fn the_minimal_profile_is_checked_only_when_asked_for() {
    let uses =
        [("a", "fwidth(Uv.x)"), ("b", "gl_FragCoord.x"), ("c", "float[](1.0, 2.0)[int(Uv.x)]"), ("d", "Uv[int(Uv.x)]")];
    let project = Project::with(uses.map(|(name, code)| (format!("{name}.fofx"), effect(1).replace("1.5", code))));
    assert_eq!(codes(&project), [""; 0]);
    project.write("fofxd.toml", "profile = \"minimal\"");
    assert_eq!(codes(&project), uses.map(|(name, _)| format!("{name}.fofx minimal-profile")));
}
