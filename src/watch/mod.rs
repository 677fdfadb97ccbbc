//! File events to a set of dirty paths, and polling where there are no events.

mod dirty;
mod signal;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

pub use self::dirty::Dirty;
pub use self::signal::{Change, Signal};
use crate::platform::{self, HAS_INOTIFY};

/// How long a cookie may take before we conclude that no events come.
const COOKIE_TIMEOUT: Duration = Duration::from_secs(1);

pub struct Watcher {
    backend: Option<RecommendedWatcher>,
    state: PathBuf,
    watched: FxHashSet<PathBuf>,
    /// Whether a change of watches may have cost events, or left a folder uncovered. Never so with inotify.
    is_disturbed: bool,
    /// Why events are not trusted any more: a change was found that none had announced.
    lapse: Option<String>,
    /// Why events cannot be trusted for some folder. It lasts until the folders are watched anew.
    gap: Option<String>,
    /// Whether the last cookie failed to come back.
    is_deaf: bool,
    cookies: u64,
    awaited_cookie: Option<Instant>,
}

impl Watcher {
    pub fn new(root: &Path, state: &Path, send: impl Fn(Signal) + Send + 'static) -> Watcher {
        let state_folder = state.to_owned();
        // The default mask has opens in it, so we would see our own reads.
        let config = Config::default()
            .with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE)
            .with_fsevent_latency(Duration::ZERO);
        let backend = RecommendedWatcher::new(move |event| signal::translate(event, &state_folder, &send), config);
        let mut watcher = Watcher {
            gap: backend.as_ref().err().map(|error| format!("the system gives no file watcher: {error}")),
            backend: backend.ok(),
            state: state.to_owned(),
            watched: FxHashSet::default(),
            is_disturbed: false,
            lapse: None,
            is_deaf: false,
            cookies: 0,
            awaited_cookie: None,
        };
        watcher.watch(root);
        watcher.watch(state);
        watcher
    }

    /// Watches a folder that has no sources, and so is never a reason to poll. Whether its events can be trusted.
    pub fn glance_at(&mut self, folder: &Path) -> bool {
        let is_watched = self.backend.as_mut().is_some_and(|it| it.watch(folder, RecursiveMode::NonRecursive).is_ok());
        self.watched.extend(is_watched.then(|| folder.to_owned()));
        is_watched && platform::silent_file_system(folder).is_none()
    }

    /// Watches a folder, again if it is watched already: it may be another folder of the same name.
    pub fn watch(&mut self, folder: &Path) {
        let Some(backend) = &mut self.backend else { return };
        if let Some(kind) = platform::silent_file_system(folder) {
            self.gap = Some(format!("{} is on {kind}, where changes can come without events", folder.display()));
        }
        // Elsewhere one watch takes a whole tree, and one on each folder would keep them from being renamed.
        if !HAS_INOTIFY && folder.ancestors().any(|outer| self.watched.contains(outer)) {
            return;
        }
        match backend.watch(folder, if HAS_INOTIFY { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive }) {
            Ok(()) => self.is_disturbed |= self.watched.insert(folder.to_owned()) && !HAS_INOTIFY,
            Err(_) if folder.read_dir().is_err() => {}
            Err(error) => self.gap = Some(format!("cannot watch {}: {error}", folder.display())),
        }
    }

    /// Stops watching the folders that `is_needed` refuses.
    pub fn retain(&mut self, is_needed: impl Fn(&Path) -> bool) {
        for folder in self.watched.extract_if(|folder| *folder != self.state && !is_needed(folder)) {
            let _ = self.backend.as_mut().map(|backend| backend.unwatch(&folder));
            self.is_disturbed |= !HAS_INOTIFY;
        }
    }

    /// Whether the project has to be scanned once more, because the watches changed during the last scan.
    pub fn take_disturbance(&mut self) -> bool {
        std::mem::take(&mut self.is_disturbed)
    }

    /// From now on the project is polled.
    pub fn distrust(&mut self, unannounced: &Path) {
        self.lapse = Some(format!("{} changed without an event", unannounced.display()));
    }

    /// Call it before every folder is watched again, which finds out anew whether all can be.
    pub fn forget_gaps(&mut self) {
        self.gap.take_if(|_| self.backend.is_some());
        self.watch(&self.state.clone());
    }

    /// Why the project has to be polled, if it has to.
    pub fn reason_to_poll(&self) -> Option<&str> {
        self.gap.as_deref().or(self.lapse.as_deref()).or(self.is_deaf.then_some("the file system sends no events"))
    }

    /// Sends a cookie through the event queue, which also shows whether events come at all. False if that cannot be done.
    pub fn send_cookie(&mut self, now: Instant) -> bool {
        self.cookies += 1;
        let is_sent = self.touch_cookie(self.cookies);
        self.awaited_cookie = is_sent.then_some(now + COOKIE_TIMEOUT);
        is_sent
    }

    /// Sends a cookie that nobody waits for. If it comes back, events have returned.
    pub fn probe_if_deaf(&self) {
        if self.is_deaf {
            self.touch_cookie(0);
        }
    }

    fn touch_cookie(&self, number: u64) -> bool {
        let path = self.state.join(format!("{}{number}", signal::COOKIE_PREFIX));
        self.backend.is_some() && fs::File::create(&path).and_then(|_| fs::remove_file(&path)).is_ok()
    }

    /// Whether it was the cookie that we wait for.
    pub fn receive_cookie(&mut self, number: u64) -> bool {
        self.is_deaf = false;
        number == self.cookies && self.awaited_cookie.take().is_some()
    }

    pub fn cookie_deadline(&self) -> Option<Instant> {
        self.awaited_cookie
    }

    /// Stops waiting for a cookie that an overflow may have taken. Whether one was awaited.
    pub fn abandon_cookie(&mut self) -> bool {
        self.is_deaf = false;
        self.awaited_cookie.take().is_some()
    }

    /// Whether the cookie has just been given up on.
    pub fn expire_cookie(&mut self, now: Instant) -> bool {
        let has_expired = self.awaited_cookie.take_if(|deadline| *deadline <= now).is_some();
        self.is_deaf |= has_expired;
        has_expired
    }
}
