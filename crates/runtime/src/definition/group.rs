//! The values of one group of a contract's inputs.

use std::sync::Arc;

use fofx_authoring::manifest::{GroupLayout, InputLayout};
use fofx_authoring::param::Type;

use crate::generated::{check_length, find};
use crate::{Error, Texture};

/// One buffer, and its textures. It serves every material of its definition. A draw keeps the values that it saw.
#[derive(Clone, Debug)]
pub struct Group {
    pub(super) shape: Arc<Shape>,
    pub(super) floats: Vec<f32>,
    /// One for each of `shape.samplers`.
    pub(super) textures: Vec<Option<Texture>>,
}

/// A layout, with the names that the shaders know its parts by.
#[derive(Debug)]
pub(super) struct Shape {
    pub layout: GroupLayout,
    pub block: String,
    pub samplers: Vec<String>,
    pub is_instance: bool,
}

impl Group {
    /// `None` if the layout contradicts itself.
    pub(super) fn new(layout: GroupLayout) -> Option<Group> {
        let mut floats = vec![0.0; layout.floats];
        for input in &layout.inputs {
            floats.get_mut(input.offset..)?.get_mut(..input.value.len())?.copy_from_slice(&input.value);
        }
        let samplers: Vec<_> = textures_of(&layout).map(InputLayout::variable).collect();
        let textures = vec![None; samplers.len()];
        let shape = Shape { block: layout.block(), samplers, is_instance: layout.is_instance(), layout };
        Some(Group { shape: Arc::new(shape), floats, textures })
    }

    pub fn name(&self) -> &str {
        &self.shape.layout.name
    }

    /// Each input's name and type, and the material's value for it.
    pub fn inputs(&self) -> &[InputLayout] {
        &self.shape.layout.inputs
    }

    /// `value` has one number for each component. A matrix goes by columns, and a `bool` is 0 or 1.
    pub fn set(&mut self, name: &str, value: &[f32]) -> Result<(), Error> {
        let inputs = &self.shape.layout.inputs;
        let input = &inputs[find("input", name, inputs.iter().map(|input| input.name.as_str()))?];
        check_length(name, input.value.len(), value)?;
        self.floats[input.offset..][..value.len()].copy_from_slice(value);
        Ok(())
    }

    /// Until it is set, a texture reads as the magenta placeholder.
    pub fn set_texture(&mut self, name: &str, texture: &Texture) -> Result<(), Error> {
        let position = find("texture", name, textures_of(&self.shape.layout).map(|input| input.name.as_str()))?;
        self.textures[position] = Some(texture.clone());
        Ok(())
    }

    /// Whether the two can take each other's place.
    pub(super) fn fits(&self, other: &Group) -> bool {
        fn members(group: &Group) -> impl Iterator<Item = (&str, Type, usize)> {
            group.inputs().iter().map(|input| (input.name.as_str(), input.ty, input.offset))
        }
        Arc::ptr_eq(&self.shape, &other.shape) || (self.name() == other.name() && members(self).eq(members(other)))
    }

    /// Whether the two hold the same, bit for bit.
    pub(super) fn holds_same(&self, other: &Group) -> bool {
        let identity = |texture: &Option<Texture>| texture.as_ref().map(|texture| texture.0.id);
        self.bytes() == other.bytes() && self.textures.iter().map(identity).eq(other.textures.iter().map(identity))
    }

    pub(super) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.floats)
    }
}

fn textures_of(layout: &GroupLayout) -> impl Iterator<Item = &InputLayout> + Clone {
    layout.inputs.iter().filter(|input| input.ty == Type::Texture)
}
