//! A document's reports as the protocol's diagnostics and quick fixes.

use std::path::PathBuf;

use fofx_format::{Code, Span};
use lsp_types::{
    CodeAction, CodeActionKind, Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location,
    NumberOrString, Position, PublishDiagnosticsParams, Range, TextEdit, Uri, WorkspaceEdit,
};

use super::document::Document;
use super::text::lines_around;
use super::uri;
use crate::project::SourceKind;
use crate::report::Report;
use crate::session::{Depth, EffectId, Session};

/// Something about a file's place, and not its text. Each holds the reason.
#[derive(Clone, PartialEq)]
pub enum Notice {
    NotBaked(String),
    NoSettings(String),
    OldSettings(String),
    Unchecked(String),
    /// Holds the name of its source.
    Generated(String),
}

#[derive(Default, PartialEq)]
pub struct Findings {
    own: Vec<Report>,
    /// The first error in each other file that stops this one's effects.
    elsewhere: Vec<(PathBuf, Report)>,
    notices: Vec<Notice>,
}

impl Findings {
    pub fn only(notice: Notice) -> Findings {
        Findings { notices: vec![notice], ..Findings::default() }
    }

    /// `None` while the document is being checked.
    pub fn gather(
        session: &mut Session,
        document: &Document,
        effects: &[EffectId],
        loose: &[Report],
        notice: Option<Notice>,
    ) -> Option<Findings> {
        let seat = document.seat.as_ref()?;
        let name = session.files_in_use(&seat.resource).find(|file| file.path == seat.path)?.name.clone();
        let source = fofx_authoring::generated_from(document.text.as_str().as_bytes());
        if let Some(source) = source.filter(|_| document.kind == SourceKind::Effect && effects.is_empty()) {
            return Some(Findings::only(Notice::Generated(source)));
        }
        // An error that only a translation finds would blink at each key if we answered before the translations.
        let is_late = |report: &Report| {
            matches!(report.code, Code::CrossCompile | Code::Dxbc | Code::LevelNine | Code::CompilerCrash)
        };
        let had_late = document
            .published
            .iter()
            .any(|(_, it)| it.own.iter().chain(it.elsewhere.iter().map(|it| &it.1)).any(is_late));
        let mut reports = session.reports_of(effects, if had_late { Depth::Translated } else { Depth::Checked })?;
        reports.extend(loose.iter().filter(|report| report.file == *name).cloned());
        reports.sort_by(|a, b| (&a.file, a.region, &a.message).cmp(&(&b.file, b.region, &b.message)));
        reports.dedup();
        let (own, mut others): (Vec<_>, Vec<_>) = reports.into_iter().partition(|report| report.file == *name);
        others.retain(Report::is_error);
        others.dedup_by(|a, b| a.file == b.file);
        let elsewhere = others.into_iter().map(|report| (session.project().root.join(&report.file), report));
        let elsewhere = elsewhere.filter(|(path, _)| !Session::is_probe(path)).collect();
        Some(Findings { own, elsewhere, notices: notice.into_iter().collect() })
    }

    /// `None` if the editor has these already.
    pub fn publish(self, uri: &str, document: &mut Document) -> Option<PublishDiagnosticsParams> {
        if document.published.as_ref().is_some_and(|(version, known)| *version == document.version && *known == self) {
            return None;
        }
        let diagnostics = self.diagnostics(document);
        document.published = Some((document.version, self));
        Some(PublishDiagnosticsParams::new(uri.parse().ok()?, diagnostics, Some(document.version)))
    }

    fn diagnostics(&self, document: &Document) -> Vec<Diagnostic> {
        let (text, locate) = (&document.text, document.text.locator());
        let own = self.own.iter().map(|report| convert(report, document, locate(report.region)));
        let on_file = |severity, message| Diagnostic {
            severity: Some(severity),
            source: Some("fofxd".to_owned()),
            ..Diagnostic::new_simple(text.range(lines_around(text.as_str(), Span::default())), message)
        };
        let elsewhere = self.elsewhere.iter().map(|(path, report)| {
            let (severity, effect) = match document.kind {
                SourceKind::Stack | SourceKind::Definition => {
                    (DiagnosticSeverity::ERROR, "this file generates nothing")
                }
                _ => (DiagnosticSeverity::INFORMATION, "an effect that uses this file fails"),
            };
            let line = Position::new(report.region.line - 1, 0);
            let related = uri::from_path(path).map(|uri| DiagnosticRelatedInformation {
                location: Location::new(uri, Range::new(line, line)),
                message: report.message.clone(),
            });
            let message = format!("{effect}: {}:{}: {}", report.file, report.region.line, report.message);
            Diagnostic { related_information: related.map(|it| vec![it]), ..on_file(severity, message) }
        });
        let notices = self.notices.iter().map(|notice| {
            let (severity, effect, reason) = match notice {
                Notice::NotBaked(it) => (DiagnosticSeverity::INFORMATION, "this file is not baked", it),
                Notice::Generated(it) => {
                    (DiagnosticSeverity::INFORMATION, "this file is generated; edit its source", it)
                }
                Notice::NoSettings(it) => (DiagnosticSeverity::WARNING, "checked without the project's settings", it),
                Notice::OldSettings(it) => (DiagnosticSeverity::WARNING, "the project's settings cannot be read", it),
                Notice::Unchecked(it) => (DiagnosticSeverity::WARNING, "this file cannot be checked", it),
            };
            on_file(severity, format!("{effect}: {reason}"))
        });
        own.chain(elsewhere).chain(notices).collect()
    }
}

fn convert(report: &Report, document: &Document, span: Span) -> Diagnostic {
    // A report on the file as a whole has no width, and would be hard to see.
    let span = if span.start == span.end && (report.region.line, report.region.column) == (1, 1) {
        lines_around(document.text.as_str(), span)
    } else {
        span
    };
    let is_dead = matches!(
        report.code,
        Code::UnusedResource | Code::UnreadInput | Code::IgnoredKey | Code::IgnoredLine | Code::IgnoredSection
    );
    Diagnostic {
        range: document.text.range(span),
        severity: Some(if report.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
        code: Some(NumberOrString::String(report.code.to_string())),
        source: Some("fofxd".to_owned()),
        message: report
            .help
            .as_ref()
            .map_or(report.message.clone(), |help| format!("{}\nhelp: {help}", report.message)),
        tags: is_dead.then(|| vec![DiagnosticTag::UNNECESSARY]),
        ..Diagnostic::default()
    }
}

/// The certain fixes on the lines of `range`. There are none until the newest text has been checked.
pub fn quick_fixes(uri: &Uri, document: &Document, range: Range) -> Vec<CodeAction> {
    let (text, locate) = (document.text.as_str(), document.text.locator());
    let lines = lines_around(text, document.text.span(range));
    let current = document.published.iter().filter(|(version, _)| *version == document.version);
    let fix = |report: &Report| {
        let (region, replacement) = report.fix.as_ref()?;
        let (place, span) = (locate(report.region), locate(*region));
        [place, span].iter().find(|it| it.start <= lines.end && lines.start <= it.end)?;
        let (title, span) = match (&text[span.range()], replacement.trim_matches([' ', ','])) {
            (_, "") => (format!("Remove `{}`", &text[place.range()]), with_emptied_lines(text, span)),
            ("", new) => (format!("Add `{new}`"), span),
            (old, new) => (format!("Change `{old}` to `{new}`"), span),
        };
        let edits = vec![TextEdit::new(document.text.range(span), replacement.clone())];
        Some(CodeAction {
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![convert(report, document, place)]),
            edit: Some(WorkspaceEdit::new([(uri.clone(), edits)].into())),
            is_preferred: Some(true),
            ..CodeAction::default()
        })
    };
    current.flat_map(|(_, findings)| &findings.own).filter_map(fix).collect()
}

/// `span`, or its whole lines if nothing else stands on them.
fn with_emptied_lines(text: &str, span: Span) -> Span {
    let lines = lines_around(text, span);
    let ending = ["\r\n", "\n"].iter().find(|it| text[lines.end as usize..].starts_with(**it)).map_or(0, |it| it.len());
    let is_alone = text[lines.range()].trim() == &text[span.range()];
    if is_alone { Span { end: lines.end + ending as u32, ..lines } } else { span }
}
