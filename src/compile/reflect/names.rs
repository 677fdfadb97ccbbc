//! Names that GLSL ES allows, SPIRV-Cross passes on unchanged, and an output language reserves.

use std::collections::BTreeSet;

use super::builtins::MATRIX_PRODUCT;
use super::{Module, WHOLE};
use crate::compile::reflection::Clash;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Global,
    Local(usize),
    Function,
    Struct,
    Member,
}

/// The keywords of C++14, on which Metal is built, and Metal's later address spaces.
#[rustfmt::skip]
const METAL_KEYWORDS: &[&str] = &[
    "alignas", "alignof", "and", "and_eq", "auto", "bitand", "bitor", "catch", "char", "char16_t", "char32_t", "compl",
    "const_cast", "constexpr", "decltype", "delete", "dynamic_cast", "explicit", "export", "friend", "mutable", "new",
    "noexcept", "not_eq", "nullptr", "object_data", "operator", "or", "or_eq", "private", "protected", "ray_data",
    "register", "reinterpret_cast", "static_assert", "static_cast", "thread_local", "threadgroup_imageblock", "throw",
    "try", "typeid", "typename", "virtual", "wchar_t", "xor", "xor_eq",
];

/// SPIRV-Cross renames a variable or a member with one of these names, but not a function or a structure.
const METAL_KEYWORDS_FOR_FUNCTIONS: &[&str] = &["constant", "device", "thread", "threadgroup"];
/// It renames a function with one of these too.
const METAL_KEYWORDS_FOR_STRUCTS: &[&str] = &["fragment", "kernel", "signed", "vertex"];

/// Reserved in GLSL 330.
const GL_KEYWORDS: &[&str] =
    &["image1DArrayShadow", "image1DShadow", "image2DArrayShadow", "image2DShadow", "row_major"];

/// An HLSL intrinsic, and a GLSL built-in that becomes a call to it.
const HLSL_INTRINSICS: &[(&str, &str)] = &[
    ("asfloat", "floatBitsToInt"),
    ("asint", "floatBitsToInt"),
    ("asuint", "floatBitsToInt"),
    ("atan2", "atan"),
    ("countbits", "bitCount"),
    ("ddx", "dFdx"),
    ("ddy", "dFdy"),
    ("firstbithigh", "findMSB"),
    ("firstbitlow", "findLSB"),
    ("frac", "fract"),
    ("lerp", "mix"),
    ("mad", "fma"),
    ("mul", MATRIX_PRODUCT),
    ("reversebits", "bitfieldReverse"),
    ("rsqrt", "inversesqrt"),
];

impl Module {
    pub(super) fn clashes(&self) -> Vec<Clash> {
        let mut clashes = BTreeSet::new();
        for (&(id, member), name) in &self.names {
            let role =
                if member == WHOLE { self.roles.get(&id).copied().unwrap_or(Role::Global) } else { Role::Member };
            let reserved: &[&[&str]] = match role {
                Role::Struct => &[METAL_KEYWORDS, METAL_KEYWORDS_FOR_FUNCTIONS, METAL_KEYWORDS_FOR_STRUCTS],
                Role::Function => &[METAL_KEYWORDS, METAL_KEYWORDS_FOR_FUNCTIONS],
                _ => &[METAL_KEYWORDS],
            };
            if reserved.iter().any(|words| words.contains(&&**name)) {
                clashes.insert(Clash::MetalKeyword(name.clone()));
            }
            if GL_KEYWORDS.contains(&&**name) {
                clashes.insert(Clash::GlKeyword(name.clone()));
            }
            if let Some(needed_for) = self.hidden_from_hlsl(name, role) {
                clashes.insert(Clash::HidesHlsl { name: name.clone(), needed_for });
            }
        }
        clashes.into_iter().collect()
    }

    fn hidden_from_hlsl(&self, name: &str, role: Role) -> Option<String> {
        let scope = match role {
            Role::Member => return None,
            Role::Local(function) => &self.calls[function..=function],
            _ => &self.calls[..],
        };
        if let Some((_, builtin)) = HLSL_INTRINSICS.iter().find(|(intrinsic, _)| *intrinsic == name) {
            return scope.iter().any(|calls| calls.contains(builtin)).then(|| (*builtin).to_owned());
        }
        let spellings = [("float", "vec"), ("int", "ivec"), ("uint", "uvec"), ("bool", "bvec")];
        let (size, vector) = spellings.iter().find_map(|(hlsl, glsl)| Some((name.strip_prefix(hlsl)?, glsl)))?;
        let glsl_type = match size.split_once('x') {
            Some((columns, rows)) if columns == rows => format!("mat{rows}"),
            Some(_) => format!("mat{size}"),
            None => format!("{vector}{size}"),
        };
        self.types.values().any(|info| info.ty.element == glsl_type).then_some(glsl_type)
    }
}
