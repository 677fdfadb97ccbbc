//! Why a stage has no bytecode, in terms of the author's GLSL.

use fofx_format::tokens::{is_identifier, tokens};
use fofx_format::{Code, StageKind};
use serde::{Deserialize, Serialize};

use super::bytes::Malformed;

const LEVEL_NINE_HELP: &str = "simplify the shader, or turn level 9.3 off: `Baking.Direct3DLevel9Shaders` in the \
                               .fomain file, `level9` under `[direct3d]` in fofxd.toml";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct HlslFault {
    /// `CompilerCrash` is not the shader's fault, and must not be cached.
    pub code: Code,
    pub message: String,
    pub help: Option<String>,
    /// GLSL identifiers that locate the fault in the author's file, best first.
    pub names: Vec<String>,
}

/// What the HLSL compiler is asked to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    ModelFour,
    /// The Direct3D 9 bytecode that level 9.3 runs.
    ModelTwo,
}

impl Target {
    pub fn profile(self, stage: StageKind) -> &'static str {
        match (self, stage) {
            (Target::ModelFour, StageKind::Vertex) => "vs_4_0",
            (Target::ModelFour, StageKind::Fragment) => "ps_4_0",
            (Target::ModelTwo, StageKind::Vertex) => "vs_2_a",
            (Target::ModelTwo, StageKind::Fragment) => "ps_2_0",
        }
    }
}

impl HlslFault {
    pub fn crash(message: String) -> HlslFault {
        HlslFault { code: Code::CompilerCrash, message, help: None, names: Vec::new() }
    }

    pub fn level_nine(reason: &str, names: Vec<String>) -> HlslFault {
        let message = format!("does not fit Direct3D level 9.3: {reason}");
        HlslFault { code: Code::LevelNine, message, help: Some(LEVEL_NINE_HELP.to_owned()), names }
    }

    /// The first error in what the compiler said about `hlsl`, else its first warning. None if it said neither.
    pub fn from_log(log: &str, hlsl: &str, target: Target) -> Option<HlslFault> {
        let message = log.lines().filter_map(Message::parse).min_by_key(|message| message.is_warning)?;
        let names = message.glsl_names(hlsl);
        let said = format!("{} ({})", message.text, message.id);
        Some(match target {
            Target::ModelTwo => HlslFault::level_nine(&format!("the HLSL compiler says: {said}"), names),
            Target::ModelFour => {
                let verb = if message.is_warning { "warns, which the engine takes as an error" } else { "fails" };
                HlslFault { code: Code::Dxbc, message: format!("the HLSL compiler {verb}: {said}"), help: None, names }
            }
        })
    }
}

impl From<Malformed> for HlslFault {
    fn from(Malformed(part): Malformed) -> HlslFault {
        HlslFault::crash(format!("the HLSL compiler wrote bytecode with a broken {part}"))
    }
}

struct Message<'a> {
    line: usize,
    id: &'a str,
    is_warning: bool,
    text: &'a str,
}

impl<'a> Message<'a> {
    /// vkd3d writes `name:3:7: E5017: text`, and Microsoft's compiler `name(3,7-9): error X4000: text`.
    fn parse(line: &'a str) -> Option<Message<'a>> {
        let id = tokens(line).find(|word| {
            word.strip_prefix(['E', 'W', 'X']).is_some_and(|digits| digits.len() >= 4 && digits.parse::<u32>().is_ok())
        })?;
        let (place, text) = line.split_once(&format!("{id}: "))?;
        Some(Message {
            line: tokens(place).find_map(|word| word.parse().ok()).unwrap_or(0),
            id,
            is_warning: id.starts_with('W') || place.ends_with("warning "),
            text: text.trim_end().trim_end_matches('.'),
        })
    }

    fn glsl_names(&self, hlsl: &str) -> Vec<String> {
        let line = self.line.checked_sub(1).and_then(|index| hlsl.lines().nth(index)).unwrap_or("");
        tokens(line).filter(|word| is_identifier(word)).map(str::to_owned).collect()
    }
}
