//! What the robustness tests share with each other and with the long benchmark.
#![allow(dead_code, unused_imports, reason = "the benchmark and each system use their own part of this")]

#[cfg(target_os = "linux")]
pub mod endurance;
#[cfg(target_os = "linux")]
pub mod faults;
pub mod fuzz;
pub mod mutate;
#[cfg(target_os = "linux")]
pub mod process;

use std::collections::BTreeMap;
use std::path::Path;

pub use crate::support::wire::{Wire, subscription};
pub use crate::support::zip_of;
use crate::support::{Project, VERTEX, effect, files_under, wait_for};

/// A project of `count` different effects, `E0.fofx` and on.
pub fn numbered(count: u32) -> Project {
    Project::with((0..count).map(|number| (format!("E{number}.fofx"), effect(number))))
}

/// Waits, without asking the daemon anything, until `text` has been published as the effect at `path`.
#[track_caller]
pub fn wait_until_baked(project: &Project, path: &str, text: &str) {
    let copy = project.path("Baking").join(path);
    wait_for(&format!("{path} to be baked"), || std::fs::read(&copy).is_ok_and(|it| it == text.as_bytes()));
}

/// Saves an effect, and waits until the daemon has noticed by itself.
#[track_caller]
pub fn save_and_wait(project: &Project, path: &str, gain: u32) {
    project.write(path, effect(gain));
    wait_until_baked(project, path, &effect(gain));
}

pub fn size_of(folder: &Path) -> u64 {
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}

pub fn effect_with_main(globals: &str, body: &str) -> String {
    format!(
        "[Effect]\n\n[VertexShader]\n{VERTEX}\n[FragmentShader]\nlayout(location = 0) in vec2 Uv;\n\
         layout(location = 0) out vec4 Result;\n{globals}\nvoid main(void)\n{{\n{body}\n}}\n"
    )
}

/// An effect that keeps the preprocessor busy for years, in constant memory.
pub fn endless_effect(variant: u32) -> String {
    let macros: String = (1..60).map(|n| format!("#define M{n} M{0} M{0}\n", n - 1)).collect();
    effect_with_main(&format!("#define M0\n{macros}"), &format!("M59 Result = vec4({variant}.0);"))
}

/// The project's own example sources with this extension, by file name.
pub fn examples(extension: &str) -> BTreeMap<String, Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files =
        ["examples", "config", "crates/authoring/chunks"].into_iter().flat_map(|it| files_under(&root.join(it)));
    let found: BTreeMap<_, _> = files
        .filter(|(name, bytes)| {
            let is_generated = fofx_authoring::is_generated(bytes);
            name.ends_with(&format!(".{extension}")) && !name.contains("Baking") && !is_generated
        })
        .map(|(name, bytes)| (name.rsplit('/').next().unwrap().to_owned(), bytes))
        .collect();
    assert!(!found.is_empty(), "there is no example .{extension}");
    found
}
