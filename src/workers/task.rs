//! The work that a worker does.

use std::time::Duration;

use bytes::Bytes;
use fofx_format::{Flavor, StageKind};
use serde::{Deserialize, Serialize};

use super::hlsl::{self, HlslCompiler};
use super::outlook::{Foreseen, Outlook};
use crate::blob::{self, Blob};
use crate::compile::{self, Anchor, Compiled, Finding, Prelude};

/// What a task gives. That of [`Op::Compile`] is an encoded [`compile::Compiled`].
pub type Artifact = Result<Blob, Vec<Finding>>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Op {
    Compile(StageKind),
    Translate(StageKind, Flavor),
    Dxbc { stage: StageKind, level_nine: bool, compiler: HlslCompiler },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Task {
    /// Covers the input, the operation and this build. No path is in it, so effects that share a stage share its work.
    pub key: blake3::Hash,
    pub input: Blob,
    pub op: Op,
}

/// Tasks on one input, which travel together.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub input: Bytes,
    pub ops: Vec<Op>,
    pub budget: Budget,
    /// For a compile.
    pub outlook: Option<Outlook>,
}

/// What a job gives.
#[derive(Default, Serialize, Deserialize)]
pub struct Yield {
    /// One for each of its operations.
    pub artifacts: Vec<Artifact>,
    pub foreseen: Foreseen,
}

/// What a worker sends back for a list of jobs.
pub(super) struct Answer {
    /// Of the first job, and of as many more as it did in a moment.
    pub yields: Vec<Yield>,
    /// Whether the worker ends now.
    pub is_last: bool,
}

/// What one job may take.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Budget {
    pub seconds: u32,
    pub memory_mb: u32,
}

impl Budget {
    pub(super) fn time(self) -> Duration {
        Duration::from_secs(self.seconds.into())
    }
}

impl Task {
    pub fn new(input: Blob, op: Op) -> Task {
        Task { key: blob::key(&(input.hash(), &op)), input, op }
    }
}

impl Job {
    pub(super) fn run(&self, prelude: Prelude) -> Yield {
        let Yield { mut artifacts, mut foreseen } = Yield::default();
        for op in &self.ops {
            let twin = match *op {
                Op::Translate(stage, Flavor::MslIos) => {
                    self.ops.iter().zip(&artifacts).find(|(op, _)| **op == Op::Translate(stage, Flavor::MslMac))
                }
                _ => None,
            };
            let same =
                twin.map(|(_, artifact)| artifact).filter(|it| it.is_ok() && compile::has_one_metal_text(&self.input));
            let artifact = same.cloned().unwrap_or_else(|| op.run(&self.input, prelude));
            if let (Some(outlook), Op::Compile(stage), Ok(compiled)) = (&self.outlook, op, &artifact) {
                let tasks = outlook.tasks(Compiled::decode(compiled.bytes()), *stage);
                foreseen.extend(tasks.iter().map(|task| (task.key, task.op.run(task.input.bytes(), prelude))));
            }
            artifacts.push(artifact);
        }
        Yield { artifacts, foreseen }
    }
}

impl Op {
    fn run(&self, input: &[u8], prelude: Prelude) -> Artifact {
        let text = || String::from_utf8_lossy(input);
        match self {
            Op::Compile(stage) => {
                compile::compile(&text(), *stage, prelude).map(|compiled| Blob::new(blob::encode(&compiled)))
            }
            Op::Translate(stage, flavor) => compile::translate(input, *stage, *flavor).map(Blob::new),
            Op::Dxbc { stage, level_nine, compiler } => {
                match hlsl::build_dxbc(compiler, &text(), *stage, *level_nine) {
                    Ok(container) => Ok(Blob::new(container)),
                    Err(fault) => Err(vec![Finding {
                        help: fault.help,
                        ..Finding::new(fault.code, Anchor::FirstOf(fault.names), fault.message)
                    }]),
                }
            }
        }
    }
}
