//! What a compiled stage declares and does, as far as the checks and the `-info` file need it.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// Stands among [`Reflection::builtins`] for a feature that has no name in the text.
pub const ARRAY_OF_ARRAYS: &str = "[][]";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reflection {
    /// In order of first use.
    pub resources: Vec<Resource>,
    /// By location, without built-ins.
    pub inputs: Vec<Variable>,
    pub outputs: Vec<Variable>,
    /// The built-in functions and variables in use that some renderer lacks or spells differently, by GLSL name.
    pub builtins: BTreeSet<String>,
    /// SPIR-V capabilities and extensions beyond those of a plain shader.
    pub extensions: Vec<String>,
    /// The arrays and vectors that have an index which is not constant.
    pub indexed: Vec<Indexed>,
    /// The author's names that mean something else in one of the output languages.
    pub clashes: Vec<Clash>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resource {
    /// For a block, the name of the block and not of its instance.
    pub name: String,
    pub kind: ResourceKind,
    pub set: u32,
    pub binding: u32,
    /// Whether a function that `main` reaches mentions it.
    pub used: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ResourceKind {
    Sampler {
        glsl_type: String,
        highp: bool,
    },
    Block {
        instance: String,
        size: u32,
        members: Vec<Member>,
    },
    /// Holds what it is, such as "a storage buffer".
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub ty: Type,
    pub offset: u32,
    pub row_major: bool,
    pub highp: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Variable {
    pub name: String,
    pub location: u32,
    pub ty: Type,
    pub flat: bool,
    pub invariant: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    /// The GLSL name of the type, or of an array's element.
    pub element: String,
    /// An array's lengths, outermost first.
    pub lengths: Vec<u32>,
    /// A hash of a structure's members, else 0.
    pub structure: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Indexed {
    pub name: String,
    pub is_uniform: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Clash {
    MetalKeyword(String),
    GlKeyword(String),
    /// A name that hides something which the HLSL of its scope needs for the GLSL `needed_for`.
    HidesHlsl {
        name: String,
        needed_for: String,
    },
}

impl Reflection {
    pub fn samplers(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().filter(|resource| matches!(resource.kind, ResourceKind::Sampler { .. }))
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Resource> {
        self.resources.iter().filter(|resource| resource.is_block())
    }
}

impl Resource {
    pub fn is_block(&self) -> bool {
        matches!(self.kind, ResourceKind::Block { .. })
    }
}

impl Type {
    /// The number of components of a `float` or a `vecN`.
    pub fn float_components(&self) -> Option<u32> {
        let components = ["float", "vec2", "vec3", "vec4"].iter().position(|name| *name == self.element)?;
        self.lengths.is_empty().then_some(components as u32 + 1)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.element)?;
        self.lengths.iter().try_for_each(|length| write!(out, "[{length}]"))
    }
}
