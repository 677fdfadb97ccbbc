//! Everything that differs between operating systems, behind one set of names.

pub mod folder;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// Whether the watcher reports that a writer closed its file, and keeps the events of all folders in one order. Only
/// inotify does. It is also the only one that is cheaper folder by folder than for a whole tree.
pub const HAS_INOTIFY: bool = cfg!(target_os = "linux");

/// Starts this program in the part that `argument` names, with pipes for its input and output.
pub fn spawn_helper(argument: &str, folder: Option<&Path>) -> io::Result<Child> {
    // On macOS a new pipe can be inherited for a moment, and a sibling that held one would keep it from ever closing.
    static SPAWNING: Mutex<()> = Mutex::new(());
    let _alone = cfg!(target_os = "macos").then(|| SPAWNING.lock());
    // This path still opens our own program after an upgrade has replaced its file.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg(argument).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    if let Some(folder) = folder {
        command.current_dir(folder);
    }
    prepare_worker(&mut command);
    command.spawn().inspect(adopt_worker)
}

/// The usual handle would cut a message in two at its last newline, and wake the reader for each part.
pub fn unbuffered_stdout() -> io::Result<std::fs::File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdout()).try_clone_to_owned();
    handle.map(Into::into)
}
