//! Direct3D bytecode: what happens to the HLSL compiler's output, and to its messages.

mod bytes;
mod checksum;
mod container;
mod fault;
mod resources;

pub use fault::{HlslFault, Target};

use container::Container;

/// The `dxbc` flavor, from the compiler's Shader Model 4 container.
pub fn finish(model_four: &[u8]) -> Result<Vec<u8>, HlslFault> {
    let mut container = Container::parse(model_four)?;
    resources::drop_packager(container.chunk_mut(b"RDEF")?)?;
    Ok(container.to_bytes())
}
