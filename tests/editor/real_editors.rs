//! Neovim and Helix, set up with the very lines of the manual.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::support::{FOFXD, Project, Run, effect, files_under, wait_for};

fn manual_block(language: &str) -> &'static str {
    let (_, rest) = include_str!("../../docs/editors.md").split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

/// A project with a missing `set`.
fn project() -> Project {
    let project = Project::named("мой проект [1]");
    project.write("A.fofx", effect(1).replace("set = 1, ", ""));
    project
}

/// Has our fofxd on its PATH, and a home of its own.
fn command(program: &str, project: &Project) -> Command {
    let path = format!("{}:{}", Path::new(FOFXD).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut command = Command::new(program);
    command.current_dir(&project.root).env("PATH", path).env("HOME", project.scratch.path().join("home"));
    for folder in ["CONFIG", "DATA", "STATE", "CACHE"] {
        command.env(format!("XDG_{folder}_HOME"), project.scratch.path().join(folder));
    }
    command
}

#[test]
fn neovim() {
    let check = ["--clean", "--headless", "-c", "if has('nvim-0.11') | quit | else | cquit | endif"];
    let is_current = Command::new("nvim").args(check).status().is_ok_and(|status| status.success());
    assert!(is_current, "install Neovim 0.11 or later (`nvim` on conda-forge), and put it on PATH");
    let project = project();
    let before = files_under(&project.root);
    project.write("../CONFIG/nvim/init.lua", manual_block("lua"));
    project.write("../steps.lua", include_str!("neovim.lua"));
    let run_steps =
        "lua local passed, why = pcall(dofile, '../steps.lua'); io.stdout:write(why or ''); vim.cmd('qall!')";
    Run::of(command("nvim", &project).args(["--headless", "-n", "-c", run_steps])).expect(0).says("all steps passed");
    assert!(files_under(&project.root) == before);
}

#[test]
fn helix() {
    assert!(which::which("hx").is_ok(), "install Helix (`helix` on conda-forge), and put `hx` on PATH");
    let project = project();
    project.write("../CONFIG/helix/languages.toml", manual_block("toml"));
    // `script` gives it a terminal.
    let mut terminal = command("script", &project);
    terminal
        .args(["-qec", "stty rows 40 cols 200; exec timeout 120 hx A.fofx:15:41", "/dev/null"])
        .env("TERM", "xterm");
    let mut terminal = terminal.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, mut output) = (terminal.stdin.take().unwrap(), terminal.stdout.take().unwrap());
    let screen = Arc::new(Mutex::new(Vec::new()));
    let (drawn, mut buffer) = (screen.clone(), [0; 4096]);
    std::thread::spawn(move || {
        while let Ok(count @ 1..) = output.read(&mut buffer) {
            drawn.lock().unwrap().extend(&buffer[..count]);
        }
    });
    let shows = |text: &str| wait_for(text, || String::from_utf8_lossy(&screen.lock().unwrap()).contains(text));
    shows("descriptor-set");
    keys.write_all(b" a").unwrap();
    shows("Add");
    keys.write_all(b"\r").unwrap();
    shows("[+]");
    keys.write_all(b":wq\r").unwrap();
    assert!(terminal.wait().unwrap().success());
    assert_eq!(project.text("A.fofx"), effect(1));
}
