//! The two ways to a daemon, each as a sink and a stream of whole messages.

use std::future::ready;
use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::Duration;

use bytes::Bytes;
use fofx_proto::address;
use fofx_proto::frame::MAX_SERVER_MESSAGE;
use futures_util::{Sink, SinkExt, Stream, StreamExt, TryStreamExt};
use interprocess::local_socket::tokio::Stream as LocalStream;
use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::client::Request;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error as WebSocketError, Message};
use tokio_util::codec::LengthDelimitedCodec;

const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
const KEEPALIVE: Duration = Duration::from_secs(3);
/// Room for a usual effect. tungstenite zeroes its buffer before every read, and by default that is 128 KiB.
const WEBSOCKET_READ_BYTES: usize = 16 << 10;

pub type Outgoing = Pin<Box<dyn Sink<Bytes, Error = io::Error>>>;
pub type Incoming = Pin<Box<dyn Stream<Item = io::Result<Bytes>>>>;

pub enum Address {
    Project(PathBuf),
    Url(String),
}

impl Address {
    pub async fn open(&self) -> io::Result<(Outgoing, Incoming)> {
        match self {
            Address::Project(folder) => open_local(folder).await,
            Address::Url(url) => open_websocket(url).await,
        }
    }
}

async fn open_local(folder: &Path) -> io::Result<(Outgoing, Incoming)> {
    let root =
        project_of(folder).map_err(|error| io::Error::other(format!("cannot open {}: {error}", folder.display())))?;
    for path in address::private_candidates(&root) {
        let Ok(stream) = connect_local(path).await else { continue };
        let mut codec = LengthDelimitedCodec::builder();
        let (sink, stream) = codec.little_endian().max_frame_length(MAX_SERVER_MESSAGE).new_framed(stream).split();
        return Ok((Box::pin(sink), Box::pin(stream.map_ok(Bytes::from))));
    }
    Err(io::Error::other(format!("no daemon runs for {}; start one with `fofxd start`", root.display())))
}

fn project_of(folder: &Path) -> io::Result<PathBuf> {
    let folder = dunce::canonicalize(folder)?;
    let root = match address::used_project(&folder) {
        // A plain folder that has had a daemon is a project, even inside another.
        Some(used) if used == folder => used,
        used => address::marked_project(&folder).or(used).unwrap_or(&folder),
    };
    Ok(root.to_owned())
}

/// A C program dies of SIGPIPE, so a write to a daemon that is gone must not raise it. On macOS tokio's connect sees to
/// that. On Linux the wrapper does, by never using `writev`.
#[cfg(unix)]
async fn connect_local(path: PathBuf) -> io::Result<LocalStream> {
    Ok(LocalStream::UdSocket(tokio::net::UnixStream::connect(path).await?.into()))
}

#[cfg(windows)]
async fn connect_local(path: PathBuf) -> io::Result<LocalStream> {
    use interprocess::local_socket::{GenericFilePath, tokio::prelude::*};
    LocalStream::connect(path.to_fs_name::<GenericFilePath>()?).await
}

async fn open_websocket(url: &str) -> io::Result<(Outgoing, Incoming)> {
    // The URL holds the token, so messages name only the host.
    let request = url.into_client_request().ok().filter(|request| request.uri().scheme_str() == Some("ws"));
    let request = request.ok_or_else(|| io::Error::other("the URL must look like ws://HOST:PORT/?token=TOKEN"))?;
    let host = format!("{}:{}", request.uri().host().unwrap_or_default(), request.uri().port_u16().unwrap_or(80));
    let opened = tokio::time::timeout(HANDSHAKE_TIME, handshake(&host, request)).await;
    opened.map_err(|_| io::Error::other(format!("cannot reach {host}: no answer in {HANDSHAKE_TIME:?}")))?
}

async fn handshake(host: &str, request: Request) -> io::Result<(Outgoing, Incoming)> {
    let socket = TcpStream::connect(host).await;
    let socket = socket.map_err(|error| io::Error::other(format!("cannot reach {host}: {error}")))?;
    socket.set_nodelay(true)?;
    // An idle client sends nothing, so it would never learn that the daemon's machine has restarted.
    SockRef::from(&socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE))?;
    let limit = Some(MAX_SERVER_MESSAGE);
    let config =
        WebSocketConfig::default().read_buffer_size(WEBSOCKET_READ_BYTES).max_message_size(limit).max_frame_size(limit);
    let (socket, _) =
        tokio_tungstenite::client_async_with_config(request, socket, Some(config)).await.map_err(explain)?;
    let (sink, stream) = socket.split();
    let sink = sink.sink_map_err(explain).with(|bytes| ready(Ok(Message::Binary(bytes))));
    let stream = stream.map_err(explain).try_filter(|message| ready(message.is_binary())).map_ok(Message::into_data);
    Ok((Box::pin(sink), Box::pin(stream)))
}

fn explain(error: WebSocketError) -> io::Error {
    let WebSocketError::Http(response) = error else { return io::Error::other(error) };
    let body = String::from_utf8_lossy(response.body().as_deref().unwrap_or_default());
    io::Error::other(format!("the daemon refused ({}): {}", response.status(), body.trim()))
}
