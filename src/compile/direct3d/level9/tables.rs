//! The tables that tell the runtime how to fill Direct3D 9 registers from Direct3D 11 bindings, and the chunk's layout.

use fofx_format::StageKind;

use super::code::{File, Register, Uniform};
use super::tokens::version;
use crate::compile::direct3d::HlslFault;
use crate::compile::direct3d::messages::glsl_name;
use crate::compile::direct3d::resources::{ResourceKind, Resources, Scalar};

const HEADER_LEN: usize = 36;
const REGISTER_LEN: u32 = 16;

#[derive(Default)]
pub struct Tables {
    samplers: Vec<SamplerMapping>,
    constants: Vec<ConstantMapping>,
    /// The constant that the runtime sets to half a pixel.
    pub position_offset: Option<Register>,
}

struct SamplerMapping {
    texture_slot: u32,
    sampler_slot: u32,
    target: u32,
}

struct ConstantMapping {
    buffer_slot: u32,
    start: u32,
    count: u32,
    target: u32,
    /// What the buffer holds. The runtime converts it to floats.
    scalar: Scalar,
}

impl Tables {
    pub fn new(uniforms: &[Uniform], resources: &Resources) -> Result<Tables, HlslFault> {
        let mut tables = Tables::default();
        for uniform in uniforms.iter().filter(|uniform| uniform.count > 0) {
            let mapped = match uniform.first.file {
                File::Constant => map_constant(uniform, resources).map(|mapping| tables.constants.push(mapping)),
                File::Sampler => map_sampler(uniform, resources).map(|mapping| tables.samplers.push(mapping)),
                _ => Err("controls a loop or a branch"),
            };
            let name = glsl_name(uniform.name.rsplit_once('+').map_or(&uniform.name, |(_, texture)| texture));
            // A member of a named block is `instance_member` in HLSL.
            let member = name.split_once('_').map(|(_, member)| member);
            mapped.map_err(|why| {
                HlslFault::level_nine(&format!("`{name}` {why}")).at([name].into_iter().chain(member))
            })?;
        }
        Ok(tables)
    }

    pub fn write(&self, stage: StageKind, code: &[u8]) -> Vec<u8> {
        let samplers = self.samplers.iter().flat_map(|mapping| {
            [mapping.texture_slot, mapping.sampler_slot, mapping.target, 0].map(|field| field as u8)
        });
        let constants = self.constants.iter().flat_map(|mapping| {
            let conversion = match mapping.scalar {
                Scalar::Float => 0,
                Scalar::Bool => 1,
                Scalar::Int => 2,
                Scalar::Uint => 3,
            };
            halves([mapping.buffer_slot, mapping.start, mapping.count, mapping.target]).chain([conversion; 4])
        });
        let position_offset_kind = 0;
        let supplied = self.position_offset.iter().flat_map(|register| halves([position_offset_kind, register.index]));
        let [samplers, constants, supplied]: [Vec<u8>; 3] =
            [samplers.collect(), constants.collect(), supplied.collect()];

        let constants_at = HEADER_LEN + samplers.len();
        let supplied_at = constants_at + constants.len();
        let code_at = supplied_at + supplied.len();
        let sizes = [(code_at + code.len()) as u32, version(stage), code.len() as u32, code_at as u32];
        let empty = [0, supplied_at];
        let directory = [
            [self.constants.len(), constants_at],
            empty, // Loop counters.
            empty,
            [self.samplers.len(), HEADER_LEN],
            [self.position_offset.iter().len(), supplied_at],
        ];
        let directory = directory.into_iter().flat_map(|entry| halves(entry.map(|field| field as u32)));
        let header = sizes.into_iter().flat_map(u32::to_le_bytes).chain(directory).collect();
        [header, samplers, constants, supplied, code.to_vec()].concat()
    }
}

fn halves<const N: usize>(fields: [u32; N]) -> impl Iterator<Item = u8> {
    fields.into_iter().flat_map(|field| (field as u16).to_le_bytes())
}

fn map_constant(uniform: &Uniform, resources: &Resources) -> Result<ConstantMapping, &'static str> {
    let (member, buffer_slot) = resources.member(&uniform.name).ok_or("is in no block that the stage binds")?;
    let scalar = member.scalar.ok_or("is a structure")?;
    if !member.offset.is_multiple_of(REGISTER_LEN) {
        return Err("does not start on a 16-byte boundary of its block");
    }
    if member.size.div_ceil(REGISTER_LEN) < uniform.count {
        return Err("is laid out differently there");
    }
    let start = member.offset / REGISTER_LEN;
    Ok(ConstantMapping { buffer_slot, start, count: uniform.count, target: uniform.first.index, scalar })
}

fn map_sampler(uniform: &Uniform, resources: &Resources) -> Result<SamplerMapping, &'static str> {
    if uniform.count > 1 {
        return Err("is an array of samplers");
    }
    let mapping = uniform.name.split_once('+').and_then(|(sampler, texture)| {
        Some(SamplerMapping {
            texture_slot: resources.slot(ResourceKind::Texture, texture)?,
            sampler_slot: resources.slot(ResourceKind::Sampler, sampler)?,
            target: uniform.first.index,
        })
    });
    mapping.ok_or("is not a texture that the stage binds")
}
