//! Feeds a material of our runtime from a scene, as the engine would feed the inputs that have a `from`.

use fofx_authoring::param::Type;
use fofx_runtime::definition::{Group, Material, MaterialDraw};
use fofx_runtime::{Canvas, Draw, Error};

/// A material on show, with its own copy of each group for the user's values.
pub struct Dressed {
    pub material: Material,
    pub time: f32,
    groups: Vec<Group>,
}

impl Dressed {
    pub fn new(material: Material) -> Dressed {
        Dressed { groups: material.groups().to_vec(), material, time: 0.0 }
    }

    pub fn set(&mut self, name: &str, value: &[f32]) -> Result<(), Error> {
        let mut owners = self.groups.iter_mut().filter(|group| group.inputs().iter().any(|input| input.name == name));
        owners.try_for_each(|group| group.set(name, value))
    }

    /// Whether a texture with this name is read: by the input's own name, by its `from`, or as the default for all.
    pub fn reads(&self, sampler: &str) -> bool {
        let mut textures = self.groups.iter().flat_map(Group::inputs).filter(|input| input.ty == Type::Texture);
        textures.any(|input| input.name == sampler || input.from.as_ref().map_or("MainTex", |it| &it.0) == sampler)
    }

    /// Draws what `draw` would draw with an effect for the engine.
    pub fn draw(&self, canvas: &mut Canvas, draw: &Draw) -> Result<(), Error> {
        let texture = |name: &str| draw.textures.iter().find(|(given, _)| *given == name).map(|it| it.1);
        let block = |name: &str| match (draw.blocks.iter().find(|(given, _)| *given == name), name) {
            (Some((_, bytes)), _) => bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect(),
            (None, "ProjBuf") => canvas.projection.to_cols_array().to_vec(),
            (None, "TimeBuf") => [self.time, 0.0, 0.0, 0.0].repeat(2),
            (None, "MainTexBuf") => {
                texture("MainTex").map_or(Vec::new(), |it| fofx_runtime::blocks::texture_size(it.size()).to_vec())
            }
            (None, _) => Vec::new(),
        };
        let mut groups = self.groups.clone();
        for (group, own) in groups.iter_mut().zip(&self.groups) {
            for input in own.inputs() {
                let (source, lanes) = input.from.as_ref().map_or(("MainTex", &[][..]), |it| (&it.0, &it.1));
                if input.ty == Type::Texture {
                    texture(&input.name)
                        .or(texture(source))
                        .map(|it| group.set_texture(&input.name, it))
                        .transpose()?;
                } else if input.from.is_some() {
                    let floats = block(source);
                    let value: Option<Vec<f32>> = lanes.iter().map(|&lane| floats.get(lane).copied()).collect();
                    value.map(|value| group.set(&input.name, &value)).transpose()?;
                }
            }
        }
        let groups: Vec<&Group> = groups.iter().collect();
        let draw = MaterialDraw { variant: draw.variant, ..MaterialDraw::new(draw.geometry.clone(), &groups) };
        canvas.draw_material(&self.material, &draw)
    }
}
