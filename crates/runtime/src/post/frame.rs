//! What the game tells a post stack about each frame.

use std::time::Duration;

use glam::Mat4;

use crate::shader_time;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PostFrame {
    /// Since any fixed moment. It gives `sceneTime`, and seeds `sceneRandom`.
    pub elapsed: Duration,
    /// `worldUv` is `xy + uv * zw`.
    pub world_basis: [f32; 4],
    pub view: Mat4,
    /// What the scene was drawn with. Its inverse turns depth back into distance.
    pub projection: Mat4,
}

impl Default for PostFrame {
    fn default() -> PostFrame {
        PostFrame {
            elapsed: Duration::ZERO,
            world_basis: [0.0, 0.0, 1.0, 1.0],
            view: Mat4::IDENTITY,
            projection: Mat4::IDENTITY,
        }
    }
}

impl PostFrame {
    /// The contents of `PostBuf`.
    pub(super) fn block(&self, previous_view_projection: Mat4, script_values: &[f32]) -> Vec<f32> {
        let time = [shader_time(self.elapsed), 0.0, 0.0, 0.0];
        let mut random = fastrand::Rng::with_seed(self.elapsed.as_nanos() as u64);
        let vectors = [time, std::array::from_fn(|_| random.f32()), self.world_basis];
        let matrices =
            [self.view, self.projection, self.view.inverse(), self.projection.inverse(), previous_view_projection];
        [vectors.as_flattened(), bytemuck::cast_slice(&matrices), script_values].concat()
    }
}
