//! Says in a sentence why an effect was rebuilt, and what that took.

use std::sync::Arc;

use fofx_format::StageKind;

use super::effects::{Entry, Phase};
use super::{EffectId, Session};
use crate::publish::{Details, Provenance};
use crate::report::Report;
use crate::words::{ago, count, list};

impl Session {
    pub(super) fn provenance(&self, entry: &Entry, settings: blake3::Hash, warnings: Arc<[Report]>) -> Provenance {
        let hash_of = |text: Option<crate::blob::Blob>| text.map_or(blake3::hash(b""), |text| text.hash());
        let mut now = Provenance {
            source: hash_of(entry.file.content.clone().ok()),
            settings,
            render_state: blake3::hash(format!("{:?}", self.graph.effect(entry.source).state).as_bytes()),
            stages: self.graph.stage_texts(entry.source).into_iter().map(|pass| pass.map(hash_of)).collect(),
            warnings,
            story: String::new(),
        };
        let before = self.publisher.details(&entry.output_path);
        let compiled = stage_names(&now, |text| entry.work.compiled.contains(&now.stages[text.0][text.1]));
        let reused = stage_names(&now, |text| !entry.work.compiled.contains(&now.stages[text.0][text.1]));
        let flavors =
            if entry.work.flavors == 0 { "no flavor".to_owned() } else { count(entry.work.flavors, "flavor") };
        let work = match (compiled, reused) {
            (Some(compiled), Some(reused)) => format!("compiled {compiled}, built {flavors} and reused {reused}"),
            (Some(compiled), None) => format!("compiled {compiled} and built {flavors}"),
            (None, reused) => format!("compiled nothing, built {flavors} and reused {}", reused.unwrap_or_default()),
        };
        now.story = format!("{}, so fofxd {work}", cause(before.map(|it| &**it), &now, entry));
        now
    }

    /// The answer of `fofxd why`, for an effect that is not queued.
    pub fn why(&self, id: &EffectId) -> String {
        let entry = &self.effects[id];
        let details = self.publisher.details(&entry.output_path);
        let is_current =
            |details: &Details| entry.file.content.as_ref().is_ok_and(|it| it.hash() == details.provenance.source);
        let reports = entry.locate(&entry.reports);
        let state = match (reports.iter().find(|report| report.is_error()), details) {
            (Some(error), _) => {
                let outputs = if details.is_some() { "its last good outputs stay" } else { "it has no outputs" };
                format!("does not bake, so {outputs}. Line {} of {}: {}", error.region.line, error.file, error.message)
            }
            _ if !entry.is_written(self.flavors()) => "is built only for the clients that ask for it".to_owned(),
            _ if entry.phase == Phase::Unwritten => {
                format!("bakes, but {}", self.write_faults.get(&entry.output_path).map_or("", |it| it))
            }
            (None, None) => "has not been baked yet".to_owned(),
            (None, Some(details)) if !is_current(details) => "has changed since it was last baked".to_owned(),
            (None, Some(details)) if details.provenance.settings != self.settings(entry) => {
                "was last baked with other settings".to_owned()
            }
            (None, Some(details)) if !self.publisher.is_intact(&entry.output_path, details) => {
                "has outputs that were deleted or changed".to_owned()
            }
            (None, Some(_)) => "is up to date".to_owned(),
        };
        let history =
            details.map(|details| format!("\nLast baked {}: {}.", ago(details.written_at), details.sentence()));
        let lineage: String = self.lineage(id).iter().map(|line| format!("\n{line}")).collect();
        format!("{} {state}.{}{lineage}", id.output_path(), history.unwrap_or_default())
    }
}

impl Details {
    pub fn sentence(&self) -> String {
        format!("{}; it wrote {} of {}", self.provenance.story, self.written, count(self.files.len(), "file"))
    }
}

fn cause(before: Option<&Details>, now: &Provenance, entry: &Entry) -> String {
    let Some(details) = before else { return "there was no record of an earlier bake".to_owned() };
    let before = &details.provenance;
    if before.source == now.source {
        let cause = match () {
            _ if before.settings != now.settings => "the limits, flavors or other settings changed",
            _ if details.source_modified != entry.file.modified => "the file was saved with the same text",
            _ => "some outputs were deleted or overwritten",
        };
        return cause.to_owned();
    }
    let stages =
        stage_names(now, |(pass, kind)| before.stages.get(pass).is_none_or(|old| old[kind] != now.stages[pass][kind]));
    let state = (before.render_state != now.render_state).then(|| "the render state".to_owned());
    let parts: Vec<String> = stages.into_iter().chain(state).collect();
    if parts.is_empty() { "only comments or spacing changed".to_owned() } else { format!("{} changed", list(&parts)) }
}

/// Names the stages that `is_chosen` accepts by pass index and kind index, or `None` if there are none.
fn stage_names(effect: &Provenance, is_chosen: impl Fn((usize, usize)) -> bool) -> Option<String> {
    let name = |(index, kind): (usize, StageKind)| {
        let passes: Vec<String> =
            (0..effect.stages.len()).filter(|&pass| is_chosen((pass, index))).map(|it| (it + 1).to_string()).collect();
        match passes.len() {
            0 => None,
            _ if effect.stages.len() == 1 => Some(format!("the {kind} shader")),
            1 => Some(format!("the {kind} shader of pass {}", passes[0])),
            _ => Some(format!("the {kind} shader of passes {}", list(&passes))),
        }
    };
    let names: Vec<String> = StageKind::BOTH.into_iter().enumerate().filter_map(name).collect();
    (!names.is_empty()).then(|| list(&names))
}
