//! What the fofxd daemon and its clients agree on: the messages, their framing and where the daemon listens.

pub mod address;
pub mod frame;

mod messages {
    include!(concat!(env!("OUT_DIR"), "/fofxd.v1.rs"));
}

pub use messages::*;

/// The version of `fofxd.proto`.
pub const PROTOCOL: u32 = 1;

impl From<client_message::Kind> for ClientMessage {
    fn from(kind: client_message::Kind) -> ClientMessage {
        ClientMessage { kind: Some(kind) }
    }
}

impl From<server_message::Kind> for ServerMessage {
    fn from(kind: server_message::Kind) -> ServerMessage {
        ServerMessage { kind: Some(kind) }
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}:{}:{}: {}: {}", self.file, self.line, self.column, self.severity, self.message)
    }
}
