//! The feed over WebSocket. It serves the feed and nothing else, to those who have the token.

use std::collections::VecDeque;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use bytes::Bytes;
use futures_util::{SinkExt, StreamExt, future};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::task::{AbortHandle, JoinHandle, JoinSet};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tokio_tungstenite::tungstenite::http::{StatusCode, Uri, header};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig as Limits;
use tokio_tungstenite::tungstenite::{self, Message};

use super::Events;
use super::connection::{self, Transport};
use crate::project::config::WebSocketConfig;
use crate::state::StateFolder;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const KEEPALIVE: Duration = Duration::from_secs(10);
const MAX_HANDSHAKES: usize = 64;
const MAX_FRAME_BYTES: usize = 4 << 20;
const TOKEN_LEN: usize = 64;

/// Listens until it is dropped, which also closes its connections.
pub struct WebSocket {
    /// With the token in it.
    pub url: String,
    task: JoinHandle<()>,
}

struct Gate {
    token: blake3::Hash,
    origins: Vec<String>,
    places: Arc<Semaphore>,
}

impl WebSocket {
    pub fn start(config: &WebSocketConfig, state: &StateFolder, events: Events) -> Result<WebSocket> {
        let token = token(state).context("cannot keep the WebSocket token")?;
        let listener = std::net::TcpListener::bind(config.address)
            .with_context(|| format!("cannot listen on {}", config.address))?;
        listener.set_nonblocking(true)?;
        let url = format!("ws://{}/?token={token}", listener.local_addr()?);
        let gate = Arc::new(Gate {
            token: blake3::hash(token.as_bytes()),
            origins: config.origins.clone(),
            places: Arc::new(Semaphore::new(config.max_connections.min(Semaphore::MAX_PERMITS))),
        });
        Ok(WebSocket { url, task: tokio::spawn(accept(TcpListener::from_std(listener)?, gate, events)) })
    }

    /// Returns once the address is free again.
    pub async fn stop(mut self) {
        self.task.abort();
        let _ = (&mut self.task).await;
    }
}

impl Drop for WebSocket {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// It outlives the daemon, so that clients can reconnect.
fn token(state: &StateFolder) -> Result<String> {
    let is_valid = |token: &String| token.len() == TOKEN_LEN && token.bytes().all(|byte| byte.is_ascii_hexdigit());
    if let Some(token) = std::fs::read_to_string(state.token()).ok().filter(is_valid) {
        return Ok(token);
    }
    let mut random = [0; TOKEN_LEN / 2];
    getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("{error}"))?;
    let token = blake3::Hash::from_bytes(random).to_string();
    std::fs::write(state.token(), &token)?;
    Ok(token)
}

async fn accept(listener: TcpListener, gate: Arc<Gate>, events: Events) {
    let mut connections = JoinSet::new();
    // Those who have not shown the token yet, oldest first. They take no client's place.
    let mut handshakes = VecDeque::<AbortHandle>::new();
    let mut admissions = JoinSet::new();
    loop {
        tokio::select! {
            biased;
            Some(_) = connections.join_next() => {}
            Some(admitted) = admissions.join_next() => {
                if let Ok(Some((socket, place))) = admitted {
                    connections.spawn(serve(socket, place, events.clone()));
                }
            }
            accepted = listener.accept() => {
                // Accepting fails while the process is out of descriptors.
                let Ok((stream, _)) = accepted else {
                    tokio::time::sleep(ACCEPT_RETRY).await;
                    continue;
                };
                handshakes.retain(|handshake| !handshake.is_finished());
                if handshakes.len() == MAX_HANDSHAKES {
                    handshakes.pop_front().inspect(AbortHandle::abort);
                }
                handshakes.push_back(admissions.spawn(admit(stream, gate.clone())));
            }
        }
    }
}

async fn admit(stream: TcpStream, gate: Arc<Gate>) -> Option<(WebSocketStream<TcpStream>, OwnedSemaphorePermit)> {
    stream.set_nodelay(true).ok()?;
    // A phone that leaves the network never closes its connection, and would keep its place for ever.
    SockRef::from(&stream)
        .set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE))
        .ok()?;
    let limits = Limits::default().max_frame_size(Some(MAX_FRAME_BYTES)).max_message_size(Some(MAX_FRAME_BYTES));
    let mut place = None;
    let check = |request: &Request, response: Response| {
        place = Some(gate.enter(request).map_err(|(status, reason)| {
            let mut refusal = ErrorResponse::new(Some(reason.to_owned()));
            *refusal.status_mut() = status;
            refusal
        })?);
        Ok(response)
    };
    let handshake = tokio_tungstenite::accept_hdr_async_with_config(stream, check, Some(limits));
    let socket = tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await.ok()?.ok()?;
    Some((socket, place?))
}

async fn serve(socket: WebSocketStream<TcpStream>, _place: OwnedSemaphorePermit, events: Events) {
    let (outgoing, incoming) = socket.split();
    let incoming = incoming.filter_map(|message| {
        future::ready(match message {
            Ok(Message::Binary(bytes)) => Some(Ok(bytes)),
            Ok(Message::Text(_)) => Some(Err(io::Error::other("messages must be binary"))),
            Ok(_) => None,
            Err(error) => Some(Err(io::Error::other(error))),
        })
    });
    let outgoing = outgoing.with(|bytes: Bytes| future::ok::<_, tungstenite::Error>(Message::Binary(bytes)));
    connection::serve(Transport::WebSocket, incoming, outgoing, events).await;
}

impl Gate {
    fn enter(&self, request: &Request) -> Result<OwnedSemaphorePermit, (StatusCode, &'static str)> {
        let token = request.uri().query().unwrap_or_default().split('&').find_map(|pair| pair.strip_prefix("token="));
        // Hashes compare in constant time.
        if token.is_none_or(|token| blake3::hash(token.as_bytes()) != self.token) {
            return Err((StatusCode::UNAUTHORIZED, "the URL needs the token that `fofxd status` shows"));
        }
        // Only a browser sends an origin.
        let origin = request.headers().get(header::ORIGIN).map(|origin| origin.to_str().unwrap_or_default());
        if origin.is_some_and(|origin| !self.is_listed(origin) && !is_local(origin)) {
            return Err((StatusCode::FORBIDDEN, "this origin is not in `origins` under [websocket] in fofxd.toml"));
        }
        let full = (StatusCode::SERVICE_UNAVAILABLE, "`max_connections` under [websocket] in fofxd.toml is reached");
        self.places.clone().try_acquire_owned().or(Err(full))
    }

    fn is_listed(&self, origin: &str) -> bool {
        self.origins.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
    }
}

fn is_local(origin: &str) -> bool {
    let is_loopback = |host: &str| {
        host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    };
    origin.parse::<Uri>().is_ok_and(|uri| uri.scheme().is_some() && uri.host().is_some_and(is_loopback))
}
