//! Bytes to text, and byte offsets to lines and columns.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Decodes a source file. A byte order mark selects UTF-8 or UTF-16 and is dropped. Bytes of an 8-bit code page become
/// U+FFFD, which is harmless because only comments may hold them.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The bytes to publish in place of `source` when the engine could not read `source` itself.
pub fn engine_readable_copy(source: &[u8]) -> Option<Vec<u8>> {
    let (encoding, mark_len) = encoding_rs::Encoding::for_bom(source)?;
    if encoding != encoding_rs::UTF_8 {
        return Some(decode(source).into_owned().into_bytes());
    }
    let rest = &source[mark_len..];
    let first_line = rest.split(|&byte| byte == b'\n').next()?;
    first_line.trim_ascii_start().starts_with(b"[").then(|| rest.to_vec())
}

/// A range of bytes in decoded text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }

    /// Where `part`, a slice of `whole`, lies in it.
    pub fn of(part: &str, whole: &str) -> Span {
        let start = part.as_ptr().addr() - whole.as_ptr().addr();
        Span::new(start..start + part.len())
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    /// This span, which counts from the start of `outer`, as a span of the text that holds `outer`.
    pub fn inside(self, outer: Span) -> Span {
        Span { start: outer.start + self.start, end: outer.start + self.end }
    }

    /// The place of `part`, a slice of `whole`, which was read from this span. If `whole` was joined from several lines
    /// and so is shorter than its span, that is all of this span.
    pub fn narrow(self, part: &str, whole: &str) -> Span {
        if self.range().len() == whole.len() { Span::of(part, whole).inside(self) } else { self }
    }

    /// The empty span at the end of this one.
    pub fn after(self) -> Span {
        Span { start: self.end, end: self.end }
    }
}

/// A place as an editor shows it. Both numbers start at 1, and the column counts characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

pub struct LineIndex<'a> {
    text: &'a str,
    starts: Vec<u32>,
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> LineIndex<'a> {
        let later_lines = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        LineIndex { text, starts: std::iter::once(0).chain(later_lines).collect() }
    }

    pub fn position(&self, offset: u32) -> Position {
        let line = self.starts.partition_point(|&start| start <= offset);
        let before = &self.text[self.starts[line - 1] as usize..self.text.floor_char_boundary(offset as usize)];
        Position { line: line as u32, column: before.chars().count() as u32 + 1 }
    }

    /// The reverse of [`LineIndex::position`]. A place beyond its line or the text gives the end of that.
    pub fn offset(&self, line: u32, column: u32) -> usize {
        let Some(text) = self.line(line) else { return self.text.len() };
        let in_line = text.char_indices().nth(column as usize - 1).map_or(text.len(), |(at, _)| at);
        self.starts[line as usize - 1] as usize + in_line
    }

    /// The text of a 1-based line, without its ending.
    pub fn line(&self, line: u32) -> Option<&'a str> {
        let start = *self.starts.get(line.checked_sub(1)? as usize)?;
        Some(self.text[start as usize..].lines().next().unwrap_or(&self.text[start as usize..]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_is_dropped_from_the_copy_only_where_it_hides_a_header() {
        assert_eq!(engine_readable_copy(b"[Effect]\n"), None);
        assert_eq!(engine_readable_copy(b"\xEF\xBB\xBF# note\n[Effect]\n"), None);
        assert_eq!(engine_readable_copy(b"\xEF\xBB\xBF\r\n[Effect]\n"), None);
        assert_eq!(engine_readable_copy(b"\xEF\xBB\xBF [Effect]\n# \xFF").unwrap(), b" [Effect]\n# \xFF");
        assert_eq!(engine_readable_copy(b"\xFE\xFF\0#\0\n").unwrap(), b"#\n");
    }

    #[test]
    fn columns_count_characters() {
        let text = "a\r\nвода x\n";
        let index = LineIndex::new(text);
        assert_eq!(index.position(text.find('x').unwrap() as u32), Position { line: 2, column: 6 });
        assert_eq!(index.position(text.len() as u32), Position { line: 3, column: 1 });
        assert_eq!([index.offset(2, 6), index.offset(1, 9), index.offset(9, 1)], [text.len() - 2, 1, text.len()]);
        assert_eq!((index.line(1), index.line(3), index.line(4)), (Some("a"), Some(""), None));
    }
}
