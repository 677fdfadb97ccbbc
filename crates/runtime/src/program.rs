//! One version of an effect on the device: its shaders, and a pipeline for each way that it has been drawn.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fofx_format::info::StageSlots;
use fofx_format::state::RenderState;
use fofx_format::{Flavor, Limits, Output, StageKind, Usage};

use crate::shader::Shader;
use crate::state::FixedState;
use crate::{Baked, Error, Gpu, TargetFormat, Variant, VertexKind};

/// Vertex inputs that advance once an instance, at locations that the usage leaves free.
#[derive(Clone, Debug, PartialEq)]
pub struct InstanceLayout {
    /// A positive multiple of four.
    pub stride: usize,
    pub attributes: Vec<wgpu::VertexAttribute>,
}

#[derive(Debug)]
pub struct Program {
    gpu: Gpu,
    path: String,
    usage: Usage,
    limits: Limits,
    state: RenderState,
    pub(crate) instances: Option<InstanceLayout>,
    pub(crate) passes: Vec<Pass>,
}

#[derive(Debug)]
pub(crate) struct Pass {
    /// The vertex stage, then the fragment stage.
    pub shaders: [Arc<Shader>; 2],
    pipelines: Mutex<Vec<Built>>,
}

/// How a pass is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Request {
    pub format: TargetFormat,
    pub variant: Variant,
    /// For each stage, a bit for each sampler slot whose texture cannot be filtered.
    pub unfilterable: [u16; 2],
}

#[derive(Debug)]
struct Built {
    request: Request,
    state: FixedState,
    /// A failure is kept too, so that the driver is not asked again on every frame.
    pipeline: Result<wgpu::RenderPipeline, Error>,
}

impl Program {
    /// Makes the shaders. Pipelines are made by [`Program::prepare`], or by the first draw that needs them.
    pub fn new(gpu: &Gpu, baked: &Baked, usage: Usage) -> Result<Program, Error> {
        Program::reusing(gpu, baked, usage, Vec::new())
    }

    /// Adds inputs that [`Draw::instances`](crate::Draw::instances) feeds. Call it before any pipeline is made.
    pub fn instanced(self, layout: InstanceLayout) -> Program {
        Program { instances: Some(layout), ..self }
    }

    /// Makes every pass's pipeline for one way of drawing, so that a fault shows now and no frame waits for the driver.
    pub fn prepare(&self, format: TargetFormat, variant: Variant) -> Result<(), Error> {
        let request = Request { format, variant, unfilterable: [0; 2] };
        (0..self.passes.len()).try_for_each(|pass| self.pipeline(pass, request).map(drop))
    }

    /// The next version, ready to be drawn in every way that this one has been. Unchanged passes cost nothing.
    pub fn successor(&self, baked: &Baked) -> Result<Program, Error> {
        let shaders = self.passes.iter().flat_map(|pass| pass.shaders.clone()).collect();
        let next = Program::reusing(&self.gpu, baked, self.usage, shaders)?;
        let next = Program { instances: self.instances.clone(), ..next };
        for (index, pass) in next.passes.iter().enumerate() {
            let before = &self.passes[index.min(self.passes.len() - 1)];
            let is_unchanged = (0..2).all(|stage| Arc::ptr_eq(&pass.shaders[stage], &before.shaders[stage]));
            for built in before.pipelines().iter().filter(|built| built.pipeline.is_ok()) {
                // A variant that the new text no longer allows is the fault of the draw that asks for it.
                let Ok(state) = next.resolve(index, built.request) else { continue };
                if is_unchanged && state == built.state {
                    pass.pipelines().push(Built { request: built.request, state, pipeline: built.pipeline.clone() });
                }
                next.pipeline(index, built.request)?;
            }
        }
        Ok(next)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub fn state(&self) -> &RenderState {
        &self.state
    }

    /// Whether some pass reads the block or sampler.
    pub fn uses(&self, name: &str) -> bool {
        let mut slots = self.passes.iter().flat_map(|pass| &pass.shaders).map(|shader| &shader.slots);
        slots.any(|slots| slots.blocks.iter().chain(&slots.samplers).any(|used| used == name))
    }

    fn reusing(gpu: &Gpu, baked: &Baked, usage: Usage, mut known: Vec<Arc<Shader>>) -> Result<Program, Error> {
        let mut shader = |pass: u32, stage: StageKind, wgsl: &str, slots: &StageSlots| -> Result<Arc<Shader>, Error> {
            if let Some(same) = known.iter().find(|it| it.stage == stage && it.wgsl == wgsl && it.slots == *slots) {
                return Ok(same.clone());
            }
            let file = Output::Stage { pass, stage, flavor: Flavor::Wgsl }.path(&baked.path);
            Ok(known.push_mut(Arc::new(Shader::new(gpu, &file, stage, wgsl, slots)?)).clone())
        };
        let passes = (1..).zip(&baked.passes).map(|(number, pass)| {
            let vertex = shader(number, StageKind::Vertex, &pass.vertex, &pass.info.vertex)?;
            let fragment = shader(number, StageKind::Fragment, &pass.fragment, &pass.info.fragment)?;
            Ok(Pass { shaders: [vertex, fragment], pipelines: Mutex::default() })
        });
        Ok(Program {
            gpu: gpu.clone(),
            path: baked.path.clone(),
            usage,
            limits: baked.limits,
            state: baked.state.clone(),
            instances: None,
            passes: passes.collect::<Result<_, Error>>()?,
        })
    }

    fn resolve(&self, pass: usize, request: Request) -> Result<FixedState, Error> {
        FixedState::resolve(&self.path, &self.state, pass, self.usage, request.variant, request.format)
    }

    pub(crate) fn pipeline(&self, pass: usize, request: Request) -> Result<wgpu::RenderPipeline, Error> {
        let mut pipelines = self.passes[pass].pipelines();
        if let Some(built) = pipelines.iter().find(|built| built.request == request) {
            return built.pipeline.clone();
        }
        let state = self.resolve(pass, request)?;
        let is_equivalent = |built: &&Built| built.state == state && built.request.unfilterable == request.unfilterable;
        let pipeline = match pipelines.iter().find(is_equivalent) {
            Some(built) => built.pipeline.clone(),
            None => self.gpu.checked(
                || format!("pass {} of `{}` as {}", pass + 1, self.path, self.usage),
                || self.create_pipeline(&self.passes[pass].shaders, &state, request.unfilterable),
            ),
        };
        pipelines.push_mut(Built { request, state, pipeline }).pipeline.clone()
    }

    fn create_pipeline(
        &self,
        [vertex, fragment]: &[Arc<Shader>; 2],
        state: &FixedState,
        unfilterable: [u16; 2],
    ) -> wgpu::RenderPipeline {
        let groups = [vertex.layouts(&self.gpu, unfilterable[0]), fragment.layouts(&self.gpu, unfilterable[1])];
        let layout = self.gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups.as_flattened().iter().map(Option::as_ref).collect::<Vec<_>>(),
            ..Default::default()
        });
        let mut buffers = vec![Some(VertexKind::of(self.usage).layout())];
        buffers.extend(self.instances.iter().map(|instances| {
            Some(wgpu::VertexBufferLayout {
                array_stride: instances.stride as u64,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes: &instances.attributes,
            })
        }));
        self.gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(&self.path),
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module: &vertex.module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module: &fragment.module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(state.color.clone())],
            }),
            primitive: state.primitive,
            depth_stencil: state.depth.clone(),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }
}

impl Pass {
    fn pipelines(&self) -> MutexGuard<'_, Vec<Built>> {
        self.pipelines.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
