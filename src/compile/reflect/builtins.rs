//! The GLSL built-in behind an instruction, for those that a check asks about.

use spirv::{GlslStd450Op as Gl, Op};

use crate::compile::spirv::Instruction;

/// Stands for any product with a matrix, which HLSL writes as a call.
pub const MATRIX_PRODUCT: &str = "*";

pub fn function(instruction: &Instruction) -> Option<&'static str> {
    Some(match instruction.op {
        Op::ExtInst => return extended(Gl::from_u32(*instruction.operands.get(3)?)?),
        Op::BitCount => "bitCount",
        Op::BitReverse => "bitfieldReverse",
        Op::BitFieldInsert => "bitfieldInsert",
        Op::BitFieldSExtract | Op::BitFieldUExtract => "bitfieldExtract",
        Op::IAddCarry => "uaddCarry",
        Op::ISubBorrow => "usubBorrow",
        Op::UMulExtended => "umulExtended",
        Op::SMulExtended => "imulExtended",
        Op::ImageGather | Op::ImageDrefGather => "textureGather",
        Op::MemoryBarrier => "memoryBarrier",
        Op::DPdx => "dFdx",
        Op::DPdy => "dFdy",
        Op::Fwidth => "fwidth",
        Op::Bitcast => "floatBitsToInt",
        Op::MatrixTimesMatrix | Op::MatrixTimesVector | Op::VectorTimesMatrix => MATRIX_PRODUCT,
        _ => return None,
    })
}

fn extended(op: Gl) -> Option<&'static str> {
    Some(match op {
        Gl::FindILsb => "findLSB",
        Gl::FindSMsb | Gl::FindUMsb => "findMSB",
        Gl::Frexp | Gl::FrexpStruct => "frexp",
        Gl::Ldexp => "ldexp",
        Gl::Fma => "fma",
        Gl::PackSnorm4x8 => "packSnorm4x8",
        Gl::PackUnorm4x8 => "packUnorm4x8",
        Gl::UnpackSnorm4x8 => "unpackSnorm4x8",
        Gl::UnpackUnorm4x8 => "unpackUnorm4x8",
        Gl::PackSnorm2x16 => "packSnorm2x16",
        Gl::PackUnorm2x16 => "packUnorm2x16",
        Gl::PackHalf2x16 => "packHalf2x16",
        Gl::UnpackSnorm2x16 => "unpackSnorm2x16",
        Gl::UnpackUnorm2x16 => "unpackUnorm2x16",
        Gl::UnpackHalf2x16 => "unpackHalf2x16",
        Gl::InterpolateAtCentroid => "interpolateAtCentroid",
        Gl::InterpolateAtSample => "interpolateAtSample",
        Gl::InterpolateAtOffset => "interpolateAtOffset",
        Gl::FMix => "mix",
        Gl::Fract => "fract",
        Gl::InverseSqrt => "inversesqrt",
        Gl::Atan2 => "atan",
        _ => return None,
    })
}
