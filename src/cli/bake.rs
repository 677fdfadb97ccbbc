//! `bake` and `check`.

use std::io::IsTerminal;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use tracing_subscriber::layer::SubscriberExt;

use super::Exit;
use super::args::Reporting;
use super::render::{self, BAD, DIM, GOOD};
use crate::daemon::control::{self, Reply, Request};
use crate::project::Overrides;
use crate::publish::Busy;
use crate::session::{Counts, Mode, OneShot, Summary};
use crate::words::{count, duration};

const PROGRESS_DELAY: Duration = Duration::from_millis(300);
const BAR_INTERVAL: Duration = Duration::from_millis(100);
const LINE_INTERVAL: Duration = Duration::from_secs(2);

pub fn run(root: &Path, overrides: Overrides, mode: Mode, reporting: &Reporting) -> Result<Exit> {
    let _trace = reporting.trace.as_deref().map(start_trace).transpose()?;
    let started = Instant::now();
    let mut progress = Progress { next_update: started + PROGRESS_DELAY, bar: None };
    let summary = build(root, overrides, mode, reporting.trace.is_some(), &mut progress);
    progress.bar.iter().for_each(ProgressBar::finish_and_clear);
    let summary = summary?;

    let printed = render::diagnostics(&summary.diagnostics, root, reporting.message_format);
    summary.problems.iter().for_each(|problem| render::problem(problem));
    let errors = summary.diagnostics.iter().filter(|report| report.is_error()).count();
    let warnings = summary.diagnostics.len() - errors;
    let exit = match () {
        _ if !summary.problems.is_empty() => Exit::Trouble,
        _ if errors > 0 || (warnings > 0 && reporting.deny_warnings) => Exit::EffectErrors,
        _ => Exit::Fine,
    };
    render::note(closing_line(&summary, mode, exit, warnings, started.elapsed()));
    // A reader that left early must not turn a failure into a success.
    if exit == Exit::Fine {
        printed?;
    }
    Ok(exit)
}

fn build(root: &Path, overrides: Overrides, mode: Mode, is_traced: bool, progress: &mut Progress) -> Result<Summary> {
    let request = Request::Build { overrides: overrides.clone(), mode };
    let mut has_said_so = false;
    let mut run = loop {
        let show = |heard| match heard {
            control::Progress::Working(counts) => progress.show(|| counts),
            control::Progress::Waiting => {}
        };
        if !is_traced && let Some(Reply::Built(summary)) = control::ask(root, &request, show)? {
            return Ok(summary);
        }
        match OneShot::open(root, overrides.clone(), mode) {
            Err(error) if error.is::<Busy>() && is_traced => {
                bail!("{error}: stop the daemon, or trace a bake to another `--out`")
            }
            // Another bake will end, or a daemon that is starting will soon answer.
            Err(error) if error.is::<Busy>() => {
                if Instant::now() > progress.next_update && !std::mem::replace(&mut has_said_so, true) {
                    render::note(format_args!("waiting: {error}"));
                }
                std::thread::sleep(Duration::from_millis(50));
            }
            opened => break opened?,
        }
    };
    run.session.verify(None);
    run.run_until(|session| {
        progress.show(|| session.counts());
        session.is_settled().then_some(())
    });
    Ok(run.finish())
}

fn closing_line(summary: &Summary, mode: Mode, exit: Exit, warnings: usize, took: Duration) -> String {
    let (effects, totals) = (summary.effects, summary.totals);
    let (style, verb) = match (exit, mode) {
        (Exit::Fine, Mode::Bake) => (GOOD, "Baked"),
        (Exit::Fine, Mode::Check | Mode::Editor) => (GOOD, "Checked"),
        _ => (BAD, "Failed"),
    };
    let mut line = match effects.failed {
        0 if exit != Exit::Fine => format!("{style}{verb}{style:#} with {}", count(effects.total, "effect")),
        0 => format!("{style}{verb}{style:#} {}", count(effects.total, "effect")),
        failed => format!("{style}{verb}{style:#} {failed} of {}", count(effects.total, "effect")),
    };
    if warnings > 0 {
        line += &format!(", {}", count(warnings, "warning"));
    }
    let work = match (totals.stages_compiled, totals.files_written) {
        _ if effects.total == 0 => "no .fofx file was found".to_owned(),
        (0, 0) => "nothing to do".to_owned(),
        (stages, 0) => format!("{} compiled", count(stages, "stage")),
        (stages, files) => format!("{} compiled, {} written", count(stages, "stage"), count(files, "file")),
    };
    format!("{line} in {} {DIM}({work}){DIM:#}", duration(took))
}

/// A bar on a terminal, and a line now and then elsewhere. Short work shows neither.
struct Progress {
    next_update: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    fn show(&mut self, counts: impl FnOnce() -> Counts) {
        let now = Instant::now();
        if now < self.next_update {
            return;
        }
        let Counts { total, pending, .. } = counts();
        if std::io::stderr().is_terminal() {
            let style =
                ProgressStyle::with_template("{bar:40.green} {pos}/{len} effects").expect("the template is valid");
            self.bar
                .get_or_insert_with(|| ProgressBar::new(total as u64).with_style(style))
                .set_position((total - pending) as u64);
            self.next_update = now + BAR_INTERVAL;
        } else {
            render::note(format_args!("{} of {total} effects done", total - pending));
            self.next_update = now + LINE_INTERVAL;
        }
    }
}

fn start_trace(path: &Path) -> Result<tracing_chrome::FlushGuard> {
    let file = std::fs::File::create(path).with_context(|| format!("cannot write {}", path.display()))?;
    let (layer, guard) =
        tracing_chrome::ChromeLayerBuilder::new().writer(file).include_args(true).include_locations(false).build();
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer))?;
    Ok(guard)
}
