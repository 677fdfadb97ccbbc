//! Finding the compiler and keeping it in bounds. A script stands in front of the real one where it must misbehave.

use std::os::unix::fs::PermissionsExt;

use crate::VENDORED;
use crate::support::{self, Project, Run, wait_for};

const CONFIGURED: &str = "[direct3d]\ncompiler = \"my tools/компилятор\"\n";

/// A project whose compiler runs `before` ahead of each compile, in its own folder.
fn with_script(before: &str, config: &str) -> Project {
    let project =
        Project::with([VENDORED, ("A.fofx", &support::effect(1)), ("fofxd.toml", &format!("{CONFIGURED}{config}"))]);
    write_script(&project, "2.1", before);
    project
}

fn write_script(project: &Project, version: &str, before: &str) {
    let path = project.path("my tools/компилятор");
    let script = format!(
        "#!/bin/sh\ncd \"${{0%/*}}\"\n[ \"$1\" = --version ] && exec echo 'vkd3d shader compiler using vkd3d-shader {version}'\n\
         echo $$ >>runs\n{before}\nexec vkd3d-compiler \"$@\"\n"
    );
    // A file that this process has open for writing cannot be run, and other tests fork while it is open.
    project.write("my tools/text", script);
    Run::of(std::process::Command::new("cp").arg(project.path("my tools/text")).arg(&path)).expect(0);
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// The process of each compile so far.
fn runs(project: &Project) -> Vec<i32> {
    std::fs::read_to_string(project.path("my tools/runs")).unwrap_or_default().lines().flat_map(str::parse).collect()
}

#[test]
fn with_no_compiler_one_error_says_how_to_get_it_and_the_copies_stay_stale() {
    let project = Project::with([VENDORED, ("A.fofx", &support::effect(1)), ("B.fofx", &support::effect(2))]);
    project.ok(&["bake"]);
    project.write("A.fofx", support::effect(3));
    project.write("C.fofx", support::effect(4));
    let run =
        Run::of(project.command(&["bake"]).env("PATH", project.path("Engine"))).expect(2).says("tools/install-vkd3d");
    assert_eq!(run.stderr.matches("error").count(), 1, "{}", run.stderr);

    let modified = |path: &str| project.path(path).metadata().and_then(|file| file.modified()).ok();
    assert!(modified("Baking/A.fofx") < modified("A.fofx"));
    assert!(modified("Baking/C.fofx") < modified("C.fofx"));
    project.ok(&["bake"]);
    project.assert_outputs_are_clean();
}

#[test]
fn an_unfit_compiler_is_named() {
    let project = with_script("", "");
    write_script(&project, "1.18 (Fedora)", "");
    project.run(&["bake"]).expect(2).says("компилятор is too old (version 1.18 (Fedora))");
    project.write("fofxd.toml", "[direct3d]\ncompiler = \"true\"\n");
    project.run(&["bake"]).expect(2).says("true is not vkd3d-compiler");
    project.write("fofxd.toml", "[direct3d]\ncompiler = \"no/such\"\n");
    project.run(&["bake"]).expect(2).says("no/such is not a program");
}

#[test]
fn bytecode_is_cached_by_hlsl_text_and_compiler_version() {
    let project = with_script("", "");
    let runs_after_a_bake = || {
        project.ok(&["bake"]);
        runs(&project).len()
    };
    assert_eq!(runs_after_a_bake(), 2);
    // Other GLSL and other SPIR-V, but the same HLSL.
    project.write("B.fofx", support::effect(1).replace("set = 1", "set = 2"));
    assert_eq!(runs_after_a_bake(), 2);
    project.write("A.fofx", support::effect(2));
    assert_eq!(runs_after_a_bake(), 3);
    write_script(&project, "2.2", "");
    assert_eq!(runs_after_a_bake(), 6);
}

#[test]
fn a_crash_or_garbage_is_not_blamed_on_the_shader_nor_remembered() {
    for (before, message) in [("kill -SEGV $$", "SIGSEGV"), ("exec echo DXBC", "a broken container")] {
        let project = with_script(before, "");
        project.run(&["bake"]).says("compiler-crash").says(message);
        assert_eq!(project.outputs().len(), 0);
        write_script(&project, "2.1", "");
        project.ok(&["bake"]);
    }
}

#[test]
fn a_compiler_that_hangs_is_ended_at_the_time_limit() {
    let project = with_script("exec sleep 600", "[compile]\nseconds = 1\n");
    project.run(&["bake"]).expect(1).says("more than 1 s");
    assert_eq!(runs(&project).len(), 2);
    for process in runs(&project) {
        let state =
            || Run::of(std::process::Command::new("ps").args(["-o", "stat=", "-p", &process.to_string()])).stdout;
        wait_for("the compiler to end", || !state().trim_start().starts_with(['S', 'R']));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_limit_reaches_the_compiler() {
    let project = Project::with([VENDORED, ("fofxd.toml", "[compile]\nmemory_mb = 128\nseconds = 60\n")]);
    // Small in GLSL, but the HLSL compiler keeps a record of every element.
    let body = "{ mat4 all[60000]; all[int(Flags.x)] = mat4(Color.x); FragColor += all[int(Flags.y)][0]; }";
    project.write("A.fofx", crate::effect("", &body.repeat(6)));
    project.run(&["bake"]).expect(1).says("compiler-limit").says("ran out of memory");
}

#[test]
fn a_client_of_another_flavor_does_not_wait_for_it() {
    let project = with_script("while [ -e hold ]; do sleep 0.02; done", "[compile]\nseconds = 600\n");
    project.start();
    let ((others, _), (direct3d, _)) = (project.feed("glsl"), project.feed("dxbc"));
    let before = project.outputs();

    project.write("my tools/hold", "");
    for gain in 2..4 {
        project.write("A.fofx", support::effect(gain));
        others.expect("effect", "A.fofx");
        wait_for("the compiler to start", || runs(&project).len() > gain as usize);
    }
    assert!(project.outputs() == before);
    project.remove("my tools/hold");
    assert!(direct3d.expect("effect", "A.fofx")["files"].to_string().contains("A.fofx-1-frag-dxbc"));
    project.status();
    assert_eq!(project.text("Baking/A.fofx"), support::effect(3));
}
