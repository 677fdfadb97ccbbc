//! A diagnostic that needs no source text any more: it has its file, line, column and excerpt.

use std::ops::Range;

use fofx_format::text::LineIndex;
use fofx_format::{Code, Diagnostic, Severity, Span};
use serde::{Deserialize, Serialize};

const MAX_EXCERPT_LEN: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub code: Code,
    /// From the project's folder, with forward slashes.
    pub file: String,
    pub region: Region,
    pub message: String,
    pub help: Option<String>,
    /// The first line of the region, unless it is too long to show.
    pub excerpt: Option<String>,
    /// A region, and the text that belongs there.
    pub fix: Option<(Region, String)>,
}

/// Lines and columns count from 1, and columns count characters. The end is exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Region {
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

impl Report {
    pub fn new(diagnostic: Diagnostic, file: &str, lines: &LineIndex) -> Report {
        let region = |span: Span| {
            let (start, end) = (lines.position(span.start), lines.position(span.end));
            Region { line: start.line, column: start.column, end_line: end.line, end_column: end.column }
        };
        let place = region(diagnostic.span);
        Report {
            code: diagnostic.code,
            file: file.to_owned(),
            region: place,
            message: diagnostic.message,
            help: diagnostic.help,
            excerpt: lines
                .line(place.line)
                .filter(|line| (1..=MAX_EXCERPT_LEN).contains(&line.len()))
                .map(str::to_owned),
            fix: diagnostic.fix.map(|fix| (region(fix.span), fix.replacement)),
        }
    }

    /// A report on a file as a whole.
    pub fn on_file(code: Code, file: &str, message: impl Into<String>, help: impl Into<String>) -> Report {
        Report::new(Diagnostic::new(code, Span::default(), message).help(help), file, &LineIndex::new(""))
    }

    pub fn severity(&self) -> Severity {
        self.code.severity()
    }

    pub fn is_error(&self) -> bool {
        self.severity() == Severity::Error
    }

    /// The excerpt, and the bytes of it that the region covers.
    pub fn marked_excerpt(&self) -> Option<(&str, Range<usize>)> {
        let excerpt = self.excerpt.as_deref()?;
        let offset = |column: u32| excerpt.char_indices().nth(column as usize - 1).map_or(excerpt.len(), |(at, _)| at);
        let end = if self.region.end_line == self.region.line { offset(self.region.end_column) } else { excerpt.len() };
        Some((excerpt, offset(self.region.column)..end))
    }
}
