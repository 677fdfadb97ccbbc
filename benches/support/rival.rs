//! What fofxd is timed against: the baseline, and the engine's own baker where one is at hand.

use std::path::PathBuf;
use std::process::Command;

use super::{Project, baseline};

/// Names an engine's `Baker` program, of a revision that writes `hlsl`.
const ENGINE_BAKER: &str = "FOFXD_ENGINE_BAKER";
/// The baker does not start without a screen size.
const ENGINE_CONFIG: &str = "View.ScreenWidth = 1024\nView.ScreenHeight = 768\nBaking.BakeOutput = Baking\n\n\
                             [ResourcePack]\nName = Pack\nInputDirs = ../project\nIncludePatterns = **\nBakers = Effect\n";

pub enum Rival {
    Baseline { dxbc: bool },
    Engine(PathBuf),
}

impl Rival {
    pub fn all() -> Vec<Rival> {
        let engine = std::env::var_os(ENGINE_BAKER).map(|program| Rival::Engine(program.into()));
        [Rival::Baseline { dxbc: false }].into_iter().chain(engine).collect()
    }

    pub fn name(&self) -> &'static str {
        match self {
            Rival::Baseline { .. } => "baseline",
            Rival::Engine(_) => "engine",
        }
    }

    /// All that it writes, as a path from the project's folder. It is beside that folder.
    pub fn home(&self) -> String {
        format!("../{}", self.name())
    }

    /// Where the baked effects are.
    pub fn out(&self, project: &Project) -> PathBuf {
        let home = project.scratch.path().join(self.name());
        if matches!(self, Rival::Engine(_)) { home.join("Baking/Pack") } else { home }
    }

    pub fn command(&self, project: &Project) -> Command {
        match self {
            Rival::Baseline { dxbc } => baseline::command(&project.root, &self.out(project), *dxbc),
            Rival::Engine(program) => {
                let (mut command, config) = (Command::new(program), format!("{}/Game.fomain", self.home()));
                project.write(&config, ENGINE_CONFIG);
                command.current_dir(project.path(self.home())).arg("-ApplyConfig").arg(project.path(config));
                command
            }
        }
    }
}
