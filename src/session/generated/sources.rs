//! The files that effects are generated from, kept in step between the project and the graph.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use fofx_authoring::{FileKind, is_generated};
use fofx_format::path::stem;

use super::Generated;
use crate::graph::authoring::{AuthoredFile, Catalog, Listed};
use crate::project::{Pack, SourceFile, SourceKind};
use crate::session::{EffectId, Session};

pub(super) struct Authored {
    pub input: AuthoredFile,
    pub file: SourceFile,
    /// The position of its pack.
    rank: usize,
}

impl Generated {
    pub(super) fn of_kind(&self, kinds: &[SourceKind]) -> impl Iterator<Item = (&EffectId, &Authored)> {
        self.authored.iter().filter(|(id, _)| SourceKind::of(&id.resource).is_some_and(|kind| kinds.contains(&kind)))
    }
}

impl Session {
    pub(super) fn bears_on_generation(&self, resource: &Arc<str>) -> bool {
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
    pub(super) fn files_at<'a>(&'a self, resource: &'a str) -> impl Iterator<Item = (usize, &'a Pack, &'a SourceFile)> {
        let find = move |pack: &'a Pack| match FileKind::of_path(resource) {
            Some(_) => self.inventory.authored(pack, resource),
            None => self.inventory.candidates(pack, resource).next(),
        };
        self.project().packs.iter().enumerate().filter_map(move |(rank, pack)| Some((rank, pack, find(pack)?)))
    }

    pub(super) fn read_authored(&mut self, resource: &Arc<str>) {
        let kind = SourceKind::of(resource);
        let is_effect = kind == Some(SourceKind::Effect);
        let is_generator = matches!(kind, Some(SourceKind::Stack | SourceKind::Definition));
        let is_wanted = |file: &SourceFile| match is_effect {
            true => self.generated.named.contains(stem(resource)) && !is_marked(file),
            false => !is_generator || !self.project().skips(resource),
        };
        let id = |pack: &str| EffectId { resource: resource.clone(), pack: pack.into() };
        let files = self.files_at(resource).filter(|(.., file)| is_wanted(file));
        let files: BTreeMap<_, _> = files.map(|(rank, pack, file)| (id(&pack.name), (rank, file.clone()))).collect();
        if is_effect && self.files_at(resource).any(|(.., file)| is_marked(file)) {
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

    pub(super) fn update_catalog(&mut self) -> Catalog {
        let definitions = self.generated.of_kind(&[SourceKind::Definition]);
        let named: BTreeSet<String> =
            definitions.flat_map(|(_, it)| self.graph.implementation_names(it.input)).map(str::to_owned).collect();
        if named != self.generated.named {
            let before = std::mem::replace(&mut self.generated.named, named.clone());
            let is_affected = |resource: &&Arc<str>| before.contains(stem(resource)) != named.contains(stem(resource));
            self.inventory.resources().iter().filter(is_affected).for_each(|resource| self.read_authored(resource));
        }
        let list = |kinds: &[SourceKind]| {
            let listed = |(id, it): (&EffectId, &Authored)| Listed {
                resource: id.resource.clone(),
                rank: it.rank,
                file: it.input,
            };
            self.generated.of_kind(kinds).map(listed).collect()
        };
        let (chunks, implementations) =
            (list(&[SourceKind::Chunk]), list(&[SourceKind::Implementation, SourceKind::Effect]));
        let catalog = self.graph.set_catalog(self.generated.catalog, chunks, implementations, self.project().limits);
        *self.generated.catalog.insert(catalog)
    }
}

pub(super) fn is_marked(file: &SourceFile) -> bool {
    file.content.as_ref().is_ok_and(|content| is_generated(content.bytes()))
}
