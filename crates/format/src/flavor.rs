//! Stages, flavors and the names of baked files.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
pub enum StageKind {
    Vertex,
    Fragment,
}

impl StageKind {
    pub const BOTH: [StageKind; 2] = [StageKind::Vertex, StageKind::Fragment];

    pub fn section_name(self) -> &'static str {
        match self {
            StageKind::Vertex => "VertexShader",
            StageKind::Fragment => "FragmentShader",
        }
    }

    pub fn short_name(self) -> &'static str {
        match self {
            StageKind::Vertex => "vert",
            StageKind::Fragment => "frag",
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Flavor {
    Spv,
    SpvSdl,
    Glsl,
    GlslEs,
    Hlsl,
    MslMac,
    MslIos,
    Dxbc,
    Wgsl,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FlavorSet(u16);

impl FlavorSet {
    /// What the engine's baker writes: `spv` to `msl_ios`.
    pub const ENGINE: FlavorSet = FlavorSet((1 << Flavor::Dxbc as u16) - 1);

    pub fn contains(self, flavor: Flavor) -> bool {
        self.0 & (1 << flavor as u16) != 0
    }

    pub fn with(self, flavor: Flavor) -> FlavorSet {
        FlavorSet(self.0 | (1 << flavor as u16))
    }

    pub fn without(self, flavor: Flavor) -> FlavorSet {
        FlavorSet(self.0 & !(1 << flavor as u16))
    }

    pub fn union(self, other: FlavorSet) -> FlavorSet {
        FlavorSet(self.0 | other.0)
    }

    pub fn includes(self, other: FlavorSet) -> bool {
        self.union(other) == self
    }

    pub fn iter(self) -> impl Iterator<Item = Flavor> {
        <Flavor as VariantArray>::VARIANTS.iter().copied().filter(move |&flavor| self.contains(flavor))
    }
}

impl FromIterator<Flavor> for FlavorSet {
    fn from_iter<I: IntoIterator<Item = Flavor>>(flavors: I) -> FlavorSet {
        flavors.into_iter().fold(FlavorSet::default(), FlavorSet::with)
    }
}

/// One of an effect's baked files. Passes count from 1. The order is the order of writing: the engine takes a fresh
/// source copy to mean that all the rest is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Output {
    Info { pass: u32 },
    Stage { pass: u32, stage: StageKind, flavor: Flavor },
    SourceCopy,
}

impl Output {
    /// The path of this file for the effect at `effect_path`. Only the copy keeps the case of the extension.
    pub fn path(self, effect_path: &str) -> String {
        let stem = effect_path.rsplit_once('.').map_or(effect_path, |(stem, _)| stem);
        match self {
            Output::Info { pass } => format!("{stem}.fofx-{pass}-info"),
            Output::Stage { pass, stage, flavor } => {
                [stem, ".fofx-", &pass.to_string(), "-", stage.short_name(), "-", flavor.into()].concat()
            }
            Output::SourceCopy => effect_path.to_owned(),
        }
    }
}
