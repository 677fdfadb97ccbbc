//! A fault at a place in one file's text.

use serde::{Deserialize, Serialize};

use crate::{Code, Severity, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Diagnostic {
    pub code: Code,
    pub span: Span,
    /// What is wrong, and what follows from it.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// An edit that is certain to be right.
    pub fix: Option<Fix>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    pub fn new(code: Code, span: Span, message: impl Into<String>) -> Diagnostic {
        Diagnostic { code, span, message: message.into(), help: None, fix: None }
    }

    pub fn help(self, help: impl Into<String>) -> Diagnostic {
        Diagnostic { help: Some(help.into()), ..self }
    }

    pub fn fix(self, span: Span, replacement: impl Into<String>) -> Diagnostic {
        Diagnostic { fix: Some(Fix { span, replacement: replacement.into() }), ..self }
    }

    /// Proposes `right` in place of the text that this diagnostic points at.
    pub fn did_you_mean(self, right: &str) -> Diagnostic {
        let span = self.span;
        self.help(format!("did you mean `{right}`?")).fix(span, right)
    }

    /// Proposes the one of `known` that is close to `wrong`, or else lists them all.
    pub fn suggest<S: AsRef<str>>(self, wrong: &str, known: &[S]) -> Diagnostic {
        match closest(wrong, known) {
            Some(right) => self.did_you_mean(right),
            None if known.is_empty() => self,
            None => self.help(format!("expected one of {}", quoted_list(known))),
        }
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }
}

/// The one of `known` that `wrong` most likely misspells, ignoring case.
pub fn closest<'a, S: AsRef<str>>(wrong: &str, known: &'a [S]) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    known
        .iter()
        .map(|name| (name.as_ref(), name.as_ref().len().div_ceil(3)))
        .filter(|(name, tolerance)| name.len().abs_diff(wrong.len()) <= *tolerance)
        .map(|(name, tolerance)| (strsim::osa_distance(&wrong, &name.to_lowercase()), tolerance, name))
        .filter(|(distance, tolerance, _)| distance <= tolerance)
        .min_by_key(|(distance, ..)| *distance)
        .map(|(.., name)| name)
}

pub fn quoted_list<S: AsRef<str>>(names: &[S]) -> String {
    names.iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}
