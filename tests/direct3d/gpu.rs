//! Draws one seeded scene with any pair of SPIR-V stages, on Vulkan.

// Only an unchecked module reaches the driver as it is.
#![allow(unsafe_code)]

use std::sync::LazyLock;

use wgpu::util::DeviceExt;
use wgpu::*;

pub const SIZE: u32 = 64;
/// Each round has other vertices and uniforms, so that branches go both ways.
pub const ROUNDS: u64 = 3;
const VERTICES: u32 = 36;
const ATTRIBUTES: u64 = 9;
const TEXTURE_SIZE: u32 = 16;

pub type Pixel = [f32; 4];
pub const UNDRAWN: Pixel = [-77.0; 4];

/// The module binds its resources from 0, in set 0 for a vertex stage and set 1 for a fragment stage.
#[derive(Clone)]
pub struct Stage {
    pub spirv: Vec<u32>,
    pub bindings: Vec<Bound>,
    /// For each input location, which of the engine's attributes feeds it.
    pub attributes: Vec<(u32, u32)>,
}

#[derive(Clone)]
pub enum Bound {
    /// Its registers in each round.
    Buffer(Vec<Vec<[f32; 4]>>),
    /// Each slot has its own picture, and neighbouring slots wrap differently.
    Texture(u32),
    Sampler(u32),
}

static GPU: LazyLock<(Device, Queue)> = LazyLock::new(|| {
    let (backends, flags) = (Backends::VULKAN, InstanceFlags::empty());
    let instance =
        Instance::new(InstanceDescriptor { backends, flags, ..InstanceDescriptor::new_without_display_handle() });
    let options = RequestAdapterOptions { force_fallback_adapter: true, ..Default::default() };
    let adapter = pollster::block_on(instance.request_adapter(&options));
    let adapter = adapter.expect("these tests draw on lavapipe: install mesa-vulkan-drivers and libvulkan1");
    let wanted = DeviceDescriptor { required_features: Features::PASSTHROUGH_SHADERS, ..Default::default() };
    pollster::block_on(adapter.request_device(&wanted)).unwrap()
});

/// What the engine's block of that name holds in each round.
pub fn block(name: &str) -> Vec<Vec<[f32; 4]>> {
    let round = |round| {
        let mut random = fastrand::Rng::with_seed(name.bytes().fold(round, |seed, byte| seed * 3 + u64::from(byte)));
        let mut registers: Vec<[f32; 4]> = (0..256).map(|_| std::array::from_fn(|_| random.f32())).collect();
        let near_identity = |rows: &mut [[f32; 4]]| {
            for (index, row) in rows.iter_mut().enumerate() {
                *row = row.map(|value| value / 16.0);
                row[index % 4] += 1.0;
            }
        };
        match name {
            "ProjBuf" => {
                near_identity(&mut registers[..4]);
                // Any depth stays in view.
                (0..4).for_each(|row| registers[row][2] = if row == 3 { 0.2 } else { 0.005 });
            }
            "ModelBuf" => near_identity(&mut registers[2..]),
            "MainTexBuf" => registers[0] = [1, 1, -1, -1].map(|power| (TEXTURE_SIZE as f32).powi(power)),
            "SpriteBorderBuf" => registers[0] = [0.1, 0.15, 0.9, 0.8],
            _ => {}
        }
        registers
    };
    (0..ROUNDS).map(round).collect()
}

/// The rows of every round's picture, one after another.
pub fn draw(vertex: &Stage, fragment: &Stage) -> Vec<Pixel> {
    let (device, queue) = &*GPU;
    let layouts = [layout(vertex, ShaderStages::VERTEX), layout(fragment, ShaderStages::FRAGMENT)];
    let pipeline = pipeline(vertex, fragment, &layouts);
    let target = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
    let target = device.create_texture(&square(SIZE, TextureFormat::Rgba32Float, target));
    let picture_len = u64::from(SIZE * SIZE) * size_of::<Pixel>() as u64;
    let usage = BufferUsages::COPY_DST | BufferUsages::MAP_READ;
    let pictures = BufferDescriptor { label: None, size: picture_len * ROUNDS, usage, mapped_at_creation: false };
    let pictures = device.create_buffer(&pictures);

    let mut encoder = device.create_command_encoder(&Default::default());
    for round in 0..ROUNDS {
        let [r, g, b, a] = UNDRAWN.map(f64::from);
        let attachment = RenderPassColorAttachment {
            view: &target.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: Operations { load: LoadOp::Clear(Color { r, g, b, a }), store: StoreOp::Store },
        };
        let mut pass = encoder
            .begin_render_pass(&RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() });
        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &group(vertex, &layouts[0], round), &[]);
        pass.set_bind_group(1, &group(fragment, &layouts[1], round), &[]);
        pass.set_vertex_buffer(0, buffer(&vertices(round), BufferUsages::VERTEX).slice(..));
        pass.draw(0..VERTICES, 0..1);
        drop(pass);
        let bytes_per_row = Some(SIZE * size_of::<Pixel>() as u32);
        let layout = TexelCopyBufferLayout { offset: round * picture_len, bytes_per_row, rows_per_image: None };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            TexelCopyBufferInfo { buffer: &pictures, layout },
            target.size(),
        );
    }
    queue.submit([encoder.finish()]);
    let (sender, mapped) = std::sync::mpsc::channel();
    pictures.map_async(MapMode::Read, .., move |result| sender.send(result).unwrap());
    device.poll(PollType::wait_indefinitely()).unwrap();
    mapped.recv().unwrap().unwrap();
    bytemuck::pod_collect_to_vec(&pictures.get_mapped_range(..).unwrap())
}

fn vertices(round: u64) -> Vec<[f32; 4]> {
    let mut random = fastrand::Rng::with_seed(round);
    let attribute = |index: u64| {
        let (least, most) = match index % ATTRIBUTES {
            0 => (-1.0, 1.0), // The position.
            3 => (-1.0, 1.0), // A sprite's egg flags.
            6 => (-0.1, 0.6), // Bone weights.
            7 => (0.0, 53.9), // Bone indices.
            _ => (-0.1, 1.1),
        };
        std::array::from_fn(|_| least + (most - least) * random.f32())
    };
    (0..u64::from(VERTICES) * ATTRIBUTES).map(attribute).collect()
}

fn pipeline(vertex: &Stage, fragment: &Stage, layouts: &[BindGroupLayout; 2]) -> RenderPipeline {
    let device = &GPU.0;
    let module = |stage: &Stage| {
        let entry_points = vec![PassthroughShaderEntryPoint { name: "main".into(), workgroup_size: (0, 0, 0) }].into();
        let module = ShaderModuleDescriptorPassthrough {
            spirv: Some(stage.spirv.as_slice().into()),
            entry_points,
            ..Default::default()
        };
        // SAFETY: it comes from glslang or has passed spirv-val, and its bindings are those of the layout.
        unsafe { device.create_shader_module_passthrough(module) }
    };
    let attribute = |&(shader_location, attribute): &(u32, u32)| VertexAttribute {
        format: VertexFormat::Float32x4,
        offset: 16 * u64::from(attribute),
        shader_location,
    };
    let attributes: Vec<_> = vertex.attributes.iter().map(attribute).collect();
    let layout = PipelineLayoutDescriptor { bind_group_layouts: &layouts.each_ref().map(Some), ..Default::default() };
    device.create_render_pipeline(&RenderPipelineDescriptor {
        label: None,
        layout: Some(&device.create_pipeline_layout(&layout)),
        vertex: VertexState {
            module: &module(vertex),
            entry_point: Some("main"),
            compilation_options: Default::default(),
            buffers: &[Some(VertexBufferLayout {
                array_stride: 16 * ATTRIBUTES,
                step_mode: VertexStepMode::Vertex,
                attributes: &attributes,
            })],
        },
        fragment: Some(FragmentState {
            module: &module(fragment),
            entry_point: Some("main"),
            compilation_options: Default::default(),
            targets: &[Some(TextureFormat::Rgba32Float.into())],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn layout(stage: &Stage, visibility: ShaderStages) -> BindGroupLayout {
    let entry = |(binding, bound): (u32, &Bound)| {
        let ty = match bound {
            Bound::Buffer(_) => BindingType::Buffer {
                ty: BufferBindingType::Uniform,
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            Bound::Texture(_) => BindingType::Texture {
                sample_type: Default::default(),
                view_dimension: TextureViewDimension::D2,
                multisampled: false,
            },
            Bound::Sampler(_) => BindingType::Sampler(SamplerBindingType::Filtering),
        };
        BindGroupLayoutEntry { binding, visibility, ty, count: None }
    };
    let entries: Vec<_> = (0..).zip(&stage.bindings).map(entry).collect();
    GPU.0.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries: &entries })
}

fn group(stage: &Stage, layout: &BindGroupLayout, round: u64) -> BindGroup {
    enum Made {
        Buffer(Buffer),
        Texture(TextureView),
        Sampler(Sampler),
    }
    let (device, queue) = &*GPU;
    let make = |bound: &Bound| match *bound {
        Bound::Buffer(ref rounds) => Made::Buffer(buffer(&rounds[round as usize], BufferUsages::UNIFORM)),
        Bound::Texture(slot) => {
            let mut texels = vec![0; (4 * TEXTURE_SIZE * TEXTURE_SIZE) as usize];
            fastrand::Rng::with_seed(round * 100 + u64::from(slot)).fill(&mut texels);
            let shape = square(TEXTURE_SIZE, TextureFormat::Rgba8Unorm, TextureUsages::TEXTURE_BINDING);
            let texture = device.create_texture_with_data(queue, &shape, Default::default(), &texels);
            Made::Texture(texture.create_view(&Default::default()))
        }
        Bound::Sampler(slot) => {
            let wrap = [AddressMode::Repeat, AddressMode::ClampToEdge, AddressMode::MirrorRepeat][slot as usize % 3];
            let sampler = SamplerDescriptor { address_mode_u: wrap, address_mode_v: wrap, ..Default::default() };
            Made::Sampler(device.create_sampler(&sampler))
        }
    };
    let made: Vec<_> = stage.bindings.iter().map(make).collect();
    let resources = made.iter().map(|made| match made {
        Made::Buffer(buffer) => buffer.as_entire_binding(),
        Made::Texture(view) => BindingResource::TextureView(view),
        Made::Sampler(sampler) => BindingResource::Sampler(sampler),
    });
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&BindGroupDescriptor { label: None, layout, entries: &entries })
}

fn buffer(registers: &[[f32; 4]], usage: BufferUsages) -> Buffer {
    GPU.0.create_buffer_init(&util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(registers),
        usage,
    })
}

fn square(side: u32, format: TextureFormat, usage: TextureUsages) -> TextureDescriptor<'static> {
    TextureDescriptor {
        label: None,
        size: Extent3d { width: side, height: side, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}
