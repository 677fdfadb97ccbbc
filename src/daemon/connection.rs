//! One connection, on either transport: its messages become events, and what the loop puts in its outbox is sent.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use fofx_proto::client_message::Kind as Request;
use fofx_proto::server_message::Kind;
use fofx_proto::{ClientMessage, frame};
use futures_util::{Sink, SinkExt, Stream, StreamExt, TryStreamExt};
use interprocess::local_socket::tokio::{Listener, prelude::*};
use prost::Message;
use tokio::sync::mpsc;
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use super::{Event, Events, wire};

/// A connection that says nothing is closed.
const FIRST_MESSAGE_TIMEOUT: Duration = Duration::from_secs(10);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

pub type ConnectionId = u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Transport {
    /// Only the daemon's owner can connect, so it may also control the daemon.
    Socket,
    WebSocket,
}

/// The connection closes when this is dropped and all that it took has been sent.
pub struct Outbox {
    sender: mpsc::UnboundedSender<Bytes>,
    unsent: Arc<AtomicUsize>,
}

impl Outbox {
    pub fn send(&self, message: Kind) {
        self.send_encoded(wire::encode(message));
    }

    pub fn send_encoded(&self, message: Bytes) {
        self.unsent.fetch_add(1, Ordering::Relaxed);
        let _ = self.sender.send(message);
    }

    pub fn unsent(&self) -> usize {
        self.unsent.load(Ordering::Relaxed)
    }
}

pub async fn accept_local(listener: Listener, events: Events) {
    let codec = |limit| LengthDelimitedCodec::builder().little_endian().max_frame_length(limit).new_codec();
    loop {
        // Accepting fails while the process is out of descriptors.
        let Ok(stream) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        let (reader, writer) = tokio::io::split(stream);
        let incoming = FramedRead::new(reader, codec(frame::MAX_CLIENT_MESSAGE)).map_ok(Bytes::from);
        tokio::spawn(serve(
            Transport::Socket,
            incoming,
            FramedWrite::new(writer, codec(frame::MAX_SERVER_MESSAGE)),
            events.clone(),
        ));
    }
}

/// Runs one connection to its end. Each item is one encoded message.
pub async fn serve(
    transport: Transport,
    incoming: impl Stream<Item = io::Result<Bytes>>,
    outgoing: impl Sink<Bytes>,
    events: Events,
) {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    let decode = |frame: io::Result<Bytes>| Ok::<_, io::Error>(ClientMessage::decode(frame?)?.kind);
    let (mut incoming, mut outgoing) = (pin!(incoming.map(decode)), pin!(outgoing));
    let Ok(Some(first)) = tokio::time::timeout(FIRST_MESSAGE_TIMEOUT, incoming.next()).await else { return };

    let (sender, mut queue) = mpsc::unbounded_channel();
    let unsent = Arc::new(AtomicUsize::new(0));
    let outbox = Outbox { sender, unsent: unsent.clone() };
    let refuse = |outbox: Outbox, reason: &str| outbox.send(wire::refused(reason));
    match (first, transport) {
        (Ok(Some(Request::Subscribe(request))), _) => events.send(Event::Subscribe(id, transport, request, outbox)),
        (Ok(Some(Request::Control(request))), Transport::Socket) => events.send(Event::Control(id, request, outbox)),
        (Ok(Some(Request::Stop(_))), Transport::Socket) => events.send(Event::Stop(outbox)),
        (Ok(_), _) => refuse(outbox, "the first message must be Subscribe"),
        (Err(error), _) => refuse(outbox, &format!("the message cannot be read: {error}")),
    }

    let write = async {
        while let Some(message) = queue.recv().await {
            if outgoing.send(message).await.is_err() {
                return;
            }
            if unsent.fetch_sub(1, Ordering::Relaxed) > 1 {
                events.send(Event::Wake);
            }
        }
        let _ = outgoing.close().await;
    };
    let read = async {
        while let Some(Ok(message)) = incoming.next().await {
            if let Some(Request::Applied(report)) = message {
                events.send(Event::Applied(id, report));
                // The loop takes its turn before the next one is read, so a flood of these cannot pile up.
                tokio::task::yield_now().await;
            }
        }
    };
    tokio::select! {
        biased;
        () = write => {}
        () = read => {}
    }
    events.send(Event::Closed(id));
}
