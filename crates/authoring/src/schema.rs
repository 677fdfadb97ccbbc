//! The sections and keys of each kind of file. The parsers check against these tables, and editors complete from them.

use fofx_format::Usage;
use fofx_format::state::{self, Key};
use strum::{VariantArray, VariantNames};

use crate::Target;
use crate::post::Slot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, VariantArray)]
pub enum FileKind {
    Chunk,
    Stack,
    Definition,
    Implementation,
}

#[derive(Debug)]
pub struct SectionSpec {
    /// The first word of the header. Empty for a stack's sections, which are named after chunks.
    pub name: &'static str,
    pub label: Label,
    pub summary: &'static str,
    pub body: Body,
}

/// What follows the name in a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Label {
    None,
    /// A name of the author's choice.
    Name,
    /// Nothing, or `Pass<N>`.
    Pass,
}

#[derive(Debug)]
pub enum Body {
    Glsl,
    Keys {
        own: &'static [Key],
        /// The keys of a `.fofx` file's `[Effect]` that are allowed too.
        state: &'static [&'static str],
        /// The form of a line whose key the author names, if the section has such lines.
        free: Option<&'static str>,
    },
}

impl SectionSpec {
    /// The keys with fixed names.
    pub fn keys(&self) -> impl Iterator<Item = &'static Key> + use<> {
        let (own, state): (&[Key], &[&str]) = match self.body {
            Body::Glsl => (&[], &[]),
            Body::Keys { own, state, .. } => (own, state),
        };
        own.iter().chain(state::KEYS.iter().filter(move |key| state.contains(&key.name)))
    }

    /// The fixed key that `name` is, or overrides for one pass, and that pass.
    pub fn key(&self, name: &str) -> Option<(&'static Key, Option<u32>)> {
        let (stem, pass) = match name.rsplit_once("_Pass") {
            Some((stem, number)) => (stem, Some(pass_number(number)?)),
            None => (name, None),
        };
        self.keys().find(|key| key.name == stem && (key.per_pass || pass.is_none())).map(|key| (key, pass))
    }

    /// The pass that a key such as `BlendFunc_Pass2` is for.
    pub(crate) fn pass_of(&self, name: &str) -> Option<u32> {
        self.key(name)?.1
    }
}

/// A pass number as the engine would spell it.
pub(crate) fn pass_number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|&pass: &u32| pass >= 1 && pass.to_string() == text)
}

impl FileKind {
    pub fn extension(self) -> &'static str {
        match self {
            FileKind::Chunk => "fochunk",
            FileKind::Stack => "fopost",
            FileKind::Definition => "fodef",
            FileKind::Implementation => "foimpl",
        }
    }

    pub fn of_path(path: &str) -> Option<FileKind> {
        let (_, extension) = path.rsplit_once('.')?;
        FileKind::VARIANTS.iter().copied().find(|kind| kind.extension().eq_ignore_ascii_case(extension))
    }

    /// The first is the section that every such file has.
    pub fn sections(self) -> &'static [SectionSpec] {
        match self {
            FileKind::Chunk => &CHUNK,
            FileKind::Stack => &STACK,
            FileKind::Definition => &DEFINITION,
            FileKind::Implementation => &IMPLEMENTATION,
        }
    }

    /// The section that has this text between its brackets, and the text's label.
    pub fn section(self, header: &str) -> Option<(&'static SectionSpec, &str)> {
        let (name, label) = header.split_once([' ', '\t']).unwrap_or((header, ""));
        let named = self.sections().iter().find(|spec| spec.name == name).map(|spec| (spec, label.trim_start()));
        let unnamed = self.sections().iter().find(|spec| spec.name.is_empty() && label.is_empty());
        named.or(unnamed.map(|spec| (spec, name)))
    }
}

const fn key(name: &'static str, summary: &'static str, values: &'static [&'static str]) -> Key {
    Key { name, summary, values, per_pass: false }
}

const fn section(name: &'static str, label: Label, summary: &'static str, body: Body) -> SectionSpec {
    SectionSpec { name, label, summary, body }
}

const fn keys(own: &'static [Key]) -> Body {
    Body::Keys { own, state: &[], free: None }
}

const fn free(form: &'static str) -> Body {
    Body::Keys { own: &[], state: &[], free: Some(form) }
}

pub const TONE_MAPS: &[&str] = &["None", "Linear", "Filmic", "Hejl", "ACES", "Neutral", "AgX"];
const TONE_MAP: Key =
    key("ToneMap", "A tone mapper, or the id of a chunk in the ToneMap slot. Default None.", TONE_MAPS);
const DEFINES: Key = key("Defines", "Macros for the GLSL, each `NAME` or `NAME=value`.", &[]);
const DISABLE: Key = key("Disable", "Listed chunks to leave out.", &[]);

static CHUNK: [SectionSpec; 4] = [
    section(
        "Chunk",
        Label::None,
        "What the chunk is called, and where it runs.",
        keys(&[
            key("Id", "The name that stacks list. It replaces a built-in with the same id.", &[]),
            key("Slot", "Where `apply<Id>` is called. None if the chunk only owns passes.", Slot::VARIANTS),
            key("DebugViews", "Names of views. Each is drawn by `vec3 debug<Name>()`.", &[]),
            DEFINES,
            key("Requires", "What the chunk reads of the frame. Our runtime only.", &["depth", "camera"]),
            key("ReplacesScene", "The pass whose output is `sceneTexture` from then on.", &[]),
        ]),
    ),
    section(
        "Params",
        Label::None,
        "Parameters. The GLSL reads each as `<id><Name>`.",
        free("Name = type default [range LOW HIGH] [off VALUE]"),
    ),
    section(
        "Passes",
        Label::None,
        "Passes that run before the fused one, each into the float texture `<id><Name>`. Our runtime only.",
        free("Name = function [from PASS [PASS]] [scale FACTOR]"),
    ),
    section("Shader", Label::None, "GLSL that defines `apply<Id>`.", Body::Glsl),
];

pub(crate) const VARIANT: SectionSpec = section(
    "Variant",
    Label::Name,
    "A further effect, `<Stack>_<Name>.fofx`, with the same live parameters.",
    Body::Keys {
        own: &[DISABLE, key("Enable", "Chunks to bring back that the stack disables.", &[]), TONE_MAP, DEFINES],
        state: &[],
        free: Some("id.Name = value"),
    },
);

static STACK: [SectionSpec; 3] = [
    section(
        "Stack",
        Label::None,
        "The chunks to fuse.",
        keys(&[
            key("Effects", "Chunk ids. Within a slot they run in this order.", &[]),
            TONE_MAP,
            key("Live", "The parameters that the game may set, each as `id.Name`.", &[]),
            DEFINES,
            DISABLE,
            key("Target", "What draws the stack. Default Engine.", Target::VARIANTS),
            key("Scene", "How the scene is stored. Default Gamma, or Linear for Runtime.", &["Gamma", "Linear"]),
            key("AllowResampling", "Accepts a chunk that samples the scene after another.", &["True", "False"]),
        ]),
    ),
    VARIANT,
    section("", Label::Name, "Values for the parameters of the chunk with this id.", free("Name = value")),
];

pub(crate) const MATERIAL: SectionSpec = section(
    "Material",
    Label::Name,
    "One effect, `<Definition>_<Name>.fofx`: values for inputs, and render state.",
    Body::Keys {
        own: &[key("Live", "The inputs that scripts may set.", &[])],
        state: &["BlendFunc", "BlendEquation", "DepthWrite", "DepthFunc", "DepthVariants", "CullVariants"],
        free: Some("Name = value"),
    },
);

static DEFINITION: [SectionSpec; 3] = [
    section(
        "Definition",
        Label::None,
        "The contract's usage and implementations.",
        keys(&[
            key("Implementations", "Names of .foimpl or .fofx files, best first.", &[]),
            key("Usage", "The vertex layout. Default QuadSprite.", <Usage as VariantNames>::VARIANTS),
            key("Target", "Runtime generates nothing for the engine. Default Engine.", Target::VARIANTS),
        ]),
    ),
    section(
        "Group",
        Label::Name,
        "Inputs that change together. In our runtime, draws that differ only in `Instance` become one.",
        free("Name = type [default] [range LOW HIGH] [from SOURCE]"),
    ),
    MATERIAL,
];

pub(crate) const EFFECT: SectionSpec = section(
    "Effect",
    Label::None,
    "The definition that this implements, its passes and its render state.",
    Body::Keys {
        own: &[key("Implements", "The name of the .fodef file.", &[])],
        state: &[
            "Version",
            "Passes",
            "ShadowPass",
            "BlendFunc",
            "BlendEquation",
            "DepthWrite",
            "DepthFunc",
            "DepthVariants",
            "CullVariants",
        ],
        free: None,
    },
);

static IMPLEMENTATION: [SectionSpec; 5] = [
    EFFECT,
    section(
        "Bind",
        Label::Pass,
        "The shaders' variables, each an input, a constant or a GLSL expression over inputs.",
        free("Name = type expression"),
    ),
    section("ShaderCommon", Label::None, "GLSL that comes before every stage.", Body::Glsl),
    section("VertexShader", Label::Pass, "The vertex stage.", Body::Glsl),
    section("FragmentShader", Label::Pass, "The fragment stage.", Body::Glsl),
];
