//! Holds a frame's recorded draws, and hands them to the GPU with one upload for each kind of data.

use std::ops::Range;

use fofx_format::StageKind;
use fofx_format::engine::MAX_BLOCKS_PER_STAGE;
use wgpu::BufferUsages;

use crate::bind::BindGroups;
use crate::shader::{BlockSizes, block_group, sampler_group};
use crate::{Canvas, Error, Filter, Gpu, Mesh, Target, Texture, VertexKind};

/// What the engine binds where a draw gives no texture.
const PLACEHOLDER: [u8; 4] = [255, 0, 255, 255];

pub struct Renderer {
    pub(crate) gpu: Gpu,
    pub(crate) placeholder: Texture,
    pub(crate) groups: BindGroups,
    pub(crate) frame: Frame,
}

/// What a submission cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Submitted {
    pub draw_calls: usize,
    pub uniform_bytes: usize,
}

#[derive(Default)]
pub(crate) struct Frame {
    /// Each target that was begun, its clear colour, and the index of its first command.
    targets: Vec<(Target, Option<[f32; 4]>, usize)>,
    pub commands: Vec<Command>,
    pub uniforms: Stream,
    /// One for each `VertexKind`.
    pub vertices: [Stream; 2],
    pub indices: Stream,
    pub instances: Stream,
}

pub(crate) type BlockOffsets = [u32; MAX_BLOCKS_PER_STAGE];

pub(crate) enum Command {
    Pipeline(wgpu::RenderPipeline),
    Samplers(StageKind, wgpu::BindGroup),
    Blocks(StageKind, BlockSizes, BlockOffsets),
    Streamed(VertexKind),
    Mesh(Mesh),
    /// Where the instances start in their stream.
    Instances(u64),
    Scissor([u32; 4]),
    Draw {
        indices: Range<u32>,
        instances: u32,
    },
}

/// Bytes that are gathered during a frame, and the buffer that receives them.
#[derive(Default)]
pub(crate) struct Stream {
    pub bytes: Vec<u8>,
    buffer: Option<wgpu::Buffer>,
}

impl Renderer {
    pub fn new(gpu: &Gpu) -> Renderer {
        let placeholder = Texture::from_rgba(gpu, [1, 1], &PLACEHOLDER, Filter::Nearest);
        let placeholder = placeholder.expect("every device can hold one pixel");
        Renderer { gpu: gpu.clone(), placeholder, groups: BindGroups::default(), frame: Frame::default() }
    }

    /// Starts drawing to `target`. With `clear`, its colour is set to that and its depth to the far plane.
    pub fn begin<'a>(&'a mut self, target: &'a Target, clear: Option<[f32; 4]>) -> Canvas<'a> {
        self.frame.targets.push((target.clone(), clear, self.frame.commands.len()));
        Canvas::new(self, target)
    }

    /// Sends all that was drawn since the last call, in order. It does not wait for the GPU.
    pub fn submit(&mut self) -> Result<Submitted, Error> {
        let Renderer { gpu, groups, frame, .. } = self;
        let draw_calls = frame.commands.iter().filter(|command| matches!(command, Command::Draw { .. })).count();
        let submitted = Submitted { draw_calls, uniform_bytes: frame.uniforms.bytes.len() };
        let outcome = gpu.checked(|| "a frame".to_owned(), || frame.submit(gpu, groups));
        if outcome.is_err() {
            // A buffer that the device refused would fail every later frame too.
            *frame = Frame::default();
        }
        groups.release_dropped_textures();
        outcome.map(|()| submitted)
    }
}

impl Frame {
    fn submit(&mut self, gpu: &Gpu, groups: &mut BindGroups) {
        self.uniforms.upload(gpu, BufferUsages::UNIFORM);
        self.indices.upload(gpu, BufferUsages::INDEX);
        for stream in self.vertices.iter_mut().chain([&mut self.instances]) {
            stream.upload(gpu, BufferUsages::VERTEX);
        }
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        for (index, (target, clear, first)) in self.targets.iter().enumerate() {
            let end = self.targets.get(index + 1).map_or(self.commands.len(), |&(.., next)| next);
            let mut pass = begin_pass(&mut encoder, target, *clear);
            for command in &self.commands[*first..end] {
                self.encode(gpu, groups, &mut pass, command);
            }
        }
        gpu.queue.submit([encoder.finish()]);
        self.targets.clear();
        self.commands.clear();
    }

    fn encode(&self, gpu: &Gpu, groups: &mut BindGroups, pass: &mut wgpu::RenderPass, command: &Command) {
        let mut set_geometry = |vertices: &wgpu::Buffer, indices: &wgpu::Buffer| {
            pass.set_vertex_buffer(0, vertices.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        };
        match command {
            Command::Streamed(kind) => set_geometry(self.vertices[*kind as usize].buffer(), self.indices.buffer()),
            Command::Mesh(mesh) => set_geometry(&mesh.vertices, &mesh.indices),
            Command::Pipeline(pipeline) => pass.set_pipeline(pipeline),
            Command::Samplers(stage, group) => pass.set_bind_group(sampler_group(*stage), group, &[]),
            Command::Blocks(stage, sizes, offsets) => {
                let group = groups.blocks(gpu, *stage, *sizes, self.uniforms.buffer());
                let count = sizes.iter().filter(|&&size| size > 0).count();
                pass.set_bind_group(block_group(*stage), group, &offsets[..count]);
            }
            Command::Instances(start) => pass.set_vertex_buffer(1, self.instances.buffer().slice(*start..)),
            &Command::Scissor([x, y, width, height]) => pass.set_scissor_rect(x, y, width, height),
            Command::Draw { indices, instances } => pass.draw_indexed(indices.clone(), 0, 0..*instances),
        }
    }
}

fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    target: &Target,
    clear: Option<[f32; 4]>,
) -> wgpu::RenderPass<'a> {
    fn operations<T>(clear: Option<T>) -> wgpu::Operations<T> {
        wgpu::Operations { load: clear.map_or(wgpu::LoadOp::Load, wgpu::LoadOp::Clear), store: wgpu::StoreOp::Store }
    }
    let color = clear.map(|color| color.map(f64::from)).map(|[r, g, b, a]| wgpu::Color { r, g, b, a });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: target.color.view(),
            depth_slice: None,
            resolve_target: None,
            ops: operations(color),
        })],
        depth_stencil_attachment: target.depth.as_ref().map(|depth| wgpu::RenderPassDepthStencilAttachment {
            view: depth.view(),
            depth_ops: Some(operations(clear.map(|_| 1.0))),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

impl Stream {
    fn upload(&mut self, gpu: &Gpu, usage: BufferUsages) {
        if self.bytes.is_empty() {
            return;
        }
        self.bytes.resize(self.bytes.len().next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT as usize), 0);
        let length = self.bytes.len() as u64;
        self.buffer.take_if(|buffer| buffer.size() < length);
        let buffer = self.buffer.get_or_insert_with(|| gpu.buffer(length.next_power_of_two(), usage));
        gpu.queue.write_buffer(buffer, 0, &self.bytes);
        self.bytes.clear();
    }

    fn buffer(&self) -> &wgpu::Buffer {
        self.buffer.as_ref().expect("a command refers only to a stream that was written")
    }
}
