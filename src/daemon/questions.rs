//! The command line's requests. Each waits for a barrier first, so that it sees every write that came before it.

use std::time::{Duration, Instant};

use fofx_format::FlavorSet;
use fofx_proto::server_message::Kind;

use super::connection::{ConnectionId, Outbox};
use super::control::{Reply, Request};
use super::{Daemon, wire};
use crate::session::{Mode, Totals};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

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
    /// The session knows all that it needs to, and may still be working.
    Seen,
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
        let is_new_bake = |it: &Question| it.stage == Stage::AtBarrier && matches!(it.request, Request::Build { .. });
        let is_glance = |it: &Question| matches!(it.request, Request::Status { wait: false });
        if self.questions.iter().any(|it| it.stage == Stage::AtBarrier && !is_glance(it)) {
            self.files.verify_sources(&mut self.session);
        }
        if self.questions.iter().any(is_new_bake) {
            self.session.prepare_bake(self.extra_flavors());
            self.files.verify_outputs(&mut self.session);
        }
        self.questions.iter_mut().filter(|it| it.stage == Stage::AtBarrier).for_each(|it| it.stage = Stage::Seen);
    }

    /// The flavors that a request needs, if it is about the daemon's own output folder or about none.
    fn flavors_for(&self, request: &Request) -> Option<FlavorSet> {
        let (Request::Build { overrides, mode }, project) = (request, self.session.project()) else { return None };
        let is_ours = *mode == Mode::Check || *overrides.out.as_ref().unwrap_or(&project.default_out) == project.out;
        is_ours.then(|| overrides.flavors.unwrap_or(project.default_flavors))
    }

    /// What the waiting bakes want written beyond the daemon's own flavors.
    fn extra_flavors(&self) -> FlavorSet {
        let bakes = self.questions.iter().filter(|it| matches!(it.request, Request::Build { mode: Mode::Bake, .. }));
        let wanted = bakes.filter_map(|question| self.flavors_for(&question.request)).flat_map(FlavorSet::iter);
        wanted.filter(|flavor| !self.session.project().flavors.contains(*flavor)).collect()
    }

    pub(super) fn answer(&mut self, now: Instant) {
        let is_settled = self.session.is_settled() && self.session.inventory().next_doubt().is_none();
        for mut question in std::mem::take(&mut self.questions) {
            if question.stage == Stage::Seen
                && (is_settled || matches!(question.request, Request::Status { wait: false }))
            {
                question.outbox.send(Kind::Control(wire::control(&self.reply(&question))));
                continue;
            }
            if now > question.last_progress + PROGRESS_INTERVAL {
                if question.outbox.unsent() == 0 {
                    question.outbox.send(Kind::Control(wire::control(&Reply::Progress(self.session.counts()))));
                }
                question.last_progress = now;
            }
            self.questions.push(question);
        }
        if self.extra_flavors() == FlavorSet::default() && self.session.end_bake() {
            self.files.forget_outputs();
        }
    }

    fn reply(&self, question: &Question) -> Reply {
        let session = &self.session;
        match &question.request {
            Request::Status { .. } => Reply::Status(Box::new(self.status())),
            Request::Why { argument, as_file } => Reply::Why(
                session.find(argument, as_file).map(|id| session.why(&id)).map_err(|error| error.to_string()),
            ),
            Request::Build { mode, .. } => match self.flavors_for(&question.request) {
                Some(flavors) if *mode == Mode::Bake || flavors == session.project().flavors => {
                    let summary = session.summary();
                    Reply::Built(crate::session::Summary {
                        totals: summary.totals.since(question.totals_before),
                        ..summary
                    })
                }
                _ => Reply::Declined,
            },
        }
    }
}
