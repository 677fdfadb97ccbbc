//! What materials draw, in the engine's way and in our runtime's.

use fofx_runtime::definition::{Group, Material, MaterialDraw};
use fofx_runtime::glam::{Mat4, Vec3, Vec4, Vec4Swizzles, vec3, vec4};
use fofx_runtime::*;

use crate::formulas::Image;
use crate::screen::*;
use crate::support::Project;
use crate::{SPRITE, baked, example};

fn load(project: &Project, name: &str) -> Material {
    Material::load(&GPU, &runtime_folder(project), &format!("{name}.runtime.fofx"), FLAT).unwrap()
}

fn frame(material: &Material) -> Group {
    let mut frame = material.group("Frame").unwrap();
    frame.set("ViewProj", &pixel_projection(SIZE, 1.0).to_cols_array()).unwrap();
    frame.set_texture("Image", &upload(&scene())).unwrap();
    frame
}

fn render(draw: impl FnOnce(&mut Canvas)) -> (Image, Submitted) {
    let (target, mut renderer) = (Target::new(&GPU, SIZE, FLAT).unwrap(), Renderer::new(&GPU));
    draw(&mut renderer.begin(&target, Some([0.0, 0.0, 0.0, 1.0])));
    let submitted = renderer.submit().unwrap();
    (read(&target), submitted)
}

/// Overlapping, translucent sprites, whose picture depends on their order. `pick` chooses each one's material.
fn sprites<'a>(count: usize, instancing: bool, pick: impl Fn(usize) -> &'a Material) -> (Image, Submitted) {
    let (frame, mut instance) = (frame(pick(0)), pick(0).group("Instance").unwrap());
    let corners = Vertex2D::quad([0.0, 0.0, 24.0, 24.0], [0.0, 0.0, 1.0, 1.0], [255; 4]);
    let mut random = fastrand::Rng::with_seed(7);
    render(|canvas| {
        for index in 0..count {
            instance.set("Offset", &[random.f32() * 72.0, random.f32() * 40.0]).unwrap();
            instance.set("Strength", &[random.f32()]).unwrap();
            let groups = [&frame, &instance];
            let draw =
                MaterialDraw { instancing, ..MaterialDraw::new(Geometry::new(&corners, &QUAD_INDICES), &groups) };
            canvas.draw_material(pick(index), &draw).unwrap();
        }
    })
}

#[test]
fn instanced_and_separate_draws_give_the_same_pixels() {
    let project = baked(&SPRITE);
    let (red, added) = (load(&project, "Sprite_Red"), load(&project, "Sprite_Added"));
    let [(joined, once), (separate, each)] = [true, false].map(|instancing| sprites(200, instancing, |_| &red));
    assert_eq!((once.draw_calls, each.draw_calls), (1, 200));
    assert_eq!(joined.texels, separate.texels);
    assert!(distance(&joined, |_| Vec3::ZERO) > 100.0);
    assert_eq!(each.uniform_bytes, once.uniform_bytes, "the draws share each group's buffer");

    // Only neighbours join, so the order holds.
    let mixed = |instancing| sprites(200, instancing, |index| if index / 50 % 2 == 0 { &red } else { &added });
    let [(joined, runs), (separate, _)] = [true, false].map(mixed);
    assert_eq!((runs.draw_calls, joined.texels), (4, separate.texels));
}

#[test]
fn a_change_outside_the_instance_group_starts_a_new_draw_call() {
    let project = baked(&SPRITE);
    let material = load(&project, "Sprite_Red");
    let (mut frame, mut look) = (frame(&material), material.group("Look").unwrap());
    let mut instance = material.group("Instance").unwrap();
    let quad = |width: f32| {
        Mesh::new(&GPU, &Vertex2D::quad([0.0, 0.0, width, 64.0], [0.0; 4], [255; 4]), &QUAD_INDICES).unwrap()
    };
    let (wide, narrow) = (quad(12.0), quad(6.0));
    let flat = |value: f32| upload(&Image::new([1, 1], |_| vec4(value, value, value, 1.0)));
    let (picture, submitted) = render(|canvas| {
        for column in 0..8 {
            match column {
                0 => frame.set_texture("Image", &flat(1.0)).unwrap(),
                2 => look.set("Tint", &[0.0, 1.0, 0.0]).unwrap(),
                4 => frame.set_texture("Image", &flat(0.4)).unwrap(),
                7 => canvas.set_scissor(Some([0, 0, 1, 1])),
                _ => {}
            }
            instance.set("Offset", &[column as f32 * 12.0, 0.0]).unwrap();
            let mesh = if column < 6 { &wide } else { &narrow };
            canvas.draw_material(&material, &MaterialDraw::new(mesh.whole(), &[&instance, &look, &frame])).unwrap();
        }
    });
    assert_eq!(submitted.draw_calls, 5);
    assert_close("columns", &picture, |uv| match uv.x * 8.0 {
        ..2.0 => Vec3::X,
        ..4.0 => Vec3::Y,
        ..6.5 => Vec3::Y * 0.4,
        _ => Vec3::ZERO,
    });
}

const TWO_PASSES: &str = "[Effect]\nImplements = Sprite\nPasses = 2\nBlendFunc = One Zero\nBlendFunc_Pass2 = One One\n\
    [Bind]\nTransform = mat4 ViewProj\nShift = vec2 Offset\nInk = vec3 Tint * Strength * 0.5\nUnused = texture Image\n\
    [Bind Pass2]\nInk = vec3 0 0 0.25\n\
    [ShaderCommon]\nvec4 neverCalled() { return texture(Unused, vec2(0.0)) * Transform[0]; }\n\
    [VertexShader]\nlayout(location = 0) in vec3 InPosition;\n\
    void main() { gl_Position = Transform * vec4(InPosition.xy + Shift, 0.0, 1.0); }\n\
    [FragmentShader]\nlayout(location = 0) out vec4 FragColor;\nvoid main() { FragColor = vec4(Ink, 1.0); }";

#[test]
fn passes_have_their_own_bindings_and_state_and_keep_their_order() {
    let project = baked(&[SPRITE[0], ("Tinted.foimpl", TWO_PASSES)]);
    assert_close("engine", &flush(&engine_effect(&project, "Sprite_Red.fofx")), |_| vec3(0.5, 0.0, 0.25));
    let material = load(&project, "Sprite_Red");
    let (picture, submitted) = sprites(30, true, |_| &material);
    assert_eq!(submitted.draw_calls, 60);
    assert!(picture.texels.iter().any(|it| it.z > 0.2) && picture.texels.iter().all(|it| it.z < 0.3));
}

#[test]
fn a_plain_effect_is_fed_from_the_inputs_that_name_its_resources() {
    let plain = "[Effect]\nBlendFunc = One Zero\n[VertexShader]\n\
        layout(set = 0, binding = 7, std140) uniform ProjBuf { mat4 Matrix; } proj;\n\
        layout(location = 0) in vec3 InPosition;\nlayout(location = 2) in vec2 InTexCoord;\nlayout(location = 0) out vec2 Uv;\n\
        void main(void) { Uv = InTexCoord; gl_Position = proj.Matrix * vec4(InPosition, 1.0); }\n[FragmentShader]\n\
        layout(set = 1, binding = 0) uniform sampler2D MainTex;\n\
        layout(set = 0, binding = 2, std140) uniform EggBuf\n{\n vec4 EggData[3];\n};\n\
        layout(location = 0) in vec2 Uv;\nlayout(location = 0) out vec4 FragColor;\n\
        void main(void) { FragColor = texture(MainTex, Uv).bgra + EggData[1]; }";
    let contract = SPRITE[0].1.replace("= Tinted", "= Plain Tinted");
    let project = baked(&[("Sprite.fodef", &*contract), SPRITE[1], ("Plain.fofx", plain)]);
    let (scene, effect) = (scene(), engine_effect(&project, "Sprite_Red.fofx"));
    assert_close("engine", &flush(&effect), |uv| scene.nearest(uv).zyx());
    assert!(effect.program().uses("ScriptValueBuf"), "the setters would throw without it");

    let material = load(&project, "Sprite_Red");
    let corners = Vertex2D::quad([0.0, 0.0, 96.0, 64.0], [0.0, 0.0, 1.0, 1.0], [255; 4]);
    let draw = |canvas: &mut Canvas| {
        canvas
            .draw_material(&material, &MaterialDraw::new(Geometry::new(&corners, &QUAD_INDICES), &[&frame(&material)]))
            .unwrap();
    };
    assert_eq!(material.implementation(), "Plain");
    assert_close("runtime", &render(draw).0, |uv| scene.nearest(uv).zyx());
}

#[test]
fn wrong_names_and_groups_are_errors() {
    let project =
        baked(&[&SPRITE.map(|(name, text)| (name.to_owned(), text.to_owned()))[..], &example("bump")].concat());
    let (material, other) = (load(&project, "Sprite_Red"), load(&project, "Bump_Stone"));
    let mut look = material.group("Look").unwrap();
    assert_eq!(look.set("Tnit", &[0.0; 3]).unwrap_err().to_string(), r#"there is no input `Tnit`; there are ["Tint"]"#);
    assert!(matches!(look.set("Tint", &[0.0]), Err(Error::WrongLength { expected: 3, given: 1, .. })));
    assert!(matches!(material.group("Nope"), Err(Error::UnknownName { .. })));
    render(|canvas| {
        let drawn = canvas
            .draw_material(&material, &MaterialDraw::new(Geometry::new::<Vertex2D>(&[], &[]), &[&other.groups()[0]]));
        assert!(matches!(drawn, Err(Error::WrongGroup { .. })));
    });
}

fn device_with(textures: u32) -> Gpu {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let required_limits = wgpu::Limits { max_sampled_textures_per_shader_stage: textures, ..adapter.limits() };
    let (device, queue) =
        pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }))
            .unwrap();
    Gpu { device, queue }
}

#[test]
fn the_device_gets_the_best_implementation_that_it_can_run() {
    let project = baked(&example("bump"));
    let load = |gpu: &Gpu| Material::load(gpu, &runtime_folder(&project), "Bump_Stone.runtime.fofx", FLAT);
    assert_eq!(load(&GPU).unwrap().implementation(), "BumpParallax");
    let fallback = load(&device_with(1)).unwrap();
    let refused: Vec<_> = fallback.passed_over().iter().map(|(name, _)| name.as_str()).collect();
    assert_eq!((fallback.implementation(), &refused[..]), ("BumpTextured", &["BumpParallax", "BumpPlain"][..]));
    assert!(
        matches!(load(&device_with(0)), Err(Error::NothingFits { reasons, .. }) if reasons.contains("BumpTextured: "))
    );
}

#[test]
fn one_call_sequence_draws_each_bump_implementation() {
    let project = baked(&example("bump"));
    // A wall that leans away from the eye, with a flat relief that lies at the bottom of its depth.
    let (normal, tangent) = (vec3(0.6, 0.0, 0.8), vec3(0.8, 0.0, -0.6));
    let corners = Vertex2D::quad([0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 1.0, 1.0], [255; 4]).map(|flat| Vertex3D {
        position: flat.position,
        normal: normal.into(),
        uv: flat.uv,
        base_uv: flat.uv,
        tangent: tangent.into(),
        bitangent: [0.0, 1.0, 0.0],
        ..Default::default()
    });
    let ramp = Image::new(SIZE, |uv| (vec4(uv.x, 1.0, 0.0, 1.0) * 255.0).round() / 255.0);
    let lit = 0.3 + 0.7 * normal.z;
    for (name, light, shift) in [("BumpParallax", lit, 0.075), ("BumpPlain", lit, 0.0), ("BumpTextured", 1.0, 0.0)] {
        let (folder, path) = (runtime_folder(&project), "Bump_Stone.runtime.fofx");
        let material = Material::load_among(&GPU, &folder, path, FLAT, |it| it == name).unwrap();
        let [mut frame, mut look, mut instance] =
            ["Frame", "Material", "Instance"].map(|it| material.group(it).unwrap());
        frame
            .set("ViewProj", &(pixel_projection(SIZE, 10.0) * Mat4::from_scale(vec3(48.0, 32.0, 1.0))).to_cols_array())
            .unwrap();
        frame.set("LightDirection", &[0.0, 0.0, 2.0]).unwrap();
        look.set_texture("Diffuse", &upload(&ramp)).unwrap();
        look.set_texture("Relief", &upload(&Image::new([1, 1], |_| Vec4::new(0.5, 0.5, 1.0, 0.0)))).unwrap();
        look.set("Depth", &[0.1]).unwrap();
        instance.set("World", &Mat4::from_scale(Vec3::splat(2.0)).to_cols_array()).unwrap();
        let groups = [&frame, &look, &instance];
        let draw = MaterialDraw::new(Geometry::new(&corners, &QUAD_INDICES), &groups);
        let (picture, _) = render(|canvas| canvas.draw_material(&material, &draw).unwrap());
        assert_close(name, &picture, |uv| ramp.sample(uv + glam::vec2(shift, 0.0)).xyz() * light);
    }
}
