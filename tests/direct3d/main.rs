//! The `dxbc` flavor and level 9.3, through the real binary, vkd3d and lavapipe.

mod bytecode;
#[cfg(unix)]
mod compiler;
mod corpus;
mod drawing;
mod faults;
mod generated;
mod gpu;
mod routes;
mod rules;
mod settings;
#[path = "../support/mod.rs"]
mod support;

use routes::Pass;
use support::Project;

/// What tells fofxd that the project's engine loads `dxbc`.
const VENDORED: (&str, &str) = ("Engine/ThirdParty/vkd3d-2.1/README", "");
const LEVEL_NINE: (&str, &str) = ("fofxd.toml", "[direct3d]\nlevel9 = true\n");

/// The only pass of an effect, baked at level 9.3.
fn bake(effect: &str) -> Pass {
    let project = Project::with([VENDORED, LEVEL_NINE, ("A.fofx", effect)]);
    project.ok(&["bake"]);
    pass(&project, "A.fofx-1")
}

/// `name` is what a pass's files start with, in the output folder.
fn pass(project: &Project, name: &str) -> Pass {
    let stages = |flavor| ["vert", "frag"].map(|stage| project.read(format!("Baking/{name}-{stage}-{flavor}")));
    Pass { spv: stages("spv"), dxbc: stages("dxbc") }
}

/// An effect whose fragment stage has these declarations and this body, beside a texture, script values and three varyings.
fn effect(declarations: &str, body: &str) -> String {
    let flags = "layout(location = 3) in vec2 InFlags;\nlayout(location = 2) out vec2 Flags;\n";
    let vertex = support::sprite_vertex(flags, "\nFlags = InFlags;\n");
    format!(
        "[Effect]
[VertexShader]
{vertex}
[FragmentShader]
layout(set = 0, binding = 1, std140) uniform ScriptValueBuf {{ vec4 ScriptValue[MAX_SCRIPT_VALUES / 4]; }};
layout(set = 1, binding = 0) uniform sampler2D MainTex;
layout(location = 0) in vec4 Color;
layout(location = 1) in vec2 Uv;
layout(location = 2) in vec2 Flags;
layout(location = 0) out vec4 FragColor;
{declarations}
void main() {{
FragColor = texture(MainTex, Uv) * ScriptValue[1];
{body}
}}
"
    )
}
