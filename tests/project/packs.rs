use crate::support::zip_of;
use crate::*;

#[test]
fn files_are_found_by_the_engines_rules() {
    let project = game();
    let skipped =
        [".hidden.fofx", "~lock.fofx", "_drafts/B.fofx", ".git/B.fofx", "3D_Model.fofx", "3D/B.fofx", "B.fofx.bak"];
    let found = ["_Kept.fofx", "3d_lower.fofx", "Loud.FOFX", "two.dots.fofx"];
    skipped.iter().chain(&found).for_each(|name| project.write(format!("Game/{name}"), effect(2)));
    project.ok(&["bake"]);
    assert_eq!(
        baked(&project),
        ["Core/Effects/A.fofx", "Game/3d_lower.fofx", "Game/Loud.FOFX", "Game/_Kept.fofx", "Game/two.dots.fofx"]
    );
    assert!(
        project.path("Out/Game/Loud.fofx-1-info").exists() && project.path("Out/Game/two.dots.fofx-1-info").exists()
    );
    project.run(&["why", "Game/3D_Model.fofx"]).expect(2).says("FO_ENABLE_3D is off");
}

#[test]
fn excludes_beat_includes() {
    let project = game();
    project.edit(
        "Game.fomain",
        "Name = Game",
        "Name = Game\nIncludePatterns = * Effects/**\nExcludePatterns = **/Draft*",
    );
    ["Top", "Other/B", "Effects/B", "Effects/Sub/C", "Effects/Sub/Draft1"]
        .iter()
        .for_each(|it| project.write(format!("Game/{it}.fofx"), effect(2)));
    project.ok(&["bake"]);
    assert_eq!(baked(&project)[1..], ["Game/Effects/B.fofx", "Game/Effects/Sub/C.fofx", "Game/Top.fofx"]);
}

#[test]
fn a_later_folder_wins_and_a_different_hidden_file_is_reported() {
    let project = game();
    project.write("Engine/Embedded/Effects/A.fofx", effect(1));
    project.ok(&["bake", "--deny-warnings"]);
    project.write("Engine/Embedded/Effects/A.fofx", effect(2));
    let warning = "in pack Core, Engine/Embedded/Effects/A.fofx hides it";
    project.ok(&["bake"]).says("warning[hidden-file]").says(warning).says("--> Engine/Core/Effects/A.fofx");
    assert_eq!(project.text("Out/Core/Effects/A.fofx"), effect(2));
    project.start();
    project.ok(&["status"]).says(warning).says("Core 1, Game 0, Tools 0");
    project.run(&["why", "Engine/Core/Effects/A.fofx"]).expect(2).says("hides it");
    project.remove("Engine/Embedded/Effects/A.fofx");
    project.ok(&["bake", "--deny-warnings"]);
    assert_eq!(project.text("Out/Core/Effects/A.fofx"), effect(1));
}

#[test]
fn the_feed_carries_what_the_client_would_load() {
    let project = game();
    project.start();
    let (feed, _) = project.feed("glsl");
    let expect = |gain| {
        let line = feed.expect("effect", "Effects/A.fofx");
        assert_eq!(line["files"]["Effects/A.fofx"], blake3::hash(effect(gain).as_bytes()).to_string());
    };
    project.write("Game/Effects/A.fofx", effect(2));
    expect(2);
    // Neither a pack that the client does not mount nor an overridden one reaches it.
    project.write("Tools/Effects/A.fofx", effect(3));
    project.write("Engine/Core/Effects/A.fofx", effect(4));
    project.status();
    assert_eq!(baked(&project), ["Core/Effects/A.fofx", "Game/Effects/A.fofx", "Tools/Effects/A.fofx"]);
    project.ok(&["inspect", "Engine/Core/Effects/A.fofx"]).says("the client loads the one in Game");
    project.remove("Game/Effects/A.fofx");
    expect(4);
}

#[test]
fn archives_beat_folders_and_are_followed() {
    let project = game();
    project.edit("Game.fomain", "Name = Core", "Name = Core\nInputFiles = Packs/patch.zip Packs/art.dat");
    project.write("Packs/art.dat", "not a zip");
    let entries = [("Effects/A.fofx", effect(2)), ("../Out.fofx", effect(3)), ("Effects\\B.fofx", broken_effect())];
    project.write("Packs/patch.zip", zip_of(entries));
    project.start();
    let run = project
        .run(&["bake", "--message-format", "short"])
        .expect(1)
        .says("Packs/patch.zip/Effects/B.fofx:20:37: error");
    run.says("Packs/art.dat:1:1: warning: Fallout .dat archives are not read").says("leaves the archive");
    assert_eq!((baked(&project).len(), project.text("Out/Core/Effects/A.fofx")), (1, effect(2)));
    project.write("Packs/patch.zip", zip_of([("Effects/B.fofx", effect(5))]));
    project.ok(&["bake"]);
    assert_eq!(
        [project.text("Out/Core/Effects/A.fofx"), project.text("Out/Core/Effects/B.fofx")],
        [effect(1), effect(5)]
    );
    project.write("Packs/patch.zip", "cut short");
    project.run(&["bake"]).expect(2).says("cannot read the archive Packs/patch.zip");
    assert_eq!(baked(&project).len(), 2);
}

#[test]
fn a_change_to_the_fomain_applies_at_once() {
    let project = game();
    project.start();
    project.edit("Game.fomain", "Name = Core", "Name = Base");
    assert_eq!(project.status()["totals"]["stages_compiled"], 2);
    assert_eq!(baked(&project), ["Base/Effects/A.fofx"]);
    project.edit("Game.fomain", "Baking.BakeOutput = Out", "BakeOutput = Build\\Baked");
    project.ok(&["bake"]);
    assert!(project.path("Build/Baked/Base/Effects/A.fofx").exists());
}

#[test]
fn faults_in_the_fomain_name_their_line() {
    for (old, new, message) in [
        ("InputDirs = Game", "InputDirs = Game Gone", "Game.fomain:16:18: pack `Game` has no input folder `Gone`"),
        ("Name = Game", "Name = ../Game", "Game.fomain:15:8: `../Game` cannot name a pack"),
        ("Name = Game", "", "Game.fomain:14:1: this pack has no `Name`"),
        ("Image Effect", "Image\tEffect", "Game.fomain:7:10: the engine does not split a list at a tab"),
        ("= Out", "= $ENV{FOFXD_NOT_SET}/Out", "Game.fomain:1:21: `$ENV{FOFXD_NOT_SET}/Out` names nothing"),
        ("Image Effect", "Image\u{A0}Effect", "Game.fomain:7:15: the engine takes the invisible character \\u{a0}"),
        ("\n", "\r", "lone carriage return"),
        ("Effect", "Text", "no [ResourcePack] with `Effect`"),
    ] {
        let project = game();
        project.edit("Game.fomain", old, new);
        project.run(&["bake"]).expect(2).says(message);
        project.run(&["start"]).expect(2).says(message);
    }
}

#[test]
fn the_output_folder_can_come_from_the_environment_or_a_file() {
    let project = game();
    project.edit("Game.fomain", "= Out", "= $ENV{BUILD_ROOT}/$FILE{name.txt}");
    project.write("name.txt", "Baked\n");
    Run::of(project.command(&["bake"]).env("BUILD_ROOT", "Build")).expect(0);
    assert!(project.path("Build/Baked/Core/Effects/A.fofx").exists());
}

#[test]
fn two_fomains_need_a_choice() {
    let project = game();
    project.write("Other.fomain", "");
    project.run(&["bake"]).expect(2).says("fomain = \"Game.fomain\"");
    project.write("fofxd.toml", "fomain = \"Game.fomain\"");
    project.ok(&["bake"]);
}

#[cfg(target_os = "linux")]
#[test]
fn two_spellings_of_the_extension_cannot_share_outputs() {
    let project = Project::with([("a.fofx", effect(1)), ("a.FOFX", effect(2))]);
    project.run(&["bake"]).expect(1).says("error[name-clash]");
    assert!(project.text("Baking/a.fofx-1-frag-glsl").contains("1.5"));
}
