//! The real window on a virtual display, worked with the mouse.

use std::process::Command;

use crate::programs::{Display, Program};
use crate::rig::*;

const SIZE: [usize; 2] = [1068, 480];
const MIDDLE: [usize; 2] = [384, 300];
const TOP: [usize; 2] = [760, 4];
const PAUSE: [usize; 2] = [802, 77];
const RESTART: [usize; 2] = [930, 77];
const FIRST_PASS: [usize; 2] = [784, 111];
const END_OF_FIRST_SLIDER: [usize; 2] = [875, 169];

impl Display {
    #[track_caller]
    fn wait_until(&self, place: [usize; 2], color: [u8; 3], why: &str) {
        wait_for(why, || self.pixel(place).iter().zip(color).all(|(found, wanted)| found.abs_diff(wanted) <= 1));
    }

    /// `action` is `click`, `mousedown` or `mouseup`.
    fn mouse(&self, place: [usize; 2], action: &str) {
        let mut command = Command::new("xdotool");
        command.env("DISPLAY", &self.name).arg("mousemove").args(place.map(|it| it.to_string())).args([action, "1"]);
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
    let (project, screen) = (Project::with([("a.fofx", text("0.2"))]), Display::start(SIZE));
    let mut preview = project.command(&["preview", "a.fofx", "--time", "0"]);
    let _preview = Program::start(preview.env("DISPLAY", &screen.name));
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
