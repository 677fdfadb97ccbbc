//! The contents of the built-in blocks that a draw supplies, for [`Draw::blocks`](crate::Draw::blocks).
//!
//! `SpriteBorderBuf` and `ParticleSamplingBuf` are one [`vec4`] each.

use bytemuck::cast_slice;
use fofx_format::Limits;
use glam::{Mat4, Vec3};

pub fn vec4(value: [f32; 4]) -> Vec<u8> {
    cast_slice(&value).to_vec()
}

/// `EggBuf`: two ellipses, each a centre and radii in pixels, and where their fade starts, from 0 to 1.
pub fn egg(ellipses: [[f32; 4]; 2], fade_start: f32) -> Vec<u8> {
    cast_slice(&[ellipses[0], ellipses[1], [fade_start, 0.0, 0.0, 0.0]]).to_vec()
}

/// `CameraBuf`: two bases, each read as `uv = basis.xy + TexCoord * basis.zw`.
pub fn camera(world: [f32; 4], screen: [f32; 4]) -> Vec<u8> {
    cast_slice(&[world, screen]).to_vec()
}

/// `ModelBuf`. Bones that are not given are zero.
pub fn model(light_color: [f32; 4], ground: Vec3, bones: &[Mat4]) -> Vec<u8> {
    [cast_slice(&[light_color, ground.extend(0.0).to_array()]), cast_slice(bones)].concat()
}

/// `ModelTexBuf`, from each texture's origin and scale in its atlas, and its size in pixels.
pub fn model_textures(limits: &Limits, textures: &[([f32; 4], [u32; 2])]) -> Vec<u8> {
    let capacity = limits.max_textures as usize;
    let mut vectors = vec![[0.0; 4]; 2 * capacity];
    for (index, &(place, size)) in textures.iter().take(capacity).enumerate() {
        (vectors[index], vectors[capacity + index]) = (place, texture_size(size));
    }
    cast_slice(&vectors).to_vec()
}

/// `ModelAnimBuf`, from an animation's progress (0 to 1) and its time in seconds.
pub fn model_animation(progress: f32, seconds: f32) -> Vec<u8> {
    cast_slice(&[[progress, 0.0, 0.0, 0.0], [seconds, 0.0, 0.0, 0.0]]).to_vec()
}

/// The vector in `MainTexBuf`.
pub fn texture_size(size: [u32; 2]) -> [f32; 4] {
    let [width, height] = size.map(|side| side as f32);
    [width, height, 1.0 / width, 1.0 / height]
}
