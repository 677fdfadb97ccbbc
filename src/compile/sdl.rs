//! SDL_GPU's binding convention: a set for each stage and kind of resource, and dense slots within it.

use bytes::Bytes;
use fofx_format::StageKind;
use fofx_format::info::{PassInfo, StageSlots};
use spirv::{Decoration, Op, StorageClass};

use super::reflection::{Reflection, Resource};
use super::spirv::{instructions, to_bytes, to_words};

pub(super) fn sampler_set(stage: StageKind) -> u32 {
    if stage == StageKind::Vertex { 0 } else { 2 }
}

pub(super) fn block_set(stage: StageKind) -> u32 {
    sampler_set(stage) + 1
}

/// The `spv_sdl` flavor: `module` with only its set and binding numbers changed.
pub fn remap(module: &[u8], stage: StageKind) -> Bytes {
    let words = to_words(module);
    let mut remapped = words.clone();
    for (class, set) in [(StorageClass::UniformConstant, sampler_set(stage)), (StorageClass::Uniform, block_set(stage))]
    {
        let declarations = || instructions(&words).take_while(|it| it.op != Op::Function);
        let variables: Vec<u32> = declarations()
            .filter(|it| it.op == Op::Variable && it.operands[2] == class as u32)
            .map(|it| it.operands[1])
            .collect();
        let mut bindings = Vec::new();
        for it in declarations().filter(|it| it.op == Op::Decorate && variables.contains(&it.operands[0])) {
            match Decoration::from_u32(it.operands[1]) {
                Some(Decoration::DescriptorSet) => remapped[it.offset + 2] = set,
                Some(Decoration::Binding) => bindings.push((it.operands[2], it.offset + 2)),
                _ => {}
            }
        }
        bindings.sort_unstable();
        for (slot, (_, at)) in (0..).zip(bindings) {
            remapped[at] = slot;
        }
    }
    to_bytes(&remapped)
}

/// The `-info` of a pass, with its entries in the engine's order, so that the engine finds nothing to rewrite.
pub fn pass_info(vertex: &Reflection, fragment: &Reflection) -> PassInfo {
    let mut bindings: Vec<(String, u32)> = Vec::new();
    for resource in vertex.samplers().chain(fragment.samplers()).chain(vertex.blocks()).chain(fragment.blocks()) {
        if !bindings.iter().any(|(name, _)| *name == resource.name) {
            bindings.push((resource.name.clone(), resource.binding));
        }
    }
    let slots =
        |stage: &Reflection| StageSlots { samplers: by_binding(stage.samplers()), blocks: by_binding(stage.blocks()) };
    PassInfo { bindings, vertex: slots(vertex), fragment: slots(fragment) }
}

fn by_binding<'a>(resources: impl Iterator<Item = &'a Resource>) -> Vec<String> {
    let mut resources: Vec<_> = resources.collect();
    resources.sort_by_key(|resource| resource.binding);
    resources.into_iter().map(|resource| resource.name.clone()).collect()
}
