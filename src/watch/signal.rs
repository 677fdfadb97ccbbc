//! notify's events in our own terms. This runs on the watcher's thread.

use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode, CreateKind, EventKind, ModifyKind, RenameMode};

pub(super) const COOKIE_PREFIX: &str = "cookie-";

#[derive(Debug)]
pub enum Signal {
    Path(PathBuf, Change),
    /// A file that we made to see it come back: every event from before it has been delivered.
    Cookie(u64),
    /// Something was removed from the state folder, or the folder itself.
    StateDamaged,
    /// Events were dropped.
    Overflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// A file was made or written to, and may still be open.
    Writing {
        is_new: bool,
    },
    Closed,
    Metadata,
    Arrived,
    Left,
}

pub(super) fn translate(event: notify::Result<notify::Event>, state: &Path, mut send: impl FnMut(Signal)) {
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else { return send(Signal::Overflow) };
    let change = match event.kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => Change::Closed,
        // Both halves of a rename have come already.
        EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return,
        EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(RenameMode::From)) => Change::Left,
        EventKind::Create(CreateKind::Folder) | EventKind::Modify(ModifyKind::Name(_)) => Change::Arrived,
        EventKind::Modify(ModifyKind::Metadata(_)) => Change::Metadata,
        EventKind::Modify(_) => Change::Writing { is_new: false },
        EventKind::Create(_) | EventKind::Any | EventKind::Other => Change::Writing { is_new: true },
    };
    for path in event.paths {
        let Ok(inside) = path.strip_prefix(state) else {
            send(Signal::Path(path, change));
            continue;
        };
        let cookie = inside.to_str().and_then(|name| name.strip_prefix(COOKIE_PREFIX)?.parse().ok());
        match (cookie, change) {
            (Some(number), Change::Writing { .. } | Change::Arrived) => send(Signal::Cookie(number)),
            (None, Change::Left) => send(Signal::StateDamaged),
            _ => {}
        }
    }
}
