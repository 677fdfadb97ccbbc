//! The stable name and the severity of every diagnostic. `docs/diagnostics.md` explains each.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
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
    Serialize,
    Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    UnreadableFile,
    FileTooLarge,
    NulByte,
    NameClash,
    MissingSection,
    BadValue,
    Glsl,
    CompilerLimit,
    CompilerCrash,
    UnusedResource,
    UnsupportedResource,
    DuplicateBinding,
    TooManyResources,
    UnknownBlock,
    BlockSize,
    ResourceMismatch,
    VaryingMismatch,
    VertexInput,
    UnsupportedBuiltin,
    MetalKeyword,
    GlReservedName,
    MinimalProfile,
    CrossCompile,
    Dxbc,
    LevelNine,
    BadDeclaration,
    UnknownName,
    DuplicateName,
    TypeMismatch,
    ScriptValueBudget,
    NeedsRuntime,
    NoImplementation,
    GeneratedFile,

    // Warnings start here.
    Encoding,
    IgnoredSection,
    IgnoredKey,
    IgnoredLine,
    SuspiciousValue,
    DescriptorSet,
    SharedBinding,
    BindingRange,
    VaryingGap,
    WideVertexInput,
    VertexSampler,
    UnknownSampler,
    BlockLayout,
    FragmentOutput,
    MissingVariants,
    HlslIntrinsic,
    HiddenFile,
    SkippedInput,
    UnreadInput,
    Resampling,
}

impl Code {
    pub fn severity(self) -> Severity {
        if self < Code::Encoding { Severity::Error } else { Severity::Warning }
    }
}
