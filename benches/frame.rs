//! From a save to the frame that shows it, through the real daemon and the preview; and the CPU cost of a draw.

mod support;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fofx_client::{Client, Event, Options};
use fofx_preview::{Family, Follower, Preview, Settings};
use fofx_runtime::*;

use crate::support::{BETWEEN_SAVES, PATIENCE, Project, Samples, sprite_vertex};

const SAVES: usize = 60;
const SPRITES: usize = 10_000;
const FRAME_AT_60_HZ: Duration = Duration::from_nanos(16_666_667);

fn main() -> Result<()> {
    let gpu = Gpu::headless()?;
    println!("On {}. Medians, with the slowest in brackets.", gpu.device.adapter_info().name);
    for others in [0, 1000] {
        let project = Project::with((0..others).map(|index| (format!("Other{index}.fofx"), effect(index as f32))));
        project.write("Saved.fofx", effect(1.0));
        project.start();
        println!("\nSave to new frame, in a project of {}:", others + 1);
        saves(&gpu, &project)?;
    }
    draws(&gpu)
}

fn effect(gain: f32) -> String {
    let vertex = sprite_vertex("", "");
    format!(
        "[Effect]
[VertexShader]
{vertex}
[FragmentShader]
layout(set = 1, binding = 0) uniform sampler2D MainTex;
layout(set = 0, binding = 1, std140) uniform SpriteBorderBuf {{ vec4 SpriteBorder; }};
layout(location = 0) in vec4 Color;
layout(location = 1) in vec2 Uv;
layout(location = 0) out vec4 FragColor;
void main() {{
    FragColor = texture(MainTex, clamp(Uv, SpriteBorder.xy, SpriteBorder.zw)) * Color;
    FragColor.rgb *= {gain:?};
    if (FragColor.a < 0.004) discard;
}}
"
    )
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let start = Instant::now();
    work().map(|value| (start.elapsed(), value))
}

fn saves(gpu: &Gpu, project: &Project) -> Result<()> {
    let client =
        Client::connect(Options { project: project.root.clone(), name: "bench".into(), flavors: vec!["wgsl".into()] });
    let family = Family { source: "Saved.fofx".into() };
    let mut follower = Follower::new(client, Preview::new(gpu, Settings::default(), &[])?, family);
    let next = |follower: &Follower| follower.client.wait(PATIENCE).context("the feed fell silent");
    let frame = |follower: &mut Follower| -> Result<()> { Ok(follower.preview.draw().and_then(|_| gpu.finish())?) };
    loop {
        match next(&follower)? {
            Event::Synced(_) => break,
            event => _ = follower.handle(event),
        }
    }
    project.status();

    let mut picture = follower.preview.picture()?;
    let mut rows = Vec::new();
    for save in 0..SAVES {
        // No cache, the driver's on disk included, has seen this text.
        let text = effect(1.0 + (save % 2) as f32 + fastrand::f32() / 2.0);
        std::thread::sleep(BETWEEN_SAVES);
        let (feed, event) = timed(|| {
            project.write("Saved.fofx", text);
            next(&follower)
        })?;
        let (swap, is_shown) = timed(|| Ok(follower.handle(event)))?;
        let (first, ()) = timed(|| frame(&mut follower))?;
        let (steady, ()) = timed(|| frame(&mut follower))?;
        let before = std::mem::replace(&mut picture, follower.preview.picture()?);
        ensure!(is_shown && before != picture, "the save did not reach the frame: {:?}", follower.problems());
        rows.push([feed, swap, steady, feed + swap + steady, first.saturating_sub(steady), feed + swap + first]);
    }
    let labels = [
        "save until the client holds the wgsl",
        "swap, with the new pipeline",
        "drawing one frame",
        "those three together",
        "the driver's compile in the first draw",
        "save to finished frame",
    ];
    for (column, label) in labels.into_iter().enumerate() {
        let times: Samples = rows.iter().map(|row| row[column]).collect();
        let (median, slowest) = (times.median(), times.percentile(100));
        let frames = median.div_duration_f64(FRAME_AT_60_HZ);
        println!("  {label:<40}{median:>10.2?} ({slowest:.2?}), {frames:.2} of a 60 Hz frame");
    }
    Ok(())
}

fn draws(gpu: &Gpu) -> Result<()> {
    let project = Project::with([("Sprite.fofx", effect(2.0))]);
    project.ok(&["bake", "--flavors", "wgsl"]);
    let mut runtime = Runtime::new(gpu, Config::default(), Folders(vec![project.path("Baking")]));
    let sprite = runtime.load_effect(Usage::QuadSprite, "Sprite.fofx")?;
    let target = Target::new(gpu, [128, 128], TargetFormat::default())?;
    let image = || Texture::from_rgba(gpu, [1, 1], &[255; 4], Filter::Linear);
    let (mut renderer, images) = (Renderer::new(gpu), [image()?, image()?]);

    println!("\nCPU time for each of {SPRITES} sprites:");
    for (label, blocks, textures) in
        [("alike", 1, 1), ("each with its own block", SPRITES, 1), ("own block and texture", SPRITES, 2)]
    {
        let mut frame = || -> Result<[Duration; 2]> {
            let (record, ()) = timed(|| {
                let mut canvas = renderer.begin(&target, Some([0.0; 4]));
                (0..SPRITES).try_for_each(|index| {
                    let (x, y) = ((index % 128) as f32, (index / 128) as f32);
                    let corners = Vertex2D::quad([x, y, x + 1.0, y + 1.0], [0.0; 4], [255; 4]);
                    let border = [0.0, 0.0, 1.0, (index % blocks) as f32];
                    let draw = Draw {
                        textures: &[("MainTex", &images[index % textures])],
                        blocks: &[("SpriteBorderBuf", bytemuck::bytes_of(&border))],
                        ..Draw::new(Geometry::new(&corners, &QUAD_INDICES))
                    };
                    Ok(canvas.draw(runtime.effect(sprite), &draw)?)
                })
            })?;
            let (submit, _) = timed(|| Ok(renderer.submit()?))?;
            gpu.finish()?;
            Ok([record, submit].map(|time| time / SPRITES as u32))
        };
        let frames = (0..21).map(|_| frame()).collect::<Result<Vec<_>>>()?;
        let [record, submit] =
            [0, 1].map(|column| Samples::from_iter(frames.iter().map(|frame| frame[column])).median());
        println!("  {label:<40}{record:>10.0?} to record, {submit:.0?} to submit");
    }
    Ok(())
}
