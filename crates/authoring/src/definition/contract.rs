//! A `.fodef` file: inputs in groups, the names of its implementations, and its materials.

use std::sync::Arc;

use fofx_format::sections::Entry;
use fofx_format::{Code, Diagnostic, Span, Usage};

use crate::manifest::INSTANCE_GROUP;
use crate::param::{Param, Type};
use crate::reader::{Part, Reader};
use crate::source::Word;
use crate::{Fault, FileKind, SourceFile, Target, schema};

#[derive(Clone, Debug, PartialEq)]
pub struct Definition {
    pub file: Arc<SourceFile>,
    /// Those that concern every material.
    pub faults: Vec<Fault>,
    pub implementations: Vec<Word>,
    pub groups: Vec<Group>,
    pub(super) header: Span,
    pub(super) usage: Usage,
    pub(super) target: Target,
    pub(super) materials: Vec<Material>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    pub name: Word,
    pub inputs: Vec<Param>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Material {
    pub name: String,
    pub header: Span,
    pub values: Vec<Entry>,
    pub state: Vec<Entry>,
    pub live: Vec<Word>,
}

impl Definition {
    pub fn parse(file: Arc<SourceFile>) -> Definition {
        let (mut reader, parts) = Reader::read(&file.text, FileKind::Definition);
        let main = parts.main();
        reader.require(main, "Implementations");
        let mut groups: Vec<Group> = Vec::new();
        for part in parts.named("Group") {
            let inputs = part.entries.iter().filter_map(|entry| {
                let input = Param::parse(entry, "off").and_then(|input| check_input(input, part, &groups));
                reader.take(input)
            });
            groups.push(Group { name: part.label.clone(), inputs: inputs.collect() });
        }
        let materials: Vec<_> = parts.named("Material").map(|part| material(&mut reader, part)).collect();
        if materials.is_empty() && reader.diagnostics.is_empty() {
            let help = "add a line such as `[Material Default]`; each material gives one effect";
            reader.error(Code::MissingSection, main.header, "the definition has no material", help);
        }
        Definition {
            implementations: reader.list(main, "Implementations"),
            usage: reader.choice(main.get("Usage")).unwrap_or(Usage::QuadSprite),
            target: reader.choice(main.get("Target")).unwrap_or(Target::Engine),
            header: main.header,
            groups,
            materials,
            faults: file.faults(reader.diagnostics),
            file: file.clone(),
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Param> {
        self.groups.iter().flat_map(|group| &group.inputs)
    }
}

fn check_input(input: Param, group: &Part, earlier: &[Group]) -> Result<Param, Diagnostic> {
    let fault = |code, message: String, help: &str| Err(Diagnostic::new(code, input.span, message).help(help));
    let name = &input.name;
    if let Some(other) = earlier.iter().find(|group| group.inputs.iter().any(|other| other.name == *name)) {
        return fault(Code::DuplicateName, format!("`{name}` is already in `{}`", other.name.text), "rename one");
    }
    if schema::MATERIAL.key(name).is_some() {
        return fault(Code::DuplicateName, format!("`{name}` is a key of `[Material]`"), "rename the input");
    }
    if input.ty == Type::Texture && group.label.text == INSTANCE_GROUP {
        let message = format!("the texture `{name}` cannot vary within one draw call");
        return fault(Code::TypeMismatch, message, "move it to another group");
    }
    Ok(input)
}

fn material(reader: &mut Reader, part: &Part) -> Material {
    let is_state = |entry: &&Entry| entry.key != "Live" && part.spec.key(&entry.key).is_some();
    Material {
        name: part.label.text.clone(),
        header: part.header,
        values: part.free_entries().cloned().collect(),
        state: part.entries.iter().filter(is_state).cloned().collect(),
        live: reader.list(part, "Live"),
    }
}
