//! Post stacks and effect definitions, through the real binary and the real driver.

mod corpus;
mod diagnostics;
mod files;
mod formulas;
mod material_pixels;
mod mutations;
mod post_pixels;
mod preview;
mod rebuilds;
mod scene_reads;
mod screen;
mod setter_names;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use serde_json::Value;
use support::{Project, files_under};

const SPRITE: [(&str, &str); 2] = [
    ("Sprite.fodef", include_str!("fixtures/Sprite.fodef")),
    ("Tinted.foimpl", include_str!("fixtures/Tinted.foimpl")),
];

fn project<P: AsRef<str>, T: AsRef<str>>(files: &[(P, T)]) -> Project {
    Project::with(files.iter().map(|(path, text)| (path.as_ref(), text.as_ref())))
}

/// Baked with no warning, in the engine's flavors and in ours.
#[track_caller]
fn baked<P: AsRef<str>, T: AsRef<str>>(files: &[(P, T)]) -> Project {
    let project = project(files);
    project.ok(&["bake", "--deny-warnings", "--flavors", "spv,spv_sdl,glsl,glsl_es,hlsl,msl_mac,msl_ios,wgsl"]);
    project
}

fn diagnostics(project: &Project, command: &str) -> Vec<Value> {
    let run = project.run(&[command, "--message-format", "json"]);
    let found: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    run.expect(found.iter().any(|it| it["severity"] == "error").into());
    found
}

/// A chunk file whose entry returns `expression`.
fn chunk(id: &str, slot: &str, expression: &str) -> (String, String) {
    let (name, ty) = (id[..1].to_uppercase() + &id[1..], if slot == "SCENE" { "vec4" } else { "vec3" });
    let text = format!(
        "[Chunk]\nId = {id}\nSlot = {slot}\n[Shader]\n{ty} apply{name}({ty} color, vec2 uv) {{ return {expression}; }}\n"
    );
    (format!("{name}.fochunk"), text)
}

/// The authored files of one of the examples.
fn example(name: &str) -> Vec<(String, String)> {
    let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)).into_iter();
    let authored = files.filter(|(name, _)| fofx_authoring::FileKind::of_path(name).is_some());
    authored.map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).collect()
}
