//! The terms of shader text: what the engine binds, and what a chunk or an implementation is given.

use std::collections::BTreeSet;

use fofx_authoring::post::{Chunk, Slot};
use fofx_format::engine;
use fofx_format::tokens::tokens;
use fofx_format::{Limits, Span, stage};
use lsp_types::CompletionItemKind as Kind;

use super::declarations::Uniform;
use super::{File, Term, glossary};
use crate::lsp::text::{line_ending, lines_around};
use crate::project::SourceKind;

/// Where in the GLSL a word stands.
#[derive(Clone, Copy, PartialEq)]
enum Spot {
    /// At the end of a line outside any function. The span holds what has been typed of the declaration before it.
    NewDeclaration(Span),
    /// Outside braces, with more on its line.
    InDeclaration,
    InCode,
}

pub fn terms(file: &File, section: usize, word: Span) -> Vec<Term> {
    let Some(spot) = spot(file, section, word) else { return Vec::new() };
    let mut terms = match file.kind {
        SourceKind::Effect => engine_terms(file, section, spot),
        SourceKind::Chunk => chunk_terms(file, spot),
        _ => bound_terms(file, section),
    };
    let is_new = matches!(spot, Spot::NewDeclaration(_));
    terms.extend(limit_macros(&file.around.limits).into_iter().map(|term| term.offered_if(!is_new)));
    terms
}

/// `None` in a comment.
fn spot(file: &File, section: usize, word: Span) -> Option<Spot> {
    let before = Span { start: file.body(section).start.min(word.start), end: word.start };
    let probe = format!("{}@", &file.text[before.range()]);
    tokens(&probe).last().filter(|last| Span::of(last, &probe).end as usize == probe.len())?;
    let line = lines_around(file.text, word);
    let open = file.statements(before).pop().filter(|last| !last.is_finished);
    let has = |marks: &[&str]| open.iter().flat_map(|open| &open.tokens).any(|token| marks.contains(token));
    let typed = open.as_ref().map_or(word.start, |open| open.span.start);
    let starts_like_one = open.as_ref().is_none_or(|open| ["layout", "uniform"].contains(&open.tokens[0]));
    let is_last = file.text[word.end as usize..line.end as usize].trim().is_empty();
    Some(if has(&["{"]) || !starts_like_one || file.text[line.range()].trim_start().starts_with('#') {
        Spot::InCode
    } else if is_last && typed >= line.start && !has(&["in", "out"]) && has(&["("]) == has(&[")"]) {
        Spot::NewDeclaration(Span { start: typed, end: word.start })
    } else {
        Spot::InDeclaration
    })
}

fn engine_terms(file: &File, section: usize, spot: Spot) -> Vec<Term> {
    let limits = &file.around.limits;
    // Passes beyond `Passes` count too: their sections are often written first.
    let passes = (1..=limits.max_passes).map(|pass| file.sections_of_pass(pass, Some(section)));
    let related: BTreeSet<usize> = passes.filter(|it| it.contains(&section)).flatten().chain([section]).collect();
    let is_in_scope = |other: usize| other == section || file.document.sections[other].name == "ShaderCommon";
    let uniforms: Vec<(bool, Uniform)> = related
        .into_iter()
        .flat_map(|it| file.uniforms(it).into_iter().map(move |one| (is_in_scope(it), one)))
        .collect();
    let macros = file.number_macros();
    let number = |binding: &str| binding.parse().ok().or_else(|| macros.get(binding).copied());
    let first_free = |is_block: bool| {
        let taken = uniforms.iter().filter(|(_, it)| it.is_block == is_block).filter_map(|(_, it)| number(it.binding?));
        let taken: BTreeSet<u32> = taken.collect();
        (0..).find(|binding| !taken.contains(binding)).unwrap_or_default()
    };
    // Both stages must declare a resource alike, so the other one's declaration is repeated as it is.
    let declaration = |name: &str, fresh: String| {
        let existing = uniforms.iter().filter(|(_, it)| it.name == name).max_by_key(|(is_in_scope, _)| *is_in_scope);
        existing.map_or((false, fresh), |(is_in_scope, it)| (*is_in_scope, it.text.to_owned()))
    };
    let top = top_of(file, section);
    let newline = line_ending(file.text);
    let declaring = |term: Term, is_declared: bool| match spot {
        Spot::NewDeclaration(typed) => {
            let side_edit = (typed.start < typed.end).then(|| (typed, String::new()));
            Term { insertion: Some(term.detail.clone()), side_edit, ..term }.offered_if(!is_declared)
        }
        Spot::InCode if !is_declared => Term { side_edit: Some((top, format!("{newline}{}", term.detail))), ..term },
        Spot::InCode | Spot::InDeclaration => term,
    };

    let mut terms = Vec::new();
    let (free_block, free_sampler) = (first_free(true), first_free(false));
    for block in engine::blocks(limits) {
        let (is_declared, text) = declaration(block.name, block.declaration(free_block));
        let summary = format!("{} {} bytes.{}", block.summary, block.size(limits), glossary::producer(block.name));
        let term = Term::new(Kind::STRUCT, block.name, summary).detail(&text);
        terms.push(declaring(term, is_declared).offered_if(spot != Spot::InCode));
        // Member names are the author's choice.
        for member in block.members.iter().filter(|member| tokens(&text).any(|token| token == member.name)) {
            let term = Term::new(Kind::FIELD, member.name, format!("In `{}`. {}", block.name, block.summary));
            terms.push(declaring(term.detail(&text), is_declared).offered_if(spot == Spot::InCode));
        }
    }
    for name in engine::samplers(limits) {
        let (is_declared, text) = declaration(&name, engine::sampler_declaration(&name, free_sampler));
        terms.push(declaring(Term::new(Kind::VARIABLE, &name, glossary::sampler(&name)).detail(text), is_declared));
    }
    terms
}

/// The end of the line that a section's declarations may follow.
fn top_of(file: &File, section: usize) -> Span {
    let section = &file.document.sections[section];
    let is_preamble = |text: &str| ["#extension", "precision "].iter().any(|word| text.starts_with(word));
    section.lines.iter().take_while(|line| is_preamble(&line.text)).last().map_or(section.header, |it| it.span).after()
}

fn limit_macros(limits: &Limits) -> Vec<Term> {
    let term = |line: &str| {
        let name = line.strip_prefix("#define ")?.split(' ').next()?;
        Some(Term::new(Kind::CONSTANT, name, "A limit of this project's engine.").detail(line))
    };
    stage::prelude(310, limits).lines().filter_map(term).collect()
}

fn chunk_terms(file: &File, spot: Spot) -> Vec<Term> {
    let chunk = Chunk::parse(file.source());
    let params = chunk.params.iter().map(|param| {
        let name = chunk.qualified(&param.name);
        Term::new(Kind::VARIABLE, &name, glossary::param(param)).detail(format!("{} {name}", param.ty.glsl()))
    });
    let passes = file.document.section("Passes").into_iter().flat_map(|section| section.entries()).map(|entry| {
        let name = chunk.qualified(&entry.key);
        Term::new(Kind::VARIABLE, &name, format!("What the pass `{}` drew.", entry.key))
            .detail(format!("sampler2D {name}"))
    });
    let given = glossary::CHUNK_ENVIRONMENT.iter().filter_map(|(declaration, summary)| {
        Some(Term::new(Kind::VARIABLE, tokens(declaration).nth(1)?, *summary).detail(*declaration))
    });
    let is_new = matches!(spot, Spot::NewDeclaration(typed) if typed.start == typed.end);
    let mut terms: Vec<Term> = params.chain(passes).chain(given).map(|term| term.offered_if(!is_new)).collect();
    if chunk.slot != Slot::None {
        let (name, ty) = (chunk.entry_name(), if chunk.slot == Slot::Scene { "vec4" } else { "vec3" });
        let signature = format!("{ty} {name}({ty} color, vec2 uv)");
        let definition = [&signature, "{", "    return color;", "}"].join(line_ending(file.text));
        let term = Term::new(Kind::FUNCTION, &name, format!("Called in the {} slot.", chunk.slot)).detail(signature);
        let is_missing = !file.text.contains(&format!("{name}("));
        terms.push(Term { insertion: Some(definition), ..term }.offered_if(is_new && is_missing));
    }
    terms
}

/// The variables of `[Bind]`, and of `[Bind PassN]` for the passes that this section serves.
fn bound_terms(file: &File, section: usize) -> Vec<Term> {
    let passes =
        (1..=file.around.limits.max_passes).filter(|it| file.sections_of_pass(*it, Some(section)).contains(&section));
    let headers = passes.map(|pass| format!("Bind Pass{pass}")).chain(["Bind".to_owned()]);
    let entries = headers.filter_map(|header| file.document.section(&header)).flat_map(|section| section.entries());
    let mut seen = BTreeSet::new();
    entries
        .filter(|entry| seen.insert(entry.key.clone()))
        .map(|entry| {
            Term::new(Kind::VARIABLE, &entry.key, "A binding.").detail(format!("{} = {}", entry.key, entry.value))
        })
        .collect()
}
