//! What an author is told when a stage has no bytecode, and where.

use crate::support::Project;
use crate::{LEVEL_NINE, VENDORED, effect};

/// An effect, a part of its error's message, and a part of the line that the error must point at.
type Case = (String, &'static str, &'static str);

fn assert_faults(settings: &[(&str, &str)], code: &str, cases: &[Case]) {
    let project = Project::with(settings.iter().copied());
    cases.iter().enumerate().for_each(|(index, case)| project.write(format!("{index}.fofx"), &case.0));
    let run = project.run(&["bake", "--message-format", "json"]).expect(1);
    let all: Vec<serde_json::Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (index, (text, message, place)) in cases.iter().enumerate() {
        let error = all.iter().find(|it| it["file"] == format!("{index}.fofx") && it["severity"] == "error");
        let error = error.unwrap_or_else(|| panic!("no error says {message}"));
        let line = text.lines().nth(error["line"].as_u64().unwrap() as usize - 1).unwrap();
        let is_right =
            error["code"] == code && error["message"].as_str().unwrap().contains(message) && line.contains(place);
        assert!(is_right, "expected {message:?} at {place:?}, and got {error} at {line:?}");
    }
    assert_eq!(project.outputs().len(), 0);
}

fn in_vertex(declarations: &str, body: &str) -> String {
    let text = effect("", "").replacen("void main", &format!("{declarations}\nvoid main"), 1);
    text.replace("Flags = InFlags;", &format!("Flags = InFlags;\n{body}"))
}

/// Takes `slots` instruction slots, four or more.
fn fragment_of(slots: usize) -> String {
    effect("", &"FragColor *= Color;\n".repeat(slots - 3))
}

/// Takes `count` constant registers: two for script values, and the rest for literals.
fn with_constants(count: usize) -> String {
    effect("", &(2..count).map(|n| format!("FragColor *= vec4({n}.1, {n}.2, {n}.3, {n}.4);\n")).collect::<String>())
}

/// Keeps `count` values alive at once.
fn live_values(count: usize) -> String {
    let each = (1..=count).map(|n| format!("vec4 v{n} = v{} * v0;\n", n - 1)).collect::<String>();
    let back = (1..=count).rev().map(|n| format!("v0 = v0 * v{n};\n")).collect::<String>();
    format!("vec4 v0 = Color;\n{each}v0 = v{count};\n{back}")
}

#[test]
fn the_compilers_errors_and_warnings_point_into_the_effect() {
    let cases = [
        (effect("", "if (isnan(Color.x)) discard;"), "Function \"isnan\" is not defined (E5005)", "isnan("),
        (
            effect("", "float dark = pow(-2.0, Color.x);\nFragColor.x = dark;"),
            "warns, which the engine takes as an error",
            "dark =",
        ),
        (effect("", "").replace("binding = 1,", "binding = 14,"), "cb14", "uniform ScriptValueBuf"),
    ];
    assert_faults(&[VENDORED], "dxbc", &cases);
}

#[test]
fn what_level_nine_lacks_is_named() {
    let block = |members| {
        format!(
            "struct Pair {{ vec4 a; }};\nlayout(set = 0, binding = 2, std140) uniform RandomValueBuf {{ {members} }};"
        )
    };
    let cases = [
        (effect("", "FragColor.xy = vec2(textureSize(MainTex, 0));"), "it uses `textureSize`", "textureSize("),
        (effect("", "FragColor += texelFetch(MainTex, ivec2(Flags), 0);"), "it uses `texelFetch`", "texelFetch("),
        (effect("", "FragColor += textureLod(MainTex, Flags, 1.0);"), "it uses `textureLod`", "textureLod("),
        (
            effect("", "FragColor += textureOffset(MainTex, Flags, ivec2(1));"),
            "it uses `textureOffset`",
            "textureOffset(",
        ),
        (effect("", "gl_FragDepth = Color.x;"), "it uses `gl_FragDepth`", "gl_FragDepth"),
        (effect("", "int bits = int(Color.x) & 3;\nFragColor.x = float(bits);"), "& expression", "& 3"),
        (effect("", "for (float i = 0.0; i < Color.x; i += 0.1) FragColor *= 0.9;"), "a loop whose count", "for ("),
        (in_vertex("", "for (float i = 0.0; i < InColor.x; i += 0.1) Color *= 0.9;"), "a loop whose count", "for ("),
        (effect(&block("vec2 Early, Late;"), "FragColor.xy = Late;"), "`Late` does not start on a 16-byte", "Late"),
        (effect(&block("Pair Held;"), "FragColor += Held.a;"), "`Held` is a structure", "Held"),
    ];
    assert_faults(&[VENDORED, LEVEL_NINE], "level-nine", &cases);
}

#[test]
fn a_stage_that_is_too_large_is_told_the_limit_and_its_own_count() {
    let varyings = |way| (3..9).map(|n| format!("layout(location = {n}) {way} vec4 More{n};\n")).collect::<String>();
    let many_varyings = in_vertex(&(varyings("out") + "layout(location = 9) out vec4 Last;"), "");
    let cases = [
        (fragment_of(513), "513 instruction slots (the limit is 512)", "[FragmentShader]"),
        (with_constants(33), "33 constant registers (the limit is 32)", "[FragmentShader]"),
        (
            effect("", &(live_values(40) + "FragColor += v0;")),
            "41 temporary registers (the limit is 29)",
            "[FragmentShader]",
        ),
        (in_vertex("", &(live_values(29) + "Color = v0;")), "temporary registers (the limit is 28)", "[VertexShader]"),
        (
            in_vertex("", &"Color.x = sin(Color.x);\n".repeat(30)),
            "instruction slots (the limit is 256)",
            "[VertexShader]",
        ),
        (
            many_varyings.replace(
                "Flags = InFlags;",
                "Flags = InFlags; More3 = More4 = More5 = More6 = More7 = More8 = Last = InColor;",
            ),
            "9 varying registers (the limit is 8)",
            "[VertexShader]",
        ),
    ];
    assert_faults(&[VENDORED, LEVEL_NINE], "level-nine", &cases);
}

#[test]
fn a_stage_at_a_limit_fits() {
    Project::with([VENDORED, LEVEL_NINE, ("A.fofx", &fragment_of(512)), ("B.fofx", &with_constants(32))]).ok(&["bake"]);
}
