//! Direct3D bytecode: what to ask of the HLSL compiler, and what becomes of its output and its messages.

mod bytes;
mod checksum;
mod container;
mod fault;
mod level9;
mod messages;
mod resources;
mod signature;

use fofx_format::StageKind;

use container::{Chunk, Container};
pub use fault::HlslFault;
pub use messages::first_fault;

/// What the HLSL compiler is asked to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    ModelFour,
    /// Direct3D 9 bytecode for level 9.3, as the engine asks for it.
    LevelNine,
    /// The same, but a fragment stage may keep its branches.
    LevelNineBranching,
}

impl Target {
    pub fn profile(self, stage: StageKind) -> &'static str {
        match (self, stage) {
            (Target::ModelFour, StageKind::Vertex) => "vs_4_0",
            (Target::ModelFour, StageKind::Fragment) => "ps_4_0",
            (_, StageKind::Vertex) => "vs_2_a",
            (Target::LevelNine, StageKind::Fragment) => "ps_2_0",
            (Target::LevelNineBranching, StageKind::Fragment) => "ps_2_a",
        }
    }
}

/// The `dxbc` flavor of `hlsl`. `compile` runs vkd3d on that text.
pub fn build(
    hlsl: &str,
    stage: StageKind,
    level_nine: bool,
    compile: impl Fn(Target) -> Result<Vec<u8>, HlslFault>,
) -> Result<Vec<u8>, HlslFault> {
    let mut container = Container::parse(&compile(Target::ModelFour)?)?;
    resources::drop_packager(container.chunk_mut(b"RDEF")?)?;
    if level_nine {
        let data = level9::chunk(&container, level9::program(hlsl, stage, compile)?)?;
        container.chunks.insert(0, Chunk { tag: *b"Aon9", data });
    }
    Ok(container.to_bytes())
}

/// Whether another compiler's container has a level 9.3 chunk.
#[cfg(windows)]
pub fn has_level_nine(container: &[u8]) -> bool {
    Container::parse(container).is_ok_and(|container| container.chunk(b"Aon9").is_ok())
}
