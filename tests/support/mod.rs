//! A project in a temporary folder, and the real `fofxd` binary run on it.
#![allow(dead_code, reason = "each test binary uses its own part of this")]

pub mod generation;
pub mod wire;

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::Value;

pub const FOFXD: &str = env!("CARGO_BIN_EXE_fofxd");
/// Reached only when a test is about to fail.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub const VERTEX: &str = "\
layout(set = 0, binding = 0, std140) uniform ProjBuf { mat4 ProjMatrix; };
layout(location = 0) in vec3 InPosition;
layout(location = 2) in vec2 InTexCoord;
layout(location = 0) out vec2 Uv;
void main(void)
{
    gl_Position = ProjMatrix * vec4(InPosition, 1.0);
    Uv = InTexCoord;
}
";

/// A vertex stage that passes on a sprite's `Color` and `Uv`. With nothing added, it takes seven lines.
pub fn sprite_vertex(declarations: &str, statements: &str) -> String {
    format!(
        "layout(set = 0, binding = 0, std140) uniform ProjBuf {{ mat4 ProjMatrix; }};
layout(location = 0) in vec3 InPosition;
layout(location = 1) in vec4 InColor;
layout(location = 2) in vec2 InUv;
layout(location = 0) out vec4 Color;
layout(location = 1) out vec2 Uv;
{declarations}void main() {{ gl_Position = ProjMatrix * vec4(InPosition, 1.0); Color = InColor; Uv = InUv;{statements} }}"
    )
}

/// A fragment stage whose code differs for each `gain`.
pub fn fragment(gain: u32) -> String {
    format!(
        "layout(set = 1, binding = 0) uniform sampler2D MainTex;\n\
         layout(location = 0) in vec2 Uv;\n\
         layout(location = 0) out vec4 Result;\n\
         void main(void)\n{{\n    Result = texture(MainTex, Uv) * {gain}.5;\n}}\n"
    )
}

/// A one-pass effect. All have the same vertex stage.
pub fn effect(gain: u32) -> String {
    format!("[Effect]\n\n[VertexShader]\n{VERTEX}\n[FragmentShader]\n{}", fragment(gain))
}

/// An effect with an error on line 20.
pub fn broken_effect() -> String {
    effect(0).replace("0.5;", "Missing;")
}

/// The conformance folder, which is kept outside the repository.
pub fn find_conformance() -> Option<PathBuf> {
    let beside = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/conformance");
    Some(std::env::var_os("FOFXD_CONFORMANCE").map_or(beside, PathBuf::from)).filter(|folder| folder.is_dir())
}

pub fn conformance() -> PathBuf {
    find_conformance().expect("there is no conformance folder: set FOFXD_CONFORMANCE")
}

/// Its daemon is stopped when it is dropped.
pub struct Project {
    pub root: PathBuf,
    /// Holds `root`, and has room beside it.
    pub scratch: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Project {
        Project::named("project")
    }

    pub fn named(name: &str) -> Project {
        let scratch = tempfile::tempdir().unwrap();
        fs::create_dir_all(scratch.path().join(name)).unwrap();
        Project { root: dunce::canonicalize(scratch.path().join(name)).unwrap(), scratch }
    }

    pub fn with<P: AsRef<Path>, T: AsRef<[u8]>>(files: impl IntoIterator<Item = (P, T)>) -> Project {
        let project = Project::new();
        files.into_iter().for_each(|(path, content)| project.write(path, content));
        project
    }

    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(&path)).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
    }

    pub fn text(&self, path: impl AsRef<Path>) -> String {
        String::from_utf8(self.read(path)).unwrap()
    }

    /// Replaces text that must be there.
    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.text(path);
        assert!(text.contains(old), "{path} has no {old:?}");
        self.write(path, text.replace(old, new));
    }

    /// A file or a whole folder.
    pub fn remove(&self, path: impl AsRef<Path>) {
        let path = self.path(path);
        if path.is_dir() && !path.is_symlink() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }

    pub fn rename(&self, from: impl AsRef<Path>, to: impl AsRef<Path>) {
        fs::create_dir_all(self.path(&to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }

    pub fn copy_in(&self, folder: &Path, to: impl AsRef<Path>) {
        files_under(folder).into_iter().for_each(|(name, content)| self.write(to.as_ref().join(name), content));
    }

    /// `fofxd`, to be run in the project's folder.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(FOFXD);
        command.args(args).current_dir(&self.root).env("NO_COLOR", "1");
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(&mut self.command(args))
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Run {
        self.run(args).expect(0)
    }

    /// Starts the daemon and waits for its first bake.
    #[track_caller]
    pub fn start(&self) -> Value {
        self.ok(&["start"]);
        self.status()
    }

    #[track_caller]
    pub fn stop(&self) {
        self.ok(&["stop"]);
    }

    /// `status --json --wait`.
    #[track_caller]
    pub fn status(&self) -> Value {
        let run = self.run(&["status", "--json", "--wait"]);
        let status: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        assert_eq!(status["running"], true, "{run:?}");
        status
    }

    /// The diagnostics of `check`.
    pub fn diagnostics(&self) -> Vec<Value> {
        let run = self.run(&["check", "--message-format", "json"]);
        assert!(run.code < 2, "{run:?}");
        run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Every file under `Baking`.
    pub fn outputs(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.path("Baking"))
    }

    /// What a bake of a fresh copy of the sources writes.
    pub fn clean_outputs(&self) -> BTreeMap<String, Vec<u8>> {
        let is_source = |(name, _): &(String, Vec<u8>)| !name.starts_with("Baking/") && !name.starts_with('.');
        let copy = Project::with(files_under(&self.root).into_iter().filter(is_source));
        assert!(copy.run(&["bake"]).code < 2);
        copy.outputs()
    }

    #[track_caller]
    pub fn assert_outputs_are_clean(&self) {
        let (ours, clean) = (self.outputs(), self.clean_outputs());
        let differing: Vec<_> =
            ours.keys().chain(clean.keys()).filter(|name| ours.get(*name) != clean.get(*name)).collect();
        assert!(differing.is_empty(), "these differ from a clean bake: {differing:?}");
    }

    /// `fofxd feed`, once it has printed `synced`, and the lines before that.
    pub fn feed(&self, flavor: &str) -> (Feed, Vec<Value>) {
        let mut child =
            self.command(&["feed", "--flavor", flavor]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (output, (sender, lines)) = (child.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let feed = Feed { child, lines };
        let state = feed.until_synced();
        (feed, state)
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if self.path(".fofxd/daemon.lock").exists() {
            let _ = self.command(&["stop"]).output();
        }
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {:?}: {error}", command.get_program()));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { code: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn expect(self, code: i32) -> Run {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream has `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Run {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

pub struct Feed {
    pub child: Child,
    lines: mpsc::Receiver<String>,
}

impl Feed {
    #[track_caller]
    pub fn next(&self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).expect("the feed printed nothing")).unwrap()
    }

    /// The next line, which must be this event for this path.
    #[track_caller]
    pub fn expect(&self, event: &str, path: &str) -> Value {
        let line = self.next();
        assert_eq!((line["event"].as_str(), line["path"].as_str()), (Some(event), Some(path)), "{line}");
        line
    }

    pub fn until_synced(&self) -> Vec<Value> {
        std::iter::repeat_with(|| self.next()).take_while(|line| line["event"] != "synced").collect()
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// By path from `folder`, with forward slashes. Links are followed.
pub fn files_under(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(folder)
        .follow_links(true)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
    files.filter_map(|file| Some((name(file.path()), fs::read(file.path()).ok()?))).collect()
}

pub fn zip_of<N: ToString, T: AsRef<[u8]>>(entries: impl IntoIterator<Item = (N, T)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in entries {
        archive.start_file(name.to_string(), zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Waits for something that nothing announces.
#[track_caller]
pub fn wait_for(what: &str, mut has_happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !has_happened() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
