//! An effect's render state, and a draw's choices, in wgpu's terms.

use fofx_format::Usage;
use fofx_format::state::{BlendEquation, BlendFactor, DepthFunc, PassState, RenderState};
use wgpu::{CompareFunction, PrimitiveTopology};

use crate::{Error, TargetFormat};

/// Which faces a draw leaves out. The front is anticlockwise on screen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cull {
    #[default]
    None,
    Back,
    Front,
}

/// A draw's depth test and write. "Test" keeps the authored `DepthFunc`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DepthVariant {
    #[default]
    FromEffect,
    TestWrite,
    TestNoWrite,
    NoTestWrite,
    NoTestNoWrite,
}

/// What a draw may choose of the render state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    /// Anything but `None` needs `CullVariants`.
    pub cull: Cull,
    /// Anything that differs from the authored state needs `DepthVariants`.
    pub depth: DepthVariant,
    /// Only `Usage::Primitive` heeds it. The others draw triangle lists.
    pub topology: PrimitiveTopology,
    pub disable_blending: bool,
}

/// All of a pipeline but its shaders. Variants that come to the same thing give equal values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FixedState {
    pub color: wgpu::ColorTargetState,
    pub depth: Option<wgpu::DepthStencilState>,
    pub primitive: wgpu::PrimitiveState,
}

impl FixedState {
    /// The state of the pass at `index`, or an error if the effect at `path` did not opt into the variant.
    pub fn resolve(
        path: &str,
        state: &RenderState,
        index: usize,
        usage: Usage,
        variant: Variant,
        format: TargetFormat,
    ) -> Result<FixedState, Error> {
        let pass = &state.passes[index];
        if variant.cull != Cull::None && !state.cull_variants {
            return Err(Error::CullNotBuilt { path: path.to_owned(), cull: variant.cull });
        }
        let depth = match variant.depth {
            DepthVariant::FromEffect => (pass.depth_func, pass.depth_write),
            DepthVariant::TestWrite => (pass.depth_func, true),
            DepthVariant::TestNoWrite => (pass.depth_func, false),
            DepthVariant::NoTestWrite => (DepthFunc::Always, true),
            DepthVariant::NoTestNoWrite => (DepthFunc::Always, false),
        };
        if depth != (pass.depth_func, pass.depth_write) && !state.depth_variants {
            return Err(Error::DepthNotBuilt { path: path.to_owned(), pass: index + 1, depth: variant.depth });
        }
        let has_depth = matches!(usage, Usage::QuadSprite | Usage::Model);
        let (function, write) = if has_depth { depth } else { (DepthFunc::Always, false) };
        let topology = if usage == Usage::Primitive { variant.topology } else { PrimitiveTopology::TriangleList };
        Ok(FixedState {
            color: wgpu::ColorTargetState {
                format: format.color,
                blend: blend(pass).filter(|_| !variant.disable_blending),
                write_mask: wgpu::ColorWrites::ALL,
            },
            depth: format.depth.map(|format| wgpu::DepthStencilState {
                format,
                depth_write_enabled: Some(write),
                depth_compare: Some(compare(function)),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            primitive: wgpu::PrimitiveState {
                topology,
                strip_index_format: topology.is_strip().then_some(wgpu::IndexFormat::Uint32),
                cull_mode: match variant.cull {
                    Cull::None => None,
                    Cull::Back => Some(wgpu::Face::Back),
                    Cull::Front => Some(wgpu::Face::Front),
                },
                ..Default::default()
            },
        })
    }
}

/// Colour and alpha blend alike. `None` is plain replacement, which formats that cannot blend accept too.
fn blend(pass: &PassState) -> Option<wgpu::BlendState> {
    use wgpu::BlendOperation as Operation;
    let authored = (factor(pass.source_factor), factor(pass.destination_factor));
    // Min and Max ignore the factors everywhere, and WebGPU insists that they be one.
    let ones = (wgpu::BlendFactor::One, wgpu::BlendFactor::One);
    let (operation, (src_factor, dst_factor)) = match pass.blend_equation {
        BlendEquation::FuncAdd => (Operation::Add, authored),
        BlendEquation::FuncSubtract => (Operation::Subtract, authored),
        BlendEquation::FuncReverseSubtract => (Operation::ReverseSubtract, authored),
        BlendEquation::Max => (Operation::Max, ones),
        BlendEquation::Min => (Operation::Min, ones),
    };
    let component = wgpu::BlendComponent { src_factor, dst_factor, operation };
    (component != wgpu::BlendComponent::REPLACE).then_some(wgpu::BlendState { color: component, alpha: component })
}

fn factor(factor: BlendFactor) -> wgpu::BlendFactor {
    use wgpu::BlendFactor as To;
    match factor {
        // The engine never sets the blend constant, so it is zero.
        BlendFactor::Zero | BlendFactor::ConstantColor => To::Zero,
        BlendFactor::One | BlendFactor::InvConstantColor => To::One,
        BlendFactor::SrcColor => To::Src,
        BlendFactor::InvSrcColor => To::OneMinusSrc,
        BlendFactor::DstColor => To::Dst,
        BlendFactor::InvDstColor => To::OneMinusDst,
        BlendFactor::SrcAlpha => To::SrcAlpha,
        BlendFactor::InvSrcAlpha => To::OneMinusSrcAlpha,
        BlendFactor::DstAlpha => To::DstAlpha,
        BlendFactor::InvDstAlpha => To::OneMinusDstAlpha,
        BlendFactor::SrcAlphaSaturate => To::SrcAlphaSaturated,
    }
}

fn compare(function: DepthFunc) -> CompareFunction {
    match function {
        DepthFunc::Always => CompareFunction::Always,
        DepthFunc::Never => CompareFunction::Never,
        DepthFunc::Less => CompareFunction::Less,
        DepthFunc::LessEqual => CompareFunction::LessEqual,
        DepthFunc::Equal => CompareFunction::Equal,
        DepthFunc::GreaterEqual => CompareFunction::GreaterEqual,
        DepthFunc::Greater => CompareFunction::Greater,
        DepthFunc::NotEqual => CompareFunction::NotEqual,
    }
}
