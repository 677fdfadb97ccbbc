//! Keeps the session in step with the disk: from events, by polling, and on demand before a question is answered.

mod outputs;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use self::outputs::Outputs;
use crate::platform::HAS_INOTIFY;
use crate::project::Observer;
use crate::session::Session;
use crate::watch::{Change, Dirty, Signal, Watcher};

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Polling takes at most this share of one core.
const POLL_DUTY_DIVISOR: u32 = 10;
/// How long the event for a change that we found by ourselves may still be on its way.
const EVENT_PATIENCE: Duration = Duration::from_secs(1);

pub struct Files {
    watcher: Watcher,
    dirty: Dirty,
    needs_rescan: bool,
    next_poll: Instant,
    /// Whether everything that was written before the last barrier began has been signalled.
    has_passed_barrier: bool,
    outputs: Outputs,
    /// A change that was found without an event, and when it counts as proof that events are lost.
    unannounced: Option<(PathBuf, Instant)>,
    socket: PathBuf,
    /// Whether the project, its state folder or the socket may have been deleted or moved.
    pub is_state_suspect: bool,
}

impl Files {
    pub fn new(mut watcher: Watcher, root: &Path, socket: &Path) -> Files {
        let now = Instant::now();
        // Old files in `/tmp` get cleared away.
        if cfg!(unix) && !socket.starts_with(root) {
            watcher.glance_at(socket.parent().unwrap_or(socket));
        }
        watcher.send_cookie(now);
        Files {
            needs_rescan: watcher.take_disturbance(),
            watcher,
            dirty: Dirty::default(),
            next_poll: now,
            has_passed_barrier: false,
            outputs: Outputs::default(),
            unannounced: None,
            socket: socket.to_owned(),
            is_state_suspect: false,
        }
    }

    pub fn reason_to_poll(&self, session: &Session) -> Option<&str> {
        self.watcher.reason_to_poll().or(session.project().config.watch.poll.then_some("fofxd.toml asks for it"))
    }

    pub fn signal(&mut self, signal: Signal, session: &Session, now: Instant) {
        match signal {
            Signal::Cookie(number) => self.has_passed_barrier |= self.watcher.receive_cookie(number),
            Signal::StateDamaged => self.is_state_suspect = true,
            Signal::Overflow => {
                self.has_passed_barrier |= self.watcher.abandon_cookie();
                (self.needs_rescan, self.is_state_suspect, self.unannounced) = (true, true, None);
                self.forget_outputs();
            }
            // Windows reports a folder as written whenever a file in it is.
            Signal::Path(path, Change::Writing { is_new: false }) if session.inventory().has_visited(&path) => {}
            Signal::Path(path, change) => {
                self.is_state_suspect |= path == session.project().root || path == self.socket;
                self.unannounced.take_if(|(changed, _)| changed.starts_with(&path));
                let is_write = matches!(change, Change::Writing { is_new: false } | Change::Closed | Change::Metadata);
                self.outputs.note(&path, change, session.project(), now);
                if session.inventory().is_relevant(&path, is_write) {
                    self.unannounced = None;
                    self.dirty.note(path, change, now);
                }
            }
        }
    }

    /// The next `bake` examines every output.
    pub fn forget_outputs(&mut self) {
        self.outputs.forget();
    }

    pub fn watch_outputs(&mut self, session: &Session) {
        if self.trusts_events(session) {
            self.outputs.watch(&mut self.watcher, session);
        } else {
            self.outputs.forget();
        }
    }

    /// Whether every change has an event, and all come in one order.
    fn trusts_events(&self, session: &Session) -> bool {
        HAS_INOTIFY && self.reason_to_poll(session).is_none()
    }

    /// Whether a barrier is under way. Another cannot start before it has passed.
    pub fn is_at_barrier(&self) -> bool {
        self.watcher.cookie_deadline().is_some() || self.has_passed_barrier
    }

    /// Once [`Files::catch_up`] returns true, the session has seen every write that finished before this call.
    pub fn start_barrier(&mut self, session: &Session, now: Instant) {
        if !(self.trusts_events(session) && self.watcher.send_cookie(now)) {
            self.watcher.probe_if_deaf();
            (self.needs_rescan, self.has_passed_barrier) = (true, true);
        }
    }

    /// Reads what is due. Whether a barrier has passed.
    pub fn catch_up(&mut self, session: &mut Session, now: Instant) -> bool {
        if self.watcher.expire_cookie(now) {
            (self.needs_rescan, self.has_passed_barrier) = (true, true);
        }
        if let Some((path, _)) = self.unannounced.take_if(|(_, deadline)| *deadline <= now) {
            self.watcher.distrust(&path);
        }
        let has_passed = std::mem::take(&mut self.has_passed_barrier);
        let mut paths = if has_passed { self.dirty.take_all() } else { self.dirty.take_due(now) };
        paths.extend(session.inventory().expired_doubts(now));
        if std::mem::take(&mut self.needs_rescan) || (self.reason_to_poll(session).is_some() && self.next_poll <= now) {
            self.watcher.forget_gaps();
            self.forget_outputs();
            self.observe(session, |session, observer| session.rescan(observer));
            self.next_poll = Instant::now() + (now.elapsed() * POLL_DUTY_DIVISOR).max(MIN_POLL_INTERVAL);
        } else {
            self.refresh(session, &paths);
        }
        self.outputs.deletions_until.take_if(|until| *until <= now);
        session.hold_writes(self.outputs.deletions_until.is_some());
        has_passed
    }

    fn observe(&mut self, session: &mut Session, read: impl FnOnce(&mut Session, Observer)) {
        let mut has_scanned = false;
        read(session, &mut |folder| {
            has_scanned = true;
            self.watcher.watch(folder);
        });
        if has_scanned {
            let socket_folder = self.socket.parent().unwrap_or(&self.socket);
            self.watcher.retain(|it| {
                session.inventory().has_visited(it) || self.outputs.is_watching(it) || it == socket_folder
            });
            self.needs_rescan |= self.watcher.take_disturbance();
        }
    }

    /// After a barrier: finds what no event has shown, such as a write through a hard link or from another machine.
    pub fn verify_sources(&mut self, session: &mut Session) {
        // Metadata also changes in ways that have no event and do not matter, as when a hard link is made.
        let content = |session: &Session| (session.generation(), session.inventory().config_files().clone());
        let (changed, before) = (session.inventory().changed_on_disk(), content(session));
        // An inventory that is behind differs from the disk although every event came.
        let was_behind = session.inventory().is_behind();
        self.refresh(session, &changed);
        let is_real = content(session) != before || changed.iter().any(|it| session.inventory().doubts(it));
        if let Some(path) = changed.into_iter().next().filter(|_| is_real && !was_behind && self.unannounced.is_none())
        {
            self.unannounced = Some((path, Instant::now() + EVENT_PATIENCE));
        }
        self.refresh(session, &session.inventory().unreadable());
    }

    fn refresh(&mut self, session: &mut Session, paths: &[PathBuf]) {
        if !paths.is_empty() {
            self.observe(session, |session, observer| session.refresh(paths, observer));
        }
    }

    /// For a `bake`: queues the effects whose outputs someone else has changed.
    pub fn verify_outputs(&mut self, session: &mut Session) {
        self.watch_outputs(session);
        let suspects = self.outputs.take_suspects(session);
        session.verify(suspects.as_ref());
        self.outputs.deletions_until = None;
        session.hold_writes(false);
    }

    pub fn next_deadline(&self, session: &Session) -> Option<Instant> {
        let at_once = (self.needs_rescan || self.has_passed_barrier).then(Instant::now);
        let poll = self.reason_to_poll(session).map(|_| self.next_poll);
        let deadlines = [
            at_once,
            poll,
            self.dirty.next_due(),
            session.inventory().next_doubt(),
            self.watcher.cookie_deadline(),
            self.outputs.deletions_until,
            self.unannounced.as_ref().map(|(_, deadline)| *deadline),
        ];
        deadlines.into_iter().flatten().min()
    }
}
