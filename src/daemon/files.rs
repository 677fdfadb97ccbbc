//! Keeps the session in step with the disk: from events, by polling, and on demand before a question is answered.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use crate::platform::HAS_INOTIFY;
use crate::session::Session;
use crate::watch::{Change, Dirty, Signal, Watcher};

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(200);
/// Polling takes at most this share of one core.
const POLL_DUTY_DIVISOR: u32 = 10;
/// The engine's baker is taken to be deleting the output folder until it has been quiet for this long.
const DELETION_QUIET: Duration = Duration::from_millis(500);
/// Beyond this many, checking every effect costs little more.
const MAX_SUSPECTS: usize = 1024;
/// How long the event for a change that we found by ourselves may still be on its way.
const EVENT_PATIENCE: Duration = Duration::from_secs(1);

pub struct Files {
    watcher: Watcher,
    dirty: Dirty,
    needs_rescan: bool,
    next_poll: Instant,
    /// Whether everything that was written before the last barrier began has been signalled.
    has_passed_barrier: bool,
    /// The output folder and the folders in it that are watched.
    output_folders: FxHashSet<PathBuf>,
    has_tried_outputs: bool,
    /// The effects whose outputs had events since they were last verified. `None` for all.
    suspects: Option<FxHashSet<String>>,
    deletions_until: Option<Instant>,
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
            output_folders: FxHashSet::default(),
            has_tried_outputs: false,
            suspects: None,
            deletions_until: None,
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
                self.note_output(&path, change, session, now);
                if session.inventory().is_relevant(&path, is_write) {
                    self.unannounced = None;
                    self.dirty.note(path, change, now);
                }
            }
        }
    }

    /// Nothing is repaired before a `bake`: the engine's own may be at work.
    fn note_output(&mut self, path: &Path, change: Change, session: &Session, now: Instant) {
        let out = &session.project().out;
        let Ok(inside) = path.strip_prefix(out) else {
            if out.starts_with(path) && matches!(change, Change::Left | Change::Arrived) {
                self.forget_outputs();
            }
            return;
        };
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
            return;
        }
        if change == Change::Left && session.project().fomain.is_some() {
            self.deletions_until = Some(now + DELETION_QUIET);
        }
        let name = crate::project::display(inside, Path::new(""));
        match name.to_ascii_lowercase().rfind(".fofx").filter(|at| !name[*at..].contains('/')) {
            Some(extension) => {
                self.suspects.iter_mut().for_each(|suspects| _ = suspects.insert(name[..extension].to_owned()));
                self.suspects.take_if(|suspects| suspects.len() > MAX_SUSPECTS);
            }
            None if self.output_folders.contains(path) || (change == Change::Arrived && path.is_dir()) => {
                self.forget_outputs()
            }
            None => {}
        }
    }

    pub fn forget_outputs(&mut self) {
        self.output_folders.clear();
        (self.suspects, self.has_tried_outputs) = (None, false);
    }

    /// Starts to watch the output folders, unless that has been tried since they last changed.
    pub fn watch_outputs(&mut self, session: &Session) {
        if HAS_INOTIFY && !self.has_tried_outputs && self.reason_to_poll(session).is_none() {
            self.output_folders =
                session.output_folders().into_iter().filter(|it| self.watcher.glance_at(it)).collect();
            (self.suspects, self.has_tried_outputs) = (None, true);
        }
    }

    /// Whether a barrier is under way. Another cannot start before it has passed.
    pub fn is_at_barrier(&self) -> bool {
        self.watcher.cookie_deadline().is_some() || self.has_passed_barrier
    }

    /// Once [`Files::catch_up`] returns true, the session has seen every write that finished before this call.
    pub fn start_barrier(&mut self, session: &Session, now: Instant) {
        if !(HAS_INOTIFY && self.reason_to_poll(session).is_none() && self.watcher.send_cookie(now)) {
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
        self.deletions_until.take_if(|until| *until <= now);
        session.hold_writes(self.deletions_until.is_some());
        has_passed
    }

    fn observe(&mut self, session: &mut Session, read: impl FnOnce(&mut Session, crate::project::Observer)) {
        let mut has_scanned = false;
        read(session, &mut |folder| {
            has_scanned = true;
            self.watcher.watch(folder);
        });
        if has_scanned {
            let socket_folder = self.socket.parent().unwrap_or(&self.socket);
            self.watcher.retain(|it| {
                session.inventory().has_visited(it) || self.output_folders.contains(it) || it == socket_folder
            });
            self.needs_rescan |= self.watcher.take_disturbance();
        }
    }

    /// After a barrier: finds what no event has shown, such as a write through a hard link or from another machine.
    pub fn verify_sources(&mut self, session: &mut Session) {
        // Metadata also changes in ways that have no event and do not matter, as when a hard link is made.
        let content = |session: &Session| (session.generation(), session.inventory().config_files().clone());
        let (changed, before) = (session.inventory().changed_on_disk(), content(session));
        self.refresh(session, &changed);
        let is_real = content(session) != before || changed.iter().any(|it| session.inventory().doubts(it));
        if let Some(path) = changed.into_iter().next().filter(|_| is_real && self.unannounced.is_none()) {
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
        let is_watched = self.reason_to_poll(session).is_none()
            && session.output_folders().iter().all(|folder| self.output_folders.contains(folder));
        self.has_tried_outputs &= is_watched;
        let suspects = std::mem::replace(&mut self.suspects, is_watched.then(FxHashSet::default));
        session.verify(suspects.as_ref().filter(|_| is_watched));
        self.deletions_until = None;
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
            self.deletions_until,
            self.unannounced.as_ref().map(|(_, deadline)| *deadline),
        ];
        deadlines.into_iter().flatten().min()
    }
}
