//! An open file's text, and the three ways to name a place in it: the protocol's, a report's, and a byte offset.

use fofx_format::Span;
use fofx_format::text::LineIndex;
use lsp_types::{Position, Range};

use crate::report::Region;

pub const MARK: &str = "\u{FEFF}";

/// What the protocol's columns count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
pub enum Encoding {
    #[strum(serialize = "utf-8")]
    Utf8,
    #[strum(serialize = "utf-16")]
    Utf16,
    #[strum(serialize = "utf-32")]
    Utf32,
}

impl Encoding {
    fn width(self, letter: char) -> usize {
        match self {
            Encoding::Utf8 => letter.len_utf8(),
            Encoding::Utf16 => letter.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }

    /// The offset of a column in `line`, or the line's end.
    fn offset(self, line: &str, column: usize) -> usize {
        let mut passed = 0;
        let beyond = line.char_indices().find(|(_, letter)| {
            passed += self.width(*letter);
            passed > column
        });
        beyond.map_or(line.len(), |(at, _)| at)
    }
}

pub struct Text {
    content: String,
    /// The protocol also ends a line at a lone carriage return, which the engine does not.
    line_starts: Vec<usize>,
    encoding: Encoding,
}

impl Text {
    pub fn new(content: String, encoding: Encoding) -> Text {
        let bytes = content.as_bytes();
        let ends_line = |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
        let line_starts = std::iter::once(0).chain((0..bytes.len()).filter(ends_line).map(|at| at + 1)).collect();
        Text { content, line_starts, encoding }
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// Without a range, it replaces everything.
    pub fn replace(&mut self, range: Option<Range>, replacement: &str) {
        let range = range.map_or(0..self.content.len(), |range| self.span(range).range());
        self.content.replace_range(range, replacement);
        *self = Text::new(std::mem::take(&mut self.content), self.encoding);
    }

    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else { return self.content.len() };
        let end = self.line_starts.get(position.line as usize + 1).map_or(self.content.len(), |next| *next);
        let line = self.content[start..end].trim_end_matches(['\r', '\n']);
        start + self.encoding.offset(line, position.character as usize)
    }

    pub fn span(&self, range: Range) -> Span {
        let start = self.offset(range.start);
        Span::new(start..self.offset(range.end).max(start))
    }

    pub fn range(&self, span: Span) -> Range {
        let position = |offset: usize| {
            let line = self.line_starts.partition_point(|start| *start <= offset) - 1;
            let before = &self.content[self.line_starts[line]..offset];
            let column = match before.is_ascii() {
                true => before.len(),
                false => before.chars().map(|letter| self.encoding.width(letter)).sum(),
            };
            Position::new(line as u32, column as u32)
        };
        Range::new(position(span.start as usize), position(span.end as usize))
    }

    /// Finds the regions of reports on this text.
    pub fn locator(&self) -> impl Fn(Region) -> Span {
        // Reports count columns from after a byte order mark.
        let start = if self.content.starts_with(MARK) { MARK.len() } else { 0 };
        let lines = LineIndex::new(&self.content[start..]);
        move |it| Span::new(start + lines.offset(it.line, it.column)..start + lines.offset(it.end_line, it.end_column))
    }
}

/// The whole lines that `span` touches, without the last one's ending.
pub fn lines_around(text: &str, span: Span) -> Span {
    let (start, end) = (span.start as usize, span.end as usize);
    let line_start = text[..start].rfind('\n').map_or(0, |at| at + 1);
    Span::new(line_start..text[end..].find(['\r', '\n']).map_or(text.len(), |at| end + at))
}

pub fn line_ending(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}
