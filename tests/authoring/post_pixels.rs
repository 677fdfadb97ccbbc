//! What post stacks draw.

use fofx_runtime::glam::{Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles, vec2, vec3};
use fofx_runtime::post::{PostFrame, PostStack};
use fofx_runtime::{Error, Filter, Renderer, Target, Texture, glam, wgpu};

use crate::formulas::{self as cpu, Image, gamma, linear};
use crate::screen::*;
use crate::{baked, chunk};

fn encoded(uv: Vec2) -> Vec3 {
    thread_local!(static SCENE: Image = scene());
    SCENE.with(|scene| scene.sample(uv).xyz())
}

fn lit(uv: Vec2) -> Vec3 {
    linear(encoded(uv))
}

fn cell(uv: Vec2) -> [u32; 2] {
    [(uv.x * SIZE[0] as f32) as u32, (uv.y * SIZE[1] as f32) as u32]
}

#[test]
fn an_empty_stack_copies_the_scene_with_alpha_one() {
    let project = baked(&[("Empty.fopost", "[Stack]\n")]);
    let effect = engine_effect(&project, "Empty.fofx");
    let expected: Vec<Vec4> = scene().texels.iter().map(|texel| texel.with_w(1.0)).collect();
    assert_eq!(flush(&effect).texels, expected);
    assert!(!effect.program().state().passes[0].depth_write);
}

#[test]
fn each_built_in_matches_its_formula() {
    type Formula = fn(Vec2) -> Vec3;
    let cases: [(&str, &str, Formula); 7] = [
        ("fringing", "Intensity = 80", |uv| gamma(cpu::fringing(lit, uv, 80.0))),
        ("cas", "Sharpness = 0.8", |uv| gamma(cpu::cas(lit, uv, 1.0 / vec2(96.0, 64.0), 0.8))),
        ("colorEnhance", "Shadows = 1.5\nHighlights = -1\nMidtones = 0.4\nVibrance = 0.6\nDehaze = 0.3", |uv| {
            gamma(cpu::color_enhance(lit(uv), [1.5, -1.0, 0.4, 0.6, 0.3]))
        }),
        (
            "grading",
            "Brightness = 1.4\nContrast = 0.9\nSaturation = 0.5\nTint = 1 0.8 0.6\nRed = 0 0 1\nBlue = 1 0 0",
            |uv| gamma(cpu::grading(lit(uv).zyx(), vec3(1.0, 0.8, 0.6), [1.4, 0.9, 0.5])),
        ),
        ("vignette", "Intensity = 0.9\nInner = 0.3\nOuter = 1.1\nCurvature = 0.7\nColor = 0.2 0 0.1", |uv| {
            gamma(vec3(0.2, 0.0, 0.1).lerp(lit(uv), cpu::vignette(uv, 0.9, [0.3, 1.1, 0.7])))
        }),
        ("dither", "Levels = 5", |uv| cpu::dither(encoded(uv), cell(uv), 5.0)),
        ("grain", "Intensity = 0.5", |uv| cpu::grain(encoded(uv), cell(uv), 60, 0.5)),
    ];
    let files =
        cases.map(|(id, values, _)| (format!("{id}.fopost"), format!("[Stack]\nEffects = {id}\n[{id}]\n{values}")));
    let project = baked(&[&files[..], &[("fofxd.toml".into(), "profile = \"minimal\"".into())]].concat());
    for (id, _, formula) in cases {
        let drawn = flush(&engine_effect(&project, &format!("{id}.fofx")));
        assert_close(id, &drawn, formula);
        assert!(distance(&drawn, encoded) > 8.0, "{id} changes too little for this to show anything");
    }
}

#[test]
fn each_tone_mapper_matches_its_formula_on_both_targets() {
    type Curve = fn(Vec3) -> Vec3;
    let curves: [(&str, Curve); 6] = [
        ("Linear", |color| color),
        ("Filmic", cpu::filmic),
        ("Hejl", cpu::hejl),
        ("ACES", cpu::aces),
        ("Neutral", cpu::neutral),
        ("AgX", cpu::agx),
    ];
    let variant = |(name, _): &(&str, Curve)| {
        format!("[Variant {name}]\nToneMap = {name}\n{}.Exposure = 1.5\n", name.to_lowercase())
    };
    let variants: String = curves.iter().map(variant).collect();
    let project = baked(&[
        ("Map.fopost", format!("[Stack]\n{variants}")),
        ("Hdr.fopost", format!("[Stack]\nTarget = Runtime\n{variants}")),
    ]);
    let bright = bright_scene();
    for (name, curve) in curves {
        assert_close(name, &flush(&engine_effect(&project, &format!("Map_{name}.fofx"))), |uv| {
            gamma(curve(lit(uv) * 1.5))
        });
        let mut stack = PostStack::load(&GPU, &runtime_folder(&project), &format!("Hdr_{name}.fofx")).unwrap();
        let drawn = post(&mut stack, &upload_float(&bright), &PostFrame::default());
        assert_close(name, &drawn, |uv| gamma(curve(bright.nearest(uv).xyz() * 1.5)));
    }
}

#[test]
fn slots_come_before_listed_order_and_listed_order_holds_within_one() {
    let project = baked(&[
        chunk("add", "LDR", "color + 0.2"),
        chunk("halve", "LDR", "color * 0.5"),
        chunk("square", "HDR", "color * color"),
        chunk("swap", "SCENE", "vec4(color.bgr * 0.9, 0.5)"),
        chunk("invert", "OUTPUT", "1.0 - color"),
        ("A.fopost".into(), "[Stack]\nEffects = invert add halve square swap\nToneMap = ACES".into()),
        ("B.fopost".into(), "[Stack]\nEffects = halve swap invert square add\nToneMap = ACES".into()),
        ("C.fopost".into(), "[Stack]\nEffects = swap\nTarget = Runtime\nScene = Gamma".into()),
    ]);
    let mapped = |uv| cpu::aces((lit(uv).zyx() * 0.9).powf(2.0));
    let drawn = flush(&engine_effect(&project, "A.fofx"));
    assert_close("A", &drawn, |uv| 1.0 - gamma((mapped(uv) + 0.2) * 0.5));
    assert_close("B", &flush(&engine_effect(&project, "B.fofx")), |uv| 1.0 - gamma(mapped(uv) * 0.5 + 0.2));
    assert!(drawn.texels.iter().all(|texel| texel.w == 1.0));

    let mut stack = PostStack::load(&GPU, &runtime_folder(&project), "C.fofx").unwrap();
    let drawn = post(&mut stack, &Target { color: upload(&scene()), depth: None }, &PostFrame::default());
    assert_close("C", &drawn, |uv| gamma(lit(uv).zyx() * 0.9));
    assert!(drawn.texels.iter().all(|texel| (texel.w - 0.5).abs() < 0.01));
}

#[test]
fn a_vignette_is_continuous_across_map_tiles() {
    let project = baked(&[("V.fopost", "[Stack]\nEffects = vignette\n[vignette]\nIntensity = 0.9\nInner = 0.1")]);
    // Zoomed out to half: four tiles, each the screen-sized part of a padded target, with the engine's own bases.
    let (screen, padded) = (vec2(96.0, 64.0), vec2(128.0, 80.0));
    let grey = upload(&Image::new([128, 80], |_| Vec4::splat(0.8)));
    let tiles = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|step| {
        let pair = |first: Vec2, second: Vec2| [first.x, first.y, second.x, second.y];
        Tile {
            texture: &grey,
            place: pair(step * screen / 2.0, (step + 1.0) * screen / 2.0),
            uv: pair(Vec2::ZERO, screen / padded),
            world: pair(step, padded / screen),
            screen: pair(step * 0.5, padded / screen * 0.5),
        }
    });
    let drawn = flush_tiles(&engine_effect(&project, "V.fofx"), &tiles);
    assert_close("tiles", &drawn, |uv| gamma(linear(Vec3::splat(0.8)) * cpu::vignette(uv, 0.9, [0.1, 1.0, 0.5])));
}

#[test]
fn a_zeroed_buffer_gives_the_authored_look_and_a_difference_moves_it() {
    let stack = |live: &str, intensity: f32, tint: &str| {
        format!(
            "[Stack]\nEffects = grading vignette\nLive = {live}\n[grading]\nTint = {tint}\n[vignette]\nIntensity = {intensity}"
        )
    };
    let project = baked(&[
        ("Live.fopost", stack("vignette.Intensity grading.Contrast grading.Tint", 0.5, "1 0.75 0.5")),
        ("Authored.fopost", stack("", 0.5, "1 0.75 0.5")),
        ("Moved.fopost", stack("", 0.75, "0.5 0.75 1")),
    ]);
    let mut live = engine_effect(&project, "Live.fofx");
    let [authored, moved] = ["Authored.fofx", "Moved.fofx"].map(|path| flush(&engine_effect(&project, path)));
    assert!(distance(&flush(&live), |uv| authored.nearest(uv).xyz()) < 1.01);
    live.script_values_mut()[..5].copy_from_slice(&[0.25, 0.0, -0.5, 0.0, 0.5]);
    assert!(distance(&flush(&live), |uv| moved.nearest(uv).xyz()) < 1.01);
    assert!(distance(&authored, |uv| moved.nearest(uv).xyz()) > 20.0);
}

#[test]
fn a_chunk_reads_time_position_defines_and_a_linear_scene() {
    let probe = "[Chunk]\nId = probe\nSlot = OUTPUT\nDefines = GAIN=0.5\n[Params]\nShift = int 2\nOn = bool true\n[Shader]\n\
        uniform highp int probeShift;\n\
        vec3 applyProbe(vec3 color, vec2 uv) {\n\
        #if defined(VIGNETTE) || !defined(PROBE)\n return vec3(sceneRandom.x * 0.0);\n#endif\n\
        float far = texture2DLod(sceneTexture,\n uv + vec2(float(probeShift), 0.0) * sceneTextureSize.zw, 0.0).g;\n\
        return probeOn ? vec3(sceneTime * 0.1 * GAIN, worldUv.y - 3.0, far) : color; }";
    let stack = "[Stack]\nEffects = vignette probe\nDisable = vignette\nLive = probe.Shift probe.On\n\
        [Variant Loud]\nDefines = GAIN=2.0\n[Variant Dark]\nEnable = vignette";
    let project =
        baked(&[("Probe.fochunk", probe), ("P.fopost", &stack.replace("[Stack]", "[Stack]\nAllowResampling = True"))]);
    let expected = |gain: f32, shift: f32| move |uv: Vec2| vec3(0.25 * gain, uv.y, lit(uv + vec2(shift / 96.0, 0.0)).y);
    let mut effect = engine_effect(&project, "P.fofx");
    assert_close("P", &flush(&effect), expected(0.5, 2.0));
    effect.script_values_mut()[0] = -7.0;
    assert_close("P, shifted", &flush(&effect), expected(0.5, -5.0));
    effect.script_values_mut()[1] = -1.0;
    assert_close("P, off", &flush(&effect), encoded);
    assert_close("P_Loud", &flush(&engine_effect(&project, "P_Loud.fofx")), expected(2.0, 2.0));
    assert_close("P_Dark", &flush(&engine_effect(&project, "P_Dark.fofx")), |_| Vec3::ZERO);
}

#[test]
fn a_chunks_own_variables_do_not_hide_what_it_is_given() {
    let body = "vec2 TexCoord = vec2(0.25), MainTexSize = vec2(0.5); \
        return vec3(screenUv.x, 24.0 / sceneTextureSize.x, TexCoord.x + MainTexSize.x);";
    let (name, text) = chunk("own", "OUTPUT", "color");
    let project = baked(&[
        (&*name, &*text.replace("return color;", body)),
        ("E.fopost", "[Stack]\nEffects = own"),
        ("R.fopost", "[Stack]\nEffects = own\nTarget = Runtime"),
    ]);
    let expected = |uv: Vec2| vec3(uv.x, 0.25, 0.75);
    assert_close("engine", &flush(&engine_effect(&project, "E.fofx")), expected);
    let mut stack = PostStack::load(&GPU, &runtime_folder(&project), "R.fofx").unwrap();
    assert_close("runtime", &post(&mut stack, &upload_float(&bright_scene()), &PostFrame::default()), expected);
}

fn runtime_stack(keys: &str) -> (crate::support::Project, PostStack) {
    let afterimage = include_str!("../../examples/post/Afterimage.fochunk");
    let project =
        baked(&[("R.fopost", &*format!("[Stack]\nTarget = Runtime\n{keys}")), ("Afterimage.fochunk", afterimage)]);
    let stack = PostStack::load(&GPU, &runtime_folder(&project), "R.fofx").unwrap();
    (project, stack)
}

#[test]
fn bloom_matches_its_formula_and_is_set_by_name() {
    let (project, mut stack) =
        runtime_stack("Effects = bloom\nLive = bloom.Intensity\n[bloom]\nIntensity = 0.2\nThreshold = 1");
    let scene = bright_scene();
    let glow = cpu::bloom(&scene, 1.0, 0.7);
    let check = |stack: &mut PostStack, intensity: f32| {
        let drawn = post(stack, &upload_float(&scene), &PostFrame::default());
        assert_close("bloom", &drawn, |uv| gamma((scene.nearest(uv) + glow.sample(uv) * intensity).xyz()));
        assert!(distance(&drawn, |uv| gamma(scene.nearest(uv).xyz())) > 20.0);
    };
    check(&mut stack, 0.2);
    stack.set("bloom.Intensity", &[0.6]).unwrap();
    stack.reload(&runtime_folder(&project)).unwrap();
    check(&mut stack, 0.6);
    assert!(matches!(stack.set("bloom.Threshold", &[0.0]), Err(Error::UnknownName { .. })));
    assert!(matches!(stack.set("bloom.Intensity", &[0.0; 2]), Err(Error::WrongLength { .. })));
}

#[test]
fn a_reload_that_the_driver_refuses_keeps_the_old_version() {
    let chunk = |passes: &str, in_pass: &str, in_fused: &str| {
        format!(
            "[Chunk]\nId = fill\nSlot = OUTPUT\n[Passes]\n{passes}\n[Shader]\n\
             vec4 fillGrey(vec2 uv) {{ {in_pass} return vec4(0.5); }}\n\
             vec3 applyFill(vec3 color, vec2 uv) {{ {in_fused} return texture(fillFirst, uv).rgb; }}"
        )
    };
    let (one, two) = ("First = fillGrey", "Added = fillGrey\nFirst = fillGrey");
    let project =
        baked(&[("F.fochunk", &*chunk(one, "", "")), ("R.fopost", "[Stack]\nTarget = Runtime\nEffects = fill")]);
    let mut stack = PostStack::load(&GPU, &runtime_folder(&project), "R.fofx").unwrap();
    let reload = |stack: &mut PostStack, text: String| {
        project.write("F.fochunk", text);
        project.ok(&["bake"]);
        stack.reload(&runtime_folder(&project))
    };
    let assert_draws = |stack: &mut PostStack, grey: f32| {
        assert_close("fill", &post(stack, &upload_float(&bright_scene()), &PostFrame::default()), |_| {
            Vec3::splat(grey)
        });
    };
    assert_draws(&mut stack, 0.5);
    // It bakes, but no target here has a depth to write.
    let depth = "gl_FragDepth = 0.5;";
    let only_added = chunk("Added = fillDeep\nFirst = fillGrey", "", "")
        + &format!("\nvec4 fillDeep(vec2 uv) {{ {depth} return vec4(0.0); }}");
    for refused in [chunk(one, "", depth), chunk(one, depth, ""), only_added] {
        assert!(matches!(reload(&mut stack, refused), Err(Error::Gpu { .. })));
        assert_draws(&mut stack, 0.5);
    }
    // The fused pass is checked against its own targets when its number changes, and with no draw in between.
    reload(&mut stack, chunk(two, "return vec4(0.25);", "")).unwrap();
    assert!(matches!(reload(&mut stack, chunk(one, "", depth)), Err(Error::Gpu { .. })));
    assert_draws(&mut stack, 0.25);
}

#[test]
fn the_entries_of_an_info_file_may_come_in_any_order() {
    let chunk = "[Chunk]\nId = own\nSlot = OUTPUT\n[Params]\nGain = float 0.5\n[Passes]\nA = ownSwap\nB = ownDim from A\n[Shader]\n\
        vec4 ownSwap(vec2 uv) { return texture(sceneTexture, uv).bgra; }\n\
        vec4 ownDim(vec2 uv) { return texture(passInput, uv) * ownGain; }\n\
        vec3 applyOwn(vec3 color, vec2 uv) { return texture(ownB, uv).rgb - texture(ownA, uv).rgb * 0.25; }";
    let project = baked(&[
        ("Own.fochunk", chunk),
        ("R.fopost", "[Stack]\nTarget = Runtime\nEffects = own\nLive = own.Gain"),
        ("E.fopost", "[Stack]\nEffects = vignette grain\nLive = grain.Intensity"),
    ]);
    let bright = bright_scene();
    let draw = || {
        let mut stack = PostStack::load(&GPU, &runtime_folder(&project), "R.fofx").unwrap();
        let ours = post(&mut stack, &upload_float(&bright), &PostFrame::default());
        assert_close("R", &ours, |uv| bright.nearest(uv).zyx() * 0.25);
        flush(&engine_effect(&project, "E.fofx")).texels
    };
    let before = draw();
    let infos = crate::support::files_under(&project.root).into_keys().filter(|name| name.ends_with("-info"));
    let infos: Vec<String> = infos.collect();
    assert_eq!(infos.len(), 4);
    let reorders: [fn(&mut [&str]); 2] = [|entries| entries.reverse(), |entries| entries.sort_unstable()];
    for reorder in reorders {
        for name in &infos {
            let text = project.text(name);
            let mut lines: Vec<&str> = text.lines().collect();
            lines.split_mut(|line| line.starts_with('[')).for_each(reorder);
            project.write(name, lines.join("\n"));
        }
        assert!(draw() == before);
    }
}

#[test]
fn color_lut_matches_its_tables() {
    let (_project, mut stack) =
        runtime_stack("Scene = Gamma\nEffects = colorLut\n[colorLut]\nIntensity = 0.8\nBlend = 0.25");
    // Both are linear in their input, so interpolating between cells is exact.
    let tables: [fn(Vec3) -> Vec3; 2] = [|color| vec3(color.z, 1.0 - color.x, color.y), |color| color * 0.5];
    for (name, table) in ["colorLut.Texture", "colorLut.Texture2"].into_iter().zip(tables) {
        let strip = Image::new([256, 16], |uv| {
            let cell = (uv * vec2(256.0, 16.0)).floor();
            table(vec3(cell.x % 16.0, cell.y, (cell.x / 16.0).floor()) / 15.0).extend(1.0)
        });
        stack.set_texture(name, &upload(&strip)).unwrap();
    }
    let drawn = post(&mut stack, &Target { color: upload(&scene()), depth: None }, &PostFrame::default());
    assert_close("colorLut", &drawn, |uv| {
        gamma(lit(uv).lerp(linear(tables[0](encoded(uv)).lerp(tables[1](encoded(uv)), 0.25)), 0.8))
    });
}

#[test]
fn dof_matches_its_formula_under_perspective() {
    let (_project, mut stack) =
        runtime_stack("Effects = dof\n[dof]\nFocusDistance = 20\nFocusRange = 10\nBlurRadius = 6\nNearBlur = true");
    let projection = glam::camera::rh::proj::directx::perspective(1.0, 1.5, 1.0, 100.0);
    let frame = PostFrame { projection, ..PostFrame::default() };
    let scene = Image::new(SIZE, |uv| {
        Vec4::splat(if (cell(uv)[0] / 4 + cell(uv)[1] / 4).is_multiple_of(2) { 0.75 } else { 0.125 })
    });
    let mut target = upload_float(&scene);
    let output = Target::new(&GPU, SIZE, FLAT).unwrap();
    assert!(matches!(stack.draw(&mut Renderer::new(&GPU), &target, &output, &frame), Err(Error::NoDepth { .. })));

    // Bands of an even height, so that a half-size pass never straddles two.
    let away = |uv: Vec2| 4.0 + 5.0 * (uv.y * 8.0).floor();
    let depths = Image::new(SIZE, |uv| Vec4::splat(projection.project_point3(vec3(0.0, 0.0, -away(uv))).z));
    let depth = Texture::new(&GPU, SIZE, wgpu::TextureFormat::R32Float, Filter::Nearest).unwrap();
    depth.write(&GPU, &depths.texels.iter().flat_map(|it| it.x.to_le_bytes()).collect::<Vec<_>>()).unwrap();
    target.depth = Some(depth);
    let expected = cpu::dof(&scene, |uv| ((away(uv) - 20.0).abs() / 10.0 - 0.5).clamp(0.0, 1.0), 6.0, 32);
    let drawn = post(&mut stack, &target, &frame);
    assert_close("dof", &drawn, |uv| gamma(expected.nearest(uv).xyz()));
    let change = |y: f32| (drawn.nearest(vec2(0.5, y)).x - gamma(scene.nearest(vec2(0.5, y)).xyz()).x).abs();
    assert!(change(0.44) < 0.01 && change(0.95) > 0.1, "sharp at the focus, blurred far from it");
}

#[test]
fn a_pass_keeps_a_history_and_replaces_the_scene() {
    let (_project, mut stack) =
        runtime_stack("Effects = afterimage grading\n[afterimage]\nDecay = 0.5\n[grading]\nBrightness = 0.25");
    for (shown, expected) in [(2.0, 2.0), (0.0, 1.0), (0.0, 0.5), (0.75, 0.75)] {
        let drawn = post(&mut stack, &upload_float(&Image::new(SIZE, |_| Vec4::splat(shown))), &PostFrame::default());
        assert_close("afterimage", &drawn, |_| gamma(Vec3::splat(expected * 0.25)));
    }
}

/// What fog, ambient occlusion and temporal anti-aliasing are made of: a world position, and where it was a frame ago.
#[test]
fn a_plain_chunk_can_reproject_the_scene() {
    let chunk = "[Chunk]\nId = motion\nSlot = OUTPUT\nRequires = depth camera\n[Passes]\nWorld = motionLocate\n[Shader]\n\
        vec4 motionLocate(vec2 uv) { return sceneInverseView * vec4(getViewPosition(uv), 1.0); }\n\
        vec3 applyMotion(vec3 color, vec2 uv) {\n\
        vec4 world = texture(motionWorld, uv), now = sceneProjection * sceneView * world, before = scenePreviousViewProjection * world;\n\
        return vec3(0.5 + 0.5 * before.x / before.w, 0.5 - 0.5 * now.y / now.w, world.z * 0.1); }";
    let project = baked(&[("Motion.fochunk", chunk), ("R.fopost", "[Stack]\nTarget = Runtime\nEffects = motion")]);
    let mut stack = PostStack::load(&GPU, &runtime_folder(&project), "R.fofx").unwrap();
    let scene = Target::new(&GPU, SIZE, Default::default()).unwrap();
    let mut renderer = Renderer::new(&GPU);
    renderer.begin(&scene, Some([0.0; 4]));
    renderer.submit().unwrap();
    // The cleared depth is the far plane, 4 away and 8 wide.
    let projection = glam::camera::rh::proj::directx::perspective(std::f32::consts::FRAC_PI_2, 1.0, 1.0, 4.0);
    let from = |x: f32| PostFrame {
        projection,
        view: glam::Mat4::from_translation(-vec3(x, 0.0, 10.0)),
        ..PostFrame::default()
    };
    assert_close("at rest", &post(&mut stack, &scene, &from(0.0)), |uv| uv.extend(0.6));
    assert_close("moved", &post(&mut stack, &scene, &from(2.0)), |uv| (uv + vec2(0.25, 0.0)).extend(0.6));
}
