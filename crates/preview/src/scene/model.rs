//! A walking figure: six skinned tubes on nine bones.

use std::f32::consts::TAU;
use std::sync::LazyLock;

use fofx_runtime::{Cull, Variant, Vertex3D, blocks};
use glam::{Mat4, Vec2, Vec3, vec3};

use super::{Batch, Image, Scene, Setting, Vertices, flat};
use crate::art::{Picture, SIZE};

/// The engine looks down on a model by this many degrees, and its shadow passes assume so.
const CAMERA_ANGLE: f32 = 25.7;
const PIXELS_PER_UNIT: f32 = 165.0;
/// A shadow pass moves its geometry ten units away.
const DEPTH_IN_UNITS: f32 = 100.0;

/// An upright tube with round ends, which bends halfway down if its two bones differ.
struct Limb {
    top: Vec3,
    length: f32,
    radius: f32,
    bones: [u32; 2],
}

const LIMBS: [Limb; 6] = [
    Limb { top: vec3(0.0, 2.05, 0.0), length: 0.44, radius: 0.21, bones: [0, 0] },
    Limb { top: vec3(0.0, 1.65, 0.0), length: 0.85, radius: 0.27, bones: [0, 0] },
    Limb { top: vec3(-0.34, 1.58, 0.0), length: 0.8, radius: 0.1, bones: [1, 2] },
    Limb { top: vec3(0.34, 1.58, 0.0), length: 0.8, radius: 0.1, bones: [3, 4] },
    Limb { top: vec3(-0.15, 1.02, 0.0), length: 1.02, radius: 0.13, bones: [5, 6] },
    Limb { top: vec3(0.15, 1.02, 0.0), length: 1.02, radius: 0.13, bones: [7, 8] },
];

const RINGS: u32 = 28;
const SIDES: u32 = 20;

static MESH: LazyLock<(Vec<Vertex3D>, Vec<u32>)> = LazyLock::new(|| {
    let grid = |limb| (0..=RINGS).flat_map(move |ring| (0..=SIDES).map(move |side| vertex(limb, ring, side)));
    let vertices: Vec<_> = LIMBS.iter().flat_map(grid).collect();
    let row = SIDES + 1;
    let has_quad = |corner: &u32| corner % row != SIDES && corner / row % (RINGS + 1) != RINGS;
    let quad = |corner: u32| [0, row, row + 1, row + 1, 1, 0].map(|offset| corner + offset);
    let indices = (0..vertices.len() as u32).filter(has_quad).flat_map(quad).collect();
    (vertices, indices)
});

pub fn stride_progress(time: f32) -> f32 {
    (time * 0.75).fract()
}

pub fn walkers(scene: &mut Scene, setting: Setting) {
    scene.screen.push(flat::ground(255));
    let [right, top] = SIZE.map(|side| side as f32 / PIXELS_PER_UNIT);
    let projection =
        glam::camera::rh::proj::directx::orthographic(0.0, right, 0.0, top, -DEPTH_IN_UNITS, DEPTH_IN_UNITS);
    let image = setting.given.map_or(Image::Painted(Picture::Skin), |_| Image::Given);
    let (mut vertices, indices) = MESH.clone();
    let last_bone = setting.subject.limits.max_bones.saturating_sub(1) as f32;
    vertices.iter_mut().for_each(|vertex| vertex.bone_indices = vertex.bone_indices.map(|bone| bone.min(last_bone)));
    for (x, heading, phase) in [(0.3, 0.6, 0.2), (0.7, -1.1, 0.8)] {
        let ground = vec3(right * x, 0.55, 0.0);
        let tilt = Mat4::from_translation(ground) * Mat4::from_rotation_x(CAMERA_ANGLE.to_radians());
        let body = tilt * Mat4::from_rotation_y(heading + setting.time * 0.4);
        let blocks = vec![
            ("ProjBuf", projection.to_cols_array_2d().into_iter().flat_map(blocks::vec4).collect()),
            ("ModelBuf", blocks::model([1.0; 4], ground, &pose(body, stride_progress(setting.time) + phase))),
        ];
        let variant =
            Variant { cull: if setting.subject.can_cull { Cull::Back } else { Cull::None }, ..Variant::default() };
        let figure = Batch::new(true, Vertices::Model(vertices.clone()), indices.clone(), image);
        scene.screen.push(Batch { blocks, variant, ..figure });
    }
}

fn pose(body: Mat4, progress: f32) -> Vec<Mat4> {
    let about = |pivot: Vec3, angle: f32| {
        Mat4::from_translation(pivot) * Mat4::from_rotation_x(angle) * Mat4::from_translation(-pivot)
    };
    let mut bones = vec![body];
    // Elbows bend forwards and knees backwards.
    for (limb, (side, bend)) in LIMBS[2..].iter().zip([(1.0, -0.9), (-1.0, -0.9), (-1.0, 0.8), (1.0, 0.8)]) {
        let swing = (progress * TAU).sin() * side;
        let upper = body * about(limb.top - Vec3::Y * limb.radius, swing * 0.6);
        bones.extend([upper, upper * about(limb.top - Vec3::Y * limb.length / 2.0, bend * (0.6 + swing * 0.4))]);
    }
    bones
}

fn vertex(limb: &Limb, ring: u32, side: u32) -> Vertex3D {
    let (around, along) = (side as f32 / SIDES as f32, ring as f32 / RINGS as f32);
    // The first and last quarters of the rings are the two caps.
    let tilt = ((along * 4.0).min(1.0) + (along * 4.0 - 3.0).max(0.0)) * TAU / 4.0;
    let drop = limb.radius + (along * 2.0 - 0.5).clamp(0.0, 1.0) * (limb.length - 2.0 * limb.radius);
    let outward = Vec2::from_angle(around * TAU);
    let normal = vec3(outward.y * tilt.sin(), tilt.cos(), outward.x * tilt.sin());
    let tangent = vec3(outward.x, 0.0, -outward.y);
    let position = limb.top - Vec3::Y * drop + normal * limb.radius;
    let down = (limb.top.y - position.y) / limb.length;
    let lower = ((down - 0.5) * 4.0 + 0.5).clamp(0.0, 1.0);
    Vertex3D {
        position: position.into(),
        normal: normal.into(),
        uv: [around, down],
        base_uv: [around, down],
        tangent: tangent.into(),
        bitangent: tangent.cross(normal).into(),
        bone_weights: [1.0 - lower, lower, 0.0, 0.0],
        bone_indices: [limb.bones[0] as f32, limb.bones[1] as f32, 0.0, 0.0],
        color: [255; 4],
    }
}
