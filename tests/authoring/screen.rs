//! Draws what the real binary baked, on the real driver.

use std::sync::LazyLock;
use std::time::Duration;

use fofx_runtime::glam::{Vec2, Vec3, Vec4, Vec4Swizzles, vec4};
use fofx_runtime::post::{FLOAT_COLOR, PostFrame, PostStack};
use fofx_runtime::*;

use crate::formulas::Image;
use crate::support::Project;

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::headless().unwrap_or_else(|error| panic!("{error}")));

pub const SIZE: [u32; 2] = [96, 64];
pub const FLAT: TargetFormat = TargetFormat { color: wgpu::TextureFormat::Rgba8Unorm, depth: None };
const WHOLE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];

/// Waves of colour with a hard edge and a varying alpha, in steps of 1/255.
pub fn scene() -> Image {
    Image::new(SIZE, |uv| {
        let wave = |x: f32| 0.5 + 0.5 * x.sin();
        let color = vec4(wave(uv.x * 9.0), wave(uv.y * 13.0 + uv.x * 5.0), uv.x * uv.y, 0.25 + uv.y / 2.0);
        (if uv.x > 0.8 { color * 0.4 } else { color } * 255.0).round() / 255.0
    })
}

/// Linear light up to almost 4, in steps that a half float holds exactly.
pub fn bright_scene() -> Image {
    Image { size: SIZE, texels: scene().texels.iter().map(|texel| (texel.powf(3.0) * 255.0).round() / 64.0).collect() }
}

pub fn upload(image: &Image) -> Texture {
    let bytes: Vec<u8> =
        image.texels.iter().flat_map(|texel| texel.to_array().map(|it| (it * 255.0).round() as u8)).collect();
    Texture::from_rgba(&GPU, image.size, &bytes, Filter::Linear).unwrap()
}

pub fn upload_float(image: &Image) -> Target {
    let half = |number: f32| if number == 0.0 { 0 } else { ((number.to_bits() >> 13) - (112 << 10)) as u16 };
    let bytes: Vec<u8> = image.texels.iter().flat_map(Vec4::to_array).flat_map(|it| half(it).to_le_bytes()).collect();
    let color = Texture::new(&GPU, image.size, FLOAT_COLOR, Filter::Linear).unwrap();
    color.write(&GPU, &bytes).unwrap();
    Target { color, depth: None }
}

pub fn read(target: &Target) -> Image {
    let bytes = target.color.read(&GPU).unwrap();
    let texels = bytes.as_chunks::<4>().0.iter().map(|texel| Vec4::from(texel.map(f32::from)) / 255.0);
    Image { size: target.color.size(), texels: texels.collect() }
}

pub fn engine_effect(project: &Project, path: &str) -> Effect {
    let baked = Baked::load(&Folders(vec![project.path("Baking")]), path, Limits::default()).unwrap();
    let mut effect = Effect::new(Program::new(&GPU, &baked, Usage::QuadSprite).unwrap());
    effect.start_frame(Duration::from_millis(2500), &mut fastrand::Rng::with_seed(1));
    effect
}

pub fn runtime_folder(project: &Project) -> Folders {
    Folders(vec![project.path("BakingRuntime")])
}

/// One tile of the engine's `FlushMap`: where it goes, what it reads, and its two camera bases.
pub struct Tile<'a> {
    pub texture: &'a Texture,
    pub place: [f32; 4],
    pub uv: [f32; 4],
    pub world: [f32; 4],
    pub screen: [f32; 4],
}

pub fn flush_tiles(effect: &Effect, tiles: &[Tile]) -> Image {
    let (target, mut renderer) = (Target::new(&GPU, SIZE, FLAT).unwrap(), Renderer::new(&GPU));
    let mut canvas = renderer.begin(&target, Some([1.0, 0.0, 1.0, 0.0]));
    for tile in tiles {
        let corners = Vertex2D::quad(tile.place, tile.uv, [255; 4]);
        let (textures, blocks) =
            ([("MainTex", tile.texture)], [("CameraBuf", &blocks::camera(tile.world, tile.screen)[..])]);
        canvas
            .draw(
                effect,
                &Draw { textures: &textures, blocks: &blocks, ..Draw::new(Geometry::new(&corners, &QUAD_INDICES)) },
            )
            .unwrap();
    }
    renderer.submit().unwrap();
    read(&target)
}

/// The test scene through an effect, in one tile.
pub fn flush(effect: &Effect) -> Image {
    let place = [0.0, 0.0, SIZE[0] as f32, SIZE[1] as f32];
    flush_tiles(
        effect,
        &[Tile { texture: &upload(&scene()), place, uv: WHOLE, world: [2.0, 3.0, 1.0, 1.0], screen: WHOLE }],
    )
}

pub fn post(stack: &mut PostStack, scene: &Target, frame: &PostFrame) -> Image {
    let (target, mut renderer) = (Target::new(&GPU, scene.color.size(), FLAT).unwrap(), Renderer::new(&GPU));
    stack.draw(&mut renderer, scene, &target, frame).unwrap();
    renderer.submit().unwrap();
    read(&target)
}

/// The largest difference of any colour channel, in 255ths.
pub fn distance(drawn: &Image, expected: impl Fn(Vec2) -> Vec3) -> f32 {
    let expected = Image::new(drawn.size, |uv| expected(uv).extend(0.0));
    assert!(expected.texels.iter().all(|texel| texel.is_finite()));
    let apart = |(drawn, expected): (&Vec4, &Vec4)| {
        (drawn.xyz() - expected.xyz().clamp(Vec3::ZERO, Vec3::ONE)).abs().max_element()
    };
    drawn.texels.iter().zip(&expected.texels).map(apart).fold(0.0, f32::max) * 255.0
}

#[track_caller]
pub fn assert_close(name: &str, drawn: &Image, expected: impl Fn(Vec2) -> Vec3) {
    let distance = distance(drawn, expected);
    assert!(distance <= 2.0, "{name} is off by {distance}/255");
}
