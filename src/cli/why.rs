//! `why`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::args::{EffectArg, OutputArgs};
use crate::daemon::control::{self, Reply, Request};
use crate::session::{Mode, OneShot};

pub fn run(effect: &EffectArg, out: Option<PathBuf>) -> Result<Exit> {
    let (root, as_file) = (effect.root()?, effect.as_file()?);
    let request = Request::Why { argument: effect.effect.clone(), as_file: as_file.clone() };
    let reply = if out.is_none() { control::ask(&root, &request, drop)? } else { None };
    let answer = match reply {
        Some(Reply::Why(answer)) => answer.map_err(anyhow::Error::msg)?,
        _ => {
            let mut run = OneShot::open(&root, OutputArgs { out, flavors: None }.overrides()?, Mode::Check)?;
            let id = run.session.find(&effect.effect, &as_file)?;
            run.session.verify_one(&id);
            run.settle();
            run.session.why(&id)
        }
    };
    writeln!(io::stdout(), "{answer}")?;
    Ok(Exit::Fine)
}
