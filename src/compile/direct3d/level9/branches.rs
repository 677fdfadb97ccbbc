//! Removes a fragment stage's branches. Both arms always run, and an arm that was not taken keeps its results from
//! whatever is still needed.

use super::code::{Declaration, Dest, File, Instruction, Mask, Opcode, Program, Register, Source};
use crate::compile::direct3d::HlslFault;

/// The only comparison that vkd3d branches on.
const NOT_EQUAL: u8 = 5;

/// The components of each temporary whose values will still be read.
type Live = Vec<Mask>;

/// An arm that the code is inside.
struct Arm {
    /// 1 where this arm and all around it were taken, else 0.
    taken: Source,
    /// What must survive if they were not.
    guarded: Live,
}

pub fn count(program: &Program) -> usize {
    program.code.iter().filter(|instruction| instruction.opcode == Opcode::IfCompare).count()
}

pub fn flatten(program: &mut Program) -> Result<(), HlslFault> {
    let temporaries = program.count(File::Temporary);
    let mut guarded = live_when_skipped(&program.code, temporaries);
    let spare = File::Temporary.at(temporaries);
    let flag = |depth: usize| (File::Temporary.at(temporaries + 1 + depth as u32 / 4), depth as u8 % 4);

    let numbers = File::Constant.at(program.count(File::Constant));
    program.declarations.push(Declaration::Literal { register: numbers, bits: [0.0, 1.0, 0.0, 0.0].map(f32::to_bits) });
    let (zero, one) = (numbers.scalar(0), numbers.scalar(1));

    let mut arms: Vec<Arm> = Vec::new();
    for mut instruction in std::mem::take(&mut program.code) {
        let code = &mut program.code;
        match (instruction.opcode, arms.last()) {
            (Opcode::IfCompare | Opcode::Else, _) => {
                let is_else = instruction.opcode == Opcode::Else;
                arms.truncate(arms.len().saturating_sub(is_else.into()));
                let (register, component) = flag(arms.len());
                let (dest, taken) = (register.dest(Mask::of(component)), register.scalar(component));
                let outer = arms.last().map_or(one, |arm| arm.taken);
                let subtract =
                    |left, right: Source| Instruction::new(Opcode::Add, Some(dest), vec![left, right.negate()]);
                match (instruction.control, instruction.sources.as_slice()) {
                    _ if is_else => code.push(subtract(outer, taken)),
                    (NOT_EQUAL, &[left, right]) => code.extend([
                        subtract(left, right),
                        Instruction::new(Opcode::Abs, Some(dest), vec![taken]),
                        select(dest, taken, outer, zero),
                    ]),
                    _ => return Err(unremovable()),
                }
                let mut guarded = guarded.pop().unwrap_or_default();
                merge(&mut guarded, arms.last().map_or(&[], |arm| &arm.guarded));
                arms.push(Arm { taken, guarded });
            }
            (Opcode::EndIf, _) => drop(arms.pop()),
            (Opcode::TexKill, Some(arm)) => {
                let tested = std::mem::replace(&mut instruction.sources[0], spare.source());
                code.extend([select(spare.dest(Mask::ALL), arm.taken, tested, zero), instruction]);
            }
            (_, Some(_)) if instruction.dest.is_some_and(|dest| temporary(dest.register).is_none()) => {
                return Err(unremovable());
            }
            (_, Some(arm)) if let Some(dest) = instruction.dest.filter(|&dest| overwrites(dest, &arm.guarded)) => {
                let result = match (instruction.opcode, dest.modifiers, instruction.sources.as_slice()) {
                    (Opcode::Mov, 0, &[source]) => source,
                    _ => {
                        let result = instruction.divert(spare);
                        code.push(instruction);
                        result
                    }
                };
                code.push(select(dest.register.dest(dest.mask), arm.taken, result, dest.register.source()));
            }
            _ => code.push(instruction),
        }
    }
    Ok(())
}

fn unremovable() -> HlslFault {
    HlslFault::level_nine("it has a branch that cannot be removed").at(["if"])
}

/// `dest = flag > 0 ? set : clear`.
fn select(dest: Dest, flag: Source, set: Source, clear: Source) -> Instruction {
    Instruction::new(Opcode::Cmp, Some(dest), vec![flag.negate(), clear, set])
}

/// For each arm, last first: what is live where the code would go on if that arm were skipped.
fn live_when_skipped(code: &[Instruction], temporaries: u32) -> Vec<Live> {
    let mut live = vec![Mask::NONE; temporaries as usize];
    let mut skipped_to: Vec<Live> = Vec::new();
    let mut arms = Vec::new();
    for instruction in code.iter().rev() {
        match instruction.opcode {
            Opcode::EndIf => skipped_to.push(live.clone()),
            Opcode::Else => {
                let after = skipped_to.pop().unwrap_or_else(|| live.clone());
                skipped_to.push(std::mem::replace(&mut live, after.clone()));
                arms.push(after);
            }
            Opcode::IfCompare => {
                let other_arm = skipped_to.pop().unwrap_or_default();
                merge(&mut live, &other_arm);
                arms.push(other_arm);
            }
            _ => {}
        }
        if let Some(dest) = instruction.dest
            && let Some(index) = temporary(dest.register)
        {
            live[index] = live[index] & !dest.mask;
        }
        for source in &instruction.sources {
            if let Some(index) = temporary(source.register) {
                live[index] = live[index] | source.components();
            }
        }
    }
    arms
}

fn overwrites(dest: Dest, live: &[Mask]) -> bool {
    temporary(dest.register).and_then(|index| live.get(index)).is_some_and(|&mask| mask & dest.mask != Mask::NONE)
}

fn merge(live: &mut [Mask], other: &[Mask]) {
    live.iter_mut().zip(other).for_each(|(mask, &more)| *mask = *mask | more);
}

fn temporary(register: Register) -> Option<usize> {
    (register.file == File::Temporary).then_some(register.index as usize)
}
