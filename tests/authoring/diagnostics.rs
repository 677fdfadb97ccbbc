//! Each fault is reported once, where the author wrote it. In these texts `§` marks the place.

use crate::{SPRITE, diagnostics, project};

#[track_caller]
fn check(files: &[(&str, &str)], code: &str, says: &[&str]) {
    let (name, before) = files.iter().find_map(|(name, text)| Some((name, text.split_once('§')?.0))).unwrap();
    let (line, column) = (before.matches('\n').count() + 1, before.rsplit('\n').next().unwrap().chars().count() + 1);
    let project = project(&files.iter().map(|(name, text)| (*name, text.replace('§', ""))).collect::<Vec<_>>());
    let found = diagnostics(&project, "bake");
    let [only] = &found[..] else { panic!("expected one diagnostic: {found:#?}") };
    let place = format!(
        "{}:{}:{} {}",
        only["file"].as_str().unwrap(),
        only["line"],
        only["column"],
        only["code"].as_str().unwrap()
    );
    assert_eq!(place, format!("{name}:{line}:{column} {code}"), "{only:#}");
    let text = format!("{} {}", only["message"].as_str().unwrap(), only["help"].as_str().unwrap_or_default());
    assert!(says.iter().all(|part| text.contains(part)), "{text}");
}

const CHUNK: &str = "[Chunk]\nId = wave\nSlot = LDR\n\n[Params]\nAmount = float 1 range 0 2 off 0\n\n[Shader]\n\
    uniform float waveAmount;\n\nvec3 applyWave(vec3 color, vec2 uv)\n{\n    return color * waveAmount;\n}\n";
const STACK: &str = "[Stack]\nEffects = grading wave vignette\nLive = wave.Amount\n[Variant Two]\n";

fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "no `{from}`");
    text.replacen(from, to, 1)
}

#[test]
fn faults_in_a_chunk() {
    for (from, to, code, says) in [
        ("color * waveAmount", "color * waveAmount * §missing", "glsl", "missing"),
        ("    return color", "    // вода\n\n    color = §nope(color);\n    return color", "glsl", "nope"),
        ("{\n    return", "§{\n    if (true) {\n    return", "glsl", "never closed"),
        ("uniform float waveAmount;", "§/* open", "glsl", "never closed"),
        ("Slot", "§Solt", "unknown-name", "did you mean `Slot`?"),
        ("LDR", "§ldr", "bad-value", "did you mean `LDR`?"),
        ("[Params]", "[§Parms]", "unknown-name", "did you mean `Params`?"),
        ("float 1", "§flaot 1", "bad-declaration", "did you mean `float`?"),
        ("float 1", "float §0,5", "bad-value", "with a point"),
        ("float 1 range", "float 1 §rnage", "bad-value", "did you mean `range`?"),
        ("float 1 range 0 2", "float 1 §range 2 0", "bad-declaration", "empty"),
        ("float waveAmount;", "float §waveAmuont;", "unknown-name", "did you mean `waveAmount`?"),
        ("float waveAmount;", "vec2 §waveAmount;", "type-mismatch", "is a float"),
        ("vec3 applyWave", "vec3 §applyWaev", "unknown-name", "`applyWave`"),
        ("vec3 applyWave", "§vec4 applyWave", "type-mismatch", "vec3 applyWave(vec3 color, vec2 uv)"),
        ("vec3 applyWave(vec3 color, vec2 uv)", "vec3 §applyWave(vec3 color)", "glsl", "applyWave"),
        ("Slot = LDR", "Slot = LDR\nDebugViews = §mask", "unknown-name", "debugMask"),
        ("* waveAmount", "* waveAmount * §getLinearScreenDepth(uv)", "needs-runtime", "Requires = depth"),
        ("uniform float waveAmount;", "float §sceneTime;", "duplicate-name", "fused pass"),
        (
            "uniform float waveAmount;",
            "float §vignetteFade() { return 1.0; }",
            "duplicate-name",
            "`vignette` (built in)",
        ),
        ("\n[Shader]", "§Spare = float 1\n[Shader]", "unread-input", "waveSpare"),
    ] {
        check(&[("Wave.fochunk", &edited(CHUNK, from, to)), ("S.fopost", STACK)], code, &[says]);
    }
    check(&[("Unused.fochunk", &edited(CHUNK, "Slot", "§Solt"))], "unknown-name", &["Slot"]);
    let derivative = edited(CHUNK, "color *", "§fwidth(color) *");
    let minimal = ("fofxd.toml", "profile = \"minimal\"");
    check(&[("Wave.fochunk", &derivative), ("S.fopost", STACK), minimal], "minimal-profile", &["fwidth"]);
}

#[test]
fn faults_in_a_stack() {
    for (from, to, code, says) in [
        ("vignette", "§vignete", "unknown-name", "no chunk has the id `vignete` did you mean `vignette`?"),
        ("grading", "§grading,", "bad-value", "separate with spaces"),
        ("vignette", "vignette \\\n  §grading", "duplicate-name", "twice"),
        ("Live =", "Live§\u{A0}=", "bad-declaration", "invisible character U+00A0"),
        ("Live", "§Lvie", "unknown-name", "did you mean `Live`?"),
        ("wave.Amount", "wave.§Amuont", "unknown-name", "did you mean `Amount`?"),
        ("wave.Amount", "§grain.Size", "unknown-name", "does not list"),
        ("wave.Amount", "wave.Amount\nToneMap = §Filmik", "unknown-name", "did you mean `Filmic`?"),
        ("vignette", "§bloom", "needs-runtime", "passes of its own"),
        ("vignette", "§dof", "needs-runtime", "the scene's depth"),
        ("vignette", "§colorLut", "needs-runtime", "the texture `Texture`"),
        ("grading", "fringing §cas", "resampling", "without the work of `fringing`"),
        ("Two]\n", "Two]\n[grading]\nTint = §1 0.5", "type-mismatch", "3 numbers, not 2"),
        ("Two]\n", "Two]\nwave.Amount = §3", "suspicious-value", "0 to 2"),
        ("Two]\n", "Two]\n§Disabel = wave", "unknown-name", "did you mean `Disable`?"),
        ("Two]\n", "Two]\n[§Variant two]", "duplicate-name", "already"),
        ("Two]", "§../Two]", "bad-declaration", "not a valid name"),
        ("Two]\n", "Two]\nDefines = §A=1/*", "bad-value", "one number or name"),
    ] {
        check(&[("Wave.fochunk", CHUNK), ("S.fopost", &edited(STACK, from, to))], code, &[says]);
    }
}

#[test]
fn the_seventeenth_live_float_is_named_with_who_uses_what() {
    let live = "[Stack]\nEffects = grading vignette\n\
        Live = grading.Tint grading.Red grading.Green grading.Blue vignette.Color vignette.Inner";
    assert!(diagnostics(&project(&[("S.fopost", live)]), "bake").is_empty());
    let says = ["`vignette.Outer` does not fit", "need 17 floats", "holds 16", "grading.Tint 3", "vignette.Inner 1"];
    check(&[("S.fopost", &format!("{live} §vignette.Outer"))], "script-value-budget", &says);
}

#[test]
fn input_past_a_limit_is_refused() {
    let variants = |count: usize| (0..count).map(|number| format!("[Variant V{number}]\n")).collect::<String>();
    check(&[("S.fopost", &format!("[Stack]\n{}§[Variant Last]", variants(255)))], "file-too-large", &["256 sections"]);
    let long = edited(CHUNK, "uniform", &format!("{}uniform", "// A note.\n".repeat(20_000)));
    let stack = format!("§[Stack]\nEffects = wave\n{}", variants(100));
    check(&[("Wave.fochunk", &long), ("S.fopost", &stack)], "file-too-large", &["101 effects", "16 MiB"]);
    check(&[("Wave.fochunk", &edited(CHUNK, "{", &format!("{}§{{", "{".repeat(257))))], "glsl", &["256 deep"]);
}

#[test]
fn two_chunks_may_not_define_one_name() {
    let with = |id: &str, global: &str| {
        crate::chunk(id, "LDR", "color").1.replace("[Shader]\n", &format!("[Shader]\n{global}\n"))
    };
    let stack = ("S.fopost", "[Stack]\nEffects = one two");
    let (one, two) =
        (with("one", "float hash(float x) { return x; }"), with("two", "const float a = 1.0, §hash = 2.0;"));
    check(
        &[("One.fochunk", &one), ("Two.fochunk", &two), stack],
        "duplicate-name",
        &["`hash`", "`one` (One.fochunk:5)", "`two`"],
    );

    let twin = with("one", "").replace("= one", "= §one");
    check(
        &[("A.fochunk", &with("one", "")), ("B.fochunk", &twin), ("S.fopost", "[Stack]\nEffects = one")],
        "duplicate-name",
        &["A.fochunk"],
    );

    let shared = "#define PI 3.14\n#ifndef HASH\n#define HASH\nfloat hash(float x) { return x; }\n#endif";
    let files = [("One.fochunk", &*with("one", shared)), ("Two.fochunk", &with("two", shared)), stack];
    assert_eq!(diagnostics(&project(&files), "bake"), Vec::<serde_json::Value>::new());
}

#[test]
fn two_live_parameters_may_not_share_a_setter() {
    let [(name, text), (implementation, shader)] = SPRITE;
    let text = edited(text, "Offset = vec2 0 0", "Offset = vec2 0 0\nstrength = float 1");
    let text = edited(&text, "Live = Strength", "Live = Strength §strength");
    let shader = edited(shader, "vec2 Offset", "vec2 Offset * strength");
    check(
        &[(name, &text), (implementation, &shader)],
        "duplicate-name",
        &["`strength`", "`Strength`", "`SetStrength`"],
    );

    let chunk = |id: &str, param: &str, glsl: &str| {
        crate::chunk(id, "LDR", &format!("color * {glsl}")).1 + &format!("[Params]\n{param} = float 1")
    };
    let (sun, ray) = (chunk("sun", "RayGain", "sunRayGain"), chunk("SunRay", "Gain", "SunRayGain"));
    let stack = "[Stack]\nEffects = sun SunRay\nLive = sun.RayGain §SunRay.Gain\n[Variant Two]";
    check(&[("A.fochunk", &sun), ("B.fochunk", &ray), ("S.fopost", stack)], "duplicate-name", &["`SetSunRayGain`"]);

    let without_setters = edited(&stack.replace('§', ""), "[Stack]", "[Stack]\nTarget = Runtime");
    crate::baked(&[("A.fochunk", &sun), ("B.fochunk", &ray), ("S.fopost", &without_setters)]);
}

#[test]
fn faults_in_an_implementation() {
    let [contract, (name, text)] = SPRITE;
    for (from, to, code, says) in [
        ("vec4(Tint,", "vec4(§Tnit,", "unknown-name", "has no input `Tnit` did you mean `Tint`?"),
        ("vec2 Offset", "vec3 §Offset", "type-mismatch", "`Offset` is a vec2, and `Shift` is declared a vec3"),
        ("Shift = vec2 Offset", "§Shift = vec2 Offset.x * 2.0", "glsl", "return"),
        ("[Bind]", "[Bind]\n§Spare = float 1", "unread-input", "no shader reads `Spare`"),
        ("texture Image", "texture §Tint", "type-mismatch", "is a color"),
        ("[Bind]", "[Bind]\nSteps = vec2 §1,5", "bad-value", "with a point"),
        ("[Bind]", "[Bind §Pass2]\n[Bind]", "bad-value", "no pass 2"),
        ("= Sprite", "= §Sprit", "unknown-name", "did you mean `Sprite`?"),
        ("= Sprite", "= Sprite\n§DepthWrit = False", "unknown-name", "did you mean `DepthWrite`?"),
        ("= Sprite", "= Sprite\nDepthFunc = §LessOrEqual", "bad-value", "LessOrEqual"),
        ("[FragmentShader]", "[FragmentShader]\nuniform vec4 §Ink;", "duplicate-name", "already declares"),
        ("[FragmentShader]", "[FragmentShader]\nuniform vec4 §Other;", "bad-declaration", "under `[Bind]`"),
        ("Uv) * Ink", "Uv) * Ink * §Inc", "glsl", "Inc"),
        ("0) in vec2 Uv", "1) in vec2 §Uv", "varying-mismatch", "location"),
    ] {
        check(&[contract, (name, &edited(text, from, to))], code, &[says]);
    }
}

#[test]
fn faults_in_a_definition() {
    let [(name, text), implementation] = SPRITE;
    for (from, to, code, says) in [
        (
            "= Tinted",
            "= Tinted §Tintid",
            "no-implementation",
            "no `Tintid.foimpl` or `Tintid.fofx` did you mean `Tinted`?",
        ),
        ("ProjBuf.ProjMatrix", "ProjBuf.§Matrix", "unknown-name", "ProjMatrix"),
        ("ProjBuf.ProjMatrix", "§TimeBuf.GameTime", "type-mismatch", "is a vec4"),
        ("ProjBuf.ProjMatrix", "§ModelBuf.WorldMatrices[54]", "bad-value", "[53]"),
        ("MainTex", "§MainTx", "unknown-name", "did you mean `MainTex`?"),
        ("Offset = vec2 0 0", "Offset = vec2 0 0\n§Tint = float 1", "duplicate-name", "already in `Look`"),
        ("Offset = vec2 0 0", "Offset = vec2 0 0\n§Spare = float 1", "unread-input", "Spare"),
        ("Tint = 1 0 0", "§Tnit = 1 0 0", "unknown-name", "did you mean `Tint`?"),
        ("Tint = 1 0 0", "§Image = 1", "type-mismatch", "the engine supplies it"),
        ("Live = Strength", "Live = §ViewProj", "type-mismatch", "cannot be live"),
        ("One One", "One §Won", "bad-value", "blend factor"),
    ] {
        check(&[(name, &edited(text, from, to)), implementation], code, &[says]);
    }
}

#[test]
fn a_typo_is_never_a_fallback_and_nothing_fitting_gives_each_reason() {
    let [(_, contract), fallback] = SPRITE;
    let rich = edited(fallback.1, "* Ink", "* Ink * fwidth(Uv.x)");
    let minimal = ("fofxd.toml", "profile = \"minimal\"");
    let both = edited(contract, "= Tinted", "= Rich Tinted");
    let typo = edited(&rich, "fwidth", "§fwidht");
    check(&[("Sprite.fodef", &both), ("Rich.foimpl", &typo), fallback], "glsl", &["fwidht"]);
    check(&[("Sprite.fodef", &both), ("Rich.foimpl", &typo), fallback, minimal], "glsl", &["fwidht"]);

    let placed = edited(fallback.1, "* Ink", "* Ink * gl_FragCoord");
    let neither = edited(contract, "= Tinted", "= Rich §Placed");
    let files = [("Sprite.fodef", &*neither), ("Rich.foimpl", &rich), ("Placed.foimpl", &placed), minimal];
    check(&files, "no-implementation", &["Rich: it uses `fwidth`", "Placed: it uses `gl_FragCoord`"]);

    let unsupplied = edited(&edited(contract, " from MainTex", ""), "= Tinted", "= §Tinted");
    check(&[("Sprite.fodef", &unsupplied), fallback], "no-implementation", &["no `from`"]);
}
