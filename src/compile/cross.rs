//! The flavors that SPIRV-Cross writes, with the engine's options.

use std::num::NonZeroU32;

use fofx_format::engine::{MAX_BLOCKS_PER_STAGE, MAX_SAMPLERS_PER_STAGE};
use fofx_format::{Flavor, StageKind};
use spirv_cross2::compile::CompilableTarget;
use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::compile::hlsl::HlslShaderModel;
use spirv_cross2::compile::msl::{BindTarget, MetalPlatform, ResourceBinding};
use spirv_cross2::spirv::ExecutionModel;
use spirv_cross2::targets::{Glsl, Hlsl, Msl};
use spirv_cross2::{Compiler, Module, SpirvCrossError};

use super::sdl;

pub fn translate(words: &[u32], stage: StageKind, flavor: Flavor) -> Result<String, String> {
    let module = Module::from_words(words);
    let text = match flavor {
        Flavor::Glsl => glsl(module, GlslVersion::Glsl330),
        Flavor::GlslEs => glsl(module, GlslVersion::Glsl300Es),
        Flavor::Hlsl => hlsl(module),
        Flavor::MslMac => msl(module, stage, MetalPlatform::MacOS),
        Flavor::MslIos => msl(module, stage, MetalPlatform::iOS),
        Flavor::Spv | Flavor::SpvSdl | Flavor::Dxbc | Flavor::Wgsl => {
            unreachable!("SPIRV-Cross does not write {flavor}")
        }
    };
    text.map_err(|error| match error {
        SpirvCrossError::UnsupportedSpirv(reason) | SpirvCrossError::InvalidSpirv(reason) => reason,
        other => other.to_string(),
    })
}

fn glsl(module: Module, version: GlslVersion) -> Result<String, SpirvCrossError> {
    let mut options = Glsl::options();
    options.version = version;
    options.enable_420pack_extension = false;
    Ok(Compiler::<Glsl>::new(module)?.compile(&options)?.to_string())
}

fn hlsl(module: Module) -> Result<String, SpirvCrossError> {
    let mut options = Hlsl::options();
    options.shader_model = HlslShaderModel::ShaderModel4_0;
    Ok(Compiler::<Hlsl>::new(module)?.compile(&options)?.to_string())
}

fn msl(module: Module, stage: StageKind, platform: MetalPlatform) -> Result<String, SpirvCrossError> {
    let mut compiler = Compiler::<Msl>::new(module)?;
    let model = if stage == StageKind::Vertex { ExecutionModel::Vertex } else { ExecutionModel::Fragment };
    for (set, slots) in
        [(sdl::sampler_set(stage), MAX_SAMPLERS_PER_STAGE), (sdl::block_set(stage), MAX_BLOCKS_PER_STAGE)]
    {
        for slot in 0..slots as u32 {
            let target = BindTarget { buffer: slot, texture: slot, sampler: slot, count: NonZeroU32::new(1) };
            compiler.add_resource_binding(model, ResourceBinding::Qualified { set, binding: slot }, &target)?;
        }
    }
    let mut options = Msl::options();
    options.platform = platform;
    Ok(compiler.compile(&options)?.to_string())
}
