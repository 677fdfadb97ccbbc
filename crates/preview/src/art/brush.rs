//! Shapes as signed distances in pixels, and colours with straight alpha.

use glam::{Vec2, Vec4, Vec4Swizzles, vec2, vec4};

pub fn rgb(hex: u32) -> Vec4 {
    let [_, red, green, blue] = hex.to_be_bytes().map(|byte| f32::from(byte) / 255.0);
    vec4(red, green, blue, 1.0)
}

pub fn shaded(color: Vec4, light: f32) -> Vec4 {
    (color.xyz() * light).extend(color.w)
}

pub fn disc(at: Vec2, centre: [f32; 2], radius: f32) -> f32 {
    at.distance(centre.into()) - radius
}

/// Exact only near the edge, which is all that painting needs.
pub fn ellipse(at: Vec2, centre: [f32; 2], radii: [f32; 2]) -> f32 {
    (((at - Vec2::from(centre)) / Vec2::from(radii)).length() - 1.0) * radii[0].min(radii[1])
}

pub fn stroke(at: Vec2, from: [f32; 2], to: [f32; 2], radius: f32) -> f32 {
    let (offset, along) = (at - Vec2::from(from), Vec2::from(to) - Vec2::from(from));
    offset.distance(along * (offset.dot(along) / along.length_squared()).clamp(0.0, 1.0)) - radius
}

pub fn rectangle(at: Vec2, [left, top, right, bottom]: [f32; 4]) -> f32 {
    (vec2(left, top) - at).max(at - vec2(right, bottom)).max_element()
}

/// Paints shapes in order, the last on top.
pub fn layers<const N: usize>(shapes: [(f32, Vec4); N]) -> Vec4 {
    shapes.into_iter().filter(|(distance, _)| *distance < 0.5).fold(Vec4::ZERO, |below, (distance, color)| {
        let cover = (0.5 - distance).min(1.0) * color.w;
        let alpha = cover + below.w * (1.0 - cover);
        below.xyz().lerp(color.xyz(), cover / alpha.max(1e-6)).extend(alpha)
    })
}

/// Like [`layers`], with a dark line around the whole.
pub fn outlined<const N: usize>(shapes: [(f32, Vec4); N]) -> Vec4 {
    let nearest = shapes.iter().map(|(distance, _)| *distance).fold(f32::MAX, f32::min);
    layers([(nearest - 1.5, rgb(0x181410)), (-1.0, layers(shapes))])
}

/// Smooth noise from 0 to 1, with features one unit wide.
pub fn noise(at: Vec2) -> f32 {
    let (cell, within) = (at.floor(), at - at.floor());
    let corner = |x: i32, y: i32| {
        let seed = (cell.x as i32 + x).wrapping_mul(374_761_393) ^ (cell.y as i32 + y).wrapping_mul(668_265_263);
        ((seed ^ seed >> 13).wrapping_mul(1_274_126_177) >> 8 & 0xff) as f32 / 255.0
    };
    let ease = within * within * (3.0 - 2.0 * within);
    let row = |y| corner(0, y) + (corner(1, y) - corner(0, y)) * ease.x;
    row(0) + (row(1) - row(0)) * ease.y
}
