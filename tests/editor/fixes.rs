//! Quick fixes.

use crate::client::Editor;
use crate::diagnostics::{NONE, examples};
use crate::support::{Project, broken_effect, effect};

const DEAD: &str = "layout(set = 0, binding = 1, std140) uniform TimeBuf {\n    vec4 FrameTime; vec4 GameTime;\n};\n";

#[test]
fn each_fix_restores_the_right_text() {
    let project = examples();
    let keyed = effect(1).replace("[Effect]\n", "[Effect]\nBlendFunc = One InvSrcAlpha # вода 🌊\n");
    project.write("A.fofx", keyed.replace("layout(set = 1", "/* 🌊 я */ layout(set = 1"));
    let mut editor = Editor::start(&project);
    let dead = format!("  {DEAD}layout(location = 0) in vec2 Uv");
    for ending in ["\n", "\r\n"] {
        for (name, right, wrong, title) in [
            ("A.fofx", "set = 1, ", "", "Add `set = 1`"),
            ("A.fofx", "set = 1", "set = 2", "Change `2` to `1`"),
            ("A.fofx", "BlendFunc", "BlendFunk", "Change `BlendFunk` to `BlendFunc`"),
            ("A.fofx", "InvSrcAlpha", "GL_ONE_MINUS_SRC_ALPHA", "Change `GL_ONE_MINUS_SRC_ALPHA` to `InvSrcAlpha`"),
            ("A.fofx", "FragmentShader", "PixelShader", "Change `PixelShader` to `FragmentShader`"),
            ("A.fofx", "layout(location = 0) in vec2 Uv", &dead, "Remove `TimeBuf`"),
            ("post/Night.fopost", "= grading", "= gradin", "Change `gradin` to `grading`"),
            ("post/Rain.fochunk", "Slot =", "Slott =", "Change `Slott` to `Slot`"),
            ("bump/Bump.fodef", "ProjMatrix", "ProjMatrx", "Change `ProjMatrx` to `ProjMatrix`"),
            ("bump/BumpPlain.foimpl", "Implements", "Implemnts", "Change `Implemnts` to `Implements`"),
        ] {
            let good = project.text(name).replace('\n', ending);
            editor.open(name, &good.replacen(right, &wrong.replace('\n', ending), 1));
            let found = editor.diagnostics(name);
            let actions = editor.ask("codeAction", name, editor.span(name, &found[0]["range"]).start);
            assert_eq!((actions[0]["title"].as_str(), &actions[0]["diagnostics"][0]), (Some(title), &found[0]));
            editor.apply(name, actions[0]["edit"]["changes"][editor.uri(name)].as_array().unwrap());
            assert_eq!(editor.text(name), good);
            assert_eq!(editor.marks(name), NONE);
            editor.close(name);
        }
    }
}

#[test]
fn a_fix_in_a_continued_line_changes_one_word() {
    let project = examples();
    project.write("A.fofx", effect(1).replace("[Effect]\n", "[Effect]\nBlendFunc = One \\\n  InvSrcAlpha\n"));
    project.edit("post/Night.fopost", "Effects = grading", "Effects = \\\n  grading");
    project.edit("post/Rain.fochunk", "0.4 range", "0.4 \\\n  range");
    let mut editor = Editor::start(&project);
    for (name, right, wrong) in [
        ("A.fofx", "BlendFunc", "BlendFunk"),
        ("A.fofx", "InvSrcAlpha", "InvSrcAlfa"),
        ("post/Night.fopost", "Effects", "Efects"),
        ("post/Rain.fochunk", "float", "flaot"),
        ("post/Rain.fochunk", "range", "rnage"),
    ] {
        let good = project.text(name);
        editor.open(name, &good.replacen(right, wrong, 1));
        editor.diagnostics(name);
        let actions = editor.ask("codeAction", name, good.find(right).unwrap());
        editor.apply(name, actions[0]["edit"]["changes"][editor.uri(name)].as_array().unwrap());
        assert_eq!(editor.text(name), good);
        editor.close(name);
    }
}

#[test]
fn no_fix_is_offered_where_it_is_not_certain() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    // The other stage may need what stands in [ShaderCommon].
    let common = effect(1).replace("[VertexShader]", &format!("[ShaderCommon]\n{DEAD}[VertexShader]"));
    for (name, text) in [("A.fofx", broken_effect()), ("B.fofx", common)] {
        editor.open(name, &text);
        let found = editor.diagnostics(name);
        assert_eq!(editor.ask("codeAction", name, editor.span(name, &found[0]["range"]).start), serde_json::json!([]));
    }
    editor.open("C.fofx", &effect(1).replace("set = 1, ", ""));
    assert_eq!(editor.marks("C.fofx").len(), 1);
    assert_eq!(editor.ask("codeAction", "C.fofx", 0), serde_json::json!([]), "the fault is on another line");
}
