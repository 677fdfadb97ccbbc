//! What waits between the game and the daemon, in both directions. Its size follows the project's, not the time.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;
use fofx_proto::Applied;

use crate::Event;

/// A driver's log can be any length, and the daemon limits what it reads.
const MAX_REPORT_BYTES: usize = 16 << 10;

#[derive(Default)]
pub struct Mailbox {
    /// By order of arrival.
    events: BTreeMap<u64, Event>,
    arrivals: HashMap<Topic, u64>,
    next_arrival: u64,
    /// Events that arrived before this came from an earlier connection.
    subscribed_at: u64,
    /// Every path that the game has heard of, and has not heard removed.
    known: HashMap<String, Known>,
    reports: HashMap<String, Applied>,
}

/// At most one event of each topic waits.
#[derive(PartialEq, Eq, Hash)]
enum Topic {
    Connected,
    Disconnected,
    Synced,
    /// An `Effect` or a `Removed`.
    Content(String),
    Failure(String),
}

#[derive(Default)]
struct Known {
    /// Empty if the next daemon must send the effect again, even unchanged: to end a failure, or for another try.
    digest: Bytes,
    /// The arrival and the generation of the last `Effect` that the game took.
    taken: Option<(u64, u64)>,
}

impl Topic {
    fn of(event: &Event) -> Topic {
        match event {
            Event::Connected(_) => Topic::Connected,
            Event::Disconnected { .. } => Topic::Disconnected,
            Event::Synced(_) => Topic::Synced,
            Event::Effect(effect) => Topic::Content(effect.path.clone()),
            Event::Removed(removed) => Topic::Content(removed.path.clone()),
            Event::Failed(failed) => Topic::Failure(failed.path.clone()),
        }
    }
}

impl Mailbox {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn push(&mut self, event: Event) {
        let topic = Topic::of(&event);
        self.discard(&topic);
        match &topic {
            Topic::Content(path) => self.discard(&Topic::Failure(path.clone())),
            Topic::Connected => self.discard(&Topic::Synced),
            _ => {}
        }
        if matches!(&event, Event::Removed(removed) if !self.known.contains_key(&removed.path)) {
            return;
        }
        self.arrivals.insert(topic, self.next_arrival);
        self.events.insert(self.next_arrival, event);
        self.next_arrival += 1;
    }

    fn discard(&mut self, topic: &Topic) {
        if let Some(arrival) = self.arrivals.remove(topic) {
            self.events.remove(&arrival);
        }
    }

    pub fn pop(&mut self) -> Option<Event> {
        let (arrival, event) = self.events.pop_first()?;
        self.arrivals.remove(&Topic::of(&event));
        match &event {
            Event::Effect(effect) => {
                // A slice would keep the whole message in memory.
                let digest = Bytes::copy_from_slice(&effect.digest);
                self.known.insert(effect.path.clone(), Known { digest, taken: Some((arrival, effect.generation)) });
            }
            Event::Failed(failed) => self.known.entry(failed.path.clone()).or_default().digest.clear(),
            Event::Removed(removed) => drop(self.known.remove(&removed.path)),
            _ => {}
        }
        Some(event)
    }

    /// Starts a connection, and gives its `Subscribe.held`.
    pub fn subscribe(&mut self) -> HashMap<String, Bytes> {
        self.subscribed_at = self.next_arrival;
        self.reports.clear();
        let mut held: HashMap<_, _> = self.known.iter().map(|(path, it)| (path.clone(), it.digest.clone())).collect();
        // What still waits is not held yet. The new daemon's word on it will replace it.
        for topic in self.arrivals.keys() {
            if let Topic::Content(path) | Topic::Failure(path) = topic {
                held.insert(path.clone(), Bytes::new());
            }
        }
        held
    }

    pub fn report(&mut self, path: &str, generation: u64, outcome: Result<(), &str>) {
        let Some(known) = self.known.get_mut(path) else { return };
        let Some((arrival, _)) = known.taken.filter(|&(_, taken)| taken == generation) else { return };
        let error = match outcome {
            Ok(()) => "",
            // On the wire, no message means success.
            Err("") => "not applied",
            Err(message) => &message[..message.floor_char_boundary(MAX_REPORT_BYTES)],
        };
        if outcome.is_err() {
            known.digest.clear();
        }
        // An earlier daemon's generation means nothing to this one.
        if arrival >= self.subscribed_at {
            self.reports.insert(path.into(), Applied { path: path.into(), generation, error: error.into() });
        }
    }

    pub fn take_reports(&mut self) -> impl Iterator<Item = Applied> + use<> {
        std::mem::take(&mut self.reports).into_values()
    }
}
