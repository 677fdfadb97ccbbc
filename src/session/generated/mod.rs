//! The effects that stacks and definitions generate. Each is an entry like any other, whose text comes from a draft.

mod drafts;
mod files;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use fofx_authoring::{Draft, FileKind, is_generated};
use fofx_format::path::{folder, stem};
use fofx_format::{Code, Limits};

pub(super) use self::drafts::Product;
use super::{EffectId, Session};
use crate::graph::authoring::{AuthoredFile, Catalog, Listed, Planned};
use crate::project::{Pack, SourceFile};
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
    /// Each generated effect's generator, and its position in that one's plan.
    owners: BTreeMap<EffectId, (EffectId, usize)>,
    /// The packs and limits that `owners` was worked out under.
    layout: Option<(Vec<Pack>, Limits)>,
    /// The resource paths of the effects on disk that carry the mark.
    marked: BTreeSet<Arc<str>>,
    /// The resource paths of effects that could not be generated because their name is taken, and the errors.
    blocked: Vec<(Arc<str>, Report)>,
    disk: files::Disk,
}

struct Authored {
    input: AuthoredFile,
    file: SourceFile,
    rank: usize,
}

impl Generated {
    /// Whether the file at this place is not an effect in its own right: it is generated now, or left over.
    pub fn claims(&self, id: &EffectId) -> bool {
        self.owners.contains_key(id) || self.disk.is_left_over(id)
    }

    /// The effects that a generator's plan has a place for.
    fn products<'a>(&'a self, owner: &'a EffectId) -> impl Iterator<Item = EffectId> {
        let places = self.plans[owner].drafts.iter().map(|draft| place_of(owner, draft));
        places.filter(move |id| self.owners.get(id).is_some_and(|(it, _)| it == owner))
    }

    fn of_kind(&self, kinds: &[Option<FileKind>]) -> impl Iterator<Item = (&EffectId, &Authored)> {
        self.authored.iter().filter(|(id, _)| kinds.contains(&FileKind::of_path(&id.resource)))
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
        let marked_before: Vec<bool> = relevant.iter().map(|it| self.generated.marked.contains(it)).collect();
        relevant.iter().for_each(|resource| self.read_authored(resource));
        let (replanned, keeps_names) = self.replan();

        // A save seldom changes which effects there are, and then costs no more in a large project than in a small one.
        let is_content = |(resource, was_marked): (&Arc<str>, bool)| {
            let is_owned = || self.ids_at(resource).any(|id| self.generated.owners.contains_key(id));
            FileKind::of_path(resource).is_some()
                || (was_marked && self.generated.marked.contains(resource) && is_owned())
        };
        let is_same_layout = self
            .generated
            .layout
            .as_ref()
            .is_some_and(|it| (&it.0, it.1) == (&self.project().packs, self.project().limits));
        let is_same_shape = keeps_names
            && is_same_layout
            && self.generated.blocked.is_empty()
            && relevant.iter().zip(marked_before).all(is_content);
        let mut due: BTreeSet<EffectId> = relevant.iter().flat_map(|resource| self.ids_at(resource)).cloned().collect();
        if !is_same_shape {
            self.generated.layout = Some((self.project().packs.clone(), self.project().limits));
            let assigned = self.assign();
            let before = std::mem::replace(&mut self.generated.owners, assigned);
            due.extend(
                self.generated.owners.iter().filter(|(id, place)| before.get(id) != Some(place)).map(|it| it.0.clone()),
            );
            due.extend(
                self.generated.owners.iter().filter(|(_, (owner, _))| replanned.contains(owner)).map(|it| it.0.clone()),
            );
            for id in before.into_keys().filter(|id| !self.generated.owners.contains_key(id)).collect::<Vec<_>>() {
                self.disown(&id);
                resources.insert(id.resource);
            }
        }
        // The configuration may have changed even where a plan has not.
        let touched = self
            .generated
            .plans
            .keys()
            .filter(|owner| replanned.contains(owner) || resources.contains(&owner.resource));
        due.extend(touched.flat_map(|owner| self.generated.products(owner)));

        let mut due: Vec<_> =
            due.into_iter().filter_map(|id| Some((self.generated.owners.get(&id)?.clone(), id))).collect();
        // Clients take the newest first, so a stack's own effect goes last.
        due.sort_by_key(|((owner, index), _)| {
            Reverse((self.generated.plans[owner].drafts[*index].debug_view.is_some(), *index))
        });
        let mut changed = Vec::new();
        for ((owner, index), id) in due {
            self.generated.disk.look_at(&owner);
            changed.extend(self.adopt(&id, &owner, index, noticed).then_some(id));
        }
        changed.reverse();
        if !is_same_shape {
            resources.extend(self.find_left_overs());
        }
        changed
    }

    /// Returns the generators whose plans changed, and whether all still give the same effects, without errors.
    fn replan(&mut self) -> (BTreeSet<EffectId>, bool) {
        let catalog = self.update_catalog();
        let generators = self.generated.of_kind(&[Some(FileKind::Stack), Some(FileKind::Definition)]);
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

    fn bears_on_generation(&self, resource: &Arc<str>) -> bool {
        let generated = &self.generated;
        FileKind::of_path(resource).is_some()
            || generated.marked.contains(resource)
            || generated.named.contains(stem(resource))
            || generated.blocked.iter().any(|(blocked, _)| blocked == resource)
            || self.ids_at(resource).any(|id| generated.owners.contains_key(id))
            || self.files_at(resource).any(|(.., file)| is_marked(file))
    }

    /// The file at a resource path in each pack that has one. Include patterns are about what is baked, so they do not
    /// hide the files that effects are generated from.
    fn files_at<'a>(&'a self, resource: &'a str) -> impl Iterator<Item = (usize, &'a Pack, &'a SourceFile)> {
        let find = move |pack: &'a Pack| match FileKind::of_path(resource) {
            Some(_) => self.inventory.authored(pack, resource),
            None => self.inventory.candidates(pack, resource).next(),
        };
        self.project().packs.iter().enumerate().filter_map(move |(rank, pack)| Some((rank, pack, find(pack)?)))
    }

    fn read_authored(&mut self, resource: &Arc<str>) {
        let kind = FileKind::of_path(resource);
        let is_generator = matches!(kind, Some(FileKind::Stack | FileKind::Definition));
        let is_wanted = |file: &SourceFile| match kind {
            None => self.generated.named.contains(stem(resource)) && !is_marked(file),
            Some(_) => !is_generator || !self.project().skips(resource),
        };
        let id = |pack: &str| EffectId { resource: resource.clone(), pack: pack.into() };
        let files = self.files_at(resource).filter(|(.., file)| is_wanted(file));
        let files: BTreeMap<_, _> = files.map(|(rank, pack, file)| (id(&pack.name), (rank, file.clone()))).collect();
        if kind.is_none() && self.files_at(resource).any(|(.., file)| is_marked(file)) {
            self.generated.marked.insert(resource.clone());
        } else {
            self.generated.marked.remove(resource);
        }
        let Generated { authored, spare_inputs, disk, .. } = &mut self.generated;
        let here = authored.range(id("")..).map(|(id, _)| id).take_while(|id| id.resource == *resource);
        for gone in here.filter(|id| !files.contains_key(id)).cloned().collect::<Vec<_>>() {
            let Some(Authored { input, file, .. }) = authored.remove(&gone) else { continue };
            spare_inputs.push(input);
            if is_generator {
                disk.forget(&gone, file.path);
            }
        }
        for (id, (rank, file)) in files {
            let input = authored.get(&id).map(|known| known.input).or_else(|| spare_inputs.pop());
            let input = self.graph.set_authored(input, &file.name, &file.content);
            authored.insert(id, Authored { input, file, rank });
        }
    }

    fn update_catalog(&mut self) -> Catalog {
        let definitions = self.generated.of_kind(&[Some(FileKind::Definition)]);
        let named: BTreeSet<String> =
            definitions.flat_map(|(_, it)| self.graph.implementation_names(it.input)).map(str::to_owned).collect();
        if named != self.generated.named {
            let before = std::mem::replace(&mut self.generated.named, named.clone());
            let is_affected = |resource: &&Arc<str>| before.contains(stem(resource)) != named.contains(stem(resource));
            self.inventory.resources().iter().filter(is_affected).for_each(|resource| self.read_authored(resource));
        }
        let list = |kinds: &[Option<FileKind>]| {
            let listed = |(id, it): (&EffectId, &Authored)| Listed {
                resource: id.resource.clone(),
                rank: it.rank,
                file: it.input,
            };
            self.generated.of_kind(kinds).map(listed).collect()
        };
        let (chunks, implementations) = (list(&[Some(FileKind::Chunk)]), list(&[Some(FileKind::Implementation), None]));
        let catalog = self.graph.set_catalog(self.generated.catalog, chunks, implementations, self.project().limits);
        *self.generated.catalog.insert(catalog)
    }

    /// Gives each draft its place, unless that is taken.
    fn assign(&mut self) -> BTreeMap<EffectId, (EffectId, usize)> {
        let mut assigned: BTreeMap<EffectId, (EffectId, usize)> = BTreeMap::new();
        let mut blocked = Vec::new();
        // Windows and macOS ignore the case of names.
        let mut taken: BTreeMap<String, &EffectId> = BTreeMap::new();
        for (owner, plan) in &self.generated.plans {
            let Some(pack) = self.project().packs.iter().find(|pack| pack.name == *owner.pack) else { continue };
            for (index, draft) in plan.drafts.iter().enumerate() {
                let id = place_of(owner, draft);
                let resource = id.resource.clone();
                let written = self.inventory.candidates(pack, &resource).next().filter(|file| !is_marked(file));
                let rival = *taken.entry(id.output_path().to_lowercase()).or_insert(owner);
                let message = match written {
                    _ if !pack.takes(&resource) || self.project().skips(&resource) => continue,
                    Some(file) => format!("this would overwrite {}, which fofxd did not generate", file.name),
                    None if rival != owner => {
                        format!("{} generates `{}` too", self.generated.authored[rival].file.name, draft.name)
                    }
                    None => {
                        assigned.insert(id, (owner.clone(), index));
                        continue;
                    }
                };
                blocked.push((
                    resource,
                    drafts::report(&draft.origin.fault(
                        Code::GeneratedFile,
                        message,
                        "rename or remove one of the two",
                    )),
                ));
            }
        }
        // An error may hide a variant or a material. It then fails with the rest, and keeps its last good outputs.
        for (id, (owner, _)) in &self.generated.owners {
            let plan = self
                .generated
                .plans
                .get(owner)
                .filter(|plan| plan.has_errors && !blocked.iter().any(|it| it.0 == id.resource));
            let broken = plan
                .and_then(|plan| plan.drafts.iter().position(|it| it.faults.iter().any(|it| it.diagnostic.is_error())));
            if let Some(index) = broken {
                assigned.entry(id.clone()).or_insert((owner.clone(), index));
            }
        }
        self.generated.blocked = blocked;
        assigned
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
        own.map(drafts::report).chain(blocked).chain(self.disk_notes()).collect()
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
        self.generated.owners.get(id).map(|(owner, _)| &owner.resource)
    }
}

fn place_of(owner: &EffectId, draft: &Draft) -> EffectId {
    EffectId { resource: format!("{}{}", folder(&owner.resource), draft.name).into(), pack: owner.pack.clone() }
}

fn is_marked(file: &SourceFile) -> bool {
    file.content.as_ref().is_ok_and(|content| is_generated(content.bytes()))
}
