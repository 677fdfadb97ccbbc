//! One event loop around a session: file events in, the feed and answers out.

mod connection;
pub mod control;
mod feed;
pub mod files;
mod home;
mod lobby;
pub mod log;
mod questions;
pub mod status;
mod websocket;
pub mod wire;

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::sync::mpsc;

use self::connection::{ConnectionId, Outbox, Transport};
use self::feed::Feed;
use self::files::Files;
pub use self::home::AlreadyRunning;
use self::home::Home;
use self::log::Log;
use self::questions::Question;
use self::status::Rebuild;
use self::websocket::WebSocket;
use crate::pace::Pace;
use crate::project::Overrides;
use crate::project::config::WebSocketConfig;
use crate::session::{self, Happening, Mode, Session};
use crate::watch::{Signal, Watcher};

/// How long after the last work failed writes are tried again.
const RETRY_DELAY: Duration = Duration::from_secs(1);
/// Making the state folder again while its project is being deleted would make the deletion fail.
const REHOME_DELAY: Duration = Duration::from_millis(500);
const REHOME_TRIES: u32 = 6;
/// How long a client that was just sent a save has the cores, before workers take them for the other flavors.
const HEAD_START: Duration = Duration::from_micros(500);
const EVENTS_PER_TURN: usize = 512;

enum Event {
    Session(session::Event),
    Files(Signal),
    Subscribe(ConnectionId, Transport, fofx_proto::Subscribe, Outbox),
    Applied(ConnectionId, fofx_proto::Applied),
    Control(ConnectionId, fofx_proto::Control, Outbox),
    Stop(Outbox),
    Closed(ConnectionId),
    /// A connection has room again.
    Wake,
}

#[derive(Clone)]
struct Events(mpsc::UnboundedSender<Event>);

impl Events {
    /// Once the loop has ended, nobody needs to hear.
    fn send(&self, event: Event) {
        let _ = self.0.send(event);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Stopped,
    HomeLost,
}

struct Daemon {
    session: Session,
    files: Files,
    feed: Feed,
    questions: Vec<Question>,
    events: Events,
    websocket: Option<Result<WebSocket, String>>,
    websocket_config: WebSocketConfig,
    log: Log,
    logged_fault: Option<String>,
    started: Instant,
    last_rebuild: Option<Rebuild>,
    next_retry: Option<Instant>,
    /// Until then the session rests.
    head_start: Option<Instant>,
    is_warm: bool,
    end: Option<End>,
    /// Last, so that the lock is released when all else is.
    home: Home,
}

/// Runs the daemon until it is stopped or its project is gone for good. A project that comes back is served again.
pub fn run(root: &Path, overrides: &Overrides, is_foreground: bool) -> Result<()> {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build();
    // A runtime of its own ends each life's connections.
    let live = || runtime()?.block_on(serve(root, overrides, is_foreground));
    let mut _presence = home::announce(root);
    let (mut end, mut tries) = (live()?, 0);
    while end == End::HomeLost && tries < REHOME_TRIES {
        let pause = async { tokio::time::timeout(REHOME_DELAY, crate::platform::termination()).await };
        if runtime()?.block_on(pause).is_ok() {
            break;
        }
        _presence = home::announce(root);
        match root.is_dir().then(live) {
            Some(Ok(next)) => (end, tries) = (next, 0),
            Some(Err(error)) if error.is::<AlreadyRunning>() => break,
            _ => tries += 1,
        }
    }
    Ok(())
}

async fn serve(root: &Path, overrides: &Overrides, is_foreground: bool) -> Result<End> {
    let (home, listener) = Home::claim(root)?;
    let (sender, mut queue) = mpsc::unbounded_channel();
    let events = Events(sender);
    tokio::spawn(connection::accept_local(listener, events.clone()));
    let (to_files, to_session) = (events.clone(), events.clone());
    let mut watcher = Watcher::new(root, home.state.path(), move |signal| to_files.send(Event::Files(signal)));
    let notify: session::Notify = Arc::new(move |event| to_session.send(Event::Session(event)));
    let open = || {
        Session::open(root, overrides.clone(), Mode::Bake, Pace::RESPONSIVE, notify.clone(), &mut |folder| {
            watcher.watch(folder)
        })
    };
    let Some((session, mut batch)) = lobby::wait_for_session(&mut queue, open).await? else { return Ok(End::Stopped) };
    let mut daemon = Daemon::new(home, session, watcher, events, is_foreground);
    let mut termination = pin!(crate::platform::termination());
    loop {
        batch.drain(..).for_each(|event| daemon.handle(event));
        daemon.turn().await;
        daemon.follow_websocket_config().await;
        if let Some(end) = daemon.end {
            daemon.finish(end, &mut queue).await;
            return Ok(end);
        }
        // Connections write what the turn gave them before anything else happens.
        tokio::task::yield_now().await;
        daemon.record();
        let deadline = daemon.next_deadline();
        tokio::select! {
            biased;
            _ = &mut termination => daemon.end = Some(End::Stopped),
            _ = queue.recv_many(&mut batch, EVENTS_PER_TURN) => {}
            () = wait_until(deadline) => {}
        }
    }
}

async fn wait_until(deadline: Option<Instant>) {
    match deadline {
        // A timer would round up to the next millisecond.
        Some(deadline) if deadline <= Instant::now() => {}
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}

impl Daemon {
    fn new(home: Home, mut session: Session, watcher: Watcher, events: Events, is_foreground: bool) -> Daemon {
        session.verify(None);
        let mut log = Log::open(home.state.log(), is_foreground);
        log.line(format_args!(
            "fofxd {} watches {} and writes to {}",
            crate::BUILD,
            session.project().root.display(),
            session.project().out.display()
        ));
        Daemon {
            files: Files::new(watcher, &session.project().root, &home.socket),
            session,
            feed: Feed::default(),
            questions: Vec::new(),
            events,
            websocket: None,
            websocket_config: WebSocketConfig::default(),
            log,
            logged_fault: None,
            started: Instant::now(),
            last_rebuild: None,
            next_retry: None,
            head_start: None,
            is_warm: false,
            end: None,
            home,
        }
    }

    fn handle(&mut self, event: Event) {
        // A folder above the project can be moved without any event.
        self.files.is_state_suspect |= matches!(event, Event::Subscribe(..) | Event::Control(..));
        match event {
            Event::Session(event) => self.session.handle(event),
            Event::Files(signal) => self.files.signal(signal, &self.session, Instant::now()),
            Event::Subscribe(id, transport, request, outbox) => {
                self.feed.subscribe(id, transport.into(), request, outbox, &mut self.session)
            }
            Event::Applied(id, report) => self.feed.applied(id, report),
            Event::Control(id, control, outbox) => {
                self.log.reopen_if_deleted();
                self.receive(id, control, outbox)
            }
            Event::Stop(_outbox) => self.end = Some(End::Stopped),
            Event::Closed(id) => {
                self.feed.unsubscribe(id);
                self.questions.retain(|question| question.connection != id);
            }
            Event::Wake => {}
        }
    }

    async fn turn(&mut self) {
        let now = Instant::now();
        let is_polling = self.files.reason_to_poll(&self.session).is_some();
        // Once a folder above the project is moved, every source seems to be deleted.
        let is_removing = self.session.inventory().next_doubt().is_some();
        if (std::mem::take(&mut self.files.is_state_suspect) || is_polling || is_removing) && !self.home.is_intact() {
            self.end.get_or_insert(End::HomeLost);
        }
        if self.end.is_some() {
            return;
        }
        if self.files.catch_up(&mut self.session, now) {
            self.pass_barrier();
        }
        self.start_barrier(now);
        // Clients ask first, so that their flavors are ahead of those that only the folder needs.
        if self.feed.pump(&mut self.session) {
            if self.session.has_only_a_save() {
                self.head_start.get_or_insert(Instant::now() + HEAD_START);
            }
            // Lets the connections write.
            tokio::task::yield_now().await;
        }
        if self.next_retry.take_if(|due| *due <= now).is_some() {
            self.session.retry_writes();
        }
        self.head_start.take_if(|end| *end <= now);
        if self.head_start.is_none() {
            self.session.advance();
        }
        self.feed.pump(&mut self.session);
        if !self.questions.is_empty() {
            self.record();
        }
        self.answer(now);
    }

    /// The end of a turn that nobody waits for.
    fn record(&mut self) {
        for happening in self.session.take_happenings() {
            match happening {
                Happening::Published(effect, details, took) => {
                    let story = details.sentence();
                    self.log.line(format_args!("{effect} in {}: {story}", crate::words::duration(took)));
                    details.provenance.warnings.iter().for_each(|report| self.log.line(wire::diagnostic(report)));
                    let milliseconds = took.as_secs_f64() * 1e3;
                    self.last_rebuild =
                        Some(Rebuild { effect: effect.to_string(), finished: details.written_at, milliseconds, story });
                }
                Happening::Failed(effect, reports) => {
                    self.log.line(format_args!("{effect} failed, and keeps its last good outputs"));
                    reports.iter().for_each(|report| self.log.line(wire::diagnostic(report)));
                }
                Happening::Removed(effect) => self.log.line(format_args!("{effect} was removed")),
                Happening::Unwritten(reason) => self.log.line(format_args!("error: {reason}")),
            }
        }
        if self.logged_fault != self.session.inventory().fault {
            self.logged_fault.clone_from(&self.session.inventory().fault);
            self.logged_fault.iter().for_each(|fault| self.log.line(format_args!("error: {fault}")));
        }
        self.log.flush();
        if self.session.is_settled() {
            if !std::mem::replace(&mut self.is_warm, true) {
                self.session.keep_warm();
            }
            self.files.watch_outputs(&self.session);
            if self.session.has_write_faults() {
                self.next_retry.get_or_insert_with(|| Instant::now() + RETRY_DELAY);
            }
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        let has_work = (self.session.has_work() && self.head_start.is_none()) || self.feed.has_work();
        [
            has_work.then(Instant::now),
            self.head_start,
            self.files.next_deadline(&self.session),
            self.next_retry,
            self.next_heartbeat(),
        ]
        .into_iter()
        .flatten()
        .min()
    }

    async fn follow_websocket_config(&mut self) {
        let config = &self.session.project().config.websocket;
        if self.websocket_config != *config {
            if let Some(Ok(running)) = self.websocket.take() {
                running.stop().await;
                self.feed.unsubscribe_all(Transport::WebSocket.into());
            }
            let start = || {
                WebSocket::start(config, &self.home.state, self.events.clone()).map_err(|error| format!("{error:#}"))
            };
            (self.websocket, self.websocket_config) = (config.enabled.then(start), config.clone());
        }
    }

    /// Lets the files that are being written be finished, so that no effect is left half old and half new.
    async fn finish(&mut self, end: End, queue: &mut mpsc::UnboundedReceiver<Event>) {
        while self.session.is_writing()
            && let Some(event) = queue.recv().await
        {
            if let Event::Session(event) = event {
                self.session.handle(event);
            }
        }
        self.session.store().close();
        self.log.line(if end == End::Stopped {
            "stopped"
        } else {
            "the project or its .fofxd folder is gone; waiting a moment for it"
        });
        self.log.flush();
    }
}
