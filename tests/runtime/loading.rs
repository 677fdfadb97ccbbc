//! Loading, the cache, the clock and hot swaps.

use std::fs;
use std::time::Duration;

use fofx_runtime::*;

use crate::rig::*;

fn constant(color: &str) -> String {
    effect("", &[], &format!("vec4({color}, 1)"))
}

/// Draws the time in red, and the first script value in `green` or `blue`.
fn timed(lanes: &str) -> String {
    effect("", &["TimeBuf", "ScriptValueBuf"], &format!("vec4(FrameTime.x / 255.0, ScriptValue[0].{lanes}, 1.0)"))
}

#[test]
fn a_missing_file_is_a_load_error_that_names_it_and_is_not_cached() {
    let mut rig = Rig::new(&[("a.fofx", plain("Passes = 2"))]);
    for file in ["a.fofx", "a.fofx-1-info", "a.fofx-2-info", "a.fofx-1-vert-wgsl", "a.fofx-2-frag-wgsl"] {
        let (path, aside) = (rig.project.path("Baking").join(file), rig.project.path("aside"));
        fs::rename(&path, &aside).unwrap();
        let error = rig.runtime.load_effect(Usage::QuadSprite, "a.fofx").unwrap_err().to_string();
        assert!(error.contains(&format!("`{file}`")), "{error}");
        assert_eq!(error.contains("--flavors wgsl"), file.ends_with("wgsl"), "{error}");
        fs::rename(&aside, &path).unwrap();
    }
    rig.load("a.fofx");
}

#[test]
fn a_damaged_file_is_a_load_error() {
    let mut rig = Rig::new(&[("a.fofx", scripted())]);
    let damage = [
        ("a.fofx", "[Effect]\nBlendFunc = One", "two factors"),
        ("a.fofx", "[Effect]\nPasses = 7", "`Passes` must be"),
        ("a.fofx", "", "no `[Effect]`"),
        ("a.fofx-1-info", "[EffectInfo]", "cut short"),
        ("a.fofx-1-frag-wgsl", "fn main( {", "expected"),
        ("a.fofx-1-frag-wgsl", "", "lacks `ScriptValueBuf`"),
    ];
    for (file, text, expected) in damage {
        let path = rig.project.path("Baking").join(file);
        let whole = fs::read(&path).unwrap();
        fs::write(&path, text).unwrap();
        let error = rig.runtime.load_effect(Usage::QuadSprite, "a.fofx").unwrap_err().to_string();
        assert!(error.contains(file) && error.contains(expected), "{error}");
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn a_source_as_windows_editors_save_it_loads_alike() {
    let text = plain("BlendFunc = Zero One").replace('\n', "\r\n");
    let project = Project::new();
    project.write("Мои эффекты/a b.fofx", [b"# \xf2\xe5\xed\xfc\r\n", text.as_bytes()].concat());
    project.write("bom.fofx", format!("\u{feff}{text}"));
    let folders = bake(&project, "wgsl");
    let mut rig = Rig::over(project, folders);
    let effects = [rig.load("Мои эффекты/a b.fofx"), rig.load("bom.fofx")];
    assert_eq!(effects.map(|effect| rig.look(effect)), [BLACK; 2]);
}

#[test]
fn the_last_pack_that_has_an_effect_supplies_all_of_it() {
    let lower = project_of(&["a.fofx", "b.fofx", "c.fofx"].map(|path| (path, constant("1, 0, 0"))));
    let upper = project_of(&["a.fofx", "c.fofx"].map(|path| (path, constant("0, 1, 0"))));
    let folders = Folders([bake(&lower, "wgsl").0, bake(&upper, "wgsl").0].concat());
    fs::remove_file(upper.path("Baking/c.fofx-1-frag-wgsl")).unwrap();
    let mut rig = Rig::over(lower, folders);
    let effects = [rig.load("a.fofx"), rig.load("b.fofx")];
    assert_eq!(effects.map(|effect| rig.look(effect)), [GREEN, RED]);
    assert!(matches!(rig.runtime.load_effect(Usage::QuadSprite, "c.fofx"), Err(Error::MissingFlavor { .. })));
}

#[test]
fn the_cache_is_keyed_by_path_and_the_first_load_fixes_the_usage() {
    let mut rig = Rig::new(&[("a.fofx", plain("")), ("same.fofx", plain(""))]);
    let first = rig.runtime.load_effect(Usage::Primitive, "a.fofx").unwrap();
    assert_ne!(rig.load("same.fofx"), first);
    fs::remove_dir_all(rig.project.path("Baking")).unwrap();
    assert_eq!(rig.runtime.load_effect(Usage::Model, "a.fofx"), Ok(first));
    assert_eq!(rig.runtime.effect(first).program().usage(), Usage::Primitive);
    let outcome = rig.frame(BLACK, &[(first, quad(&model_cover(Vertex3D::default())))]);
    assert_eq!(
        outcome,
        Err(Error::WrongVertices { path: "a.fofx".into(), usage: Usage::Primitive, given: VertexKind::Model })
    );
}

#[test]
fn inputs_that_the_usage_lacks_fail_the_load_and_models_need_3d() {
    let mut rig = Rig::new(&[("a.fofx", model_effect("", "In8"))]);
    let error = rig.runtime.load_effect(Usage::QuadSprite, "a.fofx").unwrap_err().to_string();
    assert!(error.starts_with("the GPU refused pass 1 of `a.fofx` as QuadSprite"), "{error}");
    rig.runtime.load_effect(Usage::Model, "a.fofx").unwrap();

    let config = Config { limits: Limits { enable_3d: false, ..Default::default() }, ..Default::default() };
    let mut flat = Runtime::new(&GPU, config, Folders(vec![rig.project.path("Baking")]));
    assert_eq!(flat.load_effect(Usage::Model, "a.fofx"), Err(Error::ModelsAreOff { path: "a.fofx".into() }));
}

#[test]
fn time_starts_when_an_effect_first_needs_it_and_wraps_at_8192_seconds() {
    let mut rig = Rig::new(&[("plain.fofx", plain("")), ("a.fofx", timed("xy")), ("later.fofx", timed("xy"))]);
    rig.load("plain.fofx");
    rig.runtime.update(Duration::from_secs(10));
    let effect = rig.load("a.fofx");
    let mut time_at = |seconds: f64| {
        rig.runtime.update(Duration::from_secs_f64(seconds));
        rig.runtime.effect(effect).time()
    };
    assert_eq!([50.0, 52.5, 8241.5, 8242.0, 8243.25].map(&mut time_at), [0.0, 2.5, 8191.5, 0.0, 1.25]);
    // After a year, an f32 of the whole time could not tell one second from the next.
    assert_eq!(time_at(50.0 + 8192.0 * 4000.0 + 0.125), 0.125);

    let later = rig.load("later.fofx");
    rig.runtime.update(Duration::from_secs(50 + 8192 + 77));
    assert_eq!([rig.look(effect), rig.look(later)], [[77, 0, 0, 255]; 2]);
}

#[test]
fn random_values_are_new_for_each_effect_and_frame_and_last_the_whole_frame() {
    let text = effect("", &["RandomValueBuf"], "vec4(RandomValue.xyz, 1.0)");
    let mut rig = Rig::new(&[("a.fofx", text.clone()), ("b.fofx", text)]);
    let folders = Folders(vec![rig.project.path("Baking")]);
    let mut sequence = |seed| {
        rig.runtime = Runtime::new(&GPU, Config { seed: Some(seed), ..Default::default() }, folders.clone());
        let effects = [rig.load("a.fofx"), rig.load("b.fofx")];
        let mut frame = || {
            rig.runtime.update(Duration::ZERO);
            effects.map(|effect| rig.runtime.effect(effect).random_values())
        };
        let values: Vec<_> = (0..200).flat_map(|_| frame()).collect();
        assert_eq!(rig.look(effects[0]), rig.look(effects[0]));
        values
    };
    let values = sequence(1);
    assert!(values == sequence(1) && values != sequence(2));
    assert!(values.windows(3).all(|run| run[0] != run[1] && run[0] != run[2]));
    let values = values.as_flattened();
    assert!(values.iter().all(|&value| (0.0..1.0).contains(&value) && value == (value * 1e5).round() / 1e5));
    assert!(values.iter().any(|&value| value < 0.01) && values.iter().any(|&value| value > 0.99));
}

#[test]
fn a_hot_swap_keeps_the_id_the_usage_the_script_values_and_the_time() {
    let mut rig = Rig::new(&[("a.fofx", timed("xy"))]);
    rig.runtime.set_effect(EffectType::LIGHT, 0, "a.fofx").unwrap();
    let effect = rig.load("a.fofx");
    rig.runtime.set_effect_script_value(EffectType::LIGHT, 0, 0, 0.2).unwrap();
    rig.runtime.update(Duration::from_secs(100));
    rig.runtime.update(Duration::from_secs(130));
    assert_eq!(rig.look(effect), [30, 51, 0, 255]);

    assert_eq!(rig.edit("a.fofx", &timed("yx")), Ok(true));
    assert_eq!(rig.look(effect), [30, 0, 51, 255]);
    rig.runtime.update(Duration::from_secs(140));
    assert_eq!(rig.look(effect), [40, 0, 51, 255]);
    assert_eq!(rig.runtime.slot_effect(Slot::Light), Some(effect));
    assert_eq!(rig.runtime.effect(effect).program().usage(), Usage::Primitive);
}

#[test]
fn a_hot_swap_follows_render_state_passes_and_the_declaration_of_script_values() {
    let mut rig = Rig::new(&[("a.fofx", scripted())]);
    rig.runtime.set_effect(EffectType::TILE_SPRITE, 0, "a.fofx").unwrap();
    let effect = rig.load("a.fofx");
    let write = |rig: &mut Rig| rig.runtime.set_effect_script_value(EffectType::TILE_SPRITE, 0, 0, 0.2);
    write(&mut rig).unwrap();
    rig.edit("a.fofx", &scripted().replace("[Effect]", "[Effect]\nPasses = 3\nBlendFunc = One One")).unwrap();
    assert_eq!(rig.look(effect), [153, 0, 0, 255]);

    rig.edit("a.fofx", &constant("0, 1, 0")).unwrap();
    assert_eq!((rig.look(effect), write(&mut rig)), (GREEN, Err(Error::NoScriptValues { path: "a.fofx".into() })));
    rig.edit("a.fofx", &scripted()).unwrap();
    assert_eq!((rig.look(effect), write(&mut rig)), (BLACK, Ok(())));
}

#[test]
fn a_pipeline_that_fails_keeps_the_old_one() {
    let mut rig = Rig::new(&[("a.fofx", scripted())]);
    let effect = rig.load("a.fofx");
    rig.runtime.effect_mut(effect).script_values_mut()[1] = 1.0;
    // It bakes, but its inputs do not fit the usage that the first load fixed.
    assert!(matches!(rig.edit("a.fofx", &model_effect("", "In8")), Err(Error::Gpu { .. })));
    assert_eq!(rig.look(effect), GREEN);
    rig.edit("a.fofx", &scripted().replace(".xyz", ".xzy")).unwrap();
    assert_eq!(rig.look(effect), BLUE);
}

#[test]
fn a_hot_swap_is_refused_if_it_fails_for_any_target_in_use() {
    let mut rig = Rig::new(&[("a.fofx", plain(""))]);
    let effect = rig.load("a.fofx");
    let baked = |rig: &Rig| Baked::load(&bake(&rig.project, "wgsl"), "a.fofx", Limits::default()).unwrap();
    let drawn_to = |colors: &[wgpu::TextureFormat]| {
        let program = Program::new(&GPU, &baked(&rig), Usage::ImGui).unwrap();
        let variant = Variant { disable_blending: true, ..Default::default() };
        colors.iter().for_each(|&color| program.prepare(TargetFormat { color, depth: None }, variant).unwrap());
        Effect::new(program)
    };
    use wgpu::TextureFormat::{Rg8Unorm, Rgba16Float};
    let (mut narrow, mut both) = (drawn_to(&[Rg8Unorm]), drawn_to(&[Rg8Unorm, Rgba16Float]));

    // Two channels suit a target that has two, and not one that has four, as the game's does.
    let two_channels =
        constant("0, 1, 0").replace("out vec4 FragColor", "out vec2 FragColor").replace("0, 1)", "0, 1).xy");
    assert!(matches!(rig.edit("a.fofx", &two_channels), Err(Error::Gpu { .. })));
    assert_eq!(rig.look(effect), [255; 4]);
    narrow.swap(&baked(&rig)).unwrap();
    assert!(matches!(both.swap(&baked(&rig)), Err(Error::Gpu { .. })));
}

#[test]
fn a_draw_that_was_recorded_before_a_swap_keeps_its_version() {
    let mut rig = Rig::new(&[("a.fofx", constant("1, 0, 0"))]);
    let effect = rig.load("a.fofx");
    rig.renderer.begin(&rig.target, None).draw(rig.runtime.effect(effect), &quad(&cover(BLACK, 0.0))).unwrap();
    rig.edit("a.fofx", &constant("0, 1, 0")).unwrap();
    rig.renderer.submit().unwrap();
    assert_eq!((rig.pixels()[0], rig.look(effect)), (RED, GREEN));
}
