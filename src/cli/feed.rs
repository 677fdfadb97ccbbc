//! `feed`.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use fofx_client::{Client, Diagnostic, Event, Options};
use fofx_format::Flavor;
use serde_json::{Map, Value, json};

use super::{Exit, render};

/// Prints until it is interrupted. It follows the daemon through a restart, but one must be there at first.
pub fn run(root: &Path, flavors: &[Flavor]) -> Result<Exit> {
    let flavors = flavors.iter().map(Flavor::to_string).collect();
    let client = Client::connect(Options { project: root.to_owned(), name: "fofxd feed".to_owned(), flavors });
    let diagnostics = |list: &[Diagnostic]| list.iter().map(render::to_json).collect::<Value>();
    let mut has_connected = false;
    loop {
        let line = match client.wait(Duration::from_secs(3600)) {
            Some(Event::Effect(effect)) => {
                client.report(&effect.path, effect.generation, Ok(()));
                let hex = |hash: &[u8]| hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
                let files: Map<String, Value> =
                    effect.files.iter().map(|file| (file.name.clone(), hex(&file.blake3).into())).collect();
                let warnings = diagnostics(&effect.diagnostics);
                json!({ "event": "effect", "path": effect.path, "generation": effect.generation, "files": files, "diagnostics": warnings })
            }
            Some(Event::Failed(it)) => {
                json!({ "event": "failed", "path": it.path, "generation": it.generation, "diagnostics": diagnostics(&it.diagnostics) })
            }
            Some(Event::Removed(it)) => json!({ "event": "removed", "path": it.path, "generation": it.generation }),
            Some(Event::Synced(it)) => json!({ "event": "synced", "generation": it.generation }),
            Some(Event::Disconnected { reason }) if !has_connected => bail!("{reason}"),
            Some(Event::Disconnected { reason }) => {
                render::note(format_args!("waiting for the daemon: {reason}"));
                continue;
            }
            Some(Event::Connected(_)) | None => {
                has_connected = true;
                continue;
            }
        };
        // Standard output is flushed at each line.
        writeln!(io::stdout(), "{line}")?;
    }
}
