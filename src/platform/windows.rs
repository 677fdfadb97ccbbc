#![allow(unsafe_code)]

use std::fs::Metadata;
use std::io;
use std::os::windows::fs::FileExt;
use std::os::windows::io::{AsRawHandle, HandleOrNull, IntoRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::ptr::null;
use std::sync::LazyLock;

use interprocess::local_socket::tokio::Listener;
use interprocess::local_socket::{GenericFilePath, ListenerOptions, ToFsName};
use interprocess::os::windows::local_socket::ListenerOptionsExt;
use interprocess::os::windows::security_descriptor::SecurityDescriptor;
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, HANDLE_FLAG_INHERIT, SetHandleInformation,
};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, GetCurrentProcess};

pub fn changed_nanos(_metadata: &Metadata) -> i64 {
    0
}

/// The folder takes the project's access list. The pipe has its own.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    crate::state::ensure_folder(path)
}

pub fn listen(path: &Path, _root: &Path) -> io::Result<Listener> {
    let owner_only = SecurityDescriptor::deserialize(widestring::u16cstr!("D:P(A;;GA;;;OW)"))?;
    ListenerOptions::new().name(path.to_fs_name::<GenericFilePath>()?).security_descriptor(owner_only).create_tokio()
}

/// A pipe lasts as long as its listener.
pub fn is_listening(_path: &Path) -> bool {
    true
}

pub fn prepare_worker(command: &mut Command) {
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

pub fn kill_worker(child: &mut std::process::Child) {
    let _ = child.kill();
}

/// Has the system end a worker when we end, however that is.
pub fn adopt_worker(child: &std::process::Child) {
    static JOB: LazyLock<Option<OwnedHandle>> = LazyLock::new(deadly_job);
    // SAFETY: both handles are open.
    JOB.iter().for_each(|job| _ = unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) });
}

/// Called in a worker, which its parent has adopted. The programs that it runs now end with it too.
pub fn orphan_guard() -> impl Fn() {
    if let Some(job) = deadly_job() {
        // SAFETY: the job's handle is open, and stays so until the process ends.
        unsafe { AssignProcessToJobObject(job.into_raw_handle(), GetCurrentProcess()) };
    }
    || {}
}

/// A job whose processes are ended when its handle is closed.
fn deadly_job() -> Option<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the new handle is ours alone, or null, and `limits` is the structure of its class.
    unsafe {
        let job = OwnedHandle::try_from(HandleOrNull::from_raw_handle(CreateJobObjectW(null(), null()))).ok()?;
        (SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size) != 0).then_some(job)
    }
}

pub fn limit_child_memory(_child: &std::process::Child, _bytes: u64) {}

pub fn prepare_daemon(command: &mut Command) {
    // The daemon would inherit our output, and whoever reads that would wait for the daemon to end.
    for handle in [io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call only clears a flag, and fails cleanly on a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    prepare_worker(command);
}

pub fn become_daemon(_is_detached: bool) {}

pub async fn termination() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

pub fn silent_file_system(folder: &Path) -> Option<&'static str> {
    use std::path::{Component, Prefix};
    let Component::Prefix(prefix) = folder.components().next()? else { return None };
    matches!(prefix.kind(), Prefix::UNC(..) | Prefix::VerbatimUNC(..)).then_some("a network share")
}

/// Replacing a file that is open without `FILE_SHARE_DELETE` gives either of two errors.
pub fn is_sharing_violation(error: &io::Error) -> bool {
    error.raw_os_error().is_some_and(|code| [ERROR_SHARING_VIOLATION, ERROR_ACCESS_DENIED].contains(&(code as u32)))
}

pub fn read_at(file: &std::fs::File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    // A read from a disk is short only at the end of the file.
    if file.seek_read(buffer, offset)? == buffer.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
