//! Draws a post stack with `Target = Runtime`: the passes that its chunks own, on float targets, then the fused pass.
//!
//! A stack for the engine is an ordinary [`Effect`], and needs none of this.

mod frame;

use std::collections::HashMap;

use fofx_authoring::manifest::{LIMITS, Manifest, POST_BLOCK, PostInput, StackManifest};
use fofx_authoring::param::Live;
use glam::Mat4;

pub use frame::PostFrame;

use crate::generated::{self, check_length, find, invalid};
use crate::{
    Draw, Effect, Error, Geometry, Gpu, Program, QUAD_INDICES, Renderer, Source, Target, TargetFormat, Texture, Usage,
    Variant, Vertex2D,
};

/// The format of a pass's output, and a good one for the scene: light above 1.0 survives in it.
pub const FLOAT_COLOR: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

const PASS_FORMAT: TargetFormat = TargetFormat { color: FLOAT_COLOR, depth: None };

#[derive(Debug)]
pub struct PostStack {
    gpu: Gpu,
    path: String,
    manifest: StackManifest,
    /// One for each pass.
    effects: Vec<Effect>,
    /// One for each pass but the last.
    outputs: Vec<PassOutput>,
    scene_size: [u32; 2],
    /// What the game has set, by name, so that it outlives a reload that moves parameters.
    values: HashMap<String, Vec<f32>>,
    textures: HashMap<String, Texture>,
    previous_view_projection: Option<Mat4>,
}

#[derive(Debug)]
struct PassOutput {
    current: Target,
    /// The frame before's, if some pass reads that.
    previous: Option<Target>,
}

impl PostStack {
    pub fn load(gpu: &Gpu, source: &(impl Source + ?Sized), path: &str) -> Result<PostStack, Error> {
        PostStack::following(None, gpu, source, path)
    }

    /// Makes the pipelines of the chunks' own passes, and those that `earlier` has for a pass of the same name.
    fn following(
        earlier: Option<&PostStack>,
        gpu: &Gpu,
        source: &(impl Source + ?Sized),
        path: &str,
    ) -> Result<PostStack, Error> {
        let (Some(Manifest::Stack(manifest)), baked) = generated::load(source, path)? else {
            return Err(invalid(path, "it is not a post stack with `Target = Runtime`"));
        };
        if !is_consistent(&manifest) {
            return Err(invalid(path, "its manifest contradicts itself"));
        }
        let effect = |pass: usize| {
            let part = generated::part(&baked, pass..pass + 1)?;
            let program = match earlier.and_then(|stack| stack.program(&manifest.passes[pass].name)) {
                Some(earlier) => earlier.successor(&part)?,
                None => Program::new(gpu, &part, Usage::QuadSprite)?,
            };
            if pass + 1 < manifest.passes.len() {
                program.prepare(PASS_FORMAT, Variant::default())?;
            }
            Ok(Effect::new(program))
        };
        Ok(PostStack {
            gpu: gpu.clone(),
            path: path.to_owned(),
            effects: (0..manifest.passes.len()).map(effect).collect::<Result<_, Error>>()?,
            manifest,
            outputs: Vec::new(),
            scene_size: [0; 2],
            values: HashMap::new(),
            textures: HashMap::new(),
            previous_view_projection: None,
        })
    }

    /// Takes a new version, and keeps the values and textures that were set. Its pipelines are made first, for every
    /// kind of output that this version has drawn to. After an error nothing has changed.
    pub fn reload(&mut self, source: &(impl Source + ?Sized)) -> Result<(), Error> {
        let next = PostStack::following(Some(self), &self.gpu, source, &self.path)?;
        *self = PostStack {
            values: std::mem::take(&mut self.values),
            textures: std::mem::take(&mut self.textures),
            ..next
        };
        Ok(())
    }

    pub fn parameters(&self) -> &[Live] {
        &self.manifest.parameters
    }

    /// Whether the scene should hold linear light, rather than gamma-encoded colours.
    pub fn wants_linear_scene(&self) -> bool {
        self.manifest.linear_scene
    }

    /// The names of the textures that the game may set, such as `colorLut.Texture`.
    pub fn texture_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.inputs().filter_map(|input| if let PostInput::Texture(name) = input { Some(name.as_str()) } else { None })
    }

    /// Sets a live parameter, such as `bloom.Intensity`, to `value` itself rather than to a difference.
    pub fn set(&mut self, name: &str, value: &[f32]) -> Result<(), Error> {
        let live = find("live parameter", name, self.parameters().iter().map(|live| live.name.as_str()))?;
        check_length(name, self.parameters()[live].value.len(), value)?;
        self.values.insert(name.to_owned(), value.to_vec());
        Ok(())
    }

    /// Until it is set, a texture reads as the magenta placeholder.
    pub fn set_texture(&mut self, name: &str, texture: &Texture) -> Result<(), Error> {
        find("texture", name, self.texture_names())?;
        self.textures.insert(name.to_owned(), texture.clone());
        Ok(())
    }

    /// Records one frame's passes, from `scene` to `output`. Nothing reaches the GPU before [`Renderer::submit`].
    pub fn draw(
        &mut self,
        renderer: &mut Renderer,
        scene: &Target,
        output: &Target,
        frame: &PostFrame,
    ) -> Result<(), Error> {
        if scene.depth.is_none() && self.inputs().any(|input| *input == PostInput::Depth) {
            return Err(Error::NoDepth { path: self.path.clone() });
        }
        self.fit_outputs(scene.color.size())?;
        for output in &mut self.outputs {
            if let Some(previous) = &mut output.previous {
                std::mem::swap(&mut output.current, previous);
            }
        }
        let view_projection = frame.projection * frame.view;
        let previous = self.previous_view_projection.replace(view_projection).unwrap_or(view_projection);
        let block = frame.block(previous, &self.script_values());
        let blocks = [(POST_BLOCK, bytemuck::cast_slice(&block))];
        for (index, (pass, effect)) in self.manifest.passes.iter().zip(&self.effects).enumerate() {
            let inputs =
                pass.inputs.iter().filter_map(|(name, input)| Some((name.as_str(), self.texture(input, scene)?)));
            let textures: Vec<_> = inputs.collect();
            let target = self.outputs.get(index).map_or(output, |own| &own.current);
            let [width, height] = target.color.size().map(|side| side as f32);
            let corners = Vertex2D::quad([0.0, 0.0, width, height], [0.0, 0.0, 1.0, 1.0], [255; 4]);
            let draw =
                Draw { textures: &textures, blocks: &blocks, ..Draw::new(Geometry::new(&corners, &QUAD_INDICES)) };
            renderer.begin(target, None).draw(effect, &draw)?;
        }
        Ok(())
    }

    fn program(&self, pass: &str) -> Option<&Program> {
        self.manifest.passes.iter().position(|it| it.name == pass).map(|index| self.effects[index].program())
    }

    fn inputs(&self) -> impl Iterator<Item = &PostInput> + Clone {
        self.manifest.passes.iter().flat_map(|pass| &pass.inputs).map(|(_, input)| input)
    }

    fn texture<'a>(&'a self, input: &PostInput, scene: &'a Target) -> Option<&'a Texture> {
        match input {
            PostInput::Scene => Some(&scene.color),
            PostInput::Depth => scene.depth.as_ref(),
            PostInput::Pass(pass) => Some(&self.outputs[*pass].current.color),
            PostInput::Previous(pass) => self.outputs[*pass].previous.as_ref().map(|previous| &previous.color),
            PostInput::Texture(name) => self.textures.get(name),
        }
    }

    fn script_values(&self) -> Vec<f32> {
        let mut differences = vec![0.0; LIMITS.script_values as usize];
        for live in self.parameters() {
            let Some(set) = self.values.get(&live.name).filter(|set| set.len() == live.value.len()) else { continue };
            for (lane, (value, authored)) in set.iter().zip(&live.value).enumerate() {
                differences[live.offset as usize + lane] = value - authored;
            }
        }
        differences
    }

    /// A new size also clears the history.
    fn fit_outputs(&mut self, scene_size: [u32; 2]) -> Result<(), Error> {
        if self.scene_size == scene_size {
            return Ok(());
        }
        let own = &self.manifest.passes[..self.manifest.passes.len() - 1];
        let outputs = own.iter().enumerate().map(|(index, pass)| {
            let size = scene_size.map(|side| ((side as f32 * pass.scale).round() as u32).max(1));
            let target = || Target::new(&self.gpu, size, PASS_FORMAT);
            let has_history = self.inputs().any(|input| *input == PostInput::Previous(index));
            Ok(PassOutput { current: target()?, previous: has_history.then(target).transpose()? })
        });
        self.outputs = outputs.collect::<Result<_, Error>>()?;
        self.scene_size = scene_size;
        Ok(())
    }
}

/// Whether every pass that is read has an output, and every parameter lies within `PostBuf`.
fn is_consistent(manifest: &StackManifest) -> bool {
    let Some((_fused, own)) = manifest.passes.split_last() else { return false };
    let has_output = |(_, input): &(String, PostInput)| match input {
        PostInput::Pass(pass) | PostInput::Previous(pass) => *pass < own.len(),
        PostInput::Scene | PostInput::Depth | PostInput::Texture(_) => true,
    };
    let fits = |live: &Live| live.offset as usize + live.value.len() <= LIMITS.script_values as usize;
    manifest.passes.iter().flat_map(|pass| &pass.inputs).all(has_output) && manifest.parameters.iter().all(fits)
}
