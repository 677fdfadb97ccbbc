//! A file that is written aside, and takes its name whole or not at all.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::platform;
use crate::platform::folder::Folder;

pub enum Staged {
    Unnamed(File),
    Named(Temporary),
}

/// Deleted when dropped.
pub struct Temporary(Option<PathBuf>);

impl Staged {
    /// `new_in` is the open folder of a `target` that does not exist.
    pub fn beside(
        target: &Path,
        new_in: Option<&Folder>,
        fill: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> io::Result<Staged> {
        if let Some(mut file) = new_in.and_then(Folder::unnamed_file) {
            return fill(&mut file).map(|()| Staged::Unnamed(file));
        }
        let path = temporary(target);
        let mut file = File::create_new(&path).or_else(|error| {
            if error.kind() != io::ErrorKind::AlreadyExists {
                return Err(error);
            }
            fs::remove_file(&path).and_then(|()| File::create_new(&path))
        })?;
        let staged = Staged::Named(Temporary(Some(path)));
        fill(&mut file).map(|()| staged)
    }

    /// `name` is that of `target` in `folder`.
    pub fn commit(self, target: &Path, folder: &Folder, name: &str) -> io::Result<Metadata> {
        let mut named = match self {
            Staged::Named(named) => named,
            Staged::Unnamed(file) => match folder.name_file(&file, name) {
                // The engine's baker got there first.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                    folder.name_file(&file, &temporary_name(target)).map(|()| Temporary(Some(temporary(target))))?
                }
                named => return named.and_then(|()| file.metadata()),
            },
        };
        patiently(|| fs::rename(temporary(target), target))?;
        named.0 = None;
        target.metadata()
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let _ = self.0.as_ref().map(fs::remove_file);
    }
}

pub fn temporary(target: &Path) -> PathBuf {
    target.with_file_name(temporary_name(target))
}

/// The engine skips a name that starts with a dot. This one follows from the target, so it can be found after a crash.
fn temporary_name(target: &Path) -> String {
    let hash = blake3::hash(target.file_name().unwrap_or_default().as_encoded_bytes());
    format!(".fofxd-{}", &hash.to_hex()[..16])
}

/// On Windows the game, an indexer or a virus scanner can hold a file for a moment.
pub fn patiently<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for pause in [2, 10, 50, 200, 500] {
        match operation() {
            Err(error) if platform::is_sharing_violation(&error) => std::thread::sleep(Duration::from_millis(pause)),
            result => return result,
        }
    }
    operation()
}
