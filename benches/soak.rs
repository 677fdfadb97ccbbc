//! The long runs behind `docs/reliability.md`: `cargo bench --bench soak [-- memory|kills|fuzz|limits]`.
//!
//! Only `limits` times anything, so other work may run beside the rest.

#[path = "../tests/robustness/harness/mod.rs"]
mod harness;
mod support;

use std::time::{Duration, Instant};

use fofx_proto::server_message::Kind;
use harness::Wire;
use support::{BETWEEN_SAVES, Samples, effect, is_selected, millis};

const FUZZ_TIME: Duration = Duration::from_secs(30);

fn main() {
    let seed = std::env::var("SEED").map_or_else(|_| fastrand::u64(..1 << 32), |seed| seed.parse().unwrap());
    println!("SEED={seed}");
    if is_selected("limits") {
        limits();
    }
    #[cfg(target_os = "linux")]
    {
        if is_selected("memory") {
            memory();
        }
        if is_selected("kills") {
            const KILLS: u32 = 2000;
            let interrupted = harness::endurance::survive_kills(KILLS, seed);
            println!("{KILLS} kills survived, {interrupted} of them in the middle of work");
        }
    }
    for (name, target) in harness::fuzz::TARGETS.iter().filter(|(name, _)| is_selected(&format!("fuzz {name}"))) {
        let (mut step, mut random) = (target(), fastrand::Rng::with_seed(seed));
        let (started, mut inputs) = (Instant::now(), 0);
        while started.elapsed() < FUZZ_TIME {
            inputs += step(&mut random);
        }
        println!("fuzz {name:<32} {inputs:>9} inputs in {} s", FUZZ_TIME.as_secs());
    }
}

/// How soon bad input is refused, and what an endless compile costs the edits beside it.
fn limits() {
    let project = harness::numbered(20);
    project.start();
    let mut wire = Wire::subscribe(&project);
    for (what, text) in [
        ("a file of 2 MiB", " ".repeat(2 << 20)),
        (
            "1 MiB of unknown keys",
            format!("[Effect]\n{}", (0..80_000).map(|n| format!("K{n} = 1\n")).collect::<String>()),
        ),
        ("1 MiB of repeated sections", "[VertexShader]\n".repeat(69_000)),
        ("1 MiB on one line", format!("[Effect]\nBlendFunc = {}", "Ж ".repeat(340_000))),
    ] {
        let started = Instant::now();
        project.write("Bad.fofx", text);
        while !matches!(wire.next(), Kind::Failed(_)) {}
        println!("{what:<40} refused in {}", millis(started.elapsed()));
    }
    for (round, beside) in (1..).zip(["alone", "beside an endless compile"]) {
        let save = |number: u32| {
            std::thread::sleep(BETWEEN_SAVES);
            let (text, started) = (effect(round * 1000 + number), Instant::now());
            project.write("E0.fofx", &text);
            wire.until_holding(&text);
            started.elapsed()
        };
        let saves: Samples = (0..200).map(save).collect();
        println!(
            "a save {beside:<33} median {}, 99th percentile {}",
            millis(saves.median()),
            millis(saves.percentile(99))
        );
        project.write("Bad.fofx", harness::endless_effect(0));
    }
}

#[cfg(target_os = "linux")]
fn memory() {
    let mut day = harness::endurance::Workday::begin("");
    day.edit(1000);
    let early = day.footprint();
    let print = |edits: u32, cycles: u32, now: harness::endurance::Footprint| {
        let ([daemon, worker], megabytes) = (now.growth_since(early), |kb: u64| kb as f64 / 1024.0);
        println!(
            "{edits:>6} edits {cycles:>5} cycles: daemon {:.1} MB ({daemon:+.0}%), largest worker {:.1} MB ({worker:+.0}%), \
             {} open files, store {:.0} MB, logs {:.1} MB",
            megabytes(now.daemon_kb),
            megabytes(now.workers_kb),
            now.open_files,
            megabytes(now.store_bytes >> 10),
            megabytes(now.log_bytes >> 10),
        );
    };
    print(1000, 0, early);
    for part in 1..=10 {
        day.edit(if part == 1 { 4000 } else { 5000 });
        day.create_and_delete(500);
        print(part * 5000, part * 500, day.footprint());
    }
    day.project.assert_outputs_are_clean();
    let is_flat = day.footprint().growth_since(early).iter().all(|percent| *percent <= 20.0);
    assert!(is_flat, "memory grew by more than 20%");
}
