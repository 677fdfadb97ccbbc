//! The pictures that cover a whole scene.

use glam::{Vec2, Vec3, Vec4, Vec4Swizzles, vec2, vec4};

use super::brush::{ellipse, layers, noise, rectangle, rgb, shaded};

/// Grass, a road and a pond, under the engine's grid of hexes.
pub fn ground(at: Vec2) -> Vec4 {
    let (patches, grain) = (noise(at / 70.0), noise(at / 3.0));
    let road = (at.y - 400.0 + at.x * 0.25 - (at.x / 90.0).sin() * 22.0).abs() - 34.0 + grain * 5.0;
    let pond = ellipse(at, [640.0, 395.0], [120.0, 56.0]) + patches * 14.0;
    let land = layers([
        (-1.0, rgb(0x1c4420).lerp(rgb(0x84984c), patches)),
        (road, rgb(0xb89c70)),
        (pond - 7.0, rgb(0xd8c890)),
        (pond, rgb(0x48a8d0).lerp(rgb(0x081c58), (-pond / 40.0).clamp(0.0, 1.0))),
    ]);
    shaded(land, 0.94 + grain * 0.1 - if is_hex_edge(at) { 0.2 } else { 0.0 })
}

fn is_hex_edge(at: Vec2) -> bool {
    let (at, period) = (at / vec2(64.0, 32.0), vec2(1.0, 3.0_f32.sqrt()));
    let [first, second] = [at, at + period / 2.0].map(|at| (at % period - period / 2.0).abs());
    let nearest = if first.length_squared() < second.length_squared() { first } else { second };
    nearest.x.max(nearest.dot(period / 2.0)) > 0.485
}

/// Colour in `rgb` and strength in alpha.
pub fn lights(at: Vec2) -> Vec4 {
    let lamps = [(vec2(200.0, 230.0), 0xffa030), (vec2(420.0, 320.0), 0xff40c0), (vec2(600.0, 200.0), 0x4080ff)];
    lamps.into_iter().fold(Vec4::ZERO, |brightest, (centre, color)| {
        let strength = (1.0 - ((at - centre) / vec2(200.0, 130.0)).length()).max(0.0);
        brightest.max((rgb(color).xyz() * strength * 2.0).min(Vec3::ONE).extend(strength))
    })
}

/// What the player sees in red, and the colour of an overlay, here a weapon's range, in the other three.
pub fn fog(at: Vec2) -> Vec4 {
    let seen = (-ellipse(at, [350.0, 270.0], [310.0, 180.0]) / 30.0).clamp(0.0, 1.0);
    let range = (-ellipse(at, [400.0, 320.0], [130.0, 70.0]) / 12.0).clamp(0.0, 1.0);
    vec4(seen, range, range * 0.2, 0.0)
}

/// The roof of the map's house.
pub fn indoors(at: Vec2) -> Vec4 {
    layers([(rectangle(at, [90.0, 60.0, 270.0, 250.0]), Vec4::ONE)])
}
