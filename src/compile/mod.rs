//! Pure functions: a stage's text to SPIR-V, reflection, checks and flavors.

pub mod checks;
mod cross;
pub mod direct3d;
mod finding;
mod glslang;
mod reflect;
pub mod reflection;
pub mod sdl;
mod spirv;
mod wgsl;

use bytes::Bytes;
use fofx_format::{Code, Flavor, StageKind};
use serde::{Deserialize, Serialize};

pub use self::finding::{Anchor, Finding, Repair};
pub use self::glslang::Prelude;
use self::reflection::{Reflection, Resource, ResourceKind};

#[derive(Serialize, Deserialize)]
pub struct Compiled {
    pub spirv: Bytes,
    pub reflection: Reflection,
}

impl Compiled {
    pub fn decode(artifact: &[u8]) -> Compiled {
        postcard::from_bytes(artifact).expect("this build wrote it, and the store checks its bytes")
    }
}

/// Compiles one stage by itself. The result is what the engine gets from linking it with its partner.
pub fn compile(glsl: &str, stage: StageKind, prelude: Prelude) -> Result<Compiled, Vec<Finding>> {
    // `#line` would make the compiler's line numbers ones that we cannot map back. It changes no output but `__LINE__`.
    let log = match glslang::compile(glsl, stage, prelude) {
        Ok(words) => return Ok(Compiled { reflection: reflect::reflect(&words), spirv: spirv::to_bytes(&words) }),
        Err(log) if glsl.contains("\n#line") => {
            glslang::compile(&glsl.replace("\n#line", "\n//"), stage, prelude).err().unwrap_or(log)
        }
        Err(log) => log,
    };
    Err(glslang::log::findings(&log, glsl))
}

/// The flavor that `flavor` is made from. `None` for `spv`, which is made from the text.
pub fn source_of(flavor: Flavor) -> Option<Flavor> {
    match flavor {
        Flavor::Spv => None,
        Flavor::SpvSdl | Flavor::Glsl | Flavor::GlslEs | Flavor::Hlsl => Some(Flavor::Spv),
        Flavor::MslMac | Flavor::MslIos | Flavor::Wgsl => Some(Flavor::SpvSdl),
        Flavor::Dxbc => Some(Flavor::Hlsl),
    }
}

/// Whether `msl_ios` is the same text as `msl_mac`. SPIRV-Cross tells the two apart only in depth comparisons, gathers,
/// barriers, some built-in variables and features that need a capability, so this admits none of those.
pub fn has_one_metal_text(module: &[u8]) -> bool {
    let reflection = reflect::reflect(&spirv::to_words(module));
    let is_plain_builtin = |name: &String| match name.strip_prefix("gl_") {
        Some(variable) => matches!(variable, "Position" | "FragCoord"),
        None => !matches!(&**name, "textureGather" | "memoryBarrier"),
    };
    let is_plain_resource = |resource: &Resource| match &resource.kind {
        ResourceKind::Sampler { glsl_type, .. } => glsl_type == "sampler2D",
        kind => matches!(kind, ResourceKind::Block { .. }),
    };
    reflection.extensions.is_empty()
        && reflection.builtins.iter().all(is_plain_builtin)
        && reflection.resources.iter().all(is_plain_resource)
}

/// Makes one of the text flavors from the SPIR-V that [`source_of`] names.
pub fn translate(module: &[u8], stage: StageKind, flavor: Flavor) -> Result<String, Vec<Finding>> {
    let words = spirv::to_words(module);
    let text = match flavor {
        Flavor::Wgsl => wgsl::translate(&words),
        _ => cross::translate(&words, stage, flavor),
    };
    text.map_err(|reason| {
        // The reason often names the built-in at fault, in a spelling that no English word has.
        let is_code = |word: &&str| word.chars().skip(1).any(|c| c == '_' || c.is_ascii_uppercase());
        let names = fofx_format::tokens::tokens(&reason).filter(is_code).map(str::to_owned).collect();
        let finding = Finding::new(
            Code::CrossCompile,
            Anchor::FirstOf(names),
            format!("no `{flavor}` flavor can be made: {reason}"),
        );
        vec![finding.help("do without that feature, or leave the flavor out of `flavors` in fofxd.toml")]
    })
}
