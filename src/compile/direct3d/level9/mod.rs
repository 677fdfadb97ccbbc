//! The Aon9 chunk: a second copy of a stage, in Direct3D 9 bytecode, for hardware of feature level 9.3.
//!
//! The compiler's Direct3D 9 code knows nothing of the container that it will sit in, and breaks rules that the
//! runtime checks. Each module here is one pass over its instructions.

mod branches;
mod code;
mod legalise;
mod limits;
mod renumber;
mod tables;
mod tokens;

use fofx_format::StageKind;

use super::container::Container;
use super::resources::Resources;
use super::{HlslFault, Target, signature};
use code::{File, Program, Register};
pub use limits::check_temporaries;
use tables::Tables;

/// The time that vkd3d 2.1 takes to remove nested branches grows about tenfold with each one: 7 ms for four, three
/// seconds for eight. Past this many, we remove them ourselves.
const MOST_BRANCHES_FOR_THE_COMPILER: usize = 4;

/// The stage as Direct3D 9 code, with no branches if it is a fragment stage.
pub fn program(
    hlsl: &str,
    stage: StageKind,
    compile: impl Fn(Target) -> Result<Vec<u8>, HlslFault>,
) -> Result<Program, HlslFault> {
    if stage == StageKind::Fragment && (hlsl.contains("if (") || hlsl.contains("switch (")) {
        let mut branching = tokens::decode(&compile(Target::LevelNineBranching)?, stage)?;
        limits::check_features(&branching)?;
        if branches::count(&branching) > MOST_BRANCHES_FOR_THE_COMPILER {
            branches::flatten(&mut branching)?;
            return Ok(branching);
        }
    }
    let program = tokens::decode(&compile(Target::LevelNine)?, stage)?;
    limits::check_features(&program)?;
    Ok(program)
}

/// The chunk's data, for the container that holds the same stage as Shader Model 4.
pub fn chunk(container: &Container, mut program: Program) -> Result<Vec<u8>, HlslFault> {
    renumber::samplers(&mut program);
    let mut tables = Tables::new(&program.uniforms, &Resources::parse(container.chunk(b"RDEF")?)?)?;
    let scratch = Scratch::above(&program);
    let inputs = signature::parse(container.chunk(b"ISGN")?)?;
    match program.stage {
        StageKind::Fragment => renumber::varyings_in(&mut program, &inputs)?,
        StageKind::Vertex => {
            renumber::attributes(&mut program, &inputs)?;
            renumber::varyings_out(&mut program, &signature::parse(container.chunk(b"OSGN")?)?, scratch)?;
            tables.position_offset = Some(renumber::offset_position(&mut program, scratch)?);
        }
    }
    legalise::operands(&mut program, scratch);
    legalise::initialise_temporaries(&mut program);
    limits::check_counts(&program, scratch)?;
    Ok(tables.write(program.stage, &tokens::encode(&program)))
}

/// The temporaries that the passes may use, above the program's own.
#[derive(Clone, Copy)]
struct Scratch {
    sources: [Register; 2],
    result: Register,
    /// Only a vertex stage has it.
    position: Register,
}

impl Scratch {
    fn above(program: &Program) -> Scratch {
        let first = program.count(File::Temporary);
        let [a, b, result, position] = std::array::from_fn(|n| File::Temporary.at(first + n as u32));
        Scratch { sources: [a, b], result, position }
    }
}
