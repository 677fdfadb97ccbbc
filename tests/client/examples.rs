//! Both examples, judged by what is on their screens.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tungstenite::WebSocket;

use crate::cmake::cmake_build;
use crate::game::*;
use crate::programs::{Display, Program, chromium};
use crate::support::{Project, wait_for};

type Color = [u8; 3];

/// Inside the drawing of both examples.
const SPOT: [usize; 2] = [200, 150];

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples").join(name)
}

trait Screen {
    fn pixel(&mut self) -> Color;
    fn wait_for_message(&mut self, text: &str);
}

/// The example's own effect is running. Saves over it, well and badly.
fn watch_saves(project: &Project, path: &str, screen: &mut impl Screen) {
    wait_for_client(project, |it| it["current"] == true);
    let mut seen = std::collections::HashSet::new();
    wait_for("the example's effect to move", || seen.insert(screen.pixel()) && seen.len() > 3);

    project.write(path, solid("1, 0, 0"));
    wait_for("red", || screen.pixel() == [255, 0, 0]);

    project.write(path, solid("Missing"));
    screen.wait_for_message(&format!("{path}:14:"));
    for _ in 0..10 {
        std::thread::sleep(std::time::Duration::from_millis(20));
        assert_eq!(screen.pixel(), [255, 0, 0]);
    }

    project.write(path, solid("0, 0, 1"));
    wait_for("blue", || screen.pixel() == [0, 0, 255]);
    wait_for_client(project, |it| it["current"] == true);
}

struct Desktop {
    viewer: Program,
    display: Display,
}

impl Screen for Desktop {
    fn pixel(&mut self) -> Color {
        self.display.pixel(SPOT)
    }

    fn wait_for_message(&mut self, text: &str) {
        self.viewer.line_where(|line| line.contains(text));
    }
}

#[test]
fn the_opengl_example_shows_a_save_and_survives_a_broken_one() {
    let (build, path) = (cmake_build("examples/opengl"), "Effects/Rings.fofx");
    let project = Project::with([(path, std::fs::read(example("opengl").join(path)).unwrap())]);
    let display = Display::start([640, 480]);
    let mut viewer = Command::new(build.path().join("viewer"));
    viewer.arg(&project.root).arg(path).env("DISPLAY", &display.name).env_remove("WAYLAND_DISPLAY");
    let viewer = Program::start(&mut viewer);
    project.start();
    watch_saves(&project, path, &mut Desktop { viewer, display });
}

/// One tab of headless Chromium, driven through the DevTools protocol.
struct Browser {
    devtools: WebSocket<TcpStream>,
    session: Value,
    _chromium: Program,
}

impl Browser {
    fn open(url: &str, profile: &Path) -> Browser {
        let options = ["--remote-debugging-port=0", "--use-angle=swiftshader", "--enable-unsafe-swiftshader"];
        let chromium = Program::start(chromium(profile).args(options).arg("about:blank"));
        let line = chromium.line_where(|line| line.starts_with("DevTools listening on"));
        let endpoint = line.rsplit(' ').next().unwrap();
        let stream = TcpStream::connect(endpoint.split('/').nth(2).unwrap()).unwrap();
        stream.set_read_timeout(Some(crate::support::PATIENCE)).unwrap();
        let devtools = tungstenite::client(endpoint, stream).unwrap().0;
        let mut browser = Browser { devtools, session: json!(""), _chromium: chromium };
        let tab = browser.call("Target.createTarget", json!({ "url": url }))["targetId"].take();
        browser.session =
            browser.call("Target.attachToTarget", json!({ "targetId": tab, "flatten": true }))["sessionId"].take();
        browser
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let request = json!({ "id": 1, "sessionId": self.session, "method": method, "params": params });
        self.devtools.send(request.to_string().into()).unwrap();
        loop {
            let mut reply: Value = serde_json::from_slice(&self.devtools.read().unwrap().into_data()).unwrap();
            if reply["id"] == 1 {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
        }
    }

    fn message(&mut self) -> String {
        let reply = self.call("Runtime.evaluate", json!({ "expression": "document.querySelector('pre').textContent" }));
        reply["result"]["value"].as_str().unwrap().into()
    }
}

impl Screen for Browser {
    fn pixel(&mut self) -> Color {
        let shot = self.call("Page.captureScreenshot", json!({ "optimizeForSpeed": true }));
        let png = data_encoding::BASE64.decode(shot["data"].as_str().unwrap().as_bytes()).unwrap();
        image::load_from_memory(&png).unwrap().into_rgb8().get_pixel(SPOT[0] as u32, SPOT[1] as u32).0
    }

    fn wait_for_message(&mut self, text: &str) {
        wait_for(text, || self.message().contains(text));
    }
}

/// Serves the example's page on loopback until the tests end.
fn serve_page() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let answer = |mut stream: TcpStream| {
        let lines = BufReader::new(&stream).lines().map_while(Result::ok);
        let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let name = request.first()?.split([' ', '/']).nth(2)?;
        let body = std::fs::read_to_string(example("web/page").join(name)).ok()?;
        let kind = if name.ends_with(".js") { "javascript" } else { "html" };
        write!(stream, "HTTP/1.0 200 OK\r\nContent-Type: text/{kind}\r\n\r\n{body}").ok()
    };
    std::thread::spawn(move || {
        listener.incoming().flatten().for_each(|stream| drop(std::thread::spawn(move || answer(stream))));
    });
    address
}

#[test]
fn the_web_example_shows_a_save_and_survives_a_broken_one_and_a_restart() {
    let path = "Effects/Stripes.fofx";
    let project = Project::with([(path, std::fs::read(example("web").join(path)).unwrap())]);
    project.write("fofxd.toml", ANY_PORT);
    project.start();
    let url = format!("http://{}/index.html#{}", serve_page(), websocket_url(&project));
    let mut browser = Browser::open(&url, &project.scratch.path().join("profile"));
    watch_saves(&project, path, &mut browser);
    wait_for_client(&project, |it| it["transport"] == "websocket" && it["flavors"] == json!(["glsl_es"]));

    // A failure that is undone while the daemon is down must leave the page.
    project.write(path, solid("Missing"));
    browser.wait_for_message("Missing");
    restart_on_same_port(&project, || project.write(path, solid("0, 0, 1")));
    wait_for("the message to go", || browser.message().is_empty());
    project.write(path, solid("0, 1, 0"));
    wait_for("green", || browser.pixel() == [0, 255, 0]);
}
