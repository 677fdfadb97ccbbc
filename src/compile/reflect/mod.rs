//! Reads a [`Reflection`] out of SPIR-V, in one pass over the module.

mod builtins;
mod names;
mod types;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};

use self::names::Role;
use self::types::{Shape, TypeInfo};
use super::reflection::{ARRAY_OF_ARRAYS, Indexed, Reflection, Resource, ResourceKind, Variable};
use super::spirv::{Instruction, instructions, string};

/// An id, and one of its members or [`WHOLE`].
type Target = (u32, u32);
const WHOLE: u32 = u32::MAX;

#[derive(Default)]
struct Module {
    names: FxHashMap<Target, String>,
    decorations: FxHashMap<(Target, Decoration), u32>,
    constants: FxHashMap<u32, u32>,
    types: FxHashMap<u32, TypeInfo>,
    pointees: FxHashMap<u32, u32>,
    globals: Vec<Global>,
    /// For each function, the built-ins that it calls.
    calls: Vec<BTreeSet<&'static str>>,
    /// What each named id is. A local's role holds its index into `calls`.
    roles: FxHashMap<u32, Role>,
    /// The last id that code makes to reach a variable. glslang numbers a variable at its first mention, and those that
    /// no code mentions after all the code.
    last_code_id: u32,
    reflection: Reflection,
}

struct Global {
    id: u32,
    ty: u32,
    class: Option<StorageClass>,
}

pub fn reflect(words: &[u32]) -> Reflection {
    let mut module = Module::default();
    for instruction in instructions(words) {
        module.read(&instruction);
    }
    module.finish()
}

impl Module {
    fn read(&mut self, instruction: &Instruction) {
        match (instruction.op, instruction.operands) {
            (Op::Capability, &[capability]) => match Capability::from_u32(capability) {
                Some(Capability::Shader | Capability::ImageQuery) | None => {}
                Some(capability) => self.reflection.extensions.push(format!("{capability:?}")),
            },
            (Op::Extension, name) => self.reflection.extensions.push(string(name)),
            (Op::ExecutionMode, &[_, mode]) if mode == ExecutionMode::EarlyFragmentTests as u32 => {
                self.reflection.builtins.insert("early_fragment_tests".to_owned());
            }
            (Op::Name, [id, name @ ..]) => self.name((*id, WHOLE), name),
            (Op::MemberName, [id, member, name @ ..]) => self.name((*id, *member), name),
            (Op::Decorate, [id, decoration @ ..]) => self.decorate((*id, WHOLE), decoration),
            (Op::MemberDecorate, [id, member, decoration @ ..]) => self.decorate((*id, *member), decoration),
            (Op::Constant | Op::SpecConstant, &[_, id, value, ..]) => {
                self.constants.insert(id, value);
                self.roles.insert(id, Role::Global);
            }
            (Op::TypePointer, &[id, _, pointee]) => _ = self.pointees.insert(id, pointee),
            (Op::Function, &[_, id, ..]) => {
                self.calls.push(BTreeSet::new());
                self.roles.insert(id, Role::Function);
            }
            (Op::Variable, &[pointer, id, class, ..]) if self.calls.is_empty() => {
                self.globals.push(Global { id, ty: self.pointees[&pointer], class: StorageClass::from_u32(class) });
                self.roles.insert(id, Role::Global);
            }
            (Op::Variable | Op::FunctionParameter, &[_, id, ..]) => {
                _ = self.roles.insert(id, Role::Local(self.calls.len() - 1))
            }
            (Op::AccessChain, [_, id, base, indices @ ..]) => {
                self.last_code_id = self.last_code_id.max(*id);
                self.access(*base, indices);
            }
            (Op::Load | Op::FunctionCall | Op::ImageTexelPointer | Op::ArrayLength, &[_, id, ..]) => {
                self.last_code_id = self.last_code_id.max(id);
            }
            (Op::VectorExtractDynamic, _) => {
                self.reflection.indexed.push(Indexed { name: String::new(), is_uniform: false })
            }
            _ => match self.calls.last_mut() {
                Some(calls) => calls.extend(builtins::function(instruction)),
                None => self.define_type(instruction),
            },
        }
    }

    fn name(&mut self, target: Target, literal: &[u32]) {
        let mut name = string(literal);
        // A function's name goes on with its signature.
        name.truncate(name.find('(').unwrap_or(name.len()));
        self.names.insert(target, name);
    }

    fn decorate(&mut self, target: Target, operands: &[u32]) {
        if let Some(decoration) = Decoration::from_u32(operands[0]) {
            self.decorations.insert((target, decoration), operands.get(1).copied().unwrap_or(0));
        }
    }

    fn name_of(&self, target: Target) -> String {
        self.names.get(&target).cloned().unwrap_or_default()
    }

    fn decoration(&self, target: Target, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(target, decoration)).copied()
    }

    fn has(&self, target: Target, decoration: Decoration) -> bool {
        self.decoration(target, decoration).is_some()
    }

    fn note_builtin(&mut self, target: Target) -> bool {
        let builtin = self.decoration(target, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        self.reflection.builtins.extend(builtin.map(|_| self.names.get(&target).cloned().unwrap_or_default()));
        builtin.is_some()
    }

    fn access(&mut self, base: u32, indices: &[u32]) {
        let global = self.globals.binary_search_by_key(&base, |global| global.id).ok().map(|at| &self.globals[at]);
        let member =
            global.zip(indices.first().and_then(|index| self.constants.get(index))).map(|(it, at)| (it.ty, *at));
        let is_uniform = global.is_some_and(|global| global.class == Some(StorageClass::Uniform));
        if indices.iter().any(|index| !self.constants.contains_key(index)) {
            let name = self.name_of(member.filter(|member| self.names.contains_key(member)).unwrap_or((base, WHOLE)));
            let indexed = Indexed { name, is_uniform };
            if !self.reflection.indexed.contains(&indexed) {
                self.reflection.indexed.push(indexed);
            }
        }
        if let Some(member) = member {
            self.note_builtin(member);
        }
    }

    fn finish(mut self) -> Reflection {
        for global in std::mem::take(&mut self.globals) {
            let is_builtin = self.note_builtin((global.id, WHOLE)) || self.has((global.ty, 0), Decoration::BuiltIn);
            match global.class {
                _ if is_builtin => {}
                Some(StorageClass::Private) => {}
                Some(StorageClass::Input) => self.reflection.inputs.push(self.variable(&global)),
                Some(StorageClass::Output) => self.reflection.outputs.push(self.variable(&global)),
                _ => self.reflection.resources.push(self.resource(&global)),
            }
        }
        if self.types.values().any(|info| info.ty.lengths.len() > 1) {
            self.reflection.builtins.insert(ARRAY_OF_ARRAYS.to_owned());
        }
        let clashes = self.clashes();
        let mut reflection = self.reflection;
        reflection.builtins.extend(self.calls.into_iter().flatten().map(str::to_owned));
        reflection.inputs.sort_by_key(|input| input.location);
        reflection.outputs.sort_by_key(|output| output.location);
        Reflection { clashes, ..reflection }
    }

    fn variable(&self, global: &Global) -> Variable {
        let target = (global.id, WHOLE);
        let is_block = self.has((global.ty, WHOLE), Decoration::Block);
        Variable {
            name: self.name_of(if is_block { (global.ty, WHOLE) } else { target }),
            location: self.decoration(target, Decoration::Location).unwrap_or(0),
            ty: self.type_info(global.ty).ty,
            flat: self.has(target, Decoration::Flat),
            invariant: self.has(target, Decoration::Invariant),
        }
    }

    fn resource(&self, global: &Global) -> Resource {
        let target = (global.id, WHOLE);
        let TypeInfo { ty, shape, innermost, .. } = self.type_info(global.ty);
        let unsupported = |what: &str| ResourceKind::Unsupported(what.to_owned());
        let name = if matches!(shape, Shape::Struct { .. }) { ty.element.clone() } else { self.name_of(target) };
        let kind = match (global.class, shape) {
            (Some(StorageClass::PushConstant), _) => unsupported("a push constant block"),
            (Some(StorageClass::StorageBuffer), _) => unsupported("a storage buffer"),
            _ if self.has((innermost, WHOLE), Decoration::BufferBlock) => unsupported("a storage buffer"),
            (_, Shape::StorageImage) => unsupported("a storage image"),
            (_, Shape::Sampler) if !ty.lengths.is_empty() => unsupported("an array of samplers"),
            (_, Shape::Sampler) => {
                ResourceKind::Sampler { glsl_type: ty.element, highp: !self.has(target, Decoration::RelaxedPrecision) }
            }
            (Some(StorageClass::Uniform), _) if !ty.lengths.is_empty() => unsupported("an array of blocks"),
            (Some(StorageClass::Uniform), Shape::Struct { members, size }) => {
                ResourceKind::Block { instance: self.name_of(target), size, members: members.to_vec() }
            }
            (_, Shape::Struct { .. }) => unsupported("a structure of samplers"),
            _ => unsupported("a texture or a sampler apart from its partner"),
        };
        Resource {
            name,
            kind,
            set: self.decoration(target, Decoration::DescriptorSet).unwrap_or(0),
            binding: self.decoration(target, Decoration::Binding).unwrap_or(0),
            used: global.id < self.last_code_id,
        }
    }
}
