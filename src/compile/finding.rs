//! A fault in a stage, placed by name or by the compiler's line.
//!
//! A finding holds no offset into the file. So it is the same for every effect that shares the stage, and stays the
//! same while other parts of the file change.

use fofx_format::stage::StageText;
use fofx_format::tokens::{is_identifier, tokens};
use fofx_format::{Code, Diagnostic, Fix, Span};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub code: Code,
    pub anchor: Anchor,
    pub message: String,
    pub help: Option<String>,
    pub repair: Option<Repair>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Anchor {
    /// The header of the stage's section.
    Stage,
    /// A line of the text that the compiler got, and the token on it.
    Line { line: u32, token: String },
    /// The name in its declaration as a uniform, an input or an output.
    Declaration(String),
    /// The first mention of the first of these names that is mentioned at all.
    FirstOf(Vec<String>),
    /// The first place where these tokens follow each other.
    Sequence(Vec<String>),
    /// The first place where this array has an index that is not a number.
    Indexed(String),
}

/// A certain fix to the declaration that the anchor names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Repair {
    DescriptorSet(u32),
    /// Holds the names that the declaration brings into scope.
    Remove(Vec<String>),
}

impl Finding {
    pub fn new(code: Code, anchor: Anchor, message: impl Into<String>) -> Finding {
        Finding { code, anchor, message: message.into(), help: None, repair: None }
    }

    pub fn at_declaration(code: Code, name: &str, message: impl Into<String>) -> Finding {
        Finding::new(code, Anchor::Declaration(name.to_owned()), message)
    }

    pub fn help(self, help: impl Into<String>) -> Finding {
        Finding { help: Some(help.into()), ..self }
    }

    pub fn repair(self, repair: Repair) -> Finding {
        Finding { repair: Some(repair), ..self }
    }

    /// Places this finding in `file`, the text that `stage` was parsed from.
    pub fn locate(&self, stage: &StageText, file: &str) -> Diagnostic {
        let all: Vec<&str> = stage.tokens(file).collect();
        let first = |name: &str| all.iter().copied().find(|token| *token == name);
        let mut fix = None;
        let token = match &self.anchor {
            Anchor::Stage => None,
            Anchor::FirstOf(names) => names.iter().find_map(|name| first(name)),
            Anchor::Sequence(wanted) => all.windows(wanted.len()).find(|run| run == wanted).map(|run| run[0]),
            Anchor::Line { line, token } => {
                let line = &file[stage.origin(*line).range()];
                Some(tokens(line).find(|word| word == token).unwrap_or(line))
            }
            Anchor::Indexed(name) => {
                let is_use = |run: &&[&str]| {
                    !is_identifier(run[0]) && run[1] == name && run[2] == "[" && run[3].parse::<u32>().is_err()
                };
                all.windows(4).find(is_use).map(|run| run[1]).or_else(|| first(name))
            }
            Anchor::Declaration(name) => match declaration(&all, name) {
                Some(statement) => {
                    fix = self.repair.as_ref().and_then(|repair| repair.edit(statement, &all, stage, file));
                    statement.iter().copied().find(|token| token == name)
                }
                None => first(name),
            },
        };
        let span = token.map_or(stage.header, |token| Span::of(token, file));
        Diagnostic { code: self.code, span, message: self.message.clone(), help: self.help.clone(), fix }
    }
}

/// The tokens of the `layout(...) ...;` statement that declares `name`.
fn declaration<'a, 'file>(all: &'a [&'file str], name: &str) -> Option<&'a [&'file str]> {
    let mut rest = all;
    loop {
        rest = &rest[rest.iter().position(|token| *token == "layout")?..];
        let mut depth = 0;
        let mut is_declared = false;
        let end = rest.iter().position(|token| {
            depth += i32::from(matches!(*token, "{" | "(")) - i32::from(matches!(*token, "}" | ")"));
            is_declared |= depth == 0 && *token == name;
            depth == 0 && *token == ";"
        })?;
        let (statement, after) = rest.split_at(end + 1);
        if is_declared {
            return Some(statement);
        }
        rest = after;
    }
}

/// False if the statement declares a list of names, or if it began before its `layout`.
fn is_one_whole_uniform(statement: &[&str]) -> bool {
    let mut declarators = statement.iter().rev().take_while(|token| !matches!(**token, ")" | "}"));
    statement.contains(&"uniform") && !declarators.any(|token| *token == ",")
}

impl Repair {
    fn edit(&self, statement: &[&str], all: &[&str], stage: &StageText, file: &str) -> Option<Fix> {
        let span = |token: &str| Span::of(token, file);
        match self {
            Repair::DescriptorSet(set) => match statement.windows(4).find(|run| run[..2] == ["set", "="]) {
                Some(run) => {
                    matches!(run[3], "," | ")").then(|| Fix { span: span(run[2]), replacement: set.to_string() })
                }
                None => Some(Fix { span: span(statement.get(1)?).after(), replacement: format!("set = {set}, ") }),
            },
            Repair::Remove(names) => {
                let whole = span(statement[0]).to(span(statement[statement.len() - 1]));
                let mentions =
                    |tokens: &[&str]| tokens.iter().filter(|token| names.iter().any(|name| name == *token)).count();
                // Another stage may need what stands in [ShaderCommon], and a function that nothing calls may name it.
                (stage.is_own(whole) && is_one_whole_uniform(statement) && mentions(all) == mentions(statement))
                    .then(|| Fix { span: whole, replacement: String::new() })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use fofx_format::{Effect, Limits, StageKind};

    use super::*;

    #[test]
    fn a_removal_is_offered_only_where_it_leaves_sound_code() {
        for (declaration, is_offered) in [
            ("layout(set = 1, binding = 0) uniform sampler2D Unused;", true),
            ("layout(binding = 0) uniform Unused { vec4 A, B; };", true),
            ("layout(binding = 0) uniform sampler2D MainTex, Unused;", false),
            ("uniform layout(binding = 0) sampler2D Unused;", false),
        ] {
            let file = format!("[Effect]\n[VertexShader]\nx\n[FragmentShader]\n{declaration}\n");
            let effect = Effect::parse(&file, &Limits::default());
            let finding = Finding::at_declaration(Code::UnusedResource, "Unused", "")
                .repair(Repair::Remove(vec!["Unused".to_owned()]));
            let fix = finding.locate(effect.passes[0].stage(StageKind::Fragment).unwrap(), &file).fix;
            assert_eq!(fix.map(|fix| &file[fix.span.range()]), is_offered.then_some(declaration));
        }
    }
}
