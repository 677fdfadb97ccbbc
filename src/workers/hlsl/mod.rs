//! Finds and runs the HLSL compiler, which is not part of fofxd.

mod vkd3d;

use std::path::Path;

use fofx_format::StageKind;
use serde::{Deserialize, Serialize};

pub use crate::compile::direct3d::HlslFault;
use crate::compile::direct3d::{self, Target};
use vkd3d::Vkd3d;

/// Where the compiler is, and its version. Its serialised form is part of the cache key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HlslCompiler(Vkd3d);

impl HlslCompiler {
    /// The configured compiler, else the one on `PATH`. The error says how to get one.
    pub fn find(configured: Option<&Path>) -> Result<HlslCompiler, String> {
        let program = which::which(configured.unwrap_or(Path::new("vkd3d-compiler"))).map_err(|_| {
            "the dxbc flavor needs vkd3d-compiler 2.1: install it and put it on PATH, or set `compiler` under \
             `[direct3d]` in fofxd.toml"
                .to_owned()
        })?;
        Vkd3d::at(&program).map(HlslCompiler)
    }
}

/// The `dxbc` flavor of one stage. Call it in a worker: it takes as long as the compiler does.
pub fn build_dxbc(
    compiler: &HlslCompiler,
    hlsl: &str,
    stage: StageKind,
    level_nine: bool,
) -> Result<Vec<u8>, HlslFault> {
    let model_four = compiler.0.compile(hlsl, stage, Target::ModelFour)?;
    if level_nine {
        return Err(HlslFault::crash("level 9.3 is not implemented yet".to_owned()));
    }
    direct3d::finish(&model_four)
}
