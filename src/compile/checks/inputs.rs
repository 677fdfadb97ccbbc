//! An effect's vertex inputs and variant switches against the way that it is drawn.

use fofx_format::engine::Block;
use fofx_format::{Code, Diagnostic, Effect, Usage};
use serde::{Deserialize, Serialize};

use crate::compile::Finding;
use crate::compile::reflection::{Reflection, Variable};

/// What `fofxd.toml` says that an effect is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ConfiguredUsage {
    ImGui,
    QuadSprite,
    Primitive,
    Model,
    /// A particle emitter's, which may have either vertex layout.
    Emitter,
}

impl ConfiguredUsage {
    fn fixed(self) -> Option<Usage> {
        match self {
            ConfiguredUsage::ImGui => Some(Usage::ImGui),
            ConfiguredUsage::QuadSprite => Some(Usage::QuadSprite),
            ConfiguredUsage::Primitive => Some(Usage::Primitive),
            ConfiguredUsage::Model => Some(Usage::Model),
            ConfiguredUsage::Emitter => None,
        }
    }
}

/// The configured usage, else the one whose layout fits the vertex stages better.
pub fn usage(configured: Option<ConfiguredUsage>, vertex_stages: &[&Reflection]) -> Usage {
    configured.and_then(ConfiguredUsage::fixed).unwrap_or_else(|| {
        let misfits = |usage| vertex_stages.iter().map(|stage| vertex_inputs(stage, usage).len()).sum::<usize>();
        let mut blocks = vertex_stages.iter().flat_map(|stage| stage.blocks());
        let reads_a_model = blocks.any(|block| Block::named(&block.name).is_some_and(|block| block.needs_3d));
        if misfits(Usage::Model) < misfits(Usage::QuadSprite) + usize::from(reads_a_model) {
            Usage::Model
        } else {
            Usage::QuadSprite
        }
    })
}

pub fn vertex_inputs(vertex: &Reflection, usage: Usage) -> Vec<Finding> {
    vertex.inputs.iter().filter_map(|input| vertex_input(input, usage)).collect()
}

fn vertex_input(input: &Variable, usage: Usage) -> Option<Finding> {
    let Variable { name, location, ty, .. } = input;
    let at_location = |usage: Usage| usage.attributes().get(*location as usize);
    let layout = if usage == Usage::Model { "a model's vertex" } else { "a 2D vertex" };
    let (code, message) = match (at_location(usage), ty.float_components()) {
        (Some(attribute), Some(components)) if components <= attribute.components => return None,
        (None, _) => (Code::VertexInput, format!("`{name}` is at location {location}, where {layout} has nothing")),
        (Some(_), None) => (
            Code::VertexInput,
            format!("`{name}` is a `{ty}`, but every vertex input is a float or a vector of floats"),
        ),
        (Some(attribute), Some(_)) => {
            // Every renderer pads a short attribute. Only where the two layouts differ does the width show a mix-up.
            let widths = [Usage::QuadSprite, Usage::Model].map(|usage| at_location(usage).map(|it| it.components));
            let code = if widths[0] == widths[1] { Code::WideVertexInput } else { Code::VertexInput };
            (
                code,
                format!(
                    "`{name}` is a `{ty}`, but location {location} of {layout} is its {}, a `vec{}`",
                    attribute.meaning, attribute.components
                ),
            )
        }
    };
    let inputs =
        usage.attributes().iter().enumerate().map(|(at, it)| format!("{at} vec{} {}", it.components, it.meaning));
    Some(
        Finding::at_declaration(code, name, message)
            .help(format!("the inputs of {layout} are: {}", inputs.collect::<Vec<_>>().join(", "))),
    )
}

pub fn check_variants(effect: &Effect, configured: Option<ConfiguredUsage>) -> Option<Diagnostic> {
    let (who, key) = match configured? {
        ConfiguredUsage::Model if !effect.state.cull_variants => ("a model asks for back-face culling", "CullVariants"),
        ConfiguredUsage::Emitter if !effect.state.depth_variants => {
            ("an emitter chooses its own depth state", "DepthVariants")
        }
        _ => return None,
    };
    let message = format!("{who}, so drawing with this effect throws without `{key}`");
    Some(
        Diagnostic::new(Code::MissingVariants, effect.header, message)
            .help(format!("add `{key} = True` under [Effect]")),
    )
}
