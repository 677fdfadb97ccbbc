//! The generated files among the author's own: effects beside their sources, and setters.
//!
//! Only a file whose first line marks it as generated is ever replaced or deleted, and that is read just beforehand.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fofx_authoring::{generated_from, is_generated};
use fofx_format::Code;
use fofx_format::path::{file_name, folder, stem};

use crate::project::{SourceFile, display};
use crate::report::Report;
use crate::session::effects::Phase;
use crate::session::{EffectId, Session};

#[derive(Default)]
pub(super) struct Disk {
    /// The generators whose setters may be out of date.
    unchecked: BTreeSet<EffectId>,
    /// The paths of generators that are gone, whose setters may still be there.
    departed: BTreeSet<PathBuf>,
    /// Marked effects that nothing generates any more.
    left_overs: BTreeMap<EffectId, PathBuf>,
    /// What is wrong with a file, and the generator that it belongs to.
    faults: BTreeMap<PathBuf, (Option<EffectId>, Report)>,
}

impl Disk {
    pub fn is_left_over(&self, id: &EffectId) -> bool {
        self.left_overs.contains_key(id)
    }

    pub fn look_at(&mut self, generator: &EffectId) {
        self.unchecked.insert(generator.clone());
    }

    pub fn forget(&mut self, generator: &EffectId, path: PathBuf) {
        self.unchecked.remove(generator);
        self.faults.retain(|_, (owner, _)| owner.as_ref() != Some(generator));
        self.departed.insert(path);
    }
}

/// The file at `blank`'s path, if it holds `text`.
pub(super) fn read_if_same(blank: &SourceFile, text: &str) -> Option<SourceFile> {
    let file = SourceFile::read(blank.path.clone(), blank.name.clone())?;
    file.content.as_ref().is_ok_and(|content| is_same(content.bytes(), text.as_bytes())).then_some(file)
}

/// Version control may change line endings.
fn is_same(found: &[u8], wanted: &[u8]) -> bool {
    let is_kept = |byte: &&u8| **byte != b'\r';
    found.iter().filter(is_kept).eq(wanted.iter().filter(is_kept))
}

/// Replaces the file in one step, so that nobody reads half of it.
fn write(root: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
    crate::state::ensure_folders(folder, root)?;
    // The engine and our scan both skip the temporary file, whose name starts with a dot.
    let mut file = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|fault| fault.error)
}

impl Session {
    /// Makes `path` hold `wanted`, or nothing that `source` generated. In a check, it only reports.
    fn settle_file(&mut self, path: &Path, wanted: Option<&[u8]>, source: &Path, owner: Option<&EffectId>) {
        let source_name = source.file_name().unwrap_or_default().to_string_lossy();
        let found = std::fs::read(path)
            .map(Some)
            .or_else(|it| if it.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(it) });
        let stale = |state: &str| Some((format!("this file {state}"), "run `fofxd bake`"));
        let failed = |error: io::Error| (format!("cannot update this file: {error}"), "check its folder's permissions");
        let fault = match (found, wanted) {
            (Err(error), wanted) => wanted.map(|_| failed(error)),
            (Ok(Some(found)), Some(wanted)) if is_same(&found, wanted) => None,
            (Ok(Some(found)), Some(_)) if !is_generated(&found) => Some((
                format!("{source_name} would overwrite this file, which fofxd did not generate"),
                "rename or remove one of the two",
            )),
            (Ok(_), Some(wanted)) if self.publisher.writes() => {
                write(&self.project().root, path, wanted).err().map(failed)
            }
            (Ok(None), Some(_)) => stale(&format!("has not been generated from {source_name} yet")),
            (Ok(Some(_)), Some(_)) => stale(&format!("is out of date with {source_name}")),
            (Ok(found), None) if found.as_deref().and_then(generated_from).is_none_or(|name| name != source_name) => {
                None
            }
            (Ok(_), None) if self.publisher.writes() => std::fs::remove_file(path).err().map(failed),
            (Ok(_), None) => stale(&format!("is no longer generated from {source_name}")),
        };
        let name = display(path, &self.project().root);
        match fault.map(|(message, help)| (owner.cloned(), Report::on_file(Code::GeneratedFile, &name, message, help)))
        {
            Some(fault) => self.generated.disk.faults.insert(path.to_owned(), fault),
            None => self.generated.disk.faults.remove(path),
        };
    }

    /// Puts a generated effect that bakes beside its source. That comes before its outputs, which must not be older.
    pub(in crate::session) fn write_generated(&mut self, id: &EffectId) {
        let Some(entry) = self.effects.get_mut(id) else { return };
        let Some(product) = &mut entry.product else { return };
        product.good_parameters = product.parameters().to_vec();
        let (owner, file) = (product.owner.clone(), entry.file.clone());
        let source = self.generated.authored[&owner].file.path.clone();
        let Some(content) = file.content.as_ref().ok().filter(|_| product.is_for_engine() && is_loose(&source, &owner))
        else {
            return;
        };
        self.settle_file(&file.path, Some(content.bytes()), &source, Some(&owner));
        let modified = file.path.metadata().map_or(file.modified, |metadata| crate::stamp::modified(&metadata));
        self.effects.entry(id.clone()).and_modify(|entry| entry.file.modified = modified);
    }

    /// Has every generator's setters looked at again. No watcher follows them.
    pub(in crate::session) fn distrust_setters(&mut self) {
        self.generated.disk.unchecked.extend(self.generated.plans.keys().cloned());
    }

    /// Once nothing is being built, deletes what is left over, and writes the setters of the effects that baked.
    pub(in crate::session) fn settle_generated_files(&mut self) {
        if !(self.ready.is_empty() && self.backlog.is_empty() && self.building.is_empty()) {
            return;
        }
        for path in self.generated.disk.left_overs.values().cloned().collect::<Vec<_>>() {
            let name = std::fs::read(&path).ok().and_then(|bytes| generated_from(&bytes));
            if let Some(source) =
                name.map(|name| path.with_file_name(name)).filter(|_| !self.generated.disk.faults.contains_key(&path))
            {
                self.settle_file(&path, None, &source, None);
                self.generated.disk.departed.insert(source);
            }
        }
        for source in std::mem::take(&mut self.generated.disk.departed).into_iter().filter(|source| !source.exists()) {
            for path in self.script_paths(&source) {
                self.settle_file(&path, None, &source, None);
            }
        }
        if self.generated.disk.unchecked.is_empty() {
            return;
        }
        let mut namesakes: BTreeMap<String, Vec<SourceFile>> = BTreeMap::new();
        for owner in self.generated.plans.iter().filter(|(_, plan)| plan.script.is_some()).map(|(owner, _)| owner) {
            namesakes
                .entry(stem(&owner.resource).to_owned())
                .or_default()
                .push(self.generated.authored[owner].file.clone());
        }
        for owner in std::mem::take(&mut self.generated.disk.unchecked) {
            // Setters belong with the effects that are on disk, so they wait for those.
            let is_waiting = |id: EffectId| {
                let entry = &self.effects[&id];
                entry.product.as_ref().is_some_and(|it| it.is_for_engine())
                    && !matches!(entry.phase, Phase::Ok | Phase::Writing | Phase::Unwritten)
            };
            if self.generated.products(&owner).any(is_waiting) {
                self.generated.disk.look_at(&owner);
            } else if !self.generated.plans[&owner].has_errors {
                self.settle_script(&owner, namesakes.get(stem(&owner.resource)).map_or(&[], Vec::as_slice));
            }
        }
    }

    /// `namesakes` are the generators that have setters and this one's name. The first keeps a file that they both want.
    fn settle_script(&mut self, owner: &EffectId, namesakes: &[SourceFile]) {
        let (plan, source) = (self.generated.plans[owner].clone(), self.generated.authored[owner].file.clone());
        if !is_loose(&source.path, owner) {
            return;
        }
        let paths = self.script_paths(&source.path);
        let first = namesakes.iter().find(|it| self.script_paths(&it.path)[0] == paths[0]);
        self.generated.disk.faults.remove(&source.path);
        if let Some(first) = first.filter(|it| it.path != source.path) {
            if plan.script.is_some() {
                let message = format!("{} generates {} too", first.name, display(&paths[0], &self.project().root));
                let report = Report::on_file(Code::GeneratedFile, &source.name, message, "rename one of the two");
                self.generated.disk.faults.insert(source.path, (Some(owner.clone()), report));
                self.generated.disk.look_at(owner);
            }
            return;
        }
        for (index, path) in paths.iter().enumerate() {
            let wanted = plan.script.as_ref().filter(|_| index == 0).map(String::as_bytes);
            self.settle_file(path, wanted, &source.path, Some(owner));
        }
    }

    /// Where a generator's setters belong, and then where they were before a folder was configured.
    fn script_paths(&self, source: &Path) -> Vec<PathBuf> {
        let beside = source.with_extension("fos");
        let folder = self
            .project()
            .config
            .authoring
            .scripts
            .as_ref()
            .map(|it| crate::project::physical(&self.project().root.join(it)));
        let configured = folder.zip(beside.file_name()).map(|(folder, name)| folder.join(name));
        configured.filter(|path| *path != beside).into_iter().chain([beside]).collect()
    }

    /// Finds the marked effects that their source no longer gives, and returns the places that became or stopped being one.
    pub(super) fn find_left_overs(&mut self) -> Vec<Arc<str>> {
        let mut left_overs = BTreeMap::new();
        for resource in &self.generated.marked {
            for (_, pack, file) in self.files_at(resource) {
                let id = EffectId { resource: resource.clone(), pack: pack.name.as_str().into() };
                let Some(source) = file.content.as_ref().ok().and_then(|content| generated_from(content.bytes()))
                else {
                    continue;
                };
                // Under any other name, it is a copy that someone made to work on.
                let suffix = stem(resource).strip_prefix(stem(&source));
                let could_be_its = suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('_'));
                let generator =
                    EffectId { resource: format!("{}{source}", folder(resource)).into(), pack: id.pack.clone() };
                let is_dropped = match self.generated.plans.get(&generator) {
                    Some(plan) => !plan.has_errors && !self.project().skips(resource),
                    None => !file.path.with_file_name(&source).exists(),
                };
                let product = self.effects.get(&id).and_then(|entry| entry.product.as_ref());
                if could_be_its
                    && is_dropped
                    && is_loose(&file.path, &id)
                    && !product.is_some_and(|it| it.is_for_engine())
                {
                    left_overs.insert(id, file.path.clone());
                }
            }
        }
        let disk = &mut self.generated.disk;
        let before = std::mem::replace(&mut disk.left_overs, left_overs);
        before.values().for_each(|path| _ = disk.faults.remove(path));
        before.keys().chain(disk.left_overs.keys()).map(|id| id.resource.clone()).collect()
    }

    pub(super) fn disk_notes(&self) -> impl Iterator<Item = Report> {
        self.generated.disk.faults.values().map(|(_, report)| report.clone())
    }
}

/// Whether `path` is the file itself, and not an archive that holds it.
fn is_loose(path: &Path, id: &EffectId) -> bool {
    path.file_name().is_some_and(|name| name == file_name(&id.resource))
}
