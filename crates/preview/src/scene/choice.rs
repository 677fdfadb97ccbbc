//! Which scene suits an effect. A file does not say, so this goes by what its shaders read and by its name.

use fofx_authoring::FileKind;
use fofx_format::state::{BlendFactor, PassState};
use fofx_runtime::wgpu::naga::{self, Binding, Expression, Statement};
use fofx_runtime::{Baked, Limits, Usage};

use super::SceneKind;
use crate::family::{file_name, generator_of};

/// What scenes need to know of the effect on show.
#[derive(Clone, Debug)]
pub struct Subject {
    pub usage: Usage,
    pub limits: Limits,
    pub best_scene: SceneKind,
    pub(super) is_stack: bool,
    pub(super) can_cull: bool,
    pub(super) reads_background: bool,
    /// It places coordinates in the atlas itself.
    pub(super) reads_border: bool,
    /// It draws around a sprite that something else has drawn.
    pub(super) is_contour: bool,
}

impl Subject {
    pub fn runtime_stack() -> Subject {
        Subject {
            usage: Usage::QuadSprite,
            limits: Limits::default(),
            best_scene: SceneKind::Map,
            is_stack: true,
            can_cull: false,
            reads_background: false,
            reads_border: false,
            is_contour: false,
        }
    }

    pub fn runtime_material(usage: Usage) -> Subject {
        let best_scene = match usage {
            Usage::ImGui => SceneKind::Interface,
            Usage::QuadSprite => SceneKind::Sprites,
            Usage::Primitive => SceneKind::Primitives,
            Usage::Model => SceneKind::Model,
        };
        Subject { usage, best_scene, is_stack: false, ..Subject::runtime_stack() }
    }

    pub fn new(message: &fofx_client::Effect, baked: &Baked) -> Subject {
        let usage = message.usage.parse().unwrap_or(Usage::QuadSprite);
        let is_stack = generator_of(message).is_some_and(|name| FileKind::of_path(&name) == Some(FileKind::Stack));
        let name = file_name(&baked.path).to_lowercase();
        let is_named = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let uses = |names: &[&str]| names.iter().any(|name| baked.uses(name));
        let reads = |location: u32| baked.passes.iter().any(|pass| reads_input(&pass.vertex, location));
        let any_pass = |test: fn(&PassState) -> bool| baked.state.passes.iter().any(test);
        let is_textured = baked.passes.iter().any(|pass| !pass.info.fragment.samplers.is_empty());
        let is_particle = uses(&["ParticleSamplingBuf", "BackgroundTex"]) || baked.state.depth_variants;
        let multiplies = any_pass(|pass| pass.source_factor == BlendFactor::DstColor);

        let best_scene = match usage {
            _ if is_stack => SceneKind::Map,
            Usage::Model if uses(&["ModelBuf"]) || !is_particle => SceneKind::Model,
            Usage::Primitive => SceneKind::Primitives,
            Usage::ImGui => SceneKind::Interface,
            _ if is_particle => SceneKind::Particles,
            _ if uses(&["CameraBuf", "IndoorMaskTex"]) && !multiplies => SceneKind::Map,
            _ if !is_textured && (reads(COLOR) || !reads(UV)) => SceneKind::Primitives,
            _ if is_named(&["particle"]) => SceneKind::Particles,
            _ if is_named(&["imgui", "font", "interface", "iface"]) => SceneKind::Interface,
            _ if uses(&["EggBuf", "SpriteBorderBuf"]) || reads(COLOR) => SceneKind::Sprites,
            _ if multiplies || is_named(&["flush_light"]) => SceneKind::Light,
            _ if is_named(&["flush_fog"]) => SceneKind::Fog,
            _ if !is_textured || is_named(&["flush"]) || any_pass(|pass| !pass.depth_write) => SceneKind::Map,
            _ => SceneKind::Sprites,
        };
        Subject {
            usage,
            limits: baked.limits,
            best_scene,
            is_stack,
            can_cull: baked.state.cull_variants,
            reads_background: uses(&["BackgroundTex"]),
            reads_border: uses(&["SpriteBorderBuf"]),
            is_contour: is_named(&["contour"]),
        }
    }
}

const COLOR: u32 = 1;
const UV: u32 = 2;

/// Whether a vertex stage does more than declare an input, as most stock effects do with all four.
///
/// The flavor's entry point copies each input to a global, and the author's functions read those.
fn reads_input(wgsl: &str, location: u32) -> bool {
    let Ok(module) = naga::front::wgsl::parse_str(wgsl) else { return false };
    let Some(entry) = module.entry_points.first().map(|entry| &entry.function) else { return false };
    let is_input = |expression: &Expression| {
        let Expression::FunctionArgument(index) = *expression else { return false };
        matches!(entry.arguments[index as usize].binding, Some(Binding::Location { location: at, .. }) if at == location)
    };
    let copy = entry.body.iter().find_map(|statement| match *statement {
        Statement::Store { pointer, value } if is_input(&entry.expressions[value]) => Some(&entry.expressions[pointer]),
        _ => None,
    });
    let mut expressions = module.functions.iter().flat_map(|(_, function)| function.expressions.iter());
    expressions.any(|(_, expression)| Some(expression) == copy)
}
