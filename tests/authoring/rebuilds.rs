//! What the daemon rebuilds after an edit, and what clients hear of it.

use std::collections::BTreeMap;

use fofx_client::{Client, Effect, Event, Options};

use crate::support::{Project, effect, wait_for};
use crate::{SPRITE, diagnostics, example, project};

/// The stages compiled and the effects published because of `edit`.
fn work(project: &Project, edit: impl FnOnce()) -> [u64; 2] {
    let totals = || project.status()["totals"].clone();
    let before = totals();
    edit();
    let after = totals();
    ["stages_compiled", "effects_published"].map(|key| after[key].as_u64().unwrap() - before[key].as_u64().unwrap())
}

struct Game {
    client: Client,
    effects: BTreeMap<String, Effect>,
    failures: BTreeMap<String, Vec<fofx_client::Diagnostic>>,
    is_synced: bool,
}

impl Game {
    fn connect(project: &Project, flavor: &str) -> Game {
        let client = Client::connect(Options {
            project: project.root.clone(),
            name: "test".into(),
            flavors: vec![flavor.into()],
        });
        let mut game = Game { client, effects: BTreeMap::new(), failures: BTreeMap::new(), is_synced: false };
        game.wait("the current state", |game| game.is_synced);
        game
    }

    fn wait(&mut self, what: &str, has_happened: impl Fn(&Game) -> bool) {
        wait_for(what, || {
            while let Some(event) = self.client.poll() {
                match event {
                    Event::Effect(effect) => {
                        self.failures.remove(&effect.path);
                        self.effects.insert(effect.path.clone(), effect);
                    }
                    Event::Failed(failed) => drop(self.failures.insert(failed.path, failed.diagnostics)),
                    Event::Removed(removed) => drop(self.effects.remove(&removed.path)),
                    Event::Synced(_) => self.is_synced = true,
                    Event::Connected(_) | Event::Disconnected { .. } => {}
                }
            }
            has_happened(self)
        });
    }

    fn holds(&self, path: &str, text: &str) -> bool {
        let copy = self.effects.get(path).and_then(|effect| effect.files.iter().find(|file| file.name == path));
        copy.is_some_and(|copy| String::from_utf8_lossy(&copy.content).contains(text))
    }
}

#[test]
fn editing_a_chunk_rebuilds_only_the_stacks_that_use_it() {
    let project = project(&example("post"));
    project.write("Plain.fofx", effect(1));
    assert_eq!(project.start()["effects"]["total"], 4);
    let plans = || project.status()["queries"]["plan"].as_u64().unwrap();
    let before = plans();
    assert_eq!(work(&project, || project.edit("Rain.fochunk", "240.0", "200.0")), [1, 1]);
    assert_eq!(plans() - before, 1);
    project
        .ok(&["why", "Night.fofx"])
        .says("the fragment shader changed")
        .says("Generated from Night.fopost and Rain.fochunk");

    assert_eq!(work(&project, || project.edit("Rain.fochunk", "range 0 1 off", "range 0 4 off")), [0, 0]);
    assert!(project.text("Night.fos").contains("Its range is 0 to 4."));
    assert_eq!(work(&project, || project.edit("Night.fopost", "[Stack]", "# A note.\n[Stack]")), [0, 0]);
    assert_eq!(work(&project, || project.edit("Night.fopost", "= 0.9", "= 0.8")), [1, 1]);

    // The generated files look after themselves.
    let text = project.text("Night.fofx");
    assert_eq!(work(&project, || project.edit("Night.fofx", "200.0", "1.0"))[0], 0);
    assert_eq!(project.text("Night.fofx"), text);
    project.remove("Night.fofx");
    project.status();
    assert_eq!(project.text("Night.fofx"), text);
    project.assert_outputs_are_clean();
}

#[test]
fn editing_one_material_rebuilds_that_material_alone() {
    let project = project(&SPRITE);
    project.start();
    let modified = || project.path("Baking/Sprite_Red.fofx").metadata().unwrap().modified().unwrap();
    let before = modified();
    assert_eq!(work(&project, || project.edit("Sprite.fodef", "0 0.2 0.4", "0 0.3 0.4")), [1, 1]);
    assert_eq!(work(&project, || project.edit("Sprite.fodef", "One One", "One Zero")), [0, 1]);
    project.edit("Sprite.fodef", "0 0.3 0.4", "0 0.3");
    let counts = project.status()["effects"].clone();
    assert_eq!((&counts["ok"], &counts["failed"], modified()), (&1.into(), &1.into(), before));
    project.edit("Sprite.fodef", "0 0.3", "0 0.3 0.4");

    // A plain effect is followed as an implementation, from the moment that it exists.
    project.edit("Sprite.fodef", "= Tinted", "= Plain Tinted");
    assert_eq!(project.status()["effects"]["failed"], 2);
    for gain in [3, 4] {
        project.write("elsewhere/Plain.fofx", effect(gain));
        assert_eq!(project.status()["effects"]["ok"], 3);
        assert!(project.text("Sprite_Added.fofx").contains(&format!("* {gain}.5")));
    }
    project.assert_outputs_are_clean();
}

#[test]
fn clients_get_parameters_debug_views_and_errors_in_the_authors_file() {
    let project = project(&[example("post"), example("bump")].concat());
    project.start();
    let (mut engine, ours) = (Game::connect(&project, "glsl"), Game::connect(&project, "wgsl"));
    let views =
        ["Night.debug.rainStreaks.fofx", "Night.debug.vignette.fofx", "Night.fofx", "Night_Clear.debug.vignette.fofx"];
    assert_eq!(
        engine.effects.keys().collect::<Vec<_>>(),
        [&["Bump_Ghost.fofx", "Bump_Stone.fofx"], &views[..], &["Night_Clear.fofx"]].concat()
    );
    assert!(
        ["Cinema.fofx", "Cinema.debug.dofCoc.fofx", "Bump_Stone.runtime.fofx"]
            .iter()
            .all(|it| ours.effects.contains_key(*it))
    );
    assert!(
        engine.holds(views[0], "color = debugRainStreaks();") && engine.failures.is_empty() && ours.failures.is_empty()
    );
    assert!(!crate::support::files_under(&project.root).keys().any(|name| name.contains(".debug.")));

    let described = |game: &Game| -> Vec<String> {
        let parameters = game.effects["Night.fofx"].parameters.iter();
        parameters.map(|it| format!("{} {} {} {:?} {:?}", it.name, it.r#type, it.offset, it.value, it.high)).collect()
    };
    let expected = [
        "rain.Amount float 0 [0.4] Some(1.0)",
        "grading.Tint color 1 [0.7, 0.85, 1.0] None",
        "vignette.Intensity float 4 [0.8] Some(1.0)",
    ];
    assert_eq!(described(&engine), expected);
    let compiled = work(&project, || {
        project.edit("Rain.fochunk", "range 0 1 off", "range 0 4 off");
        engine.wait("the new range", |game| described(game)[0].ends_with("Some(4.0)"));
    });
    assert_eq!(compiled, [0, 0]);

    project.edit("Rain.fochunk", "240.0", "oops");
    engine.wait("the failure", |game| game.failures.contains_key("Night.fofx"));
    let fault = &engine.failures["Night.fofx"][0];
    assert_eq!((&*fault.file, fault.line), ("Rain.fochunk", 15));
    project.status();
    let late = Game::connect(&project, "glsl");
    assert!(late.holds("Night.fofx", "240.0") && project.text("Night.fofx").contains("240.0"));
    assert_eq!(described(&late), described(&engine));

    project.edit("Rain.fochunk", "[Chunk]", "# A note.\n[Chunk]");
    engine.wait("the moved line", |game| game.failures["Night.fofx"][0].line == 16);
    project.edit("Rain.fochunk", "oops", "99.0");
    engine.wait("the repair", |game| {
        game.holds("Night.fofx", "99.0") && game.holds(views[0], "99.0") && game.failures.is_empty()
    });
    project.remove("Night.fopost");
    engine.wait("the removal", |game| game.effects.len() == 2);
    project.status();
    assert!(!project.path("Night.fofx").exists() && !project.path("Night.fos").exists());
}

#[test]
fn a_file_that_could_not_be_written_is_no_fault_once_it_is_not_wanted() {
    let stack = "[Stack]\nEffects = vignette\nLive = vignette.Inner\n[Variant V]\n";
    let scripts = |folder: &str| format!("[authoring]\nscripts = \"{folder}\"");
    let project = project(&[("S.fopost", stack), ("fofxd.toml", &scripts("Old")), ("Old/S.fos", "void Mine() {}")]);
    std::fs::create_dir(project.path("S_V.fofx")).unwrap();
    project.start();
    let faulty = || -> Vec<String> {
        diagnostics(&project, "bake").iter().map(|it| it["file"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(faulty(), ["Old/S.fos", "S_V.fofx"]);
    project.edit("S.fopost", "[Variant V]\n", "");
    assert_eq!(faulty(), ["Old/S.fos"]);
    project.write("fofxd.toml", scripts("New"));
    assert_eq!(faulty(), [""; 0]);
    assert!(project.text("New/S.fos").contains("SetVignetteInner"));
}

#[test]
fn any_history_of_edits_ends_as_a_clean_bake_would() {
    let chunk = |factor: &str| crate::chunk("dim", "LDR", &format!("color * {factor}")).1;
    let versions: [(&str, Vec<String>); 6] = [
        ("a/Dim.fochunk", vec![chunk("0.5"), chunk("0.25"), chunk("oops"), "[Chunk".into()]),
        (
            "S.fopost",
            ["Effects = dim\n[Variant V]", "Effects = dim vignette\nLive = vignette.Inner", "Target = Runtime", "Oops"]
                .map(|it| format!("[Stack]\n{it}"))
                .into(),
        ),
        ("S_V.fopost", vec!["[Stack]".into()]),
        (
            "Sprite.fodef",
            vec![
                SPRITE[0].1.into(),
                SPRITE[0].1.replace("Added", "Lit"),
                SPRITE[0].1.replace("= Tinted", "= Tinted\nTarget = Runtime"),
            ],
        ),
        ("Tinted.foimpl", vec![SPRITE[1].1.into(), SPRITE[1].1.replace("* Ink", "* Ink * 0.5")]),
        ("Tinted.fofx", vec![effect(2)]),
    ];
    let sources = || versions.iter().filter(|(name, _)| *name != "S_V.fopost").map(|(name, texts)| (*name, &texts[0]));
    let project = Project::with(sources());
    let mut random = fastrand::Rng::with_seed(8);
    project.start();
    for round in 0..8 {
        for _ in 0..8 {
            let (name, texts) = random.choice(&versions).unwrap();
            match texts.get(random.usize(..=texts.len())) {
                Some(text) => project.write(name, text),
                None => drop(std::fs::remove_file(project.path(name))),
            }
            if random.bool() {
                project.status();
            }
        }
        if round % 3 == 2 {
            project.stop();
            project.start();
        }
        drop(std::fs::remove_file(project.path("S_V.fopost")));
        sources().for_each(|(name, text)| project.write(name, text));
        project.ok(&["bake", "--deny-warnings"]);
        let clean = Project::with(sources());
        clean.ok(&["bake"]);
        let files = |project: &Project| {
            crate::support::files_under(&project.root).into_iter().filter(|it| !it.0.starts_with('.'))
        };
        let (ours, theirs): (BTreeMap<_, _>, BTreeMap<_, _>) = (files(&project).collect(), files(&clean).collect());
        assert_eq!(ours.keys().collect::<Vec<_>>(), theirs.keys().collect::<Vec<_>>(), "round {round}");
        assert!(ours == theirs, "round {round}");
    }
}
