//! The daemon's log: two files of bounded size, and the terminal when it runs in the foreground.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MAX_BYTES: u64 = 1 << 20;
/// One broken file can have many thousands of errors.
const MAX_BYTES_AT_ONCE: usize = 64 << 10;

pub struct Log {
    path: PathBuf,
    file: Option<File>,
    echoes: bool,
    pending: String,
}

pub fn open_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).open(path)
}

impl Log {
    pub fn open(path: PathBuf, echoes: bool) -> Log {
        Log { file: open_file(&path).ok(), path, echoes, pending: String::new() }
    }

    pub fn line(&mut self, text: impl std::fmt::Display) {
        if self.pending.len() < MAX_BYTES_AT_ONCE {
            self.pending += &format!("{} {text}\n", humantime::format_rfc3339_seconds(SystemTime::now()));
            if self.pending.len() >= MAX_BYTES_AT_ONCE {
                self.pending.truncate(self.pending.floor_char_boundary(MAX_BYTES_AT_ONCE));
                self.pending += "... (cut short; `fofxd check` shows every diagnostic)\n";
            }
        }
    }

    pub fn reopen_if_deleted(&mut self) {
        if !self.path.exists() {
            self.file = open_file(&self.path).ok();
        }
    }

    /// A log that cannot be written is no reason to stop.
    pub fn flush(&mut self) {
        if self.pending.is_empty() {
            return;
        }
        let text = std::mem::take(&mut self.pending);
        if self.echoes {
            let _ = anstream::stderr().write_all(text.as_bytes());
        }
        let Some(file) = &mut self.file else { return };
        // It is emptied and not renamed, because a background daemon's standard error is the same file.
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_BYTES) {
            let _ = fs::copy(&self.path, self.path.with_extension("log.old"));
            let _ =
                OpenOptions::new().write(true).truncate(true).open(&self.path).map(drop).or_else(|_| file.set_len(0));
        }
        let _ = file.write_all(text.as_bytes());
    }
}
