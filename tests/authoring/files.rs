//! What is generated, where it goes, and what is left alone.

use std::collections::BTreeSet;

use crate::support::{Project, effect, files_under};
use crate::{SPRITE, baked, chunk, diagnostics, example, project};

const STACK: &str = "[Stack]\nEffects = grading vignette\nLive = vignette.Intensity grading.Tint\n\
    [Variant Cold]\nvignette.Intensity = 0.75\n";

fn beside(project: &Project) -> BTreeSet<String> {
    files_under(&project.root)
        .into_keys()
        .filter(|name| !name.starts_with("Baking") && !name.starts_with('.'))
        .collect()
}

fn names(names: &[&str]) -> BTreeSet<String> {
    names.iter().map(|name| (*name).to_owned()).collect()
}

fn declared(text: &str) -> Vec<&str> {
    let lines = text.lines().filter(|line| line.starts_with("layout(set"));
    lines
        .map(|line| {
            line.split("uniform ").nth(1).unwrap().trim_start_matches("sampler2D ").split([' ', ';']).next().unwrap()
        })
        .collect()
}

#[test]
fn the_examples_bake_and_only_the_engines_effects_are_written_beside_them() {
    let project = baked(&[example("post"), example("bump")].concat());
    let generated: Vec<_> =
        beside(&project).into_iter().filter(|name| name.ends_with(".fofx") || name.ends_with(".fos")).collect();
    assert_eq!(
        generated,
        ["Bump.fos", "Bump_Ghost.fofx", "Bump_Stone.fofx", "Night.fofx", "Night.fos", "Night_Clear.fofx"]
    );
    let copies =
        |folder| files_under(&project.path(folder)).into_keys().filter(|it| it.ends_with(".fofx")).collect::<Vec<_>>();
    assert_eq!(copies("Baking"), ["Bump_Ghost.fofx", "Bump_Stone.fofx", "Night.fofx", "Night_Clear.fofx"]);
    assert_eq!(copies("BakingRuntime"), ["Bump_Ghost.runtime.fofx", "Bump_Stone.runtime.fofx", "Cinema.fofx"]);

    // A teammate without fofxd has only these, and the same outputs come of them.
    project.ok(&["bake"]);
    assert_eq!(copies("BakingRuntime"), ["Cinema.fofx"]);
    let plain = Project::new();
    for name in copies("Baking") {
        assert_eq!(project.read(&name), project.read(format!("Baking/{name}")));
        plain.write(&name, project.text(&name).replacen("Generated", "generated", 1));
    }
    plain.ok(&["bake", "--deny-warnings"]);
    let stages =
        |project: &Project| project.outputs().into_iter().filter(|it| it.0.contains(".fofx-")).collect::<Vec<_>>();
    assert!(stages(&plain) == stages(&project));

    project.ok(&["bake"]).says("nothing to do");
    project.ok(&["clean"]);
    assert!(!project.path("BakingRuntime").exists());
}

#[test]
fn the_examples_generated_files_are_up_to_date() {
    let project = Project::new();
    for name in ["post", "bump"] {
        project.copy_in(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name), name);
    }
    project.write("fofxd.toml", "[[pack]]\nname = \"All\"\ndirs = [\"post\", \"bump\"]\nexclude = [\"Baking*/**\"]");
    project.ok(&["check", "--deny-warnings"]).says("5 effects");
}

#[test]
fn setters_hold_the_difference_from_each_effects_own_value() {
    let project = baked(&[("fx/3 Вечер.fopost", STACK), SPRITE[0], SPRITE[1]]);
    let script = project.text("fx/3 Вечер.fos");
    for line in [
        "namespace Effect3_U0412U0435U0447U0435U0440_Cold\n",
        "void SetVignetteIntensity(float value)\n{\n    Game.SetEffectScriptValue(EffectType::FlushMap, 0, 0, value - 0.5f);\n}",
        "void SetVignetteIntensity(float value)\n{\n    Game.SetEffectScriptValue(EffectType::FlushMap, 0, 0, value - 0.75f);\n}",
        "void SetGradingTint(float r, float g, float b)\n",
        "(EffectType::FlushMap, 0, 3, b - 1.0f);",
    ] {
        assert!(script.contains(line), "{script}");
    }
    let script = project.text("Sprite.fos");
    assert!(
        script.contains("void SetOffset(EffectType effectType, int64 effectSubtype, float x, float y)"),
        "{script}"
    );
    assert!(script.contains("(effectType, effectSubtype, 2, y - 0.0f);") && !script.contains("Sprite_Added"));

    project.write("fofxd.toml", "[authoring]\nscripts = \"Scripts/Generated\"");
    project.ok(&["bake"]);
    assert_eq!((project.text("Scripts/Generated/Sprite.fos"), project.path("Sprite.fos").exists()), (script, false));
    project.write("other/3 Вечер.fopost", STACK);
    project.run(&["bake"]).expect(1).says("generates Scripts/Generated/3 Вечер.fos too");
}

#[test]
fn a_stage_declares_only_what_it_really_reads() {
    let everything =
        "color * sceneTime * sceneRandom.x * screenUv.x * sceneTextureSize.x * texture(indoorMaskTexture, uv).r";
    let (name, text) = chunk("all", "LDR", &format!("\n#ifdef WANTED\n{everything} *\n#endif\ncolor"));
    let stack = "[Stack]\nEffects = all grading\nDisable = grading\n[Variant All]\nDefines = WANTED";
    let live = "[Stack]\nEffects = all grading\nDefines = WANTED\nLive = grading.Contrast\n[Variant Off]\nDisable = all grading";
    let project = baked(&[(&*name, &*text), ("S.fopost", stack), ("L.fopost", live)]);
    let fragment = |name: &str| project.text(name).split_once("[FragmentShader]").unwrap().1.to_owned();
    assert_eq!(declared(&fragment("S.fofx")), ["MainTex"]);
    assert_eq!(declared(&fragment("S_All.fofx")), ["MainTexBuf", "TimeBuf", "CameraBuf", "MainTex", "IndoorMaskTex"]);
    let all = [
        "ProjBuf",
        "RandomValueBuf",
        "MainTexBuf",
        "TimeBuf",
        "ScriptValueBuf",
        "CameraBuf",
        "MainTex",
        "IndoorMaskTex",
    ];
    assert_eq!(declared(&project.text("L.fofx")), all);
    assert_eq!(
        declared(&project.text("L_Off.fofx")),
        ["ProjBuf", "ScriptValueBuf", "MainTex"],
        "setters need their block"
    );
}

#[test]
fn a_chunk_at_its_off_value_is_left_out_unless_it_is_live() {
    let stack = "[Stack]\nEffects = grading vignette grain\nLive = grain.Intensity\n[vignette]\nIntensity = 0\n[grain]\nIntensity = 0";
    let text = baked(&[("S.fopost", stack)]).text("S.fofx");
    assert_eq!(
        ["GRADING", "VIGNETTE", "GRAIN"].map(|name| text.contains(&format!("#define {name} "))),
        [false, false, true]
    );
}

#[test]
fn a_chunk_replaces_a_built_in_and_a_later_pack_replaces_an_earlier() {
    let packs = "[[pack]]\nname = \"Core\"\ndirs = [\"core\"]\ninclude = [\"**/*.fofx\"]\n[[pack]]\nname = \"Mod\"\ndirs = [\"mod\"]";
    let own = |factor: &str| chunk("vignette", "LDR", &format!("color * {factor}")).1;
    let stack = "[Stack]\nEffects = vignette";
    let project =
        baked(&[("fofxd.toml", packs), ("core/S.fopost", stack), ("core/V.fochunk", &own("0.125")), ("mod/x", "")]);
    assert!(project.text("Baking/Core/S.fofx").contains("color * 0.125"));
    project.write("mod/Other.fochunk", own("0.375"));
    project.ok(&["bake"]);
    assert!(project.text("core/S.fofx").contains("color * 0.375"));
}

#[test]
fn a_tone_mapper_is_found_by_its_id_with_or_without_a_capital() {
    let stack = "[Stack]\nToneMap = Upper\n[Variant Low]\nToneMap = Lower";
    let project = baked(&[
        chunk("Upper", "ToneMap", "color * 0.125"),
        chunk("lower", "ToneMap", "color * 0.375"),
        ("S.fopost".into(), stack.into()),
    ]);
    assert!(project.text("S.fofx").contains("color = applyUpper(color, TexCoord);"));
    assert!(project.text("S_Low.fofx").contains("color = applyLower(color, TexCoord);"));
    project.ok(&["why", "S.fofx"]).says("Generated from S.fopost, Upper.fochunk and Lower.fochunk.");
}

#[test]
fn check_fails_while_a_generated_file_is_out_of_date_and_writes_nothing() {
    let project = project(&[("S.fopost", STACK)]);
    let stale = || -> Vec<String> {
        let before = beside(&project);
        let found = diagnostics(&project, "check");
        assert!(found.iter().all(|it| it["code"] == "generated-file") && beside(&project) == before, "{found:?}");
        project.ok(&["bake"]);
        project.ok(&["check"]);
        found.iter().map(|it| it["file"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(stale(), ["S.fofx", "S.fos", "S_Cold.fofx"]);
    project.edit("S.fopost", "0.75", "0.25");
    assert_eq!(stale(), ["S.fos", "S_Cold.fofx"]);
    project.edit("S.fofx", "2.2", "2.4");
    assert_eq!(stale(), ["S.fofx"]);
    project.write("S.fofx", project.text("S.fofx").replace('\n', "\r\n"));
    assert_eq!((stale().len(), project.read("S.fofx")), (0, project.read("Baking/S.fofx")));
    project.write("S.fopost", "[Stack]");
    assert_eq!(stale(), ["S.fofx", "S.fos", "S_Cold.fofx"]);
    assert_eq!(beside(&project), names(&["S.fofx", "S.fopost"]));
    project.assert_outputs_are_clean();
}

#[test]
fn only_marked_files_are_overwritten_or_deleted() {
    let project = project(&[("S.fopost", STACK), ("S_Cold.fofx", &effect(1)), ("S.fos", "void Mine() {}")]);
    let run = project.run(&["bake", "--message-format", "short"]).expect(1);
    run.says("S.fopost:4:1: error: this would overwrite S_Cold.fofx")
        .says("S.fos:1:1: error: S.fopost would overwrite");
    assert_eq!([project.text("S_Cold.fofx"), project.text("Baking/S_Cold.fofx")], [effect(1), effect(1)]);

    project.write("Copy.fofx", project.read("S.fofx"));
    project.remove("S.fopost");
    project.ok(&["bake"]);
    assert_eq!(beside(&project), names(&["Copy.fofx", "S.fos", "S_Cold.fofx"]));
    assert_eq!(project.text("S.fos"), "void Mine() {}");

    let clash = crate::project(&[("S.fopost", STACK), ("S_Cold.fopost", "[Stack]")]);
    clash.run(&["bake"]).expect(1).says("S.fopost generates `S_Cold.fofx` too");
}

#[test]
fn a_broken_source_keeps_every_generated_file_and_a_removed_one_takes_them() {
    let project = baked(&[("S.fopost", STACK), ("R.fopost", "[Stack]\nTarget = Runtime")]);
    project.ok(&["bake"]);
    let kept = || {
        files_under(&project.root)
            .into_iter()
            .filter(|it| it.0.contains(".fof") && !it.0.starts_with('.') || it.0 == "S.fos")
    };
    let before: Vec<_> = kept().collect();
    project.write("S.fopost", "[Stakc]");
    project.edit("R.fopost", "Runtime", "Runtim");
    project.run(&["bake"]).expect(1);
    assert!(kept().eq(before));
    ["S.fopost", "R.fopost"].iter().for_each(|name| project.remove(name));
    project.ok(&["bake"]);
    assert_eq!(kept().count(), 0);
}

#[test]
fn why_gives_the_reason_for_each_implementation() {
    let project = baked(&example("bump"));
    let setters = project.text("Bump.fos");
    project.ok(&["why", "Bump_Stone.fofx"]).says("BumpParallax: chosen\nBumpPlain: not needed");
    project.write("fofxd.toml", "profile = \"minimal\"");
    project.ok(&["bake", "--deny-warnings"]);
    let reason =
        "BumpParallax: passed over: it uses `dFdx` and `dFdy`, which the minimal profile lacks\nBumpPlain: chosen";
    project.ok(&["why", "Bump.fodef"]).says("is up to date").says(reason);
    project.ok(&["inspect", "Bump_Stone.fofx"]).says("Generated from Bump.fodef").says("LightDirection");
    assert_eq!(project.text("Bump.fos"), setters);
}

#[test]
fn files_as_people_save_them_generate_the_same() {
    let sources = [example("post"), example("bump")].concat();
    let generated = |encode: &dyn Fn(&str) -> Vec<u8>| {
        let project = Project::with(sources.iter().map(|(name, text)| (name, encode(text))));
        project.ok(&["bake", "--deny-warnings", "--flavors", "spv"]);
        project.outputs().into_iter().filter(|(name, _)| name.ends_with("-spv")).collect::<Vec<_>>()
    };
    let clean = generated(&|text| text.into());
    assert_eq!(clean.len(), 8);
    assert!(clean == generated(&|text| format!("\u{FEFF}{}", text.replace('\n', " \r\n")).into()));
    assert!(clean == generated(&|text| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()));
    assert!(
        clean
            == generated(&|text| [b"# \xE2\xEE\xE4\xE0\n", text.replace(" = ", "\t=\t").trim_end().as_bytes()].concat())
    );
}
