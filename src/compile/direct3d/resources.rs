//! The RDEF chunk: a Shader Model 4 program's buffers, textures and samplers.

use super::bytes::{Malformed, Reader};

const CREATOR_AT: usize = 24;
const PADDING: u8 = 0xAB;

pub struct Resources<'a> {
    bindings: Vec<Binding<'a>>,
    buffers: Vec<Buffer<'a>>,
}

#[derive(Clone, Copy)]
pub enum ResourceKind {
    Buffer = 0,
    Texture = 2,
    Sampler = 3,
}

struct Binding<'a> {
    name: &'a str,
    kind: u32,
    slot: u32,
}

struct Buffer<'a> {
    name: &'a str,
    members: Vec<Member<'a>>,
}

pub struct Member<'a> {
    name: &'a str,
    /// In bytes, as is the size.
    pub offset: u32,
    pub size: u32,
    /// None for a structure.
    pub scalar: Option<Scalar>,
}

#[derive(Clone, Copy)]
pub enum Scalar {
    Float,
    Bool,
    Int,
    Uint,
}

impl<'a> Resources<'a> {
    pub fn parse(rdef: &'a [u8]) -> Result<Resources<'a>, Malformed> {
        let reader = Reader::new(rdef, "RDEF chunk");
        // Shader Model 5 has longer entries.
        let [_minor, 4] = reader.array(16)? else { return Err(Malformed("RDEF version")) };
        let member = |at| {
            let scalar = match reader.u16(reader.offset(at + 16)? + 2)? {
                1 => Some(Scalar::Bool),
                2 => Some(Scalar::Int),
                3 => Some(Scalar::Float),
                19 => Some(Scalar::Uint),
                _ => None,
            };
            Ok(Member { name: reader.name(at)?, offset: reader.u32(at + 4)?, size: reader.u32(at + 8)?, scalar })
        };
        let buffer = |at| Ok(Buffer { name: reader.name(at)?, members: reader.table(at + 4, at + 8, 24, member)? });
        let binding =
            |at| Ok(Binding { name: reader.name(at)?, kind: reader.u32(at + 4)?, slot: reader.u32(at + 20)? });
        Ok(Resources { buffers: reader.table(0, 4, 24, buffer)?, bindings: reader.table(8, 12, 32, binding)? })
    }

    pub fn slot(&self, kind: ResourceKind, name: &str) -> Option<u32> {
        let binding = self.bindings.iter().find(|binding| binding.kind == kind as u32 && binding.name == name);
        binding.map(|binding| binding.slot)
    }

    /// The member of that name, and the slot of its buffer.
    pub fn member(&self, name: &str) -> Option<(&Member<'a>, u32)> {
        self.buffers.iter().find_map(|buffer| {
            let member = buffer.members.iter().find(|member| member.name == name)?;
            Some((member, self.slot(ResourceKind::Buffer, buffer.name)?))
        })
    }
}

/// Turns the creator `vkd3d-shader 2.1 (Debian 2.1+ds-1)` into `vkd3d-shader 2.1`, as the engine's own copy of the
/// compiler signs, so that the bytes do not depend on who packaged it.
pub fn drop_packager(rdef: &mut Vec<u8>) -> Result<(), Malformed> {
    let reader = Reader::new(rdef, "RDEF chunk");
    let (at, creator) = (reader.offset(CREATOR_AT)?, reader.name(CREATOR_AT)?);
    let is_last_item = (at + creator.len() + 1).next_multiple_of(4) >= rdef.len();
    if let Some(len) = creator.find(" (").filter(|_| is_last_item && creator.starts_with("vkd3d-shader ")) {
        rdef.truncate(at + len);
        rdef.push(0);
        rdef.resize(rdef.len().next_multiple_of(4), PADDING);
    }
    Ok(())
}
