//! What follows `from` in a contract: the part of the engine's blocks and samplers that supplies an input.

use fofx_format::engine::{self, Block, Member};
use fofx_format::{Code, Diagnostic, Limits};

use crate::param::Type;
use crate::source::Word;

/// The sampler that stands in for a texture which nothing supplies, so that its readers still compile.
pub const UNSUPPLIED: &str = "UnsuppliedTex";

/// The blocks that an input may come from. `Live` owns the script values.
pub fn input_blocks(limits: &Limits) -> impl Iterator<Item = &'static Block> {
    engine::blocks(limits).filter(|block| block.name != "ScriptValueBuf")
}

#[derive(Clone, Debug, PartialEq)]
pub enum Supply {
    Sampler(String),
    /// `suffix` is an index, a swizzle, both or neither.
    Member {
        block: &'static Block,
        member: usize,
        suffix: String,
    },
}

impl Supply {
    pub fn parse(word: &Word, ty: Type, limits: &Limits) -> Result<Supply, Diagnostic> {
        let unknown = |part: &str, message: String, known: &[&str]| {
            Diagnostic::new(Code::UnknownName, word.span.narrow(part, &word.text), message).suggest(part, known)
        };
        let mismatch = |found: &str| {
            let message = format!("`{}` is a {found}, and the input is a {ty}", word.text);
            Diagnostic::new(Code::TypeMismatch, word.span, message)
                .help("change the type, or pick components as in `TimeBuf.GameTime.x`")
        };
        let samplers = engine::samplers(limits);
        let is_sampler = samplers.contains(&word.text);
        let Some((block, rest)) = word.text.split_once('.').filter(|_| !is_sampler) else {
            return match (is_sampler, ty) {
                (true, Type::Texture) => Ok(Supply::Sampler(word.text.clone())),
                (true, _) => Err(mismatch("texture")),
                (false, Type::Texture) => {
                    let known: Vec<_> = samplers.iter().map(String::as_str).collect();
                    Err(unknown(&word.text, format!("the engine binds no sampler `{}`", word.text), &known))
                }
                (false, _) => Err(unknown(&word.text, format!("`{}` names no member of a block", word.text), &[])
                    .help("write `Block.Member`, as in `ProjBuf.ProjMatrix`")),
            };
        };
        let block = input_blocks(limits).find(|it| it.name == block).ok_or_else(|| {
            let reason = match Block::named(block) {
                Some(known) if known.needs_3d => " while FO_ENABLE_3D is off",
                Some(_) => ": list the input in a material's `Live`",
                None => "",
            };
            let known: Vec<_> = input_blocks(limits).map(|it| it.name).collect();
            unknown(block, format!("an input cannot come from `{block}`{reason}"), &known)
        })?;
        let (name, suffix) = rest.split_at(rest.find(['[', '.']).unwrap_or(rest.len()));
        let member = block.members.iter().position(|it| it.name == name).ok_or_else(|| {
            let known: Vec<_> = block.members.iter().map(|it| it.name).collect();
            unknown(name, format!("`{}` has no member `{name}`", block.name), &known)
        })?;
        match selected_type(&block.members[member], suffix, limits) {
            Some(found) if found == ty.glsl() => Ok(Supply::Member { block, member, suffix: suffix.to_owned() }),
            Some(found) => Err(mismatch(found)),
            None => {
                let help = match block.members[member].length {
                    Some(_) => format!("pick an element, from [0] to [{}]", block.members[member].count(limits) - 1),
                    None => "only a swizzle such as `.xy` may follow a vector".to_owned(),
                };
                Err(Diagnostic::new(Code::BadValue, word.span, format!("`{}` is not one value", word.text)).help(help))
            }
        }
    }

    /// The sampler's or the block's name, and the index of each selected float in the block.
    pub fn place(&self, limits: &Limits) -> (String, Vec<usize>) {
        let (block, member, suffix) = match self {
            Supply::Sampler(name) => return (name.clone(), Vec::new()),
            Supply::Member { block, member, suffix } => (block, *member, suffix),
        };
        let (index, swizzle) = suffix.split_once('.').unwrap_or((suffix, ""));
        let width = if block.members[member].is_matrix { 16 } else { 4 };
        let before: u32 = block.members[..member].iter().map(|earlier| earlier.size(limits) / 4).sum();
        let first = before as usize + width * index.trim_matches(['[', ']']).parse().unwrap_or(0);
        let lanes: Vec<usize> = match swizzle {
            "" => (0..width).collect(),
            _ => swizzle.chars().filter_map(|letter| Some("xyzwrgba".find(letter)? % 4)).collect(),
        };
        (block.name.to_owned(), lanes.iter().map(|lane| first + lane).collect())
    }
}

fn selected_type(member: &Member, suffix: &str, limits: &Limits) -> Option<&'static str> {
    let swizzle = match member.length {
        Some(_) => {
            let (index, rest) = suffix.strip_prefix('[')?.split_once(']')?;
            let is_plain = |number: u32| number < member.count(limits) && number.to_string() == index;
            index.parse().is_ok_and(is_plain).then_some(rest)?
        }
        None => suffix,
    };
    if swizzle.is_empty() {
        return Some(if member.is_matrix { "mat4" } else { "vec4" });
    }
    let letters = swizzle.strip_prefix('.').filter(|_| !member.is_matrix)?;
    let is_valid = ["xyzw", "rgba"].iter().any(|set| letters.chars().all(|letter| set.contains(letter)));
    ["float", "vec2", "vec3", "vec4"].get(letters.len().checked_sub(1)?).copied().filter(|_| is_valid)
}
