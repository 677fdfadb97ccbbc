//! What the file system says about a file without reading it.

use std::fs::Metadata;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

/// A file whose stamp differs may have changed. Only our own outputs are trusted to be unchanged by an equal one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    len: u64,
    modified_nanos: u64,
    /// Unlike the modification time, no tool can put this one back.
    changed_nanos: i64,
}

impl Stamp {
    pub fn new(len: u64, modified_nanos: u64, changed_nanos: i64) -> Stamp {
        Stamp { len, modified_nanos, changed_nanos }
    }

    pub fn of(metadata: &Metadata) -> Stamp {
        let since_epoch = modified(metadata).duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Stamp::new(metadata.len(), since_epoch.as_nanos() as u64, crate::platform::changed_nanos(metadata))
    }
}

pub fn modified(metadata: &Metadata) -> SystemTime {
    metadata.modified().unwrap_or(SystemTime::UNIX_EPOCH)
}
