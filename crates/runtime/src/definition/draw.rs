//! Draws with a material. A draw that differs from the one before only in its `Instance` group joins that draw call.

use std::ops::Range;
use std::sync::Arc;

use super::{Group, Material};
use crate::renderer::Command;
use crate::{Canvas, Draw, Effect, Error, Geometry, Mesh, Variant, VertexKind};

#[derive(Clone, Debug)]
pub struct MaterialDraw<'a> {
    pub geometry: Geometry<'a>,
    /// In any order. A group that is left out has the material's values.
    pub groups: &'a [&'a Group],
    pub variant: Variant,
    /// Leaves out the implementation's `ShadowPass`.
    pub disable_shadow: bool,
    /// Whether the next draw may join this one's draw call. The pixels are the same either way.
    pub instancing: bool,
}

impl<'a> MaterialDraw<'a> {
    pub fn new(geometry: Geometry<'a>, groups: &'a [&'a Group]) -> MaterialDraw<'a> {
        MaterialDraw { geometry, groups, variant: Variant::default(), disable_shadow: false, instancing: true }
    }
}

/// The last draw call, while further instances can still join it.
pub(crate) struct Run {
    effect: Arc<Effect>,
    geometry: KeptGeometry,
    groups: Vec<Group>,
    variant: Variant,
    disable_shadow: bool,
    /// How many commands the frame had after it. Any other command ends the run.
    commands: usize,
}

enum KeptGeometry {
    Streamed(VertexKind, Vec<u8>, Vec<u32>),
    Mesh(Mesh, Range<u32>),
}

impl Canvas<'_> {
    pub fn draw_material(&mut self, material: &Material, draw: &MaterialDraw) -> Result<(), Error> {
        let frame = &mut self.renderer.frame;
        let open = self.run.as_ref().filter(|run| run.commands == frame.commands.len());
        if let Some(instance) = open.and_then(|run| run.instance_of(material, draw))
            && let Some(Command::Draw { instances, .. }) = frame.commands.last_mut()
        {
            frame.instances.bytes.extend_from_slice(instance.bytes());
            *instances += 1;
            return Ok(());
        }

        let program = material.effect.program();
        if let Some(stray) = draw.groups.iter().find(|given| !material.groups.iter().any(|own| own.fits(given))) {
            return Err(Error::WrongGroup { path: program.path().to_owned(), group: stray.name().to_owned() });
        }
        let mut plain =
            Draw { variant: draw.variant, disable_shadow: draw.disable_shadow, ..Draw::new(draw.geometry.clone()) };
        let (mut blocks, mut textures) = (Vec::new(), Vec::new());
        for own in &material.groups {
            let group = draw.groups.iter().copied().find(|given| own.fits(given)).unwrap_or(own);
            match group.shape.is_instance {
                true => plain.instances = group.bytes(),
                false => blocks.push((group.shape.block.as_str(), group.bytes())),
            }
            let set = group.shape.samplers.iter().zip(&group.textures);
            textures.extend(set.filter_map(|(name, texture)| Some((name.as_str(), texture.as_ref()?))));
        }
        let before = frame.commands.len();
        self.run = None;
        self.draw(&material.effect, &Draw { blocks: &blocks, textures: &textures, ..plain })?;

        // Instances of several passes would be drawn pass by pass, which is another order than draw by draw.
        let commands = &self.renderer.frame.commands;
        let is_one_call = || commands[before..].iter().filter(|it| matches!(it, Command::Draw { .. })).count() == 1;
        if draw.instancing && !plain.instances.is_empty() && is_one_call() {
            self.run = Some(Run::new(material, draw, commands.len()));
        }
        Ok(())
    }
}

impl Run {
    fn new(material: &Material, draw: &MaterialDraw, commands: usize) -> Run {
        Run {
            effect: material.effect.clone(),
            geometry: match draw.geometry {
                Geometry::Streamed { kind, vertices, indices } => {
                    KeptGeometry::Streamed(kind, vertices.to_vec(), indices.to_vec())
                }
                Geometry::Mesh { mesh, ref indices } => KeptGeometry::Mesh(mesh.clone(), indices.clone()),
            },
            groups: draw.groups.iter().map(|&group| group.clone()).collect(),
            variant: draw.variant,
            disable_shadow: draw.disable_shadow,
            commands,
        }
    }

    /// The draw's `Instance` group, if the draw differs from this run in nothing else.
    fn instance_of<'a>(&self, material: &'a Material, draw: &MaterialDraw<'a>) -> Option<&'a Group> {
        let has_same_geometry = match (&self.geometry, &draw.geometry) {
            (KeptGeometry::Mesh(kept, range), Geometry::Mesh { mesh, indices }) => kept == *mesh && range == indices,
            (KeptGeometry::Streamed(kept, bytes, order), Geometry::Streamed { kind, vertices, indices }) => {
                kept == kind && bytes == vertices && order == indices
            }
            _ => false,
        };
        let is_shared =
            |(kept, given): (&Group, &&Group)| kept.fits(given) && (kept.shape.is_instance || kept.holds_same(given));
        let joins = Arc::ptr_eq(&self.effect, &material.effect)
            && has_same_geometry
            && (self.variant, self.disable_shadow) == (draw.variant, draw.disable_shadow)
            && self.groups.len() == draw.groups.len()
            && self.groups.iter().zip(draw.groups).all(is_shared);
        draw.groups.iter().copied().chain(&material.groups).find(|group| joins && group.shape.is_instance)
    }
}
