//! Draws that share work give the pixels of separate draws.

use fofx_runtime::*;

use crate::rig::*;

fn pixel(at: u32, color: [u8; 4]) -> [Vertex2D; 4] {
    let (x, y) = ((at % SIDE) as f32, (at / SIDE) as f32);
    Vertex2D::quad([x, y, x + 1.0, y + 1.0], [0.0; 4], color)
}

#[test]
fn neighbours_that_differ_only_in_geometry_are_one_call() {
    let mut rig = Rig::new(&[("a.fofx", effect("", &["SpriteBorderBuf"], "Color + SpriteBorder"))]);
    let effect = rig.load("a.fofx");
    let mut canvas = rig.renderer.begin(&rig.target, Some([0.0; 4]));
    for at in 0..16 {
        let blue = blocks::vec4([0.0, 0.0, f32::from(at >= 10), 0.0]);
        let corners = pixel(at, [at as u8, 0, 0, 255]);
        canvas
            .draw(rig.runtime.effect(effect), &Draw { blocks: &[("SpriteBorderBuf", &blue)], ..quad(&corners) })
            .unwrap();
    }
    assert_eq!(rig.renderer.submit().unwrap().draw_calls, 2);
    assert_eq!(rig.pixels(), (0..16).map(|at| [at, 0, if at >= 10 { 255 } else { 0 }, 255]).collect::<Vec<_>>());
}

#[test]
fn any_mix_of_draws_in_one_frame_equals_a_frame_for_each() {
    let sum = "Color * 0.5 + SpriteBorder + texture(MainTex, Uv) * 0.25";
    let mut rig = Rig::new(&[
        ("a.fofx", effect("", &["SpriteBorderBuf", "MainTex"], sum)),
        ("b.fofx", effect("Passes = 2\nBlendFunc_Pass2 = DstColor Zero", &["EggBuf"], "Color + EggData[0]")),
        ("c.fofx", plain("Passes = 2\nDepthFunc = LessEqual")),
    ]);
    let effects =
        [rig.load("a.fofx"), rig.load("b.fofx"), rig.runtime.load_effect(Usage::Primitive, "c.fofx").unwrap()];
    let images = [solid(RED), solid(GREEN)];
    let mesh = Mesh::new(&GPU, &cover([9, 90, 200, 60], 0.0), &QUAD_INDICES).unwrap();
    let values = [Vec::new(), blocks::vec4([0.1, 0.0, 0.2, 0.0]), blocks::egg([[0.1, 0.0, 0.2, 0.0]; 2], 0.5)];

    for seed in 0..20 {
        let pictures = [false, true].map(|is_separate| {
            let mut random = fastrand::Rng::with_seed(seed);
            rig.frame(BLUE, &[]).unwrap();
            for _ in 0..if is_separate { 60 } else { 1 } {
                let mut canvas = rig.renderer.begin(&rig.target, None);
                for _ in 0..if is_separate { 1 } else { 60 } {
                    let corners = pixel(random.u32(..16), std::array::from_fn(|_| random.u8(..)));
                    let geometry = match random.u8(..5) {
                        0 => Geometry::Mesh { mesh: &mesh, indices: [0..3, 3..6, 0..6][random.usize(..3)].clone() },
                        _ => Geometry::new(&corners, &QUAD_INDICES[..random.usize(3..=6)]),
                    };
                    let value = &values[random.usize(..3)][..];
                    let topology = [Topology::TriangleList, Topology::TriangleStrip][random.usize(..2)];
                    let draw = Draw {
                        textures: &[("MainTex", &images[random.usize(..2)])],
                        blocks: &[("SpriteBorderBuf", value), ("EggBuf", value)],
                        variant: Variant { topology, ..Default::default() },
                        disabled_passes: &[2][..random.usize(..2)],
                        ..Draw::new(geometry)
                    };
                    canvas.draw(rig.runtime.effect(effects[random.usize(..3)]), &draw).unwrap();
                }
                rig.renderer.submit().unwrap();
            }
            rig.pixels()
        });
        assert_eq!(pictures[0], pictures[1], "seed {seed}");
    }
}

#[test]
fn instances_feed_the_inputs_that_the_usage_leaves_free() {
    let project = project_of(&[("a.fofx", model_effect("", "In6").replace("vec4(In0, 1.0)", "vec4(In0 + In4, 1.0)"))]);
    let baked = Baked::load(&bake(&project, "wgsl"), "a.fofx", Limits::default()).unwrap();
    let attributes = wgpu::vertex_attr_array![4 => Float32x3, 6 => Float32x4].to_vec();
    let unused = [5, 7, 8].map(|shader_location| wgpu::VertexAttribute { shader_location, ..attributes[0] });
    let layout = InstanceLayout { stride: 28, attributes: [&attributes[..], &unused].concat() };
    let effect = Effect::new(Program::new(&GPU, &baked, Usage::QuadSprite).unwrap().instanced(layout));
    let mut rig = Rig::over(project, Folders::default());

    let instances: [[f32; 7]; 2] = [[1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0], [3.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0]];
    let (instances, corners) = (bytemuck::cast_slice(&instances), pixel(0, BLACK));
    let mut canvas = rig.renderer.begin(&rig.target, Some([0.0, 0.0, 0.0, 1.0]));
    canvas.draw(&effect, &Draw { instances, ..quad(&corners) }).unwrap();
    let cut = canvas.draw(&effect, &Draw { instances: &instances[1..], ..quad(&corners) });
    assert!(matches!(cut, Err(Error::WrongInstances { stride: 28, given: 55, .. })));
    assert_eq!(rig.renderer.submit().unwrap().draw_calls, 1);
    assert_eq!(rig.pixels()[..4], [BLACK, RED, BLACK, GREEN]);
}

#[test]
fn a_scissor_confines_draws_and_bad_geometry_is_refused() {
    let mut rig = Rig::new(&[("a.fofx", plain(""))]);
    let (id, corners) = (rig.load("a.fofx"), cover(RED, 0.0));
    let (effect, mesh) = (rig.runtime.effect(id), Mesh::new(&GPU, &corners, &QUAD_INDICES).unwrap());
    let mut canvas = rig.renderer.begin(&rig.target, Some([0.0, 0.0, 0.0, 1.0]));
    canvas.set_scissor(Some([2, 0, 900, 1]));
    canvas.draw(effect, &Draw::new(mesh.whole())).unwrap();
    canvas.set_scissor(None);
    canvas.draw(effect, &quad(&pixel(0, GREEN))).unwrap();

    let mut draw = |geometry| canvas.draw(effect, &Draw::new(geometry));
    assert_eq!(draw(Geometry::new::<Vertex2D>(&[], &[])), Ok(()));
    assert_eq!(draw(Geometry::new(&corners, &[0, 1, 4])), Err(Error::IndexOutOfRange { index: 4, count: 4 }));
    assert_eq!(draw(Geometry::Mesh { mesh: &mesh, indices: 3..9 }), Err(Error::IndexOutOfRange { index: 8, count: 6 }));
    rig.renderer.submit().unwrap();
    assert_eq!(rig.pixels()[..8], [GREEN, BLACK, RED, RED, BLACK, BLACK, BLACK, BLACK]);
}

#[test]
fn geometry_that_is_too_large_for_the_device_is_an_error_and_later_frames_draw() {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let required_limits = wgpu::Limits { max_buffer_size: 1 << 20, ..adapter.limits() };
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    let gpu = Gpu { device, queue };
    let (small, large) = (cover(RED, 0.0), cover(GREEN, 0.0).repeat(10_000));
    assert!(matches!(Mesh::new(&gpu, &large, &QUAD_INDICES), Err(Error::Gpu { .. })));

    let project = project_of(&[("a.fofx", plain(""))]);
    let mut runtime = Runtime::new(&gpu, Config::default(), bake(&project, "wgsl"));
    let effect = runtime.load_effect(Usage::QuadSprite, "a.fofx").unwrap();
    let (mut renderer, target) = (Renderer::new(&gpu), Target::new(&gpu, [SIDE; 2], TargetFormat::default()).unwrap());
    let mut frame = |vertices: &[Vertex2D]| {
        let draw = Draw::new(Geometry::new(vertices, &QUAD_INDICES));
        renderer.begin(&target, None).draw(runtime.effect(effect), &draw).unwrap();
        renderer.submit()
    };
    assert!(matches!(frame(&large), Err(Error::Gpu { .. })));
    frame(&small).unwrap();
    assert_eq!(target.color.read(&gpu).unwrap()[..4], RED);
}
