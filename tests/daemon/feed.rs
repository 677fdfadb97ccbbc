use fofx_proto::server_message::Kind as Received;
use serde_json::Value;

use crate::support::*;

fn names(line: &Value) -> Vec<&str> {
    line["files"].as_object().unwrap().keys().map(String::as_str).collect()
}

fn subscribe(project: &Project, protocol: u32, flavor: &str) -> impl FnMut() -> Received + use<> {
    let mut wire = wire::Wire::connect(project);
    wire.send(wire::subscription_to(flavor, protocol));
    move || wire.next()
}

#[test]
fn a_client_gets_the_state_then_edits_failures_and_removals() {
    let project = Project::with([("fx/a.fofx", effect(1)), ("b.fofx", effect(2))]);
    project.start();
    let (feed, state) = project.feed("hlsl");
    assert_eq!(state.len(), 2);

    project.write("fx/a.fofx", effect(3));
    let edit = feed.expect("effect", "fx/a.fofx");
    assert_eq!(names(&edit), ["fx/a.fofx", "fx/a.fofx-1-frag-hlsl", "fx/a.fofx-1-info", "fx/a.fofx-1-vert-hlsl"]);
    assert!(edit["generation"].as_u64() > state[0]["generation"].as_u64());
    project.status();
    let good = project.outputs();
    names(&edit).into_iter().for_each(|name| assert_eq!(edit["files"][name], blake3::hash(&good[name]).to_string()));

    project.write("fx/a.fofx", broken_effect());
    let error = &feed.expect("failed", "fx/a.fofx")["diagnostics"][0];
    assert_eq!((&error["file"], &error["line"], &error["column"]), (&"fx/a.fofx".into(), &20.into(), &37.into()));
    assert_eq!(project.status()["effects"], serde_json::json!({ "total": 2, "ok": 1, "failed": 1, "pending": 0 }));
    assert_eq!(project.outputs(), good);

    project.write("b.fofx", effect(4));
    feed.expect("effect", "b.fofx");
    project.write("fx/a.fofx", effect(3));
    assert_eq!(feed.expect("effect", "fx/a.fofx")["files"], edit["files"]);
    project.remove("b.fofx");
    feed.expect("removed", "b.fofx");
}

#[test]
fn each_of_several_clients_gets_its_own_flavors() {
    let project = Project::with([("a.fofx", effect(1))]);
    project.start();
    let feeds = ["glsl", "hlsl", "glsl"].map(|flavor| (flavor, project.feed(flavor).0));
    for gain in 2..4 {
        project.write("a.fofx", broken_effect());
        feeds.iter().for_each(|(_, feed)| drop(feed.expect("failed", "a.fofx")));
        project.write("a.fofx", effect(gain));
        project.status();
        for (flavor, feed) in &feeds {
            let (line, name) = (feed.expect("effect", "a.fofx"), format!("a.fofx-1-frag-{flavor}"));
            assert_eq!(names(&line).len(), 4);
            assert_eq!(line["files"][&name], blake3::hash(&project.read(format!("Baking/{name}"))).to_string());
        }
    }
}

#[test]
fn a_late_client_gets_the_last_good_version_of_a_broken_effect_even_after_a_restart() {
    let project = Project::with([("a.fofx", effect(1))]);
    project.start();
    project.write("a.fofx", broken_effect());
    for _ in 0..2 {
        project.status();
        let (_, state) = project.feed("glsl");
        assert_eq!([&state[0]["event"], &state[1]["event"]], ["effect", "failed"]);
        assert_eq!(state[0]["files"]["a.fofx"], blake3::hash(effect(1).as_bytes()).to_string());
        project.stop();
        project.ok(&["start"]);
    }
}

#[test]
fn wgsl_is_built_only_for_a_client_and_never_written() {
    let project = Project::with([("a.fofx", effect(1))]);
    assert_eq!(project.start()["totals"]["flavors_built"], 10);
    let (_feed, state) = project.feed("wgsl");
    assert!(names(&state[0]).contains(&"a.fofx-1-frag-wgsl"));
    assert_eq!(project.status()["totals"]["flavors_built"], 12);
    project.assert_outputs_are_clean();
}

#[test]
fn a_slower_flavor_that_fails_follows_the_clients_own_and_the_folder_stays() {
    let project = Project::with([("a.fofx", effect(1)), ("fofxd.toml", "renderers = [\"opengl\"]".into())]);
    project.start();
    let ((feed, _), before) = (project.feed("glsl"), project.outputs());
    project.edit("a.fofx", "Uv = InTexCoord;", "Uv = InTexCoord; gl_PointSize = 2.0;");
    feed.expect("effect", "a.fofx");
    assert_eq!(feed.expect("failed", "a.fofx")["diagnostics"][0]["code"], "cross-compile");
    assert_eq!(project.outputs(), before);
}

#[test]
fn a_client_hears_when_only_its_own_flavor_of_a_new_effect_fails() {
    let project = Project::with([("fofxd.toml", "flavors = [\"glsl\", \"glsl_es\"]\nrenderers = [\"opengl\"]")]);
    project.start();
    let (feed, _) = project.feed("hlsl");
    for number in 0..6 {
        let (name, sized) = (format!("e{number}.fofx"), format!("Uv = InTexCoord; gl_PointSize = {number}.5;"));
        project.write(&name, effect(number).replace("Uv = InTexCoord;", &sized));
        assert_eq!(feed.expect("failed", &name)["diagnostics"][0]["code"], "cross-compile");
    }
}

#[test]
fn a_client_that_does_not_read_holds_up_no_one_and_ends_on_the_newest_version() {
    // Far more than a socket's buffer holds.
    let padded = |gain| format!("# {}\n{}", "x".repeat(100_000), effect(gain));
    let project = Project::with((0..40).map(|number| (format!("e{number}.fofx"), padded(1))));
    project.start();
    let mut stalled = subscribe(&project, fofx_proto::PROTOCOL, "glsl");
    let (feed, _) = project.feed("glsl");
    for gain in 2..30 {
        project.write("e0.fofx", padded(gain));
        feed.expect("effect", "e0.fofx");
    }
    let clients = project.status()["clients"].clone();
    assert!(clients[0]["behind"].as_u64() > Some(0) && clients[1]["behind"] == 0, "{clients}");

    let mut versions = Vec::new();
    while let message @ (Received::Hello(_) | Received::Effect(_)) = stalled() {
        if let Received::Effect(effect) = message {
            effect.files.iter().for_each(|file| assert_eq!(file.blake3, blake3::hash(&file.content).as_bytes()[..]));
            versions.extend((effect.path == "e0.fofx").then(|| effect.files.last().unwrap().content.clone()));
        }
    }
    assert!(versions.len() <= 2 && *versions.last().unwrap() == padded(29));
}

#[test]
fn an_unknown_protocol_or_flavor_is_refused_with_the_reason() {
    let project = Project::new();
    project.start();
    for (protocol, flavor, reason) in [(99, "glsl", "update fofxd"), (fofx_proto::PROTOCOL, "metal", "msl_mac")] {
        let answer = subscribe(&project, protocol, flavor)();
        assert!(matches!(&answer, Received::Refused(it) if it.reason.contains(reason)), "{answer:?}");
    }
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_reach_the_socket() {
    use std::os::unix::fs::PermissionsExt;
    let project = Project::new();
    std::fs::create_dir(project.path(".fofxd")).unwrap();
    std::fs::set_permissions(project.path(".fofxd"), PermissionsExt::from_mode(0o777)).unwrap();
    project.start();
    let mode = |path| project.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(".fofxd"), mode(".fofxd/daemon.sock")), (0o700, 0o600));
    assert_eq!(project.text(".fofxd/.gitignore"), "*\n");
}
