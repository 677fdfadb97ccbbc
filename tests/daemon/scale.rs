//! What keeps a large project as quick and as small as a little one.

use crate::support::{Project, effect};

#[test]
fn serving_a_client_does_not_keep_every_effect_in_memory() {
    let project = Project::with((0..700).map(|number| (format!("{number}.fofx"), effect(1))));
    project.start();
    let parses_for_a_sync = || {
        let parses = || project.status()["queries"]["parse"].as_u64().unwrap();
        let before = parses();
        assert_eq!(project.feed("glsl").1.len(), 700);
        parses() - before
    };
    // With no edit in between, a graph that frees nothing would parse nothing the second time.
    parses_for_a_sync();
    assert!(parses_for_a_sync() > 0);
}

#[test]
fn folders_that_arrive_whole_are_baked_and_watched() {
    let project = Project::with([("fx/a.fofx", effect(1))]);
    project.start();
    for path in ["new/b.fofx", "new/deep/er/c.fofx", "new/_skipped/d.fofx", "_skipped/e.fofx"] {
        project.write(format!("../aside/{path}"), effect(2));
    }
    for name in ["new", "_skipped"] {
        project.rename(format!("../aside/{name}"), format!("fx/{name}"));
        assert_eq!(project.status()["effects"]["ok"], 3);
    }
    project.rename("fx/new", "fx/moved");
    project.status();
    project.write("fx/later/deep/f.fofx", effect(3));
    assert_eq!(project.status()["effects"]["ok"], 4);

    let (feed, _) = project.feed("glsl");
    project.write("fx/later/deep/f.fofx", effect(4));
    feed.expect("effect", "fx/later/deep/f.fofx");
    project.status();
    project.assert_outputs_are_clean();
}

/// Only a scan of everything would read the file again: its change has no event in the project, and nobody asks.
#[cfg(target_os = "linux")]
#[test]
fn a_new_folder_is_read_without_the_rest_of_the_project() {
    let project = Project::with([("fx/a.fofx", effect(1)), ("../new/b.fofx", effect(1))]);
    std::fs::hard_link(project.path("fx/a.fofx"), project.path("../link")).unwrap();
    project.start();
    let (feed, _) = project.feed("glsl");
    project.write("../link", effect(2));
    project.rename("../new", "fx/new");
    feed.expect("effect", "fx/new/b.fofx");
    project.write("fx/new/b.fofx", effect(3));
    feed.expect("effect", "fx/new/b.fofx");
}
