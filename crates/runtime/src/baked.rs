//! An effect's baked files, read and parsed. Nothing here needs a GPU.

use std::io;
use std::path::PathBuf;

use fofx_format::info::PassInfo;
use fofx_format::sections::Document;
use fofx_format::state::RenderState;
use fofx_format::{Flavor, Limits, Output, StageKind, text};

use crate::Error;

/// Where baked files come from.
pub trait Source {
    /// The bytes of `file`, which is one of the outputs of `effect`. Both are resource paths.
    fn read(&self, effect: &str, file: &str) -> io::Result<Vec<u8>>;
}

/// The output folders of resource packs, in pack order. The last one that has an effect supplies all of its files.
#[derive(Clone, Debug, Default)]
pub struct Folders(pub Vec<PathBuf>);

impl Source for Folders {
    fn read(&self, effect: &str, file: &str) -> io::Result<Vec<u8>> {
        let folder = self.0.iter().rfind(|folder| folder.join(effect).is_file()).ok_or_else(|| {
            io::Error::new(io::ErrorKind::NotFound, format!("it is in none of the folders {:?}", self.0))
        })?;
        std::fs::read(folder.join(file))
    }
}

impl Source for fofx_client::Effect {
    fn read(&self, _: &str, file: &str) -> io::Result<Vec<u8>> {
        let found = self.files.iter().find(|sent| sent.name == file);
        found.map(|sent| sent.content.to_vec()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Baked {
    pub path: String,
    pub limits: Limits,
    pub state: RenderState,
    /// One for each of `state.passes`.
    pub passes: Vec<BakedPass>,
}

/// A pass's slots, and the `wgsl` of its stages.
#[derive(Clone, Debug, PartialEq)]
pub struct BakedPass {
    pub info: PassInfo,
    pub vertex: String,
    pub fragment: String,
}

impl Baked {
    pub fn load(source: &(impl Source + ?Sized), path: &str, limits: Limits) -> Result<Baked, Error> {
        let read = |output: Output| {
            let file = output.path(path);
            match (source.read(path, &file), output) {
                (Ok(bytes), _) => Ok(text::decode(&bytes).into_owned()),
                (Err(fault), Output::Stage { .. }) if fault.kind() == io::ErrorKind::NotFound => {
                    Err(Error::MissingFlavor { file })
                }
                (Err(fault), _) => Err(Error::Unreadable { file, reason: fault.to_string() }),
            }
        };
        let copy = read(Output::SourceCopy)?;
        let state = render_state(&copy, &limits).map_err(|reason| Error::Invalid { file: path.to_owned(), reason })?;
        let passes = (1..=state.passes.len() as u32).map(|pass| {
            let info =
                PassInfo::parse_with_source(&read(Output::Info { pass })?, &copy).ok_or_else(|| Error::Invalid {
                    file: Output::Info { pass }.path(path),
                    reason: "it is cut short, or from an older baker".to_owned(),
                })?;
            let stage = |stage| read(Output::Stage { pass, stage, flavor: Flavor::Wgsl });
            Ok(BakedPass { info, vertex: stage(StageKind::Vertex)?, fragment: stage(StageKind::Fragment)? })
        });
        Ok(Baked { path: path.to_owned(), limits, passes: passes.collect::<Result<_, Error>>()?, state })
    }

    /// Reads a message from the feed, with the limits that it states.
    pub fn from_feed(message: &fofx_client::Effect) -> Result<Baked, Error> {
        Baked::load(message, &message.path, limits_of(message).unwrap_or_default())
    }

    /// Whether some pass reads the block or sampler.
    pub fn uses(&self, name: &str) -> bool {
        self.passes.iter().any(|pass| pass.info.binding(name).is_some())
    }
}

pub(crate) fn limits_of(message: &fofx_client::Effect) -> Option<Limits> {
    let fofx_client::Limits { max_passes, script_values, max_bones, max_textures, enable_3d } = message.limits?;
    Some(Limits { max_passes, script_values, max_bones, max_textures, enable_3d })
}

fn render_state(source: &str, limits: &Limits) -> Result<RenderState, String> {
    let document = Document::parse(source);
    let keys = document.section("Effect").ok_or("it has no `[Effect]` section")?;
    let mut diagnostics = Vec::new();
    let state = RenderState::parse(keys, limits, &mut diagnostics);
    diagnostics.into_iter().find(|diagnostic| diagnostic.is_error()).map_or(Ok(state), |error| Err(error.message))
}
