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
        // An earlier daemon's generation means nothing to this one. Zero stands for the version that was held.
        let generation = if arrival >= self.subscribed_at { generation } else { 0 };
        self.reports.insert(path.into(), Applied { path: path.into(), generation, error: error.into() });
    }

    pub fn take_reports(&mut self) -> impl Iterator<Item = Applied> + use<> {
        std::mem::take(&mut self.reports).into_values()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Effect, Failed, Hello, Removed, Synced};

    fn effect(path: &str, generation: u64) -> Event {
        let digest = Bytes::from(generation.to_string());
        Event::Effect(Effect { path: path.into(), generation, digest, ..Effect::default() })
    }

    fn failed(path: &str) -> Event {
        Event::Failed(Failed { path: path.into(), ..Failed::default() })
    }

    fn removed(path: &str) -> Event {
        Event::Removed(Removed { path: path.into(), generation: 0 })
    }

    fn taken(events: impl IntoIterator<Item = Event>) -> Mailbox {
        let mut mailbox = Mailbox::default();
        for event in events {
            mailbox.push(event);
            mailbox.pop().unwrap();
        }
        mailbox
    }

    /// What a game shows for each path: its version, and whether an error is up.
    type Screen = BTreeMap<String, (Option<u64>, bool)>;

    fn show(screen: &mut Screen, event: Event) {
        match event {
            Event::Effect(it) => drop(screen.insert(it.path, (Some(it.generation), false))),
            Event::Failed(it) => screen.entry(it.path).or_default().1 = true,
            Event::Removed(it) => drop(screen.remove(&it.path)),
            _ => {}
        }
    }

    #[test]
    fn a_game_that_polls_rarely_ends_like_one_that_heard_everything() {
        for seed in 0..300 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut mailbox, mut eager, mut rare) = (Mailbox::default(), Screen::new(), Screen::new());
            for generation in 0..60 {
                let path = ["a", "b", "c"][random.usize(..3)];
                let event = [effect(path, generation), failed(path), removed(path)][random.usize(..3)].clone();
                show(&mut eager, event.clone());
                mailbox.push(event);
                if let Some(event) = (random.u8(..4) == 0).then(|| mailbox.pop()).flatten() {
                    show(&mut rare, event);
                }
            }
            std::iter::from_fn(|| mailbox.pop()).for_each(|event| show(&mut rare, event));
            assert_eq!(rare, eager, "seed {seed}");
        }
    }

    #[test]
    fn a_game_that_stops_polling_holds_only_the_newest_state() {
        let mut mailbox = Mailbox::default();
        let (connected, synced) = (Event::Connected(Hello::default()), Event::Synced(Synced::default()));
        let lost = Event::Disconnected { reason: "lost".into() };
        for round in 0..1000 {
            let passing = format!("passing{round}");
            let events = [effect("a", round), failed("a"), synced.clone(), effect(&passing, round), removed(&passing)];
            [lost.clone(), connected.clone()].into_iter().chain(events).for_each(|event| mailbox.push(event));
        }
        assert_eq!(mailbox.arrivals.len(), 5);
        let events: Vec<_> = std::iter::from_fn(|| mailbox.pop()).collect();
        assert_eq!(events, [lost, connected, effect("a", 999), failed("a"), synced]);
    }

    #[test]
    fn only_effects_in_good_standing_are_held() {
        let good = ["good", "broken", "refused", "stale", "gone"].map(|path| effect(path, 7));
        let mut mailbox = taken(good.into_iter().chain([failed("broken"), failed("never good"), removed("gone")]));
        mailbox.report("refused", 7, Err("no"));
        mailbox.push(effect("stale", 8));
        let held = [("good", "7"), ("broken", ""), ("never good", ""), ("refused", ""), ("stale", "")];
        assert_eq!(mailbox.subscribe(), held.map(|(path, digest)| (path.into(), digest.into())).into());
    }

    #[test]
    fn reports_name_only_the_newest_version_in_this_daemons_terms() {
        let mut mailbox = taken([effect("earlier", 1)]);
        mailbox.subscribe();
        for event in [effect("a", 1), effect("a", 2), effect("b", 3)] {
            mailbox.push(event);
            mailbox.pop();
        }
        for path in ["earlier", "a", "unknown"] {
            mailbox.report(path, 1, Ok(()));
        }
        assert_eq!(Vec::from_iter(mailbox.take_reports()), [Applied { path: "earlier".into(), ..Applied::default() }]);
        mailbox.report("a", 2, Ok(()));
        mailbox.report("a", 2, Err(""));
        mailbox.report("b", 3, Err(&"€".repeat(MAX_REPORT_BYTES)));
        let errors: BTreeMap<_, _> = mailbox.take_reports().map(|it| (it.path, it.error)).collect();
        assert_eq!(errors["a"], "not applied");
        assert_eq!(errors["b"], "€".repeat(MAX_REPORT_BYTES / 3));
    }
}
