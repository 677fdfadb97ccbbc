//! The rules of Direct3D 9's validator that vkd3d's code breaks.

use super::Scratch;
use super::code::{Declaration, File, IN_ORDER, Instruction, Mask, Opcode, Program, Source};

/// Moves each operand that its instruction may not have to a scratch temporary.
pub fn operands(program: &mut Program, scratch: Scratch) {
    for mut instruction in std::mem::take(&mut program.code) {
        match instruction.opcode {
            Opcode::TexKill => program.code.extend(plain_operand(&mut instruction, &[File::Temporary], scratch)),
            Opcode::Tex => {
                program.code.extend(plain_operand(&mut instruction, &[File::Temporary, File::VaryingIn], scratch));
            }
            // It always reads two constants, which hold a series.
            Opcode::SinCos => {}
            _ => program.code.extend(free_read_ports(&mut instruction, scratch)),
        }
        let passing_on = instruction.dest.filter(|_| needs_result_temporary(&instruction)).map(|dest| {
            let result = instruction.divert(scratch.result);
            Instruction::mov(dest.register.dest(dest.mask), result)
        });
        program.code.extend([instruction].into_iter().chain(passing_on));
    }
}

/// The validator refuses a read of what no earlier instruction wrote. vkd3d has such reads wherever it selects between a
/// variable's new value and its old one, before it has an old one. The value is never used, so any number serves.
pub fn initialise_temporaries(program: &mut Program) {
    let mut written = vec![Mask::NONE; program.count(File::Temporary) as usize];
    let mut missing = written.clone();
    for instruction in &program.code {
        for source in instruction.sources.iter().filter(|source| source.register.file == File::Temporary) {
            let index = source.register.index as usize;
            missing[index] = missing[index] | source.components() & !written[index];
        }
        if let Some(dest) = instruction.dest.filter(|dest| dest.register.file == File::Temporary) {
            let index = dest.register.index as usize;
            written[index] = written[index] | dest.mask;
        }
    }
    let literal = program.declarations.iter().find_map(|declaration| match declaration {
        Declaration::Literal { register, .. } => Some(*register),
        Declaration::Input { .. } => None,
    });
    let number = literal.unwrap_or(File::Constant.at(0)).source();
    let missing = (0..).zip(missing).filter(|&(_, mask)| mask != Mask::NONE);
    program
        .code
        .splice(..0, missing.map(|(index, mask)| Instruction::mov(File::Temporary.at(index).dest(mask), number)));
}

/// Texture instructions take a whole register from one of `files`, with no swizzle or sign.
fn plain_operand(instruction: &mut Instruction, files: &[File], scratch: Scratch) -> Option<Instruction> {
    let operand = instruction.sources.first_mut()?;
    let is_in_order = operand.lanes.iter().all(|lane| operand.swizzle[lane as usize] == lane);
    if is_in_order && !operand.negated && files.contains(&operand.register.file) {
        operand.swizzle = IN_ORDER;
        return None;
    }
    let copy = Instruction::mov(scratch.sources[0].dest(operand.lanes), *operand);
    *operand = Source { lanes: operand.lanes, ..scratch.sources[0].source() };
    Some(copy)
}

/// An instruction may read one input register, and one constant: twice, or once if its address is relative.
fn free_read_ports(instruction: &mut Instruction, scratch: Scratch) -> Vec<Instruction> {
    let mut copies = Vec::new();
    for file in [File::Constant, File::Attribute, File::VaryingIn] {
        let address = |source: &Source| (source.register, source.relative);
        let of_file = || instruction.sources.iter().filter(|source| source.register.file == file).map(address);
        let Some(kept) = of_file().rev().max_by_key(|&one| of_file().filter(|&other| other == one).count()) else {
            continue;
        };
        let mut reads_left = match (file, kept.1) {
            (File::Constant, Some(_)) => 1,
            (File::Constant, None) => 2,
            _ => 3,
        };
        for source in instruction.sources.iter_mut().filter(|source| source.register.file == file) {
            if address(source) == kept && reads_left > 0 {
                reads_left -= 1;
                continue;
            }
            // At least one of three sources is kept, so two temporaries are enough.
            let temporary = scratch.sources[copies.len()];
            let whole = Source { swizzle: IN_ORDER, negated: false, ..*source };
            copies.push(Instruction::mov(temporary.dest(source.components()), whole));
            *source = Source { register: temporary, relative: None, ..*source };
        }
    }
    copies
}

fn needs_result_temporary(Instruction { opcode, dest, sources, .. }: &Instruction) -> bool {
    dest.is_some_and(|dest| match (opcode, dest.register.file) {
        (Opcode::SinCos, File::Temporary) => sources.iter().any(|source| source.register == dest.register),
        (Opcode::SinCos, _) => true,
        (_, File::ColourOut) => *opcode != Opcode::Mov,
        _ => false,
    })
}
