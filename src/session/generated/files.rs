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
use super::setter_names::ScriptFolder;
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
            self.settle_setters();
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

    fn settle_setters(&mut self) {
        if self.generated.disk.departed.is_empty() && self.generated.disk.unchecked.is_empty() {
            return;
        }
        let (folder, clashes) = (self.script_folder(), self.setter_clashes());
        let wanted: BTreeSet<PathBuf> = self.scripted().map(|(_, source)| folder.path_for(&source.path)).collect();
        for source in std::mem::take(&mut self.generated.disk.departed).into_iter().filter(|source| !source.exists()) {
            let faults = self.delete_setters(&source, &folder, &wanted);
            self.generated.disk.set_setter_faults(source, faults);
        }
        for owner in std::mem::take(&mut self.generated.disk.unchecked) {
            let (plan, source) = (&self.generated.plans[&owner], self.generated.authored[&owner].file.path.clone());
            if clashes.contains_key(&source) || self.has_unbaked_products(&owner) {
                self.generated.disk.look_at(&owner);
            } else if !plan.has_errors && is_loose(&source, &owner) {
                let write = |script: &String| self.put_file(&folder.path_for(&source), script.as_bytes(), &source);
                let mut faults = Vec::from_iter(plan.script.as_ref().and_then(write));
                faults.extend(self.delete_setters(&source, &folder, &wanted));
                self.generated.disk.set_setter_faults(source, faults);
            }
        }
    }

    /// Setters belong with the effects that are on disk, so they wait for those.
    fn has_unbaked_products(&self, owner: &EffectId) -> bool {
        self.generated.products(owner).map(|id| &self.effects[&id]).any(|entry| {
            entry.product.as_ref().is_some_and(|it| it.is_for_engine())
                && !matches!(entry.phase, Phase::Ok | Phase::Writing | Phase::Unwritten)
        })
    }

    /// Deletes those that `source` may have left. The mark gives no folder, so a `wanted` file may be a namesake's.
    fn delete_setters(&self, source: &Path, folder: &ScriptFolder, wanted: &BTreeSet<PathBuf>) -> Vec<Report> {
        let unwanted = folder.paths_for(source).into_iter().filter(|path| !wanted.contains(path));
        unwanted.filter_map(|path| self.delete_file(&path, source)).collect()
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
pub(super) fn is_loose(path: &Path, id: &EffectId) -> bool {
    path.file_name().is_some_and(|name| name == file_name(&id.resource))
}
