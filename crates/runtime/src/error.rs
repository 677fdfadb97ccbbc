//! Why a call failed. Where the engine throws, this runtime returns one of these.

use fofx_format::Usage;

use crate::{Cull, DepthVariant, EffectType, Entity, Slot, VertexKind};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("no GPU driver was found ({reason})\nhelp: {help}")]
    NoDriver { reason: String, help: &'static str },
    #[error("the GPU refused {what}: {reason}")]
    Gpu { what: String, reason: String },

    #[error("cannot read `{file}`: {reason}")]
    Unreadable { file: String, reason: String },
    #[error("`{file}` is missing: bake with the `wgsl` flavor, as in `fofxd bake --flavors wgsl`")]
    MissingFlavor { file: String },
    #[error("`{file}` is not valid: {reason}")]
    Invalid { file: String, reason: String },
    #[error("`{path}` cannot be loaded for models: FO_ENABLE_3D is off")]
    ModelsAreOff { path: String },

    #[error("`{path}` was not built for {cull:?} culling: it needs `CullVariants = True`")]
    CullNotBuilt { path: String, cull: Cull },
    #[error("pass {pass} of `{path}` was not built for {depth:?} depth: it needs `DepthVariants = True`")]
    DepthNotBuilt { path: String, pass: usize, depth: DepthVariant },
    #[error("`{path}` was first loaded for {usage} and cannot draw {given:?} vertices")]
    WrongVertices { path: String, usage: Usage, given: VertexKind },
    #[error("the draw refers to element {index}, and there are {count}")]
    IndexOutOfRange { index: u32, count: u32 },
    #[error("`{path}` takes instances of {stride} bytes, and was given {given} bytes")]
    WrongInstances { path: String, stride: usize, given: usize },
    #[error("`{path}` would read `{sampler}` while drawing to it: draw from a copy")]
    ReadsItsTarget { path: String, sampler: String },

    #[error("there is no {what} `{name}`; there are {known:?}")]
    UnknownName { what: &'static str, name: String, known: Vec<String> },
    #[error("`{name}` takes {expected} numbers, and was given {given}")]
    WrongLength { name: String, expected: usize, given: usize },
    #[error("`{path}` has no group like this `{group}`: make it again from the material")]
    WrongGroup { path: String, group: String },
    #[error("no implementation of `{path}` fits this device{reasons}")]
    NothingFits { path: String, reasons: String },
    #[error("`{path}` reads the scene's depth, and the scene has none")]
    NoDepth { path: String },

    #[error("offset {offset} is outside the {length} values given")]
    ValuesOffset { offset: i32, length: usize },
    #[error("{count} values were asked for, and {available} follow the offset")]
    ValuesCount { count: i32, available: usize },
    #[error("script value {start} is outside 0 to {capacity} (FO_EFFECT_SCRIPT_VALUES)")]
    ScriptStart { start: i32, capacity: usize },
    #[error("{count} script values from {start} do not fit in {capacity} (FO_EFFECT_SCRIPT_VALUES)")]
    ScriptRange { start: usize, count: usize, capacity: usize },
    #[error("effect type {:#x} is not one slot", .0.0)]
    UnsupportedType(EffectType),
    #[error("{subtype} is not a valid subtype of effect type {:#x}", .kind.0)]
    InvalidSubtype { kind: EffectType, subtype: i64 },
    #[error("there is no current map")]
    NoMap,
    #[error("{0:?} does not exist")]
    NoSuchEntity(Entity),
    #[error("offscreen effect {0} has not been set")]
    OffscreenNotSet(i64),
    #[error("no effect is loaded for {0:?}")]
    NotLoaded(Slot),
    #[error("`{path}` does not declare ScriptValueBuf")]
    NoScriptValues { path: String },
}
