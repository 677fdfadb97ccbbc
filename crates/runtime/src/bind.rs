//! The bind groups that a renderer keeps between frames.

use std::num::NonZeroU64;
use std::sync::{Arc, Weak};

use fofx_format::StageKind;
use rustc_hash::FxHashMap;

use crate::shader::{BlockSizes, block_layout, sampler_layout};
use crate::texture::Sampled;
use crate::{Error, Gpu, Texture};

#[derive(Default)]
pub(crate) struct BindGroups {
    /// For each stage, by the ids of the textures.
    samplers: [FxHashMap<Vec<u64>, SamplerGroup>; 2],
    /// Windows into `uniforms`, which dynamic offsets move.
    blocks: FxHashMap<(StageKind, BlockSizes), wgpu::BindGroup>,
    uniforms: Option<wgpu::Buffer>,
}

struct SamplerGroup {
    group: wgpu::BindGroup,
    textures: Vec<Weak<Sampled>>,
}

/// A bit for each texture that cannot be filtered.
pub(crate) fn unfilterable<'a>(textures: impl Iterator<Item = &'a Texture>) -> u16 {
    textures.enumerate().map(|(slot, texture)| u16::from(!texture.0.is_filterable) << slot).sum()
}

impl BindGroups {
    /// The group of `textures`, whose ids are `ids`.
    pub fn samplers<'a>(
        &mut self,
        gpu: &Gpu,
        stage: StageKind,
        ids: &[u64],
        textures: impl Iterator<Item = &'a Texture> + Clone,
    ) -> Result<wgpu::BindGroup, Error> {
        let known = &mut self.samplers[stage as usize];
        if let Some(known) = known.get(ids) {
            return Ok(known.group.clone());
        }
        let create = || {
            let layout = sampler_layout(gpu, stage, ids.len(), unfilterable(textures.clone()));
            let pair = |texture: &'a Texture| {
                [wgpu::BindingResource::TextureView(texture.view()), wgpu::BindingResource::Sampler(&texture.0.sampler)]
            };
            group(gpu, &layout, textures.clone().flat_map(pair))
        };
        let group = gpu.checked(|| "a draw's textures".to_owned(), create)?;
        let textures = textures.map(|texture| Arc::downgrade(&texture.0)).collect();
        known.insert(ids.to_vec(), SamplerGroup { group: group.clone(), textures });
        Ok(group)
    }

    pub fn blocks(
        &mut self,
        gpu: &Gpu,
        stage: StageKind,
        sizes: BlockSizes,
        buffer: &wgpu::Buffer,
    ) -> &wgpu::BindGroup {
        if self.uniforms.as_ref() != Some(buffer) {
            self.uniforms = Some(buffer.clone());
            self.blocks.clear();
        }
        self.blocks.entry((stage, sizes)).or_insert_with(|| {
            let window =
                |size| wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size: Some(size) });
            let windows = sizes.into_iter().map_while(|size| NonZeroU64::new(size.into())).map(window);
            group(gpu, &block_layout(gpu, stage, sizes), windows)
        })
    }

    /// A bind group keeps its images in memory, so it must go when the game drops one of them.
    pub fn release_dropped_textures(&mut self) {
        for groups in &mut self.samplers {
            groups.retain(|_, known| known.textures.iter().all(|texture| texture.strong_count() > 0));
        }
    }
}

fn group<'a>(
    gpu: &Gpu,
    layout: &wgpu::BindGroupLayout,
    resources: impl Iterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    gpu.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
