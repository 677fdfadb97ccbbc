//! How a project is found, and where its daemon listens.

use std::io;
use std::path::{Path, PathBuf};

use interprocess::local_socket::{GenericFilePath, Stream, ToFsName, prelude::*};

/// The folder in a project that holds everything that fofxd keeps.
pub const STATE_FOLDER: &str = ".fofxd";
pub const CONFIG_FILE: &str = "fofxd.toml";

/// Whether a file of this name is an engine project's main configuration.
pub fn is_fomain(name: &Path) -> bool {
    let name = name.file_name().unwrap_or_default().to_string_lossy();
    name.to_ascii_lowercase().ends_with(".fomain") && !name.starts_with('~')
}

/// The nearest folder from `start` upward with a `fofxd.toml` or a `.fomain`, else `start`. The result is canonical.
pub fn find_project(start: &Path) -> io::Result<PathBuf> {
    let start = dunce::canonicalize(start)?;
    Ok(marked_project(&start).unwrap_or(&start).to_owned())
}

/// The nearest folder from `start` upward with a `fofxd.toml` or a `.fomain`.
pub fn marked_project(start: &Path) -> Option<&Path> {
    let has_fomain = |folder: &Path| {
        folder.read_dir().is_ok_and(|entries| entries.flatten().any(|entry| is_fomain(entry.file_name().as_ref())))
    };
    start.ancestors().find(|folder| folder.join(CONFIG_FILE).is_file() || has_fomain(folder))
}

/// The nearest folder from `start` upward that fofxd has run in. Nothing else marks a plain folder as a project.
pub fn used_project(start: &Path) -> Option<&Path> {
    start.ancestors().find(|folder| folder.join(STATE_FOLDER).is_dir())
}

/// Connects to the daemon of the project at the canonical path `root`.
pub fn connect(root: &Path) -> io::Result<Stream> {
    let mut last_error = io::ErrorKind::NotFound.into();
    for path in private_candidates(root) {
        match path.to_fs_name::<GenericFilePath>().and_then(Stream::connect) {
            Ok(stream) => return Ok(stream),
            Err(error) => last_error = error,
        }
    }
    Err(last_error)
}

/// Those of the [`candidates`] that a client may connect to.
pub fn private_candidates(root: &Path) -> impl Iterator<Item = PathBuf> {
    candidates(root).into_iter().filter(move |path| is_private(path, root))
}

fn project_id(root: &Path) -> String {
    blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex()[..32].to_owned()
}

/// Where the daemon may listen, best first. The second place is for a project whose path is too long for a socket, or
/// whose file system has no sockets. It ignores `TMPDIR`, which differs between a terminal, an editor and a game.
#[cfg(unix)]
pub fn candidates(root: &Path) -> Vec<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    vec![root.join(STATE_FOLDER).join("daemon.sock"), format!("/tmp/fofxd-{user}/{}.sock", project_id(root)).into()]
}

#[cfg(windows)]
pub fn candidates(root: &Path) -> Vec<PathBuf> {
    vec![format!(r"\\.\pipe\fofxd-{}", project_id(root)).into()]
}

/// Whether a socket at `path` can only be this user's. Anyone can make a folder in `/tmp` ahead of its owner.
#[cfg(unix)]
pub fn is_private(path: &Path, root: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let user = rustix::process::geteuid().as_raw();
    let folder = path.parent().and_then(|folder| folder.symlink_metadata().ok());
    path.starts_with(root.join(STATE_FOLDER)) || folder.is_some_and(|it| it.uid() == user && it.mode() & 0o077 == 0)
}

/// The daemon makes its pipe with an access list that names only its owner.
#[cfg(windows)]
pub fn is_private(_path: &Path, _root: &Path) -> bool {
    true
}
