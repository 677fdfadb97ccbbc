//! Which project a file is checked in, and files that no project bakes.

use serde_json::json;

use crate::client::Editor;
use crate::diagnostics::NONE;
use crate::support::{Project, broken_effect, effect};

const PACK: &str = "[[pack]]\nname = \"Core\"\ndirs = [\"First\", \"Second\"]\nexclude = [\"Old/**\"]\n";
const CHUNK: &str = "[Chunk]\nId = mine\nSlot = LDR\n[Shader]\nvec3 applyMine(vec3 color, vec2 uv) { return color; }\n";

fn with_typo(text: &str) -> String {
    text.replace("[Effect]", "[Effect]\nPases = 1")
}

#[test]
fn the_configuration_is_followed_on_disk() {
    let project = Project::with([("fofxd.toml", "")]);
    let mut editor = Editor::start(&project);
    editor.open("A.fofx", &effect(1).replace("set = 1, ", ""));
    assert_eq!(editor.marks("A.fofx"), ["descriptor-set: MainTex"]);
    project.write("fofxd.toml", "renderers = [\"opengl\"]");
    editor.marks_when("A.fofx", 0);
    project.write("fofxd.toml", "renderers = [");
    assert!(editor.marks_when("A.fofx", 1)[0].starts_with("the project's settings cannot be read: fofxd.toml:1:"));
    project.write("fofxd.toml", "[limits]\nFO_EFFECT_MAX_PASSES = 1");
    editor.edit("A.fofx", "[Effect]", "[Effect]\nPasses = 2");
    editor.diagnostics_when("A.fofx", |found| found.iter().any(|it| it["code"] == "bad-value"));
    assert_eq!(editor.marks("A.fofx"), ["bad-value: 2", "descriptor-set: MainTex"]);
}

#[test]
fn a_project_that_cannot_be_read_is_checked_with_the_defaults_until_it_can() {
    let project = Project::with([("fofxd.toml", "allow = ")]);
    let mut editor = Editor::start(&project);
    editor.open("A.fofx", &with_typo(&effect(1)));
    let marks = editor.marks("A.fofx");
    assert_eq!(marks[0], "ignored-key: Pases");
    assert!(marks[1].starts_with("checked without the project's settings: fofxd.toml:1:"), "{marks:?}");
    project.write("fofxd.toml", "allow = [\"ignored-key\"]");
    editor.marks_when("A.fofx", 0);
}

#[test]
fn files_that_are_not_baked_are_checked_with_the_projects_settings() {
    let config = format!("allow = [\"ignored-key\"]\n{PACK}[limits]\nFO_ENABLE_3D = false\n");
    let project =
        Project::with([("fofxd.toml", config), ("Second/Same.fofx", effect(1)), ("First/Same.fofx", effect(2))]);
    ["Notes/x.txt", "First/_wip/x.txt", "First/Old/x.txt"].iter().for_each(|path| project.write(path, ""));
    let mut editor = Editor::start(&project);
    for (name, reason) in [
        ("Notes/A.fofx", "in no pack"),
        ("A.fofx", "in no pack"),
        ("First/_wip/A.fofx", "in no pack"),
        ("First/.Dot.fofx", "in no pack"),
        ("First/Same.fofx", "Second/Same.fofx hides it"),
        ("First/Old/A.fofx", "patterns"),
        ("First/3D_A.fofx", "FO_ENABLE_3D is off"),
    ] {
        let gain = if name.contains("3D") { "float(MAX_BONES)" } else { "1.0" };
        editor.open(name, &with_typo(&effect(1)).replace("1.5", gain));
        let marks = editor.marks(name);
        assert!(
            marks.len() == 1 && marks[0].starts_with("this file is not baked") && marks[0].contains(reason),
            "{marks:?}"
        );
        editor.edit(name, "texture(", "Missing * texture(");
        assert_eq!(editor.marks(name)[0], "glsl: Missing", "{name}");
    }
    project.remove("Second/Same.fofx");
    assert_eq!(editor.marks_when("First/Same.fofx", 1), ["glsl: Missing"]);
}

#[test]
fn a_stack_outside_the_packs_sees_their_chunks_but_not_the_reverse() {
    let (inside, outside) = (CHUNK.to_owned(), CHUNK.replace("mine", "draft").replace("Mine", "Draft"));
    let project =
        Project::with([("First/Mine.fochunk", inside), ("Notes/Draft.fochunk", outside), ("Second/x.txt", "".into())]);
    project.write("fofxd.toml", PACK);
    let mut editor = Editor::start(&project);
    editor.open("Notes/Try.fopost", "[Stack]\nEffects = mine draft\n");
    assert!(matches!(&editor.marks("Notes/Try.fopost")[..], [only] if only.starts_with("this file is not baked")));
    editor.open("First/Real.fopost", "[Stack]\nEffects = mine draft\n");
    assert_eq!(editor.marks("First/Real.fopost"), ["unknown-name: draft"]);
}

#[test]
fn a_new_file_in_a_new_folder_is_checked_before_and_after_its_first_save() {
    let project = Project::with([("fofxd.toml", "")]);
    let mut editor = Editor::start(&project);
    editor.open("New/Deep/A.fofx", &broken_effect());
    assert_eq!(editor.marks("New/Deep/A.fofx")[0], "glsl: Missing");
    editor.save("New/Deep/A.fofx");
    assert_eq!(editor.marks_when("New/Deep/A.fofx", 1), ["glsl: Missing"]);
    project.remove("New");
    editor.edit("New/Deep/A.fofx", "Missing", "Gone");
    assert_eq!(editor.marks("New/Deep/A.fofx")[0], "glsl: Gone");
}

#[test]
fn one_server_keeps_projects_apart() {
    let project = Project::with([("Lax/fofxd.toml", "allow = [\"ignored-key\"]"), ("Strict/fofxd.toml", "")]);
    let mut editor = Editor::start(&project);
    editor.open("Lax/A.fofx", &with_typo(&effect(1)));
    editor.open("Strict/A.fofx", &with_typo(&effect(1)));
    assert_eq!(editor.marks("Lax/A.fofx"), NONE);
    assert_eq!(editor.marks("Strict/A.fofx"), ["ignored-key: Pases"]);
}

#[test]
fn a_home_folder_is_not_scanned() {
    let home =
        Project::with([("Elsewhere/Mine.fochunk", CHUNK), ("Here/Beside.fochunk", &CHUNK.replace("ine", "ore"))]);
    let mut command = home.command(&["lsp"]);
    command.env("HOME", &home.root).env("USERPROFILE", &home.root);
    let mut editor = Editor::start_with(command, &home.root, json!({}));
    editor.open("Here/A.fopost", "[Stack]\nEffects = more mine\n");
    assert_eq!(editor.marks("Here/A.fopost"), ["unknown-name: mine"]);
}
