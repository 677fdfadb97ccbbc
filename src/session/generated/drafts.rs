//! Takes one generated effect from its draft to its text, and its faults back to what the author wrote.

use std::sync::Arc;
use std::time::Instant;

use fofx_authoring::param::Live;
use fofx_authoring::{Draft, Fault, Finished, Target, Verdict};
use fofx_format::path::{file_name, folder};
use fofx_format::text::LineIndex;
use fofx_format::{Code, Diagnostic, Fix, Flavor, FlavorSet, Profile, Span, Usage};

use super::files;
use crate::blob::Blob;
use crate::compile::checks::ConfiguredUsage;
use crate::project::{Rules, SourceFile};
use crate::publish::{Order, RUNTIME_PREFIX};
use crate::report::{Region, Report};
use crate::session::effects::{Entry, Phase};
use crate::session::{EffectId, Session};
use crate::words::list;
use crate::workers::{Priority, Task};

/// What a generated effect has beyond an ordinary one.
pub(in crate::session) struct Product {
    pub(super) owner: EffectId,
    draft: Arc<Draft>,
    /// These three outlast a draft with errors, in which they may be wrong.
    target: Target,
    is_view: bool,
    is_twin: bool,
    /// `None` until the draft's stages have been compiled. The entry has the earlier text until then.
    finished: Option<Finished>,
    /// Those of the last version that baked.
    pub good_parameters: Vec<Live>,
    /// What is wrong with its file beside its source.
    pub(super) file_fault: Option<Report>,
}

impl Product {
    /// Whether it is built only for a client that can use it.
    pub(super) fn is_on_demand(&self) -> bool {
        self.is_view || self.is_twin
    }

    /// Whether it has a file beside its source.
    pub fn is_for_engine(&self) -> bool {
        self.target == Target::Engine && !self.is_view
    }

    pub fn parameters(&self) -> &[Live] {
        &self.draft.parameters
    }
}

impl Entry {
    /// Whether its text is not yet that of its newest draft.
    pub fn is_drafting(&self) -> bool {
        self.product.as_ref().is_some_and(|product| product.finished.is_none())
    }

    pub fn is_for_runtime(&self) -> bool {
        self.product.as_ref().is_some_and(|product| product.target == Target::Runtime)
    }

    /// Those of `flavors` that it has. Our runtime reads only WGSL.
    pub fn narrow(&self, flavors: FlavorSet) -> FlavorSet {
        flavors.iter().filter(|flavor| *flavor == Flavor::Wgsl || !self.is_for_runtime()).collect()
    }

    /// The flavors to write, in a project that writes `flavors`.
    pub fn written_flavors(&self, flavors: FlavorSet) -> FlavorSet {
        self.narrow(if self.is_for_runtime() { flavors.with(Flavor::Wgsl) } else { flavors })
    }

    /// Whether it has outputs on disk, in a project that writes `flavors`.
    pub fn is_written(&self, flavors: FlavorSet) -> bool {
        self.product
            .as_ref()
            .is_none_or(|product| !product.is_view && (!product.is_twin || flavors.contains(Flavor::Wgsl)))
    }

    /// `reports`, which are about the entry's text, as the author should read them.
    pub fn locate(&self, reports: &Arc<[Report]>) -> Arc<[Report]> {
        let Some(finished) = self.product.as_ref().and_then(|product| product.finished.as_ref()) else {
            return reports.clone();
        };
        let own = finished.faults.iter().filter(|fault| !self.rules.allowed.contains(&fault.diagnostic.code));
        let mut located: Vec<Report> = own.map(report).collect();
        if let Some(text) = finished.text.as_ref().filter(|_| !reports.is_empty()) {
            let lines = LineIndex::new(&text.text);
            let span =
                |it: Region| Span::new(lines.offset(it.line, it.column)..lines.offset(it.end_line, it.end_column));
            located.extend(reports.iter().map(|it| {
                let fix = it.fix.clone().map(|(region, replacement)| Fix { span: span(region), replacement });
                report(&text.locate(&Diagnostic {
                    help: it.help.clone(),
                    fix,
                    ..Diagnostic::new(it.code, span(it.region), &it.message)
                }))
            }));
        }
        located.sort_by(|a, b| (&a.file, a.region, &a.message).cmp(&(&b.file, b.region, &b.message)));
        located.dedup();
        located.into()
    }
}

pub(super) fn report(fault: &Fault) -> Report {
    Report::new(fault.diagnostic.clone(), &fault.file.path, &LineIndex::new(&fault.file.text))
}

impl Session {
    /// Gives the entry at `id` the draft at `index` of its generator's plan. Returns whether its outputs need another look.
    pub(super) fn adopt(&mut self, id: &EffectId, owner: &EffectId, index: usize, noticed: Instant) -> bool {
        let plan = &self.generated.plans[owner];
        let draft = plan.drafts[index].clone();
        let runtime_path: Arc<str> = format!("{RUNTIME_PREFIX}{}", id.output_path()).into();
        let earlier = self.effects.get_mut(id).and_then(|entry| entry.product.take());
        let (target, is_view, is_twin) = match &earlier {
            Some(earlier) if plan.has_errors => (earlier.target, earlier.is_view, earlier.is_twin),
            None if plan.has_errors && self.publisher.details(&runtime_path).is_some() => {
                (Target::Runtime, false, draft.is_twin)
            }
            _ => (draft.target, draft.debug_view.is_some(), draft.is_twin),
        };
        let output_path = if target == Target::Runtime { runtime_path } else { id.output_path() };
        if self.effects.get(id).is_some_and(|entry| entry.output_path != output_path) {
            self.remove(id);
        }
        if !self.effects.contains_key(id) {
            let (file, rules) = (self.blank_file(id, owner), Arc::new(self.generated_rules(id, &draft, target)));
            self.update(id, file, &rules, self.generation + 1, noticed);
        }
        let (good_parameters, file_fault) = earlier.map(|it| (it.good_parameters, it.file_fault)).unwrap_or_default();
        let file_fault = file_fault.filter(|_| target == Target::Engine);
        let product = Product {
            owner: owner.clone(),
            draft,
            target,
            is_view,
            is_twin,
            finished: None,
            good_parameters,
            file_fault,
        };
        let flavors = self.flavors();
        let Some(entry) = self.effects.get_mut(id) else { return false };
        (entry.product, entry.output_path) = (Some(product), output_path);
        self.touched.push(id.resource.clone());
        // Where the text turns out the same, as when another material was edited, nothing is rebuilt.
        let is_settled = matches!(entry.phase, Phase::Ok | Phase::Failed | Phase::Writing) && entry.is_written(flavors);
        let earlier_change = std::mem::replace(&mut entry.changed_at, noticed);
        if is_settled && matches!(self.finish_draft(id), Ok(false)) {
            self.effects.entry(id.clone()).and_modify(|entry| entry.changed_at = earlier_change);
            return false;
        }
        self.jobs.abandon(id);
        self.effects.entry(id.clone()).and_modify(|entry| entry.phase = Phase::Unknown);
        true
    }

    /// Leaves the place to whatever file is there.
    pub(super) fn disown(&mut self, id: &EffectId) {
        if self
            .effects
            .get_mut(id)
            .and_then(|entry| entry.product.take())
            .is_some_and(|product| !product.is_for_engine())
        {
            self.remove(id);
            self.generation += 1;
        }
    }

    /// Gives a generated effect its text, unless it has it. Returns whether that changed anything, or what to compile first.
    pub(in crate::session) fn finish_draft(&mut self, id: &EffectId) -> Result<bool, Vec<Task>> {
        let Some(entry) = self.effects.get(id) else { return Ok(false) };
        let Some(product) = entry.product.as_ref().filter(|_| entry.is_drafting()) else { return Ok(false) };
        let (phase, noticed) = (entry.phase, entry.changed_at);
        let finished = self.graph.finish(&product.draft, &self.project().rules(&id.resource).target)?;
        let rules = Arc::new(self.generated_rules(id, &product.draft, product.target));
        let mut file = self.blank_file(id, &product.owner);
        let error = finished.faults.iter().find(|fault| fault.diagnostic.is_error());
        match (&finished.text, error) {
            (Some(text), _) => {
                // A checkout may have given the file other line endings, and the baked copy is the file byte for byte.
                let on_disk = product.is_for_engine().then(|| files::read_if_same(&file, &text.text)).flatten();
                file = on_disk.unwrap_or_else(|| SourceFile { content: Ok(Blob::new(text.text.clone())), ..file });
            }
            (None, error) => file.content = error.map_or(file.content, |error| Err(Arc::new(report(error)))),
        }
        let is_changed = self.update(id, file, &rules, self.generation + 1, noticed);
        if let Some(entry) = self.effects.get_mut(id) {
            if let Some(product) = &mut entry.product {
                product.finished = Some(finished);
                if !is_changed && matches!(phase, Phase::Ok | Phase::Writing) {
                    product.good_parameters = product.parameters().to_vec();
                }
            }
            // `update` expects its caller to queue the effect, and this one may be under way already.
            if matches!(phase, Phase::Queued | Phase::Building) {
                entry.phase = phase;
            }
        }
        Ok(is_changed)
    }

    /// Whether the effect is one to queue. A generated one that may be up to date gets its text first, to compare.
    pub(in crate::session) fn prepare_generated(&mut self, id: &EffectId, priority: Priority) -> bool {
        let Some(entry) = self.effects.get(id).filter(|entry| entry.product.is_some()) else { return true };
        let (is_written, path) = (entry.is_written(self.flavors()), entry.output_path.clone());
        match (is_written, self.publisher.details(&path).is_some()) {
            (true, true) if priority == Priority::Backlog => drop(self.finish_draft(id)),
            (false, true) => self.publisher.order(path, Order::Remove),
            _ => {}
        }
        is_written
    }

    /// Lets a draft that failed be finished again, since the fault may have been the machine's.
    pub(in crate::session) fn retry_generation(&mut self) {
        let failed = self.effects.values_mut().filter(|entry| entry.phase == Phase::Failed);
        failed.filter_map(|entry| entry.product.as_mut()).for_each(|product| product.finished = None);
    }

    /// The file that the effect at `id` would be, with no text and from long ago.
    fn blank_file(&self, id: &EffectId, owner: &EffectId) -> SourceFile {
        let source = &self.generated.authored[owner].file;
        let name = file_name(&id.resource);
        let full_name = format!("{}{name}", folder(&source.name)).into();
        SourceFile::new(&source.path.with_file_name(name), full_name, Ok(Vec::new()), None)
    }

    fn generated_rules(&self, id: &EffectId, draft: &Draft, target: Target) -> Rules {
        let mut rules = self.project().rules(&id.resource);
        rules.usage = rules.usage.or(Some(match draft.usage {
            Usage::ImGui => ConfiguredUsage::ImGui,
            Usage::QuadSprite => ConfiguredUsage::QuadSprite,
            Usage::Primitive => ConfiguredUsage::Primitive,
            Usage::Model => ConfiguredUsage::Model,
        }));
        // The engine's renderers, resources and vertex inputs do not bind our runtime.
        if target == Target::Runtime {
            rules.target.limits = target.limits(&rules.target.limits);
            rules.target.renderers.clear();
            (rules.target.profile, rules.target.level_nine) = (Profile::Standard, false);
            rules.allowed.extend([
                Code::UnknownBlock,
                Code::UnknownSampler,
                Code::VertexSampler,
                Code::VertexInput,
                Code::MissingVariants,
            ]);
        }
        rules
    }

    /// Whether a client that wants `flavors` can use the effect.
    pub fn suits(&self, id: &EffectId, flavors: FlavorSet) -> bool {
        !self.effects[id].is_for_runtime() || flavors.contains(Flavor::Wgsl)
    }

    /// Lines that say what a generated effect comes from, and why each implementation was or was not chosen.
    pub fn lineage(&self, id: &EffectId) -> Vec<String> {
        let Some(product) = &self.effects[id].product else { return Vec::new() };
        let parts = self.generated.plans[&product.owner].parts.iter().map(|name| name.to_string());
        let sources: Vec<String> =
            [self.generated.authored[&product.owner].file.name.to_string()].into_iter().chain(parts).collect();
        let verdicts =
            product.finished.iter().flat_map(|finished| &finished.verdicts).map(|(name, verdict)| match verdict {
                Verdict::Chosen => format!("{name}: chosen"),
                Verdict::PassedOver(reason) => format!("{name}: passed over: {reason}"),
                Verdict::NotNeeded => format!("{name}: not needed"),
            });
        [format!("Generated from {}.", list(&sources))].into_iter().chain(verdicts).collect()
    }
}
