//! The file operations for one effect in the output folder.
//!
//! The engine's baker shares that folder. It takes an effect for fresh when the source copy is not older than the source,
//! and its mapper deletes any other output that is older.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use fofx_format::Output;
use fofx_format::path::{file_name, folder};

use super::ledger::Record;
use super::staged::{Staged, patiently, temporary};
use super::{Plan, Published};
use crate::blob::Blob;
use crate::platform::folder::Folder;
use crate::stamp::{self, Stamp};

/// The coarsest clock of any file system, FAT's.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// For one effect. An unnamed file stays open until it is named, so the threads that write share a quarter of the limit.
static MAX_OPEN_FILES: LazyLock<usize> =
    LazyLock::new(|| Folder::max_unnamed_files() / 4 / rayon::current_num_threads());

enum Step {
    Keep(Metadata),
    Replace(Staged),
}

pub struct Written {
    pub files: Vec<Published>,
    /// How many got new bytes.
    pub count: usize,
}

/// Makes the folder hold exactly `plan`'s files for the effect at `path`. New bytes are all written aside before the
/// first of them takes its name, so a full disk leaves the old version whole.
pub fn write(root: &Path, out: &Path, path: &str, plan: &Plan, before: &Record) -> Result<Written> {
    let place = out.join(folder(path));
    let opened = crate::state::ensure_folders(&place, root).and_then(|()| Folder::open(&place));
    let folder = opened.with_context(|| format!("cannot create {}", place.display()))?;
    if before.details.is_none() {
        remove_temporaries(out, path, before);
    }
    let is_source_old = plan.source_modified.elapsed().is_ok_and(|age| age > CLOCK_STEP);
    let mut steps = Vec::new();
    for (index, (output, blob)) in plan.files.iter().enumerate() {
        let name = output.path(file_name(path));
        let target = place.join(&name);
        let known = || before.details.iter().flat_map(|details| &details.files).find(|file| file.output == *output);
        // In a first bake nothing is there, and the open folder says that soonest.
        let step = match folder.stamp(&name).and_then(|_| target.symlink_metadata().ok()) {
            Some(metadata) if holds(&target, &metadata, blob, known()) => Step::Keep(metadata),
            Some(metadata) if metadata.is_dir() => bail!("cannot write {}: a folder is in its place", target.display()),
            existing => {
                let fill = |file: &mut File| {
                    file.write_all(blob.bytes())?;
                    // No file may be seen with a wrong time. For an old source, the present is right for all but the copy.
                    if is_source_old && *output != Output::SourceCopy { Ok(()) } else { date(file, *output, plan) }
                };
                let new_in = (existing.is_none() && index < *MAX_OPEN_FILES).then_some(&folder);
                let staged = Staged::beside(&target, new_in, fill);
                Step::Replace(staged.with_context(|| format!("cannot write {}", target.display()))?)
            }
        };
        steps.push((*output, blob, name, target, step));
    }
    for dropped in before.owned.iter().filter(|owned| !plan.files.iter().any(|(output, _)| output == *owned)) {
        remove(&out.join(dropped.path(path)))?;
    }
    let mut written = Written { files: Vec::new(), count: 0 };
    for (output, blob, name, target, step) in steps {
        written.count += usize::from(matches!(step, Step::Replace(_)));
        let in_place = match step {
            Step::Keep(metadata) => Ok(metadata),
            Step::Replace(staged) => staged.commit(&target, &folder, &name),
        };
        let dated = in_place.and_then(|metadata| match time_to_set(&metadata, output, plan) {
            Some(_) => date(&open_for_times(&target)?, output, plan).and_then(|()| target.metadata()),
            None => Ok(metadata),
        });
        let metadata = dated.with_context(|| format!("cannot replace {}", target.display()))?;
        written.files.push(Published { output, hash: blob.hash(), stamp: Stamp::of(&metadata) });
    }
    Ok(written)
}

fn holds(target: &Path, metadata: &Metadata, blob: &Blob, known: Option<&Published>) -> bool {
    match known.filter(|known| known.stamp == Stamp::of(metadata)) {
        Some(known) => known.hash == blob.hash(),
        None => {
            metadata.is_file()
                && metadata.len() == blob.bytes().len() as u64
                && fs::read(target).is_ok_and(|it| it == *blob.bytes())
        }
    }
}

/// The copy gets the source's own time, so that an edit made while we worked still makes it stale.
fn time_to_set(metadata: &Metadata, output: Output, plan: &Plan) -> Option<SystemTime> {
    let (current, source) = (stamp::modified(metadata), plan.source_modified);
    match output {
        Output::SourceCopy if plan.is_complete => (current != source).then_some(source),
        Output::SourceCopy => (current >= source).then(|| stale_time(source)),
        _ => (current < source).then(|| source.max(SystemTime::now())),
    }
}

fn stale_time(source: SystemTime) -> SystemTime {
    source.checked_sub(CLOCK_STEP).unwrap_or(SystemTime::UNIX_EPOCH)
}

fn date(file: &File, output: Output, plan: &Plan) -> io::Result<()> {
    let Some(time) = time_to_set(&file.metadata()?, output, plan) else { return Ok(()) };
    file.set_modified(time)?;
    let was_rounded_down = time >= plan.source_modified && stamp::modified(&file.metadata()?) < plan.source_modified;
    if was_rounded_down { file.set_modified(time + CLOCK_STEP) } else { Ok(()) }
}

fn open_for_times(path: &Path) -> io::Result<File> {
    patiently(|| File::options().read(true).write(cfg!(windows)).open(path))
}

/// Makes sure that the copy of a failed effect is older than its source, which a restored or future date can undo.
pub fn withhold(out: &Path, path: &str, source_modified: SystemTime, record: &Record) -> Result<()> {
    let copy = out.join(path);
    if is_recorded(&copy, record) && copy.metadata().is_ok_and(|it| stamp::modified(&it) >= source_modified) {
        let result = open_for_times(&copy).and_then(|file| file.set_modified(stale_time(source_modified)));
        result.with_context(|| format!("cannot mark {} as stale", copy.display()))?;
    }
    Ok(())
}

/// Whether the file is still exactly as it was written.
fn is_recorded(file: &Path, record: &Record) -> bool {
    let Ok(stamp) = file.symlink_metadata().map(|metadata| Stamp::of(&metadata)) else { return false };
    record.details.iter().flat_map(|details| &details.files).any(|known| known.stamp == stamp)
}

fn has_info(copy: &Path) -> bool {
    Path::new(&Output::Info { pass: 1 }.path(&copy.to_string_lossy())).exists()
}

/// Deletes an effect's files, the copy first, and the folders that this leaves empty. Returns how many there were.
pub fn remove_all(out: &Path, path: &str, record: &Record) -> Result<usize> {
    remove_temporaries(out, path, record);
    // The record may be older than a link that now leads to sources, or may have come with a checkout.
    let copy = out.join(path);
    let is_ours = |output: &&Output| **output != Output::SourceCopy || is_recorded(&copy, record) || has_info(&copy);
    let ours = record.owned.iter().rev().filter(is_ours);
    let count = ours.map(|output| remove(&out.join(output.path(path)))).sum::<Result<usize>>()?;
    let _ = out.join(path).ancestors().skip(1).take_while(|folder| *folder != out).try_for_each(fs::remove_dir);
    Ok(count)
}

fn remove(path: &Path) -> Result<usize> {
    patiently(|| remove_if_present(path)).map(usize::from).with_context(|| format!("cannot delete {}", path.display()))
}

pub fn remove_if_present(path: &Path) -> io::Result<bool> {
    use io::ErrorKind::{InvalidFilename, IsADirectory, NotADirectory, NotFound};
    match fs::remove_file(path) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory | InvalidFilename) => Ok(false),
        result => result.map(|()| true),
    }
}

fn remove_temporaries(out: &Path, path: &str, record: &Record) {
    record.owned.iter().for_each(|output| drop(fs::remove_file(temporary(&out.join(output.path(path))))));
}

/// Refuses to take a `.fofx` for an output when nothing shows that it is one: a baked copy has an `-info` beside it.
pub fn check_is_not_a_source(copy: &Path) -> Result<()> {
    if copy.is_file() && !has_info(copy) {
        bail!(
            "{} looks like a source and not like an output, so fofxd does not bake there: choose another output folder",
            copy.display()
        );
    }
    Ok(())
}
