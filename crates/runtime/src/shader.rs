//! One stage on the device, and the bind groups that the `wgsl` flavor gives it.
//!
//! Each stage has a group of samplers and then a group of blocks. A block is bound at its slot, a texture at twice its
//! slot, and that texture's sampler at the next binding.

use std::num::NonZeroU64;

use fofx_format::StageKind;
use fofx_format::engine::{MAX_BLOCKS_PER_STAGE, MAX_SAMPLERS_PER_STAGE};
use fofx_format::info::StageSlots;
use wgpu::naga;

use crate::{Error, Gpu};

pub(crate) fn sampler_group(stage: StageKind) -> u32 {
    2 * stage as u32
}

pub(crate) fn block_group(stage: StageKind) -> u32 {
    sampler_group(stage) + 1
}

/// The size in bytes of a stage's block at each slot, and zero past the last.
pub(crate) type BlockSizes = [u32; MAX_BLOCKS_PER_STAGE];

#[derive(Debug)]
pub(crate) struct Shader {
    pub stage: StageKind,
    pub wgsl: String,
    pub slots: StageSlots,
    pub module: wgpu::ShaderModule,
    pub block_sizes: BlockSizes,
}

impl Shader {
    pub fn new(gpu: &Gpu, file: &str, stage: StageKind, wgsl: &str, slots: &StageSlots) -> Result<Shader, Error> {
        let invalid = |reason: String| Error::Invalid { file: file.to_owned(), reason };
        if slots.blocks.len() > MAX_BLOCKS_PER_STAGE || slots.samplers.len() > MAX_SAMPLERS_PER_STAGE {
            return Err(invalid("its -info lists more blocks or samplers than a stage can have".to_owned()));
        }
        let mut block_sizes = BlockSizes::default();
        if !slots.blocks.is_empty() {
            let parsed = naga::front::wgsl::parse_str(wgsl).map_err(|fault| invalid(fault.emit_to_string(wgsl)))?;
            for (binding, (size, name)) in (0..).zip(block_sizes.iter_mut().zip(&slots.blocks)) {
                let place = Some(naga::ResourceBinding { group: block_group(stage), binding });
                let block = parsed.global_variables.iter().find(|(_, global)| global.binding == place);
                *size = block
                    .and_then(|(_, block)| parsed.types[block.ty].inner.try_size(parsed.to_ctx()))
                    .ok_or_else(|| invalid(format!("it lacks `{name}`, which its -info lists")))?;
            }
        }
        let source = wgpu::ShaderModuleDescriptor { label: Some(file), source: wgpu::ShaderSource::Wgsl(wgsl.into()) };
        let module = gpu.checked(|| format!("`{file}`"), || gpu.device.create_shader_module(source))?;
        Ok(Shader { stage, wgsl: wgsl.to_owned(), slots: slots.clone(), module, block_sizes })
    }

    /// The layouts of this stage's two groups. Bit N of `unfilterable` is set if slot N's texture cannot be filtered.
    pub fn layouts(&self, gpu: &Gpu, unfilterable: u16) -> [Option<wgpu::BindGroupLayout>; 2] {
        let (samplers, blocks) = (self.slots.samplers.len(), self.slots.blocks.len());
        [
            (samplers > 0).then(|| sampler_layout(gpu, self.stage, samplers, unfilterable)),
            (blocks > 0).then(|| block_layout(gpu, self.stage, self.block_sizes)),
        ]
    }
}

pub(crate) fn sampler_layout(gpu: &Gpu, stage: StageKind, count: usize, unfilterable: u16) -> wgpu::BindGroupLayout {
    use wgpu::SamplerBindingType::{Filtering, NonFiltering};
    let pair = |slot: usize| {
        let filterable = unfilterable & (1 << slot) == 0;
        let texture = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        [texture, wgpu::BindingType::Sampler(if filterable { Filtering } else { NonFiltering })]
    };
    layout(gpu, stage, (0..count).flat_map(pair))
}

pub(crate) fn block_layout(gpu: &Gpu, stage: StageKind, sizes: BlockSizes) -> wgpu::BindGroupLayout {
    let block = |size: NonZeroU64| wgpu::BindingType::Buffer {
        ty: wgpu::BufferBindingType::Uniform,
        has_dynamic_offset: true,
        min_binding_size: Some(size),
    };
    layout(gpu, stage, sizes.into_iter().map_while(|size| NonZeroU64::new(size.into())).map(block))
}

/// Equal layouts are interchangeable in WebGPU, so a bind group serves every effect that has the same shape.
fn layout(gpu: &Gpu, stage: StageKind, types: impl Iterator<Item = wgpu::BindingType>) -> wgpu::BindGroupLayout {
    let visibility = match stage {
        StageKind::Vertex => wgpu::ShaderStages::VERTEX,
        StageKind::Fragment => wgpu::ShaderStages::FRAGMENT,
    };
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}
