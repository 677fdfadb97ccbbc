//! Every vertex input, block and sampler reaches the shader.

use std::time::Duration;

use fofx_format::engine::{BLOCKS, samplers};
use fofx_runtime::glam::{Mat4, Vec3};
use fofx_runtime::*;

use crate::rig::*;

/// A number that comes back as the byte `byte`.
fn level(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

fn levels<const N: usize>(first: u8) -> [f32; N] {
    std::array::from_fn(|lane| level(first + lane as u8))
}

const REPLACE: &str = "BlendFunc = One Zero";

#[test]
fn both_vertex_layouts_have_the_engines_size_and_order() {
    assert_eq!((size_of::<Vertex2D>(), size_of::<Vertex3D>()), (32, 100));
    let model_cases = [
        ("vec4(In1, In2.y)", [10, 11, 12, 21]),
        ("vec4(In3, In4.xz)", [30, 31, 40, 42]),
        ("vec4(In5, In2.x)", [50, 51, 52, 20]),
        ("In6", [60, 61, 62, 63]),
        ("In7", [70, 71, 72, 73]),
        ("In8", [80, 81, 82, 83]),
    ];
    let flat = plain(REPLACE)
        .replace(
            "layout(location = 0) out vec4 Color;",
            "layout(location = 3) in vec2 InEgg;\nlayout(location = 0) out vec4 Color;",
        )
        .replace("Color = InColor;", "Color = vec4(InUv, InEgg) + InColor;");
    let mut effects: Vec<_> =
        (0..).zip(model_cases).map(|(at, (it, _))| (format!("{at}.fofx"), model_effect(REPLACE, it))).collect();
    effects.push(("flat.fofx".to_owned(), flat));
    let mut rig = Rig::new(&effects);

    let corners = model_cover(Vertex3D {
        position: [0.0; 3],
        normal: levels(10),
        uv: levels(20),
        base_uv: levels(30),
        tangent: levels(40),
        bitangent: levels(50),
        bone_weights: levels(60),
        bone_indices: levels(70),
        color: [80, 81, 82, 83],
    });
    for ((path, _), (expression, expected)) in effects.iter().zip(model_cases) {
        let effect = rig.runtime.load_effect(Usage::Model, path).unwrap();
        assert_eq!(rig.color(&[(effect, quad(&corners))]), expected, "{expression}");
    }
    let corners = cover([1, 2, 3, 4], 0.0).map(|corner| Vertex2D { uv: levels(10), egg: levels(20), ..corner });
    let flat = rig.load("flat.fofx");
    assert_eq!(rig.color(&[(flat, quad(&corners))]), [11, 13, 23, 25]);
}

#[test]
fn every_block_reaches_the_shader() {
    let limits = Limits::default();
    let bones = vec![Mat4::from_translation(levels(70).into()); 54];
    let textures = [(levels(80), [90, 91]); 8];
    // A block, what the shader reads of it, what the draw gives, and the colour. The first five are the runtime's.
    let cases = [
        ("ProjBuf", "vec4(Uv.x > 0.5, Uv.y > 0.5, 0, 0)", None, [255, 255, 0, 0]),
        ("MainTexBuf", "MainTexSize * vec4(0.1, 0.1, 0.4, 0.4)", None, [51, 102, 51, 26]),
        ("TimeBuf", "vec4(FrameTime.xy, GameTime.xw) / 255.0", None, [100, 0, 100, 0]),
        ("ScriptValueBuf", "ScriptValue[3]", None, [12, 13, 14, 15]),
        ("RandomValueBuf", "RandomValue", None, [0; 4]),
        (
            "EggBuf",
            "vec4(EggData[0].xw, EggData[1].y, EggData[2].x)",
            Some(blocks::egg([levels(1), levels(5)], level(9))),
            [1, 4, 6, 9],
        ),
        ("SpriteBorderBuf", "SpriteBorder", Some(blocks::vec4(levels(20))), [20, 21, 22, 23]),
        ("ParticleSamplingBuf", "ParticleSampling", Some(blocks::vec4(levels(30))), [30, 31, 32, 33]),
        (
            "CameraBuf",
            "vec4(MapAnchorScreenPos.xw, ChunkScreenAnchor.xw)",
            Some(blocks::camera(levels(40), levels(44))),
            [40, 43, 44, 47],
        ),
        (
            "ModelBuf",
            "vec4(LightColor.w, GroundPosition.y, WorldMatrices[53][3].xz)",
            Some(blocks::model(levels(50), Vec3::from(levels(60)), &bones)),
            [53, 61, 70, 72],
        ),
        (
            "ModelTexBuf",
            "vec4(TexAtlasOffset[7].xw, TexSize[7].xy / 255.0)",
            Some(blocks::model_textures(&limits, &textures)),
            [80, 83, 90, 91],
        ),
        (
            "ModelAnimBuf",
            "vec4(AnimNormalizedTime.xy, AnimAbsoluteTime.xy)",
            Some(blocks::model_animation(level(7), level(8))),
            [7, 0, 8, 0],
        ),
    ];
    assert!(BLOCKS.iter().all(|block| cases.iter().any(|case| case.0 == block.name)));
    let text = |name, read| effect(REPLACE, &[name][..usize::from(name != "ProjBuf")], read);
    let mut rig = Rig::new(&cases.each_ref().map(|&(name, read, ..)| (format!("{name}.fofx"), text(name, read))));
    let effects = cases.each_ref().map(|(name, ..)| rig.load(&format!("{name}.fofx")));
    rig.runtime.effect_mut(effects[3]).script_values_mut().copy_from_slice(&levels::<16>(0));
    rig.runtime.update(Duration::from_secs(5));
    rig.runtime.update(Duration::from_secs(105));
    let image = Texture::from_rgba(&GPU, [2, 4], &[0; 32], Filter::Nearest).unwrap();
    let corners = cover(BLACK, 0.0);

    for ((name, _, given, expected), effect) in cases.iter().zip(effects) {
        let random = rig.runtime.effect(effect).random_values().map(|value| (value * 255.0).round() as u8);
        let blocks: Vec<_> = given.iter().map(|bytes| (*name, &bytes[..])).collect();
        let draw = Draw { blocks: &blocks, textures: &[("MainTex", &image)], ..quad(&corners) };
        let bottom_right = *rig.frame(BLUE, &[(effect, draw)]).unwrap().last().unwrap();
        assert_near(bottom_right, if *name == "RandomValueBuf" { random } else { *expected }, name);
        if given.is_some() {
            assert_eq!(rig.look(effect), [0; 4], "{name} is zero in a draw that does not give it");
        }
    }
}

#[test]
fn every_sampler_reaches_the_shader_and_a_missing_one_is_magenta() {
    let mut names = samplers(&Limits::default());
    names.push("Palette".to_owned());
    let choices: String =
        (0..).zip(&names).map(|(at, name)| format!("Color.r * 255.0 < {at}.5 ? texture({name}, Uv) : ")).collect();
    // Bindings run against the order of the draw's list.
    let inputs: Vec<_> = names.iter().rev().map(String::as_str).collect();
    let mut rig = Rig::new(&[("a.fofx", effect("", &inputs, &(choices + "vec4(0.0)")))]);
    let effect = rig.load("a.fofx");
    let images: Vec<_> = (0..names.len() as u8).map(|at| solid([at, 100, 0, 255])).collect();
    let textures: Vec<_> = names.iter().map(String::as_str).zip(&images).collect();

    let mut read = |at: u8, textures| rig.color(&[(effect, Draw { textures, ..quad(&cover([at, 0, 0, 0], 0.0)) })]);
    for at in 0..names.len() as u8 {
        assert_eq!([read(at, &textures), read(at, &[])], [[at, 100, 0, 255], [255, 0, 255, 255]]);
    }
    assert_eq!(read(0, &textures[3..4]), [3, 100, 0, 255], "MainTex falls back to ModelTex0");
}

#[test]
fn bindings_without_a_set_or_shared_by_the_stages_still_draw() {
    let text = effect("", &["SpriteBorderBuf", "MainTex"], "SpriteBorder + texture(MainTex, Uv) + Color")
        .replace("set = 0, binding = 1", "binding = 0")
        .replace("set = 1, ", "")
        .replace("layout(location = 2) in", "layout(binding = 2) uniform sampler2D ModelTex1;\nlayout(location = 2) in")
        .replace("Color = InColor", "Color = textureLod(ModelTex1, InUv, 0.0)");
    let mut rig = Rig::new(&[("a.fofx", text)]);
    let (effect, corners) = (rig.load("a.fofx"), cover(BLACK, 0.0));
    let draw = Draw {
        textures: &[("MainTex", &solid([0, 20, 0, 255])), ("ModelTex1", &solid([0, 0, 30, 0]))],
        blocks: &[("SpriteBorderBuf", &blocks::vec4([level(10), 0.0, 0.0, 0.0]))],
        ..quad(&corners)
    };
    assert_eq!(rig.color(&[(effect, draw)]), [10, 20, 30, 255]);
}

#[test]
fn a_float_target_and_its_depth_can_be_read_by_a_later_draw_but_not_by_their_own() {
    let read = "vec4(texture(MainTex, Uv).r / 20.0, texture(BackgroundTex, Uv).r, 0.0, 1.0)";
    let mut rig = Rig::new(&[
        ("bright.fofx", effect("", &[], "vec4(4, 0, 0, 1)")),
        ("read.fofx", effect("", &["MainTex", "BackgroundTex"], read)),
    ]);
    let (bright, read, corners) = (rig.load("bright.fofx"), rig.load("read.fofx"), cover(BLACK, 2.0));
    let format = TargetFormat { color: wgpu::TextureFormat::Rgba16Float, ..Default::default() };
    let float = Target::new(&GPU, [SIDE; 2], format).unwrap();
    let draw = Draw {
        textures: &[("MainTex", &float.color), ("BackgroundTex", float.depth.as_ref().unwrap())],
        ..quad(&corners)
    };

    let mut canvas = rig.renderer.begin(&float, Some([0.0; 4]));
    canvas.draw(rig.runtime.effect(bright), &quad(&corners)).unwrap();
    assert!(matches!(canvas.draw(rig.runtime.effect(read), &draw), Err(Error::ReadsItsTarget { .. })));
    // 4 / 20, and `z` = 2 in a range of 10 to -10.
    assert_eq!(rig.color(&[(read, draw)]), [51, 102, 0, 255]);
}

#[test]
fn only_primitives_have_a_topology() {
    let mut rig = Rig::new(&[("primitive.fofx", plain("")), ("sprite.fofx", plain(""))]);
    let (primitive, sprite) =
        (rig.runtime.load_effect(Usage::Primitive, "primitive.fofx").unwrap(), rig.load("sprite.fofx"));
    let mut lit = |effect, topology, points: &[[f32; 2]]| {
        let vertices: Vec<_> =
            points.iter().map(|&[x, y]| Vertex2D { position: [x, y, 0.0], color: RED, ..Default::default() }).collect();
        let geometry = Geometry::new(&vertices, &[0, 1, 2, 3][..points.len()]);
        let draw = Draw { variant: Variant { topology, ..Default::default() }, ..Draw::new(geometry) };
        rig.frame(BLACK, &[(effect, draw)]).unwrap().iter().filter(|pixel| **pixel == RED).count()
    };
    // Along the top row and back along the bottom one, by way of a column that is off the target or on it.
    let around = |x| [[-1.0, 0.5], [x, 0.5], [x, 3.5], [-1.0, 3.5]];
    assert_eq!(lit(primitive, Topology::PointList, &around(1.5)), 2);
    assert_eq!(lit(primitive, Topology::LineList, &around(5.0)), 8);
    assert_eq!(lit(primitive, Topology::LineStrip, &[[0.5, 5.0], [0.5, -1.0], [2.5, -1.0], [2.5, 5.0]]), 8);
    let strip = [[0.0, 0.0], [0.0, 4.0], [4.2, 0.0], [4.2, 4.0]];
    assert_eq!(lit(primitive, Topology::TriangleStrip, &strip), 16);
    assert_eq!(lit(primitive, Topology::TriangleList, &strip), 10);
    assert_eq!(lit(sprite, Topology::TriangleStrip, &strip), 10);
}
