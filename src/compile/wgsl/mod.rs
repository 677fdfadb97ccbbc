//! The `wgsl` flavor, for WebGPU clients.
//!
//! It is made from `spv_sdl`, so its groups are SDL's sets whatever the author wrote: 0 vertex samplers, 1 vertex blocks,
//! 2 fragment samplers, 3 fragment blocks. A block is bound at its slot, a texture at twice its slot, and that texture's
//! sampler at the next binding. `[EffectInfoSdl]` gives the slots. The entry point is `main`, and positions are not flipped.

mod lower;

use std::collections::HashMap;
use std::error::Error;

use naga::valid::{Capabilities, ValidationFlags, Validator};

/// GLSL may sample in a branch. WGSL refuses to unless told, and naga's writer cannot say it.
const ALLOW_SAMPLING_IN_BRANCHES: &str = "diagnostic(off, derivative_uniformity);\n\n";

/// Translates one stage. The error says what WGSL cannot express.
pub fn translate(sdl_spirv: &[u32]) -> Result<String, String> {
    let split = spirv_webgpu_transform::combimgsampsplitter(&lower::lower(sdl_spirv)?, &mut Default::default())
        .map_err(|()| "its samplers cannot be split from their textures")?;
    let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let mut module = naga::front::spv::Frontend::new(split.into_iter(), &options).parse().map_err(describe)?;
    name_samplers(&mut module);
    // `packHalf2x16` is in every WebGPU.
    let capabilities = Capabilities::default() | Capabilities::SHADER_FLOAT16_IN_FLOAT32;
    let mut validator = Validator::new(ValidationFlags::all(), capabilities);
    let info = validator.validate(&module).map_err(|error| describe(error.into_inner()))?;
    let text = naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty());
    let is_fragment = module.entry_points.iter().any(|entry| entry.stage == naga::ShaderStage::Fragment);
    Ok(format!("{}{}", if is_fragment { ALLOW_SAMPLING_IN_BRANCHES } else { "" }, text.map_err(describe)?))
}

fn describe(error: impl Error) -> String {
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Names each sampler after its texture, which is one binding below it.
fn name_samplers(module: &mut naga::Module) {
    let globals = module.global_variables.iter();
    let names: HashMap<_, _> = globals.filter_map(|(_, global)| global.binding.zip(global.name.clone())).collect();
    for (_, global) in module.global_variables.iter_mut() {
        if let (naga::TypeInner::Sampler { .. }, Some(at)) = (&module.types[global.ty].inner, global.binding) {
            let texture = naga::ResourceBinding { binding: at.binding.saturating_sub(1), ..at };
            global.name = names.get(&texture).map(|name| format!("{name}Sampler"));
        }
    }
}
