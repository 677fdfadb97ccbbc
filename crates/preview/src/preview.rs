//! An effect on its scene, with the user's settings.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fofx_client::Parameter;
use fofx_runtime::{Baked, Effect, Gpu, Program, TargetFormat, Texture, Usage};
use image::buffer::ConvertBuffer;
use image::{RgbImage, RgbaImage};

use crate::scene::{Scene, SceneKind, Setting, Subject};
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
    pub effect: Effect,
    pub subject: Subject,
    pub scene: SceneKind,
    pub parameters: Vec<Parameter>,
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
    pub fn show(&mut self, message: &fofx_client::Effect) -> Result<(), fofx_runtime::Error> {
        let baked = Baked::from_feed(message)?;
        let subject = Subject::new(&baked, message.usage.parse().unwrap_or(Usage::QuadSprite));
        let scene = self.settings.scene.filter(|scene| scene.suits(&subject)).unwrap_or(subject.best_scene);
        // Unlike a game, a preview follows an edit that changes the usage.
        let usage = scene.usage(&subject);
        let program = match self.shown.as_ref().map(|shown| shown.effect.program()) {
            Some(old) if old.usage() == usage => old.successor(&baked)?,
            _ => Program::new(&self.gpu, &baked, usage)?,
        };
        for batch in self.scene(scene, &subject, 0.0).screen.iter().filter(|batch| batch.is_subject) {
            program.prepare(TargetFormat::default(), batch.variant)?;
        }
        self.shown =
            Some(Shown { effect: Effect::new(program), subject, scene, parameters: message.parameters.clone() });
        Ok(())
    }

    /// Fails if a setting names something that the effect on show does not have.
    pub fn check_settings(&self) -> Result<()> {
        let Some(shown) = &self.shown else { return Ok(()) };
        if let Some(scene) = self.settings.scene {
            ensure!(scene == shown.scene, "the effect's vertex inputs do not fit the {scene} scene");
        }
        let passes = 1..=shown.effect.program().state().passes.len() as u32;
        for pass in &self.settings.disabled_passes {
            ensure!(passes.contains(pass), "there is no pass {pass}: the effect has {}", passes.end());
        }
        self.settings.values.check(&shown.parameters, shown.effect.script_values().len())
    }

    /// Draws a frame, if there is an effect on show. Equal settings give equal pixels, random values included.
    pub fn draw(&mut self) -> Result<Option<&Texture>, fofx_runtime::Error> {
        let Settings { time, values, .. } = &self.settings;
        if let Some(Shown { effect, parameters, .. }) = &mut self.shown {
            effect.start_frame(*time, &mut fastrand::Rng::with_seed(time.as_micros() as u64));
            values.write(parameters, effect.script_values_mut());
        }
        let Some(shown) = &self.shown else { return Ok(None) };
        let scene = self.scene(shown.scene, &shown.subject, shown.effect.time());
        self.studio.draw(&scene, &shown.effect, &self.settings.disabled_passes)?;
        Ok(Some(self.studio.screen()))
    }

    /// Draws a frame and reads it back. Like a screen, it has no alpha.
    pub fn picture(&mut self) -> Result<RgbImage> {
        let screen = self.draw()?.context("there is no effect to draw")?.clone();
        let [width, height] = screen.size();
        Ok(RgbaImage::from_raw(width, height, screen.read(&self.gpu)?).context("the frame is cut short")?.convert())
    }

    fn scene(&self, kind: SceneKind, subject: &Subject, time: f32) -> Scene {
        kind.scene(Setting { subject, time, given: self.studio.given().map(Texture::size) })
    }
}
