//! Turns what a compiler says about generated HLSL into a fault in the author's GLSL.

use std::collections::HashSet;

use fofx_format::tokens::{is_identifier, tokens};
use fofx_format::{Code, StageKind};

use super::level9::check_temporaries;
use super::{HlslFault, Target};

/// A word of SPIRV-Cross's HLSL or of vkd3d's messages, and the GLSL that it may have come from.
struct Spelling {
    hlsl: &'static str,
    glsl: &'static [&'static str],
    /// How to name it as the reason, if level 9.3 lacks it.
    lacking: Option<&'static str>,
}

const fn lacking(hlsl: &'static str, glsl: &'static [&'static str], what: &'static str) -> Spelling {
    Spelling { hlsl, glsl, lacking: Some(what) }
}

const fn renamed(hlsl: &'static str, glsl: &'static [&'static str]) -> Spelling {
    Spelling { hlsl, glsl, lacking: None }
}

pub(super) const LOOP_WORDS: &[&str] = &["for", "while"];
pub(super) const LOOP: &str = "a loop whose count is not a small constant";

const SPELLINGS: &[Spelling] = &[
    lacking("GetDimensions", &["textureSize"], "`textureSize` (`MainTexBuf` holds the size of `MainTex`)"),
    lacking("Load", &["texelFetch", "texelFetchOffset"], "`texelFetch`"),
    lacking("SampleLevel", &["textureLod", "texture"], "`textureLod`, or reads a texture in a vertex stage"),
    lacking("SampleGrad", &["textureGrad"], "`textureGrad`"),
    lacking("ddx", &["dFdx"], "`dFdx`"),
    lacking("ddy", &["dFdy"], "`dFdy`"),
    lacking("dsx", &["fwidth", "dFdx"], "`fwidth` or `dFdx`"),
    lacking("offsets", &["textureOffset", "textureProjOffset"], "`textureOffset`"),
    lacking("SV_Position", &["gl_FragCoord"], "`gl_FragCoord`"),
    lacking("SV_IsFrontFace", &["gl_FrontFacing"], "`gl_FrontFacing`"),
    lacking("SV_VertexID", &["gl_VertexIndex"], "`gl_VertexIndex`"),
    lacking("SV_InstanceID", &["gl_InstanceIndex"], "`gl_InstanceIndex`"),
    renamed("Sample", &["texture"]),
    renamed("SampleBias", &["texture"]),
    renamed("lerp", &["mix"]),
    renamed("frac", &["fract"]),
    renamed("rsqrt", &["inversesqrt"]),
    renamed("atan2", &["atan"]),
    renamed("asint", &["floatBitsToInt"]),
    renamed("asuint", &["floatBitsToUint"]),
    renamed("asfloat", &["uintBitsToFloat", "intBitsToFloat"]),
    renamed("countbits", &["bitCount"]),
    renamed("reversebits", &["bitfieldReverse"]),
    renamed("firstbitlow", &["findLSB"]),
    renamed("firstbithigh", &["findMSB"]),
    renamed("f32tof16", &["packHalf2x16"]),
    renamed("f16tof32", &["unpackHalf2x16"]),
];

/// Words that occur all over a shader, and so locate nothing.
const COMMON_WORDS: &[&str] = &["float", "int", "uint", "bool", "void", "const", "in", "out", "inout", "if", "return"];

/// The first error in what a compiler said about `hlsl`, else its first warning. None if it said neither.
pub fn first_fault(log: &str, hlsl: &str, stage: StageKind, target: Target) -> Option<HlslFault> {
    let past_the_last =
        log.split("Register r").skip(1).filter_map(|rest| rest.split_once(" exceeds")?.0.parse::<u32>().ok());
    if let Some(highest) = past_the_last.max().filter(|_| target != Target::ModelFour)
        && let Err(fault) = check_temporaries(highest + 1, stage)
    {
        return Some(fault);
    }
    let message = log.lines().filter_map(Message::parse).min_by_key(|message| message.is_warning)?;
    let line = message.line.checked_sub(1).and_then(|index| hlsl.lines().nth(index)).unwrap_or("");
    let quoted = message.text.split(['"', '\'']).skip(1).step_by(2);
    let mentioned = tokens(message.text).filter(|word| spelling(word).is_some());
    let mut words: Vec<_> = quoted.chain(mentioned).chain(telling_words(line)).collect();

    let text = message.text.replace("Aborting due to not yet implemented feature", "Not supported");
    let said = format!("{text} ({})", message.id);
    let verb = if message.is_warning { "warns, which the engine takes as an error" } else { "says" };
    let fault = match target {
        Target::ModelFour => HlslFault::new(Code::Dxbc, format!("the HLSL compiler {verb}: {said}")),
        _ => match words.iter().rev().find_map(|&word| Some((word, spelling(word)?.lacking?))) {
            Some((word, what)) => {
                words = vec![word];
                HlslFault::level_nine(&format!("it uses {what}"))
            }
            None if words.iter().any(|word| LOOP_WORDS.contains(word)) => {
                HlslFault::level_nine(&format!("it has {LOOP}; the HLSL compiler {verb}: {said}"))
            }
            None => HlslFault::level_nine(&format!("the HLSL compiler {verb}: {said}")),
        },
    };
    let in_glsl = |word| spelling(word).map_or_else(|| vec![glsl_name(word)], |spelling| spelling.glsl.to_vec());
    let mut seen = HashSet::new();
    Some(fault.at(words.into_iter().flat_map(in_glsl).filter(|&name| is_identifier(name) && seen.insert(name))))
}

/// The author's name for an HLSL variable. SPIRV-Cross writes `_66_EggData` for a block's member, `_MainTex_sampler`
/// for a texture's sampler and `_indices` for a name that HLSL reserves.
pub(super) fn glsl_name(hlsl_name: &str) -> &str {
    let Some(name) = hlsl_name.strip_prefix('_') else { return hlsl_name };
    match name.split_once('_') {
        Some((id, member)) if id.parse::<u32>().is_ok() => member,
        _ => name.strip_suffix("_sampler").unwrap_or(name),
    }
}

fn spelling(word: &str) -> Option<&'static Spelling> {
    SPELLINGS.iter().find(|spelling| spelling.hlsl == word)
}

/// The names in a line of HLSL, without its types and swizzles.
fn telling_words(line: &str) -> impl Iterator<Item = &str> {
    let with_previous = std::iter::once("").chain(tokens(line)).zip(tokens(line));
    with_previous
        .filter(|&(previous, word)| spelling(word).is_some() || (previous != "." && !COMMON_WORDS.contains(&word)))
        .map(|(_, word)| word)
}

struct Message<'a> {
    /// Counts from 1. It is 0 if the compiler gave none.
    line: usize,
    id: &'a str,
    is_warning: bool,
    text: &'a str,
}

impl<'a> Message<'a> {
    /// vkd3d writes `name:3:7: E5017: text`, and Microsoft's compiler `path(3,7-9): error X4000: text`.
    fn parse(line: &'a str) -> Option<Message<'a>> {
        let is_id = |word: &&str| {
            word.strip_prefix(['E', 'W', 'X']).is_some_and(|digits| digits.len() >= 4 && digits.parse::<u32>().is_ok())
        };
        let (id, (place, text)) =
            tokens(line).filter(is_id).find_map(|id| Some((id, line.split_once(&format!("{id}: "))?)))?;
        let position = place.rsplit_once('(').or(place.split_once(':')).map_or("", |(_, position)| position);
        Some(Message {
            line: tokens(position).next().and_then(|number| number.parse().ok()).unwrap_or(0),
            id,
            is_warning: id.starts_with('W') || place.ends_with("warning "),
            text: text.trim_end().trim_end_matches('.'),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HLSL: &str = "void frag_main()\n{\n    float2 edge = frac(_12_Border.xy) * float(_indices.x) + _40;\n}\n";

    #[test]
    fn an_error_outranks_a_warning_and_is_located_in_glsl_words() {
        let log =
            "<anonymous>:1:1: W5300: First.\n<anonymous>:3:8: E5005: Function \"lerp\" is not defined.\nFailed.\n";
        let fault = first_fault(log, HLSL, StageKind::Fragment, Target::ModelFour).unwrap();
        assert_eq!(fault.message, "the HLSL compiler says: Function \"lerp\" is not defined (E5005)");
        assert_eq!(fault.names, ["mix", "float2", "edge", "fract", "Border", "indices"]);
    }

    #[test]
    fn microsoft_messages_are_read_whatever_the_folder() {
        let log = "C:\\Program Files (x86)\\2\\stage(1,5-9): warning X3571: pow\r\n\
                   C:\\Program Files (x86)\\2\\stage(3,5-9): error X4532: cannot map expression\r\n";
        let fault = first_fault(log, HLSL, StageKind::Fragment, Target::LevelNine).unwrap();
        assert_eq!(fault.code, Code::LevelNine);
        assert!(fault.message.ends_with("cannot map expression (X4532)"), "{}", fault.message);
        assert_eq!(fault.names[1], "edge");
    }

    #[test]
    fn debug_output_is_no_fault() {
        assert_eq!(
            first_fault("vkd3d:12:fixme:hlsl_emit Unhandled.\n", HLSL, StageKind::Fragment, Target::ModelFour),
            None
        );
    }
}
