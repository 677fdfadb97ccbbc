use std::fs::{self, DirBuilder, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use interprocess::local_socket::tokio::Listener;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, ToFsName};
use rustix::process::{Pid, Signal};
use tokio::signal::unix::{SignalKind, signal};

pub fn changed_nanos(metadata: &Metadata) -> i64 {
    metadata.ctime().wrapping_mul(1_000_000_000).wrapping_add(metadata.ctime_nsec())
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    match DirBuilder::new().mode(0o700).create(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => match path.symlink_metadata()? {
            // A checkout could bring a link here, to have us write and delete somewhere else.
            metadata if !metadata.is_dir() => Err(io::Error::other("it is a file or a link, not a folder")),
            metadata if metadata.mode() & 0o077 == 0 => Ok(()),
            _ => fs::set_permissions(path, Permissions::from_mode(0o700)),
        },
        result => result,
    }
}

/// Listens at `path`, for this user alone. The caller holds the daemon's lock, so a socket that is there is stale.
pub fn listen(path: &Path, root: &Path) -> io::Result<Listener> {
    path.parent().map_or(Ok(()), create_private_folder)?;
    if !fofx_proto::address::is_private(path, root) {
        return Err(io::Error::other("its folder belongs to another user"));
    }
    let _ = fs::remove_file(path);
    let name = path.to_fs_name::<GenericFilePath>()?;
    let listener = ListenerOptions::new().name(name).reclaim_name(false).create_tokio()?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Whether clients can still find a listener that was made at `path`.
pub fn is_listening(path: &Path) -> bool {
    path.exists()
}

/// Gives a worker a process group of its own, so that [`kill_worker`] reaches the programs that it runs.
pub fn prepare_worker(command: &mut Command) {
    command.arg0("fofxd").process_group(0);
}

pub fn kill_worker(child: &mut std::process::Child) {
    let _ = rustix::process::kill_process_group(Pid::from_child(child), Signal::KILL);
}

/// A worker looks after that itself, in [`orphan_guard`].
pub fn adopt_worker(_child: &std::process::Child) {}

/// Called in a worker: a function that ends it, and what it runs, if its parent is gone.
pub fn orphan_guard() -> impl Fn() {
    let parent = rustix::process::getppid();
    move || {
        if rustix::process::getppid() != parent {
            let _ = rustix::process::kill_current_process_group(Signal::KILL);
        }
    }
}

/// A program that a worker runs is outside the worker's own watch on memory.
pub fn limit_child_memory(child: &std::process::Child, bytes: u64) {
    #[cfg(target_os = "linux")]
    {
        let limit = rustix::process::Rlimit { current: Some(bytes), maximum: Some(bytes) };
        let _ = rustix::process::prlimit(Some(Pid::from_child(child)), rustix::process::Resource::Data, limit);
    }
    let _ = (child, bytes);
}

/// The allocator reads it only when the process starts.
const HUGE_PAGES: &str = "MIMALLOC_ALLOW_THP";

/// Huge pages help a short bake, but triple a daemon's memory and let it creep. It detaches itself, in [`become_daemon`].
pub fn prepare_daemon(command: &mut Command) {
    command.env(HUGE_PAGES, "0");
}

/// One in the background leaves the terminal, so that closing it does not end the daemon. One in the foreground runs
/// itself anew, as the same process, with what [`prepare_daemon`] sets.
pub fn become_daemon(is_detached: bool) {
    if is_detached {
        let _ = rustix::process::setsid();
    } else if let (None, Ok(program)) = (std::env::var_os(HUGE_PAGES), std::env::current_exe()) {
        let mut command = Command::new(program);
        prepare_daemon(command.args(std::env::args_os().skip(1)));
        let _ = command.exec();
    }
}

pub async fn termination() -> io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        result = tokio::signal::ctrl_c() => result,
    }
}

/// The kind of file system that `folder` is on, if it is one whose changes can come from elsewhere without an event.
pub fn silent_file_system(folder: &Path) -> Option<&'static str> {
    const KINDS: [(u32, &str); 8] = [
        (0x0102_1997, "9p"),
        (0x6969, "NFS"),
        (0xFF53_4D42, "CIFS"),
        (0xFE53_4D42, "SMB"),
        (0x6573_5546, "FUSE or virtiofs"),
        (0x786F_4256, "a VirtualBox share"),
        (0x5346_4846, "WSL"),
        (0x00C3_6400, "Ceph"),
    ];
    let kind = rustix::fs::statfs(folder).ok().filter(|_| cfg!(target_os = "linux"))?.f_type;
    KINDS.iter().find(|(magic, _)| i128::from(*magic) == i128::from(kind)).map(|(_, name)| *name)
}

/// Whether an operation failed only because another program has the file open.
pub fn is_sharing_violation(_error: &io::Error) -> bool {
    false
}

pub fn read_at(file: &fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}
