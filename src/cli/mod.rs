//! Arguments, and what people read.

mod args;
mod bake;
mod feed;
mod inspect;
mod lifecycle;
mod preview;
mod render;
mod setup;
mod status;
mod why;

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use crate::session::Mode;
use crate::{store, workers};

/// The exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Fine = 0,
    EffectErrors = 1,
    /// Usage, configuration or environment.
    Trouble = 2,
    NoDaemon = 3,
}

pub fn main() -> ExitCode {
    let served = |result: io::Result<()>| Ok(result.map(|()| Exit::Fine)?);
    let result = match std::env::args_os().nth(1) {
        Some(first) if first == workers::child::ARGUMENT => served(workers::child::run()),
        Some(first) if first == store::index::ARGUMENT => served(store::index::serve()),
        _ => run(Cli::parse().command),
    };
    let exit = result.unwrap_or_else(|error| {
        // The reader of our output has had enough, as `head` does.
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return Exit::Fine;
        }
        render::problem(&format!("{error:#}"));
        Exit::Trouble
    });
    ExitCode::from(exit as u8)
}

fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Bake { project, outputs, reporting } => {
            bake::run(&project.root()?, outputs.overrides()?, Mode::Bake, &reporting)
        }
        Command::Check { project, reporting } => {
            bake::run(&project.root()?, Default::default(), Mode::Check, &reporting)
        }
        Command::Run { project, outputs, detached } => {
            lifecycle::run(&project.root()?, &outputs.overrides()?, detached)
        }
        Command::Start { project, outputs } => lifecycle::start(&project.root()?, &outputs.overrides()?),
        Command::Stop { project } => lifecycle::stop(&project.root()?),
        Command::Status { project, json, wait } => status::run(&project.root()?, json, wait),
        Command::Feed { project, flavor } => feed::run(&project.root()?, &flavor),
        Command::Why { effect, out } => why::run(&effect, out),
        Command::Inspect { effect, flavor, pass, stage } => inspect::run(&effect, flavor, pass, stage),
        Command::Preview(args) => preview::run(args),
        Command::Lsp { .. } => {
            // The protocol asks for status 1 after an exit without a shutdown.
            Ok(if crate::lsp::run(args::project_around)? { Exit::Fine } else { Exit::EffectErrors })
        }
        Command::Init { folder } => setup::init(&folder),
        Command::Clean { project } => setup::clean(&project.root()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "fofxd", &mut script);
            io::stdout().write_all(&script)?;
            Ok(Exit::Fine)
        }
    }
}
