//! The command line's side of the socket, and what it can ask.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use fofx_proto::client_message::Kind as Sent;
use fofx_proto::server_message::Kind as Received;
use fofx_proto::{ClientMessage, ServerMessage, address, frame};
use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::StreamCommon;
use serde::{Deserialize, Serialize};

use super::status::Status;
use super::wire;
use crate::project::Overrides;
use crate::session::{Counts, Mode, Summary};
use crate::state::{self, StateFolder};

/// A daemon that works on a question says so every second.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(20);
/// Longer than a daemon takes to make its state folder again. Another program may lock the project's folder too.
const HOMELESS_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    Status {
        wait: bool,
    },
    Build {
        overrides: Overrides,
        mode: Mode,
    },
    Why {
        argument: String,
        #[serde(with = "crate::any_path")]
        as_file: PathBuf,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    /// More replies follow this one.
    Progress(Progress),
    Status(Box<Status>),
    Built(Summary),
    /// The daemon's options do not cover the request. The caller does it itself, or asks again if the output folder is busy.
    Declined,
    Why(Result<String, String>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Progress {
    /// For another process's bake to end.
    Waiting,
    Working(Counts),
}

/// The daemon is of another build, and understands only `stop`.
#[derive(Debug, thiserror::Error)]
#[error("{0}; run `fofxd start` to replace it, or `fofxd stop`")]
pub struct OtherBuild(String);

/// The daemon is there, and says nothing: it is suspended, or stuck.
#[derive(Debug, thiserror::Error)]
#[error("the daemon{} has not answered for {} s: resume or end that process", .0, SILENCE_TIMEOUT.as_secs())]
pub struct Silent(String);

impl Silent {
    fn of(stream: Option<&Stream>) -> Silent {
        let pid = stream.and_then(|stream| stream.peer_creds().ok()?.pid()).filter(|pid| *pid != 0);
        Silent(pid.map(|pid| format!(" (pid {pid})")).unwrap_or_default())
    }
}

/// The daemon's final reply, or `None` if there is no daemon or it went away before answering.
pub fn ask(root: &Path, request: &Request, mut on_progress: impl FnMut(Progress)) -> Result<Option<Reply>> {
    let Some((stream, messages)) = converse(root, Sent::Control(wire::control(request))) else { return Ok(None) };
    loop {
        match messages.recv_timeout(SILENCE_TIMEOUT).map_err(|_| Silent::of(Some(&stream)))?.map(|it| it.kind) {
            Ok(Some(Received::Control(control))) if control.build == crate::BUILD => {
                match serde_json::from_str(&control.json)? {
                    Reply::Progress(progress) => on_progress(progress),
                    reply => return Ok(Some(reply)),
                }
            }
            Ok(Some(Received::Refused(refused))) => bail!(OtherBuild(refused.reason)),
            Err(error) if error.kind() != io::ErrorKind::InvalidData => return Ok(None),
            _ => bail!(OtherBuild("the running daemon gave an answer that this version cannot read".to_owned())),
        }
    }
}

/// Sends one message. The answers, up to an error, are read on a thread, because a named pipe has no timeouts.
fn converse(root: &Path, message: Sent) -> Option<(Arc<Stream>, Receiver<io::Result<ServerMessage>>)> {
    let stream = Arc::new(address::connect(root).ok()?);
    frame::write(&mut &*stream, &ClientMessage::from(message)).ok()?;
    let ((sender, messages), reader) = (mpsc::channel(), stream.clone());
    std::thread::spawn(move || {
        loop {
            let message = frame::read(&mut &*reader, frame::MAX_SERVER_MESSAGE);
            let is_last = message.is_err();
            if sender.send(message).is_err() || is_last {
                return;
            }
        }
    });
    Some((stream, messages))
}

/// Ends the daemon, of whatever version, and returns when it is gone. False if there was none.
pub fn stop(root: &Path) -> Result<bool> {
    let (lock, started) = (StateFolder::of(root).daemon_lock(), Instant::now());
    let (mut was_running, mut asked) = (false, None);
    loop {
        // One that is still starting has the lock and no socket yet. One whose state folder was just deleted has neither.
        let is_locked = state::is_locked(&lock);
        let is_there = is_locked || (started.elapsed() < HOMELESS_PATIENCE && super::home::is_announced(root));
        if !is_there {
            return Ok(was_running);
        }
        was_running |= is_locked;
        asked.take_if(|(_, messages): &mut (_, Receiver<_>)| !matches!(messages.try_recv(), Err(TryRecvError::Empty)));
        asked = asked.or_else(|| converse(root, Sent::Stop(fofx_proto::Stop {})));
        was_running |= asked.is_some();
        if started.elapsed() > SILENCE_TIMEOUT {
            bail!(Silent::of(asked.as_ref().map(|(stream, _)| &**stream)));
        }
        std::thread::sleep((started.elapsed() / 4).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
}
