//! The client's thread: connects, subscribes, relays both ways, and starts again when the connection ends.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use fofx_proto::client_message::Kind as Request;
use fofx_proto::server_message::Kind as Reply;
use fofx_proto::{ClientMessage, PROTOCOL, ServerMessage, Subscribe};
use futures_util::{SinkExt, TryStreamExt};
use prost::Message;

use crate::transport::{Address, Incoming, Outgoing};
use crate::{Event, Shared};

const RETRY: Duration = Duration::from_millis(200);

/// Returns when the client is dropped.
pub fn follow(shared: &Shared, address: &Address, name: &str, flavors: &[String]) {
    let reconnect = async {
        let mut last_reason = None;
        loop {
            let mut greeted = false;
            let Err(error) = converse(shared, address, name, flavors, &mut greeted).await;
            let reason = error.to_string();
            if greeted || last_reason.as_ref() != Some(&reason) {
                shared.deliver(Event::Disconnected { reason: reason.clone() });
            }
            last_reason = Some(reason);
            tokio::time::sleep(RETRY).await;
        }
    };
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => runtime.block_on(async {
            tokio::select! {
                () = shared.closed.notified() => {}
                () = reconnect => {}
            }
        }),
        Err(error) => shared.cannot_start(&error),
    }
}

async fn converse(
    shared: &Shared,
    address: &Address,
    name: &str,
    flavors: &[String],
    greeted: &mut bool,
) -> io::Result<Infallible> {
    let (outgoing, incoming) = address.open().await?;
    let held = shared.mailbox().subscribe();
    let subscribe = Subscribe { protocol: PROTOCOL, name: name.into(), flavors: flavors.into(), held };
    let send = async {
        // After a failed write there may still be a `Refused` to read, which says why. The reader ends the connection.
        let _ = send(shared, outgoing, subscribe).await;
        std::future::pending().await
    };
    tokio::select! {
        ended = receive(shared, incoming, greeted) => ended,
        ended = send => ended,
    }
}

async fn send(shared: &Shared, mut outgoing: Outgoing, subscribe: Subscribe) -> io::Result<Infallible> {
    let encode = |request: Request| ClientMessage::from(request).encode_to_vec().into();
    outgoing.send(encode(Request::Subscribe(subscribe))).await?;
    loop {
        shared.reported.notified().await;
        let reports = shared.mailbox().take_reports();
        for applied in reports {
            outgoing.feed(encode(Request::Applied(applied))).await?;
        }
        outgoing.flush().await?;
    }
}

async fn receive(shared: &Shared, mut incoming: Incoming, greeted: &mut bool) -> io::Result<Infallible> {
    while let Some(message) = incoming.try_next().await? {
        let event = match ServerMessage::decode(message)?.kind {
            Some(Reply::Refused(refused)) => {
                return Err(io::Error::other(format!("the daemon refused: {}", refused.reason)));
            }
            Some(Reply::Hello(hello)) if hello.protocol != PROTOCOL => {
                return Err(io::Error::other(format!(
                    "fofxd {} speaks protocol {} and this client speaks {PROTOCOL}; update the older one",
                    hello.version, hello.protocol
                )));
            }
            Some(Reply::Hello(hello)) => {
                *greeted = true;
                Event::Connected(hello)
            }
            Some(Reply::Effect(effect)) => Event::Effect(effect),
            Some(Reply::Failed(failed)) => Event::Failed(failed),
            Some(Reply::Removed(removed)) => Event::Removed(removed),
            Some(Reply::Synced(synced)) => Event::Synced(synced),
            // A newer daemon may have more kinds of message.
            Some(Reply::Control(_)) | None => continue,
        };
        shared.deliver(event);
    }
    Err(io::Error::other("the daemon closed the connection"))
}
