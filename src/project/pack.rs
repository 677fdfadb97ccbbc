//! A resource pack: where its files come from, and which of them it takes.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use fofx_format::Span;

use super::glob;
use super::reader::{ConfigFile, Reader, display};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pack {
    /// Also its folder in the output. Empty for a plain folder.
    pub name: String,
    /// Of two files with one path, the one in the later input wins.
    pub inputs: Vec<Input>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Whether the game's client mounts it.
    pub for_client: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    /// Canonical.
    pub path: PathBuf,
    /// From the project's folder, as configured.
    pub name: String,
    pub is_archive: bool,
    /// Whether its subfolders are left out.
    pub is_flat: bool,
}

/// A pack as a configuration file spells it.
pub struct PackSpec<'a> {
    pub name: (&'a str, Span),
    pub folders: Vec<(&'a str, Span)>,
    pub archives: Vec<(&'a str, Span)>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub for_client: bool,
}

impl Pack {
    pub fn whole_folder(root: &Path) -> Pack {
        let input = Input { path: root.to_owned(), name: String::new(), is_archive: false, is_flat: false };
        Pack { name: String::new(), inputs: vec![input], include: Vec::new(), exclude: Vec::new(), for_client: true }
    }

    pub fn stray(folder: &Path, root: &Path) -> Pack {
        let input = Input { path: folder.to_owned(), name: display(folder, root), is_archive: false, is_flat: true };
        // No other pack can have this name.
        Pack { name: "..".to_owned(), inputs: vec![input], ..Pack::whole_folder(root) }
    }

    pub fn takes(&self, resource_path: &str) -> bool {
        let any = |patterns: &[String]| patterns.iter().any(|pattern| glob::matches(pattern, resource_path));
        (self.include.is_empty() || any(&self.include)) && !self.excludes(resource_path)
    }

    pub fn excludes(&self, resource_path: &str) -> bool {
        self.exclude.iter().any(|pattern| glob::matches(pattern, resource_path))
    }
}

impl Input {
    /// What messages call the file at a resource path.
    pub fn name_of(&self, resource_path: &str) -> Arc<str> {
        if self.name.is_empty() { resource_path.into() } else { format!("{}/{resource_path}", self.name).into() }
    }
}

impl PackSpec<'_> {
    pub fn resolve(self, file: &ConfigFile, base: &Path, reader: &mut Reader) -> Result<Pack> {
        let (name, name_span) = self.name;
        if !is_inner_path(name) {
            return Err(
                file.error(name_span, format!("`{name}` cannot name a pack: the name is a folder inside the output"))
            );
        }
        let mut inputs = Vec::new();
        let listed = self.folders.iter().map(|it| (it, false)).chain(self.archives.iter().map(|it| (it, true)));
        for (&(spelling, span), is_archive) in listed {
            let path: PathBuf = base.join(spelling.replace('\\', "/")).components().collect();
            // The engine drops an archive's extension and tries its own.
            let candidates =
                if is_archive { ["zip", "bos", "dat"].map(|it| path.with_extension(it)).to_vec() } else { vec![path] };
            let found = candidates.iter().find_map(|candidate| {
                let path = reader.resolve(candidate).ok().filter(|path| path.is_dir() != is_archive)?;
                Some(Input { path, name: display(candidate, reader.root), is_archive, is_flat: false })
            });
            let Some(input) = found else {
                let kind = if is_archive { "archive" } else { "folder" };
                let hint = if spelling.contains('\u{FFFD}') { "; save this file as UTF-8" } else { "" };
                return Err(file.error(span, format!("pack `{name}` has no input {kind} `{spelling}`{hint}")));
            };
            inputs.push(input);
        }
        Ok(Pack {
            name: name.to_owned(),
            inputs,
            include: self.include,
            exclude: self.exclude,
            for_client: self.for_client,
        })
    }
}

/// Whether joining `path` to a folder stays inside that folder, on every system.
pub fn is_inner_path(path: &str) -> bool {
    let is_step = |step: &str| {
        let mut components = Path::new(step).components();
        matches!((components.next(), components.next()), (Some(Component::Normal(_)), None))
    };
    path.split('/').all(is_step)
}
