//! The GLSL name and std140 size of each SPIR-V type.

use std::hash::BuildHasher;
use std::rc::Rc;

use rustc_hash::FxBuildHasher;
use spirv::{Decoration, Dim, Op};

use super::names::Role;
use super::{Module, WHOLE};
use crate::compile::reflection::{Member, Type};
use crate::compile::spirv::Instruction;

#[derive(Clone, Default)]
pub(super) struct TypeInfo {
    pub ty: Type,
    /// For an array, that of its element.
    pub shape: Shape,
    /// The id of this type, or of an array's element.
    pub innermost: u32,
    array_size: Option<u32>,
}

#[derive(Clone, Default)]
pub(super) enum Shape {
    Numbers {
        rows: u32,
        columns: u32,
    },
    /// `size` ends with the last member, without padding, as the engine measures a block.
    Struct {
        members: Rc<[Member]>,
        size: u32,
    },
    Sampler,
    StorageImage,
    #[default]
    Other,
}

impl Module {
    pub(super) fn type_info(&self, id: u32) -> TypeInfo {
        self.types.get(&id).cloned().unwrap_or_default()
    }

    pub(super) fn define_type(&mut self, instruction: &Instruction) {
        let Some((&id, operands)) = instruction.operands.split_first() else { return };
        let plain = |element: String, shape| TypeInfo {
            ty: Type { element, ..Type::default() },
            shape,
            innermost: id,
            array_size: None,
        };
        let scalar = |name: &str| plain(name.to_owned(), Shape::Numbers { rows: 1, columns: 1 });
        let info = match (instruction.op, operands) {
            (Op::TypeBool, _) => scalar("bool"),
            (Op::TypeFloat, _) => scalar("float"),
            (Op::TypeInt, &[_, signed]) => scalar(if signed == 1 { "int" } else { "uint" }),
            (Op::TypeVector, &[component, rows]) => {
                plain(format!("{}vec{rows}", self.prefix(component)), Shape::Numbers { rows, columns: 1 })
            }
            (Op::TypeMatrix, &[column, columns]) => {
                let rows = self.type_info(column).ty.float_components().unwrap_or(0);
                let name = if rows == columns { format!("mat{rows}") } else { format!("mat{columns}x{rows}") };
                plain(name, Shape::Numbers { rows, columns })
            }
            (Op::TypeImage, &[texel, dim, depth, arrayed, multisampled, sampled, ..]) => {
                let dim = match Dim::from_u32(dim) {
                    Some(Dim::Dim3D) => "3D",
                    Some(Dim::DimCube) => "Cube",
                    Some(Dim::DimBuffer) => "Buffer",
                    _ => "2D",
                };
                let flags = [(multisampled, "MS"), (arrayed, "Array"), (depth, "Shadow")];
                let suffix: String = flags.iter().filter(|(flag, _)| *flag == 1).map(|(_, name)| *name).collect();
                let shape = if sampled == 2 { Shape::StorageImage } else { Shape::Other };
                plain(format!("{}sampler{dim}{suffix}", self.prefix(texel)), shape)
            }
            (Op::TypeSampledImage, &[image]) => plain(self.type_info(image).ty.element, Shape::Sampler),
            (Op::TypeArray | Op::TypeRuntimeArray, &[element, ..]) => {
                let mut info = self.type_info(element);
                let length = operands.get(1).and_then(|length| self.constants.get(length)).copied().unwrap_or(0);
                info.ty.lengths.insert(0, length);
                info.array_size =
                    self.decoration((id, WHOLE), Decoration::ArrayStride).map(|stride| stride.saturating_mul(length));
                info
            }
            (Op::TypeStruct, member_types) => {
                let members: Rc<[Member]> =
                    (0..).zip(member_types).map(|(index, &ty)| self.member(id, index, ty)).collect();
                let last = members.last().zip(member_types.last());
                let size =
                    last.map_or(0, |(member, &ty)| member.offset.saturating_add(self.size(ty, member.row_major)));
                let signature: Vec<_> =
                    members.iter().map(|it| (&it.name, it.ty.to_string(), it.ty.structure)).collect();
                let structure = FxBuildHasher.hash_one(signature);
                self.roles.insert(id, Role::Struct);
                let mut info = plain(self.name_of((id, WHOLE)), Shape::Struct { members, size });
                info.ty.structure = structure;
                info
            }
            _ => return,
        };
        self.types.insert(id, info);
    }

    /// The letter that starts the name of a vector or sampler of this scalar.
    fn prefix(&self, scalar: u32) -> String {
        self.type_info(scalar).ty.element.chars().take(1).filter(|&letter| letter != 'f').collect()
    }

    fn member(&self, structure: u32, index: u32, ty: u32) -> Member {
        let target = (structure, index);
        Member {
            name: self.name_of(target),
            ty: self.types.get(&ty).map(|info| info.ty.clone()).unwrap_or_default(),
            offset: self.decoration(target, Decoration::Offset).unwrap_or(0),
            row_major: self.has(target, Decoration::RowMajor),
            highp: !self.has(target, Decoration::RelaxedPrecision),
        }
    }

    fn size(&self, ty: u32, row_major: bool) -> u32 {
        let info = self.type_info(ty);
        info.array_size.unwrap_or(match info.shape {
            Shape::Numbers { rows, columns: 1 } => 4 * rows,
            Shape::Numbers { rows, columns } => 16 * if row_major { rows } else { columns },
            Shape::Struct { size, .. } => size.checked_next_multiple_of(16).unwrap_or(u32::MAX),
            _ => 0,
        })
    }
}
