//! What level 9.3 lacks, and how much of the rest it has.

use fofx_format::StageKind;

use super::Scratch;
use super::code::{File, Opcode, Program};
use crate::compile::direct3d::HlslFault;
use crate::compile::direct3d::messages::{LOOP, LOOP_WORDS};

pub const SAMPLERS: u32 = 16;

/// What is counted, how many the program needs, and the limit.
type Count = (&'static str, u32, u32);

pub fn check_features(program: &Program) -> Result<(), HlslFault> {
    let by_opcode = program.code.iter().filter_map(|instruction| match instruction.opcode {
        Opcode::Loop | Opcode::Rep | Opcode::Break | Opcode::BreakCompare => Some((LOOP, LOOP_WORDS)),
        Opcode::Dsx | Opcode::Dsy => Some(("`dFdx`, `dFdy` or `fwidth`", &["dFdx", "dFdy", "fwidth"][..])),
        Opcode::TexGrad => Some(("`textureGrad`", &["textureGrad"])),
        Opcode::TexLod => Some(("`textureLod`", &["textureLod"])),
        _ => None,
    });
    let by_register = program.registers().filter_map(|register| match (register.file, program.stage) {
        (File::IntegerConstant | File::LoopCounter, _) => Some((LOOP, LOOP_WORDS)),
        (File::BooleanConstant | File::Predicate, _) => Some(("a branch on a boolean register", &["if"][..])),
        (File::DepthOut, _) => Some(("`gl_FragDepth`", &["gl_FragDepth"])),
        (File::PositionOrFace, _) => Some(("`gl_FragCoord` or `gl_FrontFacing`", &["gl_FragCoord", "gl_FrontFacing"])),
        (File::RasteriserOut, _) if register.index > 0 => Some(("`gl_PointSize`", &["gl_PointSize"])),
        (File::Sampler, StageKind::Vertex) => Some(("a texture in a vertex stage", &["texture", "textureLod"])),
        (File::ColourVaryingOut, _) | (File::Attribute, StageKind::Fragment) => Some(("a COLOR varying", &[])),
        _ => None,
    });
    match by_opcode.chain(by_register).next() {
        Some((what, names)) => Err(HlslFault::level_nine(&format!("it uses {what}")).at(names.iter().copied())),
        None => Ok(()),
    }
}

/// Checks the program as it will be written.
pub fn check_counts(program: &Program, scratch: Scratch) -> Result<(), HlslFault> {
    let slots = program.code.iter().map(|instruction| slot_cost(instruction.opcode)).sum();
    let constants = program.count(File::Constant);
    let temporaries = temporaries(scratch.sources[0].index, program.stage);
    let counts: &[Count] = match program.stage {
        StageKind::Vertex => &[
            ("instruction slots", slots, 256),
            temporaries,
            ("constant registers", constants, 256),
            ("input registers", program.count(File::Attribute), 16),
            ("varying registers", program.count(File::VaryingOut), 8),
        ],
        StageKind::Fragment => &[
            ("instruction slots", slots, 512),
            temporaries,
            ("constant registers", constants, 32),
            ("varying registers", program.count(File::VaryingIn), 8),
            ("samplers", program.count(File::Sampler), SAMPLERS),
        ],
    };
    check(counts)
}

/// For a program of which nothing else is known, because the compiler refused to write it.
pub fn check_temporaries(count: u32, stage: StageKind) -> Result<(), HlslFault> {
    check(&[temporaries(count, stage)])
}

/// There are 32, less those of [`Scratch`].
fn temporaries(count: u32, stage: StageKind) -> Count {
    ("temporary registers", count, if stage == StageKind::Vertex { 28 } else { 29 })
}

fn check(counts: &[Count]) -> Result<(), HlslFault> {
    let excess = counts.iter().filter(|(_, count, limit)| count > limit);
    let excess: Vec<_> = excess.map(|(what, count, limit)| format!("{count} {what} (the limit is {limit})")).collect();
    if excess.is_empty() { Ok(()) } else { Err(HlslFault::level_nine(&format!("it needs {}", excess.join(" and ")))) }
}

fn slot_cost(opcode: Opcode) -> u32 {
    match opcode {
        Opcode::Nop => 0,
        Opcode::Lrp | Opcode::Crs | Opcode::Dp2Add => 2,
        Opcode::Pow | Opcode::Nrm | Opcode::IfCompare => 3,
        Opcode::SinCos => 8,
        _ => 1,
    }
}
