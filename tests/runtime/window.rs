//! The real window on a virtual display, worked with the mouse.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::rig::*;

const WIDTH: usize = 1068;
const MIDDLE: [usize; 2] = [384, 300];
const TOP: [usize; 2] = [760, 4];
const PAUSE: [usize; 2] = [802, 77];
const RESTART: [usize; 2] = [930, 77];
const FIRST_PASS: [usize; 2] = [784, 111];
const END_OF_FIRST_SLIDER: [usize; 2] = [875, 169];

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // Xvfb removes its socket on this signal.
        _ = kill_process(Pid::from_child(&self.0), Signal::TERM);
        _ = self.0.wait();
    }
}

struct Screen {
    _server: Process,
    display: String,
    folder: tempfile::TempDir,
}

impl Screen {
    fn new() -> Screen {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("Xvfb");
        command.args(["-displayfd", "1", "-screen", "0", &format!("{WIDTH}x480x24"), "-fbdir"]).arg(folder.path());
        let mut server = Process(command.stdout(Stdio::piped()).spawn().expect("this test needs xvfb"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Screen { _server: server, display: format!(":{number}"), folder }
    }

    /// The frame buffer is a file that ends in rows of blue, green, red and a spare byte.
    fn pixel(&self, [x, y]: [usize; 2]) -> [u8; 3] {
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let at = file.len() - (WIDTH * (480 - y) - x) * 4;
        [file[at + 2], file[at + 1], file[at]]
    }

    #[track_caller]
    fn wait_until(&self, place: [usize; 2], color: [u8; 3], why: &str) {
        wait_for(why, || self.pixel(place).iter().zip(color).all(|(found, wanted)| found.abs_diff(wanted) <= 1));
    }

    /// `action` is `click`, `mousedown` or `mouseup`.
    fn mouse(&self, place: [usize; 2], action: &str) {
        let mut command = Command::new("xdotool");
        command.env("DISPLAY", &self.display).arg("mousemove").args(place.map(|it| it.to_string())).args([action, "1"]);
        assert!(command.status().expect("this test needs xdotool").success());
    }
}

#[test]
fn the_window_follows_saves_keeps_its_picture_under_errors_and_obeys_its_controls() {
    // Red is the first script value, and green shows whether the clock has moved.
    let text = |blue: &str| {
        let color = format!("vec4(ScriptValue[0].x, FrameTime.x > 0.0, {blue}, 1.0) + ChunkScreenAnchor.x");
        effect("", &["ScriptValueBuf", "TimeBuf", "CameraBuf"], &color)
    };
    let (project, screen) = (Project::with([("a.fofx", text("0.2"))]), Screen::new());
    let mut preview = project.command(&["preview", "a.fofx", "--time", "0"]);
    let _preview = Process(preview.env("DISPLAY", &screen.display).spawn().unwrap());
    screen.wait_until(MIDDLE, [0, 0, 51], "the first picture");
    assert_eq!(project.status()["clients"][0]["name"], "fofxd preview");

    // Each action has something to wait for after it, or two could fall in one frame.
    screen.mouse(END_OF_FIRST_SLIDER, "mousedown");
    screen.wait_until(MIDDLE, [255, 0, 51], "the slider");
    screen.mouse(END_OF_FIRST_SLIDER, "mouseup");
    project.write("a.fofx", text("0.4"));
    screen.wait_until(MIDDLE, [255, 0, 102], "the save, with the slider as it was");
    screen.mouse(PAUSE, "click");
    screen.wait_until(MIDDLE, [255, 255, 102], "the clock to run");
    screen.mouse(PAUSE, "click");
    project.write("a.fofx", text("0.6"));
    screen.wait_until(MIDDLE, [255, 255, 153], "the save, with the clock as it was");
    screen.mouse(RESTART, "click");
    screen.wait_until(TOP, [255, 0, 153], "the clock to stay at zero");

    project.write("a.fofx", text("Missing"));
    wait_for("the error over the picture", || screen.pixel(TOP)[0] < 128);
    screen.wait_until(MIDDLE, [255, 0, 153], "the last good picture");
    project.write("a.fofx", text("1.0"));
    screen.wait_until(TOP, [255, 0, 255], "the error to go");

    screen.mouse(FIRST_PASS, "click");
    screen.wait_until(MIDDLE, [0; 3], "the pass switch");
}
