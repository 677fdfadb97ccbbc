//! Learns from events which outputs someone else may have changed, so that a `bake` need not examine them all.
//!
//! Nothing is repaired before a `bake`: the engine's own may be at work.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::project::{Project, display};
use crate::session::Session;
use crate::watch::{Change, Watcher};

/// The engine's baker is taken to be deleting the output folder until it has been quiet for this long.
const DELETION_QUIET: Duration = Duration::from_millis(500);
/// Beyond this many, checking every effect costs little more.
const MAX_SUSPECTS: usize = 1024;

#[derive(Default)]
pub struct Outputs {
    /// `None` until watching has been tried since the folders last changed.
    watched: Option<Watched>,
    /// While the engine's baker may still be deleting.
    pub deletions_until: Option<Instant>,
}

struct Watched {
    /// Those of the output folder and the folders in it whose events come.
    folders: FxHashSet<PathBuf>,
    /// A folder above the output folder can be moved without any event, and takes the watches with it.
    out_identity: Option<u64>,
    /// The effects whose outputs had events since they were last verified. `None` for all.
    suspects: Option<FxHashSet<String>>,
}

impl Outputs {
    /// Starts to watch the output folders, unless that has been tried since they last changed.
    pub fn watch(&mut self, watcher: &mut Watcher, session: &Session) {
        self.watched.get_or_insert_with(|| Watched {
            out_identity: identity(&session.project().out),
            folders: session.output_folders().into_iter().filter(|folder| watcher.glance_at(folder)).collect(),
            suspects: None,
        });
    }

    pub fn is_watching(&self, folder: &Path) -> bool {
        self.watched.as_ref().is_some_and(|watched| watched.folders.contains(folder))
    }

    /// Every effect is a suspect again.
    pub fn forget(&mut self) {
        self.watched = None;
    }

    pub fn note(&mut self, path: &Path, change: Change, project: &Project, now: Instant) {
        let Ok(inside) = path.strip_prefix(&project.out) else { return };
        let is_folder = self.is_watching(path) || (change == Change::Arrived && path.is_dir());
        let name = display(inside, Path::new(""));
        // Our own temporary files have such names, and leave as they take their real ones.
        let is_hidden = fofx_format::path::file_name(&name).starts_with('.');
        if change == Change::Left && !is_hidden && project.fomain.is_some() {
            self.deletions_until = Some(now + DELETION_QUIET);
        }
        if is_folder {
            self.forget();
        } else if let (Some(watched), Some(stem)) = (&mut self.watched, effect_stem(&name)) {
            watched.suspects.iter_mut().for_each(|suspects| _ = suspects.insert(stem.to_owned()));
            watched.suspects.take_if(|suspects| suspects.len() > MAX_SUSPECTS);
        }
    }

    /// The effects to verify, or `None` for all. Later events make new suspects.
    pub fn take_suspects(&mut self, session: &Session) -> Option<FxHashSet<String>> {
        self.watched.take_if(|watched| {
            watched.out_identity != identity(&session.project().out)
                || !session.output_folders().iter().all(|folder| watched.folders.contains(folder))
        });
        self.watched.as_mut()?.suspects.replace(FxHashSet::default())
    }
}

/// What all the files of one effect start with.
fn effect_stem(output: &str) -> Option<&str> {
    let (stem, extension) = output.split_at(output.to_ascii_lowercase().rfind(".fofx")?);
    let suffix = &extension[".fofx".len()..];
    (suffix.is_empty() || (suffix.starts_with('-') && !suffix.contains('/'))).then_some(stem)
}

/// The handle itself would keep the folder's disk from being unmounted.
fn identity(folder: &Path) -> Option<u64> {
    same_file::Handle::from_path(folder).ok().map(|handle| FxBuildHasher.hash_one(handle))
}
