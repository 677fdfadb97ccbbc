//! The author's files, and places and faults in them.

use std::sync::Arc;

use fofx_format::text::LineIndex;
use fofx_format::{Code, Diagnostic, Span, path};

/// More than anyone reads, and it bounds the work that a file of junk can cause.
pub(crate) const MAX_FAULTS: usize = 100;

#[derive(Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// The caller's name for the file, with `/` between folders. Only its last part appears in generated text.
    pub path: String,
    pub text: String,
}

impl SourceFile {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Arc<SourceFile> {
        Arc::new(SourceFile { path: path.into(), text: text.into() })
    }

    /// The file's name, safe to put in a one-line comment.
    pub fn name(&self) -> String {
        path::file_name(&self.path).replace(|c: char| c.is_control() || c == '\\', "_")
    }

    pub fn stem(&self) -> &str {
        path::stem(&self.path)
    }

    pub(crate) fn at(self: &Arc<Self>, span: Span) -> Place {
        Place { file: self.clone(), span }
    }

    pub(crate) fn faults(self: &Arc<Self>, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Vec<Fault> {
        let mut diagnostics: Vec<_> = diagnostics.into_iter().collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.code.severity());
        diagnostics.into_iter().take(MAX_FAULTS).map(|diagnostic| Fault { file: self.clone(), diagnostic }).collect()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<SourceFile>,
    pub span: Span,
}

impl Place {
    pub fn fault(&self, code: Code, message: impl Into<String>, help: impl Into<String>) -> Fault {
        Fault { file: self.file.clone(), diagnostic: Diagnostic::new(code, self.span, message).help(help) }
    }

    /// `Name.ext:line`, for a message that points elsewhere.
    pub(crate) fn describe(&self) -> String {
        let line = LineIndex::new(&self.file.text).position(self.span.start).line;
        format!("{}:{line}", self.file.name())
    }
}

/// A diagnostic, and the file that its span lies in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub file: Arc<SourceFile>,
    pub diagnostic: Diagnostic,
}

pub(crate) fn has_errors(faults: &[Fault]) -> bool {
    faults.iter().any(|fault| fault.diagnostic.is_error())
}

/// A word of a file, with its place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// `name` with its first letter in upper case.
pub(crate) fn capitalised(name: &str) -> String {
    let mut name = name.to_owned();
    name.get_mut(..1).map(str::make_ascii_uppercase);
    name
}

pub(crate) fn uncapitalised(name: &str) -> String {
    let mut name = name.to_owned();
    name.get_mut(..1).map(str::make_ascii_lowercase);
    name
}
