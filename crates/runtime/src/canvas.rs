//! Turns draws into commands. What did not change since the last draw is neither copied nor bound again, and
//! neighbouring draws that differ only in their geometry become one.

use std::ops::Range;

use bytemuck::{bytes_of, cast_slice};
use fofx_format::engine::MAX_SAMPLERS_PER_STAGE;
use fofx_format::{StageKind, Usage};
use glam::Mat4;

use crate::bind::unfilterable;
use crate::definition::Run;
use crate::program::Request;
use crate::renderer::{BlockOffsets, Command};
use crate::shader::{BlockSizes, Shader};
use crate::{Draw, Effect, Error, Geometry, Mesh, Program, Renderer, Target, TargetFormat, VertexKind, blocks};

/// Maps pixels, from the top left, to clip space. `z` runs from `-depth` (far) to `depth` (near).
pub fn pixel_projection([width, height]: [u32; 2], depth: f32) -> Mat4 {
    glam::camera::rh::proj::directx::orthographic(0.0, width as f32, height as f32, 0.0, -depth, depth)
}

/// The engine's depth range for a target, until a map sets its own.
const DEFAULT_DEPTH: f32 = 10.0;

/// Draws to one target. Nothing reaches the GPU before [`Renderer::submit`].
pub struct Canvas<'a> {
    /// What `ProjBuf` holds for the draws that follow. It starts as a [`pixel_projection`].
    pub projection: Mat4,
    pub(crate) renderer: &'a mut Renderer,
    pub(crate) run: Option<Run>,
    target: &'a Target,
    format: TargetFormat,
    uniform_alignment: usize,
    bound: Bound,
    /// The passes of the draw in hand, which are all checked before any is recorded.
    passes: Vec<ReadyPass>,
}

#[derive(Default)]
struct Bound {
    pipeline: Option<wgpu::RenderPipeline>,
    samplers: [Option<wgpu::BindGroup>; 2],
    blocks: [(BlockSizes, BlockOffsets); 2],
    streamed: Option<VertexKind>,
    mesh: Option<Mesh>,
}

struct ReadyPass {
    index: usize,
    pipeline: wgpu::RenderPipeline,
    samplers: [Option<wgpu::BindGroup>; 2],
}

impl<'a> Canvas<'a> {
    pub(crate) fn new(renderer: &'a mut Renderer, target: &'a Target) -> Canvas<'a> {
        Canvas {
            projection: pixel_projection(target.color.size(), DEFAULT_DEPTH),
            uniform_alignment: renderer.gpu.device.limits().min_uniform_buffer_offset_alignment as usize,
            renderer,
            run: None,
            target,
            format: target.format(),
            bound: Bound::default(),
            passes: Vec::new(),
        }
    }

    /// Confines the draws that follow to left, top, right and bottom, in pixels. `None` is the whole target.
    pub fn set_scissor(&mut self, area: Option<[u32; 4]>) {
        let [width, height] = self.target.color.size();
        let [left, top, right, bottom] = area.unwrap_or([0, 0, width, height]);
        let (right, bottom) = (right.min(width), bottom.min(height));
        let (left, top) = (left.min(right), top.min(bottom));
        self.renderer.frame.commands.push(Command::Scissor([left, top, right - left, bottom - top]));
    }

    /// Draws the geometry with each of the effect's passes in turn. After an error, no pass has been drawn.
    pub fn draw(&mut self, effect: &Effect, draw: &Draw) -> Result<(), Error> {
        let program = effect.program();
        let given = draw.geometry.kind();
        if given != VertexKind::of(program.usage()) {
            return Err(Error::WrongVertices { path: program.path().to_owned(), usage: program.usage(), given });
        }
        let instances = instance_count(program, draw)?;
        let has_geometry = draw.geometry.check()?;
        let shadow = program.state().shadow_pass.filter(|_| draw.disable_shadow);
        self.passes.clear();
        for (index, number) in (0..program.passes.len()).zip(1..) {
            if shadow != Some(number) && !draw.disabled_passes.contains(&number) {
                let pass = self.prepare_pass(program, index, draw)?;
                self.passes.push(pass);
            }
        }
        if !has_geometry || instances == 0 {
            return Ok(());
        }

        let indices = self.bind_geometry(draw);
        // Joined strips, or a list after a part of a primitive, would make primitives that neither draw has.
        let primitive = match (program.usage(), draw.variant.topology) {
            (Usage::Primitive, wgpu::PrimitiveTopology::PointList) => Some(1),
            (Usage::Primitive, wgpu::PrimitiveTopology::LineList) => Some(2),
            (Usage::Primitive, strip) if strip.is_strip() => None,
            _ => Some(3),
        };
        let mut passes = std::mem::take(&mut self.passes);
        for pass in passes.drain(..) {
            let shaders = &program.passes[pass.index].shaders;
            self.bind_pass(pass);
            shaders.iter().for_each(|shader| self.bind_blocks(effect, shader, draw));
            match self.renderer.frame.commands.last_mut() {
                // A command lies between two draws if anything else differs, the instances included.
                Some(Command::Draw { indices: before, instances: 1 })
                    if before.end == indices.start && primitive.is_some_and(|size| before.len() % size == 0) =>
                {
                    before.end = indices.end;
                }
                _ => self.renderer.frame.commands.push(Command::Draw { indices: indices.clone(), instances }),
            }
        }
        self.passes = passes;
        Ok(())
    }

    fn prepare_pass(&mut self, program: &Program, index: usize, draw: &Draw) -> Result<ReadyPass, Error> {
        let Renderer { gpu, placeholder, groups, .. } = &mut *self.renderer;
        let mut request = Request { format: self.format, variant: draw.variant, unfilterable: [0; 2] };
        let mut samplers = [None, None];
        for shader in program.passes[index].shaders.iter().filter(|shader| !shader.slots.samplers.is_empty()) {
            let names = &shader.slots.samplers;
            let mut textures = [&*placeholder; MAX_SAMPLERS_PER_STAGE];
            let mut ids = [0; MAX_SAMPLERS_PER_STAGE];
            for (slot, name) in names.iter().enumerate() {
                let texture = draw.texture(name).unwrap_or(placeholder);
                if self.target.depth.iter().chain([&self.target.color]).any(|drawn| drawn.raw() == texture.raw()) {
                    return Err(Error::ReadsItsTarget { path: program.path().to_owned(), sampler: name.clone() });
                }
                (textures[slot], ids[slot]) = (texture, texture.0.id);
            }
            let textures = textures[..names.len()].iter().copied();
            request.unfilterable[shader.stage as usize] = unfilterable(textures.clone());
            samplers[shader.stage as usize] =
                Some(groups.samplers(gpu, shader.stage, &ids[..names.len()], textures)?);
        }
        Ok(ReadyPass { index, pipeline: program.pipeline(index, request)?, samplers })
    }

    /// Returns the range to draw of the bound index buffer.
    fn bind_geometry(&mut self, draw: &Draw) -> Range<u32> {
        let frame = &mut self.renderer.frame;
        if !draw.instances.is_empty() {
            frame.commands.push(Command::Instances(frame.instances.bytes.len() as u64));
            frame.instances.bytes.extend_from_slice(draw.instances);
        }
        match draw.geometry {
            Geometry::Mesh { mesh, ref indices } => {
                if self.bound.mesh.as_ref() != Some(mesh) {
                    (self.bound.mesh, self.bound.streamed) = (Some(mesh.clone()), None);
                    frame.commands.push(Command::Mesh(mesh.clone()));
                }
                indices.clone()
            }
            Geometry::Streamed { kind, vertices, indices } => {
                if self.bound.streamed != Some(kind) {
                    (self.bound.mesh, self.bound.streamed) = (None, Some(kind));
                    frame.commands.push(Command::Streamed(kind));
                }
                let (stream, stride) = (&mut frame.vertices[kind as usize].bytes, kind.layout().array_stride as usize);
                let base = (stream.len() / stride) as u32;
                stream.extend_from_slice(&vertices[..vertices.len() / stride * stride]);
                let first = (frame.indices.bytes.len() / size_of::<u32>()) as u32;
                frame.indices.bytes.extend(indices.iter().flat_map(|index| (base + index).to_ne_bytes()));
                first..first + indices.len() as u32
            }
        }
    }

    fn bind_pass(&mut self, pass: ReadyPass) {
        let commands = &mut self.renderer.frame.commands;
        if self.bound.pipeline.as_ref() != Some(&pass.pipeline) {
            commands.push(Command::Pipeline(self.bound.pipeline.insert(pass.pipeline).clone()));
        }
        for ((stage, group), bound) in StageKind::BOTH.into_iter().zip(pass.samplers).zip(&mut self.bound.samplers) {
            if let Some(group) = group.filter(|group| bound.as_ref() != Some(group)) {
                commands.push(Command::Samplers(stage, bound.insert(group).clone()));
            }
        }
    }

    fn bind_blocks(&mut self, effect: &Effect, shader: &Shader, draw: &Draw) {
        if shader.slots.blocks.is_empty() {
            return;
        }
        let Renderer { frame, placeholder, .. } = &mut *self.renderer;
        let uniforms = &mut frame.uniforms.bytes;
        let bound = &mut self.bound.blocks[shader.stage as usize];
        let mut offsets = BlockOffsets::default();
        for (slot, name) in shader.slots.blocks.iter().enumerate() {
            let mut vectors = [[0.0; 4]; 2];
            let listed = draw.blocks.iter().find(|(given, _)| given == name).map(|&(_, bytes)| bytes);
            let bytes = match (listed, name.as_str()) {
                (Some(bytes), _) => bytes,
                (None, "ProjBuf") => bytes_of(&self.projection),
                (None, "ScriptValueBuf") => cast_slice(effect.script_values()),
                (None, other) => {
                    match other {
                        "TimeBuf" => vectors = [[effect.time(), 0.0, 0.0, 0.0]; 2],
                        "RandomValueBuf" => vectors[0] = effect.random_values(),
                        "MainTexBuf" => {
                            vectors[0] = blocks::texture_size(draw.texture("MainTex").unwrap_or(placeholder).size());
                        }
                        _ => {}
                    }
                    bytes_of(&vectors)
                }
            };
            let size = shader.block_sizes[slot] as usize;
            let bytes = &bytes[..bytes.len().min(size)];
            let last = bound.1[slot] as usize;
            let is_unchanged =
                bound.0[slot] as usize == size && uniforms[last..last + size].strip_prefix(bytes).is_some_and(is_zero);
            let offset = if is_unchanged { last } else { uniforms.len().next_multiple_of(self.uniform_alignment) };
            if !is_unchanged {
                uniforms.resize(offset + size, 0);
                uniforms[offset..offset + bytes.len()].copy_from_slice(bytes);
            }
            offsets[slot] = offset as u32;
        }
        if *bound != (shader.block_sizes, offsets) {
            *bound = (shader.block_sizes, offsets);
            frame.commands.push(Command::Blocks(shader.stage, shader.block_sizes, offsets));
        }
    }
}

/// No early exit, so that it vectorises.
fn is_zero(bytes: &[u8]) -> bool {
    bytes.iter().fold(0, |all, byte| all | byte) == 0
}

fn instance_count(program: &Program, draw: &Draw) -> Result<u32, Error> {
    let (stride, given) = (program.instances.as_ref().map_or(0, |layout| layout.stride), draw.instances.len());
    match given.is_multiple_of(stride) {
        true => Ok(given.checked_div(stride).unwrap_or(1) as u32),
        false => Err(Error::WrongInstances { path: program.path().to_owned(), stride, given }),
    }
}
