//! The engine's way of baking, on the same compilers, as a process of its own.
//!
//! Like the engine's `EffectBaker`, it reads every effect for its pass count, looks at the time of every output, rebakes a
//! stale effect whole on all cores, caches nothing, and overwrites files in place unless their bytes are the same.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use fofx_format::sections::Document;
use fofx_format::{Effect, Flavor, FlavorSet, Limits, Output, StageKind, text, value};
use fofxd::compile::{self, Prelude, sdl};
use fofxd::workers::hlsl::{HlslCompiler, build_dxbc};
use rayon::prelude::*;

/// The compilers get the same `malloc` as in fofxd. The engine replaces the system's too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ARGUMENT: &str = "--be-the-baseline";

/// The command that bakes `sources` to `out`. With `dxbc`, that flavor takes the place of `hlsl`.
pub fn command(sources: &Path, out: &Path, dxbc: bool) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg(ARGUMENT).args([sources, out]).args(dxbc.then_some("dxbc"));
    command
}

/// A benchmark's `main` calls this first. In the process that [`command`] starts, it does not return.
pub fn run_if_asked() {
    let args: Vec<String> = std::env::args().collect();
    if let [_, argument, sources, out, rest @ ..] = &args[..]
        && argument == ARGUMENT
    {
        bake(sources.as_ref(), out.as_ref(), (!rest.is_empty()).then(|| HlslCompiler::find(None).unwrap()));
        std::process::exit(0);
    }
}

fn bake(sources: &Path, out: &Path, compiler: Option<HlslCompiler>) {
    let flavors =
        if compiler.is_some() { FlavorSet::ENGINE.without(Flavor::Hlsl).with(Flavor::Dxbc) } else { FlavorSet::ENGINE };
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let is_listed =
        |entry: &walkdir::DirEntry| entry.path() != out && !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut stale: Vec<(String, Vec<u8>)> = Vec::new();
    for entry in walkdir::WalkDir::new(sources).into_iter().filter_entry(is_listed).map(Result::unwrap) {
        let source_time = modified(entry.path());
        if entry.path().extension().is_none_or(|extension| extension != "fofx") {
            continue;
        }
        let path = entry.path().strip_prefix(sources).unwrap().to_str().unwrap().to_owned();
        let bytes = fs::read(entry.path()).unwrap();
        let keys = Document::parse(&text::decode(&bytes)).section("Effect").unwrap().entries();
        let passes =
            keys.iter().find(|entry| entry.key == "Passes").and_then(|entry| value::integer(&entry.value)).unwrap_or(1);
        for pass in 1..=passes as u32 {
            let stages = StageKind::BOTH
                .into_iter()
                .flat_map(|stage| flavors.iter().map(move |flavor| Output::Stage { pass, stage, flavor }));
            // The engine asks, and then lets only the copy decide.
            stages
                .chain([Output::Info { pass }])
                .for_each(|output| _ = std::hint::black_box(modified(&out.join(output.path(&path)))));
        }
        if modified(&out.join(&path)) < source_time {
            stale.push((path, bytes));
        }
    }
    stale.par_iter().for_each(|(path, bytes)| bake_effect(out, path, bytes, flavors, compiler.as_ref()));
}

fn bake_effect(out: &Path, path: &str, bytes: &[u8], flavors: FlavorSet, compiler: Option<&HlslCompiler>) {
    fs::create_dir_all(out.join(path).parent().unwrap()).unwrap();
    for (pass, texts) in (1..).zip(Effect::parse(&text::decode(bytes), &Limits::default()).passes) {
        let compiled = StageKind::BOTH
            .map(|stage| compile::compile(&texts.stage(stage).unwrap().glsl, stage, Prelude::Whole).unwrap());
        for (stage, module) in StageKind::BOTH.into_iter().zip(&compiled) {
            let (spirv, remapped) = (&module.spirv, sdl::remap(&module.spirv, stage));
            let translate = |module: &[u8], flavor| compile::translate(module, stage, flavor).unwrap();
            flavors.iter().collect::<Vec<_>>().into_par_iter().for_each(|flavor| {
                let content = match flavor {
                    Flavor::Spv => spirv.to_vec(),
                    Flavor::SpvSdl => remapped.to_vec(),
                    Flavor::Dxbc => {
                        build_dxbc(compiler.unwrap(), &translate(spirv, Flavor::Hlsl), stage, false).unwrap()
                    }
                    Flavor::MslMac | Flavor::MslIos => translate(&remapped, flavor).into_bytes(),
                    _ => translate(spirv, flavor).into_bytes(),
                };
                write(out.join(Output::Stage { pass, stage, flavor }.path(path)), &content);
            });
        }
        let info = sdl::pass_info(&compiled[0].reflection, &compiled[1].reflection);
        write(out.join(Output::Info { pass }.path(path)), info.to_string().as_bytes());
    }
    write(out.join(path), bytes);
}

fn write(path: PathBuf, content: &[u8]) {
    match fs::read(&path).is_ok_and(|existing| existing == content) {
        true => File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now())),
        false => fs::write(path, content),
    }
    .unwrap();
}
