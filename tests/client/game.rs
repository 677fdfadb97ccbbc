//! What a test needs to play the game.

use std::path::Path;

use fofx_client::{Client, Event, Options};
use serde_json::Value;

use crate::support::{PATIENCE, Project, wait_for};

pub const A: &str = "Effects/A.fofx";
pub const B: &str = "Effects/B.fofx";
pub const ANY_PORT: &str = "[websocket]\nenabled = true\naddress = \"127.0.0.1:0\"\n";

/// An effect that draws one colour, such as "1, 0, 0". The colour is on line 14.
#[cfg(target_os = "linux")]
pub fn solid(color: &str) -> String {
    let fragment = format!("layout(location = 0) out vec4 Result;\nvoid main() {{ Result = vec4({color}, 1); }}\n");
    format!("[Effect]\n[VertexShader]\n{}[FragmentShader]\n{fragment}", crate::support::VERTEX)
}

pub fn connect(folder: &Path) -> Client {
    Client::connect(Options { project: folder.into(), name: "game".into(), flavors: vec!["glsl".into()] })
}

#[track_caller]
pub fn next(client: &Client) -> Event {
    client.wait(PATIENCE).expect("no event came")
}

/// The next event, which must be a disconnection.
#[track_caller]
pub fn reason(client: &Client) -> String {
    match next(client) {
        Event::Disconnected { reason } => reason,
        other => panic!("expected a disconnection, got {other:?}"),
    }
}

/// Takes a connection's first state, and names its events in sorted order.
pub fn sync(client: &Client) -> Vec<String> {
    while !matches!(next(client), Event::Connected(_)) {}
    let describe = |event| match event {
        Event::Effect(effect) => {
            client.report(&effect.path, effect.generation, Ok(()));
            Some(format!("effect {}", effect.path))
        }
        Event::Failed(failed) => Some(format!("failed {}", failed.path)),
        Event::Removed(removed) => Some(format!("removed {}", removed.path)),
        Event::Synced(_) => None,
        other => panic!("{other:?}"),
    };
    let mut events: Vec<_> = std::iter::from_fn(|| describe(next(client))).collect();
    events.sort();
    events
}

/// Waits until `status` shows exactly one client, which meets `condition`.
#[track_caller]
pub fn wait_for_client(project: &Project, condition: impl Fn(&Value) -> bool) {
    wait_for(
        "the client's status",
        || matches!(&project.status()["clients"].as_array().unwrap()[..], [it] if condition(it)),
    );
}

/// Restarts the daemon on the port that it was given, as one with a fixed port would.
pub fn restart_on_same_port(project: &Project, meanwhile: impl FnOnce()) {
    let url = websocket_url(project);
    project.stop();
    project.edit("fofxd.toml", "127.0.0.1:0", url.split('/').nth(2).unwrap());
    meanwhile();
    assert_eq!(project.start()["websocket"], url, "the token must outlive the daemon");
}

pub fn websocket_url(project: &Project) -> String {
    project.status()["websocket"].as_str().expect("the daemon has no WebSocket").into()
}
