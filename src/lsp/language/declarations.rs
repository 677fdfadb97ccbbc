//! The top-level statements of GLSL that may be half written.

use std::collections::HashMap;

use fofx_authoring::glsl::{Item, Kind, Outline};
use fofx_format::Span;
use fofx_format::tokens::{is_identifier, tokens};

use super::File;

/// A uniform block or a sampler.
pub struct Uniform<'a> {
    pub name: &'a str,
    pub is_block: bool,
    /// A number or a macro.
    pub binding: Option<&'a str>,
    /// The whole declaration.
    pub text: &'a str,
}

/// Ends at a `;` outside braces, or at the `}` of a function.
pub struct Statement<'a> {
    /// Never empty.
    pub tokens: Vec<&'a str>,
    pub span: Span,
    pub is_finished: bool,
}

impl<'a> File<'a> {
    /// Preprocessor lines are left out.
    pub(super) fn statements(&self, span: Span) -> Vec<Statement<'a>> {
        let outline = Outline::new(&self.text[span.range()]);
        let statement = |item: &Item<'a>| Statement {
            tokens: item.tokens.clone(),
            span: outline.item_span(item).inside(span),
            is_finished: item.kind != Kind::Unfinished,
        };
        outline.items.iter().filter(|item| !item.is_directive()).map(statement).collect()
    }

    /// The macros of the whole file that stand for a number. Of two with one name, the first counts.
    pub(super) fn number_macros(&self) -> HashMap<&'a str, u32> {
        let defined = |line: &'a str| match tokens(line).take(4).collect::<Vec<_>>()[..] {
            ["#", "define", name, value] => Some((name, value.parse().ok()?)),
            _ => None,
        };
        self.text.lines().rev().filter(|line| line.contains("define")).filter_map(defined).collect()
    }

    pub(super) fn uniforms(&self, section: usize) -> Vec<Uniform<'a>> {
        let statements = self.statements(self.body(section));
        statements.iter().filter(|it| it.is_finished).filter_map(|it| it.uniform(self.text)).collect()
    }
}

impl<'a> Statement<'a> {
    /// A declaration that is being typed has no end yet and runs into the next one, so this reads the last.
    pub fn uniform(&self, file: &'a str) -> Option<Uniform<'a>> {
        let head = self.tokens.split(|token| *token == "{").next()?;
        let keyword = head.iter().rposition(|token| *token == "uniform")?;
        let start = head[..keyword].iter().rposition(|token| *token == "layout").unwrap_or(keyword);
        let declared = head[keyword + 1..].split(|token| ["[", ";"].contains(token)).next()?;
        let binding = head[start..keyword].windows(3).find(|run| run[..2] == ["binding", "="]);
        Some(Uniform {
            name: declared.last().filter(|name| is_identifier(name))?,
            is_block: head.len() < self.tokens.len(),
            binding: binding.map(|run| run[2]),
            text: &file[Span::of(head[start], file).to(self.span).range()],
        })
    }

    pub fn function_name(&self) -> Option<&'a str> {
        let head = &self.tokens[..self.tokens.iter().position(|token| *token == "{")?];
        let open = head.iter().rposition(|token| *token == "(").filter(|_| head.last() == Some(&")"))?;
        head[..open].last().copied().filter(|name| is_identifier(name))
    }
}
