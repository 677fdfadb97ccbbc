//! The files and namespaces that setters take up, and the generators that want the same one.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use fofx_authoring::Place;
use fofx_format::Code;

use super::drafts::report;
use super::files::is_loose;
use crate::project::{SourceFile, display, physical};
use crate::report::Report;
use crate::session::{EffectId, Session};

/// Where setters go.
pub(super) struct ScriptFolder(Option<PathBuf>);

impl ScriptFolder {
    /// Where the setters of the generator at `source` belong.
    pub fn path_for(&self, source: &Path) -> PathBuf {
        let beside = source.with_extension("fos");
        self.0.as_ref().zip(beside.file_name()).map(|(folder, name)| folder.join(name)).unwrap_or(beside)
    }

    /// That place, and then where they were before a folder was configured.
    pub fn paths_for(&self, source: &Path) -> Vec<PathBuf> {
        let mut paths = vec![self.path_for(source), source.with_extension("fos")];
        paths.dedup();
        paths
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Name {
    /// In lower case, since Windows and macOS ignore the case of names.
    File(String),
    Namespace(String),
}

struct Claim<'a> {
    name: Name,
    generator: &'a EffectId,
    source: &'a SourceFile,
    /// The header that asks for the setters.
    origin: &'a Place,
}

impl Claim<'_> {
    /// One file can be in several packs. A generator that overrides another pack's takes its namespaces on purpose.
    fn is_rival_of(&self, other: &Claim) -> bool {
        let overrides = self.generator.resource == other.generator.resource;
        self.source.path != other.source.path && !(overrides && matches!(self.name, Name::Namespace(_)))
    }
}

impl Session {
    pub(super) fn script_folder(&self) -> ScriptFolder {
        let project = self.project();
        ScriptFolder(project.config.authoring.scripts.as_ref().map(|folder| physical(&project.root.join(folder))))
    }

    /// The generators that have setters to write, with their files.
    pub(super) fn scripted(&self) -> impl Iterator<Item = (&EffectId, &SourceFile)> {
        let with_script = self.generated.plans.iter().filter(|(_, plan)| plan.script.is_some());
        let sources = with_script.map(|(generator, _)| (generator, &self.generated.authored[generator].file));
        sources.filter(|(generator, source)| is_loose(&source.path, generator))
    }

    /// One error for each source file whose setters would share a file or a namespace with another's.
    pub(super) fn setter_clashes(&self) -> BTreeMap<PathBuf, Report> {
        let folder = self.script_folder();
        let claims = self.claims(&folder);
        let mut by_name: HashMap<&Name, Vec<&Claim>> = HashMap::new();
        claims.iter().for_each(|claim| by_name.entry(&claim.name).or_default().push(claim));
        let mut clashes = BTreeMap::new();
        for claim in &claims {
            if let Some(rival) = by_name[&claim.name].iter().find(|other| claim.is_rival_of(other)) {
                clashes.entry(claim.source.path.clone()).or_insert_with(|| self.clash(claim, rival.source, &folder));
            }
        }
        clashes
    }

    fn claims(&self, folder: &ScriptFolder) -> Vec<Claim<'_>> {
        let mut claims = Vec::new();
        for (generator, source) in self.scripted() {
            let mut file = Some(Name::File(folder.path_for(&source.path).to_string_lossy().to_lowercase()));
            for draft in &self.generated.plans[generator].drafts {
                let Some(namespace) = draft.setter_namespace() else { continue };
                let names = file.take().into_iter().chain([Name::Namespace(namespace)]);
                claims.extend(names.map(|name| Claim { name, generator, source, origin: &draft.origin }));
            }
        }
        claims
    }

    fn clash(&self, claim: &Claim, rival: &SourceFile, folder: &ScriptFolder) -> Report {
        let (code, what) = match &claim.name {
            Name::File(_) => {
                let path = display(&folder.path_for(&rival.path), &self.project().root);
                (Code::GeneratedFile, format!("generates {path}"))
            }
            Name::Namespace(name) => (Code::DuplicateName, format!("has setters in the namespace `{name}`")),
        };
        report(&claim.origin.fault(code, format!("{} {what} too", rival.name), "rename one of the two"))
    }
}
