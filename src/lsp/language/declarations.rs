//! The top-level statements of GLSL that may be half written.

use fofx_format::Span;
use fofx_format::tokens::{is_identifier, tokens};

use super::File;

/// A uniform block or a sampler.
pub struct Uniform<'a> {
    pub name: &'a str,
    pub is_block: bool,
    pub binding: Option<u32>,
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
        let mut statements: Vec<Statement> = Vec::new();
        let (mut depth, mut is_function, mut directive_end) = (0u32, false, 0);
        for token in tokens(&self.text[span.range()]) {
            let at = Span::of(token, self.text);
            if token == "#" && at.start >= directive_end {
                directive_end = at.start + directive_len(&self.text[at.start as usize..]);
            }
            if at.start < directive_end {
                continue;
            }
            let open = match statements.last_mut().filter(|last| !last.is_finished) {
                Some(open) => open,
                None => statements.push_mut(Statement { tokens: Vec::new(), span: at, is_finished: false }),
            };
            if token == "{" && depth == 0 {
                is_function = open.tokens.last() == Some(&")");
            }
            depth = (depth + u32::from(token == "{")).saturating_sub(u32::from(token == "}"));
            open.tokens.push(token);
            open.span = open.span.to(at);
            open.is_finished = depth == 0 && (token == ";" || (token == "}" && is_function));
        }
        statements
    }

    pub(super) fn uniforms(&self, section: usize) -> Vec<Uniform<'a>> {
        let statements = self.statements(self.body(section));
        statements.iter().filter(|it| it.is_finished).filter_map(|it| it.uniform(self.text)).collect()
    }
}

/// A backslash continues a directive on the next line.
fn directive_len(rest: &str) -> u32 {
    let last_line = rest.lines().find(|line| !line.ends_with('\\'));
    last_line.map_or(rest.len() as u32, |line| Span::of(line, rest).end)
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
            binding: binding.and_then(|run| number(run[2], file)),
            text: &file[Span::of(head[start], file).to(self.span).range()],
        })
    }

    pub fn function_name(&self) -> Option<&'a str> {
        let head = &self.tokens[..self.tokens.iter().position(|token| *token == "{")?];
        let open = head.iter().rposition(|token| *token == "(").filter(|_| head.last() == Some(&")"))?;
        head[..open].last().copied().filter(|name| is_identifier(name))
    }
}

/// A number, or a macro that stands for one.
fn number(token: &str, file: &str) -> Option<u32> {
    let defined = |line: &str| match tokens(line).take(4).collect::<Vec<_>>()[..] {
        ["#", "define", name, value] if name == token => value.parse().ok(),
        _ => None,
    };
    token.parse().ok().or_else(|| file.lines().filter(|line| line.contains(token)).find_map(defined))
}
