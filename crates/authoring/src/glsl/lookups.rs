//! The calls that read texels from a sampler.

use std::collections::HashMap;

use fofx_format::Span;

use super::{Item, Kind, Outline};

/// GLSL's functions that return one texel, and PlayCanvas's spellings of them.
#[rustfmt::skip]
const TEXEL_READS: [&str; 18] = [
    "texture", "textureOffset", "textureLod", "textureLodOffset", "textureGrad", "textureGradOffset", "textureProj",
    "textureProjOffset", "textureProjLod", "textureProjLodOffset", "textureProjGrad", "textureProjGradOffset",
    "texelFetch", "texelFetchOffset", "texture2D", "texture2DLod", "texture2DGrad", "texture2DBias",
];

/// Those that return one channel of four texels, each with the position of the optional argument that picks it.
const GATHERS: [(&str, usize); 3] = [("textureGather", 2), ("textureGatherOffset", 3), ("textureGatherOffsets", 3)];

/// It ends a circle of macros.
const MAX_ALIASES: usize = 16;

pub struct Lookup {
    /// The whole call.
    pub span: Span,
    /// For a gather, the expression that picks its channel, on one line.
    pub channel: Option<String>,
}

/// A parenthesis that is open, as positions among the tokens of an item.
struct Call {
    open: usize,
    commas: Vec<usize>,
}

/// Each read of one of `samplers`, inner ones first. What a function or a macro does with an argument is not followed.
pub fn lookups(outline: &Outline, samplers: &[&str]) -> Vec<Lookup> {
    let aliases = Aliases::new(outline);
    let mut found = Vec::new();
    for item in &outline.items {
        let tokens: Vec<&str> = item.tokens.iter().copied().filter(|token| *token != "\\").collect();
        let samplers: Vec<&str> = samplers.iter().copied().filter(|name| !has_parameter(item, name)).collect();
        let mut calls: Vec<Call> = Vec::new();
        for (at, &token) in tokens.iter().enumerate().skip(1) {
            match (token, calls.last_mut()) {
                ("(", _) => calls.push(Call { open: at, commas: Vec::new() }),
                (",", Some(call)) => call.commas.push(at),
                (")", Some(call)) => {
                    let (name, arguments) = (tokens[call.open - 1], call.arguments(&tokens[..at]));
                    calls.pop();
                    if !sole_name(arguments[0]).is_some_and(|it| samplers.contains(&aliases.resolve(it))) {
                        continue;
                    }
                    let (function, span) = (aliases.resolve(name), outline.span(name).to(outline.span(token)));
                    if let Some(&(_, position)) = GATHERS.iter().find(|(gather, _)| *gather == function) {
                        let channel = arguments.get(position).map_or("0".to_owned(), |it| on_one_line(outline, it));
                        found.push(Lookup { span, channel: Some(channel) });
                    } else if TEXEL_READS.contains(&function) {
                        found.push(Lookup { span, channel: None });
                    }
                }
                _ => {}
            }
        }
    }
    found
}

impl Call {
    /// `tokens` end before the closing parenthesis. There is always one argument, which may be empty.
    fn arguments<'t>(&self, tokens: &'t [&'t str]) -> Vec<&'t [&'t str]> {
        let starts = [&self.open].into_iter().chain(&self.commas);
        let ends = self.commas.iter().copied().chain([tokens.len()]);
        starts.zip(ends).map(|(start, end)| &tokens[start + 1..end]).collect()
    }
}

/// The word that each macro stands for. `None` for one that has, or may have, any other text.
struct Aliases<'a>(HashMap<&'a str, Option<&'a str>>);

impl<'a> Aliases<'a> {
    fn new(outline: &Outline<'a>) -> Aliases<'a> {
        let mut words = HashMap::new();
        for item in outline.items.iter().filter(|item| item.kind == Kind::Macro) {
            let word = if let [_, _, _, word] = item.tokens[..] { Some(word) } else { None };
            words.entry(item.names[0]).or_insert(word).take_if(|earlier| Some(*earlier) != word);
        }
        Aliases(words)
    }

    fn resolve(&self, name: &'a str) -> &'a str {
        let chain = std::iter::successors(Some(name), |name| *self.0.get(name)?);
        chain.take(MAX_ALIASES).last().unwrap_or(name)
    }
}

fn has_parameter(item: &Item, sampler: &str) -> bool {
    item.tokens.windows(2).any(|pair| pair == ["sampler2D", sampler])
}

/// The word that an argument consists of, in any number of parentheses.
fn sole_name<'a>(mut argument: &[&'a str]) -> Option<&'a str> {
    while let ["(", inner @ .., ")"] = argument {
        argument = inner;
    }
    if let [name] = argument { Some(name) } else { None }
}

/// Tokens that touch stay together, since `<<` is two of them.
fn on_one_line(outline: &Outline, tokens: &[&str]) -> String {
    let runs = tokens.chunk_by(|first, second| outline.span(first).end == outline.span(second).start);
    runs.map(<[&str]>::concat).collect::<Vec<_>>().join(" ")
}
