//! A file of any of the five kinds as sections, and what it names in other files.

use std::collections::BTreeMap;
use std::sync::Arc;

use fofx_authoring::definition::Definition;
use fofx_authoring::post::{self, Chunk};
use fofx_authoring::schema::{Body, Label, SectionSpec};
use fofx_authoring::{FileKind, SourceFile};
use fofx_format::path::{folder, stem};
use fofx_format::sections::{Document, Section};
use fofx_format::state::{KEYS, RenderState};
use fofx_format::text::decode;
use fofx_format::{Span, StageKind};

use super::Surroundings;
use crate::blob::Blob;
use crate::project::SourceKind;

static EFFECT: SectionSpec = SectionSpec {
    name: "Effect",
    label: Label::None,
    summary: "The number of passes, and their render state. Every effect has it, even with no keys.",
    body: Body::Keys { own: &KEYS, state: &[], free: None },
};

pub struct File<'a> {
    /// From the project's folder.
    name: &'a str,
    pub(super) kind: SourceKind,
    pub(super) text: &'a str,
    pub(super) document: Document<'a>,
    pub(super) around: Surroundings<'a>,
}

impl<'a> File<'a> {
    pub fn new(name: &'a str, kind: SourceKind, text: &'a str, around: Surroundings<'a>) -> File<'a> {
        File { name, kind, text, document: Document::parse(text), around }
    }

    pub(super) fn specs(&self) -> Vec<&'static SectionSpec> {
        let shaders = || FileKind::Implementation.sections().iter().filter(|spec| matches!(spec.body, Body::Glsl));
        match self.kind {
            SourceKind::Effect => std::iter::once(&EFFECT).chain(shaders()).collect(),
            SourceKind::Chunk => FileKind::Chunk.sections().iter().collect(),
            SourceKind::Stack => FileKind::Stack.sections().iter().collect(),
            SourceKind::Definition => FileKind::Definition.sections().iter().collect(),
            SourceKind::Implementation => FileKind::Implementation.sections().iter().collect(),
        }
    }

    /// What a section is, and the label in its header.
    pub(super) fn spec(&self, section: usize) -> Option<(&'static SectionSpec, &str)> {
        let header = Some(self.document.sections[section].name.as_str()).filter(|header| !header.is_empty())?;
        let (name, label) = header.split_once([' ', '\t']).unwrap_or((header, ""));
        let spec = self.specs().into_iter().find(|spec| spec.name == name || spec.name.is_empty())?;
        Some((spec, if spec.name.is_empty() { header } else { label.trim_start() }))
    }

    pub(super) fn section_at(&self, offset: usize) -> usize {
        self.document.sections.partition_point(|section| section.header.start as usize <= offset) - 1
    }

    /// Everything between a section's header and the next.
    pub(super) fn body(&self, section: usize) -> Span {
        let next = self.document.sections.get(section + 1).map_or(self.text.len(), |next| next.header.start as usize);
        Span::new(self.document.sections[section].header.end as usize..next)
    }

    pub(super) fn value(&self, section: &str, key: &str) -> String {
        let entries = self.document.section(section).map(Section::entries).unwrap_or_default();
        entries.into_iter().find(|entry| entry.key == key).map(|entry| entry.value).unwrap_or_default()
    }

    pub(super) fn render_state(&self) -> RenderState {
        let absent = Section::default();
        RenderState::parse(self.document.section("Effect").unwrap_or(&absent), &self.around.limits, &mut Vec::new())
    }

    /// The shader sections that make up a pass. `written` counts even while it is empty, since text is going into it.
    pub(super) fn sections_of_pass(&self, pass: u32, written: Option<usize>) -> Vec<usize> {
        let find = |name: &str| {
            let index = self.document.sections.iter().position(|section| section.name == name)?;
            (written == Some(index) || !self.document.sections[index].lines.is_empty()).then_some(index)
        };
        let stages = StageKind::BOTH.map(StageKind::section_name);
        let stages = stages.map(|name| find(&format!("{name} Pass{pass}")).or_else(|| find(name)));
        find("ShaderCommon").into_iter().chain(stages.into_iter().flatten()).collect()
    }

    pub(super) fn source(&self) -> Arc<SourceFile> {
        SourceFile::new(self.name, self.text)
    }

    /// The built-in chunks and the project's, by id.
    pub(super) fn chunks(&self) -> BTreeMap<String, Arc<Chunk>> {
        let own = (self.around.files)(SourceKind::Chunk).into_iter().map(|file| Arc::new(Chunk::parse(source(file))));
        post::builtins().cloned().chain(own).map(|chunk| (chunk.id.text.clone(), chunk)).collect()
    }

    /// The definition that this file is, or implements.
    pub(super) fn definition(&self) -> Option<Definition> {
        if self.kind == SourceKind::Definition {
            return Some(Definition::parse(self.source()));
        }
        let wanted = self.value("Effect", "Implements");
        let namesakes =
            (self.around.files)(SourceKind::Definition).into_iter().filter(|(name, _)| stem(name) == wanted);
        namesakes.max_by_key(|(name, _)| folder(name) == folder(self.name)).map(source).map(Definition::parse)
    }
}

fn source((name, content): (Arc<str>, Blob)) -> Arc<SourceFile> {
    SourceFile::new(&*name, decode(content.bytes()))
}
