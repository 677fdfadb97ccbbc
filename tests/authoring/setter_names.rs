//! Setters that would share a function, a namespace or a file.

use serde_json::Value;

use crate::support::Project;
use crate::{SPRITE, baked, diagnostics, project};

const LIVE: &str = "# Dusk\n[Stack]\nEffects = vignette\nLive = vignette.Intensity\n";

/// Each error of a bake, as `file:line: message`.
fn errors(project: &Project) -> Vec<String> {
    let line =
        |it: &Value| format!("{}:{}: {}", it["file"].as_str().unwrap(), it["line"], it["message"].as_str().unwrap());
    diagnostics(project, "bake").iter().map(line).collect()
}

#[test]
fn two_effects_may_not_share_a_namespace() {
    let variant = format!("{LIVE}[Variant Cold]");
    let (definition, material) = (SPRITE[0].1, SPRITE[0].1.split("Live =").next().unwrap());
    let (before, name) = material.rsplit_once("[Material ").unwrap();
    let name = name.split(']').next().unwrap();
    let (stack, namespace) = (format!("x/Sprite-{name}.fopost"), format!("Sprite_{name}"));
    for (files, lines, namespace) in [
        ([("a-b.fopost", LIVE), ("a_b.fopost", LIVE)], [2, 2], "A_b"),
        ([("x/Dusk.fopost", LIVE), ("y/dusk.fopost", LIVE)], [2, 2], "Dusk"),
        ([("x/S.fopost", &variant), ("y/S Cold.fopost", LIVE)], [5, 2], "S_Cold"),
        ([("Sprite.fodef", definition), (&stack, LIVE)], [before.lines().count() + 1, 2], &namespace),
    ] {
        let project = project(&[files[0], files[1], SPRITE[1]]);
        let error = |own: usize| {
            let (file, line, other) = (files[own].0, lines[own], files[1 - own].0);
            format!("{file}:{line}: {other} has setters in the namespace `{namespace}` too")
        };
        assert_eq!(errors(&project), [error(0), error(1)]);
        assert!(files.iter().all(|(name, _)| !project.path(name).with_extension("fos").exists()));
    }
}

#[test]
fn setter_files_may_not_differ_by_case_alone() {
    let folder = ("fofxd.toml", "[authoring]\nscripts = \"Scripts\"");
    assert_eq!(
        errors(&project(&[("x/Ab.fopost", LIVE), ("y/AB.fopost", LIVE), folder])),
        [
            "x/Ab.fopost:2: y/AB.fopost generates Scripts/AB.fos too",
            "y/AB.fopost:2: x/Ab.fopost generates Scripts/Ab.fos too"
        ]
    );
}

#[test]
fn a_clash_keeps_the_earlier_setters_and_ends_with_its_cause() {
    let project = project(&[("y/S.fopost", LIVE)]);
    project.start();
    let setters = project.text("y/S.fos");
    project.write("x/S.fopost", LIVE);
    assert_eq!(errors(&project).len(), 2);
    assert_eq!((project.text("y/S.fos"), project.path("x/S.fos").exists()), (setters.clone(), false));
    project.remove("y/S.fopost");
    crate::support::wait_for("the held setters", || project.path("x/S.fos").exists());
    assert_eq!((errors(&project), project.text("x/S.fos"), project.path("y/S.fos").exists()), (vec![], setters, false));
}

#[test]
fn an_override_and_a_namesake_without_setters_do_not_clash() {
    let packs = "[[pack]]\nname = \"Core\"\ndirs = [\"core\"]\n[[pack]]\nname = \"Mod\"\ndirs = [\"mod\"]\n\
        [[pack]]\nname = \"Inner\"\ndirs = [\"core/inner\"]";
    let runtime = format!("{LIVE}Target = Runtime");
    let project = baked(&[
        ("fofxd.toml", packs),
        ("core/S.fopost", LIVE),
        ("mod/S.fopost", LIVE),
        ("core/plain/S.fopost", "[Stack]"),
        ("core/ours/S.fopost", &runtime),
        ("core/inner/InTwoPacks.fopost", LIVE),
    ]);
    assert_eq!(project.text("core/S.fos"), project.text("mod/S.fos"));
    assert!(project.text("core/inner/InTwoPacks.fos").contains("namespace InTwoPacks\n"));
}

#[test]
fn a_removed_namesake_leaves_the_others_setters() {
    let folder = ("fofxd.toml", "[authoring]\nscripts = \"Scripts\"");
    let project = project(&[("x/S.fopost", LIVE), ("y/S.fopost", "[Stack]"), folder]);
    project.start();
    project.remove("y/S.fopost");
    crate::support::wait_for("its effect to go", || !project.path("y/S.fofx").exists());
    project.status();
    assert!(project.path("Scripts/S.fos").exists());
}
