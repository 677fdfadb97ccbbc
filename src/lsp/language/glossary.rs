//! Descriptions of the words that the parsers' own tables only list.

use fofx_authoring::param::Param;

/// The declaration of each name that a chunk is given.
pub const CHUNK_ENVIRONMENT: [(&str, &str); 16] = [
    ("sampler2D sceneTexture", "The scene as it was before any chunk. Sample it at `uv`."),
    ("vec4 sceneTextureSize", "The size of `sceneTexture`: width, height, 1/width, 1/height."),
    ("vec2 screenUv", "This pixel's place on the screen, from 0 to 1, whatever tile is being drawn."),
    ("vec2 worldUv", "A coordinate that stays with the map as it scrolls."),
    ("float sceneTime", "Game time in seconds, wrapping at 8192."),
    ("vec4 sceneRandom", "Four random values in [0, 1), new each frame."),
    ("sampler2D indoorMaskTexture", "The map's indoor mask."),
    ("float getLinearScreenDepth(vec2 uv)", "The scene's depth in view space. Needs `Requires = depth`."),
    ("vec3 getViewPosition(vec2 uv)", "The scene's position in view space. Needs `Requires = depth`."),
    ("mat4 sceneView", "From world to view space. Needs `Requires = camera`."),
    ("mat4 sceneProjection", "From view to clip space. Needs `Requires = camera`."),
    ("mat4 sceneInverseView", "From view to world space. Needs `Requires = camera`."),
    ("mat4 sceneInverseProjection", "From clip to view space. Needs `Requires = camera`."),
    ("mat4 scenePreviousViewProjection", "From world to the last frame's clip space. Needs `Requires = camera`."),
    ("sampler2D passInput", "In one of `[Passes]`, the first pass that follows `from`."),
    ("sampler2D passInput2", "In one of `[Passes]`, the second pass that follows `from`."),
];

pub fn sampler(name: &str) -> &'static str {
    match name {
        "MainTex" => "The texture that is being drawn: a sprite's atlas, or a render target.",
        "IndoorMaskTex" => "The map's indoor mask. The engine fills it only for the FlushMap effect.",
        "BackgroundTex" => "A copy of what has been drawn so far. The engine fills it only for distorting particles.",
        _ => "The model's texture with this number. `ModelTexBuf` has its place in the atlas.",
    }
}

/// A further sentence on a block that most draws leave unfilled.
pub fn producer(block: &str) -> &'static str {
    if block == "CameraBuf" { " The engine fills it only for the FlushMap and FlushLight effects." } else { "" }
}

pub fn param(param: &Param) -> String {
    let numbers = |values: &[f32]| values.iter().map(f32::to_string).collect::<Vec<_>>().join(" ");
    let clauses = [
        Some(param.ty.to_string()),
        (1..=4).contains(&param.default.len()).then(|| format!("default {}", numbers(&param.default))),
        param.range.map(|[low, high]| format!("range {low} to {high}")),
        param.off.as_ref().map(|off| format!("off at {}", numbers(off))),
        param.from.as_ref().map(|from| format!("from `{}`", from.text)),
    ];
    clauses.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// A value, a type or a clause.
pub fn word(word: &str) -> Option<&'static str> {
    Some(match word {
        "Zero" => "The factor 0.",
        "One" => "The factor 1.",
        "SrcColor" => "The shader's colour.",
        "InvSrcColor" => "1 minus the shader's colour.",
        "DstColor" => "The target's colour.",
        "InvDstColor" => "1 minus the target's colour.",
        "SrcAlpha" => "The shader's alpha.",
        "InvSrcAlpha" => "1 minus the shader's alpha.",
        "DstAlpha" => "The target's alpha.",
        "InvDstAlpha" => "1 minus the target's alpha.",
        "ConstantColor" => "The renderer's blend constant.",
        "InvConstantColor" => "1 minus the renderer's blend constant.",
        "SrcAlphaSaturate" => "The lesser of the shader's alpha and 1 minus the target's.",
        "FuncAdd" => "Source plus destination.",
        "FuncSubtract" => "Source minus destination.",
        "FuncReverseSubtract" => "Destination minus source.",
        "Max" => "The greater of source and destination. The factors are ignored.",
        "Min" => "The lesser of source and destination. The factors are ignored.",
        "Always" => "Every fragment passes the depth test.",
        "Never" => "No fragment passes the depth test.",
        "Less" => "A fragment passes if its depth is less than the stored one.",
        "LessEqual" => "A fragment passes if its depth is at most the stored one.",
        "Equal" => "A fragment passes if its depth equals the stored one.",
        "GreaterEqual" => "A fragment passes if its depth is at least the stored one.",
        "Greater" => "A fragment passes if its depth is greater than the stored one.",
        "NotEqual" => "A fragment passes if its depth differs from the stored one.",
        "SCENE" => "First, on the linear `vec4`. Only this slot changes alpha.",
        "HDR" => "On linear colour, before the tone map.",
        "LDR" => "After the tone map, before gamma.",
        "OUTPUT" => "Last, after gamma.",
        "float" | "int" | "bool" => "One value. It takes one float when it is live.",
        "vec2" | "vec3" | "vec4" => "A vector. One number fills all of it.",
        "color" => "A `vec3` that gets a colour picker.",
        "mat4" => "A matrix. The default is the identity.",
        "texture" => "A `sampler2D`.",
        "range" => "`range LOW HIGH` sets the ends of a slider. It clamps nothing.",
        "off" => "`off VALUE`: at this value the chunk does nothing, and is left out unless the parameter is live.",
        "from" => {
            "What supplies it: for an input, a sampler or `Block.Member` of the engine; for a pass, earlier passes."
        }
        "scale" => "`scale FACTOR` sets the size of the pass's target.",
        _ => return None,
    })
}
