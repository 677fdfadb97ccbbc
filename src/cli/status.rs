//! `status`.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use humansize::{BINARY, format_size};

use super::Exit;
use super::render::{self, BAD, BOLD, DIM, GOOD, WARN};
use crate::daemon::control::{self, Reply, Request};
use crate::daemon::status::{ClientStatus, Status};
use crate::daemon::wire;
use crate::project::display;
use crate::words::{ago, count, duration};

const MAX_DIAGNOSTICS_SHOWN: usize = 10;

pub fn run(root: &Path, as_json: bool, wait: bool) -> Result<Exit> {
    let Some(Reply::Status(status)) = control::ask(root, &Request::Status { wait }, drop)? else {
        match as_json {
            true => writeln!(io::stdout(), "{}", serde_json::json!({ "running": false }))?,
            false => {
                render::note(format_args!("No daemon is running for {}. Start one with `fofxd start`.", root.display()))
            }
        }
        return Ok(Exit::NoDaemon);
    };
    let text = if as_json { json(&status)? } else { screen(&status) };
    writeln!(anstream::stdout(), "{text}")?;
    Ok(match &status.summary {
        summary if !summary.problems.is_empty() => Exit::Trouble,
        summary if summary.effects.failed > 0 => Exit::EffectErrors,
        _ => Exit::Fine,
    })
}

fn json(status: &Status) -> Result<String> {
    let mut value = serde_json::to_value(status)?;
    value["diagnostics"] =
        status.summary.diagnostics.iter().map(|report| render::to_json(&wire::diagnostic(report))).collect();
    value.as_object_mut().map(|object| object.remove("overrides"));
    Ok(value.to_string())
}

fn screen(status: &Status) -> String {
    let (effects, totals) = (status.summary.effects, status.summary.totals);
    let (style, health) = match () {
        _ if !status.summary.problems.is_empty() => (BAD, "needs attention"),
        _ if effects.failed > 0 => (BAD, "has errors"),
        _ if effects.pending > 0 => (WARN, "is baking"),
        _ => (GOOD, "is up to date"),
    };
    let mut rows: Vec<(&str, String)> = Vec::new();
    let failed =
        if effects.failed > 0 { format!("{BAD}{} failed{BAD:#}", effects.failed) } else { "0 failed".to_owned() };
    rows.push(("Effects", format!("{}: {} ok, {failed}, {} pending", effects.total, effects.ok, effects.pending)));
    if status.packs.iter().any(|pack| !pack.name.is_empty()) {
        let packs: Vec<String> = status.packs.iter().map(|pack| format!("{} {}", pack.name, pack.effects)).collect();
        rows.push((
            "Packs",
            format!("{} {DIM}from {}{DIM:#}", packs.join(", "), status.fomain.as_deref().unwrap_or("fofxd.toml")),
        ));
    }
    let flavors: Vec<&str> = status.flavors.iter().map(<&str>::from).collect();
    rows.push(("Output", format!("{} {DIM}{}{DIM:#}", display(&status.out, &status.project), flavors.join(" "))));
    if let Some(last) = &status.last_rebuild {
        let took = duration(Duration::from_secs_f64(last.milliseconds / 1e3));
        rows.push(("Last rebuild", format!("{}, {}, in {took}", last.effect, ago(last.finished))));
        rows.push(("", format!("{DIM}{}{DIM:#}", last.story)));
    }
    let (stages, flavors) = (count(totals.stages_compiled, "stage"), count(totals.flavors_built, "flavor"));
    rows.push((
        "Since start",
        format!("{stages} compiled, {flavors} built, {} written", count(totals.files_written, "file")),
    ));
    let limits = status.limits.iter().map(|it| format!("{} = {} {DIM}{}{DIM:#}", it.name, it.value, it.origin));
    push_list(&mut rows, "Limits", limits.collect());
    push_list(&mut rows, "Clients", status.clients.iter().flat_map(client_lines).collect());
    rows.extend(status.websocket.clone().map(|url| ("WebSocket", url)));
    rows.push((
        "Watching",
        status
            .polling
            .as_ref()
            .map_or("file events".to_owned(), |why| format!("{WARN}by polling{WARN:#}, because {why}")),
    ));
    let trouble =
        status.store.trouble.as_ref().map(|why| format!(", {WARN}not in use{WARN:#}: {why}")).unwrap_or_default();
    rows.push((
        "Store",
        format!(
            "{} of {}{trouble}",
            format_size(status.store.bytes, BINARY),
            format_size(status.store.limit_bytes, BINARY)
        ),
    ));
    let (uptime, workers) =
        (duration(Duration::from_secs(status.uptime_seconds.max(1))), count(status.workers, "worker"));
    rows.push((
        "Daemon",
        format!(
            "fofxd {}, pid {}, up {uptime}, {workers}, generation {}",
            status.version, status.pid, status.generation
        ),
    ));
    rows.push(("Log", status.log.display().to_string()));

    let mut lines = vec![format!("{BOLD}{}{BOLD:#} {style}{health}{style:#}\n", status.project.display())];
    lines.extend(rows.iter().map(|(label, value)| format!("  {BOLD}{label:<13}{BOLD:#} {value}")));
    let faults = fault_lines(status);
    lines.extend((!faults.is_empty()).then(String::new).into_iter().chain(faults));
    lines.join("\n")
}

fn push_list(rows: &mut Vec<(&str, String)>, label: &'static str, lines: Vec<String>) {
    let mut lines = lines.into_iter();
    rows.push((label, lines.next().unwrap_or_else(|| "none".to_owned())));
    rows.extend(lines.map(|line| ("", line)));
}

fn client_lines(client: &ClientStatus) -> Vec<String> {
    let state = match client {
        ClientStatus { current: true, .. } => format!("{GOOD}current{GOOD:#}"),
        ClientStatus { errors, .. } if !errors.is_empty() => {
            format!("{BAD}could not apply {}{BAD:#}", count(errors.len(), "effect"))
        }
        ClientStatus { behind: 0, unconfirmed, .. } => {
            format!("has everything, has not confirmed {}", count(*unconfirmed, "effect"))
        }
        ClientStatus { behind, .. } => format!("{WARN}behind{WARN:#} by {}", count(*behind, "effect")),
    };
    let flavors: Vec<&str> = client.flavors.iter().map(<&str>::from).collect();
    let headline = format!("{} {DIM}{} over {}{DIM:#}: {state}", client.name, flavors.join(" "), client.transport);
    [headline].into_iter().chain(client.errors.iter().map(|(path, error)| format!("  {path}: {error}"))).collect()
}

fn fault_lines(status: &Status) -> Vec<String> {
    let mut reports: Vec<_> = status.summary.diagnostics.iter().collect();
    reports.sort_by_key(|report| report.severity());
    let mut lines: Vec<String> =
        status.summary.problems.iter().map(|problem| format!("{BAD}error{BAD:#}: {problem}")).collect();
    lines.extend(reports.iter().take(MAX_DIAGNOSTICS_SHOWN).map(|report| {
        let (style, at) = (if report.is_error() { BAD } else { WARN }, report.region);
        format!("{}:{}:{}: {style}{}{style:#}: {}", report.file, at.line, at.column, report.severity(), report.message)
    }));
    if let Some(more @ 1..) = reports.len().checked_sub(MAX_DIAGNOSTICS_SHOWN) {
        lines.push(format!("and {more} more; `fofxd check` shows them all"));
    }
    lines
}
