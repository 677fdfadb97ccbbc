//! An engine project with no set-up, and the faults that are caught at save time.

mod configuration;
mod diagnostics;
mod encodings;
mod limits;
mod packs;
#[cfg(target_os = "linux")]
mod renderers;
mod sharing;
#[path = "../support/mod.rs"]
mod support;

use support::*;

const FOMAIN: &str = "\
Baking.BakeOutput = Out

[ResourcePack]
Name = Core
InputDirs = Engine/Core \\
    Engine/Embedded
Bakers = Image Effect

[ResourcePack]
Name = Art
InputDirs = NotCheckedOut
Bakers = Image

[ResourcePack]
Name = Game
InputDirs = Game
ClientOnly = True
Bakers = Effect

[ResourcePack]
Name = Tools
InputDirs = Tools
MapperOnly = True
Bakers = Effect
";

/// An engine project with one effect, in its first pack.
fn game() -> Project {
    let project = Project::with([("Game.fomain", FOMAIN), ("Engine/Core/Effects/A.fofx", &effect(1))]);
    ["Engine/Embedded", "Game", "Tools"]
        .iter()
        .for_each(|folder| std::fs::create_dir_all(project.path(folder)).unwrap());
    project
}

/// The source copies in its output folder.
fn baked(project: &Project) -> Vec<String> {
    files_under(&project.path("Out")).into_keys().filter(|name| name.to_lowercase().ends_with(".fofx")).collect()
}
