//! `inspect`.

use std::io::{self, IsTerminal, Write};

use anyhow::{Result, bail};
use fofx_format::info::{PassInfo, StageSlots};
use fofx_format::{Flavor, FlavorSet, Output, StageKind};

use super::Exit;
use super::args::{EffectArg, MessageFormat};
use super::render::{self, BOLD, DIM};
use crate::graph::Bundle;
use crate::session::{EffectId, Mode, OneShot, Session};

/// One effect, built in this process and written nowhere.
pub struct Built {
    pub run: OneShot,
    pub id: EffectId,
    pub bundle: Bundle,
}

/// Prints the effect's diagnostics. `None` if there are errors among them.
pub fn build(effect: &EffectArg, flavors: FlavorSet) -> Result<Option<Built>> {
    let root = effect.root()?;
    let mut run = OneShot::open(&root, Default::default(), Mode::Check)?;
    let id = run.session.find(&effect.effect, &effect.as_file()?)?;
    run.session.require(flavors).map_err(anyhow::Error::msg)?;
    let view = run.run_until(|session| session.view(&id, flavors, Some(u64::MAX)));
    let reports = view.failure.or(view.good.as_ref().map(|bundle| bundle.warnings.clone()));
    render::diagnostics(&reports.unwrap_or_default(), &root, MessageFormat::Human)?;
    Ok(view.good.map(|bundle| Built { run, id, bundle }))
}

pub fn run(effect: &EffectArg, flavor: Option<Flavor>, pass: Option<u32>, stage: Option<StageKind>) -> Result<Exit> {
    let Some(Built { run, id, bundle }) = build(effect, flavor.into_iter().collect())? else {
        return Ok(Exit::EffectErrors);
    };
    let pass_count = run.session.parsed(&id).1.passes.len() as u32;
    if let Some(pass) = pass.filter(|pass| !(1..=pass_count).contains(pass)) {
        bail!("there is no pass {pass}: {} has {}", id.resource, crate::words::count(pass_count as usize, "pass"));
    }
    let Some(flavor) = flavor else {
        write!(anstream::stdout(), "{}", overview(&run.session, &id, &bundle, pass))?;
        return Ok(Exit::Fine);
    };
    if !run.session.suits(&id, FlavorSet::default().with(flavor)) {
        bail!("{} is for fofxd's own runtime, so its only flavor is `{}`", id.resource, Flavor::Wgsl);
    }
    let is_chosen = |output: &Output| match *output {
        Output::Stage { pass: its_pass, stage: its_stage, .. } => {
            pass.is_none_or(|it| it == its_pass) && stage.is_none_or(|it| it == its_stage)
        }
        _ => false,
    };
    let files: Vec<_> = bundle.files.iter().filter(|(output, _)| is_chosen(output)).collect();
    if matches!(flavor, Flavor::Spv | Flavor::SpvSdl | Flavor::Dxbc) && (files.len() > 1 || io::stdout().is_terminal())
    {
        bail!(
            "`{flavor}` is binary: choose one file with `--pass` and `--stage`, and send it to a file or a disassembler"
        );
    }
    for (output, blob) in &files {
        if files.len() > 1 {
            writeln!(io::stdout(), "// {}", output.path(&id.resource))?;
        }
        io::stdout().write_all(blob.bytes())?;
    }
    io::stdout().flush()?;
    Ok(Exit::Fine)
}

fn overview(session: &Session, id: &EffectId, bundle: &Bundle, only_pass: Option<u32>) -> String {
    let (source, effect) = session.parsed(id);
    let row = |label: &str, value: &dyn std::fmt::Display| format!("  {BOLD}{label:<10}{BOLD:#} {value}\n");
    let mut text = format!("{BOLD}{}{BOLD:#}\n", id.resource) + &row("Source", &source);
    let lineage = session.lineage(id);
    text.extend(lineage.iter().map(|line| row("", line)));
    if !id.pack.is_empty() {
        let remark = match session.served(&id.resource) {
            Some(served) if served == *id => "the one that the client loads".to_owned(),
            Some(served) => format!("the client loads the one in {}", served.pack),
            None => "the client does not mount it".to_owned(),
        };
        text += &row("Pack", &format_args!("{} {DIM}({remark}){DIM:#}", id.pack));
    }
    text += &row(
        "Output",
        &session.output_of(id).map_or("none: it is only served".to_owned(), |path| path.display().to_string()),
    );
    let origin = if session.project().rules(&id.resource).usage.is_some() {
        "fofxd.toml"
    } else if lineage.is_empty() {
        "its vertex inputs"
    } else {
        "its source"
    };
    text += &row("Usage", &format_args!("{} {DIM}(from {origin}){DIM:#}", bundle.usage));
    text += &row("Version", &format_args!("{} es", effect.state.version));
    for live in &bundle.parameters {
        text += &row(
            "Live",
            &format_args!(
                "{} {DIM}({} {:?}, from script value {}){DIM:#}",
                live.name, live.ty, live.value, live.offset
            ),
        );
    }
    let on_off = |is_on| if is_on { "on" } else { "off" };
    text += &row(
        "Variants",
        &format_args!("depth {}, cull {}", on_off(effect.state.depth_variants), on_off(effect.state.cull_variants)),
    );

    for (number, state) in
        (1..).zip(&effect.state.passes).filter(|(number, _)| only_pass.is_none_or(|only| only == *number))
    {
        text += &format!(
            "\n{BOLD}Pass {number}{BOLD:#}{}\n",
            if effect.state.shadow_pass == Some(number) { " (shadow)" } else { "" }
        );
        text += &row(
            "Blend",
            &format_args!("{} {}, {}", state.source_factor, state.destination_factor, state.blend_equation),
        );
        text += &row("Depth", &format_args!("{}, write {}", state.depth_func, on_off(state.depth_write)));
        let info = bundle.files.iter().find(|(output, _)| *output == Output::Info { pass: number });
        let info =
            info.and_then(|(_, blob)| PassInfo::parse(&String::from_utf8_lossy(blob.bytes()))).unwrap_or_default();
        text += &(row("Vertex", &bindings(&info, &info.vertex)) + &row("Fragment", &bindings(&info, &info.fragment)));
    }
    text
}

fn bindings(info: &PassInfo, slots: &StageSlots) -> String {
    let describe = |(slot, name): (usize, &String)| {
        format!("{name} {DIM}(binding {}, SDL slot {slot}){DIM:#}", info.binding(name).unwrap_or_default())
    };
    let resources: Vec<String> =
        slots.samplers.iter().enumerate().chain(slots.blocks.iter().enumerate()).map(describe).collect();
    if resources.is_empty() { "no resources".to_owned() } else { resources.join(", ") }
}
