//! Coloured shapes in each of the five topologies.

use std::f32::consts::TAU;

use fofx_runtime::{Topology, Variant, Vertex2D};
use glam::{Vec2, vec2};

use super::{Batch, Image, Scene, Setting, Vertices, flat};
use crate::art::{Picture, SIZE};

pub fn shapes(scene: &mut Scene, setting: Setting) {
    scene.screen.push(flat::ground(70));
    let image = setting.given.map_or(Image::Painted(Picture::Skin), |_| Image::Given);
    let mut shape = |topology: Topology, vertices: Vec<Vertex2D>| {
        let indices = (0..vertices.len() as u32).collect();
        let variant = Variant { topology, ..Variant::default() };
        scene.screen.push(Batch { variant, ..Batch::new(true, Vertices::Flat(vertices), indices, image) });
    };

    // The engine draws a light as a fan, whose alpha falls to the rim while `z` rises from 0 to 1.
    let lamps = [[255, 150, 40], [60, 255, 120], [90, 120, 255]];
    for (index, [red, green, blue]) in lamps.into_iter().enumerate() {
        let centre =
            vec2(230.0, 180.0) + Vec2::from_angle(setting.time * 0.5 + index as f32 * TAU / 3.0) * vec2(90.0, 50.0);
        let rim = |step: u32| {
            let at = centre + Vec2::from_angle(step as f32 * TAU / -24.0) * vec2(140.0, 110.0);
            vertex(at, 1.0, [red, green, blue, 0])
        };
        let triangles =
            (0..24).flat_map(|step| [vertex(centre, 0.0, [red, green, blue, 255]), rim(step), rim(step + 1)]);
        shape(Topology::TriangleList, triangles.collect());
    }
    let corners = [(610.0, 50.0, [255, 0, 0, 255]), (490.0, 280.0, [0, 255, 0, 255]), (730.0, 280.0, [0, 0, 255, 255])];
    shape(Topology::TriangleList, corners.map(|(x, y, color)| vertex(vec2(x, y), 0.0, color)).to_vec());

    let wave = |step: u32, y: f32| {
        let at = vec2(44.0 + step as f32 * 17.0, y + (step as f32 * 0.4 + setting.time).sin() * 12.0);
        vertex(at, 0.0, [255 - step as u8 * 5, 200, 55 + step as u8 * 5, 255])
    };
    shape(Topology::TriangleStrip, (0..=40).flat_map(|step| [wave(step, 340.0), wave(step, 366.0)]).collect());
    // Steps, because APIs disagree on which pixels a slanted line covers.
    let tread = |step: u32| {
        let (from, to) = (wave(step, 388.0), wave(step + 1, 388.0));
        [from, Vertex2D { position: [to.position[0], from.position[1], 0.0], ..to }]
    };
    shape(Topology::LineStrip, (0..40).flat_map(tread).collect());
    shape(Topology::LineList, (0..=40).flat_map(|step| [wave(step, 404.0), wave(step, 428.0)]).collect());
    shape(Topology::PointList, (0..=40).flat_map(|step| [440.0, 446.0, 452.0].map(|y| wave(step, y))).collect());
}

/// Each lies off the pixel grid's edges and centres, where drivers may round either way.
fn vertex(at: Vec2, z: f32, color: [u8; 4]) -> Vertex2D {
    let at = at.floor() + 0.125;
    Vertex2D { position: [at.x, at.y, z], color, uv: [at.x / SIZE[0] as f32, at.y / SIZE[1] as f32], egg: [0.0; 2] }
}
