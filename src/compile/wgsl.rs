//! The `wgsl` flavor, for WebGPU clients.
//!
//! It is made from `spv_sdl`, so its groups are SDL's sets whatever the author wrote: 0 vertex samplers, 1 vertex blocks,
//! 2 fragment samplers, 3 fragment blocks. A block is bound at its slot, a texture at twice its slot, and that texture's
//! sampler at the next binding. `[EffectInfoSdl]` gives the slots. The entry point is `main`, and positions are not flipped.

use std::collections::HashMap;
use std::error::Error;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirv::{BuiltIn, Decoration, Op, StorageClass};

const HEADER_WORDS: usize = 5;
const ID_BOUND: usize = 3;

/// GLSL may sample in a branch. WGSL refuses to unless told, and naga's writer cannot say it.
const ALLOW_SAMPLING_IN_BRANCHES: &str = "diagnostic(off, derivative_uniformity);\n\n";

/// Translates one stage. The error says what WGSL cannot express.
pub fn translate(sdl_spirv: &[u32]) -> Result<String, String> {
    let split = spirv_webgpu_transform::combimgsampsplitter(&lower(sdl_spirv)?, &mut Default::default())
        .map_err(|()| "its samplers cannot be split from their textures")?;
    let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let mut module = naga::front::spv::Frontend::new(split.into_iter(), &options).parse().map_err(describe)?;
    name_samplers(&mut module);
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::default());
    let info = validator.validate(&module).map_err(|error| describe(error.into_inner()))?;
    let text = naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty());
    let is_fragment = module.entry_points.iter().any(|entry| entry.stage == naga::ShaderStage::Fragment);
    Ok(format!("{}{}", if is_fragment { ALLOW_SAMPLING_IN_BRANCHES } else { "" }, text.map_err(describe)?))
}

fn describe(error: impl Error) -> String {
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Names each sampler after its texture, which is one binding below it.
fn name_samplers(module: &mut naga::Module) {
    let globals = module.global_variables.iter();
    let names: HashMap<_, _> = globals.filter_map(|(_, global)| global.binding.zip(global.name.clone())).collect();
    for (_, global) in module.global_variables.iter_mut() {
        if let (naga::TypeInner::Sampler { .. }, Some(at)) = (&module.types[global.ty].inner, global.binding) {
            let texture = naga::ResourceBinding { binding: at.binding.saturating_sub(1), ..at };
            global.name = names.get(&texture).map(|name| format!("{name}Sampler"));
        }
    }
}

/// Rewrites what WGSL lacks. `isnan` and `isinf` become tests on bits, which no optimiser folds away, and `gl_PointSize`
/// becomes a plain variable, since a WebGPU point is always one pixel.
fn lower(module: &[u32]) -> Result<Vec<u32>, String> {
    let (header, mut rest) = module.split_at_checked(HEADER_WORDS).ok_or("the SPIR-V is cut short")?;
    let mut out = Lowered { globals: header.to_vec(), functions: Vec::new() };
    let mut vector_sizes = HashMap::new();
    let mut pointees = HashMap::new();
    let mut constants = HashMap::new();
    let mut variable_types = HashMap::new();
    let mut sampler_types = Vec::new();
    let mut point_size_member = None;
    let mut point_size = None;
    let mut point_size_aliases = Vec::new();

    while let Some(&first) = rest.first() {
        let words = rest.split_off(..(first >> 16).max(1) as usize).ok_or("the SPIR-V is cut short")?;
        let op = Op::from_u32(first & 0xffff).unwrap_or(Op::Nop);
        match (op, &words[1..]) {
            (Op::TypeVector, &[id, _, size]) => _ = vector_sizes.insert(id, size),
            (Op::TypePointer, &[id, _, pointee]) => _ = pointees.insert(id, pointee),
            (Op::Constant, &[_, id, value]) => _ = constants.insert(id, value),
            (Op::Variable, &[pointer, id, ..]) => _ = variable_types.insert(id, pointees.get(&pointer).copied()),
            (Op::TypeSampledImage, &[id, _]) => sampler_types.push(id),
            (Op::TypeArray, [_, element, _]) if sampler_types.contains(element) => {
                return Err("WebGPU has no arrays of samplers".to_owned());
            }
            (Op::MemberDecorate, &[block, member, decoration, value])
                if decoration == Decoration::BuiltIn as u32 && value == BuiltIn::PointSize as u32 =>
            {
                point_size_member = Some((block, member));
            }
            (Op::AccessChain, &[pointer, id, base, index])
                if point_size_member.is_some()
                    && point_size_member
                        == variable_types.get(&base).copied().flatten().zip(constants.get(&index).copied()) =>
            {
                point_size.get_or_insert_with(|| out.private_variable(pointees[&pointer]));
                point_size_aliases.push(id);
                continue;
            }
            (Op::Load, &[kind, id, from]) if point_size_aliases.contains(&from) => {
                emit(&mut out.functions, op, &[kind, id, point_size.unwrap_or(from)]);
                continue;
            }
            (Op::Store, &[to, value]) if point_size_aliases.contains(&to) => {
                emit(&mut out.functions, op, &[point_size.unwrap_or(to), value]);
                continue;
            }
            (Op::IsNan | Op::IsInf, &[kind, id, value]) => {
                let comparison = if op == Op::IsNan { Op::UGreaterThan } else { Op::IEqual };
                let (magnitude, infinity) = out.magnitude_bits(value, vector_sizes.get(&kind).copied());
                emit(&mut out.functions, comparison, &[kind, id, magnitude, infinity]);
                continue;
            }
            _ => {}
        }
        let in_functions = op == Op::Function || !out.functions.is_empty();
        if in_functions { &mut out.functions } else { &mut out.globals }.extend(words);
    }
    Ok([out.globals, out.functions].concat())
}

/// A module being rewritten. Types may be declared twice, which naga allows.
struct Lowered {
    globals: Vec<u32>,
    functions: Vec<u32>,
}

impl Lowered {
    fn new_ids<const N: usize>(&mut self) -> [u32; N] {
        let first = self.globals[ID_BOUND];
        self.globals[ID_BOUND] += N as u32;
        std::array::from_fn(|index| first + index as u32)
    }

    fn private_variable(&mut self, kind: u32) -> u32 {
        let [pointer, variable] = self.new_ids();
        emit(&mut self.globals, Op::TypePointer, &[pointer, StorageClass::Private as u32, kind]);
        emit(&mut self.globals, Op::Variable, &[pointer, variable, StorageClass::Private as u32]);
        variable
    }

    /// The bits of `value` without its sign, and those of infinity in the same shape.
    fn magnitude_bits(&mut self, value: u32, vector_size: Option<u32>) -> (u32, u32) {
        let [uint, vector, bits, magnitude] = self.new_ids();
        emit(&mut self.globals, Op::TypeInt, &[uint, 32, 0]);
        if let Some(size) = vector_size {
            emit(&mut self.globals, Op::TypeVector, &[vector, uint, size]);
        }
        let [mask, infinity] = [u32::MAX >> 1, f32::INFINITY.to_bits()].map(|number| {
            let [scalar, splat] = self.new_ids();
            emit(&mut self.globals, Op::Constant, &[uint, scalar, number]);
            let Some(size) = vector_size else { return scalar };
            emit(
                &mut self.globals,
                Op::ConstantComposite,
                &[vec![vector, splat], vec![scalar; size as usize]].concat(),
            );
            splat
        });
        let kind = if vector_size.is_some() { vector } else { uint };
        emit(&mut self.functions, Op::Bitcast, &[kind, bits, value]);
        emit(&mut self.functions, Op::BitwiseAnd, &[kind, magnitude, bits, mask]);
        (magnitude, infinity)
    }
}

fn emit(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}
