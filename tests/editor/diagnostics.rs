//! Errors as you type, and what unsaved text must not touch.

use std::path::Path;

use serde_json::{Value, json};

use crate::client::Editor;
use crate::support::{Project, broken_effect, effect, files_under};

pub const NONE: [&str; 0] = [];

/// The examples of stacks, chunks, definitions and implementations, and one plain effect.
pub fn examples() -> Project {
    let project = Project::with([("Plain.fofx", effect(1))]);
    for folder in ["post", "bump"] {
        let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(folder));
        let sources = files.into_iter().filter(|(name, _)| !name.contains('/') && !name.ends_with(".fofx"));
        sources.for_each(|(name, content)| project.write(format!("{folder}/{name}"), content));
    }
    project.write("fofxd.toml", "");
    project
}

#[test]
fn each_kind_of_file_is_checked_unsaved_and_nothing_is_written() {
    let project = examples();
    let before = files_under(&project.root);
    let mut editor = Editor::start(&project);
    for (name, old, new, mark) in [
        ("Plain.fofx", "1.5", "Missing", "glsl: Missing"),
        ("post/Rain.fochunk", "return ", "return Missing + ", "glsl: Missing"),
        ("post/Night.fopost", "Brightness", "Brightnes", "unknown-name: Brightnes"),
        ("bump/Bump.fodef", "BumpPlain", "BumpPlane", "no-implementation: BumpPlane"),
        ("bump/BumpPlain.foimpl", "gl_Position = ", "gl_Position = Missing * ", "glsl: Missing"),
    ] {
        editor.open_saved(name);
        assert_eq!(editor.marks(name), NONE, "{name}");
        editor.edit(name, old, new);
        assert_eq!(editor.marks(name), [mark]);
        editor.edit(name, new, old);
        assert_eq!(editor.marks(name), NONE, "{name}");
    }
    drop(editor);
    assert!(files_under(&project.root) == before && !project.path(".fofxd").exists());
}

#[test]
fn the_reports_are_those_of_check() {
    let text = effect(1).replace("set = 1, ", "").replace("[Effect]", "[Effect]\nBlendFunk = One One\nDepthFunc = Les");
    let project = Project::with([("A.fofx", &text)]);
    let mut editor = Editor::start(&project);
    editor.open_saved("A.fofx");
    let ours = editor.diagnostics("A.fofx");
    let theirs = project.diagnostics();
    assert_eq!((ours.len(), theirs.len()), (3, 3));
    for (ours, theirs) in ours.iter().zip(&theirs) {
        let start = &ours["range"]["start"];
        let from_one = |number: &Value| json!(number.as_u64().unwrap() + 1);
        assert_eq!(ours["code"], theirs["code"]);
        assert_eq!(ours["severity"] == 1, theirs["severity"] == "error");
        assert_eq!((&from_one(&start["line"]), &from_one(&start["character"])), (&theirs["line"], &theirs["column"]));
        assert!(ours["message"].as_str().unwrap().starts_with(theirs["message"].as_str().unwrap()));
    }
}

#[test]
fn a_daemon_that_starts_later_has_its_store_and_never_sees_unsaved_text() {
    let project = examples();
    let mut editor = Editor::start(&project);
    for (name, old, new) in [("Plain.fofx", "1.5", "7.5"), ("post/Night.fopost", "0.7", "0.123")] {
        editor.open_saved(name);
        editor.edit(name, old, new);
        assert_eq!(editor.marks(name), NONE);
    }
    project.write("Last.fofx", effect(2));
    let status = project.start();
    assert!(status["store"]["bytes"].as_u64().unwrap() > 0 && status["store"]["trouble"].is_null(), "{status}");
    let (feed, _) = project.feed("glsl");
    editor.edit("Plain.fofx", "7.5", "Missing");
    assert_eq!(editor.marks("Plain.fofx"), ["glsl: Missing"]);
    editor.edit("post/Night.fopost", "0.123", "0.1234");
    assert_eq!(editor.marks("post/Night.fopost"), NONE);

    project.write("Last.fofx", effect(3));
    feed.expect("effect", "Last.fofx");
    assert_eq!(project.status()["effects"]["failed"], 0);
    assert!(!project.text("post/Night.fofx").contains("0.123"));
    project.assert_outputs_are_clean();

    editor.open_saved("post/Night.fofx");
    assert_eq!(editor.marks("post/Night.fofx"), ["this file is generated; edit its source: Night.fopost"]);
}

#[test]
fn a_stack_follows_its_chunk_in_the_editor_and_on_disk() {
    let (project, stack, chunk) = (examples(), "post/Night.fopost", "post/Rain.fochunk");
    let mut editor = Editor::start(&project);
    editor.open_saved(stack);
    assert_eq!(editor.marks(stack), NONE);
    editor.open_saved(chunk);
    editor.edit(chunk, "return ", "return Missing + ");
    let found = editor.diagnostics_when(stack, |found| found.len() == 1);
    assert!(found[0]["message"].as_str().unwrap().starts_with("this file generates nothing: post/Rain.fochunk:"));
    let place = &found[0]["relatedInformation"][0]["location"];
    assert_eq!(place["range"]["start"]["line"], editor.diagnostics(chunk)[0]["range"]["start"]["line"]);
    assert_eq!(place["uri"].as_str().unwrap().replace("%3A", ":"), editor.uri(chunk).replace("%3A", ":"));

    editor.close(chunk);
    assert!(editor.diagnostics(chunk).is_empty());
    editor.marks_when(stack, 0);
    project.write(chunk, project.text(chunk).replace("Amount", "Share"));
    assert_eq!(editor.marks_when(stack, 1), ["unknown-name: Amount"]);
}

#[test]
fn a_chunk_that_no_stack_lists_is_compiled() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    for slot in ["LDR", "ToneMap"] {
        let head = format!("[Chunk]\nId = mine{slot}\nSlot = {slot}\n[Params]\nGain = float 0 off 0\n[Shader]\n");
        let name = format!("{slot}.fochunk");
        editor.open(
            &name,
            &format!("{head}vec3 applyMine{slot}(vec3 color, vec2 uv) {{ return color * mine{slot}Gain; }}"),
        );
        assert_eq!(editor.marks(&name), NONE);
        editor.edit(&name, "color *", "colour *");
        assert_eq!(editor.marks(&name), ["glsl: colour"]);
    }
}

#[test]
fn an_error_that_only_a_translation_finds_does_not_blink() {
    assert!(which::which("vkd3d-compiler").is_ok(), "run tools/install-vkd3d, and put its program on PATH");
    let project = Project::with([("fofxd.toml", "flavors = [\"dxbc\"]\n[direct3d]\nlevel9 = true")]);
    let mut editor = Editor::start(&project);
    editor.open("A.fofx", &effect(1).replace("1.5;", "float(int(Uv.x) & 3);"));
    let has_it = |found: &[Value]| found.iter().any(|it| it["code"] == "level-nine");
    editor.diagnostics_when("A.fofx", has_it);
    editor.edit("A.fofx", "* float", "* 2.0 * float");
    editor.diagnostics("A.fofx");
    let later = editor.published[&editor.uri("A.fofx")].iter().filter(|it| it["version"] == 2);
    assert_eq!(later.map(|it| has_it(it["diagnostics"].as_array().unwrap())).collect::<Vec<_>>(), [true]);
}

#[test]
fn a_compile_that_hangs_holds_up_nothing_else() {
    let macros: String = (1..60).map(|level| format!("#define M{level} M{0} + M{0}\n", level - 1)).collect();
    let endless = format!("#define M0 0\n{macros}#if M59\n#endif\n");
    let project = Project::with([("fofxd.toml", "[compile]\nseconds = 600")]);
    let mut editor = Editor::start(&project);
    editor.open("Hung.fofx", &(effect(1) + &endless));
    editor.open("Other.fofx", &broken_effect());
    assert_eq!(editor.marks("Other.fofx"), ["glsl: Missing"]);
    assert!(!editor.ask("completion", "Hung.fofx", "[Effect]\n".len()).as_array().unwrap().is_empty());
    assert!(!editor.published.contains_key(&editor.uri("Hung.fofx")), "this text no longer hangs the compiler");
    editor.set_text("Hung.fofx", &broken_effect());
    assert_eq!(editor.marks("Hung.fofx"), ["glsl: Missing"]);
}

#[cfg(unix)]
#[test]
fn files_that_are_not_open_are_not_built() {
    use std::os::unix::fs::PermissionsExt;
    // This HLSL compiler notes each run beside itself, and fails.
    let script = "#!/bin/sh\n[ \"$1\" = --version ] && exec echo 'vkd3d-shader 2.1'\necho >> \"$0.runs\"; exit 1";
    let config = "flavors = [\"dxbc\"]\n[direct3d]\ncompiler = \"./hlsl\"\n";
    let project = Project::with([("hlsl", script), ("fofxd.toml", config)]);
    std::fs::set_permissions(project.path("hlsl"), PermissionsExt::from_mode(0o755)).unwrap();
    let write_others =
        |offset: u32| (0..4).for_each(|gain| project.write(format!("E{gain}.fofx"), effect(gain + offset)));
    write_others(10);
    let mut editor = Editor::start(&project);
    editor.open("Open.fofx", &broken_effect().replace("[Effect]", "[Effect]\nTypo = 1"));
    editor.marks_when("Open.fofx", 2);
    write_others(20);
    project.write("fofxd.toml", format!("allow = [\"ignored-key\"]\n{config}"));
    editor.marks_when("Open.fofx", 1);
    editor.set_text("Open.fofx", &effect(1));
    editor.diagnostics_when("Open.fofx", |found| !found.is_empty());
    assert_eq!(project.text("hlsl.runs").lines().count(), 2, "one for each stage of the open file");
}

#[test]
fn text_beyond_the_size_limit_is_refused() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    editor.open("A.fofx", &(effect(1) + &"// filler\n".repeat(110_000)));
    assert_eq!(editor.marks("A.fofx"), ["file-too-large: [Effect]"]);
}

#[test]
fn a_byte_order_mark_that_the_editor_hides_is_reported() {
    let utf16: Vec<u8> = format!("\u{FEFF}{}", effect(1)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let project = Project::with([("A.fofx", format!("\u{FEFF}{}", effect(1)).into_bytes()), ("B.fofx", utf16)]);
    let mut editor = Editor::start(&project);
    for name in ["A.fofx", "B.fofx"] {
        editor.open(name, &broken_effect());
        assert_eq!(editor.marks(name), ["encoding: [Effect]", "glsl: Missing"]);
        editor.save(name);
        assert_eq!(editor.marks_when(name, 1), ["glsl: Missing"]);
    }
}
