//! Other programs that the tests build and run.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use tempfile::TempDir;

use crate::support::{PATIENCE, Run};

/// Builds the CMake project in `folder` with the system compiler, and gives the build folder.
pub fn cmake_build(folder: &str) -> TempDir {
    // Cargo builds every kind of the client's library for this test, and leaves them beside it.
    let test = std::env::current_exe().unwrap();
    let libraries = format!("-DFOFX_CLIENT_LIBRARY_DIR={}", test.parent().unwrap().display());
    let (source, build) = (Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), tempfile::tempdir().unwrap());
    Run::of(Command::new("cmake").arg("-S").arg(source).arg("-B").arg(build.path()).arg(libraries)).expect(0);
    Run::of(Command::new("cmake").arg("--build").arg(build.path())).expect(0);
    build
}

/// Killed when it is dropped.
pub struct Program {
    pub child: Child,
    lines: mpsc::Receiver<String>,
}

impl Program {
    pub fn start(command: &mut Command) -> Program {
        let (output, writer) = std::io::pipe().unwrap();
        let child = command.stdout(writer.try_clone().unwrap()).stderr(writer).spawn();
        let child =
            child.unwrap_or_else(|error| panic!("{:?}: {error}; tools/test installs it", command.get_program()));
        // The command's copies of the pipe would hide the program's end.
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let (sender, lines) = mpsc::channel();
        let mut output = BufReader::new(output).lines().map_while(Result::ok);
        std::thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        Program { child, lines }
    }

    /// The next line of either stream.
    #[track_caller]
    pub fn line(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("the program printed no more")
    }

    #[track_caller]
    pub fn line_where(&self, condition: impl Fn(&str) -> bool) -> String {
        std::iter::repeat_with(|| self.line()).inspect(|line| println!("{line}")).find(|line| condition(line)).unwrap()
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // Asked politely, Xvfb and Chromium remove their sockets and end their own children.
        if let Ok(None) = self.child.try_wait() {
            let pid = rustix::process::Pid::from_child(&self.child);
            let _ = rustix::process::kill_process(pid, rustix::process::Signal::TERM);
            let _ = self.child.wait();
        }
    }
}
