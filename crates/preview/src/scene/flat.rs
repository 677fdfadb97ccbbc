//! The scenes that are made of quads.

use fofx_runtime::{Vertex2D, blocks};

use super::{Batch, DEPTH, FOCUS_Z, Image, Scene, Setting, WHOLE};
use crate::art::{Picture, SIZE, Sprite, glyph_uv};

const ATLAS: Image = Image::Painted(Picture::Atlas);
const WHITE: [u8; 4] = [255; 4];
/// The engine's sprite effects double the vertex colour.
const NEUTRAL: [u8; 4] = [128, 128, 128, 255];

/// A sprite, the point that it stands on, and its height.
type Standing = (Sprite, [f32; 2], f32);

pub fn sprites(scene: &mut Scene, setting: Setting) {
    scene.screen.extend([ground(255), scenery((Sprite::Tree, [450.0, 478.0], 224.0), 100.0)]);
    let cast = [
        ((Sprite::House, [170.0, 270.0], 256.0), NEUTRAL),
        ((Sprite::Tree, [630.0, 260.0], 256.0), NEUTRAL),
        ((Sprite::Critter, [400.0, 384.0], 256.0), NEUTRAL),
        ((Sprite::Barrel, [90.0, 440.0], 128.0), NEUTRAL),
        ((Sprite::Critter, [230.0, 440.0], 128.0), [200, 80, 70, 255]),
        ((Sprite::Critter, [640.0, 440.0], 128.0), [128, 128, 128, 128]),
    ];
    let egg = [200.0 + (setting.time * 0.8).sin() * 20.0, 190.0, 70.0, 55.0];
    let eggs = blocks::egg([egg, [640.0, 110.0, 50.0, 50.0]], 0.4);
    let contours = [[255, 60, 40, 255], [255, 240, 40, 255], [255, 255, 255, 255]].into_iter().cycle();
    for (((sprite, foot, height), color), contour) in cast.into_iter().zip(contours) {
        let (image, uv, aspect) = cell(sprite, setting);
        let place = standing(foot, [height * aspect.min(1.0), height / aspect.max(1.0)]);
        let corners = Vertex2D::quad(place, uv, if setting.subject.is_contour { contour } else { color });
        let egg = [f32::from(sprite == Sprite::House), f32::from(sprite == Sprite::Tree)];
        let blocks = vec![("EggBuf", eggs.clone()), ("SpriteBorderBuf", blocks::vec4(uv))];
        scene.screen.push(Batch { blocks, ..Batch::quad(true, corners.map(|at| Vertex2D { egg, ..at }), image) });
        if setting.subject.is_contour {
            scene.screen.push(Batch::quad(false, Vertex2D::quad(place, uv, WHITE), image));
        }
    }
    fence(scene);
}

pub fn particles(scene: &mut Scene, setting: Setting) {
    village(&mut scene.screen, setting.time, 200);
    scene.screen.push(scenery((Sprite::Tree, [450.0, 478.0], 224.0), 100.0));
    let refracts = setting.subject.reads_background;
    let (image, border, _) = cell(if refracts { Sprite::Ripple } else { Sprite::Spark }, setting);
    let mut particle = |[x, y]: [f32; 2], radius: f32, color: [u8; 4], repeats: f32| {
        let uv = if setting.subject.reads_border { WHOLE.map(|edge| edge * repeats) } else { border };
        let corners = Vertex2D::quad([x - radius, y - radius, x + radius, y + radius], uv, color);
        // Filtered, tiled, at full strength, and with a background whose first row is its top.
        let sampling = blocks::vec4([0.0, 0.0, 1.0, 1.0]);
        let blocks = vec![("SpriteBorderBuf", blocks::vec4(border)), ("ParticleSamplingBuf", sampling)];
        scene.screen.push(Batch { blocks, ..Batch::quad(true, corners, image) });
    };
    particle([160.0, 180.0], 96.0, WHITE, 1.0);
    particle([620.0, 150.0], 96.0, [120, 200, 255, 255], 2.0);
    let count = if refracts { 6 } else { 48 };
    for index in 0..count {
        let age = (setting.time * 0.3 + index as f32 / count as f32).fract();
        let spread = (index as f32 * 2.4).sin();
        let at = [400.0 + spread * age * 190.0, 440.0 - age * (760.0 - 440.0 * age)];
        let color = [255, 255 - (age * 120.0) as u8, (160.0 + spread * 95.0) as u8, (255.0 * (1.0 - age * age)) as u8];
        // Whole pixels, as a shader that tiles would otherwise depend on rounding at the quad's edge.
        particle(at.map(f32::round), (if refracts { 64.0 } else { 16.0 } + age * 30.0).round(), color, 1.0);
    }
}

pub fn interface(scene: &mut Scene, setting: Setting) {
    village(&mut scene.screen, setting.time, 150);
    // The colours below are as they appear once the effect has doubled them.
    let mut quad = |place: [f32; 4], (image, uv): (Image, [f32; 4]), [red, green, blue, alpha]: [u8; 4]| {
        let [red, green, blue] = [red, green, blue].map(|full| full.div_ceil(2));
        let blocks = vec![("SpriteBorderBuf", blocks::vec4(uv))];
        let corners = Vertex2D::quad(place, uv, [red, green, blue, alpha]);
        scene.screen.push(Batch { blocks, ..Batch::quad(true, corners, image) });
    };
    let panel = (ATLAS, Sprite::Panel.uv());
    quad([130.0, 50.0, 638.0, 430.0], panel, [70, 90, 110, 225]);
    for (sprite, left) in [(Sprite::Critter, 168.0), (Sprite::Barrel, 320.0), (Sprite::Tree, 472.0)] {
        let (image, uv, aspect) = cell(sprite, setting);
        quad([left, 140.0, left + 128.0, 268.0], panel, [150, 150, 150, 255]);
        quad(standing([left + 64.0, 268.0], [128.0 * aspect.min(1.0), 128.0 / aspect.max(1.0)]), (image, uv), WHITE);
    }
    quad([168.0, 350.0, 370.0, 404.0], panel, [60, 190, 80, 255]);
    quad([398.0, 350.0, 600.0, 404.0], panel, [220, 70, 60, 255]);
    let lines = [
        ("INVENTORY", [222.0, 72.0], 2.0, [255, 220, 80, 255]),
        ("THE QUICK BROWN FOX", [213.0, 296.0], 1.0, [120, 255, 120, 255]),
        ("TAKE", [233.0, 364.0], 1.0, WHITE),
        ("DROP", [463.0, 364.0], 1.0, WHITE),
    ];
    for (text, [start, top], scale, color) in lines {
        for (column, letter) in text.bytes().enumerate().filter(|(_, letter)| *letter != b' ') {
            let left = start + column as f32 * 18.0 * scale;
            quad([left, top, left + 18.0 * scale, top + 26.0 * scale], (ATLAS, glyph_uv(letter)), color);
        }
    }
}

pub fn map(scene: &mut Scene, setting: Setting) {
    match setting.given {
        Some(size) => {
            scene.size = size;
            let picture = at_depth([0.0, 0.0, size[0] as f32, size[1] as f32], WHOLE, FOCUS_Z, WHITE);
            scene.world.push(Batch::quad(false, picture, Image::Given));
        }
        None => village(&mut scene.world, setting.time, 255),
    }
    scene.screen.push(cover(scene.size, setting.given.map_or(Image::World, |_| Image::Given)));
}

/// Lays `picture` over a map whose light is `daylight`.
pub fn overlay(scene: &mut Scene, setting: Setting, picture: Picture, daylight: u8) {
    village(&mut scene.screen, setting.time, daylight);
    scene.screen.push(cover(SIZE, setting.given.map_or(Image::Painted(picture), |_| Image::Given)));
}

/// The ground, which recedes towards the top of the screen and lies behind anything near zero.
pub fn ground(daylight: u8) -> Batch {
    let place = [0.0, 0.0, SIZE[0] as f32, SIZE[1] as f32];
    let mut corners = Vertex2D::quad(place, WHOLE, [daylight, daylight, daylight, 255]);
    corners.iter_mut().for_each(|corner| corner.position[2] = ground_depth(corner.position[1]));
    Batch::quad(false, corners, Image::Painted(Picture::Ground))
}

fn ground_depth(y: f32) -> f32 {
    DEPTH * (0.75 * y / SIZE[1] as f32 - 0.95)
}

fn village(batches: &mut Vec<Batch>, time: f32, daylight: u8) {
    let walker = (400.0 + (time * 0.5).sin() * 60.0).round();
    let things: [Standing; 9] = [
        (Sprite::Tree, [420.0, 140.0], 128.0),
        (Sprite::Tree, [700.0, 170.0], 128.0),
        (Sprite::Fence, [360.0, 220.0], 128.0),
        (Sprite::Tree, [590.0, 250.0], 192.0),
        (Sprite::House, [180.0, 260.0], 224.0),
        (Sprite::Barrel, [60.0, 330.0], 96.0),
        (Sprite::Critter, [walker, 340.0], 128.0),
        (Sprite::Spark, [250.0, 420.0], 80.0),
        (Sprite::Critter, [170.0, 450.0], 128.0),
    ];
    batches.push(ground(daylight));
    let color = [daylight, daylight, daylight, 255];
    for (sprite, [x, y], height) in things {
        let shadow = standing([x, y + height / 12.0], [height, height / 4.0]);
        let z = ground_depth(y + height / 8.0);
        batches.push(upright(Sprite::Shadow, shadow, z, color));
        batches.push(upright(sprite, standing([x, y], [height; 2]), z + 1.0, color));
    }
}

/// Drawn last but farther away, so it crosses whatever wrote no depth.
fn fence(scene: &mut Scene) {
    let panels = (0..6).map(|index| scenery((Sprite::Fence, [64.0 + index as f32 * 128.0, 262.0], 128.0), -100.0));
    scene.screen.extend(panels);
}

fn scenery((sprite, foot, height): Standing, z: f32) -> Batch {
    upright(sprite, standing(foot, [height; 2]), z, WHITE)
}

fn upright(sprite: Sprite, place: [f32; 4], z: f32, color: [u8; 4]) -> Batch {
    Batch::quad(false, at_depth(place, sprite.uv(), z, color), ATLAS)
}

fn at_depth(place: [f32; 4], uv: [f32; 4], z: f32, color: [u8; 4]) -> [Vertex2D; 4] {
    let mut corners = Vertex2D::quad(place, uv, color);
    corners.iter_mut().for_each(|corner| corner.position[2] = z);
    corners
}

/// The effect on show, over the whole screen.
fn cover([width, height]: [u32; 2], image: Image) -> Batch {
    Batch::quad(true, Vertex2D::quad([0.0, 0.0, width as f32, height as f32], WHOLE, WHITE), image)
}

fn standing([x, y]: [f32; 2], [width, height]: [f32; 2]) -> [f32; 4] {
    [x - width / 2.0, y - height, x + width / 2.0, y].map(f32::round)
}

/// A sprite's image, its place there, and its width over its height. The user's texture stands in for every sprite.
fn cell(sprite: Sprite, setting: Setting) -> (Image, [f32; 4], f32) {
    setting
        .given
        .map_or((ATLAS, sprite.uv(), 1.0), |[width, height]| (Image::Given, WHOLE, width as f32 / height as f32))
}
