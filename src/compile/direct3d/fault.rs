//! Why a stage has no bytecode.

use fofx_format::Code;
use serde::{Deserialize, Serialize};

use super::bytes::Malformed;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HlslFault {
    /// `CompilerCrash` is not the shader's fault, and must not be cached.
    pub code: Code,
    pub message: String,
    pub help: Option<String>,
    /// GLSL words that locate the fault in the author's file, best first.
    pub names: Vec<String>,
}

impl HlslFault {
    pub fn new(code: Code, message: String) -> HlslFault {
        HlslFault { code, message, help: None, names: Vec::new() }
    }

    pub fn crash(message: String) -> HlslFault {
        HlslFault::new(Code::CompilerCrash, message)
    }

    pub(super) fn level_nine(reason: &str) -> HlslFault {
        let help = "change the shader, or turn level 9.3 off: `Baking.Direct3DLevel9Shaders` in the .fomain file, \
                    `level9` under `[direct3d]` in fofxd.toml";
        let message = format!("this stage does not fit Direct3D level 9.3: {reason}");
        HlslFault { help: Some(help.to_owned()), ..HlslFault::new(Code::LevelNine, message) }
    }

    pub(super) fn at<'a>(self, names: impl IntoIterator<Item = &'a str>) -> HlslFault {
        HlslFault { names: names.into_iter().map(str::to_owned).collect(), ..self }
    }
}

impl From<Malformed> for HlslFault {
    fn from(Malformed(part): Malformed) -> HlslFault {
        HlslFault::crash(format!("the HLSL compiler wrote bytecode with a broken {part}"))
    }
}
