//! Gathers an effect's faults and places them in the author's file.

use std::sync::Arc;

use fofx_format::text::{LineIndex, decode};
use fofx_format::{Code, Diagnostic, Output, Span, StageKind, Usage};

use super::db::Db;
use super::queries::{self, Parsed, Source, is_passing};
use crate::compile::{Finding, checks};
use crate::report::Report;
use crate::workers::Task;

/// More than anyone reads, and it bounds the work that a file of junk can cause.
const MAX_REPORTS: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// In the order of the file.
    pub reports: Arc<[Report]>,
    pub usage: Usage,
}

#[salsa::tracked(lru = 512, returns(clone))]
pub fn verdict(db: &dyn Db, source: Source) -> Result<Verdict, Vec<Task>> {
    let content = match source.content(db) {
        Ok(content) => content,
        Err(report) => return Ok(Verdict { reports: Arc::new([(**report).clone()]), usage: Usage::QuadSprite }),
    };
    let parsed = queries::parse(db, source);
    let (mut findings, mut tasks, mut vertex_stages) = (Vec::new(), Vec::new(), Vec::new());
    for (number, &pass) in (1..).zip(&parsed.passes) {
        match queries::link(db, pass) {
            Ok(linked) => findings.extend(linked.iter().map(|(stage, finding)| (number, *stage, finding.clone()))),
            Err(needed) => tasks.extend(needed),
        }
        let vertex = pass.stages(db)[0].and_then(|stage| queries::module(db, stage).ok());
        vertex_stages.extend(vertex.map(|module| (number, module.reflection)));
    }
    if !tasks.is_empty() || findings.iter().any(|(.., finding)| is_passing(finding)) {
        // See `queries::provisional`.
        db.report_untracked_read();
    }
    if !tasks.is_empty() {
        return Err(tasks);
    }

    let configured = source.rules(db).usage;
    let usage = checks::usage(configured, &vertex_stages.iter().map(|(_, stage)| &**stage).collect::<Vec<_>>());
    for (number, stage) in &vertex_stages {
        findings.extend(
            checks::vertex_inputs(stage, usage).into_iter().map(|finding| (*number, StageKind::Vertex, finding)),
        );
    }
    let mut diagnostics = parsed.effect.diagnostics.clone();
    diagnostics.extend(checks::check_variants(&parsed.effect, configured));
    if parsed.copy != *content {
        let message =
            "the engine's own baker refuses this file, which is UTF-16 or has a byte order mark before a section";
        let help = "fofxd publishes it as plain UTF-8; save it as UTF-8 without a byte order mark";
        diagnostics.push(Diagnostic::new(Code::Encoding, Span::default(), message).help(help));
    }
    Ok(Verdict { reports: place(db, source, parsed, diagnostics, findings).into(), usage })
}

/// `warnings`, and the faults of the flavors that could not be made.
pub fn with_flavor_faults(
    db: &dyn Db,
    source: Source,
    warnings: &[Report],
    faults: &[(Output, Arc<[Finding]>)],
) -> Arc<[Report]> {
    let findings = faults.iter().flat_map(|(output, findings)| {
        let (pass, stage) = match *output {
            Output::Stage { pass, stage, .. } => (pass, stage),
            Output::Info { pass } => (pass, StageKind::Vertex),
            Output::SourceCopy => (1, StageKind::Vertex),
        };
        findings.iter().map(move |finding| (pass, stage, finding.clone()))
    });
    let errors = place(db, source, queries::parse(db, source), Vec::new(), findings.collect());
    errors.into_iter().chain(warnings.iter().cloned()).collect()
}

fn place(
    db: &dyn Db,
    source: Source,
    parsed: &Parsed,
    mut diagnostics: Vec<Diagnostic>,
    mut findings: Vec<(u32, StageKind, Finding)>,
) -> Vec<Report> {
    let allowed = &source.rules(db).allowed;
    diagnostics.retain(|diagnostic| !allowed.contains(&diagnostic.code));
    findings.retain(|(.., finding)| !allowed.contains(&finding.code));
    if diagnostics.is_empty() && findings.is_empty() {
        return Vec::new();
    }
    // Errors go first at each cut, so that a flood of warnings cannot hide one.
    findings.sort_by_key(|(.., finding)| finding.code.severity());
    let text = decode(source.content(db).as_ref().map_or(&[][..], |content| content.bytes()));
    for (pass, kind, finding) in findings.iter().take(MAX_REPORTS) {
        let stage = parsed.effect.passes[*pass as usize - 1].stage(*kind);
        diagnostics.extend(stage.map(|stage| finding.locate(stage, &text)));
    }
    // Passes share stages, and stages share [ShaderCommon].
    diagnostics.sort_by(|a, b| (a.code.severity(), a.span, &a.message).cmp(&(b.code.severity(), b.span, &b.message)));
    diagnostics.dedup_by(|a, b| (a.span, &a.message) == (b.span, &b.message));
    diagnostics.truncate(MAX_REPORTS);
    diagnostics.sort_by_key(|diagnostic| diagnostic.span);
    let lines = LineIndex::new(&text);
    diagnostics.into_iter().map(|diagnostic| Report::new(diagnostic, source.name(db), &lines)).collect()
}
