//! One reading of a whole project: its configuration, and the files of every input.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::pack::Input;
use super::reader::Reader;
use super::scan::{self, Listing};
use super::{Overrides, Project, runtime_out};

/// Lists the output folders that earlier commands wrote to.
pub type KnownOutputs = fn(&Path) -> Vec<PathBuf>;

pub type Listings = BTreeMap<Input, Listing>;

pub fn survey(overrides: &Overrides, known_outputs: KnownOutputs, reader: &mut Reader) -> Result<(Project, Listings)> {
    let project = Project::load(overrides, reader)?;
    list_inputs(&project, known_outputs, reader).map(|listings| (project, listings))
}

pub fn list_inputs(project: &Project, known_outputs: KnownOutputs, reader: &mut Reader) -> Result<Listings> {
    let excluded = output_folders(project, known_outputs);
    let inputs: BTreeSet<&Input> = project.inputs().collect();
    let scan = |input: &Input| Ok((input.clone(), scan::scan(input, &excluded, reader)?));
    inputs.into_iter().map(scan).collect()
}

/// The folders that are never read as sources.
pub fn output_folders(project: &Project, known_outputs: KnownOutputs) -> Vec<PathBuf> {
    let outputs = known_outputs(&project.root).into_iter().chain([project.out.clone(), project.default_out.clone()]);
    outputs.flat_map(|out| [runtime_out(&out), out]).collect()
}
