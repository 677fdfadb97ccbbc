//! One project's session, kept in step with the disk. It is opened on another thread, since a scan can take long.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use fofx_proto::address::{STATE_FOLDER, marked_project};

use crate::daemon::files::Files;
use crate::pace::Pace;
use crate::project::{Overrides, Stray};
use crate::session::{self, Mode, Session};
use crate::watch::{Signal, Watcher};

/// Between a change in a project that could not be read, and the next try.
const RETRY_DELAY: Duration = Duration::from_millis(100);

/// Never used twice, so a late event cannot reach a later session of the same project.
pub type Id = u64;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub root: PathBuf,
    pub stray: Option<Stray>,
}

pub enum Event {
    Opened(Box<(anyhow::Result<Session>, Watcher)>),
    Session(session::Event),
    Files(Signal),
}

pub struct Checker {
    pub id: Id,
    key: Key,
    events: Sender<super::Event>,
    state: State,
    /// What has changed since a scan began. `None` if none is under way.
    missed: Option<Vec<Signal>>,
}

enum State {
    New,
    Ready { session: Box<Session>, files: Box<Files> },
    Failed { reason: String, retry_at: Option<Instant>, watcher: Option<Box<Watcher>> },
}

impl Checker {
    pub fn open(key: Key, events: Sender<super::Event>) -> Checker {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let mut checker = Checker { id, key, events, state: State::New, missed: None };
        checker.start_scan();
        checker
    }

    fn start_scan(&mut self) {
        self.missed = Some(Vec::new());
        let (id, events, Key { root, stray }) = (self.id, self.events.clone(), self.key.clone());
        let send = move |event| drop(events.send(super::Event::Checker(id, event)));
        std::thread::spawn(move || {
            let (to_files, to_session) = (send.clone(), send.clone());
            let mut watcher = Watcher::new(&root, &no_folder(&root), move |signal| to_files(Event::Files(signal)));
            let notify = Arc::new(move |event| to_session(Event::Session(event)));
            let overrides = Overrides { stray, ..Overrides::default() };
            let session = Session::open(&root, overrides, Mode::Editor, Pace::RESPONSIVE, notify, &mut |folder| {
                watcher.watch(folder)
            });
            send(Event::Opened(Box::new((session, watcher))));
        });
    }

    pub fn handle(&mut self, event: Event) {
        match (event, &mut self.state, &mut self.missed) {
            (Event::Opened(opened), ..) => {
                let root = &self.key.root;
                self.state = match *opened {
                    (Ok(session), watcher) => {
                        let files = Box::new(Files::new(watcher, root, &no_folder(root)));
                        State::Ready { session: Box::new(session), files }
                    }
                    // Without a configuration there is nothing for the user to repair, and the folder may be a busy one.
                    (Err(error), watcher) => State::Failed {
                        reason: format!("{error:#}"),
                        retry_at: None,
                        watcher: marked_project(root).map(|_| Box::new(watcher)),
                    },
                };
                let missed = self.missed.take().into_iter().flatten();
                missed.for_each(|signal| self.handle(Event::Files(signal)));
            }
            (Event::Files(signal), _, Some(missed)) => missed.push(signal),
            (Event::Files(signal), State::Ready { session, files }, _) => files.signal(signal, session, Instant::now()),
            (Event::Files(_), State::Failed { retry_at, watcher: Some(_), .. }, _) => {
                retry_at.get_or_insert(Instant::now() + RETRY_DELAY);
            }
            (Event::Session(event), State::Ready { session, .. }, _) => session.handle(event),
            _ => {}
        }
    }

    pub fn catch_up(&mut self, now: Instant) {
        match &mut self.state {
            State::Ready { session, files } => drop(files.catch_up(session, now)),
            State::Failed { retry_at, .. } => {
                if retry_at.take_if(|at| *at <= now).is_some() {
                    self.start_scan();
                }
            }
            State::New => {}
        }
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        match &self.state {
            State::Ready { session, .. } if session.has_work() => Some(Instant::now()),
            State::Ready { session, files } => files.next_deadline(session),
            State::Failed { retry_at, .. } => *retry_at,
            State::New => None,
        }
    }

    pub fn session(&self) -> Option<&Session> {
        if let State::Ready { session, .. } = &self.state { Some(session) } else { None }
    }

    pub fn session_mut(&mut self) -> Option<&mut Session> {
        if let State::Ready { session, .. } = &mut self.state { Some(session) } else { None }
    }

    /// Why the project could not be read.
    pub fn failure(&self) -> Option<&str> {
        if let State::Failed { reason, .. } = &self.state { Some(reason) } else { None }
    }
}

/// Stands for the state folder and is never made, so the watcher leaves no cookies that a daemon could take for its own.
fn no_folder(root: &std::path::Path) -> PathBuf {
    root.join(STATE_FOLDER).join("none")
}
