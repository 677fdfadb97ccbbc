//! The pictures that scenes are made of, painted from formulas.

mod atlas;
mod brush;
mod land;
mod model;

use glam::{Vec2, vec2};
use image::{Rgba, RgbaImage};

pub use atlas::{Sprite, glyph_uv};

/// The size of a scene, in pixels.
pub const SIZE: [u32; 2] = [768, 480];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Picture {
    /// Every [`Sprite`], and the letters.
    Atlas,
    Ground,
    /// What the engine's light, fog and roof passes would leave in their targets.
    Lights,
    Fog,
    Indoors,
    /// A model's colours, and its normal map.
    Skin,
    Normals,
}

impl Picture {
    pub fn size(self) -> [u32; 2] {
        match self {
            Picture::Atlas => atlas::SIZE,
            Picture::Skin | Picture::Normals => [128, 128],
            Picture::Ground | Picture::Lights | Picture::Fog | Picture::Indoors => SIZE,
        }
    }

    pub fn paint(self) -> RgbaImage {
        let color: fn(Vec2) -> glam::Vec4 = match self {
            Picture::Atlas => atlas::color,
            Picture::Ground => land::ground,
            Picture::Lights => land::lights,
            Picture::Fog => land::fog,
            Picture::Indoors => land::indoors,
            Picture::Skin => model::skin,
            Picture::Normals => model::normals,
        };
        let [width, height] = self.size();
        RgbaImage::from_fn(width, height, |x, y| {
            Rgba(color(vec2(x as f32 + 0.5, y as f32 + 0.5)).to_array().map(|value| (value * 255.0 + 0.5) as u8))
        })
    }
}
