//! The ISGN and OSGN chunks: which register holds each input and output of a Shader Model 4 program.

use super::bytes::{Malformed, Reader};

/// One `TEXCOORD` semantic, which is all that SPIRV-Cross gives to attributes and varyings.
#[derive(Clone, Copy)]
pub struct Element {
    pub semantic_index: u32,
    pub register: u32,
    /// Bit 0 is x. Several elements may share a register.
    pub components: u8,
}

pub fn parse(chunk: &[u8]) -> Result<Vec<Element>, Malformed> {
    let reader = Reader::new(chunk, "signature");
    let elements = reader.table(0, 4, 24, |at| {
        let [components] = reader.array(at + 20)?;
        let element = Element { semantic_index: reader.u32(at + 4)?, register: reader.u32(at + 16)?, components };
        Ok((reader.name(at)? == "TEXCOORD").then_some(element))
    })?;
    Ok(elements.into_iter().flatten().collect())
}
