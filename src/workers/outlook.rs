//! A client's flavors of a stage that was just saved, made in the same job as its compile.
//!
//! The graph would ask for them next, once the checks had passed. That second round trip would be 7% of a save.

use fofx_format::{Flavor, FlavorSet, StageKind};
use serde::{Deserialize, Serialize};

use super::task::{Artifact, Op, Task};
use crate::blob::Blob;
use crate::compile::{Compiled, sdl, source_of};

/// A larger module takes so long to translate that the round trip does not matter, and a failed check should not wait.
const MAX_SPIRV_BYTES: usize = 32 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outlook {
    pub flavors: FlavorSet,
    /// Hashes of SPIR-V that has been translated before, which is what an edit to a comment gives.
    pub known: Vec<blake3::Hash>,
}

/// Artifacts that no task had asked for yet, by the keys of the tasks that would.
pub type Foreseen = Vec<(blake3::Hash, Artifact)>;

impl Outlook {
    pub(super) fn tasks(&self, compiled: Compiled, stage: StageKind) -> Vec<Task> {
        let spirv = Blob::new(compiled.spirv);
        if spirv.bytes().len() > MAX_SPIRV_BYTES || self.known.contains(&spirv.hash()) {
            return Vec::new();
        }
        let task = |flavor: Flavor| {
            let input = match (flavor, source_of(flavor)?) {
                (Flavor::SpvSdl | Flavor::Dxbc, _) => return None,
                (_, Flavor::SpvSdl) => Blob::new(sdl::remap(spirv.bytes(), stage)),
                _ => spirv.clone(),
            };
            Some(Task::new(input, Op::Translate(stage, flavor)))
        };
        self.flavors.iter().filter_map(task).collect()
    }
}
