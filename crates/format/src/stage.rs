//! The GLSL of one stage, and the way back from it to the author's file.

use crate::sections::Section;
use crate::tokens::tokens;
use crate::{Limits, Span, StageKind};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StageText {
    pub kind: StageKind,
    /// What the compiler gets: the prelude, `[ShaderCommon]`, then the stage's own section.
    pub glsl: String,
    /// The header of the stage's own section.
    pub header: Span,
    /// Whether that section names no pass, and so serves every pass that has none of its own.
    pub is_fallback: bool,
    /// The text of `[ShaderCommon]` and of the stage's own section.
    bodies: Vec<Span>,
    /// Where each line after the prelude came from.
    origins: Vec<Span>,
    prelude_lines: u32,
}

/// What the engine puts before every stage.
pub fn prelude(version: i32, limits: &Limits) -> String {
    let model_limits = match limits.enable_3d {
        true => format!("#define MAX_BONES {}\n#define MAX_TEXTURES {}\n", limits.max_bones, limits.max_textures),
        false => String::new(),
    };
    format!(
        "#version {version} es\nprecision highp float;\n{model_limits}#define MAX_SCRIPT_VALUES {}\n",
        limits.script_values
    )
}

impl StageText {
    pub(crate) fn new(kind: StageKind, prelude: &str, common: Option<&Section>, own: &Section) -> StageText {
        let sections = || common.into_iter().chain([own]);
        let mut glsl = prelude.to_owned();
        let mut origins = Vec::new();
        for line in sections().flat_map(|section| &section.lines) {
            glsl.push_str(&line.text);
            glsl.push('\n');
            origins.push(line.span);
        }
        let bodies = sections().filter_map(|section| Some(section.lines.first()?.span.to(section.lines.last()?.span)));
        let prelude_lines = prelude.lines().count() as u32;
        let is_fallback = own.name == kind.section_name();
        StageText { kind, glsl, header: own.header, is_fallback, bodies: bodies.collect(), origins, prelude_lines }
    }

    /// Where the compiler's 1-based `line` was written. A line past the end, where a missing brace is noticed, is the last.
    pub fn origin(&self, line: u32) -> Span {
        match line.checked_sub(self.prelude_lines + 1) {
            Some(index) => *self.origins.get(index as usize).or(self.origins.last()).unwrap_or(&self.header),
            None => self.header,
        }
    }

    /// Whether `span` lies in the stage's own section.
    pub fn is_own(&self, span: Span) -> bool {
        self.bodies.last().is_some_and(|body| body.start <= span.start && span.end <= body.end)
    }

    /// The stage's tokens, as slices of `file`, the text that it was parsed from.
    pub fn tokens<'a>(&self, file: &'a str) -> impl Iterator<Item = &'a str> {
        self.bodies.iter().flat_map(|body| tokens(&file[body.range()]))
    }
}
