//! Rewrites the SPIR-V that WGSL cannot express, or that naga misreads, into SPIR-V that it can.
//!
//! The result is for naga alone: it may declare a type twice.

use std::collections::{HashMap, HashSet};

use spirv::{BuiltIn, Decoration, GlslStd450Op as Glsl, ImageOperands, Op, StorageClass};

use crate::compile::spirv::{HEADER_WORDS, instructions};

const ID_BOUND: usize = 3;

/// WGSL has no infinite constants, and Chromium refuses naga's spelling of the largest finite one.
const LARGEST_CONSTANT: f32 = f32::MAX.next_down();

pub fn lower(module: &[u32]) -> Result<Vec<u32>, String> {
    let header = module.get(..HEADER_WORDS).ok_or("the SPIR-V is cut short")?;
    let mut lowering = Lowering { globals: header.to_vec(), ..Lowering::default() };
    for instruction in instructions(module) {
        let (op, operands) = (instruction.op, instruction.operands);
        lowering.note(op, operands)?;
        if !lowering.rewrite(op, operands) {
            let in_functions = op == Op::Function || !lowering.functions.is_empty();
            let words = &module[instruction.offset - 1..][..operands.len() + 1];
            if in_functions { &mut lowering.functions } else { &mut lowering.globals }.extend(words);
        }
    }
    Ok([lowering.globals, lowering.functions].concat())
}

#[derive(Default)]
struct Lowering {
    globals: Vec<u32>,
    functions: Vec<u32>,
    floats: HashSet<u32>,
    samplers: HashSet<u32>,
    /// For each vector, matrix or pair, the type of its parts and their number.
    parts: HashMap<u32, (u32, u32)>,
    pointees: HashMap<u32, u32>,
    constants: HashMap<u32, u32>,
    /// The type of each constant vector.
    composites: HashMap<u32, u32>,
    /// The type that each variable holds.
    variables: HashMap<u32, u32>,
    /// The block and the member that are `gl_PointSize`, the variable that stands in for it, and the pointers to it.
    point_size_member: Option<(u32, u32)>,
    point_size: u32,
    point_size_pointers: HashSet<u32>,
}

impl Lowering {
    fn note(&mut self, op: Op, operands: &[u32]) -> Result<(), String> {
        match (op, operands) {
            (Op::TypeFloat, &[id, _]) => _ = self.floats.insert(id),
            (Op::TypeSampledImage, &[id, _]) => _ = self.samplers.insert(id),
            (Op::TypeVector | Op::TypeMatrix, &[id, part, count]) => _ = self.parts.insert(id, (part, count)),
            (Op::TypeStruct, &[id, first, second]) if first == second => _ = self.parts.insert(id, (first, 2)),
            (Op::TypePointer, &[id, _, pointee]) => _ = self.pointees.insert(id, pointee),
            (Op::Constant, &[_, id, value]) => _ = self.constants.insert(id, value),
            (Op::ConstantComposite, &[kind, id, ..]) => _ = self.composites.insert(id, kind),
            (Op::Variable, &[pointer, id, ..]) => _ = self.variables.insert(id, self.pointees[&pointer]),
            (Op::MemberDecorate, &[block, member, decoration, value])
                if (decoration, value) == (Decoration::BuiltIn as u32, BuiltIn::PointSize as u32) =>
            {
                self.point_size_member = Some((block, member));
            }
            (Op::TypeArray, [_, element, _]) if self.samplers.contains(element) => {
                return Err("WebGPU has no arrays of samplers".to_owned());
            }
            // naga would drop these without a word.
            (Op::ImageGather | Op::ImageDrefGather, &[_, _, _, _, _, mask, ..])
                if mask & (ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS).bits() != 0 =>
            {
                return Err("a gather in WebGPU has at most one offset, which is a constant".to_owned());
            }
            _ => {}
        }
        Ok(())
    }

    /// Returns whether the instruction was replaced.
    fn rewrite(&mut self, op: Op, operands: &[u32]) -> bool {
        match (op, operands) {
            (Op::Constant, &[kind, id, bits]) if self.floats.contains(&kind) => {
                let value = f32::from_bits(bits).clamp(-LARGEST_CONSTANT, LARGEST_CONSTANT);
                push(&mut self.globals, op, &[kind, id, value.to_bits()]);
            }
            // naga's `%` goes through floats, and fails on vectors. GLSL defines it only where the two agree.
            (Op::SMod, _) => self.emit(Op::SRem, operands),
            // WGSL cannot negate an unsigned number.
            (Op::SNegate, &[kind, id, value]) => {
                let zero = self.global_value(Op::ConstantNull, kind, &[]);
                self.emit(Op::ISub, &[kind, id, zero, value]);
            }
            // Tests on bits, which no optimiser folds away.
            (Op::IsNan | Op::IsInf, &[kind, id, value]) => {
                let (magnitude, infinity) = self.magnitude_bits(value, self.parts.get(&kind).map(|&(_, size)| size));
                self.emit(
                    if op == Op::IsNan { Op::UGreaterThan } else { Op::IEqual },
                    &[kind, id, magnitude, infinity],
                );
            }
            // `textureLoad` has no offset, and naga drops it.
            (Op::ImageFetch, &[kind, id, image, texel, mask, level, offset])
                if mask == (ImageOperands::LOD | ImageOperands::CONST_OFFSET).bits() =>
            {
                let moved =
                    self.value(Op::IAdd, self.composites.get(&offset).copied().unwrap_or(kind), &[texel, offset]);
                self.emit(op, &[kind, id, image, moved, ImageOperands::LOD.bits(), level]);
            }
            (Op::OuterProduct, &[kind, id, left, right]) => self.outer_product(kind, id, left, right),
            (Op::ExtInst, &[kind, id, set, function, ref arguments @ ..]) => {
                match (Glsl::from_u32(function), arguments) {
                    (Some(Glsl::ModfStruct), &[value]) => {
                        let part = self.parts[&kind].0;
                        let whole = self.value(op, part, &[set, Glsl::Trunc as u32, value]);
                        let fraction = self.value(Op::FSub, part, &[value, whole]);
                        self.emit(Op::CompositeConstruct, &[kind, id, fraction, whole]);
                    }
                    (Some(function @ (Glsl::Normalize | Glsl::Reflect | Glsl::Refract | Glsl::FaceForward)), _)
                        if self.floats.contains(&kind) =>
                    {
                        self.on_a_line([kind, id, set], function, arguments);
                    }
                    _ => return false,
                }
            }
            // A WebGPU point is always one pixel, so `gl_PointSize` becomes a plain variable.
            (Op::AccessChain, &[pointer, id, base, index]) if self.is_point_size(base, index) => {
                if self.point_size_pointers.is_empty() {
                    let private = StorageClass::Private as u32;
                    let pointer = self.new_type(Op::TypePointer, &[private, self.pointees[&pointer]]);
                    self.point_size = self.global_value(Op::Variable, pointer, &[private]);
                }
                self.point_size_pointers.insert(id);
            }
            (Op::Load, &[kind, id, from]) if self.point_size_pointers.contains(&from) => {
                self.emit(op, &[kind, id, self.point_size]);
            }
            (Op::Store, &[to, value]) if self.point_size_pointers.contains(&to) => {
                self.emit(op, &[self.point_size, value])
            }
            _ => return false,
        }
        true
    }

    fn is_point_size(&self, base: u32, index: u32) -> bool {
        let member = self.variables.get(&base).copied().zip(self.constants.get(&index).copied());
        member.is_some() && member == self.point_size_member
    }

    /// The bits of `value` without its sign, and those of infinity in the same shape.
    fn magnitude_bits(&mut self, value: u32, vector_size: Option<u32>) -> (u32, u32) {
        let uint = self.new_type(Op::TypeInt, &[32, 0]);
        let kind = vector_size.map_or(uint, |size| self.new_type(Op::TypeVector, &[uint, size]));
        let [mask, infinity] = [u32::MAX >> 1, f32::INFINITY.to_bits()].map(|number| {
            let scalar = self.global_value(Op::Constant, uint, &[number]);
            vector_size
                .map_or(scalar, |size| self.global_value(Op::ConstantComposite, kind, &vec![scalar; size as usize]))
        });
        let bits = self.value(Op::Bitcast, kind, &[value]);
        (self.value(Op::BitwiseAnd, kind, &[bits, mask]), infinity)
    }

    fn outer_product(&mut self, kind: u32, id: u32, left: u32, right: u32) {
        let (column, columns) = self.parts[&kind];
        let mut operands = vec![kind, id];
        for index in 0..columns {
            let factor = self.value(Op::CompositeExtract, self.parts[&column].0, &[right, index]);
            operands.push(self.value(Op::VectorTimesScalar, column, &[left, factor]));
        }
        self.emit(Op::CompositeConstruct, &operands);
    }

    /// WGSL has the geometric functions only for vectors, so scalars become vectors along x.
    fn on_a_line(&mut self, [kind, id, set]: [u32; 3], function: Glsl, arguments: &[u32]) {
        let (vector, zero) =
            (self.new_type(Op::TypeVector, &[kind, 2]), self.global_value(Op::ConstantNull, kind, &[]));
        let mut operands = vec![set, function as u32];
        for (index, &argument) in arguments.iter().enumerate() {
            let is_ratio = (function, index) == (Glsl::Refract, 2);
            operands.push(if is_ratio {
                argument
            } else {
                self.value(Op::CompositeConstruct, vector, &[argument, zero])
            });
        }
        let result = self.value(Op::ExtInst, vector, &operands);
        self.emit(Op::CompositeExtract, &[kind, id, result, 0]);
    }

    fn new_id(&mut self) -> u32 {
        self.globals[ID_BOUND] += 1;
        self.globals[ID_BOUND] - 1
    }

    fn new_type(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.new_id();
        push(&mut self.globals, op, &[&[id], operands].concat());
        id
    }

    fn global_value(&mut self, op: Op, kind: u32, operands: &[u32]) -> u32 {
        let id = self.new_id();
        push(&mut self.globals, op, &[&[kind, id], operands].concat());
        id
    }

    fn value(&mut self, op: Op, kind: u32, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.emit(op, &[&[kind, id], operands].concat());
        id
    }

    fn emit(&mut self, op: Op, operands: &[u32]) {
        push(&mut self.functions, op, operands);
    }
}

fn push(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}
