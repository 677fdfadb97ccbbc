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
