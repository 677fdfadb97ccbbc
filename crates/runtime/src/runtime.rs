//! The cache of loaded effects, their clock, and hot reload.

use std::collections::HashMap;
use std::time::Duration;

use fofx_client::{Client, Event};
use fofx_format::{Limits, Usage};

use crate::baked::limits_of;
use crate::script::Assignments;
use crate::{Baked, Effect, Error, Gpu, Program, Source, TargetFormat, Variant};

#[derive(Clone, Copy, Debug, Default)]
pub struct Config {
    /// What the effects were baked for. The feed states its own, which then replace these.
    pub limits: Limits,
    /// What the game mostly draws to. Loading makes the pipelines for it; those for another are made when first drawn.
    pub format: TargetFormat,
    /// Makes `RandomValueBuf` repeat from run to run.
    pub seed: Option<u64>,
}

/// Names an effect for as long as its [`Runtime`] lives, across every hot swap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EffectId(usize);

pub struct Runtime {
    gpu: Gpu,
    pub(crate) config: Config,
    source: Box<dyn Source + Send + Sync>,
    /// The newest version of each effect that the feed has sent. These come before `source`.
    fed: HashMap<String, fofx_client::Effect>,
    ids: HashMap<String, EffectId>,
    effects: Vec<Effect>,
    epoch: Option<Duration>,
    random: fastrand::Rng,
    pub(crate) assignments: Assignments,
}

impl Runtime {
    /// To load from the feed alone, pass `Folders::default()`.
    pub fn new(gpu: &Gpu, config: Config, source: impl Source + Send + Sync + 'static) -> Runtime {
        Runtime {
            gpu: gpu.clone(),
            config,
            source: Box::new(source),
            fed: HashMap::new(),
            ids: HashMap::new(),
            effects: Vec::new(),
            epoch: None,
            random: config.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed),
            assignments: Assignments::default(),
        }
    }

    /// The cache is keyed by path alone, so the first load that succeeds fixes the usage.
    pub fn load_effect(&mut self, usage: Usage, path: &str) -> Result<EffectId, Error> {
        if let Some(&id) = self.ids.get(path) {
            return Ok(id);
        }
        if usage == Usage::Model && !self.config.limits.enable_3d {
            return Err(Error::ModelsAreOff { path: path.to_owned() });
        }
        let program = Program::new(&self.gpu, &self.read(path)?, usage)?;
        program.prepare(self.config.format, Variant::default())?;
        let id = EffectId(self.effects.len());
        self.effects.push(Effect::new(program));
        self.ids.insert(path.to_owned(), id);
        Ok(id)
    }

    pub fn effect(&self, id: EffectId) -> &Effect {
        &self.effects[id.0]
    }

    pub fn effect_mut(&mut self, id: EffectId) -> &mut Effect {
        &mut self.effects[id.0]
    }

    /// Call it once a frame, before drawing. `now` is any steady clock: shader time starts at the first call in which
    /// a loaded effect reads `TimeBuf`.
    pub fn update(&mut self, now: Duration) {
        if self.epoch.is_none() && self.effects.iter().any(|effect| effect.program().uses("TimeBuf")) {
            self.epoch = Some(now);
        }
        let elapsed = now.saturating_sub(self.epoch.unwrap_or(now));
        self.effects.iter_mut().for_each(|effect| effect.start_frame(elapsed, &mut self.random));
    }

    /// Reads a loaded effect again and swaps it in. Returns whether it was loaded. After an error, the old one draws on.
    pub fn reload(&mut self, path: &str) -> Result<bool, Error> {
        let Some(&id) = self.ids.get(path) else { return Ok(false) };
        let baked = self.read(path)?;
        self.effect_mut(id).swap(&baked).map(|()| true)
    }

    /// Takes in an effect from the feed, and [reloads](Runtime::reload) it. One that is not loaded is kept for later.
    pub fn receive(&mut self, message: fofx_client::Effect) -> Result<bool, Error> {
        let path = message.path.clone();
        self.config.limits = limits_of(&message).unwrap_or(self.config.limits);
        self.fed.insert(path.clone(), message);
        self.reload(&path)
    }

    /// Applies one event of a client that asked for `wgsl`, and tells the daemon what became of it. Call it between
    /// frames for each event that [`Client::poll`] gives. An effect that failed or was removed draws on as it was.
    pub fn apply(&mut self, client: &Client, event: &Event) -> Result<(), Error> {
        match event {
            Event::Effect(message) => {
                let outcome = self.receive(message.clone()).map(drop);
                let fault = outcome.as_ref().err().map(Error::to_string);
                client.report(&message.path, message.generation, fault.as_deref().map_or(Ok(()), Err));
                return outcome;
            }
            Event::Removed(removed) => _ = self.fed.remove(&removed.path),
            _ => {}
        }
        Ok(())
    }

    fn read(&self, path: &str) -> Result<Baked, Error> {
        match self.fed.get(path) {
            Some(message) => Baked::load(message, path, self.config.limits),
            None => Baked::load(&*self.source, path, self.config.limits),
        }
    }
}
