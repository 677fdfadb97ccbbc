//! Every speed target, as a ratio to the engine's method in the same run. `cargo bench --bench targets -- save` runs one part.

mod support;

use std::fmt::Write;
use std::process::Command;

use fofx_client::Event;
use fofx_format::{Effect, Limits, StageKind};
use support::*;

fn main() {
    baseline::run_if_asked();
    println!("{:<62} {:>10} {:>10} {:>8}", "", "rival", "fofxd", "ratio");
    let rivals = Rival::all();
    let (stock, thousand) = (stock_effects(), many_effects(1000, "[FragmentShader"));
    if is_selected("save-stock") {
        save_to_client(&stock);
    }
    if is_selected("save-thousand") {
        save_to_client(&thousand);
    }
    if is_selected("unchanged") {
        nothing_changed(&thousand, &rivals);
    }
    if is_selected("cold-stock") {
        cold(&format!("Cold, {} stock effects", stock.len()), &stock, (21, 1.5), &rivals);
    }
    if is_selected("cold-shared") {
        cold("Cold, 1000 effects, shared vertex stages", &thousand, (5, 2.0), &rivals);
    }
    if is_selected("cold-different") {
        cold("Cold, 1000 effects, every stage different", &many_effects(1000, "["), (5, 1.2), &rivals);
    }
    if is_selected("deleted") {
        outputs_deleted(&thousand, &rivals);
    }
    if is_selected("ninja") {
        ninja(&stock);
    }
}

fn save_to_client(effects: &[(String, String)]) {
    let project = Project::with(effects.iter().cloned());
    project.start();
    let client = synced_client(&project);
    compare_saves("client", &project, effects, |path, text| {
        let Some(Event::Effect(effect)) = client.wait(PATIENCE) else { panic!("{path} did not arrive") };
        assert_eq!(effect.files.last().unwrap().content, text);
    });
}

fn nothing_changed(effects: &[(String, String)], rivals: &[Rival]) {
    // The rivals have a project of their own, where they need not step around fofxd's outputs.
    let (theirs, ours) = baked_by_all(effects, rivals);
    let run = |work, target| {
        let bake = |_| time(&mut ours.command(&["bake"]));
        race(work, (21, target), rivals, |rival, _| time(&mut rival.command(&theirs)), bake);
    };
    run("Nothing changed, 1000 effects, no daemon", 1.5);
    ours.start();
    time(&mut ours.command(&["bake"]));
    run("Nothing changed, 1000 effects, daemon", 5.0);
}

fn outputs_deleted(effects: &[(String, String)], rivals: &[Rival]) {
    let (theirs, ours) = baked_by_all(effects, rivals);
    let set_aside = |project: &Project, out: &str| project.rename(out, format!("../deleted-{}", fastrand::u64(..)));
    let rebake = |rival: &Rival, _| {
        set_aside(&theirs, &rival.home());
        time_from_rest(&mut rival.command(&theirs))
    };
    let restore = |_| {
        set_aside(&ours, "Baking");
        time_from_rest(&mut ours.command(&["bake"]))
    };
    race("Output folder deleted, store warm, 1000 effects", (5, 4.0), rivals, rebake, restore);
}

/// The rivals' project and ours.
fn baked_by_all(effects: &[(String, String)], rivals: &[Rival]) -> (Project, Project) {
    let (theirs, ours) = (Project::with(effects.iter().cloned()), Project::with(effects.iter().cloned()));
    rivals.iter().for_each(|rival| _ = time(&mut rival.command(&theirs)));
    time(&mut ours.command(&["bake"]));
    rest();
    (theirs, ours)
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
