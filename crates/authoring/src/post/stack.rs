//! A `.fopost` file as written, before its chunks are looked up.

use std::sync::Arc;

use fofx_format::sections::Entry;
use fofx_format::{Code, Span};

use crate::reader::{Part, Reader, check_name};
use crate::schema::TONE_MAPS;
use crate::source::Word;
use crate::{Fault, FileKind, SourceFile, Target};

#[derive(Clone, Debug, PartialEq)]
pub struct Stack {
    pub file: Arc<SourceFile>,
    pub faults: Vec<Fault>,
    pub(super) target: Target,
    pub(super) linear_scene: bool,
    pub(super) allows_resampling: bool,
    pub(super) effects: Vec<Word>,
    pub(super) live: Vec<Word>,
    /// The sections that are named after chunks.
    pub(super) values: Vec<(Word, Vec<Entry>)>,
    /// The stack itself, then its variants.
    pub(super) variants: Vec<Variant>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Variant {
    /// Empty for the stack itself.
    pub name: String,
    pub header: Span,
    /// A chunk's id, or "none".
    pub tone_map: Option<Word>,
    pub disable: Vec<Word>,
    pub enable: Vec<Word>,
    pub defines: Vec<Define>,
    /// `id.Name = value`.
    pub values: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Define {
    pub name: Word,
    pub value: String,
}

impl Stack {
    pub fn parse(file: Arc<SourceFile>) -> Stack {
        let (mut reader, parts) = Reader::read(&file.text, FileKind::Stack);
        let main = parts.main();
        let target = reader.choice(main.get("Target")).unwrap_or(Target::Engine);
        let scene = main.get("Scene").and_then(|entry| Some((entry, reader.one_of(entry, &["Gamma", "Linear"])? == 1)));
        if let (Some((entry, true)), Target::Engine) = (scene, target) {
            let message = "a linear scene needs a float target, and the engine's are 8-bit";
            reader.error(Code::NeedsRuntime, entry.value_span, message, "set `Target = Runtime`, or remove this line");
        }
        let allows = main.get("AllowResampling").and_then(|entry| reader.one_of(entry, &["True", "False"]));
        Stack {
            target,
            linear_scene: scene.map_or(target == Target::Runtime, |(_, is_linear)| is_linear),
            allows_resampling: allows == Some(0),
            effects: reader.list(main, "Effects"),
            live: reader.list(main, "Live"),
            values: parts.named("").map(|part| (part.label.clone(), part.entries.clone())).collect(),
            variants: [main].into_iter().chain(parts.named("Variant")).map(|part| variant(&mut reader, part)).collect(),
            faults: file.faults(reader.diagnostics),
            file: file.clone(),
        }
    }
}

fn variant(reader: &mut Reader, part: &Part) -> Variant {
    let tone_map = part.get("ToneMap").map(|entry| {
        let is_builtin = TONE_MAPS.iter().any(|name| name.eq_ignore_ascii_case(&entry.value));
        let text = if is_builtin { entry.value.to_ascii_lowercase() } else { entry.value.clone() };
        Word { text, span: entry.value_span }
    });
    Variant {
        name: part.label.text.clone(),
        header: part.header,
        tone_map,
        disable: reader.list(part, "Disable"),
        enable: reader.list(part, "Enable"),
        defines: defines(reader, part),
        values: part.free_entries().cloned().collect(),
    }
}

pub(super) fn defines(reader: &mut Reader, part: &Part) -> Vec<Define> {
    let words = reader.list(part, "Defines");
    let define = |word: &Word| {
        let (name, value) = word.text.split_once('=').unwrap_or((&word.text, "1"));
        reader.take(check_name(name, word.span))?;
        if value.is_empty() || !value.chars().all(|c| c.is_ascii_alphanumeric() || "_.-+".contains(c)) {
            let message = format!("the value of `{name}` must be one number or name");
            reader.error(Code::BadValue, word.span, message, "write `NAME` or `NAME=value`, with no spaces");
            return None;
        }
        Some(Define { name: Word { text: name.to_owned(), span: word.span }, value: value.to_owned() })
    };
    words.iter().filter_map(define).collect()
}
