//! Projects to time, and the arithmetic of timings.
#![allow(dead_code, reason = "each benchmark uses its own part of this")]

pub mod baseline;
mod rival;
#[path = "../../tests/support/mod.rs"]
mod test_support;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use fofx_client::{Client, Event, Options};
#[allow(unused_imports, reason = "each benchmark uses its own part of this")]
pub use test_support::*;

pub use self::rival::Rival;

/// Long enough for the daemon to finish the other flavors and fall idle, as it is when a person saves.
pub const BETWEEN_SAVES: Duration = Duration::from_millis(25);

/// Whether the command line names this part of a benchmark, or names none.
pub fn is_selected(part: &str) -> bool {
    let filters: Vec<String> = std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    filters.is_empty() || filters.iter().any(|filter| part.contains(filter))
}

/// The engine's 29 stock effects if the conformance folder is there, else the example's.
pub fn stock_effects() -> Vec<(String, String)> {
    let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/basic");
    let folder = find_conformance().map(|folder| folder.join("corpus/engine")).unwrap_or_else(|| {
        eprintln!("note: without the conformance folder, the example's effects stand in for the stock ones");
        examples
    });
    let files =
        files_under(&folder).into_iter().filter(|(name, _)| name.ends_with(".fofx") && !name.starts_with("Baking"));
    files.map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap())).collect()
}

/// `text` with code that is particular to `number` in the first stage under a section that starts with `section`, or in all.
pub fn vary(text: &str, section: &str, number: usize, in_all: bool) -> String {
    let (mut varied, mut is_inside, mut is_done) = (String::new(), false, false);
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        varied += &format!("{line}\n");
        is_inside = if line.starts_with('[') { line.starts_with(section) } else { is_inside };
        if is_inside && line.starts_with("void main") && (in_all || !is_done) {
            varied += &format!(
                "{}\n    float Variation{} = {number}.0;\n",
                lines.next().unwrap(),
                if in_all { "" } else { "Saved" }
            );
            is_done = true;
        }
    }
    assert!(is_done, "no {section} stage was varied");
    varied
}

/// The stock effects over and over, in folders of 100, with the stages under `section` made different.
pub fn many_effects(count: usize, section: &str) -> Vec<(String, String)> {
    let stock = stock_effects();
    (0..count)
        .map(|number| {
            (
                format!("Effects/{}/E{number}.fofx", number / 100),
                vary(&stock[number % stock.len()].1, section, number, true),
            )
        })
        .collect()
}

/// How long a command takes, which must succeed.
pub fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?}: {status}");
    started.elapsed()
}

/// Lets the disk finish what earlier work left it.
pub fn rest() {
    #[cfg(unix)]
    rustix::fs::sync();
}

/// As [`time`], after a [`rest`].
pub fn time_from_rest(command: &mut Command) -> Duration {
    rest();
    time(command)
}

/// A client of the project's running daemon that has the current state in `glsl`, once the daemon has come to rest.
pub fn synced_client(project: &Project) -> Client {
    let client = Client::connect(Options {
        project: project.root.clone(),
        name: "benchmark".into(),
        flavors: vec!["glsl".into()],
    });
    while !matches!(client.wait(PATIENCE).unwrap(), Event::Synced(_)) {}
    std::thread::sleep(Duration::from_secs(1));
    client
}

/// Times saves of one fragment stage in `project` against the rivals, which take turns with it so that a drift of the
/// machine hits all. `receive` returns once it holds that text at that path.
pub fn compare_saves(client: &str, project: &Project, effects: &[(String, String)], receive: impl Fn(&str, &str)) {
    const ROUNDS: usize = 6;
    const REBAKES_PER_ROUND: usize = 5;
    const SAVES_PER_ROUND: usize = 50;
    let edited = |run: usize| {
        let (path, text) = &effects[run * 7 % effects.len()];
        let text = vary(text, "[FragmentShader", run, false);
        std::thread::sleep(BETWEEN_SAVES);
        (path, text)
    };
    let (rivals, theirs) = (Rival::all(), Project::with(effects.iter().cloned()));
    rivals.iter().for_each(|rival| _ = time(&mut rival.command(&theirs)));
    rest();
    let (mut rebakes, mut saves) = (vec![Vec::new(); rivals.len()], Vec::new());
    for round in 0..ROUNDS {
        for (times, rival) in rebakes.iter_mut().zip(&rivals) {
            // It first catches up with the edits of the other. Then come several in a row, which is its best case: a
            // process that follows another gets its memory sooner.
            time(&mut rival.command(&theirs));
            for run in round * REBAKES_PER_ROUND..(round + 1) * REBAKES_PER_ROUND {
                let (path, text) = edited(run);
                theirs.write(path, text);
                times.push(time(&mut rival.command(&theirs)));
            }
        }
        for run in round * SAVES_PER_ROUND..(round + 1) * SAVES_PER_ROUND {
            let (path, text) = edited(run);
            let started = Instant::now();
            std::fs::write(project.path(path), &text).unwrap();
            receive(path, &text);
            saves.push(started.elapsed());
        }
    }
    let (ours, work) = (Samples::from_iter(saves), format!("Save to {client}, {} effects", effects.len()));
    for (rival, times) in rivals.iter().zip(rebakes) {
        let theirs = Samples::from_iter(times).median();
        compare(&format!("{work}, median ({})", rival.name()), theirs, ours.median(), Some(25.0));
        compare(&format!("{work}, p99 ({})", rival.name()), theirs, ours.percentile(99), Some(10.0));
    }
}

/// Sorted.
pub struct Samples(Vec<Duration>);

impl FromIterator<Duration> for Samples {
    fn from_iter<I: IntoIterator<Item = Duration>>(samples: I) -> Samples {
        let mut samples: Vec<Duration> = samples.into_iter().collect();
        samples.sort();
        Samples(samples)
    }
}

impl Samples {
    /// By nearest rank.
    pub fn percentile(&self, percent: usize) -> Duration {
        self.0[(self.0.len() * percent).div_ceil(100).max(1) - 1]
    }

    pub fn median(&self) -> Duration {
        self.percentile(50)
    }
}

pub fn millis(duration: Duration) -> String {
    format!("{:.*} ms", if duration < Duration::from_millis(20) { 2 } else { 0 }, duration.as_secs_f64() * 1e3)
}

/// Prints one line: both times, how many times faster ours is, and whether that meets the target.
pub fn compare(work: &str, baseline: Duration, ours: Duration, target: Option<f64>) {
    let ratio = baseline.as_secs_f64() / ours.as_secs_f64();
    let verdict = target.map(|target| format!("target {target}x: {}", if ratio >= target { "met" } else { "MISSED" }));
    println!("{work:<62} {:>10} {:>10} {ratio:>7.2}x  {}", millis(baseline), millis(ours), verdict.unwrap_or_default());
}

/// The median of each of `parties`, which take turns so that a drift of the machine hits all. `time` gets the party's number
/// and the run's.
fn take_turns(parties: usize, runs: usize, time: impl Fn(usize, usize) -> Duration) -> Vec<Duration> {
    let turns: Vec<Vec<_>> = (0..runs).map(|run| (0..parties).map(|party| time(party, run)).collect()).collect();
    (0..parties).map(|party| turns.iter().map(|turn| turn[party]).collect::<Samples>().median()).collect()
}

/// The medians of the two.
pub fn alternate(runs: usize, baseline: impl Fn() -> Duration, ours: impl Fn() -> Duration) -> (Duration, Duration) {
    let medians = take_turns(2, runs, |party, _| if party == 0 { baseline() } else { ours() });
    (medians[0], medians[1])
}

/// Prints how the median of `ours` compares with that of each rival. All take turns, and are told the run's number.
pub fn race(
    work: &str,
    (runs, target): (usize, f64),
    rivals: &[Rival],
    theirs: impl Fn(&Rival, usize) -> Duration,
    ours: impl Fn(usize) -> Duration,
) {
    let time = |party: usize, run| rivals.get(party).map_or_else(|| ours(run), |rival| theirs(rival, run));
    let medians = take_turns(rivals.len() + 1, runs, time);
    for (rival, theirs) in rivals.iter().zip(&medians) {
        compare(&format!("{work} ({})", rival.name()), *theirs, medians[rivals.len()], Some(target));
    }
}

/// Times a first bake of `effects`, and checks that all write the same files.
pub fn cold(work: &str, effects: &[(String, String)], (runs, target): (usize, f64), rivals: &[Rival]) {
    // Each run has a project of its own, and all are deleted at the end: a deletion slows the file system for a while.
    let projects: Vec<_> = (0..runs).map(|_| Project::with(effects.iter().cloned())).collect();
    race(
        work,
        (runs, target),
        rivals,
        |rival, run| time_from_rest(&mut rival.command(&projects[run])),
        |run| time_from_rest(&mut projects[run].command(&["bake"])),
    );
    for rival in rivals {
        assert!(projects[0].outputs() == files_under(&rival.out(&projects[0])), "the {} differs", rival.name());
    }
}
