//! The daemon's socket, message by message.

use std::time::Instant;

use fofx_proto::server_message::Kind;
use fofx_proto::{ClientMessage, Control, ServerMessage, Subscribe, address, client_message, frame};
use interprocess::local_socket::Stream;

use super::{PATIENCE, Project};

/// A connection that sees every message. The client library merges those for one path, which could hide a removal.
pub struct Wire(pub Stream);

impl Wire {
    pub fn connect(project: &Project) -> Wire {
        let stream = address::connect(&project.root).unwrap();
        #[cfg(unix)]
        interprocess::local_socket::traits::Stream::set_recv_timeout(&stream, Some(PATIENCE)).unwrap();
        Wire(stream)
    }

    /// A subscriber that has been sent the current state.
    pub fn subscribe(project: &Project) -> Wire {
        let mut wire = Wire::connect(project);
        wire.send(subscription(fofx_proto::PROTOCOL));
        while !matches!(wire.next(), Kind::Synced(_)) {}
        wire
    }

    pub fn send(&mut self, message: client_message::Kind) {
        frame::write(&mut self.0, &ClientMessage::from(message)).unwrap();
    }

    #[track_caller]
    pub fn next(&mut self) -> Kind {
        frame::read::<ServerMessage>(&mut self.0, frame::MAX_SERVER_MESSAGE).unwrap().kind.unwrap()
    }

    /// The daemon's final reply to a command's request, as JSON.
    #[track_caller]
    pub fn ask(&mut self, request: &serde_json::Value) -> String {
        self.send(client_message::Kind::Control(Control { build: fofxd::BUILD.into(), json: request.to_string() }));
        let started = Instant::now();
        loop {
            match self.next() {
                Kind::Control(reply) if !reply.json.contains("Progress") => return reply.json,
                other => assert!(started.elapsed() < PATIENCE, "no reply, but {other:?}"),
            }
        }
    }

    /// Reads until the effect with this source text arrives, and returns what came before it.
    #[track_caller]
    pub fn until_holding(&mut self, text: &str) -> Vec<Kind> {
        let has_text = |effect: &fofx_proto::Effect| effect.files.iter().any(|file| file.content == text.as_bytes());
        let mut before = Vec::new();
        loop {
            match self.next() {
                Kind::Effect(effect) if has_text(&effect) => return before,
                other => before.push(other),
            }
        }
    }
}

pub fn subscription(protocol: u32) -> client_message::Kind {
    subscription_to("glsl", protocol)
}

pub fn subscription_to(flavor: &str, protocol: u32) -> client_message::Kind {
    let (name, flavors) = ("test".to_owned(), vec![flavor.to_owned()]);
    client_message::Kind::Subscribe(Subscribe { protocol, name, flavors, held: Default::default() })
}
