//! The textures of the model.

use glam::{Vec2, Vec4};

use super::brush::{rgb, shaded};

pub fn skin(at: Vec2) -> Vec4 {
    let is_odd = |size: f32, along: f32| (along / size) as u32 % 2 == 1;
    let band = if is_odd(32.0, at.y) { rgb(0xf2a03c) } else { rgb(0x58a8f0) };
    shaded(band, if is_odd(16.0, at.x) == is_odd(16.0, at.y) { 1.0 } else { 0.85 })
}

/// A grid of domes.
pub fn normals(at: Vec2) -> Vec4 {
    let within = ((at / 16.0).fract() - 0.5) * 2.0;
    let slope = if within.length() < 0.85 { within } else { Vec2::ZERO };
    (slope.extend((1.0 - slope.length_squared()).sqrt()) * 0.5 + 0.5).extend(1.0)
}
