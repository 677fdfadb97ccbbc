//! A stage's built-ins and names against the languages that it is translated to.

use fofx_format::{Code, Profile, StageKind};

use super::Renderer::{Direct3D, Metal, OpenGl, OpenGlEs};
use super::{Renderer, Target};
use crate::compile::reflection::{ARRAY_OF_ARRAYS, Clash, Reflection};
use crate::compile::{Anchor, Finding};

/// The built-ins of GLSL ES 310 and 320 that GLSL 330, GLSL ES 300 or Shader Model 4 lacks.
#[rustfmt::skip]
const MISSING_BUILTINS: &[(&[Renderer], &[&str])] = &[
    (&[OpenGl, OpenGlEs, Direct3D], &[
        "bitCount", "bitfieldReverse", "findLSB", "findMSB", "uaddCarry", "usubBorrow", "umulExtended", "imulExtended",
        "textureGather", "interpolateAtCentroid", "interpolateAtSample", "interpolateAtOffset", "gl_HelperInvocation",
        "gl_SampleID", "gl_SamplePosition", "gl_SampleMask", "gl_SampleMaskIn", "memoryBarrier",
    ]),
    (&[OpenGl, OpenGlEs], &[
        "bitfieldInsert", "bitfieldExtract", "frexp", "ldexp", "packSnorm4x8", "packUnorm4x8", "unpackSnorm4x8",
        "unpackUnorm4x8", "gl_Layer", ARRAY_OF_ARRAYS,
    ]),
    (&[OpenGl], &[
        "packSnorm2x16", "packUnorm2x16", "packHalf2x16", "unpackSnorm2x16", "unpackUnorm2x16", "unpackHalf2x16",
        "early_fragment_tests",
    ]),
    (&[OpenGlEs], &["gl_PrimitiveID"]),
    (&[Direct3D], &["gl_PointSize", "gl_PointCoord"]),
];

/// What `minimal` hardware, which is Direct3D feature level 9, has no instruction or input for.
const BEYOND_MINIMAL: [&str; 4] = ["dFdx", "dFdy", "fwidth", "gl_FragCoord"];

pub fn check(stage: StageKind, reflection: &Reflection, target: &Target, findings: &mut Vec<Finding>) {
    let found_before = findings.len();
    for name in &reflection.builtins {
        if let Some((affected, _)) = MISSING_BUILTINS.iter().find(|(_, names)| names.contains(&&**name)) {
            let finding = match name == ARRAY_OF_ARRAYS {
                true => Finding::new(
                    Code::UnsupportedBuiltin,
                    Anchor::Sequence(vec!["]".into(), "[".into()]),
                    "there are no arrays of arrays",
                ),
                false => {
                    let spellings = ["", "Offset", "Offsets"].map(|suffix| format!("{name}{suffix}"));
                    Finding::new(
                        Code::UnsupportedBuiltin,
                        Anchor::FirstOf(spellings.into()),
                        format!("there is no `{name}`"),
                    )
                }
            };
            let help = "compute it another way: the engine's shaders run as GLSL 330, GLSL ES 300 and Shader Model 4";
            findings.extend(target.on(affected, finding.help(help)));
        }
    }
    // A built-in that was just reported brings its capability with it.
    if let Some(extension) = reflection.extensions.first().filter(|_| findings.len() == found_before) {
        let anchor = Anchor::FirstOf(vec!["sample".to_owned(), "extension".to_owned()]);
        let finding = Finding::new(
            Code::UnsupportedBuiltin,
            anchor,
            format!("there is no `{extension}`, which this stage needs"),
        );
        let is_in_glsl_330 = reflection.extensions.iter().all(|it| matches!(&**it, "Geometry" | "SampledBuffer"));
        let affected: &[Renderer] = if is_in_glsl_330 { &[OpenGlEs] } else { &[OpenGl, OpenGlEs] };
        findings.extend(target.on(affected, finding.help("keep to what GLSL ES 300 has without extensions")));
    }
    findings.extend(reflection.clashes.iter().filter_map(|clash| name_clash(clash, target)));
    if stage == StageKind::Fragment {
        findings.extend(colour_output(reflection));
    }
    if target.profile == Profile::Minimal || target.level_nine {
        // The level 9.3 compiler unrolls loops, so it knows better which indices are dynamic.
        let applies = |it: &Finding| target.profile == Profile::Minimal || !matches!(it.anchor, Anchor::Indexed(_));
        findings.extend(
            minimal_profile(stage, reflection).into_iter().filter(applies).filter_map(|it| target.on(&[Direct3D], it)),
        );
    }
}

fn name_clash(clash: &Clash, target: &Target) -> Option<Finding> {
    let (renderer, code, name, message) = match clash {
        Clash::MetalKeyword(name) => {
            (Metal, Code::MetalKeyword, name, format!("`{name}` is a keyword, so this stage does not compile"))
        }
        Clash::GlKeyword(name) => {
            (OpenGl, Code::GlReservedName, name, format!("`{name}` is reserved, so this stage does not compile"))
        }
        Clash::HidesHlsl { name, needed_for } => {
            let message = format!(
                "`{name}` hides HLSL's own `{name}`, which `{needed_for}` becomes; Microsoft's compiler is expected to refuse that"
            );
            (Direct3D, Code::HlslIntrinsic, name, message)
        }
    };
    target.on(&[renderer], Finding::new(code, Anchor::FirstOf(vec![name.clone()]), message).help("rename it"))
}

fn colour_output(reflection: &Reflection) -> Option<Finding> {
    let odd = reflection.outputs.iter().find(|output| output.location != 0 || output.ty.float_components() != Some(4));
    let (anchor, fault) = match odd {
        Some(it) => (
            Anchor::Declaration(it.name.clone()),
            format!("`{}` is a `{}` at location {}", it.name, it.ty, it.location),
        ),
        None if reflection.outputs.is_empty() => (Anchor::Stage, "this shader has no output".to_owned()),
        None => return None,
    };
    let finding =
        Finding::new(Code::FragmentOutput, anchor, format!("{fault}, but the engine draws to one RGBA target"));
    Some(finding.help("declare one output: layout(location = 0) out vec4 FragColor;"))
}

/// Why a stage does not fit the `minimal` profile. A vertex shader may index a uniform array, as skinning does.
pub fn minimal_profile(stage: StageKind, reflection: &Reflection) -> Vec<Finding> {
    let builtins = BEYOND_MINIMAL.into_iter().filter(|name| reflection.builtins.contains(*name));
    let builtins = builtins.map(|name| (Anchor::FirstOf(vec![name.to_owned()]), format!("`{name}`")));
    let indexed = reflection.indexed.iter().filter(|it| !(it.is_uniform && stage == StageKind::Vertex));
    let indexed = indexed.map(|it| (Anchor::Indexed(it.name.clone()), "dynamic indexing".to_owned()));
    let finding = |(anchor, what)| {
        Finding::new(Code::MinimalProfile, anchor, format!("the minimal profile has no {what}"))
            .help("do without it, or give up `profile = \"minimal\"` and level 9.3")
    };
    builtins.chain(indexed).map(finding).collect()
}
