//! Every speed target, as a ratio to the engine's method in the same run. `cargo bench --bench targets -- save` runs one part.

mod support;

use std::fmt::Write;
use std::process::Command;

use fofx_client::Event;
use fofx_format::{Effect, Limits, StageKind};
use support::*;

fn main() {
    baseline::run_if_asked();
    println!("{:<58} {:>10} {:>10} {:>8}", "", "baseline", "fofxd", "ratio");
    let (stock, thousand) = (stock_effects(), many_effects(1000, "[FragmentShader"));
    if is_selected("save") {
        save_to_client(&stock);
        save_to_client(&thousand);
    }
    if is_selected("unchanged") {
        nothing_changed(&thousand);
    }
    if is_selected("cold-stock") {
        cold(&format!("Cold, {} stock effects", stock.len()), &stock, 15, 1.5, false);
    }
    if is_selected("cold-shared") {
        cold("Cold, 1000 effects, shared vertex stages", &thousand, 3, 2.0, false);
    }
    if is_selected("cold-different") {
        cold("Cold, 1000 effects, every stage different", &many_effects(1000, "["), 3, 1.2, false);
    }
    if is_selected("deleted") {
        outputs_deleted(&thousand);
    }
    if is_selected("ninja") {
        ninja(&stock);
    }
}

fn save_to_client(effects: &[(String, String)]) {
    let baseline = baseline_saves(effects, 21).median();
    let project = Project::with(effects.iter().cloned());
    project.start();
    let client = synced_client(&project);
    compare_saves("client", baseline, &project, effects, |path, text| {
        let Some(Event::Effect(effect)) = client.wait(PATIENCE) else { panic!("{path} did not arrive") };
        assert_eq!(effect.files.last().unwrap().content, text);
    });
}

fn nothing_changed(effects: &[(String, String)]) {
    let project = Project::with(effects.iter().cloned());
    let run = |runs| {
        alternate(
            runs,
            || {
                time(&mut baseline::command(
                    &project.root.join("Effects"),
                    &project.scratch.path().join("baseline"),
                    false,
                ))
            },
            || time(&mut project.command(&["bake"])),
        )
    };
    run(1);
    let (baseline, ours) = run(21);
    compare("Nothing changed, 1000 effects, no daemon", baseline, ours, Some(1.5));
    project.start();
    let (baseline, ours) = run(21);
    compare("Nothing changed, 1000 effects, daemon", baseline, ours, Some(5.0));
}

fn outputs_deleted(effects: &[(String, String)]) {
    let (theirs, ours) = (Project::with(effects.iter().cloned()), Project::with(effects.iter().cloned()));
    let set_aside = |project: &Project, out: &str| project.rename(out, format!("../deleted-{}", fastrand::u64(..)));
    time(&mut baseline_for(&theirs, false));
    time(&mut ours.command(&["bake"]));
    let baseline = || {
        set_aside(&theirs, "../baseline");
        time_from_rest(&mut baseline_for(&theirs, false))
    };
    let fofxd = || {
        set_aside(&ours, "Baking");
        time_from_rest(&mut ours.command(&["bake"]))
    };
    let (baseline, fofxd) = alternate(3, baseline, fofxd);
    compare("Output folder deleted, store warm, 1000 effects", baseline, fofxd, Some(4.0));
}

/// What a user would set up instead. It is given its stages already split, and makes no `-info` and no `spv_sdl`.
fn ninja(effects: &[(String, String)]) {
    const RULES: &str = "rule spv\n  command = glslangValidator -V --quiet $in -o $out\nrule cross\n  command = spirv-cross $in $options --output $out\n";
    const FLAVORS: [(&str, &str); 5] = [
        ("glsl", "--no-es --version 330 --no-420pack-extension"),
        ("glsl_es", "--es --version 300"),
        ("hlsl", "--hlsl --shader-model 40"),
        ("msl_mac", "--msl"),
        ("msl_ios", "--msl --msl-ios"),
    ];
    let (theirs, ours) = (Project::new(), Project::with(effects.iter().cloned()));
    let mut manifest = RULES.to_owned();
    let passes = effects.iter().flat_map(|(_, text)| Effect::parse(text, &Limits::default()).passes);
    for (number, pass) in passes.enumerate() {
        for kind in StageKind::BOTH {
            let name = format!("{number}.{}", kind.short_name());
            theirs.write(&name, &pass.stage(kind).unwrap().glsl);
            writeln!(manifest, "build {name}.spv: spv {name}").unwrap();
            FLAVORS.iter().for_each(|(flavor, options)| {
                writeln!(manifest, "build {name}.{flavor}: cross {name}.spv\n  options = {options}").unwrap()
            });
        }
    }
    theirs.write("build.ninja", manifest);
    let run_ninja = || time(Command::new("ninja").current_dir(&theirs.root));
    compare("Ninja as the baseline: cold, stock effects", run_ninja(), time(&mut ours.command(&["bake"])), None);
    ours.start();
    let (stage, (path, text)) = (theirs.text("0.frag"), &effects[0]);
    let ninja_save = || {
        theirs.write(
            "0.frag",
            vary(&format!("[\n{stage}"), "[", fastrand::usize(..1 << 20), false).trim_start_matches("[\n"),
        );
        run_ninja()
    };
    let our_save = || {
        ours.write(path, vary(text, "[FragmentShader", fastrand::usize(..1 << 20), false));
        time(&mut ours.command(&["bake"]))
    };
    let (baseline, fofxd) = alternate(11, ninja_save, our_save);
    compare("Ninja as the baseline: one stage saved, all flavors on disk", baseline, fofxd, None);
}
