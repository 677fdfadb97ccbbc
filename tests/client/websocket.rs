//! The WebSocket listener of a daemon that the test started on loopback, and each of its guards.

use std::io::Read;
use std::net::TcpStream;

use fofx_client::{Client, Event};
use fofx_proto::client_message::Kind as Request;
use fofx_proto::server_message::Kind as Reply;
use fofx_proto::{ClientMessage, Control, PROTOCOL, ServerMessage, Stop, Subscribe};
use prost::Message as _;
use tungstenite::client::IntoClientRequest;
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{Data, OpCode};
use tungstenite::{Error, HandshakeError, Message};

use crate::game::*;
use crate::support::{PATIENCE, Project, effect, wait_for};

const FRAME_LIMIT: usize = 4 << 20;

fn listening(settings: &str) -> (Project, String) {
    let project = Project::with([(A, effect(1)), ("fofxd.toml", format!("{ANY_PORT}{settings}"))]);
    project.start();
    let url = websocket_url(&project);
    (project, url)
}

fn tcp(url: &str) -> TcpStream {
    let stream = TcpStream::connect(url.split('/').nth(2).unwrap()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

fn library(url: &str) -> Client {
    Client::connect_url(url.into(), "phone".into(), vec!["glsl_es".into()])
}

fn subscription() -> Subscribe {
    Subscribe { protocol: PROTOCOL, ..Subscribe::default() }
}

struct Socket(tungstenite::WebSocket<TcpStream>);

impl Socket {
    /// The error is the HTTP status.
    fn open(url: &str, origin: Option<&str>) -> Result<Socket, u16> {
        let mut request = url.into_client_request().unwrap();
        request.headers_mut().extend(origin.map(|it| (tungstenite::http::header::ORIGIN, it.parse().unwrap())));
        match tungstenite::client(request, tcp(url)) {
            Ok((socket, _)) => Ok(Socket(socket)),
            Err(HandshakeError::Failure(Error::Http(response))) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    fn sending(url: &str, request: Request) -> Socket {
        let mut socket = Socket::open(url, None).unwrap();
        socket.send(request);
        socket
    }

    fn send(&mut self, request: Request) {
        // A write fails if the daemon has already hung up, which the next read shows.
        let _ = self.0.send(ClientMessage::from(request).encode_to_vec().into());
    }

    /// `None` once the daemon has hung up.
    fn reply(&mut self) -> Option<Reply> {
        match self.0.read() {
            Ok(Message::Binary(bytes)) => ServerMessage::decode(bytes).unwrap().kind,
            Err(Error::Io(error)) if error.kind() == std::io::ErrorKind::WouldBlock => panic!("the daemon is silent"),
            _ => None,
        }
    }

    fn until_synced(&mut self) -> Vec<Reply> {
        std::iter::repeat_with(|| self.reply().unwrap()).take_while(|it| !matches!(it, Reply::Synced(_))).collect()
    }

    #[track_caller]
    fn assert_turned_away(mut self) {
        assert!(matches!(self.reply(), Some(Reply::Refused(_)) | None));
        assert_eq!(self.reply(), None);
    }
}

#[test]
fn it_is_off_until_enabled_and_then_on_loopback() {
    let project = Project::with([(A, effect(1))]);
    assert!(project.start()["websocket"].is_null());
    project.write("fofxd.toml", "[websocket]\nenabled = true\n");
    // The address is in the URL, or in a problem if a daemon of the developer's has that port.
    let status = project.status().to_string();
    assert!(status.contains("127.0.0.1:7420"), "{status}");
}

#[test]
fn turning_it_off_closes_its_connections() {
    let (project, url) = listening("");
    let mut socket = Socket::sending(&url, Request::Subscribe(subscription()));
    socket.until_synced();
    project.edit("fofxd.toml", "true", "false");
    assert_eq!(socket.reply(), None);
    let status = project.status();
    assert!(status["websocket"].is_null() && status["clients"] == serde_json::json!([]), "{status}");
}

#[test]
fn a_port_in_use_is_reported_and_stops_nothing_else() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    let project = Project::with([(A, effect(1)), ("fofxd.toml", ANY_PORT.replace("127.0.0.1:0", &address))]);
    assert_eq!(project.start()["effects"]["ok"], 1);
    project.run(&["status"]).says(&format!("cannot listen on {address}"));
}

#[test]
fn the_library_follows_it_across_a_restart() {
    let (project, url) = listening("");
    let client = library(&url);
    assert_eq!(sync(&client), [format!("effect {A}")]);
    wait_for_client(&project, |it| it["transport"] == "websocket" && it["current"] == true);
    restart_on_same_port(&project, || project.write(B, effect(2)));
    assert_eq!(sync(&client), [format!("effect {B}")]);
    project.remove(A);
    assert!(matches!(next(&client), Event::Removed(removed) if removed.path == A));
}

#[test]
fn it_needs_this_projects_token() {
    let ((_project, url), (_other, other_url)) = (listening(""), listening(""));
    let ((base, token), (_, other_token)) = (url.split_once("?token=").unwrap(), other_url.split_once('=').unwrap());
    let tokens = ["", &token[1..], &format!("{token}0"), other_token].map(|it| format!("?token={it}"));
    for query in tokens.into_iter().chain([String::new(), format!("?nottoken={token}")]) {
        assert_eq!(Socket::open(&format!("{base}{query}"), None).err(), Some(401), "{query}");
    }
    assert!(Socket::open(&format!("{base}?a=b&token={token}"), None).is_ok());
    assert!(reason(&library(base)).contains("needs the token"));
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_token() {
    use std::os::unix::fs::MetadataExt;
    let (project, url) = listening("");
    assert!(url.ends_with(&project.text(".fofxd/token")));
    assert_eq!(project.path(".fofxd").metadata().unwrap().mode() & 0o077, 0);
}

#[test]
fn a_page_must_be_local_or_listed() {
    let (_project, url) = listening("origins = [\"http://devbox.test:8080/\"]\n");
    for origin in ["http://localhost:8000", "http://127.0.0.1", "http://[::1]:1", "http://devbox.test:8080"] {
        assert!(Socket::open(&url, Some(origin)).is_ok(), "{origin}");
    }
    let near_misses = ["http://devbox.test", "https://devbox.test:8080", "http://devbox.test:80800", "localhost"];
    for origin in near_misses.into_iter().chain(["http://localhost.other.test", "http://127.0.0.1.test", "null", ""]) {
        assert_eq!(Socket::open(&url, Some(origin)).err(), Some(403), "{origin}");
    }
}

#[test]
fn messages_are_limited_in_size_even_in_pieces() {
    let (_project, url) = listening("");
    let sized = |size| Request::Subscribe(Subscribe { name: "x".repeat(size), ..subscription() });
    assert!(matches!(Socket::sending(&url, sized(FRAME_LIMIT - 100)).reply(), Some(Reply::Hello(_))));
    Socket::sending(&url, sized(FRAME_LIMIT)).assert_turned_away();

    let message = ClientMessage::from(sized(FRAME_LIMIT)).encode_to_vec();
    let (head, tail) = message.split_at(FRAME_LIMIT / 2);
    let mut socket = Socket::open(&url, None).unwrap();
    for (piece, kind, is_last) in [(head, Data::Binary, false), (tail, Data::Continue, true)] {
        let _ = socket.0.send(Message::Frame(Frame::message(piece.to_vec(), OpCode::Data(kind), is_last)));
    }
    socket.assert_turned_away();
}

#[test]
fn unreadable_messages_and_other_versions_get_a_reason() {
    let (_project, url) = listening("");
    let newer = ClientMessage::from(Request::Subscribe(Subscribe { protocol: PROTOCOL + 1, ..subscription() }));
    let cases: [(Message, _); 3] = [
        ("{}".into(), "binary"),
        (vec![255; 3].into(), "cannot be read"),
        (newer.encode_to_vec().into(), "update fofxd"),
    ];
    for (message, expected) in cases {
        let mut socket = Socket::open(&url, None).unwrap();
        socket.0.send(message).unwrap();
        assert!(matches!(socket.reply(), Some(Reply::Refused(it)) if it.reason.contains(expected)), "{expected}");
    }
}

#[test]
fn connections_are_limited_and_a_place_is_freed_on_leaving() {
    let (_project, url) = listening("max_connections = 2\n");
    let [first, _second] = [(); 2].map(|()| Socket::sending(&url, Request::Subscribe(subscription())));
    assert_eq!(Socket::open(&url, None).err(), Some(503));
    let waiting = library(&url);
    assert!(reason(&waiting).contains("max_connections"));
    drop(first);
    assert_eq!(sync(&waiting).len(), 1);
}

#[test]
fn silent_connections_are_limited_and_keep_no_client_out() {
    let (_project, url) = listening("max_connections = 1\n");
    let silent: Vec<_> = (0..100).map(|_| tcp(&url)).collect();
    Socket::sending(&url, Request::Subscribe(subscription())).until_synced();
    // Only the newest 64 may still be open, well ahead of the handshake's time limit.
    for mut stream in &silent[..36] {
        stream.set_read_timeout(Some(std::time::Duration::from_secs(2))).unwrap();
        assert_eq!(stream.read(&mut [0]).unwrap(), 0);
    }
}

#[test]
fn it_cannot_stop_or_question_the_daemon() {
    let (project, url) = listening("");
    let status = project.status();
    let control = Control { build: status["version"].as_str().unwrap().into(), json: "\"Status\"".into() };
    let mut subscribed = Socket::sending(&url, Request::Subscribe(subscription()));
    subscribed.until_synced();
    for request in [Request::Stop(Stop {}), Request::Control(control)] {
        let refusal = Socket::sending(&url, request.clone()).reply();
        assert!(matches!(refusal, Some(Reply::Refused(it)) if it.reason.contains("must be Subscribe")));
        subscribed.send(request);
    }
    // Messages are read in order, so once this report shows, both requests have been dealt with.
    subscribed.send(Request::Applied(fofx_proto::Applied {
        path: A.into(),
        generation: u64::MAX,
        error: "last".into(),
    }));
    wait_for("the report", || project.status()["clients"][0]["errors"][A] == "last");
    project.write(A, effect(2));
    assert!(matches!(subscribed.reply(), Some(Reply::Effect(_))));
    assert_eq!(project.status()["pid"], status["pid"]);
}

#[test]
fn it_serves_no_file_but_the_projects_effects() {
    let (project, url) = listening("");
    project.write("notes.txt", "private");
    project.write("../outside.fofx", effect(3));
    let outside = project.scratch.path().join("outside.fofx").display().to_string();
    let mut others = ["notes.txt", ".fofxd/token", "../outside.fofx", &outside].map(String::from);
    let held = others.clone().map(|path| (path, "stale".into())).into();
    let by_path = url.replace("/?", "/notes.txt?");
    let mut removed = Vec::new();
    for reply in Socket::sending(&by_path, Request::Subscribe(Subscribe { held, ..subscription() })).until_synced() {
        match reply {
            Reply::Effect(effect) => assert!(effect.files.iter().all(|file| file.name.starts_with(A))),
            Reply::Removed(it) => removed.push(it.path),
            other => assert!(matches!(other, Reply::Hello(_)), "{other:?}"),
        }
    }
    removed.sort();
    others.sort();
    assert_eq!(removed, others);
}
