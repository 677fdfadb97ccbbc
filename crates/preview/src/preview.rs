//! An effect on its scene, with the user's settings.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fofx_client::Parameter;
use fofx_runtime::definition::Material;
use fofx_runtime::post::PostStack;
use fofx_runtime::{Baked, Effect, Error, Gpu, Manifest, Program, TargetFormat, Texture, manifest_of, shader_time};
use image::buffer::ConvertBuffer;
use image::{RgbImage, RgbaImage};

use crate::material::Dressed;
use crate::scene::{SceneKind, Subject};
use crate::studio::Studio;
use crate::values::Values;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `None` picks the one that suits the effect.
    pub scene: Option<SceneKind>,
    pub time: Duration,
    pub values: Values,
    /// Passes count from 1.
    pub disabled_passes: Vec<u32>,
}

pub struct Preview {
    pub settings: Settings,
    gpu: Gpu,
    studio: Studio,
    shown: Option<Shown>,
}

pub struct Shown {
    painter: Painter,
    pub subject: Subject,
    pub scene: SceneKind,
    pub parameters: Vec<Parameter>,
}

enum Painter {
    Effect(Effect),
    /// A post stack that only our runtime can draw. One for the engine is an effect like any other.
    Stack(PostStack),
    /// Likewise for a material.
    Material(Dressed),
}

impl Shown {
    pub fn effect(&self) -> Option<&Effect> {
        if let Painter::Effect(effect) = &self.painter { Some(effect) } else { None }
    }

    /// How many passes can be switched off. A stack's depend on each other.
    pub fn passes(&self) -> u32 {
        self.effect().map_or(0, |effect| effect.program().state().passes.len() as u32)
    }

    /// How many script values can be set by index.
    pub fn capacity(&self) -> usize {
        self.effect().map_or(0, |effect| effect.script_values().len())
    }

    fn reads(&self, sampler: &str) -> bool {
        match &self.painter {
            Painter::Effect(effect) => effect.program().uses(sampler),
            Painter::Stack(stack) => sampler == "MainTex" || stack.texture_names().any(|name| name == sampler),
            Painter::Material(material) => material.reads(sampler),
        }
    }
}

impl Preview {
    /// `textures` replace the scene's, by sampler.
    pub fn new(gpu: &Gpu, settings: Settings, textures: &[(String, RgbaImage)]) -> Result<Preview> {
        let most = gpu.device.limits().max_texture_dimension_2d;
        for (sampler, image) in textures {
            let (width, height) = image.dimensions();
            ensure!(
                width.max(height) <= most,
                "the texture for {sampler} is {width} by {height}, and this GPU takes {most} a side"
            );
        }
        Ok(Preview { settings, gpu: gpu.clone(), studio: Studio::new(gpu, textures)?, shown: None })
    }

    pub fn shown(&self) -> Option<&Shown> {
        self.shown.as_ref()
    }

    /// Replaces the effect on show, and picks its scene. After an error the old one stays.
    pub fn show(&mut self, message: &fofx_client::Effect) -> Result<(), Error> {
        let (painter, subject, scene) = match manifest_of(message, &message.path)? {
            Some(Manifest::Stack(_)) => self.load_stack(message)?,
            Some(Manifest::Material(_)) => self.load_material(message)?,
            None => self.load_effect(message)?,
        };
        self.shown = Some(Shown { painter, subject, scene, parameters: message.parameters.clone() });
        Ok(())
    }

    fn load_effect(&self, message: &fofx_client::Effect) -> Result<(Painter, Subject, SceneKind), Error> {
        let baked = Baked::from_feed(message)?;
        let subject = Subject::new(message, &baked);
        let scene = self.scene_for(&subject);
        // Unlike a game, a preview follows an edit that changes the usage.
        let usage = scene.usage(&subject);
        let program = match self.shown.as_ref().and_then(Shown::effect).map(Effect::program) {
            Some(old) if old.usage() == usage && old.path() == baked.path => old.successor(&baked)?,
            _ => Program::new(&self.gpu, &baked, usage)?,
        };
        for batch in self.studio.scene(scene, &subject, 0.0).screen.iter().filter(|batch| batch.is_subject) {
            program.prepare(TargetFormat::default(), batch.variant)?;
        }
        Ok((Painter::Effect(Effect::new(program)), subject, scene))
    }

    fn load_stack(&mut self, message: &fofx_client::Effect) -> Result<(Painter, Subject, SceneKind), Error> {
        let (mut stack, subject) = (PostStack::load(&self.gpu, message, &message.path)?, Subject::runtime_stack());
        // A stack makes its last pass's pipeline as it draws.
        let scene = self.studio.scene(SceneKind::Map, &subject, shader_time(self.settings.time));
        self.studio.draw_stack(&scene, &mut stack, self.settings.time)?;
        Ok((Painter::Stack(stack), subject, SceneKind::Map))
    }

    fn load_material(&self, message: &fofx_client::Effect) -> Result<(Painter, Subject, SceneKind), Error> {
        let material = Material::load(&self.gpu, message, &message.path, TargetFormat::default())?;
        let subject = Subject::runtime_material(material.usage());
        let scene = self.scene_for(&subject);
        Ok((Painter::Material(Dressed::new(material)), subject, scene))
    }

    fn scene_for(&self, subject: &Subject) -> SceneKind {
        self.settings.scene.filter(|scene| scene.suits(subject)).unwrap_or(subject.best_scene)
    }

    /// Fails if a setting names something that the effect on show does not have.
    pub fn check_settings(&self) -> Result<()> {
        let Some(shown) = &self.shown else { return Ok(()) };
        if let Some(scene) = self.settings.scene {
            ensure!(scene == shown.scene, "the effect cannot be drawn on the {scene} scene");
        }
        for pass in &self.settings.disabled_passes {
            let count = shown.passes();
            ensure!((1..=count).contains(pass), "there is no pass {pass} to switch off: the effect has {count}");
        }
        for sampler in self.studio.given_samplers() {
            let is_read = shown.reads(sampler) || sampler == "MainTex" && shown.reads("ModelTex0");
            ensure!(is_read, "a texture was given for `{sampler}`, which the effect does not read");
        }
        self.settings.values.check(&shown.parameters, shown.capacity())
    }

    /// Draws a frame, if there is an effect on show. Equal settings give equal pixels, random values included.
    pub fn draw(&mut self) -> Result<Option<&Texture>, Error> {
        let Settings { time, values, disabled_passes, .. } = &self.settings;
        let Some(Shown { painter, subject, scene, parameters }) = &mut self.shown else { return Ok(None) };
        let scene = self.studio.scene(*scene, subject, shader_time(*time));
        match painter {
            Painter::Effect(effect) => {
                effect.start_frame(*time, &mut fastrand::Rng::with_seed(time.as_micros() as u64));
                values.write(parameters, effect.script_values_mut());
                self.studio.draw(&scene, effect, disabled_passes)?;
            }
            Painter::Stack(stack) => {
                parameters.iter().try_for_each(|parameter| stack.set(&parameter.name, values.of(parameter)))?;
                self.studio.draw_stack(&scene, stack, *time)?;
            }
            Painter::Material(material) => {
                parameters.iter().try_for_each(|parameter| material.set(&parameter.name, values.of(parameter)))?;
                material.time = shader_time(*time);
                self.studio.draw_material(&scene, material)?;
            }
        }
        Ok(Some(self.studio.screen()))
    }

    /// Draws a frame and reads it back. Like a screen, it has no alpha.
    pub fn picture(&mut self) -> Result<RgbImage> {
        let screen = self.draw()?.context("there is no effect to draw")?.clone();
        let [width, height] = screen.size();
        Ok(RgbaImage::from_raw(width, height, screen.read(&self.gpu)?).context("the frame is cut short")?.convert())
    }
}
