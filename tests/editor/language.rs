//! Completion, hover and the outline. In the texts, `|` is the cursor.

use serde_json::{Value, json};

use crate::client::Editor;
use crate::diagnostics::{NONE, examples};
use crate::support::{Project, VERTEX, effect, files_under, fragment};

/// Returns the cursor once the file's project has been read.
fn open_at_cursor(editor: &mut Editor, name: &str, text: &str) -> usize {
    editor.close(name);
    editor.open(name, &text.replace('|', ""));
    editor.diagnostics(name);
    text.find('|').unwrap()
}

fn items(editor: &mut Editor, name: &str, text: &str) -> Vec<Value> {
    let cursor = open_at_cursor(editor, name, text);
    editor.ask("completion", name, cursor).as_array().unwrap().clone()
}

fn labels(editor: &mut Editor, name: &str, text: &str) -> Vec<String> {
    items(editor, name, text).iter().map(|item| item["label"].as_str().unwrap().to_owned()).collect()
}

/// The text after accepting `label`.
#[track_caller]
fn complete(editor: &mut Editor, name: &str, text: &str, label: &str) -> String {
    let item = items(editor, name, text).into_iter().find(|item| item["label"] == label);
    let item = item.unwrap_or_else(|| panic!("{label} is not offered in {text}"));
    let more = item["additionalTextEdits"].as_array().cloned().unwrap_or_default();
    editor.apply(name, &[vec![item["textEdit"].clone()], more].concat());
    editor.text(name).to_owned()
}

#[test]
fn sections_keys_and_values_are_completed() {
    let project = examples();
    let mut editor = Editor::start(&project);
    let two = "[Effect]\nPasses = 2\n";
    let stack = "[Stack]\nEffects = rain vignette\n";
    let group = "[Definition]\n[Group G]\nGain = float 1\nP = mat4 from ProjBuf.ProjMatrix\n";
    for (name, head, typed, label, result, absent) in [
        ("A.fofx", two, "[Fr|", "FragmentShader Pass2", "[FragmentShader Pass2]", "Effect"),
        ("A.fofx", "", "[|]", "Effect", "[Effect]", "VertexShader Pass1"),
        ("A.fofx", two, "Ble|", "BlendFunc_Pass2", "BlendFunc_Pass2 = ", "Passes"),
        ("A.fofx", two, "Dep|thWrit = True", "DepthWrite", "DepthWrite = True", "Version_Pass1"),
        ("A.fofx", two, "BlendFunc = One |", "Zero", "BlendFunc = One Zero", "FuncAdd"),
        ("A.fofx", two, "BlendFunc = One \\\n  |", "Zero", "BlendFunc = One \\\n  Zero", "Version"),
        ("A.fofx", two, "DepthFunc_Pass2=L|", "LessEqual", "DepthFunc_Pass2=LessEqual", "One"),
        ("A.fochunk", "[Chunk]\n", "Slot = |", "LDR", "Slot = LDR", "Id"),
        ("A.fochunk", "[Params]\n", "Tint = c|", "color", "Tint = color", "range"),
        ("A.fochunk", "[Params]\n", "Gain = float 1 |", "off", "Gain = float 1 off", "from"),
        ("A.fopost", "[Stack]\n", "Effects = grain |", "rain", "Effects = grain rain", "grain"),
        ("A.fopost", stack, "ToneMap = |", "ACES", "ToneMap = ACES", "rain"),
        ("A.fopost", stack, "Live = rain.|", "rain.Amount", "Live = rain.Amount", "grain.Intensity"),
        ("A.fopost", stack, "[|", "vignette", "[vignette]", "grain"),
        ("A.fopost", stack, "[|", "Variant", "[Variant ", "Stack"),
        ("A.fopost", stack, "[vignette]\nI|", "Inner", "[vignette]\nInner = ", "Amount"),
        ("A.fopost", stack, "[Variant V]\n|", "rain.Amount", "[Variant V]\nrain.Amount = ", "Effects"),
        ("A.fopost", stack, "[Variant V]\nDisable = |", "rain", "[Variant V]\nDisable = rain", "grain"),
        (
            "A.fodef",
            "[Definition]\n",
            "Implementations = Plain |",
            "BumpPlain",
            "Implementations = Plain BumpPlain",
            "Plain",
        ),
        ("A.fodef", group, "T = texture from |", "MainTex", "T = texture from MainTex", "TimeBuf.GameTime"),
        ("A.fodef", group, "E = vec4 from |", "EggBuf.EggData", "E = vec4 from EggBuf.EggData[0]", "MainTex"),
        ("A.fodef", group, "[Material M]\nLive = |", "Gain", "[Material M]\nLive = Gain", "P"),
        ("A.foimpl", "[Effect]\n", "Implements = |", "Bump", "Implements = Bump", "BumpPlain"),
        (
            "A.foimpl",
            "[Effect]\nImplements = Bump\n[Bind]\n",
            "X = float 2.0-Am|",
            "Ambient",
            "X = float 2.0-Ambient",
            "float",
        ),
        ("A.foimpl", "[Bind]\nGain = float 1\n[VertexShader]\n", "void f() { G|", "Gain", "void f() { Gain", "MainTex"),
    ] {
        let text = format!("{head}{typed}");
        assert!(!labels(&mut editor, name, &text).contains(&absent.to_owned()), "{absent} is offered in {text}");
        assert_eq!(complete(&mut editor, name, &text, label), format!("{head}{result}"));
    }
    for text in ["[Effect]\n# |", "[Effect]\nBlendFunc = One One |", "[VertexShader]\n// |", "[VertexShader]\n/*\n|"] {
        assert_eq!(labels(&mut editor, "A.fofx", text), NONE, "{text}");
    }
}

#[test]
fn every_block_member_and_sampler_completes_to_an_effect_with_no_faults() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let text = effect(1).replace("1.5;", "|;");
    let names = items(&mut editor, "A.fofx", &text);
    assert_eq!(names.len(), 18 + 11 + 3);
    for item in &names {
        let (name, detail) = (item["label"].as_str().unwrap(), item["detail"].as_str().unwrap());
        let index = if detail.contains(&format!("{name}[")) { "[0]" } else { "" };
        let (open, close) = match detail {
            _ if detail.contains("sampler2D") => ("texture(", ", Uv)".to_owned()),
            _ if detail.starts_with("#define") => ("float(", ")".to_owned()),
            _ => ("", index.to_owned()),
        };
        complete(&mut editor, "A.fofx", &text.replace('|', &format!("{open}|{close}")), name);
        assert_eq!(editor.marks("A.fofx"), NONE, "{}", editor.text("A.fofx"));
    }
}

#[test]
fn a_declaration_gets_a_binding_that_is_free_in_its_passes() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let block = |name: &str, binding: &str| {
        format!("layout(set = 0, binding = {binding}, std140) uniform {name} {{ vec4 {name}0; }};\n")
    };
    let passes = [
        "[Effect]\nPasses = 2\n[ShaderCommon]\n#define TWO 2\n<common>\n".to_owned(),
        format!("[VertexShader]\n<vertex>\n{VERTEX}// {}", block("Comment", "3")),
        format!("[FragmentShader Pass1]\n{}<first>\n{}", block("MainTexBuf", "1"), fragment(1)),
        format!("[FragmentShader Pass2]\n{}<second>\nvoid main() {{}}\n", block("SpriteBorderBuf", "TWO")),
    ];
    let time = |binding| {
        format!("layout(set = 0, binding = {binding}, std140) uniform TimeBuf {{ vec4 FrameTime; vec4 GameTime; }};")
    };
    let mask = |binding| format!("layout(set = 1, binding = {binding}) uniform sampler2D IndoorMaskTex;");
    for (place, typed, label, declaration) in [
        ("<first>", "Ti|", "TimeBuf", time(2)),
        ("<second>", "uniform |", "TimeBuf", time(1)),
        ("<vertex>", "layout(binding = 0) uniform T|", "TimeBuf", time(3)),
        ("<common>", "|", "TimeBuf", time(3)),
        ("<first>", "uniform sampler2D In|", "IndoorMaskTex", mask(1)),
        ("<second>", "|", "IndoorMaskTex", mask(0)),
        ("<vertex>", "|", "MainTexBuf", block("MainTexBuf", "1").trim().to_owned()),
    ] {
        let with = |line: &str| {
            let text = passes.concat().replace(place, line);
            ["<common>", "<vertex>", "<first>", "<second>"].iter().fold(text, |text, other| text.replace(other, ""))
        };
        assert_eq!(complete(&mut editor, "A.fofx", &with(typed), label), with(&declaration));
    }
    assert!(
        !labels(&mut editor, "A.fofx", &(effect(1) + "|")).contains(&"MainTex".to_owned()),
        "it is declared already"
    );
    let renamed = complete(&mut editor, "A.fofx", &effect(1).replace("MainTex;", "Ma|;"), "MainTex");
    assert_eq!(renamed, effect(1));
}

#[test]
fn completion_follows_the_projects_limits() {
    let project = Project::with([("fofxd.toml", "[limits]\nFO_ENABLE_3D = false")]);
    let labels = labels(&mut Editor::start(&project), "A.fofx", "[VertexShader]\n|");
    assert!(
        labels.contains(&"TimeBuf".to_owned()) && !labels.iter().any(|label| label.starts_with("Model")),
        "{labels:?}"
    );
}

#[test]
fn every_name_that_a_chunk_is_offered_compiles() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let head = "[Chunk]\nId = mine\nSlot = HDR\nRequires = depth camera\n[Params]\nGain = float 1\n\
                [Passes]\nA = first\nB = first\nC = last from A B\n[Shader]\n\
                vec4 first(vec2 uv) { return vec4(1.0); }\n";
    let last = "vec4 last(vec2 uv) { return texture(passInput, uv) + texture(passInput2, uv); }\n";
    let text = complete(&mut editor, "A.fochunk", &format!("{head}{last}ap|"), "applyMine");
    let offered = items(&mut editor, "A.fochunk", &text.replace("return color", "|return color"));
    let declarations = offered.iter().map(|item| item["detail"].as_str().unwrap());
    let uses =
        declarations.filter(|it| !it.starts_with('#') && !it.contains("passInput")).enumerate().map(|(number, it)| {
            match it.replace("vec2 uv", "uv").split_once(' ').unwrap() {
                ("sampler2D", name) => format!("color += texture({name}, uv).rgb;\n"),
                (ty, name) => format!("{ty} used{number} = {name};\n"),
            }
        });
    let uses: String = uses.collect();
    assert_eq!(uses.lines().count(), 4 + 14);
    editor.edit("A.fochunk", "return color", &format!("{uses}return color"));
    assert_eq!(editor.marks("A.fochunk"), NONE);
}

#[test]
fn hover_describes_the_word() {
    let project = examples();
    let mut editor = Editor::start(&project);
    for (name, text, word, said) in [
        ("A.fofx", "[Eff|ect]", "Effect", "render state"),
        (
            "A.fofx",
            "[Effect]\nPasses = 2\nDepthFunc_Pa|ss2 = Less",
            "DepthFunc_Pass2",
            "The depth test. Default Always. For pass 2",
        ),
        ("A.fofx", "[Effect]\nBlendFunc = One Inv|SrcAlpha", "InvSrcAlpha", "1 minus the shader's alpha"),
        ("A.fofx", "[VertexShader Pass|1]", "VertexShader Pass1", "The vertex stage"),
        ("A.fofx", &effect(1).replace("ProjBuf", "Proj|Buf"), "ProjBuf", "The projection matrix. 64 bytes."),
        (
            "A.fofx",
            &effect(1).replace("= ProjMatrix", "= |ProjMatrix"),
            "ProjMatrix",
            "binding = 0, std140) uniform ProjBuf",
        ),
        ("A.fofx", &effect(1).replace("(MainTex", "(MainTex|"), "MainTex", "The texture that is being drawn"),
        ("A.fofx", "[ShaderCommon]\nint a[MAX_|BONES];", "MAX_BONES", "#define MAX_BONES 54"),
        (
            "A.fopost",
            "[Stack]\nEffects = vig|nette",
            "vignette",
            "`Intensity`: float, default 0.5, range 0 to 1, off at 0",
        ),
        ("A.fochunk", "[Shader]\nvoid f() { screen|Uv.x; }", "screenUv", "vec2 screenUv"),
        ("A.fodef", "[Material St|one]", "Material Stone", "One effect"),
        ("A.fodef", "[Group G]\nT = float from TimeBuf.Game|Time.x", "TimeBuf.GameTime.x", "wrapping at 8192"),
        (
            "A.foimpl",
            "[Effect]\nImplements = Bump\n[Bind]\nX = vec3 LightC|olor.rgb",
            "LightColor.rgb",
            "from `ModelBuf.LightColor`",
        ),
    ] {
        let cursor = open_at_cursor(&mut editor, name, text);
        let hover = editor.ask("hover", name, cursor);
        assert!(hover["contents"]["value"].as_str().is_some_and(|it| it.contains(said)), "{text}: {hover}");
        assert_eq!(&editor.text(name)[editor.span(name, &hover["range"])], word);
    }
    let cursor = open_at_cursor(&mut editor, "A.fofx", "[VertexShader]\n// Main|Tex");
    assert_eq!(editor.ask("hover", "A.fofx", cursor), Value::Null);
}

/// One line for each symbol, after checking that each lies within its parent and holds its own name.
fn flatten(editor: &Editor, name: &str, symbols: &Value, within: std::ops::Range<usize>, indent: &str) -> String {
    let line = |symbol: &Value| {
        let (span, selected) = (editor.span(name, &symbol["range"]), editor.span(name, &symbol["selectionRange"]));
        assert!([within.start, span.start, selected.start, selected.end, span.end, within.end].is_sorted(), "{symbol}");
        let own = format!("{indent}{} {}", symbol["name"].as_str().unwrap(), symbol["detail"].as_str().unwrap());
        format!("{}\n{}", own.trim_end(), flatten(editor, name, &symbol["children"], span, &format!("{indent}  ")))
    };
    symbols.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn the_outline_shows_passes() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let text = format!(
        "[Effect]\nPasses = 3\nBlendFunc_Pass2 = One One\n[VertexShader]\n{VERTEX}[FragmentShader]\n{}\
         [VertexShader Pass2]\nvoid main() {{ if (true) {{}} }}\n[FragmentShader Pass2]\nstruct S {{ int a; }};\nfloat f(int a) {{}}\n\
         [FragmentShader Pass4]\nvoid main() {{",
        fragment(1)
    );
    editor.open("A.fofx", &text);
    let symbols = editor.ask("documentSymbol", "A.fofx", 0);
    let expected = "\
Effect
  Passes 3
  BlendFunc_Pass2 One One
VertexShader passes 1, 3
  ProjBuf
  main
FragmentShader passes 1, 3
  MainTex
  main
Pass 2 One One, FuncAdd; depth Always, written
  VertexShader Pass2 pass 2
    main
  FragmentShader Pass2 pass 2
    f
FragmentShader Pass4 in no pass
  main
";
    assert_eq!(flatten(&editor, "A.fofx", &symbols, 0..text.len(), ""), expected);
}

#[test]
fn a_function_that_each_branch_of_a_condition_opens_hides_no_later_one() {
    let project = Project::new();
    let mut editor = Editor::start(&project);
    let text = "[ShaderCommon]\n#if A\nvoid f() {\n#else\nvoid f(int a) {\n#endif\n}\nvoid g() {}\n";
    editor.open("A.fofx", text);
    let symbols = editor.ask("documentSymbol", "A.fofx", 0);
    assert_eq!(flatten(&editor, "A.fofx", &symbols, 0..text.len(), ""), "ShaderCommon pass 1\n  f\n  g\n");
}

#[test]
fn every_request_is_answered_anywhere_in_damaged_text() {
    let project = examples();
    let mut editor = Editor::start(&project);
    let mut random = fastrand::Rng::with_seed(10);
    let junk = [
        "[", "]", "\n[", " \\\n", "\r\n", "\n", "=", "#", "/*", "//", "{", "}", "(", ";", "я", "🌊", "\u{FEFF}", "\0",
        "uniform ", "layout(", "\u{A0}",
    ];
    for (name, content) in
        files_under(&project.root).into_iter().filter(|(name, _)| name.contains(".fo") && !name.ends_with(".fos"))
    {
        editor.open(&name, &String::from_utf8(content).unwrap());
        for _ in 0..40 {
            let text = editor.text(&name);
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..6));
            let inserted = random.choice(junk).unwrap();
            editor.set_text(&name, &[&text[..start], inserted, &text[end..]].concat().replace("\r\r", "\r"));
            for offset in [start, start + inserted.len()] {
                ["completion", "hover", "codeAction"].iter().for_each(|method| drop(editor.ask(method, &name, offset)));
            }
        }
        let symbols = editor.ask("documentSymbol", &name, 0);
        assert_ne!(symbols, json!(null));
        editor.diagnostics(&name);
    }
}
