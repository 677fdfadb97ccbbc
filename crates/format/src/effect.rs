//! A whole `.fofx` file: its render state and the text of each pass's stages.

use std::collections::HashSet;
use std::sync::Arc;

use crate::diagnostic::closest;
use crate::sections::{Document, Section, unreadable};
use crate::stage::{StageText, prelude};
use crate::state::{KEYS, RenderState, split_pass_suffix};
use crate::{Code, Diagnostic, Limits, Span, StageKind};

const SECTION_NAMES: [&str; 4] = ["Effect", "ShaderCommon", "VertexShader", "FragmentShader"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    /// The `[Effect]` header.
    pub header: Span,
    pub state: RenderState,
    /// One for each of `state.passes`.
    pub passes: Vec<Pass>,
    pub diagnostics: Vec<Diagnostic>,
}

/// A stage is `None` when the file has no text for it, which is an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pass {
    pub vertex: Option<Arc<StageText>>,
    pub fragment: Option<Arc<StageText>>,
}

impl Pass {
    pub fn stage(&self, kind: StageKind) -> Option<&Arc<StageText>> {
        match kind {
            StageKind::Vertex => self.vertex.as_ref(),
            StageKind::Fragment => self.fragment.as_ref(),
        }
    }
}

impl Effect {
    pub fn parse(text: &str, limits: &Limits) -> Effect {
        let document = Document::parse(text);
        let mut diagnostics = Vec::new();
        let absent = Section::default();
        let keys = document.section("Effect").unwrap_or(&absent);
        let state = RenderState::parse(keys, limits, &mut diagnostics);
        let pass_count = state.passes.len() as u32;

        if let Some(fault) = unreadable(text) {
            let passes = vec![Pass { vertex: None, fragment: None }; pass_count as usize];
            return Effect { header: keys.header, state, passes, diagnostics: vec![fault] };
        }
        if keys.name.is_empty() {
            let message = "there is no `[Effect]` section";
            let help = "start the file with the line `[Effect]`, even if it has no keys";
            diagnostics.push(missing_section(&document, "Effect", None, Span::default(), message, help));
        }

        let prelude = prelude(state.version, limits);
        let common = document.section("ShaderCommon");
        let mut stages: Vec<Arc<StageText>> = Vec::new();
        let mut stage = |kind: StageKind, pass: u32| {
            let name = kind.section_name();
            let with_text = |name: &str| document.section(name).filter(|section| !section.lines.is_empty());
            let Some(own) = with_text(&format!("{name} Pass{pass}")).or_else(|| with_text(name)) else {
                let message = format!("pass {pass} has no {kind} shader");
                let help = format!("write it under `[{name}]`, or under `[{name} Pass{pass}]` for this pass alone");
                let at = document.section(name).map_or(keys.header, |empty| empty.header);
                diagnostics.push(missing_section(&document, name, Some(pass), at, &message, &help));
                return None;
            };
            if let Some(shared) = stages.iter().find(|stage| stage.header == own.header) {
                return Some(shared.clone());
            }
            Some(stages.push_mut(Arc::new(StageText::new(kind, &prelude, common, own))).clone())
        };
        let passes = (1..=pass_count)
            .map(|pass| Pass { vertex: stage(StageKind::Vertex, pass), fragment: stage(StageKind::Fragment, pass) })
            .collect();

        report_ignored_text(&document, &stages, pass_count, &mut diagnostics);
        Effect { header: keys.header, state, passes, diagnostics }
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// The section that a header was probably meant to be, and the pass that it names.
fn intended_section(name: &str) -> Option<(&'static str, Option<u32>)> {
    let (stem, pass) = split_pass_suffix(name);
    let stem = if stem.eq_ignore_ascii_case("PixelShader") { "FragmentShader" } else { stem };
    let intended = SECTION_NAMES.into_iter().find(|known| *known == stem).or_else(|| closest(stem, &SECTION_NAMES))?;
    Some((intended, pass.filter(|_| intended.ends_with("Shader"))))
}

fn spell_section(name: &str, pass: Option<u32>) -> String {
    pass.map_or_else(|| name.to_owned(), |pass| format!("{name} Pass{pass}"))
}

/// Points at a misspelling of the missing section if there is one, else at `at`.
fn missing_section(
    document: &Document,
    name: &str,
    pass: Option<u32>,
    at: Span,
    message: &str,
    help: &str,
) -> Diagnostic {
    let misspelt = document.sections.iter().find_map(|section| {
        let (intended, its_pass) = intended_section(&section.name)?;
        let right = spell_section(intended, its_pass);
        (intended == name && (its_pass.is_none() || its_pass == pass) && section.name != right)
            .then_some((section, right))
    });
    match misspelt {
        Some((section, right)) => {
            let message = format!("{message}: the engine does not know `[{}]`", section.name);
            Diagnostic::new(Code::MissingSection, section.name_span, message).did_you_mean(&right)
        }
        None => Diagnostic::new(Code::MissingSection, at, message).help(help),
    }
}

fn report_ignored_text(
    document: &Document,
    stages: &[Arc<StageText>],
    pass_count: u32,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let already_reported: HashSet<Span> = diagnostics.iter().map(|diagnostic| diagnostic.span).collect();
    // With a bad `Passes`, which passes exist is unknown.
    let passes_are_known = !diagnostics.iter().any(|diagnostic| diagnostic.message.starts_with("`Passes`"));
    let mut seen = HashSet::new();
    for section in document.sections[1..].iter().filter(|section| !already_reported.contains(&section.name_span)) {
        let ignored = |reason: &str| {
            let message = format!("the engine ignores `[{}]` and the text under it: {reason}", section.name);
            Diagnostic::new(Code::IgnoredSection, section.name_span, message)
        };
        let intended = intended_section(&section.name).map(|(name, pass)| (spell_section(name, pass), pass));
        let is_stage = stages.iter().any(|stage| stage.header == section.header);
        diagnostics.push(match intended {
            None => ignored("there is no such section").help(
                "the sections are [Effect], [ShaderCommon], [VertexShader] and [FragmentShader]; \
                 any line that starts with `[` is a header, even in shader text",
            ),
            Some((right, _)) if right != section.name => ignored("there is no such section").did_you_mean(&right),
            Some(_) if !seen.insert(&section.name) => {
                ignored("an earlier section has the same name").help("merge the two")
            }
            Some((_, Some(pass))) if !is_stage && !section.lines.is_empty() && passes_are_known => {
                ignored(&format!("there is no pass {pass}"))
                    .help(format!("`Passes` is {pass_count}; passes count from 1"))
            }
            Some(_) => continue,
        });
    }
    for &span in &document.dropped {
        let message = "the engine drops this line";
        let help = "a line that starts with `[` must be a whole section header, and ` \\` needs a line after it";
        diagnostics.push(Diagnostic::new(Code::IgnoredLine, span, message).help(help));
    }
    let stray_keys = document.sections[0].lines.iter().filter_map(|line| line.entry());
    for entry in stray_keys.filter(|entry| KEYS.iter().any(|key| key.name == split_pass_suffix(&entry.key).0)) {
        let message = format!("the engine ignores `{}` outside a section", entry.key);
        diagnostics.push(Diagnostic::new(Code::IgnoredKey, entry.key_span, message).help("move it under `[Effect]`"));
    }
}
