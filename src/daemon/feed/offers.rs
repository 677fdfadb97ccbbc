//! What there is to send for an effect. Clients with the same flavors share the work of finding and encoding it.

use std::sync::Arc;

use bytes::Bytes;
use fofx_format::FlavorSet;
use fofx_proto::server_message::Kind;
use rustc_hash::FxHashMap;

use crate::daemon::wire;
use crate::graph::Bundle;
use crate::report::Report;
use crate::session::{EffectId, Session, View};

/// Good for one round of the clients, in which the session does not change.
#[derive(Default)]
pub struct Offers(FxHashMap<(EffectId, FlavorSet), Option<Offer>>);

pub struct Offer {
    pub good: Option<Good>,
    pub failure: Option<Arc<[Report]>>,
}

pub struct Good {
    pub digest: Bytes,
    bundle: Bundle,
    message: Option<Bytes>,
}

impl Offers {
    /// As [`Session::view`].
    pub fn get(
        &mut self,
        session: &mut Session,
        id: &EffectId,
        flavors: FlavorSet,
        held: Option<u64>,
    ) -> Option<&mut Offer> {
        let key = (id.clone(), flavors);
        // Whether a failed effect's last good version is offered depends on what each client holds.
        if self.0.get(&key).is_none_or(|known| known.as_ref().is_some_and(|offer| offer.failure.is_some())) {
            let offer = session.view(id, flavors, held).map(|View { good, failure }| Offer {
                good: good.map(|bundle| Good { digest: wire::digest(&id.resource, &bundle), bundle, message: None }),
                failure,
            });
            self.0.insert(key.clone(), offer);
        }
        self.0.get_mut(&key)?.as_mut()
    }

    pub fn has_sent(&self) -> bool {
        self.0.values().flatten().flat_map(|offer| &offer.good).any(|good| good.message.is_some())
    }
}

impl Good {
    pub fn message(&mut self, path: &str, session: &Session) -> Bytes {
        let effect =
            || wire::effect(path, session.generation(), self.digest.clone(), &self.bundle, &session.project().limits);
        self.message.get_or_insert_with(|| wire::encode(Kind::Effect(effect()))).clone()
    }
}
