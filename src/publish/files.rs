//! The file operations for one effect in the output folder.
//!
//! The engine's baker shares that folder. It takes an effect for fresh when the source copy is not older than the source,
//! and its mapper deletes any other output that is older.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use fofx_format::Output;

use super::ledger::Record;
use super::{Plan, Published};
use crate::blob::Blob;
use crate::stamp::{self, Stamp};

/// The coarsest clock of any file system, FAT's.
const CLOCK_STEP: Duration = Duration::from_secs(2);

pub struct Written {
    pub files: Vec<Published>,
    /// How many got new bytes.
    pub count: usize,
}

/// Makes the folder hold exactly `plan`'s files for the effect at `path`. New bytes are all written aside before the
/// first of them takes its name, so a full disk leaves the old version whole.
pub fn write(out: &Path, path: &str, plan: &Plan, before: &Record) -> Result<Written> {
    if before.details.is_none() {
        remove_temporaries(out, path, before);
    }
    let mut staged = Vec::new();
    let written = stage_and_commit(out, path, plan, before, &mut staged);
    if written.is_err() {
        staged.iter().for_each(|temporary| drop(fs::remove_file(temporary)));
    }
    written
}

fn stage_and_commit(
    out: &Path,
    path: &str,
    plan: &Plan,
    before: &Record,
    staged: &mut Vec<PathBuf>,
) -> Result<Written> {
    let mut steps = Vec::new();
    for (output, blob) in &plan.files {
        let target = out.join(output.path(path));
        let known = before.details.iter().flat_map(|details| &details.files).find(|file| file.output == *output);
        let existing = target.symlink_metadata().ok().filter(|metadata| holds(&target, metadata, blob, known));
        if existing.is_none() {
            let temporary = staged.push_mut(temporary(&target));
            stage(temporary, blob, *output, plan).with_context(|| format!("cannot write {}", target.display()))?;
        }
        steps.push((*output, blob, target, existing));
    }
    for dropped in before.owned.iter().filter(|owned| !plan.files.iter().any(|(output, _)| output == *owned)) {
        remove(&out.join(dropped.path(path)))?;
    }
    let mut files = Vec::new();
    for (output, blob, target, existing) in steps {
        let metadata = match existing {
            Some(metadata) if time_to_set(&metadata, output, plan).is_none() => Ok(metadata),
            Some(_) => {
                open_for_times(&target).and_then(|file| date(&file, output, plan)).and_then(|()| target.metadata())
            }
            None => patiently(|| fs::rename(temporary(&target), &target)).and_then(|()| target.metadata()),
        };
        let stamp = Stamp::of(&metadata.with_context(|| format!("cannot replace {}", target.display()))?);
        files.push(Published { output, hash: blob.hash(), stamp });
    }
    Ok(Written { files, count: staged.len() })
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

fn stage(temporary: &Path, blob: &Blob, output: Output, plan: &Plan) -> io::Result<()> {
    let mut file = File::create_new(temporary).or_else(|error| {
        match error.kind() {
            io::ErrorKind::NotFound => temporary.parent().map_or(Ok(()), fs::create_dir_all)?,
            io::ErrorKind::AlreadyExists => fs::remove_file(temporary)?,
            _ => return Err(error),
        }
        File::create_new(temporary)
    })?;
    file.write_all(blob.bytes())?;
    date(&file, output, plan)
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
    let is_ours =
        |metadata: &Metadata| record.details.iter().flat_map(|it| &it.files).any(|it| it.stamp == Stamp::of(metadata));
    if copy.symlink_metadata().is_ok_and(|metadata| is_ours(&metadata) && stamp::modified(&metadata) >= source_modified)
    {
        let result = open_for_times(&copy).and_then(|file| file.set_modified(stale_time(source_modified)));
        result.with_context(|| format!("cannot mark {} as stale", copy.display()))?;
    }
    Ok(())
}

/// Deletes an effect's files, the copy first, and the folders that this leaves empty. Returns how many there were.
pub fn remove_all(out: &Path, path: &str, record: &Record) -> Result<usize> {
    remove_temporaries(out, path, record);
    let count = record.owned.iter().rev().map(|output| remove(&out.join(output.path(path)))).sum::<Result<usize>>()?;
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

/// The engine skips a name that starts with a dot. This one follows from the target, so it can be found after a crash.
fn temporary(target: &Path) -> PathBuf {
    let name = blake3::hash(target.file_name().unwrap_or_default().as_encoded_bytes());
    target.with_file_name(format!(".fofxd-{}", &name.to_hex()[..16]))
}

/// Refuses to take a `.fofx` for an output when nothing shows that it is one: a baked copy has an `-info` beside it.
pub fn check_is_not_a_source(copy: &Path) -> Result<()> {
    if copy.is_file() && !Path::new(&Output::Info { pass: 1 }.path(&copy.to_string_lossy())).exists() {
        bail!(
            "{} looks like a source and not like an output, so fofxd does not bake there: choose another output folder",
            copy.display()
        );
    }
    Ok(())
}

/// On Windows the game, an indexer or a virus scanner can hold a file for a moment.
fn patiently<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    for pause in [2, 10, 50, 200, 500] {
        match operation() {
            Err(error) if crate::platform::is_sharing_violation(&error) => {
                std::thread::sleep(Duration::from_millis(pause))
            }
            result => return result,
        }
    }
    operation()
}
