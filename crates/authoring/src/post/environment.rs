//! What a chunk is given beyond its own parameters, and the names that this takes up.

use fofx_format::engine::{BLOCKS, Block};

use crate::param::Type;
use crate::provided::Provided;
use crate::source::capitalised;
use crate::{Place, Target};

/// What every chunk may read.
pub const ENVIRONMENT: [(&str, Type); 7] = [
    ("sceneTexture", Type::Texture),
    ("sceneTextureSize", Type::Vec4),
    ("screenUv", Type::Vec2),
    ("worldUv", Type::Vec2),
    ("sceneTime", Type::Float),
    ("sceneRandom", Type::Vec4),
    ("indoorMaskTexture", Type::Texture),
];

/// What a chunk may read in our runtime, each with the word of `Requires` that allows it.
pub const RUNTIME_ENVIRONMENT: [(&str, &str); 7] = [
    ("getLinearScreenDepth", "depth"),
    ("getViewPosition", "depth"),
    ("sceneView", "camera"),
    ("sceneProjection", "camera"),
    ("sceneInverseView", "camera"),
    ("sceneInverseProjection", "camera"),
    ("scenePreviousViewProjection", "camera"),
];

pub const PASS_INPUTS: [&str; 2] = ["passInput", "passInput2"];

/// PlayCanvas's spellings of GLSL's own functions.
const SPELLINGS: [(&str, &str); 4] = [
    ("texture2D", "texture"),
    ("texture2DLod", "textureLod"),
    ("texture2DGrad", "textureGrad"),
    ("texture2DBias", "texture"),
];

/// What else the generated code defines.
const OWN_NAMES: [&str; 10] = [
    "SceneDepth",
    "IndoorMaskTex",
    "main",
    "MainTex",
    "TexCoord",
    "FragColor",
    "sceneToLinear",
    "sceneGatherToLinear",
    "sceneToGamma",
    "sceneSizeOf",
];

const POST_BLOCKS: [&str; 6] = ["ProjBuf", "MainTexBuf", "TimeBuf", "RandomValueBuf", "ScriptValueBuf", "CameraBuf"];

const GATHER_TO_LINEAR: &str =
    "vec4 sceneGatherToLinear(vec4 texels, int channel) { return channel == 3 ? texels : pow(texels, vec4(2.2)); }";

const VIEW_POSITION: &str = "vec3 getViewPosition(vec2 uv)
{
    float depth = textureLod(SceneDepth, uv, 0.0).r;
    vec4 position = SceneInverseProjection * vec4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, depth, 1.0);
    return position.xyz / position.w;
}";

/// The engine's blocks that a post pass may read, each with its binding.
pub fn blocks() -> impl Iterator<Item = (&'static Block, u32)> {
    BLOCKS.iter().zip(0..).filter(|(block, _)| POST_BLOCKS.contains(&block.name))
}

pub fn is_reserved(name: &str) -> bool {
    let members = blocks().flat_map(|(block, _)| block.members).map(|member| member.name);
    let given = ENVIRONMENT.iter().map(|(name, _)| *name).chain(RUNTIME_ENVIRONMENT.iter().map(|(name, _)| *name));
    OWN_NAMES.into_iter().chain(PASS_INPUTS).chain(members).chain(given).any(|reserved| reserved == name)
}

/// What the names of the environment become.
pub fn provided(target: Target, at: &Place) -> Vec<Provided> {
    let define = |name: &str, line: &str| Provided::defined(name, line.to_owned(), at);
    let mut provided = vec![
        Provided::alias("sceneTexture", "MainTex", at),
        Provided::alias("indoorMaskTexture", "IndoorMaskTex", at),
        define("sceneToLinear", "vec4 sceneToLinear(vec4 texel) { return vec4(pow(texel.rgb, vec3(2.2)), texel.a); }"),
        define("sceneGatherToLinear", GATHER_TO_LINEAR),
        define("sceneToGamma", "vec3 sceneToGamma(vec3 color) { return pow(max(color, 0.0), vec3(1.0 / 2.2)); }"),
        Provided::computed("worldUv", Type::Vec2, "MapAnchorScreenPos.xy + TexCoord * MapAnchorScreenPos.zw", at),
        Provided::computed("sceneTime", Type::Float, "GameTime.x", at),
    ];
    provided.extend(SPELLINGS.map(|(name, glsl)| Provided::alias(name, glsl, at)));
    if target == Target::Engine {
        provided.extend([
            Provided::alias("sceneTextureSize", "MainTexSize", at),
            Provided::computed("screenUv", Type::Vec2, "ChunkScreenAnchor.xy + TexCoord * ChunkScreenAnchor.zw", at),
            // A fifth block would not fit the fragment stage, so the vertex stage reads this one.
            define("sceneRandom", "layout(location = 1) in vec4 sceneRandom;"),
        ]);
        return provided;
    }
    let cameras = RUNTIME_ENVIRONMENT.iter().filter(|(_, resource)| *resource == "camera");
    provided.extend(cameras.map(|(name, _)| Provided::alias(name, &capitalised(name), at)));
    provided.extend([
        define("sceneSizeOf", "vec4 sceneSizeOf(ivec2 size) { return vec4(vec2(size), 1.0 / vec2(size)); }"),
        Provided::computed("sceneTextureSize", Type::Vec4, "sceneSizeOf(textureSize(MainTex, 0))", at),
        Provided::alias("screenUv", "TexCoord", at),
        Provided::alias("sceneRandom", "RandomValue", at),
        define("getViewPosition", VIEW_POSITION),
        define("getLinearScreenDepth", "float getLinearScreenDepth(vec2 uv) { return abs(getViewPosition(uv).z); }"),
    ]);
    provided
}
