//! The command line's requests. Each waits for a barrier first, so that it sees every write that came before it.

use std::time::{Duration, Instant};

use fofx_format::FlavorSet;
use fofx_proto::server_message::Kind;

use super::connection::{ConnectionId, Outbox};
use super::control::{Progress, Reply, Request};
use super::{Daemon, wire};
use crate::session::{Mode, Summary, Totals};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
pub(super) const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

pub struct Question {
    pub connection: ConnectionId,
    request: Request,
    outbox: Outbox,
    stage: Stage,
    totals_before: Totals,
    last_progress: Instant,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    New,
    AtBarrier,
    /// The session knows all that it needs to, and may still be working. Holds [`Daemon::flavors_for`] as it was then.
    Seen(Option<FlavorSet>),
}

impl Question {
    fn send(&self, reply: &Reply) {
        self.outbox.send(Kind::Control(wire::control(reply)));
    }

    fn is_glance(&self) -> bool {
        matches!(self.request, Request::Status { wait: false })
    }

    fn is_bake(&self) -> bool {
        matches!(self.request, Request::Build { mode: Mode::Bake, .. })
    }
}

impl Daemon {
    pub(super) fn receive(&mut self, connection: ConnectionId, control: fofx_proto::Control, outbox: Outbox) {
        match serde_json::from_str(&control.json).ok().filter(|_| control.build == crate::BUILD) {
            Some(request) => {
                let (totals_before, last_progress) = (self.session.totals(), Instant::now());
                self.questions.push(Question {
                    connection,
                    request,
                    outbox,
                    stage: Stage::New,
                    totals_before,
                    last_progress,
                });
            }
            None => outbox.send(wire::refused(format!(
                "the running daemon is fofxd {}, and this is {}",
                crate::BUILD,
                control.build
            ))),
        }
    }

    /// When a waiting command has to be shown that we are alive.
    pub(super) fn next_heartbeat(&self) -> Option<Instant> {
        self.questions.iter().map(|question| question.last_progress + HEARTBEAT_INTERVAL).min()
    }

    pub(super) fn start_barrier(&mut self, now: Instant) {
        if !self.files.is_at_barrier() && self.questions.iter().any(|question| question.stage == Stage::New) {
            self.files.start_barrier(&self.session, now);
            self.questions.iter_mut().filter(|it| it.stage == Stage::New).for_each(|it| it.stage = Stage::AtBarrier);
        }
    }

    pub(super) fn pass_barrier(&mut self) {
        if self.questions.iter().any(|it| it.stage == Stage::AtBarrier && !it.is_glance()) {
            self.files.verify_sources(&mut self.session);
        }
        let (mut has_build, mut has_bake) = (false, false);
        let mut questions = std::mem::take(&mut self.questions);
        for question in questions.iter_mut().filter(|it| it.stage == Stage::AtBarrier) {
            let flavors = self.flavors_for(&question.request);
            question.stage = Stage::Seen(flavors);
            has_build |= flavors.is_some();
            has_bake |= flavors.is_some() && question.is_bake();
        }
        self.questions = questions;
        if has_build {
            self.session.prepare_bake(self.extra_flavors());
        }
        if has_bake {
            self.files.verify_outputs(&mut self.session);
        } else if has_build {
            // A `check` gives what failed another try, and repairs no outputs.
            self.session.retry_failed();
        }
    }

    /// The flavors that a `bake` or a `check` needs, if the daemon can do it.
    fn flavors_for(&self, request: &Request) -> Option<FlavorSet> {
        let (Request::Build { overrides, mode }, project) = (request, self.session.project()) else { return None };
        let flavors = overrides.flavors.unwrap_or(project.default_flavors);
        let is_ours = match mode {
            Mode::Bake => *overrides.out.as_ref().unwrap_or(&project.default_out) == project.out,
            Mode::Check | Mode::Editor => flavors == project.flavors,
        };
        is_ours.then_some(flavors)
    }

    /// What the waiting bakes want written beyond the daemon's own flavors.
    fn extra_flavors(&self) -> FlavorSet {
        let wanted = self.questions.iter().filter_map(|it| self.flavors_for(&it.request)).flat_map(FlavorSet::iter);
        wanted.filter(|flavor| !self.session.project().flavors.contains(*flavor)).collect()
    }

    pub(super) fn answer(&mut self, now: Instant) {
        let is_settled = self.session.is_settled() && self.session.inventory().next_doubt().is_none();
        for mut question in std::mem::take(&mut self.questions) {
            if let Some(reply) = self.reply(&question, is_settled) {
                question.send(&reply);
                continue;
            }
            if now > question.last_progress + PROGRESS_INTERVAL {
                if question.outbox.unsent() == 0 {
                    question.send(&Reply::Progress(Progress::Working(self.session.counts())));
                }
                question.last_progress = now;
            }
            self.questions.push(question);
        }
        if self.extra_flavors() == FlavorSet::default() && self.session.end_bake() {
            self.files.forget_outputs();
        }
    }

    /// `None` while the question has to wait.
    fn reply(&self, question: &Question, is_settled: bool) -> Option<Reply> {
        let (Stage::Seen(prepared), session) = (question.stage, &self.session) else { return None };
        Some(match &question.request {
            // Also before declining, or the caller would find generated files that are about to be written.
            _ if !is_settled && !question.is_glance() => return None,
            // The configuration can change after the barrier, as when its removal was in doubt.
            Request::Build { .. } if prepared.is_none() || prepared != self.flavors_for(&question.request) => {
                Reply::Declined
            }
            Request::Status { .. } => Reply::Status(Box::new(self.status())),
            Request::Why { argument, as_file } => Reply::Why(
                session.find(argument, as_file).map(|id| session.why(&id)).map_err(|error| error.to_string()),
            ),
            Request::Build { .. } => {
                let summary = session.summary();
                Reply::Built(Summary { totals: summary.totals.since(question.totals_before), ..summary })
            }
        })
    }
}
