//! Post stacks and definitions against what they replace. Name `save`, `fused` or `sprites` to run one part.

mod support;

use std::time::{Duration, Instant};

use fofx_client::Event;
use fofx_runtime::definition::{Material, MaterialDraw};
use fofx_runtime::post::{PostFrame, PostStack};
use fofx_runtime::*;
use support::*;

const SAVES: usize = 200;
const FRAMES: usize = 21;
const SPRITES: usize = 10_000;
const FLAT: TargetFormat = TargetFormat { color: wgpu::TextureFormat::Rgba8Unorm, depth: None };

fn main() {
    println!("{:<62} {:>10} {:>10}", "", "without", "with");
    if is_selected("save") {
        save_to_client(0);
        save_to_client(500);
    }
    if is_selected("fused") {
        fused_against_separate();
    }
    if is_selected("sprites") {
        instanced_against_separate();
    }
}

/// Runs the two in turn, so that a change in the machine's speed falls on both, and returns their medians.
fn medians(runs: usize, mut run: impl FnMut(usize, bool) -> Duration) -> [Duration; 2] {
    let (first, second): (Vec<_>, Vec<_>) = (0..runs).map(|number| (run(number, false), run(number, true))).unzip();
    [first, second].map(|samples| Samples::from_iter(samples).median())
}

/// The example's stack, with its variant and debug views, against its generated text kept by hand.
fn save_to_client(other_stacks: usize) {
    let chunk = include_str!("../examples/post/Rain.fochunk");
    let project =
        Project::with([("Night.fopost", include_str!("../examples/post/Night.fopost")), ("Rain.fochunk", chunk)]);
    for number in 0..other_stacks {
        project.write(
            format!("Others/S{number}.fopost"),
            format!("[Stack]\nEffects = grading\n[grading]\nTint = 0.{number}"),
        );
    }
    project.start();
    let plain = project.text("Night.fofx").split_once('\n').unwrap().1.to_owned();
    project.write("Plain.fofx", &plain);
    project.status();
    let client = synced_client(&project);
    let [by_hand, generated] = medians(SAVES, |number, is_chunk| {
        let (file, text, effect) =
            if is_chunk { ("Rain.fochunk", chunk, "Night.fofx") } else { ("Plain.fofx", &*plain, "Plain.fofx") };
        let constant = format!("{}.{}5", 300 + number, u8::from(is_chunk));
        let text = text.replace("240.0", &constant);
        std::thread::sleep(BETWEEN_SAVES * 2);
        let started = Instant::now();
        std::fs::write(project.path(file), text).unwrap();
        loop {
            if let Event::Effect(arrived) = client.wait(PATIENCE).unwrap()
                && arrived.path == effect
            {
                let took = started.elapsed();
                assert!(String::from_utf8_lossy(&arrived.files.last().unwrap().content).contains(&constant));
                return took;
            }
        }
    });
    compare(&format!("Save to client: effect, chunk ({} stacks)", other_stacks + 1), by_hand, generated, Some(0.5));
}

const EFFECTS: [(&str, &str); 5] = [
    ("cas", ""),
    ("colorEnhance", "Shadows = 0.5\nVibrance = 0.3"),
    ("grading", "Saturation = 0.8\nTint = 1 0.9 0.8"),
    ("vignette", ""),
    ("grain", ""),
];

/// Each separate pass is a stack of one chunk, and they hand on 8-bit targets, as the engine's offscreen surfaces would.
fn fused_against_separate() {
    let stack = |effects: &[(&str, &str)]| {
        let ids: Vec<&str> = effects.iter().map(|(id, _)| *id).collect();
        let values: String = effects.iter().map(|(id, values)| format!("[{id}]\n{values}\n")).collect();
        format!("[Stack]\nTarget = Runtime\nScene = Gamma\nEffects = {}\n{values}", ids.join(" "))
    };
    let project = Project::with(EFFECTS.map(|effect| (format!("{}.fopost", effect.0), stack(&[effect]))));
    project.write("Fused.fopost", stack(&EFFECTS));
    project.ok(&["bake", "--deny-warnings"]);
    let (gpu, folder) = (Gpu::headless().unwrap(), Folders(vec![project.path("BakingRuntime")]));
    let load = |name: &str| PostStack::load(&gpu, &folder, &format!("{name}.fofx")).unwrap();
    let mut chains = [EFFECTS.map(|(id, _)| load(id)).into(), vec![load("Fused")]];

    let size = [1920, 1080];
    let pixels: Vec<u8> = (0..size[0] * size[1] * 4).map(|at| (at * 7 % 251) as u8).collect();
    let scene = Target { color: Texture::from_rgba(&gpu, size, &pixels, Filter::Linear).unwrap(), depth: None };
    let targets = [(); 2].map(|()| Target::new(&gpu, size, FLAT).unwrap());
    let mut renderer = Renderer::new(&gpu);
    let [separate, fused] = medians(FRAMES, |_, is_fused| {
        let started = Instant::now();
        let mut source = &scene;
        for (stack, target) in chains[usize::from(is_fused)].iter_mut().zip(targets.iter().cycle()) {
            stack.draw(&mut renderer, source, target, &PostFrame::default()).unwrap();
            source = target;
        }
        renderer.submit().unwrap();
        gpu.finish().unwrap();
        started.elapsed()
    });
    compare("Five effects at 1920x1080: five passes, one", separate, fused, Some(2.0));
}

/// The CPU's time from the first draw until the frame is submitted. Both go through the same call.
fn instanced_against_separate() {
    let project = Project::with([
        ("Sprite.fodef", include_str!("../tests/authoring/fixtures/Sprite.fodef")),
        ("Tinted.foimpl", include_str!("../tests/authoring/fixtures/Tinted.foimpl")),
    ]);
    project.ok(&["bake", "--flavors", "wgsl"]);
    let (gpu, size) = (Gpu::headless().unwrap(), [1024, 1024]);
    let material =
        Material::load(&gpu, &Folders(vec![project.path("BakingRuntime")]), "Sprite_Red.runtime.fofx", FLAT).unwrap();
    let (mut frame, mut instance) = (material.group("Frame").unwrap(), material.group("Instance").unwrap());
    frame.set("ViewProj", &pixel_projection(size, 1.0).to_cols_array()).unwrap();
    let quad =
        Mesh::new(&gpu, &Vertex2D::quad([0.0, 0.0, 8.0, 8.0], [0.0, 0.0, 1.0, 1.0], [255; 4]), &QUAD_INDICES).unwrap();
    let (target, mut renderer) = (Target::new(&gpu, size, FLAT).unwrap(), Renderer::new(&gpu));
    let mut calls = [0; 2];
    let [separate, instanced] = medians(FRAMES, |_, instancing| {
        let started = Instant::now();
        let mut canvas = renderer.begin(&target, Some([0.0; 4]));
        for sprite in 0..SPRITES {
            instance.set("Offset", &[(sprite % 100 * 10) as f32, (sprite / 100 * 10) as f32]).unwrap();
            instance.set("Strength", &[sprite as f32 / SPRITES as f32]).unwrap();
            let groups = [&frame, &instance];
            canvas
                .draw_material(&material, &MaterialDraw { instancing, ..MaterialDraw::new(quad.whole(), &groups) })
                .unwrap();
        }
        calls[usize::from(instancing)] = renderer.submit().unwrap().draw_calls;
        let took = started.elapsed();
        gpu.finish().unwrap();
        took
    });
    compare(
        &format!("Submit {SPRITES} sprites: {} draw calls, {}", calls[0], calls[1]),
        separate,
        instanced,
        Some(5.0),
    );
}
