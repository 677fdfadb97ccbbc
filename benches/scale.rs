//! Large projects, large effects, many clients and a busy daemon. `cargo bench --bench scale -- switch` runs one part.

mod support;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use fofx_client::{Client, Event, Options};
use support::*;

type Effects = [(String, String)];

const FRAGMENT: &str = "[FragmentShader";

fn main() {
    baseline::run_if_asked();
    let parts: [(&str, fn()); 6] = [
        ("shaders", large_shaders),
        ("clients", many_clients),
        ("switch", branch_switch),
        ("backlog", backlog),
        ("images", among_images),
        ("ten-thousand", ten_thousand),
    ];
    println!("{:<62} {:>10} {:>10} {:>8}", "", "baseline", "fofxd", "ratio");
    parts.iter().filter(|(name, _)| is_selected(name)).for_each(|(_, part)| part());
}

fn large_shaders() {
    let step = |n| format!("    c = mix(c, sin(c * {n}.5 + c.yzwx), 0.25);\n");
    let body: String = (0..2000).map(step).collect();
    let long = effect(1).replace(
        "    Result = texture(MainTex, Uv)",
        &format!("    vec4 c = texture(MainTex, Uv);\n{body}    Result = c"),
    );
    let common: String = (0..100)
        .map(|n| format!("vec4 Shared{n}(vec4 c)\n{{\n{}    return c;\n}}\n", (n..n + 6).map(step).collect::<String>()))
        .collect();
    let pass = |n| {
        let stage = fragment(n).replace("texture(MainTex, Uv)", &format!("Shared{n}(texture(MainTex, Uv))"));
        format!("[FragmentShader Pass{n}]\n{stage}")
    };
    let passes: String = (1..=6).map(pass).collect();
    let six = format!("[Effect]\nPasses = 6\n[ShaderCommon]\n{common}[VertexShader]\n{VERTEX}{passes}");
    let edit_common = |text: &str, run| text.replacen("0.25", &format!("0.25{run}1"), 1);
    let cases: [(&str, &str, Edit); 3] = [
        ("a 2,000-line shader", &long, &edit_stage),
        ("one of six passes, 1,000 common lines", &six, &edit_stage),
        ("the 1,000 common lines of six passes", &six, &edit_common),
    ];
    for (work, text, edit) in cases {
        let effects = [("Large.fofx".to_owned(), text.to_owned())];
        let project = Project::with(effects.iter().cloned());
        project.start();
        let ours = saves(&project, &[synced(connect(&project))], &effects, 9, edit);
        project.stop();
        compare(
            &format!("Save to client, {work}"),
            baseline_saves_in(&project, &effects, 5, edit),
            ours.median(),
            None,
        );
    }
}

fn many_clients() {
    let effects = many_effects(1000, FRAGMENT);
    let project = Project::with(effects.iter().cloned());
    project.write("fofxd.toml", "[websocket]\nenabled = true\naddress = \"127.0.0.1:0\"\n");
    let url = project.start()["websocket"].as_str().unwrap().to_owned();
    let remote = synced(Client::connect_url(url, "benchmark".into(), vec!["glsl".into()]));
    let websocket = saves(&project, &[remote], &effects[..300], 100, &edit_stage);
    let connect_all = |count| (0..count).map(|_| connect(&project)).collect::<Vec<_>>().into_iter().map(synced);
    let (one_sync, one) = timed(|| connect_all(1).collect::<Vec<_>>());
    let alone = saves(&project, &one, &effects[300..600], 100, &edit_stage);
    drop(one);
    let (fifty_sync, fifty) = timed(|| connect_all(50).collect::<Vec<_>>());
    let crowd = saves(&project, &fifty, &effects[600..], 100, &edit_stage);
    drop(fifty);
    project.stop();
    let baseline = baseline_saves_in(&project, &effects, 9, &edit_stage);
    compare("Save to client, 1,000 effects, socket", baseline, alone.median(), Some(25.0));
    compare("Save to client, 1,000 effects, WebSocket", baseline, websocket.median(), Some(25.0));
    compare("Save to the last of 50 clients, 1,000 effects", baseline, crowd.median(), Some(25.0));
    within("First sync of 1,000 effects: 1 client, 50 clients", one_sync, fifty_sync, 50.0);
}

fn branch_switch() {
    let trunk = many_effects(1000, FRAGMENT);
    let changed = || trunk.iter().step_by(2);
    let branch: Vec<_> = changed().map(|(path, text)| (path.clone(), edit_stage(text, 0))).collect();
    let back: Vec<_> = changed().cloned().collect();
    let (theirs, ours) = (Project::with(trunk.iter().cloned()), Project::with(trunk.iter().cloned()));
    time(&mut baseline_in(&theirs));
    ours.start();
    let client = synced(connect(&ours));
    for (work, effects) in [("Branch switch, 500 of 1,000", &branch), ("Switch back", &back)] {
        // As git does it.
        let check_out = |project: &Project| {
            effects.iter().for_each(|(path, text)| {
                project.remove(path);
                project.write(path, text);
            })
        };
        rest();
        let baseline = timed(|| (check_out(&theirs), time(&mut baseline_in(&theirs)))).0;
        rest();
        let started = Instant::now();
        check_out(&ours);
        let mut missing: std::collections::BTreeMap<_, _> = effects.iter().cloned().collect();
        while !missing.is_empty() {
            let Event::Effect(effect) = client.wait(PATIENCE).unwrap() else { panic!("an effect failed or went") };
            assert_eq!(effect.files.last().unwrap().content, missing.remove(&effect.path).unwrap());
        }
        let at_client = started.elapsed();
        time(&mut ours.command(&["bake"]));
        let on_disk = started.elapsed();
        compare(&format!("{work}, until a client has all"), baseline, at_client, None);
        compare(&format!("{work}, until all is on disk"), baseline, on_disk, None);
    }
    assert!(ours.outputs() == theirs.outputs(), "the two baked different files");
}

/// Questions and saves while the first bake of 4,000 effects is under way.
fn backlog() {
    let effects = many_effects(4000, FRAGMENT);
    let project = Project::with(effects.iter().cloned());
    let status = || median(41, || time(&mut project.command(&["status"])));
    rest();
    project.ok(&["start"]);
    let busy_status = status();
    // These are the last of the backlog, which goes through all folders side by side in the order of their names.
    let last: Vec<_> = effects.chunks(100).skip(1).flat_map(|folder| &folder[97..]).take(100).cloned().collect();
    let clients = [connect(&project)];
    let busy_save = saves(&project, &clients, &last[..50], 21, &edit_stage).median();
    let to_disk = |effects: &Effects| {
        let save = |(path, text): &(String, String)| {
            let (text, copy) = (edit_stage(text, 0), project.path("Baking").join(path));
            let is_written = || std::fs::read(&copy).is_ok_and(|it| it == text.as_bytes());
            let started = Instant::now();
            project.write(path, &text);
            while !is_written() {
                assert!(started.elapsed() < PATIENCE, "{path} was not written");
                std::thread::sleep(Duration::from_micros(250));
            }
            started.elapsed()
        };
        effects.iter().map(save).collect::<Samples>().median()
    };
    let busy_disk = to_disk(&last[50..61]);
    let glance: serde_json::Value = serde_json::from_str(&project.ok(&["status", "--json"]).stdout).unwrap();
    assert!(glance["effects"]["pending"].as_u64() > Some(0), "the backlog ended before the timings did");
    project.status();
    let clients = clients.map(synced);
    rest();
    let idle_save = saves(&project, &clients, &last[61..90], 21, &edit_stage).median();
    let idle_disk = to_disk(&last[90..]);
    drop(clients);
    within("`status`, 4,000 effects: idle, in a cold bake", status(), busy_status, 2.0);
    side_by_side("Save to client: idle, in a cold bake", idle_save, busy_save, "");
    side_by_side("Save to disk: idle, in a cold bake", idle_disk, busy_disk, "");
}

fn among_images() {
    let effects = many_effects(1000, FRAGMENT);
    let project = Project::with(effects.iter().cloned());
    for folder in (0..1000).map(|number| project.path(format!("Effects/{}/Art{number}", number % 10))) {
        std::fs::create_dir(&folder).unwrap();
        // Links, because making and deleting this many files takes longer than all the timings.
        std::fs::write(folder.join("0.png"), b"\x89PNG").unwrap();
        (1..100).for_each(|it| std::fs::hard_link(folder.join("0.png"), folder.join(format!("{it}.png"))).unwrap());
    }
    time(&mut project.command(&["bake"]));
    rest();
    let unchanged = || alternate(7, || time(&mut baseline_in(&project)), || time(&mut project.command(&["bake"])));
    let (baseline, ours) = unchanged();
    compare("100,000 images: nothing changed, no daemon", baseline, ours, Some(1.5));
    compare("100,000 images: `start`, until settled", baseline, timed(|| project.start()).0, None);
    let (baseline, ours) = unchanged();
    compare("100,000 images: nothing changed, daemon", baseline, ours, Some(5.0));
    let clients = [synced(connect(&project))];
    let save = saves(&project, &clients, &effects, 100, &edit_stage).median();
    let new_folder = |run: usize| {
        let (path, text) = (format!("Effects/New{run}/New.fofx"), edit_stage(&effects[0].1, 1000 + run));
        project.status();
        save_to(&project, &clients, &path, &text)
    };
    let new_folder = (0..9).map(new_folder).collect::<Samples>().median();
    project.status();
    project.stop();
    let baseline = baseline_saves_in(&project, &effects, 5, &edit_stage);
    compare("100,000 images: save to client", baseline, save, Some(25.0));
    compare("100,000 images: an effect in a new folder, to client", baseline, new_folder, None);
}

fn ten_thousand() {
    let effects = many_effects(10_000, FRAGMENT);
    let (small, project) = (Project::with(effects[..1000].iter().cloned()), Project::with(effects.iter().cloned()));
    let cold = |project: &Project| {
        rest();
        timed(|| project.start())
    };
    let thousand = cold(&small).0;
    small.stop();
    let (took, status) = cold(&project);
    assert_eq!(status["effects"]["ok"], 10_000);
    within("Cold, in the daemon: 1,000 effects, 10,000", thousand, took, 11.0);
    let pid = status["pid"].to_string();
    memory("10,000 effects: peak memory, baked", &pid);
    let (sync, client) = timed(|| synced(connect(&project)));
    figure("10,000 effects: first sync of a client", &millis(sync), "");
    memory("10,000 effects: peak memory, after a client synced", &pid);
    rest();
    let clients = [client];
    let save = saves(&project, &clients, &effects, 100, &edit_stage);
    idle(&pid);
    let path = effects[5000].0.as_str();
    let time_command = |args: &[&str], daemon: &str, target| {
        let (baseline, ours) = alternate(5, || time(&mut baseline_in(&project)), || time(&mut project.command(args)));
        compare(&format!("10,000 effects, unchanged: `{}`, {daemon}", args[0]), baseline, ours, target);
    };
    let time_commands = |daemon, target| {
        time_command(&["bake"], daemon, Some(target));
        [&["check"][..], &["why", path], &["inspect", path]].iter().for_each(|args| time_command(args, daemon, None));
    };
    figure("10,000 effects: `status`", &millis(median(21, || time(&mut project.command(&["status"])))), "");
    time_commands("daemon", 5.0);
    project.stop();
    time_commands("no daemon", 1.5);
    let baseline = baseline_saves_in(&project, &effects, 3, &edit_stage);
    compare("10,000 effects: save to client, median", baseline, save.median(), Some(25.0));
    compare("10,000 effects: save to client, 99th percentile", baseline, save.percentile(99), Some(10.0));
}

fn edit_stage(text: &str, run: usize) -> String {
    vary(text, FRAGMENT, run, false)
}

fn connect(project: &Project) -> Client {
    Client::connect(Options { project: project.root.clone(), name: "benchmark".into(), flavors: vec!["glsl".into()] })
}

fn synced(client: Client) -> Client {
    while !matches!(client.wait(PATIENCE).unwrap(), Event::Synced(_)) {}
    client
}

/// From the write until every client holds that text.
fn save_to(project: &Project, clients: &[Client], path: &str, text: &str) -> Duration {
    let is_it =
        |event| matches!(event, Event::Effect(it) if it.path == path && it.files.last().unwrap().content == text);
    let started = Instant::now();
    project.write(path, text);
    clients.iter().for_each(|client| while !is_it(client.wait(PATIENCE).unwrap()) {});
    started.elapsed()
}

type Edit<'a> = &'a dyn Fn(&str, usize) -> String;

fn saves(project: &Project, clients: &[Client], effects: &Effects, runs: usize, edit: Edit) -> Samples {
    let save = |run: usize| {
        let (path, text) = &effects[run * 7 % effects.len()];
        let took = save_to(project, clients, path, &edit(text, run));
        // A lone large effect's other flavors take longer than any fixed pause.
        if effects.len() == 1 {
            project.status();
        }
        std::thread::sleep(BETWEEN_SAVES);
        took
    };
    (0..runs).map(save).collect()
}

/// The baseline on fofxd's own output folder, which spares it a cold bake.
fn baseline_in(project: &Project) -> Command {
    baseline::command(&project.root, &project.path("Baking"), false)
}

fn baseline_saves_in(project: &Project, effects: &Effects, runs: usize, edit: Edit) -> Duration {
    time(&mut baseline_in(project));
    let save = |run: usize| {
        let (path, text) = &effects[run * 7 % effects.len()];
        std::thread::sleep(BETWEEN_SAVES);
        project.write(path, edit(text, 1000 + run));
        time(&mut baseline_in(project))
    };
    (0..runs).map(save).collect::<Samples>().median()
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let (started, result) = (Instant::now(), work());
    (started.elapsed(), result)
}

fn median(runs: usize, run: impl FnMut() -> Duration) -> Duration {
    std::iter::repeat_with(run).take(runs).collect::<Samples>().median()
}

/// Two times of fofxd's own, and how many times longer the second is.
fn side_by_side(work: &str, first: Duration, second: Duration, verdict: &str) {
    println!(
        "{work:<62} {:>10} {:>10} {:>7.2}x  {verdict}",
        millis(first),
        millis(second),
        second.div_duration_f64(first)
    );
}

fn within(work: &str, first: Duration, second: Duration, limit: f64) {
    side_by_side(work, first, second, &format!("within {limit}x: {}", verdict(second <= first.mul_f64(limit))));
}

fn figure(work: &str, value: &str, remark: &str) {
    println!("{work:<73} {value:>10}           {remark}");
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

/// The `/proc` folder of each thread of a process and of its children, by process.
fn threads(pid: &str) -> Vec<Vec<PathBuf>> {
    let tasks = Path::new("/proc").join(pid).join("task").read_dir().expect("this part needs Linux's /proc");
    let own: Vec<_> = tasks.map(|task| task.unwrap().path()).collect();
    let children: String = own.iter().flat_map(|task| std::fs::read_to_string(task.join("children"))).collect();
    children.split_whitespace().flat_map(threads).chain([own]).collect()
}

fn peak_megabytes(thread: &Path) -> u64 {
    let status = std::fs::read_to_string(thread.join("status")).unwrap();
    let value = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    value.unwrap().parse::<u64>().unwrap() * 1024 / 1_000_000
}

/// The sum of each living process's own peak, with shared pages counted in each.
fn memory(work: &str, pid: &str) {
    let peaks: Vec<u64> = threads(pid).iter().map(|it| peak_megabytes(&it[0])).collect();
    let total: u64 = peaks.iter().sum();
    let remark = format!("under 400 MB: {} (workers, daemon: {peaks:?})", verdict(total < 400));
    figure(work, &format!("{total} MB"), &remark);
}

/// The scheduler counts each thread's nanoseconds and turns on a core, which is far finer than the usual clock ticks.
fn idle(pid: &str) {
    let counter = |field: usize| -> u64 {
        let texts = threads(pid).into_iter().flatten().map(|it| std::fs::read_to_string(it.join("schedstat")).unwrap());
        texts.map(|text| text.split_whitespace().nth(field).unwrap().parse::<u64>().unwrap()).sum()
    };
    std::thread::sleep(Duration::from_secs(3));
    let before = (counter(0), counter(2));
    std::thread::sleep(Duration::from_secs(2));
    let (cpu, turns) = (Duration::from_nanos(counter(0).abs_diff(before.0)), counter(2).abs_diff(before.1));
    figure(
        "10,000 effects: CPU in 2 idle seconds",
        &millis(cpu),
        &format!("none: {} ({turns} wake-ups)", verdict(turns == 0)),
    );
}
