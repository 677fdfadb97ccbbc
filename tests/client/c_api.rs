//! A C99 program, built with AddressSanitizer against the header and each library, follows a real daemon.

use std::net::Shutdown;
use std::path::Path;
use std::process::Command;

use fofx_proto::server_message::Kind as Reply;
use fofx_proto::{Effect, Limits, PROTOCOL, Parameter, ServerMessage, frame};

use crate::cmake::cmake_build;
use crate::game::*;
use crate::mock::{Mock, hello};
use crate::programs::Program;
use crate::support::Project;

#[test]
fn a_c_program_hears_edits_failures_fixes_and_removals_across_a_restart() {
    let build = cmake_build("tests/client/c");
    follow_with(&build.path().join("listen_static"));
    follow_with(&build.path().join("listen_shared"));
    hear_parameters_and_report_to_a_closed_socket(&build.path().join("listen_static"));
}

/// Unlike a Rust program, a C program does not ignore SIGPIPE.
fn hear_parameters_and_report_to_a_closed_socket(program: &Path) {
    let mock = Mock::listen();
    let game = Program::start(Command::new(program).arg(mock.folder.path()));
    let mut stream = mock.answer([hello(PROTOCOL)]);
    stream.shutdown(Shutdown::Read).unwrap();
    assert_eq!(game.line(), "connected");
    let (name, r#type) = ("Tint".into(), "vec2".into());
    let effect = Reply::Effect(Effect {
        path: A.into(),
        usage: "QuadSprite".into(),
        limits: Some(Limits { script_values: 16, ..Limits::default() }),
        parameters: vec![Parameter { name, r#type, offset: 4, value: vec![0.5, 2.0], low: Some(0.0), high: None }],
        ..Effect::default()
    });
    for _ in 0..20 {
        frame::write(&mut stream, &ServerMessage::from(effect.clone())).unwrap();
        assert_eq!(game.line(), "effect Effects/A.fofx none, vec2 Tint at 4 in 0..inf: 0.5 2");
    }
}

fn follow_with(program: &Path) {
    let project = Project::named("Моя игра");
    project.write(A, solid("1, 0, 0"));
    // Cargo's search path may lead to a library from an older build.
    let mut game = Program::start(Command::new(program).arg(&project.root).env_remove("LD_LIBRARY_PATH"));
    let hears = |lines: &[&str]| lines.iter().for_each(|line| assert_eq!(game.line(), *line));
    hears(&["disconnected"]);
    project.start();
    hears(&["connected", "effect Effects/A.fofx vec4(1.0, 0.0, 0.0, 1.0)", "synced"]);

    project.write(A, solid("0, 1, 0"));
    hears(&["effect Effects/A.fofx vec4(0.0, 1.0, 0.0, 1.0)"]);
    project.write(B, solid("1, 1, 1"));
    hears(&["effect Effects/B.fofx vec4(1.0)"]);
    wait_for_client(&project, |it| it["name"] == "C test" && it["current"] == true);
    project.write(A, solid("Missing"));
    hears(&["failed Effects/A.fofx vec4(0.0, 1.0, 0.0, 1.0) error on line 14"]);

    project.stop();
    hears(&["disconnected"]);
    project.write(A, solid("0, 0, 1"));
    project.start();
    assert_eq!(game.line_where(|line| line != "disconnected"), "connected");
    hears(&["effect Effects/A.fofx vec4(0.0, 0.0, 1.0, 1.0)", "synced"]);

    project.remove(A);
    hears(&["removed Effects/A.fofx none"]);
    project.write("Effects/Quit.fofx", solid("0, 0, 0"));
    assert!(game.child.wait().unwrap().success(), "{}", game.line_where(|line| line.contains("SUMMARY")));
}
