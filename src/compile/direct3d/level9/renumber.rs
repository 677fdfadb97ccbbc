//! Inputs and outputs. The compiler numbers them by semantic, and the runtime by their Shader Model 4 register.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Scratch;
use super::code::{Declaration, Dest, File, Instruction, Mask, Opcode, Program, Register, Source};
use super::limits::SAMPLERS;
use crate::compile::direct3d::HlslFault;
use crate::compile::direct3d::bytes::Malformed;
use crate::compile::direct3d::signature::Element;

const POSITION: Register = File::RasteriserOut.at(0);

/// The runtime feeds register `n` as `TEXCOORDn`, and goes on with `NORMAL0` after the eighth.
pub fn attributes(program: &mut Program, signature: &[Element]) -> Result<(), HlslFault> {
    const TEXCOORD: u32 = 5;
    const NORMAL: u32 = 3;
    let mut moves = FxHashMap::default();
    for declaration in &mut program.declarations {
        let Declaration::Input { usage, dest } = declaration else { continue };
        let element = find(signature, *usage >> 16 & 0xF)?;
        if element.components & 1 == 0 {
            return Err(HlslFault::level_nine("two vertex inputs share a location"));
        }
        let (semantic, index) =
            if element.register < 8 { (TEXCOORD, element.register) } else { (NORMAL, element.register - 8) };
        *usage = 1 << 31 | index << 16 | semantic;
        let register = File::Attribute.at(element.register);
        moves.insert(std::mem::replace(&mut dest.register, register), register);
    }
    for source in program.sources_mut() {
        source.register = *moves.get(&source.register).unwrap_or(&source.register);
    }
    Ok(())
}

pub fn varyings_in(program: &mut Program, signature: &[Element]) -> Result<(), Malformed> {
    let mut declared = Vec::new();
    for mut declaration in std::mem::take(&mut program.declarations) {
        if let Declaration::Input { dest, .. } = &mut declaration
            && dest.register.file == File::VaryingIn
        {
            let register = find(signature, dest.register.index)?.register;
            if declared.contains(&register) {
                continue;
            }
            declared.push(register);
            let sharing = signature.iter().filter(|element| element.register == register);
            dest.mask = sharing.fold(Mask::NONE, |mask, element| mask | Mask(element.components));
            dest.register.index = register;
        }
        program.declarations.push(declaration);
    }
    for source in program.sources_mut().filter(|source| source.register.file == File::VaryingIn) {
        let element = find(signature, source.register.index)?;
        let packed = Mask(element.components).gather();
        source.register.index = element.register;
        source.swizzle = source.swizzle.map(|component| packed[component as usize]);
    }
    Ok(())
}

pub fn varyings_out(program: &mut Program, signature: &[Element], scratch: Scratch) -> Result<(), Malformed> {
    for mut instruction in std::mem::take(&mut program.code) {
        let mut shifting = None;
        if let Some(dest) = instruction.dest.filter(|dest| dest.register.file == File::VaryingOut) {
            let element = find(signature, dest.register.index)?;
            let register = File::VaryingOut.at(element.register);
            instruction.dest = Some(Dest { register, ..dest });
            let shift = Mask(element.components).gather()[0];
            if shift > 0 {
                let swizzle = std::array::from_fn(|lane| (lane as u8).saturating_sub(shift));
                let mask = Mask(dest.mask.0 << shift) & Mask(element.components);
                let result = Source { swizzle, ..instruction.divert(scratch.result) };
                shifting = Some(Instruction::mov(register.dest(mask), result));
            }
        }
        program.code.extend([instruction].into_iter().chain(shifting));
    }
    Ok(())
}

/// The compiler numbers the samplers that it uses around those that the HLSL reserves, so nine of them run past the last.
pub fn samplers(program: &mut Program) {
    if program.count(File::Sampler) <= SAMPLERS {
        return;
    }
    let used: BTreeSet<u32> = program.registers().filter(|it| it.file == File::Sampler).map(|it| it.index).collect();
    let close_up = |register: &mut Register| {
        if register.file == File::Sampler {
            register.index = used.range(..register.index).count() as u32;
        }
    };
    program.uniforms.iter_mut().for_each(|uniform| close_up(&mut uniform.first));
    program.sources_mut().for_each(|source| close_up(&mut source.register));
    for declaration in &mut program.declarations {
        if let Declaration::Input { dest, .. } = declaration {
            close_up(&mut dest.register);
        }
    }
}

/// Direct3D 9 puts pixel centres half a pixel from where later versions do. This moves the position by a constant
/// that the runtime sets, and returns that constant.
pub fn offset_position(program: &mut Program, scratch: Scratch) -> Result<Register, HlslFault> {
    if !program.registers().any(|register| register == POSITION) {
        return Err(HlslFault::level_nine("it does not write `gl_Position`"));
    }
    for instruction in &mut program.code {
        if instruction.dest.is_some_and(|dest| dest.register == POSITION) {
            instruction.divert(scratch.position);
        }
    }
    let offset = File::Constant.at(program.count(File::Constant));
    let position = scratch.position;
    let moved = vec![position.scalar(3), offset.source(), position.source()];
    program.code.push(Instruction::new(Opcode::Mad, Some(POSITION.dest(Mask::XY)), moved));
    program.code.push(Instruction::mov(POSITION.dest(!Mask::XY), position.source()));
    Ok(offset)
}

fn find(signature: &[Element], semantic_index: u32) -> Result<Element, Malformed> {
    signature.iter().copied().find(|element| element.semantic_index == semantic_index).ok_or(Malformed("signature"))
}
