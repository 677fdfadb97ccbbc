//! Everything that differs between operating systems, behind one set of names.

pub mod folder;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// Whether the watcher reports that a writer closed its file, and keeps the events of all folders in one order. Only
/// inotify does. It is also the only one that is cheaper folder by folder than for a whole tree.
pub const HAS_INOTIFY: bool = cfg!(target_os = "linux");

/// This program as a helper process in the part that `argument` names, with pipes for its input and output.
pub fn own_program(argument: &str) -> std::io::Result<std::process::Command> {
    use std::process::{Command, Stdio};
    // This path still opens our own program after an upgrade has replaced its file.
    let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(program);
    command.arg(argument).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    prepare_worker(&mut command);
    Ok(command)
}

/// The usual handle would cut a message in two at its last newline, and wake the reader for each part.
pub fn unbuffered_stdout() -> std::io::Result<std::fs::File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&std::io::stdout()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&std::io::stdout()).try_clone_to_owned();
    handle.map(Into::into)
}
