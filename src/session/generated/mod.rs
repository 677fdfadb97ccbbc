//! The effects that stacks and definitions generate. Each is an entry like any other, whose text comes from a draft.

mod drafts;
mod files;
mod setter_names;
mod sources;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use fofx_authoring::{Draft, FileKind};
use fofx_format::path::folder;
use fofx_format::{Code, Limits};

pub(super) use self::drafts::Product;
use self::sources::{Authored, is_marked};
use super::{EffectId, Session};
use crate::graph::authoring::{AuthoredFile, Catalog, Planned};
use crate::project::{Pack, SourceKind};
use crate::report::Report;

#[derive(Default)]
pub(super) struct Generated {
    /// Every file of the four kinds, and the plain effects that definitions name.
    authored: BTreeMap<EffectId, Authored>,
    /// salsa never frees an input, so those of removed files are used again.
    spare_inputs: Vec<AuthoredFile>,
    catalog: Option<Catalog>,
    /// The names that definitions list.
    named: BTreeSet<String>,
    /// The newest plan of each stack and definition.
    plans: BTreeMap<EffectId, Arc<Planned>>,
    /// One for each generated effect.
    owners: BTreeMap<EffectId, Owner>,
    /// The packs and limits that `owners` was worked out under.
    layout: Option<(Vec<Pack>, Limits)>,
    /// The resource paths of the effects on disk that carry the mark.
    marked: BTreeSet<Arc<str>>,
    /// The resource paths of effects that could not be generated because their name is taken, and the errors.
    blocked: Vec<(Arc<str>, Report)>,
    disk: files::Disk,
}

#[derive(Clone, PartialEq)]
struct Owner {
    /// The stack or definition.
    generator: EffectId,
    /// The effect's position in its plan.
    draft: usize,
}

impl Generated {
    /// Whether the file at this place is not an effect in its own right: it is generated now, or left over.
    pub fn claims(&self, id: &EffectId) -> bool {
        self.owners.contains_key(id) || self.disk.is_left_over(id)
    }

    /// The effects that a generator's plan has a place for.
    fn products<'a>(&'a self, owner: &'a EffectId) -> impl Iterator<Item = EffectId> {
        let places = self.plans[owner].drafts.iter().map(|draft| place_of(owner, draft));
        places.filter(move |id| self.owners.get(id).is_some_and(|it| it.generator == *owner))
    }
}

impl Session {
    /// Makes the generated effects match the project, after a change to `resources`. It adds to those the places that
    /// have gained or lost a generated effect, and returns the generated effects whose outputs need another look.
    pub(super) fn regenerate(&mut self, resources: &mut BTreeSet<Arc<str>>, noticed: Instant) -> Vec<EffectId> {
        let relevant: Vec<Arc<str>> = resources.iter().filter(|it| self.bears_on_generation(it)).cloned().collect();
        if relevant.is_empty() {
            return Vec::new();
        }
        let _span = tracing::info_span!("generate").entered();
        let were_marked: Vec<bool> = relevant.iter().map(|it| self.generated.marked.contains(it)).collect();
        relevant.iter().for_each(|resource| self.read_authored(resource));
        let (replanned, keeps_names) = self.replan();

        // A save seldom changes which effects there are, and then costs no more in a large project than in a small one.
        let keeps_places = keeps_names
            && self.is_same_layout()
            && self.generated.blocked.is_empty()
            && relevant.iter().zip(were_marked).all(|(resource, was_marked)| self.keeps_role(resource, was_marked));
        let mut due: BTreeSet<EffectId> = relevant.iter().flat_map(|resource| self.ids_at(resource)).cloned().collect();
        if !keeps_places {
            let before = self.reassign();
            let owners = self.generated.owners.iter();
            let moved = owners.filter(|(id, it)| before.get(id) != Some(it) || replanned.contains(&it.generator));
            due.extend(moved.map(|(id, _)| id.clone()));
            for id in before.into_keys().filter(|id| !self.generated.owners.contains_key(id)).collect::<Vec<_>>() {
                self.disown(&id);
                resources.insert(id.resource);
            }
        }
        // The configuration may have changed even where a plan has not.
        let touched =
            self.generated.plans.keys().filter(|it| replanned.contains(it) || resources.contains(&it.resource));
        due.extend(touched.flat_map(|generator| self.generated.products(generator)));

        let changed = self.adopt_all(due, noticed);
        if !keeps_places {
            resources.extend(self.find_left_overs());
        }
        changed
    }

    fn is_same_layout(&self) -> bool {
        let project = self.project();
        self.generated
            .layout
            .as_ref()
            .is_some_and(|(packs, limits)| *packs == project.packs && *limits == project.limits)
    }

    /// Whether the changed file at `resource` is one of the four kinds, or was and still is a generated effect's.
    fn keeps_role(&self, resource: &Arc<str>, was_marked: bool) -> bool {
        let is_owned = || self.ids_at(resource).any(|id| self.generated.owners.contains_key(id));
        FileKind::of_path(resource).is_some() || (was_marked && self.generated.marked.contains(resource) && is_owned())
    }

    /// Gives the generated ones of `ids` their newest drafts, and returns those whose outputs need another look.
    fn adopt_all(&mut self, ids: BTreeSet<EffectId>, noticed: Instant) -> Vec<EffectId> {
        let Generated { owners, plans, .. } = &self.generated;
        let mut due: Vec<_> = ids.into_iter().filter_map(|id| Some((owners.get(&id)?.clone(), id))).collect();
        // Clients take the newest first, so a stack's own effect goes last.
        due.sort_by_key(|(it, _)| Reverse((plans[&it.generator].drafts[it.draft].debug_view.is_some(), it.draft)));
        let mut changed = Vec::new();
        for (Owner { generator, draft }, id) in due {
            self.generated.disk.look_at(&generator);
            if self.adopt(&id, &generator, draft, noticed) {
                changed.push(id);
            }
        }
        changed.reverse();
        changed
    }

    /// Returns the generators whose plans changed, and whether all still give the same effects, without errors.
    fn replan(&mut self) -> (BTreeSet<EffectId>, bool) {
        let catalog = self.update_catalog();
        let generators = self.generated.of_kind(&[SourceKind::Stack, SourceKind::Definition]);
        let plans = generators.map(|(id, authored)| (id.clone(), self.graph.plan(authored.input, catalog))).collect();
        let before = std::mem::replace(&mut self.generated.plans, plans);
        let mut keeps_names = before.len() == self.generated.plans.len();
        let mut replanned = BTreeSet::new();
        for (id, plan) in
            self.generated.plans.iter().filter(|(id, plan)| before.get(id).is_none_or(|it| !Arc::ptr_eq(it, plan)))
        {
            let names = |plan: &Planned| plan.drafts.iter().map(|it| (it.name.clone(), it.target)).collect::<Vec<_>>();
            keeps_names &=
                before.get(id).is_some_and(|it| !it.has_errors && !plan.has_errors && names(it) == names(plan));
            replanned.insert(id.clone());
        }
        (replanned, keeps_names)
    }

    /// Gives each draft its place, unless that is taken. Returns the earlier owners.
    fn reassign(&mut self) -> BTreeMap<EffectId, Owner> {
        let mut owners: BTreeMap<EffectId, Owner> = BTreeMap::new();
        let mut blocked = Vec::new();
        // Windows and macOS ignore the case of names.
        let mut taken: BTreeMap<String, &EffectId> = BTreeMap::new();
        for (generator, plan) in &self.generated.plans {
            let Some(pack) = self.project().packs.iter().find(|pack| pack.name == *generator.pack) else { continue };
            for (index, draft) in plan.drafts.iter().enumerate() {
                let id = place_of(generator, draft);
                let resource = id.resource.clone();
                let written = self.inventory.candidates(pack, &resource).next().filter(|file| !is_marked(file));
                let rival = *taken.entry(id.output_path().to_lowercase()).or_insert(generator);
                let message = match written {
                    _ if !pack.takes(&resource) || self.project().skips(&resource) => continue,
                    Some(file) => format!("this would overwrite {}, which fofxd did not generate", file.name),
                    None if rival != generator => {
                        format!("{} generates `{}` too", self.generated.authored[rival].file.name, draft.name)
                    }
                    None => {
                        owners.insert(id, Owner { generator: generator.clone(), draft: index });
                        continue;
                    }
                };
                let fault = draft.origin.fault(Code::GeneratedFile, message, "rename or remove one of the two");
                blocked.push((resource, drafts::report(&fault)));
            }
        }
        // An error may hide a variant or a material. It then fails with the rest, and keeps its last good outputs.
        for (id, Owner { generator, .. }) in &self.generated.owners {
            let has_error = |draft: &Arc<Draft>| draft.faults.iter().any(|fault| fault.diagnostic.is_error());
            if let Some(plan) = self.generated.plans.get(generator).filter(|plan| plan.has_errors)
                && !blocked.iter().any(|(resource, _)| *resource == id.resource)
                && let Some(broken) = plan.drafts.iter().position(has_error)
            {
                owners.entry(id.clone()).or_insert(Owner { generator: generator.clone(), draft: broken });
            }
        }
        self.generated.blocked = blocked;
        self.generated.layout = Some((self.project().packs.clone(), self.project().limits));
        std::mem::replace(&mut self.generated.owners, owners)
    }

    /// The faults that belong to no generated effect.
    pub fn generation_notes(&self) -> Vec<Report> {
        let kinds = self
            .generated
            .authored
            .iter()
            .filter_map(|(id, it)| Some((id, it.input, FileKind::of_path(&id.resource)?)));
        let own = kinds.flat_map(|(id, input, kind)| {
            let faults = self.graph.own_faults(input, kind).iter();
            faults.filter(|fault| !self.project().rules(&id.resource).allowed.contains(&fault.diagnostic.code))
        });
        let blocked = self.generated.blocked.iter().map(|(_, report)| report.clone());
        own.map(drafts::report)
            .chain(blocked)
            .chain(self.setter_clashes().into_values())
            .chain(self.disk_notes())
            .collect()
    }

    /// The effects that come from the stack, definition, chunk or implementation at `resource`, debug views apart.
    pub fn generated_from(&self, resource: &str) -> Vec<EffectId> {
        let names: Vec<&Arc<str>> = self.files_at(resource).map(|(.., file)| &file.name).collect();
        let uses = |owner: &EffectId| {
            *owner.resource == *resource || self.generated.plans[owner].parts.iter().any(|it| names.contains(&it))
        };
        let is_main = |id: &EffectId| self.effects[id].product.as_ref().is_some_and(|it| !it.is_on_demand());
        let generators = self.generated.plans.keys().filter(|owner| uses(owner));
        generators.flat_map(|owner| self.generated.products(owner)).filter(is_main).collect()
    }

    /// The generated effect whose file is at `path`, or would be if it were written.
    pub(super) fn generated_at(&self, path: &Path) -> Option<EffectId> {
        let path = crate::project::physical(path);
        self.generated.owners.keys().rfind(|id| self.effects[*id].file.path == path).cloned()
    }

    /// The resource path of the stack or definition that an effect comes from.
    pub fn generator_of(&self, id: &EffectId) -> Option<&Arc<str>> {
        self.generated.owners.get(id).map(|owner| &owner.generator.resource)
    }
}

fn place_of(owner: &EffectId, draft: &Draft) -> EffectId {
    EffectId { resource: format!("{}{}", folder(&owner.resource), draft.name).into(), pack: owner.pack.clone() }
}
