//! `init` and `clean`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use fofx_proto::address::CONFIG_FILE;

use super::Exit;
use super::render::{self, GOOD};
use crate::daemon::control;
use crate::project::config::COMMENTED_DEFAULT;
use crate::project::inventory::Inventory;
use crate::publish;
use crate::state::StateFolder;
use crate::words::count;

const FIRST_EFFECT: &str = include_str!("../../config/Pulse.fofx");
const FIRST_EFFECT_PATH: &str = "Effects/Pulse.fofx";

pub fn init(folder: &Path) -> Result<Exit> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    create(folder, CONFIG_FILE, COMMENTED_DEFAULT)?;
    let inventory = Inventory::load(
        &dunce::canonicalize(folder)?,
        Default::default(),
        publish::known_outputs,
        &mut |_| {},
        |_| (),
    )?
    .0;
    if inventory.project.fomain.is_none() && inventory.resources().is_empty() {
        create(folder, FIRST_EFFECT_PATH, FIRST_EFFECT)?;
    }
    render::note("Next: `fofxd start`, then save an effect and see `fofxd status`.");
    Ok(Exit::Fine)
}

fn create(folder: &Path, name: &str, text: &str) -> Result<()> {
    let path = folder.join(name);
    let created = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
    match created.and_then(|mut file| file.write_all(text.as_bytes())) {
        Ok(()) => render::note(format_args!("{GOOD}Created{GOOD:#} {name}")),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            render::note(format_args!("{name} is there already, and was left as it is."))
        }
        Err(error) => return Err(error).with_context(|| format!("cannot write {}", path.display())),
    }
    Ok(())
}

pub fn clean(root: &Path) -> Result<Exit> {
    if control::stop(root)? {
        render::note("Stopped the daemon.");
    }
    let state = StateFolder::of(root);
    if state.path().exists() {
        state.create().with_context(|| format!("cannot use {}", state.path().display()))?;
    }
    let files = publish::known_outputs(root).iter().map(|out| publish::clean(root, out)).sum::<Result<usize>>()?;
    if state.store().exists() {
        fs::remove_dir_all(state.store()).context("cannot delete the store")?;
    }
    render::note(format_args!("{GOOD}Removed{GOOD:#} {} and the store", count(files, "file")));
    Ok(Exit::Fine)
}
