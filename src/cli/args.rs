//! The command line.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use fofx_format::{Flavor, StageKind};
use fofx_proto::address::{find_project, marked_project, used_project};
use strum::VariantNames;

use crate::project::{Overrides, physical};

const EXAMPLES: &str = "\
Examples:
  fofxd start                     Watch this project in the background
  fofxd status --wait             See what the last save did
  fofxd bake --deny-warnings      Bake once, as a build server would
  fofxd why Effects/Water.fofx    Ask what was rebuilt, and why
  fofxd preview Effects/Water.fofx

Exit status: 0 fine; 1 an effect has errors; 2 usage, configuration or environment; 3 no daemon.";

/// Bakes the FOnline engine's .fofx shader effects as you save them.
#[derive(Parser)]
#[command(version = crate::BUILD, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Bring the outputs up to date, through the daemon if one runs
    #[command(after_help = "Examples:\n  fofxd bake\n  fofxd bake shaders --out build/shaders --flavors spv,wgsl")]
    Bake {
        #[command(flatten)]
        project: ProjectArg,
        #[command(flatten)]
        outputs: OutputArgs,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// Report errors and warnings, and write no outputs
    #[command(after_help = "Example:\n  fofxd check --deny-warnings --message-format short")]
    Check {
        #[command(flatten)]
        project: ProjectArg,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// Run the daemon in the foreground
    Run {
        #[command(flatten)]
        project: ProjectArg,
        #[command(flatten)]
        outputs: OutputArgs,
        /// Set by `start`
        #[arg(long, hide = true)]
        detached: bool,
    },
    /// Start the daemon in the background, and return once it answers
    Start {
        #[command(flatten)]
        project: ProjectArg,
        #[command(flatten)]
        outputs: OutputArgs,
    },
    /// Stop the daemon
    Stop {
        #[command(flatten)]
        project: ProjectArg,
    },
    /// Show the daemon's health, effects, errors and clients
    Status {
        #[command(flatten)]
        project: ProjectArg,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
        /// First let pending work finish
        #[arg(long)]
        wait: bool,
    },
    /// Print the hot-reload feed, one JSON line for each message
    #[command(after_help = "Example:\n  fofxd feed --flavor glsl")]
    Feed {
        #[command(flatten)]
        project: ProjectArg,
        /// The flavors to receive
        #[arg(long, required = true, value_delimiter = ',', value_parser = flavor())]
        flavor: Vec<Flavor>,
    },
    /// Say what was last rebuilt or reused for an effect, and why
    Why {
        #[command(flatten)]
        effect: EffectArg,
        /// The output folder that it was baked to, if no daemon runs
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
        out: Option<PathBuf>,
    },
    /// Show an effect's pack, render state and bindings, or the text of a flavor
    #[command(
        after_help = "Examples:\n  fofxd inspect Effects/Water.fofx\n  fofxd inspect Effects/Water.fofx --flavor hlsl --stage frag"
    )]
    Inspect {
        #[command(flatten)]
        effect: EffectArg,
        /// Print this flavor
        #[arg(long, value_parser = flavor())]
        flavor: Option<Flavor>,
        /// Only this pass
        #[arg(long, value_name = "N")]
        pass: Option<u32>,
        /// Only this stage
        #[arg(long, requires = "flavor", value_parser = stage())]
        stage: Option<StageKind>,
    },
    /// Draw an effect, in a window that follows each save or to a PNG file
    #[command(
        after_help = "Examples:\n  fofxd preview Effects/Water.fofx\n  fofxd preview Effects/Water.fofx --png water.png --time 1.5 --set 0=0.8"
    )]
    Preview(super::preview::PreviewArgs),
    /// Be an editor's language server, on standard input and output
    #[command(
        after_help = "An editor starts this. For Neovim:\n  vim.lsp.config('fofxd', { cmd = { 'fofxd', 'lsp' }, filetypes = { 'fofx' } })"
    )]
    Lsp {
        /// Some editors pass it; there is no other transport
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Write a commented fofxd.toml, and a first effect if there is none
    Init {
        #[arg(default_value = ".", value_hint = ValueHint::DirPath)]
        folder: PathBuf,
    },
    /// Stop the daemon, and delete the store and every output that fofxd wrote
    Clean {
        #[command(flatten)]
        project: ProjectArg,
    },
    /// Print a completion script
    #[command(after_help = "Example:\n  fofxd completions bash > ~/.local/share/bash-completion/completions/fofxd")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct ProjectArg {
    /// The project's folder [default: the nearest upward with a fofxd.toml or a .fomain, else this one]
    #[arg(value_hint = ValueHint::DirPath)]
    project: Option<PathBuf>,
}

#[derive(Args)]
pub struct EffectArg {
    /// The path of a source file, or a resource path
    #[arg(value_hint = ValueHint::FilePath)]
    pub effect: String,
    /// The project's folder [default: found from the effect's file, else from the current folder]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    project: Option<PathBuf>,
}

#[derive(Args)]
pub struct OutputArgs {
    /// The output folder [default: the configured one, else PROJECT/Baking]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    /// The flavors to write [default: the configured ones, else the engine's]
    #[arg(long, value_delimiter = ',', value_parser = flavor())]
    pub flavors: Option<Vec<Flavor>>,
}

#[derive(Args)]
pub struct Reporting {
    /// Exit with 1 if there are warnings
    #[arg(long)]
    pub deny_warnings: bool,
    /// How to print errors and warnings
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    pub message_format: MessageFormat,
    /// Do the work in this process, and write a Chrome trace of it
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub trace: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// With the source line and the fix
    Human,
    /// file:line:column: severity: message
    Short,
    /// One object for each on standard output
    Json,
}

fn flavor() -> impl TypedValueParser<Value = Flavor> {
    PossibleValuesParser::new(Flavor::VARIANTS).try_map(|name| name.parse::<Flavor>())
}

fn stage() -> impl TypedValueParser<Value = StageKind> {
    PossibleValuesParser::new(StageKind::BOTH.map(StageKind::short_name))
        .map(|name| if name == StageKind::Vertex.short_name() { StageKind::Vertex } else { StageKind::Fragment })
}

impl ProjectArg {
    pub fn root(&self) -> Result<PathBuf> {
        self.project.as_deref().map_or_else(current_project, named_project)
    }
}

fn current_project() -> Result<PathBuf> {
    find_project(Path::new(".")).context("cannot read the current folder")
}

fn named_project(path: &Path) -> Result<PathBuf> {
    let root = dunce::canonicalize(path).with_context(|| format!("cannot open the project {}", path.display()))?;
    if !root.is_dir() {
        bail!("{} is a file: name the project's folder", path.display());
    }
    Ok(root)
}

impl EffectArg {
    /// The argument as a path on disk, which need not exist.
    pub fn as_file(&self) -> Result<PathBuf> {
        Ok(std::path::absolute(&self.effect)?)
    }

    pub fn root(&self) -> Result<PathBuf> {
        if let Some(path) = &self.project {
            return named_project(path);
        }
        let file = self.as_file()?;
        file.parent().filter(|_| file.is_file()).map_or_else(current_project, |it| Ok(project_around(&physical(it))))
    }
}

/// The project of the files in a canonical folder.
pub fn project_around(folder: &Path) -> PathBuf {
    // A plain folder has no file that marks it, until fofxd has run there.
    let used = || used_project(folder);
    let current = || current_project().ok().filter(|current| folder.starts_with(current));
    marked_project(folder).or_else(used).map(Path::to_owned).or_else(current).unwrap_or_else(|| folder.to_owned())
}

impl OutputArgs {
    pub fn overrides(&self) -> Result<Overrides> {
        let out = self.out.as_ref().map(std::path::absolute).transpose().context("cannot use that output folder")?;
        Ok(Overrides {
            out: out.as_deref().map(physical),
            flavors: self.flavors.as_ref().map(|it| it.iter().copied().collect()),
            stray: None,
        })
    }
}
