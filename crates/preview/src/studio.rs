//! Draws a scene with the runtime.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use fofx_format::info::{PassInfo, StageSlots};
use fofx_runtime::post::{PostFrame, PostStack};
use fofx_runtime::{
    Baked, BakedPass, Canvas, Draw, Effect, Error, Filter, Gpu, Limits, Program, Renderer, Target, TargetFormat,
    Texture, Usage, pixel_projection,
};
use glam::{Mat4, vec3};
use image::RgbaImage;

use crate::art::Picture;
use crate::material::Dressed;
use crate::scene::{DEPTH, FOCUS_Z, Image, Scene, SceneKind, Setting, Subject};

const SCENERY_WGSL: &str = include_str!("scenery.wgsl");
const BLACK: [f32; 4] = [0.0, 0.0, 0.0, 1.0];
/// How far a post stack finds the middle of the map: where `dof` is sharp by default.
const FOCUS_DISTANCE: f32 = 100.0;

pub struct Studio {
    gpu: Gpu,
    renderer: Renderer,
    scenery: Effect,
    pictures: HashMap<Picture, Texture>,
    /// The user's textures, by sampler.
    given: Vec<(String, Texture)>,
    world: Target,
    screen: Target,
}

impl Studio {
    pub fn new(gpu: &Gpu, given: &[(String, RgbaImage)]) -> Result<Studio, Error> {
        let given = given.iter().map(|(sampler, image)| Ok((sampler.clone(), upload(gpu, image)?)));
        let target = || Target::new(gpu, crate::art::SIZE, TargetFormat::default());
        Ok(Studio {
            gpu: gpu.clone(),
            renderer: Renderer::new(gpu),
            scenery: Effect::new(Program::new(gpu, &scenery(), Usage::QuadSprite)?),
            pictures: HashMap::new(),
            given: given.collect::<Result<_, Error>>()?,
            world: target()?,
            screen: target()?,
        })
    }

    pub fn given_samplers(&self) -> impl Iterator<Item = &str> {
        self.given.iter().map(|(sampler, _)| sampler.as_str())
    }

    pub fn screen(&self) -> &Texture {
        &self.screen.color
    }

    pub fn scene(&self, kind: SceneKind, subject: &Subject, time: f32) -> Scene {
        kind.scene(Setting { subject, time, given: given_for(&self.given, "MainTex").map(Texture::size) })
    }

    pub fn draw(&mut self, scene: &Scene, subject: &Effect, disabled_passes: &[u32]) -> Result<(), Error> {
        let paint = |canvas: &mut Canvas, draw: Draw| canvas.draw(subject, &Draw { disabled_passes, ..draw });
        let drawn = self.record(scene, |sampler| subject.program().uses(sampler), paint);
        self.renderer.submit().and(drawn)
    }

    pub fn draw_material(&mut self, scene: &Scene, subject: &Dressed) -> Result<(), Error> {
        let drawn = self.record(scene, |sampler| subject.reads(sampler), |canvas, draw| subject.draw(canvas, &draw));
        self.renderer.submit().and(drawn)
    }

    /// Draws the scene's world, and then the stack from there to the screen.
    pub fn draw_stack(&mut self, scene: &Scene, stack: &mut PostStack, elapsed: Duration) -> Result<(), Error> {
        let drawn = self.record(scene, |_| false, |_, _| Ok(()));
        self.renderer.submit().and(drawn)?;
        let mut world = self.world.clone();
        if stack.wants_linear_scene() {
            world.color = self.world_as_linear_light()?;
        }
        let names: Vec<String> = stack.texture_names().map(str::to_owned).collect();
        for (sampler, texture) in self.given.iter().filter(|(sampler, _)| names.contains(sampler)) {
            stack.set_texture(sampler, texture)?;
        }
        let view = Mat4::from_scale(vec3(1.0, 1.0, FOCUS_DISTANCE / -FOCUS_Z));
        let projection = pixel_projection(scene.size, DEPTH) * view.inverse();
        let frame = PostFrame { elapsed, view, projection, ..PostFrame::default() };
        let drawn = stack.draw(&mut self.renderer, &world, &self.screen, &frame);
        self.renderer.submit().and(drawn)
    }

    /// A copy in a format that is decoded when it is sampled.
    fn world_as_linear_light(&self) -> Result<Texture, Error> {
        let world = &self.world.color;
        let copy = Texture::new(&self.gpu, world.size(), wgpu::TextureFormat::Rgba8UnormSrgb, Filter::Linear)?;
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_texture(world.raw().as_image_copy(), copy.raw().as_image_copy(), world.raw().size());
        self.gpu.queue.submit([encoder.finish()]);
        Ok(copy)
    }

    /// Draws the scenery, and hands the subject's draws to `paint`.
    fn record(
        &mut self,
        scene: &Scene,
        is_read: impl Fn(&str) -> bool,
        paint: impl Fn(&mut Canvas, Draw) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.make_room(scene, is_read)?;
        let texture = |image: Image| match image {
            Image::Painted(picture) => self.pictures.get(&picture),
            Image::World => Some(&self.world.color),
            Image::Given => given_for(&self.given, "MainTex"),
        };
        for (target, batches) in [(&self.world, &scene.world), (&self.screen, &scene.screen)] {
            let mut canvas = self.renderer.begin(target, Some(BLACK));
            canvas.projection = pixel_projection(scene.size, DEPTH);
            for batch in batches {
                let others = self.given.iter().filter(|(sampler, _)| sampler != "MainTex");
                let own = batch.textures.iter().filter_map(|&(sampler, image)| Some((sampler, texture(image)?)));
                let draw = Draw {
                    textures: &others.map(|(sampler, texture)| (&**sampler, texture)).chain(own).collect::<Vec<_>>(),
                    blocks: &batch.blocks.iter().map(|(name, bytes)| (*name, &bytes[..])).collect::<Vec<_>>(),
                    variant: batch.variant,
                    ..Draw::new(batch.geometry())
                };
                if batch.is_subject { paint(&mut canvas, draw) } else { canvas.draw(&self.scenery, &draw) }?;
            }
        }
        Ok(())
    }

    /// Sizes the targets, and paints those of the scene's pictures that will be read.
    fn make_room(&mut self, scene: &Scene, is_read: impl Fn(&str) -> bool) -> Result<(), Error> {
        for target in [&mut self.world, &mut self.screen].into_iter().filter(|it| it.color.size() != scene.size) {
            *target = Target::new(&self.gpu, scene.size, TargetFormat::default())?;
        }
        for &(sampler, image) in scene.world.iter().chain(&scene.screen).flat_map(|batch| &batch.textures) {
            if let Image::Painted(picture) = image
                && let Entry::Vacant(entry) = self.pictures.entry(picture)
                && (sampler == "MainTex" || is_read(sampler))
            {
                entry.insert(upload(&self.gpu, &picture.paint())?);
            }
        }
        Ok(())
    }
}

fn given_for<'a>(given: &'a [(String, Texture)], sampler: &str) -> Option<&'a Texture> {
    given.iter().find(|(name, _)| name == sampler).map(|(_, texture)| texture)
}

fn upload(gpu: &Gpu, image: &RgbaImage) -> Result<Texture, Error> {
    Texture::from_rgba(gpu, image.dimensions().into(), image, Filter::Linear)
}

fn scenery() -> Baked {
    let limits = Limits::default();
    let info = PassInfo {
        bindings: Vec::new(),
        vertex: StageSlots { blocks: vec!["ProjBuf".to_owned()], samplers: Vec::new() },
        fragment: StageSlots { blocks: Vec::new(), samplers: vec!["MainTex".to_owned()] },
    };
    Baked {
        path: "scenery".to_owned(),
        state: fofx_format::Effect::parse("[Effect]\nDepthFunc = LessEqual\n", &limits).state,
        passes: vec![BakedPass { info, vertex: SCENERY_WGSL.to_owned(), fragment: SCENERY_WGSL.to_owned() }],
        limits,
    }
}
