//! `preview`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};
use fofx_authoring::FileKind;
use fofx_client::{Client, Options};
use fofx_format::{Flavor, FlavorSet};
use fofx_preview::{Family, SceneKind, Settings, open_window, read_texture, write_png};
use strum::VariantNames;

use super::args::EffectArg;
use super::inspect::{self, Built};
use super::{Exit, lifecycle, render};
use crate::daemon::wire;
use crate::session::{Mode, OneShot};

#[derive(Args)]
pub struct PreviewArgs {
    #[command(flatten)]
    effect: EffectArg,
    /// Draw one frame to this file, with no window and no daemon
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    png: Option<PathBuf>,
    /// The time of that frame; a window starts there, paused [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    time: Option<Duration>,
    /// Use this PNG for MainTex, or for the named sampler
    #[arg(long, value_name = "[SAMPLER=]FILE", value_hint = ValueHint::FilePath)]
    texture: Vec<PathBuf>,
    /// Set a live parameter by its name, or script values from an index on
    #[arg(long, value_name = "NAME=NUMBER[,...]", value_parser = assignment)]
    set: Vec<(String, Vec<f32>)>,
    /// Switch a pass off
    #[arg(long, value_name = "N")]
    skip_pass: Vec<u32>,
    /// What to draw the effect on [default: what suits it]
    #[arg(long, value_parser = PossibleValuesParser::new(SceneKind::VARIANTS).try_map(|name| name.parse::<SceneKind>()))]
    scene: Option<SceneKind>,
}

pub fn run(args: PreviewArgs) -> Result<Exit> {
    let textures = args.texture.iter().map(|argument| {
        let (sampler, file) = sampler_and_file(argument);
        Ok((sampler.to_owned(), read_texture(file)?))
    });
    let textures = textures.collect::<Result<Vec<_>>>()?;
    let time = args.time.unwrap_or_default();
    let mut settings = Settings { scene: args.scene, time, disabled_passes: args.skip_pass, ..Settings::default() };
    args.set.into_iter().for_each(|(name, numbers)| settings.values.set(&name, numbers));

    if let Some(file) = &args.png {
        let Some(built) = inspect::build(&args.effect, FlavorSet::default().with(Flavor::Wgsl))? else {
            return Ok(Exit::EffectErrors);
        };
        return write_png(&message(built), settings, &textures, file).map(|()| Exit::Fine);
    }
    let root = args.effect.root()?;
    let family = family(&root, &args.effect)?;
    open_window(family, settings, &textures, args.time.is_none(), || {
        if lifecycle::ensure_daemon(&root, &Default::default())?.1 {
            render::note(format_args!("Started the daemon for {}. `fofxd stop` ends it.", root.display()));
        }
        let flavors = vec![Flavor::Wgsl.to_string()];
        Ok(Client::connect(Options { project: root.clone(), name: "fofxd preview".to_owned(), flavors }))
    })?;
    Ok(Exit::Fine)
}

/// What the feed would send.
fn message(Built { run, id, bundle }: Built) -> fofx_proto::Effect {
    wire::effect(&id.resource, 0, Default::default(), &bundle, &run.session.project().limits)
}

fn family(root: &Path, effect: &EffectArg) -> Result<Family> {
    let run = OneShot::open(root, Default::default(), Mode::Check)?;
    let file = effect.as_file()?;
    let id = run.session.find(&effect.effect, &file)?;
    // A window on this path would follow another file's saves, or none.
    match run.session.served(&id.resource) {
        Some(served) if served == id => {}
        Some(served) => bail!("pack {} overrides {}: preview its copy, or use `--png`", served.pack, effect.effect),
        None => bail!("the client does not mount pack {}, so the feed leaves it out: use `--png`", id.pack),
    }
    let generator = run.session.generator_of(&id).filter(|_| FileKind::of_path(&effect.effect).is_some());
    Ok(Family { source: generator.unwrap_or(&id.resource).to_string() })
}

/// A file whose own name has `=` in it is still a file.
fn sampler_and_file(argument: &Path) -> (&str, &Path) {
    let named = argument.to_str().and_then(|text| text.split_once('=')).filter(|_| !argument.exists());
    named.map_or(("MainTex", argument), |(sampler, file)| (sampler, Path::new(file)))
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("expected a number of seconds from 0, such as 1.5")
}

fn assignment(text: &str) -> Result<(String, Vec<f32>), String> {
    let (name, numbers) = text.split_once('=').ok_or("expected NAME=NUMBER, such as 0=0.5 or Tint=1,0.8,0.6")?;
    let number = |text: &str| {
        text.trim().parse().ok().filter(|number: &f32| number.is_finite()).ok_or(format!("`{text}` is not a number"))
    };
    Ok((name.trim().to_owned(), numbers.split(',').map(number).collect::<Result<_, _>>()?))
}
