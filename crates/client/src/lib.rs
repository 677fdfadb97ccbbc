//! Hot reload for games: follows the feed of a project's fofxd daemon, from Rust or from C.
//!
//! A background thread connects, subscribes and reconnects. The game calls [`Client::poll`] once a frame.

mod c_api;
mod connection;
mod mailbox;
mod transport;

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

pub use fofx_proto::{Diagnostic, Effect, Failed, File, Hello, Limits, Parameter, Removed, Synced};
use tokio::sync::Notify;

use crate::mailbox::Mailbox;
use crate::transport::Address;

#[derive(Clone, Debug)]
pub struct Options {
    /// The project's folder, or any folder inside it.
    pub project: PathBuf,
    /// Shown by `fofxd status`.
    pub name: String,
    /// For example "glsl". The source copy and the `-info` files always come too.
    pub flavors: Vec<String>,
}

/// What the game hears. An event that a newer one makes pointless is dropped if it has not been polled yet.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// Generations start again with each daemon, so they compare only since this event.
    Connected(Hello),
    /// The daemon is absent, went away or refused. The client keeps trying, and repeats this only for a new reason.
    Disconnected {
        reason: String,
    },
    Effect(Effect),
    Failed(Failed),
    Removed(Removed),
    Synced(Synced),
}

/// A subscription to one project's effects. Dropping it ends its thread.
pub struct Client {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Client {
    /// Returns at once, whether or not a daemon runs.
    pub fn connect(options: Options) -> Client {
        // The game may change its working folder later.
        let project = std::path::absolute(&options.project).unwrap_or(options.project);
        Client::start(Address::Project(project), options.name, options.flavors)
    }

    /// Follows a daemon on another machine, at the `ws://` URL that its `fofxd status` shows.
    pub fn connect_url(url: String, name: String, flavors: Vec<String>) -> Client {
        Client::start(Address::Url(url), name, flavors)
    }

    fn start(address: Address, name: String, flavors: Vec<String>) -> Client {
        let shared = Arc::<Shared>::default();
        let follow = {
            let shared = shared.clone();
            move || connection::follow(&shared, &address, &name, &flavors)
        };
        let thread = thread::Builder::new().name("fofx-client".into()).spawn(follow);
        let thread = thread.inspect_err(|error| shared.cannot_start(error)).ok();
        Client { shared, thread }
    }

    /// The next event, if there is one. It does no IO, and with nothing to return it is one atomic load.
    #[inline]
    pub fn poll(&self) -> Option<Event> {
        if !self.shared.has_events.load(Ordering::Acquire) {
            return None;
        }
        self.shared.take(self.shared.mailbox())
    }

    /// Like [`Client::poll`], but waits up to `timeout` for an event.
    pub fn wait(&self, timeout: Duration) -> Option<Event> {
        let waited = self.shared.arrived.wait_timeout_while(self.shared.mailbox(), timeout, |it| it.is_empty());
        self.shared.take(waited.unwrap_or_else(PoisonError::into_inner).0)
    }

    /// Tells the daemon whether the game now draws with an [`Effect`], and if not, why. It does no IO.
    pub fn report(&self, path: &str, generation: u64, outcome: Result<(), &str>) {
        self.shared.mailbox().report(path, generation, outcome);
        self.shared.reported.notify_one();
    }

    /// Has `wake` called now, and from the client's thread after each event, for a program that sleeps between frames.
    pub fn set_waker(&self, wake: impl Fn() + Send + Sync + 'static) {
        let wake = Arc::new(wake);
        *lock(&self.shared.waker) = Some(wake.clone());
        wake();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.shared.closed.notify_one();
        // A game may unload the library next, so none of its code may still run.
        self.thread.take().map(JoinHandle::join);
    }
}

/// What the game's thread and the connection's thread both see.
#[derive(Default)]
struct Shared {
    mailbox: Mutex<Mailbox>,
    /// Written only under the mailbox's lock.
    has_events: AtomicBool,
    arrived: Condvar,
    waker: Mutex<Option<Arc<dyn Fn() + Send + Sync>>>,
    reported: Notify,
    closed: Notify,
}

impl Shared {
    fn mailbox(&self) -> MutexGuard<'_, Mailbox> {
        lock(&self.mailbox)
    }

    fn deliver(&self, event: Event) {
        let mut mailbox = self.mailbox();
        mailbox.push(event);
        self.has_events.store(!mailbox.is_empty(), Ordering::Release);
        drop(mailbox);
        self.arrived.notify_all();
        let waker = lock(&self.waker).clone();
        if let Some(wake) = waker {
            wake();
        }
    }

    fn cannot_start(&self, error: &io::Error) {
        self.deliver(Event::Disconnected { reason: format!("cannot start: {error}") });
    }

    fn take(&self, mut mailbox: MutexGuard<'_, Mailbox>) -> Option<Event> {
        let event = mailbox.pop();
        self.has_events.store(!mailbox.is_empty(), Ordering::Release);
        event
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
