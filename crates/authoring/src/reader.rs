//! Reads a file's sections against its table. Whatever the engine would silently ignore is an error here.

use std::str::FromStr;

use fofx_format::sections::{Document, Entry, Line, Section, unreadable};
use fofx_format::tokens::is_identifier;
use fofx_format::{Code, Diagnostic, Span};
use strum::VariantNames;

use crate::schema::{Body, FileKind, Label, SectionSpec, pass_number};
use crate::source::Word;

/// The most sections in a file, keys in a section, or words in a list.
pub const MAX_ITEMS: usize = 256;
const MAX_NAME_LEN: usize = 64;

/// A section that the file's kind knows.
#[derive(Debug)]
pub struct Part {
    pub spec: &'static SectionSpec,
    pub header: Span,
    pub label: Word,
    pub entries: Vec<Entry>,
    pub body: Span,
}

impl Part {
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    /// The lines whose key the author named.
    pub fn free_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| self.spec.key(&entry.key).is_none())
    }

    pub fn pass(&self) -> Option<u32> {
        pass_number(self.label.text.strip_prefix("Pass")?)
    }
}

/// The sections of one file. The first is always the main one, empty if the file lacks it.
pub struct Parts(Vec<Part>);

impl Parts {
    pub fn main(&self) -> &Part {
        &self.0[0]
    }

    pub fn named(&self, name: &'static str) -> impl Iterator<Item = &Part> {
        self.0.iter().filter(move |part| part.spec.name == name)
    }
}

pub struct Reader<'a> {
    text: &'a str,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    pub fn read(text: &'a str, kind: FileKind) -> (Reader<'a>, Parts) {
        let mut reader = Reader { text, diagnostics: Vec::new() };
        let mut parts = reader.parts(kind);
        let spec = &kind.sections()[0];
        let main = parts.iter().position(|part| part.spec.name == spec.name).map(|at| parts.remove(at));
        let main = main.unwrap_or_else(|| {
            if reader.diagnostics.is_empty() {
                let help = format!("a .{} file starts with the line `[{}]`", kind.extension(), spec.name);
                reader.error(Code::MissingSection, Span::default(), format!("there is no `[{}]`", spec.name), help);
            }
            Part { spec, header: Span::default(), label: Word::default(), entries: Vec::new(), body: Span::default() }
        });
        parts.insert(0, main);
        (reader, Parts(parts))
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.report(Diagnostic::new(code, span, message).help(help));
    }

    pub fn take<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|diagnostic| self.report(diagnostic)).ok()
    }

    fn parts(&mut self, kind: FileKind) -> Vec<Part> {
        let document = Document::parse(self.text);
        let one_too_many = document.sections.get(MAX_ITEMS + 1);
        let too_long = one_too_many.map(|section| too_many(section.header, "sections in one file"));
        if let Some(fault) = unreadable(self.text).or(too_long) {
            self.report(fault);
            return Vec::new();
        }
        for &span in &document.dropped {
            let help = "a line that starts with `[` must be a whole section header, and ` \\` needs a line after it";
            self.error(Code::BadDeclaration, span, "this line is cut short", help);
        }
        if let Some(line) = document.sections[0].lines.iter().find(|line| !is_comment(line)) {
            let help = format!("move it under `[{}]`, or start a comment with `#`", kind.sections()[0].name);
            self.error(Code::BadDeclaration, line.span, "this line is outside any section", help);
        }
        let mut parts: Vec<Part> = Vec::new();
        for section in &document.sections[1..] {
            let Some(part) = self.part(kind, section) else { continue };
            // Labels become file names, and Windows and macOS ignore their case.
            let is_twin = |other: &Part| {
                other.spec.name == part.spec.name && other.label.text.eq_ignore_ascii_case(&part.label.text)
            };
            if parts.iter().any(is_twin) {
                let message = format!("there is already a section `[{}]`", section.name);
                self.error(Code::DuplicateName, section.name_span, message, "merge the two, or rename one");
            } else {
                parts.push(part);
            }
        }
        parts
    }

    fn part(&mut self, kind: FileKind, section: &Section) -> Option<Part> {
        let Some((spec, label)) = kind.section(&section.name) else {
            let word = section.name.split([' ', '\t']).next().unwrap_or_default();
            let names: Vec<_> = kind.sections().iter().map(|spec| spec.name).filter(|name| !name.is_empty()).collect();
            let message = format!("a .{} file has no section `[{}]`", kind.extension(), section.name);
            let span = Span::of(word, &section.name).inside(section.name_span);
            self.report(Diagnostic::new(Code::UnknownName, span, message).suggest(word, &names));
            return None;
        };
        let span = if label.is_empty() { section.name_span } else { section.name_span.narrow(label, &section.name) };
        let label = Word { text: label.to_owned(), span };
        let body = body_of(section, self.text);
        let mut part = Part { spec, header: section.header, label, entries: Vec::new(), body };
        let expected = match spec.label {
            Label::None if !part.label.text.is_empty() => Some(format!("`[{}]`", spec.name)),
            Label::Pass if !part.label.text.is_empty() && part.pass().is_none() => {
                Some(format!("`[{0}]`, or `[{0} Pass2]` for one pass", spec.name))
            }
            Label::Name if part.label.text.is_empty() => Some(format!("`[{} Name]`", spec.name)),
            Label::Name => {
                self.take(check_name(&part.label.text, part.label.span))?;
                None
            }
            _ => None,
        };
        if let Some(expected) = expected {
            let message = format!("`[{}]` is not a valid header", section.name);
            self.error(Code::BadDeclaration, section.name_span, message, format!("write {expected}"));
            return None;
        }
        if let Body::Keys { free, .. } = spec.body {
            part.entries = self.entries(section, spec, free);
        }
        Some(part)
    }

    fn entries(&mut self, section: &Section, spec: &SectionSpec, free: Option<&str>) -> Vec<Entry> {
        let lines: Vec<_> = section.lines.iter().filter(|line| !is_comment(line)).collect();
        if let Some(line) = lines.get(MAX_ITEMS) {
            self.report(too_many(line.span, "keys in one section"));
            return Vec::new();
        }
        let mut seen: Vec<String> = Vec::new();
        for line in lines {
            if let Some(fault) = invisible_character(line) {
                self.report(fault);
                return Vec::new();
            }
            match line.entry() {
                None => {
                    let message = format!("this line is not `{}`", free.unwrap_or("Key = value"));
                    self.error(Code::BadDeclaration, line.span, message, "start a comment with `#`");
                }
                Some(entry) if !entry.appends && seen.contains(&entry.key) => {
                    let message = format!("`{}` is already set in this section", entry.key);
                    self.error(Code::DuplicateName, entry.key_span, message, "remove one, or append with `+=`");
                }
                Some(entry) => seen.push(entry.key),
            }
        }
        let mut entries = section.entries();
        entries.retain(|entry| {
            let is_known = free.is_some() || spec.key(&entry.key).is_some();
            let is_comment = entry.key.starts_with("//");
            if !is_known && !is_comment {
                let suffix = entry.key.rfind("_Pass").map_or("", |at| &entry.key[at..]);
                let spell =
                    |key: &fofx_format::state::Key| key.name.to_owned() + if key.per_pass { suffix } else { "" };
                let names: Vec<_> = spec.keys().map(spell).filter(|name| *name != entry.key).collect();
                let message = format!("`[{}]` has no key `{}`", spec.name, entry.key);
                self.report(Diagnostic::new(Code::UnknownName, entry.key_span, message).suggest(&entry.key, &names));
            }
            is_known && !is_comment
        });
        entries
    }

    /// The words of a list, each once.
    pub fn list(&mut self, part: &Part, key: &str) -> Vec<Word> {
        let Some(entry) = part.get(key) else { return Vec::new() };
        let mut words: Vec<Word> = Vec::new();
        for text in entry.value.split_whitespace() {
            let span = entry.span_of(text);
            if words.len() == MAX_ITEMS {
                self.report(too_many(span, "names in one list"));
                return Vec::new();
            } else if let Some(help) = separator_help(text) {
                self.error(Code::BadValue, span, format!("`{text}` is not a name"), help);
                break;
            } else if words.iter().any(|word| word.text == text) {
                self.error(Code::DuplicateName, span, format!("`{key}` lists `{text}` twice"), "remove one");
            } else {
                words.push(Word { text: text.to_owned(), span });
            }
        }
        words
    }

    pub fn require<'p>(&mut self, part: &'p Part, key: &str) -> Option<&'p Entry> {
        let entry = part.get(key).filter(|entry| !entry.value.is_empty());
        // A misspelt or misplaced key has been reported already.
        if entry.is_none() && self.diagnostics.is_empty() {
            let summary = part.spec.key(key).map_or("", |(key, _)| key.summary);
            let message = format!("`[{}]` needs `{key}`", part.spec.name);
            self.error(Code::BadDeclaration, part.header, message, format!("add `{key} = ...`. {summary}"));
        }
        entry
    }

    /// The position of the entry's value among `words`.
    pub fn one_of(&mut self, entry: &Entry, words: &[&str]) -> Option<usize> {
        let position = words.iter().position(|word| *word == entry.value);
        if position.is_none() {
            let message = format!("`{}` cannot be `{}`", entry.key, entry.value);
            self.report(Diagnostic::new(Code::BadValue, entry.value_span, message).suggest(&entry.value, words));
        }
        position
    }

    pub fn choice<T: FromStr + VariantNames>(&mut self, entry: Option<&Entry>) -> Option<T> {
        T::VARIANTS[self.one_of(entry?, T::VARIANTS)?].parse().ok()
    }
}

/// The text under a section's header, from the start of its first line.
pub fn body_of(section: &Section, text: &str) -> Span {
    section.lines.first().zip(section.lines.last()).map_or(section.header.after(), |(first, last)| {
        Span::new(text[..first.span.start as usize].trim_end_matches([' ', '\t']).len()..last.span.end as usize)
    })
}

fn is_comment(line: &Line) -> bool {
    line.is_comment() || line.text.starts_with("//")
}

/// Text that is pasted from a page or a terminal can look right and not be.
fn invisible_character(line: &Line) -> Option<Diagnostic> {
    let is_invisible = |c: char| {
        (c.is_control() || c.is_whitespace() || matches!(c, '\u{200B}' | '\u{FEFF}')) && !matches!(c, ' ' | '\t')
    };
    let (_, found) = line.text.split('#').next()?.match_indices(is_invisible).next()?;
    let message = format!("this line holds the invisible character U+{:04X}", u32::from(found.chars().next()?));
    Some(
        Diagnostic::new(Code::BadDeclaration, line.span_of(found), message)
            .help("type the line again, with plain spaces"),
    )
}

fn too_many(span: Span, what: &str) -> Diagnostic {
    Diagnostic::new(Code::FileTooLarge, span, format!("there are more than {MAX_ITEMS} {what}")).help("split the file")
}

/// Advice for a word that carries another format's punctuation.
pub fn separator_help(word: &str) -> Option<&'static str> {
    match word {
        _ if word.contains(',') => Some("separate with spaces, and write a fraction with a point"),
        _ if word.contains("//") || word.contains(';') => Some("after a value, only `#` starts a comment"),
        _ if word.contains('"') => Some("write it without quotes"),
        _ => None,
    }
}

/// Checks a name that goes into GLSL, scripts and file names.
pub fn check_name(name: &str, span: Span) -> Result<(), Diagnostic> {
    let is_reserved =
        name.contains("__") || name.starts_with('_') || name.starts_with("gl_") || name.starts_with("GL_");
    if is_identifier(name) && !is_reserved && name.len() <= MAX_NAME_LEN {
        return Ok(());
    }
    let help = format!("use up to {MAX_NAME_LEN} Latin letters, digits and single underscores, starting with a letter");
    let fault = Diagnostic::new(Code::BadDeclaration, span, format!("`{name}` is not a valid name"));
    Err(fault.help(separator_help(name).map_or(help, str::to_owned)))
}
