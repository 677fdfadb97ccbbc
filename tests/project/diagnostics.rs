use fofx_format::Code;
use strum::VariantArray;

use crate::*;

const SAMPLER: &str = "layout(set = 1, binding = 0) uniform sampler2D MainTex;";
const INPUT: &str = "layout(location = 0) in vec2 Uv;";
const OUTPUT: &str = "layout(location = 0) out vec2 Uv;";

/// Edits to a sound effect; then the one code that it raises, the text that it points at, and some of what it says.
type Case = (Vec<(&'static str, String)>, &'static str, &'static str, &'static str);

fn key(line: &str) -> Vec<(&'static str, String)> {
    vec![("[Effect]", format!("[Effect]\n{line}"))]
}

fn swap(old: &'static str, new: &str) -> Vec<(&'static str, String)> {
    vec![(old, new.to_owned())]
}

/// A declaration in the fragment stage, and a float expression that uses it.
fn uses(declaration: &str, expression: &str) -> Vec<(&'static str, String)> {
    vec![(SAMPLER, format!("{SAMPLER}\n{declaration}")), ("1.5", expression.to_owned())]
}

fn block(binding: u32, body: &str) -> String {
    format!("layout(set = 0, binding = {binding}, std140) uniform {body};")
}

fn in_vertex(declaration: &str, expression: &str) -> Vec<(&'static str, String)> {
    vec![(OUTPUT, format!("{OUTPUT}\n{declaration}")), ("= InTexCoord", format!("= InTexCoord * {expression}"))]
}

#[rustfmt::skip]
fn cases() -> Vec<Case> {
    let time = block(1, "TimeBuf { vec4 A; vec4 B; }");
    let many_blocks: String = ["MainTexBuf", "SpriteBorderBuf", "RandomValueBuf", "ParticleSamplingBuf"].iter().zip(2..).map(|(name, at)| block(at, &format!("{name} {{ vec4 V{at}; }}"))).collect();
    vec![
        (swap("[Effect]", "[Efect]"), "missing-section", "Efect]", "did you mean `Effect`?"),
        (swap("[FragmentShader]", "[PixelShader]"), "missing-section", "PixelShader]", "did you mean `FragmentShader`?"),
        (swap("[VertexShader]", "[Shadercommon]\n[VertexShader]"), "ignored-section", "Shadercommon]", "did you mean `ShaderCommon`?"),
        (swap("[VertexShader]", "[VertexShader Pass0]\nx\n[VertexShader]"), "ignored-section", "VertexShader Pass0", "there is no pass 0"),
        (swap("[VertexShader]", "[Notes\n[VertexShader]"), "ignored-line", "[Notes", "drops this line"),
        (swap("[Effect]", "Passes = 2\n[Effect]"), "ignored-key", "Passes", "move it under `[Effect]`"),
        (key("DepthFunc Always"), "ignored-line", "DepthFunc", "not `Key = value`"),
        (key("DepthFunc = Less\nDepthFunc = Never"), "ignored-key", "DepthFunc = Less", "a later `DepthFunc` replaces"),
        (key("depthwrite_pass1 = False"), "ignored-key", "depthwrite", "did you mean `DepthWrite_Pass1`?"),
        (key("DepthWrite_Pass2 = False"), "ignored-key", "DepthWrite_", "there is no pass 2"),
        (key("CullVariants_Pass1 = True"), "ignored-key", "CullVariants", "cannot be set for one pass"),
        (key("DepthWrite = True // on"), "suspicious-value", "True //", "only `#` starts a comment"),
        (key("DepthWrite = 0.5"), "suspicious-value", "0.5", "as False"),
        (key("Passes = +2"), "bad-value", "+2", "reads as 0"),
        (key("ShadowPass = 2"), "bad-value", "2", "there is no pass 2"),
        (key("ShadowPass = 0"), "bad-value", "0", "-1 or a pass number"),
        (key("BlendEquation = Add"), "bad-value", "Add", "did you mean `FuncAdd`?"),
        (key("BlendFunc_Pass1 = One GL_ONE_MINUS_DST_COLOR"), "bad-value", "GL_ONE", "did you mean `InvDstColor`?"),
        (key("DepthFunc = Sometimes"), "bad-value", "Sometimes", "expected one of `Always`"),
        (swap("1.5", "GameTime.x"), "glsl", "GameTime", "uniform TimeBuf { vec4 FrameTime; vec4 GameTime; };"),
        (swap("Result = texture(MainTex, Uv)", "Result = texture(MainTex, uv)"), "glsl", "uv)", "did you mean `Uv`?"),
        (swap("1.5", "2"), "glsl", "* 2", "write `1.0`"),
        (swap("void main(void)\n{\n    Result", "#line 900\nvoid main(void)\n{\n    Nope"), "glsl", "Nope", "undeclared"),
        (uses("float Later();", "Later()"), "glsl", "Later();", "needs a body"),
        (uses("uniform float Amount;", "Amount"), "glsl", "uniform float", "ScriptValueBuf"),
        (uses(&time, "1.0"), "unused-resource", "TimeBuf", "never uses it"),
        (uses(&block(1, "TimBuf { vec4 A; vec4 B; }"), "A.x"), "unknown-block", "TimBuf", "did you mean `TimeBuf`? layout(set = 0, binding = 1"),
        (uses(&block(1, "EggBuf { vec4 E[2]; }"), "E[0].x"), "block-size", "EggBuf", "vec4 EggData[3];"),
        (uses(&block(1, "TimeBuf { vec4 GameTime; vec4 FrameTime; }"), "GameTime.x"), "block-layout", "TimeBuf", "vec4 FrameTime; vec4 GameTime;"),
        (uses(&block(1, "MainTexBuf { ivec4 Size; }"), "float(Size.x)"), "block-layout", "MainTexBuf", "wrong values"),
        (swap("{ mat4 ProjMatrix; }", "{ layout(row_major) mat4 ProjMatrix; }"), "block-layout", "ProjBuf", "wrong values"),
        (uses(&block(1, "TimeBuf { vec4 A; vec4 B; } T[2]"), "T[0].A.x"), "unsupported-resource", "TimeBuf", "an array of blocks"),
        (uses(&format!("{time}{many_blocks}"), "(A + V2 + V3 + V4 + V5).x"), "too-many-resources", "ParticleSamplingBuf", "allows 4"),
        (uses(&format!("{time}\n{}", block(1, "MainTexBuf { vec4 S; }")), "A.x * S.x"), "duplicate-binding", "MainTexBuf", "both at binding 1"),
        (uses(&time.replace("set = 0", "set = 1"), "A.x"), "descriptor-set", "TimeBuf", "set = 0"),
        (uses(&time.replace("binding = 1", "binding = 0"), "A.x"), "shared-binding", "TimeBuf", "ProjBuf"),
        (uses(&time.replace("binding = 1", "binding = 15"), "A.x"), "binding-range", "TimeBuf", "on Direct3D, "),
        (swap("set = 1, binding = 0", "set = 1, binding = 16"), "binding-range", "MainTex;", "on Direct3D and Vulkan, "),
        (swap("MainTex", "Maintex"), "unknown-sampler", "Maintex;", "did you mean `MainTex`?"),
        (swap("MainTex", "ModelTex8"), "unknown-sampler", "ModelTex8;", "binds no texture"),
        ([swap("sampler2D", "samplerCube"), swap("MainTex, Uv", "MainTex, Uv.xyy")].concat(), "unknown-sampler", "MainTex;", "samplerCube"),
        (in_vertex(SAMPLER, "textureLod(MainTex, InTexCoord, 0.0).x"), "vertex-sampler", "MainTex;", "on Direct3D"),
        ([in_vertex(&time, "A.x"), uses(&time.replace("vec4 B", "vec4 C"), "A.x")].concat(), "resource-mismatch", "TimeBuf { vec4 A; vec4 C", "other names"),
        ([in_vertex(&time, "A.x"), uses(&time.replace("vec4 B", "mediump vec4 B"), "A.x")].concat(), "resource-mismatch", "TimeBuf { vec4 A; mediump", "precisions"),
        ([in_vertex(&time, "A.x"), uses(&time.replace("};", "} T;"), "T.A.x")].concat(), "resource-mismatch", "TimeBuf", "instance name"),
        (uses(&block(1, "MainTexBuf { vec4 ProjMatrix; }"), "ProjMatrix.x"), "resource-mismatch", "MainTexBuf", "rename one"),
        (swap(INPUT, "layout(location = 0) flat in vec2 Uv;"), "varying-mismatch", "Uv;", "`flat` in only one"),
        ([in_vertex("layout(location = 1) out float Extra;", "1.0"), swap("1.5", "gl_FragCoord.x")].concat(), "varying-gap", "gl_FragCoord", "in float Extra;"),
        (in_vertex("layout(location = 9) in float Far;", "Far"), "vertex-input", "Far;", "has nothing"),
        (in_vertex("layout(location = 3) in mat2 Turn;", "Turn"), "vertex-input", "Turn;", "mat2"),
        ([swap("in vec3 InPosition", "in vec4 InPosition"), swap("InPosition, 1.0", "InPosition")].concat(), "wide-vertex-input", "InPosition;", "a `vec3`"),
        (swap("location = 0) out vec4", "location = 1) out vec4"), "fragment-output", "Result;", "location 1"),
        ([swap("out vec4", "out ivec4"), swap("texture(MainTex, Uv) * 1.5", "ivec4(texture(MainTex, Uv))")].concat(), "fragment-output", "Result;", "ivec4"),
        (uses("float frac(float x) { return fract(x); }", "frac(Uv.x)"), "hlsl-intrinsic", "frac(float", "`fract`"),
        (uses("float F(float float2) { return length(vec2(float2)); }", "F(Uv.x)"), "hlsl-intrinsic", "float2", "`vec2`"),
        (swap("1.5", "gl_PointCoord.x"), "unsupported-builtin", "gl_PointCoord", "on Direct3D"),
    ]
}

/// Sound effects that come close to a fault.
#[rustfmt::skip]
fn near_misses() -> Vec<Vec<(&'static str, String)>> {
    vec![
        key("// Passes = 2\nShadowPass = -1\nDepthWrite = 0\nTimeBuf = 1"),
        uses(&block(1, "EggBuf { vec4 A; vec4 B[2]; }"), "A.x"),
        uses("float Blend(float lerp) { return lerp * 0.5; }", "mix(0.0, 1.0, Blend(Uv.x))"),
        uses("const float new = 2.0; // delete", "new"),
        swap("in vec3 InPosition", "in vec2 InPosition").into_iter().chain(swap("InPosition, 1.0", "InPosition, 0.0, 1.0")).collect(),
        in_vertex("layout(location = 1) out float Unread;", "1.0"),
    ]
}

fn edited(edits: &[(&str, String)]) -> String {
    edits.iter().fold(effect(1), |text, (old, new)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    })
}

#[test]
fn each_fault_is_reported_once_at_its_place_with_its_reason_and_fix() {
    let cases = cases();
    let project =
        Project::with(cases.iter().enumerate().map(|(number, case)| (format!("{number}.fofx"), edited(&case.0))));
    near_misses()
        .iter()
        .enumerate()
        .for_each(|(number, edits)| project.write(format!("sound{number}.fofx"), edited(edits)));
    let all = project.diagnostics();
    let mut wrong: Vec<String> =
        all.iter().filter(|it| it["file"].as_str().unwrap().starts_with("sound")).map(|it| it.to_string()).collect();
    for (number, (edits, code, place, words)) in cases.iter().enumerate() {
        let found: Vec<_> = all.iter().filter(|it| it["file"] == format!("{number}.fofx")).collect();
        let is_right = |it: &serde_json::Value| {
            let line = edited(edits).lines().nth(it["line"].as_u64().unwrap() as usize - 1).unwrap().to_owned();
            let points_right = line[it["column"].as_u64().unwrap() as usize - 1..].starts_with(place);
            it["code"] == *code
                && points_right
                && it["help"].is_string()
                && format!("{} {}", it["message"], it["help"]).contains(words)
        };
        if found.len() != 1 || !is_right(found[0]) {
            wrong.push(format!("expected {code} at {place:?} with {words:?}, found {}", serde_json::json!(found)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn all_of_a_files_faults_come_together_and_one_in_shader_common_once() {
    let text = effect(1)
        .replace(
            "[Effect]",
            "[Effect]\nPasses = 3\nDepthFunc = Les\n[ShaderCommon]\nfloat Shared() { return InCommon; }",
        )
        .replace("Uv = InTexCoord;", "Uv = InVertex;\n    Uv = InVertex.yx;\n    Uv = AlsoInVertex;")
        + "[FragmentShader Pass2]\nvoid main() { InPassTwo; }\n[Fragment Shader]";
    let found = Project::with([("a.fofx", text)]).diagnostics();
    let subjects: Vec<&str> =
        found.iter().map(|it| it["message"].as_str().unwrap().split('`').nth(1).unwrap()).collect();
    assert_eq!(subjects, ["Les", "InCommon", "InVertex", "AlsoInVertex", "InPassTwo", "[Fragment Shader]"]);
}

/// The pairs of a large file's resources would not fit in memory.
#[test]
fn unsupported_resources_are_not_compared_between_the_stages() {
    let arrays: String =
        (0..10).map(|n| format!("layout(set = 1, binding = 1) uniform sampler2D T{n}[1];\n")).collect();
    let text = effect(1).replace("[VertexShader]", &format!("[ShaderCommon]\n{arrays}[VertexShader]"));
    let codes: Vec<_> = Project::with([("a.fofx", text)]).diagnostics().iter().map(|it| it["code"].clone()).collect();
    assert_eq!(codes, ["unsupported-resource"; 10]);
}

#[test]
fn the_manual_lists_every_code_under_its_severity() {
    let manual = include_str!("../../docs/diagnostics.md");
    let (errors, warnings) = manual.split_once("## Warnings").unwrap();
    for code in Code::VARIANTS {
        let part = if code.severity() == fofx_format::Severity::Error { errors } else { warnings };
        assert!(part.contains(&format!("| `{code}` |")), "{code}");
    }
}
