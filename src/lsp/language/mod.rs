//! Completion, hover text and the outline. They read text and tables, and never wait for a compiler.
//!
//! For any place in a file there is one list of the [`Term`]s that mean something there. Completion offers them, and
//! hovering looks the word up among them.

mod declarations;
mod glossary;
mod keys;
mod outline;
mod shader;
mod syntax;

use std::sync::Arc;

use fofx_authoring::schema::Body;
use fofx_format::{Limits, Span};
use lsp_types::CompletionItemKind;

pub use self::outline::Symbol;
pub use self::syntax::File;
use super::text::lines_around;
use crate::blob::Blob;
use crate::project::SourceKind;

/// What a file's project adds to its meaning.
pub struct Surroundings<'a> {
    pub limits: Limits,
    /// The name and the content of each file of a kind. A later one overrides an earlier one.
    pub files: &'a dyn Fn(SourceKind) -> Vec<(Arc<str>, Blob)>,
}

pub struct Term {
    pub name: String,
    pub kind: CompletionItemKind,
    /// Its declaration, or the form that it takes.
    pub detail: String,
    /// Markdown.
    pub summary: String,
    /// What completion writes in place of the word. `None` if it has no use here, like a key that is set already.
    pub insertion: Option<String>,
    /// A change elsewhere that goes with the insertion.
    pub side_edit: Option<(Span, String)>,
}

impl Term {
    fn new(kind: CompletionItemKind, name: impl Into<String>, summary: impl Into<String>) -> Term {
        let name = name.into();
        Term {
            insertion: Some(name.clone()),
            name,
            kind,
            detail: String::new(),
            summary: summary.into(),
            side_edit: None,
        }
    }

    fn detail(self, detail: impl Into<String>) -> Term {
        Term { detail: detail.into(), ..self }
    }

    fn offered_if(self, is_offered: bool) -> Term {
        Term { insertion: self.insertion.filter(|_| is_offered), ..self }
    }

    fn followed_by(self, suffix: &str) -> Term {
        Term { insertion: self.insertion.map(|text| text + suffix), ..self }
    }
}

impl File<'_> {
    /// The word at `offset`, and the terms that could stand there.
    pub fn terms_at(&self, offset: usize) -> (Span, Vec<Term>) {
        let line = lines_around(self.text, Span::new(offset..offset));
        let section = self.section_at(offset);
        if self.text[line.range()].trim_start().starts_with('[') {
            return keys::headers(self, line, offset);
        }
        match self.spec(section).map(|(spec, label)| (spec, &spec.body, label)) {
            Some((_, Body::Glsl, _)) => {
                let word = self.word_at(offset, &['_']);
                (word, shader::terms(self, section, word))
            }
            Some((spec, Body::Keys { .. }, label)) => {
                // A file's name may have a hyphen in it.
                let word = self.word_at(offset, if spec.name == "Definition" { &['_', '.', '-'] } else { &['_', '.'] });
                (word, keys::terms(self, section, spec, label, word))
            }
            None => Default::default(),
        }
    }

    /// Whether `offset` is in GLSL, and not on a header's line.
    pub fn is_in_shader(&self, offset: usize) -> bool {
        let is_glsl = self.spec(self.section_at(offset)).is_some_and(|(spec, _)| matches!(spec.body, Body::Glsl));
        is_glsl && !self.text[lines_around(self.text, Span::new(offset..offset)).range()].trim_start().starts_with('[')
    }

    /// The term that the word at `offset` is.
    pub fn term_at(&self, offset: usize) -> Option<(Span, Term)> {
        let (word, terms) = self.terms_at(offset);
        let written = self.text[word.range()].trim();
        // `[Material Stone]` is described by `Material`, and `Tint.rgb` by `Tint`.
        let mut names = std::iter::successors(Some(written), |name| Some(name.rsplit_once([' ', '.'])?.0)).take(4);
        let position = names.find_map(|name| terms.iter().position(|term| term.name == name))?;
        Some((word, terms.into_iter().nth(position)?))
    }

    fn word_at(&self, offset: usize, marks: &[char]) -> Span {
        let is_part = |letter: char| letter.is_alphanumeric() || marks.contains(&letter);
        let after = self.text[offset..].trim_start_matches(is_part);
        Span::new(self.text[..offset].trim_end_matches(is_part).len()..self.text.len() - after.len())
    }
}
