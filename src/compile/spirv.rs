//! Walks the instructions of a module that glslang made.

use bytes::Bytes;
use spirv::Op;

pub const HEADER_WORDS: usize = 5;

pub struct Instruction<'a> {
    pub op: Op,
    pub operands: &'a [u32],
    /// The index in the module of the first operand.
    pub offset: usize,
}

pub fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let mut next = HEADER_WORDS;
    std::iter::from_fn(move || {
        let (first, offset) = (*words.get(next)?, next + 1);
        next += (first as usize >> 16).max(1);
        let op = Op::from_u32(first & 0xFFFF).unwrap_or(Op::Nop);
        Some(Instruction { op, operands: words.get(offset..next)?, offset })
    })
}

/// The literal string that `operands` starts with.
pub fn string(operands: &[u32]) -> String {
    let bytes: Vec<u8> = operands.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn to_words(module: &[u8]) -> Vec<u32> {
    bytemuck::pod_collect_to_vec(module)
}

pub fn to_bytes(words: &[u32]) -> Bytes {
    Bytes::copy_from_slice(bytemuck::cast_slice(words))
}
