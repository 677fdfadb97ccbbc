//! The terms of headers, and of `Key = value` lines.

use std::sync::Arc;

use fofx_authoring::definition::input_blocks;
use fofx_authoring::param::{Param, Type};
use fofx_authoring::post::{Chunk, Slot};
use fofx_authoring::schema::{Label, SectionSpec};
use fofx_format::Span;
use fofx_format::engine;
use fofx_format::path::stem;
use fofx_format::sections::Line;
use lsp_types::CompletionItemKind as Kind;
use strum::VariantNames;

use super::{File, Term, glossary};
use crate::lsp::text::lines_around;
use crate::project::SourceKind;

/// For the header on `line`: the text between its brackets, and the sections that the file may have.
pub fn headers(file: &File, line: Span, offset: usize) -> (Span, Vec<Term>) {
    let inside = file.text[line.range()].split_once('[').map_or("", |(_, rest)| rest);
    let (name, closing) = inside.split_once(']').map_or((inside, "]"), |(name, _)| (name, ""));
    let span = Span::of(name, file.text);
    if !(span.start as usize..=span.end as usize).contains(&offset) {
        return Default::default();
    }
    let mut terms = Vec::new();
    for spec in file.specs() {
        let term = |name: String| Term::new(Kind::MODULE, name, spec.summary);
        match spec.label {
            _ if spec.name.is_empty() => terms.extend(listed_chunks(file).iter().map(|chunk| chunk_term(chunk))),
            Label::None => terms.push(term(spec.name.into())),
            Label::Name => terms.push(term(spec.name.into()).followed_by(" ")),
            Label::Pass => {
                terms.push(term(spec.name.into()));
                terms.extend(pass_numbers(file).map(|pass| Term {
                    summary: format!("{} For pass {pass} alone.", spec.summary),
                    ..term(format!("{} Pass{pass}", spec.name))
                }));
            }
        }
    }
    let finish = |term: Term| {
        let is_taken = file
            .document
            .section(&term.name)
            .is_some_and(|other| !line.range().contains(&(other.header.start as usize)));
        let needs_label = term.insertion.as_ref().is_some_and(|text| text.ends_with(' '));
        term.offered_if(!is_taken).followed_by(if needs_label { "" } else { closing })
    };
    (span, terms.into_iter().map(finish).collect())
}

/// None in an effect with one pass, where `Pass1` would only be noise.
fn pass_numbers(file: &File) -> impl Iterator<Item = usize> + use<> {
    let count = file.render_state().passes.len();
    (1..=count).filter(move |_| count > 1)
}

pub fn terms(file: &File, section: usize, spec: &'static SectionSpec, label: &str, word: Span) -> Vec<Term> {
    let lines = &file.document.sections[section].lines;
    let physical = lines_around(file.text, word);
    // A line that ends in ` \` goes on in the next.
    let joined = lines.iter().rfind(|line| line.span.start < physical.start).filter(|line| {
        line.span.end >= physical.start
            || file.text[line.span.start as usize..physical.start as usize]
                .trim_end_matches(['\r', '\n'])
                .ends_with(" \\")
    });
    let before = &file.text[joined.map_or(physical.start, |line| line.span.start) as usize..word.start as usize];
    if before.contains('#') || before.contains("//") {
        return Vec::new();
    }
    let Some((key, value)) = before.split_once('=') else {
        let others = lines.iter().filter(|line| !physical.range().contains(&(line.span.start as usize)));
        let taken: std::collections::HashSet<String> = others.filter_map(Line::entry).map(|entry| entry.key).collect();
        let equals = if file.text[word.end as usize..physical.end as usize].contains('=') { "" } else { " = " };
        let finish = |term: Term| {
            let is_offered = !taken.contains(&term.name) && before.trim().is_empty();
            term.offered_if(is_offered).followed_by(equals)
        };
        return keys(file, spec, label).into_iter().map(finish).collect();
    };
    let earlier: Vec<&str> = value.split_whitespace().filter(|word| *word != "\\").collect();
    values(file, spec, key.trim_end_matches('+').trim(), &earlier)
}

fn keys(file: &File, spec: &'static SectionSpec, label: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    let passes: Vec<usize> = pass_numbers(file).collect();
    for key in spec.keys() {
        let values = key.values.join(" | ");
        terms.push(Term::new(Kind::PROPERTY, key.name, key.summary).detail(&values));
        terms.extend(passes.iter().filter(|_| key.per_pass).map(|pass| {
            let summary = format!("{} For pass {pass} alone.", key.summary);
            Term::new(Kind::PROPERTY, format!("{}_Pass{pass}", key.name), summary).detail(&values)
        }));
    }
    terms.extend(match spec.name {
        "" => file.chunks().get(label).map(|chunk| params("", &chunk.params)).unwrap_or_default(),
        "Variant" => stack_params(file),
        "Material" => inputs(file, |input| input.ty != Type::Texture),
        _ => Vec::new(),
    });
    terms
}

/// `earlier` holds the words of the value that stand before this one.
fn values(file: &File, spec: &'static SectionSpec, key: &str, earlier: &[&str]) -> Vec<Term> {
    let Some((fixed, _)) = spec.key(key) else {
        return match (spec.name, earlier) {
            ("Params" | "Group" | "Bind", []) => words(Kind::TYPE_PARAMETER, Type::VARIANTS),
            ("Params", _) => words(Kind::KEYWORD, &["range", "off"]),
            ("Group", [ty, .., "from"]) => supplies(file, *ty == "texture"),
            ("Group", _) => words(Kind::KEYWORD, &["range", "from"]),
            ("Bind", _) => inputs(file, |_| true),
            ("Passes", [_, ..]) => {
                [words(Kind::KEYWORD, &["from", "scale"]), own_passes(file)].into_iter().flatten().collect()
            }
            _ => Vec::new(),
        };
    };
    let chunks = |is_tone_map: bool| {
        let chunks = file.chunks().into_values().filter(move |chunk| (chunk.slot == Slot::ToneMap) == is_tone_map);
        chunks.map(|chunk| chunk_term(&chunk))
    };
    let mut terms: Vec<Term> = fixed
        .values
        .iter()
        .map(|value| Term::new(Kind::ENUM_MEMBER, *value, glossary::word(value).unwrap_or(fixed.summary)))
        .collect();
    match (fixed.name, file.kind) {
        ("Effects", _) => terms.extend(chunks(false)),
        ("ToneMap", _) => {
            terms.extend(chunks(true).filter(|it| !fixed.values.iter().any(|name| name.eq_ignore_ascii_case(&it.name))))
        }
        ("Disable" | "Enable", _) => terms.extend(listed_chunks(file).iter().map(|chunk| chunk_term(chunk))),
        ("Live", SourceKind::Stack) => terms.extend(stack_params(file)),
        ("Live", _) => terms.extend(inputs(file, |input| input.from.is_none() && input.ty != Type::Texture)),
        ("Implementations", _) => terms.extend(file_names(file, &[SourceKind::Implementation, SourceKind::Effect])),
        ("Implements", _) => terms.extend(file_names(file, &[SourceKind::Definition])),
        ("ReplacesScene", _) => terms.extend(own_passes(file)),
        _ => {}
    }
    let has_room = |term: &Term| match fixed.name {
        "BlendFunc" => earlier.len() < 2,
        "Effects" | "Disable" | "Enable" | "Live" | "Implementations" | "Requires" => !earlier.contains(&&*term.name),
        _ => earlier.is_empty(),
    };
    let finish = |term: Term| {
        let is_offered = has_room(&term);
        term.offered_if(is_offered)
    };
    terms.into_iter().map(finish).collect()
}

fn words(kind: Kind, names: &[&str]) -> Vec<Term> {
    names.iter().map(|name| Term::new(kind, *name, glossary::word(name).unwrap_or_default())).collect()
}

fn listed_chunks(file: &File) -> Vec<Arc<Chunk>> {
    let mut chunks = file.chunks();
    let listed = format!("{} {}", file.value("Stack", "Effects"), file.value("Stack", "ToneMap"));
    listed.split_whitespace().filter_map(|id| chunks.remove(id).or_else(|| chunks.remove(&id.to_lowercase()))).collect()
}

fn chunk_term(chunk: &Chunk) -> Term {
    let comment = chunk.file.text.lines().map_while(|line| line.strip_prefix('#')).map(str::trim);
    let params = chunk.params.iter().map(|param| format!("\n- `{}`: {}", param.name, glossary::param(param)));
    let summary = format!("{}\n{}", comment.collect::<Vec<_>>().join(" "), params.collect::<String>());
    Term::new(Kind::CLASS, &chunk.id.text, summary.trim()).detail(format!("{}, slot {}", chunk.file.path, chunk.slot))
}

fn params<'a>(prefix: &str, params: impl IntoIterator<Item = &'a Param>) -> Vec<Term> {
    params.into_iter().map(|it| Term::new(Kind::FIELD, format!("{prefix}{}", it.name), glossary::param(it))).collect()
}

fn stack_params(file: &File) -> Vec<Term> {
    listed_chunks(file).iter().flat_map(|chunk| params(&format!("{}.", chunk.id.text), &chunk.params)).collect()
}

fn inputs(file: &File, is_wanted: impl Fn(&Param) -> bool) -> Vec<Term> {
    file.definition().map(|it| params("", it.inputs().filter(|input| is_wanted(input)))).unwrap_or_default()
}

fn own_passes(file: &File) -> Vec<Term> {
    let entries = file.document.section("Passes").into_iter().flat_map(|section| section.entries());
    entries.map(|entry| Term::new(Kind::FIELD, entry.key, "A pass of this chunk.").detail(entry.value)).collect()
}

fn file_names(file: &File, kinds: &[SourceKind]) -> Vec<Term> {
    let files = kinds.iter().flat_map(|kind| (file.around.files)(*kind));
    let written = files.filter(|(_, content)| !fofx_authoring::is_generated(content.bytes()));
    written.map(|(name, _)| Term::new(Kind::FILE, stem(&name), "").detail(&*name)).collect()
}

/// What may follow `from`.
fn supplies(file: &File, is_texture: bool) -> Vec<Term> {
    let limits = &file.around.limits;
    if is_texture {
        return engine::samplers(limits)
            .iter()
            .map(|name| Term::new(Kind::VARIABLE, name, glossary::sampler(name)))
            .collect();
    }
    let members = input_blocks(limits).flat_map(|block| block.members.iter().map(move |member| (block, member)));
    let term = |(block, member): (&engine::Block, &engine::Member)| {
        let term = Term::new(Kind::FIELD, format!("{}.{}", block.name, member.name), block.summary);
        term.detail(if member.is_matrix { "mat4" } else { "vec4" }).followed_by(member.length.map_or("", |_| "[0]"))
    };
    members.map(term).collect()
}
