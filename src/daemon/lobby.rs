//! The daemon's time before it has a session, while a one-shot bake still has the output folder.

use std::time::{Duration, Instant};

use anyhow::Result;
use fofx_proto::server_message::Kind;
use tokio::sync::mpsc::UnboundedReceiver;

use super::control::{Progress, Reply};
use super::questions::HEARTBEAT_INTERVAL;
use super::{Event, wire};
use crate::publish::Busy;
use crate::session::Session;

const RETRY: Duration = Duration::from_millis(50);

/// Tries `open` until the folder is free, and meanwhile shows those who ask that the daemon is alive.
/// Gives the session and the events that it has yet to see, or `None` if the daemon was told to stop.
pub async fn wait_for_session(
    queue: &mut UnboundedReceiver<Event>,
    mut open: impl FnMut() -> Result<Session>,
) -> Result<Option<(Session, Vec<Event>)>> {
    let (mut held, mut last_heartbeat) = (Vec::new(), Instant::now());
    loop {
        match open() {
            Err(error) if error.is::<Busy>() => tokio::time::sleep(RETRY).await,
            opened => return opened.map(|session| Some((session, held))),
        }
        while let Ok(event) = queue.try_recv() {
            match event {
                Event::Stop(_) => return Ok(None),
                event => held.push(event),
            }
        }
        if last_heartbeat.elapsed() >= HEARTBEAT_INTERVAL {
            last_heartbeat = Instant::now();
            for event in &held {
                if let Event::Control(_, _, outbox) = event {
                    outbox.send(Kind::Control(wire::control(&Reply::Progress(Progress::Waiting))));
                }
            }
        }
    }
}
