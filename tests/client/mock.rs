//! The client against daemons that the real binary cannot play: other versions, and broken ones.

use std::io::Write;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc;
use std::time::Duration;

use fofx_client::{Client, Effect, Event, Hello, Synced};
use fofx_proto::server_message::Kind as Reply;
use fofx_proto::{ClientMessage, PROTOCOL, Refused, ServerMessage, address, frame};

use crate::game::{connect, next, reason};
use crate::support::PATIENCE;

pub struct Mock {
    pub folder: tempfile::TempDir,
    listener: UnixListener,
}

impl Mock {
    pub fn listen() -> Mock {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join(address::STATE_FOLDER)).unwrap();
        let listener = UnixListener::bind(&address::candidates(folder.path())[0]).unwrap();
        Mock { folder, listener }
    }

    fn start() -> (Mock, Client) {
        let mock = Mock::listen();
        let client = connect(mock.folder.path());
        (mock, client)
    }

    /// Takes the next connection and its `Subscribe`, and answers.
    pub fn answer(&self, replies: impl IntoIterator<Item = Reply>) -> UnixStream {
        let (mut stream, _) = self.listener.accept().unwrap();
        frame::read::<ClientMessage>(&mut stream, frame::MAX_CLIENT_MESSAGE).unwrap();
        for reply in replies {
            frame::write(&mut stream, &ServerMessage::from(reply)).unwrap();
        }
        stream
    }
}

pub fn hello(protocol: u32) -> Reply {
    Reply::Hello(Hello { protocol, version: "9.0.0".into(), pid: 1 })
}

#[test]
fn another_version_is_explained_once_and_a_matching_one_is_picked_up() {
    let (mock, client) = Mock::start();
    let refusal = || Reply::Refused(Refused { reason: "protocol 1 is too old".into() });
    mock.answer([refusal()]);
    assert_eq!(reason(&client), "the daemon refused: protocol 1 is too old");
    mock.answer([refusal()]);
    // That the client is back shows that it has dealt with the second refusal.
    let mut third = mock.answer([]);
    assert_eq!(client.poll(), None);
    frame::write(&mut third, &ServerMessage::from(hello(2))).unwrap();
    assert_eq!(reason(&client), "fofxd 9.0.0 speaks protocol 2 and this client speaks 1; update the older one");
    let _open = mock.answer([hello(PROTOCOL)]);
    assert!(matches!(next(&client), Event::Connected(_)));
}

#[test]
fn unknown_kinds_of_message_are_skipped() {
    let (mock, client) = Mock::start();
    let mut stream = mock.answer([hello(PROTOCOL)]);
    // An empty message in field 15.
    stream.write_all(&[2, 0, 0, 0, 15 << 3 | 2, 0]).unwrap();
    frame::write(&mut stream, &ServerMessage::from(Reply::Synced(Synced { generation: 4 }))).unwrap();
    assert!(matches!(next(&client), Event::Connected(_)));
    assert_eq!(next(&client), Event::Synced(Synced { generation: 4 }));
}

#[test]
fn a_damaged_stream_ends_only_that_connection() {
    let (mock, client) = Mock::start();
    let cases: [(&[u8], &str); 3] =
        [(&[255; 4], "too big"), (&[2, 0, 0, 0, 255, 255], "decode"), (&[9, 0, 0, 0, 1], "bytes remaining")];
    for (bytes, expected) in cases {
        let mut stream = mock.answer([hello(PROTOCOL)]);
        assert!(matches!(next(&client), Event::Connected(_)));
        stream.write_all(bytes).unwrap();
        drop(stream);
        let reason = reason(&client);
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn a_daemon_that_stops_reading_blocks_neither_reports_nor_closing() {
    let (mock, client) = Mock::start();
    let effect = |index| Reply::Effect(Effect { path: format!("{index}.fofx"), generation: 1, ..Effect::default() });
    let _unread = mock.answer([hello(PROTOCOL)].into_iter().chain((0..500).map(effect)));
    let (done, finished) = mpsc::channel();
    std::thread::spawn(move || {
        next(&client);
        for _ in 0..500 {
            let Event::Effect(effect) = next(&client) else { panic!("expected an effect") };
            // 8 MB in all, far more than the socket holds.
            client.report(&effect.path, 1, Err(&"x".repeat(16_000)));
        }
        drop(client);
        done.send(()).unwrap();
    });
    finished.recv_timeout(PATIENCE).unwrap();
}

#[test]
fn the_waker_runs_when_an_event_can_be_polled() {
    let (mock, client) = Mock::start();
    let (wake, woken) = mpsc::channel();
    client.set_waker(move || wake.send(()).unwrap());
    woken.try_recv().expect("events from before the waker was set must not be missed");
    assert_eq!(client.wait(Duration::from_millis(1)), None);
    let _open = mock.answer([hello(PROTOCOL)]);
    woken.recv_timeout(PATIENCE).unwrap();
    assert!(matches!(client.poll(), Some(Event::Connected(_))));
}

#[test]
fn bad_locations_are_named() {
    let folder = tempfile::tempdir().unwrap();
    assert!(reason(&connect(&folder.path().join("typo"))).contains("typo"));
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    for url in [format!("http://{host}/?token=secret"), format!("wss://{host}"), "ws://".into()] {
        let reason = reason(&Client::connect_url(url, String::new(), Vec::new()));
        assert_eq!(reason, "the URL must look like ws://HOST:PORT/?token=TOKEN");
    }
}

#[test]
fn a_host_that_does_not_answer_is_named() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let host = silent.local_addr().unwrap();
    let client = Client::connect_url(format!("ws://{host}/?token=secret"), String::new(), Vec::new());
    assert_eq!(reason(&client), format!("cannot reach {host}: no answer in 5s"));
}
