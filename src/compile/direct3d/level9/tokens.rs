//! Direct3D 9 bytecode to a [`Program`], and back.

use fofx_format::StageKind;

use super::code::{Declaration, Dest, File, Instruction, Mask, Opcode, Program, Register, Source, Uniform};
use crate::compile::direct3d::HlslFault;
use crate::compile::direct3d::bytes::{Malformed, Reader};

const BROKEN: Malformed = Malformed("Direct3D 9 instruction");

const DECLARE: u32 = 31;
const DEFINE_BOOLEAN: u32 = 47;
const DEFINE_INTEGER: u32 = 48;
const DEFINE: u32 = 81;
const COMMENT: u32 = 0xFFFE;
const END: u32 = 0xFFFF;

const PREDICATED: u32 = 1 << 28;
const PARAMETER: u32 = 1 << 31;
const RELATIVE: u32 = 1 << 13;
const SAMPLER_2D: u32 = PARAMETER | 2 << 27;

/// The version token of `vs_2_0` or `ps_2_0`. One more is the extended profile.
pub fn version(stage: StageKind) -> u32 {
    match stage {
        StageKind::Vertex => 0xFFFE_0200,
        StageKind::Fragment => 0xFFFF_0200,
    }
}

pub fn decode(bytes: &[u8], stage: StageKind) -> Result<Program, HlslFault> {
    let words: Vec<u32> = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    if words.first().is_none_or(|first| first & !1 != version(stage)) {
        return Err(Malformed("Direct3D 9 version").into());
    }
    let (mut uniforms, mut declarations, mut code) = (None, Vec::new(), Vec::new());
    let mut at = 1;
    loop {
        let token = *words.get(at).ok_or(BROKEN)?;
        let opcode = bits(token, 0, 16);
        let len = if opcode == COMMENT { bits(token, 16, 15) } else { bits(token, 24, 4) } as usize;
        let operands = words.get(at + 1..at + 1 + len).ok_or(BROKEN)?;
        match (opcode, operands) {
            (END, _) => break,
            (COMMENT, _) => {
                if let Some(table) = bytes[4 * (at + 1)..][..4 * len].strip_prefix(b"CTAB") {
                    uniforms = Some(constant_table(table)?);
                }
            }
            (DECLARE, &[usage, dest]) => declarations.push(Declaration::Input { usage, dest: decode_dest(dest)? }),
            (DEFINE, &[dest, x, y, z, w]) => {
                declarations.push(Declaration::Literal { register: decode_register(dest)?, bits: [x, y, z, w] });
            }
            // Only loops and static branches read these, and both are refused.
            (DEFINE_BOOLEAN | DEFINE_INTEGER, _) => {}
            _ => code.push(decode_instruction(token, operands, &declarations)?),
        }
        at += 1 + len;
    }
    Ok(Program { stage, uniforms: uniforms.ok_or(Malformed("constant table"))?, declarations, code })
}

pub fn encode(program: &Program) -> Vec<u8> {
    let mut words = vec![version(program.stage) + 1];
    let mut push = |opcode: u32, operands: &[u32]| {
        words.push(opcode | (operands.len() as u32) << 24);
        words.extend(operands);
    };
    for declaration in &program.declarations {
        match *declaration {
            Declaration::Input { usage, dest } => push(DECLARE, &[usage, encode_dest(dest)]),
            Declaration::Literal { register, bits: [x, y, z, w] } => {
                push(DEFINE, &[encode_dest(register.dest(Mask::ALL)), x, y, z, w]);
            }
        }
    }
    for Instruction { opcode, control, dest, sources } in &program.code {
        let operands: Vec<_> = match opcode {
            Opcode::TexKill => sources.iter().map(|source| encode_dest(source.register.dest(Mask::ALL))).collect(),
            _ => dest.map(encode_dest).into_iter().chain(sources.iter().flat_map(encode_source)).collect(),
        };
        push(*opcode as u32 | u32::from(*control) << 16, &operands);
    }
    words.into_iter().chain([END]).flat_map(u32::to_le_bytes).collect()
}

fn constant_table(table: &[u8]) -> Result<Vec<Uniform>, Malformed> {
    let reader = Reader::new(table, "constant table");
    reader.table(12, 16, 20, |at| {
        let files = [File::BooleanConstant, File::IntegerConstant, File::Constant, File::Sampler];
        let file = files.get(usize::from(reader.u16(at + 4)?)).ok_or(Malformed("constant table"))?;
        let (first, count) = (file.at(reader.u16(at + 6)?.into()), reader.u16(at + 8)?.into());
        Ok(Uniform { name: reader.name(at)?.to_owned(), first, count })
    })
}

fn decode_instruction(token: u32, operands: &[u32], declared: &[Declaration]) -> Result<Instruction, HlslFault> {
    use Opcode::*;
    let Some(opcode) = Opcode::from_repr(token as u16).filter(|_| token & PREDICATED == 0) else {
        return Err(HlslFault::level_nine(&format!("fofxd cannot rewrite its instruction {token:#010x}")));
    };
    let mut operands = operands.iter().copied();
    let dest = match opcode {
        Nop | Loop | EndLoop | Rep | EndRep | IfCompare | Else | EndIf | Break | BreakCompare => None,
        _ => Some(decode_dest(operands.next().ok_or(BROKEN)?)?),
    };
    // What `texkill` reads is written as a destination.
    if let (TexKill, Some(tested)) = (opcode, dest) {
        return Ok(Instruction::new(
            opcode,
            None,
            vec![Source { swizzle: tested.mask.gather(), ..tested.register.source() }],
        ));
    }
    let mut sources = Vec::new();
    while let Some(operand) = operands.next() {
        let relative = (operand & RELATIVE != 0).then(|| operands.next().ok_or(BROKEN)).transpose()?;
        let swizzle = std::array::from_fn(|lane| bits(operand, 16 + 2 * lane as u32, 2) as u8);
        let modifier @ (0 | 1) = bits(operand, 24, 4) else { return Err(Malformed("source modifier").into()) };
        sources.push(Source { swizzle, negated: modifier == 1, relative, ..decode_register(operand)?.source() });
    }
    let mut instruction = Instruction { control: bits(token, 16, 8) as u8, ..Instruction::new(opcode, dest, sources) };
    match (opcode, instruction.sources.as_mut_slice()) {
        (Tex, [coordinates, sampler]) => {
            let is_flat = declared.iter().any(|declaration| {
                matches!(declaration, Declaration::Input { usage: SAMPLER_2D, dest } if dest.register == sampler.register)
            });
            let divisor_or_bias = if instruction.control == 0 { Mask::NONE } else { Mask::of(3) };
            coordinates.lanes = divisor_or_bias | if is_flat { Mask::XY } else { Mask::XYZ };
        }
        (Tex, _) | (_, [_, _, _, _, ..]) => return Err(BROKEN.into()),
        _ => {}
    }
    Ok(instruction)
}

fn decode_dest(token: u32) -> Result<Dest, Malformed> {
    let (mask, modifiers) = (Mask(bits(token, 16, 4) as u8), bits(token, 20, 4) as u8);
    Ok(Dest { register: decode_register(token)?, mask, modifiers })
}

fn decode_register(token: u32) -> Result<Register, Malformed> {
    let index = bits(token, 0, 11);
    match bits(token, 28, 3) | bits(token, 11, 2) << 3 {
        // Constants past 2047 go on in three more files.
        file @ 11..=13 => Ok(File::Constant.at(index + 2048 * (file - 10))),
        file => Ok(File::from_repr(file as u8).ok_or(Malformed("Direct3D 9 register"))?.at(index)),
    }
}

fn encode_dest(dest: Dest) -> u32 {
    encode_register(dest.register) | u32::from(dest.mask.0) << 16 | u32::from(dest.modifiers) << 20
}

fn encode_source(source: &Source) -> impl Iterator<Item = u32> {
    let swizzle = source.swizzle.iter().rev().fold(0, |packed, &component| packed << 2 | u32::from(component));
    let token = encode_register(source.register) | swizzle << 16 | u32::from(source.negated) << 24;
    std::iter::once(token | source.relative.map_or(0, |_| RELATIVE)).chain(source.relative)
}

fn encode_register(Register { file, index }: Register) -> u32 {
    PARAMETER | bits(file as u32, 0, 3) << 28 | bits(file as u32, 3, 2) << 11 | index
}

fn bits(token: u32, lowest: u32, count: u32) -> u32 {
    token >> lowest & ((1 << count) - 1)
}
