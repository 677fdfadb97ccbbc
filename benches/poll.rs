//! What a game pays for hot reload, through the C API: an idle poll, and the time from a save until it holds the bytes.

mod support;

use std::hint::black_box;
use std::time::{Duration, Instant};

use support::*;

use self::c::Game;

const POLLS: u32 = 1_000_000;

fn main() {
    baseline::run_if_asked();
    if is_selected("idle") {
        idle_poll();
    }
    if is_selected("save") {
        save_to_client(&stock_effects());
        save_to_client(&many_effects(1000, "[FragmentShader"));
    }
}

fn idle_poll() {
    let project = Project::with(stock_effects());
    let game = Game::synced(&project);
    let batch = || {
        let started = Instant::now();
        (0..POLLS).for_each(|_| assert!(!black_box(&game).poll()));
        started.elapsed()
    };
    let nanoseconds = (0..21).map(|_| batch()).collect::<Samples>().median().as_secs_f64() * 1e9 / f64::from(POLLS);
    println!("Idle poll, in a loop: {nanoseconds:.1} ns  target 1000 ns: {}", verdict(nanoseconds));

    // A game polls once a frame, after other work has had the caches.
    let mut frame_work = vec![0_u8; 8 << 20];
    let mut after_a_frame = || {
        black_box(&mut frame_work).iter_mut().for_each(|byte| *byte = byte.wrapping_add(1));
        let started = Instant::now();
        assert!(!game.poll());
        started.elapsed()
    };
    let nanoseconds = (0..501).map(|_| after_a_frame()).collect::<Samples>().median().as_secs_f64() * 1e9;
    println!(
        "Idle poll, after 8 MB of other work, with the clock: {nanoseconds:.0} ns  target 1000 ns: {}",
        verdict(nanoseconds)
    );
}

fn verdict(nanoseconds: f64) -> &'static str {
    if nanoseconds < 1000.0 { "met" } else { "MISSED" }
}

fn save_to_client(effects: &[(String, String)]) {
    let project = Project::with(effects.iter().cloned());
    let game = Game::synced(&project);
    std::thread::sleep(Duration::from_secs(1));
    compare_saves("C client", &project, effects, |path, text| {
        game.wait_for(c::EFFECT);
        let (source, shader) = (game.file(path), game.file(&format!("{path}-1-frag-glsl")));
        assert!(source == text.as_bytes() && shader.starts_with(b"#version"));
    });
}

/// The library's exported symbols, as `fofx_client.h` declares them.
mod c {
    #![allow(unsafe_code)]

    use std::ffi::{CString, c_char, c_int, c_void};

    use fofx_client as _;

    use crate::support::{PATIENCE, Project};

    pub const EFFECT: c_int = 3;
    const SYNCED: c_int = 6;

    // An event starts with its kind.
    unsafe extern "C" {
        fn fofx_connect(location: *const c_char, name: *const c_char, flavors: *const c_char) -> *mut c_void;
        fn fofx_poll(client: *mut c_void) -> *const c_int;
        fn fofx_wait(client: *mut c_void, milliseconds: u32) -> *const c_int;
        fn fofx_find_file(client: *const c_void, name: *const u8, name_size: usize, size: *mut usize) -> *const u8;
        fn fofx_close(client: *mut c_void);
    }

    pub struct Game(*mut c_void);

    impl Game {
        pub fn synced(project: &Project) -> Game {
            project.start();
            let location = CString::new(project.root.to_str().unwrap()).unwrap();
            // SAFETY: all three are C strings.
            let game = Game(unsafe { fofx_connect(location.as_ptr(), c"benchmark".as_ptr(), c"glsl".as_ptr()) });
            game.wait_for(SYNCED);
            game
        }

        pub fn poll(&self) -> bool {
            // SAFETY: the client is open, and `Game` stays on one thread.
            !unsafe { fofx_poll(self.0) }.is_null()
        }

        pub fn wait_for(&self, kind: c_int) {
            // SAFETY: as in `poll`; the event is read before the next call.
            while *unsafe { fofx_wait(self.0, PATIENCE.as_millis() as u32).as_ref() }.expect("no event came") != kind {}
        }

        pub fn file(&self, name: &str) -> Vec<u8> {
            let mut size = 0;
            // SAFETY: as in `poll`; the bytes are copied before the next call.
            unsafe {
                let content = fofx_find_file(self.0, name.as_ptr(), name.len(), &mut size);
                assert!(!content.is_null(), "{name} is not in the feed");
                std::slice::from_raw_parts(content, size).to_vec()
            }
        }
    }

    impl Drop for Game {
        fn drop(&mut self) {
            // SAFETY: the client is open, and is not used again.
            unsafe { fofx_close(self.0) }
        }
    }
}
