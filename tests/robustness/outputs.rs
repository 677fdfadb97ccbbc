//! Repairs in the output folder, and the bounds of what fofxd writes and deletes.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::{Duration, SystemTime};

use fofx_proto::client_message;
use fofx_proto::server_message::Kind;
use notify::event::ModifyKind;
use notify::{EventKind, RecursiveMode, Watcher};

use crate::harness::{Wire, examples, numbered, zip_of};
use crate::support::{FOFXD, Project, Run, effect, files_under};

/// Every file in and around the project that is not fofxd's to touch.
fn others(project: &Project) -> BTreeMap<String, Vec<u8>> {
    let mut files = files_under(project.scratch.path());
    files.retain(|name, _| !name.starts_with("project/.fofxd/") && !name.starts_with("project/Baking/"));
    files
}

#[test]
fn the_next_bake_repairs_whatever_was_done_to_the_outputs() {
    const FILE: &str = "Baking/fx/deep/a.fofx-1-frag-glsl";
    let harms: [fn(&Project); 9] = [
        |project| project.remove(FILE),
        |project| project.write(FILE, ""),
        |project| project.write("Baking/fx/deep/a.fofx", effect(7)),
        |project| project.remove("Baking/fx/deep/a.fofx-1-info"),
        |project| project.rename("Baking/b.fofx-1-frag-glsl", FILE),
        |project| project.remove("Baking/fx"),
        |project| project.remove("Baking"),
        |project| {
            project.rename("Baking/fx", "../old");
            project.copy_in(&project.path("../old"), "Baking/fx");
            project.remove("../old");
            project.write(FILE, "other");
        },
        // The same size and time. Windows keeps no other time that would show it.
        |project| {
            let time = project.path(FILE).metadata().unwrap().modified().unwrap();
            project.edit(FILE, "main", "niam");
            if cfg!(unix) {
                std::fs::File::open(project.path(FILE)).unwrap().set_modified(time).unwrap();
            }
        },
    ];
    let project = Project::with([("fx/deep/a.fofx", effect(0)), ("b.fofx", effect(1))]);
    let clean = project.clean_outputs();
    for command in ["bake", "start"] {
        project.ok(&[command]);
        for (number, harm) in harms.iter().enumerate() {
            project.ok(&["bake"]).says("2 effects");
            harm(&project);
            project.ok(&["bake"]);
            assert!(project.outputs() == clean, "harm {number} after {command}");
        }
    }
}

#[test]
fn the_runtimes_outputs_are_repaired_too() {
    let project = numbered(1);
    project.write("fofxd.toml", "flavors = [\"wgsl\"]");
    project.start();
    project.ok(&["bake"]);
    ["fochunk", "fopost"].into_iter().flat_map(examples).for_each(|(name, text)| project.write(name, text));
    project.ok(&["bake"]);
    let clean = files_under(&project.path("BakingRuntime"));
    for harmed in [clean.keys().last().expect("an example needs the runtime"), ""] {
        project.ok(&["bake"]);
        project.remove(format!("BakingRuntime/{harmed}"));
        project.ok(&["check"]);
        assert!(files_under(&project.path("BakingRuntime")) != clean);
        project.ok(&["bake"]);
        assert!(files_under(&project.path("BakingRuntime")) == clean);
    }
}

#[test]
fn a_folder_in_an_outputs_place_is_an_error_and_is_not_deleted() {
    let project = numbered(2);
    project.write("Baking/E0.fofx-1-frag-glsl/theirs", "theirs");
    project.run(&["bake"]).expect(2).says("E0.fofx-1-frag-glsl");
    assert_eq!(project.text("Baking/E0.fofx-1-frag-glsl/theirs"), "theirs");
    let written: Vec<_> = project.outputs().into_keys().filter(|name| !name.starts_with("E1.")).collect();
    assert_eq!(written, ["E0.fofx-1-frag-glsl/theirs"], "an effect is published whole or not at all");
    project.remove("Baking/E0.fofx-1-frag-glsl");
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
}

#[test]
fn an_output_folder_that_would_overwrite_sources_is_refused() {
    let project = Project::with([("fx/a.fofx", effect(0)), ("fx/fx/a.fofx", effect(1))]);
    let before = others(&project);
    for out in [".", "..", "fx", "fx/fx", "missing/../fx", ".fofxd/store"] {
        for command in ["bake", "start"] {
            project.run(&[command, "--out", out]).expect(2).says("choose another");
        }
        assert!(others(&project) == before, "{out}");
    }
}

#[test]
fn no_configuration_leads_outside_or_into_the_sources() {
    let project = Project::with([("Art/a.fofx", effect(0)), ("../victim/a.fofx", "theirs".into())]);
    let absolute = project.scratch.path().join("victim").to_string_lossy().replace('\\', "/");
    let pack = |out: &str, name: &str| format!("out = '{out}'\n[[pack]]\nname = '{name}'\ndirs = ['Art']\n");
    let fomain = |out: &str, name: &str| {
        format!("BakeOutput = {out}\n[ResourcePack]\nName = {name}\nInputDirs = Art\nBakers = Effect\n")
    };
    for (out, name) in [
        ("Baking", "../../victim"),
        ("Baking", &absolute),
        ("Baking", "x/../../../victim"),
        ("Baking", ".."),
        (".", "Art"),
        (".", "Art/Inner"),
        ("..", "victim"),
        (".", ".fofxd/store"),
    ] {
        for (file, text) in [("fofxd.toml", pack(out, name)), ("Game.fomain", fomain(out, name))] {
            project.write(file, &text);
            let before = others(&project);
            project.run(&["bake"]).expect(2);
            project.ok(&["clean"]);
            assert!(others(&project) == before, "{text}");
            project.remove(file);
        }
    }
}

#[test]
fn no_archive_entry_leads_outside() {
    let project = Project::with([("fofxd.toml", "[[pack]]\nname = 'Core'\narchives = ['Pack.zip']")]);
    let absolute = format!("{}/absolute.fofx", project.scratch.path().display());
    let names = ["../../up.fofx", "..\\..\\back.fofx", "a/../../../inner.fofx", &absolute, "Good.fofx"];
    project.write("Pack.zip", zip_of(names.map(|name| (name.to_owned(), effect(0)))));
    let before = others(&project);
    project.ok(&["bake"]).says("leaves the archive").says("1 effect, 4 warnings");
    assert!(others(&project) == before);
    assert!(project.outputs().keys().all(|name| name.starts_with("Core/Good.fofx")));
}

#[test]
fn no_message_leads_outside() {
    let project = numbered(1);
    project.write("../victim/E0.fofx", "theirs");
    project.start();
    let before = others(&project);
    let request = serde_json::json!({ "Build": { "overrides": { "out": project.path("../victim") }, "mode": "Bake" } });
    assert_eq!(Wire::connect(&project).ask(&request), "\"Declined\"");

    let mut subscription = crate::harness::subscription(fofx_proto::PROTOCOL);
    if let client_message::Kind::Subscribe(it) = &mut subscription {
        it.held.insert("../../victim/E0.fofx".into(), vec![1].into());
    }
    let mut wire = Wire::connect(&project);
    wire.send(subscription);
    while !matches!(wire.next(), Kind::Synced(_)) {}
    project.status();
    assert!(others(&project) == before);
}

#[test]
fn a_planted_ledger_deletes_nothing_but_outputs() {
    let project = Project::with([("../victim/notes.txt", "theirs"), ("../victim/Source.fofx", "theirs")]);
    let before = others(&project);
    let frame = |body: &[u8]| [&(body.len() as u32).to_le_bytes(), &blake3::hash(body).as_bytes()[..8], body].concat();
    let outside = dunce::canonicalize(project.path("../victim")).unwrap().to_string_lossy().replace('\\', "/");
    for (out, path) in [("Baking", "../../victim/Source.fofx"), (&outside, "notes.txt"), (&outside, "Source.fofx")] {
        // An entry that owns the source copy at `path`.
        let entry = [&[path.len() as u8], path.as_bytes(), b"\x01\x02\x030.0\x00"].concat();
        let name = format!(".fofxd/outputs/{}.ledger", &blake3::hash(out.as_bytes()).to_hex()[..16]);
        project.write(name, [frame(out.as_bytes()), frame(&entry)].concat());
        project.ok(&["bake"]);
        project.ok(&["clean"]);
        assert!(others(&project) == before, "{out} {path}");
    }
}

#[test]
fn damage_to_one_entry_of_the_ledger_orphans_no_other_effects_files() {
    let project = numbered(6);
    project.ok(&["bake"]);
    let mut files = files_under(&project.path(".fofxd/outputs")).into_iter();
    let (name, mut journal) = files.find(|(name, _)| name.ends_with(".ledger")).unwrap();
    // Within the first entry, which a later one has replaced.
    journal[40] ^= 1;
    project.write(format!(".fofxd/outputs/{name}"), journal);
    (0..6).for_each(|number| project.remove(format!("E{number}.fofx")));
    project.ok(&["bake"]);
    assert_eq!(project.outputs().len(), 0);
}

#[test]
fn outputs_are_repaired_after_a_move_that_raises_no_plain_event() {
    for (out, moved) in [(".baked", ".baked"), ("../far/away/out", "../far/away")] {
        let project = numbered(1);
        project.write("fofxd.toml", format!("out = '{out}'"));
        project.start();
        project.ok(&["bake"]);
        let clean = files_under(&project.path(out));
        project.rename(moved, "../old");
        project.ok(&["bake"]);
        assert!(clean.len() == 16 && files_under(&project.path(out)) == clean, "{out}");
    }
}

#[test]
fn the_outputs_of_a_hidden_name_in_an_archive_are_repaired() {
    let project = Project::with([("fofxd.toml", "[[pack]]\nname = 'Core'\narchives = ['Pack.zip']")]);
    project.write("Pack.zip", zip_of([(".a.fofx".to_owned(), effect(0))]));
    project.start();
    project.ok(&["bake"]);
    project.remove("Baking/Core/.a.fofx-1-info");
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
}

#[test]
fn an_output_has_its_final_date_when_it_gets_its_name() {
    let project = numbered(1);
    project.ok(&["bake"]);
    let (sender, events) = std::sync::mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender).unwrap();
    watcher.watch(&project.path("Baking"), RecursiveMode::NonRecursive).unwrap();
    let future = SystemTime::now() + Duration::from_secs(3600);
    for name in ["E0.fofx", "New.fofx"] {
        project.write(name, effect(7));
        std::fs::File::open(project.path(name)).unwrap().set_modified(future).unwrap();
    }
    project.ok(&["bake"]);
    project.write("Baking/End", "");

    let events = events.iter().map(Result::unwrap).take_while(|event| !event.paths[0].ends_with("End"));
    let is_change = |kind: &EventKind| matches!(kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Metadata(_)));
    let (changes, others): (Vec<_>, Vec<_>) = events.partition(|event| is_change(&event.kind));
    for name in ["E0.fofx-1-frag-spv", "New.fofx-1-frag-spv", "New.fofx"] {
        let file = project.path("Baking").join(name);
        assert!(file.metadata().unwrap().modified().unwrap() >= future, "{name}");
        assert!(others.iter().any(|event| event.paths.contains(&file)), "{name} was not seen to appear");
        assert!(!changes.iter().any(|event| event.paths.contains(&file)), "{name} changed after it was named");
    }
}

#[test]
fn writing_on_many_threads_stays_within_the_limit_on_open_files() {
    let six_passes = |number| effect(number).replace("[Effect]\n", "[Effect]\nPasses = 6\n");
    let project = Project::with((0..100).map(|number| (format!("E{number}.fofx"), six_passes(number % 2))));
    project.ok(&["bake"]);
    let expected = project.outputs();
    project.remove("Baking");
    let mut bake = Command::new("sh");
    bake.args(["-c", "ulimit -n 128 && exec \"$0\" bake", FOFXD]).current_dir(&project.root);
    Run::of(bake.env("RAYON_NUM_THREADS", "16")).expect(0);
    assert!(project.outputs() == expected);
}
