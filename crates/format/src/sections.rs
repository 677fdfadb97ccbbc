//! The engine's section and key grammar, shared by effects, the `.fomain`, `-info` files and the authoring files.

use std::borrow::Cow;

use crate::Span;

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
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Document<'a> {
        let mut document = Document { sections: vec![Section::default()], dropped: Vec::new() };
        let mut unfinished: Option<Line> = None;
        for raw in text.split('\n') {
            let trimmed = raw.trim_matches(LINE_SPACE);
            let span = Span::of(trimmed, text);
            let line = match unfinished.take() {
                Some(head) => Line {
                    text: head.text + trimmed,
                    span: if trimmed.is_empty() { head.span } else { head.span.to(span) },
                },
                None if trimmed.is_empty() => continue,
                None => Line { text: Cow::Borrowed(trimmed), span },
            };
            if line.text.ends_with(" \\") || line.text.ends_with("\t\\") {
                let mut head = line.text.into_owned();
                head.truncate(head[..head.len() - 1].trim_end_matches(LINE_SPACE).len());
                head.push(' ');
                unfinished = Some(Line { text: Cow::Owned(head), span: line.span });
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
                Some(earlier) => {
                    earlier.value.push(' ');
                    earlier.value.push_str(&entry.value);
                    earlier.value_span = earlier.value_span.to(entry.value_span);
                }
            }
        }
        entries
    }
}

impl Entry {
    /// The place of `part`, a slice of `self.value`, or of the whole value if it was put together from several lines.
    pub fn span_of(&self, part: &str) -> Span {
        match self.value_span.range().len() == self.value.len() {
            true => Span::of(part, &self.value).inside(self.value_span),
            false => self.value_span,
        }
    }
}

impl Line<'_> {
    pub fn entry(&self) -> Option<Entry> {
        let (key, value) = self.without_comment().split_once('=')?;
        let appends = key.ends_with('+');
        let key = key.strip_suffix('+').unwrap_or(key).trim_matches(KEY_SPACE);
        let value = value.trim_matches(KEY_SPACE);
        (!key.is_empty()).then(|| Entry {
            key: key.to_owned(),
            value: value.to_owned(),
            key_span: self.span_of(key),
            value_span: self.span_of(value),
            appends,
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

    /// The place of `part`, a slice of `self.text`. A joined line has no exact offsets, so it answers with all of itself.
    pub fn span_of(&self, part: &str) -> Span {
        match &self.text {
            Cow::Owned(_) => self.span,
            Cow::Borrowed(text) => Span::of(part, text).inside(self.span),
        }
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
    fn any_leading_bracket_is_a_header() {
        let text = " [ A ] rest\nx\n[B\n[]\n[A]\ny";
        let document = Document::parse(text);
        let first = document.section("A").unwrap();
        assert_eq!((&text[first.name_span.range()], &*first.lines[0].text, first.lines.len()), ("A", "x", 1));
        assert_eq!((document.sections.len(), document.dropped.len()), (3, 2));
    }
}
