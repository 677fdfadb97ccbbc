//! What one draw consists of.

use crate::{Geometry, Texture, Variant};

/// Textures and blocks are matched to the shader's by name, and any name will do. Those it does not use are ignored.
#[derive(Clone, Debug)]
pub struct Draw<'a> {
    pub geometry: Geometry<'a>,
    /// A sampler that is not listed reads the engine's magenta placeholder. `MainTex` falls back to `ModelTex0`.
    pub textures: &'a [(&'a str, &'a Texture)],
    /// std140 bytes, cut or padded with zeros to the block's size. If they are not listed, the runtime supplies
    /// `ProjBuf`, `MainTexBuf`, `TimeBuf`, `RandomValueBuf` and `ScriptValueBuf`, and every other block is zero.
    pub blocks: &'a [(&'a str, &'a [u8])],
    /// For a program with an [`InstanceLayout`](crate::InstanceLayout): the geometry is drawn once for each element.
    pub instances: &'a [u8],
    pub variant: Variant,
    /// Leaves out the effect's `ShadowPass`.
    pub disable_shadow: bool,
    /// Leaves out these passes, which count from 1.
    pub disabled_passes: &'a [u32],
}

impl<'a> Draw<'a> {
    pub fn new(geometry: Geometry<'a>) -> Draw<'a> {
        Draw {
            geometry,
            textures: &[],
            blocks: &[],
            instances: &[],
            variant: Variant::default(),
            disable_shadow: false,
            disabled_passes: &[],
        }
    }

    pub(crate) fn texture(&self, name: &str) -> Option<&'a Texture> {
        let listed = |name: &str| self.textures.iter().find(|(given, _)| *given == name).map(|&(_, texture)| texture);
        listed(name).or_else(|| listed("ModelTex0").filter(|_| name == "MainTex"))
    }
}
