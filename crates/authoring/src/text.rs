//! Generated text, with the way back from each line to what the author wrote.

use std::sync::Arc;

use fofx_format::{Diagnostic, Span};

use crate::provided::ACCESSOR;
use crate::{Fault, Place, SourceFile};

/// Every line has an origin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub text: String,
    origins: Vec<Place>,
}

impl Text {
    /// Adds lines that all stem from `origin`.
    pub(crate) fn push(&mut self, lines: &str, origin: &Place) {
        for line in lines.split('\n') {
            self.text.push_str(line);
            self.text.push('\n');
            self.origins.push(origin.clone());
        }
    }

    /// Adds `edited`, which has the lines of `body` in `file`, less those that the edits emptied.
    pub(crate) fn push_source(&mut self, file: &Arc<SourceFile>, body: Span, edited: &str) {
        for (written, line) in file.text[body.range()].split('\n').zip(edited.split('\n')) {
            let line = line.trim_end_matches([' ', '\t', '\r']);
            let is_spare = line.is_empty() && (!written.trim().is_empty() || self.text.ends_with("\n\n"));
            if !is_spare {
                self.push(line, &file.at(Span::of(written.trim(), &file.text)));
            }
        }
    }

    pub(crate) fn append(&mut self, other: &Text) {
        self.text.push_str(&other.text);
        self.origins.extend_from_slice(&other.origins);
    }

    /// The same lines, all stemming from `origin`.
    pub(crate) fn attributed_to(self, origin: &Place) -> Text {
        Text { origins: vec![origin.clone(); self.origins.len()], ..self }
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = (&str, &Place)> {
        self.text.split('\n').zip(&self.origins)
    }

    /// Where the author wrote `span` of this text: the same words if they are there, else the whole origin of its line.
    pub fn origin(&self, span: Span) -> Place {
        let before = self.text.get(..span.start as usize).unwrap_or(&self.text);
        let mut origin = self.origins[before.matches('\n').count().min(self.origins.len() - 1)].clone();
        let written = origin.file.text.get(origin.span.range()).unwrap_or_default();
        let words = self.text.get(span.range()).unwrap_or_default();
        let words = words.strip_prefix(ACCESSOR).unwrap_or(words);
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        let column = before[line_start..].trim_start().len();
        let in_place = written.get(column..).filter(|rest| rest.starts_with(words)).map(|_| column);
        if let Some(at) = in_place.or_else(|| find_word(written, words)).filter(|_| !words.is_empty()) {
            origin.span = Span::new(at..at + words.len()).inside(origin.span);
        }
        origin
    }

    /// Moves a diagnostic about this text to the author's file. A fix survives only where its words were found.
    pub fn locate(&self, diagnostic: &Diagnostic) -> Fault {
        let Place { file, span } = self.origin(diagnostic.span);
        let fix = diagnostic.fix.clone().and_then(|mut fix| {
            let place = self.origin(fix.span);
            let is_exact =
                place.file == file && self.text.get(fix.span.range()) == Some(&file.text[place.span.range()]);
            fix.span = place.span;
            is_exact.then_some(fix)
        });
        Fault { diagnostic: Diagnostic { span, fix, ..diagnostic.clone() }, file }
    }
}

/// The offset of `word` in `text`, where it is not part of a longer name.
fn find_word(text: &str, word: &str) -> Option<usize> {
    let is_name_char = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let stands_alone =
        |at: &usize| !text[..*at].ends_with(is_name_char) && !text[at + word.len()..].starts_with(is_name_char);
    text.match_indices(word).map(|(at, _)| at).find(stands_alone)
}
