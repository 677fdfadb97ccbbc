//! What the engine provides to a shader: limits, uniform blocks, samplers and vertex layouts.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray, VariantNames};

pub const BLOCK_SET: u32 = 0;
pub const SAMPLER_SET: u32 = 1;
pub const MAX_BLOCKS_PER_STAGE: usize = 4;
pub const MAX_SAMPLERS_PER_STAGE: usize = 16;

/// The engine's compile-time options that shape an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Limits {
    pub max_passes: u32,
    pub script_values: u32,
    pub max_bones: u32,
    pub max_textures: u32,
    pub enable_3d: bool,
}

impl Default for Limits {
    /// The engine's defaults, with 3D on so that any effect is accepted.
    fn default() -> Limits {
        Limits { max_passes: 6, script_values: 16, max_bones: 54, max_textures: 8, enable_3d: true }
    }
}

/// The hardware that a project's effects must fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Profile {
    #[default]
    Standard,
    /// No derivatives, `gl_FragCoord` or dynamic indexing.
    Minimal,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, VariantNames, Serialize, Deserialize,
)]
pub enum Usage {
    ImGui,
    QuadSprite,
    Primitive,
    Model,
}

/// A vertex input. All are floats, or bytes that the GPU turns into floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub meaning: &'static str,
    pub components: u32,
}

const fn attribute(meaning: &'static str, components: u32) -> Attribute {
    Attribute { meaning, components }
}

const VERTEX_2D: [Attribute; 4] =
    [attribute("position", 3), attribute("colour", 4), attribute("UV", 2), attribute("egg flags", 2)];

const VERTEX_MODEL: [Attribute; 9] = [
    attribute("position", 3),
    attribute("normal", 3),
    attribute("UV", 2),
    attribute("base UV", 2),
    attribute("tangent", 3),
    attribute("bitangent", 3),
    attribute("bone weights", 4),
    attribute("bone indices", 4),
    attribute("colour", 4),
];

impl Usage {
    /// The vertex inputs, indexed by location.
    pub fn attributes(self) -> &'static [Attribute] {
        if self == Usage::Model { &VERTEX_MODEL } else { &VERTEX_2D }
    }
}

/// Whether the engine takes the effect at this resource path for a model's: it skips those when 3D is off.
pub fn is_3d_path(resource_path: &str) -> bool {
    resource_path.contains("3D")
}

/// A uniform block that the engine fills.
#[derive(Debug, PartialEq, Eq)]
pub struct Block {
    pub name: &'static str,
    pub summary: &'static str,
    pub members: &'static [Member],
    pub needs_3d: bool,
}

/// A std140 member: a `vec4`, a `mat4` or an array of either.
#[derive(Debug, PartialEq, Eq)]
pub struct Member {
    pub name: &'static str,
    pub is_matrix: bool,
    pub length: Option<Length>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    Fixed(u32),
    ScriptVectors,
    Bones,
    Textures,
}

const fn vec4(name: &'static str) -> Member {
    Member { name, is_matrix: false, length: None }
}

const fn mat4(name: &'static str) -> Member {
    Member { name, is_matrix: true, length: None }
}

const fn array(element: Member, length: Length) -> Member {
    Member { length: Some(length), ..element }
}

const fn block(name: &'static str, summary: &'static str, members: &'static [Member]) -> Block {
    Block { name, summary, members, needs_3d: false }
}

const fn model_block(name: &'static str, summary: &'static str, members: &'static [Member]) -> Block {
    Block { name, summary, members, needs_3d: true }
}

pub static BLOCKS: [Block; 12] = [
    block("ProjBuf", "The projection matrix.", &[mat4("ProjMatrix")]),
    block("MainTexBuf", "The size of MainTex: width, height, 1/width, 1/height.", &[vec4("MainTexSize")]),
    block(
        "EggBuf",
        "Two see-through ellipses (centre in xy, radii in zw), then the start of their fade.",
        &[array(vec4("EggData"), Length::Fixed(3))],
    ),
    block("SpriteBorderBuf", "The sprite's UV rectangle in its atlas.", &[vec4("SpriteBorder")]),
    block("ParticleSamplingBuf", "Sampling switches that a particle runtime sets.", &[vec4("ParticleSampling")]),
    block("TimeBuf", "Seconds in x of both members, wrapping at 8192.", &[vec4("FrameTime"), vec4("GameTime")]),
    block("RandomValueBuf", "Four random values in [0, 1), new each frame.", &[vec4("RandomValue")]),
    block(
        "ScriptValueBuf",
        "Values that scripts set. They start at zero.",
        &[array(vec4("ScriptValue"), Length::ScriptVectors)],
    ),
    block(
        "CameraBuf",
        "World-anchored and screen-anchored bases: uv = Basis.xy + TexCoord * Basis.zw.",
        &[vec4("MapAnchorScreenPos"), vec4("ChunkScreenAnchor")],
    ),
    model_block(
        "ModelBuf",
        "A model's light, ground position and bone matrices.",
        &[vec4("LightColor"), vec4("GroundPosition"), array(mat4("WorldMatrices"), Length::Bones)],
    ),
    model_block(
        "ModelTexBuf",
        "Each model texture's place in its atlas, and its size.",
        &[array(vec4("TexAtlasOffset"), Length::Textures), array(vec4("TexSize"), Length::Textures)],
    ),
    model_block(
        "ModelAnimBuf",
        "The time of a model's animation, normalised and absolute.",
        &[vec4("AnimNormalizedTime"), vec4("AnimAbsoluteTime")],
    ),
];

impl Block {
    pub fn named(name: &str) -> Option<&'static Block> {
        BLOCKS.iter().find(|block| block.name == name)
    }

    pub fn size(&self, limits: &Limits) -> u32 {
        self.members.iter().map(|member| member.size(limits)).sum()
    }

    /// The GLSL that declares this block.
    pub fn declaration(&self, binding: u32) -> String {
        let members: String = self.members.iter().map(|member| member.declaration() + " ").collect();
        format!("layout(set = {BLOCK_SET}, binding = {binding}, std140) uniform {} {{ {members}}};", self.name)
    }
}

impl Member {
    pub fn count(&self, limits: &Limits) -> u32 {
        match self.length {
            None => 1,
            Some(Length::Fixed(count)) => count,
            Some(Length::ScriptVectors) => limits.script_values / 4,
            Some(Length::Bones) => limits.max_bones,
            Some(Length::Textures) => limits.max_textures,
        }
    }

    pub fn size(&self, limits: &Limits) -> u32 {
        self.count(limits) * if self.is_matrix { 64 } else { 16 }
    }

    fn declaration(&self) -> String {
        let suffix = match self.length {
            None => String::new(),
            Some(Length::Fixed(count)) => format!("[{count}]"),
            Some(Length::ScriptVectors) => "[MAX_SCRIPT_VALUES / 4]".to_owned(),
            Some(Length::Bones) => "[MAX_BONES]".to_owned(),
            Some(Length::Textures) => "[MAX_TEXTURES]".to_owned(),
        };
        format!("{} {}{suffix};", if self.is_matrix { "mat4" } else { "vec4" }, self.name)
    }
}

/// The blocks that the engine fills.
pub fn blocks(limits: &Limits) -> impl Iterator<Item = &'static Block> {
    BLOCKS.iter().filter(|block| limits.enable_3d || !block.needs_3d)
}

const GENERAL_SAMPLERS: [&str; 3] = ["MainTex", "IndoorMaskTex", "BackgroundTex"];
const MODEL_SAMPLER: &str = "ModelTex";

/// Whether the engine binds a sampler of this name, under some limits.
pub(crate) fn is_sampler(name: &str) -> bool {
    GENERAL_SAMPLERS.contains(&name)
        || name.strip_prefix(MODEL_SAMPLER).is_some_and(|index| index.parse::<u32>().is_ok())
}

/// The names of the samplers that the engine binds.
pub fn samplers(limits: &Limits) -> Vec<String> {
    let model_textures = if limits.enable_3d { limits.max_textures } else { 0 };
    let general = GENERAL_SAMPLERS.map(str::to_owned);
    general.into_iter().chain((0..model_textures).map(|index| format!("{MODEL_SAMPLER}{index}"))).collect()
}

/// The GLSL that declares a sampler.
pub fn sampler_declaration(name: &str, binding: u32) -> String {
    format!("layout(set = {SAMPLER_SET}, binding = {binding}) uniform sampler2D {name};")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn block_sizes_are_those_of_the_engine_structures() {
        let sizes: Vec<_> = BLOCKS.iter().map(|block| block.size(&Limits::default())).collect();
        assert_eq!(sizes, [64, 16, 48, 16, 16, 32, 16, 64, 32, 3488, 256, 32]);
    }
}
