//! An effect as a client sees it: in the client's own flavors, whatever else is still being built.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};
use fofx_format::diagnostic::closest;
use fofx_format::{Effect, FlavorSet};

use super::effects::Phase;
use super::generated::Product;
use super::{EffectId, Session};
use crate::graph::{Bundle, Outcome, Source, SourceInput};
use crate::report::Report;

#[derive(Clone, Default)]
pub struct View {
    /// The newest version that bakes, unless the client is known to have it or a later one.
    pub good: Option<Bundle>,
    /// The faults of the newest text, if it has errors.
    pub failure: Option<Arc<[Report]>>,
}

impl Session {
    /// The resource paths of all effects.
    pub fn resources(&self) -> impl Iterator<Item = &Arc<str>> {
        self.effects.keys().map(|id| &id.resource)
    }

    /// The effect that the game's client would load from a resource path: that of the last pack that it mounts.
    pub fn served(&self, resource: &Arc<str>) -> Option<EffectId> {
        let mut packs = self.project().packs.iter().rev().filter(|pack| pack.for_client);
        packs.find_map(|pack| self.ids_at(resource).find(|id| *id.pack == pack.name)).cloned()
    }

    /// `None` while workers are on it: its resource path is among [`Session::take_touched`] when it is worth asking again.
    /// `held` is the generation at which the client got the version that it has.
    pub fn view(&mut self, id: &EffectId, flavors: FlavorSet, held: Option<u64>) -> Option<View> {
        self.finish_draft(id).map_err(|tasks| self.request(id, tasks)).ok()?;
        let flavors = self.effects[id].narrow(flavors);
        let asked = self.ask(id, self.effects[id].source, flavors)?;
        let entry = &self.effects[id];
        let failure = match asked {
            Ok(bundle) => {
                let slower_failure = (entry.phase == Phase::Failed).then(|| entry.locate(&entry.reports));
                let parameters = entry.product.iter().flat_map(Product::parameters).cloned().collect();
                let bundle = Bundle { warnings: entry.locate(&bundle.warnings), parameters, ..bundle };
                return Some(View { good: Some(bundle), failure: slower_failure });
            }
            Err(reports) => Some(entry.locate(&reports)),
        };
        let entry = self.effects.get_mut(id)?;
        // The last good version is looked up when the effect is found to fail.
        if entry.last_good.is_none() && matches!(entry.phase, Phase::Queued | Phase::Building) {
            return None;
        }
        let current = entry.input();
        let parameters = entry.product.iter().flat_map(|product| &product.good_parameters).cloned().collect();
        let Some(last_good) = entry.last_good.as_mut().filter(|it| held.is_none_or(|held| held < it.generation)) else {
            return Some(View { good: None, failure });
        };
        let input = SourceInput { content: Ok(last_good.content.clone()), ..current };
        let source = *last_good.source.get_or_insert_with(|| self.graph.add_source(input.clone()));
        self.graph.set_source(source, input);
        Some(View { good: self.ask(id, source, flavors)?.ok().map(|bundle| Bundle { parameters, ..bundle }), failure })
    }

    fn ask(&mut self, id: &EffectId, source: Source, flavors: FlavorSet) -> Option<Result<Bundle, Arc<[Report]>>> {
        match self.graph.outcome(source, flavors) {
            Outcome::Baked(bundle) => Some(Ok(bundle)),
            Outcome::Failed(reports) => Some(Err(reports)),
            Outcome::Pending(tasks) => {
                self.request_for_client(id, tasks, flavors);
                None
            }
        }
    }

    /// Where the effect's source copy is written, if it is.
    pub fn output_of(&self, id: &EffectId) -> Option<PathBuf> {
        let entry = &self.effects[id];
        let (folder, path) = crate::publish::locate(&self.project().out, &entry.output_path);
        entry.is_written(self.flavors()).then(|| folder.join(path))
    }

    /// The effect's source file as messages name it, and its model.
    pub fn parsed(&self, id: &EffectId) -> (&str, &Effect) {
        let entry = &self.effects[id];
        (&entry.file.name, self.graph.effect(entry.source))
    }

    /// The effect that a command line means: by the path of its source, its resource path, or its path in the output.
    pub fn find(&self, argument: &str, as_file: &Path) -> Result<EffectId> {
        let spelt: Arc<str> = argument.replace('\\', "/").into();
        let file = self.inventory.resource_at(as_file);
        let resource = file.map_or(&spelt, |(resource, _)| resource);
        let is_its_source = |id: &EffectId| file.is_none_or(|(_, file)| self.effects[id].file.path == file.path);
        let candidates = self.served(resource).into_iter().chain(self.ids_at(resource).cloned());
        let by_output = || self.effects.iter().find(|(_, entry)| entry.output_path == spelt).map(|(id, _)| id.clone());
        let by_generator = || self.generated_from(resource).into_iter().next().or_else(|| self.generated_at(as_file));
        if let Some(id) = candidates.into_iter().find(is_its_source).or_else(by_output).or_else(by_generator) {
            return Ok(id);
        }
        match (self.ids_at(resource).last(), file) {
            (Some(winner), _) => bail!("{argument} is not baked: {} hides it", self.effects[winner].file.name),
            (None, Some(_)) if self.project().skips(resource) => {
                bail!("{argument} is not baked: its path has `3D` in it, and FO_ENABLE_3D is off")
            }
            (None, Some(_)) => {
                bail!("{argument} is not baked: no effect comes from it, or its pack's patterns leave it out")
            }
            (None, None) => {
                let known: Vec<&Arc<str>> = self.resources().collect();
                let by_name = known.iter().map(|it| &***it).find(|known| known.contains(&format!("/{spelt}")));
                let hint = closest(&spelt, &known).or(by_name).map(|right| format!("; did you mean {right}?"));
                bail!("{} has no effect {argument}{}", self.project().root.display(), hint.unwrap_or_default())
            }
        }
    }

    /// Queues one effect, for a command that needs no other.
    pub fn verify_one(&mut self, id: &EffectId) {
        self.queue_stale(vec![id.clone()], crate::workers::Priority::Urgent);
    }
}
