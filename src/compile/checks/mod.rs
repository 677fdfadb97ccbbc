//! The faults that compile: what the engine's baker refuses, and what breaks only in the game or on one renderer.

mod inputs;
mod interface;
mod language;
mod resources;

use std::collections::BTreeSet;

use fofx_format::{Limits, Profile, StageKind};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub use self::inputs::{ConfiguredUsage, check_variants, usage, vertex_inputs};
pub use self::language::minimal_profile;
use super::Finding;
use super::reflection::Reflection;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, VariantArray, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Renderer {
    #[serde(rename = "opengl")]
    #[strum(to_string = "OpenGL")]
    OpenGl,
    #[serde(rename = "opengl_es")]
    #[strum(to_string = "OpenGL ES")]
    OpenGlEs,
    #[serde(rename = "direct3d")]
    Direct3D,
    Vulkan,
    /// SDL_GPU on Vulkan.
    #[strum(to_string = "SDL_GPU")]
    SdlGpu,
    /// SDL_GPU on Metal.
    Metal,
}

/// What a project's effects are checked against.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Target {
    pub limits: Limits,
    pub renderers: BTreeSet<Renderer>,
    pub profile: Profile,
    /// Whether the effect also gets Direct3D level 9.3 code.
    pub level_nine: bool,
}

impl Target {
    /// `finding`, if the project ships one of the `affected` renderers, with those named.
    fn on(&self, affected: &[Renderer], finding: Finding) -> Option<Finding> {
        let shipped: Vec<String> =
            affected.iter().filter(|it| self.renderers.contains(it)).map(Renderer::to_string).collect();
        if shipped.is_empty() {
            return None;
        }
        let (names, them) = (crate::words::list(&shipped), if shipped.len() == 1 { "it" } else { "them" });
        let opt_out = format!("if the game does not ship {names}, leave {them} out of `renderers` in fofxd.toml");
        let help = finding.help.iter().cloned().chain([opt_out]).collect::<Vec<_>>().join("\n");
        Some(Finding { message: format!("on {names}, {}", finding.message), help: Some(help), ..finding })
    }
}

/// The faults of one stage by itself.
pub fn stage(kind: StageKind, reflection: &Reflection, target: &Target) -> Vec<Finding> {
    let mut findings = Vec::new();
    resources::check(kind, reflection, target, &mut findings);
    language::check(kind, reflection, target, &mut findings);
    findings
}

/// The faults between the two stages of a pass, each with the stage to report it in.
pub fn pass(vertex: &Reflection, fragment: &Reflection, target: &Target) -> Vec<(StageKind, Finding)> {
    let in_fragment =
        interface::varyings(vertex, fragment, target).into_iter().chain(interface::resources(vertex, fragment, target));
    let in_vertex = interface::vertex_only(vertex, fragment, target).into_iter();
    in_vertex.map(|it| (StageKind::Vertex, it)).chain(in_fragment.map(|it| (StageKind::Fragment, it))).collect()
}
