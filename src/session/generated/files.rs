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

use super::Generated;
use crate::project::{SourceFile, display};
use crate::report::Report;
use crate::session::effects::{Entry, Phase};
use crate::session::{EffectId, Session};

#[derive(Default)]
pub(super) struct Disk {
    /// The generators whose setters may be out of date.
    unchecked: BTreeSet<EffectId>,
    /// The paths of generators that are gone, whose setters may still be there.
    departed: BTreeSet<PathBuf>,
    /// What is wrong with the setters of the generator at each path.
    setter_faults: BTreeMap<PathBuf, Vec<Report>>,
    left_overs: BTreeMap<EffectId, LeftOver>,
}

/// A marked effect that nothing generates any more.
struct LeftOver {
    path: PathBuf,
    /// Why it is still there.
    fault: Option<Report>,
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
        self.setter_faults.remove(&path);
        self.departed.insert(path);
    }

    fn set_setter_faults(&mut self, source: PathBuf, faults: Vec<Report>) {
        match faults.is_empty() {
            true => self.setter_faults.remove(&source),
            false => self.setter_faults.insert(source, faults),
        };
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

/// `None` if there is no such file.
fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

impl Session {
    /// Makes `path` hold what `source` generates, and returns what stopped that. In a check, it only reports.
    fn put_file(&self, path: &Path, wanted: &[u8], source: &Path) -> Option<Report> {
        let source = source.file_name().unwrap_or_default().display();
        match read(path) {
            Err(error) => Some(self.cannot_update(path, &error)),
            Ok(Some(found)) if is_same(&found, wanted) => None,
            Ok(Some(found)) if !is_generated(&found) => {
                let message = format!("{source} would overwrite this file, which fofxd did not generate");
                Some(self.file_fault(path, message, "rename or remove one of the two"))
            }
            Ok(_) if self.publisher.writes() => {
                write(&self.project().root, path, wanted).err().map(|error| self.cannot_update(path, &error))
            }
            Ok(None) => Some(self.out_of_date(path, &format!("has not been generated from {source} yet"))),
            Ok(Some(_)) => Some(self.out_of_date(path, &format!("is out of date with {source}"))),
        }
    }

    /// Deletes the file at `path` if `source` generated it, and returns what stopped that. In a check, it only reports.
    fn delete_file(&self, path: &Path, source: &Path) -> Option<Report> {
        let source = source_named_in(path).filter(|name| source.file_name().is_some_and(|own| own == name.as_str()))?;
        match self.publisher.writes() {
            true => std::fs::remove_file(path).err().map(|error| self.cannot_update(path, &error)),
            false => Some(self.out_of_date(path, &format!("is no longer generated from {source}"))),
        }
    }

    fn cannot_update(&self, path: &Path, error: &io::Error) -> Report {
        self.file_fault(path, format!("cannot update this file: {error}"), "check its folder's permissions")
    }

    fn out_of_date(&self, path: &Path, state: &str) -> Report {
        self.file_fault(path, format!("this file {state}"), "run `fofxd bake`")
    }

    fn file_fault(&self, path: &Path, message: String, help: &str) -> Report {
        Report::on_file(Code::GeneratedFile, &display(path, &self.project().root), message, help)
    }

    /// Puts a generated effect that bakes beside its source. That comes before its outputs, which must not be older.
    pub(in crate::session) fn write_generated(&mut self, id: &EffectId) {
        let Some(Entry { product: Some(product), file, .. }) = self.effects.get(id) else { return };
        let source = &self.generated.authored[&product.owner].file.path;
        let has_file = product.is_for_engine() && is_loose(source, &product.owner);
        let content = file.content.as_ref().ok().filter(|_| has_file);
        let fault = content.and_then(|content| self.put_file(&file.path, content.bytes(), source));
        let metadata = content.and_then(|_| file.path.metadata().ok());

        let Some(Entry { product: Some(product), file, .. }) = self.effects.get_mut(id) else { return };
        product.good_parameters = product.parameters().to_vec();
        product.file_fault = fault;
        file.modified = metadata.map_or(file.modified, |metadata| crate::stamp::modified(&metadata));
    }

    /// Has all setters looked at again, since no watcher follows them, and gives what could not be deleted another try.
    pub(in crate::session) fn distrust_setters(&mut self) {
        let Generated { disk, plans, .. } = &mut self.generated;
        disk.unchecked.extend(plans.keys().cloned());
        disk.departed.extend(disk.setter_faults.keys().cloned());
        disk.left_overs.values_mut().for_each(|left_over| left_over.fault = None);
    }

    /// Once nothing is being built, deletes what is left over, and writes the setters of the effects that baked.
    pub(in crate::session) fn settle_generated_files(&mut self) {
        if self.ready.is_empty() && self.backlog.is_empty() && self.building.is_empty() {
            self.delete_left_overs();
            self.delete_departed_setters();
            self.write_setters();
        }
    }

    fn delete_left_overs(&mut self) {
        let mut left_overs = std::mem::take(&mut self.generated.disk.left_overs);
        for LeftOver { path, fault } in left_overs.values_mut().filter(|it| it.fault.is_none()) {
            let Some(source) = source_named_in(path).map(|name| path.with_file_name(name)) else { continue };
            *fault = self.delete_file(path, &source);
            self.generated.disk.departed.insert(source);
        }
        self.generated.disk.left_overs = left_overs;
    }

    fn delete_departed_setters(&mut self) {
        for source in std::mem::take(&mut self.generated.disk.departed).into_iter().filter(|source| !source.exists()) {
            let faults = self.script_paths(&source).iter().filter_map(|path| self.delete_file(path, &source)).collect();
            self.generated.disk.set_setter_faults(source, faults);
        }
    }

    fn write_setters(&mut self) {
        if self.generated.disk.unchecked.is_empty() {
            return;
        }
        let mut namesakes: BTreeMap<String, Vec<SourceFile>> = BTreeMap::new();
        for (owner, _) in self.generated.plans.iter().filter(|(_, plan)| plan.script.is_some()) {
            let source = self.generated.authored[owner].file.clone();
            namesakes.entry(stem(&owner.resource).to_owned()).or_default().push(source);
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
        let faults = match (first.filter(|first| first.path != source.path), &plan.script) {
            (Some(_), None) => Vec::new(),
            (Some(rival), Some(_)) => {
                self.generated.disk.look_at(owner);
                let message = format!("{} generates {} too", rival.name, display(&paths[0], &self.project().root));
                vec![Report::on_file(Code::GeneratedFile, &source.name, message, "rename one of the two")]
            }
            (None, None) => paths.iter().filter_map(|path| self.delete_file(path, &source.path)).collect(),
            (None, Some(script)) => {
                let written = self.put_file(&paths[0], script.as_bytes(), &source.path);
                let deleted = paths[1..].iter().filter_map(|path| self.delete_file(path, &source.path));
                written.into_iter().chain(deleted).collect()
            }
        };
        self.generated.disk.set_setter_faults(source.path, faults);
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
                    left_overs.insert(id, LeftOver { path: file.path.clone(), fault: None });
                }
            }
        }
        let disk = &mut self.generated.disk;
        let before = std::mem::replace(&mut disk.left_overs, left_overs);
        before.keys().chain(disk.left_overs.keys()).map(|id| id.resource.clone()).collect()
    }

    /// What is wrong with the generated files.
    pub(super) fn disk_notes(&self) -> Vec<Report> {
        let Generated { disk, owners, .. } = &self.generated;
        let effects = owners.keys().filter_map(|id| self.effects.get(id)?.product.as_ref()?.file_fault.as_ref());
        let left_overs = disk.left_overs.values().filter_map(|it| it.fault.as_ref());
        let mut notes: Vec<Report> =
            effects.chain(left_overs).chain(disk.setter_faults.values().flatten()).cloned().collect();
        // One file can be in several packs.
        notes.sort_by(|a, b| a.file.cmp(&b.file));
        notes.dedup();
        notes
    }
}

/// The name of the source that the mark of the file at `path` gives.
fn source_named_in(path: &Path) -> Option<String> {
    generated_from(&std::fs::read(path).ok()?)
}

/// Whether `path` is the file itself, and not an archive that holds it.
fn is_loose(path: &Path, id: &EffectId) -> bool {
    path.file_name().is_some_and(|name| name == file_name(&id.resource))
}
