//! Diagnostics in the three message formats, and the styles that all commands share.

use std::io::{self, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use serde_json::json;

use super::args::MessageFormat;
use crate::daemon::wire;
use crate::report::Report;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const WARN: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// A line for the person at the terminal. Standard output is kept for what a command was asked to produce.
pub fn note(text: impl std::fmt::Display) {
    let _ = writeln!(anstream::stderr(), "{text}");
}

/// A fault that belongs to no effect.
pub fn problem(message: &str) {
    note(format_args!("{BAD}error{BAD:#}: {message}"));
}

pub fn diagnostics(reports: &[Report], root: &Path, format: MessageFormat) -> io::Result<()> {
    let current = std::env::current_dir().and_then(dunce::canonicalize).unwrap_or_default();
    let mut text = String::new();
    for report in reports {
        // A path that an editor or a terminal can open from here.
        let report = Report { file: crate::project::display(&root.join(&report.file), &current), ..report.clone() };
        text += &match format {
            MessageFormat::Human => human(&report) + "\n",
            MessageFormat::Short => wire::diagnostic(&report).to_string(),
            MessageFormat::Json => to_json(&wire::diagnostic(&report)).to_string(),
        };
        text.push('\n');
    }
    match format {
        MessageFormat::Json => io::stdout().write_all(text.as_bytes()),
        _ => anstream::stderr().write_all(text.as_bytes()),
    }
}

pub fn to_json(diagnostic: &fofx_proto::Diagnostic) -> serde_json::Value {
    let fofx_proto::Diagnostic { severity, code, file, line, column, message, help } = diagnostic;
    let help = Some(help).filter(|help| !help.is_empty());
    json!({ "severity": severity, "code": code, "file": file, "line": line, "column": column, "message": message, "help": help })
}

fn human(report: &Report) -> String {
    let level = if report.is_error() { Level::ERROR } else { Level::WARNING };
    let title = Group::with_title(level.primary_title(&report.message).id(<&str>::from(report.code)));
    let (line, column) = (report.region.line as usize, report.region.column as usize);
    let placed = match report.marked_excerpt() {
        Some((excerpt, marked)) => title.element(
            Snippet::source(excerpt)
                .line_start(line)
                .path(&report.file)
                .annotation(AnnotationKind::Primary.span(marked)),
        ),
        None => title.element(Origin::path(&report.file).line(line).char_column(column)),
    };
    let helps = report.help.iter().flat_map(|help| help.lines()).map(|line| Level::HELP.message(line));
    Renderer::styled().render(&[placed.elements(helps)])
}
