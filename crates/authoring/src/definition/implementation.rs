//! A `.foimpl` file, or a plain `.fofx` that stands in for one: render state, bindings and shaders.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use fofx_format::sections::{Document, Entry};
use fofx_format::tokens::tokens;
use fofx_format::{Code, Diagnostic, Effect, Span, StageKind, value};

use super::bindings::Binding;
use crate::glsl::{Kind, Outline};
use crate::manifest::LIMITS;
use crate::reader::{Part, Parts, Reader, body_of};
use crate::source::{MAX_FAULTS, Word};
use crate::{Fault, FileKind, SourceFile, schema};

#[derive(Clone, Debug, PartialEq)]
pub struct Implementation {
    pub file: Arc<SourceFile>,
    pub faults: Vec<Fault>,
    /// `None` for a plain effect, which fits any contract.
    pub implements: Option<Word>,
    pub(super) header: Span,
    /// The keys of `[Effect]` that the engine reads.
    pub(super) state: Vec<Entry>,
    pub(super) common: Span,
    pub(super) passes: Vec<Pass>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Pass {
    /// The header and the text of the vertex stage, then of the fragment stage.
    pub stages: [(Span, Span); 2],
    /// The general ones, with this pass's own in their place or after them.
    pub bindings: Vec<Binding>,
}

impl Implementation {
    /// Reads a `.foimpl`, or any other file as a plain effect.
    pub fn parse(file: Arc<SourceFile>) -> Implementation {
        match FileKind::of_path(&file.path) {
            Some(_) => Implementation::bound(file),
            None => Implementation::plain(file),
        }
    }

    /// The engine's leniency holds here: the file is an effect in its own right, and gets its warnings as one.
    fn plain(file: Arc<SourceFile>) -> Implementation {
        let effect = Effect::parse(&file.text, &LIMITS);
        let document = Document::parse(&file.text);
        let body = |header: Span| {
            let section = document.sections.iter().find(|section| section.header == header);
            (header, section.map_or(Span::default(), |section| body_of(section, &file.text)))
        };
        let passes = effect.passes.iter().map(|pass| Pass {
            stages: StageKind::BOTH.map(|kind| body(pass.stage(kind).map_or(effect.header, |stage| stage.header))),
            bindings: Vec::new(),
        });
        let mut state = document.section("Effect").map(|section| section.entries()).unwrap_or_default();
        state.retain(|entry| entry.key != "Implements" && schema::EFFECT.key(&entry.key).is_some());
        Implementation {
            faults: file.faults(effect.diagnostics.iter().filter(|fault| fault.is_error()).cloned()),
            implements: None,
            header: effect.header,
            state,
            common: document.section("ShaderCommon").map_or(Span::default(), |section| body_of(section, &file.text)),
            passes: passes.collect(),
            file: file.clone(),
        }
    }

    fn bound(file: Arc<SourceFile>) -> Implementation {
        let (mut reader, parts) = Reader::read(&file.text, FileKind::Implementation);
        let main = parts.main();
        let implements =
            reader.require(main, "Implements").map(|it| Word { text: it.value.clone(), span: it.value_span });
        let count = pass_count(main, &mut reader);
        let keys = main.entries.iter().map(|entry| (main.spec.pass_of(&entry.key), entry.key_span));
        let sections = ["Bind", "VertexShader", "FragmentShader"].into_iter().flat_map(|name| parts.named(name));
        for (pass, span) in keys.chain(sections.map(|part| (part.pass(), part.label.span))) {
            if let Some((pass, count)) = pass.zip(count).filter(|(pass, count)| pass > count) {
                reader.error(Code::BadValue, span, format!("there is no pass {pass}"), format!("`Passes` is {count}"));
            }
        }
        let mut parse = |part: &Part| -> BindSection {
            (part.pass(), part.entries.iter().filter_map(|entry| reader.take(Binding::parse(entry))).collect())
        };
        let bind_sections: Vec<_> = parts.named("Bind").map(&mut parse).collect();
        let pass = |number: u32| Pass {
            stages: StageKind::BOTH.map(|kind| stage_of(number, kind, &parts, &mut reader)),
            bindings: bindings_of(number, &bind_sections),
        };
        let passes = (1..=count.unwrap_or(1)).map(pass).collect();
        let common = parts.named("ShaderCommon").next().map_or(Span::default(), |part| part.body);
        let mut implementation = Implementation {
            file: file.clone(),
            faults: Vec::new(),
            implements,
            header: main.header,
            state: main.entries.iter().filter(|entry| entry.key != "Implements").cloned().collect(),
            common,
            passes,
        };
        implementation.check_shaders(&mut reader);
        implementation.faults = file.faults(reader.diagnostics);
        implementation
    }

    /// The outline of each text that makes up a stage, and where it stands.
    pub(super) fn outlines(&self, pass: &Pass, side: usize) -> [(Span, Outline<'_>); 2] {
        [self.common, pass.stages[side].1].map(|body| (body, Outline::new(&self.file.text[body.range()])))
    }

    /// Only what a stage mentions is generated, so the compiler would never see a fault in these.
    pub(super) fn unread_bindings(&self) -> Vec<Diagnostic> {
        let (mut read, mut all) = (HashSet::new(), BTreeMap::new());
        for pass in &self.passes {
            let bodies = [self.common, pass.stages[0].1, pass.stages[1].1];
            let mut mentioned: HashSet<&str> =
                bodies.iter().flat_map(|body| tokens(&self.file.text[body.range()])).collect();
            for binding in pass.bindings.iter().rev() {
                all.insert(binding.entry.key_span, &binding.entry.key);
                if mentioned.contains(binding.entry.key.as_str()) {
                    read.insert(binding.entry.key_span);
                    mentioned.extend(tokens(binding.expression()));
                }
            }
        }
        let warn = |(span, name)| {
            Diagnostic::new(Code::UnreadInput, span, format!("no shader reads `{name}`")).help("use it, or remove it")
        };
        all.into_iter().filter(|(span, _)| !read.contains(span)).map(warn).collect()
    }

    fn check_shaders(&self, reader: &mut Reader) {
        let mut faults = Vec::new();
        for pass in &self.passes {
            for (body, outline) in (0..2).flat_map(|side| self.outlines(pass, side)) {
                faults.extend(outline.unfinished.clone().map(|it| Diagnostic { span: it.span.inside(body), ..it }));
                for (item, name) in
                    outline.items.iter().flat_map(|item| item.names.iter().map(move |name| (item, name)))
                {
                    let span = outline.span(name).inside(body);
                    if pass.bindings.iter().any(|binding| binding.entry.key == *name) {
                        let fault =
                            Diagnostic::new(Code::DuplicateName, span, format!("`[Bind]` already declares `{name}`"));
                        faults.push(fault.help("remove this declaration"));
                    } else if item.kind == Kind::Uniform && !item.tokens.contains(&"layout") {
                        let fault =
                            Diagnostic::new(Code::BadDeclaration, span, format!("nothing sets the uniform `{name}`"));
                        faults.push(fault.help(format!("replace it with `{name} = type expression` under `[Bind]`")));
                    }
                }
            }
        }
        for fault in faults.into_iter().take(MAX_FAULTS) {
            if !reader.diagnostics.contains(&fault) {
                reader.report(fault);
            }
        }
    }
}

/// The pass that a `[Bind]` names, and its lines.
type BindSection = (Option<u32>, Vec<Binding>);

fn bindings_of(pass: u32, sections: &[BindSection]) -> Vec<Binding> {
    let lines_for = |pass: Option<u32>| sections.iter().filter(move |(it, _)| *it == pass).flat_map(|(_, lines)| lines);
    let mut bindings: Vec<Binding> = lines_for(None).cloned().collect();
    for own in lines_for(Some(pass)) {
        match bindings.iter_mut().find(|general| general.entry.key == own.entry.key) {
            Some(general) => *general = own.clone(),
            None => bindings.push(own.clone()),
        }
    }
    bindings
}

/// The header and the text of the section that serves one stage of a pass.
fn stage_of(pass: u32, kind: StageKind, parts: &Parts, reader: &mut Reader) -> (Span, Span) {
    let name = kind.section_name();
    let find = |pass| parts.named(name).find(|part| part.pass() == pass && !part.body.range().is_empty());
    let part = find(Some(pass)).or_else(|| find(None));
    if part.is_none() && reader.diagnostics.is_empty() {
        let help = format!("write it under `[{name}]`, or under `[{name} Pass{pass}]`");
        reader.error(Code::MissingSection, parts.main().header, format!("pass {pass} has no {kind} shader"), help);
    }
    part.map_or_else(Default::default, |part| (part.header, part.body))
}

fn pass_count(main: &Part, reader: &mut Reader) -> Option<u32> {
    let Some(entry) = main.get("Passes") else { return Some(1) };
    let count = value::integer(&entry.value).and_then(|count| count.try_into().ok());
    let count = count.filter(|count| (1..=LIMITS.max_passes).contains(count));
    if count.is_none() {
        let message = format!("`Passes` cannot be `{}`", entry.value);
        reader.error(Code::BadValue, entry.value_span, message, "write a number from 1 to FO_EFFECT_MAX_PASSES");
    }
    count
}
