//! Other programs that run beside a test: any that prints lines, a virtual display and a browser.
#![allow(dead_code, reason = "each test binary uses its own part of this")]

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use crate::support::PATIENCE;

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

/// An X server with no screen.
pub struct Display {
    /// The value for `DISPLAY`.
    pub name: String,
    _server: Program,
    folder: tempfile::TempDir,
}

impl Display {
    pub fn start([width, height]: [usize; 2]) -> Display {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-screen", "0", &format!("{width}x{height}x24")]);
        let server = Program::start(command.arg("-fbdir").arg(folder.path()));
        let number = server.line_where(|line| line.parse::<u32>().is_ok());
        Display { name: format!(":{number}"), _server: server, folder }
    }

    /// Xvfb keeps its screen in a file, in the XWD format.
    pub fn pixel(&self, [x, y]: [usize; 2]) -> [u8; 3] {
        let image = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let header = |index: usize| u32::from_be_bytes(image[4 * index..][..4].try_into().unwrap()) as usize;
        let (header_size, bytes_per_line, palette_size) = (header(0), header(12), header(19));
        let at = header_size + 12 * palette_size + y * bytes_per_line + x * 4;
        [image[at + 2], image[at + 1], image[at]]
    }
}

/// Headless Chromium, which can reach nothing but loopback.
pub fn chromium(profile: &Path) -> Command {
    let mut command = Command::new("chromium");
    command.args(["--headless", "--no-first-run", "--disable-background-networking", "--disable-component-update"]);
    command.args(["--disable-sync", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]);
    command.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    command.arg(format!("--user-data-dir={}", profile.display()));
    command
}
