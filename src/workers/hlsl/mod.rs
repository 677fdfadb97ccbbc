//! Finds and runs the HLSL compiler, which is not part of fofxd.

#[cfg(windows)]
mod system;
mod vkd3d;

use std::path::Path;

use fofx_format::StageKind;
use serde::{Deserialize, Serialize};

use crate::compile::direct3d;
pub use crate::compile::direct3d::HlslFault;
use vkd3d::Vkd3d;

const HOW_TO_GET_ONE: &str = "install vkd3d 2.1 or newer (on Debian, `tools/install-vkd3d DIR` in fofxd's source does \
                              it; elsewhere see docs/direct3d.md), then put vkd3d-compiler on PATH or name it as \
                              `compiler` under `[direct3d]` in fofxd.toml";

/// Where the compiler is, and its version. Its serialised form is part of the cache key.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HlslCompiler(Kind);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Kind {
    Vkd3d(Vkd3d),
    #[cfg(windows)]
    System(system::System),
}

impl HlslCompiler {
    /// The configured compiler, else the one on `PATH`, else Windows' own. The error says how to get one.
    pub fn find(configured: Option<&Path>) -> Result<HlslCompiler, String> {
        let found = match (which::which(configured.unwrap_or(Path::new("vkd3d-compiler"))), configured) {
            (Ok(program), _) => Vkd3d::at(&program).map(Kind::Vkd3d),
            (Err(_), Some(path)) => Err(format!("the configured {} is not a program", path.display())),
            (Err(_), None) => Err("there is no vkd3d-compiler on PATH".to_owned()),
        };
        #[cfg(windows)]
        let found =
            found.or_else(|why| system::System::find().filter(|_| configured.is_none()).map(Kind::System).ok_or(why));
        found
            .map(HlslCompiler)
            .map_err(|why| format!("the dxbc flavor needs an HLSL compiler, and {why}: {HOW_TO_GET_ONE}"))
    }
}

/// The `dxbc` flavor of one stage. Call it in a worker: it takes as long as the compiler does.
pub fn build_dxbc(
    compiler: &HlslCompiler,
    hlsl: &str,
    stage: StageKind,
    level_nine: bool,
) -> Result<Vec<u8>, HlslFault> {
    match &compiler.0 {
        Kind::Vkd3d(vkd3d) => direct3d::build(hlsl, stage, level_nine, |target| vkd3d.compile(hlsl, stage, target)),
        #[cfg(windows)]
        Kind::System(system) => system.compile(hlsl, stage, level_nine),
    }
}
