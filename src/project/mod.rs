//! Configuration, packs and limits: which file is which effect.

mod cmake;
pub mod config;
mod fomain;
mod glob;
pub mod inventory;
mod limits;
mod pack;
mod reader;
mod scan;
mod source;
mod survey;

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail};
use fofx_format::{Code, Flavor, FlavorSet, Limits, Span, engine, value};
use fofx_proto::address::{CONFIG_FILE, STATE_FOLDER};
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use toml::Spanned;

use self::config::{Config, PackConfig};
use self::fomain::Fomain;
pub use self::limits::LimitOrigin;
use self::pack::{Input, PackSpec};
pub use self::pack::{Pack, is_inner_path};
use self::reader::Reader;
pub use self::reader::{Observer, display};
pub use self::source::{SourceFile, SourceKind};
use crate::compile::checks::{ConfiguredUsage, Renderer, Target};

const DEFAULT_OUT: &str = "Baking";

/// What the command line sets over the configuration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Overrides {
    /// As [`physical`] gives it.
    #[serde(with = "crate::any_path::optional")]
    pub out: Option<PathBuf>,
    pub flavors: Option<FlavorSet>,
    pub stray: Option<Stray>,
}

/// A folder with a file that an editor has open and that the project does not bake. Its files become the last pack.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stray {
    /// Canonical.
    pub folder: PathBuf,
    pub enable_3d: bool,
    /// Whether to leave out the project's configuration and packs.
    pub is_alone: bool,
}

#[derive(Clone, Debug)]
pub struct Project {
    /// Canonical.
    pub root: PathBuf,
    pub config: Config,
    /// The `.fomain`, if this is an engine project.
    pub fomain: Option<String>,
    pub packs: Vec<Pack>,
    pub out: PathBuf,
    /// Where outputs go without `--out`.
    pub default_out: PathBuf,
    pub flavors: FlavorSet,
    /// What is written without `--flavors`.
    pub default_flavors: FlavorSet,
    /// What this project's engine would write itself.
    pub engine_flavors: FlavorSet,
    pub limits: Limits,
    pub limit_origins: Vec<LimitOrigin>,
    level_nine: bool,
}

/// Everything in the configuration that bears on one effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Rules {
    pub target: Target,
    pub usage: Option<ConfiguredUsage>,
    pub allowed: BTreeSet<Code>,
}

impl Project {
    fn load(overrides: &Overrides, reader: &mut Reader) -> Result<Project> {
        let root = reader.root;
        let is_alone = overrides.stray.as_ref().is_some_and(|stray| stray.is_alone);
        let file = if is_alone { None } else { reader.read(&root.join(CONFIG_FILE))? };
        let config = file.as_ref().map(Config::parse).transpose()?.unwrap_or_default();
        let fomain = if is_alone { None } else { Fomain::find(config.fomain.as_deref(), reader)? };
        let packs = match (&file, &fomain) {
            (Some(file), _) if !config.pack.is_empty() => {
                config.pack.iter().map(|pack| pack_spec(pack).resolve(file, root, reader)).collect::<Result<_>>()?
            }
            (_, Some(fomain)) => fomain.packs(reader)?,
            _ if is_alone => Vec::new(),
            _ => vec![Pack::whole_folder(root)],
        };
        let (limits, limit_origins) = limits::resolve(&config.limits, file.as_ref(), fomain.is_some(), reader)?;

        let mut setting = |name| fomain.as_ref().map_or(Ok(None), |fomain| fomain.baking_setting(name, reader));
        let default_out = match &config.out {
            Some(out) => out.clone(),
            None => setting("BakeOutput")?.map_or(DEFAULT_OUT.into(), |out| out.replace('\\', "/").into()),
        };
        let default_out = physical(&root.join(default_out));
        let level_nine = match config.direct3d.level9 {
            Some(is_on) => is_on,
            None => setting("Direct3DLevel9Shaders")?.is_some_and(|text| value::boolean(&text) == Some(true)),
        };

        let is_vkd3d =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"vkd3d"));
        // Only the engines that load `dxbc` have the level 9.3 setting.
        let loads_dxbc = level_nine || reader.list(&root.join("Engine/ThirdParty")).iter().any(is_vkd3d);
        let engine_flavors =
            if loads_dxbc { FlavorSet::ENGINE.without(Flavor::Hlsl).with(Flavor::Dxbc) } else { FlavorSet::ENGINE };
        let default_flavors =
            config.flavors.as_ref().map_or(engine_flavors, |flavors| flavors.iter().copied().collect());

        let mut project = Project {
            root: root.to_owned(),
            fomain: fomain.map(|fomain| fomain.file.name),
            packs,
            out: overrides.out.clone().unwrap_or_else(|| default_out.clone()),
            default_out,
            flavors: overrides.flavors.unwrap_or(default_flavors),
            default_flavors,
            engine_flavors,
            limits,
            limit_origins,
            level_nine,
            config,
        };
        // A stray folder is never baked, so it may be anywhere.
        project.check_out()?;
        if let Some(stray) = &overrides.stray {
            project.packs.push(Pack::stray(&stray.folder, root));
            project.limits.enable_3d |= stray.enable_3d;
        }
        Ok(project)
    }

    fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.packs.iter().flat_map(|pack| &pack.inputs)
    }

    /// Refuses an output folder that would mix outputs with sources, or with fofxd's own files.
    fn check_out(&self) -> Result<()> {
        let state = self.root.join(STATE_FOLDER);
        for destination in self.packs.iter().map(|pack| physical(&self.out.join(&pack.name))) {
            let shown = destination.display();
            if self.out.starts_with(&state) || destination.starts_with(&state) {
                bail!("{shown} is inside fofxd's own {STATE_FOLDER} folder: choose another output folder");
            }
            if let Some(input) = self.inputs().find(|input| input.path.starts_with(&destination)) {
                let input = input.path.display();
                bail!("baking to {shown} would overwrite the sources in {input}: choose another output folder");
            }
            // The scan leaves the output folder out, but cannot if that is around the sources.
            let is_left_out = |input: &Input| destination.starts_with(&self.out) && !input.path.starts_with(&self.out);
            if let Some(input) = self.inputs().find(|it| destination.starts_with(&it.path) && !is_left_out(it)) {
                let input = input.path.display();
                bail!("baking to {shown} would put outputs among the sources in {input}: choose another output folder");
            }
        }
        Ok(())
    }

    pub fn rules(&self, resource_path: &str) -> Rules {
        let matching = || self.config.effect.iter().filter(|effect| glob::matches(&effect.path, resource_path));
        let allowed = self.config.allow.iter().chain(matching().flat_map(|effect| &effect.allow));
        let target = Target {
            limits: self.limits,
            renderers: self.config.renderers.clone().unwrap_or_else(|| Renderer::VARIANTS.iter().copied().collect()),
            profile: self.config.profile,
            level_nine: self.level_nine && !engine::is_3d_path(resource_path),
        };
        Rules {
            target,
            usage: matching().filter_map(|effect| effect.usage).next_back(),
            allowed: allowed.map(|it| it.0).collect(),
        }
    }

    /// Whether the engine leaves this effect out because 3D is off.
    pub fn skips(&self, resource_path: &str) -> bool {
        !self.limits.enable_3d && engine::is_3d_path(resource_path)
    }

    /// The HLSL compiler that the configuration names. A bare name is looked up on `PATH`.
    pub fn hlsl_compiler(&self) -> Option<PathBuf> {
        let path = self.config.direct3d.compiler.as_ref()?;
        Some(if path.components().count() > 1 { self.root.join(path) } else { path.clone() })
    }
}

fn pack_spec(pack: &PackConfig) -> PackSpec<'_> {
    fn placed(text: &Spanned<String>) -> (&str, Span) {
        (text.get_ref(), Span::new(text.span()))
    }
    PackSpec {
        name: placed(&pack.name),
        folders: pack.dirs.iter().map(placed).collect(),
        archives: pack.archives.iter().map(placed).collect(),
        include: pack.include.clone(),
        exclude: pack.exclude.clone(),
        for_client: true,
    }
}

/// Where the effects that only our runtime can draw go: beside `out`, so that the engine neither loads nor ships them.
pub fn runtime_out(out: &Path) -> PathBuf {
    let mut name = out.file_name().unwrap_or_default().to_owned();
    name.push("Runtime");
    out.with_file_name(name)
}

/// The canonical form of an absolute path whose last steps may not exist yet.
pub fn physical(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, step| {
        match step {
            Component::ParentDir => drop(so_far.pop()),
            Component::Prefix(_) => return so_far.join(step),
            _ => so_far.push(step),
        }
        dunce::canonicalize(&so_far).unwrap_or(so_far)
    })
}
