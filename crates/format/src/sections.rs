//! The engine's section and key grammar, shared by effects, the `.fomain`, `-info` files and the authoring files.

use std::borrow::Cow;

use crate::{Code, Diagnostic, Span};

const LINE_SPACE: [char; 4] = [' ', '\t', '\r', '\n'];
const KEY_SPACE: [char; 6] = [' ', '\t', '\r', '\n', '\x0C', '\x0B'];

#[derive(Debug)]
pub struct Document<'a> {
    /// In file order. The first has no name and holds what stands before any header.
    pub sections: Vec<Section<'a>>,
    /// Lines that the engine drops: a `[` that opens no section name, or a continuation that the file ends on.
    pub dropped: Vec<Span>,
}

#[derive(Debug, Default)]
pub struct Section<'a> {
    pub name: String,
    /// The whole header line.
    pub header: Span,
    pub name_span: Span,
    pub lines: Vec<Line<'a>>,
}

/// A trimmed, non-empty line, with its continuations joined.
#[derive(Debug)]
pub struct Line<'a> {
    pub text: Cow<'a, str>,
    pub span: Span,
    seams: Vec<Seam>,
}

/// One `Key = value` line, or the result of several after `+=`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub key: String,
    pub value: String,
    pub key_span: Span,
    pub value_span: Span,
    /// Whether it was written with `+=`.
    pub appends: bool,
    /// Those of the value.
    seams: Vec<Seam>,
}

/// Where a later piece starts, in a text that was put together from several lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Seam {
    in_text: u32,
    in_file: u32,
}

/// The place in the file of `part`, a span of a text that starts at `start` and has `seams`.
fn locate(part: Span, start: u32, seams: &[Seam]) -> Span {
    let in_file = |offset: u32, passed: &[Seam]| {
        passed.last().map_or(start + offset, |seam| seam.in_file + (offset - seam.in_text))
    };
    let before_start = seams.partition_point(|seam| seam.in_text <= part.start);
    let before_end = seams.partition_point(|seam| seam.in_text < part.end).max(before_start);
    Span { start: in_file(part.start, &seams[..before_start]), end: in_file(part.end, &seams[..before_end]) }
}

/// A fault that makes every other message about the file misleading.
pub fn unreadable(text: &str) -> Option<Diagnostic> {
    if let Some(at) = text.find('\0') {
        let message = "the file holds a NUL byte, where the engine's compiler stops reading";
        let fault = Diagnostic::new(Code::NulByte, Span::new(at..at + 1), message);
        return Some(fault.help("remove it, or save the file as UTF-8"));
    }
    let content = text.trim_end();
    let lone_return = content.find('\r').filter(|_| !content.contains('\n'))?;
    let message = "lines end in a lone carriage return, so the whole file is read as one line";
    let fault = Diagnostic::new(Code::MissingSection, Span::new(0..lone_return), message);
    Some(fault.help("save the file with LF or CRLF line endings"))
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Document<'a> {
        let mut document = Document { sections: vec![Section::default()], dropped: Vec::new() };
        let mut unfinished: Option<Line> = None;
        for raw in text.split('\n') {
            let trimmed = raw.trim_matches(LINE_SPACE);
            let span = Span::of(trimmed, text);
            let line = match unfinished.take() {
                Some(head) if trimmed.is_empty() => head,
                Some(mut head) => {
                    head.seams.push(Seam { in_text: head.text.len() as u32, in_file: span.start });
                    Line { text: head.text + trimmed, span: head.span.to(span), seams: head.seams }
                }
                None if trimmed.is_empty() => continue,
                None => Line { text: Cow::Borrowed(trimmed), span, seams: Vec::new() },
            };
            if line.text.ends_with(" \\") || line.text.ends_with("\t\\") {
                let mut head = line.text.into_owned();
                head.truncate(head[..head.len() - 1].trim_end_matches(LINE_SPACE).len());
                head.push(' ');
                unfinished = Some(Line { text: Cow::Owned(head), span: line.span, seams: line.seams });
            } else {
                document.push(line);
            }
        }
        document.dropped.extend(unfinished.map(|line| line.span));
        document
    }

    fn push(&mut self, line: Line<'a>) {
        let Some(after_bracket) = line.text.strip_prefix('[') else {
            let current = self.sections.len() - 1;
            return self.sections[current].lines.push(line);
        };
        match after_bracket.split_once(']').map(|(name, _)| name.trim_matches(LINE_SPACE)) {
            None | Some("") => self.dropped.push(line.span),
            Some(name) => self.sections.push(Section {
                name: name.to_owned(),
                header: line.span,
                name_span: line.span_of(name),
                lines: Vec::new(),
            }),
        }
    }

    /// Of two sections with one name, the engine reads the first.
    pub fn section(&self, name: &str) -> Option<&Section<'a>> {
        self.sections.iter().find(|section| section.name == name)
    }
}

impl Section<'_> {
    /// The keys as the engine sees them, in order of first mention: the last of equal keys wins, and `+=` appends.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut positions = std::collections::HashMap::new();
        for entry in self.lines.iter().filter_map(Line::entry) {
            let position = *positions.entry(entry.key.clone()).or_insert(entries.len());
            match entries.get_mut(position) {
                None => entries.push(entry),
                Some(earlier) if !entry.appends => *earlier = entry,
                Some(_) if entry.value.is_empty() => {}
                Some(earlier) => earlier.append(&entry),
            }
        }
        entries
    }
}

impl Entry {
    /// From the key to the end of the value.
    pub fn span(&self) -> Span {
        self.key_span.to(self.value_span)
    }

    /// The place of `part`, a slice of `self.value`.
    pub fn span_of(&self, part: &str) -> Span {
        locate(Span::of(part, &self.value), self.value_span.start, &self.seams)
    }

    fn append(&mut self, more: &Entry) {
        self.value.push(' ');
        let start = self.value.len() as u32;
        self.seams.push(Seam { in_text: start, in_file: more.value_span.start });
        self.seams.extend(more.seams.iter().map(|seam| Seam { in_text: start + seam.in_text, ..*seam }));
        self.value.push_str(&more.value);
        self.value_span = self.value_span.to(more.value_span);
    }
}

impl Line<'_> {
    pub fn entry(&self) -> Option<Entry> {
        let (key, value) = self.without_comment().split_once('=')?;
        let appends = key.ends_with('+');
        let key = key.strip_suffix('+').unwrap_or(key).trim_matches(KEY_SPACE);
        let value = value.trim_matches(KEY_SPACE);
        let Span { start, end } = Span::of(value, &self.text);
        let inner_seams = self.seams.iter().filter(|seam| start < seam.in_text && seam.in_text < end);
        (!key.is_empty()).then(|| Entry {
            key: key.to_owned(),
            value: value.to_owned(),
            key_span: self.span_of(key),
            value_span: self.span_of(value),
            appends,
            seams: inner_seams.map(|seam| Seam { in_text: seam.in_text - start, ..*seam }).collect(),
        })
    }

    /// Whether a key section would find only a comment here.
    pub fn is_comment(&self) -> bool {
        self.without_comment().trim_matches(KEY_SPACE).is_empty()
    }

    fn without_comment(&self) -> &str {
        let (mut quoted, mut escaped) = (false, false);
        for (at, byte) in self.text.bytes().enumerate() {
            match byte {
                b'"' if !escaped => quoted = !quoted,
                b'#' if !escaped && !quoted => return &self.text[..at],
                _ => {}
            }
            escaped = byte == b'\\' && !escaped;
        }
        &self.text
    }

    /// The place of `part`, a slice of `self.text`.
    pub fn span_of(&self, part: &str) -> Span {
        locate(Span::of(part, &self.text), self.span.start, &self.seams)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keys(text: &str) -> Vec<String> {
        Document::parse(text).sections[0]
            .entries()
            .iter()
            .map(|entry| format!("{}={}", entry.key, entry.value))
            .collect()
    }

    #[test]
    fn the_last_key_wins_and_plus_appends() {
        assert_eq!(keys("A = 1\nB += x\nA = 2\nB += y\nB +=\n= 3\nC + = 4"), ["A=2", "B=x y", "C +=4"]);
    }

    #[test]
    fn a_hash_starts_a_comment_unless_quoted_or_escaped() {
        assert_eq!(
            keys("A = 1 # one\nB = \"#\" # two\nC = \\# \\\\# three\n# D = 4"),
            ["A=1", "B=\"#\"", "C=\\# \\\\"]
        );
    }

    #[test]
    fn only_a_spaced_backslash_joins_lines() {
        let document = Document::parse("a \\\r\n   b\t\\\n\nc\\\nd\ne \\");
        let lines: Vec<_> = document.sections[0].lines.iter().map(|line| &*line.text).collect();
        assert_eq!(lines, ["a b ", "c\\", "d"]);
        assert_eq!(document.dropped.len(), 1);
    }

    #[test]
    fn words_keep_their_places_across_joined_and_appended_lines() {
        let text = "List = \\\n  one \\\r\n \\\n two\nOther = three\nList += three \\\n four";
        let list = &Document::parse(text).sections[0].entries()[0];
        let places: Vec<_> = list.value.split(' ').map(|word| list.span_of(word).range()).collect();
        let last = |word: &str| text.rfind(word).map(|at| at..at + word.len()).unwrap();
        assert_eq!(places, ["one", "two", "three", "four"].map(last));
        assert_eq!((list.key_span.range(), list.value_span.range()), (0..4, last("one").start..text.len()));
    }

    #[test]
    fn any_leading_bracket_is_a_header() {
        let text = " [ A ] rest\nx\n[B\n[]\n[A]\ny";
        let document = Document::parse(text);
        let first = document.section("A").unwrap();
        assert_eq!((&text[first.name_span.range()], &*first.lines[0].text, first.lines.len()), ("A", "x", 1));
        assert_eq!((document.sections.len(), document.dropped.len()), (3, 2));
    }
}
