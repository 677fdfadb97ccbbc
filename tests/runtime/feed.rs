//! A runtime and a preview that follow the real daemon.

use fofx_client::{Client, Event, Options};
use fofx_preview::{Family, Follower, Preview, Settings};
use fofx_runtime::*;

use crate::rig::*;

fn connect(project: &Project) -> Client {
    project.ok(&["start"]);
    Client::connect(Options { project: project.path(""), name: "test".into(), flavors: vec!["wgsl".into()] })
}

fn next(client: &Client) -> Event {
    client.wait(PATIENCE).expect("the feed fell silent")
}

/// Applies events up to the first that is `wanted`, and returns what became of that one.
fn apply_until(rig: &mut Rig, client: &Client, wanted: fn(&Event) -> bool) -> Result<(), Error> {
    loop {
        let event = next(client);
        let outcome = rig.runtime.apply(client, &event);
        if wanted(&event) {
            return outcome;
        }
    }
}

#[test]
fn a_runtime_loads_from_the_feed_and_keeps_the_last_version_that_worked() {
    let project = project_of(&[("a.fofx", scripted())]);
    let client = connect(&project);
    let mut rig = Rig::over(project, Folders::default());
    assert!(matches!(rig.runtime.load_effect(Usage::QuadSprite, "a.fofx"), Err(Error::Unreadable { .. })));
    apply_until(&mut rig, &client, |event| matches!(event, Event::Synced(_))).unwrap();
    let effect = rig.load("a.fofx");
    rig.runtime.effect_mut(effect).script_values_mut()[0] = 1.0;
    assert_eq!(rig.look(effect), RED);

    let is_effect = |event: &Event| matches!(event, Event::Effect(_));
    rig.project.write("a.fofx", scripted().replace(".xyz", ".yxz"));
    apply_until(&mut rig, &client, is_effect).unwrap();
    assert_eq!(rig.look(effect), GREEN);

    rig.project.write("a.fofx", scripted().replace(".xyz", ".oops"));
    apply_until(&mut rig, &client, |event| matches!(event, Event::Failed(_))).unwrap();
    rig.project.write("a.fofx", model_effect("", "In8"));
    assert!(matches!(apply_until(&mut rig, &client, is_effect), Err(Error::Gpu { .. })));
    let status = || rig.project.run(&["status", "--json"]).stdout;
    wait_for("the daemon to hear of the refusal", || status().contains("the GPU refused"));
    std::fs::remove_file(rig.project.path("a.fofx")).unwrap();
    apply_until(&mut rig, &client, |event| matches!(event, Event::Removed(_))).unwrap();
    assert_eq!(rig.look(effect), GREEN);

    rig.project.write("a.fofx", scripted().replace(".xyz", ".zyx"));
    apply_until(&mut rig, &client, is_effect).unwrap();
    assert_eq!(rig.look(effect), BLUE);
}

fn follow(project: &Project, source: &str) -> Follower {
    let preview = Preview::new(&GPU, Settings::default(), &[]).unwrap();
    Follower::new(connect(project), preview, Family { source: source.into() })
}

fn follow_until(follower: &mut Follower, is_done: impl Fn(&Follower) -> bool) {
    while !is_done(follower) {
        follower.handle(next(&follower.client));
    }
}

fn has_problem(text: &str) -> impl Fn(&Follower) -> bool {
    move |follower| follower.problems().concat().contains(text)
}

#[test]
fn a_preview_says_why_its_picture_is_not_the_newest() {
    let project =
        project_of(&[("a.fofx", plain("").replace("= Color", "= Colour")), ("a_b.fofx", plain("Passes = 9"))]);
    let mut follower = follow(&project, "a.fofx");
    follow_until(&mut follower, has_problem("a.fofx:15:"));
    assert!(follower.preview.shown().is_none());

    let is_well = |follower: &Follower| follower.problems().is_empty();
    project.write("a.fofx", plain("DepthWrit = False"));
    follow_until(&mut follower, is_well);
    assert!(follower.warnings()[0].contains("did you mean `DepthWrite`?"));
    let good = follower.preview.picture().unwrap();

    // It bakes with a warning, and no pipeline can be made of it.
    project.write(
        "a.fofx",
        plain("").replace("out vec4 FragColor", "out ivec4 FragColor").replace("= Color", "= ivec4(Color)"),
    );
    follow_until(&mut follower, has_problem("the GPU refused"));
    std::fs::remove_file(project.path("a.fofx")).unwrap();
    follow_until(&mut follower, has_problem("no effect from a.fofx"));
    project.ok(&["stop"]);
    follow_until(&mut follower, has_problem("`fofxd start`"));
    assert!(follower.preview.picture().unwrap() == good);

    project.write("a.fofx", model_effect("", "In8"));
    project.ok(&["start"]);
    follow_until(&mut follower, |follower| is_well(follower) && follower.selected().is_some());
    assert_eq!(follower.preview.shown().unwrap().scene, fofx_preview::SceneKind::Model);
}

#[test]
fn a_stack_offers_its_variants_and_debug_views_and_its_parameters_by_name() {
    let project = Project::new();
    project.copy_in(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/post"), "Post");
    let mut follower = follow(&project, "Post/Night.fopost");
    let view = "Post/Night.debug.vignette.fofx";
    follow_until(&mut follower, |follower| {
        ["Post/Night.fofx", "Post/Night_Clear.fofx", view].iter().all(|path| follower.choices().any(|it| it == *path))
    });
    assert_eq!(follower.selected(), Some("Post/Night.fofx"));
    assert!(follower.choices().all(|path| path.starts_with("Post/Night")));

    // The view is white where the vignette leaves the scene alone.
    follower.select(view.to_owned());
    assert!(follower.preview.picture().unwrap()[(0, 0)][0] < 200);
    follower.preview.settings.values.set("vignette.Intensity", vec![0.0]);
    assert!(follower.preview.picture().unwrap()[(0, 0)][0] > 250);
}

#[test]
fn a_definition_offers_its_own_materials_and_no_namesake() {
    let project = Project::new();
    project.copy_in(&std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/bump"), "");
    project.write("Bump.fofx", plain(""));
    project.write("Bump_Broken.fofx", plain("").replace("= Color", "= Colour"));
    project.write("Bump_Far.fopost", "[Stack]\nEffects = vignette\n");
    project.start();
    let mut follower = follow(&project, "Bump.fodef");
    loop {
        match next(&follower.client) {
            Event::Synced(_) => break,
            event => _ = follower.handle(event),
        }
    }
    assert_eq!(Vec::from_iter(follower.choices()), ["Bump_Ghost.fofx", "Bump_Stone.fofx"]);
    assert_eq!(follower.preview.shown().unwrap().scene, fofx_preview::SceneKind::Model);
}

#[test]
fn a_stack_that_has_never_baked_shows_its_errors() {
    let project = Project::with([("Dusk.fopost", "[Stack]\nEffects = vignete\n")]);
    follow_until(&mut follow(&project, "Dusk.fopost"), has_problem("Dusk.fopost:2:"));
}
