//! Draws a scene with the runtime.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use fofx_format::info::{PassInfo, StageSlots};
use fofx_runtime::{
    Baked, BakedPass, Draw, Effect, Error, Filter, Gpu, Limits, Program, Renderer, Target, TargetFormat, Texture,
    Usage, pixel_projection,
};
use image::RgbaImage;

use crate::art::Picture;
use crate::scene::{Batch, DEPTH, Image, Scene};

const SCENERY_WGSL: &str = include_str!("scenery.wgsl");
const BLACK: [f32; 4] = [0.0, 0.0, 0.0, 1.0];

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

    /// The user's own `MainTex`.
    pub fn given(&self) -> Option<&Texture> {
        self.given.iter().find(|(sampler, _)| sampler == "MainTex").map(|(_, texture)| texture)
    }

    pub fn screen(&self) -> &Texture {
        &self.screen.color
    }

    pub fn draw(&mut self, scene: &Scene, subject: &Effect, disabled_passes: &[u32]) -> Result<(), Error> {
        self.make_room(scene, subject)?;
        let given = self.given().cloned();
        let texture = |image: Image| match image {
            Image::Painted(picture) => self.pictures.get(&picture),
            Image::World => Some(&self.world.color),
            Image::Given => given.as_ref(),
        };
        let mut draw_all = |target: &Target, batches: &[Batch]| {
            let mut canvas = self.renderer.begin(target, Some(BLACK));
            canvas.projection = pixel_projection(scene.size, DEPTH);
            batches.iter().try_for_each(|batch| {
                let others = self.given.iter().filter(|(sampler, _)| batch.is_subject && sampler != "MainTex");
                let own = batch.textures.iter().filter_map(|&(sampler, image)| Some((sampler, texture(image)?)));
                let draw = Draw {
                    textures: &others.map(|(sampler, texture)| (&**sampler, texture)).chain(own).collect::<Vec<_>>(),
                    blocks: &batch.blocks.iter().map(|(name, bytes)| (*name, &bytes[..])).collect::<Vec<_>>(),
                    variant: batch.variant,
                    disabled_passes: if batch.is_subject { disabled_passes } else { &[] },
                    ..Draw::new(batch.geometry())
                };
                canvas.draw(if batch.is_subject { subject } else { &self.scenery }, &draw)
            })
        };
        let drawn = draw_all(&self.world, &scene.world).and_then(|()| draw_all(&self.screen, &scene.screen));
        self.renderer.submit().and(drawn)
    }

    /// Sizes the targets, and paints those of the scene's pictures that will be read.
    fn make_room(&mut self, scene: &Scene, subject: &Effect) -> Result<(), Error> {
        for target in [&mut self.world, &mut self.screen].into_iter().filter(|it| it.color.size() != scene.size) {
            *target = Target::new(&self.gpu, scene.size, TargetFormat::default())?;
        }
        for batch in scene.world.iter().chain(&scene.screen) {
            for &(sampler, image) in &batch.textures {
                if let Image::Painted(picture) = image
                    && let Entry::Vacant(entry) = self.pictures.entry(picture)
                    && (sampler == "MainTex" || subject.program().uses(sampler))
                {
                    entry.insert(upload(&self.gpu, &picture.paint())?);
                }
            }
        }
        Ok(())
    }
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
