//! The command line's side of the socket, and what it can ask.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use fofx_proto::client_message::Kind as Sent;
use fofx_proto::server_message::Kind as Received;
use fofx_proto::{ClientMessage, ServerMessage, address, frame};
use serde::{Deserialize, Serialize};

use super::status::Status;
use super::wire;
use crate::project::Overrides;
use crate::session::{Counts, Mode, Summary};
use crate::state::{StateFolder, try_lock};

const STOP_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Status { wait: bool },
    Build { overrides: Overrides, mode: Mode },
    Why { argument: String, as_file: PathBuf },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// More replies follow this one.
    Progress(Counts),
    Status(Box<Status>),
    Built(Summary),
    /// The daemon's options do not cover the request, so the caller has to do it itself.
    Declined,
    Why(Result<String, String>),
}

/// The daemon is of another build, and understands only `stop`.
#[derive(Debug, thiserror::Error)]
#[error("{0}; run `fofxd start` to replace it, or `fofxd stop`")]
pub struct OtherBuild(String);

/// The daemon's final reply, or `None` if there is no daemon or it went away before answering.
pub fn ask(root: &Path, request: &Request, mut on_progress: impl FnMut(Counts)) -> Result<Option<Reply>> {
    let Ok(mut stream) = address::connect(root) else { return Ok(None) };
    if frame::write(&mut stream, &ClientMessage::from(Sent::Control(wire::control(request)))).is_err() {
        return Ok(None);
    }
    loop {
        match frame::read::<ServerMessage>(&mut stream, frame::MAX_SERVER_MESSAGE).map(|message| message.kind) {
            Ok(Some(Received::Control(control))) => match serde_json::from_str(&control.json)? {
                Reply::Progress(counts) => on_progress(counts),
                reply => return Ok(Some(reply)),
            },
            Ok(Some(Received::Refused(refused))) => bail!(OtherBuild(refused.reason)),
            Err(error) if error.kind() != io::ErrorKind::InvalidData => return Ok(None),
            _ => bail!(OtherBuild("the running daemon gave an answer that this version cannot read".to_owned())),
        }
    }
}

/// Ends the daemon, of whatever version, and returns when it is gone. False if there was none.
pub fn stop(root: &Path) -> Result<bool> {
    let (lock, started) = (StateFolder::of(root).daemon_lock(), Instant::now());
    let mut was_running = false;
    // One that is still starting has the lock and no socket yet.
    while lock.exists() && try_lock(&lock)?.is_none() {
        was_running = true;
        if let Ok(mut stream) = address::connect(root) {
            let _ = frame::write(&mut stream, &ClientMessage::from(Sent::Stop(fofx_proto::Stop {})));
            std::thread::spawn(move || io::copy(&mut stream, &mut io::sink()));
        }
        if started.elapsed() > STOP_TIMEOUT {
            bail!("the daemon did not stop in {} s", STOP_TIMEOUT.as_secs());
        }
        std::thread::sleep(started.elapsed().clamp(Duration::from_millis(2), Duration::from_millis(200)));
    }
    Ok(was_running)
}
