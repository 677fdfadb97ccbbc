//! What each client holds, and what it is sent next.
//!
//! Nothing queues for a client but the paths that it may be behind on. Bytes are fetched when its connection has room,
//! so a slow client costs no memory, holds up no one, and skips the versions that it missed.

mod offers;

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use fofx_format::{Flavor, FlavorSet};
use fofx_proto::server_message::Kind;
use fofx_proto::{Applied, Subscribe};
use hashlink::LinkedHashSet;
use rustc_hash::{FxHashMap, FxHashSet};
use strum::VariantNames;

use self::offers::Offers;
use super::connection::{ConnectionId, Outbox};
use super::status::ClientStatus;
use super::wire;
use crate::report::Report;
use crate::session::Session;

const MAX_UNSENT: usize = 16;
const MAX_PARKED: usize = 16;
const PATHS_PER_TURN: usize = 8;
const MAX_TEXT_LEN: usize = 4096;

#[derive(Default)]
pub struct Feed {
    clients: BTreeMap<ConnectionId, Client>,
}

struct Client {
    name: String,
    transport: &'static str,
    flavors: FlavorSet,
    outbox: Outbox,
    /// The paths to look at, most recently changed first.
    stale: LinkedHashSet<Arc<str>>,
    /// The paths that wait for a worker.
    parked: FxHashSet<Arc<str>>,
    /// How many at the front of `stale` have just changed, and so do not wait for room among the parked.
    fresh: usize,
    held: FxHashMap<Arc<str>, Held>,
    is_synced: bool,
}

#[derive(Default)]
struct Held {
    digest: Bytes,
    /// When this connection was sent it.
    generation: Option<u64>,
    failure: Option<Arc<[Report]>>,
    /// `None` until the client says.
    applied: Option<Result<(), String>>,
}

impl Feed {
    pub fn subscribe(
        &mut self,
        id: ConnectionId,
        transport: &'static str,
        request: Subscribe,
        outbox: Outbox,
        session: &mut Session,
    ) {
        let flavors = match accept(&request, session) {
            Ok(flavors) => flavors,
            Err(reason) => return outbox.send(wire::refused(reason)),
        };
        outbox.send(wire::hello());
        let held = request
            .held
            .into_iter()
            .map(|(path, digest)| (path.into(), Held { digest, applied: Some(Ok(())), ..Held::default() }));
        let held: FxHashMap<Arc<str>, Held> = held.collect();
        let stale = session.resources().chain(held.keys()).cloned().collect();
        let name = printable(&request.name);
        self.clients.insert(
            id,
            Client {
                name,
                transport,
                flavors,
                outbox,
                stale,
                parked: FxHashSet::default(),
                fresh: 0,
                held,
                is_synced: false,
            },
        );
    }

    pub fn unsubscribe(&mut self, id: ConnectionId) {
        self.clients.remove(&id);
    }

    pub fn unsubscribe_all(&mut self, transport: &str) {
        self.clients.retain(|_, client| client.transport != transport);
    }

    pub fn applied(&mut self, id: ConnectionId, report: Applied) {
        let held = self.clients.get_mut(&id).and_then(|client| client.held.get_mut(&*report.path));
        if let Some(held) = held.filter(|held| held.generation.is_none_or(|sent| sent <= report.generation)) {
            held.applied = Some(if report.error.is_empty() { Ok(()) } else { Err(printable(&report.error)) });
        }
    }

    /// Sends what can be sent now, and asks the session for the rest. Whether an effect was sent.
    pub fn pump(&mut self, session: &mut Session) -> bool {
        let touched = session.take_touched();
        let mut offers = Offers::default();
        for client in self.clients.values_mut() {
            for path in &touched {
                let was_parked = client.parked.remove(path);
                client.stale.insert(path.clone());
                client.stale.to_front(path);
                client.fresh += usize::from(was_parked || touched.len() <= PATHS_PER_TURN);
            }
            for _ in 0..PATHS_PER_TURN {
                let Some(path) = client.has_room().then(|| client.stale.pop_front()).flatten() else { break };
                client.fresh = client.fresh.saturating_sub(1).min(client.stale.len());
                client.update(path, session, &mut offers);
            }
            if !client.is_synced && client.stale.is_empty() && client.parked.is_empty() {
                client.is_synced = true;
                client.outbox.send(Kind::Synced(fofx_proto::Synced { generation: session.generation() }));
            }
        }
        offers.has_sent()
    }

    pub fn has_work(&self) -> bool {
        self.clients.values().any(|client| !client.stale.is_empty() && client.has_room())
    }

    pub fn status(&self) -> Vec<ClientStatus> {
        self.clients.values().map(Client::status).collect()
    }
}

impl Client {
    fn has_room(&self) -> bool {
        self.outbox.unsent() < MAX_UNSENT && (self.fresh > 0 || self.parked.len() < MAX_PARKED)
    }

    fn update(&mut self, path: Arc<str>, session: &mut Session, offers: &mut Offers) {
        let generation = session.generation();
        let Some(id) = session.served(&path).filter(|id| session.suits(id, self.flavors)) else {
            if self.held.remove(&path).is_some() {
                self.outbox.send(Kind::Removed(fofx_proto::Removed { path: path.to_string(), generation }));
            }
            return;
        };
        let held_generation = self.held.get(&path).and_then(|held| held.generation);
        let Some(offer) = offers.get(session, &id, self.flavors, held_generation) else {
            self.parked.insert(path);
            return;
        };
        let (held, failure) = (self.held.entry(path.clone()).or_default(), offer.failure.clone());
        if let Some(good) = &mut offer.good {
            // After an undo the bytes are the same, but the client must hear that the failure is over.
            if held.digest != good.digest || (held.failure.is_some() && failure.is_none()) {
                self.outbox.send_encoded(good.message(&path, session));
                *held =
                    Held { digest: good.digest.clone(), generation: Some(generation), failure: None, applied: None };
            }
        }
        if let Some(reports) = failure.filter(|reports| held.failure.as_ref() != Some(reports)) {
            self.outbox.send(wire::failed(&path, generation, &reports));
            held.failure = Some(reports);
        }
    }

    fn status(&self) -> ClientStatus {
        let behind = self.stale.len() + self.parked.len() + self.outbox.unsent();
        let unconfirmed = self.held.values().filter(|held| held.generation.is_some() && held.applied.is_none()).count();
        let errors: BTreeMap<String, String> = self
            .held
            .iter()
            .filter_map(|(path, held)| held.applied.clone()?.err().map(|error| (path.to_string(), error)))
            .collect();
        ClientStatus {
            name: self.name.clone(),
            transport: self.transport.to_owned(),
            flavors: self.flavors.iter().collect(),
            current: behind == 0 && unconfirmed == 0 && errors.is_empty(),
            behind,
            unconfirmed,
            errors,
        }
    }
}

fn accept(request: &Subscribe, session: &mut Session) -> Result<FlavorSet, String> {
    if request.protocol != fofx_proto::PROTOCOL {
        let (theirs, ours) = (request.protocol, fofx_proto::PROTOCOL);
        let older = if theirs < ours { "the client" } else { "fofxd" };
        return Err(format!(
            "the client speaks protocol {theirs} and fofxd {} speaks {ours}: update {older}",
            crate::BUILD
        ));
    }
    let parse = |name: &String| {
        name.parse()
            .map_err(|_| format!("there is no flavor `{}`: use {}", printable(name), Flavor::VARIANTS.join(", ")))
    };
    let flavors = request.flavors.iter().map(parse).collect::<Result<_, _>>()?;
    session.require(flavors).map(|()| flavors)
}

/// A client's text, made safe for a terminal.
fn printable(text: &str) -> String {
    text.chars().take(MAX_TEXT_LEN).map(|c| if c.is_control() { ' ' } else { c }).collect::<String>().trim().to_owned()
}
