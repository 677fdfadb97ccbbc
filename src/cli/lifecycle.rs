//! `run`, `start` and `stop`.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::Exit;
use super::render::{self, GOOD};
use crate::daemon::control::{self, OtherBuild, Progress, Reply, Request, Silent};
use crate::daemon::status::Status;
use crate::daemon::{self, AlreadyRunning};
use crate::platform;
use crate::project::Overrides;
use crate::state::StateFolder;
use crate::words::count;

pub fn run(root: &Path, overrides: &Overrides, is_detached: bool) -> Result<Exit> {
    platform::become_daemon(is_detached);
    match daemon::run(root, overrides, !is_detached) {
        // Of several starts at once, all but one end here.
        Err(error) if is_detached && error.is::<AlreadyRunning>() => Ok(Exit::Fine),
        // `start` reads the reason here, because the log may be on a full disk. It must fit in the pipe.
        Err(error) if is_detached => {
            let _ = write!(io::stdout(), "{:.1000}", format!("{error:#}"));
            Err(error)
        }
        result => result.map(|()| Exit::Fine),
    }
}

pub fn start(root: &Path, overrides: &Overrides) -> Result<Exit> {
    let (status, is_new) = ensure_daemon(root, overrides)?;
    let (verb, effects) =
        (if is_new { "Started" } else { "Already running" }, count(status.summary.effects.total, "effect"));
    render::note(format_args!("{GOOD}{verb}{GOOD:#}: watching {effects} in {} (pid {})", root.display(), status.pid));
    Ok(Exit::Fine)
}

/// The status of a daemon of this build with these options, and whether it had to be started. Another one is replaced.
pub fn ensure_daemon(root: &Path, overrides: &Overrides) -> Result<(Status, bool)> {
    let suits = |status: &Status| {
        overrides.out.as_ref().is_none_or(|out| *out == status.out)
            && overrides.flavors.is_none_or(|flavors| flavors == status.flavors.iter().copied().collect())
    };
    let replaced = match status_of(root) {
        Ok(Some(status)) if suits(&status) => return Ok((status, false)),
        Ok(Some(_)) => Some("has other options"),
        Ok(None) => None,
        Err(error) if error.is::<OtherBuild>() => Some("is another version"),
        Err(error) => return Err(error),
    };
    if let Some(reason) = replaced {
        render::note(format_args!("The running daemon {reason}, so it is replaced."));
        control::stop(root)?;
    }
    spawn(root, overrides)
}

/// The status of the daemon that then runs, and whether it is the new process.
fn spawn(root: &Path, overrides: &Overrides) -> Result<(Status, bool)> {
    let state = StateFolder::of(root);
    let log = state.create().and_then(|()| daemon::log::open_file(&state.log()));
    let log = log.with_context(|| format!("cannot write to {}", state.path().display()))?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["run", "--detached"]).arg(root);
    if let Some(out) = &overrides.out {
        command.arg("--out").arg(out);
    }
    for flavor in overrides.flavors.iter().flat_map(|flavors| flavors.iter()) {
        command.args(["--flavors", flavor.into()]);
    }
    // It must not keep a folder busy that someone may want to delete or unmount.
    command
        .current_dir(root.ancestors().last().unwrap_or(root))
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(log);
    platform::prepare_daemon(&mut command);
    let mut child = command.spawn().context("cannot start the daemon")?;
    loop {
        let ended = child.try_wait()?;
        match status_of(root) {
            // Another start has won. Our process must end first, or it would take over after a `stop`.
            Ok(Some(status)) if status.pid != child.id() && ended.is_none() => {}
            Ok(Some(status)) => return Ok((status, ended.is_none())),
            Ok(None) => {}
            // It is still reading a large project on a slow disk.
            Err(error) if error.is::<Silent>() && ended.is_none() => render::note("waiting for the daemon to start"),
            Err(error) => return Err(error),
        }
        if let Some(ended) = ended {
            let reason = child.stdout.take().map(io::read_to_string).transpose()?.unwrap_or_default();
            ensure!(reason.is_empty(), reason);
            bail!("the daemon ended at once ({ended}); see {}", state.log().display());
        }
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn status_of(root: &Path) -> Result<Option<Status>> {
    let mut has_said_so = false;
    let reply = control::ask(root, &Request::Status { wait: false }, |progress| {
        if matches!(progress, Progress::Waiting) && !std::mem::replace(&mut has_said_so, true) {
            render::note("waiting for the daemon to start");
        }
    })?;
    Ok(if let Some(Reply::Status(status)) = reply { Some(*status) } else { None })
}

pub fn stop(root: &Path) -> Result<Exit> {
    render::note(if control::stop(root)? { "Stopped." } else { "No daemon was running." });
    Ok(Exit::Fine)
}
