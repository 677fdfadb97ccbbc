//! Runs that are the same at any length: edits for the memory's sake, and kills.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use fofx_proto::server_message::Kind;

use super::process::{Background, Process};
use super::{Wire, numbered, size_of};
use crate::support::{Project, effect, wait_for};

const EFFECTS: u32 = 20;
/// Cycles overlap, because a removal is held back for a moment in case it is a save.
const CYCLES_AT_ONCE: u32 = 50;

#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub daemon_kb: u64,
    pub workers_kb: u64,
    pub open_files: usize,
    pub store_bytes: u64,
    pub log_bytes: u64,
}

impl Footprint {
    /// How much memory grew since `earlier`, in percent: the daemon's, and the workers'.
    pub fn growth_since(self, earlier: Footprint) -> [f64; 2] {
        [(self.daemon_kb, earlier.daemon_kb), (self.workers_kb, earlier.workers_kb)]
            .map(|(now, before)| (now as f64 / before as f64 - 1.0) * 100.0)
    }
}

/// A daemon with a client, and an author who never repeats anything.
pub struct Workday {
    wire: Wire,
    pub project: Project,
    daemon: Process,
    serial: u32,
}

impl Workday {
    pub fn begin(config: &str) -> Workday {
        let project = numbered(EFFECTS);
        project.write("fofxd.toml", config);
        project.start();
        Workday { wire: Wire::subscribe(&project), daemon: Process::daemon_of(&project), project, serial: EFFECTS }
    }

    /// Each edit is compiled and received before the next. One in ten is preceded by a broken save.
    pub fn edit(&mut self, count: u32) {
        for _ in 0..count {
            self.serial += 1;
            let (path, text) = (format!("E{}.fofx", self.serial % EFFECTS), effect(self.serial));
            if self.serial.is_multiple_of(10) {
                self.project.write(&path, text.replace("MainTex,", &format!("Missing{},", self.serial)));
                while !matches!(self.wire.next(), Kind::Failed(_)) {}
            }
            self.project.write(&path, &text);
            self.wire.until_holding(&text);
        }
    }

    /// Creates effects with new names, texts and folders, and deletes them once they are baked.
    pub fn create_and_delete(&mut self, count: u32) {
        for _ in 0..count.div_ceil(CYCLES_AT_ONCE) {
            let folder = format!("New{}", self.serial);
            for _ in 0..CYCLES_AT_ONCE {
                self.serial += 1;
                self.project.write(format!("{folder}/N{}.fofx", self.serial), effect(self.serial));
                self.wire.until_holding(&effect(self.serial));
            }
            self.project.status();
            self.project.remove(&folder);
            (0..CYCLES_AT_ONCE).for_each(|_| while !matches!(self.wire.next(), Kind::Removed(_)) {});
        }
    }

    pub fn footprint(&self) -> Footprint {
        // Workers beyond the resident two leave after a while.
        wait_for("the extra workers to leave", || self.project.status()["workers"].as_u64() <= Some(2));
        let log_size = |name| self.project.path(".fofxd").join(name).metadata().map_or(0, |it| it.len());
        Footprint {
            daemon_kb: self.daemon.resident_kb(),
            workers_kb: self.daemon.children().into_iter().map(Process::resident_kb).max().unwrap(),
            open_files: self.daemon.open_files(),
            store_bytes: size_of(&self.project.path(".fofxd/store")),
            log_bytes: log_size("daemon.log") + log_size("daemon.log.old"),
        }
    }
}

/// Kills a daemon or a bake `count` times, at a random moment of its work. After each kill every output must be whole and
/// every worker must end; a bake must then give exactly the clean outputs. Returns how many kills interrupted work.
pub fn survive_kills(count: u32, seed: u64) -> u32 {
    const VERSIONS: u32 = 24;
    let reference = numbered(VERSIONS);
    let started = Instant::now();
    reference.ok(&["bake"]);
    let (mut span, versions) = (started.elapsed(), reference.outputs());
    let files_of = |version: u32, name: u32| {
        let prefix = format!("E{version}.");
        let files = versions.iter().filter_map(move |(file, bytes)| Some((file.strip_prefix(&prefix)?, bytes)));
        files.map(move |(suffix, bytes)| (format!("E{name}.{suffix}"), bytes.clone()))
    };

    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(seed));
    let (mut sources, mut interrupted) = (BTreeMap::new(), 0);
    for round in 0..count {
        for name in 0..12 {
            if random.u8(..6) == 0 && sources.remove(&name).is_some() {
                project.remove(format!("E{name}.fofx"));
            } else {
                sources.insert(name, random.u32(..VERSIONS));
                project.write(format!("E{name}.fofx"), effect(sources[&name]));
            }
        }
        if random.u8(..4) == 0 && project.path(".fofxd/store").exists() {
            project.remove(".fofxd/store");
        }
        let victim = Background::spawn(&mut project.command(&[if random.bool() { "run" } else { "bake" }]));
        std::thread::sleep(span.mul_f64(random.f64()));
        Process::of(&victim.0).kill();

        let expected: BTreeMap<_, _> = sources.iter().flat_map(|(name, version)| files_of(*version, *name)).collect();
        let left = project.outputs();
        for (file, bytes) in left.iter().filter(|(file, _)| !file.starts_with('.')) {
            assert!(versions.values().any(|whole| whole == bytes), "seed {seed}, kill {round}: {file} is torn");
        }
        // This keeps the kills within the work, on a machine of any speed.
        interrupted += u32::from(left != expected);
        span = span.mul_f64(if left != expected { 1.1 } else { 0.7 }).max(Duration::from_millis(2));
        if random.bool() || round + 1 == count {
            project.ok(&["bake"]);
            let outputs = project.outputs();
            let differs = |file: &&String| outputs.get(*file) != expected.get(*file);
            let wrong: Vec<_> = outputs.keys().chain(expected.keys()).filter(differs).collect();
            assert!(wrong.is_empty(), "seed {seed}, kill {round}: {wrong:?} differ from a clean bake");
        }
    }
    interrupted
}
